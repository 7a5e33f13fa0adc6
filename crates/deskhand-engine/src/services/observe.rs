//! The live tree as data, for front ends that follow an application instead of asking one question.

use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use deskhand_backend::{Process, Progress, Watch, Window, millis};
use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, Request, Target, verbs};
use deskhand_tree::{NodeId, Tree};
use rustc_hash::{FxHashMap, FxHasher};

use crate::live::{Scope, Trust};
use crate::look::elements::await_tree;
use crate::pipeline::{Attempt, Driver, Engine, Session, fail, fully_masked, window_closed};

/// A browser may show a change in its tree this long after it has painted it, with no event.
const REREAD_TIME: Duration = Duration::from_millis(300);
/// For a backend that announces nothing.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_millis(50);

/// What to observe, and for how long to wait for a change.
#[derive(Clone, Debug)]
pub struct Observe {
    pub target: Target,
    pub scope: Scope,
    /// The `fingerprint` of what the caller has. Without one the answer comes at once.
    pub since: Option<u64>,
    /// How long to wait for something that differs from `since`.
    pub wait: Duration,
    /// Reads everything on screen again first, to catch changes that send no event.
    pub recheck: bool,
}

impl Observe {
    pub fn new(target: Target, scope: Scope) -> Self {
        Self { target, scope, since: None, wait: Duration::ZERO, recheck: false }
    }
}

/// One application at one moment, with passwords and secrets masked.
#[derive(Clone, Debug)]
pub struct Observation {
    pub process: Process,
    /// The window that the target named.
    pub main: Window,
    /// The target's windows, topmost first.
    pub windows: Vec<Window>,
    /// It may hold more than the scope asked for. Only what is in the scope is sure to be current.
    pub tree: Tree,
    /// The number of each element's ref, such as 12 for `e12`.
    pub refs: FxHashMap<NodeId, u64>,
    /// A page is still loading, so the tree proves no absence.
    pub is_building: bool,
    /// Equal for equal trees and windows.
    pub fingerprint: u64,
}

impl Engine {
    /// Returns the target's tree as soon as it differs from `since`, or `None` after `wait`. Passes the same guards as
    /// a snapshot. A target without a window fails at once with `window_not_found`.
    pub fn observe(&self, observe: &Observe, session: &mut Session) -> Result<Option<Observation>> {
        let mut request = Request::new(verbs::Events::default(), observe.target.clone());
        request.timeout_ms = DEFAULT_TIMEOUT_MS.saturating_add(millis(observe.wait));
        self.run_service(&request, session, |job| {
            let target = job.target(&[])?.ok_or_else(|| job.no_target())?;
            await_change(&job.find_app_once(&target)?, observe)
        })
    }
}

fn await_change(driver: &Driver<'_>, observe: &Observe) -> Attempt<Option<Observation>> {
    let (inbox, started) = (&driver.application.inbox, Instant::now());
    let left = || observe.wait.saturating_sub(started.elapsed());
    let mut trust = if observe.recheck { Trust::OffScreen } else { Trust::Changes };
    let mut was_prompted = false;
    loop {
        let (seen, look_started) = (inbox.count(), Instant::now());
        let given = driver.job.engine.shared_secrets.given_to(driver.application.process.pid);
        // Half a secret cannot be masked, so nothing is observed while one is typed.
        if given.is_being_typed {
            match observe.since {
                Some(_) if left().is_zero() => return Ok(None),
                None if driver.progress.is_overdue() => {
                    let message = "Another deskhand command is still typing a secret into the application.";
                    return fail(ErrorType::AppUnresponsive, message, "Try again when it has finished.");
                }
                _ => driver.progress.pause(Progress::CHECK_INTERVAL)?,
            }
            continue;
        }
        let windows = driver.windows()?;
        if !windows.iter().any(|window| window.is_top_level() || window.id == driver.main.id) {
            return Err(window_closed().into());
        }
        let live = match observe.since {
            None => await_tree(driver, observe.scope, trust)?,
            Some(_) => driver.look(observe.scope, trust)?,
        };
        if given != driver.job.engine.shared_secrets.given_to(driver.application.process.pid) {
            continue;
        }
        let fingerprint = fingerprint(live.tree(), &windows);
        if observe.since != Some(fingerprint) {
            let refs: FxHashMap<_, _> = driver
                .with_refs(live.tree(), |refs| live.tree().iter().map(|(id, _)| (id, refs(id))).collect());
            let mut tree = fully_masked(driver, live.tree()).into_owned();
            tree.retain(|id| refs.contains_key(&id));
            let main = windows.iter().find(|it| it.id == driver.main.id).unwrap_or(&driver.main).clone();
            let (process, is_building) = (driver.application.process.clone(), live.is_building());
            return Ok(Some(Observation { process, main, windows, tree, refs, is_building, fingerprint }));
        }
        let unprompted = match live.source().watch() {
            Watch::Nothing => POLL_INTERVAL,
            _ if was_prompted => REREAD_TIME,
            _ => Duration::MAX,
        };
        drop(live);
        // An application that never stops changing must get time for its own work.
        driver.progress.pause((look_started.elapsed() / 2).min(LONGEST_BACKOFF).min(left()))?;
        was_prompted = inbox.wait(seen, unprompted.min(left()), driver.progress)?;
        if left().is_zero() {
            return Ok(None);
        }
        trust = Trust::Changes;
    }
}

fn fingerprint(tree: &Tree, windows: &[Window]) -> u64 {
    let mut hasher = FxHasher::default();
    for window in windows {
        (window.id, &window.title, window.bounds, window.minimized).hash(&mut hasher);
    }
    for (id, node) in tree.iter() {
        let element = &node.element;
        (id, node.parent, node.presence as u8, element.role, element.states, element.bounds)
            .hash(&mut hasher);
        (&element.name, &element.value, &element.label, &element.automation_id).hash(&mut hasher);
    }
    hasher.finish()
}
