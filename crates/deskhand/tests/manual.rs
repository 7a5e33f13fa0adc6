//! What the manual shows is true: its commands parse, its flows and configs are valid, and its links lead somewhere.
//! `desktop/manual.rs` runs its sessions.

#[path = "support/pages.rs"]
mod pages;

use std::fs;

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
                let own =
                    words.iter().take_while(|word| !["|", ">", "&", "&&", "\\"].contains(&word.as_str()));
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

/// As GitHub names a heading.
fn anchor_of(line: &str) -> String {
    let title = line.strip_prefix('#').unwrap_or_default().trim_start_matches('#').trim().to_lowercase();
    title.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c)).collect::<String>().replace(' ', "-")
}
