//! The fake desktop as a platform of its own, which is all that a new one has to be.

use std::sync::{Arc, Mutex};

use deskhand_backend::Platform;
use deskhand_base::ErrorType;
use deskhand_client::{Client, Desktop, Needs, Setup};
use deskhand_engine::Session;
use deskhand_fake::FakeDesktop;
use deskhand_os::Caller;
use deskhand_protocol::{Target, verbs};

static DESKTOP: Mutex<Option<Arc<FakeDesktop>>> = Mutex::new(None);

static FAKE: Platform = Platform {
    connect: |_| {
        Ok(DESKTOP.lock().unwrap().clone().ok_or_else(|| ErrorType::NoDesktop.because("None runs."))?)
    },
    checks: |_| Vec::new(),
    private_desktops: None,
    helper: |_| None,
};

#[test]
fn a_client_waits_for_its_platforms_desktop_and_then_drives_it() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("DESKHAND_HOME".to_owned(), home.path().to_str().unwrap().to_owned())].into();
    let caller = Caller { variables, ..Caller::default() };
    let setup = Setup { platform: &FAKE, ..Setup::default() };
    let client = Client::new(setup.clone());
    assert!(client.connect(&caller, Needs::Desktop).is_err_and(|error| error.is(ErrorType::NoDesktop)));
    let for_pages = client.connect(&caller, Needs::Either).unwrap();
    assert!(Arc::ptr_eq(&for_pages, &client.connect(&caller, Needs::Either).unwrap()));

    let desktop = Arc::new(FakeDesktop::default());
    let app = desktop.open("notes", "Window|Notes\n  Edit|Memo|value=old|editable");
    *DESKTOP.lock().unwrap() = Some(desktop);
    let connection = client.connect(&caller, Needs::Either).unwrap();
    let fill = verbs::Fill { selector: "Memo".into(), text: "new".into() };
    let target = Target { app: Some("notes".into()), ..Target::default() };
    connection.engine.perform(fill, target, &mut Session::new(caller.clone(), Default::default())).unwrap();
    assert_eq!(app.element("Memo").value.unwrap(), "new");
    assert!(Arc::ptr_eq(&connection, &client.connect(&caller, Needs::Desktop).unwrap()));

    let private = Setup { desktop: Desktop::Private, ..setup }.open(&caller, Needs::Desktop);
    assert!(private.is_err_and(|error| error.message.contains("--headless")));
}
