//! An application's tree, as the engine reads and operates it.

use deskhand_backend::{Accessibility, Operation, Progress, Reach, Reading, TextSelection, Watch};
use deskhand_base::{Error, ErrorType, Point, Result};
use deskhand_tree::{Children, Detail, NodeId, Patterns};

use crate::application::FakeApp;
use crate::widgets::{Event, shown};

impl Accessibility for FakeApp {
    fn roots(&self, _: &Progress) -> Result<Vec<NodeId>> {
        Ok(self.responsive_state()?.widgets.tree.roots().to_vec())
    }

    fn read(&self, ids: &[NodeId], _: Detail, _: Reach, _: &Progress) -> Result<Vec<Reading>> {
        let state = self.responsive_state()?;
        let read = |&id: &NodeId| {
            let node = state.widgets.tree.get(id)?;
            let (element, children) = (shown(&node.element), node.children.clone());
            Some(Reading { id, element, detail: Detail::Full, children, listed: Children::All })
        };
        Ok(ids.iter().filter_map(read).collect())
    }

    fn flush_changes(&self, _: &Progress) -> Result<()> {
        self.responsive_state().map(drop)
    }

    fn watch(&self) -> Watch {
        Watch::EventsAndPaint
    }

    fn forget(&self, _: &[NodeId]) {}

    fn runtime_id(&self, id: NodeId) -> Vec<i64> {
        vec![self.state().process.pid.into(), id.0.cast_signed()]
    }

    fn element_at(&self, _: NodeId, point: Point, _: &Progress) -> Result<Vec<NodeId>> {
        let widgets = &self.responsive_state()?.widgets;
        Ok(widgets.at(point).into_iter().flat_map(|id| widgets.tree.lineage(id)).map(|(id, _)| id).collect())
    }

    fn text(&self, id: NodeId, _: &Progress) -> Result<Option<String>> {
        Ok(shown(self.responsive_state()?.widgets.tree.element(id).ok_or_else(Error::element_gone)?).value)
    }

    fn selection(&self, id: NodeId, _: &Progress) -> Result<Option<TextSelection>> {
        Ok(self.responsive_state()?.widgets.selection(id))
    }

    fn perform(&self, id: NodeId, operation: &Operation, _: &Progress) -> Result<()> {
        let mut state = self.responsive_state()?;
        let element = state.widgets.tree.element(id).ok_or_else(Error::element_gone)?;
        let is_offered = match operation {
            Operation::Invoke | Operation::Focus => !element.patterns.is_empty(),
            Operation::Toggle => element.supports(Patterns::Toggle),
            Operation::Select => element.supports(Patterns::SelectionItem),
            Operation::SetText(_)
            | Operation::AppendText(_)
            | Operation::SelectText
            | Operation::MoveCaretToEnd => element.supports(Patterns::Text),
            _ => false,
        };
        if !is_offered {
            return Err(ErrorType::PatternNotSupported.because("The element offers no such action."));
        }
        state.receive(Event::Request(id, operation.clone()));
        Ok(())
    }
}
