//! A job that has found its application.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_backend::{Accessibility, Capabilities, Operation, Process, Progress, Watch, Window};
use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_os::lock;
use deskhand_protocol::Route;
use deskhand_tree::diff::View;
use deskhand_tree::{Element, NodeId, Tree, WindowId};

use super::{
    Abort, Attempt, Job, PendingEffect, Resolved, Retry, announce_secrets, catch, current_mask, note_action,
};
use crate::live::{Application, Scope, TreeGuard, Trust};

/// A look this soon after a full one goes by events, if nothing was sent or has changed. Every wait for rest is longer.
const FRESH: Duration = Duration::from_millis(25);

pub(crate) struct Driver<'a> {
    pub job: &'a Job<'a>,
    pub progress: &'a Progress,
    pub application: Arc<Application>,
    /// The window that the target named, as it was when the command started.
    pub main: Window,
    /// The application's other main windows, and what they own.
    excluded: Vec<WindowId>,
    /// What was on screen before an action.
    pub(super) view_before: OnceCell<View>,
    /// The application of an action, if it has a tree. It can be asked while the tree is locked.
    pub(super) acted_on: OnceCell<Arc<dyn Accessibility>>,
    /// When all that is on screen was last read, unless a side effect has followed.
    pub(super) last_read: Cell<Option<Instant>>,
    /// Escape is sent only once, because a second one could close a dialog.
    pub(super) has_closed_completions: Cell<bool>,
    /// The selector that was last resolved, with its match.
    pub(super) last_match: RefCell<Option<(String, NodeId)>>,
    /// The element that was last scrolled into view.
    pub(super) scrolled_to: Cell<Option<NodeId>>,
    /// Searching a virtual container is slow, so a command does it once for a name.
    pub sought_items: RefCell<Vec<String>>,
}

impl<'a> Driver<'a> {
    pub fn new(job: &'a Job<'a>, process: &Process, main: Window, excluded: Vec<WindowId>) -> Self {
        Self {
            job,
            progress: &job.progress,
            application: job.engine.application(process),
            main,
            excluded,
            view_before: OnceCell::new(),
            acted_on: OnceCell::new(),
            last_read: Cell::new(None),
            has_closed_completions: Cell::new(false),
            last_match: RefCell::default(),
            scrolled_to: Cell::new(None),
            sought_items: RefCell::default(),
        }
    }

    /// The live tree, with its visible part up to date.
    pub fn on_screen(&self) -> Attempt<TreeGuard<'_>> {
        self.look(Scope::OnScreen, Trust::Changes)
    }

    /// The live tree, brought up to date. Other commands for this application wait until it is dropped.
    pub fn look(&self, scope: Scope, trust: Trust) -> Attempt<TreeGuard<'_>> {
        let mut live = self.lock()?;
        self.refresh(&mut live, scope, trust)?;
        Ok(live)
    }

    pub fn refresh(&self, live: &mut TreeGuard<'_>, scope: Scope, trust: Trust) -> Result<()> {
        let sees_paint = live.source().watch() == Watch::EventsAndPaint;
        let is_fresh = trust == Trust::Changes
            && (sees_paint || self.job.has(Capabilities::COSTLY_READS))
            && self.last_read.get().is_some_and(|read| read.elapsed() < FRESH)
            && live.changes_read() == self.application.inbox.count();
        live.set_mask(current_mask(self));
        live.refresh(
            scope,
            if is_fresh { Trust::Events } else { trust },
            &self.unseen_areas()?,
            self.progress,
        )?;
        if !is_fresh {
            self.last_read.set(Some(Instant::now()));
        }
        if !self.excluded.is_empty() {
            live.narrow(|root| root.window.is_none_or(|window| !self.excluded.contains(&window)));
        }
        Ok(())
    }

    /// The live tree, without refreshing it.
    pub fn lock(&self) -> Attempt<TreeGuard<'_>> {
        let mut live =
            self.application.lock(self.job.backend, self.progress).map_err(|error| match error.kind {
                // An application joins the bus a moment after its window shows.
                ErrorType::AccessibilityOff if self.job.engine.is_running(&self.application.process) => {
                    Abort::NotYet(error)
                }
                _ => Abort::Failed(error),
            })?;
        live.set_mask(current_mask(self));
        Ok(live)
    }

    pub fn source(&self) -> Attempt<Arc<dyn Accessibility>> {
        Ok(self.lock()?.source().clone())
    }

    /// Reads an element from the application, bypassing the live tree.
    pub fn read_now(&self, id: NodeId) -> Attempt<Option<Element>> {
        Ok(self.lock()?.read_now(id, self.progress)?)
    }

    /// Repeats `attempt` until the command's deadline.
    pub fn until<T>(&self, attempt: impl FnMut(Retry) -> Attempt<T>) -> Attempt<T> {
        self.until_by(self.progress, attempt)
    }

    pub fn until_by<T>(&self, progress: &Progress, attempt: impl FnMut(Retry) -> Attempt<T>) -> Attempt<T> {
        self.job.retry(Some(&self.application.inbox), progress, attempt)
    }

    /// Waits up to `time` for `holds`, and returns whether it came true. `reason` is logged while waiting.
    pub fn holds_within(
        &self,
        time: Duration,
        reason: Error,
        mut holds: impl FnMut(Retry) -> Attempt<bool>,
    ) -> Attempt<bool> {
        let attempt = |retry| if holds(retry)? { Ok(()) } else { Err(Abort::NotYet(reason.clone())) };
        Ok(catch(reason.kind, self.until_by(&self.progress.with_timeout(time), attempt))?.is_some())
    }

    /// The rest of the timeout, but at least `time`.
    pub fn at_least(&self, time: Duration) -> Progress {
        self.progress.with_timeout(self.progress.remaining().max(time))
    }

    /// The rest of the timeout, but at most `time`.
    pub fn at_most(&self, time: Duration) -> Progress {
        self.progress.with_timeout(self.progress.remaining().min(time))
    }

    /// The target's windows now, topmost first.
    pub fn windows(&self) -> Result<Vec<Window>> {
        let mut windows = self.job.window_list()?;
        windows.retain(|window| self.owns(window));
        Ok(windows)
    }

    pub fn owns(&self, window: &Window) -> bool {
        window.pid == self.application.process.pid && !self.excluded.contains(&window.id)
    }

    /// Like `operate`, but returns `false` if the element does not support the operation.
    pub fn try_operation(&self, resolved: &Resolved, operation: &Operation) -> Attempt<bool> {
        Ok(catch(ErrorType::PatternNotSupported, self.operate(resolved, operation))?.is_some())
    }

    pub fn operate(&self, resolved: &Resolved, operation: &Operation) -> Attempt<()> {
        let window = self.windows()?.into_iter().find(|window| Some(window.id) == resolved.window);
        self.before_effect(window.as_ref())?;
        self.source()?.perform(resolved.id, operation, self.progress).map_err(|mut error| {
            if error.is(ErrorType::PatternNotSupported) {
                error.message = error.message.replacen("The element", &resolved.described, 1);
                let hint = "Leave out `--background` to use the pointer and keys.";
                error.hint.get_or_insert_with(|| hint.to_owned());
            }
            error
        })?;
        use Operation::{Focus, MoveCaretToEnd, ScrollIntoView, SelectText};
        if !matches!(operation, Focus | ScrollIntoView | SelectText | MoveCaretToEnd) {
            self.progress.log("accessibility action sent");
            self.sent(Route::Accessibility);
        }
        Ok(())
    }

    /// Runs `show` with a function that gives each element's ref.
    pub fn with_refs<T>(&self, tree: &Tree, show: impl FnOnce(&mut dyn FnMut(NodeId) -> u64) -> T) -> T {
        let mut refs = lock(&self.application.refs);
        show(&mut refs.issuer(tree, &self.job.engine.numbers, &self.job.home))
    }

    /// Where the target's windows are covered or minimised, so that their repainting goes unseen.
    fn unseen_areas(&self) -> Result<Vec<Rect>> {
        let (mut above, mut unseen) = (Vec::<Rect>::new(), Vec::new());
        for window in self.job.backend.windows().list()? {
            if window.pid == self.application.process.pid {
                unseen.extend(window.minimized.then_some(window.client));
                unseen.extend(above.iter().filter_map(|cover| cover.intersection(window.client)));
            }
            above.extend((!window.minimized).then_some(window.bounds));
        }
        Ok(unseen)
    }

    /// Notes that something was sent, with no effect read back yet.
    pub fn sent(&self, route: Route) {
        self.last_read.set(None);
        lock(&self.application.history).last_input = Some(Instant::now());
        self.job.report(|outcome| outcome.changes = None);
        self.job.note_route(route);
    }

    /// Runs the session's guardrails and the job's checks just before each side effect. The tree must not be locked.
    pub fn before_effect(&self, receiver: Option<&Window>) -> Attempt<()> {
        if self.job.has_effect_check() {
            let live = self.on_screen()?;
            let (windows, has_sent) = (&self.windows()?, self.job.has_sent());
            let focused = self.job.backend.windows().focused()?.map(|window| window.id);
            let pending = PendingEffect { tree: live.tree(), windows, receiver, focused, has_sent };
            self.job.session.borrow().effect_check.iter().try_for_each(|check| check(&pending))?;
        }
        self.last_read.set(None);
        self.job.check_before_effect(receiver)?;
        note_action(self);
        announce_secrets(self);
        Ok(())
    }
}
