//! Scroll bars: that of a GTK 4 list view, which is the only sign of the rows that it does not list, and LibreOffice's.

use deskhand_backend::{Progress, ScrollPosition};
use deskhand_base::{Error, ErrorType, Result, Role};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::objects::{ACCESSIBLE, COMPONENT, Object, VALUE};
use super::operations::{act, cannot};
use super::roles::{NativeRole, NativeStates};
use super::roots::rect;
use super::{Application, State};
use crate::bus::Call;

impl Application {
    pub(super) fn position_of(
        &self,
        state: &mut State,
        list: NodeId,
        progress: &Progress,
    ) -> Result<ScrollPosition> {
        let (range, object) = (self.vertical_range(state, list, progress)?, self.object(list)?);
        let extents = object.call(COMPONENT, "GetExtents", &self.toolkit.coordinates());
        let calls = [range.get(VALUE, "CurrentValue"), range.get(VALUE, "MaximumValue"), extents];
        let answers = state.link.ask(&range, calls, progress)?;
        let placement = self.placement(state, list);
        let pixels = |index: usize| {
            answers[index]
                .property::<f64>()
                .filter(|number| number.is_finite())
                .map(|number| number * placement.scale)
        };
        let view = answers[2].value().map(rect).and_then(|extents| placement.to_desktop(extents));
        let ((offset, height), view) = pixels(0).zip(pixels(1)).zip(view).ok_or_else(has_no_bar)?;
        // GTK 4 gives the height of all the rows as the maximum.
        Ok(ScrollPosition { offset, end: (height - f64::from(view.height)).max(0.0), view })
    }

    pub(super) fn set_offset(
        &self,
        state: &mut State,
        list: NodeId,
        offset: f64,
        progress: &Progress,
    ) -> Result<()> {
        let range = self.vertical_range(state, list, progress)?;
        let value = offset / self.placement(state, list).scale;
        progress.check()?;
        let call = Call::set(&range.peer, &range.path, VALUE, "CurrentValue", value.into());
        state.link.ask_one(&range, call, progress)?.is_ok().then_some(()).ok_or_else(has_no_bar)
    }

    /// What holds the number of the vertical bar beside a list: the bar's child, or in later versions the bar.
    fn vertical_range(&self, state: &mut State, list: NodeId, progress: &Progress) -> Result<Object> {
        let pane = {
            let objects = lock(&self.objects);
            objects.get(list).and_then(|known| objects.get(known.parent?)).cloned()
        };
        let pane =
            pane.filter(|pane| pane.role == Some(NativeRole::SCROLL_PANE) && self.toolkit.recycles_rows());
        let pane = pane.ok_or_else(has_no_bar)?.object;
        let parts = state.link.children(&pane, progress)?;
        let calls = parts
            .iter()
            .flat_map(|part| ["GetRole", "GetState"].map(|method| part.call(ACCESSIBLE, method, &())));
        let answers = state.link.ask(&pane, calls, progress)?;
        let bar = parts.iter().zip(answers.chunks_exact(2)).find(|(_, answers)| {
            let states = NativeStates::from_words(&answers[1].value::<Vec<u32>>().unwrap_or_default());
            answers[0].value().map(NativeRole).is_some_and(|role| role.role() == Role::ScrollBar)
                && states.has(NativeStates::VERTICAL)
        });
        let (bar, _) = bar.ok_or_else(has_no_bar)?;
        if state.link.offers(bar, VALUE, progress)? {
            return Ok(bar.clone());
        }
        let first = bar.call(ACCESSIBLE, "GetChildAtIndex", &0);
        state.link.follow(bar, first, progress)?.ok_or_else(has_no_bar)
    }
}

/// LibreOffice's own scroll bars ignore a number, and take steps. This goes by pages and then by lines, to the step
/// that is nearest.
pub(super) fn step_bar_to(state: &mut State, bar: &Object, wanted: f64, progress: &Progress) -> Result<()> {
    let mut now = current(state, bar, progress)?;
    for unit in ["block", "line"] {
        let mut length = 0.0;
        while (wanted - now).abs() > length / 2.0 {
            let (before, way) = (now, if wanted > now { "increment" } else { "decrement" });
            now = step(state, bar, &format!("{way}{unit}"), progress)?;
            if now == before {
                return Ok(());
            }
            length = f64::max(length, (now - before).abs());
        }
    }
    Ok(())
}

/// Tells whether the bar moved.
pub(super) fn step_and_return(state: &mut State, bar: &Object, progress: &Progress) -> Result<bool> {
    let start = current(state, bar, progress)?;
    for [there, back] in [["decrementline", "incrementline"], ["incrementline", "decrementline"]] {
        if step(state, bar, there, progress)? != start {
            return step(state, bar, back, progress).map(|_| true);
        }
    }
    Ok(false)
}

/// Gives where the bar then is. One that lacks the action stays.
fn step(state: &mut State, bar: &Object, action: &str, progress: &Progress) -> Result<f64> {
    match act(state, bar, &[action], progress) {
        Err(error) if !error.is(ErrorType::PatternNotSupported) => Err(error),
        _ => current(state, bar, progress),
    }
}

fn current(state: &mut State, bar: &Object, progress: &Progress) -> Result<f64> {
    Ok(state.link.ask_one(bar, bar.get(VALUE, "CurrentValue"), progress)?.property().unwrap_or_default())
}

fn has_no_bar() -> Error {
    cannot("has no scroll bar to read")
}
