//! The one pipeline: guard, resolve, check, act, confirm, diff.

mod actionable;
mod app_name;
mod blanking;
mod browsers;
mod capture;
mod click_points;
mod crash;
mod describe;
mod dispatch;
mod driver;
mod engine;
mod evidence;
mod gestures;
mod guards;
mod hit_test;
mod idle;
mod input;
mod into_view;
mod masking;
mod modal;
mod model_secrets;
mod neighbours;
mod page;
mod popups;
mod resolve;
mod retry;
mod scroll_estimate;
mod scrolling;
mod secret_entry;
mod session;
mod settle;
mod target;
mod typed;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use deskhand_backend::{Backend, Capabilities, Progress};
use deskhand_protocol::{Effect, Outcome, Request, Route, RouteChoice};

pub use self::actionable::blocking_dialog;
pub(crate) use self::actionable::{
    Actionability, Resolved, await_time_to_move, check_stable, examine, examine_in_view, find_element,
    find_in_view,
};
pub(crate) use self::app_name::title_names;
pub(crate) use self::blanking::{Viewer, blank_secrets};
pub(crate) use self::browsers::Browsers;
pub(crate) use self::capture::{
    GREY, area_of, capture_click_target, capture_own, capture_page, capture_screen, desktop_area, keep_only,
};
pub(crate) use self::click_points::{click_points, inner_targets, own_row};
pub(crate) use self::crash::note_action;
pub(crate) use self::describe::{
    describe, describe_window, element_infos, info_at, report_element, update_info,
};
pub(crate) use self::dispatch::Run;
pub(crate) use self::driver::Driver;
pub use self::engine::Engine;
pub(crate) use self::engine::same_process;
pub(crate) use self::evidence::{
    Verdict, confirm, holds_until_caught_up, is_already, may_lag, read_back, toolbar_was_behind,
};
pub(crate) use self::gestures::DragOptions;
pub(crate) use self::hit_test::{
    HitResult, SCREEN_EDGE, guess_hit, hit_in_window, hit_test, point_inside, points_in, points_on,
};
pub(crate) use self::input::{
    HitTarget, InputGuard, acquire_input, bring_forward, has_open_popup, point_at_element, point_at_offset,
    popup_windows, resume_input,
};
pub(crate) use self::into_view::{
    ARRIVAL_TIME, exhausted, scroll_into_view, scroll_to_row, scroll_until, show_middle, show_place,
};
pub(crate) use self::masking::{SecretUse, current_mask, fully_masked, pool_secrets, unique_pids};
pub(crate) use self::modal::{check_not_blocked, unblocked_receiver};
pub(crate) use self::model_secrets::{check_model_secrets, check_query};
pub(crate) use self::neighbours::{check_neighbours, selected_outside};
pub(crate) use self::page::{no_page, query_page, upload};
pub(crate) use self::popups::{
    Popup, check_no_popup_takes, is_on_menu_bar, is_stray_drag, popup_in_the_way, popups_apart_from,
    shows_unplaced_popup, unplaced_popup,
};
pub(crate) use self::resolve::{
    Finder, ask_containers, containers_to_search, current_id, find_matches, finder_for, finder_of_id,
    finder_of_item, has_match, listed_matches, missing_error, named_within, not_among, not_found,
    one_of_several, resolve_one,
};
pub(crate) use self::retry::{Abort, Attempt, Retry, catch, fail, if_supported, not_yet};
pub(crate) use self::scroll_estimate::{
    Estimate, range_of_names, scrollers_of, towards_element, towards_middle, towards_name, towards_whole,
};
pub(crate) use self::scrolling::{
    ScrollState, await_move, scroll_state, scroll_step, surroundings, wheel_point,
};
pub(crate) use self::secret_entry::{
    SecretEntry, announce_secrets, enter_field, enter_focused, finish_secret_entry, guard_later_fields,
    guard_secret,
};
pub(crate) use self::session::{Current, NameBindings, Pin};
pub use self::session::{PendingEffect, Session};
pub(crate) use self::settle::{record_view, settle, with_diff};
pub(crate) use self::target::{owners, stem, unknown_ref, window_closed};
pub(crate) use self::typed::{Typed, common_ends, compare_typed, has_letters, is_same_text};
use crate::config::{Config, Home};
use crate::live::ExitWatch;

/// One running command.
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
    /// Watches the application that the target resolved to, now or last time. Its crash fails the command.
    pub exit_watch: RefCell<Option<Arc<ExitWatch>>>,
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

    /// Whether the session has guardrails, as a rule's has. A rule decides itself whether to scroll.
    pub fn has_effect_check(&self) -> bool {
        self.session.borrow().effect_check.is_some()
    }

    /// Whether the command may scroll to look for something.
    pub fn may_scroll(&self) -> bool {
        !self.request.dry_run && !self.has_effect_check()
    }

    pub fn in_background(&self) -> bool {
        self.request.route == RouteChoice::Background
    }
}
