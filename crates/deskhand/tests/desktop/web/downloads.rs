//! A download outlives its browser, and the result says where it is.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Web, in_each_browser};
use crate::harness::{Run, TIMEOUT};
use crate::mcp::Server;

const PAGE: &str = r#"<title>Files</title>
    <a href=/report.csv>Report</a> <a href=/slow.bin download>Slow</a> <a href=/paper.pdf>Paper</a>
    <a href=/cut.bin>Cut</a> <a href=/endless.bin>Endless</a>
    <a href=/report.csv download onclick="event.preventDefault()">Prevented</a>
    <button onclick="Object.assign(document.createElement('a'),
        {href: window.URL.createObjectURL(new Blob(['made'])), download: '../made.txt'}).click()">Make</button>"#;

/// Serves the page, and as any other path an attachment that holds its own name. Gives its address.
fn serve_files() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|it| drop(std::thread::spawn(move || answer(it))))
    });
    address
}

fn answer(mut stream: TcpStream) -> Option<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let name = head.first()?.split(' ').nth(1)?.trim_start_matches('/');
    let attachment = format!("\r\nContent-Disposition: attachment; filename={name}");
    let (kind, body) = match name {
        "" | "favicon.ico" => ("text/html".to_owned(), PAGE.to_owned()),
        "paper.pdf" => (format!("application/pdf{attachment}"), name.to_owned()),
        "cut.bin" | "endless.bin" => (format!("application/octet-stream{attachment}"), "x".repeat(100_000)),
        _ => (format!("application/octet-stream{attachment}"), name.to_owned()),
    };
    // Longer than a page takes to count as at rest.
    let lag = || {
        std::thread::sleep(Duration::from_millis(if matches!(name, "slow.bin" | "cut.bin") {
            1_000
        } else {
            0
        }))
    };
    let length = body.len() + usize::from(matches!(name, "cut.bin" | "endless.bin"));
    lag();
    let (start, rest) = body.split_at(body.len() / 2);
    write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {length}\r\nContent-Type: {kind}\r\n\r\n{start}").ok()?;
    lag();
    stream.write_all(rest.as_bytes()).ok()?;
    if name == "endless.bin" {
        BufReader::new(&stream).lines().next();
    }
    Some(())
}

/// The name and content of the one download in a result.
#[track_caller]
fn downloaded(result: &Value) -> [String; 2] {
    let [path] = &result["downloads"].as_array().unwrap_or_else(|| panic!("{result}"))[..] else {
        panic!("{result}")
    };
    let path = Path::new(path.as_str().unwrap());
    [path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(path).unwrap()]
}

in_each_browser!(each_kind_of_download_is_kept);

fn each_kind_of_download_is_kept(browser: &'static str) {
    let (web, site) = (Web::new(browser, &[]), serve_files());
    let folder = web.sandbox.state().join("downloads");
    let act = |args: &[&str]| {
        let result = web.json(args);
        assert_eq!(result["warnings"], json!([]), "{result}");
        result
    };
    act(&["navigate", &site]);
    assert!(web.ok(&["click", "Report"]).ends_with(&format!("downloaded {}/report.csv\n", folder.display())));
    assert_eq!(downloaded(&act(&["click", "Report"])), ["report (2).csv", "report.csv"]);
    assert_eq!(downloaded(&act(&["click", "Slow"])), ["slow.bin"; 2]);
    assert_eq!(downloaded(&act(&["click", "Paper"])), ["paper.pdf"; 2]);
    assert_eq!(downloaded(&act(&["click", "Make"]))[1], "made");
    assert_eq!(downloaded(&act(&["navigate", &format!("{site}/direct.zip")])), ["direct.zip"; 2]);
    assert_eq!(act(&["click", "Prevented"])["downloads"], Value::Null);
    act(&["assert", "Button#Never", "--gone"]);

    let unfinished = web.json(&["click", "Endless", "--timeout", "8000"]);
    assert!(unfinished["warnings"].to_string().contains("endless.bin\\\" has not finished"), "{unfinished}");
    // WebKit takes a file that its server breaks off for a whole one.
    if browser != "webkit" {
        let cut = web.json(&["click", "Cut"]);
        assert!(
            cut["warnings"].to_string().contains("cut.bin\\\" was not kept") && cut["downloads"].is_null(),
            "{cut}"
        );
    }
    web.ok(&["close"]);
    assert_eq!((web.profiles(), fs::read_dir(&folder).unwrap().count()), (0, 6));
    assert_eq!(fs::read_to_string(folder.join("report.csv")).unwrap(), "report.csv");
}

in_each_browser!(a_flows_last_step_keeps_its_download);

fn a_flows_last_step_keeps_its_download(browser: &'static str) {
    let web = Web::new(browser, &[]);
    let steps =
        json!([{"action": "navigate", "url": serve_files()}, {"action": "click", "selector": "Slow"}]);
    web.sandbox
        .write("flow.json", json!({"backend": "web", "timeoutSeconds": 0, "steps": steps}).to_string());
    assert_eq!(downloaded(&web.json(&["run", "flow.json", "--headless"])["steps"][1]), ["slow.bin"; 2]);
    assert_eq!(web.profiles(), 0);
}

#[test]
fn an_agent_and_a_reader_of_the_report_are_given_the_path() {
    let web = Web::new("chromium", &[]);
    let steps =
        json!([{"action": "navigate", "url": serve_files()}, {"action": "click", "selector": "Report"}]);
    let flow = json!({"backend": "web", "timeoutSeconds": 0, "steps": steps});
    let mut server = Server::start(&mut web.deskhand(&["mcp", "--timeout", TIMEOUT]));
    assert_eq!(downloaded(&server.call("act", json!({"steps": steps}))["steps"][1])[0], "report.csv");
    assert_eq!(downloaded(&server.call("run_flow", json!({"flow": flow}))["steps"][1])[0], "report (2).csv");

    web.sandbox.write("flow.json", flow.to_string());
    let lines = Run::of(&mut web.deskhand(&["run", "flow.json", "--html", "page.html"])).ok();
    assert!(lines.contains("downloads/report (3).csv"), "{lines}");
    assert!(fs::read_to_string(web.sandbox.path("page.html")).unwrap().contains("report (3).csv"));
}

#[test]
fn the_library_is_given_the_path() {
    crate::library::in_a_sandbox("web::downloads::the_library_is_given_the_path", || {
        let page =
            deskhand::Desktop::for_web().open_page(deskhand::Browser::Chromium, &serve_files()).unwrap();
        let action = page.with_timeout(crate::harness::PATIENCE).locate("Report").click().unwrap();
        drop(page);
        assert_eq!(fs::read_to_string(&action.downloads[0]).unwrap(), "report.csv");
    });
}
