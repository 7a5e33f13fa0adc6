//! The windows that can be attached: the main windows and dialogs of other processes that the allowlist permits.

use std::time::{Duration, Instant};

use deskhand_backend::WindowKind;
use deskhand_base::{ErrorType, Result};
use deskhand_engine::{Observe, Scope, Session};
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, Target, WindowInfo, verbs};
use deskhand_tree::WindowId;

use crate::Context;

const LOOK_INTERVAL: Duration = Duration::from_millis(50);

/// The topmost window comes first.
pub fn all(context: &Context<'_>) -> Result<Vec<WindowInfo>> {
    // A session without `DESKHAND_APP`, which would narrow the list.
    let mut caller = context.caller.clone();
    caller.variables.retain(|name, _| !name.eq_ignore_ascii_case("DESKHAND_APP"));
    matching(context, Target::default(), &mut Session::new(caller, context.cancel.clone()))
}

pub fn by_id(context: &Context<'_>, id: WindowId) -> Result<Option<WindowInfo>> {
    let target = Target { window: Some(id), ..Target::default() };
    Ok(matching(context, target, &mut context.session())?.into_iter().next())
}

/// Finds the window that the options name, and waits for it as any verb does.
pub fn first(context: &Context<'_>) -> Result<Option<WindowInfo>> {
    let target = context.settings.target.clone();
    if target == Target::default() && context.caller.variable("DESKHAND_APP").is_none() {
        return Ok(None);
    }
    let (started, mut session) = (Instant::now(), context.session());
    let timeout = Duration::from_millis(context.settings.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
    let look = Observe { since: Some(0), ..Observe::new(target.clone(), Scope::OnScreen) };
    let main = loop {
        match context.engine.observe(&look, &mut session) {
            Ok(seen) => break seen.map(|seen| seen.main.id),
            Err(error) if error.is(ErrorType::WindowNotFound) && started.elapsed() < timeout => {
                std::thread::sleep(LOOK_INTERVAL)
            }
            Err(error) if error.is(ErrorType::AccessibilityOff) || error.is(ErrorType::AppUnresponsive) => {
                break None;
            }
            Err(error) => return Err(error),
        }
    };
    // With no tree, the session still knows which application the engine chose.
    let process = session.application().map(str::to_owned);
    let mut fitting = matching(context, Target { window: main.or(target.window), ..target }, &mut session)?;
    fitting.retain(|info| process.as_ref().is_none_or(|process| *process == info.process_name));
    let first = fitting.into_iter().min_by_key(|info| info.window.kind != WindowKind::Normal);
    first.map(Some).ok_or_else(|| {
        ErrorType::WindowNotFound.because("The window has closed.").with_hint("Open it again.")
    })
}

fn matching(context: &Context<'_>, target: Target, session: &mut Session) -> Result<Vec<WindowInfo>> {
    let mut windows = context.engine.perform(verbs::Windows {}, target, session)?.windows;
    windows.retain(|info| info.window.is_top_level() && info.window.pid != std::process::id());
    Ok(windows)
}
