//! Keeps keys from a window that a modal dialog blocks. Qt drops them there, and GTK hands them to the dialog.

use deskhand_backend::{Capabilities, Window};
use deskhand_base::text::fold;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_tree::WindowId;

use super::{Abort, Attempt, Driver, describe_window, owners};

/// The window to focus for keys, if one must be: `wanted`, or the target's own dialog that blocks its windows.
pub fn unblocked_receiver(driver: &Driver<'_>, wanted: Option<WindowId>) -> Attempt<Option<WindowId>> {
    let all = driver.job.backend.windows().list()?;
    let by_id = |id| all.iter().find(|window| window.id == id && window.is_top_level());
    if let Some(window) = wanted.and_then(by_id) {
        return blocking_window(driver, window, &all)
            .map_or(Ok(wanted), |dialog| Err(Abort::NotYet(blocked(window, dialog))));
    }
    let focused = driver.job.backend.windows().focused()?.and_then(|focused| by_id(focused.id));
    let own = focused.into_iter().chain(&all).find(|window| window.is_top_level() && driver.owns(window));
    let Some(mut receiver) = own else { return Ok(wanted) };
    let picked = by_id(driver.main.id).filter(|_| picks_one_window(driver));
    let mut chosen = wanted;
    for _ in 0..all.len() {
        let Some(dialog) = blocking_window(driver, receiver, &all) else { break };
        if !driver.owns(dialog) {
            return Err(Abort::NotYet(blocked(receiver, dialog)));
        }
        (receiver, chosen) = (dialog, Some(dialog.id));
    }
    // Keys for a window that was named by id or title do not go to its dialog, unless the title matches that too.
    let title = driver.job.request.target.title.as_deref();
    match picked.and_then(|picked| Some((picked, blocking_window(driver, picked, &all)?))) {
        Some((picked, dialog)) if !title.is_some_and(|part| fold(&receiver.title).contains(&fold(part))) => {
            Err(Abort::NotYet(blocked(picked, dialog)))
        }
        _ => Ok(chosen),
    }
}

pub fn check_not_blocked(driver: &Driver<'_>, window: &Window) -> Result<()> {
    let all = driver.job.backend.windows().list()?;
    let now = all.iter().find(|now| now.id == window.id && now.is_top_level());
    now.and_then(|now| blocking_window(driver, now, &all))
        .map_or(Ok(()), |dialog| Err(blocked(window, dialog)))
}

fn picks_one_window(driver: &Driver<'_>) -> bool {
    let target = &driver.job.request.target;
    (target.window.is_some() || target.title.is_some()) && !driver.job.session.borrow().keys_follow_dialogs
}

fn blocking_window<'w>(driver: &Driver<'_>, window: &Window, all: &'w [Window]) -> Option<&'w Window> {
    // Without pop-up windows, as in a browser, a dialog receives its tab's keys anyway.
    let may_be_blocked = driver.job.has(Capabilities::POPUP_WINDOWS)
        && driver.job.backend.windows().is_enabled(window.id) != Some(true);
    may_be_blocked.then(|| modal_over(window, all))?
}

/// X11 does not say whether a dialog blocks its whole application or only its owner, so the first is assumed.
/// `all` is topmost first.
fn modal_over<'w>(window: &Window, all: &'w [Window]) -> Option<&'w Window> {
    let is_under = |lower: &Window, upper: &Window| owners(upper, all).any(|owner| owner.id == lower.id);
    let place = |wanted: &Window| all.iter().position(|other| other.id == wanted.id);
    let own_modal = owners(window, all).find(|owner| owner.modal);
    all.iter().filter(|dialog| dialog.modal && dialog.is_top_level() && !is_under(dialog, window)).find(
        |dialog| {
            // Of two modal dialogs that do not own each other, the later is on top.
            let is_later = own_modal.is_none_or(|own| place(dialog) < place(own));
            is_under(window, dialog) || (dialog.pid == window.pid && is_later)
        },
    )
}

fn blocked(window: &Window, dialog: &Window) -> Error {
    let (window, id, dialog) = (describe_window(window), dialog.id, describe_window(dialog));
    ErrorType::ElementCovered
        .because(format!("Input cannot reach {window}: {dialog} is modal, and blocks it."))
        .with_hint(format!(
            "Answer or close that dialog first. For keys to go to it, give its title or `--window {id}`."
        ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_modal_dialog_and_what_it_owns_take_keys() {
        let window = |id, pid, owner: Option<u64>, modal| Window {
            id: WindowId(id),
            pid,
            owner: owner.map(WindowId),
            modal,
            ..Window::default()
        };
        let all = [
            window(1, 7, Some(2), false),
            window(2, 7, Some(5), true),
            window(3, 7, Some(5), true),
            window(4, 7, None, false),
            window(5, 7, None, false),
            window(6, 8, None, false),
            window(7, 9, Some(8), true),
            window(8, 10, None, false),
        ];
        let blockers = all.each_ref().map(|window| modal_over(window, &all).map(|dialog| dialog.id.0));
        assert_eq!(blockers, [None, None, Some(2), Some(2), Some(2), None, None, Some(7)]);
    }
}
