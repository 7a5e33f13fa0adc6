//! `wait`, and a flow's assertions.

use deskhand_model::backend::{Window, same_program};
use deskhand_model::selector::Locator;
use deskhand_model::text::{cut, excerpt, fold, quote, same_text};
use deskhand_model::{Error, ErrorType};

use super::text::Text;
use crate::application::Loan;
use crate::pipeline::{Attempt, Driver, Halt, Job, Need, Spot, Turn};
use crate::{Condition, TextExtent};

pub(super) const WAIT_HINT: &str = "Check that what leads to it was done, or give a longer timeout.";
const LISTED: usize = 8;

impl Job<'_> {
    pub fn wait(&self, condition: &Condition) -> Attempt<()> {
        use ErrorType::{ElementNotFound, NoTextFound, NotApplied};
        self.assert(condition).map_err(|halt| match halt {
            Halt::Failed(mut error) if matches!(error.kind, ElementNotFound | NoTextFound | NotApplied) => {
                error.kind = ErrorType::Timeout;
                error.message = format!("After {} ms: {}", self.request.timeout_ms, error.message);
                error.into()
            }
            other => other,
        })
    }

    pub fn assert(&self, condition: &Condition) -> Attempt<()> {
        match condition {
            Condition::Exists { selector } => {
                let locator = Locator::parse(selector)?;
                let driver = self.aim(&[&locator])?;
                driver.scroll_to_row(&locator)?;
                driver.until(|turn| driver.exists(&locator, turn))
            }
            Condition::Gone { selector } => self.await_gone(&Locator::parse(selector)?),
            Condition::Text { selector, expected, extent } => {
                let locator = Locator::parse(selector)?;
                let driver = self.aim(&[&locator])?;
                driver.scroll_to_row(&locator)?;
                driver.until(|turn| driver.shows(&locator, expected, *extent, turn))
            }
            Condition::WindowTitle { expected, extent } => self.await_title(expected, *extent),
            Condition::ProcessRunning { name } => self.retry(None, &self.progress, |_| {
                let mut processes = self.backend.processes().list()?;
                // A window here outweighs an environment that names another desktop.
                let windows = self.backend.windows().list()?;
                processes
                    .extend(windows.iter().filter_map(|window| self.backend.processes().get(window.pid)));
                match processes.iter().find(|process| same_program(name, &process.name)) {
                    Some(process) => Ok(self.check_allowed(process)?),
                    None => Err(unmet(
                        ErrorType::NotApplied.because(format!("No process is named {}.", quote(name))),
                        name,
                        "not running",
                    )),
                }
            }),
        }
    }

    fn await_gone(&self, locator: &Locator) -> Attempt<()> {
        let target = match self.target(&[locator]) {
            Err(error) if error.is(ErrorType::ElementStale) && matches!(locator, Locator::ElementId(_)) => {
                return Ok(());
            }
            other => other?.ok_or_else(|| self.no_target())?,
        };
        let driver = self.retry(None, &self.progress, |_| match self.aim_once(&target) {
            Err(halt) if halt.is(ErrorType::WindowNotFound) && self.was_driven(&target) => Ok(None),
            other => other.map(Some),
        })?;
        let Some(driver) = driver else {
            self.progress.log("the application has no window left");
            return Ok(());
        };
        self.check_ref_owner(locator, &driver.application.process)?;
        if let Some(slip) = self.likely_slip() {
            self.progress.warn(slip);
        }
        driver.until(|turn| match driver.is_absent(locator, turn) {
            Err(_)
                if self.progress.check().is_ok()
                    && !self.on_page()
                    && !driver.windows()?.iter().any(Window::is_top_level) =>
            {
                Ok(())
            }
            // It has left the bus, and its windows are about to go.
            Err(Halt::Failed(error)) if error.is(ErrorType::WindowNotFound) => Err(Halt::NotYet(error)),
            other => other,
        })
    }

    fn await_title(&self, expected: &str, extent: TextExtent) -> Attempt<()> {
        // The session's current application does not stand in: the window may be any that a step has opened.
        let target = &self.request.target;
        let is_named = *target != crate::Target::default();
        self.retry(None, &self.progress, |_| {
            let pid = is_named
                .then(|| self.aim_once(target))
                .transpose()?
                .map(|driver| driver.application.process.pid);
            self.read_titles()?;
            let mut windows = self.allowed_windows()?;
            windows.retain(|(window, _)| window.is_top_level() && pid.is_none_or(|pid| pid == window.pid));
            if let Some((window, process)) =
                windows.iter().find(|(window, _)| fits(&window.title, expected, extent))
            {
                let info = self.window_info(window.clone(), process);
                self.report(|outcome| {
                    (outcome.text, outcome.window) = (Some(window.title.clone()), Some(info))
                });
                return Ok(());
            }
            self.backend.pages().map_or(Ok(()), |pages| pages.check_for_crash())?;
            let titles: Vec<_> =
                windows.iter().take(LISTED).map(|(window, _)| excerpt(&window.title, 80)).collect();
            let error = ErrorType::WindowNotFound.because(format!(
                "No window's title {} {}.",
                verb(extent),
                quote(expected)
            ));
            Err(unmet(error, expected, &titles.join(", ")))
        })
    }
}

impl Driver<'_> {
    fn exists(&self, locator: &Locator, turn: Turn) -> Attempt<()> {
        if let Locator::Ocr(text) = locator {
            let found = self.find_text(text)?.swap_remove(0);
            self.report(|outcome| outcome.element = Some(found));
            return Ok(());
        }
        let first = |live: &mut Loan<'_>, turn: Turn| {
            let first = self.matches(live, locator, turn)?.best.first().copied();
            first.ok_or_else(|| self.missing(live, locator, turn))
        };
        let spot = self.examine(&first, Need::Exists, turn)?;
        spot.check_not_hidden()?;
        if matches!(locator, Locator::Selector(selector) if selector.reads_state())
            && self.toolbar_was_behind(&spot)?
        {
            return Err(still_changing(&spot));
        }
        Ok(())
    }

    fn shows(&self, locator: &Locator, expected: &str, extent: TextExtent, turn: Turn) -> Attempt<()> {
        let (read, described) = match locator {
            Locator::Ocr(text) => (Text::whole(self.line_with(text)?), "The line".to_owned()),
            _ => {
                let spot = self.examine(&self.finder(locator), Need::Exists, turn)?;
                spot.check_not_hidden()?;
                if spot.element.value.is_some() && self.toolbar_was_behind(&spot)? {
                    return Err(still_changing(&spot));
                }
                let is_enough = |part: &str| extent == TextExtent::Part && fits(part, expected, extent);
                (self.text_of(spot.id, &is_enough)?, spot.described)
            }
        };
        let Text { text, lack } = read;
        self.report(|outcome| outcome.text = Some(text.clone()));
        match (fits(&text, expected, extent), lack) {
            (true, lack) if lack.is_none() || extent == TextExtent::Part => return Ok(()),
            (_, Some(lack)) => {
                let message = format!("Only a part of the text of {described} can be read: {lack}.");
                let error = ErrorType::NotApplied.because(message).with_mismatch(expected, cut(&text, 2_000));
                return Err(Halt::NotYet(
                    error.with_hint("Scroll to the words, and check for a part of the text."),
                ));
            }
            _ => {}
        }
        let wanted = if extent == TextExtent::Whole { "is not" } else { "does not contain" };
        let message =
            format!("{described} shows {}, which {wanted} {}.", excerpt(&text, 200), excerpt(expected, 200));
        Err(unmet(ErrorType::NotApplied.because(message), expected, cut(&text, 2_000)))
    }
}

fn still_changing(spot: &Spot) -> Halt {
    spot.not_yet(ErrorType::NotApplied, "changed as the application caught up with the last input", WAIT_HINT)
}

pub(super) fn unmet(error: Error, expected: &str, found: &str) -> Halt {
    Halt::NotYet(error.with_mismatch(expected, found).with_hint(WAIT_HINT))
}

fn fits(text: &str, expected: &str, extent: TextExtent) -> bool {
    match extent {
        TextExtent::Part => fold(text).contains(&fold(expected)),
        TextExtent::Whole => same_text(text, expected),
    }
}

fn verb(extent: TextExtent) -> &'static str {
    if extent == TextExtent::Whole { "is" } else { "contains" }
}
