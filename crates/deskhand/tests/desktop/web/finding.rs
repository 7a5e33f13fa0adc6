//! Which element is clicked, and whether a read or a proof of absence covers the whole of a page.

use serde_json::json;

use super::{Web, in_each_browser};

fn lists_are_clicked_and_read_whole(browser: &'static str) {
    let web = Web::new(browser, &[]);
    web.open("/web/lists.html");
    web.ok(&["click", "TreeItem#Fruit"]);
    web.ok(&["click", "ListItem#Order"]);
    assert_eq!(web.told(), ["Fruit", "Order"]);

    for row in ["Job 63", "ListItem#Job 0", "text=Job 63"] {
        web.fails(&["assert", row, "--gone", "--timeout", "0"], "not_applied", "is still there");
    }
    web.ok(&["assert", "Job 100", "--gone"]);
    web.ok(&["assert", "css=.spinner", "--gone"]);
    let rows: Vec<_> = (0..100).map(|row| [format!("Job {}", row * 37 % 100)]).collect();
    let table = web.json(&["table", "Jobs"]);
    assert_eq!((&table["rows"], &table["partial"]), (&json!(rows), &json!(null)));
    web.ok(&["click", "Position"]);
    assert_eq!(web.told().last().unwrap(), "scrolled 100");

    for read in [["sql", "SELECT count(*) FROM elements"], ["find", "ListItem#*"], ["text", "Code"]] {
        assert_eq!(web.json(&read)["partial"], true, "{read:?}");
    }
    let drawn = web.json(&["text", "Code"])["text"].as_str().unwrap().to_owned();
    web.fails(
        &["assert", "Code", "--text", &drawn, "--exact", "--timeout", "0"],
        "not_applied",
        "Only a part",
    );
    web.ok(&["assert", "Code", "--text", "three"]);

    web.ok(&["assert", "css=pre", "--text", "two  spaces\nand a break", "--exact"]);
    let folded = ["assert", "css=pre", "--text", "two spaces and a break", "--exact", "--timeout", "0"];
    web.fails(&folded, "not_applied", "which is not");
}
in_each_browser!(lists_are_clicked_and_read_whole);

#[test]
fn half_a_surrogate_pair_spoils_no_other_character() {
    let web = Web::new("chromium", &[]);
    web.open("/web/lists.html");
    let result = web.json(&["click", "Log"]).to_string();
    assert!(result.contains("half \u{fffd} whole 😀 한"), "{result}");
}
