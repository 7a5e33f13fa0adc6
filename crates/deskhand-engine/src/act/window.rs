//! `activate` and `close`.

use deskhand_model::ErrorType;
use deskhand_model::backend::{Window, WindowKind};

use crate::Route;
use crate::pipeline::{Attempt, Driver, Halt, describe_window};

impl Driver<'_> {
    pub fn activate(&self) -> Attempt<()> {
        let _hands = self.hands()?;
        let focused = self.bring_forward(self.main.id)?;
        self.sent(Route::System);
        self.confirmed();
        self.report_window(focused);
        Ok(())
    }

    pub fn close(&self) -> Attempt<()> {
        let before = self.windows()?;
        self.report_window(self.main.clone());
        self.before_effect(Some(&self.main))?;
        self.backend.windows().close(self.main.id, &self.progress)?;
        self.sent(Route::System);
        self.retry(None, &self.progress, |_| {
            let now = self.windows()?;
            let is_new =
                |window: &&Window| window.is_top_level() && before.iter().all(|old| old.id != window.id);
            if now.iter().all(|window| window.id != self.main.id) {
                self.confirmed();
            } else if let Some(prompt) =
                now.iter().filter(is_new).find(|window| window.kind == WindowKind::Dialog || window.modal)
            {
                self.progress.warn(format!("It is still open: {} asks first.", describe_window(prompt)));
            } else {
                let message = format!("Asked to close, {} is still open.", describe_window(&self.main));
                return Err(Halt::NotYet(
                    ErrorType::NotApplied
                        .because(message)
                        .with_hint("Take a snapshot: it may be asking something."),
                ));
            }
            Ok(())
        })
    }

    fn report_window(&self, window: Window) {
        let info = self.window_info(window, &self.application.process);
        self.report(|outcome| outcome.window = Some(info));
    }
}
