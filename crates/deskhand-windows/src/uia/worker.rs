//! The thread that talks to one application: long-lived, in the multithreaded apartment, and with no window,
//! as Microsoft's threading guidance asks. When the application freezes, only this thread waits with it.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result};
use deskhand_os::spawn;
use windows::Win32::System::Com::{COINIT_MULTITHREADED, CoInitializeEx, CoUninitialize};

use super::client::TRANSACTION_TIMEOUT;
use crate::win32::session::PhysicalPixels;
use crate::win32::window::{PING, unresponsive};
use crate::win32::{failure, window_list};

/// After this long inside one request, the application's windows are asked whether it is busy or frozen.
const PING_AFTER: Duration = Duration::from_millis(300);

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// Dropping this lets the thread finish by itself.
pub struct Worker<S> {
    pid: u32,
    jobs: mpsc::Sender<Job<S>>,
    steps: Arc<AtomicU64>,
}

/// A job's handle on its caller.
pub struct Call {
    pub progress: Progress,
    /// The application's process.
    pub pid: u32,
    abandoned: Arc<AtomicBool>,
    steps: Arc<AtomicU64>,
}

impl Call {
    pub fn new(progress: &Progress) -> Self {
        Self { progress: progress.clone(), pid: 0, abandoned: Arc::default(), steps: Arc::default() }
    }

    /// Call between requests. Records that the application answers, and fails once the caller has given up.
    pub fn check(&self) -> Result<()> {
        self.steps.fetch_add(1, Ordering::Relaxed);
        match self.abandoned.load(Ordering::Relaxed) {
            true => Err(ErrorType::Stopped.because("The caller has given up.")),
            false => Ok(()),
        }
    }

    /// Call just before a side effect, so that none happens after the caller was told of a failure.
    pub fn permit(&self) -> Result<()> {
        self.progress.check()?;
        self.check()
    }
}

impl<S: 'static> Worker<S> {
    pub fn start(pid: u32, create: impl FnOnce() -> Result<S> + Send + 'static) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job<S>>();
        let (report, started) = mpsc::channel();
        let body = move || {
            let _physical = PhysicalPixels::enter();
            let _apartment = Apartment::enter();
            match create() {
                Ok(mut state) => {
                    let _ = report.send(Ok(()));
                    queue.into_iter().for_each(|job| job(&mut state));
                }
                Err(error) => drop(report.send(Err(error))),
            }
        };
        spawn(&format!("deskhand-uia-{pid}"), body)?;
        started.recv().map_err(|cause| failure("start the UI Automation thread", cause))??;
        Ok(Self { pid, jobs, steps: Arc::default() })
    }

    pub fn post(&self, job: impl FnOnce(&mut S) + Send + 'static) {
        // If the thread has died, the next `run` says so.
        let _ = self.jobs.send(Box::new(job));
    }

    pub fn run<T: Send + 'static>(
        &self,
        progress: &Progress,
        job: impl FnOnce(&mut S, &Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let call = Call { pid: self.pid, steps: self.steps.clone(), ..Call::new(progress) };
        let abandoned = call.abandoned.clone();
        let (report, answer) = mpsc::channel();
        self.post(move |state| drop(report.send(call.check().and_then(|()| job(state, &call)))));
        let outcome = self.wait(&answer, progress);
        abandoned.store(true, Ordering::Relaxed);
        outcome
    }

    fn wait<T>(&self, answer: &mpsc::Receiver<Result<T>>, progress: &Progress) -> Result<T> {
        let mut last_step = (self.steps.load(Ordering::Relaxed), Instant::now());
        let mut give_up = Instant::now() + progress.reply_timeout();
        loop {
            match answer.recv_timeout(Progress::CHECK_INTERVAL) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => progress.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(failure("use UI Automation", "its thread has ended."));
                }
            }
            let steps = self.steps.load(Ordering::Relaxed);
            let has_stepped = steps != last_step.0;
            if has_stepped {
                last_step = (steps, Instant::now());
            }
            // One request for a large subtree is silent for seconds, while the application works on it.
            let is_long_request = (PING_AFTER..TRANSACTION_TIMEOUT).contains(&last_step.1.elapsed());
            if has_stepped || is_long_request && self.windows_answer() {
                give_up = Instant::now() + progress.reply_timeout();
            } else if Instant::now() >= give_up {
                tracing::debug!(pid = self.pid, "gave up on a UI Automation request");
                return Err(unresponsive(self.pid, "UI Automation"));
            }
        }
    }

    fn windows_answer(&self) -> bool {
        let windows = window_list::windows_of(self.pid);
        !windows.is_empty() && windows.iter().all(|window| window.content().answers_within(PING))
    }
}

/// This thread's membership of the multithreaded apartment. COM objects must be dropped before it.
pub struct Apartment {
    entered: bool,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl Apartment {
    pub fn enter() -> Self {
        // SAFETY: takes no pointer. If it fails, so does the next use of COM, with an error of its own.
        let entered = unsafe { CoInitializeEx(None, COINIT_MULTITHREADED) }.is_ok();
        Self { entered, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for Apartment {
    fn drop(&mut self) {
        if self.entered {
            // SAFETY: balances `enter`, on the same thread.
            unsafe { CoUninitialize() };
        }
    }
}
