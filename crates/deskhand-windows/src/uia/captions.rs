//! The text of a data-bound item of WPF, which is named after its data's type unless that has a `ToString` of its own.

use deskhand_base::Role;
use deskhand_tree::{Element, NodeId};

use super::element::UiElement;
use super::reader::Reader;
use crate::logic::dotnet;
use crate::logic::properties::{self, Value};

impl Reader {
    /// Names such an item by what it shows. One that is read without its children keeps its last caption.
    pub(super) fn caption(&mut self, id: NodeId, source: &UiElement, element: &mut Element) {
        let is_item = matches!(element.role, Role::ListItem | Role::TreeItem | Role::TabItem);
        if is_item && element.framework == dotnet::WPF && dotnet::is_type_name(&element.name) {
            let shown = shown_text(source, &element.name);
            element.name = self.registry.note_caption(id, shown).unwrap_or_else(|| element.name.clone());
        }
    }
}

/// `item` has its subtree cached. `None` if it has no text there. A `name` that is among its texts stays.
pub fn shown_text(item: &UiElement, name: &str) -> Option<String> {
    let (mut texts, mut stack) = (Vec::new(), vec![item.clone()]);
    while let Some(next) = stack.pop() {
        let children = next.cached_children().unwrap_or_default().into_iter().rev();
        let role = |child: &UiElement| properties::role(child.cached(properties::CONTROL_TYPE));
        if role(&next) == Role::Text && next.cached(properties::IS_OFFSCREEN) != Value::Flag(true) {
            texts.extend(next.cached(properties::NAME).text().filter(|text| !text.is_empty()));
        }
        stack.extend(children.filter(|child| !role(child).is_item()));
        // After its header, an open tab has its page.
        if role(item) == Role::TabItem && !texts.is_empty() {
            break;
        }
    }
    match texts.iter().any(|text| text == name) {
        true => Some(name.to_owned()),
        false => Some(texts.join(" ")).filter(|text| !text.is_empty()),
    }
}
