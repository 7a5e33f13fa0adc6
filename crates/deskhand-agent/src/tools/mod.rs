//! The tools, defined once for the MCP server and the built-in agent. Each one builds requests or flows.

mod act;
mod arguments;
mod catalog;
mod flows;
mod inspect;
mod points;
mod recording;
mod reply;
mod reports;
mod save;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::{Client, Connection, Defaults, Needs};
use deskhand_engine::guard::secrets::named;
use deskhand_engine::{Home, Session};
use deskhand_flow::RunOptions;
use deskhand_os::Caller;
use deskhand_protocol::{Command, Kind, Outcome, Surface, Target, Verb};
use serde_json::Value;

use self::arguments::Arguments;
pub use self::catalog::{Access, TOOLS, Tool};
use self::recording::Recording;
pub use self::reply::Reply;

/// One agent's tools and the state between its calls. Connects to a desktop only when a tool needs one.
pub struct Toolbox {
    pub(crate) caller: Caller,
    defaults: Defaults,
    client: Client,
    pub(crate) session: Session,
    /// The surface of the last step, which later calls use by default.
    surface: Surface,
    recording: Recording,
    picture: Option<points::Picture>,
}

/// Receives the number of steps done, the total, and a description of the last step.
pub type OnProgress<'a> = &'a mut dyn FnMut(usize, usize, String);

struct Call<'a> {
    arguments: Arguments,
    cancel: &'a Cancel,
    on_progress: OnProgress<'a>,
}

impl Toolbox {
    pub fn new(caller: Caller, defaults: Defaults) -> Self {
        let (caller, client, surface) =
            (named::for_model(caller), Client::new(defaults.setup.clone()), defaults.surface);
        let session = Session::new(caller.clone(), Cancel::default());
        Self { caller, defaults, client, session, surface, recording: Recording::default(), picture: None }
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

    pub(crate) fn home(&self) -> Home {
        Home::of(&self.caller)
    }

    fn connect(&self) -> Result<Arc<Connection>> {
        self.client.connect(&self.caller, Needs::Either)
    }

    /// A call that names an application uses the desktop, unless the command line chose a browser.
    fn surface(&self, call: &Call<'_>) -> Surface {
        let is_named =
            call.arguments.text("app").is_some() || call.arguments.count("pid").is_some_and(|pid| pid > 0);
        if is_named { self.defaults.surface } else { self.surface }
    }

    fn options<'a, 'c: 'a>(&self, connection: &'a Connection, call: &Call<'c>) -> RunOptions<'a> {
        let pid = call.arguments.count("pid").filter(|&pid| pid > 0);
        let named = Target { app: call.arguments.text("app"), pid, ..Target::default() };
        RunOptions {
            caller: &connection.caller,
            cancel: call.cancel,
            target: if named == Target::default() { self.defaults.target.clone() } else { named },
            timeout_ms: call.arguments.count("timeoutMs").map(u64::from).or(self.defaults.timeout_ms),
            route: self.defaults.route,
            dry_run: self.defaults.dry_run,
            updated_baselines: None,
        }
    }

    /// Returns the verb's result, and the rest of its outcome.
    fn perform<V: Verb>(&mut self, verb: V, call: &Call<'_>) -> Result<(V::Result, Outcome)> {
        let command: Command = verb.into();
        command.check()?;
        let connection = self.connect()?;
        let RunOptions { target, timeout_ms, dry_run, .. } = self.options(&connection, call);
        // A screenshot is taken in a dry run too: its file is temporary, and the reply needs it.
        let dry_run = dry_run && !V::definition().takes(Kind::File);
        let defaults =
            Defaults { surface: self.surface(call), target, timeout_ms, dry_run, ..self.defaults.clone() };
        self.session = self.session.continued(connection.caller.clone(), call.cancel.clone());
        let mut outcome = connection.engine.execute(&defaults.request(command), &mut self.session);
        Ok((outcome.take_result()?, outcome))
    }
}

fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot make a temporary folder: {error}."))
            .with_hint("Free some space.")
    })
}
