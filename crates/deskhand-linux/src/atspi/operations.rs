//! Asks an application to do something, with no pointer or keys.

use std::time::Duration;

use deskhand_backend::{Direction, Operation};
use deskhand_base::{Error, ErrorType, Result, Role};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::objects::{ACCESSIBLE, ACTION, COMPONENT, Known, Object, SELECTION, TABLE, VALUE};
use super::roles::{NativeRole, NativeStates};
use super::scrolling::{set_value, step_bar_to};
use super::{Application, Context};
use crate::bus::Call;

/// Action names by preference, in lower case. `GetName` gives them untranslated.
const INVOKE: &[&str] = &[
    "click",
    "press",
    "jump",
    "open",
    "showmenu",
    "toggle",
    "check",
    "uncheck",
    "select",
    "activate",
    "dodefault",
];
const TOGGLE: &[&str] = &["toggle", "check", "uncheck", "click", "press", "activate"];
const SELECT: &[&str] = &["select", "click", "press", "toggle", "check"];
const EXPAND: &[&str] = &[
    "expand or contract",
    "listitem.toggle-expand",
    "toggleexpand",
    "togglepopup",
    "expand",
    "collapse",
    "open",
    "showmenu",
    "press",
    "click",
    "activate",
];
/// Qt answers an action only when the dialog that it opened has closed.
const ACTION_PATIENCE: Duration = Duration::from_millis(500);
/// A GTK 4 window offers each of its menu items as an action.
const MOST_ACTIONS: i32 = 256;
/// `AtspiScrollType`.
const SCROLL_ANYWHERE: u32 = 6;

struct Bar {
    minimum: f64,
    maximum: f64,
    current: f64,
    step: f64,
}

impl Application {
    pub(super) fn operate(&self, cx: &mut Context, id: NodeId, operation: &Operation) -> Result<()> {
        let moves_a_number =
            matches!(operation, Operation::SetNumber(_) | Operation::Scroll(..) | Operation::ScrollIntoView);
        if self.toolkit.ignores_numbers() && moves_a_number {
            return Err(cannot("is moved only with the pointer or keys"));
        }
        let id = if matches!(operation, Operation::Named(_)) { id } else { self.editor_of(id) };
        self.refresh_cells(cx, &[id])?;
        let object = &self.object(id)?;
        if self.toolkit.is_swing()
            && let Some(done) = self.operate_swing_item(cx, id, operation).transpose()
        {
            return done;
        }
        match operation {
            Operation::Invoke => {
                self.refuse_if_it_blocks(cx, id, object)?;
                act(cx, object, INVOKE)
            }
            Operation::Named(name) => {
                self.refuse_if_it_blocks(cx, id, object)?;
                act(cx, object, &[&name.to_lowercase()])
            }
            Operation::AddToSelection => self.change_selection(cx, id, object, true),
            Operation::RemoveFromSelection => self.change_selection(cx, id, object, false),
            Operation::SelectRange(start, end) => self.select_range(cx, id, *start, *end),
            Operation::Paste(_) => Err(cannot("pastes only from the clipboard")),
            Operation::Toggle => act(cx, object, TOGGLE),
            Operation::Expand | Operation::Collapse => act(cx, object, EXPAND),
            Operation::Select => self.select(cx, id, object),
            Operation::Focus => {
                request(cx, object, object.call(COMPONENT, "GrabFocus", &()), "take the focus")
            }
            Operation::ScrollIntoView => self.scroll_to(cx, id, object),
            Operation::SetText(text) => self.set_text(cx, id, text),
            Operation::AppendText(text) => self.append_text(cx, id, text),
            Operation::SelectText => self.select_text(cx, object),
            Operation::MoveCaretToEnd => self.move_caret_to_end(cx, id),
            Operation::SetNumber(number) => {
                require(cx, object, VALUE, "has no number to set")?;
                set_number(cx, object, *number)?;
                step_bar_to(cx, object, *number)
            }
            Operation::Scroll(direction, notches) => self.scroll(cx, id, *direction, *notches),
        }
    }

    /// Selects through the nearest container that has a selection: the item's parent, or the enclosing combo box.
    fn select(&self, cx: &mut Context, id: NodeId, item: &Object) -> Result<()> {
        let above: Vec<_> = {
            let objects = lock(&self.objects);
            objects.lineage(id).skip(1).take(2).filter_map(|id| objects.get(id).cloned()).collect()
        };
        let is_combo = |role: Option<NativeRole>| role.is_some_and(|role| role.role() == Role::ComboBox);
        let combo = above.iter().find(|known| is_combo(known.role));
        if combo.is_some() && self.toolkit.ignores_selection_in_combos() {
            return Err(cannot("is chosen only with the pointer or keys"));
        }
        let tree = above.first().filter(|known| known.role.is_some_and(|role| role.role() == Role::Tree));
        if let Some(tree) = tree.map(|known| &known.object).filter(|_| self.toolkit.selects_wrong_tree_row())
        {
            let index = cx.call(item, ACCESSIBLE, "GetIndexInParent", &())?;
            let row = tree.call(TABLE, "GetRowAtIndex", &index.value::<i32>().unwrap_or(-1));
            let row = cx.ask_one(tree, row)?.value::<i32>().unwrap_or(-1);
            return request(cx, tree, tree.call(TABLE, "AddRowSelection", &row), "select it");
        }
        for container in combo.into_iter().chain(above.first()).map(|known| &known.object) {
            if cx.offers(container, SELECTION)? {
                let index = cx.call(item, ACCESSIBLE, "GetIndexInParent", &())?;
                let call = container.call(SELECTION, "SelectChild", &index.value::<i32>().unwrap_or(-1));
                match request(cx, container, call, "select it") {
                    Err(error) if error.is(ErrorType::PatternNotSupported) => {}
                    other => return other,
                }
            }
        }
        act(cx, item, SELECT)
    }

    /// A table selects rows. Any other container selects its children.
    fn change_selection(&self, cx: &mut Context, id: NodeId, item: &Object, adds: bool) -> Result<()> {
        let parent = lock(&self.objects).lineage(id).nth(1);
        let container = &self.object(parent.ok_or_else(Error::element_gone)?)?;
        let index = cx.call(item, ACCESSIBLE, "GetIndexInParent", &())?.value::<i32>().unwrap_or(-1);
        let call = match cx.offers(container, TABLE)? {
            true => {
                let row = cx.call(container, TABLE, "GetRowAtIndex", &index)?.value::<i32>().unwrap_or(-1);
                container.call(TABLE, if adds { "AddRowSelection" } else { "RemoveRowSelection" }, &row)
            }
            false => container.call(SELECTION, if adds { "SelectChild" } else { "DeselectChild" }, &index),
        };
        request(cx, container, call, "change a selection of several")
    }

    /// GTK 3 runs a menu item inside the call, and answers nothing more until the dialog that it opens has closed.
    fn refuse_if_it_blocks(&self, cx: &mut Context, id: NodeId, object: &Object) -> Result<()> {
        let is_item = lock(&self.objects)
            .get(id)
            .and_then(|known| known.role)
            .is_some_and(|role| role.role() == Role::MenuItem);
        if is_item && self.toolkit.blocks_in_menu_actions() {
            let name = cx.get(object, ACCESSIBLE, "Name")?.property::<String>();
            if name.is_some_and(|name| name.trim_end().ends_with('…') || name.trim_end().ends_with("...")) {
                return Err(cannot(
                    "opens a dialog, and this toolkit stops answering when an action does that",
                ));
            }
        }
        Ok(())
    }

    fn scroll_to(&self, cx: &mut Context, id: NodeId, object: &Object) -> Result<()> {
        let call = object.call(COMPONENT, "ScrollTo", &SCROLL_ANYWHERE);
        let refusal = match request(cx, object, call, "scroll itself into view") {
            Err(error) if error.is(ErrorType::PatternNotSupported) => error,
            other => return other,
        };
        // Only browsers implement `ScrollTo`. Otherwise move the scroll bar to the row's relative position in its
        // table.
        let depth = self.depth_in_grid(cx, id)?.ok_or(refusal)?;
        self.move_bar(cx, id, true, |bar| bar.minimum + (bar.maximum - bar.minimum) * depth)
    }

    /// AT-SPI has no call for scrolling, so this moves the scroll bar.
    fn scroll(&self, cx: &mut Context, id: NodeId, direction: Direction, notches: u32) -> Result<()> {
        const STEPS_A_NOTCH: f64 = 3.0;
        let vertical = matches!(direction, Direction::Up | Direction::Down);
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1.0 } else { 1.0 };
        if vertical && let Ok(list) = self.position_of(cx, id) {
            // GTK scrolls by this distance for each notch of the wheel.
            let distance = sign * f64::from(list.view.height).powf(2.0 / 3.0) * f64::from(notches);
            return self.set_offset(cx, id, (list.offset + distance).clamp(0.0, list.end));
        }
        let place = |bar: &Bar| bar.current + sign * STEPS_A_NOTCH * bar.step.max(1.0) * f64::from(notches);
        self.move_bar(cx, id, vertical, place)
    }

    fn move_bar(
        &self,
        cx: &mut Context,
        id: NodeId,
        vertical: bool,
        place: impl Fn(&Bar) -> f64,
    ) -> Result<()> {
        for object in self.scroll_bars_near(id) {
            let numbers = ["MinimumValue", "MaximumValue", "CurrentValue", "MinimumIncrement"]
                .map(|name| object.get(VALUE, name));
            let extents = object.call(COMPONENT, "GetExtents", &self.toolkit.coordinates());
            let calls = numbers.into_iter().chain([object.call(ACCESSIBLE, "GetState", &()), extents]);
            let answers = cx.ask(&object, calls)?;
            let [minimum, maximum, current, step] =
                [0, 1, 2, 3].map(|index| answers[index].property::<f64>().unwrap_or(0.0));
            // Qt's scroll bars do not report their orientation.
            let states = answers[4].states().unwrap_or_default();
            let is_tall = answers[5].rect().is_some_and(|extents| extents.height > extents.width);
            if (states.has(NativeStates::VERTICAL) || is_tall) == vertical && minimum < maximum {
                let wanted = place(&Bar { minimum, maximum, current, step });
                return match self.is_sheet_view(id) {
                    // Its bar grows as it moves. A page costs Calc no more than a notch of the wheel does.
                    true => step_bar_to(cx, &object, wanted),
                    false => set_number(cx, &object, wanted.clamp(minimum, maximum)),
                };
            }
        }
        Err(cannot("has no scroll bar to move"))
    }

    /// The scroll bars of the element and its nearest ancestors. Qt wraps each bar in a box.
    pub(super) fn scroll_bars_near(&self, id: NodeId) -> Vec<Object> {
        let objects = lock(&self.objects);
        let is_bar = |role: Option<NativeRole>| role.is_some_and(|role| role.role() == Role::ScrollBar);
        let bars: Vec<_> = objects.all().filter(|known| is_bar(known.role)).collect();
        let is_under = |bar: &Known, owner: NodeId| {
            bar.parent.is_some_and(|parent| {
                objects
                    .lineage(parent)
                    .take(1 + usize::from(self.toolkit.omits_viewports()))
                    .any(|above| above == owner)
            })
        };
        let of = |owner: NodeId| bars.iter().filter(move |bar| is_under(bar, owner));
        objects.lineage(id).take(4).flat_map(of).map(|bar| bar.object.clone()).collect()
    }
}

pub(super) fn action_names(cx: &mut Context, object: &Object) -> Result<Vec<String>> {
    let count =
        if cx.offers(object, ACTION)? { cx.get(object, ACTION, "NActions")?.property::<i32>() } else { None };
    // `GetActions` has crashed older GTK bridges, and translates the names.
    let calls = (0..count.unwrap_or(0).min(MOST_ACTIONS)).map(|index| object.call(ACTION, "GetName", &index));
    Ok(cx.ask(object, calls)?.iter().map(|name| name.value().unwrap_or_default()).collect())
}

pub(super) fn act(cx: &mut Context, object: &Object, names: &[&str]) -> Result<()> {
    let offered = action_names(cx, object)?;
    let index = names.iter().find_map(|name| offered.iter().position(|offer| offer.to_lowercase() == *name));
    let index =
        index.and_then(|index| i32::try_from(index).ok()).ok_or_else(|| cannot("offers no such action"))?;
    cx.progress.check()?;
    // Uses the bus and not the direct connection, so that a late reply delays no read.
    match cx.call_within(object.call(ACTION, "DoAction", &index), ACTION_PATIENCE)? {
        Some(reply) if reply.value() == Some(false) => Err(cannot("refused the action")),
        Some(reply) if !reply.is_ok() && !reply.peer_is_gone() => Err(Error::element_gone()),
        _ => Ok(()),
    }
}

fn set_number(cx: &mut Context, object: &Object, number: f64) -> Result<()> {
    if set_value(cx, object, number)? { Ok(()) } else { Err(cannot("refused that number")) }
}

/// Calls a method that returns whether it succeeded.
pub(super) fn request(cx: &mut Context, object: &Object, call: Call, what: &str) -> Result<()> {
    cx.progress.check()?;
    match cx.ask_one(object, call)?.value() {
        Some(true) => Ok(()),
        _ => Err(cannot(&format!("does not {what} on request"))),
    }
}

pub(super) fn require(cx: &mut Context, object: &Object, interface: &str, lack: &str) -> Result<()> {
    if cx.offers(object, interface)? { Ok(()) } else { Err(cannot(lack)) }
}

pub(super) fn cannot(what: &str) -> Error {
    ErrorType::PatternNotSupported.because(format!("The element {what}."))
}
