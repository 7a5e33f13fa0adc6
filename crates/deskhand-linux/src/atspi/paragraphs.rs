//! Writer lists only the paragraphs in view. Each names the one before it and the one after it, in view or not.

use deskhand_model::{NodeId, Progress, Result, lock};
use rustc_hash::FxHashSet;

use super::grid::follow_all;
use super::objects::{ACCESSIBLE, Object, Reference};
use super::operations::cannot;
use super::roles::NativeRole;
use super::{Application, State};

/// `AtspiRelationType`s.
const FLOWS_TO: u32 = 10;
const FLOWS_FROM: u32 = 11;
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

fn related(state: &mut State, object: &Object, relation: u32, progress: &Progress) -> Result<Option<Object>> {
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
