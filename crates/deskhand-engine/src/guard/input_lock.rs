//! One caller at a time may use a display's pointer and keyboard.

use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result};

use super::lock_file::{self, LockFile};

const POLL: Duration = Duration::from_millis(2);
/// The least time to wait for the lock, whatever the timeout: another caller may be typing a long text.
const LEAST_WAIT: Duration = Duration::from_secs(120);
/// How long to defer to the caller that is next in line, which may be suspended.
const QUEUE_TIME: Duration = Duration::from_secs(2);

/// Held from the hit test until the input is delivered.
pub struct InputLock {
    _lock: LockFile,
}

/// `None` while another caller holds it.
pub fn try_acquire(display: &str) -> Option<InputLock> {
    LockFile::try_acquire(&lock_file::path(display, "input")).ok()?.map(|lock| InputLock { _lock: lock })
}

pub fn acquire(display: &str, progress: &Progress) -> Result<InputLock> {
    let (next_path, input_path) = (lock_file::path(display, "next"), lock_file::path(display, "input"));
    let attempt = |path| {
        LockFile::try_acquire(path).map_err(|error| {
            let message = format!("Cannot take the input lock {}: {error}.", input_path.display());
            let hint =
                "Its folder must be writable, and open to this user alone. Remove it to have it made anew.";
            ErrorType::InternalError.because(message).with_hint(hint)
        })
    };
    let (started, longest) = (Instant::now(), progress.remaining().max(LEAST_WAIT));
    // Whoever holds this goes next, so a caller that lets go and asks again cannot starve the others.
    let mut next = None;
    let mut announced = false;
    loop {
        progress.check()?;
        if next.is_none() {
            next = attempt(&next_path)?;
        }
        if (next.is_some() || started.elapsed() > QUEUE_TIME)
            && let Some(lock) = attempt(&input_path)?
        {
            return Ok(InputLock { _lock: lock });
        }
        if started.elapsed() > longest {
            let seconds = longest.as_secs();
            return Err(ErrorType::InputUnavailable
                .because(format!("Another deskhand has held the pointer and keyboard for {seconds} s."))
                .with_hint("Let it finish or end it, or use `--background`."));
        }
        if !std::mem::replace(&mut announced, true) {
            progress.log("waiting for another caller's input to end");
        }
        std::thread::sleep(POLL);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicU32};

    use deskhand_backend::Cancel;

    use super::*;

    fn take(test: &str, cancel: Cancel) -> Result<InputLock> {
        let display = format!("{test}-{}", std::process::id());
        acquire(&display, &Progress::new(Duration::ZERO, cancel))
    }

    #[test]
    fn greedy_callers_exclude_each_other_and_all_get_their_turns() {
        let (inside, satisfied) = (AtomicBool::new(false), AtomicU32::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let mut turns = 0;
                    while satisfied.load(SeqCst) < 4 {
                        let _lock = take("greedy", Cancel::default()).unwrap();
                        assert!(!inside.swap(true, SeqCst));
                        std::thread::sleep(POLL);
                        inside.store(false, SeqCst);
                        turns += 1;
                        satisfied.fetch_add(u32::from(turns == 5), SeqCst);
                    }
                });
            }
        });
    }

    #[test]
    fn a_waiting_caller_can_be_cancelled() {
        let _held = take("cancel", Cancel::default()).unwrap();
        let cancel = Cancel::default();
        let waiter = std::thread::spawn({
            let cancel = cancel.clone();
            move || take("cancel", cancel).err()
        });
        cancel.cancel("enough");
        assert!(waiter.join().unwrap().unwrap().is(ErrorType::Stopped));
    }
}
