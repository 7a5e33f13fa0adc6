use super::{Web, in_each_browser};

fn editors_lose_nothing_and_claim_nothing_false(browser: &'static str) {
    let pages = [
        ("/", include_str!("../../fixtures/web/editors.html")),
        ("/witness.js", include_str!("../../fixtures/web/witness.js")),
    ];
    let web = Web::new(browser, &pages);
    web.open("/");
    web.fails(&["type", "00", "--into", "Edit#Code", "--timeout", "2000"], "not_applied", "holds \"00\"");
    web.fails(&["fill", "--background", "Edit#Code", "123"], "not_applied", "at most 2");
    assert_eq!(web.json(&["type", "--background", " more", "--into", "Edit#Rich"])["effect"], "confirmed");
    for editor in ["Edit#Long", "Edit#Catcher"] {
        web.fails(&["type", "--background", "x", "--into", editor], "pattern_not_supported", "keyboard");
        web.fails(&["fill", "--background", editor, "x"], "pattern_not_supported", "keyboard");
    }
    assert_eq!(web.json(&["fill", "Edit#Lines", "one\n\ntwo "])["effect"], "confirmed");
    web.ok(&["fill", "ComboBox#Port", "Lima"]);
    // The second time the field holds the text, and shows no suggestions.
    for _ in 0..2 {
        assert_eq!(web.json(&["select", "ComboBox#Port", "Lima"])["effect"], "confirmed");
    }
    web.ok(&["click", "Button#Tell"]);
    assert_eq!(web.told(), ["00|Lima|<b>Head</b> and body more|1234|"]);
}
in_each_browser!(editors_lose_nothing_and_claim_nothing_false);
