use std::fmt;

use bitflags::bitflags;
use deskhand_base::{Rect, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A backend's id for one element of one application. Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u64);

/// An X window id or an `HWND`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct WindowId(pub u64);

impl fmt::Display for WindowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct States: u32 {
        const DISABLED = 1;
        const FOCUSED = 1 << 1;
        const FOCUSABLE = 1 << 2;
        /// Checked, or a toggle button that is pressed in.
        const CHECKED = 1 << 3;
        const MIXED = 1 << 4;
        const SELECTED = 1 << 5;
        const EXPANDED = 1 << 6;
        const COLLAPSED = 1 << 7;
        /// Takes typed text now.
        const EDITABLE = 1 << 8;
        const READONLY = 1 << 9;
        const PASSWORD = 1 << 10;
        const MULTILINE = 1 << 11;
        const MODAL = 1 << 12;
        const REQUIRED = 1 << 13;
        const BUSY = 1 << 14;
        /// The toolkit reports the element as not drawn. `Presence` distinguishes hidden from scrolled away.
        const OFFSCREEN = 1 << 15;
        /// The toolkit reports that scrolling would not show the element.
        const HIDDEN = 1 << 16;
        /// A terminal, which passes Ctrl+V on to its program.
        const TERMINAL = 1 << 17;
    }

    /// What an element can do, by the names of UI Automation's control patterns.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Patterns: u32 {
        const Invoke = 1;
        const Toggle = 1 << 1;
        const Value = 1 << 2;
        const RangeValue = 1 << 3;
        const Text = 1 << 4;
        const Selection = 1 << 5;
        const SelectionItem = 1 << 6;
        const ExpandCollapse = 1 << 7;
        /// The element scrolls its content, and so clips it.
        const Scroll = 1 << 8;
        const ScrollItem = 1 << 9;
        const Grid = 1 << 10;
        const Table = 1 << 11;
        const ItemContainer = 1 << 12;
        const VirtualizedItem = 1 << 13;
        const Window = 1 << 14;
        const LegacyIAccessible = 1 << 15;
        const GridItem = 1 << 16;
    }
}

impl States {
    /// Lower-case names, as results and selectors spell them.
    pub fn names(self) -> Vec<String> {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect()
    }
}

impl Patterns {
    pub fn names(self) -> Vec<String> {
        self.iter_names().map(|(name, _)| name.to_owned()).collect()
    }
}

/// The span of a slider, spinner, scroll bar or progress bar.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Range {
    pub minimum: f64,
    pub maximum: f64,
    pub current: f64,
}

/// What an application says about one element. All of its text is untrusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub role: Role,
    pub name: String,
    pub states: States,
    pub automation_id: String,
    /// The toolkit's name for the kind of widget, such as `DataGridCell`.
    pub class_name: String,
    /// The toolkit, such as `WPF`.
    pub framework: String,
    /// A field's text, a combo box's choice, a cell's content or a range's number, cut at
    /// `limits::VALUE_CHARS`. Backends put `Element::MASK` here for a password that is not empty.
    pub value: Option<String>,
    /// An alternative name: the label that the application ties to the element, or else its placeholder or tool tip.
    /// For a window, the title in its title bar.
    pub label: String,
    /// In the surface's pixels, not clipped.
    pub bounds: Option<Rect>,
    /// The exact clip area, if the backend knows it, as on a web page. Ancestors then do not clip the element, and it
    /// is hidden only if it has the `HIDDEN` state.
    pub clip: Option<Rect>,
    pub patterns: Patterns,
    pub range: Option<Range>,
    /// The paragraph continues on the next page, in the next paragraph element.
    pub runs_on: bool,
    /// On a root: the window that shows it.
    pub window: Option<WindowId>,
}

impl Element {
    /// Stands for a password of any length.
    pub const MASK: &str = "••••••••";

    pub fn new(role: Role, name: impl Into<String>) -> Self {
        Self { role, name: name.into(), ..Self::default() }
    }

    pub fn is(&self, states: States) -> bool {
        self.states.contains(states)
    }

    /// Adds `DISABLED` under a disabled parent, because Qt's item views and GTK 4 mark only the container. A dialog is
    /// exempt, since it is what disables its owner. Returns whether the state was added.
    pub(crate) fn inherit_disabled(&mut self, parent_is_disabled: bool) -> bool {
        let inherits = parent_is_disabled && self.role != Role::Window && !self.is(States::DISABLED);
        if inherits {
            self.states |= States::DISABLED;
        }
        inherits
    }

    pub fn supports(&self, patterns: Patterns) -> bool {
        self.patterns.contains(patterns)
    }

    /// Whether a person can operate the element, and not only read it.
    pub fn is_control(&self) -> bool {
        self.role.is_operable() || self.is(States::EDITABLE)
    }

    /// Whether it can be clicked or dragged and has no role or name, so that its label is only a hint.
    pub fn is_bare_clickable(&self) -> bool {
        self.role == Role::Custom
            && self.name.is_empty()
            && !self.label.is_empty()
            && self.supports(Patterns::Invoke)
    }

    /// Whether any of the element's texts holds a masked secret.
    pub fn is_masked(&self) -> bool {
        let texts = [&self.name, &self.label, &self.automation_id];
        texts.into_iter().chain(&self.value).any(|text| text.contains(Self::MASK))
    }

    /// The element's value, else its name.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or(&self.name)
    }
}
