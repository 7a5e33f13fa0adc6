//! The front tab as an accessibility tree.

use std::ops::Range;
use std::path::Path;

use deskhand_backend::{
    Accessibility, Operation, Progress, Reach, Reading, ScrollPosition, TextRun, TextSelection, Watch,
};
use deskhand_base::{Error, ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::selector::Query;
use deskhand_tree::{Detail, NodeId};
use serde_json::{Value, json};

use super::input::scroll_distance;
use super::{Refresh, Running};
use crate::protocol::{Ability, Frame};
use crate::script::{DOCUMENT, Edges, node_id, owner_and_local, rect};
use crate::state::Fault;

impl Running {
    /// The frame that an element is in, and its number there.
    pub(super) fn address(&self, id: NodeId) -> Result<(Frame, u32)> {
        let mirror = lock(&self.mirror);
        // A tab's window stands for its document.
        let of_window = || mirror.documents.first().filter(|_| mirror.roots().first() == Some(&id));
        let home = mirror.document_of(id).or_else(|| Some((of_window()?, DOCUMENT)));

        home.map(|(document, local)| (document.frame.clone(), local)).ok_or_else(Error::element_gone)
    }

    fn is_in_dialog(&self, id: NodeId) -> bool {
        self.dialog().is_some_and(|dialog| dialog.number == owner_and_local(id).0)
    }

    pub fn query(&self, query: &Query, progress: &Progress) -> Result<[Vec<NodeId>; 2]> {
        self.shared.check_ready(&self.front()?)?;
        let mirror = lock(&self.mirror);
        let versions: Vec<_> = mirror.documents.iter().map(|own| own.version.clone()).collect();
        if let Some((.., groups)) =
            mirror.last_query.as_ref().filter(|last| (&last.0, &last.1) == (query, &versions))
        {
            return Ok(groups.clone());
        }
        let documents: Vec<_> = mirror.documents.iter().map(|own| (own.number, own.frame.clone())).collect();
        drop(mirror);
        let mut groups = [Vec::new(), Vec::new()];
        for (number, frame) in documents {
            let found: Vec<u32> = match self.call(&frame, "find", &json!(query), progress) {
                Err(Fault::Gone(_)) => {
                    lock(&self.mirror).gap = Some("a document was replaced while it was searched".to_owned());
                    continue;
                }
                found => found?,
            };
            groups[usize::from(!frame.path.is_empty())]
                .extend(found.into_iter().map(|local| node_id(number, local)));
        }
        let mut mirror = lock(&self.mirror);
        mirror.last_query = mirror.gap.is_none().then(|| (query.clone(), versions, groups.clone()));
        Ok(groups)
    }

    pub fn choose_files(&self, id: NodeId, files: &[&Path], progress: &Progress) -> Result<()> {
        let (frame, local) = self.address(id)?;
        self.call::<Value>(&frame, "prepareForFiles", &json!({"id": local, "count": files.len()}), progress)?;
        if files.is_empty() {
            return Ok(());
        }
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
        self.note_action();
        match self.protocol.set_files(&frame, local, &files, progress) {
            Err(Fault::Dialog) => Ok(()),
            other => Ok(other?),
        }
    }
}

impl Accessibility for Running {
    fn roots(&self, _: &Progress) -> Result<Vec<NodeId>> {
        Ok(lock(&self.mirror).roots())
    }

    fn read(&self, ids: &[NodeId], _: Detail, reach: Reach, progress: &Progress) -> Result<Vec<Reading>> {
        // The engine asks for whole windows when it distrusts its cache.
        let is_whole = reach == Reach::Descendants && ids.iter().any(|id| owner_and_local(*id).1 == 0);
        let mirror = if is_whole { self.refresh(Refresh::Forced, progress)? } else { lock(&self.mirror) };
        Ok(ids.iter().filter_map(|id| mirror.reading(*id)).collect())
    }

    fn read_now(&self, id: NodeId, progress: &Progress) -> Result<Option<Reading>> {
        let reading = self.refresh(Refresh::IfChanged, progress)?.reading(id);
        // A page cannot be asked while its dialog is open.
        Ok(reading.filter(|_| self.dialog().is_none() || self.is_in_dialog(id)))
    }

    fn flush_changes(&self, progress: &Progress) -> Result<()> {
        self.refresh(Refresh::IfChanged, progress).map(drop)
    }

    /// `flush_changes` compares the whole page with its previous state, so it misses no change.
    fn watch(&self) -> Watch {
        Watch::EventsAndPaint
    }

    fn forget(&self, _: &[NodeId]) {}

    fn runtime_id(&self, id: NodeId) -> Vec<i64> {
        let (owner, local) = owner_and_local(id);
        vec![owner.cast_signed(), local.into()]
    }

    fn element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Result<Vec<NodeId>> {
        if let Some(dialog) = self.dialog() {
            lock(&self.sent).hit = Some((point, dialog.number));
            return Ok(if dialog.root() == root { dialog.elements_at(point) } else { vec![dialog.root()] });
        }
        let mut sent = lock(&self.sent);
        let has_arrived = std::mem::take(&mut sent.has_moved) && sent.pointer == point;
        drop(sent);
        let mirror = lock(&self.mirror);
        let (mut hits, mut next) = (vec![root], mirror.documents.first());
        while let Some(document) = next {
            let (x, y) = document.placement.inward(point);
            // The browser updates a frame's position late, and until then sends the frame's input elsewhere.
            let ask = json!({"x": x, "y": y, "needsPointer": has_arrived && !document.frame.path.is_empty()});
            let found: Vec<u32> = match self.call(&document.frame, "hitsAt", &ask, progress) {
                Err(Fault::Gone(_) | Fault::Dialog) => break,
                found => found?,
            };
            lock(&self.sent).hit = Some((point, document.number));
            let found: Vec<_> = found.into_iter().map(|local| node_id(document.number, local)).collect();
            next = found.first().and_then(|top| Some(mirror.document_of(*mirror.embedded.get(top)?)?.0));
            hits.splice(0..0, found);
        }
        Ok(hits)
    }

    fn text(&self, id: NodeId, progress: &Progress) -> Result<Option<String>> {
        if self.is_in_dialog(id) {
            return Ok(lock(&self.mirror).reading(id).and_then(|reading| reading.element.value));
        }
        if let Some(whole) = self.read_editor(id, progress)? {
            return Ok(Some(whole.replaced_by(&whole.selected)));
        }
        let (frame, local) = self.address(id)?;
        Ok(self.call(&frame, "textIn", &json!({"id": local}), progress)?)
    }

    fn selection(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        if self.is_in_dialog(id) {
            return Ok(None);
        }
        if let Some(selection) = self.read_editor(id, progress)? {
            return Ok(Some(selection));
        }
        let (frame, local) = self.address(id)?;
        Ok(self.call(&frame, "selectionIn", &json!({"id": local}), progress)?)
    }

    fn gives_whole_text(&self, editor: NodeId, progress: &Progress) -> Result<bool> {
        Ok(self.read_editor(editor, progress)?.is_some())
    }

    fn password_length(&self, id: NodeId, progress: &Progress) -> Result<Option<usize>> {
        let (frame, local) = self.address(id)?;
        Ok(self.call(&frame, "lengthOf", &json!({"id": local}), progress)?)
    }

    fn selection_in_text(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        if self.is_in_dialog(id) {
            return Ok(None);
        }
        if let Some(selection) = self.read_editor(id, progress)? {
            return Ok(Some(selection));
        }
        let (frame, local) = self.address(id)?;
        Ok(self.call(&frame, "selectionInText", &json!({"id": local}), progress)?)
    }

    fn text_runs(&self, id: NodeId, range: Range<usize>, progress: &Progress) -> Result<Vec<TextRun>> {
        let (frame, local) = self.address(id)?;
        Ok(self.call(
            &frame,
            "runsIn",
            &json!({"id": local, "start": range.start, "end": range.end}),
            progress,
        )?)
    }

    fn finds_items_by_scrolling(&self) -> bool {
        true
    }

    fn scroll_position(&self, container: NodeId, progress: &Progress) -> Result<ScrollPosition> {
        let (frame, local) = self.address(container)?;
        let placement = lock(&self.mirror).document_of(container).map(|(document, _)| document.placement);
        let (offset, end, view): (f64, f64, Edges) =
            self.call(&frame, "scrollPosition", &json!({"id": local, "placement": placement}), progress)?;
        Ok(ScrollPosition { offset, end, view: rect(view) })
    }

    fn set_scroll_offset(&self, container: NodeId, offset: f64, progress: &Progress) -> Result<()> {
        let (frame, local) = self.address(container)?;
        let placement = lock(&self.mirror).document_of(container).map(|(document, _)| document.placement);
        let ask = json!({"id": local, "offset": offset, "placement": placement});
        self.call::<Value>(&frame, "setScrollOffset", &ask, progress)?;
        self.refresh(Refresh::Forced, progress).map(drop)
    }

    fn perform(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()> {
        if self.is_in_dialog(id) {
            return self.operate_dialog(id, operation, progress);
        }
        let (frame, local) = self.address(id)?;
        let can_focus = frame.path.is_empty() || self.protocol.has(Ability::FocusInFrames);
        if *operation == Operation::Focus && !can_focus {
            let message = "The element takes the focus only by a click.";
            return Err(ErrorType::PatternNotSupported.because(message));
        }
        const END: usize = u32::MAX as usize;
        let range = match operation {
            Operation::SelectText => Some([0, END]),
            Operation::MoveCaretToEnd => Some([END, END]),
            Operation::SelectRange(start, end) => Some([*start, end.position]),
            _ => None,
        };
        if range.map_or(Ok(false), |range| self.select_in_editor(id, range, progress))? {
            return Ok(());
        }
        let mut ask = match operation {
            Operation::Invoke | Operation::Toggle => json!({"operation": "press"}),
            Operation::Expand | Operation::Collapse => json!({"operation": "unfold"}),
            Operation::Select => json!({"operation": "select"}),
            Operation::AddToSelection => json!({"operation": "addToSelection"}),
            Operation::RemoveFromSelection => json!({"operation": "removeFromSelection"}),
            Operation::SelectRange(start, end) => {
                json!({"operation": "selectRange", "range": [start, end.position]})
            }
            Operation::Paste(text) => json!({"operation": "paste", "text": text}),
            Operation::Named(_) => {
                return Err(ErrorType::PatternNotSupported.because("The element has no named actions."));
            }
            Operation::Focus => json!({"operation": "focus"}),
            Operation::ScrollIntoView => json!({"operation": "reveal"}),
            Operation::SetText(text) => json!({"operation": "setText", "text": text}),
            Operation::AppendText(text) => json!({"operation": "appendText", "text": text}),
            Operation::SelectText => json!({"operation": "selectText"}),
            Operation::MoveCaretToEnd => json!({"operation": "moveCaretToEnd"}),
            Operation::SetNumber(number) => json!({"operation": "setText", "text": number.to_string()}),
            Operation::Scroll(direction, notches) => {
                json!({"operation": "scroll", "by": scroll_distance(*direction, *notches)})
            }
        };
        ask["id"] = local.into();
        self.shared.check_ready(&frame.tab)?;
        self.note_action();
        match self.call::<Value>(&frame, "operate", &ask, progress) {
            // The operation opened a dialog before it could reply.
            Ok(_) | Err(Fault::Dialog) => Ok(()),
            Err(fault) => Err(fault.into()),
        }
    }
}
