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
use crate::pipeline::masking::fully_masked;
use crate::pipeline::{Attempt, Driver, Engine, Session, window_closed};

/// A browser may show a change in its tree this long after it has painted it, with no event.
const SECOND_LOOK: Duration = Duration::from_millis(300);
/// For a backend that announces nothing.
const BLIND_POLL: Duration = Duration::from_millis(200);
const LONGEST_BREATHER: Duration = Duration::from_millis(50);

/// What to observe, and for how long to wait for a change.
#[derive(Clone, Debug)]
pub struct Observe {
    pub target: Target,
    pub scope: Scope,
    /// The `fingerprint` of what the caller has. Without one the answer comes at once.
    pub since: Option<u64>,
    /// How long to wait for something that differs from `since`.
    pub wait: Duration,
    /// Starts by reading all that is on screen again: the net under changes that nothing announces.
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
    /// The 12 of `e12`, for each element.
    pub refs: FxHashMap<NodeId, u64>,
    /// A page is still loading, so the tree proves no absence.
    pub is_building: bool,
    /// Equal for equal trees and windows.
    pub fingerprint: u64,
}

impl Engine {
    /// Gives the target's tree as soon as it differs from `since`, or `None` if it has not within `wait`. It
    /// passes the same guards as a snapshot. A target without a window is `window_not_found` at once.
    pub fn observe(&self, observe: &Observe, session: &mut Session) -> Result<Option<Observation>> {
        let mut request = Request::new(verbs::Events::default(), observe.target.clone());

        request.timeout_ms = DEFAULT_TIMEOUT_MS.saturating_add(millis(observe.wait));
        self.run_service(&request, session, |job| {
            let target = job.target(&[])?.ok_or_else(|| job.no_target())?;
            await_change(&job.aim_once(&target)?, observe)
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
                None if driver.progress.is_overdue() => return Err(still_typing().into()),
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
            return Ok(Some(build_observation(
                driver,
                live.tree(),
                windows,
                live.is_building(),
                fingerprint,
            )));
        }
        let unprompted = match live.source().watch() {
            Watch::Nothing => BLIND_POLL,
            _ if was_prompted => SECOND_LOOK,
            _ => Duration::MAX,
        };
        drop(live);
        // An application that never stops changing must get time for its own work.
        driver.progress.pause((look_started.elapsed() / 2).min(LONGEST_BREATHER).min(left()))?;
        was_prompted = inbox.wait(seen, unprompted.min(left()), driver.progress)?;
        if left().is_zero() {
            return Ok(None);
        }
        trust = Trust::Changes;
    }
}

fn build_observation(
    driver: &Driver<'_>,
    live: &Tree,
    windows: Vec<Window>,
    is_building: bool,
    print: u64,
) -> Observation {
    let mut observation = Observation {
        process: driver.application.process.clone(),
        main: windows.iter().find(|window| window.id == driver.main.id).unwrap_or(&driver.main).clone(),
        windows,
        tree: fully_masked(driver, live).into_owned(),
        refs: driver.with_refs(live, |refs| live.iter().map(|(id, _)| (id, refs(id))).collect()),
        is_building,
        fingerprint: print,
    };
    observation.tree.retain(|id| observation.refs.contains_key(&id));
    observation
}

fn still_typing() -> deskhand_base::Error {
    ErrorType::AppUnresponsive
        .because("Another deskhand command is still typing a secret into the application.")
        .with_hint("Try again when it has finished.")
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
