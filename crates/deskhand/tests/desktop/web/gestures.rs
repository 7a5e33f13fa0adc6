use serde_json::json;

use super::{Web, in_each_browser};

fn points_selections_and_the_clipboard_work_on_a_page(browser: &'static str) {
    let pages = [
        ("/", include_str!("../../fixtures/web/gestures.html")),
        ("/witness.js", include_str!("../../fixtures/web/witness.js")),
    ];
    let web = Web::new(browser, &pages);
    let confirms = |args: &[&str]| assert_eq!(web.json(args)["effect"], "confirmed");
    web.open("/");
    web.fails(&["click", "point:9000,5"], "invalid_parameter", "off the screen");
    web.ok(&["click", "point:30,40", "--with", "Ctrl"]);
    web.ok(&["drag", "Sketch", "Sketch", "--at", "50%,50%", "--to-at", "150,70", "--with", "Shift"]);

    confirms(&["select-text", "Edit#Letter", "Ada,\nthank"]);
    let runs = web.json(&["text", "Edit#Letter", "--selection", "--format"])["runs"].take();
    assert_eq!(json!([runs[0]["text"], runs[0]["weight"], runs[1]["weight"]]), json!(["Ada", 700, 400]));
    confirms(&["select-text", "Edit#Notes", "two"]);
    web.ok(&["press", "Ctrl+C"]);
    assert_eq!(web.json(&["clipboard"])["text"], "two");
    confirms(&["paste", "2"]);
    confirms(&["clipboard", "--set", "dear "]);
    confirms(&["select-text", "Edit#Letter", "Ada", "--caret", "before"]);
    web.ok(&["press", "Ctrl+V"]);
    confirms(&["select-text", "Edit#Letter", "--lines", "4:4"]);
    web.ok(&["type", "Bo"]);
    confirms(&["select", "List#Fruit", "Apple", "Fig"]);
    web.ok(&["invoke", "Button#Tell", "invoke"]);
    let told = web.told().join("; ").replace('\u{a0}', " ");
    let wanted = "down 10,20 true; up 10,20 false; down 100,50 false; up 150,70 true; \
                  Dear 🙂 dear Ada,thank you.Bo|Bo|one 👍🏽 2\nthree|Apple|Fig";
    assert_eq!(told, wanted);
}
in_each_browser!(points_selections_and_the_clipboard_work_on_a_page);
