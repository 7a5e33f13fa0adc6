//! The one pipeline: guard, resolve, check, act, confirm, diff.

pub(crate) mod actionable;
mod app_name;
pub(crate) mod bearing;
pub(crate) mod blanking;
mod browsers;
pub(crate) mod capture;
mod click_points;
mod crash;
pub(crate) mod describe;
mod dispatch;
mod driver;
mod effect_check;
mod engine;
pub(crate) mod evidence;
mod guards;
pub(crate) mod hit_test;
pub(crate) mod input;
pub(crate) mod into_view;
pub(crate) mod masking;
mod modal;
mod model_secrets;
pub(crate) mod neighbours;
pub(crate) mod page;
pub(crate) mod popups;
pub(crate) mod resolve;
mod retry;
pub(crate) mod scrolling;
pub(crate) mod secret_entry;
mod session;
pub(crate) mod settle;
mod target;
pub(crate) mod typed;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use deskhand_backend::{Backend, Capabilities, Progress};
use deskhand_protocol::{Effect, Outcome, Request, Route, RouteChoice};

pub use self::actionable::blocking_dialog;
pub(crate) use self::actionable::{Actionability, Resolved};
pub(crate) use self::describe::{describe, describe_window};
pub(crate) use self::dispatch::Run;
pub(crate) use self::driver::Driver;
pub use self::effect_check::PendingEffect;
pub use self::engine::Engine;
pub(crate) use self::evidence::Verdict;
pub(crate) use self::hit_test::points_in;
pub(crate) use self::input::{HitTarget, InputGuard};
pub(crate) use self::masking::SecretUse;
pub(crate) use self::resolve::{Finder, named_within, not_among, one_of_several};
pub(crate) use self::retry::{Abort, Attempt, Turn};
pub use self::session::Session;
pub(crate) use self::target::{stem, window_closed};
use crate::config::{Config, Home};
use crate::live::lifetime::Lifetime;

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

    /// Notes how something was sent, with no effect read back yet.
    pub fn note_route(&self, route: Route) {
        self.report(|outcome| (outcome.route, outcome.effect) = (Some(route), Some(Effect::Unconfirmed)));
    }

    pub fn confirmed(&self) {
        self.progress.log("effect read back");
        self.report(|outcome| outcome.effect = Some(Effect::Confirmed));
    }

    pub fn has(&self, capability: Capabilities) -> bool {
        self.backend.capabilities().contains(capability)
    }

    pub fn has_sent(&self) -> bool {
        self.outcome.borrow().route.is_some_and(|route| route != Route::None)
    }

    pub fn in_background(&self) -> bool {
        self.request.route == RouteChoice::Background
    }
}
