//! Read-only SQL over a copy of the tree.

mod database;
#[cfg(test)]
mod tests;
pub mod worker;

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result, limits};
use deskhand_tree::{NodeId, Presence, States, Tree};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The names of the columns, and the rows.
pub type Answer = (Vec<String>, Vec<Vec<Value>>);

/// A query with its own copy of the data, so that it holds up nobody while it runs.
#[derive(Serialize, Deserialize)]
pub struct Query {
    sql: String,
    /// The rows of the table `elements`.
    rows: Vec<Value>,
}

impl Query {
    /// Rows count from 1 in tree order, and a window's `parent_id` is 0.
    pub fn new(tree: &Tree, refs: &mut dyn FnMut(NodeId) -> Option<u64>, sql: &str) -> Result<Self> {
        if sql.len() > limits::TEXT_BYTES {
            return Err(ErrorType::InvalidParameter
                .because("The query is longer than the limit of 1 MB.")
                .with_hint("Shorten it."));
        }
        let (mut rows, mut open) = (Vec::new(), Vec::<(NodeId, i64)>::new());
        for ((id, node), row) in tree.iter().zip(1_i64..) {
            while open.pop_if(|(above, _)| Some(*above) != node.parent).is_some() {}
            let element = &node.element;
            let bounds = element.bounds.filter(|bounds| !bounds.is_empty());
            rows.push(json!([
                row,
                open.last().map_or(0, |&(_, parent)| parent),
                open.len(),
                element.role.name(),
                unless_empty(element.name.trim()),
                element.value.as_deref().and_then(unless_empty),
                unless_empty(&element.automation_id),
                u8::from(!element.is(States::DISABLED)),
                u8::from(node.presence != Presence::OnScreen),
                bounds.map(|bounds| bounds.x),
                bounds.map(|bounds| bounds.y),
                bounds.map(|bounds| bounds.width),
                bounds.map(|bounds| bounds.height),
                refs(id).map(|number| format!("e{number}")),
                unless_empty(element.label.trim()),
                node.states().names().join(" "),
                unless_empty(&element.class_name),
                unless_empty(&element.framework),
            ]));
            open.push((id, row));
        }
        Ok(Self { sql: sql.to_owned(), rows })
    }

    pub fn run(self, progress: &Progress) -> Result<Answer> {
        worker::run(self, progress)
    }
}

fn unless_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}
