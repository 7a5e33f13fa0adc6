//! Wraps an application to mask its secrets, so that selectors, SQL and waits cannot test for them.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use deskhand_backend::{
    Accessibility, EventLoop, GridSize, Operation, Progress, Reach, Reading, ScrollPosition, TextPosition,
    TextRun, TextSelection, Watch, positions, text_before,
};
use deskhand_base::{Error, ErrorType, Point, Result, limits, text};
use deskhand_os::lock;
use deskhand_tree::{Detail, Element, NodeId, States};
use rustc_hash::FxHashSet;

use crate::guard::secrets::Secrets;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Mask {
    pub secrets: Secrets,
    /// A password field stays one while the application shows its text. Else a model could edit that text until
    /// no secret matches it.
    pub keeps_passwords: bool,
}

pub(super) struct Masked {
    pub application: Arc<dyn Accessibility>,
    pub mask: Mask,
    /// Every element that has been a password field.
    pub passwords: Arc<Mutex<FxHashSet<NodeId>>>,
}

impl Masked {
    /// Returns whether the element changed.
    pub fn mask_element(&self, id: NodeId, element: &mut Element) -> bool {
        let is_shown_password = !element.is(States::PASSWORD) && self.is_kept(id);
        if is_shown_password {
            element.states |= States::PASSWORD;
            element.value = element.value.as_deref().map(dots);
        }
        self.mask.secrets.mask_element(element) || is_shown_password
    }

    fn is_kept(&self, id: NodeId) -> bool {
        self.mask.keeps_passwords && lock(&self.passwords).contains(&id)
    }

    fn mask_text(&self, id: NodeId, text: &str) -> String {
        if self.is_kept(id) { dots(text) } else { self.mask.secrets.mask_value(text) }
    }

    /// Converts a position in the masked text that lies before its first secret or after its last.
    fn real_position(&self, id: NodeId, position: usize, progress: &Progress) -> Result<usize> {
        if self.mask.secrets.is_empty() {
            return Ok(position);
        }
        let real = self.application.text(id, progress)?.unwrap_or_default();
        let masked = self.mask_text(id, &real);
        let before = text_before(&masked, position);
        match real.strip_suffix(&masked[before.len()..]) {
            _ if real.starts_with(before) => Ok(position),
            Some(real_before) => Ok(positions(real_before).count()),
            None => Err(among_secrets()),
        }
    }

    fn mask_reading(&self, mut reading: Reading, progress: &Progress) -> Reading {
        let element = &mut reading.element;
        let was_cut = element.may_be_cut();
        let may_cut_secret = was_cut && self.mask.secrets.may_be_cut_in(element.text());
        // A text is known to be cut by its length, which masking changes.
        if (self.mask_element(reading.id, element) || may_cut_secret)
            && was_cut
            && let Ok(Some(whole)) = self.text(reading.id, progress)
        {
            *element.value.as_mut().unwrap_or(&mut element.name) =
                text::cut(&whole, limits::VALUE_CHARS).into();
        }
        reading
    }
}

fn dots(text: &str) -> String {
    if text.is_empty() { "" } else { Element::MASK }.to_owned()
}

#[deny(clippy::missing_trait_methods, reason = "a default would take the place of the application's answer")]
fn among_secrets() -> Error {
    ErrorType::NotAllowed
        .because("That part of the text lies in or between secrets.")
        .with_hint("Name text before the first secret, or after the last.")
}

impl Accessibility for Masked {
    fn read(
        &self,
        ids: &[NodeId],
        detail: Detail,
        reach: Reach,
        progress: &Progress,
    ) -> Result<Vec<Reading>> {
        let readings = self.application.read(ids, detail, reach, progress)?;
        Ok(readings.into_iter().map(|reading| self.mask_reading(reading, progress)).collect())
    }

    fn read_now(&self, id: NodeId, progress: &Progress) -> Result<Option<Reading>> {
        Ok(self.application.read_now(id, progress)?.map(|reading| self.mask_reading(reading, progress)))
    }

    fn text(&self, id: NodeId, progress: &Progress) -> Result<Option<String>> {
        Ok(self.application.text(id, progress)?.map(|text| self.mask_text(id, &text)))
    }

    fn selection(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        Ok(self
            .application
            .selection(id, progress)?
            .map(|selection| selection.map(|text| self.mask_text(id, text))))
    }

    fn selection_in_text(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        Ok(self
            .application
            .selection_in_text(id, progress)?
            .map(|selection| selection.map(|text| self.mask_text(id, text))))
    }

    fn text_runs(&self, id: NodeId, range: Range<usize>, progress: &Progress) -> Result<Vec<TextRun>> {
        let range =
            self.real_position(id, range.start, progress)?..self.real_position(id, range.end, progress)?;
        let runs = self.application.text_runs(id, range, progress)?;
        // A secret may lie in several runs.
        let text: String = runs.iter().map(|run| run.text.as_str()).collect();
        if self.mask_text(id, &text) == text { Ok(runs) } else { Err(among_secrets()) }
    }

    fn action_names(&self, id: NodeId, progress: &Progress) -> Result<Option<Vec<String>>> {
        self.application.action_names(id, progress)
    }

    fn column_headers(&self, grid: NodeId, progress: &Progress) -> Result<Vec<String>> {
        let headers = self.application.column_headers(grid, progress)?;
        Ok(headers.iter().map(|header| self.mask.secrets.mask(header)).collect())
    }

    fn roots(&self, progress: &Progress) -> Result<Vec<NodeId>> {
        self.application.roots(progress)
    }

    fn maybe_drawn(&self, ids: &[NodeId], progress: &Progress) -> Result<Vec<NodeId>> {
        self.application.maybe_drawn(ids, progress)
    }

    fn flush_changes(&self, progress: &Progress) -> Result<()> {
        self.application.flush_changes(progress)
    }

    fn watch(&self) -> Watch {
        self.application.watch()
    }

    fn await_keys(&self, progress: &Progress) -> Result<()> {
        self.application.await_keys(progress)
    }

    fn may_lag_behind_paint(&self) -> bool {
        self.application.may_lag_behind_paint()
    }

    fn event_loop(&self) -> Option<Arc<dyn EventLoop>> {
        self.application.event_loop()
    }

    fn is_waking(&self) -> bool {
        self.application.is_waking()
    }

    fn forget(&self, ids: &[NodeId]) {
        self.application.forget(ids);
    }

    fn runtime_id(&self, id: NodeId) -> Vec<i64> {
        self.application.runtime_id(id)
    }

    fn element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Result<Vec<NodeId>> {
        self.application.element_at(root, point, progress)
    }

    fn guess_element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Option<Vec<NodeId>> {
        self.application.guess_element_at(root, point, progress)
    }

    fn last_focused(&self, near: NodeId, progress: &Progress) -> Result<Option<NodeId>> {
        self.application.last_focused(near, progress)
    }

    fn finds_items_by_scrolling(&self) -> bool {
        self.application.finds_items_by_scrolling()
    }

    fn places_popups(&self) -> bool {
        self.application.places_popups()
    }

    fn takes_emoji_keys(&self) -> bool {
        self.application.takes_emoji_keys()
    }

    fn focus_count(&self, progress: &Progress) -> Result<u64> {
        self.application.focus_count(progress)
    }

    fn password_length(&self, id: NodeId, progress: &Progress) -> Result<Option<usize>> {
        self.application.password_length(id, progress)
    }

    fn perform(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()> {
        let Operation::SelectRange(start, end) = *operation else {
            return self.application.perform(id, operation, progress);
        };
        let end = TextPosition { position: self.real_position(end.element, end.position, progress)?, ..end };
        self.application.perform(
            id,
            &Operation::SelectRange(self.real_position(id, start, progress)?, end),
            progress,
        )
    }

    fn grid_size(&self, grid: NodeId, progress: &Progress) -> Result<GridSize> {
        self.application.grid_size(grid, progress)
    }

    fn grid_cells(
        &self,
        grid: NodeId,
        places: &[(u32, u32)],
        progress: &Progress,
    ) -> Result<Vec<Option<NodeId>>> {
        self.application.grid_cells(grid, places, progress)
    }

    fn cell_at(&self, sheet: NodeId, point: Point, progress: &Progress) -> Result<Option<NodeId>> {
        self.application.cell_at(sheet, point, progress)
    }

    fn find_item(&self, container: NodeId, name: &str, progress: &Progress) -> Result<Option<NodeId>> {
        self.application.find_item(container, name, progress)
    }

    fn all_items(&self, container: NodeId, most: usize, progress: &Progress) -> Result<Vec<NodeId>> {
        self.application.all_items(container, most, progress)
    }

    fn scroll_position(&self, container: NodeId, progress: &Progress) -> Result<ScrollPosition> {
        self.application.scroll_position(container, progress)
    }

    fn set_scroll_offset(&self, container: NodeId, offset: f64, progress: &Progress) -> Result<()> {
        self.application.set_scroll_offset(container, offset, progress)
    }
}
