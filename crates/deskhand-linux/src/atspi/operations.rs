//! Asks an application to do something, with no pointer or keys.

use std::time::Duration;

use deskhand_backend::{Direction, Operation, Progress};
use deskhand_base::{Error, ErrorType, Result, Role};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::objects::{ACCESSIBLE, ACTION, COMPONENT, Known, Object, SELECTION, TABLE, VALUE};
use super::roles::{NativeRole, NativeStates};
use super::roots::rect;
use super::scrolling::step_bar_to;
use super::{Application, State};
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
/// `AtspiScrollType`.
const SCROLL_ANYWHERE: u32 = 6;

struct Bar {
    minimum: f64,
    maximum: f64,
    current: f64,
    step: f64,
}

impl Application {
    pub(super) fn operate(
        &self,
        state: &mut State,
        id: NodeId,
        operation: &Operation,
        progress: &Progress,
    ) -> Result<()> {
        self.renew_cells(state, &[id], progress)?;
        let object = &self.object(id)?;
        match operation {
            Operation::Invoke => {
                self.refuse_if_it_blocks(state, id, object, progress)?;
                act(state, object, INVOKE, progress)
            }
            Operation::Toggle => act(state, object, TOGGLE, progress),
            Operation::Expand | Operation::Collapse => act(state, object, EXPAND, progress),
            Operation::Select => self.select(state, id, object, progress),
            Operation::Focus => {
                request(state, object, object.call(COMPONENT, "GrabFocus", &()), "take the focus", progress)
            }
            Operation::ScrollIntoView => self.scroll_to(state, id, object, progress),
            Operation::SetText(text) => self.set_text(state, id, text, progress),
            Operation::AppendText(text) => self.append_text(state, id, text, progress),
            Operation::SelectText => self.select_text(state, object, progress),
            Operation::MoveCaretToEnd => self.move_caret_to_end(state, id, progress),
            Operation::SetNumber(number) => {
                require(state, object, VALUE, "has no number to set", progress)?;
                set_number(state, object, *number, progress)?;
                step_bar_to(state, object, *number, progress)
            }
            Operation::Scroll(direction, notches) => self.scroll(state, id, *direction, *notches, progress),
        }
    }

    /// Through the nearest container that keeps a selection: the item's own, or the combo box around its list.
    fn select(&self, state: &mut State, id: NodeId, item: &Object, progress: &Progress) -> Result<()> {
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
            let index = state.link.ask_one(item, item.call(ACCESSIBLE, "GetIndexInParent", &()), progress)?;
            let row = tree.call(TABLE, "GetRowAtIndex", &index.value::<i32>().unwrap_or(-1));
            let row = state.link.ask_one(tree, row, progress)?.value::<i32>().unwrap_or(-1);
            return request(state, tree, tree.call(TABLE, "AddRowSelection", &row), "select it", progress);
        }
        for container in combo.into_iter().chain(above.first()).map(|known| &known.object) {
            if state.link.offers(container, SELECTION, progress)? {
                let index =
                    state.link.ask_one(item, item.call(ACCESSIBLE, "GetIndexInParent", &()), progress)?;
                let call = container.call(SELECTION, "SelectChild", &index.value::<i32>().unwrap_or(-1));
                match request(state, container, call, "select it", progress) {
                    Err(error) if error.is(ErrorType::PatternNotSupported) => {}
                    other => return other,
                }
            }
        }
        act(state, item, SELECT, progress)
    }

    /// GTK 3 runs a menu item inside the call, and answers nothing more until the dialog that it opens has closed.
    fn refuse_if_it_blocks(
        &self,
        state: &mut State,
        id: NodeId,
        object: &Object,
        progress: &Progress,
    ) -> Result<()> {
        let is_item = lock(&self.objects)
            .get(id)
            .and_then(|known| known.role)
            .is_some_and(|role| role.role() == Role::MenuItem);
        if is_item && self.toolkit.blocks_in_menu_actions() {
            let name =
                state.link.ask_one(object, object.get(ACCESSIBLE, "Name"), progress)?.property::<String>();
            if name.is_some_and(|name| name.trim_end().ends_with('…') || name.trim_end().ends_with("...")) {
                return Err(cannot(
                    "opens a dialog, and this toolkit stops answering when an action does that",
                ));
            }
        }
        Ok(())
    }

    fn scroll_to(&self, state: &mut State, id: NodeId, object: &Object, progress: &Progress) -> Result<()> {
        let call = object.call(COMPONENT, "ScrollTo", &SCROLL_ANYWHERE);
        let refusal = match request(state, object, call, "scroll itself into view", progress) {
            Err(error) if error.is(ErrorType::PatternNotSupported) => error,
            other => return other,
        };
        // Only browsers have that call. A row that is a third down its table is in view with the bar a third down.
        let depth = self.depth_in_grid(state, id, progress)?.ok_or(refusal)?;
        self.move_bar(state, id, true, |bar| bar.minimum + (bar.maximum - bar.minimum) * depth, progress)
    }

    /// AT-SPI has no call for this, so it moves the scroll bar.
    fn scroll(
        &self,
        state: &mut State,
        id: NodeId,
        direction: Direction,
        notches: u32,
        progress: &Progress,
    ) -> Result<()> {
        const STEPS_A_NOTCH: f64 = 3.0;
        let vertical = matches!(direction, Direction::Up | Direction::Down);
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1.0 } else { 1.0 };
        if vertical && let Ok(list) = self.position_of(state, id, progress) {
            // A notch is worth what GTK gives the wheel.
            let distance = sign * f64::from(list.view.height).powf(2.0 / 3.0) * f64::from(notches);
            return self.set_offset(state, id, (list.offset + distance).clamp(0.0, list.end), progress);
        }
        let place = |bar: &Bar| bar.current + sign * STEPS_A_NOTCH * bar.step.max(1.0) * f64::from(notches);
        self.move_bar(state, id, vertical, place, progress)
    }

    fn move_bar(
        &self,
        state: &mut State,
        id: NodeId,
        vertical: bool,
        place: impl Fn(&Bar) -> f64,
        progress: &Progress,
    ) -> Result<()> {
        for object in self.scroll_bars_near(id) {
            let numbers = ["MinimumValue", "MaximumValue", "CurrentValue", "MinimumIncrement"]
                .map(|name| object.get(VALUE, name));
            let extents = object.call(COMPONENT, "GetExtents", &self.toolkit.coordinates());
            let calls = numbers.into_iter().chain([object.call(ACCESSIBLE, "GetState", &()), extents]);
            let answers = state.link.ask(&object, calls, progress)?;
            let [minimum, maximum, current, step] =
                [0, 1, 2, 3].map(|index| answers[index].property::<f64>().unwrap_or(0.0));
            // Qt's bars do not say which way they run.
            let states = NativeStates::from_words(&answers[4].value::<Vec<u32>>().unwrap_or_default());
            let is_tall = answers[5].value().map(rect).is_some_and(|extents| extents.height > extents.width);
            if (states.has(NativeStates::VERTICAL) || is_tall) == vertical && minimum < maximum {
                let wanted = place(&Bar { minimum, maximum, current, step });
                return set_number(state, &object, wanted.clamp(minimum, maximum), progress);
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

pub(super) fn act(state: &mut State, object: &Object, names: &[&str], progress: &Progress) -> Result<()> {
    require(state, object, ACTION, "offers no action", progress)?;
    let count = state.link.ask_one(object, object.get(ACTION, "NActions"), progress)?.property::<i32>();
    // `GetActions` has crashed older GTK bridges, and translates the names.
    let calls = (0..count.unwrap_or(0).min(32)).map(|index| object.call(ACTION, "GetName", &index));
    let offered = state.link.ask(object, calls, progress)?;
    let offered: Vec<String> =
        offered.iter().map(|name| name.value::<String>().unwrap_or_default().to_lowercase()).collect();
    let index = names.iter().find_map(|name| offered.iter().position(|offer| offer == name));
    let index =
        index.and_then(|index| i32::try_from(index).ok()).ok_or_else(|| cannot("offers no such action"))?;
    progress.check()?;
    // Over the bus, so that an answer that comes late is in no read's way.
    match state.link.bus().call_within(&object.call(ACTION, "DoAction", &index), ACTION_PATIENCE, progress)? {
        Some(reply) if reply.value() == Some(false) => Err(cannot("refused the action")),
        Some(reply) if !reply.is_ok() && !reply.peer_is_gone() => Err(Error::element_gone()),
        _ => Ok(()),
    }
}

fn set_number(state: &mut State, object: &Object, number: f64, progress: &Progress) -> Result<()> {
    progress.check()?;
    let call = Call::set(&object.peer, &object.path, VALUE, "CurrentValue", number.into());
    let reply = state.link.ask_one(object, call, progress)?;
    if reply.is_ok() { Ok(()) } else { Err(cannot("refused that number")) }
}

/// For a method that answers whether it did it.
pub(super) fn request(
    state: &mut State,
    object: &Object,
    call: Call,
    what: &str,
    progress: &Progress,
) -> Result<()> {
    progress.check()?;
    match state.link.ask_one(object, call, progress)?.value() {
        Some(true) => Ok(()),
        _ => Err(cannot(&format!("does not {what} on request"))),
    }
}

pub(super) fn require(
    state: &mut State,
    object: &Object,
    interface: &str,
    lack: &str,
    progress: &Progress,
) -> Result<()> {
    if state.link.offers(object, interface, progress)? { Ok(()) } else { Err(cannot(lack)) }
}

pub(super) fn cannot(what: &str) -> Error {
    ErrorType::PatternNotSupported.because(format!("The element {what}."))
}
