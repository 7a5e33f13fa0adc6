//! `text`: all that an element shows.

use std::ops::Range;

use deskhand_backend::Capabilities;
use deskhand_base::{Rect, Role};
use deskhand_protocol::{results, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Children, Element, Node, NodeId, Presence, States, Tree};

use super::ocr::find_text;
use super::table::read_table;
use super::text_map::with_text_map;
use super::unlisted::{lists_only_its_view, report_partial, whole_tree_with_ids};
use crate::live::{Scope, Trust};
use crate::pipeline::{Actionability, Attempt, Driver, Job, Run, examine, finder_for};

const MOST_ITEMS: usize = 50_000;

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// The reason why the text is incomplete.
    pub partial: Option<String>,
    /// The elements that it comes from, in order. Empty for a table's text, and for what OCR has read.
    pub spans: Vec<Span>,
}

/// The bytes of a text that one element gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub id: NodeId,
    pub range: Range<usize>,
}

impl Text {
    pub fn whole(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn of(id: NodeId, text: String, partial: Option<String>) -> Self {
        Self { spans: vec![Span { id, range: 0..text.len() }], text, partial }
    }
}

impl Run for verbs::Text {
    fn run(&self, job: &Job<'_>) -> Attempt<results::ElementText> {
        job.on_element(&self.selector, |driver, locator| {
            if self.lines.is_some() || self.selection || self.format {
                return read_part(driver, locator, self);
            }
            let Text { text, partial, .. } = driver.until(|retry| match locator {
                Locator::Ocr(text) => Ok(Text::whole(find_text(driver, text)?.swap_remove(0).name)),
                _ => {
                    let resolved =
                        examine(driver, &finder_for(driver, locator), Actionability::Exists, retry)?;
                    text_of(driver, resolved.id, &|_| false)
                }
            })?;
            report_partial(driver, partial);
            Ok(results::ElementText { text, runs: Vec::new() })
        })
    }
}

/// `text` with `--lines`, `--selection` or `--format`.
fn read_part(driver: &Driver<'_>, locator: &Locator, verb: &verbs::Text) -> Attempt<results::ElementText> {
    driver.until(|retry| {
        let resolved = examine(driver, &finder_for(driver, locator), Actionability::Exists, retry)?;
        with_text_map(driver, &resolved, |map| {
            let ranges =
                if verb.selection { map.selected()? } else { vec![map.lines(verb.lines.as_deref())?] };
            let mut read = results::ElementText::default();
            for (index, range) in ranges.into_iter().enumerate() {
                let separator = if index > 0 { "\n" } else { "" };
                read.text.extend([separator, &map.text[range.clone()]]);
                if verb.format {
                    read.runs.last_mut().into_iter().for_each(|last| last.text += separator);
                    read.runs.extend(map.runs(range)?);
                }
            }
            report_partial(driver, map.partial.clone());
            Ok(read)
        })
    })
}

/// The element's value, else its name, else the text of its descendants. Content out of view is not fetched if the
/// listed text `is_enough`.
pub fn text_of(driver: &Driver<'_>, id: NodeId, is_enough: &dyn Fn(&str) -> bool) -> Attempt<Text> {
    let mut added = Vec::new();
    let text = text_with_ids(driver, id, is_enough, &mut added)?;
    driver.source()?.forget(&added);
    Ok(text)
}

/// Like `text_of`, but the backend still knows the `added` elements, which are out of view.
pub fn text_with_ids(
    driver: &Driver<'_>,
    id: NodeId,
    is_enough: &dyn Fn(&str) -> bool,
    added: &mut Vec<NodeId>,
) -> Attempt<Text> {
    let mut live = driver.lock()?;
    let Some(element) = live.tree().element(id).cloned() else { return Ok(Text::whole(String::new())) };
    if element.role == Role::ComboBox {
        let field = field_in_combo(live.tree(), id).unwrap_or(id);
        drop(live);
        return Ok(Text::of(field, current_choice(driver, id, &element)?.unwrap_or(element.name), None));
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
        let is_part = element.value.is_some()
            && !live.tree().virtual_containers(Some(id)).is_empty()
            && !live.source().gives_whole_text(id, driver.progress)?;
        return Ok(Text::of(id, text, is_part.then(|| lists_only_its_view(live.tree(), id))));
    }

    driver.refresh(&mut live, Scope::Present, Trust::Changes)?;
    let tree = live.tree();
    let container = tree.virtual_containers(Some(id)).first().copied();
    let is_clipped = element.role.holds_items()
        && tree
            .ancestors(id)
            .any(|(_, above)| above.listed == Children::InView && above.element.role == Role::Document);
    let listed = match driver.job.has(Capabilities::SUBTREE_TEXT) {
        true => Text::of(id, live.source().text(id, driver.progress)?.unwrap_or_default(), None),
        false => inner_spans(tree, id),
    };
    if (driver.job.has(Capabilities::SUBTREE_TEXT) && container.is_none()) || is_enough(&listed.text) {
        return Ok(listed);
    }
    if element.role.holds_items() && (container.is_some() || is_clipped) {
        drop(live);
        let table = read_table(driver, id, None)?;
        let lines: Vec<String> = table.lines().collect();
        return Ok(Text { text: lines.join("\n"), partial: table.partial, spans: Vec::new() });
    }
    if driver.job.has(Capabilities::SUBTREE_TEXT) {
        let partial = container.map(|container| lists_only_its_view(tree, container));
        return Ok(Text { partial, ..listed });
    }
    let (tree, partial) = whole_tree_with_ids(driver, &live, Some(id), MOST_ITEMS, added)?;
    Ok(Text { partial, ..inner_spans(&tree, id) })
}

/// What a container shows, a line for each run of elements that sit side by side.
pub fn inner_text(tree: &Tree, top: NodeId) -> String {
    inner_spans(tree, top).text
}

fn inner_spans(tree: &Tree, top: NodeId) -> Text {
    let mut lines: Vec<Vec<(NodeId, String)>> = Vec::new();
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
            (Some((line, _)), _) => lines[line].last_mut().into_iter().for_each(|(_, start)| *start += text),
            (None, Some(line)) => line.push((id, text.to_owned())),
            (None, None) => lines.push(vec![(id, text.to_owned())]),
        }
        if element.runs_on {
            unfinished = rest_of.or(Some((lines.len() - 1, node.parent)));
        }
        last_place = element.bounds.filter(|_| !element.runs_on);
    }
    let mut joined = Text::default();
    for (column, (id, text)) in lines.iter().flat_map(|line| line.iter().enumerate()) {
        joined.text.extend((!joined.spans.is_empty()).then_some(if column == 0 { '\n' } else { ' ' }));
        joined.spans.push(Span { id: *id, range: joined.text.len()..joined.text.len() + text.len() });
        joined.text += text;
    }
    joined
}

pub fn field_in_combo(tree: &Tree, id: NodeId) -> Option<NodeId> {
    tree.element(id).filter(|element| element.role == Role::ComboBox)?;
    let mut shown = tree.subtree(id).filter(|(_, node)| node.presence != Presence::Hidden);
    shown.find(|(_, node)| node.element.role == Role::Edit).map(|(field, _)| field)
}

/// CRLF and CR are one line break each.
pub fn plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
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
    let shown =
        || shown_option(tree, combo).map(|item| inner_text(tree, item)).filter(|text| !text.is_empty());
    Ok(part(Role::Edit).or(value).or_else(shown).or_else(|| part(Role::Text)).or_else(|| now.value.clone()))
}

/// libadwaita's combo row shows its choice in a list of one item, which is not among its options.
pub fn shown_option(tree: &Tree, combo: NodeId) -> Option<NodeId> {
    let own = tree.element(combo)?.bounds?;
    let is_only_child = |node: &Node| {
        node.parent.and_then(|list| tree.get(list)).is_some_and(|list| list.children.len() == 1)
    };
    let is_inside = |node: &Node| node.visible.is_some_and(|area| own.encloses(area));
    let mut items = tree.subtree(combo).filter(|(_, node)| node.element.role == Role::ListItem);
    items.next().filter(|(_, node)| is_only_child(node) && is_inside(node)).map(|(id, _)| id)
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
