//! The provider's side of the fakes: a tree that tests build, change, and ask what was done to it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use deskhand_base::{Rect, Role};
use deskhand_tree::Patterns;
use windows::Win32::UI::Accessibility::*;
use windows::core::{HRESULT, Result};

use crate::logic::hresult;
use crate::logic::properties::{self, Value};

/// Microsoft's own constants, so that a slip in deskhand's table shows.
pub const PATTERN_IDS: [(Patterns, UIA_PATTERN_ID, UIA_PROPERTY_ID); 17] = [
    (Patterns::GridItem, UIA_GridItemPatternId, UIA_IsGridItemPatternAvailablePropertyId),
    (Patterns::Invoke, UIA_InvokePatternId, UIA_IsInvokePatternAvailablePropertyId),
    (Patterns::Toggle, UIA_TogglePatternId, UIA_IsTogglePatternAvailablePropertyId),
    (Patterns::Value, UIA_ValuePatternId, UIA_IsValuePatternAvailablePropertyId),
    (Patterns::RangeValue, UIA_RangeValuePatternId, UIA_IsRangeValuePatternAvailablePropertyId),
    (Patterns::Text, UIA_TextPatternId, UIA_IsTextPatternAvailablePropertyId),
    (Patterns::Selection, UIA_SelectionPatternId, UIA_IsSelectionPatternAvailablePropertyId),
    (Patterns::SelectionItem, UIA_SelectionItemPatternId, UIA_IsSelectionItemPatternAvailablePropertyId),
    (Patterns::ExpandCollapse, UIA_ExpandCollapsePatternId, UIA_IsExpandCollapsePatternAvailablePropertyId),
    (Patterns::Scroll, UIA_ScrollPatternId, UIA_IsScrollPatternAvailablePropertyId),
    (Patterns::ScrollItem, UIA_ScrollItemPatternId, UIA_IsScrollItemPatternAvailablePropertyId),
    (Patterns::Grid, UIA_GridPatternId, UIA_IsGridPatternAvailablePropertyId),
    (Patterns::Table, UIA_TablePatternId, UIA_IsTablePatternAvailablePropertyId),
    (Patterns::ItemContainer, UIA_ItemContainerPatternId, UIA_IsItemContainerPatternAvailablePropertyId),
    (
        Patterns::VirtualizedItem,
        UIA_VirtualizedItemPatternId,
        UIA_IsVirtualizedItemPatternAvailablePropertyId,
    ),
    (Patterns::Window, UIA_WindowPatternId, UIA_IsWindowPatternAvailablePropertyId),
    (
        Patterns::LegacyIAccessible,
        UIA_LegacyIAccessiblePatternId,
        UIA_IsLegacyIAccessiblePatternAvailablePropertyId,
    ),
];

#[derive(Clone)]
pub struct Node(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    pub properties: HashMap<i32, Value>,
    pub patterns: Patterns,
    pub children: Vec<Node>,
    parent: Weak<Mutex<State>>,
    pub label: Option<Node>,
    /// The Text pattern's text, and whether it is read-only.
    pub document: (String, bool),
    /// In UTF-16 units of that text.
    pub selection: Option<(usize, usize)>,
    /// Items, headers or a selection that are not among its children.
    pub related: Vec<Node>,
    pub cell: Option<fn(i32, i32) -> Node>,
    /// What every read fails with.
    pub read_failure: Option<u32>,
    /// What a pattern's action fails with.
    pub action_failure: Option<u32>,
    /// An action does not return while this is locked.
    pub dialog: Arc<Mutex<()>>,
    calls: Vec<String>,
}

impl Node {
    pub fn new(role: Role, name: &str) -> Self {
        static LAST_ID: AtomicI32 = AtomicI32::new(0);
        Self(Arc::default())
            .with(UIA_RuntimeIdPropertyId, Value::Integers(vec![7, LAST_ID.fetch_add(1, Ordering::Relaxed)]))
            .with(UIA_ControlTypePropertyId, Value::Integer(UIA_ButtonControlTypeId.0 + role as i32))
            .with(UIA_NamePropertyId, Value::Text(name.to_owned()))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn with(&self, property: UIA_PROPERTY_ID, value: Value) -> Self {
        self.state().properties.insert(property.0, value);
        self.clone()
    }

    pub fn at(&self, place: Rect) -> Self {
        let numbers = [place.x, place.y, place.width, place.height].map(f64::from);
        self.with(UIA_BoundingRectanglePropertyId, Value::Numbers(numbers.into()))
    }

    pub fn offering(&self, patterns: Patterns) -> Self {
        self.state().patterns = patterns;
        for (pattern, _, property) in PATTERN_IDS {
            self.with(property, Value::Flag(patterns.contains(pattern)));
        }
        self.clone()
    }

    pub fn holding(&self, children: &[Node]) -> Self {
        children.iter().for_each(|child| child.state().parent = Arc::downgrade(&self.0));
        self.state().children = children.to_vec();
        self.clone()
    }

    pub fn changed(&self, change: impl FnOnce(&mut State)) -> Self {
        change(&mut self.state());
        self.clone()
    }

    pub fn vanish(&self) -> Self {
        self.changed(|state| state.read_failure = Some(hresult::ELEMENT_NOT_AVAILABLE))
    }

    pub fn get(&self, property: UIA_PROPERTY_ID) -> Result<Value> {
        let state = self.state();
        fail_with(state.read_failure)?;
        Ok(state.properties.get(&property.0).cloned().unwrap_or_default())
    }

    pub fn name(&self) -> String {
        self.state().properties[&properties::NAME].clone().text().unwrap()
    }

    pub fn parent(&self) -> Option<Node> {
        self.state().parent.upgrade().map(Node)
    }

    pub fn children(&self) -> Vec<Node> {
        self.state().children.clone()
    }

    pub fn next_sibling(&self) -> Option<Node> {
        self.parent()?.children().into_iter().skip_while(|sibling| !Arc::ptr_eq(&sibling.0, &self.0)).nth(1)
    }

    /// The first in tree order, looking no further.
    pub fn find(&self, is_it: &dyn Fn(&Node) -> bool) -> Option<Node> {
        if is_it(self) {
            Some(self.clone())
        } else {
            self.children().iter().find_map(|child| child.find(is_it))
        }
    }

    /// Calls are noted at the top of the tree.
    pub fn note(&self, call: String) {
        match self.parent() {
            Some(parent) => parent.note(call),
            None => self.state().calls.push(call),
        }
    }

    pub fn act(&self, call: impl Into<String>) -> Result<()> {
        self.note(call.into());
        let dialog = self.state().dialog.clone();
        drop(dialog.lock());
        fail_with(self.state().action_failure)
    }

    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.state().calls)
    }
}

fn fail_with(code: Option<u32>) -> Result<()> {
    code.map_or(Ok(()), |code| Err(HRESULT(code as i32).into()))
}
