//! Reads many elements at once, in a few rounds of pipelined questions.

use std::sync::atomic::Ordering;

use deskhand_backend::{Progress, Reach, Reading};
use deskhand_base::{ErrorType, Result, Role};
use deskhand_os::lock;
use deskhand_tree::{Children, Detail, NodeId, Patterns, States};

use super::cache::Outlines;
use super::draft::{Draft, LISTED_CHILDREN, Parent};
use super::grid::follow_all;
use super::objects::ACCESSIBLE;
use super::paragraph_parts::{may_run_on, runs_on};
use super::questions::Question;
use super::roles::{NativeRole, NativeStates};
use super::{Application, State};

/// Bounds the memory that answers take, and is long enough that the gaps between rounds do not count.
const CHUNK: usize = 2_000;

impl Application {
    pub(super) fn read_elements(
        &self,
        state: &mut State,
        ids: &[NodeId],
        detail: Detail,
        reach: Reach,
        progress: &Progress,
    ) -> Result<Vec<Reading>> {
        if state.placements.values().any(|placement| placement.is_provisional) {
            self.read_roots(state, progress)?;
        }
        self.renew_cells(state, ids, progress)?;
        // A shift ends unannounced, so it is measured again each time.
        let mut shifted: Vec<NodeId> = state.shifts.keys().copied().collect();
        shifted.sort_unstable();
        let others = ids.iter().filter(|id| !state.shifts.contains_key(id));
        let ids: Vec<NodeId> = shifted.iter().chain(others).copied().collect();
        // A look at what is on screen leaves out most of a large tree, and is done before the cache would answer.
        let wants_all = reach == Reach::Descendants && detail == Detail::Full;
        if !wants_all {
            state.outlines = Outlines::default();
        } else if ids.iter().any(|id| state.placements.contains_key(id)) && state.link.is_direct() {
            state.outlines = Outlines::fetch(&mut state.link, progress)?;
        }
        let mut readings = Vec::with_capacity(ids.len());
        for chunk in ids.chunks(CHUNK) {
            let chunk = &mut self.drafts(state, chunk, reach);
            chunk.iter_mut().for_each(|draft| state.outlines.fill(draft));
            let from_cache: Vec<bool> = chunk.iter().map(|draft| draft.states.is_some()).collect();
            let first = chunk.iter().map(|draft| draft.first_questions(self.toolkit)).collect();
            self.ask_until_answered(state, chunk, first, progress)?;
            let further = chunk.iter_mut().zip(from_cache);
            let further =
                further.map(|(draft, cached)| draft.further_questions(detail, self.toolkit, cached));
            let further = further.collect();
            self.ask_until_answered(state, chunk, further, progress)?;
            for draft in chunk.iter_mut().filter(|draft| draft.is_alive()) {
                readings.push(self.finish(state, draft, progress)?);
            }
        }
        Ok(readings)
    }

    /// Those of `ids` that their states do not rule out as drawn: one call each.
    pub(super) fn probe(
        &self,
        state: &mut State,
        ids: &[NodeId],
        progress: &Progress,
    ) -> Result<Vec<NodeId>> {
        if !self.toolkit.reports_showing() {
            return Ok(ids.to_vec());
        }
        self.renew_cells(state, ids, progress)?;
        let mut drafts = self.drafts(state, ids, Reach::These);
        let questions = vec![vec![Question::State]; drafts.len()];
        self.ask_until_answered(state, &mut drafts, questions, progress)?;
        drafts.retain(|draft| draft.states.is_none() || draft.visibility(self.toolkit).is_empty());
        Ok(drafts.iter().map(|draft| draft.id).collect())
    }

    fn drafts(&self, state: &State, ids: &[NodeId], reach: Reach) -> Vec<Draft> {
        let objects = lock(&self.objects);
        let draft = |&id: &NodeId| {
            let known = objects.get(id)?;
            let parent = known.parent.and_then(|parent| objects.get(parent)).map(|parent| Parent {
                role: parent.role,
                placeless: parent.placeless,
                is_on_pages: parent.is_on_pages,
                extents: parent.extents,
            });
            let is_root = state.placements.contains_key(&id);
            let mut draft = Draft::new(id, known, (!is_root).then(|| parent.unwrap_or_default()));
            if reach == Reach::Descendants {
                // This is how a fresh read asks, and it believes nothing from before.
                (draft.native, draft.attributes) = (None, None);
            }
            Some(draft)
        };
        ids.iter().filter_map(draft).collect()
    }

    /// `questions` has a list for each draft. Answers may lead to further questions.
    fn ask_until_answered(
        &self,
        state: &mut State,
        drafts: &mut [Draft],
        mut questions: Vec<Vec<Question>>,
        progress: &Progress,
    ) -> Result<()> {
        while let Some(first) = questions.iter().position(|asked| !asked.is_empty()) {
            // An embedded view belongs to another process, which gets a round of its own.
            let peer = drafts[first].object.clone();
            let mut round = Vec::new();
            for (index, asked) in questions.iter_mut().enumerate().skip(first) {
                if drafts[index].object.peer == peer.peer {
                    round.extend(asked.drain(..).map(|question| (index, question)));
                }
            }
            let calls = round.iter().map(|(index, question)| drafts[*index].call(question, self.toolkit));
            let replies = state.link.ask(&peer, calls, progress)?;
            for ((index, question), reply) in round.iter().zip(&replies) {
                drafts[*index].take(question, reply, self.toolkit, &mut questions[*index]);
            }
        }
        Ok(())
    }

    fn finish(&self, state: &mut State, draft: &mut Draft, progress: &Progress) -> Result<Reading> {
        self.measure_shift(state, draft)?;
        if draft.is_paged() {
            self.renew_places(state, draft, progress)?;
        }
        let (children, listed) = self.children_of(state, draft, progress)?;
        let placement = self.placement(state, draft.id);
        let mut element = draft.element(self.toolkit, &placement);
        let is_page = draft.native == Some(NativeRole::DOCUMENT_WEB) && draft.child_count > 0;
        if is_page && element.bounds.is_some() && placement.window.is_some() {
            self.has_page.store(true, Ordering::Relaxed);
        }
        let is_paragraph =
            draft.native == Some(NativeRole::PARAGRAPH) && draft.parent.is_some_and(|it| it.is_on_pages);
        if is_paragraph && (element.may_be_cut() || may_run_on(element.text())) {
            element.runs_on = runs_on(state, &draft.object, progress).unwrap_or(false);
        }
        let mut objects = lock(&self.objects);

        if let Some(known) = objects.get_mut(draft.id) {
            known.toggles |= element.role == Role::Button && element.is(States::CHECKED);
            if known.toggles && element.role == Role::Button {
                element.patterns |= Patterns::Toggle;
            }
            known.read_at = draft.changes;
            known.role = draft.native;
            known.extents = draft.extents;
            known.is_on_pages = draft.is_paged() || draft.parent.is_some_and(|parent| parent.is_on_pages);
            known.is_sheet = draft.is_sheet();
            known.attributes = draft.attributes.take();
            let visible = draft.states.is_some_and(|states| states.has(NativeStates::VISIBLE));
            known.placeless = !self.toolkit.reports_showing() && visible && draft.extents.is_none();
        }
        Ok(Reading { id: draft.id, element, detail: draft.detail, children, listed })
    }

    fn children_of(
        &self,
        state: &mut State,
        draft: &mut Draft,
        progress: &Progress,
    ) -> Result<(Vec<NodeId>, Children)> {
        if draft.makes_children_on_demand() {
            let in_view = match draft.extents.filter(|_| draft.visibility(self.toolkit).is_empty()) {
                Some(area) if draft.is_sheet() => self.filled_cells(state, draft.id, area, progress)?,
                Some(area) => self.cells_in_view(state, draft.id, area, progress)?,
                None => Vec::new(),
            };
            return Ok((in_view, Children::InView));
        }
        let (children, listed) = if draft.child_count > LISTED_CHILDREN {
            let calls = (0..1_000).map(|index| draft.object.call(ACCESSIBLE, "GetChildAtIndex", &index));
            (
                follow_all(state, &draft.object, calls, progress)?.into_iter().flatten().collect(),
                Children::Cut,
            )
        } else {
            let is_withheld = draft.children.is_none() && draft.child_count > 0;
            (
                draft.children.take().unwrap_or_default(),
                if is_withheld { Children::Cut } else { Children::All },
            )
        };
        let listed = if self.keeps_items_back(state, draft, progress)? { Children::InView } else { listed };
        let mut objects = lock(&self.objects);
        Ok((children.into_iter().map(|child| objects.intern(child, Some(draft.id))).collect(), listed))
    }

    /// Whether it lists all the children that it has, and has them only for what is in view.
    fn keeps_items_back(&self, state: &mut State, draft: &Draft, progress: &Progress) -> Result<bool> {
        let is_scrolled = draft.parent.is_some_and(|parent| parent.role == Some(NativeRole::SCROLL_PANE));
        if self.toolkit.recycles_rows() && is_scrolled && draft.role().holds_items() && draft.child_count > 0
        {
            return match self.position_of(state, draft.id, progress) {
                Err(error) if error.is(ErrorType::PatternNotSupported) => Ok(false),
                position => Ok(position?.end >= 1.0),
            };
        }
        Ok(draft.is_paged() || draft.lacks_rows)
    }
}
