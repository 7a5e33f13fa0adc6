//! An action returns early only when the application has nothing more to do. The call log says when it did.

use super::*;
use crate::harness::PageServer;

const IDLE: &str = "the application is idle";

fn on_late(steps: Vec<Value>) -> Value {
    json!({"targetApp": "Late", "steps": steps})
}

#[test]
fn a_click_that_nothing_answers_does_not_wait_for_an_answer() {
    let desktop = Desktop::start();
    let _app = desktop.fixture("late_answers.py", &["qt"]);
    // On a busy machine, the wait for one click may be over before the application has fallen idle.
    for button in ["Button#Nothing", "Button#Pool"] {
        let report = run(&desktop, &on_late(vec![click(button); 6]), 0);
        assert!(report["steps"].to_string().contains(IDLE), "{report:#}");
    }
}

#[test]
fn an_answer_from_a_timer_a_thread_a_child_or_the_network_is_awaited() {
    for toolkit in ["gtk", "qt"] {
        let desktop = Desktop::start();
        let app = desktop.fixture("late_answers.py", &[toolkit]);
        for way in ["Timer", "Kernel", "Thread", "Condition", "Child", "Network"] {
            let clicked = desktop.json(&["click", way, "--pid", &app.id(), "--timeout", TIMEOUT]);
            let saw_answer = clicked["changes"].to_string().contains(&format!("Answered by {way}"));
            assert!(saw_answer || !clicked["diagnostics"].to_string().contains(IDLE), "{clicked:#}");
            if way != "Network" {
                app.await_line(&format!("answered {way}"));
            }
        }
    }
}

#[test]
fn a_process_that_has_ended_is_not_waited_for() {
    let desktop = Desktop::start();
    let mut ended = Command::new("true").spawn().unwrap();
    ended.wait().unwrap();
    let closed =
        desktop.fails(&["close", "--pid", &ended.id().to_string(), "--timeout", TIMEOUT], "window_not_found");
    assert_eq!(closed["diagnostics"]["retryCount"], 0);
}

#[test]
fn a_browser_is_read_only_when_its_page_has_described_what_a_click_did() {
    let page = r#"<title>Slow</title><button id=reverse>Reverse</button><div id=rows></div><script>
        for (let n = 0; n < 300; n++) rows.insertAdjacentHTML("beforeend", `<p><button>Pick ${n}</button>`);
        rows.onclick = ({target}) => fetch(`/picked?${target.textContent.slice(5)}.`);
        reverse.onclick = () => {
            document.title = "Reversed";
            rows.append(...[...rows.children].reverse());
            requestAnimationFrame(() => { for (const end = Date.now() + 600; Date.now() < end; ); });
        };</script>"#;
    let (desktop, server) = (Desktop::start(), PageServer::start(&[("/", page)]));
    let app = desktop.chromium(&server.url("/"));
    let run =
        |arguments: &[&str]| desktop.ok(&[arguments, &["--pid", &app.id(), "--timeout", TIMEOUT]].concat());
    run(&["wait", "Button#Pick 299"]);
    run(&["click", "Button#Reverse"]);
    run(&["click", "Button#Pick 0"]);
    assert_eq!(server.await_request("/picked").path, "/picked?0.");
}
