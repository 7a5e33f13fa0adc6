//! The inspector's windows, queries and actions.

use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{Access, Command, Definition, Kind, Request, RouteChoice, Target, verbs};
use serde::Deserialize;
use serde_json::json;

use super::{App, Call, Reply};

/// The argument is a desktop's name, or `null`. `preferred` is the application that the command line named.
pub fn windows(app: &App, call: &Call) -> Result<Reply> {
    let desktop: Option<String> = call.arguments()?;
    let list = |target| {
        let (engine, mut session) = app.open(desktop.as_deref(), call)?;
        engine.perform(verbs::Windows {}, target, &mut session).map(|listed| listed.windows)
    };
    let named = &app.setup.defaults.target;
    let preferred =
        if *named == Target::default() || desktop.is_some() { Vec::new() } else { list(named.clone())? };
    // An empty title fits every window, where no target at all would mean `DESKHAND_APP`.
    let windows = list(Target { title: Some(String::new()), ..Target::default() })?;
    Ok(Reply::Json(json!({"windows": windows, "preferred": preferred.first().map(|info| info.window.id)})))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Order {
    command: Command,
    desktop: Option<String>,
    target: Target,
    #[serde(default)]
    background: bool,
    /// For a query that is being typed: it does not wait for an element to appear.
    #[serde(default)]
    at_once: bool,
}

/// The reply is the command's result, as `--json` prints it.
pub fn command(app: &App, call: &Call) -> Result<Reply> {
    let Order { command, desktop, target, background, at_once } = call.arguments()?;
    if !is_offered(command.definition()) {
        return Err(ErrorType::NotAllowed
            .because(format!("The inspector does not offer `{}`.", command.verb()))
            .with_hint("Make it a step of a flow."));
    }
    let defaults = &app.setup.defaults;
    let timeout_ms = defaults.timeout_ms.unwrap_or(command.default_timeout_ms());
    let at_once = at_once && command.only_reads();
    let request = Request {
        timeout_ms: if at_once { 0 } else { timeout_ms },
        route: if background { RouteChoice::Background } else { defaults.route },
        dry_run: defaults.dry_run,
        ..Request::new(command, target)
    };
    let started = Instant::now();
    loop {
        let (engine, mut session) = app.open(desktop.as_deref(), call)?;
        let outcome = engine.execute(&request, &mut session);
        // With no time to wait, a query also gives up on its turn at a large tree that is being read.
        let was_busy = outcome.error.as_ref().is_some_and(|error| error.is(ErrorType::AppUnresponsive));
        if !(at_once && was_busy) || started.elapsed() >= Duration::from_millis(timeout_ms) {
            return Reply::json(&outcome);
        }
        std::thread::sleep(Progress::CHECK_INTERVAL);
    }
}

/// The definitions that the page makes its buttons from.
pub fn verbs(_: &App, _: &Call) -> Result<Reply> {
    Reply::json(&Definition::all().filter(|verb| is_offered(verb)).collect::<Vec<_>>())
}

/// Not those that name a file or a program, nor `locate`, which sends a picture away.
fn is_offered(verb: &Definition) -> bool {
    verb.access != Access::Opens && !verb.takes(Kind::File) && verb.name != "locate"
}
