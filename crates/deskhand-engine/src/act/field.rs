//! Shared by `type` and `fill`: finding the field, guarding its secrets, and reading its text back.

use std::ops::RangeInclusive;

use deskhand_backend::Capabilities;
use deskhand_base::text::{cut, excerpt};
use deskhand_base::{Error, ErrorType, Role, limits};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, NodeId, States};

use crate::live::TreeGuard;
use crate::look::text::{field_in_combo, plain_lines};
use crate::pipeline::{
    Attempt, Driver, Resolved, Retry, Verdict, enter_field, is_same_text, read_back, resolve_one,
};

/// Finds the element, or the field inside a combo box. Waits while the field is read-only.
pub fn field_finder<'f>(
    driver: &'f Driver<'_>,
    locator: &'f Locator,
) -> impl Fn(&mut TreeGuard<'_>, Retry) -> Attempt<NodeId> + 'f {
    move |live, retry| {
        let named = resolve_one(driver, live, locator, retry)?;
        let id = field_in_combo(live.tree(), named).unwrap_or(named);
        let field = Resolved::of(live.tree(), id).ok_or_else(Error::element_gone)?;
        enter_field(driver, live, &field, named)?;
        let Some(field) = Resolved::of(live.tree(), id) else { return Ok(id) };
        let element = &field.element;
        let is_exempt =
            element.role == Role::ComboBox || element.role.is_item() || element.is(States::DISABLED);
        if element.is(States::READONLY) && !is_exempt {
            let hint = match driver.job.has(Capabilities::OPAQUE_WIDGETS) {
                true => {
                    "Do what makes it editable first. If it opens a list, use `select`. If it opens a calendar, \
                         write the date like 2030-12-31, or `click` the field and then the day."
                }
                false => "Do what makes it editable first.",
            };
            return Err(field.not_yet(ErrorType::ElementDisabled, "is read-only", hint));
        }
        Ok(id)
    }
}

/// A field's whole text. `Element::value` may hold only the start.
pub fn field_content(driver: &Driver<'_>, id: NodeId, element: &Element) -> Attempt<Option<String>> {
    let is_whole =
        |value: &&String| value.chars().count() < limits::VALUE_CHARS && !element.is(States::MULTILINE);
    let text = match element.value.as_ref().filter(is_whole) {
        Some(value) => Some(value.clone()),
        None => driver.source()?.text(id, driver.progress)?.or_else(|| element.value.clone()),
    };
    Ok(text.as_deref().map(plain_lines))
}

/// Whether the field is a virtualised editor, which exposes only the text in view and takes changes only from keys.
pub fn holds_only_part(driver: &Driver<'_>, field: &Resolved) -> Attempt<bool> {
    Ok(!driver.lock()?.tree().virtual_containers(Some(field.id)).is_empty())
}

/// Whether `field_content` lacks what such an editor does not draw.
pub fn reads_only_part(driver: &Driver<'_>, field: &Resolved) -> Attempt<bool> {
    Ok(holds_only_part(driver, field)? && !driver.source()?.gives_whole_text(field.id, driver.progress)?)
}

pub fn check_takes_requests(driver: &Driver<'_>, field: &Resolved) -> Attempt<()> {
    if holds_only_part(driver, field)? {
        let state =
            "is an editor that shows only a part of its text, and takes changes only from the keyboard";
        return Err(field.cannot(state, "Leave out `--background`."));
    }
    Ok(())
}

pub fn confirm_text(driver: &Driver<'_>, field: &Resolved, text: &str) -> Attempt<()> {
    if field.element.is(States::PASSWORD) {
        return check_password_length(driver, field, 0..=0, text);
    }
    if field_content(driver, field.id, &field.element).is_ok_and(|content| content.is_none()) {
        return Ok(());
    }
    read_back(driver, field, |now| {
        let now = field_content(driver, field.id, now)?.unwrap_or_default();
        Ok(match reads_only_part(driver, field)? {
            true if now.lines().all(|line| text.contains(line)) => Verdict::Plausible(None),
            false if is_same_text(&now, text) => Verdict::Exact,
            false if field.element.role == Role::Spinner && is_same_number(&now, text) => Verdict::Exact,
            _ => Verdict::Wrong(wrong_text(field, text, &now)),
        })
    })
}

/// A spinner shows 3 as 3.00.
fn is_same_number(one: &str, other: &str) -> bool {
    one.trim().parse::<f64>().is_ok_and(|number| other.trim().parse() == Ok(number))
}

/// A password cannot be read back, but its length shows a key that was lost. `kept` is how much of the old one stays.
pub fn check_password_length(
    driver: &Driver<'_>,
    field: &Resolved,
    kept: RangeInclusive<usize>,
    text: &str,
) -> Attempt<()> {
    let fits = |length: usize| {
        let added = [text.chars().count(), text.encode_utf16().count()];
        added.iter().any(|added| length.checked_sub(*added).is_some_and(|rest| kept.contains(&rest)))
    };
    read_back(driver, field, |_| {
        if driver.source()?.password_length(field.id, driver.progress)?.is_none_or(fits) {
            return Ok(Verdict::Plausible(None));
        }
        let message = format!("{} holds more or fewer characters than were sent.", field.described);
        let hint =
            "The field may limit what it takes, or a key was lost. Use `fill` to replace the password.";
        Ok(Verdict::Wrong(ErrorType::NotApplied.because(message).with_hint(hint)))
    })
}

pub fn wrong_text(field: &Resolved, wanted: &str, now: &str) -> Error {
    const SHOWN: usize = 200;
    let (sent, held) = (excerpt(wanted, SHOWN), excerpt(now, SHOWN));
    ErrorType::NotApplied
        .because(format!("{} holds {held} after {sent} was sent.", field.described))
        .with_mismatch(cut(wanted, SHOWN), cut(now, SHOWN))
        .with_hint("The field may limit or reformat what it takes. For keys that are commands, as in a calculator, use \
 `press`. Nothing was sent twice.")
}
