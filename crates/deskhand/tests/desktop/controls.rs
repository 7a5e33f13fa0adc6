//! One verb for each intention, the same in GTK 3 and Qt, judged by the fixture's log.

use deskhand_backend::{Input, Windows};
use serde_json::{Value, json};

use crate::harness::{App, Desktop, TIMEOUT};

struct Controls {
    desktop: Desktop,
    app: App,
}

impl Controls {
    fn start(script: &str, variables: &[(&str, &str)]) -> Self {
        let desktop = Desktop::with_variables(variables);
        let app = desktop.fixture(script, &[]);
        Self { desktop, app }
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Value {
        self.desktop.json(&[args, &["--pid", &self.app.id(), "--timeout", TIMEOUT]].concat())
    }

    /// The action is confirmed, and the application logs this line last.
    #[track_caller]
    fn confirms(&self, args: &[&str], line: &str) {
        let result = self.run(args);
        assert_eq!(result["effect"], "confirmed", "{result}");
        self.logs(line);
    }

    #[track_caller]
    fn logs(&self, line: &str) {
        self.app.await_log(line, |log| log.last().is_some_and(|last| last == line));
    }

    #[track_caller]
    fn sends_nothing(&self, args: &[&str]) {
        let (before, result) = (self.app.log(), self.run(args));
        assert_eq!((&result["route"], &result["effect"]), (&json!("none"), &json!("confirmed")), "{result}");
        assert_eq!(self.app.log(), before);
    }

    #[track_caller]
    fn fails(&self, args: &[&str], error_type: &str) -> Value {
        self.desktop.fails(&[args, &["--pid", &self.app.id(), "--timeout", "2000"]].concat(), error_type)
    }
}

fn each_control_is_set_and_read_back(script: &str) -> Controls {
    let form = Controls::start(script, &[]);
    form.confirms(&["fill", "Edit#Name", "Zoë"], "name Zoë");
    form.confirms(&["check", "Agree"], "agree True");
    form.sends_nothing(&["check", "Agree"]);
    form.confirms(&["uncheck", "Agree"], "agree False");
    form.confirms(&["type", " 世界", "--into", "Edit#Name"], "name Zoë 世界");
    form.confirms(&["select", "RadioButton#Small", "Large"], "large True");
    form.confirms(&["select", "ComboBox#Colour", "Blue"], "colour Blue");
    form.sends_nothing(&["select", "ComboBox#Colour", "blue"]);
    form.confirms(&["fill", "Slider#Volume", "42"], "volume 42");
    form.confirms(&["fill", "Spinner#Count", "7"], "count 7");
    form.confirms(&["select", "Pages", "Second"], "page 1");
    form.confirms(&["expand", "Fruit"], "expanded");
    form.sends_nothing(&["expand", "Fruit"]);
    form.confirms(&["collapse", "Fruit"], "collapsed");
    form.run(&["menu", "View > Zoom > Larger"]);
    form.logs("larger");
    form.run(&["click", "Option 37"]);
    form.logs("Option 37");

    assert_eq!(form.fails(&["fill", "Edit#Code", "12345"], "not_applied")["found"], "123");
    assert_eq!(form.fails(&["check", "Stuck"], "not_applied")["found"], "unchecked");
    form.fails(&["fill", "Slider#Volume", "101"], "invalid_parameter");
    form.fails(&["check", "Button#Save"], "pattern_not_supported");
    let hint = form.fails(&["select", "ComboBox#Colour", "Pink"], "element_not_found")["hint"].clone();
    assert_eq!(hint, r#"It has "Red", "Green", "Blue"."#);
    assert_eq!(
        form.fails(&["menu", "View > Zoom > Huge"], "element_not_found")["hint"],
        r#"The menu has "Larger"."#
    );
    assert_eq!(form.app.log().last().unwrap(), "Option 37");
    form.run(&["click", "Save"]);
    form.logs("save");

    form.run(&["reveal", "Row 4321"]);
    form.run(&["click", "Row 4321"]);
    form.logs("Rows Row 4321");
    let table = form.run(&["table", "Rows", "--range", "A4999:B6000"]);
    assert_eq!(table["columns"], json!(["Row", "Twice"]));
    assert_eq!(table["rows"], json!([["Row 4999", "=9998"], ["Row 5000", "=10000"]]));
    form
}

#[test]
fn each_gtk_control_is_set_and_read_back() {
    let form = each_control_is_set_and_read_back("controls_gtk.py");
    form.confirms(&["expand", "More"], "more True");
    form.run(&["drag", "Card", "Tray"]);
    form.logs("dropped card");
}

#[test]
fn each_qt_control_is_set_and_read_back() {
    let form = each_control_is_set_and_read_back("controls_qt.py");
    form.run(&["assert", "HeaderItem#Folder"]);
    form.run(&["assert", "HeaderItem#Unseen", "--gone"]);
}

#[test]
fn clicks_land_at_scale_two() {
    let form = Controls::start("controls_gtk.py", &[("GDK_SCALE", "2")]);
    form.desktop.tool("xdotool", &["windowmove", &form.app.window.id.0.to_string(), "130", "70"]);
    form.desktop.window(|window| window.bounds.x >= 100 && window.bounds.y < 100);
    form.confirms(&["check", "Agree"], "agree True");
    form.confirms(&["select", "ComboBox#Colour", "Green"], "colour Green");
    form.confirms(&["select", "Rows", "Row 3"], "Rows Row 3");
}

#[test]
fn a_form_is_filled_in_the_background_while_another_window_keeps_the_focus() {
    let form = Controls::start("controls_gtk.py", &[]);
    let other = form.desktop.fixture("input_log.py", &["In front"]);
    form.desktop.await_focus(&other.window);
    let pointer = form.desktop.display.pointer().unwrap();

    form.confirms(&["--background", "fill", "Edit#Name", "Grüße 🙂"], "name Grüße 🙂");
    form.confirms(&["--background", "check", "Agree"], "agree True");
    form.confirms(&["--background", "check", "Large"], "large True");
    form.confirms(&["--background", "select", "ComboBox#Colour", "Green"], "colour Green");
    form.confirms(&["--background", "fill", "Spinner#Count", "3"], "count 3");
    form.confirms(&["--background", "select", "Pages", "Second"], "page 1");
    form.confirms(&["--background", "expand", "Fruit"], "expanded");
    form.run(&["--background", "menu", "View > Zoom > Larger"]);
    form.logs("larger");
    form.run(&["--background", "reveal", "Option 30"]);
    assert_eq!(form.run(&["--background", "click", "Save"])["route"], "accessibility");
    form.logs("save");
    form.fails(&["--background", "press", "Tab"], "pattern_not_supported");

    assert_eq!(form.desktop.display.pointer().unwrap(), pointer);
    assert_eq!(form.desktop.display.focused().unwrap().unwrap().id, other.window.id);
    assert_eq!(other.log().iter().filter(|line| line.starts_with("key")).count(), 0);
}

#[test]
fn a_gtk_field_keeps_the_focus_while_menus_are_chosen_in_the_background() {
    let form = Controls::start("controls_gtk.py", &[]);
    form.confirms(&["fill", "Edit#Name", "Ada"], "name Ada");
    form.run(&["--background", "menu", "View > Zoom > Larger"]);
    form.logs("larger");
    form.confirms(&["type", " King"], "name Ada King");
}

#[test]
fn a_menu_that_was_opened_in_vain_gives_the_keys_back() {
    for script in ["controls_gtk.py", "controls_qt.py"] {
        let form = Controls::start(script, &[]);
        form.confirms(&["fill", "Edit#Name", "Ada"], "name Ada");
        form.run(&["menu", "View > Zoom > Larger", "--state"]);
        form.confirms(&["type", " King"], "name Ada King");
        form.fails(&["menu", "View > Nowhere"], "element_not_found");
        form.confirms(&["type", "!"], "name Ada King!");
    }
}

#[test]
fn blank_space_is_scrolled_through_and_a_window_s_own_buttons_are_no_fault() {
    let form = Controls::start("sparse.py", &[]);
    form.logs("shows nothing");
    form.confirms(&["--background", "reveal", "Lower"], "shows Lower");
    form.confirms(&["--background", "reveal", "Upper"], "shows Upper");

    let findings = form.desktop.run(&["a11y-check", "--pid", &form.app.id()]).exits(1).stdout;
    assert!(findings.lines().count() == 1 && findings.contains("Mouse only"), "{findings}");
}

#[test]
fn a_slip_is_named_and_nothing_is_sent_or_saved() {
    let form = Controls::start("sparse.py", &[]);
    form.logs("shows nothing");
    let before = form.app.log();
    let hint = |args: &[&str], error_type| form.fails(args, error_type)["hint"].as_str().unwrap().to_owned();
    assert!(hint(&["click", "Button \"Close\""], "element_not_found").ends_with("write Button#Close."));
    assert!(
        form.run(&["assert", "Button:Close", "--gone"])["warnings"][0].to_string().contains("Button#Close")
    );
    assert!(hint(&["select", "Button#Close", "x"], "pattern_not_supported").contains("combo box"));
    assert!(hint(&["assert", "Button#Close", "--text", " "], "invalid_parameter").contains("exact"));
    form.fails(&["scroll", "down", "--amount", "10001"], "invalid_parameter");
    form.fails(&["screenshot", "-o", "flow.json"], "invalid_parameter");
    form.run(&["screenshot", "-o", "dry.png", "--dry-run"]);
    assert!(!form.desktop.path("flow.json").exists() && !form.desktop.path("dry.png").exists());

    let close = form.run(&["find", "Button#Close"])["elements"][0]["ref"].as_str().unwrap().to_owned();
    let other = form.desktop.fixture("input_log.py", &["Other"]);
    form.desktop.fails(&["assert", &close, "--gone", "--pid", &other.id()], "invalid_parameter");
    form.desktop.fails(&["text", &close, "--pid", &other.id()], "invalid_parameter");
    form.desktop.fails(&["snapshot", "--app", ""], "invalid_parameter");
    assert_eq!(form.app.log(), before);
}

#[test]
fn a_row_that_shows_only_its_edge_is_scrolled_further_before_the_click() {
    let desktop = Desktop::start();
    let app = desktop.fixture("tiles.py", &[]);
    desktop.ok(&["click", "Tile 3", "--pid", &app.id(), "--timeout", TIMEOUT]);
    let press = crate::harness::eventually("the press", || app.log().pop());
    let (row, depth) = press.split_once(' ').unwrap();
    assert!(row == "3" && depth.parse::<u32>().unwrap() >= 30, "{press}");
}
