//! Typing a secret: other processes are told first, and the field is read back unmasked.

use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::{Accessibility, Cancel, Progress};
use deskhand_base::ErrorType;
use deskhand_os::lock;
use deskhand_protocol::{Command, Effect};
use deskhand_tree::{Node, NodeId, Presence, States};

use super::{Attempt, Driver, Job, Resolved, catch, check_model_secrets, common_ends, has_letters};
use crate::guard::secrets::Secrets;
use crate::guard::secrets::shared::Typing;
use crate::live::{Scope, TreeGuard, Trust};

/// A fragment with fewer letters and digits reveals almost nothing, and would mask too much other text.
const FRAGMENT_CHARS: usize = 4;
const FINAL_READ_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct SecretEntry {
    is_admitted: bool,
    /// The session's secrets at the last search of the command, and the ones that the search found.
    searched: Secrets,
    given: Secrets,
    /// The application, and the records that say that it is being typed into.
    pid: Option<u32>,
    records: Vec<Typing>,
    /// An ordinary field that gets a secret: its id, its earlier text, and an unmasked source to read it from.
    field: Option<(NodeId, String, Arc<dyn Accessibility>)>,
}

/// Call before `type` or `fill` sends text to `field`. `named` is the element that the selector found.
pub fn enter_field(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    field: &Resolved,
    named: NodeId,
) -> Attempt<()> {
    let Some(text) = driver.job.secret_use.typed.get() else { return Ok(()) };
    let is_password = field.element.is(States::PASSWORD);
    guard_secret(driver, field, text);
    let secrets = driver.job.session.borrow().all_secrets();
    if secrets.is_empty()
        || std::mem::replace(&mut driver.job.secret_use.entry.borrow_mut().is_admitted, true)
    {
        return Ok(());
    }
    check_model_secrets(driver, Some(field))?;
    let types_secret =
        driver.job.request.command.typed_text() != Some(text) || !secrets.masking(&[text]).is_empty();
    let may_hold_secret =
        live.tree().subtree(field.id).any(|(_, node)| node.element.is_masked() || node.element.may_be_cut());
    let unmasks = !is_password && (types_secret || may_hold_secret);
    if driver.job.is_for_model() && (types_secret || unmasks) {
        driver.job.secret_use.pinned.set(Some(named));
    }
    if unmasks {
        driver.job.secret_use.is_unmasked.set(true);
        driver.refresh(live, Scope::OnScreen, Trust::Changes)?;
        let before = live.tree().element(field.id).and_then(|element| element.value.clone());
        driver.job.secret_use.entry.borrow_mut().field =
            types_secret.then(|| (field.id, before.unwrap_or_default(), live.source().clone()));
    }
    Ok(())
}

/// Like `enter_field`, for keys that go to whatever has the focus.
pub fn enter_focused(driver: &Driver<'_>, field: Option<&Resolved>) -> Attempt<()> {
    if driver.job.session.borrow().all_secrets().is_empty() {
        return Ok(());
    }
    let Some(field) = field else { return Ok(check_model_secrets(driver, None)?) };
    // The tree may lag behind a click that has just moved the focus.
    match driver.read_now(field.id)?.filter(|now| now.is(States::FOCUSED)) {
        Some(element) => {
            enter_field(driver, &mut driver.lock()?, &Resolved { element, ..field.clone() }, field.id)
        }
        None => Ok(check_model_secrets(driver, None)?),
    }
}

/// Tells other processes of the command's secrets. Runs before each side effect.
pub fn announce_secrets(driver: &Driver<'_>) {
    let pid = driver.application.process.pid;
    let Some(given) = newly_given(driver.job) else { return };
    lock(&driver.application.secrets).adopt(&given);
    let record = publish(driver.job, pid, &given);
    let mut entry = driver.job.secret_use.entry.borrow_mut();
    entry.pid = Some(pid);
    entry.records.extend(record);
}

/// Publishes the secrets that are known only after the command.
pub fn finish_secret_entry(job: &Job<'_>) {
    // The application of a launch or a navigation is not known earlier.
    if job.request.command.opens_window()
        && let Some(opened) = &job.outcome.borrow().window
        && let Some(given) = newly_given(job)
    {
        publish(job, opened.window.pid, &given);
    }
    let entry = job.secret_use.entry.take();
    if let Some((pid, fragment)) = entry.pid.zip(kept_part(job, &entry)) {
        let mut secrets = Secrets::default();
        secrets.add(&fragment);
        job.session.borrow_mut().learn(&secrets);
        publish(job, pid, &secrets);
    }
}

/// The secrets in the command, if they have changed since the last call.
fn newly_given(job: &Job<'_>) -> Option<Secrets> {
    let (session, mut entry) = (job.session.borrow(), job.secret_use.entry.borrow_mut());
    let secrets = session.all_secrets();
    if entry.searched == secrets {
        return None;
    }
    entry.searched = secrets;
    let given = match (job.secret_use.typed.get(), &job.request.command) {
        (Some(text), _) => entry.searched.held_by(&[text]),
        (_, Command::Press(_) | Command::Launch(_) | Command::Navigate(_)) => {
            session.secrets.held_by(job.secret_use.words(job.request))
        }
        _ => return None,
    };
    (std::mem::replace(&mut entry.given, given) != entry.given).then(|| entry.given.clone())
}

/// The text that a field kept of a secret that was cut short, reformatted or stopped half way.
fn kept_part(job: &Job<'_>, entry: &SecretEntry) -> Option<String> {
    let (id, before, source) = entry.field.as_ref()?;
    if !job.has_sent() || job.outcome.borrow().effect == Some(Effect::Confirmed) {
        return None;
    }
    // The command's own progress has ended if it was stopped.
    let progress = Progress::new(FINAL_READ_TIME, Cancel::default());
    let now = source.flush_changes(&progress).and_then(|()| source.read_now(*id, &progress)).ok()??;
    let now = now.element.value.filter(|now| now != before && entry.given.held_by(&[now]).is_empty())?;
    let (start, end) = match job.request.command {
        Command::Fill(_) => (0, 0),
        _ => common_ends(before, &now),
    };
    let gained = now.get(start..now.len() - end.min(before.len() - start).min(now.len() - start))?.trim();
    let is_long_enough = gained.chars().filter(|c| c.is_alphanumeric()).count() >= FRAGMENT_CHARS;
    (is_long_enough && has_letters(job.secret_use.typed.get()?, gained)).then(|| gained.to_owned())
}

fn publish(job: &Job<'_>, pid: u32, secrets: &Secrets) -> Option<Typing> {
    let shared = &job.engine.shared_secrets;
    shared.publish(pid, secrets).unwrap_or_else(|error| {
        job.progress.warn(format!(
            "Other deskhand processes cannot mask this secret, because {} cannot be used: {error}. \
             Remove that folder, or make room in it.",
            shared.folder.display()
        ));
        None
    })
}

/// A tab may lead on to a password field, so where there is one, all that follows a tab is a secret.
pub fn guard_later_fields(driver: &Driver<'_>, text: &str) -> Attempt<()> {
    let is_password = |node: &Node| node.element.is(States::PASSWORD) && node.presence != Presence::Hidden;
    let has_password = catch(ErrorType::AccessibilityOff, driver.lock())?
        .is_some_and(|live| live.tree().iter().any(|(_, node)| is_password(node)));
    let later = text.split_once('\t').map_or("", |(_, later)| later).split(['\t', '\n']);
    later.filter(|piece| has_password && !piece.is_empty()).for_each(|piece| keep_secret(driver, piece));
    Ok(())
}

pub fn guard_secret(driver: &Driver<'_>, field: &Resolved, text: &str) {
    if field.element.is(States::PASSWORD) {
        keep_secret(driver, text);
    }
}

/// Skips a model's text that has a `{{secret:NAME}}`: the model must not learn the expanded value.
fn keep_secret(driver: &Driver<'_>, text: &str) {
    if driver.job.secret_use.requested_secrets.get().is_some_and(|requested| !requested.is_empty()) {
        return;
    }
    let session = &mut *driver.job.session.borrow_mut();
    session.secrets.add(text);
    session.withheld = session.withheld.without(&session.secrets);
}
