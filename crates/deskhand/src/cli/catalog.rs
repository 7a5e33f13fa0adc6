//! What the arguments' own definitions cannot say: each subcommand's section of the help, the common options that
//! mean something to it, and its examples.

use std::sync::LazyLock;

use deskhand_protocol::{Access, Definition, Kind};

use super::options::Common::{self, *};

#[derive(Clone, Copy)]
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
const OWN_SECTIONS: &[(&str, &[Entry])] = &[
    ("Start here", &[
        entry("doctor", &[Json, Timeout], &["doctor", "doctor --self-test --report"]),
        entry("init", &[Json, DryRun], &["init", "init tests/flows"]),
        entry("guide", &[], &["guide", "guide --skill > SKILL.md"]),
    ]),
    ("Flows", &[
        entry("run", ALL, &["run first-flow.json --headless", "run flows --jobs 2 --junit results.xml --var user=Ada"]),
        entry("validate", &[Json], &["validate flows"]),
        entry("record", &[App, Process, Json, Timeout], &["record -o note.json -- mousepad", "record -o note.json --app mousepad"]),
        entry("reports", &[Json, DryRun], &["reports", "reports show --html last.html", "reports prune --older-than 30d"]),
        entry("schema", &[], &["schema flow > flow.schema.json", "schema verbs"]),
    ]),
    ("Agents and automation", &[
        entry("mcp", &[App, Process, Browser, Timeout, Background, DryRun], &["mcp --print-config claude", "mcp --headless"]),
        entry("agent", ALL, &[r#"agent "Add 12 and 30 in the calculator""#]),
        entry("serve", &[Timeout, Background, DryRun], &["serve --headless"]),
        entry("webdriver", &[Json, Timeout, Background], &["webdriver", "webdriver --headless --max-sessions 4 --print-config grid"]),
        entry("attach", ON_THE_DESKTOP, &["attach", "attach --app mousepad --no-frame"]),
        entry("watch", ON_THE_DESKTOP, &["watch rules.json --dry-run", "watch --changes mousepad"]),
        entry("timeline", &[App, Json, DryRun], &["timeline --follow", "timeline --picture 12 -o change.png"]),
        entry("panel", ALL, &["panel", "panel --port 8080 --no-open"]),
    ]),
    ("deskhand itself", &[
        entry("stop", &[Json], &[]),
        entry("reset", &[Json, DryRun], &[]),
        entry("daemon", &[Json, DryRun], &[]),
        entry("desktop", &[Json], &["desktop start work --screen 1920x1080", "desktop view work", "desktop stop work", "desktop -- bash", "desktop --home settings -- ./my-tests.sh"]),
        entry("wayland", &[Json, DryRun], &["wayland install", "wayland remove"]),
        entry("completions", &[], &["completions bash > ~/.local/share/bash-completion/completions/deskhand"]),
    ]),
];

/// The verbs' sections come after the first.
pub static SECTIONS: LazyLock<Vec<(&str, Vec<Entry>)>> = LazyLock::new(|| {
    let verbs: Vec<_> = Definition::all().collect();
    let verbs = verbs.chunk_by(|one, other| one.section == other.section);
    let mut sections: Vec<_> =
        OWN_SECTIONS.iter().map(|(title, entries)| (*title, entries.to_vec())).collect();
    sections
        .splice(1..1, verbs.map(|verbs| (verbs[0].section, verbs.iter().copied().map(verb_entry).collect())));
    sections
});

fn verb_entry(verb: &'static Definition) -> Entry {
    let uses: &[Common] = match (verb.takes_target, verb.access != Access::Reads || verb.takes(Kind::File)) {
        (true, true) => ALL,
        (true, false) => LOOKS,
        (false, true) => &[Json, Timeout, Background, DryRun],
        (false, false) => &[Json],
    };
    entry(verb.name, uses, Vec::from_iter(verb.examples.iter().map(String::as_str)).leak())
}

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.iter().flat_map(|(_, entries)| entries.iter())
}

pub fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|entry| entry.name == name)
}
