//! What one element is and holds.

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result, Role, limits};
use deskhand_tree::{Element, NodeId, Patterns, States};

use super::captions;
use super::element::UiElement;
use super::patterns;
use super::reader::{Reader, tolerate};
use super::worker::Call;
use crate::logic::properties::{self, Value};
use crate::logic::{dotnet, qt};
use crate::win32::edit_control::EditControl;
use crate::win32::scroll_bars;
use crate::win32::session::PhysicalPixels;
use crate::win32::track_bar::TrackBar;
use crate::win32::window::Handle;
use deskhand_os::lock;

impl Reader {
    /// The cached properties, and the few things that take a request of their own.
    pub(super) fn describe(&mut self, id: NodeId, source: &UiElement, call: &Call) -> Result<Element> {
        if !self.registry.confirm(id, source) {
            return Err(ErrorType::ElementStale.because("Another element has taken its place."));
        }
        let mut element = properties::to_element(
            &properties_of(source, self.registry.entry(id)?.window),
            &self.registry.parent(id),
        );
        self.caption(id, source, &mut element);
        if let Some(window) = source.window() {
            describe_control(&mut element, window, &call.progress)?;
        }
        if let Some(label) = self.label(id, source, &element)?.filter(|label| !label.is_empty()) {
            element.label = label;
        }
        let is_editor = matches!(element.role, Role::Edit | Role::Document);
        if is_editor && element.supports(Patterns::Text) && !element.supports(Patterns::Value) {
            let limit = if element.is(States::PASSWORD) { 0 } else { 2 * limits::VALUE_CHARS as i32 };
            if let Some(document) = tolerate(patterns::document(source, limit))?.flatten() {
                let read_only = document.read_only.unwrap_or(element.is(States::READONLY));
                element.states.set(States::EDITABLE, !read_only);
                element.states.set(States::READONLY, read_only && element.role == Role::Edit);
                element
                    .states
                    .set(States::MULTILINE, element.role == Role::Document || element.is(States::MULTILINE));
                properties::set_value(&mut element, Some(document.text));
            }
        } else if element.role == Role::ComboBox
            && element.value.is_none()
            && element.supports(Patterns::Selection)
        {
            properties::set_value(&mut element, tolerate(self.selected_name(source))?.flatten());
        }
        if let Some(root) = self.registry.entry(id).ok().filter(|entry| entry.is_root) {
            describe_window(&mut element, root.window);
        }
        self.registry.note_overflow(id, false, &mut element);
        self.registry.remember(id, &element);
        Ok(element)
    }

    /// A label's text takes a call of its own. For an element that has a name it is asked for once, or in .NET not at
    /// all, since the name is that text.
    fn label(&mut self, id: NodeId, source: &UiElement, element: &Element) -> Result<Option<String>> {
        let is_named = !element.name.is_empty() && self.client.bulk.is_some();
        let is_dotnet = [dotnet::WPF, dotnet::FORMS].contains(&element.framework.as_str());
        let Some(label) = self.client.label_of(source, element.role).filter(|_| !(is_named && is_dotnet))
        else {
            return Ok(None);
        };
        if let Some(known) = self.registry.entry(id)?.label.clone().filter(|_| is_named) {
            return Ok(Some(known));
        }
        let text = tolerate(label.current(properties::NAME))?.and_then(Value::text);
        Ok(text.inspect(|text| self.registry.note_label(id, text)))
    }

    fn selected_name(&self, element: &UiElement) -> Result<Option<String>> {
        let Some(item) = patterns::selected_item(element)? else { return Ok(None) };
        let name = item.current(properties::NAME)?.text();
        match (name, &self.client.bulk) {
            (Some(name), Some(bulk)) if element.is_of(dotnet::WPF) && dotnet::is_type_name(&name) => {
                let item = tolerate(item.fetch(&bulk.subtree))?;
                // The items of a closed list have no children.
                let shown = |item: UiElement| {
                    let known = lock(&self.registry.identities).find(&item);
                    let last = || self.registry.entry(known?).ok()?.caption.clone();
                    captions::shown_text(&item, &name).or_else(last)
                };
                Ok(item.and_then(shown).or(Some(name)))
            }
            (name, _) => Ok(name),
        }
    }

    /// Selecting an option of Qt's combo box only marks it in the list.
    pub fn is_qt_option(&self, id: NodeId) -> bool {
        let list = lock(&self.registry.identities).parent(id);
        self.registry.entry(id).is_ok_and(|item| item.element.is_of(qt::QT))
            && list.is_some_and(|list| self.registry.parent(list).role == Role::ComboBox)
    }

    pub fn text(&self, id: NodeId) -> Result<Option<String>> {
        let element = self.client.fetch_in_full(&self.registry.element(id)?)?;
        let is_password = element.cached(properties::IS_PASSWORD) == Value::Flag(true);
        let value = properties::value(&properties_of(&element, self.registry.entry(id)?.window));
        // The Value pattern's answer may be cut short, and editors often have only the Text pattern.
        let is_editor =
            matches!(properties::role(element.cached(properties::CONTROL_TYPE)), Role::Edit | Role::Document);
        let may_be_longer =
            value.as_ref().is_none_or(|value| is_editor && value.len() >= limits::VALUE_CHARS);
        let document = if may_be_longer && !is_password { patterns::document(&element, -1)? } else { None };
        let text = match document.map(|document| document.text).or(value) {
            None => self.selected_name(&element)?,
            text => text,
        };
        Ok(text.and_then(|text| properties::shown(text, is_password)))
    }
}

/// The cached properties of an element in that window. Older Windows Forms names its framework only for windows.
pub fn properties_of(source: &UiElement, window: Handle) -> impl Fn(i32) -> Value {
    move |property| match source.cached(property) {
        Value::Missing if property == properties::FRAMEWORK && window.class().starts_with("WindowsForms") => {
            Value::Text(dotnet::FORMS.to_owned())
        }
        value => value,
    }
}

/// Adds the system's data about a window, which its provider may omit.
fn describe_window(element: &mut Element, window: Handle) {
    element.window = Some(window.id());
    let Some(shown) = window.describe(&PhysicalPixels::enter()) else { return };
    if shown.modal {
        element.states |= States::MODAL;
    }
    element.bounds.get_or_insert(shown.bounds);
    element.label = shown.title;
}

/// Adds what a control's own window says of it, and its provider does not.
fn describe_control(element: &mut Element, window: Handle, progress: &Progress) -> Result<()> {
    const CBS_DROPDOWNLIST: u32 = 3;
    match element.role {
        Role::ComboBox if window.is_of_class("combobox") => {
            // The value of a drop-down list is writable, but it takes only one of its options.
            if window.style().0 & CBS_DROPDOWNLIST == CBS_DROPDOWNLIST {
                element.states -= States::EDITABLE;
            }
            if element.value.as_ref().is_none_or(String::is_empty) {
                properties::set_value(element, Some(window.text(progress)?));
            }
        }
        Role::Edit | Role::Document => {
            element
                .states
                .set(States::MULTILINE, element.is(States::MULTILINE) || EditControl::takes_lines(window));
        }
        // MSAA gives only a percentage.
        Role::Slider if let Some(bar) = TrackBar::of(window) => {
            let range = bar.range(progress)?;
            (element.range, element.value) = (Some(range), Some(range.current.to_string()));
        }
        // Only the field inside it has a value.
        Role::Spinner if let (None, Some(field)) = (element.range, EditControl::inside(window)) => {
            element.value = Some(field.text(progress)?);
            element.states |= if field.is_read_only() { States::READONLY } else { States::EDITABLE };
        }
        // Windows Forms gives no Scroll pattern to a panel, a list or a grid.
        _ if element.framework == dotnet::FORMS
            && scroll_bars::scrolls(window, element.supports(Patterns::Grid)) =>
        {
            element.patterns |= Patterns::Scroll;
            // A panel's scroll bars cover what lies under them.
            if !element.role.holds_items() && element.bounds.is_some() {
                element.bounds = Some(window.client_bounds(&PhysicalPixels::enter()));
            }
        }
        _ => {}
    }
    Ok(())
}
