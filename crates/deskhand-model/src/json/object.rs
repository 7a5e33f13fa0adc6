//! An object's keys: any letter case, none twice, and none unknown without a word.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use super::fault::{Severity, excerpt};
use super::value::Value;
use super::{fold, nearest};

/// What one kind of object may hold.
pub struct Keys {
    pub known: &'static [&'static str],
    /// Keys that restrict what deskhand does, each with where it belongs. Ignoring one would drop a guard, so a
    /// near miss of it is an error, and so is the key itself in an object that does not know it.
    pub guards: &'static [(&'static str, &'static str)],
}

pub struct Object<'t> {
    value: Value<'t>,
    members: Vec<(&'static str, &'t ast::Value<'t>)>,
}

impl<'t> Object<'t> {
    pub(super) fn new(
        value: Value<'t>,
        object: &'t ast::Object<'t>,
        keys: &Keys,
        advice: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let mut this = Self { value, members: Vec::new() };
        for property in &object.properties {
            let (name, offset) = (property.name.as_str(), property.name.start());
            match find(name, keys.known) {
                Some(key) if this.members.iter().any(|&(seen, _)| seen == key) => {
                    let message =
                        format!("The key \"{key}\" is a duplicate, so it is unclear which value is meant.");
                    this.value.report(Severity::Error, offset, message, "Keep one.".into());
                }
                Some(key) => this.members.push((key, &property.value)),
                None => this.report_unknown(name, offset, keys, advice),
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

    fn report_unknown(
        &self,
        name: &str,
        offset: usize,
        keys: &Keys,
        advice: &dyn Fn(&str) -> Option<String>,
    ) {
        let guards = keys.guards.iter().map(|&(guard, _)| guard);
        let near_a_guard = nearest(name, guards.clone()).is_some();
        if !near_a_guard && !self.value.source.faults.lists_more_warnings() {
            return;
        }
        let meant = nearest(name, guards.chain(keys.known.iter().copied()));
        let (advice, name) = (advice(name), excerpt(name));
        let (severity, message, hint) = match keys.guards.iter().find(|&&(guard, _)| Some(guard) == meant) {
            Some(&(guard, place)) => {
                let hint = match keys.known.contains(&guard) {
                    true => format!("Did you mean \"{guard}\"?"),
                    false => format!("\"{guard}\" belongs {place}."),
                };
                (Severity::Error, format!("Unknown key {name}: ignoring it could turn a guard off."), hint)
            }
            None => {
                let hint = advice.or(meant.map(|key| format!("Did you mean \"{key}\"?"))).unwrap_or_default();
                (Severity::Warning, format!("Unknown key {name} is ignored."), hint)
            }
        };
        self.value.report(severity, offset, message, hint);
    }
}

fn find(name: &str, known: &[&'static str]) -> Option<&'static str> {
    let spelt = |name: &str| known.iter().copied().find(|key| key.eq_ignore_ascii_case(name));
    spelt(name).or_else(|| spelt(&fold(name)))
}
