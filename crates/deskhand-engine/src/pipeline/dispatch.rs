//! The trait that each verb implements, and helpers that find a verb's application.

use deskhand_base::Result;
use deskhand_protocol::parse::{check_content, check_typed};
use deskhand_protocol::{Kind, Perform, Verb};
use deskhand_tree::selector::Locator;

use super::{Abort, Attempt, Driver, Job, scroll_to_row, with_diff};

/// A verb's implementation. Its arguments have been checked.
pub(crate) trait Run: Verb {
    fn run(&self, job: &Job<'_>) -> Attempt<Self::Result>;
}

impl<V: Run> Perform<V> for Job<'_> {
    type Error = Abort;

    fn perform(&self, verb: &V) -> Attempt<V::Result> {
        verb.run(self)
    }
}

impl Job<'_> {
    /// Finds the target, which a ref among `locators` may name. If the verb acts, what it changed is reported.
    pub fn on_application<T>(
        &self,
        locators: &[&Locator],
        verb: impl FnOnce(&Driver<'_>) -> Attempt<T>,
    ) -> Attempt<T> {
        let driver = self.find_app(locators)?;
        if self.request.command.only_reads() { verb(&driver) } else { with_diff(&driver, || verb(&driver)) }
    }

    /// Like `on_application`, for a verb on one element. First scrolls to a row that a virtual list has not built.
    pub fn on_element<T>(
        &self,
        selector: &str,
        verb: impl FnOnce(&Driver<'_>, &Locator) -> Attempt<T>,
    ) -> Attempt<T> {
        let locator = Locator::parse(selector)?;
        self.on_application(&[&locator], |driver| {
            scroll_to_row(driver, &locator)?;
            verb(driver, &locator)
        })
    }

    pub fn on_optional_element<T>(
        &self,
        selector: Option<&str>,
        verb: impl FnOnce(&Driver<'_>, Option<&Locator>) -> Attempt<T>,
    ) -> Attempt<T> {
        let locator = selector.map(Locator::parse).transpose()?;
        self.on_application(&Vec::from_iter(&locator), |driver| verb(driver, locator.as_ref()))
    }

    /// The text with its secrets filled in.
    pub fn text_to_type(&self, text: &str) -> Result<String> {
        let text = if self.is_for_model() {
            self.expand_for_model(text)?
        } else if self.request.expand_secrets {
            let session = &mut *self.session.borrow_mut();
            session.secrets.expand(text, &session.caller)?
        } else {
            text.to_owned()
        };
        let check =
            if self.request.command.definition().takes(Kind::Content) { check_content } else { check_typed };
        check(&text).map(|()| self.secret_use.typed.get_or_init(|| text).clone())
    }
}
