//! The one pipeline: guard, resolve, check, act, confirm, diff.

mod actionable;
mod app_name;
mod click_points;
mod crash;
mod describe;
mod dispatch;
mod driver;
mod evidence;
mod guards;
mod hands;
mod hit_test;
mod input_check;
mod masking;
mod modal;
mod model_secrets;
mod neighbours;
mod page;
mod popups;
mod resolve;
mod retry;
mod settle;
mod target;
mod vet;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use deskhand_model::Progress;
use deskhand_model::backend::Backend;

pub use self::actionable::blocking_dialog;
pub(crate) use self::actionable::{Need, Spot};
pub(crate) use self::describe::{describe, describe_window};
pub(crate) use self::driver::Driver;
pub(crate) use self::evidence::Verdict;
pub(crate) use self::hands::{Aim, Hands};
pub(crate) use self::hit_test::points_in;
pub(crate) use self::masking::SecretUse;
pub(crate) use self::resolve::{Finder, named_within, not_among, one_of_several};
pub(crate) use self::retry::{Attempt, Halt, Turn};
pub(crate) use self::target::{stem, window_closed};
pub use self::vet::Imminent;
use crate::guard::config::Config;
use crate::lifetime::Lifetime;
use crate::{Effect, Engine, Home, Outcome, Request, Route, RouteChoice, Session};

/// One command on its way.
pub(crate) struct Job<'a> {
    pub engine: &'a Engine,
    pub backend: &'a dyn Backend,
    pub request: &'a Request,
    pub home: Home,
    pub config: Config,
    pub progress: Progress,
    pub session: &'a RefCell<Session>,
    /// Filled as the command goes, so that a failure still says what was found and done.
    pub outcome: &'a RefCell<Outcome>,
    /// Of the application that the target has led to, or that it last meant.
    pub lifetime: RefCell<Option<Arc<Lifetime>>>,
    pub has_noted_action: Cell<bool>,
    pub secret_use: &'a SecretUse,
}

impl Job<'_> {
    pub fn report(&self, fill: impl FnOnce(&mut Outcome)) {
        fill(&mut self.outcome.borrow_mut());
    }

    /// Notes that something was sent, with no effect read back yet.
    pub fn sent(&self, route: Route) {
        self.report(|outcome| (outcome.route, outcome.effect) = (Some(route), Some(Effect::Unconfirmed)));
    }

    pub fn confirmed(&self) {
        self.progress.log("effect read back");
        self.report(|outcome| outcome.effect = Some(Effect::Confirmed));
    }

    pub fn has_sent(&self) -> bool {
        self.outcome.borrow().route.is_some_and(|route| route != Route::None)
    }

    pub fn in_background(&self) -> bool {
        self.request.route == RouteChoice::Background
    }
}
