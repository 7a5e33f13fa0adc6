//! Widget libraries from npm, each widget with its one obvious verb. A page tells the server each change of its state.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Web;
use crate::harness::{Run, within_patience};

/// Shorter than usual, since a page goes on after each fault.
const TIMEOUT: &str = "30000";
const TELLING_TIME: Duration = Duration::from_secs(15);

/// A command, and the last thing that the page tells because of it. With `""` it must tell nothing, and with `"!"`
/// the command must fail too.
type Case = (&'static [&'static str], &'static str);

const MUI: &[Case] = &[
    (&["fill", "Edit#Name", "Grace"], "Name=Grace"),
    (&["fill", "Edit#Notes", "one\ntwo"], "Notes=one\ntwo"),
    (&["select", "ComboBox#Country", "Niger"], "Country=Niger"),
    (&["select", "ComboBox#Country", "Niger"], ""),
    (&["select", "ComboBox#Country", "Peru", "--timeout", "4000"], "!"),
    (&["select", "ComboBox#Room", "Room 250"], "Room=Room 250"),
    (&["select", "ComboBox#Markets", "Niger", "Norway"], "Markets=Niger,Norway"),
    (&["select", "ComboBox#Origin", "Niger"], "Origin=Niger"),
    (&["select", "ComboBox#Port", "Lima"], "Port=Lima"),
    (&["select", "ComboBox#Tags", "Norway", "Peru"], "Tags=Norway,Peru"),
    (&["check", "Gift"], "Gift=true"),
    (&["check", "Alerts"], "Alerts=true"),
    (&["select", "Shipping", "Air"], "Shipping=Air"),
    (&["fill", "Slider#Volume", "75"], "Volume=75"),
    (&["check", "RadioButton#4 Stars"], "Rating=4"),
    (&["select", "Tab#Pages", "Two"], "Tab=Two"),
    (&["check", "Bold"], "Bold=true"),
    (&["expand", "Button#Details"], "Details=true"),
    (&["menu", "Actions > Archive"], "Menu=Archive"),
    (&["expand", "TreeItem#Music"], "Open=music"),
    (&["select", "Tree#Files", "Song"], "File=song"),
    (&["collapse", "TreeItem#Music"], "Open="),
    (&["click", "Delete"], "Dialog=true"),
    (&["click", "Keep"], "Dialog=false"),
];

const RADIX: &[Case] = &[
    (&["select", "Country", "Niger"], "Country=Niger"),
    (&["select", "Country", "Atlantis", "--timeout", "4000"], "!"),
    (&["select", "Room", "Room 250"], "Room=Room 250"),
    (&["check", "Gift"], "Gift=true"),
    (&["check", "Alerts"], "Alerts=true"),
    (&["select", "Shipping", "Air"], "Shipping=Air"),
    (&["fill", "Volume", "75"], "Volume=75"),
    (&["fill", "Level", "60"], "Level=60"),
    (&["select", "Pages", "Two"], "Tab=Two"),
    (&["check", "Bold"], "Bold=true"),
    (&["expand", "Details"], "Section=details"),
    (&["menu", "Actions > Share > Mail"], "Actions=Mail"),
    (&["menu", "Actions > Ruler"], "Ruler=true"),
    (&["menu", "Edit > Share > Copy"], "Edit=Copy"),
    (&["menu", "Share > Mail", "--on", "Parcel"], "Parcel=Mail"),
    (&["click", "Delete"], "Dialog=true"),
    (&["select", "Reason", "Wrong"], "Reason=Wrong"),
    (&["click", "Keep"], "Dialog=false"),
];

const ANTD: &[Case] = &[
    (&["fill", "Edit#Name", "Grace"], "Name=Grace"),
    (&["fill", "Spinner#Seats", "14"], "Seats=14"),
    (&["select", "ComboBox#Country", "Niger"], "Country=niger"),
    (&["select", "ComboBox#Room", "Room 40"], "Room=room 40"),
    (&["select", "ComboBox#Office", "Room 250"], "Office=room 250"),
    (&["select", "ComboBox#Office", "Attic", "--timeout", "4000"], "!"),
    (&["select", "ComboBox#Markets", "Niger", "Norway"], "Markets=niger,norway"),
    (&["select", "ComboBox#Port", "Lima"], "Port=Lima"),
    (&["fill", "Due", "2030-12-31"], "Due=2030-12-31"),
    (&["check", "Gift"], "Gift=true"),
    (&["check", "Alerts"], "Alerts=true"),
    (&["select", "Shipping", "Air"], "Shipping=Air"),
    (&["select", "Period", "Week"], "Period=Week"),
    (&["fill", "Volume", "75"], "Volume=75"),
    (&["select", "Tab#*", "Two"], "Tab=Two"),
    (&["expand", "Button#Details"], "Section=details"),
    (&["menu", "Actions > Share > By mail"], "Actions=mail"),
    (&["menu", "File > Share > By mail"], "File=mail"),
    (&["expand", "TreeItem#Music"], "Open=Music"),
    (&["select", "Tree#*", "In Music"], "Chosen=in Music"),
    (&["check", "CheckBox#Select current page"], "Rows=Bolt,Nut"),
];

const JQUERY: &[Case] = &[
    (&["select", "ComboBox#*", "Niger"], "Country=Niger"),
    (&["select", "Edit#Port", "Lima"], "Port=Lima"),
    (&["fill", "Spinner#Seats", "14"], "Seats=14"),
    (&["check", "Gift"], "Gift=true"),
    (&["check", "Air"], "Shipping=Air"),
    (&["press", "Right", "--repeat", "5", "--into", "Custom#ui-slider-handle"], "Volume=35"),
    (&["select", "TabItem#One", "Two"], "Tab=Two"),
    (&["expand", "TabItem#Details"], "Section=Details"),
    (&["menu", "Share > By mail"], "Menu=By mail"),
    (&["drag", "Red", "Blue"], "Order=Green,Blue,Red,Grey"),
    (&["drag", "Grey", "Green"], "Order=Grey,Green,Blue,Red"),
    (&["drag", "Parcel", "Van"], "Van=Parcel"),
    (&["click", "Delete"], "Dialog=true"),
    (&["click", "Keep"], "Dialog=false"),
    (&["fill", "Edit#Due", "12/31/2030"], "Due=12/31/2030"),
];

const PICKERS: &[Case] = &[
    (&["select", "ComboBox#Origin", "Niger"], "Origin=Niger"),
    (&["select", "ComboBox#Markets", "Niger", "Peru"], "Markets=Niger,Peru"),
    (&["select", "ComboBox#Suppliers", "Niger", "Peru"], "Suppliers=Niger,Peru"),
    (&["select", "ComboBox#Branches", "Niger", "Peru"], "Branches=Niger,Peru"),
    (&["select", "ComboBox#Branches", "Niger", "Norway"], "Branches=Niger,Norway"),
    (&["fill", "Edit#Due", "2031-03-04", "--timeout", "4000"], "!"),
    (&["fill", "Edit#Due", "2030-03-04"], "Due=2030-03-04"),
];

const GRID: &[Case] = &[
    (&["fill", "Bin 2", "Top shelf"], "Part 2 bin=Top shelf"),
    (&["fill", "Cell[row=\"Part 3\"][column=Count]", "7"], "Part 3 count=7"),
    (&["fill", "Part 4", "Other", "--timeout", "4000"], "!"),
    (&["select", "Cell[row=\"Part 4\"][column=Country]", "Norway"], "Part 4 country=Norway"),
    (&["check", "Cell[row=\"Part 5\"][column=Sold]"], "Part 5 sold=true"),
    (&["check", "CheckBox[row=\"Part 6\"][nth=1]"], "Selected=Part 6"),
    (&["fill", "Cell[row=\"Part 300\"][column=Bin]", "Cellar"], "Part 300 bin=Cellar"),
    (&["click", "HeaderItem#Count"], "Sort=count"),
    (&["fill", "Edit#Part Filter Input", "Part 25"], "Shown=11"),
];

const LISTS: &[Case] = &[
    (&["select", "Country", "Niger"], "Country=Niger"),
    (&["select", "Country", "Niger"], ""),
    (&["select", "Origin", "Norway"], "Origin=Norway"),
    (&["select", "Markets", "Niger", "Norway"], "Markets=Niger,Norway"),
    (&["select", "Port", "Lima"], "Port=Lima"),
    (&["drag", "Mon", "Wed"], "Days=Tue,Wed,Mon,Thu"),
    (&["drag", "Red", "Blue"], "Colours=Green,Blue,Red,Grey"),
    (&["drag", "Grey", "Green"], "Colours=Grey,Green,Blue,Red"),
    (&["drag", "Parcel", "Van"], "Van=parcel 7"),
];

const CODE: &str = "if (a) {\n    b[\"c\"]\n}";
const EDITORS: &[Case] = &[
    (&["assert", "CodeMirror 5", "--text", "line 399"], ""),
    (&["type", " end", "--into", "CodeMirror 5"], "CodeMirror 5=LINES end"),
    (&["fill", "CodeMirror 5", CODE], "CodeMirror 5=if (a) {\n    b[\"c\"]\n}"),
    (&["assert", "CodeMirror 6", "--text", "line 399"], ""),
    (&["type", " end", "--into", "CodeMirror 6"], "CodeMirror 6=LINES end"),
    (&["type", "cut", "--into", "CodeMirror 6", "--background"], "!"),
    (&["fill", "CodeMirror 6", CODE], "CodeMirror 6=if (a) {\n    b[\"c\"]\n}"),
    (&["assert", "Monaco", "--text", "line 399"], ""),
    (&["type", " end", "--into", "Monaco"], "Monaco=LINES end"),
    (&["fill", "Monaco", CODE], "Monaco=if (a) {\n    b[\"c\"]\n}"),
    (&["select-text", "Monaco", "b[\"c\"]"], ""),
    (&["type", "d"], "Monaco=if (a) {\n    d\n}"),
    (&["fill", "Monaco", ""], "Monaco="),
    (&["type", " again", "--into", "ProseMirror"], "ProseMirror=Dear Ada,\nThanks again"),
    (&["fill", "ProseMirror", "One\n\nTwo"], "ProseMirror=One\n\nTwo"),
    (&["fill", "ProseMirror", "Three"], "ProseMirror=Three"),
    (&["type", " again", "--into", "Quill"], "Quill=Dear Ada,\nThanks again"),
    (&["fill", "Quill", "One\n\nTwo"], "Quill=One\n\nTwo"),
    (&["fill", "Quill", "Three"], "Quill=Three"),
];

/// Nothing leads from the page to a Monaco that is bundled as a module, so only the lines in view can be read.
const BUNDLED_MONACO: &[Case] = &[
    (&["assert", "Monaco", "--text", "line 399", "--timeout", "500"], "!"),
    (&["type", " end", "--into", "Monaco"], "Monaco=LINES end"),
    (&["fill", "Monaco", CODE], "Monaco=if (a) {\n    b[\"c\"]\n}"),
];

const PLUGINS: &[Case] = &[
    (&["fill", "Edit#Due", "2030-04-09"], "Due=2030-04-09"),
    (&["fill", "Edit#Due", "2029-11-30"], "Due=2029-11-30"),
    (&["fill", "Edit#Due", "2030-06-25", "--timeout", "15000"], "!"),
    (&["fill", "Gain", "37"], "Gain=37"),
    (&["check", "TreeItem#Apple"], "Fruit=Apple"),
    (&["check", "TreeItem#Fruit"], "Fruit=Apple,Pear"),
    (&["check", "TreeItem#Pear"], ""),
    (&["uncheck", "TreeItem#Apple"], "Fruit=Pear"),
    (&["check", "TreeItem#Pecan"], "Nuts=Pecan"),
    (&["uncheck", "TreeItem#Pecan"], "Nuts="),
    (&["fill", "Ada", "Grace"], "Payer=Grace"),
    (&["select", "Chile", "Niger"], "Country=Niger"),
    (&["select", "Niger", "Atlantis", "--timeout", "4000"], "!"),
    (&["check", "css=.tabulator-cell[tabulator-field=Paid]"], "Paid=true"),
    (&["uncheck", "css=.tabulator-cell[tabulator-field=Paid]"], "Paid=false"),
    (&["assert", "Edit#Ace", "--text", "line 399"], ""),
    (&["type", " end", "--into", "Edit#Ace"], "Ace=LINES end"),
    (&["fill", "Edit#Ace", CODE], "Ace=if (a) {\n    b[\"c\"]\n}"),
];

fn open(browser: &'static str, page: &str) -> Web {
    let folder =
        PathBuf::from(std::env::var_os("DESKHAND_TEST_WIDGETS").expect("`cargo xtask widgets` sets this"));
    let bundle = folder.join(page.split('?').next().unwrap());
    let style = fs::read_to_string(bundle.with_extension("page.css")).unwrap_or_default();
    let html = format!(
        "<!doctype html><title>Widgets</title><style>{style}</style><body><script src=/page.js></script>"
    );
    let script = fs::read_to_string(bundle.with_extension("page.js")).unwrap();
    let web = Web::new(browser, &[("/", &html), ("/page.js", &script)]);
    web.open(&format!("/?{page}"));
    web
}

fn check(browser: &'static str, page: &str, cases: &[Case]) {
    let web = open(browser, page);
    let mut faults = Vec::new();
    for &(command, expected) in cases {
        let before = web.told().len();
        let timeout = if command.contains(&"--timeout") { &[][..] } else { &["--timeout", TIMEOUT] };
        let run = Run::of(&mut web.deskhand(&[command, timeout].concat()));
        let widget = expected.split_inclusive('=').next().filter(|widget| widget.ends_with('='));
        // Some widgets tell of a change after a pause.
        if widget.is_some() && run.status == 0 {
            let started = Instant::now();
            let has_told = || web.told()[before..].last().is_some_and(|last| last == expected);
            within_patience(|| (has_told() || started.elapsed() > TELLING_TIME).then_some(()));
        }
        let mut earlier = web.told();
        let mut told = earlier.split_off(before);
        // A field may repeat its state when the focus leaves.
        told.retain(|it| it == expected || !earlier.contains(it));
        let is_right = match widget {
            Some(widget) => {
                told.last().is_some_and(|it| it == expected) && told.iter().all(|it| it.starts_with(widget))
            }
            None => told.is_empty(),
        };
        if !is_right || (run.status == 0) == (expected == "!") {
            faults.push(format!("{command:?} should tell {expected:?}, and told {told:?}\n{run}"));
        }
    }
    assert!(faults.is_empty(), "{} of {} cases:\n{}", faults.len(), cases.len(), faults.join("\n"));
}

macro_rules! pages {
    ($($name:ident: $page:literal, $cases:ident;)*) => {$(
        mod $name {
            #[test]
            #[ignore = "a sweep: `cargo xtask widgets` runs it"]
            fn chromium() {
                super::check("chromium", $page, super::$cases);
            }

            #[test]
            #[ignore = "a sweep: `cargo xtask widgets` runs it"]
            fn firefox() {
                super::check("firefox", $page, super::$cases);
            }
        }
    )*};
}

pages! {
    mui: "mui", MUI;
    radix: "radix", RADIX;
    ant_design: "antd", ANTD;
    jquery_ui: "jquery", JQUERY;
    choices_tom_select_shoelace_and_flatpickr: "pickers", PICKERS;
    jstree_tabulator_ace_and_others: "plugins", PLUGINS;
    ag_grid: "grid", GRID;
    react_select_and_sortables: "lists", LISTS;
    editors: "editors", EDITORS;
    bundled_monaco: "editors?bundled", BUNDLED_MONACO;
}
