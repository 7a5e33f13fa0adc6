//! Scroll bars of LibreOffice and of GTK 4 list views. In a list view, only the bar reveals the unlisted rows.

use deskhand_backend::ScrollPosition;
use deskhand_base::{Error, ErrorType, Result, Role};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::objects::{ACCESSIBLE, COMPONENT, Object, VALUE};
use super::operations::{act, cannot};
use super::roles::{NativeRole, NativeStates};
use super::{Application, Context};
use crate::bus::Call;

impl Application {
    pub(super) fn position_of(&self, cx: &mut Context, list: NodeId) -> Result<ScrollPosition> {
        let (range, object) = (self.vertical_range(cx, list)?, self.object(list)?);
        let extents = object.call(COMPONENT, "GetExtents", &self.toolkit.coordinates());
        let calls = [range.get(VALUE, "CurrentValue"), range.get(VALUE, "MaximumValue"), extents];
        let answers = cx.ask(&range, calls)?;
        let placement = self.placement(cx, list);
        let pixels = |index: usize| {
            answers[index]
                .property::<f64>()
                .filter(|number| number.is_finite())
                .map(|number| number * placement.scale)
        };
        let view = answers[2].rect().and_then(|extents| placement.to_desktop(extents));
        let ((offset, height), view) = pixels(0).zip(pixels(1)).zip(view).ok_or_else(has_no_bar)?;
        // GTK 4 gives the height of all the rows as the maximum.
        Ok(ScrollPosition { offset, end: (height - f64::from(view.height)).max(0.0), view })
    }

    pub(super) fn set_offset(&self, cx: &mut Context, list: NodeId, offset: f64) -> Result<()> {
        let range = self.vertical_range(cx, list)?;
        let value = offset / self.placement(cx, list).scale;
        set_value(cx, &range, value)?.then_some(()).ok_or_else(has_no_bar)
    }

    /// The object that holds the value of a list's vertical bar: the bar's child, or in later versions the bar.
    fn vertical_range(&self, cx: &mut Context, list: NodeId) -> Result<Object> {
        let pane = {
            let objects = lock(&self.objects);
            objects.get(list).and_then(|known| objects.get(known.parent?)).cloned()
        };
        let pane =
            pane.filter(|pane| pane.role == Some(NativeRole::SCROLL_PANE) && self.toolkit.recycles_rows());
        let pane = pane.ok_or_else(has_no_bar)?.object;
        let parts = cx.children(&pane)?;
        let calls = parts
            .iter()
            .flat_map(|part| ["GetRole", "GetState"].map(|method| part.call(ACCESSIBLE, method, &())));
        let answers = cx.ask(&pane, calls)?;
        let bar = parts.iter().zip(answers.chunks_exact(2)).find(|(_, answers)| {
            let states = answers[1].states().unwrap_or_default();
            answers[0].role().is_some_and(|role| role.role() == Role::ScrollBar)
                && states.has(NativeStates::VERTICAL)
        });
        let (bar, _) = bar.ok_or_else(has_no_bar)?;
        if cx.offers(bar, VALUE)? {
            return Ok(bar.clone());
        }
        let first = bar.call(ACCESSIBLE, "GetChildAtIndex", &0);
        cx.follow(bar, first)?.ok_or_else(has_no_bar)
    }
}

/// LibreOffice's scroll bars ignore a value and only take steps. This steps by pages, then by lines, to the position
/// nearest to `wanted`.
pub(super) fn step_bar_to(cx: &mut Context, bar: &Object, wanted: f64) -> Result<()> {
    let mut now = current(cx, bar)?;
    for unit in ["block", "line"] {
        let mut length = 0.0;
        while (wanted - now).abs() > length / 2.0 {
            let (before, way) = (now, if wanted > now { "increment" } else { "decrement" });
            now = step(cx, bar, &format!("{way}{unit}"))?;
            if now == before {
                return Ok(());
            }
            length = f64::max(length, (now - before).abs());
        }
    }
    Ok(())
}

/// Steps one line and back. Returns whether the bar moved.
pub(super) fn step_and_return(cx: &mut Context, bar: &Object) -> Result<bool> {
    let start = current(cx, bar)?;
    for [there, back] in [["decrementline", "incrementline"], ["incrementline", "decrementline"]] {
        if step(cx, bar, there)? != start {
            return step(cx, bar, back).map(|_| true);
        }
    }
    Ok(false)
}

/// Returns the bar's new value. A bar that lacks the action does not move.
fn step(cx: &mut Context, bar: &Object, action: &str) -> Result<f64> {
    match act(cx, bar, &[action]) {
        Err(error) if !error.is(ErrorType::PatternNotSupported) => Err(error),
        _ => current(cx, bar),
    }
}

/// Returns whether the object accepted the number.
pub(super) fn set_value(cx: &mut Context, object: &Object, number: f64) -> Result<bool> {
    cx.progress.check()?;
    let call = Call::set(&object.peer, &object.path, VALUE, "CurrentValue", number.into());
    Ok(cx.ask_one(object, call)?.is_ok())
}

fn current(cx: &mut Context, bar: &Object) -> Result<f64> {
    Ok(cx.get(bar, VALUE, "CurrentValue")?.property().unwrap_or_default())
}

fn has_no_bar() -> Error {
    cannot("has no scroll bar to read")
}
