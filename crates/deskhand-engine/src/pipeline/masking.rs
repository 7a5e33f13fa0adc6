//! Which secrets a command reads masked.
//!
//! A command that spells a secret out whole reads that one as it is, so that a flow can check for it. Its result is
//! masked all the same. What is withheld from a model is masked whatever the model writes.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};

use deskhand_backend::{Recognized, Window};
use deskhand_base::Result;
use deskhand_os::lock;
use deskhand_protocol::{Command, Outcome, Request};
use deskhand_tree::{NodeId, Tree};
use serde_json::Value;

use super::{Driver, Job, Session};
use crate::config::NamedSecret;
use crate::guard::secrets::{Secrets, named};
use crate::live::Mask;

/// What one command has to do with secrets.
#[derive(Default)]
pub(crate) struct SecretUse {
    /// The texts that the caller wrote.
    words: OnceCell<Vec<String>>,
    /// The session's secrets, and those of them that `words` leave masked. A long text is slow to search.
    unspelt: RefCell<(Secrets, Secrets)>,
    /// The text to type, with its secrets.
    pub typed: OnceCell<String>,
    /// The secrets that a model has put into it.
    pub asked_for: OnceCell<Vec<NamedSecret>>,
    /// Its field is being edited, and has to be read back as it is.
    pub is_unmasked: Cell<bool>,
    /// The element that a model's selector has led to. It is not looked for again.
    pub pinned: Cell<Option<NodeId>>,
    pub entry: RefCell<super::secret_entry::SecretEntry>,
}

impl SecretUse {
    pub fn words(&self, request: &Request) -> &[String] {
        self.words.get_or_init(|| {
            let mut words = Vec::new();
            // Each text in turn, so that a command added later counts too.
            let mut values = Vec::from_iter(serde_json::to_value((&request.command, &request.target)));
            while let Some(value) = values.pop() {
                match value {
                    // A selector's pattern escapes a secret once for the pattern and once for its quotes.
                    Value::String(text) => {
                        words.extend(std::iter::successors(Some(text), |text| unescaped(text)).take(3))
                    }
                    Value::Array(items) => values.extend(items),
                    Value::Object(members) => values.extend(members.into_iter().map(|(_, member)| member)),
                    _ => {}
                }
            }
            words
        })
    }

    /// The last stage of every command, for what was not read through the live tree.
    pub fn mask_outcome(&self, request: &Request, session: &Session, mut outcome: Outcome) -> Outcome {
        if session.secrets.is_empty() && session.withheld.is_empty() {
            return outcome;
        }
        let (mut secrets, words) = (session.secrets.clone(), self.words(request));
        if let Some(error) = &mut outcome.error {
            let spelt = if self.is_unmasked.get() { secrets.clone() } else { secrets.held_by(words) };
            spelt.mask_cuts(error);
        }
        // To mask a model's own words, or what its SQL makes of masked values, would confirm a right guess.
        match request.command {
            _ if self.is_unmasked.get() => secrets.add_all(&session.withheld),
            Command::Sql(_) if outcome.success => {}
            _ => secrets.add_all(&session.withheld.without(&session.withheld.held_by(words))),
        }
        secrets.mask_outcome(outcome)
    }
}

/// `None` if the text has no backslash.
fn unescaped(text: &str) -> Option<String> {
    let parts: Vec<_> = text.split(r"\\").map(|part| part.replace('\\', "")).collect();
    text.contains('\\').then(|| parts.join(r"\"))
}

impl Session {
    /// Takes on the secrets that an application was given by others.
    pub(crate) fn learn(&mut self, secrets: &Secrets) {
        match named::is_model(&self.caller) {
            true => self.withheld.adopt(&secrets.without(&self.secrets)),
            false => self.secrets.adopt(secrets),
        }
    }

    pub(crate) fn all_secrets(&self) -> Secrets {
        let mut all = self.secrets.clone();
        all.add_all(&self.withheld);
        all
    }
}

impl Job<'_> {
    pub fn is_for_model(&self) -> bool {
        named::is_model(&self.session.borrow().caller)
    }

    /// Every window, topmost first, with its title masked.
    pub fn window_list(&self) -> Result<Vec<Window>> {
        let mut windows = self.backend.windows().list()?;
        let mut pids: Vec<u32> = windows.iter().map(|window| window.pid).collect();
        pids.sort_unstable();
        pids.dedup();
        for pid in self.engine.shared_secrets.among(&pids) {
            let own = windows.iter().filter(|window| window.pid == pid);
            let titles: Vec<&str> = own.map(|window| window.title.as_str()).collect();
            let (given, mut session) =
                (self.engine.shared_secrets.given_to(pid).secrets, self.session.borrow_mut());
            session.learn(&given.masking(&titles));
            // One application may pass a secret on to another.
            session.learn(&given.unlike_words());
        }
        let secrets = self.secrets_to_mask();
        if !secrets.is_empty() {
            windows.iter_mut().for_each(|window| window.title = secrets.mask(&window.title));
        }
        Ok(windows)
    }

    /// For words that no tree holds, as in a terminal.
    pub fn mask_recognized(&self, read: &mut Recognized) {
        let secrets = self.secrets_to_mask();
        for line in &mut read.lines {
            line.text = secrets.mask(&line.text);
            line.words.retain(|word| line.text.contains(&word.text));
        }
    }

    fn secrets_to_mask(&self) -> Secrets {
        if self.secret_use.is_unmasked.get() {
            return Secrets::default();
        }
        let (session, mut unspelt) = (self.session.borrow(), self.secret_use.unspelt.borrow_mut());
        if unspelt.0 != session.secrets {
            let spelt = match self.request.command {
                // SQL can rewrite a value until no mask knows it.
                Command::Sql(_) => Secrets::default(),
                _ => session.secrets.held_by(self.secret_use.words(self.request)),
            };
            // Two keys of one service start alike.
            let alike = session.secrets.masking(&spelt.texts().collect::<Vec<_>>());
            *unspelt = (session.secrets.clone(), session.secrets.without(&alike));
        }
        let mut secrets = unspelt.1.clone();
        secrets.add_all(&session.withheld);
        secrets
    }
}

/// Brings the session and the application up to date with each other's secrets.
pub fn pool_secrets(driver: &Driver<'_>) {
    driver.job.engine.pool_secrets(&driver.application, &mut driver.job.session.borrow_mut());
}

pub fn current_mask(driver: &Driver<'_>) -> Mask {
    pool_secrets(driver);
    Mask {
        secrets: driver.job.secrets_to_mask(),
        keeps_passwords: !driver.job.session.borrow().withheld.is_empty(),
    }
}

/// With the secrets masked that this command reads as they are. Text that is shortened must be masked first.
pub fn fully_masked<'t>(driver: &Driver<'_>, tree: &'t Tree) -> Cow<'t, Tree> {
    let rest = driver.job.session.borrow().all_secrets().without(&driver.job.secrets_to_mask());
    let mut masked = Cow::Borrowed(tree);
    for id in tree.ids().filter(|_| !rest.is_empty()) {
        let Some(mut element) = tree.element(id).cloned() else { continue };
        if rest.mask_element(&mut element)
            && let Some(node) = masked.to_mut().get_mut(id)
        {
            node.element = element;
        }
    }
    masked
}

impl super::Engine {
    pub(crate) fn pool_secrets(
        &self,
        application: &crate::live::application::Application,
        session: &mut Session,
    ) {
        let given = self.shared_secrets.given_to(application.process.pid);
        let mut remembered = lock(&application.secrets);
        remembered.adopt(&given.secrets);
        remembered.adopt(&session.secrets);
        session.learn(&remembered);
    }
}
