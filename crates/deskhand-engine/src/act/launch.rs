//! `launch` and `navigate`.

use std::path::Path;
use std::time::Duration;

use deskhand_backend::{Handover, Launch, Launched, Process, Window, WindowKind, same_program};
use deskhand_base::ErrorType;
use deskhand_base::text::{excerpt, quote};
use deskhand_protocol::{Command, Effect, Route, verbs};

use super::startup;
use crate::guard::secrets::named;
use crate::live::stderr_tail;
use crate::pipeline::{Abort, Attempt, Driver, Job, Run, fail, stem};

/// A program that has shown a window and offers no tree by then has none.
const TREE_TIME: Duration = Duration::from_millis(1_500);
/// After a launcher has ended, a running instance gets this long to open a new window before its old one counts.
const HANDOVER_TIME: Duration = Duration::from_secs(1);
const GENERATIONS: usize = 16;

/// What tells the program's window from the others.
struct Expected<'a> {
    name: &'a str,
    handover: Handover,
    /// The windows and the processes that were there before it started.
    before: &'a [Window],
    running: &'a [u32],
}

impl Run for verbs::Launch {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        launch(job, self)
    }
}

impl Run for verbs::Navigate {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let url = self.url.as_str();
        // Anything else would be an option to the browser, or a program for the system to run.
        if !["http://", "https://", "file://", "about:"].iter().any(|it| url.to_lowercase().starts_with(it)) {
            let file = std::path::absolute(job.session.borrow().caller.resolve(url.as_ref())).ok();
            let hint = match file.filter(|file| file.is_file()) {
                Some(file) => {
                    let path = file.to_string_lossy().replace('\\', "/");
                    format!("For that file, write file:///{}", path.trim_start_matches('/'))
                }
                None => "Start it with https://, http:// or file://.".to_owned(),
            };
            let message = format!("{} is not a web address.", excerpt(url, 80));
            return fail(ErrorType::InvalidParameter, message, &hint);
        }
        if self.new_tab || job.backend.pages().is_some() {
            return job.open_page(job.pages()?, url, self.new_tab);
        }
        let browser = self.program.clone().map(|browser| (browser, Vec::new()));
        let (program, mut args) = browser.unwrap_or_else(|| job.backend.processes().url_opener());
        args.push(url.to_owned());
        launch(job, &verbs::Launch { program, args, ..Default::default() })
    }
}

fn launch(job: &Job<'_>, verb: &verbs::Launch) -> Attempt<()> {
    let (program, args) = (verb.program.as_str(), &verb.args);
    let caller = named::caller_of_programs(&job.config, &job.session.borrow().caller);
    let path = job.backend.processes().locate(program, &caller).map_err(|error| {
        let first = program.split_once(' ').map(|(first, _)| first);
        match first.filter(|first| job.backend.processes().locate(first, &caller).is_ok()) {
            Some(first) => {
                error.with_hint(format!("To start {}, give its arguments apart from its name.", quote(first)))
            }
            None => error,
        }
    })?;
    job.check_program(&path)?;
    let caller = job.surroundings_for(verb, caller)?;
    let before = job.backend.windows().list()?;
    let running: Vec<u32> = job.backend.processes().list()?.iter().map(|process| process.pid).collect();
    job.check_before_effect(None)?;
    let mut child = job.backend.processes().launch(&Launch { program: &path, args, caller: &caller })?;
    job.progress.log(format!("started pid {}", child.pid()));
    job.note_route(Route::System);
    let note_started = |pid: u32| {
        let (processes, mut started) = (job.backend.processes(), deskhand_os::lock(&job.engine.started));
        started.retain(|earlier| processes.get(earlier.pid).is_some());
        started.extend(processes.get(pid).filter(|_| !running.contains(&pid)));
    };
    note_started(child.pid());

    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let handover = job.backend.processes().handover(&path);
    let expected = Expected { name: &name, handover, before: &before, running: &running };
    let (window, process) = await_start(job, &mut *child, &expected)?;
    note_started(process.pid);
    job.check_allowed(&process)?;
    job.enter(&process, &window, &job.backend.windows().list()?)?;
    job.rebind_name(&name, &window, &process);
    if let Some(current) = &mut job.session.borrow_mut().current {
        current.launched_as = name;
    }
    job.report_window(window.clone(), &process);
    mention_reuse(job, &window, &before);
    mention_dialog(job, &window)?;

    let driver = Driver::new(job, &process, window.clone(), Vec::new());
    match job.retry(None, &job.progress.with_timeout(TREE_TIME), |_| driver.on_screen().map(drop)) {
        Err(abort) if abort.is(ErrorType::Stopped) => return Err(abort),
        Err(_) => job.progress.log("it offers no accessibility tree yet"),
        Ok(()) => {}
    }
    if startup::is_left_at_splash(job, &window, &process) {
        let output = stderr_tail(&child.error_output());
        job.progress.warn(format!("The program shows only what looks like a splash screen.{output}"));
        job.report(|outcome| outcome.effect = Some(Effect::Unconfirmed));
    } else {
        job.confirmed();
    }
    Ok(())
}

/// Waits past splash screens for the program's main window, and for what it opens with that.
fn await_start(
    job: &Job<'_>,
    child: &mut dyn Launched,
    expected: &Expected<'_>,
) -> Attempt<(Window, Process)> {
    let mut waited_for = Vec::new();
    loop {
        let (window, process) = await_window(job, child, expected)?;
        if waited_for.contains(&window.id) || job.progress.is_overdue() || !job.config.allows(&process) {
            return Ok((window, process));
        }
        waited_for.push(window.id);
        startup::await_ready(job, &window, &process)?;
    }
}

/// The next command could overwrite a person's work in it. `navigate` is expected to use an open browser.
fn mention_reuse(job: &Job<'_>, window: &Window, before: &[Window]) {
    if matches!(job.request.command, Command::Launch(_)) && before.iter().any(|old| old.id == window.id) {
        job.progress.warn(format!(
            "No new window opened: {} was open already, and may hold unsaved work. Look before you change or close it.",
            excerpt(&window.title, 80)
        ));
    }
}

/// A dialog that greets the user would take the next command's keys, or block its click.
fn mention_dialog(job: &Job<'_>, main: &Window) -> Attempt<()> {
    let windows = job.backend.windows().list()?;
    let front = windows.iter().find(|window| window.pid == main.pid && window.is_top_level());
    if let Some(dialog) = front.filter(|front| front.kind == WindowKind::Dialog && front.id != main.id) {
        let what = if dialog.modal { "Answer or close it first" } else { "Close it if it is in the way" };
        job.progress.warn(format!("The dialog {} is in front. {what}.", excerpt(&dialog.title, 80)));
    }
    Ok(())
}

/// A launcher often ends, and leaves the window to a process that it started or that was already running.
fn await_window(
    job: &Job<'_>,
    child: &mut dyn Launched,
    expected: &Expected<'_>,
) -> Attempt<(Window, Process)> {
    let processes = job.backend.processes();
    let Expected { name, handover, before, running } = *expected;
    let mut handed_over_at = None;
    // Only the system's opener hands over to a running program of some other name.
    let opens_anything = matches!(&job.request.command, Command::Navigate(it) if it.program.is_none());
    job.retry(None, &job.progress, |_| {
        let status =
            child.exit_status().map(|status| if status == handover.success_status { 0 } else { status });
        // Activating a Store application that is running starts no process.
        let has_handed_over = status.map_or_else(|| running.contains(&child.pid()), |status| status == 0);
        let windows = job.backend.windows().list()?.into_iter().filter(Window::is_top_level);
        let mut windows: Vec<_> =
            windows.filter_map(|window| Some((processes.get(window.pid)?, window))).collect();
        let is_new = |window: &Window| before.iter().all(|old| old.id != window.id);
        let is_own = |process: &Process| {
            let line =
                std::iter::successors(Some(process.clone()), |process| processes.get(process.parent_pid));
            line.take(GENERATIONS).any(|ancestor| ancestor.pid == child.pid())
        };
        let is_named = |process: &Process, window: &Window| {
            [&process.name, stem(&process.name), &window.app].iter().any(|own| same_program(name, own))
                || handover.programs.iter().any(|program| same_program(program, &process.name))
                || process.pid == child.pid()
        };
        let has_waited = has_handed_over
            && !handover.always_opens_window
            && handed_over_at.get_or_insert_with(std::time::Instant::now).elapsed() >= HANDOVER_TIME;
        let rank = |(process, window): &(Process, Window)| match () {
            () if is_new(window) && is_own(process) => Some(0),
            () if !has_handed_over => None,
            () if is_new(window) && is_named(process, window) => Some(1),
            () if is_new(window) && (opens_anything || !running.contains(&process.pid)) => Some(2),
            // A running instance has opened a tab, and has come to the front or changed its title.
            () if has_waited && is_named(process, window) => Some(3),
            () => (has_waited
                && opens_anything
                && before.iter().any(|old| old.id == window.id && old.title != window.title))
            .then_some(4),
        };
        if let Some((_, index)) = windows
            .iter()
            .enumerate()
            .filter_map(|(index, found)| Some(((rank(found)?, startup::rank(&found.1)), index)))
            .min()
        {
            let (process, window) = windows.swap_remove(index);
            return Ok((window, process));
        }
        let hint = match job.backend.capture() {
            Err(_) if status.is_none() => {
                "On Wayland only a program that offers a tree is seen. Try it in `deskhand desktop`."
            }
            _ => "Run it in a terminal to see what it says.",
        };
        let output = if status.is_some() { stderr_tail(&child.error_output()) } else { String::new() };
        let (abort, what): (fn(_) -> Abort, _) = match status {
            None => (Abort::NotYet, "is running and has shown no window".to_owned()),
            Some(0) => (Abort::NotYet, "has ended and no window has come of it".to_owned()),
            Some(status) => (Abort::Failed, format!("ended with status {status} before it showed a window")),
        };
        let message = format!("The program {} {what}.{output}", quote(name));
        Err(abort(ErrorType::WindowNotFound.because(message).with_hint(hint)))
    })
}
