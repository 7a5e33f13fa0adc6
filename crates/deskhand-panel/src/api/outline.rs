//! The live tree, as the rows that the inspector lists.

use std::collections::HashMap;
use std::time::Duration;

use deskhand_backend::Window;
use deskhand_base::text::cut;
use deskhand_base::{Rect, Result, Role};
use deskhand_engine::{Observation, Observe, Scope};
use deskhand_protocol::Target;
use deskhand_tree::{Node, NodeId, Presence, WindowId, shown};
use serde::{Deserialize, Serialize};

use super::{App, Call, Reply};

/// The longest wait for a change. The page then asks again, and that finds changes that raised no event.
const WAIT: Duration = Duration::from_secs(3);
/// A row is one line. The element's properties give the whole text.
const ROW_CHARS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    desktop: Option<String>,
    target: Target,
    /// Includes wrappers and off-screen elements, which a snapshot leaves out.
    everything: bool,
    /// The version that the page has. It is text because JavaScript's numbers have too few digits.
    since: Option<String>,
    recheck: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outline<'a> {
    version: String,
    windows: &'a [Window],
    is_building: bool,
    is_cut: bool,
    /// The refs of the visible elements of an open menu or a modal dialog, which is drawn over the rest.
    on_top: Vec<u64>,
    /// In tree order.
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "ref")]
    reference: u64,
    depth: usize,
    role: Role,
    #[serde(skip_serializing_if = "str::is_empty")]
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    label: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    states: Vec<String>,
    /// The part that is on screen.
    #[serde(skip_serializing_if = "Option::is_none")]
    rect: Option<Rect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    away: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    window: Option<WindowId>,
    /// An empty cell, which a snapshot leaves out. The page lists it only once it is chosen in the picture.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_unlisted: bool,
}

/// `null` if nothing has changed.
pub fn follow(app: &App, call: &Call) -> Result<Reply> {
    let Arguments { desktop, target, everything, since, recheck } = call.arguments()?;
    let scope = if everything { Scope::All } else { Scope::OnScreen };
    let since = since.and_then(|version| version.parse().ok());
    let observe = Observe { since, wait: WAIT, recheck, ..Observe::new(target, scope) };
    let (engine, mut session) = app.open(desktop.as_deref(), call)?;
    let Some(seen) = engine.observe(&observe, &mut session)? else { return Ok(Reply::DONE) };
    Reply::json(&Outline {
        version: seen.fingerprint.to_string(),
        windows: &seen.windows,
        is_building: seen.is_building,
        is_cut: seen.tree.is_cut(),
        on_top: on_top(&seen),
        rows: if everything { all_rows(&seen) } else { shown_rows(&seen) },
    })
}

fn on_top(seen: &Observation) -> Vec<u64> {
    let inside = seen.tree.active_layer().into_iter().flat_map(|layer| seen.tree.subtree(layer));
    inside.filter_map(|(id, node)| node.visible.and(seen.refs.get(&id).copied())).collect()
}

fn shown_rows(seen: &Observation) -> Vec<Row<'_>> {
    let lines = shown::lines(&seen.tree, None);
    let depths: HashMap<NodeId, usize> = lines.iter().map(|line| (line.id, line.depth)).collect();
    let rows = seen.tree.iter().filter_map(|(id, node)| match depths.get(&id) {
        Some(&depth) => row(seen, id, node, depth),
        None if node.element.role == Role::DataItem && node.children.is_empty() && node.visible.is_some() => {
            let above = seen.tree.ancestors(id).find_map(|(above, _)| depths.get(&above))?;
            Some(Row { is_unlisted: true, ..row(seen, id, node, above + 1)? })
        }
        None => None,
    });
    rows.collect()
}

fn all_rows(seen: &Observation) -> Vec<Row<'_>> {
    let mut above: Vec<NodeId> = Vec::new();
    let rows = seen.tree.iter().filter_map(|(id, node)| {
        while above.pop_if(|open| Some(*open) != node.parent).is_some() {}
        above.push(id);
        row(seen, id, node, above.len() - 1)
    });
    rows.collect()
}

fn row<'a>(seen: &Observation, id: NodeId, node: &'a Node, depth: usize) -> Option<Row<'a>> {
    let element = &node.element;
    Some(Row {
        reference: *seen.refs.get(&id)?,
        depth,
        role: element.role,
        name: cut(element.name.trim(), ROW_CHARS),
        label: cut(element.label.trim(), ROW_CHARS),
        value: shown::notable_value(element).map(|value| cut(value, ROW_CHARS)),
        states: shown::notable_states(element).names(),
        rect: node.visible,
        away: match node.presence {
            Presence::OnScreen => None,
            Presence::ScrolledAway => Some("scrolled away"),
            Presence::Hidden => Some("hidden"),
        },
        window: element.window,
        is_unlisted: false,
    })
}
