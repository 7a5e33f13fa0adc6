//! Writer lists only the paragraphs in view. Each names the one before it and the one after it, in view or not.

use deskhand_base::Result;
use deskhand_os::lock;
use deskhand_tree::NodeId;
use rustc_hash::FxHashSet;

use super::objects::{ACCESSIBLE, COMPONENT, Object, Reference};
use super::operations::cannot;
use super::partial::{PartialElement, is_out_of_view};
use super::roles::NativeRole;
use super::scrolling::step_and_return;
use super::{Application, Context};

/// `AtspiRelationType`s.
pub(super) const FLOWS_TO: u32 = 10;
pub(super) const FLOWS_FROM: u32 = 11;
/// The depth of a paragraph in a table's cell in a section.
const DEPTH: usize = 6;

impl Application {
    /// Every paragraph of the texts that are in view, with each table before its first paragraph.
    pub(super) fn all_paragraphs(&self, cx: &mut Context, id: NodeId, most: usize) -> Result<Vec<NodeId>> {
        let document = self.object(id)?;
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for child in cx.children(&document)? {
            let Some(start) = first_paragraph(cx, child)?.filter(|start| seen.insert(start.clone())) else {
                continue;
            };
            let mut follow = |relation: u32| -> Result<Vec<Object>> {
                let mut chain: Vec<Object> = Vec::new();
                while let Some(next) = related(cx, chain.last().unwrap_or(&start), relation)? {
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

        let tables = tables_around(cx, &document, &all)?;
        let in_order = tables.into_iter().zip(all).flat_map(|(table, paragraph)| {
            table.filter(|table| seen.insert(table.clone())).into_iter().chain([paragraph])
        });
        let mut objects = lock(&self.objects);
        Ok(in_order.map(|object| objects.find_or_add(object, id)).collect())
    }

    /// A paragraph that was queried while out of view has no bounds after it comes into view, until the next scroll. So
    /// this scrolls by a line and back.
    pub(super) fn refresh_paragraph_bounds(&self, cx: &mut Context, document: &PartialElement) -> Result<()> {
        let children = document.children.as_deref().unwrap_or_default();
        let calls =
            children.iter().map(|child| child.call(COMPONENT, "GetExtents", &self.toolkit.coordinates()));
        let places = cx.ask(&document.object, calls)?;
        let unplaced =
            children.iter().zip(&places).filter(|(_, place)| place.rect().is_some_and(is_out_of_view));
        let unplaced: Vec<Object> = unplaced.map(|(child, _)| child.clone()).collect();
        // Do not scroll again for paragraphs that the last scroll did not fix.
        if unplaced.iter().any(|child| !cx.state.unplaced_paragraphs.contains(child)) {
            for bar in self.scroll_bars_near(document.id) {
                if step_and_return(cx, &bar)? {
                    break;
                }
            }
        }
        cx.state.unplaced_paragraphs = unplaced;
        Ok(())
    }
}

fn first_paragraph(cx: &mut Context, mut object: Object) -> Result<Option<Object>> {
    for _ in 0..DEPTH {
        if matches!(cx.role(&object)?, Some(NativeRole::PARAGRAPH | NativeRole::HEADING)) {
            return Ok(Some(object));
        }
        let Some(child) = cx.children(&object)?.into_iter().next() else { break };
        object = child;
    }
    Ok(None)
}

pub(super) fn related(cx: &mut Context, object: &Object, relation: u32) -> Result<Option<Object>> {
    let reply = cx.call(object, ACCESSIBLE, "GetRelationSet", &())?;
    let relations: Vec<(u32, Vec<Reference>)> =
        reply.value().ok_or_else(|| cannot("changed while it was read"))?;
    let mut targets = relations.into_iter().filter(|(kind, _)| *kind == relation).flat_map(|(_, to)| to);
    Ok(targets.find_map(|target| object.follow(target)))
}

/// For each paragraph, the table whose cell holds it.
fn tables_around(cx: &mut Context, document: &Object, paragraphs: &[Object]) -> Result<Vec<Option<Object>>> {
    let parents = |cx: &mut Context, objects: &[Object]| -> Result<Vec<Object>> {
        let found = cx.follow_all(document, objects.iter().map(|object| object.get(ACCESSIBLE, "Parent")))?;
        Ok(found.into_iter().map(|parent| parent.unwrap_or_else(|| document.clone())).collect())
    };
    let cells = parents(cx, paragraphs)?;
    let around = parents(cx, &cells)?;
    let roles = cx.ask(document, around.iter().map(|table| table.call(ACCESSIBLE, "GetRole", &())))?;
    let is_table = roles.iter().map(|role| role.role() == Some(NativeRole::TABLE));
    Ok(around.into_iter().zip(is_table).map(|(table, is_table)| is_table.then_some(table)).collect())
}
