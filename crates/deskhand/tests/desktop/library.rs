//! The library's API and its examples, judged by the fixture's log and a saved file.

use std::path::Path;

use deskhand::{Browser, Desktop, ErrorType, Flow, verbs};

use crate::harness::{DESKHAND, PATIENCE, PYTHON, PageServer, Run, Sandbox, eventually, fixture_path};

const INSIDE: &str = "DESKHAND_TEST_INSIDE";

/// The library reads its process's environment, so the test runs itself again inside a sandbox.
pub fn in_a_sandbox(test: &str, work: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return work();
    }
    let sandbox = Sandbox::new();
    let mut again = sandbox.command(std::env::current_exe().unwrap());
    again.args(["--exact", test]).env(INSIDE, "1").env("FIXTURE_LOG", sandbox.path("log"));
    assert!(Run::of(&mut again).ok().contains("1 passed"));
}

#[test]
fn a_program_locates_acts_and_runs_a_flow() {
    in_a_sandbox("library::a_program_locates_acts_and_runs_a_flow", || {
        let logs = |line: &str| {
            eventually(line, || {
                std::fs::read_to_string("log").ok().filter(|log| log.ends_with(&format!("{line}\n")))
            })
        };
        assert_eq!(Desktop::current().err().unwrap().kind(), ErrorType::NoDesktop);
        let desktop = Desktop::private().unwrap();
        desktop.launch(PYTHON, &[fixture_path("controls_gtk.py").to_str().unwrap()]).unwrap();
        assert_eq!(desktop.windows().unwrap()[0].title, "Controls");
        let form = desktop.attach("Controls").unwrap().with_timeout(PATIENCE);

        form.keep_secret("Zoë's secret");
        let filled = form.locate("Edit#Name").fill("Zoë's secret").unwrap();
        assert!(filled.confirmed && !format!("{filled:?}{}", form.snapshot().unwrap()).contains("Zoë"));
        logs("name Zoë's secret");
        form.locate("Edit#Name").fill("").unwrap();
        form.locate("Edit#Name").focus().unwrap();
        form.run(verbs::Press { keys: "a, b".into(), repeat: 2, ..Default::default() }).unwrap();
        logs("name abab");
        desktop.set_clipboard("kept").unwrap();
        form.locate("Edit#Name").select_text("ba").unwrap();
        assert_eq!(form.locate("Edit#Name").selected_text().unwrap(), "ba");
        assert!(form.locate("Edit#Name").paste("bc").unwrap().confirmed);
        logs("name abcb");
        assert_eq!(desktop.clipboard().unwrap(), "kept");
        assert_eq!(form.sql("SELECT value FROM elements WHERE value LIKE 'ab%'").unwrap().rows, [["abcb"]]);
        let agree = form.in_background().locate("Agree");
        std::thread::spawn(move || agree.check().unwrap()).join().unwrap();
        logs("agree True");
        let found = form.locate("Agree").elements().unwrap().remove(0);
        assert!(found.role == "CheckBox" && found.states.contains(&"checked".to_owned()), "{found:?}");
        let missed = form.with_timeout(Default::default()).locate("Button#Sve").click().unwrap_err();
        assert_eq!((missed.kind(), missed.candidates()[0]), (ErrorType::ElementNotFound, "Button#Save"));

        let flow = r#"{"targetApp": "Controls", "steps": [{"action": "click", "selector": "{{it}}", "timeoutMs": 90000}]}"#;
        assert_eq!(desktop.run(&Flow::from_json(flow)).unwrap_err().kind(), ErrorType::InvalidParameter);
        let report =
            desktop.run(&Flow::from_json(flow).with_variable("it", "Save").with_report_dir("out")).unwrap();
        assert!(report.passed() && report.path().exists(), "{report}");
        logs("save");
        let absent = r#"{"targetApp": "Controls", "steps": [{"action": "assert_not_exists", "selector": "Edit[value={{v}}]", "timeoutMs": 700}]}"#;
        form.locate("Edit#Name").fill("a][nth=2").unwrap();
        let with = |flow: &str, value| desktop.run(&Flow::from_json(flow).with_variable("v", value));
        assert_eq!(with(absent, "a][nth=2").unwrap().error_kind(), Some(ErrorType::NotApplied));
        assert!(with(absent, "").unwrap_err().to_string().contains("is empty"));
        let slip = with(&absent.replace("timeoutMs", "timeout"), "a").unwrap_err();
        assert!(slip.to_string().contains("Did you mean \"timeoutMs\"?"), "{slip}");

        let attachment = form.serve_folder_with("profiles", |_| None).unwrap();
        eventually("the folder", || {
            std::fs::read_to_string("profiles/is_active").ok().filter(|it| it.contains(".a11y"))
        });
        let rival = form.serve_folder("profiles").unwrap();
        eventually("the refusal", || (!rival.is_running()).then_some(()));
        assert!(rival.stop().is_err() && attachment.stop().is_ok());
    });
}

#[test]
fn a_program_drives_a_page_with_no_desktop() {
    in_a_sandbox("library::a_program_drives_a_page_with_no_desktop", || {
        let server = PageServer::start(&[(
            "/",
            r#"<form action="/sent"><input name="q" aria-label="Word"><button>Go</button>"#,
        )]);
        let page =
            Desktop::for_web().open_page(Browser::Chromium, &server.url("/")).unwrap().with_timeout(PATIENCE);
        page.locate("Edit#Word").fill("tree").unwrap();
        page.locate("Button#Go").click().unwrap();
        server.await_request("/sent?q=tree");
    });
}

#[test]
fn the_examples_run() {
    let sandbox = Sandbox::new();
    let example = |name: &str| {
        let program = Path::new(DESKHAND).with_file_name("examples").join(name);
        assert!(program.exists(), "`cargo build --examples` makes {}", program.display());
        sandbox.command(program)
    };
    assert!(Run::of(example("write_a_note").arg("note.txt")).ok().contains("confirmed: true"));
    assert_eq!(std::fs::read_to_string(sandbox.path("note.txt")).unwrap(), "Grüße from Rust");
    let flow = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/linux/galculator.json");
    assert!(Run::of(example("run_a_flow").arg(flow)).ok().contains("report.json"));
}

#[test]
fn a_crash_is_an_error() {
    in_a_sandbox("library::a_crash_is_an_error", || {
        let (desktop, script) = (Desktop::private().unwrap(), fixture_path("ledger.py"));
        let ledger =
            desktop.launch(PYTHON, &[script.to_str().unwrap(), "Ledger"]).unwrap().with_timeout(PATIENCE);
        let crash = ledger.locate("Button#Crash").click().unwrap_err();
        assert!(crash.to_string().contains("SIGABRT"), "{crash}");
        assert_eq!([crash.kind(), ledger.snapshot().unwrap_err().kind()], [ErrorType::AppCrashed; 2]);
    });
}
