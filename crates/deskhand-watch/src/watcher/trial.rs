//! Tries a rule once against the desktop as it is, and sends nothing.

use std::collections::BTreeSet;
use std::path::Path;

use deskhand_backend::Cancel;
use deskhand_base::{ErrorType, Rect, Result, Role};
use deskhand_engine::guard::kill_switch;
use deskhand_engine::{Engine, Home, Observe};
use deskhand_os::Caller;
use deskhand_protocol::{Target, verbs};
use jiff::Timestamp;
use serde::Serialize;

use super::new_session;
use super::status::{StatusFiles, watchers};
use crate::config::Source;
use crate::config::edit::read_rule;
use crate::matching::guardrails::{Conditions, Hold};
use crate::matching::{name_of, scope_for};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    /// The elements that the rule would act on: at most one for each window.
    pub matches: Vec<TrialMatch>,
    /// Reasons why matches may be missing.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TrialMatch {
    pub app: String,
    pub pid: u32,
    pub window_title: String,
    pub control_type: Role,
    pub name: String,
    pub bounds: Option<Rect>,
    /// Empty if the rule would fire now.
    pub held_by: Vec<Hold>,
}

/// The rule need not be saved. The settings come from `config`, and the counters from its running watcher.
pub fn try_rule(engine: &Engine, caller: &Caller, config: &Path, rule: &serde_json::Value) -> Result<Trial> {
    let reading = read_rule(rule);
    let rule = reading.value.ok_or_else(|| {
        let errors = reading.faults.iter().filter(|fault| fault.is_error());
        let errors: Vec<_> = errors.map(|fault| format!("{} {}", fault.message, fault.hint)).collect();
        ErrorType::InvalidParameter.because(errors.join(" ").trim())
    })?;
    let home = Home::of(caller);
    let set = Source::new(config, &home).load()?;
    let session = || new_session(caller, &set, &Cancel::default());
    let windows = engine.perform(verbs::Windows {}, Target::default(), &mut session())?.windows;
    let id = StatusFiles::id_of(config, &engine.about().display);
    let watcher = watchers(&home).into_iter().find(|state| state.id == id);
    let counts = watcher.as_ref().and_then(|state| state.rules.iter().find(|known| known.key == rule.key));
    let last = counts.and_then(|counts| counts.last_triggered).or(rule.last_triggered);

    let mut trial = Trial::default();
    let pids: BTreeSet<_> =
        windows.iter().filter(|info| rule.is_for(info)).map(|info| info.window.pid).collect();
    if pids.is_empty() {
        let warning = "No open window of an allowed process fits its targetApp and windowTitle.";
        trial.warnings.push(warning.into());
    }
    for pid in pids {
        let observe =
            Observe::new(Target { pid: Some(pid), ..Target::default() }, scope_for([&rule].into_iter()));
        let seen = engine.observe(&observe, &mut session());
        trial.warnings.extend(seen.as_ref().err().map(|error| format!("pid {pid}: {error}")));
        let Ok(Some(seen)) = seen else { continue };
        for found in rule.find(&seen) {
            let window = found.window.as_ref().map(|window| window.id);
            let now = Conditions {
                settings: &set.settings,
                is_stopped: kill_switch::check(&home).is_err(),
                has_focus: windows.iter().any(|info| info.focused && Some(info.window.id) == window),
                executions: counts.map_or(0, |counts| counts.executions),
                since_last: last.and_then(|last| Timestamp::now().duration_since(last).try_into().ok()),
                is_dry_run: watcher.as_ref().is_some_and(|state| state.dry_run),
            };
            trial.matches.push(TrialMatch {
                app: seen.process.name.clone(),
                pid,
                held_by: rule.holds(&found, &seen, &now),
                control_type: found.element.role,
                name: name_of(&found.element).to_owned(),
                bounds: found.element.bounds,
                window_title: found.title,
            });
        }
    }
    Ok(trial)
}
