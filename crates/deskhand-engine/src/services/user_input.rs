//! Watching a person use one application, for recording.

use deskhand_backend::{Process, UserInputSink, UserWatch};
use deskhand_base::Result;
use deskhand_base::text::quote;
use deskhand_protocol::{Request, Target, verbs};

use crate::guard::audit;
use crate::pipeline::{Engine, Session};

impl Engine {
    /// Waits for the target's window, as any verb does. Then, until the watch is dropped, `sink` gets what a
    /// person does there. The allowlist judges the application, and the audit log notes it.
    pub fn watch_user(
        &self,
        target: Target,
        timeout_ms: u64,
        sink: UserInputSink,
        session: &mut Session,
    ) -> Result<(Process, Box<dyn UserWatch>)> {
        let request = Request { timeout_ms, ..Request::new(verbs::Events::default(), target) };
        self.run_service(&request, session, |job| {
            let driver = job.find_app(&[])?;
            // An application joins the bus a moment after its window shows.
            driver.until(|_| driver.lock().map(drop))?;
            let process = driver.application.process.clone();
            let watch = job.backend.watch_user(process.pid, sink)?;
            let what = format!("recording the input to {} (pid {})", quote(&process.name), process.pid);
            job.audit(audit::RECORDING, &what);
            Ok((process, watch))
        })
    }
}
