//! The guard stage: the allowlist and the target lock. `Progress::check` tests the kill switch.

use std::path::Path;
use std::sync::Arc;

use deskhand_backend::{Capabilities, Process, Window, WindowKind};
use deskhand_base::text::{excerpt, quote};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_protocol::{Command, Route, parse, verbs};

use super::{Abort, Attempt, Current, Job, Pin, owners, same_process};
use crate::guard::audit;

impl Job<'_> {
    pub fn check_allowed(&self, process: &Process) -> Result<()> {
        match self.config.allows(process) {
            true => Ok(()),
            false => Err(self.blocked(&format!("The process {}", quote(&process.name)))),
        }
    }

    pub fn check_program(&self, program: &Path) -> Result<()> {
        match self.config.allows_program(program) {
            true => Ok(()),
            false => Err(self.blocked(&format!("The program {}", quote(&program.to_string_lossy())))),
        }
    }

    /// Whether a model is held to an allowlist, and so must get no further through files or the environment.
    pub fn confines_model(&self) -> bool {
        self.is_for_model() && self.config.has_allowlist()
    }

    /// `caller` with the environment and the working folder that `launch` asks for.
    pub fn surroundings_for(&self, launch: &verbs::Launch, mut caller: Caller) -> Result<Caller> {
        // A variable such as LD_PRELOAD makes an allowed program run any code.
        if self.confines_model() && (!launch.env.is_empty() || launch.cwd.is_some()) {
            let message =
                "Under an allowlist, a model may not choose a program's environment or working folder.";
            return Err(self.refuse(audit::ALLOWLIST, message, "Leave out \"env\" and \"cwd\"."));
        }
        for pair in &launch.env {
            let (name, value) = parse::variable(pair)?;
            caller.variables.retain(|known, _| !(cfg!(windows) && known.eq_ignore_ascii_case(name)));
            caller.variables.insert(name.to_owned(), value.to_owned());
        }
        let Some(folder) = &launch.cwd else { return Ok(caller) };
        caller.directory = caller.resolve(Path::new(folder));
        if !caller.directory.is_dir() {
            return Err(ErrorType::InvalidParameter
                .because(format!("There is no folder {} to work in.", caller.directory.display()))
                .with_hint("Create it first."));
        }
        Ok(caller)
    }

    /// Whether the window's title and pixels may be shown.
    pub fn may_read(&self, window: &Window) -> bool {
        self.backend.processes().get(window.pid).is_some_and(|owner| self.config.allows(&owner))
    }

    fn blocked(&self, what: &str) -> Error {
        let hint = format!("Add it to settings.allowedProcesses in {}.", self.home.config_file().display());
        self.refuse(audit::ALLOWLIST, &format!("{what} is not on the allowlist."), &hint)
    }

    /// Builds and audits a `NotAllowed` error.
    pub fn refuse(&self, category: &str, message: &str, hint: &str) -> Error {
        self.audit_refusal(category, message);
        ErrorType::NotAllowed.because(message).with_hint(hint)
    }

    pub fn audit_refusal(&self, category: &str, message: &str) {
        self.audit(category, &format!("{} refused: {message}", self.request.command.verb()));
    }

    /// The windows of allowed processes, topmost first. The allowlist hides even the titles of the others.
    pub fn allowed_windows(&self) -> Result<Vec<(Window, Process)>> {
        let with_process = |window: Window| {
            let unknown = || Process { pid: window.pid, ..Process::default() };
            let process = self.backend.processes().get(window.pid).unwrap_or_else(unknown);
            self.config.allows(&process).then_some((window, process))
        };
        Ok(self.window_list()?.into_iter().filter_map(with_process).collect())
    }

    /// Makes an application the session's current one, if the target lock lets it.
    pub fn enter(&self, process: &Process, main: &Window, windows: &[Window]) -> Result<()> {
        let pinned = self.session.borrow().pin.clone();
        match pinned {
            Some(pin) if !self.moves_lock() && !same_process(&pin.process, process) => {
                let (held, other, pid) = (pin.process.pid, quote(&process.name), process.pid);
                let cause = format!("the lock holds pid {held}, and this step is for {other} (pid {pid})");
                return Err(self.violation(&cause));
            }
            Some(_) if !self.moves_lock() => {}
            _ if self.session.borrow().target_locked => {
                let window = owners(main, windows).last().unwrap_or(main);
                let verb = if pinned.is_some() { "moved to" } else { "set on" };
                let title = excerpt(&window.title, 60);
                self.progress.log(format!("target lock {verb} {title} (pid {})", process.pid));
                self.session.borrow_mut().pin = Some(Pin { process: process.clone(), window: window.id });
            }
            _ => {}
        }
        let watch = self.engine.remember(main, process);
        self.exit_watch.replace(Some(watch.clone()));
        let mut session = self.session.borrow_mut();
        if self.has(Capabilities::PROGRAMS) && !session.used.iter().any(|used| Arc::ptr_eq(used, &watch)) {
            session.used.push(watch);
        }
        if !session.is_current(process) {
            session.current = Some(Current { process: process.clone(), launched_as: String::new() });
        }
        Ok(())
    }

    /// Waits for absence or for a title are exempt, because a flow uses them to see its application close.
    pub fn check_pinned_is_alive(&self) -> Result<()> {
        use deskhand_protocol::Condition::{Gone, WindowTitle};
        let may_be_gone = matches!(self.request.command.condition(), Some(Gone { .. } | WindowTitle(_)));
        if may_be_gone || self.moves_lock() { Ok(()) } else { self.check_pin(None) }
    }

    /// Runs just before each side effect. `window` is the one that will get it.
    pub fn check_before_effect(&self, window: Option<&Window>) -> Attempt<()> {
        self.progress.check()?;
        if !self.moves_lock() {
            self.check_pin(window)?;
        }
        if self.request.dry_run {
            return Err(self.end_dry_run());
        }
        Ok(())
    }

    pub fn end_dry_run(&self) -> Abort {
        self.progress.log("dry run: nothing sent");
        self.report(|outcome| outcome.route = Some(Route::None));
        Abort::DryRun
    }

    fn check_pin(&self, receiver: Option<&Window>) -> Result<()> {
        let Some(pin) = self.session.borrow().pin.clone() else { return Ok(()) };
        if let Some(watch) = self.engine.last_driven(|_, process| same_process(process, &pin.process)) {
            self.exit_watch.borrow_mut().get_or_insert(watch);
        }
        if !self.engine.is_running(&pin.process) {
            return Err(self.violation(&format!("the locked process (pid {}) has ended", pin.process.pid)));
        }
        let windows = self.backend.windows().list()?;
        if !windows.iter().any(|window| window.id == pin.window && window.pid == pin.process.pid) {
            return Err(self.violation("the locked window has closed"));
        }
        let Some(receiver) = receiver else { return Ok(()) };
        // Menus and many dialogs name no owner. Another main window is another document.
        let top = owners(receiver, &windows).last().unwrap_or(receiver);
        if receiver.pid == pin.process.pid && (top.id == pin.window || top.kind != WindowKind::Normal) {
            return Ok(());
        }
        let title = excerpt(&receiver.title, 60);
        Err(self.violation(&format!("the input would go to {title}, which the locked window does not own")))
    }

    fn moves_lock(&self) -> bool {
        self.request.command.opens_window() || matches!(self.request.command, Command::Activate(_))
    }

    fn violation(&self, cause: &str) -> Error {
        let error = ErrorType::TargetLockViolation
            .because(format!("TargetLock violation: {cause}."))
            .with_hint("Move the lock on purpose with a `launch` or `focus_window` step.");
        self.audit(audit::TARGET_LOCK, &error.message);
        error
    }

    pub fn audit(&self, category: &str, message: &str) {
        let message = self.session.borrow().mask(message);
        if let Err(error) = audit::record(&self.home, category, &message) {
            self.progress.warn(error.to_string());
        }
    }
}
