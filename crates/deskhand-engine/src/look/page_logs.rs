//! `console` and `requests`.

use deskhand_base::text::fold;
use deskhand_protocol::{results, verbs};

use crate::pipeline::{Attempt, Job, Run};

impl Run for verbs::Console {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Console> {
        let pages = job.pages()?;
        let mut messages = job.on_application(&[], |driver| Ok(pages.console(driver.progress)?))?;
        messages.retain(|message| {
            (!self.errors || message.level == "error")
                && is_wanted(job, message.id, &message.text, self.after, self.text.as_deref())
        });
        Ok(results::Console { messages })
    }
}

impl Run for verbs::Requests {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Requests> {
        let pages = job.pages()?;
        let mut requests = job.on_application(&[], |driver| Ok(pages.requests(driver.progress)?))?;
        requests.retain(|request| {
            (!self.errors || request.has_failed())
                && is_wanted(job, request.id, &request.url, self.after, self.text.as_deref())
        });
        Ok(results::Requests { requests })
    }
}

/// The text is masked first, or the filter could test for a part of a secret.
fn is_wanted(job: &Job<'_>, id: u64, text: &str, after: Option<u32>, part: Option<&str>) -> bool {
    id > after.unwrap_or(0).into()
        && part.is_none_or(|part| fold(&job.session.borrow().mask(text)).contains(&fold(part)))
}
