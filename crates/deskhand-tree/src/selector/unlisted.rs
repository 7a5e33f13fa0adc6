//! Whether a selector's answer could depend on what a tree leaves out.

use deskhand_base::Role;

use super::index::Index;
use super::{Filter, Property, Query, QueryKind, Selector, Step, roles};
use crate::{NodeId, States, Tree};

/// The roles that a document may hold, even if none is in view.
const IN_DOCUMENTS: [Role; 6] =
    [Role::Edit, Role::Image, Role::Text, Role::Table, Role::DataItem, Role::Hyperlink];
/// The ARIA roles of elements that lie beside or over a list, and never in its rows.
const OUTSIDE_ROWS: &[&str] = &[
    "alert",
    "alertdialog",
    "banner",
    "dialog",
    "main",
    "menu",
    "menubar",
    "menuitem",
    "navigation",
    "tooltip",
];

/// The ARIA roles of controls, which rows may or may not hold.
const CONTROLS: [(&str, Role); 5] = [
    ("button", Role::Button),
    ("checkbox", Role::CheckBox),
    ("link", Role::Hyperlink),
    ("progressbar", Role::ProgressBar),
    ("textbox", Role::Edit),
];

impl Selector {
    /// Whether the selector could match rows that `container` keeps out of view. Those rows are assumed to hold the
    /// same roles as the rows in view, unless a step names the container itself.
    pub fn may_match_unlisted(&self, tree: &Tree, container: NodeId) -> bool {
        let index = Index::new(tree);
        let Some(at) = index.entries.iter().position(|entry| entry.id == container) else { return false };
        let own = index.element(at);
        let encloses = |outer: usize| outer == at || index.encloses(outer, at);
        let reads_its_text = |step: &Step| {
            index.head(step.role, step.name.as_ref()).iter().any(|hit| encloses(hit.at))
                && step.filters.iter().any(|filter| {
                    matches!(filter, Filter::Has(_)) || (filter.reads_value() && own.value.is_some())
                })
        };
        if self.steps.iter().any(reads_its_text) {
            return true;
        }
        if own.role == Role::Edit {
            return false;
        }
        let may_be_in_rows = |step: &Step| {
            let has_focus = step.filters.iter().any(|filter| matches!(filter, Filter::With(States::FOCUSED)));
            !has_focus
                && step.role.is_none_or(|role| {
                    (role.is_item() && own.role.holds_items())
                        || (own.role == Role::Document && IN_DOCUMENTS.contains(&role))
                        || tree.row_content(container).any(|(_, node)| roles::fit(Some(role), node).is_some())
                })
        };
        (0..self.steps.len()).any(|split| {
            let (outer, inner) = self.steps.split_at(split);
            let scopes = index.evaluate(outer);
            let mut around = scopes.iter().filter(|scope| encloses(scope.at)).peekable();
            (outer.is_empty() || around.peek().is_some())
                && (inner.iter().all(may_be_in_rows)
                    || around.any(|scope| scope.at == at || index.element(scope.at).role.holds_items()))
        })
    }

    /// Whether a change of a state or a value could change its matches.
    pub fn reads_state(&self) -> bool {
        let mut filters = self.steps.iter().flat_map(|step| &step.filters);
        filters.any(|filter| filter.reads_value() || matches!(filter, Filter::With(_) | Filter::Without(_)))
    }

    /// Whether the end of a long value could change its matches.
    pub fn reads_values(&self) -> bool {
        let mut filters = self.steps.iter().flat_map(|step| &step.filters);
        filters.any(|filter| filter.reads_value() || matches!(filter, Filter::Pattern(Property::Name, _)))
    }
}

impl Filter {
    fn reads_value(&self) -> bool {
        matches!(self, Self::Equals(Property::Value, _) | Self::Pattern(Property::Value, _))
    }
}

impl Query {
    /// Whether the query could match content that `container` keeps out of view.
    pub fn may_match_unlisted(&self, tree: &Tree, container: NodeId) -> bool {
        let Some(node) = tree.get(container) else { return false };
        let control = CONTROLS.iter().find(|(name, _)| *name == self.value);
        match (self.kind, control) {
            // An editor's lines are only text, and its hidden field has none that a page's selector sees.
            (kind, _) if node.element.role == Role::Edit => {
                kind == QueryKind::Text && !node.children.is_empty()
            }
            (QueryKind::Role, Some((_, role))) => {
                tree.row_content(container).any(|(_, inner)| inner.element.role == *role)
            }
            (QueryKind::Role, None) => !OUTSIDE_ROWS.contains(&self.value.as_str()),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::NodeId;
    use crate::literal::tree;
    use crate::selector::Locator;

    #[test]
    fn only_what_could_be_in_a_row_depends_on_a_list() {
        let tree = tree(
            "Window|Main
               List|Jobs
                 ListItem
                   Text|Job 1
                 ScrollBar
                   Button|Line up
               Group|Side",
        );
        for (source, depends) in [
            ("Job 9", true),
            ("Row#Job 9", true),
            ("Text#Job 9", true),
            ("Window#Main >> Job 9", true),
            ("Row[has='Job 9'] >> Text#*", true),
            ("Jobs >> Button#Retry", true),
            ("List[has='Job 9']", true),
            ("Button#OK", false),
            ("Window#Save As", false),
            ("Window#Save As >> Job 9", false),
            ("Group#Side >> Job 9", false),
        ] {
            let Ok(Locator::Selector(selector)) = Locator::parse(source) else { panic!("{source}") };
            assert_eq!(selector.may_match_unlisted(&tree, NodeId(2)), depends, "{source}");
        }
    }
}
