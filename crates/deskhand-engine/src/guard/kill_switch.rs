//! The kill switch: a latch file, so that it reaches every process and outlives them all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_os::files::private_options;

pub use super::hotkey::HotkeyStatus;
use super::{audit, registry};
use crate::config::Home;

/// The hotkey was pressed and no latch could be written. This process, at least, never acts again.
static STOPPED_WITHOUT_LATCH: AtomicBool = AtomicBool::new(false);

fn latch(home: &Home) -> PathBuf {
    home.state().join("kill_switch.stopped")
}

/// Renaming this makes the latch when the disk has no room for a new file.
fn spare(home: &Home) -> PathBuf {
    home.state().join("kill_switch.ready")
}

/// Latches the caller's home, and every other home in use on its desktop or on a private desktop started from it.
/// Returns the other homes. A failure is returned only after all have been tried.
pub fn stop_desktop(caller: &Caller, source: &str) -> Result<Vec<Home>> {
    let own = Home::of(caller);
    let mut outcome = stop(&own, source);
    let mut others = Vec::new();
    for home in registry::homes_in_use(caller) {
        if !is_latched(&home) {
            outcome = outcome.and(stop(&home, source));
            others.push(home);
        }
    }
    // The hotkey's owner may have another home than the person who resets.
    others.iter().chain([&own]).for_each(|home| registry::note_stop(caller, home));
    outcome.map(|()| others)
}

/// Clears the caller's latch, and the others that a stop on its desktop has set. Returns the other homes. Only for
/// `deskhand reset` at a terminal and for the panel: an agent or a flow must not reach it.
pub fn reset_desktop(caller: &Caller) -> Result<Vec<Home>> {
    let mut outcome = reset(&Home::of(caller));
    let mut others = Vec::new();
    for home in registry::stopped_homes(caller) {
        if is_latched(&home) {
            outcome = outcome.and(reset(&home));
            others.push(home);
        }
    }
    tidy();
    outcome.map(|()| others)
}

/// `source` completes "Stopped by …". Once the latch is set it succeeds, even if nothing else can be written.
pub fn stop(home: &Home, source: &str) -> Result<()> {
    let latch = latch(home);
    if fs::rename(spare(home), &latch).is_err() {
        Home::create_private(home.state())?;
    }
    let opened = private_options().truncate(true).open(&latch);
    let noted = opened.and_then(|mut file| {
        writeln!(file, "{source} at {}", jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S"))
    });
    if let (Err(error), false) = (noted, latch.exists()) {
        return Err(failure("set", home, &error).with_hint("End deskhand's processes instead."));
    }
    let _ = audit::record(home, audit::KILL_SWITCH, &format!("Activated by {source}"));
    Ok(())
}

pub fn reset(home: &Home) -> Result<()> {
    match fs::rename(latch(home), spare(home)) {
        Ok(()) => {
            let _ = audit::record(home, audit::KILL_SWITCH, "Reset by the user");
            Ok(())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(failure("clear", home, &error)),
    }
}

/// Fails while the kill switch is latched. Costs one `stat` otherwise.
pub fn check(home: &Home) -> Result<()> {
    if STOPPED_WITHOUT_LATCH.load(Ordering::Relaxed) {
        let hint = format!("Make {} writable, and start deskhand again.", home.state().display());
        return Err(ErrorType::Stopped.because("Stopped by the kill switch's hotkey.").with_hint(hint));
    }
    let latch = latch(home);
    match fs::symlink_metadata(&latch) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        // Fail closed if the latch cannot be read.
        Err(error) => Err(failure("read", home, &error)),
        Ok(_) => {
            let note = fs::read_to_string(&latch).unwrap_or_default();
            let origin = note.lines().next().map(|note| format!(" ({note})")).unwrap_or_default();
            Err(ErrorType::Stopped
                .because(format!("Stopped by the kill switch{origin}."))
                .with_hint("A person clears it with `deskhand reset` at a terminal. Reading still works."))
        }
    }
}

pub(super) fn is_latched(home: &Home) -> bool {
    latch(home).exists()
}

pub(super) fn tidy() {
    registry::tidy(is_latched);
}

/// Creates the spare latch file while the disk has room.
pub(super) fn prepare(home: &Home) {
    if Home::create_private(home.state()).is_ok() {
        let _ = private_options().truncate(true).open(spare(home));
    }
}

pub(super) fn stop_this_process() {
    STOPPED_WITHOUT_LATCH.store(true, Ordering::Relaxed);
}

fn failure(verb: &str, home: &Home, error: &io::Error) -> Error {
    let latch = latch(home);
    ErrorType::InternalError
        .because(format!("Cannot {verb} the kill switch's latch {}: {error}.", latch.display()))
        .with_hint(format!("Make {} readable and writable.", home.state().display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_until_reset_and_both_are_audited() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("new"));
        reset(&home).unwrap();
        for _ in 0..2 {
            check(&home).unwrap();
            stop(&home, "a test").unwrap();
            let error = check(&home).unwrap_err();
            assert!(error.is(ErrorType::Stopped) && error.message.contains("a test"), "{error}");
            reset(&home).unwrap();
        }
        let log = fs::read_to_string(home.logs().join("audit_log.txt")).unwrap();
        assert_eq!((log.matches("Activated by a test").count(), log.matches("Reset").count()), (2, 2));
    }

    #[test]
    fn it_latches_although_the_audit_log_cannot_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        fs::write(home.logs(), "not a folder").unwrap();
        stop(&home, "a test").unwrap();
        assert!(check(&home).unwrap_err().is(ErrorType::Stopped));
    }
}
