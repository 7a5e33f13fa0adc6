//! Giving an application a secret: other processes learn of it first, and its field is read back unmasked.

use std::sync::Arc;
use std::time::Duration;

use deskhand_model::backend::Accessibility;
use deskhand_model::{Cancel, NodeId, Progress, States};

use super::typed::{common_ends, has_letters};
use crate::application::Loan;
use crate::guard::secrets::Secrets;
use crate::guard::secrets::shared::Typing;
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, Job, Spot};
use crate::{Command, Effect, lock};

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

impl Driver<'_> {
    /// Call it once the field of `type` or `fill` is known, before any text is sent. `named` is the element that
    /// the selector found.
    pub(super) fn enter_field(&self, live: &mut Loan<'_>, field: &Spot, named: NodeId) -> Attempt<()> {
        let Some(text) = self.secret_use.typed.get() else { return Ok(()) };
        let is_password = field.element.is(States::PASSWORD);
        self.guard_secret(field, text);
        let secrets = self.session.borrow().all_secrets();
        if secrets.is_empty() || std::mem::replace(&mut self.secret_use.entry.borrow_mut().is_admitted, true)
        {
            return Ok(());
        }
        self.admit_secrets(Some(field))?;
        let types_secret =
            self.request.command.typed_text() != Some(text) || !secrets.masking(&[text]).is_empty();
        let may_hold_secret = live
            .tree()
            .subtree(field.id)
            .any(|(_, node)| node.element.is_masked() || node.element.may_be_cut());
        let unmasks = !is_password && (types_secret || may_hold_secret);
        if self.is_for_model() && (types_secret || unmasks) {
            self.secret_use.pinned.set(Some(named));
        }
        if unmasks {
            self.secret_use.is_unmasked.set(true);
            self.refresh(live, Scope::OnScreen, Trust::Changes)?;
            let before = live.tree().element(field.id).and_then(|element| element.value.clone());
            self.secret_use.entry.borrow_mut().field =
                types_secret.then(|| (field.id, before.unwrap_or_default(), live.source().clone()));
        }
        Ok(())
    }

    /// The same for keys that go to whatever has the focus.
    pub(super) fn enter_focused(&self, field: Option<&Spot>) -> Attempt<()> {
        if self.session.borrow().all_secrets().is_empty() {
            return Ok(());
        }
        let Some(field) = field else { return Ok(self.admit_secrets(None)?) };
        // The tree may lag behind a click that has just moved the focus.
        match self.read_now(field.id)?.filter(|now| now.is(States::FOCUSED)) {
            Some(element) => {
                self.enter_field(&mut self.borrow()?, &Spot { element, ..field.clone() }, field.id)
            }
            None => Ok(self.admit_secrets(None)?),
        }
    }

    /// Runs before each side effect.
    pub(crate) fn announce_secrets(&self) {
        let pid = self.application.process.pid;
        let Some(given) = self.newly_given() else { return };
        lock(&self.application.secrets).adopt(&given);
        let record = self.publish(pid, &given);
        let mut entry = self.secret_use.entry.borrow_mut();
        entry.pid = Some(pid);
        entry.records.extend(record);
    }
}

impl Job<'_> {
    /// Runs after every command.
    pub(crate) fn finish_secret_entry(&self) {
        // A launch or a navigation has its application only now.
        if matches!(self.request.command, Command::Launch { .. } | Command::Navigate { .. })
            && let Some(opened) = &self.outcome.borrow().window
            && let Some(given) = self.newly_given()
        {
            self.publish(opened.window.pid, &given);
        }
        let entry = self.secret_use.entry.take();
        if let Some((pid, remnant)) = entry.pid.zip(self.remnant(&entry)) {
            let mut secrets = Secrets::default();
            secrets.add(&remnant);
            self.session.borrow_mut().learn(&secrets);
            self.publish(pid, &secrets);
        }
    }

    /// The secrets that the command holds, if those are more than at the last call.
    fn newly_given(&self) -> Option<Secrets> {
        let (session, mut entry) = (self.session.borrow(), self.secret_use.entry.borrow_mut());
        let secrets = session.all_secrets();
        if entry.searched == secrets {
            return None;
        }
        entry.searched = secrets;
        let given = match (self.secret_use.typed.get(), &self.request.command) {
            (Some(text), _) => entry.searched.held_by(&[text]),
            (_, Command::Press { .. } | Command::Launch { .. } | Command::Navigate { .. }) => {
                session.secrets.held_by(self.secret_use.words(self.request))
            }
            _ => return None,
        };
        (std::mem::replace(&mut entry.given, given) != entry.given).then(|| entry.given.clone())
    }

    /// What a field has made of a secret that it cut short or reformatted, or that was stopped half-way.
    fn remnant(&self, entry: &SecretEntry) -> Option<String> {
        let (id, before, source) = entry.field.as_ref()?;
        if !self.has_sent() || self.outcome.borrow().effect == Some(Effect::Confirmed) {
            return None;
        }
        // The command's own progress has ended if it was stopped.
        let progress = Progress::new(LAST_LOOK, Cancel::default());
        let now = source.flush_changes(&progress).and_then(|()| source.read_now(*id, &progress)).ok()??;
        let now = now.element.value.filter(|now| now != before && entry.given.held_by(&[now]).is_empty())?;
        let (start, end) = match self.request.command {
            Command::Fill { .. } => (0, 0),
            _ => common_ends(before, &now),
        };
        let gained = now.get(start..now.len() - end.min(before.len() - start).min(now.len() - start))?.trim();
        let is_telling = gained.chars().filter(|c| c.is_alphanumeric()).count() >= REMNANT_CHARS;
        (is_telling && has_letters(self.secret_use.typed.get()?, gained)).then(|| gained.to_owned())
    }

    fn publish(&self, pid: u32, secrets: &Secrets) -> Option<Typing> {
        let shared = &self.engine.shared_secrets;
        shared.publish(pid, secrets).unwrap_or_else(|error| {
            self.progress.warn(format!(
                "Other deskhand processes cannot mask this secret, because {} cannot be used: {error}. \
                 Remove that folder, or make room in it.",
                shared.folder().display()
            ));
            None
        })
    }
}
