//! Gives each AT-SPI object a `NodeId`, and remembers what seldom changes about it.

use std::sync::Arc;

use deskhand_base::{Rect, Role};
use deskhand_tree::NodeId;
use deskhand_tree::cell::Address;
use rustc_hash::FxHashMap;
use serde::Serialize;
use zbus::{DynamicType, OwnedObjectPath};

use super::roles::NativeRole;
use crate::bus::Call;

pub(super) const ROOT_PATH: &str = "/org/a11y/atspi/accessible/root";
const NULL_PATH: &str = "/org/a11y/atspi/null";

pub(super) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(super) const ACTION: &str = "org.a11y.atspi.Action";
pub(super) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(super) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(super) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(super) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(super) const TABLE: &str = "org.a11y.atspi.Table";
pub(super) const TEXT: &str = "org.a11y.atspi.Text";
pub(super) const VALUE: &str = "org.a11y.atspi.Value";

/// An object as the bus sends it.
pub(super) type Reference = (String, OwnedObjectPath);

/// An object's address. Its peer is the application, or the process behind an embedded view.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Object {
    pub peer: Arc<str>,
    pub path: Arc<str>,
}

impl Object {
    pub fn new(peer: &str, path: &str) -> Self {
        Self { peer: peer.into(), path: path.into() }
    }

    /// Resolves a reference in a reply from this object. `None` for the null object.
    pub fn refer(&self, peer: &str, path: &str) -> Option<Self> {
        let peer = if peer.is_empty() || peer == &*self.peer { self.peer.clone() } else { peer.into() };
        (path != NULL_PATH).then(|| Self { peer, path: path.into() })
    }

    fn number(&self) -> Option<u64> {
        self.path.rsplit('/').next()?.parse().ok()
    }

    pub fn follow(&self, (peer, path): Reference) -> Option<Self> {
        self.refer(&peer, path.as_str())
    }

    pub fn call<B: Serialize + DynamicType>(&self, interface: &str, method: &str, arguments: &B) -> Call {
        Call::new(&self.peer, &self.path, interface, method, arguments)
    }

    pub fn get(&self, interface: &str, property: &str) -> Call {
        Call::get(&self.peer, &self.path, interface, property)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Known {
    pub object: Object,
    /// The element that last listed this one.
    pub parent: Option<NodeId>,
    pub role: Option<NativeRole>,
    /// The DOM id and the placeholder, which take a slow call to read.
    pub attributes: Option<Box<(String, String)>>,
    /// Counts the signals that invalidate `role` and `attributes`. One may arrive while they are being read.
    pub changes: u64,
    /// The value of `changes` when their last reading began.
    pub read_at: u64,
    /// Has no bounds of its own, like a page of a GTK 4 stack.
    pub lacks_bounds: bool,
    /// Is a word processor's document, or lies in one.
    pub is_on_pages: bool,
    pub is_sheet: bool,
    /// Is a button that was once seen pressed in, which is GTK 4.8's only sign of a toggle button.
    pub toggles: bool,
    pub extents: Option<Rect>,
    /// The cell's address, if the parent is a sheet.
    pub cell: Option<Address>,
    /// Its place in its parent, if that makes a new object for it at each request.
    pub index: Option<i32>,
    /// The role of its children, if they are items that have the roles of what draws them.
    pub item_role: Option<Role>,
    /// Is a viewport for headers, beside the one for a scroll pane's content.
    pub is_beside_content: bool,
}

#[derive(Default)]
pub(super) struct Objects {
    ids: FxHashMap<Object, NodeId>,
    known: FxHashMap<NodeId, Known>,
    cells: FxHashMap<(NodeId, Address), NodeId>,
    items: FxHashMap<(NodeId, i32), NodeId>,
    /// The label of each field that does not point back at its label.
    pub labels: FxHashMap<Object, String>,
    last_id: u64,
    /// The highest number at the end of any path, if the toolkit reuses that number.
    newest_address: Option<u64>,
}

impl Objects {
    pub fn new(reuses_newest_address: bool) -> Self {
        Self { newest_address: reuses_newest_address.then_some(0), ..Self::default() }
    }

    /// Whether another object may have been made at this one's address.
    pub fn may_be_reused(&self, object: &Object) -> bool {
        self.newest_address.is_some() && object.number() == self.newest_address
    }

    pub fn find(&self, object: &Object) -> Option<NodeId> {
        self.ids.get(object).copied()
    }

    pub fn get(&self, id: NodeId) -> Option<&Known> {
        self.known.get(&id)
    }

    pub fn get_mut(&mut self, id: NodeId) -> Option<&mut Known> {
        self.known.get_mut(&id)
    }

    pub fn all(&self) -> impl Iterator<Item = &Known> {
        self.known.values()
    }

    /// The object's id, new or existing. A `parent` of `None` keeps the known parent.
    pub fn intern(&mut self, object: Object, parent: Option<NodeId>) -> NodeId {
        if let Some(id) = self.find(&object) {
            if let Some(known) = self.known.get_mut(&id) {
                known.parent = parent.or(known.parent);
            }
            return id;
        }
        let id = self.add(object.clone(), parent, None);
        self.ids.insert(object, id);
        id
    }

    /// Like `intern`, but a known object keeps its parent: a cell that a row lists stays under that row.
    pub fn find_or_add(&mut self, object: Object, parent: NodeId) -> NodeId {
        self.find(&object).unwrap_or_else(|| self.intern(object, Some(parent)))
    }

    /// The id of a sheet's cell. The id refers to the sheet's object until `rebind` supplies the cell's.
    pub fn intern_cell(&mut self, sheet: NodeId, object: &Object, address: Address) -> NodeId {
        let known = self.cells.get(&(sheet, address)).copied();
        let id = known.unwrap_or_else(|| self.add(object.clone(), Some(sheet), Some(address)));
        self.cells.insert((sheet, address), id);
        id
    }

    /// Like `intern_cell`, for an item that is known by its place in its parent.
    pub fn intern_item(&mut self, parent: NodeId, index: i32) -> NodeId {
        if let Some(id) = self.items.get(&(parent, index)) {
            return *id;
        }
        let id = self.add(
            self.get(parent).map(|known| known.object.clone()).unwrap_or_default(),
            Some(parent),
            None,
        );
        self.known.entry(id).and_modify(|known| known.index = Some(index));
        self.items.insert((parent, index), id);
        id
    }

    pub fn rebind(&mut self, id: NodeId, object: Object) {
        if let Some(known) = self.known.get_mut(&id) {
            known.object = object;
        }
    }

    pub fn forget(&mut self, id: NodeId) {
        let Some(known) = self.known.remove(&id) else { return };
        self.labels.remove(&known.object);
        match (known.parent, known.cell, known.index) {
            (Some(parent), Some(cell), _) => self.cells.remove(&(parent, cell)),
            (Some(parent), _, Some(index)) => self.items.remove(&(parent, index)),
            _ => self.ids.remove(&known.object),
        };
    }

    fn add(&mut self, object: Object, parent: Option<NodeId>, cell: Option<Address>) -> NodeId {
        self.last_id += 1;
        self.newest_address = self.newest_address.map(|newest| newest.max(object.number().unwrap_or(0)));
        self.known.insert(NodeId(self.last_id), Known { object, parent, cell, ..Known::default() });
        NodeId(self.last_id)
    }

    /// `id` and then its ancestors. An application may report a cycle, so the length is bounded.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self.get(*id)?.parent).take(deskhand_base::limits::TREE_DEPTH)
    }
}
