//! An element while it is being read: the replies so far, and the role and visibility that follow from them.

use deskhand_base::{Rect, Role};
use deskhand_tree::{Detail, NodeId, States};

use super::objects::{Known, Object};
use super::roles::{NativeRole, NativeStates};
use super::roots::NOWHERE;
use super::toolkit::Toolkit;

/// Past this many children, a container that makes them on demand is read by what is in view.
pub(super) const ON_DEMAND_CHILDREN: i32 = 400;
/// Past this many, one answer that lists them would come near the bus's limit on a message.
pub(super) const LISTED_CHILDREN: i32 = 200_000;
/// Stands for a child in its container's text.
pub(super) use deskhand_backend::EMBEDDED;

/// Writer gives one pixel to what is out of view.
pub(super) fn is_out_of_view(extents: Rect) -> bool {
    (extents.width, extents.height) == (1, 1)
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Parent {
    pub role: Option<NativeRole>,
    pub item_role: Option<Role>,
    pub is_beside_content: bool,
    pub lacks_bounds: bool,
    pub is_on_pages: bool,
    /// `None` unless the parent is drawn.
    pub extents: Option<Rect>,
}

pub(super) struct PartialElement {
    pub id: NodeId,
    pub toolkit: Toolkit,
    pub object: Object,
    /// `Known::changes` before the first query.
    pub changes: u64,
    /// `None` for a root.
    pub parent: Option<Parent>,
    pub native: Option<NativeRole>,
    /// `None` before the states are read, or if the element is gone.
    pub states: Option<NativeStates>,
    pub name: String,
    pub description: String,
    pub child_count: i32,
    pub children: Option<Vec<Object>>,
    pub extents: Option<Rect>,
    pub attributes: Option<Box<(String, String)>>,
    pub detail: Detail,
    pub accessible_id: String,
    pub label: String,
    /// The field that this is the label of.
    pub labelled: Option<Object>,
    pub text: Option<String>,
    pub numbers: [Option<f64>; 3],
    pub unreachable: bool,
    pub overflows: bool,
    pub is_popover: bool,
    pub is_row_expander: bool,
    /// A web page's list whose last row indicates more rows than are listed.
    pub lacks_rows: bool,
    pub has_disabled_header: bool,
    /// A field that shows dots, though its role is not a password's.
    pub hides_text: bool,
}

impl PartialElement {
    pub fn new(id: NodeId, known: &Known, parent: Option<Parent>, toolkit: Toolkit) -> Self {
        let is_current = known.read_at == known.changes;
        Self {
            id,
            toolkit,
            changes: known.changes,
            object: known.object.clone(),
            parent,
            // The object of a place is new each time, and may have another role.
            native: known.role.filter(|_| is_current && known.index.is_none()),
            states: None,
            name: String::new(),
            description: String::new(),
            child_count: 0,
            children: None,
            extents: None,
            attributes: known.attributes.clone().filter(|_| is_current),
            detail: Detail::Outline,
            accessible_id: String::new(),
            label: String::new(),
            labelled: None,
            text: None,
            numbers: [None; 3],
            unreachable: false,
            overflows: false,
            is_popover: false,
            is_row_expander: false,
            lacks_rows: false,
            has_disabled_header: false,
            hides_text: false,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.native.is_some() && self.states.is_some_and(|states| !states.has(NativeStates::DEFUNCT))
    }

    pub fn has(&self, state: u32) -> bool {
        self.states.is_some_and(|states| states.has(state))
    }

    pub fn makes_children_on_demand(&self) -> bool {
        let is_swing_table = self.toolkit.is_swing() && self.native == Some(NativeRole::TABLE);
        (self.has(NativeStates::MANAGES_DESCENDANTS) || is_swing_table)
            && !(0..=ON_DEMAND_CHILDREN).contains(&self.child_count)
    }

    /// Whether this is a word processor's document, which lists only what is in view.
    pub fn is_paged(&self) -> bool {
        self.native == Some(NativeRole::DOCUMENT_TEXT) && self.has(NativeStates::MANAGES_DESCENDANTS)
    }

    pub fn is_sheet(&self) -> bool {
        self.makes_children_on_demand()
            && self.parent.is_some_and(|parent| parent.role == Some(NativeRole::DOCUMENT_SPREADSHEET))
    }

    /// Whether this is a menu's item that is drawn only if a pop-up window lies around it.
    pub fn is_shown_by_popup(&self) -> bool {
        self.toolkit.shows_menus_by_bounds()
            && self.parent.is_some_and(|it| it.role == Some(NativeRole::MENU))
    }

    pub fn is_recycled_row(&self, toolkit: Toolkit) -> bool {
        toolkit.recycles_rows()
            && self.parent.and_then(|parent| parent.role).is_some_and(|role| role.role().holds_items())
    }

    pub fn role(&self) -> Role {
        let native = self.native.unwrap_or_default();
        let Some(parent) = self.parent else {
            return if native.role() == Role::Menu || native.role() == Role::ToolTip {
                native.role()
            } else {
                Role::Window
            };
        };
        let in_menu = matches!(parent.role, Some(NativeRole::MENU | NativeRole::MENU_BAR));
        if let Some(role) =
            parent.item_role.filter(|role| *role != Role::HeaderItem || native == NativeRole::LABEL)
        {
            return role;
        }
        let is_selectable = self.has(NativeStates::SELECTABLE) || !self.toolkit.marks_menu_items();
        let in_menu = in_menu || (self.toolkit.is_swing() && native == NativeRole::MENU);
        match native.role() {
            // GTK 3 has one element for an item and the menu that it opens.
            Role::Menu if native == NativeRole::MENU && in_menu && is_selectable => Role::MenuItem,
            Role::Group if self.has(NativeStates::EDITABLE) && self.has(NativeStates::FOCUSABLE) => {
                Role::Edit
            }
            Role::Button if self.is_row_expander => Role::Group,
            Role::Pane
                if native == NativeRole::FILLER
                    && parent.role == Some(NativeRole::TABLE_ROW)
                    && self.toolkit.lacks_header_role() =>
            {
                Role::HeaderItem
            }
            role => role,
        }
    }

    /// Inside a viewport, GTK 3 may report a visible scroll pane's content as scrolled away and without bounds. Returns
    /// the scroll pane's bounds for such content.
    pub fn scroll_pane_filled(&self, toolkit: Toolkit) -> Option<Rect> {
        let pane = self.parent.filter(|parent| parent.role == Some(NativeRole::SCROLL_PANE))?;
        let is_content = matches!(self.role(), Role::Edit | Role::Table | Role::Tree | Role::List)
            || self.native == Some(NativeRole::VIEWPORT);
        let is_denied = toolkit.is_atk() && !toolkit.is_swing() && !self.has(NativeStates::SHOWING);
        pane.extents.filter(|extents| is_content && is_denied && extents.x > NOWHERE)
    }

    pub fn visibility(&self, toolkit: Toolkit) -> States {
        let scrolled_item = toolkit.hides_scrolled_items() && self.role().is_item();
        let has_no_size = self.extents.is_some_and(|extents| extents.width == 0 && extents.height == 0);
        let showing = self.has(NativeStates::SHOWING);
        let in_combo =
            self.parent.and_then(|parent| parent.role).is_some_and(|role| role.role() == Role::ComboBox);
        if !showing && self.has(NativeStates::VISIBLE) && self.parent.is_some_and(|parent| parent.is_on_pages)
        {
            // Writer never sets SHOWING on an object that was created out of view, so the bounds decide.
            if self.extents.is_some_and(is_out_of_view) { States::OFFSCREEN } else { States::empty() }
        } else if toolkit.lists_hidden_cells() && self.role().is_item() && has_no_size && !showing {
            States::HIDDEN | States::OFFSCREEN
        } else if in_combo && has_no_size && self.role() == Role::List {
            // Qt reports the list of a closed combo box as showing.
            States::HIDDEN | States::OFFSCREEN
        } else if self.is_shown_by_popup() {
            if self.unreachable || !self.has(NativeStates::VISIBLE) {
                States::OFFSCREEN
            } else {
                States::empty()
            }
        } else if toolkit.is_swing() {
            self.visibility_in_swing()
        } else if !toolkit.reports_showing() {
            let hidden = !self.has(NativeStates::VISIBLE) || has_no_size || self.unreachable;
            if hidden { States::HIDDEN | States::OFFSCREEN } else { States::empty() }
        } else if (showing || self.scroll_pane_filled(toolkit).is_some()) && self.has(NativeStates::VISIBLE) {
            States::empty()
        } else if self.has(NativeStates::VISIBLE)
            || scrolled_item
            || self.native == Some(NativeRole::TABLE_CELL)
        {
            States::OFFSCREEN
        } else {
            States::HIDDEN | States::OFFSCREEN
        }
    }
}
