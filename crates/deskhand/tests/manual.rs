//! What the manual shows is true: its commands parse, its flows and configs are valid, and its links lead somewhere.
//! `desktop/manual.rs` runs its sessions.

#[path = "support/pages.rs"]
mod pages;

use std::fs;
use std::path::Path;

use deskhand_engine::Home;
use deskhand_engine::config::Config;
use pages::Page;

#[test]
fn every_command_parses() {
    let mut count = 0;
    for page in Page::all() {
        for line in page.blocks().iter().flat_map(|block| block.text.lines()) {
            let line = line.trim_start().trim_start_matches("$ ").trim_start_matches("- ");
            let line = line.trim_start_matches("run: ");
            if line.starts_with("deskhand ") {
                let words = shlex::split(&pages::without_expressions(line)).unwrap();
                let own = words
                    .iter()
                    .take_while(|word| !["|", "<", ">", ">>", "&", "&&", "\\"].contains(&word.as_str()));
                if let Err(error) = deskhand::cli::check_arguments(own) {
                    panic!("{}: {line}\n{error}", page.name);
                }
                count += 1;
            }
        }
    }
    assert!(count > 20, "only {count} commands were found");
}

#[test]
fn every_flow_and_config_is_valid() {
    let (mut flows, mut configs) = (0, 0);
    for page in Page::all() {
        for block in page.blocks().iter().filter(|block| block.language == "json") {
            let json: serde_json::Value = serde_json::from_str(&block.text)
                .unwrap_or_else(|error| panic!("{}: {error}\n{}", page.name, block.text));
            if json["steps"].is_array() && json["result"].is_null() {
                let mut faults = deskhand_flow::validate(block.text.as_bytes());
                faults.retain(|fault| {
                    fault.is_error()
                        || !["no value", "not checked"].iter().any(|it| fault.message().contains(it))
                });
                assert!(faults.is_empty(), "{}: {faults:?}", page.name);
                flows += 1;
            } else if ["settings", "agentSettings", "rules"].iter().any(|key| !json[key].is_null()) {
                let folder = tempfile::tempdir().unwrap();
                let home = Home::at(folder.path().to_owned());
                fs::write(home.config_file(), &block.text).unwrap();
                let config = Config::load(&home).unwrap_or_else(|error| panic!("{}: {error}", page.name));
                assert!(config.warnings.is_empty(), "{}: {:?}", page.name, config.warnings);
                configs += 1;
            }
        }
    }
    assert!(flows >= 2 && configs >= 2, "only {flows} flows and {configs} configs were found");
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = Page::all();
    let mut broken = Vec::new();
    for page in &pages {
        let prose = page.prose();
        let targets = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor =
                || fs::read_to_string(&path).unwrap().lines().any(|line| anchor_of(line) == anchor);
            if !path.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {target}", page.name));
            }
        }
        if page.name.starts_with("docs/") && !pages[0].text.contains(&format!("]({})", page.name)) {
            broken.push(format!("README.md does not list {}", page.name));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_page_of_verbs_is_up_to_date() {
    let mut script = std::process::Command::new("/usr/bin/python3");
    script.arg("-B").arg(pages::checkout().join("python/verbs_page.py")).arg(env!("CARGO_BIN_EXE_deskhand"));
    let output = script.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let is_current = output.stdout == Page::named("docs/verbs.md").text.as_bytes();
    assert!(is_current, "docs/verbs.md is out of date: run `cargo xtask schemas`");
}

#[test]
fn every_message_that_troubleshooting_quotes_is_in_the_source() {
    let crates = fs::read_dir(pages::checkout().join("crates")).unwrap();
    let source: String = crates.map(|entry| source_in(&entry.unwrap().path().join("src"))).collect();
    // A backslash at the end of a line continues a string.
    let source: String = source.split("\\\n").map(str::trim_start).collect();
    let blocks = Page::named("docs/troubleshooting.md").blocks();
    let messages: Vec<_> =
        blocks.iter().filter(|block| block.language == "text").flat_map(|block| block.text.lines()).collect();
    assert!(messages.len() > 20, "only {} messages were found", messages.len());
    // `…` stands for a part that varies.
    let has = |line: &str, message: &str| {
        message
            .split('…')
            .map(str::trim)
            .try_fold(line, |rest, part| Some(&rest[rest.find(part)? + part.len()..]))
            .is_some()
    };
    let missing: Vec<_> =
        messages.iter().filter(|message| !source.lines().any(|line| has(line, message))).collect();
    assert!(missing.is_empty(), "{missing:#?}");
}

fn source_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source_in(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

/// As GitHub names a heading.
fn anchor_of(line: &str) -> String {
    let title = line.strip_prefix('#').unwrap_or_default().trim_start_matches('#').trim().to_lowercase();
    title.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c)).collect::<String>().replace(' ', "-")
}
