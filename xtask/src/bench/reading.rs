//! The rows that only look. Each also checks what it was shown: a quick wrong answer is a failure.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::finding::Finding;
use super::peers::{self, Witnessed};
use super::process::{Timed, megabytes, timed};
use super::stage::{App, SHEET_ROWS, Scene, Stage};

const EVERYTHING: &[&str] = &["snapshot", "--all", "--fresh"];
/// Snapshots cut long names, so only this much of each is compared.
const NAME_START: usize = 100;
/// Chromium announces a change some time after it has drawn it.
const ANNOUNCING: Duration = Duration::from_millis(700);

#[rustfmt::skip]
const OPERABLE_ROLES: &[&str] = &[
    "check box", "combo box", "link", "page tab", "push button", "radio button", "slider", "spin button",
    "table column header", "text", "toggle button",
];
#[rustfmt::skip]
const LABELLED_ROLES: &[&str] = &[
    "check box", "label", "page tab", "push button", "radio button", "table cell", "table column header",
    "toggle button",
];
/// The widget factory's buttons that have a name but show only an icon.
const ICON_BUTTONS: &[&str] = &["Minimize", "Maximize", "Close", "Menu"];

pub fn full(stage: &Stage) -> Result<Vec<Finding>> {
    let reads = peers::full_reads(stage)?;
    let ours = stage.repeat(|| stage.run(EVERYTHING))?;
    let (count, theirs) = (element_count(&ours.output), reads.elements.len());
    ensure!(count >= theirs, "deskhand gave {count} elements and pyatspi {theirs}");
    let strings: HashSet<_> = ours.output.lines().flat_map(strings_of).map(|text| name_key(&text)).collect();
    // GTK 4 names what has no name after its class or kind, and leaves mnemonic marks in. deskhand drops both.
    let is_made_up =
        |name: &str| name.starts_with("Gtk") || ["MyTextView", "Tab", "Tab list"].contains(&name);
    let names = reads
        .elements
        .iter()
        .filter(|element| !is_made_up(&element.name))
        .map(|element| name_key(&element.name));
    let lacking: Vec<_> = names
        .filter(|name| {
            let plain = name.replace('_', "");
            // It also says some captions twice, which deskhand gives once.
            let is_doubled = |once: &String| plain.replace(' ', "") == once.replace(' ', "").repeat(2);
            !name.is_empty()
                && !strings.contains(name)
                && !strings.contains(&plain)
                && !strings.iter().any(is_doubled)
        })
        .collect();
    ensure!(
        lacking.is_empty(),
        "deskhand lacks {} of pyatspi's names, such as {:?}",
        lacking.len(),
        lacking.first()
    );
    let (peer, time) = reads.fastest;
    let target = match stage.scene {
        Scene::Orders => 12.0,
        Scene::Gtk4 | Scene::Qt => 10.0,
        _ => 5.0,
    };
    Ok(vec![
        Finding::faster(&ours, peer, time, target).noting(format!("{count} elements; {}", reads.summary)),
    ])
}

pub fn first(stage: &Stage) -> Result<Vec<Finding>> {
    let (peer, time) = peers::full_reads(stage)?.fastest;
    Ok(vec![Finding::faster(&first_snapshot(stage, &["Buy 3".to_owned()])?, peer, time, 40.0)])
}

pub fn again(stage: &Stage) -> Result<Vec<Finding>> {
    let (peer, time) = peers::full_reads(stage)?.fastest;
    stage.run(&["snapshot"])?;
    let ours = stage.repeat(|| {
        let before = stage.app.title()?;
        stage.app.press("F8")?;
        let title = stage.app.await_title_other_than(&before)?;
        std::thread::sleep(ANNOUNCING);
        let snapshot = stage.run(&["snapshot"])?;
        // The window's and the document's names follow the title, so the heading is sought by its role.
        let heading = format!("Text \"{}\"", title.split(" - ").next().unwrap_or_default());
        ensure!(snapshot.output.contains(&heading), "the snapshot lacks the change {heading}");
        Ok(snapshot)
    })?;
    Ok(vec![Finding::faster(&ours, peer, time, 200.0)])
}

pub fn scale(stage: &Stage) -> Result<Vec<Finding>> {
    let small = stage.repeat(|| stage.run(EVERYTHING))?.time;
    stage.stop_daemon()?;
    let larger = App::orders(5000)?;
    let large = stage.repeat(|| timed(&mut stage.deskhand_on(&larger, EVERYTHING)))?;
    ensure!(large.output.contains("\"Buy 5000\""), "the snapshot lacks the last row");
    let peak = megabytes(stage.daemon_pid()?, "VmHWM")?;
    Ok(vec![
        Finding::at_most(&large, "500 rows", small, 12.0)
            .noting(format!("{} elements", element_count(&large.output))),
        Finding::new(format!("{peak:.0} MB"), "under 100 MB", peak < 100.0).noting("the daemon's peak"),
    ])
}

pub fn calc(stage: &Stage) -> Result<Vec<Finding>> {
    let (theirs, _) = peers::cua_driver(stage)?;
    let cells: Vec<_> =
        (1..=SHEET_ROWS).flat_map(|row| (1..=5).map(move |column| format!("r{row}c{column}"))).collect();
    let ours = first_snapshot(stage, &cells)?;
    Ok(vec![
        Finding::faster(&ours, "cua-driver", theirs.time, 1.0).noting(format!("with {} cells", cells.len())),
    ])
}

pub fn size(stage: &Stage) -> Result<Vec<Finding>> {
    let theirs = peers::cua_driver(stage)?.0.output.chars().count();
    let snapshot = stage.run(&["snapshot"])?.output;
    let shown: HashSet<_> = snapshot.split_whitespace().collect();
    let places = stage.json(&["sql", "SELECT ref, x, y, w, h FROM elements"])?;
    let places = places["rows"].as_array().context("sql gave no rows")?;
    let is_shown = |element: &Witnessed| {
        let is_there = |row: &&Value| (0..4).all(|index| row[index + 1] == element.bounds[index]);
        places.iter().filter(is_there).any(|row| row[0].as_str().is_some_and(|name| shown.contains(name)))
    };
    let operable = on_screen(stage, OPERABLE_ROLES)?;
    if let Some(Witnessed { role, name, bounds, .. }) = operable.iter().find(|element| !is_shown(element)) {
        anyhow::bail!("the snapshot lacks the {role} {name:?} at {bounds:?}");
    }
    let ours = snapshot.chars().count();
    let share = 100.0 * ours as f64 / theirs as f64;
    let finding = Finding::new(format!("{ours} characters"), "at most 40%", share <= 40.0)
        .beside(format!("cua-driver {theirs}"), format!("{share:.0}%"));
    Ok(vec![finding.noting(format!("all {} operable elements are in it", operable.len()))])
}

pub fn ocr(stage: &Stage) -> Result<Vec<Finding>> {
    let mut labels = on_screen(stage, LABELLED_ROLES)?;
    labels.retain(|label| !label.name.trim().is_empty() && !ICON_BUTTONS.contains(&&*label.name));
    let read = stage.json(&["ocr"])?;
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let words: Vec<_> = items(&read["lines"]).iter().flat_map(|line| items(&line["words"])).collect();
    let squeezed = |text: &str| text.to_lowercase().replace(' ', "");
    let is_read = |label: &Witnessed| {
        let [x, y, width, height] = label.bounds;
        let is_inside = |word: &&Value| {
            let number = |name| word["boundingRect"][name].as_i64().unwrap_or(0);
            (x..x + width).contains(&(number("x") + number("width") / 2))
                && (y..y + height).contains(&(number("y") + number("height") / 2))
        };
        let text: String = words.iter().filter(is_inside).filter_map(|word| word["text"].as_str()).collect();
        squeezed(&text).contains(&squeezed(&label.name))
    };
    let missed: Vec<_> = labels.iter().filter(|label| !is_read(label)).map(|label| &label.name).collect();
    let found = labels.len() - missed.len();
    let share = 100.0 * found as f64 / labels.len() as f64;
    let finding = Finding::new(format!("{found} labels"), "97%", share >= 97.0)
        .beside(format!("the tree's {}", labels.len()), format!("{share:.0}%"));
    let missed = if missed.is_empty() { String::new() } else { format!("; missed {missed:?}") };
    Ok(vec![finding.noting(format!("in {} ms{missed}", read["durationMs"]))])
}

/// With no daemon running before it. Each snapshot must show all these texts.
fn first_snapshot(stage: &Stage, texts: &[String]) -> Result<Timed> {
    let once = || -> Result<Timed> {
        stage.stop_daemon()?;
        let snapshot = stage.run(&["snapshot"])?;
        let lacking = texts.iter().find(|text| !snapshot.output.contains(&format!("\"{text}\"")));
        ensure!(lacking.is_none(), "the snapshot lacks {lacking:?}");
        Ok(snapshot)
    };
    stage.repeat(once)
}

fn on_screen(stage: &Stage, roles: &[&str]) -> Result<Vec<Witnessed>> {
    let mut elements = peers::witness(stage)?;
    elements.retain(|element| element.showing && element.bounds[0] >= 0 && roles.contains(&&*element.role));
    ensure!(!elements.is_empty(), "pyatspi saw nothing on screen");
    Ok(elements)
}

fn element_count(snapshot: &str) -> usize {
    snapshot.lines().filter(|line| line.trim_start().starts_with(|c: char| c.is_ascii_uppercase())).count()
}

fn name_key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).take(NAME_START).collect()
}

/// The JSON strings of a line: its name, label, id and value.
fn strings_of(mut line: &str) -> Vec<String> {
    let mut strings = Vec::new();
    while let Some(start) = line.find('"') {
        let mut values = serde_json::Deserializer::from_str(&line[start..]).into_iter();
        let Some(Ok(text)) = values.next() else { break };
        strings.push(text);
        line = &line[start + values.byte_offset()..];
    }
    strings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_gives_its_elements_and_their_strings() {
        let snapshot = "Window \"a \\\"b\\\"\" e1\n  Edit e2 value=\"c\"… at 1,2 3x4\n… the tree is cut";
        assert_eq!(element_count(snapshot), 2);
        assert_eq!(snapshot.lines().flat_map(strings_of).collect::<Vec<_>>(), ["a \"b\"", "c"]);
    }
}
