//! Guardrails: the checks that can stop a rule from acting on an element that it has matched.

use std::collections::BTreeSet;
use std::time::Duration;

use deskhand_backend::{Window, WindowKind};
use deskhand_base::limits;
use deskhand_base::text::{excerpt, fold};
use deskhand_engine::{Observation, PendingEffect};
use deskhand_tree::{Element, Node, NodeId, Tree};
use serde::Serialize;

use super::{Found, name_of, nodes_near, texts_of};
use crate::config::{Action, Rule, Settings};

const UNREAD: &str = "the text near it cannot all be read";

/// Each is serialized as the config key that sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Guardrail {
    /// The rule is switched off, or its kind of action is.
    Enabled,
    KillSwitch,
    TimeWindow,
    AlertIfContains,
    RequireFocus,
    MaxExecutionsPerSession,
    CooldownSeconds,
    DryRun,
    ConfirmBeforeAction,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hold {
    pub guardrail: Guardrail,
    pub reason: String,
}

impl Hold {
    /// Whether an alert text was actually found, as opposed to the nearby text being unreadable.
    pub(crate) fn is_alarm(&self) -> bool {
        self.guardrail == Guardrail::AlertIfContains && self.reason != UNREAD
    }
}

/// The guardrails' inputs other than the tree.
pub struct Conditions<'a> {
    pub settings: &'a Settings,
    pub is_stopped: bool,
    pub has_focus: bool,
    pub executions: u32,
    pub since_last: Option<Duration>,
    pub is_dry_run: bool,
}

impl Rule {
    /// Returns every guardrail that holds the rule back. Dry run and confirmation come last, so that they are reported
    /// only for an action that would otherwise run.
    pub fn holds(&self, found: &Found, seen: &Observation, now: &Conditions<'_>) -> Vec<Hold> {
        use Guardrail::*;
        let when = |holds: bool, reason: &str| holds.then(|| reason.to_owned());
        let unread = || {
            let is_partial = seen.is_building || seen.tree.is_cut();
            when(is_partial && !self.alert_texts.is_empty(), UNREAD)
        };
        let limit = self.most_executions.filter(|&most| now.executions >= most);
        let cooldown = self.cooldown_left(now.since_last).map(|left| left.as_secs_f64());
        let reasons = [
            (Enabled, when(!self.is_on, "the rule is switched off")),
            (Enabled, now.settings.forbids(&self.action).map(str::to_owned)),
            (KillSwitch, when(now.is_stopped, "the kill switch is latched")),
            (TimeWindow, self.out_of_hours()),
            (AlertIfContains, self.alert_reason(&seen.tree, &found.peers).or_else(unread)),
            (RequireFocus, when(self.require_focus && !now.has_focus, "its window does not have the focus")),
            (MaxExecutionsPerSession, limit.map(|most| format!("it has reached its limit of {most}"))),
            (CooldownSeconds, cooldown.map(|left| format!("its cooldown has {left:.1} s to go"))),
            (DryRun, when(self.dry_run || now.is_dry_run, "this is a dry run")),
            (ConfirmBeforeAction, when(self.confirm, "it asks first")),
        ];
        let hold = |(guardrail, reason): (_, Option<_>)| Some(Hold { guardrail, reason: reason? });
        reasons.into_iter().filter_map(hold).collect()
    }

    pub fn cooldown_left(&self, since_last: Option<Duration>) -> Option<Duration> {
        Some(self.cooldown.saturating_sub(since_last?)).filter(|left| !left.is_zero())
    }

    pub fn out_of_hours(&self) -> Option<String> {
        let closed = self.time_window.filter(|window| !window.contains(jiff::ZonedDateTime::now().time()));
        closed.map(|window| format!("the time is outside {window}"))
    }

    /// Reports the first alert text near any of the matches, or that nearby text is cut or masked and could hide one.
    pub fn alert_reason(&self, tree: &Tree, matches: &[NodeId]) -> Option<String> {
        if self.alert_texts.is_empty() {
            return None;
        }
        let near: Vec<&Node> = matches.iter().flat_map(|&id| nodes_near(tree, id, true)).collect();
        let texts: BTreeSet<_> = near.iter().flat_map(|node| texts_of(node)).map(fold).collect();
        let alarming = self.alert_texts.iter().find(|alarming| {
            let alarming = fold(alarming);
            texts.iter().any(|text| text.contains(&alarming))
        });
        let is_cut = |node: &&Node| {
            node.element.value.as_ref().is_some_and(|value| value.chars().count() >= limits::VALUE_CHARS)
        };
        // A masked secret may itself be an alert text.
        let is_masked = || texts.iter().any(|text| text.contains(Element::MASK));
        let unread = || (near.iter().any(is_cut) || is_masked()).then(|| UNREAD.to_owned());
        alarming.map(|text| format!("{} is near it", excerpt(text, 80))).or_else(unread)
    }

    /// Checks the guardrails again just before each input. Otherwise a ref could resolve to the same button of the next
    /// dialog, and keys would follow the focus into that dialog.
    pub fn still_allows(&self, judged: &Found, now: &PendingEffect<'_>) -> bool {
        let Some(found) = self.find_in(now.tree, now.tree.root_of(judged.id), now.windows) else {
            return false;
        };
        let window = found.window.as_ref().map(|window| window.id);
        let strays = |receiver: &Window| Some(receiver.id) != window && receiver.kind != WindowKind::Popup;
        // The rule's own keys and scrolling change what is near.
        let is_as_confirmed =
            || now.has_sent || judged.is_scrolled_away || found.context_digest == judged.context_digest;
        (found.id, name_of(&found.element)) == (judged.id, name_of(&judged.element))
            && self.alert_reason(now.tree, &found.peers).is_none()
            && self.out_of_hours().is_none()
            && (!self.require_focus || now.has_sent || (window.is_some() && now.focused == window))
            && (!self.confirm || is_as_confirmed())
            && !(matches!(self.action, Action::SendKeys(_)) && now.receiver.is_none_or(strays))
    }
}

#[cfg(test)]
mod tests {
    use deskhand_tree::NodeId;
    use deskhand_tree::literal::tree;
    use serde_json::json;

    use crate::config::tests::rule;

    #[test]
    fn alarming_text_counts_within_200_pixels_in_the_same_window() {
        let rule = rule(json!({"alertIfContains": "rm -rf, delete"}));
        let is_held = |rest: &str| {
            rule.alert_reason(&tree(&format!("Window|Ask\n  Button|OK|at=0,0,80,30\n{rest}")), &[NodeId(2)])
                .is_some()
        };
        assert!(is_held("  Text|DELETE all?|at=280,0,900,30"));
        assert!(is_held("  Edit|Command|value=sudo rm  -rf /|at=0,230,80,30"));
        assert!(is_held("  Text|De\u{200B}lete"));
        assert!(is_held(&format!("  Edit|Script|value={}|at=0,50,80,30", "a".repeat(4_096))));
        assert!(is_held("  Pane|Script|at=0,50,80,30|Scroll\n    Text|rm -rf|at=0,900,80,30|offscreen"));
        assert!(!is_held("  Pane|Log|at=0,400,80,30|Scroll\n    Text|rm -rf|at=0,900,80,30|offscreen"));
        let page =
            tree("Document|Page|Scroll\n  Button|OK|at=0,0,80,30\n  Text|rm -rf|at=0,900,80,30|offscreen");
        assert_eq!(rule.alert_reason(&page, &[NodeId(2)]), None);
        assert!(!is_held("  Text|Delete all?|at=281,0,900,30"));
        assert!(!is_held("  Text|Delete all?|at=230,180,90,30"));
        assert!(is_held("  Text|•••••••• all?"));
        assert!(!is_held("  Edit|Key|value=••••••••|password"));
        assert!(!is_held("  MenuItem|Delete|hidden"));
        assert!(!is_held("Window|Main\n  Text|Delete|at=0,0,80,30"));
    }
}
