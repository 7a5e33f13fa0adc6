//! Gets a value that is set by request through to the application's data. .NET validates a field, and writes it to the
//! data that it is bound to, only when the focus leaves it.

use std::time::Duration;

use deskhand_backend::Operation;
use deskhand_base::{ErrorType, Result, Role};
use deskhand_os::lock;
use deskhand_tree::NodeId;
use windows::Win32::UI::WindowsAndMessaging::{CB_GETDROPPEDSTATE, WM_KILLFOCUS, WM_SETFOCUS};

use super::describe::properties_of;
use super::element::com;
use super::patterns;
use super::reader::{Reader, tolerate};
use super::registry::Entry;
use super::worker::Call;
use crate::logic::dotnet;
use crate::logic::properties::{self, Value};
use crate::win32::edit_control::EditControl;
use crate::win32::window::Handle;

/// A handler that takes longer has probably opened a dialog.
const HANDLER_TIME: Duration = Duration::from_secs(2);

impl Reader {
    pub fn perform_and_commit(&self, id: NodeId, operation: &Operation, call: &Call) -> Result<()> {
        let entry = self.registry.entry(id)?;
        let (element, role) = (&entry.element, entry.mended_role);
        let perform = || patterns::perform(element, operation, call);
        let sets_text = matches!(operation, Operation::SetText(_) | Operation::AppendText(_));
        let changes_control = match role {
            Role::Edit | Role::Document => sets_text,
            Role::CheckBox => matches!(operation, Operation::Toggle | Operation::Invoke),
            Role::Slider => matches!(operation, Operation::SetNumber(_)),
            _ => sets_text && element.window().is_some_and(|it| it.is_of_class(dotnet::DATE_PICKER)),
        };
        let is_forms = properties_of(element, entry.window)(properties::FRAMEWORK).text().as_deref()
            == Some(dotnet::FORMS);
        let is_read_only =
            || Result::Ok(element.current(properties::VALUE_IS_READ_ONLY)? == Value::Flag(true));
        if is_forms && sets_text && role.is_item() && !is_read_only()? {
            return Err(ErrorType::PatternNotSupported.because(
                "The element is validated and saved only if it is edited with the pointer or keys.",
            ));
        }
        // A property grid's editor, which gives no window of its own.
        if let (Operation::SetText(text), Role::Edit, Role::TreeItem, true) =
            (operation, role, self.registry.parent(id).role, is_forms)
        {
            let has_focus = element.current(properties::HAS_FOCUS)? == Value::Flag(true);
            let editor = entry.window.focus_of_thread().filter(|_| has_focus).and_then(EditControl::of);
            let editor = editor.ok_or_else(|| {
                ErrorType::PatternNotSupported.because("The element takes text only while it has the focus.")
            })?;
            return call.permit().and_then(|()| editor.replace_all(text, &call.progress));
        }
        if let Some(control) = element.window().filter(|_| is_forms && changes_control) {
            return call.permit().and_then(|()| self.as_active_control(id, control, perform));
        }
        let chooses = matches!(operation, Operation::Select | Operation::Invoke)
            && entry.window.is_of_class("combolbox");
        if chooses && let Some((combo, control)) = self.open_combo_box(call) {
            // Leaving it closes its list, so the choice comes first.
            return perform().and_then(|()| self.as_active_control(combo, control, || Ok(())));
        }
        let is_text_box = element.is_of(dotnet::WPF) && element.class_name() == "TextBox";
        // A combo box passes on its field's text at once.
        if sets_text && is_text_box && self.registry.parent(id).role != Role::ComboBox {
            return call.permit().and_then(|()| self.with_visit_of_focus(id, perform));
        }
        perform()?;
        if sets_text { self.commit_row(id, call) } else { Ok(()) }
    }

    /// A combo box of Windows Forms is not the parent of its list, which is a window of its own.
    fn open_combo_box(&self, call: &Call) -> Option<(NodeId, Handle)> {
        let is_open =
            |it: &Handle| it.send(CB_GETDROPPEDSTATE, 0, 0, &call.progress).is_ok_and(|open| open != 0);
        let mut boxes = self.registry.entries().filter(|(_, it)| it.element.is_of(dotnet::FORMS));
        boxes.find_map(|(id, it)| {
            Some((id, it.element.window().filter(|it| it.is_of_class("combobox") && is_open(it))?))
        })
    }

    /// The innermost element that was last read as focused.
    fn focused_in(&self, window: Handle) -> Option<(NodeId, &Entry)> {
        let identities = lock(&self.registry.identities);
        let is_innermost =
            |id: &&NodeId| identities.focused.iter().all(|it| identities.parent(*it) != Some(**id));
        let mut entries = identities
            .focused
            .iter()
            .filter(is_innermost)
            .filter_map(|id| Some((*id, self.registry.entry(*id).ok()?)));
        entries.find(|(_, entry)| entry.window == window && !entry.is_root)
    }

    /// A form takes the control that last got `WM_SETFOCUS` as its active one, and validates it when another follows.
    /// So the keyboard's focus need not move. A control that fails its validation takes that focus.
    fn as_active_control(
        &self,
        id: NodeId,
        control: Handle,
        change: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (field, top) = (self.registry.element(id)?, control.top());
        let before = control.focus_of_thread().filter(|focus| focus.top() == top);
        let other = self.resting_place(id, top, None).map(|it| &it.element);
        let other = other.and_then(|other| Some((other, other.window()?)));
        let is_refused = if before == Some(control) && Handle::foreground() == Some(top) {
            change()?;
            let Some((other, _)) = other else { return Ok(()) };
            tolerate(com!("move the focus", other.0 => SetFocus()))?;
            let is_refused = control.focus_of_thread() == Some(control);
            tolerate(com!("move the focus", field.0 => SetFocus()))?;
            is_refused
        } else {
            let tell = |window: Handle, message| _ = window.ask(message, 0, HANDLER_TIME);
            tell(control, WM_SETFOCUS);
            let changed = change();
            tell(control, WM_KILLFOCUS);
            if let Some((_, other)) = other {
                tell(other, WM_SETFOCUS);
                tell(other, WM_KILLFOCUS);
            }
            let is_refused = before != Some(control) && control.focus_of_thread() == Some(control);
            // A radio button clicks itself when it is entered.
            let is_radio = self.focused_in(top).is_some_and(|(_, it)| it.role == Role::RadioButton);
            if let Some(before) = before.filter(|_| !is_radio && !is_refused) {
                tell(before, WM_SETFOCUS);
            }
            changed.map(|()| is_refused)?
        };
        if is_refused {
            return Err(ErrorType::NotApplied
                .because("The control shows the new value, and the application's validation has refused it.")
                .with_hint("Take a snapshot to see why, and give it another value."));
        }
        Ok(())
    }

    /// Nothing tells whether a text box of WPF is bound, and only the real focus makes a binding commit.
    fn with_visit_of_focus(&self, id: NodeId, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let field = self.registry.entry(id)?;
        let refusal = |reason: &str| {
            ErrorType::PatternNotSupported.because(format!(
                "The element may save its text only when the focus leaves it, and {reason}."
            ))
        };
        if Handle::foreground() != Some(field.window) {
            return Err(refusal("its window is not the active one"));
        }
        let before = self.focused_in(field.window);
        let other = self.resting_place(id, field.window, before.map(|(id, _)| id));
        let other = other.ok_or_else(|| refusal("its window has no other place for the focus"))?;
        let focus = |Entry { element, .. }: &Entry| com!("move the focus", element.0 => SetFocus());
        focus(field)?;
        let changed = change().and_then(|()| {
            focus(other).map_err(|_| {
                ErrorType::NotApplied
                    .because("The field shows the text, and could not be made to save it.")
                    .with_hint("`press Tab` in the field saves it.")
            })
        });
        // These select themselves when they get the focus.
        let would_select = |it: &Entry| {
            matches!(it.role, Role::TreeItem | Role::TabItem)
                && !it.element.current(properties::IS_SELECTED).is_ok_and(|is| is == Value::Flag(true))
        };
        tolerate(focus(before.map(|(_, it)| it).filter(|it| !would_select(it)).unwrap_or(field)))?;
        changed
    }

    /// A control that takes the focus from `field` and does nothing else: the `preferred` one, if it is such.
    fn resting_place(&self, field: NodeId, window: Handle, preferred: Option<NodeId>) -> Option<&Entry> {
        use Role::*;
        // A toolbar or a menu only borrows the focus, and a row may select itself.
        let is_apart = |id: NodeId| {
            let mut above =
                self.registry.lineage(id).into_iter().skip(1).filter_map(|it| self.registry.entry(it).ok());
            above.any(|it| matches!(it.role, ToolBar | Menu | MenuBar | ComboBox | List | Tree | DataGrid))
        };
        let fits = |(id, it): &(NodeId, &Entry)| {
            let is_inert = matches!(it.role, Button | CheckBox | ComboBox | Slider | Edit);
            *id != field && it.window == window && it.takes_focus && is_inert && !is_apart(*id)
        };
        let rank = |(id, it): &(NodeId, &Entry)| (Some(*id) != preferred, it.role != Button, id.0);
        self.registry.entries().filter(fits).min_by_key(rank).map(|(_, entry)| entry)
    }
}
