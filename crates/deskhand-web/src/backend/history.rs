//! Going back and forward, and reloading.

use std::time::{Duration, Instant};

use deskhand_backend::{HistoryStep, Progress};
use deskhand_base::{Error, ErrorType, Result};
use serde_json::Value;

use super::loading::LOAD_POLL;
use super::{Refresh, Running};
use crate::protocol::{Ability, Frame};
use crate::script::About;
use crate::state::{Fault, Reply, still_loading};

/// Without events, a page that has not begun to leave by then has nowhere to go.
const LEAVING_TIME: Duration = Duration::from_secs(2);

impl Running {
    /// What the front tab's own document says of itself. Fails outside the allowed origins.
    pub fn about(&self, progress: &Progress) -> Result<About> {
        let mirror = self.refresh(Refresh::IfChanged, progress)?;
        mirror.documents.first().map(|own| own.about.clone()).ok_or_else(|| Fault::Dialog.into())
    }

    pub fn traverse(&self, step: HistoryStep, progress: &Progress) -> Result<()> {
        let (tab, began) = (self.front()?, Instant::now());
        let before: About = self.call(&Frame::of_tab(&tab), "about", &Value::Null, progress)?;
        self.note_action();
        let arrive = || -> Reply<()> {
            if !self.protocol.traverse(&tab, step, progress)? {
                return Err(no_page(step).into());
            }
            self.await_departure(&tab, &before, step, progress)?;
            self.await_load(&tab, began, progress)
        };
        let arrived = arrive();
        self.shared.invalidate();
        let failed = |cause: &str| {
            ErrorType::NavigationFailed
                .because(format!("The page could not be loaded: {cause}."))
                .with_hint("Check that its server is up.")
        };
        match arrived {
            Err(Fault::Dialog) => Ok(()),
            Err(Fault::Gone(cause)) => Err(failed(&cause)),
            Err(Fault::Failed(error)) => Err(error),
            Ok(()) if self.about(progress)?.is_error => Err(failed("the browser shows its error page")),
            Ok(()) => self.settle(progress),
        }
    }

    /// Waits until the tab shows another document, or another entry of the same one.
    fn await_departure(
        &self,
        tab: &str,
        before: &About,
        step: HistoryStep,
        progress: &Progress,
    ) -> Reply<()> {
        let began = Instant::now();
        loop {
            match self.call::<About>(&Frame::of_tab(tab), "about", &Value::Null, progress) {
                Ok(now) if now.token != before.token || now.traversals != before.traversals => return Ok(()),
                Ok(now) if now.leaving_for.is_none() && began.elapsed() > LEAVING_TIME => {
                    let is_loading = self.shared.state().tab(tab).is_some_and(|tab| tab.loading.is_some());
                    if !self.protocol.has(Ability::Logging) && !is_loading {
                        return Err(no_page(step).into());
                    }
                    // The step was within one of the page's frames, or the guard refused it.
                    if !is_loading {
                        return Ok(());
                    }
                }
                Ok(_) | Err(Fault::Gone(_)) => {}
                Err(fault) => return Err(fault),
            }
            if progress.is_overdue() {
                return Err(still_loading().into());
            }
            progress.pause(LOAD_POLL)?;
        }
    }
}

fn no_page(step: HistoryStep) -> Error {
    let which = if step == HistoryStep::Back { "earlier" } else { "later" };
    ErrorType::NotApplied
        .because(format!("The tab has no {which} page."))
        .with_hint("Open one with `navigate`.")
}
