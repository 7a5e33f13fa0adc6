//! `back`, `forward`, `reload` and `eval`.

use deskhand_backend::HistoryStep;
use deskhand_base::Error;
use deskhand_protocol::{Route, results, verbs};

use crate::guard::audit;
use crate::pipeline::{Attempt, Job, Run};

impl Run for verbs::Back {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        traverse(job, HistoryStep::Back)
    }
}

impl Run for verbs::Forward {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        traverse(job, HistoryStep::Forward)
    }
}

impl Run for verbs::Reload {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        traverse(job, HistoryStep::Reload)
    }
}

fn traverse(job: &Job<'_>, step: HistoryStep) -> Attempt<()> {
    let pages = job.pages()?;
    let driver = job.find_app(&[])?;
    driver.before_effect(Some(&driver.main))?;
    pages.traverse(step, &job.progress)?;
    job.report_arrival(pages)
}

impl Run for verbs::Eval {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Evaluated> {
        if job.is_for_model() && !job.config.models_may_eval {
            let message =
                "A model may not run scripts in a page, since they can read its cookies and passwords.";
            let hint =
                format!("The user can set settings.evalEnabled in {}.", job.home.config_file().display());
            return Err(job.refuse(audit::SECRET, message, &hint).into());
        }
        let pages = job.pages()?;
        job.on_application(&[], |driver| {
            driver.before_effect(Some(&driver.main))?;
            let json = pages.evaluate(&self.script, driver.progress);
            // A script that throws may have changed the page first.
            driver.sent(Route::System);
            let value = serde_json::from_str(&json?)
                .map_err(|error| Error::bug(format!("The value is not JSON: {error}.")))?;
            Ok(results::Evaluated { value })
        })
    }
}
