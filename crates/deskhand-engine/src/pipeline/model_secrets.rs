//! What a model may do with a secret: type one that the user has named for it, into a password field.

use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use deskhand_tree::selector::{Query, QueryKind};
use deskhand_tree::{Element, NodeId, States};

use super::{Driver, Job, Resolved};
use crate::guard::audit;
use crate::guard::secrets::{Secrets, named, placeholders};
use crate::live::{Scope, TreeGuard, Trust};

impl Job<'_> {
    /// Refuses a model's secret outside typed text. An address, an argument, a selector or a query could leak it.
    pub fn check_secrets_are_typed(&self) -> Result<()> {
        if !self.is_for_model() {
            return Ok(());
        }
        let (typed, words) = (self.request.command.typed_text(), self.secret_use.words(self.request));
        let others = words.iter().filter(|text| Some(text.as_str()) != typed);
        let Some(found) = others.flat_map(|text| placeholders(text)).find(|found| found.is_secret) else {
            return Ok(());
        };
        let cause = format!("A model may only type the secret {}.", found.name);
        let hint = "Use it in the text of a `fill` or `type` step, and nowhere else.";
        Err(self.refuse(audit::SECRET, &cause, hint))
    }

    pub fn expand_for_model(&self, text: &str) -> Result<String> {
        let caller = self.session.borrow().caller.clone();
        let requested = named::requested(text, &self.config, &caller)
            .inspect_err(|error| self.audit_refusal(audit::SECRET, &error.to_string()))?;
        // Expand with a throwaway set: these secrets are withheld, and must not become the session's own.
        let expanded = Secrets::default().expand(text, &caller)?;
        if let Some(secret) = requested.iter().find(|secret| !secret.any_field)
            && expanded.trim_end_matches(['\t', '\r', '\n']).contains(['\t', '\r', '\n'])
        {
            let cause =
                format!("A tab or a line break could take the secret {} to another field.", secret.name);
            return Err(self.refuse(audit::SECRET, &cause, "Type it in a step of its own."));
        }
        self.secret_use.requested_secrets.get_or_init(|| requested);
        Ok(expanded)
    }
}

/// Checks that a model's secrets may go into `field`, and audits the use. Fails if it cannot be audited.
pub fn check_model_secrets(driver: &Driver<'_>, field: Option<&Resolved>) -> Result<()> {
    let requested = driver.job.secret_use.requested_secrets.get().map_or(&[][..], Vec::as_slice);
    let place = field.map_or("a place that is no known field", |field| &field.described);
    if !field.is_some_and(|field| field.element.is(States::PASSWORD))
        && let Some(secret) = requested.iter().find(|secret| !secret.any_field)
    {
        let name = &secret.name;
        let cause =
            format!("A model may type the secret {name} only into a password field, not into {place}.");
        let hint = format!(
            "Name the password field. For other fields, the user can add {{\"name\": \"{name}\", \
             \"anyField\": true}} to settings.secrets in {}.",
            driver.job.home.config_file().display()
        );
        return Err(driver.job.refuse(audit::SECRET, &cause, &hint));
    }
    let process = &driver.application.process;
    let place = driver.job.session.borrow().all_secrets().mask(place);
    requested.iter().filter(|_| !driver.job.request.dry_run).try_for_each(|secret| {
        let (name, program) = (&secret.name, quote(&process.name));
        let line = format!("A model types {name} into {place} of {program} (pid {}).", process.pid);
        audit::record(&driver.job.home, audit::SECRET, &line)
    })
}

/// Refuses a model's selector that could test for a part of a secret. A page evaluates selectors on unmasked text.
pub fn check_query(driver: &Driver<'_>, live: &mut TreeGuard<'_>, query: &Query) -> Result<()> {
    let withheld = driver.job.session.borrow().withheld.clone();
    if withheld.is_empty() {
        return Ok(());
    }
    let is_css = query.kind == QueryKind::Css;
    let tests_text = match query.kind {
        QueryKind::Css => query.value.to_lowercase().contains("text") || query.value.contains('\\'),
        QueryKind::Role => query.name.is_some(),
        QueryKind::Text | QueryKind::Label => true,
        QueryKind::TestId => false,
    };
    if tests_text {
        driver.refresh(live, Scope::All, Trust::Changes)?;
    }
    let is_masked_further_on = |id: NodeId| {
        let text = live.source().text(id, driver.progress);
        text.is_ok_and(|text| text.is_some_and(|it| it.contains(Element::MASK)))
    };
    let shows_secret = || {
        let mut shown = live.tree().iter().filter(|(_, node)| !node.element.is(States::PASSWORD));
        shown.any(|(id, node)| {
            node.element.is_masked() || (node.element.may_be_cut() && is_masked_further_on(id))
        })
    };
    // Frameworks copy a password field's text into its `value` attribute.
    let mut attributes = query.value.split('[').skip(1).filter(|_| is_css);
    let tests_part = attributes.any(|rest| {
        rest.split_once('=').is_some_and(|(name, _)| name.contains(['^', '$', '*', '|', '~', '/']))
    });
    let was_typed = || withheld.without(&lock(&driver.application.secrets)) != withheld;
    if (tests_part && was_typed()) || (tests_text && shows_secret()) {
        return Err(ErrorType::InvalidParameter
            .because(format!("The page holds a secret, which the selector {query} could test for."))
            .with_hint("Use a ref, or a selector such as Button#Save or Text#*[name~=\"part\"]."));
    }
    Ok(())
}
