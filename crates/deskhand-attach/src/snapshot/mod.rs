//! The tree as the rows of the table `elements`.

pub mod events;
pub mod views;

use deskhand_backend::Window;
use deskhand_base::{Rect, Role, text};
use deskhand_tree::{Element, NodeId, Presence, States, Tree, TreeBuilder, selector};
use rustc_hash::FxHashMap;

/// The attached window's row.
pub const WINDOW_ID: i64 = 1;

/// The attached application at one moment.
pub struct Snapshot {
    pub window: Window,
    pub tree: Tree,
    pub refs: FxHashMap<NodeId, u64>,
    pub is_building: bool,
}

impl Snapshot {
    /// A snapshot of an application that has no accessibility tree.
    pub fn bare(window: Window) -> Self {
        let mut builder = TreeBuilder::default();
        let root = Element::new(Role::Window, &window.title);
        builder.add(None, Element { bounds: Some(window.bounds), window: Some(window.id), ..root });
        Self { window, tree: builder.finish(), refs: FxHashMap::default(), is_building: false }
    }

    /// The innermost element that has the keyboard focus, in the open dialog or menu if that has one.
    pub fn focused(&self) -> Option<NodeId> {
        let tree = &self.tree;
        let focused = tree
            .iter()
            .filter(|(_, node)| node.presence != Presence::Hidden && node.element.is(States::FOCUSED));
        let layer = tree.active_layer();
        let is_in_layer = |id| layer.is_some_and(|layer| tree.is_within(id, layer));
        focused.max_by_key(|(id, node)| (is_in_layer(*id), node.element.is_control())).map(|(id, _)| id)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub id: i64,
    pub parent_id: i64,
    pub depth: i64,
    pub role: Role,
    pub name: String,
    pub value: String,
    pub automation_id: String,
    pub bounds: Rect,
    pub presence: Presence,
    pub states: States,
    pub reference: Option<u64>,
}

/// In tree order, with the attached window first.
#[derive(Default)]
pub struct Rows {
    pub list: Vec<Row>,
    places: FxHashMap<i64, usize>,
    pub focused: Option<i64>,
    /// The open menu, or the item that holds it.
    pub open_menu: Option<i64>,
    pub is_building: bool,
}

impl Rows {
    pub fn get(&self, id: i64) -> Option<&Row> {
        self.list.get(*self.places.get(&id)?)
    }
}

/// Assigns each element an `id` that it keeps for as long as it exists.
#[derive(Default)]
pub struct Numbering {
    ids: FxHashMap<NodeId, i64>,
    issued: i64,
}

impl Numbering {
    pub fn rows(&mut self, seen: &Snapshot) -> Rows {
        let tree = &seen.tree;
        let is_main =
            |root: &NodeId| tree.element(*root).is_some_and(|root| root.window == Some(seen.window.id));
        let mut roots = tree.roots().to_vec();
        roots.sort_by_key(|root| !is_main(root));
        let known = std::mem::take(&mut self.ids);
        let captions: FxHashMap<_, _> = selector::captions(tree).into_iter().collect();
        let mut rows = Rows { is_building: seen.is_building, ..Rows::default() };
        for (node_id, node) in roots.into_iter().flat_map(|root| tree.subtree(root)) {
            let id = match known.get(&node_id) {
                _ if rows.list.is_empty() => WINDOW_ID,
                Some(&id) if id != WINDOW_ID => id,
                _ => {
                    self.issued += 1;
                    WINDOW_ID + self.issued
                }
            };
            self.ids.insert(node_id, id);
            let parent = node.parent.and_then(|parent| rows.get(*self.ids.get(&parent)?));
            let element = &node.element;
            let row = Row {
                id,
                parent_id: parent.map_or(0, |parent| parent.id),
                depth: parent.map_or(0, |parent| parent.depth + 1),
                role: element.role,
                name: captions.get(&node_id).map_or(name_of(element), |caption| caption.trim()).to_owned(),
                value: element.value.clone().unwrap_or_default(),
                automation_id: element.automation_id.clone(),
                bounds: element.bounds.filter(|bounds| !bounds.is_empty()).unwrap_or_default(),
                presence: node.presence,
                states: node.states(),
                reference: seen.refs.get(&node_id).copied(),
            };
            rows.places.insert(id, rows.list.len());
            rows.list.push(row);
        }
        let is_menu = |layer: &NodeId| tree.element(*layer).is_some_and(|layer| !layer.is(States::MODAL));
        rows.open_menu = tree.active_layer().filter(is_menu).and_then(|menu| self.ids.get(&menu).copied());
        rows.focused = seen.focused().and_then(|focused| self.ids.get(&focused).copied());
        rows
    }
}

/// UI Automation names a field after its label, and a text after its content. Clients target elements only by name, so
/// every platform gets the same names.
pub fn name_of(element: &Element) -> &str {
    let fallback = match element.role {
        Role::Text => element.text(),
        _ if element.is_control() => &element.label,
        _ => "",
    };
    let names = [element.name.as_str(), fallback];
    names.into_iter().find(|name| !text::is_blank(name)).unwrap_or_default().trim()
}

#[cfg(test)]
pub mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    pub fn seen(lines: &str) -> Snapshot {
        let tree = tree(lines);
        let refs = tree.ids().map(|id| (id, id.0)).collect();
        Snapshot {
            window: Window { title: "Main".into(), ..Window::default() },
            tree,
            refs,
            is_building: false,
        }
    }

    #[test]
    fn an_element_keeps_its_id_and_no_id_comes_back() {
        let mut numbering = Numbering::default();
        let mut ids = |seen: &Snapshot| -> Vec<_> {
            numbering.rows(seen).list.iter().map(|row| (row.id, row.parent_id, row.depth)).collect()
        };
        let whole = seen("Window|Main\n Pane\n  Button|A\n  Button|B\nWindow|Ask");
        assert_eq!(ids(&whole), [(1, 0, 0), (2, 1, 1), (3, 2, 2), (4, 2, 2), (5, 0, 0)]);
        let mut less = seen("Window|Main\n Pane\n  Button|A\n  Button|B");
        less.tree.retain(|id| id != NodeId(3));
        assert_eq!(ids(&less), [(1, 0, 0), (2, 1, 1), (4, 2, 2)]);
        assert_eq!(ids(&whole), [(1, 0, 0), (2, 1, 1), (6, 2, 2), (4, 2, 2), (7, 0, 0)]);
    }
}
