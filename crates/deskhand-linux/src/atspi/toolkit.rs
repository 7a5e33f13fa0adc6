//! How toolkits differ. Each quirk is asked for by name, so that no other file names a toolkit.

use deskhand_base::Role;

use super::roles::NativeStates;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Toolkit {
    Chromium,
    Gecko,
    /// Up to 4.12.
    Gtk4,
    /// From 4.14, which has a new implementation of bounds and leaves out what is not mapped.
    LaterGtk4,
    Qt,
    Gtk2,
    /// Swing and AWT, through the Java ATK wrapper.
    Java,
    /// GTK 3, LibreOffice, and whatever else uses the ATK bridge.
    Atk,
}

/// `AtspiCoordType`.
const SCREEN_COORDINATES: u32 = 0;
pub(super) const WINDOW_COORDINATES: u32 = 1;
pub(super) const PARENT_COORDINATES: u32 = 2;

impl Toolkit {
    pub fn identify(name: &str, version: &str) -> Self {
        match name.to_lowercase().as_str() {
            "chromium" => Self::Chromium,
            "gecko" => Self::Gecko,
            "qt" => Self::Qt,
            "gail" => Self::Gtk2,
            "j2se-access-bridge" => Self::Java,
            "gtk" if version.starts_with(['2', '3']) => Self::Atk,
            "gtk" if version.split('.').nth(1).and_then(|minor| minor.parse().ok()) < Some(14) => Self::Gtk4,
            "gtk" => Self::LaterGtk4,
            _ => Self::Atk,
        }
    }

    /// Its name in results. LibreOffice and others that use the ATK bridge count as GTK.
    pub fn framework(self) -> &'static str {
        match self {
            Self::Chromium => "Chrome",
            Self::Gecko => "Gecko",
            Self::Qt => "Qt",
            Self::Java => "Java",
            Self::Gtk2 | Self::Atk | Self::Gtk4 | Self::LaterGtk4 => "GTK",
        }
    }

    /// Whether its widgets reach the bus through ATK, outside a browser.
    pub fn is_atk(self) -> bool {
        matches!(self, Self::Atk | Self::Gtk2 | Self::Java)
    }

    /// Whether the main thread handles input, timers and drawing. Browsers and Java spread them over many.
    pub fn has_one_event_loop(self) -> bool {
        !matches!(self, Self::Chromium | Self::Gecko | Self::Java)
    }

    pub fn is_gtk4(self) -> bool {
        matches!(self, Self::Gtk4 | Self::LaterGtk4)
    }

    /// GTK 4.8 lists widgets that are not mapped, and only `Contains` tells. In later versions that call is wrong.
    pub fn lists_unmapped(self) -> bool {
        self == Self::Gtk4
    }

    /// A menu item of GTK 4.18 has no name, and nor has its label. The label has the text.
    pub fn names_items_by_label(self) -> bool {
        self == Self::LaterGtk4
    }

    /// GTK 4.18 gives the role of a button to the box that holds a tree row's arrow and caption.
    pub fn calls_expanders_buttons(self) -> bool {
        self == Self::LaterGtk4
    }

    /// GTK 4 gives the title of a column no role of its own.
    pub fn lacks_header_role(self) -> bool {
        self.is_gtk4()
    }

    /// libadwaita draws a dialog over its whole window, and does not call it modal.
    pub fn has_dialogs_in_windows(self) -> bool {
        self == Self::LaterGtk4
    }

    /// GTK 2 sets SELECTABLE on no menu, and Swing not on all. Every menu in a menu is an item there.
    pub fn marks_menu_items(self) -> bool {
        !matches!(self, Self::Gtk2 | Self::Java)
    }

    /// GTK 2 sets SHOWING on no item of a menu that hangs from another, and a closed menu's items keep their bounds.
    pub fn shows_menus_by_bounds(self) -> bool {
        self == Self::Gtk2
    }

    /// Java's bridge accepts a new number for a slider, spinner or scroll bar, and drops it.
    pub fn ignores_numbers(self) -> bool {
        self == Self::Java
    }

    /// Java's bridge passes no character beyond U+FFFF in a string, and Java cuts such a key's code to 16 bits.
    pub fn drops_emoji(self) -> bool {
        self == Self::Java
    }

    /// `swing.rs` holds what follows from this.
    pub fn is_swing(self) -> bool {
        self == Self::Java
    }

    /// When a notebook turns its page, GTK takes the FOCUSED state from the field that still has the focus. Its signals
    /// stay true.
    pub fn drops_focused_state(self) -> bool {
        matches!(self, Self::Atk | Self::Gtk2)
    }

    /// Qt offers each key to the registry, and on its answer gives the key to the widget that has the focus by then.
    pub fn defers_keys(self) -> bool {
        self == Self::Qt
    }

    /// Qt rejects `GetAll`.
    pub fn gives_all_properties(self) -> bool {
        self != Self::Qt
    }

    /// GTK 4's cache lists only what was already visited, Qt's is empty, and Java's is stale.
    pub fn has_useful_cache(self) -> bool {
        !self.is_gtk4() && !matches!(self, Self::Qt | Self::Java)
    }

    /// Chromium builds no tree until a client makes a call that only screen readers make.
    pub fn needs_waking(self) -> bool {
        self == Self::Chromium
    }

    /// Browsers keep the DOM id among the attributes.
    pub fn is_browser(self) -> bool {
        matches!(self, Self::Chromium | Self::Gecko)
    }

    /// Gecko has no elements for runs of text: they are in the text of their block.
    pub fn keeps_text_in_blocks(self) -> bool {
        self == Self::Gecko
    }

    /// GTK 4 sets SHOWING on windows alone, so only geometry tells what is drawn.
    pub fn reports_showing(self) -> bool {
        !self.is_gtk4()
    }

    /// The state of a window or a pop-up that is open. GTK 4.8 sets SHOWING on a main window, and not on a dialog.
    pub fn shown_state(self) -> u32 {
        if self.reports_showing() { NativeStates::SHOWING } else { NativeStates::VISIBLE }
    }

    /// GTK 3 gives the same meaningless bounds for everything that is not showing.
    pub fn places_what_is_not_showing(self) -> bool {
        !matches!(self, Self::Atk | Self::Gtk2)
    }

    /// GTK 4 gives no text for a range that ends at -1.
    pub fn needs_text_length(self) -> bool {
        self.is_gtk4()
    }

    /// The length that `InsertText` takes. Qt counts UTF-16 units and pads a shorter text from its memory.
    pub fn inserted_length(self, text: &str) -> i32 {
        let length = if self == Self::Qt { text.encode_utf16().count() } else { text.len() };
        length.try_into().unwrap_or(i32::MAX)
    }

    /// Qt selects the item in a combo box's list, and the box keeps its choice.
    pub fn ignores_selection_in_combos(self) -> bool {
        self == Self::Qt
    }

    /// The action of a Qt tree cell mistakes the row's index among its siblings for its index among all rows.
    pub fn selects_wrong_tree_row(self) -> bool {
        self == Self::Qt
    }

    pub fn blocks_in_menu_actions(self) -> bool {
        matches!(self, Self::Atk | Self::Gtk2)
    }

    /// Qt's scroll areas are plain boxes, known only by a child that is larger than they are.
    pub fn omits_viewports(self) -> bool {
        self == Self::Qt
    }

    pub fn marks_current_tab_focused(self) -> bool {
        self == Self::Qt
    }

    /// GTK 4's `GetChildren` passes over the pages of a stack, which are the only sign that it is one.
    pub fn skips_pages_in_child_lists(self) -> bool {
        self.is_gtk4()
    }

    /// Qt reports an item that is scrolled away as invisible.
    pub fn hides_scrolled_items(self) -> bool {
        self == Self::Qt
    }

    /// Qt gives a cell of a hidden row or column the states of one that is scrolled away, and no size.
    pub fn lists_hidden_cells(self) -> bool {
        self == Self::Qt
    }

    /// Qt 5 reports every table and tree as enabled. Only their headers, shown or not, have the true state.
    pub fn disables_only_headers(self) -> bool {
        self == Self::Qt
    }

    /// When its newest object is deleted, Qt reuses that address for the next object, and signals only that the object
    /// is shown.
    pub fn reuses_newest_address(self) -> bool {
        self == Self::Qt
    }

    /// Chromium lists a bubble both under its window and among the windows, though it may have none of its own.
    pub fn lists_bubbles_twice(self) -> bool {
        self == Self::Chromium
    }

    /// GTK 4.8 places a pop-over as if its window began at the corner of the widget that opens it.
    pub fn misplaces_popovers(self) -> bool {
        self.is_gtk4()
    }

    /// GTK 4.8 gives the text of an entry that shows dots, and the dots only when it is asked for a line.
    pub fn gives_hidden_text(self) -> bool {
        self.is_gtk4()
    }

    /// A GTK 4 list view has about 200 row objects, reuses them for other content, and does not expose the other rows.
    pub fn recycles_rows(self) -> bool {
        self.is_gtk4()
    }

    /// Qt does not list a context menu among the application's windows, nor GTK 3 a menu that belongs to a button.
    pub fn omits_popups(self) -> bool {
        matches!(self, Self::Qt | Self::Atk | Self::Gtk2)
    }

    /// GTK 4 gives window-relative bounds whatever is asked for.
    pub fn is_window_relative(self) -> bool {
        self.is_gtk4()
    }

    pub fn coordinates(self) -> u32 {
        if self.is_window_relative() { WINDOW_COORDINATES } else { SCREEN_COORDINATES }
    }

    /// GTK 3 and Qt answer with the first child whose bounds hold the point, whatever lies over it.
    pub fn has_true_hit_test(self) -> bool {
        !self.is_atk() && self != Self::Qt
    }

    /// Chromium answers a hit test with the previous result, and only then asks the page.
    pub fn hit_test_lags(self) -> bool {
        self == Self::Chromium
    }

    /// Outside browsers, a combo box is named after its current choice.
    pub fn names_combo_by_choice(self) -> bool {
        self.is_atk() || self == Self::Qt
    }

    /// The name as displayed. Menu items are padded with spaces. GTK 4 falls back to the widget's class, keeps mnemonic
    /// marks, and joins a button's label to the same text from its child.
    pub fn shown_name(self, name: &str, role: Role) -> String {
        let name = name.trim();
        if !self.is_gtk4() || role == Role::Text {
            return name.to_owned();
        }
        let after_prefix = name.strip_prefix("Gtk").or_else(|| name.strip_prefix("Adw"));
        let is_class = after_prefix
            .is_some_and(|rest| rest.starts_with(char::is_uppercase) && !rest.contains(' '))
            || (self == Self::Gtk4 && has_no_caption(role) && is_camel_case(name));
        if is_class || name == "Tab" || name == "Tab list" {
            return String::new();
        }
        let marks_a_word = name.starts_with('_') || name.contains(" _");
        let unmarked = name.replacen('_', "", 1);
        match without_repeat(name).or_else(|| without_repeat(&unmarked)) {
            Some(once) => self.shown_name(once, role),
            None if marks_a_word && !unmarked.contains('_') => unmarked,
            None => name.to_owned(),
        }
    }
}

fn has_no_caption(role: Role) -> bool {
    role.is_item()
        || role.holds_items()
        || matches!(role, Role::Pane | Role::Group | Role::ToolBar | Role::Edit | Role::Image)
}

fn is_camel_case(name: &str) -> bool {
    let words = name
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase());
    name.bytes().all(|byte| byte.is_ascii_alphabetic()) && words.count() > 1
}

fn without_repeat(name: &str) -> Option<&str> {
    let (first, rest) = name.split_at_checked(name.len() / 2)?;
    (rest.strip_prefix(' ') == Some(first)).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gtk4_names_lose_classes_and_mnemonics_but_not_real_underscores() {
        let shown = |name| Toolkit::identify("GTK", "4.8.3").shown_name(name, Role::Button);
        assert_eq!([shown("GtkEntry"), shown("Page _1"), shown("my_file")], ["", "Page 1", "my_file"]);
        assert_eq!([shown("÷ ÷"), shown("Log in Log in"), shown("4 5")], ["÷", "Log in", "4 5"]);
        assert_eq!([shown("Replace _All Replace All"), shown("Re_name Rename")], ["Replace All", "Rename"]);
        assert_eq!(Toolkit::Gtk4.shown_name("NautilusGridCell", Role::DataItem), "");
        assert_eq!(Toolkit::identify("GTK", "4.18.6").shown_name("ReadMe", Role::DataItem), "ReadMe");
        assert_eq!(Toolkit::identify("gtk", "3.24.38").shown_name("Save      ", Role::MenuItem), "Save");
    }
}
