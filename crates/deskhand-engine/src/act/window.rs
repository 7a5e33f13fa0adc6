//! `activate` and `close`.

use std::time::{Duration, Instant};

use deskhand_model::ErrorType;
use deskhand_model::backend::{Window, WindowKind};

use crate::Route;
use crate::pipeline::{Attempt, Driver, Halt, Turn, describe_window};

/// A dialog that shows progress may go again, and take the window with it.
const PROMPT_TIME: Duration = Duration::from_millis(300);

impl Driver<'_> {
    pub fn activate(&self) -> Attempt<()> {
        let _hands = self.hands()?;
        let focused = self.bring_forward(self.main.id)?;
        self.sent(Route::System);
        self.confirmed();
        self.report_window(focused);
        Ok(())
    }

    /// A prompt fails it, and is the outcome's `windows`.
    pub fn close(&self) -> Attempt<()> {
        let before = self.windows()?;
        self.report_window(self.main.clone());
        self.before_effect(Some(&self.main))?;
        self.backend.windows().close(self.main.id, &self.progress)?;
        self.sent(Route::System);
        let mut prompted = None;
        self.retry(None, &self.progress, |turn| {
            let now = self.windows()?;
            let is_new =
                |window: &&Window| window.is_top_level() && before.iter().all(|old| old.id != window.id);
            if now.iter().all(|window| window.id != self.main.id) {
                self.confirmed();
                return Ok(());
            }
            let still_open = format!("Asked to close, {} is still open", describe_window(&self.main));
            let prompt =
                now.iter().filter(is_new).find(|window| window.kind == WindowKind::Dialog || window.modal);
            let Some(prompt) = prompt else {
                let error = ErrorType::NotApplied.because(format!("{still_open}."));
                return Err(Halt::NotYet(error.with_hint("Take a snapshot: it may be asking something.")));
            };
            let error = ErrorType::NotApplied
                .because(format!("{still_open}: {} asks first.", describe_window(prompt)))
                .with_hint("Answer that prompt. A snapshot shows it.");
            if prompted.get_or_insert_with(Instant::now).elapsed() < PROMPT_TIME && turn != Turn::Last {
                return Err(Halt::NotYet(error));
            }
            let info = self.window_info(prompt.clone(), &self.application.process);
            self.report(|outcome| outcome.windows = Some(vec![info]));
            Err(error.into())
        })
    }

    fn report_window(&self, window: Window) {
        let info = self.window_info(window, &self.application.process);
        self.report(|outcome| outcome.window = Some(info));
    }
}
