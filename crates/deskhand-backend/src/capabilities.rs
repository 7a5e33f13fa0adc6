//! The ways in which backends differ that the engine has to allow for.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Capabilities: u16 {
        /// The user and other programs share the pointer, keyboard and pixels.
        const SHARED_SCREEN = 1;
        /// Windows belong to named programs that end independently.
        const PROGRAMS = 1 << 1;
        /// Menus, lists and dialogs are windows that take the input meant for others.
        const POPUP_WINDOWS = 1 << 2;
        /// A grid's cell is edited through an editor that the grid opens.
        const CELL_EDITORS = 1 << 3;
        /// Only the front window has a tree, which is unreadable while that window shows a dialog.
        const TABS = 1 << 4;
        /// A hit test returns exactly what a click would reach.
        const EXACT_HIT_TEST = 1 << 5;
        /// The backend knows exactly what is scrolled away, and scrolls an element to the middle of the view. The tree
        /// has no scroll bars.
        const EXACT_SCROLLING = 1 << 6;
        /// States are always current: no timer updates a toolbar later.
        const TIMELY_STATES = 1 << 7;
        /// Input cannot reach some controls, such as a date picker or a drop-down list.
        const OPAQUE_WIDGETS = 1 << 8;
        /// `Accessibility::text` gives all the text inside any element.
        const SUBTREE_TEXT = 1 << 9;
        /// `Operation::Paste` pastes without the clipboard.
        const PASTE_REQUESTS = 1 << 10;
        /// Every read is a call into the application's own thread, so it is worth waiting to make fewer.
        const COSTLY_READS = 1 << 11;
        /// `Operation::Expand` opens a menu or a drop-down list, whose items are listed only then.
        const EXPANDS_POPUPS = 1 << 12;
        /// A window's place may be a guess. `Accessibility::element_at` then fails with `input_unavailable`.
        const UNCERTAIN_PLACES = 1 << 13;
    }
}

impl Capabilities {
    pub const DESKTOP: Self =
        Self::SHARED_SCREEN.union(Self::PROGRAMS).union(Self::POPUP_WINDOWS).union(Self::CELL_EDITORS);
}
