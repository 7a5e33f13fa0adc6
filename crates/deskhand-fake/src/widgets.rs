//! One application's widgets, and what they do with input.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Keystroke, Operation, TextSelection};
use deskhand_base::{Point, Rect, Role};
use deskhand_tree::{Element, Node, NodeId, Patterns, States, Tree, WindowId, literal};

const ROW_HEIGHT: i32 = 20;
pub(crate) const WINDOW: Rect = Rect::new(0, 0, 400, 1_000);

/// Input or a request that reaches an application.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    Click(Point),
    Key(Keystroke),
    Request(NodeId, Operation),
}

pub struct Widgets {
    pub(crate) tree: Tree,
    pub(crate) log: Vec<String>,
    /// All of the focused field's text is selected. Otherwise its caret is at the end.
    has_selection: bool,
}

impl Widgets {
    /// Each element gets a row of the window, and a container the rows of its children too.
    pub(crate) fn new(lines: &str, window: WindowId) -> Self {
        let mut tree = literal::tree(lines);
        let sizes: Vec<_> = tree.iter().map(|(id, _)| (id, tree.subtree(id).count() as i32)).collect();
        for (row, (id, rows)) in (0..).zip(sizes) {
            let Some(Node { element, parent, .. }) = tree.get_mut(id) else { continue };
            let own = Rect::new(0, row * ROW_HEIGHT, WINDOW.width, rows * ROW_HEIGHT);
            element.bounds.get_or_insert(if parent.is_some() { own } else { WINDOW });
            element.window = parent.is_none().then_some(window);
            add_abilities(element);
        }
        Self { tree, log: Vec::new(), has_selection: false }
    }

    /// The first element of this name.
    ///
    /// # Panics
    /// If there is none.
    pub fn element(&mut self, name: &str) -> &mut Element {
        let id = self.named(name);
        &mut self.tree.get_mut(id).expect("an element").element
    }

    pub fn remove(&mut self, name: &str) {
        let id = self.named(name);
        if let Some(parent) =
            self.tree.get(id).and_then(|node| node.parent).and_then(|id| self.tree.get_mut(id))
        {
            parent.children.retain(|child| *child != id);
        }
        self.tree.retain(|other| other != id);
    }

    fn named(&self, name: &str) -> NodeId {
        let found = self.tree.iter().find(|(_, node)| node.element.name == name);
        found.unwrap_or_else(|| panic!("no element is named {name}")).0
    }

    /// The innermost element drawn at `point`.
    pub(crate) fn at(&self, point: Point) -> Option<NodeId> {
        let holds = |element: &Element| {
            !element.is(States::HIDDEN) && element.bounds.is_some_and(|bounds| bounds.contains(point))
        };
        self.tree.iter().filter(|(_, node)| holds(&node.element)).last().map(|(id, _)| id)
    }

    pub(crate) fn selection(&self, id: NodeId) -> Option<TextSelection> {
        let text = shown(self.tree.element(id).filter(|element| element.is(States::FOCUSED))?).value?;
        Some(match self.has_selection {
            true => TextSelection { selected: text, ..TextSelection::default() },
            false => TextSelection::at_end_of(&text),
        })
    }

    /// Returns the name of the activated element, if any.
    pub(crate) fn handle(&mut self, event: &Event) -> Option<String> {
        match *event {
            Event::Click(point) => {
                let id = self.at(point).filter(|id| self.is_enabled(*id))?;
                self.focus(id);
                return self.activate(id);
            }
            Event::Key(ref key) => self.key(key),
            Event::Request(id, _) if !self.is_enabled(id) => {}
            Event::Request(id, Operation::Invoke | Operation::Toggle | Operation::Select) => {
                return self.activate(id);
            }
            Event::Request(id, Operation::Focus) => self.focus(id),
            Event::Request(id, Operation::SetText(ref text)) => self.edit(id, |old| old.clone_from(text)),
            Event::Request(id, Operation::AppendText(ref text)) => self.edit(id, |old| *old += text),
            Event::Request(_, ref other) => self.has_selection = *other == Operation::SelectText,
        }
        None
    }

    fn is_enabled(&self, id: NodeId) -> bool {
        self.tree.lineage(id).all(|(_, node)| !node.element.is(States::DISABLED))
    }

    fn focus(&mut self, id: NodeId) {
        if self.tree.element(id).is_some_and(|element| element.is(States::FOCUSABLE)) {
            self.set_exclusive(id, States::FOCUSED, &self.tree.ids().collect::<Vec<_>>());
            self.has_selection = false;
        }
    }

    fn set_exclusive(&mut self, id: NodeId, state: States, among: &[NodeId]) {
        for &other in among {
            if let Some(node) = self.tree.get_mut(other) {
                node.element.states.set(state, other == id);
            }
        }
    }

    fn activate(&mut self, id: NodeId) -> Option<String> {
        let siblings = self.tree.get(self.tree.get(id)?.parent?)?.children.clone();
        let element = &mut self.tree.get_mut(id)?.element;
        let name = element.name.clone();
        match element.role {
            Role::Button => {}
            Role::CheckBox => element.states.toggle(States::CHECKED),
            Role::RadioButton => self.set_exclusive(id, States::CHECKED, &siblings),
            Role::ListItem => self.set_exclusive(id, States::SELECTED, &siblings),
            _ => return None,
        }
        self.log.push(name.clone());
        Some(name)
    }

    fn key(&mut self, key: &Keystroke) {
        let is_field = |node: &Node| node.element.is(States::FOCUSED | States::EDITABLE);
        let field = self.tree.iter().find(|(_, node)| is_field(node)).map(|(id, _)| id);
        let had_selection = std::mem::take(&mut self.has_selection);
        let select_all = Chord::new(&[Key::Ctrl], Key::Char('a'));
        let typed = match (key, field) {
            (Keystroke::Chord(chord), Some(_)) if *chord == select_all => return self.has_selection = true,
            (Keystroke::Chord(chord), Some(_)) if chord.key == Key::End => return,
            (Keystroke::Chord(chord), Some(_)) if chord.key == Key::Delete => None,
            (Keystroke::Chord(chord), _) => return self.log.push(chord.to_string()),
            (Keystroke::Char(character), _) => Some(*character),
        };
        if let Some(field) = field {
            self.edit(field, |text| {
                if had_selection {
                    text.clear();
                }
                text.extend(typed);
            });
        }
    }

    fn edit(&mut self, id: NodeId, change: impl FnOnce(&mut String)) {
        if let Some(node) = self.tree.get_mut(id).filter(|node| node.element.is(States::EDITABLE)) {
            change(node.element.value.get_or_insert_default());
        }
    }
}

/// The element as a backend reports it, with a password masked.
pub(crate) fn shown(element: &Element) -> Element {
    let is_secret = element.is(States::PASSWORD) && !element.text().is_empty();
    Element {
        value: if is_secret { Some(Element::MASK.to_owned()) } else { element.value.clone() },
        ..element.clone()
    }
}

fn add_abilities(element: &mut Element) {
    element.patterns |= match element.role {
        Role::Button => Patterns::Invoke,
        Role::CheckBox => Patterns::Toggle,
        Role::RadioButton | Role::ListItem => Patterns::SelectionItem,
        Role::Edit => Patterns::Value | Patterns::Text,
        _ => return,
    };
    element.states |= States::FOCUSABLE;
    if element.role == Role::Edit {
        element.value.get_or_insert_default();
        element.states.set(States::EDITABLE, !element.is(States::READONLY));
    }
}
