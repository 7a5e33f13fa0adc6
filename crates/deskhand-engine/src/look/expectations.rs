//! `wait` and `assert` for a number of matches, and for an element's state.

use deskhand_base::text::counted;
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::results;
use deskhand_protocol::verbs::ElementState;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, Patterns, Presence, States};

use super::unlisted::{unlisted_matches, whole_tree};
use super::wait::{still_changing, unmet};
use crate::live::Scope;
use crate::pipeline::{Actionability, Attempt, Job, examine, finder_for, listed_matches, toolbar_was_behind};

const MOST_ITEMS: usize = 50_000;

/// Counts what is scrolled away too, and not what is hidden.
pub fn await_count(job: &Job<'_>, selector: &str, wanted: u32) -> Attempt<results::Text> {
    let locator = &Locator::parse(selector)?;
    job.on_application(&[locator], |driver| {
        driver.until(|retry| {
            let mut live = driver.look(Scope::Present, retry.trust())?;
            let mut found = listed_matches(driver, &mut live, locator)?.all;
            let (mut tree, mut partial) = (live.tree(), unlisted_matches(live.tree(), locator, &found));
            let whole;
            if let (Some(_), Locator::Selector(selector)) = (&partial, locator) {
                (whole, partial) = whole_tree(driver, &live, None, MOST_ITEMS)?;
                (tree, found) = (&whole, selector.matches(&whole).all);
            }
            found.retain(|id| tree.get(*id).is_some_and(|node| node.presence != Presence::Hidden));
            let (count, wanted) = (found.len().to_string(), wanted.to_string());
            let message = match partial.or_else(|| job.backend.pages()?.loading_reason()) {
                Some(reason) => format!("The matches of {selector} cannot be counted: {reason}."),
                None if count == wanted => return Ok(results::Text { text: count }),
                None => format!("{selector} matches {}, and not {wanted}.", counted(found.len(), "element")),
            };
            Err(unmet(ErrorType::NotApplied.because(message), &wanted, &count))
        })
    })
}

pub fn await_state(job: &Job<'_>, selector: &str, wanted: ElementState) -> Attempt<results::Text> {
    job.on_element(selector, |driver, locator| {
        driver.until(|retry| {
            let resolved = examine(driver, &finder_for(driver, locator), Actionability::Exists, retry)?;
            resolved.check_not_hidden()?;
            if toolbar_was_behind(driver, &resolved)? {
                return Err(still_changing(&resolved));
            }
            // Otherwise a check that a label is unchecked would always pass.
            let Some(state) = state_of(&resolved.element, wanted) else {
                return Err(
                    resolved.cannot(&format!("cannot be {}", wanted.name()), "Name the control itself.")
                );
            };
            if state == wanted {
                return Ok(results::Text { text: state.name() });
            }
            let error = ErrorType::NotApplied.because(format!("{} is {}.", resolved.described, state.name()));
            Err(unmet(error, &wanted.name(), &state.name()))
        })
    })
}

/// The element's state among those that `like` is one of. `None` if it has none of them.
fn state_of(element: &Element, like: ElementState) -> Option<ElementState> {
    use ElementState::*;
    let either = |state: States, with, without| if element.is(state) { with } else { without };
    let can =
        |pattern: Patterns, states: States| element.supports(pattern) || element.states.intersects(states);
    match like {
        Enabled | Disabled => Some(either(States::DISABLED, Disabled, Enabled)),
        Focused | Unfocused => Some(either(States::FOCUSED, Focused, Unfocused)),
        Checked | Unchecked | Mixed if element.role == Role::RadioButton && element.is(States::SELECTED) => {
            Some(Checked)
        }
        Checked | Unchecked | Mixed => {
            let has_tick =
                matches!(element.role, Role::CheckBox | Role::RadioButton | Role::MenuItem | Role::DataItem);
            let state = either(States::MIXED, Mixed, either(States::CHECKED, Checked, Unchecked));
            (has_tick || can(Patterns::Toggle, States::CHECKED)).then_some(state)
        }
        Selected | Unselected if element.role == Role::RadioButton && element.is(States::CHECKED) => {
            Some(Selected)
        }
        Selected | Unselected => {
            let is_option =
                element.role.is_item() || matches!(element.role, Role::TabItem | Role::RadioButton);
            (is_option || can(Patterns::SelectionItem, States::SELECTED)).then_some(either(
                States::SELECTED,
                Selected,
                Unselected,
            ))
        }
        Expanded | Collapsed => can(Patterns::ExpandCollapse, States::EXPANDED | States::COLLAPSED)
            .then_some(either(States::EXPANDED, Expanded, Collapsed)),
        Editable | Readonly => (element.role == Role::Edit
            || can(Patterns::Value, States::EDITABLE | States::READONLY))
        .then_some(either(States::DISABLED, Readonly, either(States::EDITABLE, Editable, Readonly))),
    }
}
