//! Reads many elements at once, in a few rounds of pipelined calls.

use std::sync::atomic::Ordering;

use deskhand_backend::{Reach, Reading};
use deskhand_base::{ErrorType, Rect, Result, Role};
use deskhand_os::lock;
use deskhand_tree::{Children, Detail, NodeId, Patterns, States};

use super::cache::Cache;
use super::objects::ACCESSIBLE;
use super::paragraph_parts::{may_run_on, runs_on};
use super::partial::{LISTED_CHILDREN, Parent, PartialElement};
use super::queries::Query;
use super::roles::{NativeRole, NativeStates};
use super::stand_ins::mend_stand_in;
use super::{Application, Context};

/// Limits the memory that replies take. Large enough that the gaps between rounds are negligible.
const CHUNK: usize = 2_000;

impl Application {
    pub(super) fn read_elements(
        &self,
        cx: &mut Context,
        ids: &[NodeId],
        detail: Detail,
        reach: Reach,
    ) -> Result<Vec<Reading>> {
        if cx.state.placements.values().any(|placement| placement.is_provisional) {
            self.read_roots(cx)?;
        }
        cx.state.popup_views = None;
        self.refresh_cells(cx, ids)?;
        // No signal announces the end of a shift, so shifts are measured again at each read.
        cx.state.shifts.retain(|id, _| lock(&self.objects).get(*id).is_some());
        let mut shifted: Vec<NodeId> = cx.state.shifts.keys().copied().collect();
        shifted.sort_unstable();
        let others = ids.iter().filter(|id| !cx.state.shifts.contains_key(id));
        let ids: Vec<NodeId> = shifted.iter().chain(others).copied().collect();
        // Reading only what is on screen skips most of a large tree, and is faster than fetching the cache.
        let wants_all = reach == Reach::Descendants && detail == Detail::Full;
        if !wants_all {
            cx.state.cache = Cache::default();
        } else if ids.iter().any(|id| cx.state.placements.contains_key(id))
            && cx.state.client.direct.is_some()
        {
            cx.state.cache = Cache::fetch(cx)?;
        }
        let mut readings = Vec::with_capacity(ids.len());
        let popups = if self.toolkit.shows_menus_by_bounds() { self.popups()? } else { Vec::new() };
        for chunk in ids.chunks(CHUNK) {
            let chunk = &mut self.partials(cx, chunk, reach);
            for partial in chunk.iter_mut() {
                cx.state.cache.fill(partial);
                partial.unreachable = partial.is_shown_by_popup() && popups.is_empty();
            }
            let from_cache: Vec<bool> = chunk.iter().map(|partial| partial.states.is_some()).collect();
            let first = chunk.iter().map(|partial| partial.first_queries(self.toolkit)).collect();
            self.ask_until_answered(cx, chunk, first)?;
            let further = chunk.iter_mut().zip(from_cache);
            let further =
                further.map(|(partial, cached)| partial.further_queries(detail, self.toolkit, cached));
            let further = further.collect();
            self.ask_until_answered(cx, chunk, further)?;
            let labels =
                chunk.iter_mut().filter_map(|label| Some((label.labelled.take()?, label.name.clone())));
            lock(&self.objects).labels.extend(labels);
            for partial in chunk.iter_mut().filter(|partial| partial.is_alive()) {
                if partial.is_shown_by_popup() {
                    let own = partial
                        .extents
                        .and_then(|extents| self.placement(cx, partial.id).to_desktop(extents));
                    partial.unreachable =
                        !popups.iter().any(|popup| own.is_some_and(|own| spans(own, *popup)));
                }
                readings.push(self.finish(cx, partial)?);
            }
        }
        Ok(readings)
    }

    /// Filters `ids` to the elements that may be drawn according to their states. Costs one call each.
    pub(super) fn probe(&self, cx: &mut Context, ids: &[NodeId]) -> Result<Vec<NodeId>> {
        if !self.toolkit.reports_showing() {
            return Ok(ids.to_vec());
        }
        self.refresh_cells(cx, ids)?;
        let mut partials = self.partials(cx, ids, Reach::These);
        let queries = vec![vec![Query::State]; partials.len()];
        self.ask_until_answered(cx, &mut partials, queries)?;
        partials.retain(|partial| partial.states.is_none() || partial.visibility(self.toolkit).is_empty());
        Ok(partials.iter().map(|partial| partial.id).collect())
    }

    fn partials(&self, cx: &Context, ids: &[NodeId], reach: Reach) -> Vec<PartialElement> {
        let objects = lock(&self.objects);
        let partial = |&id: &NodeId| {
            let known = objects.get(id)?;
            let parent = known.parent.and_then(|parent| objects.get(parent)).map(|parent| Parent {
                role: parent.role,
                item_role: parent.item_role,
                is_beside_content: parent.is_beside_content,
                lacks_bounds: parent.lacks_bounds,
                is_on_pages: parent.is_on_pages,
                extents: parent.extents,
            });
            let is_root = cx.state.placements.contains_key(&id);
            let mut partial =
                PartialElement::new(id, known, (!is_root).then(|| parent.unwrap_or_default()), self.toolkit);
            if reach == Reach::Descendants {
                // A fresh read uses this reach, and must not rely on cached values.
                (partial.native, partial.attributes) = (None, None);
            }
            Some(partial)
        };
        ids.iter().filter_map(partial).collect()
    }

    /// `queries` has one list for each element. Replies may add further queries.
    fn ask_until_answered(
        &self,
        cx: &mut Context,
        partials: &mut [PartialElement],
        mut queries: Vec<Vec<Query>>,
    ) -> Result<()> {
        while let Some(first) = queries.iter().position(|asked| !asked.is_empty()) {
            // An embedded view belongs to another process, which gets a round of its own.
            let peer = partials[first].object.clone();
            let mut round = Vec::new();
            for (index, asked) in queries.iter_mut().enumerate().skip(first) {
                if partials[index].object.peer == peer.peer {
                    round.extend(asked.drain(..).map(|query| (index, query)));
                }
            }
            let calls = round.iter().map(|(index, query)| partials[*index].call(query, self.toolkit));
            let replies = cx.ask(&peer, calls)?;
            for ((index, query), reply) in round.iter().zip(&replies) {
                partials[*index].take(query, reply, self.toolkit, &mut queries[*index]);
            }
        }
        Ok(())
    }

    fn finish(&self, cx: &mut Context, partial: &mut PartialElement) -> Result<Reading> {
        self.measure_shift(cx, partial)?;
        if self.toolkit.drops_emoji() {
            self.mend_swing_text(cx, partial)?;
        }
        if partial.is_paged() {
            self.refresh_paragraph_bounds(cx, partial)?;
        }
        let (children, listed) = self.children_of(cx, partial)?;
        let placement = self.placement(cx, partial.id);
        if let Some(label) = lock(&self.objects).labels.get(&partial.object) {
            partial.label.clone_from(label);
        }
        let mut element = partial.element(self.toolkit, &placement);
        let is_page = partial.native == Some(NativeRole::DOCUMENT_WEB) && partial.child_count > 0;
        if is_page && element.bounds.is_some() && placement.window.is_some() {
            self.has_page.store(true, Ordering::Relaxed);
        }
        let is_field = matches!(element.role, Role::Edit | Role::Spinner) && element.bounds.is_some();
        if is_field && self.has_unreported_focus(cx, &partial.object)? {
            element.states |= States::FOCUSED;
        }
        if partial.may_stand_in_for_combo() {
            let holder = lock(&self.objects).lineage(partial.id).nth(1);
            mend_stand_in(cx, &self.object(holder.unwrap_or(partial.id))?, &mut element)?;
        }
        let is_paragraph =
            partial.native == Some(NativeRole::PARAGRAPH) && partial.parent.is_some_and(|it| it.is_on_pages);
        if is_paragraph && (element.may_be_cut() || may_run_on(element.text())) {
            element.runs_on = runs_on(cx, &partial.object).unwrap_or(false);
        }
        let mut objects = lock(&self.objects);

        if let Some(known) = objects.get_mut(partial.id) {
            known.toggles |= element.role == Role::Button && element.is(States::CHECKED);
            if known.toggles && element.role == Role::Button {
                element.patterns |= Patterns::Toggle;
            }
            known.read_at = partial.changes;
            known.role = partial.native;
            known.item_role = partial.item_role();
            known.extents = partial.extents;
            known.is_on_pages = partial.is_paged() || partial.parent.is_some_and(|parent| parent.is_on_pages);
            known.is_sheet = partial.is_sheet();
            known.attributes = partial.attributes.take();
            let visible = partial.states.is_some_and(|states| states.has(NativeStates::VISIBLE));
            known.lacks_bounds = !self.toolkit.reports_showing() && visible && partial.extents.is_none();
        }
        Ok(Reading { id: partial.id, element, detail: partial.detail, children, listed })
    }

    fn children_of(&self, cx: &mut Context, partial: &mut PartialElement) -> Result<(Vec<NodeId>, Children)> {
        if self.toolkit.is_swing() {
            return self.children_in_swing(cx, partial);
        }
        if partial.makes_children_on_demand() {
            let in_view = match partial.extents.filter(|_| partial.visibility(self.toolkit).is_empty()) {
                Some(area) if partial.is_sheet() => self.filled_cells(cx, partial.id, area)?,
                Some(area) => self.cells_in_view(cx, partial.id, area)?,
                None => Vec::new(),
            };
            return Ok((in_view, Children::InView));
        }
        let is_huge = partial.child_count > LISTED_CHILDREN;
        if is_huge {
            let calls = (0..1_000).map(|index| partial.object.call(ACCESSIBLE, "GetChildAtIndex", &index));
            partial.children = Some(cx.follow_all(&partial.object, calls)?.into_iter().flatten().collect());
        }
        let is_withheld = partial.children.is_none() && partial.child_count > 0;
        let listed = if is_huge || is_withheld { Children::Cut } else { Children::All };
        let children = partial.children.take().unwrap_or_default();
        let listed = if self.is_virtualized(cx, partial)? { Children::InView } else { listed };
        let mut objects = lock(&self.objects);
        Ok((children.into_iter().map(|child| objects.intern(child, Some(partial.id))).collect(), listed))
    }

    /// Whether the container has children only for the items in view.
    fn is_virtualized(&self, cx: &mut Context, partial: &PartialElement) -> Result<bool> {
        let is_scrolled = partial.parent.is_some_and(|parent| parent.role == Some(NativeRole::SCROLL_PANE));
        if self.toolkit.recycles_rows()
            && is_scrolled
            && partial.role().holds_items()
            && partial.child_count > 0
        {
            return match self.position_of(cx, partial.id) {
                Err(error) if error.is(ErrorType::PatternNotSupported) => Ok(false),
                position => Ok(position?.end >= 1.0),
            };
        }
        Ok(partial.is_paged() || partial.lacks_rows)
    }
}

/// Whether an item reaches across a menu's window, but for its border.
fn spans(item: Rect, popup: Rect) -> bool {
    const BORDER: u32 = 8;
    item.x.abs_diff(popup.x) <= BORDER
        && item.right().abs_diff(popup.right()) <= BORDER
        && popup.contains(item.center())
}
