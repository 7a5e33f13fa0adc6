//! The pipeline and the verbs, on a desktop in memory. Each is judged by what the application holds.

mod acting;
mod evidence;
mod guards;
mod reading;

use std::sync::Arc;

use deskhand_backend::Cancel;
use deskhand_base::ErrorType;
use deskhand_engine::{Engine, Session};
use deskhand_fake::{FakeApp, FakeDesktop};
use deskhand_os::Caller;
use deskhand_protocol::{Command, Condition, Effect, Outcome, Request, RouteChoice, Target, verbs};
use tempfile::TempDir;

const FORM: &str = "Window|Ledger
  Edit|Memo|value=old
  Edit|Serial|value=SN 1|readonly
  Edit|Password|password
  CheckBox|Urgent
  List|Fruit
    ListItem|Apple
    ListItem|Pear
  Group|Archive|disabled
    Button|Purge
  Button|Twin
  Button|Twin
  Button|Post
  Button|Quit
  Text|Saving";

/// A wait that is to succeed ends as soon as it does, so this only allows for a busy machine.
const PATIENT_MS: u64 = 60_000;

struct Setup {
    desktop: Arc<FakeDesktop>,
    app: FakeApp,
    engine: Engine,
    session: Session,
    route: RouteChoice,
    home: TempDir,
}

impl Setup {
    fn new() -> Self {
        let (desktop, home) = (Arc::new(FakeDesktop::default()), TempDir::new().unwrap());
        let variables = [("DESKHAND_HOME".to_owned(), home.path().to_str().unwrap().to_owned())].into();
        let session =
            Session::new(Caller { directory: home.path().to_owned(), variables }, Cancel::default());
        let (app, engine) = (desktop.open("ledger", FORM), Engine::new(desktop.clone()));
        Self { desktop, app, engine, session, route: RouteChoice::Input, home }
    }

    fn for_each_route() -> [Self; 2] {
        [RouteChoice::Input, RouteChoice::Background].map(|route| Self { route, ..Self::new() })
    }

    fn request(&self, command: Command, timeout_ms: u64) -> Request {
        let target = Target { app: Some("ledger".into()), ..Target::default() };
        Request { timeout_ms, route: self.route, ..Request::new(command, target) }
    }

    #[track_caller]
    fn passes(&mut self, command: Command) -> Outcome {
        let outcome = self.engine.execute(&self.request(command, PATIENT_MS), &mut self.session);
        assert!(outcome.success, "{outcome:?}");
        outcome
    }

    #[track_caller]
    fn confirms(&mut self, command: Command) -> Outcome {
        let outcome = self.passes(command);
        assert_eq!(outcome.effect, Some(Effect::Confirmed), "{outcome:?}");
        outcome
    }

    #[track_caller]
    fn fails(&mut self, command: Command, kind: ErrorType) -> Outcome {
        let outcome = self.engine.execute(&self.request(command, 0), &mut self.session);
        assert!(outcome.error.as_ref().is_some_and(|error| error.is(kind)), "{outcome:?}");
        outcome
    }

    fn value(&self, name: &str) -> String {
        self.app.element(name).value.unwrap()
    }
}

fn click(selector: &str) -> Command {
    verbs::Click { selector: selector.into(), ..Default::default() }.into()
}

fn fill(selector: &str, text: &str) -> Command {
    verbs::Fill { selector: selector.into(), text: text.into() }.into()
}

fn type_into(selector: &str, text: &str) -> Command {
    verbs::Type { selector: Some(selector.into()), text: text.into() }.into()
}

fn check(selector: &str) -> Command {
    verbs::Check { selector: selector.into() }.into()
}

fn gone(selector: &str) -> Command {
    Command::Assert(Condition::Gone { selector: selector.into() }.into())
}
