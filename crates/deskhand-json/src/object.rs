//! An object's keys. They match in any letter case, and duplicate and unknown keys are reported.

use deskhand_base::text::{fold_key, is_note, nearest};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use crate::fault::{Severity, excerpt};
use crate::value::Value;

const NOTE_HINT: &str = "Remove it, or begin it with _ to keep it as a note.";

/// The keys that one kind of object may hold.
pub struct Keys {
    pub known: &'static [&'static str],
    /// Keys that restrict what deskhand does, each with where it belongs. Ignoring one would disable a guard, so
    /// misspelling one is an error, and so is using one in the wrong object.
    pub guards: &'static [(&'static str, &'static str)],
}

pub struct Object<'t> {
    value: Value<'t>,
    keys: &'t Keys,
    members: Vec<(&'static str, &'t ast::Value<'t>)>,
    /// Each name with its offset.
    unknown: Vec<(&'t str, usize)>,
}

impl<'t> Object<'t> {
    pub(super) fn new(value: Value<'t>, object: &'t ast::Object<'t>, keys: &'t Keys) -> Self {
        let mut this = Self { value, keys, members: Vec::new(), unknown: Vec::new() };
        for property in object.properties.iter().filter(|property| !is_note(property.name.as_str())) {
            let (name, offset) = (property.name.as_str(), property.name.start());
            match find(name, keys.known) {
                Some(key) if this.members.iter().any(|&(seen, _)| seen == key) => {
                    let message =
                        format!("The key \"{key}\" is a duplicate, so it is unclear which value is meant.");
                    this.value.report(Severity::Error, offset, message, "Keep one.".into());
                }
                Some(key) => this.members.push((key, &property.value)),
                None => this.unknown.push((name, offset)),
            }
        }
        this
    }

    /// `null` means absent.
    pub fn get(&self, key: &str) -> Option<Value<'t>> {
        let &(key, node) = self.members.iter().find(|&&(name, _)| name == key)?;
        (!matches!(node, ast::Value::NullKeyword(_))).then(|| Value { node, key, ..self.value.clone() })
    }

    /// The object as a whole, for a fault that belongs to none of its members.
    pub fn whole(&self) -> &Value<'t> {
        &self.value
    }

    /// Reports each unknown key with `severity`, or as an error if it resembles a guard's key.
    /// `advice` may give a better hint than the nearest known key.
    pub fn report_unknown(&self, severity: Severity, advice: &dyn Fn(&str) -> Option<String>) {
        let Keys { known, guards } = self.keys;
        let guard_names = || guards.iter().map(|&(guard, _)| guard);
        for &(name, offset) in &self.unknown {
            if !self.value.source.faults.lists_more(severity) && nearest(name, guard_names()).is_none() {
                continue;
            }
            let meant = nearest(name, guard_names().chain(known.iter().copied()));
            let suggestion = meant.map(|key| format!("Did you mean \"{key}\"?"));
            let quoted = excerpt(name);
            let (severity, message, hint) = match guards.iter().find(|&&(guard, _)| Some(guard) == meant) {
                Some(&(guard, place)) => (
                    Severity::Error,
                    format!("Unknown key {quoted}: ignoring it could turn a guard off."),
                    if known.contains(&guard) {
                        suggestion
                    } else {
                        Some(format!("\"{guard}\" belongs {place}."))
                    },
                ),
                None => {
                    let fate = if severity == Severity::Warning { " is ignored" } else { "" };
                    (severity, format!("Unknown key {quoted}{fate}."), advice(name).or(suggestion))
                }
            };
            self.value.report(severity, offset, message, hint.unwrap_or_else(|| NOTE_HINT.into()));
        }
    }
}

fn find(name: &str, known: &[&'static str]) -> Option<&'static str> {
    let spelt = |name: &str| known.iter().copied().find(|key| key.eq_ignore_ascii_case(name));
    spelt(name).or_else(|| spelt(&fold_key(name)))
}
