use std::sync::Arc;
use std::thread::JoinHandle;

use deskhand_attach::{Context, Settings};
use deskhand_backend::Cancel;
use deskhand_client::{Connection, platform};
use deskhand_os::spawn;

use super::{Error, Result};

/// A running `deskhand attach` without its frame. Dropping it ends it.
#[must_use = "it ends when it is dropped"]
pub struct Attachment {
    cancel: Cancel,
    worker: Option<JoinHandle<deskhand_base::Result<()>>>,
}

impl Attachment {
    pub(super) fn start(connection: Arc<Connection>, settings: Settings) -> Result<Self> {
        let (cancel, make_private) = (Cancel::default(), platform::make_private);
        let own_cancel = cancel.clone();
        let serve = move || {
            let (engine, caller) = (&connection.engine, connection.caller.clone());
            deskhand_attach::run(&Context { engine, caller, settings, make_private, cancel, say: &|_| {} })
        };
        let worker = spawn("attach", serve).map_err(Error::new)?;
        Ok(Self { cancel: own_cancel, worker: Some(worker) })
    }

    /// False once it has failed, as when another process holds the folder. [`stop`](Self::stop) says why.
    pub fn is_running(&self) -> bool {
        self.worker.as_ref().is_some_and(|worker| !worker.is_finished())
    }

    /// Ends it, and gives the error that ended it earlier, if one did.
    pub fn stop(mut self) -> Result<()> {
        self.end()
    }

    fn end(&mut self) -> Result<()> {
        self.cancel.cancel("The attachment was stopped.");
        let failed = |_| Err(deskhand_base::Error::bug("The attachment's thread failed."));
        self.worker.take().map_or(Ok(()), |worker| worker.join().unwrap_or_else(failed)).map_err(Error::new)
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl std::fmt::Debug for Attachment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Attachment").field("is_running", &self.is_running()).finish_non_exhaustive()
    }
}
