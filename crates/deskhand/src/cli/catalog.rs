//! What the arguments' own definitions cannot say: each subcommand's section of the help, the common options that
//! mean something to it, and its examples.

use super::options::Common::{self, *};

pub struct Entry {
    pub name: &'static str,
    pub uses: &'static [Common],
    /// Command lines, without the program's name.
    pub examples: &'static [&'static str],
}

impl Entry {
    pub fn takes_an_application(&self) -> bool {
        self.uses.contains(&App)
    }
}

const LOOKS: &[Common] = &[App, Process, Browser, Json, Timeout];
const ALL: &[Common] = &[App, Process, Browser, Json, Timeout, Background, DryRun];
const ON_THE_DESKTOP: &[Common] = &[App, Process, Json, Timeout, Background, DryRun];

const fn entry(name: &'static str, uses: &'static [Common], examples: &'static [&'static str]) -> Entry {
    Entry { name, uses, examples }
}

#[rustfmt::skip]
pub const SECTIONS: &[(&str, &[Entry])] = &[
    ("Start here", &[
        entry("doctor", &[Json, Timeout], &[]),
        entry("init", &[Json, DryRun], &["init", "init tests/flows"]),
        entry("guide", &[], &["guide", "guide --skill > SKILL.md"]),
    ]),
    ("Applications", &[
        entry("windows", LOOKS, &["windows", "windows --app mousepad"]),
        entry("processes", &[Json], &[]),
        entry("launch", &[Json, Timeout, Background, DryRun], &["launch -- mousepad notes.txt"]),
        entry("navigate", ALL, &["navigate http://localhost:3000 --browser chromium"]),
        entry("activate", ALL, &["activate --app mousepad"]),
        entry("close", ALL, &["close --app mousepad", "close --window 0x1a00003"]),
    ]),
    ("Look", &[
        entry("snapshot", LOOKS, &["snapshot --app mousepad", "snapshot e12 --all", "snapshot --diff --app mousepad"]),
        entry("find", LOOKS, &[r#"find "Button#*" --app galculator"#, "find e12 --json"]),
        entry("text", LOOKS, &[r#"text "Edit#*" --app mousepad"#]),
        entry("table", LOOKS, &[r#"table "Table#*" --range A1:C20 --app soffice"#]),
        entry("sql", LOOKS, &[r#"sql "SELECT ref, name FROM elements WHERE role = 'Button'" --app galculator"#]),
        entry("events", LOOKS, &["events --follow --app mousepad"]),
        entry("a11y-check", LOOKS, &["a11y-check --app mousepad"]),
        entry("screenshot", ALL, &["screenshot -o editor.png --annotate --app mousepad"]),
        entry("ocr", LOOKS, &["ocr --app mousepad", "ocr --region 0,0,800,600"]),
        entry("locate", LOOKS, &[r#"locate "the red circle" --app gimp"#]),
        entry("wait", LOOKS, &[
            r#"wait "Button#Save" --app mousepad"#,
            r#"wait "Window#Save As" --gone --app mousepad"#,
            "wait --title notes.txt --timeout 20000",
        ]),
        entry("assert", LOOKS, &[r#"assert "Edit#*" --text Hello --app mousepad"#]),
    ]),
    ("Act", &[
        entry("click", ALL, &[r#"click "Button#Save" --app mousepad"#, "click e12 --right"]),
        entry("hover", ALL, &["hover e12"]),
        entry("focus", ALL, &[r#"focus "Edit#Name:" --app mousepad"#]),
        entry("check", ALL, &[r#"check "Match case" --app mousepad"#]),
        entry("uncheck", ALL, &[r#"uncheck "Match case" --app mousepad"#]),
        entry("expand", ALL, &[r#"expand "TreeItem#Documents" --app thunar"#]),
        entry("collapse", ALL, &[r#"collapse "TreeItem#Documents" --app thunar"#]),
        entry("reveal", ALL, &[r#"reveal "Row 4321" --app chromium"#]),
        entry("fill", ALL, &[
            r#"fill "Edit#Name:" notes.txt --app mousepad"#,
            r#"fill e12 "{{secret:PASSWORD}}""#,
            "fill e12 -- --starts-with-dashes",
        ]),
        entry("type", ALL, &[r#"type "Hello" --app mousepad"#, "type - --into e12 < letter.txt"]),
        entry("press", ALL, &["press Ctrl+S --app mousepad", r#"press "Down, Down, Enter" --into e12"#]),
        entry("select", ALL, &[r#"select "ComboBox#Country" Norway --app firefox"#]),
        entry("menu", ALL, &[r#"menu "File > Save As" --app mousepad"#]),
        entry("scroll", ALL, &["scroll down --app mousepad", "scroll up e12 --amount 10"]),
        entry("drag", ALL, &["drag e12 e40"]),
    ]),
    ("Flows", &[
        entry("run", ALL, &["run first-flow.json --headless", "run flows --jobs 2 --junit results.xml --var user=Ada"]),
        entry("validate", &[Json], &["validate flows"]),
        entry("record", &[App, Process, Json, Timeout], &["record -o note.json -- mousepad", "record -o note.json --app mousepad"]),
        entry("reports", &[Json, DryRun], &["reports", "reports show --html last.html", "reports prune --older-than 30d"]),
        entry("schema", &[], &["schema flow > flow.schema.json"]),
    ]),
    ("Agents and automation", &[
        entry("mcp", &[App, Process, Browser, Timeout, Background, DryRun], &["mcp --print-config claude", "mcp --headless"]),
        entry("agent", ALL, &[r#"agent "Add 12 and 30 in the calculator""#]),
        entry("attach", ON_THE_DESKTOP, &["attach", "attach --app mousepad --no-frame"]),
        entry("watch", ON_THE_DESKTOP, &["watch rules.json --dry-run", "watch --changes mousepad"]),
        entry("timeline", &[App, Json, DryRun], &["timeline --follow", "timeline --picture 12 -o change.png"]),
        entry("panel", ALL, &["panel", "panel --port 8080 --no-open"]),
    ]),
    ("deskhand itself", &[
        entry("stop", &[Json], &[]),
        entry("reset", &[Json, DryRun], &[]),
        entry("daemon", &[Json, DryRun], &[]),
        entry("desktop", &[], &["desktop -- bash", "desktop --home settings -- ./my-tests.sh"]),
        entry("completions", &[], &["completions bash > ~/.local/share/bash-completion/completions/deskhand"]),
    ]),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.iter().flat_map(|(_, entries)| entries.iter())
}

pub fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|entry| entry.name == name)
}
