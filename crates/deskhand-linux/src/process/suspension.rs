//! Defers Ctrl-Z while this process holds a grab that would block the whole desktop.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use deskhand_os::lock;
use rustix::process::{Signal, getpid, kill_process};

/// The number of live guards, and the SIGTSTP action from before the first.
static DEFERRALS: Mutex<Option<(usize, libc::sigaction)>> = Mutex::new(None);
static SIGNAL_PENDING: AtomicBool = AtomicBool::new(false);

/// SIGTSTP takes effect once the last guard is dropped. A signal mask would not work: any thread can receive it.
pub(crate) struct SuspendGuard(());

impl SuspendGuard {
    pub fn begin() -> Self {
        lock(&DEFERRALS).get_or_insert_with(|| (0, replace_action(None))).0 += 1;
        Self(())
    }
}

impl Drop for SuspendGuard {
    fn drop(&mut self) {
        let mut deferrals = lock(&DEFERRALS);
        let last = deferrals.take_if(|(count, _)| {
            *count -= 1;
            *count == 0
        });
        if let Some((_, usual)) = last {
            replace_action(Some(usual));
            if SIGNAL_PENDING.swap(false, Ordering::SeqCst) {
                let _ = kill_process(getpid(), Signal::TSTP);
            }
        }
    }
}

/// Returns the previous action. `None` installs a handler that only records the signal.
#[expect(unsafe_code)]
fn replace_action(action: Option<libc::sigaction>) -> libc::sigaction {
    extern "C" fn note(_: libc::c_int) {
        SIGNAL_PENDING.store(true, Ordering::SeqCst);
    }
    // SAFETY: zeros are a valid `sigaction`, both outlive the call, and the handler only stores to an atomic.
    unsafe {
        let [mut noting, mut former]: [libc::sigaction; 2] = std::mem::zeroed();
        noting.sa_sigaction = note as extern "C" fn(libc::c_int) as libc::sighandler_t;
        noting.sa_flags = libc::SA_RESTART;
        libc::sigaction(libc::SIGTSTP, &action.unwrap_or(noting), &mut former);
        former
    }
}
