//! Giving an application a secret: other processes learn of it first, and its field is read back unmasked.

use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::{Accessibility, Cancel, Progress};
use deskhand_base::ErrorType;
use deskhand_os::lock;
use deskhand_protocol::{Command, Effect};
use deskhand_tree::{NodeId, Presence, States};

use super::model_secrets::admit_secrets;
use super::typed::{common_ends, has_letters};
use super::{Attempt, Driver, Job, Resolved};
use crate::guard::secrets::Secrets;
use crate::guard::secrets::shared::Typing;
use crate::live::application::TreeGuard;
use crate::live::{Scope, Trust};

/// Fewer letters and digits of a secret tell next to nothing, and would mask much else.
const REMNANT_CHARS: usize = 4;
const LAST_LOOK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct SecretEntry {
    is_admitted: bool,
    /// The session's secrets when the command was last searched for them, and those that it holds.
    searched: Secrets,
    given: Secrets,
    /// The application, and the records that say that it is being typed into.
    pid: Option<u32>,
    records: Vec<Typing>,
    /// An ordinary field that gets a secret, with its text before, and the way to read it unmasked.
    field: Option<(NodeId, String, Arc<dyn Accessibility>)>,
}

/// Call it once the field of `type` or `fill` is known, before any text is sent. `named` is the element that
/// the selector found.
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
    admit_secrets(driver, Some(field))?;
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

/// The same for keys that go to whatever has the focus.
pub fn enter_focused(driver: &Driver<'_>, field: Option<&Resolved>) -> Attempt<()> {
    if driver.job.session.borrow().all_secrets().is_empty() {
        return Ok(());
    }
    let Some(field) = field else { return Ok(admit_secrets(driver, None)?) };
    // The tree may lag behind a click that has just moved the focus.
    match driver.read_now(field.id)?.filter(|now| now.is(States::FOCUSED)) {
        Some(element) => {
            enter_field(driver, &mut driver.borrow()?, &Resolved { element, ..field.clone() }, field.id)
        }
        None => Ok(admit_secrets(driver, None)?),
    }
}

/// Runs before each side effect.
pub fn announce_secrets(driver: &Driver<'_>) {
    let pid = driver.application.process.pid;
    let Some(given) = newly_given(driver.job) else { return };
    lock(&driver.application.secrets).adopt(&given);
    let record = publish(driver.job, pid, &given);
    let mut entry = driver.job.secret_use.entry.borrow_mut();
    entry.pid = Some(pid);
    entry.records.extend(record);
}

/// Runs after every command.
pub fn finish_secret_entry(job: &Job<'_>) {
    // A launch or a navigation has its application only now.
    if job.request.command.opens_window()
        && let Some(opened) = &job.outcome.borrow().window
        && let Some(given) = newly_given(job)
    {
        publish(job, opened.window.pid, &given);
    }
    let entry = job.secret_use.entry.take();
    if let Some((pid, remnant)) = entry.pid.zip(kept_part(job, &entry)) {
        let mut secrets = Secrets::default();
        secrets.add(&remnant);
        job.session.borrow_mut().learn(&secrets);
        publish(job, pid, &secrets);
    }
}

/// The secrets that the command holds, if those are more than at the last call.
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

/// What a field has made of a secret that it cut short or reformatted, or that was stopped half-way.
fn kept_part(job: &Job<'_>, entry: &SecretEntry) -> Option<String> {
    let (id, before, source) = entry.field.as_ref()?;
    if !job.has_sent() || job.outcome.borrow().effect == Some(Effect::Confirmed) {
        return None;
    }
    // The command's own progress has ended if it was stopped.
    let progress = Progress::new(LAST_LOOK, Cancel::default());
    let now = source.flush_changes(&progress).and_then(|()| source.read_now(*id, &progress)).ok()??;
    let now = now.element.value.filter(|now| now != before && entry.given.held_by(&[now]).is_empty())?;
    let (start, end) = match job.request.command {
        Command::Fill(_) => (0, 0),
        _ => common_ends(before, &now),
    };
    let gained = now.get(start..now.len() - end.min(before.len() - start).min(now.len() - start))?.trim();
    let is_telling = gained.chars().filter(|c| c.is_alphanumeric()).count() >= REMNANT_CHARS;
    (is_telling && has_letters(job.secret_use.typed.get()?, gained)).then(|| gained.to_owned())
}

fn publish(job: &Job<'_>, pid: u32, secrets: &Secrets) -> Option<Typing> {
    let shared = &job.engine.shared_secrets;
    shared.publish(pid, secrets).unwrap_or_else(|error| {
        job.progress.warn(format!(
            "Other deskhand processes cannot mask this secret, because {} cannot be used: {error}. \
             Remove that folder, or make room in it.",
            shared.folder().display()
        ));
        None
    })
}

/// A tab may lead on to a password field, so where there is one, all that follows a tab is a secret.
pub fn guard_later_fields(driver: &Driver<'_>, text: &str) -> Attempt<()> {
    let has_password = match driver.borrow() {
        Err(abort) if abort.is(ErrorType::AccessibilityOff) => false,
        other => other?
            .tree()
            .iter()
            .any(|(_, node)| node.element.is(States::PASSWORD) && node.presence != Presence::Hidden),
    };
    let later = text.split_once('\t').map_or("", |(_, later)| later).split(['\t', '\n']);
    later.filter(|piece| has_password && !piece.is_empty()).for_each(|piece| keep_secret(driver, piece));
    Ok(())
}

pub fn guard_secret(driver: &Driver<'_>, field: &Resolved, text: &str) {
    if field.element.is(States::PASSWORD) {
        keep_secret(driver, text);
    }
}

/// A model knows what it wrote itself, and not what took the place of a `{{secret:NAME}}`.
fn keep_secret(driver: &Driver<'_>, text: &str) {
    if driver.job.secret_use.asked_for.get().is_some_and(|asked| !asked.is_empty()) {
        return;
    }
    let session = &mut *driver.job.session.borrow_mut();
    session.secrets.add(text);
    session.withheld = session.withheld.without(&session.secrets);
}
