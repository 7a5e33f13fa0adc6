//! Builds an `Element` from the replies about it.

use deskhand_base::{Rect, Role, limits};
use deskhand_tree::{Detail, Element, Patterns, Range, States};

use super::partial::{EMBEDDED, PartialElement, is_out_of_view};
use super::roles::NativeRole;
use super::roots::Placement;
use super::toolkit::Toolkit;

/// GTK's title bar is lower than a header bar with the application's own controls.
const TITLE_BAR_HEIGHT: i32 = 40;

impl PartialElement {
    fn is_title_bar(&self, bounds: Option<Rect>, placement: &Placement) -> bool {
        let is_in_window =
            self.parent.and_then(|parent| parent.role).is_some_and(|role| role.role() == Role::Window);
        let is_at_top = bounds.zip(placement.client).is_some_and(|(own, client)| {
            (own.x, own.y, own.width) == (client.x, client.y, client.width)
                && own.height <= placement.scaled(TITLE_BAR_HEIGHT)
        });
        placement.may_have_title_bar && is_in_window && is_at_top
    }

    pub fn element(&self, toolkit: Toolkit, placement: &Placement) -> Element {
        let (native, native_states) = (self.native.unwrap_or_default(), self.states.unwrap_or_default());
        let role = self.role();
        let (dom_id, placeholder) = self.attributes.as_deref().cloned().unwrap_or_default();
        let mut element = Element::new(role, toolkit.shown_name(&self.name, role));
        element.framework = toolkit.framework().to_owned();
        element.states = native_states.states(native, role) | self.visibility(toolkit);
        if self.has_disabled_header {
            element.states |= States::DISABLED;
        }
        if self.hides_text {
            element.states |= States::PASSWORD;
        }
        if role == Role::TabItem && toolkit.marks_current_tab_focused() && element.is(States::FOCUSED) {
            element.states = (element.states - States::FOCUSED) | States::SELECTED;
        }
        if toolkit.skips_pages_in_child_lists()
            && role == Role::Group
            && self.extents.is_none()
            && !element.is(States::HIDDEN)
        {
            // A stack's page has its tab's name, and does not report whether it is the visible page.
            element.name.clear();
        }
        element.patterns = native_states.patterns(native, role);
        if self.is_recycled_row(toolkit) && element.is(States::HIDDEN) {
            element.patterns |= Patterns::VirtualizedItem;
        }
        if self.overflows {
            element.patterns |= Patterns::Scroll;
        }
        element.automation_id = if dom_id.is_empty() { self.accessible_id.clone() } else { dom_id };
        element.bounds = self.extents.and_then(|extents| match self.parent {
            Some(_) => placement.to_desktop(extents),
            None => placement.own_to_desktop(extents),
        });
        if element.is(States::OFFSCREEN) && self.extents.is_some_and(is_out_of_view) {
            element.bounds = None;
        }
        if native == NativeRole::PANEL
            && !toolkit.is_browser()
            && self.is_title_bar(element.bounds, placement)
        {
            element.role = Role::TitleBar;
        }
        // No scrolling ancestor clips a pop-over.
        element.clip = placement.popup.filter(|_| self.is_popover);
        if self.extents.is_some()
            && element.bounds.is_none()
            && self.parent.is_some()
            && role != Role::TabItem
        {
            // GTK 3 reports a row that is scrolled away as showing, without a position. Hidden notebook tabs have no
            // position either, but their page is on screen.
            element.states |= States::OFFSCREEN;
        }
        element.bounds = element.bounds.filter(|_| !placement.is_nowhere);
        // Qt reports a hidden column's header as showing. GTK 3 does so for cell renderers that the row does not use.
        let is_part_of_cell = native == NativeRole::TABLE_CELL
            && self.parent.is_some_and(|parent| parent.role == Some(NativeRole::TABLE_CELL));
        let takes_no_room = element.bounds.is_some_and(|bounds| bounds.is_empty());
        if (role == Role::HeaderItem || is_part_of_cell) && takes_no_room && !element.is(States::OFFSCREEN) {
            element.states |= States::HIDDEN | States::OFFSCREEN;
        }
        element.value = self
            .text
            .as_deref()
            .map(|text| text.chars().filter(|&c| c != EMBEDDED).take(limits::VALUE_CHARS).collect());
        if role == Role::DataItem && !element.name.is_empty() && self.name.trim() != self.name {
            // Names are trimmed, and a cell's spaces are part of its content.
            element.value.get_or_insert_with(|| self.name.clone());
        }
        if let [Some(minimum), Some(maximum), Some(current)] = self.numbers {
            element.range = Some(Range { minimum, maximum, current });
            element.value.get_or_insert_with(|| ((current * 1e4).round() / 1e4).to_string());
        }

        let label = toolkit.shown_name(&self.label, Role::Unknown);
        if role == Role::ComboBox && toolkit.names_combo_by_choice() && self.detail == Detail::Full {
            element.value = Some(element.name.clone()).filter(|_| !self.keeps_choice_to_itself());
            if !label.is_empty() {
                element.name.clone_from(&label);
            }
        }
        if toolkit.is_swing() {
            self.mend_swing_element(&mut element);
        }
        let fills_parent =
            self.extents.is_some() && self.extents == self.parent.and_then(|parent| parent.extents);
        if toolkit.has_dialogs_in_windows()
            && fills_parent
            && [NativeRole::DIALOG, NativeRole::ALERT].contains(&native)
        {
            element.states |= States::MODAL;
        }
        if native.is_text_block() && role != Role::Edit && !role.is_item() {
            // A text block is named by its text.
            let text =
                element.value.take().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
            match text {
                Some(text) if element.name.is_empty() => element.name = text,
                text => element.value = text.filter(|text| *text != element.name),
            }
            if role == Role::Group && !element.name.is_empty() && self.text.is_some() {
                element.role = Role::Text;
            }
        }
        let fallback = [placeholder.as_str(), &self.description].into_iter().find(|words| !words.is_empty());
        element.label = match fallback {
            Some(words) if label.is_empty() && element.name.is_empty() => words.trim().to_owned(),
            _ => label,
        };
        if self.parent.is_none() {
            element.window = placement.window;
            if toolkit.is_swing() {
                element.bounds = element.bounds.or(placement.client);
            }
            if placement.is_modal {
                element.states |= States::MODAL;
            }
            if placement.lacks_window {
                element.states |= States::HIDDEN | States::OFFSCREEN;
            }
            element.label.clone_from(&placement.title);
            // A Qt list can be a window by itself, and its rows are then still only scrolled away.
            element.patterns.set(Patterns::Scroll, native.role().holds_items());
            if element.name.is_empty() && native != NativeRole::WINDOW {
                element.name.clone_from(&placement.title);
            }
        }
        element
    }
}
