//! What it takes to claim an effect: `confirmed` after acting, and "already so" without acting.

use std::time::{Duration, Instant};

use deskhand_model::{Element, Error, ErrorType, NodeId, Progress, Role, States};

use super::{Attempt, Driver, Halt, Spot};
use crate::live::{Scope, Trust};
use crate::{Effect, Route, lock};

/// However little of the timeout is left, an effect gets this long to show.
const EFFECT_TIME: Duration = Duration::from_secs(2);
/// How long after input a control may still show the state from before it. LibreOffice updates its toolbars from two
/// timers of 300 ms, one after the other, and announces nothing until then.
const LAG: Duration = Duration::from_secs(1);
/// An application that announced a change this recently may have another timer running.
const QUIET: Duration = Duration::from_millis(500);
/// One that shows a clock is never quiet.
const LONGEST_LAG: Duration = Duration::from_secs(3);

/// How an element compares with what the old state and the command imply.
pub(crate) enum Verdict {
    Exact,
    /// It fits, and does not prove the effect. With the warning to give, if any.
    Plausible(Option<String>),
    Wrong(Error),
}

impl Driver<'_> {
    /// Waits until `holds` for what the application says about the element. `mismatch` words the failure.
    pub fn confirm(
        &self,
        spot: &Spot,
        holds: impl Fn(&Element) -> Attempt<bool>,
        mismatch: impl Fn(&Element) -> Error,
    ) -> Attempt<()> {
        self.read_back(spot, |now| {
            Ok(if holds(now)? { Verdict::Exact } else { Verdict::Wrong(mismatch(now)) })
        })
    }

    /// Waits until the element is not wrong, and is still not once the screen has settled: an application may take
    /// a change and then undo it. An element that is gone has nothing to read back, which is no failure.
    pub fn read_back(&self, spot: &Spot, judge: impl Fn(&Element) -> Attempt<Verdict>) -> Attempt<()> {
        let progress = self.progress.with_timeout(self.progress.remaining().max(EFFECT_TIME));
        let number = lock(&self.application.refs).number_of(spot.id);
        let look = || {
            let judged = self
                .read_again(spot.id, number)
                .and_then(|now| now.map(|now| judge(&now).map(|verdict| (verdict, now))).transpose());
            match judged {
                Err(halt) if halt.is(ErrorType::WindowNotFound) || halt.is(ErrorType::ElementStale) => {
                    Ok(None)
                }
                other => other,
            }
        };
        self.report(|outcome| outcome.effect = Some(Effect::Unconfirmed));
        self.until_by(&progress, |_| {
            let Some((mut verdict, mut now)) = look()? else {
                self.progress.log("the element is gone, so nothing can be read back");
                return Ok(());
            };
            if !matches!(verdict, Verdict::Wrong(_)) && self.settle() {
                // Under another name, it is a row that has been given other content.
                if let Some(later) =
                    look()?.filter(|(_, later)| !later.role.is_item() || later.name == now.name)
                {
                    (verdict, now) = later;
                }
            }
            match verdict {
                Verdict::Exact => self.confirmed(),
                Verdict::Plausible(warning) => {
                    warning.into_iter().for_each(|warning| self.progress.warn(warning))
                }
                Verdict::Wrong(error) => {
                    self.report(|outcome| outcome.changes = None);
                    return Err(Halt::NotYet(error));
                }
            }
            self.report(|outcome| outcome.element.iter_mut().for_each(|info| info.update(&now)));
            Ok(())
        })
    }

    /// The element, or the one that the toolkit has rebuilt it as.
    fn read_again(&self, id: NodeId, number: Option<u64>) -> Attempt<Option<Element>> {
        if let Some(now) = self.read_now(id)? {
            return Ok(Some(now));
        }
        let mut live = self.look(Scope::OnScreen, Trust::Changes)?;
        let twin = number.and_then(|number| lock(&self.application.refs).resolve(number, live.tree()));
        Ok(twin.map(|twin| live.read_now(twin, &self.progress)).transpose()?.flatten())
    }

    /// Whether nothing need be sent, because `holds` for the element until the application has caught up with all
    /// earlier input. If so, that is the result.
    pub fn is_already(&self, spot: &Spot, holds: impl Fn(&Element) -> Attempt<bool>) -> Attempt<bool> {
        let is_so = holds(&spot.element)? && self.holds_until_caught_up(spot, holds)?;
        if is_so {
            self.progress.log("already so: nothing sent");
            self.report(|outcome| {
                (outcome.route, outcome.effect) = (Some(Route::None), Some(Effect::Confirmed))
            });
        }
        Ok(is_so)
    }

    /// Whether the element's state may be about to change from earlier input. A toolbar shows a state that is kept
    /// elsewhere. Any other control is in doubt after an action on it, or one that has shown no effect yet.
    pub fn may_lag(&self, spot: &Spot) -> Attempt<bool> {
        let is_in_toolbar = self.is_in_toolbar(spot)?;
        let own = self.outcome.borrow().element.as_ref().map(|element| element.reference.clone());
        let history = lock(&self.application.history);
        Ok(is_in_toolbar
            || history
                .unconfirmed
                .as_ref()
                .is_some_and(|last| !last.changed_the_screen || last.reference == own))
    }

    /// Whether a toolbar's control changes while the application catches up with deskhand's last input, so that a
    /// check of it saw the state from before.
    pub fn toolbar_was_behind(&self, spot: &Spot) -> Attempt<bool> {
        let is_recent =
            lock(&self.application.history).last_input.is_some_and(|at| at.elapsed() < LONGEST_LAG);
        let shown = |element: &Element| (element.states - States::FOCUSED, element.value.clone());
        let is_same = |now: &Element| Ok(shown(now) == shown(&spot.element));
        Ok(is_recent
            && !self.on_page()
            && self.is_in_toolbar(spot)?
            && !self.holds_until_caught_up(spot, is_same)?)
    }

    fn is_in_toolbar(&self, spot: &Spot) -> Attempt<bool> {
        Ok(self.borrow()?.tree().ancestors(spot.id).any(|(_, node)| node.element.role == Role::ToolBar))
    }

    /// It returns as soon as `holds` fails.
    pub fn holds_until_caught_up(
        &self,
        spot: &Spot,
        holds: impl Fn(&Element) -> Attempt<bool>,
    ) -> Attempt<bool> {
        // Before the first command, another process may have sent input.
        let last_input = *lock(&self.application.history).last_input.get_or_insert_with(Instant::now);
        let inbox = &self.application.inbox;
        let left = || {
            let quiet = inbox.last_event().map_or(last_input, |event| event + QUIET);
            quiet.clamp(last_input + LAG, last_input + LONGEST_LAG).saturating_duration_since(Instant::now())
        };
        loop {
            let (seen, was_due) = (inbox.count(), left().is_zero());
            if !self.read_now(spot.id)?.map_or(Ok(false), |now| holds(&now))? {
                return Ok(false);
            }
            if was_due && left().is_zero() {
                return Ok(true);
            }
            self.progress.log("waiting for the application to catch up with earlier input");
            self.progress.pause(left().min(Progress::CHECK_INTERVAL))?;
            inbox.wait(seen, left(), &self.progress)?;
        }
    }
}
