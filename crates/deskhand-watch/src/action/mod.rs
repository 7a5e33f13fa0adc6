//! Actions other than input: scripts, plugins and notifications. Each receives screen text only as data.

pub mod notify;
pub mod plugin;
mod process;
pub mod script;

use deskhand_base::text::{self, excerpt};
use deskhand_base::{Rect, Role};
use deskhand_engine::Observation;
use deskhand_tree::WindowId;
use serde::Serialize;

pub use self::process::Runner;
use crate::config::Rule;
use crate::matching::{Found, name_of};

const RAISE_LIMIT: &str = "To allow longer, raise its own \"timeoutMs\" or settings.defaultScriptTimeoutMs.";
/// The limit for each text from the screen.
const TEXT_CHARS: usize = 4_096;

/// One match, as scripts, plugins and webhooks get it.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub schema_version: u32,
    pub rule_id: String,
    pub rule_name: String,
    pub action: &'static str,
    pub matched_text: String,
    pub control_type: Role,
    pub automation_id: String,
    pub bounding_rect: Option<Rect>,
    pub window_title: String,
    pub window_id: Option<WindowId>,
    pub process_name: String,
    pub pid: u32,
    /// Local time, with its offset.
    pub trigger_time: String,
}

impl Facts {
    pub fn of(rule: &Rule, found: &Found, seen: &Observation) -> Self {
        let cut = |whole: &str| text::cut(whole, TEXT_CHARS).to_owned();
        Self {
            schema_version: 1,
            rule_id: rule.key.clone(),
            rule_name: rule.name.clone(),
            action: rule.action.name(),
            matched_text: cut(name_of(&found.element)),
            control_type: found.element.role,
            automation_id: cut(&found.element.automation_id),
            bounding_rect: found.element.bounds,
            window_title: cut(&found.title),
            window_id: found.window.as_ref().map(|window| window.id),
            process_name: seen.process.name.clone(),
            pid: seen.process.pid,
            trigger_time: jiff::ZonedDateTime::now().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
        }
    }

    /// The placeholders of a message, which are also the variables of a script.
    pub fn named(&self) -> [(&'static str, &str); 6] {
        [
            ("RuleName", &self.rule_name),
            ("MatchedText", &self.matched_text),
            ("WindowTitle", &self.window_title),
            ("ProcessName", &self.process_name),
            ("TriggerTime", &self.trigger_time),
            ("Action", self.action),
        ]
    }

    /// Fills the placeholders in one pass, so that a placeholder in screen text is not expanded.
    pub fn fill(&self, template: &str) -> String {
        let mut pieces = template.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = piece.split_once('}').and_then(|(wanted, rest)| {
                let (_, value) =
                    self.named().into_iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
                Some([value, rest])
            });
            filled.extend(known.unwrap_or(["{", piece]));
        }
        filled
    }

    /// Such as `"Accept": Click on Button "OK" in "Update"`.
    pub fn summary(&self) -> String {
        let [rule, name, title] =
            [&self.rule_name, &self.matched_text, &self.window_title].map(|text| excerpt(text, 80));
        format!("{rule}: {} on {} {name} in {title}", self.action, self.control_type)
    }
}
