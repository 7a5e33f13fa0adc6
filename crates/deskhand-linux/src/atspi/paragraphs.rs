//! Writer lists only the paragraphs in view. Each names the one before it and the one after it, in view or not.

use deskhand_backend::Progress;
use deskhand_base::Result;
use deskhand_os::lock;
use deskhand_tree::NodeId;
use rustc_hash::FxHashSet;

use super::draft::{Draft, is_out_of_view};
use super::grid::follow_all;
use super::objects::{ACCESSIBLE, COMPONENT, Object, Reference};
use super::operations::cannot;
use super::roles::NativeRole;
use super::roots::rect;
use super::scrolling::step_and_return;
use super::{Application, State};
use crate::bus::Reply;

/// `AtspiRelationType`s.
pub(super) const FLOWS_TO: u32 = 10;
pub(super) const FLOWS_FROM: u32 = 11;
/// A paragraph in a cell of a table in a section lies no deeper.
const DEPTH: usize = 6;

impl Application {
    /// Every paragraph of the texts that are in view, with each table before its first paragraph.
    pub(super) fn all_paragraphs(
        &self,
        state: &mut State,
        id: NodeId,
        most: usize,
        progress: &Progress,
    ) -> Result<Vec<NodeId>> {
        let document = self.object(id)?;
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for child in state.link.children(&document, progress)? {
            let Some(start) =
                first_paragraph(state, child, progress)?.filter(|start| seen.insert(start.clone()))
            else {
                continue;
            };
            let mut follow = |relation: u32| -> Result<Vec<Object>> {
                let mut chain: Vec<Object> = Vec::new();
                while let Some(next) = related(state, chain.last().unwrap_or(&start), relation, progress)? {
                    if seen.len() > most {
                        return Err(cannot("is too long to be read whole"));
                    }
                    if !seen.insert(next.clone()) {
                        break;
                    }
                    chain.push(next);
                }
                Ok(chain)
            };
            let (before, after) = (follow(FLOWS_FROM)?, follow(FLOWS_TO)?);
            all.extend(before.into_iter().rev().chain([start]).chain(after));
        }
        if all.is_empty() {
            return Err(cannot("shows no paragraph to start from"));
        }

        let tables = tables_around(state, &document, &all, progress)?;
        let in_order = tables.into_iter().zip(all).flat_map(|(table, paragraph)| {
            table.filter(|table| seen.insert(table.clone())).into_iter().chain([paragraph])
        });
        let mut objects = lock(&self.objects);
        Ok(in_order
            .map(|object| objects.find(&object).unwrap_or_else(|| objects.intern(object, Some(id))))
            .collect())
    }

    /// A paragraph that was asked for while it was out of view has no place when it comes into view, until the next
    /// scroll. So this scrolls by a line and back.
    pub(super) fn renew_places(
        &self,
        state: &mut State,
        document: &Draft,
        progress: &Progress,
    ) -> Result<()> {
        let children = document.children.as_deref().unwrap_or_default();
        let calls =
            children.iter().map(|child| child.call(COMPONENT, "GetExtents", &self.toolkit.coordinates()));
        let places = state.link.ask(&document.object, calls, progress)?;
        let is_one_pixel = |place: &Reply| place.value().map(rect).is_some_and(is_out_of_view);
        let placeless: Vec<Object> = children
            .iter()
            .zip(&places)
            .filter(|(_, place)| is_one_pixel(place))
            .map(|(it, _)| it.clone())
            .collect();
        // What a scroll did not mend is not tried again.
        if placeless.iter().any(|child| !state.placeless_paragraphs.contains(child)) {
            for bar in self.scroll_bars_near(document.id) {
                if step_and_return(state, &bar, progress)? {
                    break;
                }
            }
        }
        state.placeless_paragraphs = placeless;
        Ok(())
    }
}

fn first_paragraph(state: &mut State, mut object: Object, progress: &Progress) -> Result<Option<Object>> {
    for _ in 0..DEPTH {
        let role = state.link.ask_one(&object, object.call(ACCESSIBLE, "GetRole", &()), progress)?;
        if matches!(role.value().map(NativeRole), Some(NativeRole::PARAGRAPH | NativeRole::HEADING)) {
            return Ok(Some(object));
        }
        let Some(child) = state.link.children(&object, progress)?.into_iter().next() else { break };
        object = child;
    }
    Ok(None)
}

pub(super) fn related(
    state: &mut State,
    object: &Object,
    relation: u32,
    progress: &Progress,
) -> Result<Option<Object>> {
    let reply = state.link.ask_one(object, object.call(ACCESSIBLE, "GetRelationSet", &()), progress)?;
    let relations: Vec<(u32, Vec<Reference>)> =
        reply.value().ok_or_else(|| cannot("changed while it was read"))?;
    let mut targets = relations.into_iter().filter(|(kind, _)| *kind == relation).flat_map(|(_, to)| to);
    Ok(targets.find_map(|target| object.follow(target)))
}

/// For each paragraph, the table whose cell holds it.
fn tables_around(
    state: &mut State,
    document: &Object,
    paragraphs: &[Object],
    progress: &Progress,
) -> Result<Vec<Option<Object>>> {
    let parents = |state: &mut State, objects: &[Object]| -> Result<Vec<Object>> {
        let found = follow_all(
            state,
            document,
            objects.iter().map(|object| object.get(ACCESSIBLE, "Parent")),
            progress,
        )?;
        Ok(found.into_iter().map(|parent| parent.unwrap_or_else(|| document.clone())).collect())
    };
    let cells = parents(state, paragraphs)?;
    let around = parents(state, &cells)?;
    let roles = state.link.ask(
        document,
        around.iter().map(|table| table.call(ACCESSIBLE, "GetRole", &())),
        progress,
    )?;
    let is_table = roles.iter().map(|role| role.value().map(NativeRole) == Some(NativeRole::TABLE));
    Ok(around.into_iter().zip(is_table).map(|(table, is_table)| is_table.then_some(table)).collect())
}
