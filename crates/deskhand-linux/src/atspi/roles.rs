//! AT-SPI's roles and states in the model's terms.

use deskhand_base::Role;
use deskhand_tree::{Patterns, States};

/// An `AtspiRole` number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NativeRole(pub u32);

impl NativeRole {
    pub const ALERT: Self = Self(2);
    pub const CHECK_BOX: Self = Self(7);
    pub const CHECK_MENU_ITEM: Self = Self(8);
    pub const COMBO_BOX: Self = Self(11);
    pub const DIALOG: Self = Self(16);
    pub const FILLER: Self = Self(20);
    pub const FRAME: Self = Self(23);
    pub const LABEL: Self = Self(29);
    pub const LAYERED_PANE: Self = Self(30);
    pub const LIST: Self = Self(31);
    pub const MENU: Self = Self(33);
    pub const MENU_BAR: Self = Self(34);
    pub const PANEL: Self = Self(39);
    pub const PASSWORD_TEXT: Self = Self(40);
    pub const POPUP_MENU: Self = Self(41);
    pub const PUSH_BUTTON: Self = Self(43);
    pub const RADIO_MENU_ITEM: Self = Self(45);
    pub const ROOT_PANE: Self = Self(46);
    pub const SCROLL_PANE: Self = Self(49);
    pub const SPIN_BUTTON: Self = Self(52);
    pub const TABLE: Self = Self(55);
    pub const TABLE_CELL: Self = Self(56);
    pub const TERMINAL: Self = Self(60);
    pub const TOGGLE_BUTTON: Self = Self(62);
    pub const TOOL_TIP: Self = Self(64);
    pub const TREE: Self = Self(65);
    pub const VIEWPORT: Self = Self(68);
    pub const WINDOW: Self = Self(69);
    pub const PARAGRAPH: Self = Self(73);
    pub const HEADING: Self = Self(83);
    pub const PAGE: Self = Self(84);
    pub const TABLE_ROW: Self = Self(90);
    pub const DOCUMENT_SPREADSHEET: Self = Self(92);
    pub const DOCUMENT_TEXT: Self = Self(94);
    pub const DOCUMENT_WEB: Self = Self(95);
    pub const STATIC: Self = Self(116);

    pub const fn role(self) -> Role {
        match self.0 {
            43 | 62 | 129 => Role::Button, // push button, toggle button, push button menu
            5 | 12 => Role::Calendar,      // calendar, date editor
            7 | 130 => Role::CheckBox,     // check box, switch
            11 => Role::ComboBox,
            40 | 61 | 77 | 79 => Role::Edit, // password text, text, edit bar, entry
            88 => Role::Hyperlink,
            3 | 4 | 13 | 26 | 27 | 80 | 100 => Role::Image, // animation, arrow, icons, image, chart, image map
            32 | 122 => Role::ListItem,                     // list item, description term
            31 | 98 | 121 => Role::List,                    // list, list box, description list
            33 | 41 => Role::Menu,                          // menu, popup menu
            34 => Role::MenuBar,
            8 | 35 | 45 | 59 => Role::MenuItem, // check, plain, radio and tear-off items
            42 | 103 => Role::ProgressBar,      // progress bar, level bar
            44 => Role::RadioButton,
            48 => Role::ScrollBar,
            15 | 51 | 114 => Role::Slider, // dial, slider, rating
            52 => Role::Spinner,
            54 => Role::StatusBar,
            38 => Role::Tab,
            37 => Role::TabItem,
            1 | 29 | 81 | 83 | 115 | 116 => Role::Text, // labels, caption, heading, timer, static
            63 => Role::ToolBar,
            64 => Role::ToolTip,
            65 | 66 => Role::Tree, // tree, tree table
            91 => Role::TreeItem,
            6 | 18 | 70 | 74 => Role::Custom, // canvas, drawing area, extended, ruler
            56 | 90 => Role::DataItem,        // table cell, table row
            25 | 60 | 82 | 92..=96 => Role::Document, // HTML container, terminal, documents
            9 | 16 | 19 | 22 | 69 => Role::Window, // choosers, dialog, window
            14 | 17 | 20 | 23 | 24 | 28 | 30 | 36 | 46 | 49 | 53 | 68 | 75 | 78 => Role::Pane,
            10 | 47 | 57 | 58 => Role::HeaderItem,
            55 => Role::Table,
            104 => Role::TitleBar,
            50 => Role::Separator,
            2
            | 39
            | 71..=73
            | 76
            | 84
            | 85
            | 87
            | 97
            | 99
            | 101
            | 102
            | 105..=113
            | 117..=120
            | 123..=128 => Role::Group,
            _ => Role::Unknown,
        }
    }

    /// A table, header, footer, paragraph, heading, section or footnote: not an object that floats over the page.
    pub const fn is_in_text_flow(self) -> bool {
        matches!(self.0, 55 | 71..=73 | 83 | 85 | 124)
    }

    /// A paragraph, section, label, heading or the like, which may hold text that no child stands for.
    pub const fn is_text_block(self) -> bool {
        matches!(self.0, 2 | 29 | 32 | 54 | 73 | 81 | 83 | 85 | 101 | 105 | 111 | 116 | 122 | 123)
    }
}

/// An `AtspiStateSet`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NativeStates(u64);

impl NativeStates {
    pub const ACTIVE: u32 = 1;
    pub const CHECKED: u32 = 4;
    pub const DEFUNCT: u32 = 6;
    pub const EDITABLE: u32 = 7;
    pub const ENABLED: u32 = 8;
    pub const EXPANDABLE: u32 = 9;
    pub const EXPANDED: u32 = 10;
    pub const FOCUSABLE: u32 = 11;
    pub const MODAL: u32 = 16;
    pub const SELECTABLE: u32 = 22;
    pub const SELECTED: u32 = 23;
    pub const SENSITIVE: u32 = 24;
    pub const SHOWING: u32 = 25;
    pub const VERTICAL: u32 = 29;
    pub const VISIBLE: u32 = 30;
    pub const MANAGES_DESCENDANTS: u32 = 31;
    pub const CHECKABLE: u32 = 41;

    /// The states that mean the same in every toolkit.
    const PLAIN: &[(u32, States)] = &[
        (3, States::BUSY),
        (Self::CHECKED, States::CHECKED),
        (Self::EXPANDED, States::EXPANDED),
        (Self::FOCUSABLE, States::FOCUSABLE),
        (12, States::FOCUSED),
        (Self::MODAL, States::MODAL),
        (Self::SELECTED, States::SELECTED),
        (32, States::MIXED),
        (33, States::REQUIRED),
    ];
    pub const MULTI_LINE: u32 = 17;
    const PRESSED: u32 = 20;
    const READ_ONLY: u32 = 43;

    pub fn from_words(words: &[u32]) -> Self {
        let word = |index: usize| u64::from(words.get(index).copied().unwrap_or(0));
        Self(word(0) | word(1) << 32)
    }

    pub const fn has(self, state: u32) -> bool {
        self.0 >> state & 1 == 1
    }

    /// All but `OFFSCREEN` and `HIDDEN`, which depend on the toolkit.
    pub fn states(self, native: NativeRole, role: Role) -> States {
        let plain = Self::PLAIN.iter().filter(|(state, _)| self.has(*state));
        let mut states: States = plain.map(|(_, state)| *state).collect();
        // GTK 4 never sets ENABLED, and GTK 3 clears it on a mixed check box.
        states.set(States::DISABLED, !self.has(Self::ENABLED) && !self.has(Self::SENSITIVE));
        states.set(States::COLLAPSED, self.has(Self::EXPANDABLE) && !self.has(Self::EXPANDED));
        states.set(States::PASSWORD, native == NativeRole::PASSWORD_TEXT);
        if role == Role::Button && self.has(Self::PRESSED) {
            states |= States::CHECKED;
        }
        // A word processor's heading.
        if role == Role::Text
            && [Self::EDITABLE, Self::FOCUSABLE, Self::MULTI_LINE].iter().all(|it| self.has(*it))
        {
            states |= States::EDITABLE | States::MULTILINE;
        }
        if matches!(role, Role::Edit | Role::Document | Role::Spinner | Role::ComboBox | Role::DataItem) {
            let editable = self.has(Self::EDITABLE) && !self.has(Self::READ_ONLY);
            states.set(States::EDITABLE, editable || native == NativeRole::TERMINAL);
            states.set(States::TERMINAL, native == NativeRole::TERMINAL);
            states.set(States::READONLY, role == Role::Edit && !editable);
            states.set(States::MULTILINE, role != Role::DataItem && self.has(Self::MULTI_LINE));
        }
        states
    }

    /// AT-SPI has no patterns, and asking for interfaces and actions costs two calls an element.
    pub fn patterns(self, native: NativeRole, role: Role) -> Patterns {
        let mut patterns = match role {
            Role::Button | Role::Hyperlink | Role::MenuItem | Role::HeaderItem => Patterns::Invoke,
            Role::CheckBox => Patterns::Toggle,
            Role::RadioButton | Role::TabItem => Patterns::SelectionItem,
            Role::ComboBox => Patterns::ExpandCollapse | Patterns::Selection | Patterns::Value,
            Role::Edit => Patterns::Value | Patterns::Text,
            Role::Spinner => Patterns::Value | Patterns::RangeValue,
            Role::Slider | Role::ScrollBar | Role::ProgressBar => Patterns::RangeValue,
            Role::Document => Patterns::Text,
            Role::List | Role::Tab | Role::Tree => Patterns::Selection,
            Role::Table => Patterns::Grid | Patterns::Table,
            Role::Window => Patterns::Window,
            _ => Patterns::empty(),
        };
        let toggles = [NativeRole::TOGGLE_BUTTON, NativeRole::CHECK_MENU_ITEM, NativeRole::RADIO_MENU_ITEM];
        if (toggles.contains(&native) || self.has(Self::CHECKABLE)) && role != Role::RadioButton {
            patterns |= Patterns::Toggle;
        }
        if self.has(Self::EXPANDABLE) {
            patterns |= Patterns::ExpandCollapse;
        }
        if self.has(Self::SELECTABLE) && role.is_item() {
            patterns |= Patterns::SelectionItem;
        }
        if role.holds_items() && self.has(Self::MANAGES_DESCENDANTS) {
            patterns |= Patterns::Grid | Patterns::Scroll;
        }
        if [NativeRole::SCROLL_PANE, NativeRole::VIEWPORT, NativeRole::DOCUMENT_WEB].contains(&native) {
            patterns |= Patterns::Scroll;
        }
        patterns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(states: &[u32]) -> NativeStates {
        NativeStates(states.iter().map(|state| 1 << state).sum())
    }

    #[test]
    fn either_of_the_two_flags_means_enabled() {
        let disabled =
            |states: &[u32]| set(states).states(NativeRole(43), Role::Button).contains(States::DISABLED);
        assert!(!disabled(&[NativeStates::SENSITIVE]));
        assert!(!disabled(&[NativeStates::ENABLED]));
        assert!(disabled(&[NativeStates::VISIBLE]));
    }

    #[test]
    fn states_past_31_come_from_the_second_word() {
        let states = NativeStates::from_words(&[1 << 7 | 1 << 8, 1 << 11]).states(NativeRole(79), Role::Edit);
        assert_eq!(states, States::READONLY);
    }
}
