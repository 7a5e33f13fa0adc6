//! What goes wrong with pages and browsers, each with its own error.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::{Web, family, in_each_browser};
use crate::harness::{Run, eventually};

in_each_browser!(each_fault_has_its_own_error);

fn each_fault_has_its_own_error(browser: &'static str) {
    // It takes connections and never answers. The port of a connection's own end takes none.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(silent.local_addr().unwrap()).unwrap();
    let [silent_url, dead_url] =
        [silent.local_addr(), connection.local_addr()].map(|at| format!("http://{}/", at.unwrap()));
    let unfinished = format!(
        "<script src=/web/witness.js></script><button data-tell=early>Go</button><img src={silent_url}>"
    );
    let noisy = format!(
        "<button onclick=\"console.error('bad', 'luck'); fetch('{dead_url}').catch(() => this.textContent = 'Failed')\">Try</button>"
    );
    let web = Web::new(browser, &[("/unfinished", &unfinished), ("/noisy", &noisy)]);

    web.fails(&["snapshot"], "window_not_found", "No page is open");
    let dead = web.fails(&["navigate", &dead_url], "navigation_failed", "could not be loaded");
    assert!(dead["errorMessage"].as_str().unwrap().to_lowercase().contains("refused"), "{dead}");
    web.fails(&["navigate", &silent_url, "--timeout", "1500"], "timeout", "has not finished loading");
    web.fails(
        &["navigate", &web.server.url("/unfinished"), "--timeout", "4000"],
        "timeout",
        "has not finished loading",
    );

    web.open("/web/selectors.html");
    for selector in ["css=a[href", "css=li >", "css=a:hovering"] {
        web.fails(&["click", selector], "invalid_parameter", "is not a valid CSS selector");
    }
    let tie = web.fails(&["click", "css=.add"], "multiple_matches", "2 elements");
    assert_eq!(tie["candidates"].as_array().unwrap().len(), 2);
    web.fails(
        &["click", "testid=PAY", "--timeout", "3000"],
        "element_not_found",
        "Nothing matches testid=PAY",
    );
    web.fails(&["click", "css=button[hidden]", "--timeout", "3000"], "element_not_found", "is hidden");
    assert_eq!(web.told(), [""; 0]);

    web.open("/web/controls.html");
    web.fails(&["fill", "label=Attachment", "nothing.txt"], "invalid_parameter", "There is no file");
    web.fails(&["fill", "label=Day", "next week"], "invalid_parameter", "type date");
    if browser == "webkit" {
        web.fails(
            &["click", "Button#Twice", "--right"],
            "pattern_not_supported",
            "only with the left button",
        );
    } else {
        web.ok(&["click", "Button#Twice", "--right"]);
        assert_eq!(web.told(), ["right"]);

        web.open("/noisy");
        let mut log = [&["click", "Try"], &["wait", "Failed"]]
            .map(|args| web.json(args)["diagnostics"].to_string())
            .concat();
        eventually("both in a call log", || {
            log += &web.json(&["snapshot"])["diagnostics"].to_string();
            (log.contains(r#"console error: \"bad luck\""#)
                && log.contains(&format!(r#"request failed: \"{dead_url}"#)))
            .then_some(())
        });
    }

    let is_page = |words: &str| {
        words.contains("--type=renderer") || words.ends_with(" tab") || words.contains("WebKitWebProcess")
    };
    let pages: Vec<_> = family(web.pid()).into_iter().filter(|(_, words)| is_page(words)).collect();
    assert!(!pages.is_empty());
    for (pid, _) in pages {
        // A spare one may have ended by itself.
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_raw(pid as i32).unwrap(),
            rustix::process::Signal::KILL,
        );
    }
    web.fails(&["wait", "Button#Never"], "page_crashed", "The tab has crashed");
    web.fails(&["assert", "--title", "Never"], "page_crashed", "The tab has crashed");
    web.open("/web/frame.html?again");
    web.ok(&["click", "Send again"]);
    assert_eq!(web.told().last().unwrap(), "127.0.0.1  true");
}

#[test]
fn what_cannot_be_read_or_reached_is_no_success() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(silent.local_addr().unwrap()).unwrap();
    let (silent, dead) = (silent.local_addr().unwrap(), connection.local_addr().unwrap());
    let page = format!(
        "<script src=/web/witness.js></script><p id=state>Fine</p><pre>{}  end</pre><a href=http://{dead}/>Dead</a>
        <button onclick=\"state.textContent = 'Broken'; alert('Failed')\">Break</button>
        <button onclick=\"document.body.append(Object.assign(document.createElement('iframe'), {{src: 'http://{silent}/'}}))\">Pay</button>
        <p style='position: relative'><button data-tell=under>Under</button>
        <b style='position: absolute; inset: 0' data-tell=veil>Veil</b></p>
        <button disabled>Locked</button> <button id=restless style='position: relative'>Restless</button>
        <script>restless.animate({{left: ['0', '600px']}}, {{duration: 9000, iterations: Infinity}})</script>",
        "line\n".repeat(1_000)
    );
    let web = Web::new("chromium", &[("/page", &page)]);
    let unproved =
        |doubt| web.fails(&["wait", "Text#Error", "--gone", "--timeout", "3000"], "timeout", doubt);
    web.open("/page");
    assert!(web.ok(&["text", "css=pre"]).trim_end().ends_with("line\n  end"));
    web.fails(&["click", "Under", "--timeout", "3000"], "element_covered", "Veil");
    web.fails(&["click", "Locked", "--timeout", "3000"], "element_disabled", "is disabled");
    web.fails(&["click", "Restless", "--timeout", "3000"], "timeout", "is still moving");
    assert_eq!(web.told(), [""; 0]);
    web.ok(&["wait", "Text#Error", "--gone"]);

    web.ok(&["click", "Break"]);
    unproved("while its dialog is open");
    web.fails(&["text", "#state", "--timeout", "500"], "element_covered", "behind the modal");
    web.ok(&["click", "OK"]);
    web.ok(&["click", "Pay", "--timeout", "10000"]);
    unproved("proves nothing");
    web.open("/page");
    web.ok(&["click", "Dead"]);
    web.ok(&["wait", "text=ERR_CONNECTION_REFUSED"]);
    unproved("could not be loaded");
}

#[test]
fn a_browser_that_is_missing_or_does_not_start_says_so() {
    for (browser, words) in
        [("chromium", "Chrome or Edge"), ("firefox", "Firefox"), ("webkit", "webkit2gtk-driver")]
    {
        let web = Web::new(browser, &[]);
        let steps =
            [json!({"action": "navigate", "url": web.server.url("/sent")}), json!({"action": "snapshot"})];
        web.sandbox.write(
            "flow.json",
            json!({"backend": "web", "stopOnFailure": false, "steps": steps}).to_string(),
        );
        let run = |variable: &str, value: &str| {
            let mut command = web.deskhand(&["run", "flow.json", "--json"]);
            command.env_remove("DESKHAND_CHROMIUM").env_remove("DESKHAND_FIREFOX").env(variable, value);
            let report = Run::of(&mut command).exits(4).json();
            assert_eq!(
                [&report["steps"][0]["errorType"], &report["steps"][1]["status"]],
                ["browser_unavailable", "skipped"]
            );
            report["steps"][0].to_string()
        };
        let missing = run("PATH", web.sandbox.root().to_str().unwrap());
        assert!(missing.contains(words), "{missing}");
        let broken = run(&format!("DESKHAND_{}", browser.to_uppercase()), "/bin/ls");
        assert!(broken.contains("/bin/ls did not start") && broken.contains("--help"), "{broken}");
        assert_eq!(web.profiles(), 0);
    }
}
