//! Whether an edit in a document took text from paragraphs that it was not meant for.

use deskhand_base::ErrorType;
use deskhand_base::text::{excerpt, is_blank};
use deskhand_protocol::Effect;
use deskhand_tree::{NodeId, Tree};

use super::{Attempt, Driver, Resolved, fail};

#[derive(Clone, Debug)]
struct Paragraph {
    id: NodeId,
    text: String,
    /// The edit may change it.
    is_target: bool,
}

/// Runs `edit`, which writes `text` into `target`, and fails if another paragraph loses its text. Selected paragraphs
/// count as the target.
pub fn check_neighbours(
    driver: &Driver<'_>,
    target: &Resolved,
    text: &str,
    edit: impl FnOnce() -> Attempt<()>,
) -> Attempt<()> {
    let Some(document) = driver.lock()?.tree().editable_document(target.id) else { return edit() };
    let selected = selected_outside(driver, target.id)?;
    let height = |tree: &Tree| tree.element(target.id)?.bounds.map(|bounds| bounds.height);
    let look = || -> Attempt<_> {
        let live = driver.on_screen()?;
        let tree = live.tree();
        let parts = tree.paragraph_parts(target.id);
        let paragraph = |id: NodeId| Paragraph {
            id,
            text: tree.element(id).map(|element| element.text().to_owned()).unwrap_or_default(),
            is_target: tree.is_within(id, target.id) || selected.contains(&id) || parts.contains(&id),
        };
        Ok((tree.paragraphs(document).into_iter().map(paragraph).collect::<Vec<_>>(), height(tree)))
    };
    let (before, old_height) = look()?;
    let edited = edit();
    let is_readable = !edited.as_ref().is_err_and(|abort| !abort.is(ErrorType::NotApplied));
    let Some((after, new_height)) = is_readable.then(look).and_then(Result::ok) else { return edited };
    let may_scroll = text.contains(['\n', '\t']) || new_height.is_none_or(|new| Some(new) > old_height);
    let Some(lost) = lost(&before, &after, text, may_scroll) else { return edited };
    driver.job.report(|outcome| outcome.effect = Some(Effect::Unconfirmed));
    let message = format!("Editing {} also removed {}.", target.described, excerpt(lost, 80));
    fail(
        ErrorType::NotApplied,
        message,
        "Undo it before you save, as with `press Ctrl+Z`, and take a snapshot.",
    )
}

/// The paragraphs of the element's document, outside the element, that have selected text.
pub fn selected_outside(driver: &Driver<'_>, id: NodeId) -> Attempt<Vec<NodeId>> {
    let live = driver.on_screen()?;
    let tree = live.tree();
    let mut selected = Vec::new();
    for other in tree.editable_document(id).map(|document| tree.paragraphs(document)).unwrap_or_default() {
        if tree.is_within(other, id) {
            continue;
        }
        match live.source().selection(other, driver.progress) {
            Ok(selection) => selected.extend(selection.filter(|it| !it.selected.is_empty()).map(|_| other)),
            Err(error) if error.is(ErrorType::ElementStale) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(selected)
}

/// The text of a paragraph that was emptied, typed over or deleted. A document lists only what is in view, so
/// scrolling drops paragraphs too, but from the ends, while an edit deletes those next to it.
fn lost<'p>(before: &'p [Paragraph], after: &[Paragraph], typed: &str, may_scroll: bool) -> Option<&'p str> {
    let remaining = after.iter().map(|paragraph| paragraph.text.as_str()).collect::<Vec<_>>().join("\n");
    let now = |old: &Paragraph| after.iter().find(|new| new.id == old.id);
    let earlier = before.iter().position(|paragraph| paragraph.is_target)?;
    let later = before.iter().rposition(|paragraph| paragraph.is_target)? + 1;
    let sides: [Vec<&Paragraph>; 2] =
        [before[..earlier].iter().rev().collect(), before[later..].iter().collect()];
    sides.into_iter().find_map(|outwards| {
        let is_lost = |(place, old): &(usize, &&Paragraph)| match now(old) {
            _ if is_blank(&old.text) || remaining.contains(&old.text) => false,
            Some(new) => is_blank(&new.text) || (!typed.is_empty() && new.text.ends_with(typed)),
            None => {
                outwards[*place..].iter().any(|further| now(further).is_some())
                    || (!may_scroll && now(outwards[0]).is_none())
            }
        };
        outwards.iter().enumerate().find(is_lost).map(|(_, old)| old.text.as_str())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `1=text` for each paragraph. The third is the target.
    fn lost_by(after: &str, may_scroll: bool) -> Option<String> {
        let read = |list: &str| -> Vec<Paragraph> {
            let one = |(id, text): (&str, &str)| Paragraph {
                id: NodeId(id.parse().unwrap()),
                text: text.to_owned(),
                is_target: id == "3",
            };
            list.split(',').filter_map(|entry| entry.split_once('=')).map(one).collect()
        };
        lost(&read("1=one,2=two,3=old,4=four,5=5. five"), &read(after), "new", may_scroll).map(str::to_owned)
    }

    #[test]
    fn deleted_emptied_and_overwritten_paragraphs_are_lost() {
        assert_eq!(lost_by("3=new", false).unwrap(), "two");
        assert_eq!(lost_by("1=one,2=two,3=new,5=5. five", true).unwrap(), "four");
        assert_eq!(lost_by("1=,2=two,3=new,4=four,5=5. five", true).unwrap(), "one");
        assert_eq!(lost_by("1=one,2=two,3=old,4=four,5=new", true).unwrap(), "5. five");
    }

    #[test]
    fn scrolling_renumbering_and_shifting_lose_nothing() {
        assert_eq!(lost_by("2=two,3=new,4=four", false), None);
        assert_eq!(lost_by("3=new", true), None);
        assert_eq!(lost_by("1=one,2=two,3=new,4=four,5=6. five", true), None);
        assert_eq!(lost_by("1=one,2=two,3=old,4=new,5=four,6=5. five", true), None);
    }
}
