//! Puts off Ctrl-Z while this process holds something that the whole desktop needs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use deskhand_os::lock;
use rustix::process::{Signal, getpid, kill_process};

/// How many `Deferred` there are, and what SIGTSTP did before the first.
static DEFERRALS: Mutex<Option<(usize, libc::sigaction)>> = Mutex::new(None);
static HAS_COME: AtomicBool = AtomicBool::new(false);

/// SIGTSTP has its usual effect once the last of these is dropped. Blocking it would not do: any thread can take it.
pub(crate) struct Deferred(());

impl Deferred {
    pub fn begin() -> Self {
        lock(&DEFERRALS).get_or_insert_with(|| (0, replace_action(None))).0 += 1;
        Self(())
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        let mut deferrals = lock(&DEFERRALS);
        let last = deferrals.take_if(|(count, _)| {
            *count -= 1;
            *count == 0
        });
        if let Some((_, usual)) = last {
            replace_action(Some(usual));
            if HAS_COME.swap(false, Ordering::SeqCst) {
                let _ = kill_process(getpid(), Signal::TSTP);
            }
        }
    }
}

/// Gives the former action. `None` sets the one that only notes the signal.
#[expect(unsafe_code)]
fn replace_action(action: Option<libc::sigaction>) -> libc::sigaction {
    extern "C" fn note(_: libc::c_int) {
        HAS_COME.store(true, Ordering::SeqCst);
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
