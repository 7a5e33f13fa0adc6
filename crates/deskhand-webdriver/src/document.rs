//! The tree as an XML document, in WinAppDriver's shape: a tag for each control type, and no text nodes.

use std::borrow::Cow;
use std::fmt::Write;

use deskhand_backend::{Window, WindowKind};
use deskhand_base::{Point, Rect, Role};
use deskhand_engine::TreeView;
use deskhand_tree::{Element, NodeId, Presence, States, WindowId};

#[rustfmt::skip]
pub const ATTRIBUTES: [&str; 26] = [
    "AcceleratorKey", "AccessKey", "AutomationId", "ClassName", "FrameworkId", "HasKeyboardFocus", "HelpText",
    "IsContentElement", "IsControlElement", "IsEnabled", "IsKeyboardFocusable", "IsOffscreen", "IsPassword",
    "IsRequiredForForm", "ItemStatus", "ItemType", "LocalizedControlType", "Name", "Orientation", "ProcessId", "RuntimeId",
    "x", "y", "width", "height", "Value",
];
/// The class of Windows' desktop, with which recorded XPaths start.
pub const DESKTOP_CLASS: &str = "#32769";
/// Real runtime ids start so too.
pub const ID_PREFIX: &str = "42.";

/// One element, with all that its attributes are made of.
#[derive(Clone, Copy)]
pub struct Facts<'e> {
    pub element: &'e Element,
    pub is_offscreen: bool,
    pub pid: u32,
    /// Where `x` and `y` count from.
    pub origin: Point,
}

impl<'e> Facts<'e> {
    /// `reference` gives the number of the element's ref.
    pub fn attribute(&self, name: &str, reference: impl FnOnce() -> u64) -> Option<Cow<'e, str>> {
        let element = self.element;
        let flag = |is_so: bool| Cow::Borrowed(if is_so { "True" } else { "False" });
        let place = |part: fn(Rect) -> i32| {
            part(element.bounds.map(|it| it.moved_by(-self.origin.x, -self.origin.y)).unwrap_or_default())
                .to_string()
                .into()
        };
        Some(match name {
            "Name" => element.name.as_str().into(),
            "AutomationId" => element.automation_id.as_str().into(),
            "ClassName" => element.class_name.as_str().into(),
            "FrameworkId" => element.framework.as_str().into(),
            "HelpText" => element.label.as_str().into(),
            "Value" => element.value.as_deref()?.into(),
            "AcceleratorKey" | "AccessKey" | "ItemStatus" | "ItemType" => "".into(),
            "Orientation" => "None".into(),
            "LocalizedControlType" => {
                let spaced =
                    element.role.name().char_indices().flat_map(|(at, c)| {
                        (at > 0 && c.is_uppercase()).then_some(' ').into_iter().chain([c])
                    });
                spaced.collect::<String>().to_lowercase().into()
            }
            "IsContentElement" | "IsControlElement" => flag(true),
            "HasKeyboardFocus" => flag(element.is(States::FOCUSED)),
            "IsEnabled" => flag(!element.is(States::DISABLED)),
            "IsKeyboardFocusable" => flag(element.is(States::FOCUSABLE)),
            "IsOffscreen" => flag(self.is_offscreen),
            "IsPassword" => flag(element.is(States::PASSWORD)),
            "IsRequiredForForm" => flag(element.is(States::REQUIRED)),
            "ProcessId" => self.pid.to_string().into(),
            "RuntimeId" => format!("{ID_PREFIX}{}", reference()).into(),
            "x" => place(|it| it.x),
            "y" => place(|it| it.y),
            "width" => place(|it| it.width),
            "height" => place(|it| it.height),
            _ => return None,
        })
    }
}

pub struct Item<'t> {
    pub facts: Facts<'t>,
    pub parent: usize,
    /// The index after its last descendant.
    pub end: usize,
    /// Which of the document's views it is from, and its id there. The document's own node and the desktop have none.
    pub source: Option<(usize, NodeId)>,
}

/// Its items are in document order. The first stands for the document itself.
pub struct Document<'t> {
    pub items: Vec<Item<'t>>,
    pub views: &'t [&'t TreeView<'t>],
}

/// What stands for the document and for the desktop.
pub fn desktop_element() -> Element {
    Element { class_name: DESKTOP_CLASS.into(), ..Element::new(Role::Pane, "Desktop 1") }
}

impl<'t> Document<'t> {
    /// With `window`, that is the root, and holds its application's dialogs and pop-ups before its own children.
    /// Without one, or with `has_desktop`, the root is the desktop.
    pub fn new(
        views: &'t [&'t TreeView<'t>],
        desktop: &'t Element,
        window: Option<&Window>,
        has_desktop: bool,
    ) -> Self {
        let origin = window.map_or(Point::new(0, 0), |window| Point::new(window.bounds.x, window.bounds.y));
        let facts = Facts { element: desktop, is_offscreen: false, pid: 0, origin };
        let outer = 1 + usize::from(has_desktop || window.is_none());
        let items = (0..outer).map(|_| Item { facts, parent: 0, end: 0, source: None }).collect();
        let mut document = Self { items, views };
        for (at, view) in views.iter().enumerate() {
            let window_of = |root: NodeId| view.tree.element(root).and_then(|element| element.window);
            let roots = view.tree.roots().iter().copied();
            match window.and_then(|window| roots.clone().find(|root| window_of(*root) == Some(window.id))) {
                Some(own) => {
                    let is_above = |id: Option<WindowId>| {
                        let other = view.windows.iter().find(|other| Some(other.id) == id);
                        other.is_none_or(|it| {
                            (it.kind != WindowKind::Normal || it.modal || it.owner.is_some())
                                && window.is_none_or(|own| own.owner != Some(it.id))
                        })
                    };
                    let layers: Vec<_> =
                        roots.filter(|root| *root != own && is_above(window_of(*root))).rev().collect();
                    document.add(at, own, &layers, outer - 1, origin);
                }
                // The toolkit lists this window inside its owner.
                None if let Some(inner) = window.and_then(|window| dialog_in(view, window)) => {
                    document.add(at, inner, &[], outer - 1, origin)
                }
                None => roots.for_each(|root| document.add(at, root, &[], outer - 1, origin)),
            }
        }
        let end = document.items.len();
        document.items[..outer].iter_mut().for_each(|item| item.end = end);
        document
    }

    /// Adds what is not hidden of a subtree, with `layers` as its top's first children.
    fn add(&mut self, at: usize, top: NodeId, layers: &[NodeId], parent: usize, origin: Point) {
        let (view, first) = (self.views[at], self.items.len());
        let pid = view.windows.first().map_or(0, |window| window.pid);
        let mut stack = vec![(top, parent)];
        while let Some((id, parent)) = stack.pop() {
            let Some(node) = view.tree.get(id).filter(|node| node.presence != Presence::Hidden) else {
                continue;
            };
            let (index, facts) = (
                self.items.len(),
                Facts {
                    element: &node.element,
                    is_offscreen: node.presence != Presence::OnScreen,
                    pid,
                    origin,
                },
            );
            self.items.push(Item { facts, parent, end: index + 1, source: Some((at, id)) });
            stack.extend(
                layers.iter().filter(|_| id == top).chain(&node.children).rev().map(|child| (*child, index)),
            );
        }
        for index in (first + 1..self.items.len()).rev() {
            let (parent, end) = (self.items[index].parent, self.items[index].end);
            self.items[parent].end = self.items[parent].end.max(end);
        }
    }

    /// The number of an item's ref. The desktop's is 0.
    pub fn reference(&self, index: usize) -> u64 {
        self.items[index].source.map_or(0, |(at, id)| (self.views[at].ref_of)(id))
    }

    pub fn attribute(&self, index: usize, name: &str) -> Option<Cow<'t, str>> {
        self.items[index].facts.attribute(name, || self.reference(index))
    }

    pub fn to_xml(&self) -> String {
        let (mut xml, mut open) =
            (String::from("<?xml version=\"1.0\" encoding=\"utf-8\"?>"), Vec::<&Item<'_>>::new());
        for index in 1..=self.items.len() {
            while let Some(ended) = open.pop_if(|item| item.end <= index) {
                let _ = write!(xml, "</{}>", ended.facts.element.role);
            }
            let Some(item) = self.items.get(index) else { break };
            let _ = write!(xml, "\n<{}", item.facts.element.role);
            for (name, value) in
                ATTRIBUTES.iter().filter_map(|name| Some((name, self.attribute(index, name)?)))
            {
                let _ = write!(xml, " {name}=\"");
                value.chars().for_each(|c| escape(c, &mut xml));
                xml.push('"');
            }
            xml.push('>');
            open.push(item);
        }
        xml
    }
}

fn dialog_in(view: &TreeView<'_>, window: &Window) -> Option<NodeId> {
    let is_it = |element: &Element| {
        element.role == Role::Window && [&element.name, &element.label].contains(&&window.title)
    };
    view.tree
        .iter()
        .find(|(_, node)| node.presence != Presence::Hidden && is_it(&node.element))
        .map(|(id, _)| id)
}

fn escape(c: char, xml: &mut String) {
    match c {
        '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => drop(write!(xml, "&#{};", u32::from(c))),
        // XML has no way to write these.
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
        _ => xml.push(c),
    }
}
