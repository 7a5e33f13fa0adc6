//! Which secrets a command reads masked.
//!
//! A secret that the command contains literally is read unmasked, so that a flow can check for it. The result is still
//! masked. Secrets that are withheld from a model are always masked.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};

use deskhand_backend::{Recognized, Window};
use deskhand_base::Result;
use deskhand_os::lock;
use deskhand_protocol::{Command, Outcome, Request};
use deskhand_tree::{NodeId, Tree};
use serde_json::Value;

use super::{Driver, Engine, Job, SecretEntry, Session};
use crate::config::NamedSecret;
use crate::guard::secrets::{Secrets, named};
use crate::live::{Application, Mask};

/// One command's state for handling secrets.
#[derive(Default)]
pub(crate) struct SecretUse {
    /// The texts that the caller wrote.
    words: OnceCell<Vec<String>>,
    /// The session's secrets, and the subset that this command masks. Cached, because a long text is slow to search.
    cache: RefCell<(Secrets, Secrets)>,
    /// The text to type, with its secrets.
    pub typed: OnceCell<String>,
    /// The secrets that a model has put into `typed`.
    pub requested_secrets: OnceCell<Vec<NamedSecret>>,
    /// Set while a field is edited, because it must be read back unmasked.
    pub is_unmasked: Cell<bool>,
    /// The element that a model's selector resolved to. The selector is not evaluated again on unmasked text.
    pub pinned: Cell<Option<NodeId>>,
    pub entry: RefCell<SecretEntry>,
}

impl SecretUse {
    pub fn words(&self, request: &Request) -> &[String] {
        self.words.get_or_init(|| {
            let mut words = Vec::new();
            // Walk the JSON, so that new verbs and arguments are covered too.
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

    /// The last stage of every command. Masks text that was not read through the live tree.
    pub fn mask_outcome(&self, request: &Request, session: &Session, mut outcome: Outcome) -> Outcome {
        if session.secrets.is_empty() && session.withheld.is_empty() {
            return outcome;
        }
        let (mut secrets, words) = (session.secrets.clone(), self.words(request));
        if let Some(error) = &mut outcome.error {
            let literal = if self.is_unmasked.get() { secrets.clone() } else { secrets.held_by(words) };
            literal.mask_cuts(error);
        }
        // Masking a model's own text, or the result of its SQL on masked values, would confirm a correct guess.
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
    /// Adds the secrets that other sessions gave to an application.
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
        for pid in self.engine.shared_secrets.among(&unique_pids(&windows)) {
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

    /// Masks text that OCR has read. No tree may hold it, as in a terminal.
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
        let (session, mut cache) = (self.session.borrow(), self.secret_use.cache.borrow_mut());
        if cache.0 != session.secrets {
            let literal = match self.request.command {
                // SQL can transform a value so that no mask matches it.
                Command::Sql(_) => Secrets::default(),
                _ => session.secrets.held_by(self.secret_use.words(self.request)),
            };
            // Two keys of one service share a prefix, so one would mask a part of the other.
            let alike = session.secrets.masking(&literal.texts().collect::<Vec<_>>());
            *cache = (session.secrets.clone(), session.secrets.without(&alike));
        }
        let mut secrets = cache.1.clone();
        secrets.add_all(&session.withheld);
        secrets
    }
}

pub fn unique_pids(windows: &[Window]) -> Vec<u32> {
    Vec::from_iter(windows.iter().map(|window| window.pid).collect::<std::collections::BTreeSet<_>>())
}

/// Merges the secrets of the session and of the application.
pub fn pool_secrets(driver: &Driver<'_>) {
    driver.job.engine.pool_secrets(&driver.application, &mut driver.job.session.borrow_mut());
}

pub fn current_mask(driver: &Driver<'_>) -> Mask {
    pool_secrets(driver);
    let keeps_passwords = !driver.job.session.borrow().withheld.is_empty();
    Mask { secrets: driver.job.secrets_to_mask(), keeps_passwords }
}

/// The tree with all secrets masked, including those that this command reads unmasked. Mask before shortening text.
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

impl Engine {
    pub(crate) fn pool_secrets(&self, application: &Application, session: &mut Session) {
        let given = self.shared_secrets.given_to(application.process.pid);
        let mut remembered = lock(&application.secrets);
        remembered.adopt(&given.secrets);
        remembered.adopt(&session.secrets);
        session.learn(&remembered);
    }
}
