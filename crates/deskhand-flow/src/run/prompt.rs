//! A `close` step that the application answers with a prompt. It passes only if a later step answers that.

use deskhand_engine::{Command, Engine, Outcome, Request, Session, Surface, Target};
use deskhand_model::backend::WindowId;
use deskhand_model::{Error, ErrorType, Result};

pub(super) struct Prompt {
    step: usize,
    surface: Surface,
    window: WindowId,
    error: Error,
}

impl Prompt {
    /// Turns the failure of a `close` that met a prompt into a warning.
    pub fn put_off(step: usize, surface: Surface, outcome: &mut Outcome) -> Option<Self> {
        let window = outcome.windows.as_ref()?.first()?.window.id;
        let error = outcome.error.take_if(|error| error.is(ErrorType::NotApplied))?;
        outcome.success = true;
        outcome.warnings.push(error.message.clone());
        Some(Self { step, surface, window, error })
    }

    pub fn check_answered(self, engine: &Engine, session: &mut Session) -> Result<()> {
        let target = Target { window: Some(self.window), ..Target::default() };
        let request = Request { surface: self.surface, ..Request::new(Command::Windows, target) };
        if engine.execute(&request, session).windows.is_none_or(|open| open.is_empty()) {
            return Ok(());
        }
        let mut error = self.error;
        error.message = format!("No step answered the prompt that step {} led to. {error}", self.step + 1);
        Err(error)
    }
}
