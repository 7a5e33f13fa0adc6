//! Finds the application that a command is for.

use std::path::PathBuf;
use std::sync::Arc;

use deskhand_backend::{Capabilities, Process, Window, WindowKind, same_program};
use deskhand_base::text::{excerpt, fold, is_blank, quote};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::lock;
use deskhand_protocol::Target;
use deskhand_tree::WindowId;
use deskhand_tree::selector::Locator;

use super::{Abort, Attempt, Current, Driver, Job, fail, no_page, same_process, title_names};
use crate::live::ExitWatch;

const LISTED_WINDOWS: usize = 12;

/// How well a name matches a window, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The session's current application, by any name that leads to it.
    Current,
    Name,
    /// `firefox` for `firefox-esr`, and `soffice` for `soffice.bin`.
    Stem,
    Title,
}

impl Job<'_> {
    /// Waits for the target's window. A ref or an element id among `locators` names its own application.
    pub fn find_app(&self, locators: &[&Locator]) -> Attempt<Driver<'_>> {
        let target = self.target(locators)?.ok_or_else(|| self.no_target())?;
        let driver = self.retry(None, &self.progress, |_| self.find_app_once(&target))?;
        locators.iter().try_for_each(|locator| self.check_ref_owner(locator, &driver.application.process))?;
        Ok(driver)
    }

    /// Refuses a ref of another application, which would otherwise look like a ref whose element is gone.
    pub fn check_ref_owner(&self, locator: &Locator, target: &Process) -> Result<()> {
        let Locator::Ref(number) = locator else { return Ok(()) };
        let Some(owner) = self.engine.owner_of_ref(*number).filter(|owner| !same_process(owner, target))
        else {
            return Ok(());
        };
        let named = |process: &Process| format!("{} (pid {})", quote(&process.name), process.pid);
        let message =
            format!("The ref e{number} is of {}, and the target is {}.", named(&owner), named(target));
        let hint = "A ref names its own application, so name none beside it.";
        Err(ErrorType::InvalidParameter.because(message).with_hint(hint))
    }

    /// The request's target, or else that of a ref, the session or `DESKHAND_APP`. `None` if there is none.
    pub fn target(&self, locators: &[&Locator]) -> Result<Option<Target>> {
        let mut target = self.request.target.clone();
        if target.app.as_deref().is_some_and(is_blank) {
            let error = ErrorType::InvalidParameter.because("The application's name is empty.");
            return Err(error.with_hint(self.open_windows()));
        }
        if let Some(pages) = self.backend.pages() {
            let pid = pages.pid().ok_or_else(|| no_page(pages))?;
            if let Some(other) = target.pid.replace(pid).filter(|&other| other != pid) {
                self.progress
                    .warn(format!("The pid {other} is ignored: this is for the browser, pid {pid}."));
            }
            return Ok(Some(target));
        }
        if target.app.is_some() || target.pid.is_some() || target.window.is_some() {
            return Ok(Some(target));
        }
        for locator in locators {
            match locator {
                Locator::Ref(number) => {
                    target.pid =
                        Some(self.engine.owner_of_ref(*number).ok_or_else(|| unknown_ref(*number))?.pid);
                }
                Locator::ElementId(id) => {
                    let windows = self.backend.windows().list()?;
                    let window = windows.iter().find(|window| window.id == id.window).ok_or_else(|| {
                        ErrorType::ElementStale
                            .because("The window of that element id has closed.")
                            .with_hint("Find the element again.")
                    })?;
                    target.pid = Some(window.pid);
                }
                _ => {}
            }
        }
        if target == Target::default() {
            let session = self.session.borrow();
            target.pid = session.current.as_ref().map(|current| current.process.pid);
            target.app =
                session.caller.variable("DESKHAND_APP").filter(|_| target.pid.is_none()).map(str::to_owned);
        }
        Ok((target != Target::default()).then_some(target))
    }

    pub fn find_app_once(&self, target: &Target) -> Attempt<Driver<'_>> {
        self.check_pinned_is_alive()?;
        if target.app.is_some() || target.title.is_some() {
            self.read_titles()?;
        }
        let windows = self.window_list()?;
        let mut fits: Vec<(Fit, &Window, Process)> = Vec::new();
        for window in windows.iter().filter(|it| it.is_top_level() || Some(it.id) == target.window) {
            let Some(process) = self.backend.processes().get(window.pid) else { continue };
            fits.extend(self.fit(target, window, &process).map(|fit| (fit, window, process)));
        }
        let Some(best) = fits.iter().map(|(fit, ..)| *fit).min() else {
            return Err(self.abort_without_window(target));
        };
        fits.retain(|(fit, ..)| *fit == best);
        if fits.iter().any(|(.., process)| self.config.allows(process)) {
            fits.retain(|(.., process)| self.config.allows(process));
        }
        let (_, first, process) = &fits[0];
        self.check_allowed(process)?;
        if fits.iter().any(|(.., other)| other.pid != process.pid) {
            let listed: Vec<_> =
                fits.iter().map(|(_, window, process)| window_line(window, process)).collect();
            let message =
                format!("Several applications fit {}: {}.", describe_target(target), listed.join(", "));
            let hint = "Pick one by its pid or its window, or with `windowTitle` in a step.";
            return fail(ErrorType::MultipleMatches, message, hint);
        }

        let named: Vec<WindowId> = fits.iter().map(|(_, window, _)| window.id).collect();
        let own: Vec<&Window> = windows.iter().filter(|window| window.pid == process.pid).collect();
        let main = fits.iter().find(|(_, it, _)| it.kind == WindowKind::Normal).map_or(*first, |fit| fit.1);
        // A title or a handle picks among the application's main windows, with what each owns.
        let is_other = |window: &Window| {
            let top = owners(window, &windows).last().unwrap_or(window);
            top.kind == WindowKind::Normal && !owners(window, &windows).any(|above| named.contains(&above.id))
        };
        let excluded = own.iter().filter(|window| is_other(window)).map(|window| window.id).collect();
        self.progress.log(format!("window: {}", window_line(main, process)));
        self.enter(process, main, &windows)?;
        // Only the front tab has a tree, so a tab that is named is activated.
        if self.has(Capabilities::TABS) && main.minimized {
            self.progress.check()?;
            self.backend.windows().activate(main.id, &self.progress)?;
        }
        for window in own.iter().filter(|window| window.is_top_level()) {
            self.engine.remember(window, process);
        }
        for name in target.app.iter().flat_map(|names| each_name(names)) {
            self.bind_name(name, main, process);
        }
        let driver = Driver::new(self, process, main.clone(), excluded);
        super::idle::await_late_reaction(&driver)?;
        Ok(driver)
    }

    pub fn is_target(&self, target: &Target, window: &Window, process: &Process) -> bool {
        self.fit(target, window, process).is_some()
    }

    fn fit(&self, target: &Target, window: &Window, process: &Process) -> Option<Fit> {
        let in_title = |part: &str| fold(&window.title).contains(&fold(part));
        if target.pid.is_some_and(|pid| pid != window.pid)
            || target.window.is_some_and(|id| id != window.id)
            || target.title.as_deref().is_some_and(|part| !in_title(part))
        {
            return None;
        }
        let session = self.session.borrow();
        let current = session.current.as_ref().filter(|current| same_process(&current.process, process));
        let Some(names) = &target.app else {
            return Some(if current.is_some() { Fit::Current } else { Fit::Name });
        };
        each_name(names).filter_map(|name| self.fit_of_name(name, window, process, current)).min()
    }

    fn fit_of_name(
        &self,
        name: &str,
        window: &Window,
        process: &Process,
        current: Option<&Current>,
    ) -> Option<Fit> {
        if current.is_some_and(|current| same_program(name, &current.launched_as)) {
            return Some(Fit::Current);
        }
        // Without programs, as among a browser's tabs, only titles identify a target.
        if self.has(Capabilities::PROGRAMS) && !self.session.borrow().name_bindings.allow(name, process) {
            return None;
        }
        let is_name = same_program(name, &process.name) || same_program(name, &window.app);
        let is_stem = [&process.name, &window.app].iter().any(|own| same_program(name, stem(own)))
            || lock(&self.engine.launched_names).get(&fold(name)).is_some_and(|it| same_process(it, process));
        match (is_name, is_stem) {
            (true, _) | (_, true) if current.is_some() => Some(Fit::Current),
            (true, _) => Some(Fit::Name),
            (_, true) => Some(Fit::Stem),
            _ => self.is_named_by_title(name, window, process).then_some(Fit::Title),
        }
    }

    fn is_named_by_title(&self, name: &str, window: &Window, process: &Process) -> bool {
        if !self.has(Capabilities::PROGRAMS) {
            return !is_blank(name) && fold(&window.title).contains(&fold(name));
        }
        title_names(name, window, process)
            && lock(&self.engine.name_bindings).allow(name, process)
            && self.installed(name).is_none_or(|program| {
                program.canonicalize().ok() == process.path.as_ref().and_then(|path| path.canonicalize().ok())
            })
    }

    /// The program of that name, in any letter case.
    fn installed(&self, name: &str) -> Option<PathBuf> {
        let locate = |name: &str| self.backend.processes().locate(name, &self.session.borrow().caller).ok();
        locate(name.trim()).or_else(|| locate(&name.trim().to_lowercase()))
    }

    /// Binds `name` to the program if it matches the program's name or title, so that it never resolves to another.
    fn bind_name(&self, name: &str, window: &Window, process: &Process) {
        if self.has(Capabilities::PROGRAMS) && self.fit_of_name(name, window, process, None).is_some() {
            self.session.borrow_mut().name_bindings.set(name, process);
            lock(&self.engine.name_bindings).set(name, process);
        }
    }

    /// Binds a launched name. The window may belong to a launcher that has not yet started the program of that name.
    pub fn rebind_name(&self, name: &str, window: &Window, process: &Process) {
        self.session.borrow_mut().name_bindings.forget(name);
        lock(&self.engine.name_bindings).set(name, process);
        lock(&self.engine.launched_names).insert(fold(name), process.clone());
        self.bind_name(name, window, process);
    }

    /// Whether the target was driven before. If so, having no window means that it closed, not that its name is
    /// misspelt.
    pub fn was_driven(&self, target: &Target) -> bool {
        self.last_meant(target).is_some()
    }

    fn last_meant(&self, target: &Target) -> Option<Arc<ExitWatch>> {
        let last = |is_wanted: &dyn Fn(&Process) -> bool| {
            self.engine
                .last_driven(|window, process| is_wanted(process) && self.is_target(target, window, process))
        };
        // Other sessions may have driven other instances since.
        last(&|process| self.session.borrow().is_current(process)).or_else(|| last(&|_| true))
    }

    /// Retries, because a window may still open, unless the very process that is meant has ended.
    fn abort_without_window(&self, target: &Target) -> Abort {
        let mut has_ended = self.has(Capabilities::PROGRAMS)
            && target.pid.is_some_and(|pid| self.backend.processes().get(pid).is_none());
        if let Some(watch) = self.last_meant(target) {
            let is_this_one = target.pid.is_some()
                || self.session.borrow().used.iter().any(|used| Arc::ptr_eq(used, &watch));
            has_ended |= is_this_one && watch.crash().is_some();
            self.exit_watch.replace(Some(watch));
        }
        let abort = if has_ended { Abort::Failed } else { Abort::NotYet };
        abort(self.no_window(target))
    }

    fn no_window(&self, target: &Target) -> Error {
        let in_a_title = |name: &str| {
            let windows = self.allowed_windows().unwrap_or_default();
            windows.iter().any(|(window, _)| fold(&window.title).contains(&fold(name)))
        };
        let advice = match target.app.as_deref().is_some_and(in_a_title) {
            true => {
                " A title holds that name, but not as its program's. To mean that window, give `--window`, or `windowTitle` in a step."
            }
            false => "",
        };
        ErrorType::WindowNotFound
            .because(format!("No window fits {}.", describe_target(target)))
            .with_hint(self.open_windows() + advice)
    }

    pub fn no_target(&self) -> Error {
        let open = match self.engine.has_open_pages() {
            true => "For the web page that is open, give `--browser`.".to_owned(),
            false => self.open_windows(),
        };
        ErrorType::InvalidParameter
            .because("No application is named.")
            .with_hint(format!("Name one with `--app`, or with `app` in a step or a tool call. {open}"))
    }

    fn open_windows(&self) -> String {
        let windows = self.allowed_windows().unwrap_or_default();
        let listed = windows.iter().filter(|(window, _)| window.is_top_level()).take(LISTED_WINDOWS);
        let listed: Vec<_> = listed.map(|(window, process)| window_line(window, process)).collect();
        match listed.is_empty() {
            true => "No window is open. Start the application with `launch`.".to_owned(),
            false => format!("Open windows: {}.", listed.join(", ")),
        }
    }
}

/// Each comma-separated name, and then the whole text, because a name may contain a comma.
fn each_name(names: &str) -> impl Iterator<Item = &str> {
    names.split(',').chain([names])
}

/// The word that people use of a longer name: `firefox` of `firefox-esr`, and `jEdit` of `org.gjt.sp.jedit.jEdit`.
pub fn stem(name: &str) -> &str {
    let mut parts = name.split(['-', '.']);
    let first = parts.next().unwrap_or_default();
    let is_qualified = ["org", "com", "net", "io", "edu"].contains(&first) && parts.clone().count() > 1;
    if is_qualified { parts.rfind(|part| *part != "Main").unwrap_or(first) } else { first }
}

/// The window, its owner, and so on up.
pub fn owners<'w>(window: &'w Window, all: &'w [Window]) -> impl Iterator<Item = &'w Window> {
    let owner = |window: &&'w Window| all.iter().find(|other| Some(other.id) == window.owner);
    std::iter::successors(Some(window), owner).take(all.len().max(1))
}

pub fn window_closed() -> Error {
    ErrorType::WindowNotFound
        .because("The application's window has closed.")
        .with_hint("List the open windows, or start it again with `launch`.")
}

pub fn unknown_ref(number: u64) -> Error {
    ErrorType::ElementStale
        .because(format!("The ref e{number} names no element now."))
        .with_hint(format!("It is gone, or deskhand has restarted. Take a new snapshot. For an element of that name, write `#E{number}`."))
}

fn window_line(window: &Window, process: &Process) -> String {
    let (title, name) = (excerpt(&window.title, 60), quote(&process.name));
    format!("{title} ({}, pid {})", name.trim_matches('"'), process.pid)
}

fn describe_target(target: &Target) -> String {
    let parts = [
        target.app.as_deref().map(|app| format!("the application {}", quote(app))),
        target.pid.map(|pid| format!("pid {pid}")),
        target.window.map(|id| format!("the window {id}")),
        target.title.as_deref().map(|title| format!("the title {}", quote(title))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" and ")
}
