//! A session's own last word on each side effect.

use deskhand_model::Tree;
use deskhand_model::backend::{Window, WindowId};

use super::{Attempt, Driver, Job};
use crate::live::{Scope, Trust};

/// The application as it is just before a side effect. For real input, the input lock is already held.
pub struct Imminent<'a> {
    pub tree: &'a Tree,
    pub windows: &'a [Window],
    /// The window that will get it.
    pub receiver: Option<&'a Window>,
    pub focused: Option<WindowId>,
    /// Whether the command has sent something before.
    pub has_sent: bool,
}

impl Driver<'_> {
    /// Like the job's, and with the session's vet. The live tree must not be on loan.
    pub fn before_effect(&self, receiver: Option<&Window>) -> Attempt<()> {
        if self.session.borrow().vet.is_some() {
            let live = self.look(Scope::OnScreen, Trust::Changes)?;
            let (windows, has_sent) = (&self.windows()?, self.has_sent());
            let focused = self.backend.windows().focused()?.map(|window| window.id);
            let imminent = Imminent { tree: live.tree(), windows, receiver, focused, has_sent };
            self.session.borrow().vet.as_ref().map_or(Ok(()), |vet| vet(&imminent))?;
        }
        Job::before_effect(self, receiver)?;
        self.note_action();
        self.announce_secrets();
        Ok(())
    }
}
