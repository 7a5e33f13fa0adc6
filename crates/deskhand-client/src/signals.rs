//! Ctrl-C and SIGTERM, for subcommands that have to clean up before they end.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use deskhand_backend::Cancel;
use deskhand_base::{ErrorType, Result};

/// Turns the first signal into a cancellation. A second one ends the process at once.
#[derive(Clone, Default)]
pub struct Signals {
    cancel: Cancel,
    status: Arc<OnceLock<u8>>,
}

impl Signals {
    /// Call it once in a process.
    pub fn catch() -> Result<Self> {
        Self::catch_then(|| {})
    }

    /// Also calls `then`, on another thread, when the first signal has come.
    pub fn catch_then(then: impl Fn() + Send + 'static) -> Result<Self> {
        let signals = Self::default();
        signals
            .clone()
            .listen(then)
            .map_err(|error| ErrorType::InternalError.because(format!("Cannot catch signals: {error}.")))?;
        Ok(signals)
    }

    /// Makes Ctrl-Z do nothing.
    pub fn refuse_suspension() {
        #[cfg(unix)]
        let _ = signal_hook::flag::register(signal_hook::consts::SIGTSTP, Arc::default());
    }

    pub fn cancel(&self) -> Cancel {
        self.cancel.clone()
    }

    /// 128 plus the signal's number, once one has come.
    pub fn exit_status(&self) -> Option<ExitCode> {
        self.status.get().copied().map(ExitCode::from)
    }

    /// The number of the signal that has come.
    #[cfg(target_os = "linux")]
    pub fn number(&self) -> Option<u8> {
        self.status.get().map(|status| status - 128)
    }

    fn receive(&self, number: u8, name: &str) {
        if self.status.set(128 + number).is_err() {
            std::process::exit(i32::from(128 + number));
        }
        self.cancel.cancel(format!("Stopped by {name}."));
    }

    #[cfg(unix)]
    fn listen(self, then: impl Fn() + Send + 'static) -> std::io::Result<()> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let mut arrivals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        let listen = move || {
            for signal in &mut arrivals {
                match signal {
                    SIGHUP => self.receive(1, "SIGHUP"),
                    SIGINT => self.receive(2, "Ctrl-C"),
                    _ => self.receive(15, "SIGTERM"),
                }
                then();
            }
        };
        std::thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }

    #[cfg(windows)]
    fn listen(self, then: impl Fn() + Send + 'static) -> std::io::Result<()> {
        ctrlc::set_handler(move || {
            self.receive(2, "Ctrl-C");
            then();
        })
        .map_err(std::io::Error::other)
    }
}
