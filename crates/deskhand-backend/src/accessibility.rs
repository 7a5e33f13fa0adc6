use std::ops::Range;
use std::sync::Arc;

use deskhand_base::{Error, ErrorType, Point, Rect, Result};
use deskhand_tree::{Children, Detail, Element, NodeId};

use crate::{Direction, EventLoop, Progress, TextPosition, TextRun, TextSelection};

/// One application's accessibility tree.
///
/// A call about an element that is gone is `element_stale`, except in `read`. What the element or the platform
/// cannot do is `pattern_not_supported`, and promises that nothing was sent.
pub trait Accessibility: Send + Sync {
    /// The application's windows, with the pop-ups and dialogs that are not under another root.
    fn roots(&self, progress: &Progress) -> Result<Vec<NodeId>>;

    /// Reads `ids` in bulk, and omits elements that are gone. May return more detail than was asked for, and extra
    /// elements that cost nothing to read.
    fn read(&self, ids: &[NodeId], detail: Detail, reach: Reach, progress: &Progress)
    -> Result<Vec<Reading>>;

    /// One element as it is at this moment, for a backend whose `read` answers from its last `flush_changes`.
    fn read_now(&self, id: NodeId, progress: &Progress) -> Result<Option<Reading>> {
        let readings = self.read(&[id], Detail::Full, Reach::These, progress)?;
        Ok(readings.into_iter().find(|reading| reading.id == id))
    }

    /// Filters elements that were not drawn at their last reading to those that may be drawn now.
    fn maybe_drawn(&self, ids: &[NodeId], _progress: &Progress) -> Result<Vec<NodeId>> {
        Ok(ids.to_vec())
    }

    /// Returns once the changes that the application has announced so far have reached the sink.
    fn flush_changes(&self, progress: &Progress) -> Result<()>;

    /// Returns once the application has handled the keys that it has taken, for a toolkit that puts them aside first.
    fn await_keys(&self, _progress: &Progress) -> Result<()> {
        Ok(())
    }

    /// How far the reported changes can be relied on.
    fn watch(&self) -> Watch;

    /// Whether a read may still give the old state after the new one was painted. That is always assumed of a document.
    fn may_lag_behind_paint(&self) -> bool {
        true
    }

    /// Starts to watch the application's event loop. `None` where the platform does not show it.
    fn event_loop(&self) -> Option<Arc<dyn EventLoop>> {
        None
    }

    /// Whether the application's accessibility was just switched on and its tree is still filling.
    fn is_waking(&self) -> bool {
        false
    }

    /// Drops the backend's data about elements that the engine has dropped.
    fn forget(&self, ids: &[NodeId]);

    /// The platform's own identity of an element, for results.
    fn runtime_id(&self, id: NodeId) -> Vec<i64>;

    /// The element of `root`'s window that would get a click at `point`, then its ancestors, nearest first.
    fn element_at(&self, root: NodeId, point: Point, progress: &Progress) -> Result<Vec<NodeId>>;

    /// A quicker `element_at`, which may be wrong. `None` where there is no quicker way.
    fn guess_element_at(&self, _root: NodeId, _point: Point, _progress: &Progress) -> Option<Vec<NodeId>> {
        None
    }

    /// All of an element's text or value, masked for a password. `None` if it has neither.
    fn text(&self, id: NodeId, progress: &Progress) -> Result<Option<String>>;

    /// An element's own text around its selection or caret, with a password's parts masked. `None` if the caret is
    /// elsewhere, or the application does not say exactly where it is.
    fn selection(&self, _id: NodeId, _progress: &Progress) -> Result<Option<TextSelection>> {
        Ok(None)
    }

    /// Like `selection`, for all of `text`, which may include that of the elements inside.
    fn selection_in_text(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        self.selection(id, progress)
    }

    /// The formatting of these positions of `text`. The runs' texts make up that range.
    fn text_runs(&self, _id: NodeId, _range: Range<usize>, _progress: &Progress) -> Result<Vec<TextRun>> {
        Err(ErrorType::PatternNotSupported.because("The element does not say how its text is formatted."))
    }

    /// The names that `Operation::Named` takes. `None` if the platform has only the actions of patterns.
    fn action_names(&self, _id: NodeId, _progress: &Progress) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// The element that last took the focus in the window of `near`. No container may list it, as with a grid's cell
    /// editor. The caller then forgets it after use.
    fn last_focused(&self, _near: NodeId, _progress: &Progress) -> Result<Option<NodeId>> {
        Ok(None)
    }

    /// How many times the application has announced a new focus, also on the element that had it.
    fn focus_count(&self, _progress: &Progress) -> Result<u64> {
        Ok(0)
    }

    /// False if nothing tells where its menus and lists are. Their items may then have no bounds, and the pointer cannot
    /// be aimed while one is open.
    fn places_popups(&self) -> bool {
        true
    }

    /// Whether a key can give the application a character beyond U+FFFF.
    fn takes_emoji_keys(&self) -> bool {
        true
    }

    /// The length of a password, in characters or UTF-16 units. It is only compared, and never shown.
    fn password_length(&self, _id: NodeId, _progress: &Progress) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Performs the operation without pointer or keys. Returns once the request is delivered, even if the application
    /// then blocks in a dialog. Success does not prove an effect.
    fn perform(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()>;

    /// Whether `text` gives all of an editor that draws only a part of it.
    fn gives_whole_text(&self, _editor: NodeId, _progress: &Progress) -> Result<bool> {
        Ok(false)
    }

    /// This method and those below are for virtual containers, which list only some of their items.
    fn grid_size(&self, _grid: NodeId, _progress: &Progress) -> Result<GridSize> {
        Err(lists_all())
    }

    /// The cells at these (row, column) places, counted from 0, whether in view or not.
    fn grid_cells(
        &self,
        _grid: NodeId,
        _places: &[(u32, u32)],
        _progress: &Progress,
    ) -> Result<Vec<Option<NodeId>>> {
        Err(lists_all())
    }

    /// The cell of a sheet at this point, which the sheet does not list if it is empty.
    fn cell_at(&self, _sheet: NodeId, _point: Point, _progress: &Progress) -> Result<Option<NodeId>> {
        Ok(None)
    }

    fn column_headers(&self, _grid: NodeId, _progress: &Progress) -> Result<Vec<String>> {
        Err(lists_all())
    }

    /// Finds the item of this name in a virtual container, and realizes it.
    fn find_item(&self, _container: NodeId, _name: &str, _progress: &Progress) -> Result<Option<NodeId>> {
        Err(lists_all())
    }

    /// Whether `find_item` can miss an item here, which then comes only when it is scrolled to.
    fn finds_items_by_scrolling(&self) -> bool {
        false
    }

    /// Every item of a virtual container in order, without scrolling. Fails with `pattern_not_supported` if there are
    /// more than `most`.
    fn all_items(&self, _container: NodeId, _most: usize, _progress: &Progress) -> Result<Vec<NodeId>> {
        Err(lists_all())
    }

    /// How far a virtual container is scrolled down.
    fn scroll_position(&self, _container: NodeId, _progress: &Progress) -> Result<ScrollPosition> {
        Err(lists_all())
    }

    /// Scrolls to this `ScrollPosition::offset` without animation. The rows may update later.
    fn set_scroll_offset(&self, _container: NodeId, _offset: f64, _progress: &Progress) -> Result<()> {
        Err(lists_all())
    }
}

fn lists_all() -> Error {
    ErrorType::PatternNotSupported.because("The element has no rows but those in the tree.")
}

/// How much the engine will read next, so that a backend can fetch it in one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    These,
    /// The elements and their descendants.
    Descendants,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub id: NodeId,
    pub element: Element,
    pub detail: Detail,
    pub children: Vec<NodeId>,
    pub listed: Children,
}

/// A part of the tree to read again. Reporting too much only costs time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// The element's properties or its list of children.
    Element(NodeId),
    /// The element and its on-screen descendants.
    Subtree(NodeId),
    /// These pixels of one of the application's windows were repainted.
    Painted(Rect),
    /// A window opened, closed, moved or was renamed.
    Windows,
    /// Something changed, in an element that the backend cannot name.
    Unknown,
}

/// Called on a backend's thread. Must not block.
pub type ChangeSink = Arc<dyn Fn(Change) + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Events, and repainting to reveal what they omit.
    EventsAndPaint,
    /// Events, which toolkits sometimes omit.
    Events,
    /// No reliable reports: the engine reads the application every time.
    Nothing,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// The default action, as a click would cause.
    Invoke,
    Toggle,
    /// Makes an item the selected one in its container.
    Select,
    /// Adds an item to its container's selection.
    AddToSelection,
    RemoveFromSelection,
    /// One of `Accessibility::action_names`.
    Named(String),
    Expand,
    Collapse,
    Focus,
    ScrollIntoView,
    SetText(String),
    /// Inserts at the end, and keeps the text and formatting that are there.
    AppendText(String),
    /// Selects the element's own text and nothing else.
    SelectText,
    /// Selects from a position of the element's text to one in it or in a later paragraph. An empty range is a caret.
    SelectRange(usize, TextPosition),
    /// Gives the focused element text as a paste does. Only for a backend with `PASTE_REQUESTS`.
    Paste(String),
    /// Puts the caret after the element's text, with nothing selected.
    MoveCaretToEnd,
    SetNumber(f64),
    /// Scrolls a container by about as much as this many notches of a wheel.
    Scroll(Direction, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSize {
    pub rows: u32,
    pub columns: u32,
}

/// In the surface's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScrollPosition {
    /// 0 with the first row at the top of `view`.
    pub offset: f64,
    /// The offset with the last row at the bottom.
    pub end: f64,
    /// The area through which the rows show.
    pub view: Rect,
}
