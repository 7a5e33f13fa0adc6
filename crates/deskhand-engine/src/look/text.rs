//! `text`: all that an element shows.

use deskhand_backend::Capabilities;
use deskhand_base::{Rect, Role};
use deskhand_protocol::{results, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Children, Element, NodeId, Presence, States, Tree};

use super::ocr::find_text;
use super::table::read_table;
use super::unlisted::{lists_only_its_view, report_partial, whole_tree};
use crate::live::{Scope, Trust};
use crate::pipeline::{Actionability, Attempt, Driver, Job, Run, examine, finder_for};

const MOST_ITEMS: usize = 50_000;

pub struct Text {
    pub text: String,
    /// The reason why the text is incomplete.
    pub partial: Option<String>,
}

impl Text {
    pub fn whole(text: String) -> Self {
        Self { text, partial: None }
    }
}

impl Run for verbs::Text {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Text> {
        job.on_element(&self.selector, |driver, locator| {
            let Text { text, partial } = driver.until(|retry| match locator {
                Locator::Ocr(text) => Ok(Text::whole(find_text(driver, text)?.swap_remove(0).name)),
                _ => {
                    let resolved =
                        examine(driver, &finder_for(driver, locator), Actionability::Exists, retry)?;
                    text_of(driver, resolved.id, &|_| false)
                }
            })?;
            report_partial(driver, partial);
            Ok(results::Text { text })
        })
    }
}

/// The element's value, else its name, else the text of its descendants. Content out of view is not fetched if the
/// listed text `is_enough`.
pub fn text_of(driver: &Driver<'_>, id: NodeId, is_enough: &dyn Fn(&str) -> bool) -> Attempt<Text> {
    let mut live = driver.lock()?;
    let Some(element) = live.tree().element(id).cloned() else { return Ok(Text::whole(String::new())) };
    if element.role == Role::ComboBox {
        drop(live);
        return Ok(Text::whole(current_choice(driver, id, &element)?.unwrap_or(element.name)));
    }
    let is_field = matches!(element.role, Role::Edit | Role::Document)
        && element.states.intersects(States::EDITABLE | States::READONLY);
    // The tree's names are trimmed, so a backend that gives a subtree's text is asked for the exact white space.
    let is_prose = driver.job.has(Capabilities::SUBTREE_TEXT) && element.role == Role::Text;
    let is_holder = element.name.is_empty()
        || element.role == Role::Document
        || element.role.holds_items()
        || live.tree().is_named_by_place(id);
    let shows_its_own = element.value.is_some() || !is_holder;
    let requested = match is_field || is_prose || element.may_be_cut() {
        true => live.source().text(id, driver.progress)?.filter(|text| is_field || !text.is_empty()),
        false => None,
    };
    if let Some(text) = requested.or_else(|| shows_its_own.then(|| element.text().to_owned())) {
        let is_part = element.value.is_some() && !live.tree().virtual_containers(Some(id)).is_empty();
        return Ok(Text { text, partial: is_part.then(|| lists_only_its_view(live.tree(), id)) });
    }

    driver.refresh(&mut live, Scope::Present, Trust::Changes)?;
    let tree = live.tree();
    let container = tree.virtual_containers(Some(id)).first().copied();
    let is_clipped = element.role.holds_items()
        && tree
            .ancestors(id)
            .any(|(_, above)| above.listed == Children::InView && above.element.role == Role::Document);
    let listed = match driver.job.has(Capabilities::SUBTREE_TEXT) {
        true => live.source().text(id, driver.progress)?.unwrap_or_default(),
        false => inner_text(tree, id),
    };
    if (driver.job.has(Capabilities::SUBTREE_TEXT) && container.is_none()) || is_enough(&listed) {
        return Ok(Text::whole(listed));
    }
    if element.role.holds_items() && (container.is_some() || is_clipped) {
        drop(live);
        let table = read_table(driver, id, None)?;
        let lines: Vec<String> = table.lines().collect();
        return Ok(Text { text: lines.join("\n"), partial: table.partial });
    }
    if driver.job.has(Capabilities::SUBTREE_TEXT) {
        let partial = container.map(|container| lists_only_its_view(tree, container));
        return Ok(Text { text: listed, partial });
    }
    let (tree, partial) = whole_tree(driver, &live, Some(id), MOST_ITEMS)?;
    Ok(Text { text: inner_text(&tree, id), partial })
}

/// What a container shows, a line for each run of elements that sit side by side.
pub fn inner_text(tree: &Tree, top: NodeId) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut last_place: Option<Rect> = None;
    // The line and the parent of a paragraph that continues after its page's pictures and footnotes.
    let mut unfinished: Option<(usize, Option<NodeId>)> = None;
    let mut stack: Vec<_> = tree.children(top).rev().collect();
    while let Some((id, node)) = stack.pop() {
        let element = &node.element;
        if node.presence == Presence::Hidden || element.role == Role::ScrollBar {
            continue;
        }
        let is_wrapper = element.name.is_empty() || !element.is_control() || tree.is_named_by_place(id);
        if element.value.is_none() && !node.children.is_empty() && is_wrapper {
            stack.extend(tree.children(id).rev());
            continue;
        }
        // A document's paragraph counts with its spaces, and even when it is empty.
        let is_in_document =
            || node.parent.and_then(|id| tree.element(id)).is_some_and(|it| it.role == Role::Document);
        let is_paragraph = element.role == Role::Edit && element.is(States::MULTILINE) && is_in_document();
        let text = if is_paragraph || element.runs_on { element.text() } else { element.text().trim() };
        if text.is_empty() && !is_paragraph {
            continue;
        }
        let is_beside = !is_paragraph
            && last_place
                .zip(element.bounds)
                .is_some_and(|(last, next)| next.y < last.center().y && last.y < next.center().y);
        let rest_of = unfinished.take_if(|(_, holder)| *holder == node.parent && element.role == Role::Edit);
        match (rest_of, lines.last_mut().filter(|_| is_beside)) {
            (Some((line, _)), _) => lines[line] += text,
            (None, Some(line)) => line.extend([" ", text]),
            (None, None) => lines.push(text.to_owned()),
        }
        if element.runs_on {
            unfinished = rest_of.or(Some((lines.len() - 1, node.parent)));
        }
        last_place = element.bounds.filter(|_| !element.runs_on);
    }
    lines.join("\n")
}

/// What a combo box shows: its field's text, its value, or its label.
pub fn current_choice(driver: &Driver<'_>, combo: NodeId, now: &Element) -> Attempt<Option<String>> {
    let live = driver.look(Scope::Present, Trust::Changes)?;
    let tree = live.tree();
    let in_list = |id: NodeId| {
        let mut above = tree.ancestors(id).take_while(|(above, _)| *above != combo);
        above.any(|(_, node)| is_option(node.element.role))
    };
    let part = |role: Role| {
        let mut parts =
            tree.subtree(combo).filter(|(id, node)| node.presence != Presence::Hidden && !in_list(*id));
        parts.find(|(_, node)| node.element.role == role).map(|(_, node)| node.element.text().to_owned())
    };
    let value = now.value.clone().filter(|value| !value.is_empty());
    Ok(part(Role::Edit).or(value).or_else(|| part(Role::Text)).or_else(|| now.value.clone()))
}

pub fn is_option(role: Role) -> bool {
    role.is_item() || matches!(role, Role::MenuItem | Role::TabItem | Role::RadioButton | Role::CheckBox)
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    #[test]
    fn a_document_gives_its_cells_contents_and_its_empty_paragraphs() {
        let document = tree(
            "Document
               Edit||value= Dear Ann,|multiline
               Edit||value=|multiline
               Table|Prices
                 DataItem|A1|at=0,40,50,20
                   Edit||value=Tea|at=0,40,50,20
                 DataItem|B1|at=50,40,50,20
                   Edit||value=3|at=50,40,50,20",
        );
        assert_eq!(inner_text(&document, NodeId(1)), " Dear Ann,\n\nTea 3");
    }
}
