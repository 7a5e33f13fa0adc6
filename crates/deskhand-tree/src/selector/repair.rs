//! Suggests a corrected selector when exactly one element is clearly the missing one.

use deskhand_base::{Repair, RepairKind, Role, text};

use super::index::Index;
use super::matching::{fit, shown_name};
use super::ranking::Hit;
use super::{Filter, Name, Selector, Step};
use crate::{Presence, Tree};

/// One letter in four may differ. One in three would let Import match Export.
const SIMILARITY: f64 = 0.75;
const COMPARED_BYTES: usize = 80;

impl Selector {
    /// Repairs the first step that finds nothing. Returns `None` in any doubt, as a wrong guess is worse than none.
    pub fn repair(&self, tree: &Tree) -> Option<Repair> {
        let index = Index::new(tree);
        let at = (0..self.steps.len()).find(|&at| index.evaluate(&self.steps[..=at]).is_empty())?;
        let (outer, step, inner) = (&self.steps[..at], &self.steps[at], &self.steps[at + 1..]);
        let name = step.name.as_ref().filter(|name| !name.folded.is_empty())?;
        let scopes = (at > 0).then(|| index.evaluate(outer));
        let find = |step: &Step| index.without_duplicates(&index.step(step, scopes.as_deref()));

        // No repair if the element still exists under its name, but is hidden or excluded by a filter.
        let is_hidden = tree
            .iter()
            .any(|(_, node)| node.presence == Presence::Hidden && fit(node, step.role, Some(name)).is_some());
        let unfiltered = Step { filters: Vec::new(), ..step.clone() };
        if is_hidden || !find(&unfiltered).is_empty() {
            return None;
        }
        let mut repairs = Vec::new();
        let mut offer = |outer: &[Step], step: Step, kind| {
            repairs.push((Self { steps: [outer, &[step], inner].concat() }, kind));
        };
        if at > 0 && !index.step(step, None).is_empty() {
            // Do not suggest the same button in another row.
            let is_row = |hit: &Hit| hit.by_content || index.element(hit.at).role.is_item();
            if scopes.iter().flatten().any(is_row) || outer.iter().any(|step| !step.filters.is_empty()) {
                return None;
            }
            offer(&[], step.clone(), RepairKind::Moved);
        }
        if step.role.is_some_and(Role::is_operable) {
            let roles =
                find(&Step { role: None, ..step.clone() }).into_iter().map(|hit| index.element(hit.at).role);
            for role in roles.filter(|role| role.is_operable()) {
                offer(outer, Step { role: Some(role), ..step.clone() }, RepairKind::RoleChanged);
            }
        }
        let mut peers = Step { name: None, ..step.clone() };
        peers.filters.retain(|filter| !matches!(filter, Filter::Nth(_) | Filter::Near(_)));
        let mut names: Vec<&str> = Vec::new();
        for element in find(&peers).iter().map(|hit| index.element(hit.at)) {
            let words = [shown_name(element), &element.label, &element.automation_id].map(str::trim);
            names.extend(words.into_iter().find(|words| is_renaming(&name.folded, words)));
        }
        names.dedup();
        for words in names {
            offer(outer, Step { name: Some(Name::new(words)), ..step.clone() }, RepairKind::Renamed);
        }
        let [(selector, kind)] = &repairs[..] else { return None };
        (selector.matches(tree).best.len() == 1)
            .then(|| Repair { selector: selector.to_string(), kind: *kind })
    }
}

/// Whether words were added or dropped at the end, or a few letters changed. The digits must be the same.
fn is_renaming(old: &str, words: &str) -> bool {
    let mut buffer = String::new();
    let [_, _, new] = text::spellings(words, &mut buffer);
    let (shorter, longer) = if old.len() < new.len() { (old, new) } else { (new, old) };
    let digits = |name: &str| name.chars().filter(|c| c.is_numeric()).collect::<String>();
    if shorter.chars().count() < 2 || longer.len() > COMPARED_BYTES || digits(old) != digits(new) {
        return false;
    }
    if longer.strip_prefix(shorter).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric)) {
        return true;
    }
    // A prefix often reverses the meaning (Unsubscribe), and a lone letter is a kind of number (Plan B).
    let letters = |name: &str| name.split(' ').filter(|word| word.chars().count() == 1).collect::<String>();
    let distance = strsim::osa_distance(old, new) as f64 / longer.chars().count() as f64;
    old.chars().next() == new.chars().next() && letters(old) == letters(new) && 1.0 - distance >= SIMILARITY
}

#[cfg(test)]
mod tests {
    use super::RepairKind::*;
    use crate::literal::tree;
    use crate::selector::Locator;

    #[test]
    fn only_a_clear_case_is_mended() {
        let tree = tree(
            "Window|Order details
               Group|Top
                 Button|Save changes
                 Button|Unsubscribe
                 Button|Export
                 Button|Invoice 42
                 Button|Plan B
               Group|Bottom
                 Button|Close
                 Hyperlink|Help
                 Button|Print page
                 Button|Print all
                 Button|Find next
                 Button|Find|hidden
                 Edit|Colour
               List|People
                 ListItem|Ada
                 ListItem|Bob
                   Button|Delete",
        );
        for (source, mended) in [
            ("Button#Save", Some(("Button#Save changes", Renamed))),
            ("Group#Bottom >> Edit#Color", Some(("Group#Bottom >> Edit#Colour", Renamed))),
            ("Window#Order >> Button#Close", Some(("Window#Order details >> Button#Close", Renamed))),
            ("Group#Top >> Button#Close", Some(("Button#Close", Moved))),
            ("Button#Help", Some(("Hyperlink#Help", RoleChanged))),
            ("Window#Order >> Button#Gone", None),
            ("Button#Print", None),
            ("Button#Find", None),
            ("Button#Subscribe", None),
            ("Button#Import", None),
            ("Button#Invoice 41", None),
            ("Button#Plan A", None),
            ("Button#Close[!enabled]", None),
            ("ListItem#Ada >> Button#Delete", None),
            ("Button#Close", None),
        ] {
            let Ok(Locator::Selector(selector)) = Locator::parse(source) else { panic!("{source}") };
            let mend = selector.repair(&tree);
            assert_eq!(mend.as_ref().map(|mend| (mend.selector.as_str(), mend.kind)), mended, "{source}");
        }
    }
}
