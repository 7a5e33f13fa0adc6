//! `wait`, and a flow's assertions.

use deskhand_backend::{Capabilities, Window, same_program};
use deskhand_base::text::{cut, excerpt, quote};
use deskhand_base::{Error, ErrorType};
use deskhand_protocol::{Condition, Output, TextExtent, TextTest, results, verbs};
use deskhand_tree::selector::Locator;

use super::absence::is_absent;
use super::expectations::{await_count, await_state};
use super::ocr::{find_text, line_with};
use super::text::{Text, text_of};
use crate::live::TreeGuard;
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Job, Resolved, Retry, Run, examine, find_matches, finder_for,
    missing_error, toolbar_was_behind,
};

pub const WAIT_HINT: &str = "Check that what leads to it was done, or give a longer timeout.";
const LISTED: usize = 8;

impl Run for verbs::Wait {
    fn run(&self, job: &Job<'_>) -> Attempt<Option<results::Text>> {
        use ErrorType::{ElementNotFound, NoTextFound, NotApplied};
        assert(job, &self.condition()).map_err(|abort| match abort {
            Abort::Failed(mut error) if matches!(error.kind, ElementNotFound | NoTextFound | NotApplied) => {
                error.kind = ErrorType::Timeout;
                error.message = format!("After {} ms: {}", job.request.timeout_ms, error.message);
                error.into()
            }
            other => other,
        })
    }
}

impl Run for verbs::Assert {
    fn run(&self, job: &Job<'_>) -> Attempt<Option<results::Text>> {
        assert(job, &self.0.condition())
    }
}

fn assert(job: &Job<'_>, condition: &Condition) -> Attempt<Option<results::Text>> {
    match condition {
        Condition::Exists { selector } => job.on_element(selector, |driver, locator| {
            driver.until(|retry| exists(driver, locator, retry)).map(|()| None)
        }),
        Condition::Gone { selector } => await_gone(job, &Locator::parse(selector)?).map(|()| None),
        Condition::Count { selector, count } => await_count(job, selector, *count).map(Some),
        Condition::State { selector, state } => await_state(job, selector, *state).map(Some),
        Condition::Text { selector, test } => job.on_element(selector, |driver, locator| {
            driver.until(|retry| shows(driver, locator, test, retry)).map(Some)
        }),
        Condition::WindowTitle(test) => await_title(job, test).map(Some),
        Condition::Url(test) => await_url(job, test).map(Some),
        Condition::ProcessRunning { name } => job.retry(None, &job.progress, |_| {
            let mut processes = job.backend.processes().list()?;
            // A process with a window here counts, even if its environment names another desktop.
            let windows = job.backend.windows().list()?;
            processes.extend(windows.iter().filter_map(|window| job.backend.processes().get(window.pid)));
            match processes.iter().find(|process| same_program(name, &process.name)) {
                Some(process) => Ok(job.check_allowed(process).map(|()| None)?),
                None => {
                    let error =
                        ErrorType::NotApplied.because(format!("No process is named {}.", quote(name)));
                    Err(unmet(error, name, "not running"))
                }
            }
        }),
    }
}

fn await_gone(job: &Job<'_>, locator: &Locator) -> Attempt<()> {
    let target = match job.target(&[locator]) {
        Err(error) if error.is(ErrorType::ElementStale) && matches!(locator, Locator::ElementId(_)) => {
            return Ok(());
        }
        other => other?.ok_or_else(|| job.no_target())?,
    };
    let driver = job.retry(None, &job.progress, |_| match job.find_app_once(&target) {
        Err(abort) if abort.is(ErrorType::WindowNotFound) && job.was_driven(&target) => Ok(None),
        other => other.map(Some),
    })?;
    let Some(driver) = &driver else {
        job.progress.log("the application has no window left");
        return Ok(());
    };
    job.check_ref_owner(locator, &driver.application.process)?;
    if let Some(typo) = job.likely_typo() {
        job.progress.warn(typo);
    }
    driver.until(|retry| match is_absent(driver, locator, retry) {
        Err(_)
            if job.progress.check().is_ok()
                && job.has(Capabilities::PROGRAMS)
                && !driver.windows()?.iter().any(Window::is_top_level) =>
        {
            Ok(())
        }
        // The application has left the accessibility bus, and its windows are about to close.
        Err(Abort::Failed(error)) if error.is(ErrorType::WindowNotFound) => Err(Abort::NotYet(error)),
        other => other,
    })
}

fn await_title(job: &Job<'_>, test: &TextTest) -> Attempt<results::Text> {
    let expected = &test.expected;
    // The session's current application is not the default here: a step may have opened another's window.
    let target = &job.request.target;
    let is_named = *target != deskhand_protocol::Target::default();
    job.retry(None, &job.progress, |_| {
        let pid = is_named
            .then(|| job.find_app_once(target))
            .transpose()?
            .map(|driver| driver.application.process.pid);
        job.read_titles()?;
        let mut windows = job.allowed_windows()?;
        windows.retain(|(window, _)| window.is_top_level() && pid.is_none_or(|pid| pid == window.pid));
        let fitting = windows.iter().find(|(window, _)| test.fits(&window.title) == Ok(true));
        if let Some((window, _)) = fitting.filter(|_| test.is_negated) {
            let message =
                format!("The title {} {} {}.", excerpt(&window.title, 80), test.failure(), quote(expected));
            return Err(unmet(ErrorType::NotApplied.because(message), expected, &window.title));
        }
        if let Some((window, process)) = fitting.or(windows.first().filter(|_| test.is_negated)) {
            job.report_window(window.clone(), process);
            return Ok(results::Text { text: window.title.clone() });
        }
        job.backend.pages().map_or(Ok(()), |pages| pages.check_for_crash())?;
        let titles: Vec<_> =
            windows.iter().take(LISTED).map(|(window, _)| excerpt(&window.title, 80)).collect();
        let verb = match test.extent {
            TextExtent::Part => "contains",
            TextExtent::Whole => "is",
            TextExtent::Pattern => "matches",
        };
        let message = format!("No window's title {verb} {}.", quote(expected));
        Err(unmet(ErrorType::WindowNotFound.because(message), expected, &titles.join(", ")))
    })
}

fn await_url(job: &Job<'_>, test: &TextTest) -> Attempt<results::Text> {
    let expected = &test.expected;
    let pages = job.pages()?;
    job.on_application(&[], |driver| {
        driver.until(|_| {
            drop(driver.on_screen()?);
            let url = job.session.borrow().mask(&pages.url(driver.progress)?);
            if test.holds(&url)? {
                return Ok(results::Text { text: url });
            }
            let wanted = test.failure();
            let message = format!("The address {} {wanted} {}.", excerpt(&url, 200), excerpt(expected, 200));
            Err(unmet(ErrorType::NotApplied.because(message), expected, cut(&url, 2_000)))
        })
    })
}

fn exists(driver: &Driver<'_>, locator: &Locator, retry: Retry) -> Attempt<()> {
    if let Locator::Ocr(text) = locator {
        let found = find_text(driver, text)?.swap_remove(0);
        driver.job.report(|outcome| outcome.element = Some(found));
        return Ok(());
    }
    let first = |live: &mut TreeGuard<'_>, retry: Retry| {
        let first = find_matches(driver, live, locator, retry)?.best.first().copied();
        first.ok_or_else(|| missing_error(driver, live, locator, retry))
    };
    let resolved = examine(driver, &first, Actionability::Exists, retry)?;
    resolved.check_not_hidden()?;
    if matches!(locator, Locator::Selector(selector) if selector.reads_state())
        && toolbar_was_behind(driver, &resolved)?
    {
        return Err(still_changing(&resolved));
    }
    Ok(())
}

fn shows(driver: &Driver<'_>, locator: &Locator, test: &TextTest, retry: Retry) -> Attempt<results::Text> {
    let (expected, takes_a_part) = (&test.expected, test.extent == TextExtent::Part && !test.is_negated);
    let (read, described) = match locator {
        Locator::Ocr(text) => (Text::whole(line_with(driver, text)?), "The line".to_owned()),
        _ => {
            let resolved = examine(driver, &finder_for(driver, locator), Actionability::Exists, retry)?;
            resolved.check_not_hidden()?;
            if resolved.element.value.is_some() && toolbar_was_behind(driver, &resolved)? {
                return Err(still_changing(&resolved));
            }
            let is_enough = |part: &str| takes_a_part && test.holds(part) == Ok(true);
            (text_of(driver, resolved.id, &is_enough)?, resolved.described)
        }
    };
    let Text { text, partial, .. } = read;
    // A check that fails gives the text too.
    driver.job.report(|outcome| outcome.output = Some(Output::Text(results::Text { text: text.clone() })));
    match (test.holds(&text)?, partial) {
        (true, partial) if partial.is_none() || takes_a_part => {
            return Ok(results::Text { text });
        }
        (_, Some(partial)) => {
            let message = format!("Only a part of the text of {described} can be read: {partial}.");
            let error = ErrorType::NotApplied.because(message).with_mismatch(expected, cut(&text, 2_000));
            return Err(Abort::NotYet(
                error.with_hint("Scroll to the words, and check for a part of the text."),
            ));
        }
        _ => {}
    }
    let wanted = test.failure();
    let message =
        format!("{described} shows {}, which {wanted} {}.", excerpt(&text, 200), excerpt(expected, 200));
    Err(unmet(ErrorType::NotApplied.because(message), expected, cut(&text, 2_000)))
}

pub fn still_changing(resolved: &Resolved) -> Abort {
    let state = "changed as the application caught up with the last input";
    resolved.not_yet(ErrorType::NotApplied, state, WAIT_HINT)
}

pub fn unmet(error: Error, expected: &str, found: &str) -> Abort {
    Abort::NotYet(error.with_mismatch(expected, found).with_hint(WAIT_HINT))
}
