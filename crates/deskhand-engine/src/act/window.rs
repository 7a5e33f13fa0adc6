//! `activate` and `close`.

use std::time::{Duration, Instant};

use deskhand_backend::{Window, WindowKind};
use deskhand_base::ErrorType;
use deskhand_protocol::{Output, Route, results, verbs};

use crate::pipeline::{
    Abort, Attempt, Driver, Job, Retry, Run, acquire_input, bring_forward, describe_window,
};

/// A dialog that shows progress may go again, and take the window with it.
const PROMPT_TIME: Duration = Duration::from_millis(300);

impl Run for verbs::Activate {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let driver = &job.find_app(&[])?;
        let _input = acquire_input(driver)?;
        let focused = bring_forward(driver, driver.main.id)?;
        driver.sent(Route::System);
        job.confirmed();
        job.report_window(focused, &driver.application.process);
        Ok(())
    }
}

impl Run for verbs::Close {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_application(&[], close)
    }
}

/// Fails if a prompt appears, and reports the prompt as the outcome's `windows`.
fn close(driver: &Driver<'_>) -> Attempt<()> {
    let before = driver.windows()?;
    driver.job.report_window(driver.main.clone(), &driver.application.process);
    driver.before_effect(Some(&driver.main))?;
    driver.job.backend.windows().close(driver.main.id, driver.progress)?;
    driver.sent(Route::System);
    let mut prompted = None;
    driver.job.retry(None, driver.progress, |retry| {
        let now = driver.windows()?;
        let is_new = |window: &&Window| window.is_top_level() && before.iter().all(|old| old.id != window.id);
        if now.iter().all(|window| window.id != driver.main.id) {
            driver.job.confirmed();
            return Ok(());
        }
        let still_open = format!("Asked to close, {} is still open", describe_window(&driver.main));
        let prompt =
            now.iter().filter(is_new).find(|window| window.kind == WindowKind::Dialog || window.modal);
        let Some(prompt) = prompt else {
            let error = ErrorType::NotApplied.because(format!("{still_open}."));
            let hint = match now.iter().find(|window| window.modal && window.id != driver.main.id) {
                Some(dialog) => format!("Answer or close {} first.", describe_window(dialog)),
                None => "Take a snapshot: it may be asking something.".to_owned(),
            };
            return Err(Abort::NotYet(error.with_hint(hint)));
        };
        let error = ErrorType::NotApplied
            .because(format!("{still_open}: {} asks first.", describe_window(prompt)))
            .with_hint("Answer that prompt. A snapshot shows it.");
        if prompted.get_or_insert_with(Instant::now).elapsed() < PROMPT_TIME && retry != Retry::Last {
            return Err(Abort::NotYet(error));
        }
        let info = driver.job.window_info(prompt.clone(), &driver.application.process);
        driver.job.report(|outcome| {
            outcome.output = Some(Output::Windows(results::Windows { windows: vec![info] }))
        });
        Err(error.into())
    })
}
