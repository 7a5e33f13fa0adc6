//! A `close` step that opens a prompt. The flow passes only if a later step answers the prompt.

use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::{Engine, Session};
use deskhand_protocol::{Outcome, Output, Request, Surface, Target, results, verbs};
use deskhand_tree::WindowId;

pub(super) struct Prompt {
    step: u32,
    surface: Surface,
    window: WindowId,
    error: Error,
}

impl Prompt {
    /// Turns the failure of a `close` that opened a prompt into a warning.
    pub fn defer(step: u32, surface: Surface, outcome: &mut Outcome) -> Option<Self> {
        let Some(Output::Windows(prompts)) = &outcome.output else { return None };
        let window = prompts.windows.first()?.window.id;
        let error = outcome.error.take_if(|error| error.is(ErrorType::NotApplied))?;
        outcome.success = true;
        outcome.warnings.push(error.message.clone());
        Some(Self { step, surface, window, error })
    }

    pub fn check_answered(self, engine: &Engine, session: &mut Session) -> Result<()> {
        let target = Target { window: Some(self.window), ..Target::default() };
        let request = Request { surface: self.surface, ..Request::new(verbs::Windows {}, target) };
        let open = engine.execute(&request, session).take_result::<results::Windows>();
        if open.ok().is_none_or(|open| open.windows.is_empty()) {
            return Ok(());
        }
        let mut error = self.error;
        error.message = format!("No step answered the prompt that step {} led to. {error}", self.step);
        Err(error)
    }
}
