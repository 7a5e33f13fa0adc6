//! Swing, through the Java ATK wrapper.
//!
//! A list, tree or table makes a new object for an item at each request, with the role of whatever draws it, and Java
//! may collect it at any time. So an item is known by its place, and is fetched again before each use.

use std::collections::BTreeMap;
use std::ops::Range;

use deskhand_backend::Operation;
use deskhand_base::{Rect, Result, Role, limits};
use deskhand_os::lock;
use deskhand_tree::{Children, Element, NodeId, Patterns, States};

use super::frames::Frame;
use super::objects::{ACCESSIBLE, COMPONENT, Known, Object, SELECTION, TEXT};
use super::operations::{cannot, request};
use super::partial::{LISTED_CHILDREN, PartialElement};
use super::roles::{NativeRole, NativeStates};
use super::{Application, Context};

/// A spinner's field lies in a panel.
const EDITOR_LEVELS: usize = 2;

impl PartialElement {
    /// The role that this element's children have for a person, if they are items.
    pub fn item_role(&self) -> Option<Role> {
        let parent = self.parent.filter(|_| self.toolkit.is_swing())?;
        match self.native? {
            _ if parent.item_role == Some(Role::TreeItem) => Some(Role::TreeItem),
            NativeRole::LIST => Some(Role::ListItem),
            NativeRole::TREE => Some(Role::TreeItem),
            NativeRole::TABLE => Some(Role::DataItem),
            NativeRole::PANEL if parent.is_beside_content => Some(Role::HeaderItem),
            _ => None,
        }
    }

    /// Whether its children are not to be listed. Those of a cell or a list's item are parts of what draws it.
    pub fn has_items_by_place(&self) -> bool {
        self.item_role().is_some() || self.parent.is_some_and(|parent| parent.item_role.is_some())
    }

    /// An item that is scrolled away is neither showing nor visible.
    pub fn visibility_in_swing(&self) -> States {
        match (self.has(NativeStates::SHOWING), self.role().is_item()) {
            (true, _) => States::empty(),
            (false, true) => States::OFFSCREEN,
            (false, false) => States::HIDDEN | States::OFFSCREEN,
        }
    }

    /// The bounds of the pop-up that lists this element. Swing places a menu's item as if it lay in the menu's title.
    pub fn swing_popup_around(&self) -> Option<Rect> {
        self.parent
            .filter(|parent| self.toolkit.is_swing() && parent.role == Some(NativeRole::POPUP_MENU))?
            .extents
    }

    /// A menu stays selected in its bar after it has closed, but no longer says that it is checked.
    fn is_open_swing_menu(&self) -> bool {
        self.has(NativeStates::SELECTED) && self.has(NativeStates::CHECKED)
    }

    /// What has no place is at -1,-1, and a column's header has no height.
    pub fn mend_swing_extents(&mut self) {
        self.extents = self.extents.filter(|extents| extents.width >= 0);
        // A combo box's list says that it lies on the box. It fills the panel that shows it.
        let panel =
            self.parent.filter(|parent| parent.role == Some(NativeRole::PANEL)).and_then(|it| it.extents);
        if self.native == Some(NativeRole::POPUP_MENU) && self.extents.is_some() {
            self.extents = panel.or(self.extents);
        }
        if let Some(popup) = self.swing_popup_around() {
            self.extents = self.extents.map(|extents| extents.moved_by(popup.x, popup.y));
        }
        let around =
            self.parent.and_then(|parent| parent.extents).filter(|_| self.role() == Role::HeaderItem);
        if let Some((own, around)) = self.extents.as_mut().zip(around) {
            own.height = around.height;
        }
    }

    pub fn mend_swing_element(&self, element: &mut Element) {
        // Nearly everything says that it takes the focus.
        if !element.is_control() && !element.role.holds_items() {
            element.states -= States::FOCUSABLE;
        }
        let is_in_menu =
            self.parent.is_some_and(|it| matches!(it.role, Some(NativeRole::MENU | NativeRole::POPUP_MENU)));
        match self.native.unwrap_or_default() {
            NativeRole::MENU => {
                element.states.set(States::EXPANDED, self.is_open_swing_menu());
                element.states -= States::CHECKED | States::SELECTED;
                element.patterns |= Patterns::ExpandCollapse;
            }
            NativeRole::POPUP_MENU => element.states -= States::SELECTED,
            NativeRole::CHECK_BOX if element.role.is_item() => element.patterns |= Patterns::Toggle,
            // A menu's ticks have the roles of plain ones.
            _ if matches!(element.role, Role::CheckBox | Role::RadioButton) && is_in_menu => {
                (element.role, element.patterns) = (Role::MenuItem, Patterns::Invoke | Patterns::Toggle);
            }
            // A window's root pane holds the focus while a menu is open.
            NativeRole::ROOT_PANE => element.states -= States::FOCUSED,
            _ => {}
        }
        if element.role.is_item() {
            element.patterns |= Patterns::SelectionItem;
            // An item that is not drawn says that it is disabled. It inherits that state from its list.
            element.states -= States::DISABLED;
        }
    }
}

impl Application {
    pub(super) fn children_in_swing(
        &self,
        cx: &mut Context,
        partial: &mut PartialElement,
    ) -> Result<(Vec<NodeId>, Children)> {
        let id = partial.id;
        if let Some(role) = partial.item_role() {
            let is_closed = partial.role() == Role::TreeItem && !partial.has(NativeStates::EXPANDED);
            let (places, listed) = match partial.child_count {
                _ if is_closed => (0..0, Children::All),
                _ if role == Role::DataItem && partial.makes_children_on_demand() => {
                    (self.places_in_view(cx, partial)?, Children::InView)
                }
                count if count > LISTED_CHILDREN => (0..1_000, Children::Cut),
                count => (0..count, Children::All),
            };
            let mut objects = lock(&self.objects);
            return Ok((places.map(|index| objects.intern_item(id, index)).collect(), listed));
        }
        let mut children = partial.children.take().unwrap_or_default();
        let mut objects = lock(&self.objects);
        match partial.native.unwrap_or_default() {
            // The first child is drawn on top.
            NativeRole::LAYERED_PANE => children.reverse(),
            // The items of an open menu are listed in its pop-up.
            NativeRole::MENU if partial.is_open_swing_menu() => children.clear(),
            // In a context menu, an open submenu is checked but not selected.
            NativeRole::MENU
                if partial.has(NativeStates::CHECKED) && partial.swing_popup_around().is_some() =>
            {
                children.clear()
            }
            // So is the list of an open combo box, which is its first child.
            NativeRole::COMBO_BOX if partial.has(NativeStates::EXPANDED) && !children.is_empty() => {
                drop(children.remove(0))
            }
            _ => {}
        }
        let children: Vec<_> = children.into_iter().map(|child| objects.intern(child, Some(id))).collect();
        if partial.native == Some(NativeRole::SCROLL_PANE) {
            for &child in children.iter().skip(1) {
                objects.get_mut(child).into_iter().for_each(|known| known.is_beside_content = true);
            }
        }
        Ok((children, Children::All))
    }

    /// The cells of a large table's rows in view, found by halving.
    fn places_in_view(&self, cx: &mut Context, table: &PartialElement) -> Result<Range<i32>> {
        let Some(view) = table.parent.and_then(|viewport| viewport.extents) else { return Ok(0..0) };
        let mut first_that = |is_past: &dyn Fn(Rect) -> bool| -> Result<i32> {
            let (mut low, mut high) = (0, table.child_count);
            while low < high {
                let middle = low.midpoint(high);
                let cell =
                    cx.follow(&table.object, table.object.call(ACCESSIBLE, "GetChildAtIndex", &middle))?;
                let extents = cell.map(|cell| self.extents_of(cx, &cell)).transpose()?.flatten();
                if extents.is_none_or(is_past) { high = middle } else { low = middle + 1 }
            }
            Ok(low)
        };
        Ok(first_that(&|cell| cell.bottom() > view.y)?..first_that(&|cell| cell.y >= view.bottom())?)
    }

    fn extents_of(&self, cx: &mut Context, object: &Object) -> Result<Option<Rect>> {
        let reply = cx.call(object, COMPONENT, "GetExtents", &self.toolkit.coordinates())?;
        Ok(reply.rect().filter(|extents| extents.width >= 0))
    }

    /// Fetches the objects of these items, and of the items above them, from the top down.
    pub(super) fn refresh_items(&self, cx: &mut Context, ids: &[NodeId]) -> Result<()> {
        let mut levels: BTreeMap<usize, BTreeMap<NodeId, (NodeId, i32)>> = BTreeMap::new();
        let objects = lock(&self.objects);
        let place = |id: NodeId| objects.get(id).and_then(|known| Some((id, known.parent.zip(known.index)?)));
        for &id in ids {
            let chain: Vec<_> = objects.lineage(id).map_while(place).collect();
            for (level, (id, place)) in chain.into_iter().rev().enumerate() {
                levels.entry(level).or_default().insert(id, place);
            }
        }
        drop(objects);
        let root = cx.state.client.root.clone();
        for items in levels.values() {
            let objects = lock(&self.objects);
            let fetch = |(&id, (parent, index)): (&NodeId, &(NodeId, i32))| {
                Some((id, objects.get(*parent)?.object.call(ACCESSIBLE, "GetChildAtIndex", index)))
            };
            let (fetched, calls): (Vec<_>, Vec<_>) = items.iter().filter_map(fetch).unzip();
            drop(objects);
            let mut found: BTreeMap<_, _> = fetched.into_iter().zip(cx.follow_all(&root, calls)?).collect();
            let mut objects = lock(&self.objects);
            for &id in items.keys() {
                match found.remove(&id).flatten() {
                    Some(object) => objects.rebind(id, object),
                    None => objects.forget(id),
                }
            }
        }
        Ok(())
    }

    /// A stretch of text, one UTF-16 unit at a time. The bridge gives no text at all if it holds an emoji.
    pub(super) fn text_by_units(
        &self,
        cx: &mut Context,
        object: &Object,
        units: Range<i32>,
    ) -> Result<String> {
        let replies =
            cx.ask(object, units.map(|offset| object.call(TEXT, "GetCharacterAtOffset", &offset)))?;
        let units: Vec<u16> =
            replies.iter().filter_map(|reply| reply.value::<i32>()?.try_into().ok()).collect();
        Ok(String::from_utf16_lossy(&units))
    }

    /// Reads again a field whose text came back empty.
    pub(super) fn mend_swing_text(&self, cx: &mut Context, partial: &mut PartialElement) -> Result<()> {
        if partial.text.as_deref() == Some("") && partial.native != Some(NativeRole::PASSWORD_TEXT) {
            let count = cx.get(&partial.object, TEXT, "CharacterCount")?.property().unwrap_or(0);
            partial.text =
                Some(self.text_by_units(cx, &partial.object, 0..count.min(limits::VALUE_CHARS as i32))?);
        }
        Ok(())
    }

    /// A window has no bounds, but its root pane has.
    pub(super) fn measure_swing_frames(&self, cx: &mut Context, frames: &mut [Frame]) -> Result<()> {
        for frame in frames.iter_mut().filter(|frame| frame.states.has(NativeStates::SHOWING)) {
            let pane = cx.follow(&frame.object, frame.object.call(ACCESSIBLE, "GetChildAtIndex", &0))?;
            frame.extents =
                pane.map(|pane| self.extents_of(cx, &pane)).transpose()?.flatten().unwrap_or_default();
        }
        Ok(())
    }

    /// The headers in the table's scroll pane. `GetColumnHeader` gives one object that draws them all.
    pub(super) fn swing_headers(&self, cx: &mut Context, table: NodeId) -> Result<Vec<Object>> {
        let objects = lock(&self.objects);
        let pane = objects.lineage(table).nth(2);
        let is_in_pane = |viewport: NodeId| objects.get(viewport).is_some_and(|it| it.parent == pane);
        let row = objects
            .all()
            .find(|it| it.item_role == Some(Role::HeaderItem) && it.parent.is_some_and(is_in_pane));
        let row = row.map(|row| row.object.clone());
        drop(objects);
        row.map_or(Ok(Vec::new()), |row| cx.children(&row))
    }

    /// The field that holds a spinner's text and takes its focus. Any other element is its own editor.
    pub(super) fn editor_of(&self, id: NodeId) -> NodeId {
        let objects = lock(&self.objects);
        if !self.toolkit.is_swing()
            || objects.get(id).is_none_or(|it| it.role != Some(NativeRole::SPIN_BUTTON))
        {
            return id;
        }
        let fields = objects.all().filter(|it| it.role.is_some_and(|role| role.role() == Role::Edit));
        let mut ids = fields.filter_map(|field| objects.find(&field.object));
        ids.find(|field| objects.lineage(*field).take(1 + EDITOR_LEVELS).any(|above| above == id))
            .unwrap_or(id)
    }

    /// `None` if the operation is done as in any other toolkit.
    pub(super) fn operate_swing_item(
        &self,
        cx: &mut Context,
        id: NodeId,
        operation: &Operation,
    ) -> Result<Option<()>> {
        let objects = lock(&self.objects);
        let Some((parent, index)) = objects.get(id).and_then(|known| known.parent.zip(known.index)) else {
            return Ok(None);
        };
        let is_combo = |known: &&Known| known.role == Some(NativeRole::COMBO_BOX);
        let combo = objects
            .lineage(parent)
            .filter_map(|id| objects.get(id))
            .find(is_combo)
            .map(|it| it.object.clone());
        let in_list = objects.get(parent).is_some_and(|it| it.role == Some(NativeRole::LIST));
        drop(objects);
        let holder = &combo.clone().map_or_else(|| self.object(parent), Ok)?;
        let method = match operation {
            Operation::Select
            | Operation::Invoke
            | Operation::AddToSelection
            | Operation::RemoveFromSelection
                if !in_list =>
            {
                return Err(cannot("is selected only with the pointer or keys"));
            }
            Operation::Select | Operation::Invoke if combo.is_none() => {
                cx.call(holder, SELECTION, "ClearSelection", &())?;
                "SelectChild"
            }
            Operation::Select | Operation::AddToSelection => "SelectChild",
            Operation::RemoveFromSelection => "DeselectChild",
            Operation::Focus => return Err(cannot("does not take the focus on request")),
            _ => return Ok(None),
        };
        request(cx, holder, holder.call(SELECTION, method, &index), "select it").map(Some)
    }
}
