//! Trees written as indented text, for tests of logic that needs no application.

use deskhand_base::{Rect, Role};

use crate::{Element, NodeId, Patterns, States, Tree, TreeBuilder};

/// One element a line, two spaces a level: `Edit|name|value=x|label=y|id=z|at=0,0,80,20|focused|Scroll`.
/// The element on line N gets `NodeId(N)`.
///
/// # Panics
/// On a line that it cannot read.
pub fn tree(lines: &str) -> Tree {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut builder = TreeBuilder::default();
    let mut open: Vec<(usize, NodeId)> = Vec::new();
    for line in lines.lines().filter(|line| !line.trim().is_empty()) {
        open.retain(|&(level, _)| level < indent(line));
        let id = builder.add(open.last().map(|&(_, id)| id), element(line.trim_start()));
        open.push((indent(line), id));
    }
    builder.finish()
}

fn element(line: &str) -> Element {
    let mut parts = line.split('|');
    let role = parts.next().and_then(|name| Role::ALL.iter().find(|role| role.name() == name));
    let mut element = Element::new(*role.expect("a role"), parts.next().unwrap_or_default());
    for part in parts {
        match part.split_once('=') {
            Some(("value", value)) => element.value = Some(value.into()),
            Some(("label", label)) => element.label = label.into(),
            Some(("id", id)) => element.automation_id = id.into(),
            Some(("at", numbers)) => {
                let n: Vec<i32> = numbers.split(',').map(|n| n.parse().expect("a number")).collect();
                element.bounds = Some(Rect::new(n[0], n[1], n[2], n[3]));
            }
            _ => match Patterns::from_name(part) {
                Some(pattern) => element.patterns |= pattern,
                None => element.states |= States::from_name(&part.to_uppercase()).expect("a state"),
            },
        }
    }
    element
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(0xde5c), failure_persistence: None, ..Config::default() }
}
