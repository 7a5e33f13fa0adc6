//! Runs the rows of `inject`, in order and each at most once.

mod action;
mod perform;
mod target;

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use deskhand_backend::keys::{Key, parse_chords};
use deskhand_base::text::excerpt;
use deskhand_engine::guard::secrets::Secrets;
use deskhand_os::lock;
use deskhand_tree::States;

use self::action::Action;
use self::target::Wanted;
use crate::database::Open;
use crate::database::inject::{QueuedRow, RowResult};
use crate::profile::Profile;

/// SQLite does not notify other processes of a commit. One poll costs a few microseconds.
const POLL: Duration = Duration::from_millis(5);
const WHILE_UNAVAILABLE: Duration = Duration::from_millis(50);
/// The wait for the first reading, which must end before `snap_result` is due.
const FIRST_LOOK_TIME: Duration = Duration::from_millis(1_500);
const SCRUB_INTERVAL: Duration = Duration::from_secs(1);

impl Profile<'_> {
    /// Runs until the profile ends. Rows that still wait then expire.
    pub fn serve(&self) {
        let (mut scrubbed, mut begun) = (Instant::now(), Some(Instant::now()));
        let reason = loop {
            if let Some(reason) = self.why_ended() {
                break reason;
            }
            let (claimed, refusal) = {
                let mut database = lock(&self.database);
                (database.with(Open::claim), database.refusal.clone())
            };
            refusal.iter().for_each(|refusal| self.end(refusal));
            if begun.take_if(|begun| claimed.is_ok() && begun.elapsed() > FIRST_LOOK_TIME).is_some() {
                self.clear_old_state();
            }
            self.takes_rows.store(claimed.is_ok() && begun.is_none(), Ordering::Release);
            match claimed {
                Ok(Some(row)) => self.run_row(&row),
                Ok(None) if scrubbed.elapsed() > SCRUB_INTERVAL => {
                    let _ = lock(&self.database).with(Open::scrub);
                    scrubbed = Instant::now();
                }
                Ok(None) => std::thread::sleep(POLL),
                Err(_) => self.pause(WHILE_UNAVAILABLE),
            }
        };

        let _ = lock(&self.database).with(|open| open.expire(reason).and_then(|_| open.scrub()));
    }

    fn run_row(&self, row: &QueuedRow) {
        let (started, mut session, mut result) = (Instant::now(), self.session(), RowResult::default());
        let action = Action::read(row);
        let ran = action.as_ref().map_err(Clone::clone).and_then(|action| {
            let ran = self.perform(row.id, action, &mut session, &mut result);
            let stale = self.refresh().or_else(|| self.await_files()).filter(|_| ran.is_ok());
            result
                .warnings
                .extend(stale.map(|reason| format!("The files may not show its effect: {reason}")));
            ran
        });
        result.error = ran.err();
        if self.context.settings.dry_run {
            result.warnings.push("A dry run: nothing was sent.".to_owned());
        }

        let secrets = session.secrets_mut();
        let is_secret = holds_secret(row, secrets);
        self.persist(|| {
            let finish = |open: &mut Open| {
                if is_secret {
                    open.blank(row.id)?;
                }
                open.finish(row.id, &result)
            };
            self.flush() && lock(&self.database).with(finish).is_ok()
        });
        // The text is never logged: it may be a password that nothing marks as one.
        let asked = action
            .map_or(String::new(), |action| format!(" {} {}", action.name, excerpt(&action.target, 80)));
        let status = result.error.map_or("ok", |error| error.kind.name());
        let (asked, millis) = (secrets.mask(&asked), started.elapsed().as_millis());
        self.folder.log(&format!("row {}{asked}: {status} in {millis} ms", row.id));
    }

    /// Retries `write` while the database is locked. Returns whether it succeeded.
    fn persist(&self, mut write: impl FnMut() -> bool) -> bool {
        while !write() {
            if self.is_stopped() {
                return false;
            }
            self.pause(WHILE_UNAVAILABLE);
        }
        true
    }

    /// Decides from the last snapshot.
    fn is_for_password(&self, action: &Action) -> bool {
        let is_word = |keys: &str| {
            let types = |chord: &deskhand_backend::keys::Chord| {
                matches!(chord.key, Key::Char(_) | Key::Numpad(_))
                    && chord.modifiers.iter().all(|key| *key == Key::Shift)
            };
            parse_chords(keys).is_ok_and(|chords| chords.iter().any(types))
        };
        if !(action.enters_text() || (matches!(action.name, "key" | "press") && is_word(&action.text))) {
            return false;
        }
        self.latest().is_some_and(|seen| {
            let field = match action.target.is_empty() && action.name != "text" {
                true => seen.focused().and_then(|id| seen.tree.element(id).cloned()),
                false => target::resolve(&seen, &action.target, Wanted::Field).element,
            };
            field.is_some_and(|field| field.is(States::PASSWORD))
        })
    }
}

/// The engine records text that it typed into a password field, even if a tab moved the focus there.
fn holds_secret(row: &QueuedRow, secrets: &Secrets) -> bool {
    let text = String::from_utf8_lossy(&row.text);
    secrets.mask(&text) != text
}
