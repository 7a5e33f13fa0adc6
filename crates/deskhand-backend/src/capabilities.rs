//! The ways in which backends differ that the engine has to allow for.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Capabilities: u16 {
        /// A person and other programs use the same pointer, keyboard and pixels.
        const SHARED_SCREEN = 1;
        /// Windows belong to programs that have names of their own, and that end one by one.
        const PROGRAMS = 1 << 1;
        /// Menus, lists and dialogs are windows that take the input meant for others.
        const POPUP_WINDOWS = 1 << 2;
        /// A grid's cell is edited through an editor that the grid opens.
        const CELL_EDITORS = 1 << 3;
        /// Only the window in front has a tree, and that cannot be read while it shows a dialog.
        const TABS = 1 << 4;
        /// A hit test gives just what a click would reach.
        const EXACT_HIT_TEST = 1 << 5;
        /// It knows just what is scrolled away, and scrolls an element to the middle of the view. Its tree has no
        /// scroll bars.
        const EXACT_SCROLLING = 1 << 6;
        /// States are read as they are, with no toolbar that a timer updates later.
        const TIMELY_STATES = 1 << 7;
        /// Some controls, such as a date's picker and a drop-down's list, are out of the reach of input.
        const OPAQUE_WIDGETS = 1 << 8;
        /// `Accessibility::text` gives all the text inside any element.
        const SUBTREE_TEXT = 1 << 9;
    }
}

impl Capabilities {
    pub const DESKTOP: Self =
        Self::SHARED_SCREEN.union(Self::PROGRAMS).union(Self::POPUP_WINDOWS).union(Self::CELL_EDITORS);
}
