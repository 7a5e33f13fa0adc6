//! What holds a rule back from an element that it has matched.

use std::collections::BTreeSet;
use std::time::Duration;

use deskhand_backend::{Window, WindowKind};
use deskhand_base::text::{excerpt, fold};
use deskhand_base::{Rect, limits};
use deskhand_engine::{Observation, PendingEffect};
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree};
use serde::Serialize;

use crate::config::{Action, Rule, Settings};
use crate::matching::{Found, name_of};

const NEAR_PIXELS: f64 = 200.0;
const UNREAD: &str = "the text near it cannot all be read";

/// Spelt as the key that sets it.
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
    /// Whether alarming text was seen, and not only could not be ruled out.
    pub(crate) fn is_alarm(&self) -> bool {
        self.guardrail == Guardrail::AlertIfContains && self.reason != UNREAD
    }
}

/// What the guardrails go by, besides the tree.
pub struct Circumstances {
    pub is_stopped: bool,
    pub has_focus: bool,
    pub executions: u32,
    pub since_last: Option<Duration>,
    pub is_dry_run: bool,
}

impl Rule {
    /// All that holds it back. A dry run and the question come last, so that they speak only of what would happen.
    pub fn holds(
        &self,
        found: &Found,
        seen: &Observation,
        settings: &Settings,
        now: &Circumstances,
    ) -> Vec<Hold> {
        use Guardrail::*;
        let when = |holds: bool, reason: &str| holds.then(|| reason.to_owned());
        let unread = || {
            let is_partial = seen.is_building || seen.tree.is_cut();
            when(is_partial && !self.alert_texts.is_empty(), UNREAD)
        };
        let reasons = [
            (Enabled, when(!self.is_on, "the rule is switched off")),
            (Enabled, settings.forbids(&self.action).map(str::to_owned)),
            (KillSwitch, when(now.is_stopped, "the kill switch is latched")),
            (TimeWindow, self.out_of_hours()),
            (AlertIfContains, self.danger(&seen.tree, &found.peers).or_else(unread)),
            (RequireFocus, when(self.require_focus && !now.has_focus, "its window does not have the focus")),
            (
                MaxExecutionsPerSession,
                self.most_executions
                    .filter(|&most| now.executions >= most)
                    .map(|most| format!("it has reached its limit of {most}")),
            ),
            (
                CooldownSeconds,
                self.cooldown_left(now.since_last)
                    .map(|left| format!("its cooldown has {:.1} s to go", left.as_secs_f64())),
            ),
            (DryRun, when(self.dry_run || now.is_dry_run, "this is a dry run")),
            (ConfirmBeforeAction, when(self.confirm, "it asks first")),
        ];
        reasons
            .into_iter()
            .filter_map(|(guardrail, reason)| Some(Hold { guardrail, reason: reason? }))
            .collect()
    }

    pub fn cooldown_left(&self, since_last: Option<Duration>) -> Option<Duration> {
        Some(self.cooldown.saturating_sub(since_last?)).filter(|left| !left.is_zero())
    }

    pub fn out_of_hours(&self) -> Option<String> {
        let closed = self.time_window.filter(|window| !window.contains(jiff::ZonedDateTime::now().time()));
        closed.map(|window| format!("the time is outside {window}"))
    }

    /// The first of its alarming texts that is near any of the matches, or else that one could be in a long field.
    pub fn danger(&self, tree: &Tree, matches: &[NodeId]) -> Option<String> {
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
        // A secret may be the very word that it looks for.
        let is_masked = || texts.iter().any(|text| text.contains(Element::MASK));
        let unread = || (near.iter().any(is_cut) || is_masked()).then(|| UNREAD.to_owned());
        alarming.map(|text| format!("{} is near it", excerpt(text, 80))).or_else(unread)
    }

    /// The last word, just before each piece of input. A ref alone would pass on to the same button of the next
    /// dialog, and keys would follow the focus into it.
    pub fn still_allows(&self, judged: &Found, now: &PendingEffect<'_>) -> bool {
        let Some(found) = self.find_in(now.tree, now.tree.root_of(judged.id), now.windows) else {
            return false;
        };
        let window = found.window.as_ref().map(|window| window.id);
        let strays = |receiver: &Window| Some(receiver.id) != window && receiver.kind != WindowKind::Popup;
        // The rule's own keys and scrolling change what is near.
        let is_as_confirmed = || now.has_sent || judged.is_scrolled_away || found.matter == judged.matter;
        (found.id, name_of(&found.element)) == (judged.id, name_of(&judged.element))
            && self.danger(now.tree, &found.peers).is_none()
            && self.out_of_hours().is_none()
            && (!self.require_focus || now.has_sent || (window.is_some() && now.focused == window))
            && (!self.confirm || is_as_confirmed())
            && !(matches!(self.action, Action::SendKeys(_)) && now.receiver.is_none_or(strays))
    }
}

/// What a person sees written near an element.
pub fn texts_near(tree: &Tree, id: NodeId) -> BTreeSet<&str> {
    nodes_near(tree, id, false).into_iter().flat_map(texts_of).collect()
}

/// In its window. What has no known place counts as near. `with_scrolled` adds what is scrolled away in a box beside it.
fn nodes_near(tree: &Tree, id: NodeId, with_scrolled: bool) -> Vec<&Node> {
    let Some(target) = tree.get(id) else { return Vec::new() };
    let is_near = |node: &Node| match (placed(node), placed(target)) {
        _ if node.presence > target.presence => false,
        (Some(one), Some(other)) => gap(one, other) <= NEAR_PIXELS,
        (None, _) => node.presence == Presence::OnScreen,
        (_, None) => true,
    };
    // What holds the element itself is the page or the dialog, most of which is far from it.
    let is_in_near_box = |other: NodeId| {
        let shown = tree.ancestors(other).find(|(_, above)| above.presence == Presence::OnScreen);
        shown.is_some_and(|(shown, node)| is_near(node) && !tree.is_within(id, shown))
    };
    let counts = |&(other, node): &(NodeId, &Node)| {
        is_near(node) || (with_scrolled && node.presence == Presence::ScrolledAway && is_in_near_box(other))
    };
    tree.subtree(tree.root_of(id)).filter(counts).map(|(_, node)| node).collect()
}

fn texts_of(Node { element, .. }: &Node) -> impl Iterator<Item = &str> {
    // A bar's number is not writing, and nor are a password's dots.
    let value = element.value.as_ref().filter(|_| element.range.is_none() && !element.is(States::PASSWORD));
    [&element.name, &element.label]
        .into_iter()
        .chain(value)
        .map(String::as_str)
        .filter(|text| !text.is_empty())
}

/// Toolkits give a dot to what they have not laid out yet.
fn placed(node: &Node) -> Option<Rect> {
    node.element.bounds.filter(|bounds| !bounds.is_empty() && bounds.area() > 1)
}

/// Between their nearest edges.
fn gap(one: Rect, other: Rect) -> f64 {
    let beyond = |start: i32, end: i32| f64::from(start.saturating_sub(end).max(0));
    let across = beyond(one.x, other.right()).max(beyond(other.x, one.right()));
    across.hypot(beyond(one.y, other.bottom()).max(beyond(other.y, one.bottom())))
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
            rule.danger(&tree(&format!("Window|Ask\n  Button|OK|at=0,0,80,30\n{rest}")), &[NodeId(2)])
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
        assert_eq!(rule.danger(&page, &[NodeId(2)]), None);
        assert!(!is_held("  Text|Delete all?|at=281,0,900,30"));
        assert!(!is_held("  Text|Delete all?|at=230,180,90,30"));
        assert!(is_held("  Text|•••••••• all?"));
        assert!(!is_held("  Edit|Key|value=••••••••|password"));
        assert!(!is_held("  MenuItem|Delete|hidden"));
        assert!(!is_held("Window|Main\n  Text|Delete|at=0,0,80,30"));
    }
}
