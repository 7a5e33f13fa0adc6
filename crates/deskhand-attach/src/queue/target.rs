//! Resolves a row's `target`: a name as the files print it, else a selector or a ref.

use deskhand_base::Role;
use deskhand_base::text::{excerpt, quote};
use deskhand_tree::selector::{self, Locator};
use deskhand_tree::{Element, NodeId, Presence, States};

use crate::snapshot::views::printed;
use crate::snapshot::{Snapshot, name_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Any,
    /// Prefers a text field to other elements of that name.
    Field,
    /// Accepts only an element that holds a value, because a space typed at a button would press it.
    Value,
}

pub struct Resolved {
    /// The selector to pass to the engine.
    pub selector: String,
    /// The element, if the snapshot has it.
    pub element: Option<Element>,
    /// The caller must wait for the element, because the engine gets a ref and cannot wait for the name.
    pub is_awaited: bool,
    pub warning: Option<String>,
}

/// An empty `target` is the field that has the focus, or else the first one.
pub fn resolve(seen: &Snapshot, target: &str, wanted: Wanted) -> Resolved {
    let tree = &seen.tree;
    let shown = || tree.iter().filter(|(_, node)| node.presence != Presence::Hidden);
    let best = |selector: &str| match Locator::parse(selector) {
        Ok(Locator::Selector(selector)) => selector.matches(tree).best,
        Ok(Locator::Ref(number)) => {
            seen.refs.iter().filter(|(_, n)| **n == number).map(|(id, _)| *id).collect()
        }
        Ok(Locator::ElementId(id)) => id.find(tree).into_iter().collect(),
        _ => Vec::new(),
    };
    if target.is_empty() {
        let is_field = |id: &NodeId| tree.element(*id).is_some_and(takes_text);
        let fields = seen.focused().filter(is_field).map_or_else(|| best("Edit#*[!readonly]"), |id| vec![id]);
        return first_of(seen, &fields, "Edit#*".into(), "fields have no focus");
    }
    let names = shown().map(|(id, node)| (id, name_of(&node.element))).chain(selector::captions(tree));
    let named: Vec<NodeId> =
        names.filter(|(_, name)| is_called(name.trim(), target)).map(|(id, _)| id).collect();
    if named.is_empty() && is_more_than_a_name(target) {
        let element = match best(target)[..] {
            [only] => tree.element(only).cloned(),
            _ => None,
        };
        return Resolved { selector: target.to_owned(), element, is_awaited: false, warning: None };
    }
    let name = quote(named.first().and_then(|&id| tree.element(id)).map_or(target, name_of));
    let is_usable = |id: &NodeId| wanted != Wanted::Value || tree.element(*id).is_some_and(holds_value);
    let fields = if wanted == Wanted::Any { Vec::new() } else { best(&format!("Edit#{name}")) };
    // A selector prefers an id to a name, and a name may be too long for one.
    let mut any = best(&format!("#{name}"));
    any.retain(|id| named.is_empty() || named.contains(id));
    let usable = [fields, any, named].map(|ids| ids.into_iter().filter(is_usable).collect::<Vec<_>>());
    let equals = usable.into_iter().find(|ids| !ids.is_empty()).unwrap_or_default();
    let role = if wanted == Wanted::Value { "Edit" } else { "" };
    first_of(seen, &equals, format!("{role}#{name}"), &format!("elements are named {}", excerpt(target, 60)))
}

pub fn holds_value(element: &Element) -> bool {
    element.is(States::EDITABLE)
        || matches!(element.role, Role::Edit | Role::ComboBox | Role::Spinner | Role::DataItem)
}

fn first_of(seen: &Snapshot, equals: &[NodeId], otherwise: String, they_are: &str) -> Resolved {
    let known = equals.iter().filter_map(|id| Some((seen.refs.get(id)?, seen.tree.element(*id)?)));
    let first = known.min_by_key(|(_, element)| element.bounds.map(|bounds| (bounds.y, bounds.x)));
    Resolved {
        selector: first.map_or(otherwise, |(number, _)| format!("e{number}")),
        element: first.map(|(_, element)| element.clone()),
        is_awaited: first.is_none_or(|(_, element)| element.is(States::DISABLED)),
        warning: (equals.len() > 1)
            .then(|| format!("{} {they_are}; the first in reading order was taken.", equals.len())),
    }
}

fn takes_text(element: &Element) -> bool {
    element.is(States::EDITABLE) || (element.role == Role::Edit && !element.is(States::READONLY))
}

fn is_called(name: &str, target: &str) -> bool {
    !name.is_empty() && (name == target || printed(name) == target)
}

fn is_more_than_a_name(target: &str) -> bool {
    match Locator::parse(target) {
        Ok(Locator::Selector(selector)) => selector.last_name() != Some(target),
        Ok(_) => true,
        Err(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::tests::seen;

    #[test]
    fn a_name_comes_before_a_selector_and_the_first_in_reading_order_wins() {
        let seen = seen(
            "Window|Main\n Button|Go|at=0,50,9,9\n Button|Go|at=0,10,9,9\n Button|e2\n Button|Say \"hi\" [click]\n \
             Button|Find\n Edit||label=Find\n Button|Edit#*\n Hyperlink|search\n Button|Query|id=search",
        );
        let selector = |target, wanted| resolve(&seen, target, wanted).selector;
        for (target, meant) in [
            ("Go", "e3"),
            ("go", "e3"),
            ("e2", "e4"),
            ("Say 'hi' (click)", "e5"),
            ("Find", "e6"),
            ("Edit#*", "e8"),
            ("Button#Go", "Button#Go"),
            ("e7", "e7"),
            ("search", "e9"),
        ] {
            assert_eq!(selector(target, Wanted::Any), meant, "{target}");
        }
        assert_eq!([selector("Find", Wanted::Field), selector("", Wanted::Field)], ["e7", "e7"]);
        assert!(
            resolve(&seen, "Go", Wanted::Any).warning.unwrap().starts_with("2 elements are named \"Go\"")
        );
        assert!(resolve(&seen, "Go", Wanted::Value).is_awaited);
        assert!(resolve(&seen, "Item [1]", Wanted::Any).is_awaited);
    }
}
