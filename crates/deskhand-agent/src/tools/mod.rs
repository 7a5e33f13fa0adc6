//! The tools, defined once for the MCP server and the built-in agent. Each one builds requests or flows.

mod act;
mod arguments;
mod catalog;
mod flows;
mod look;
mod recording;
mod reply;
mod reports;
mod save;
mod secrets;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use deskhand_engine::guard::secrets::named;
use deskhand_engine::{Command, Engine, Home, Outcome, Request, RouteChoice, Session, Surface, Target};
use deskhand_flow::RunOptions;
use deskhand_model::{Caller, Cancel, Error, ErrorType, Result};
use serde_json::Value;

use self::arguments::Arguments;
pub use self::catalog::{Reach, TOOLS, Tool};
use self::recording::Recording;
pub use self::reply::Reply;

/// A desktop with its engine.
pub trait Stage {
    fn engine(&self) -> &Engine;
    fn caller(&self) -> &Caller;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Desktop {
    Shared,
    Private,
}

/// What the command line chose for every call.
pub struct Defaults {
    pub desktop: Desktop,
    pub surface: Surface,
    pub target: Target,
    pub timeout_ms: Option<u64>,
    pub route: RouteChoice,
    pub dry_run: bool,
}

type Connect = Box<dyn Fn(&Caller, Desktop) -> Result<Rc<dyn Stage>>>;

/// One agent's tools, with what lasts between its calls. It reaches for a desktop only when a tool needs one.
pub struct Toolbox {
    caller: Caller,
    defaults: Defaults,
    connect: Connect,
    stage: Option<Rc<dyn Stage>>,
    session: Session,
    /// That of the last step, which the tools go on looking at.
    surface: Surface,
    recording: Recording,
}

/// Steps done, steps in all, and a few words on the last one.
pub type OnProgress<'a> = &'a mut dyn FnMut(usize, usize, String);

struct Call<'a> {
    arguments: Arguments,
    cancel: &'a Cancel,
    on_progress: OnProgress<'a>,
}

impl Toolbox {
    pub fn new(
        caller: Caller,
        defaults: Defaults,
        connect: impl Fn(&Caller, Desktop) -> Result<Rc<dyn Stage>> + 'static,
    ) -> Self {
        let (caller, connect, surface) = (named::for_model(caller), Box::new(connect), defaults.surface);
        let session = Session::new(caller.clone(), Cancel::default());
        Self { caller, defaults, connect, stage: None, session, surface, recording: Recording::default() }
    }

    pub(crate) fn call(
        &mut self,
        tool: &Tool,
        given: Value,
        cancel: &Cancel,
        on_progress: OnProgress<'_>,
    ) -> Reply {
        let run = || {
            cancel.check()?;
            let arguments = Arguments::check(tool, given)?;
            (tool.run)(self, &mut Call { arguments, cancel, on_progress })
        };
        let crashed = |_| Err(Error::bug("The tool crashed. deskhand's standard error says where."));
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(crashed)
            .unwrap_or_else(|error| Reply::failure(&error))
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.caller
    }

    pub(crate) fn home(&self) -> Home {
        Home::of(&self.caller)
    }

    pub(crate) fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    fn stage(&mut self) -> Result<Rc<dyn Stage>> {
        let is_of_use =
            |stage: &Rc<dyn Stage>| stage.engine().has_open_pages() || stage.engine().desktop_is_alive();
        let stage = match self.stage.take().filter(is_of_use) {
            Some(stage) => stage,
            None => (self.connect)(&self.caller, self.defaults.desktop)?,
        };
        Ok(self.stage.insert(stage).clone())
    }

    /// Naming an application turns to the desktop, unless the command line chose a browser.
    fn surface(&self, call: &Call<'_>) -> Surface {
        let is_named =
            call.arguments.text("app").is_some() || call.arguments.count("pid").is_some_and(|pid| pid > 0);
        if is_named { self.defaults.surface } else { self.surface }
    }

    fn options<'a, 'c: 'a>(&self, stage: &'a dyn Stage, call: &Call<'c>) -> RunOptions<'a> {
        let pid = call.arguments.count("pid").filter(|&pid| pid > 0);
        let named = Target { app: call.arguments.text("app"), pid, ..Target::default() };
        RunOptions {
            caller: stage.caller(),
            cancel: call.cancel,
            target: if named == Target::default() { self.defaults.target.clone() } else { named },
            timeout_ms: call.arguments.count("timeoutMs").map(u64::from).or(self.defaults.timeout_ms),
            route: self.defaults.route,
            dry_run: self.defaults.dry_run,
        }
    }

    fn execute(&mut self, command: Command, call: &Call<'_>) -> Result<Outcome> {
        let stage = self.stage()?;
        let RunOptions { target, timeout_ms, route, dry_run, .. } = self.options(&*stage, call);
        let timeout_ms = timeout_ms.unwrap_or(command.default_timeout_ms());
        let request = Request {
            surface: self.surface(call),
            timeout_ms,
            route,
            // A tool's screenshot is a scratch file, which its reply is made from.
            dry_run: dry_run && !matches!(command, Command::Screenshot { .. }),
            ..Request::new(command, target)
        };
        self.session = self.session.continued(stage.caller().clone(), call.cancel.clone());
        let mut outcome = stage.engine().execute(&request, &mut self.session);
        outcome.error.take().map_or(Ok(outcome), Err)
    }
}

fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot make a temporary folder: {error}."))
            .with_hint("Free some space.")
    })
}
