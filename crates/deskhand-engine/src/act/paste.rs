//! `paste`: enters text through the clipboard, and puts the clipboard's content back.

use std::cell::OnceCell;
use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Capabilities, Operation, Source, TemporaryText, Window};
use deskhand_base::ErrorType;
use deskhand_protocol::verbs;
use deskhand_tree::States;

use super::focus::focused_field;
use super::keyboard::{Entry, enter_text, keystrokes};
use crate::look::text::plain_lines;
use crate::pipeline::{
    Abort, Attempt, Driver, InputGuard, Job, Resolved, Run, fail, if_supported, not_yet, settle,
};

/// However little of the timeout is left, the application gets this long to fetch the text.
const FETCH_TIME: Duration = Duration::from_secs(2);
/// How long fetched text may take to show. It never does where the field cannot be read.
const ARRIVAL_TIME: Duration = Duration::from_millis(500);

impl Run for verbs::Paste {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let text = &plain_lines(&job.text_to_type(&self.text)?);
        if text.is_empty() {
            return fail(
                ErrorType::InvalidParameter,
                "The text to paste is empty.",
                "For what is on the clipboard, use `press Ctrl+V`.",
            );
        }
        job.on_optional_element(self.selector.as_deref(), |driver, locator| {
            // It is kept until the text has been read back, because an application may fetch it more than once.
            let on_clipboard = OnceCell::new();
            let send = |input: &InputGuard<'_>, window: &Window, field: Option<&Resolved>| match (
                job.has(Capabilities::PASTE_REQUESTS),
                field,
            ) {
                (true, Some(field)) => driver.operate(field, &Operation::Paste(text.clone())),
                (true, None) => {
                    fail(ErrorType::ElementNotFound, "No field has the focus.", "Name one with `--into`.")
                }
                (false, _) => {
                    let temporary = put_on_clipboard(driver, window, text)?;
                    let hint = "Name a field that takes text, or use `type`.";
                    press_paste(driver, input, window, field, &**on_clipboard.get_or_init(|| temporary), hint)
                }
            };
            let entered = enter_text(driver, locator, &Entry { text, is_typed: false, send: &send });
            match entered {
                Ok(()) => _ = settle(driver),
                // Some windows take Ctrl+V for their document, whichever field has the focus.
                Err(Abort::Failed(error)) if error.is(ErrorType::NotApplied) && on_clipboard.get().is_some_and(|it| it.was_fetched()) => {
                    let hint = "The application fetched the text, and may have put it elsewhere: check the changes, and undo with `press Ctrl+Z`. `type` and `fill` go only to the field.";
                    return Err(error.with_hint(hint).into());
                }
                Err(abort) => return Err(abort),
            }
            Ok(())
        })
    }
}

/// Types the text. What the keyboard or the application's keys cannot carry is pasted.
pub fn send_text(driver: &Driver<'_>, input: &InputGuard<'_>, window: &Window, text: &str) -> Attempt<()> {
    let is_emoji = |character: &char| character.len_utf16() > 1;
    let characters: Vec<char> = text.chars().collect();
    let lacks_keys = !input.has_keys_for(text)?;
    let drops_emoji =
        characters.iter().any(is_emoji) && driver.source().is_ok_and(|it| !it.takes_emoji_keys());
    if !lacks_keys && !drops_emoji {
        return input.keys(window, &keystrokes(text));
    }
    // Tabs and line breaks stay keys. Between them it is one paste, since each borrows the clipboard.
    let kind =
        |character: &char| if lacks_keys { !matches!(character, '\t' | '\n') } else { is_emoji(character) };
    for run in characters.chunk_by(|one, next| kind(one) == kind(next)) {
        let text = String::from_iter(run);
        if input.has_keys_for(&text)? && !(drops_emoji && run.iter().any(is_emoji)) {
            input.keys(window, &keystrokes(&text))?;
        } else {
            paste_part(driver, input, window, &text)?;
        }
    }
    Ok(())
}

/// Keeps the text on the clipboard until it is in the field. If the clipboard changes while GTK 3 is still reading, it
/// asks again and gets what was there before.
fn paste_part(driver: &Driver<'_>, input: &InputGuard<'_>, window: &Window, text: &str) -> Attempt<()> {
    let field = focused_field(driver, window)?;
    let content = || -> Attempt<Option<String>> {
        let Some(field) = &field else { return Ok(None) };
        Ok(if_supported(driver.source()?.text(field.id, driver.progress))?.flatten())
    };
    let (before, on_clipboard) = (content()?, put_on_clipboard(driver, window, text)?);
    let hint = "These characters have no keys here, so they are pasted. Name a field that takes a paste.";
    press_paste(driver, input, window, field.as_ref(), &*on_clipboard, hint)?;
    let reason = ErrorType::NotApplied.because("The pasted text has not arrived.");
    driver.holds_within(ARRIVAL_TIME, reason, |_| Ok(content()? != before)).map(drop)
}

fn put_on_clipboard(driver: &Driver<'_>, window: &Window, text: &str) -> Attempt<Box<dyn TemporaryText>> {
    let clipboard = driver.job.backend.clipboard()?;
    // A password manager clears its secret after a few seconds.
    let offer = driver.job.retry(None, driver.progress, |_| match clipboard.offer(driver.progress)? {
        offer if offer.is_secret && offer.source != Source::Deskhand => {
            let message = "The clipboard holds a password manager's secret, which deskhand does not read and so could not put back.";
            Err(not_yet(ErrorType::InputUnavailable, message, "Use `type`, or wait until the secret is cleared."))
        }
        offer => Ok(offer),
    })?;
    driver.before_effect(Some(window))?;
    Ok(clipboard.replace_temporarily(&offer, text, driver.progress)?)
}

fn press_paste(
    driver: &Driver<'_>,
    input: &InputGuard<'_>,
    window: &Window,
    field: Option<&Resolved>,
    text: &dyn TemporaryText,
    hint: &str,
) -> Attempt<()> {
    let mut chord = Chord::new(&[driver.job.backend.shortcut_key()], Key::Char('v'));
    chord.modifiers.extend(field.filter(|field| field.element.is(States::TERMINAL)).map(|_| Key::Shift));
    input.press(window, chord.clone())?;
    driver.job.retry(None, &driver.at_least(FETCH_TIME), |_| {
        let message = format!("The application got {chord}, and did not fetch the text.");
        text.was_fetched().then_some(()).ok_or_else(|| not_yet(ErrorType::NotApplied, message, hint))
    })
}
