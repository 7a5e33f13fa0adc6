//! Real input. It is sent only from here, under the desktop's input lock, and guarded each time.

use std::cell::Cell;
use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Capabilities, Direction, Input, Keystroke, Operation, Window, WindowKind};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_protocol::{Offset, Route};
use deskhand_tree::{Element, States, WindowId};

use super::{
    Abort, Actionability, Attempt, Driver, Finder, HitResult, Popup, Resolved, Retry, SCREEN_EDGE,
    await_time_to_move, capture_click_target, catch, check_not_blocked, check_stable, describe_window,
    examine_in_view, fail, guess_hit, hit_in_window, hit_test, is_on_menu_bar, is_stray_drag, not_yet,
    points_on, popup_in_the_way, show_place, unblocked_receiver, window_closed,
};
use crate::guard::audit;
use crate::guard::input_lock::{self, InputLock};

/// Keys per batch. The kill switch and the focus are checked between batches.
const BATCH: usize = 16;
/// A window manager that has not given the focus by then has refused.
const FOCUS_TIME: Duration = Duration::from_secs(3);
/// How long a modal dialog may take to close after it was answered.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// A point that reaches an element, in the window that will get it.
pub(crate) struct HitTarget {
    pub point: Point,
    pub window: Window,
}

/// Holds the input lock. No other deskhand process sends input until this is dropped.
pub(crate) struct InputGuard<'a> {
    pub(super) driver: &'a Driver<'a>,
    pub(super) input: &'a dyn Input,
    /// Where the pointer was before it was first moved.
    origin: Cell<Option<Point>>,
    /// GTK 4's menu bar takes the focus when the pointer enters it, so the pointer does not go back there.
    began_on_menu_bar: Cell<bool>,
    _lock: InputLock,
}

pub fn acquire_input<'a>(driver: &'a Driver<'_>) -> Attempt<InputGuard<'a>> {
    let guard = resume_input(driver)?;
    if !driver.job.request.dry_run {
        guard.input.restore()?;
        guard.input.await_ready(driver.progress)?;
    }
    Ok(guard)
}

/// Like `acquire_input`, but the keys and buttons that are down stay down.
pub fn resume_input<'a>(driver: &'a Driver<'_>) -> Attempt<InputGuard<'a>> {
    if driver.job.in_background() {
        let verb = driver.job.request.command.verb();
        let message = format!("`{verb}` needs the pointer or keys here, which `--background` never uses.");
        return fail(ErrorType::PatternNotSupported, message, "Leave out `--background`.");
    }
    let input = driver.job.backend.input()?;
    let lock = input_lock::acquire(&driver.job.backend.about().display, driver.progress)?;
    Ok(InputGuard { driver, input, origin: None.into(), began_on_menu_bar: false.into(), _lock: lock })
}

/// Waits until the element passes every actionability check, and moves the pointer to it under the input lock.
pub fn point_at_element<'a>(
    driver: &'a Driver<'_>,
    finder: Finder<'_>,
    level: Actionability,
) -> Attempt<(InputGuard<'a>, Resolved, HitTarget)> {
    point_at_offset(driver, finder, level, None)
}

/// Like `point_at_element`, at this place in the element.
pub fn point_at_offset<'a>(
    driver: &'a Driver<'_>,
    finder: Finder<'_>,
    level: Actionability,
    offset: Option<Offset>,
) -> Attempt<(InputGuard<'a>, Resolved, HitTarget)> {
    let mut may_guess = true;
    driver.until(|retry| {
        let (mut resolved, mut visible) = examine_in_view(driver, finder, level, retry)?;
        if show_place(driver, &resolved, offset)? {
            (resolved, visible) = examine_in_view(driver, finder, level, Retry::OnChange)?;
        }
        resolved.offset = offset;
        if driver.job.has(Capabilities::COSTLY_READS) {
            // The read below compares the bounds.
            await_time_to_move(driver, &resolved)?;
        } else {
            check_stable(driver, &resolved, visible)?;
        }
        let input = acquire_input(driver)?;
        // The hit test is repeated once the pointer is there, so the first may be a guess.
        let may_guess = std::mem::take(&mut may_guess);
        let hit = input.find_or_guess_hit(&resolved, visible, may_guess).or_else(|abort| {
            // A sticky header or banner may cover the element. Scrolling it to the middle of the view uncovers it.
            if driver.job.has(Capabilities::EXACT_SCROLLING)
                && abort.is(ErrorType::ElementCovered)
                && !driver.job.request.dry_run
            {
                driver.try_operation(&resolved, &Operation::ScrollIntoView)?;
            }
            Err(abort)
        })?;
        input.approach(&hit)?;
        capture_click_target(driver, visible);
        // Qt makes a tree's cells anew each time that it lists them, so any look may have replaced the element.
        if driver.lock()?.tree().get(resolved.id).is_none() {
            resolved.id = finder(&mut driver.lock()?, retry)?;
        }
        let is_unchanged = |now: &Element| {
            (now.bounds, &now.name) == (resolved.element.bounds, &resolved.element.name)
                && (level < Actionability::Enabled || !now.is(States::DISABLED))
        };
        if !driver.read_now(resolved.id)?.is_some_and(|now| is_unchanged(&now)) {
            return Err(resolved.not_yet(ErrorType::Timeout, "is still changing", "Give a longer timeout."));
        }
        if let HitResult::Covered(cover) = hit_test(driver, &resolved, hit.point)? {
            return Err(covered(&resolved, &cover));
        }
        driver.progress.log("visible, enabled, stable and receives events");
        Ok((input, resolved, hit))
    })
}

/// Activates a window, and waits until it or a modal dialog of its application has the focus.
pub fn bring_forward(driver: &Driver<'_>, id: WindowId) -> Attempt<Window> {
    let windows = driver.windows()?;
    let window = windows.iter().find(|window| window.id == id).ok_or_else(window_closed)?;
    driver.before_effect(Some(window))?;
    driver.job.backend.windows().activate(id, driver.progress)?;
    driver.progress.log(format!("activating {}", describe_window(window)));
    driver.job.retry(None, &driver.progress.with_timeout(FOCUS_TIME), |_| {
        match driver.job.backend.windows().focused()? {
            Some(focused) if focused.id == id || (driver.owns(&focused) && focused.modal) => Ok(focused),
            _ => {
                let message = format!("The focus was not given to {}.", describe_window(window));
                Err(not_yet(
                    ErrorType::FocusLost,
                    message,
                    "Close what holds the focus, or use `--background`.",
                ))
            }
        }
    })
}

pub fn popup_windows(driver: &Driver<'_>) -> Result<Vec<Window>> {
    Ok(driver.windows()?.into_iter().filter(|window| window.kind == WindowKind::Popup).collect())
}

pub fn has_open_popup(driver: &Driver<'_>) -> Result<bool> {
    Ok(!popup_windows(driver)?.is_empty())
}

impl InputGuard<'_> {
    /// Brings a window of `driver` to the front, unless it is in use and on top at `point`.
    pub fn raise(&self, driver: &Driver<'_>, id: Option<WindowId>, point: Point) -> Attempt<()> {
        let windows = driver.windows()?;
        let own = windows.iter().find(|window| Some(window.id) == id && window.is_top_level());
        let focused = driver.job.backend.windows().focused()?;
        // Giving the focus again would close an open menu.
        let is_in_use = focused.is_some_and(|focused| {
            Some(focused.id) == id || (driver.owns(&focused) && !focused.is_top_level())
        });
        let is_under = |own: &Window| -> Result<bool> {
            let top = driver.job.backend.windows().at(point)?;
            Ok(top.is_some_and(|top| top.id != own.id && top.is_top_level()))
        };
        if let Some(own) = own
            && (!is_in_use || is_under(own)?)
            && !driver.job.request.dry_run
        {
            // The pointer needs no focus, so a refusal is left to the hit test.
            catch(ErrorType::FocusLost, bring_forward(driver, own.id))?;
        }
        Ok(())
    }

    /// A wheel goes to whatever scrolls under the pointer, so only the window matters.
    pub fn wheel_target(&self, area: &Resolved, point: Point) -> Attempt<HitTarget> {
        super::hit_test::check_placed(self.driver, area)?;
        self.raise(self.driver, area.window, point)?;
        hit_in_window(self.driver, point)
    }

    /// Fails while a pop-up would take a click on the element. Closes a list of completions for the next attempt.
    fn close_completions(&self, resolved: &Resolved) -> Attempt<()> {
        let Some(popup) = popup_in_the_way(self.driver, resolved, self.input)? else { return Ok(()) };
        if matches!(popup, Popup::Completions) && !self.driver.has_closed_completions.replace(true) {
            self.driver.progress.log("closing a list of completions");
            self.press(&self.take_focus(None)?, Key::Escape)?;
        }
        let hint = "Close it first, as with `press Escape`.";
        Err(resolved.covered("is behind an open pop-up, which would take the click", hint))
    }

    pub fn find_hit(&self, resolved: &Resolved, visible: Rect) -> Attempt<HitTarget> {
        self.find_or_guess_hit(resolved, visible, false)
    }

    fn find_or_guess_hit(&self, resolved: &Resolved, visible: Rect, may_guess: bool) -> Attempt<HitTarget> {
        let driver = self.driver;
        self.close_completions(resolved)?;
        let points = points_on(driver, resolved, visible)?;
        self.raise(driver, resolved.window, resolved.offset.map_or(visible.center(), |_| points[0]))?;
        if may_guess
            && self.input.double_click_wait(points[0]).is_zero()
            && let Some(hit) = guess_hit(driver, resolved, points[0])?
        {
            return Ok(hit);
        }
        let hit = self.first_hit(driver, resolved, points)?;
        if self.await_single_click(hit.point)? { self.find_hit(resolved, visible) } else { Ok(hit) }
    }

    /// The first of the points that reaches an element of `driver`.
    pub fn first_hit(
        &self,
        driver: &Driver<'_>,
        resolved: &Resolved,
        mut points: Vec<Point>,
    ) -> Attempt<HitTarget> {
        points.sort_by_key(|point| !self.input.double_click_wait(*point).is_zero());
        let mut first_cover = None;
        for point in points {
            match hit_test(driver, resolved, point)? {
                HitResult::By(window) => return Ok(HitTarget { point, window }),
                HitResult::Covered(cover) => drop(first_cover.get_or_insert(cover)),
            }
        }
        Err(covered(resolved, &first_cover.unwrap_or_default()))
    }

    /// Waits until a click there would not form a double click with the last one. Returns whether it had to.
    pub fn await_single_click(&self, point: Point) -> Result<bool> {
        let wait = self.input.double_click_wait(point);
        self.driver.progress.pause(wait).map(|()| !wait.is_zero())
    }

    /// Moves before pressing, as a person does: applications move things on hover, and LibreOffice only then learns
    /// where its window is.
    pub fn approach(&self, hit: &HitTarget) -> Attempt<()> {
        if self.driver.job.request.dry_run {
            return Ok(());
        }
        self.deliver(hit, |input| input.move_pointer(hit.point))?;
        if is_stray_drag(self.driver, self.input)? {
            self.driver.progress.log("cancelling a drag that the application began with no button down");
            self.press(&hit.window, Key::Escape)?;
        }
        Ok(())
    }

    pub fn click(&self, hit: &HitTarget, button: Button, count: u8) -> Attempt<()> {
        self.point(hit, |input| input.click(hit.point, button, count))?;
        self.driver.progress.log(format!("clicked at {}", hit.point));
        Ok(())
    }

    /// Leaves the pointer at the target.
    pub fn hover(&self, hit: &HitTarget) -> Attempt<()> {
        self.point(hit, |input| input.move_pointer(hit.point))?;
        self.origin.set(None);
        Ok(())
    }

    pub fn wheel(&self, hit: &HitTarget, direction: Direction, notches: u32) -> Attempt<()> {
        const AT_ONCE: u32 = 200;
        for done in (0..notches).step_by(AT_ONCE as usize) {
            self.point(hit, |input| input.wheel(hit.point, direction, (notches - done).min(AT_ONCE)))?;
        }
        Ok(())
    }

    /// Focuses and returns the window for keys: `wanted`, or else the target's focused or topmost window. The result is
    /// never blocked by a modal dialog.
    pub fn take_focus(&self, wanted: Option<WindowId>) -> Attempt<Window> {
        let driver = self.driver;
        let wanted =
            driver.job.retry(None, &driver.at_most(CLOSING_TIME), |_| unblocked_receiver(driver, wanted))?;
        let windows = driver.windows()?;
        let wanted =
            wanted.filter(|id| windows.iter().any(|window| window.id == *id && window.is_top_level()));
        let focused = driver.job.backend.windows().focused()?.filter(|focused| driver.owns(focused));
        // A list of completions comes and goes while keys are sent. Keys for its window reach it all the same.
        if focused.as_ref().is_some_and(|focused| focused.kind == WindowKind::Popup)
            && let Some(under) =
                windows.iter().find(|window| window.is_top_level() && wanted.is_none_or(|id| id == window.id))
        {
            return Ok(under.clone());
        }
        if let Some(focused) =
            focused.filter(|focused| wanted.is_none_or(|id| id == focused.id) || !focused.is_top_level())
        {
            return Ok(focused);
        }
        let on_top =
            windows.iter().find(|window| window.is_top_level()).map_or(driver.main.id, |window| window.id);
        bring_forward(driver, wanted.unwrap_or(on_top))
    }

    pub fn press(&self, window: &Window, chord: impl Into<Chord>) -> Attempt<()> {
        self.keys(window, &[Keystroke::Chord(chord.into())])
    }

    /// Sends small batches, each only while `window` has the focus and no modal dialog blocks it.
    pub fn keys(&self, window: &Window, keys: &[Keystroke]) -> Attempt<()> {
        self.send_batches(window, keys).inspect_err(|abort| {
            // Report the first failure only. The next input tries to restore again.
            if !matches!(abort, Abort::DryRun) {
                let _ = self.input.restore();
            }
        })
    }

    pub fn has_keys_for(&self, text: &str) -> Result<bool> {
        self.input.has_keys_for(text)
    }

    /// `Some` if the window takes keys only one at a time, with this pause after each.
    pub fn key_interval(&self, window: &Window) -> Option<Duration> {
        self.input.key_interval(window.id)
    }

    fn send_batches(&self, window: &Window, keys: &[Keystroke]) -> Attempt<()> {
        let driver = self.driver;
        let mut count = 0;
        let interval = self.key_interval(window);
        for batch in keys.chunks(if interval.is_some() { 1 } else { BATCH }) {
            let sent = driver.before_effect(Some(window)).and_then(|()| {
                check_not_blocked(driver, window)?;
                let later = &keys[count + batch.len()..];
                self.input.send_keys_before(batch, later, window.id, driver.progress)?;
                // Count the keys as sent even if waiting for their delivery fails.
                count += batch.len();
                driver.sent(Route::Keyboard);
                self.await_delivery(window.id)?;
                Ok(interval.map_or(Ok(()), |interval| driver.progress.pause(interval))?)
            });
            if let Err(Abort::Failed(error)) = &sent
                && error.is(ErrorType::FocusLost)
            {
                driver.job.audit(audit::FOCUS, &format!("{error} Keys sent: {count}."));
            }
            match sent {
                Err(Abort::Failed(mut error)) if keys.len() > 1 => {
                    error.message += &format!(" {count} of {} keys were sent.", keys.len());
                    return Err(error.into());
                }
                other => other?,
            }
        }
        // The keys are sent either way, and they may have ended the application.
        if let Some(source) = driver.acted_on.get() {
            let _ = source.await_keys(driver.progress);
        }
        Ok(())
    }

    pub(super) fn point(&self, hit: &HitTarget, send: impl FnOnce(&dyn Input) -> Result<()>) -> Attempt<()> {
        self.driver.job.report(|outcome| outcome.click_point = Some(hit.point));
        self.deliver(hit, |input| send(input).inspect(|()| self.driver.sent(Route::Pointer)))
    }

    fn deliver(&self, hit: &HitTarget, send: impl FnOnce(&dyn Input) -> Result<()>) -> Attempt<()> {
        let driver = self.driver;
        driver.before_effect(Some(&hit.window))?;
        if self.origin.get().is_none() {
            let origin = self.input.pointer()?;
            self.origin.set(Some(origin));
            self.began_on_menu_bar.set(is_on_menu_bar(driver, origin));
        }
        send(self.input)?;
        self.await_delivery(hit.window.id)
    }

    pub(super) fn await_delivery(&self, window: WindowId) -> Attempt<()> {
        Ok(self.input.await_delivery(window, self.driver.progress)?)
    }
}

fn covered(resolved: &Resolved, cover: &str) -> Abort {
    let hint = match resolved.window.filter(|_| cover == SCREEN_EDGE) {
        Some(window) => format!("Move or shrink its window, as with `arrange --window {window} --left`."),
        None => "Close or move what covers it.".to_owned(),
    };
    resolved.covered(&format!("is covered by {cover}"), &hint)
}

impl Drop for InputGuard<'_> {
    /// Moves the pointer back, unless that could close a pop-up.
    fn drop(&mut self) {
        // Without a shared screen, no person uses this pointer.
        if let Some(origin) = self.origin.get()
            && self.driver.job.has(Capabilities::SHARED_SCREEN)
            && !self.began_on_menu_bar.get()
            && has_open_popup(self.driver).is_ok_and(|is_open| !is_open)
        {
            let _ = self.input.move_pointer(origin);
        }
    }
}
