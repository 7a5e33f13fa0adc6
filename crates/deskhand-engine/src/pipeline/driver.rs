//! A job that has found its application.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use std::time::Instant;

use deskhand_backend::{Accessibility, Operation, Progress, Window};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::lock;
use deskhand_protocol::Route;
use deskhand_tree::diff::View;
use deskhand_tree::{Element, NodeId, Tree, WindowId};

use super::crash::note_action;
use super::masking::current_mask;
use super::secret_entry::announce_secrets;
use super::{Abort, Attempt, Job, PendingEffect, Resolved, Turn};
use crate::live::application::{Application, TreeGuard};
use crate::live::{Scope, Trust};

pub(crate) struct Driver<'a> {
    pub job: &'a Job<'a>,
    pub progress: &'a Progress,
    pub application: Arc<Application>,
    /// The window that the target named, as it was then.
    pub main: Window,
    /// The application's other main windows, and what they own.
    excluded: Vec<WindowId>,
    /// What was on screen before an action.
    pub(super) view_before: OnceCell<View>,
    /// A second Escape could close a dialog.
    pub(super) has_closed_completions: Cell<bool>,
    /// Searching a virtual container is slow, so a command does it once for a name.
    pub sought_items: RefCell<Vec<String>>,
}

impl<'a> Driver<'a> {
    pub fn new(
        job: &'a Job<'a>,
        application: Arc<Application>,
        main: Window,
        excluded: Vec<WindowId>,
    ) -> Self {
        Self {
            job,
            progress: &job.progress,
            application,
            main,
            excluded,
            view_before: OnceCell::new(),
            has_closed_completions: Cell::new(false),
            sought_items: RefCell::default(),
        }
    }

    /// The live tree, brought up to date. Other commands for this application wait until it is dropped.
    pub fn look(&self, scope: Scope, trust: Trust) -> Attempt<TreeGuard<'_>> {
        let mut live = self.borrow()?;
        self.refresh(&mut live, scope, trust)?;
        Ok(live)
    }

    pub fn refresh(&self, live: &mut TreeGuard<'_>, scope: Scope, trust: Trust) -> Result<()> {
        live.set_mask(current_mask(self));
        live.refresh(scope, trust, &self.unseen_areas()?, self.progress)?;
        if !self.excluded.is_empty() {
            live.narrow(|root| root.window.is_none_or(|window| !self.excluded.contains(&window)));
        }
        Ok(())
    }

    pub fn borrow(&self) -> Attempt<TreeGuard<'_>> {
        let mut live =
            self.application.borrow(self.job.backend, self.progress).map_err(|error| match error.kind {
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
        Ok(self.borrow()?.source().clone())
    }

    /// What the application itself says about an element now.
    pub fn read_now(&self, id: NodeId) -> Attempt<Option<Element>> {
        Ok(self.borrow()?.read_now(id, self.progress)?)
    }

    /// Repeats `attempt` until the command's deadline.
    pub fn until<T>(&self, attempt: impl FnMut(Turn) -> Attempt<T>) -> Attempt<T> {
        self.until_by(self.progress, attempt)
    }

    pub fn until_by<T>(&self, progress: &Progress, attempt: impl FnMut(Turn) -> Attempt<T>) -> Attempt<T> {
        self.job.retry(Some(&self.application.inbox), progress, attempt)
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

    /// Asks the application to do something by the accessibility route, and tells whether it can.
    pub fn try_operation(&self, resolved: &Resolved, operation: &Operation) -> Attempt<bool> {
        match self.operate(resolved, operation) {
            Err(abort) if abort.is(ErrorType::PatternNotSupported) => Ok(false),
            other => other.map(|()| true),
        }
    }

    pub fn operate(&self, resolved: &Resolved, operation: &Operation) -> Attempt<()> {
        let window = self.windows()?.into_iter().find(|window| Some(window.id) == resolved.window);
        self.before_effect(window.as_ref())?;
        self.source()?.perform(resolved.id, operation, self.progress).map_err(|mut error| {
            if error.is(ErrorType::PatternNotSupported) {
                error.message = error.message.replacen("The element", &resolved.described, 1);
                error.hint = error
                    .hint
                    .take()
                    .or(Some("Leave out `--background` to use the pointer and keys.".to_owned()));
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
        lock(&self.application.history).last_input = Some(Instant::now());
        self.job.report(|outcome| outcome.changes = None);
        self.job.note_route(route);
    }

    /// Runs the session's guardrails and the job's checks just before each side effect. The tree must not be locked.
    pub fn before_effect(&self, receiver: Option<&Window>) -> Attempt<()> {
        if self.job.session.borrow().effect_check.is_some() {
            let live = self.look(Scope::OnScreen, Trust::Changes)?;
            let (windows, has_sent) = (&self.windows()?, self.job.has_sent());
            let focused = self.job.backend.windows().focused()?.map(|window| window.id);
            let pending = PendingEffect { tree: live.tree(), windows, receiver, focused, has_sent };
            self.job
                .session
                .borrow()
                .effect_check
                .as_ref()
                .map_or(Ok(()), |effect_check| effect_check(&pending))?;
        }
        self.job.check_before_effect(receiver)?;
        note_action(self);
        announce_secrets(self);
        Ok(())
    }
}
