//! Real input. It is sent only from here, under the desktop's input lock, and guarded each time.

use std::cell::Cell;
use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Capabilities, Direction, Input, Keystroke, Operation, Window, WindowKind};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_protocol::Route;
use deskhand_tree::{Element, States, WindowId};

use super::actionable::{check_stable, examine_in_view};
use super::capture::capture_click_target;
use super::hit_test::{HitResult, aim_in_window, hit_test, points_on};
use super::modal::{check_not_blocked, unblocked_receiver};
use super::popups::{Popup, is_on_menu_bar, popup_in_the_way};
use super::{Abort, Actionability, Attempt, Driver, Finder, Resolved, describe_window, window_closed};
use crate::guard::audit;
use crate::guard::input_lock::{self, InputLock};

/// Few enough that a stop or a change of focus is felt at once.
const BATCH: usize = 16;
/// A window manager that has not given the focus by then has refused.
const FOCUS_TIME: Duration = Duration::from_secs(3);
/// What a modal dialog that has just been answered is given to go.
const CLOSING_TIME: Duration = Duration::from_secs(2);
const DRAG_STEPS: i32 = 12;

/// A point that reaches an element, in the window that will get it.
pub(crate) struct HitTarget {
    pub point: Point,
    pub window: Window,
}

/// The right to send input. No other deskhand process sends any until this is dropped.
pub(crate) struct InputGuard<'a> {
    driver: &'a Driver<'a>,
    input: &'a dyn Input,
    /// Where the pointer was before it was first moved.
    rest: Cell<Option<Point>>,
    /// GTK 4's menu bar takes the focus when the pointer enters it, so the pointer does not go back there.
    rests_on_menu_bar: Cell<bool>,
    _lock: InputLock,
}

pub fn acquire_input<'a>(driver: &'a Driver<'_>) -> Attempt<InputGuard<'a>> {
    if driver.job.in_background() {
        let verb = driver.job.request.command.verb();
        return Err(ErrorType::PatternNotSupported
            .because(format!("`{verb}` needs the pointer or keys here, which `--background` never uses."))
            .with_hint("Leave out `--background`.")
            .into());
    }
    let input = driver.job.backend.input()?;
    let lock = input_lock::acquire(&driver.job.backend.about().display, driver.progress)?;
    if !driver.job.request.dry_run {
        input.restore()?;
        input.await_ready(driver.progress)?;
    }
    Ok(InputGuard { driver, input, rest: Cell::new(None), rests_on_menu_bar: Cell::new(false), _lock: lock })
}

/// Waits until all six checks hold, and keeps the input lock from the hit test on.
pub fn aim_at_element<'a>(
    driver: &'a Driver<'_>,
    finder: Finder<'_>,
    need: Actionability,
) -> Attempt<(InputGuard<'a>, Resolved, HitTarget)> {
    driver.until(|turn| {
        let (resolved, visible) = examine_in_view(driver, finder, need, turn)?;
        check_stable(driver, &resolved, visible)?;
        let input = acquire_input(driver)?;
        let aim = input.aim_at(&resolved, visible).or_else(|abort| {
            // A page's header or banner stays where it is, and the middle of the view is free of it.
            if driver.job.has(Capabilities::EXACT_SCROLLING)
                && abort.is(ErrorType::ElementCovered)
                && !driver.job.request.dry_run
            {
                driver.try_operation(&resolved, &Operation::ScrollIntoView)?;
            }
            Err(abort)
        })?;
        // A person's pointer arrives before it presses, and applications move things when it does.
        // LibreOffice only then learns where its own window is.
        input.approach(&aim)?;
        capture_click_target(driver, visible);
        let is_unchanged = |now: &Element| {
            (now.bounds, &now.name) == (resolved.element.bounds, &resolved.element.name)
                && (need < Actionability::Enabled || !now.is(States::DISABLED))
        };
        if !driver.read_now(resolved.id)?.is_some_and(|now| is_unchanged(&now)) {
            return Err(resolved.not_yet(ErrorType::Timeout, "is still changing", "Give a longer timeout."));
        }
        if let HitResult::Covered(cover) = hit_test(driver, &resolved, aim.point)? {
            return Err(covered(&resolved, &cover));
        }
        driver.progress.log("visible, enabled, stable and receives events");
        Ok((input, resolved, aim))
    })
}

/// Asks for a window to have the focus, and waits until it or a dialog of its application has.
pub fn bring_forward(driver: &Driver<'_>, id: WindowId) -> Attempt<Window> {
    let windows = driver.windows()?;

    let window = windows.iter().find(|window| window.id == id).ok_or_else(window_closed)?;
    driver.before_effect(Some(window))?;
    driver.job.backend.windows().activate(id, driver.progress)?;
    driver.progress.log(format!("activating {}", describe_window(window)));
    driver.job.retry(None, &driver.progress.with_timeout(FOCUS_TIME), |_| {
        match driver.job.backend.windows().focused()? {
            Some(focused) if focused.id == id || (driver.owns(&focused) && focused.modal) => Ok(focused),
            _ => Err(Abort::NotYet(
                ErrorType::FocusLost
                    .because(format!("The focus was not given to {}.", describe_window(window)))
                    .with_hint("Close what holds the focus, or use `--background`."),
            )),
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
    /// Brings the element's window to the front, unless it is in use and on top at `point`.
    fn raise(&self, resolved: &Resolved, point: Point) -> Attempt<()> {
        let driver = self.driver;
        let windows = driver.windows()?;
        let own = windows.iter().find(|window| Some(window.id) == resolved.window && window.is_top_level());
        let focused = driver.job.backend.windows().focused()?;
        // Giving the focus again would close an open menu.
        let is_in_use = focused.is_some_and(|focused| {
            Some(focused.id) == resolved.window || (driver.owns(&focused) && !focused.is_top_level())
        });
        let is_under = |own: &Window| -> Result<bool> {
            let top = driver.job.backend.windows().at(point)?;
            Ok(top.is_some_and(|top| top.id != own.id && top.is_top_level()))
        };
        if let Some(own) = own
            && (!is_in_use || is_under(own)?)
            && !driver.job.request.dry_run
        {
            match bring_forward(driver, own.id) {
                // The pointer needs no focus: the hit test has the last word.
                Err(abort) if abort.is(ErrorType::FocusLost) => {}
                other => drop(other?),
            }
        }

        Ok(())
    }

    /// A wheel goes to whatever scrolls under the pointer, so only the window matters.
    pub fn aim_wheel(&self, area: &Resolved, point: Point) -> Attempt<HitTarget> {
        self.raise(area, point)?;
        aim_in_window(self.driver, point)
    }

    /// Fails while any pop-up would take a click on the element.
    fn close_completions(&self, resolved: &Resolved) -> Attempt<()> {
        let Some(popup) = popup_in_the_way(self.driver, resolved, self.input)? else { return Ok(()) };
        if matches!(popup, Popup::Completions) && !self.driver.has_closed_completions.replace(true) {
            self.driver.progress.log("closing a list of completions");
            self.press(&self.take_focus(None)?, Key::Escape)?;
        }
        let hint = "Close it first, as with `press Escape`.";
        Err(resolved.not_yet(
            ErrorType::ElementCovered,
            "is behind an open pop-up, which would take the click",
            hint,
        ))
    }

    pub fn aim_at(&self, resolved: &Resolved, visible: Rect) -> Attempt<HitTarget> {
        let driver = self.driver;
        self.close_completions(resolved)?;
        self.raise(resolved, visible.center())?;
        let mut points = points_on(driver, resolved, visible)?;
        points.sort_by_key(|point| !self.input.double_click_wait(*point).is_zero());
        let mut first_cover = None;
        for point in points {
            match hit_test(driver, resolved, point)? {
                HitResult::By(window) if self.input.double_click_wait(point).is_zero() => {
                    return Ok(HitTarget { point, window });
                }
                HitResult::By(_) => {
                    driver.progress.pause(self.input.double_click_wait(point))?;
                    return self.aim_at(resolved, visible);
                }
                HitResult::Covered(cover) => drop(first_cover.get_or_insert(cover)),
            }
        }
        Err(covered(resolved, &first_cover.unwrap_or_default()))
    }

    pub fn click(&self, aim: &HitTarget, button: Button, count: u8) -> Attempt<()> {
        self.point(aim, |input| input.click(aim.point, button, count))?;
        self.driver.progress.log(format!("clicked at {}", aim.point));
        Ok(())
    }

    fn approach(&self, aim: &HitTarget) -> Attempt<()> {
        if self.driver.job.request.dry_run {
            Ok(())
        } else {
            self.deliver(aim, |input| input.move_pointer(aim.point))
        }
    }

    /// The pointer stays there.
    pub fn hover(&self, aim: &HitTarget) -> Attempt<()> {
        self.point(aim, |input| input.move_pointer(aim.point))?;
        self.rest.set(None);
        Ok(())
    }

    pub fn wheel(&self, aim: &HitTarget, direction: Direction, notches: u32) -> Attempt<()> {
        const AT_ONCE: u32 = 200;
        for done in (0..notches).step_by(AT_ONCE as usize) {
            self.point(aim, |input| input.wheel(aim.point, direction, (notches - done).min(AT_ONCE)))?;
        }
        Ok(())
    }

    pub fn drag(&self, from: &HitTarget, to: &HitTarget) -> Attempt<()> {
        self.point(from, |input| input.move_pointer(from.point))?;
        self.driver.before_effect(Some(&to.window))?;
        self.input.press_button(Button::Left)?;
        let moved = (1..=DRAG_STEPS).try_for_each(|step| {
            let between = |start: i32, end: i32| start + (end - start) * step / DRAG_STEPS;
            let point = Point::new(between(from.point.x, to.point.x), between(from.point.y, to.point.y));
            self.point(from, |input| input.move_pointer(point))?;
            // Drag and drop is a conversation between two windows, held at the pace of frames.
            Ok::<(), Abort>(self.driver.progress.pause(Duration::from_millis(17))?)
        });
        // Let go half way, it would drop onto whatever is there.
        let returned = if moved.is_err() { self.input.move_pointer(from.point) } else { Ok(()) };
        self.input.release_button(Button::Left).and(returned)?;
        moved?;
        self.await_delivery(to.window.id)
    }

    /// Gives the window that keys go to: `wanted`, or else the target's own that has the focus or is on top.
    /// It is never one that a modal dialog blocks.
    pub fn take_focus(&self, wanted: Option<WindowId>) -> Attempt<Window> {
        let driver = self.driver;
        let patience = driver.progress.with_timeout(driver.progress.remaining().min(CLOSING_TIME));
        let wanted = driver.job.retry(None, &patience, |_| unblocked_receiver(driver, wanted))?;
        self.focus(wanted)
    }

    fn focus(&self, wanted: Option<WindowId>) -> Attempt<Window> {
        let driver = self.driver;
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

    /// In small batches, each only while `window` has the focus and no modal dialog blocks it.
    pub fn keys(&self, window: &Window, keys: &[Keystroke]) -> Attempt<()> {
        self.send_batches(window, keys).inspect_err(|abort| {
            // The failure to report is the first. The next input tries this again.
            if !matches!(abort, Abort::DryRun) {
                let _ = self.input.restore();
            }
        })
    }

    fn send_batches(&self, window: &Window, keys: &[Keystroke]) -> Attempt<()> {
        let driver = self.driver;
        let mut count = 0;
        for batch in keys.chunks(BATCH) {
            let sent = driver.before_effect(Some(window)).and_then(|()| {
                check_not_blocked(driver, window)?;
                let later = &keys[count + batch.len()..];
                self.input.send_keys_before(batch, later, window.id, driver.progress)?;
                // They are out, even if the application is slow to take them.
                count += batch.len();
                driver.sent(Route::Keyboard);
                self.await_delivery(window.id)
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
        Ok(())
    }

    fn point(&self, aim: &HitTarget, send: impl FnOnce(&dyn Input) -> Result<()>) -> Attempt<()> {
        self.driver.job.report(|outcome| outcome.click_point = Some(aim.point));
        self.deliver(aim, |input| send(input).inspect(|()| self.driver.sent(Route::Pointer)))
    }

    fn deliver(&self, aim: &HitTarget, send: impl FnOnce(&dyn Input) -> Result<()>) -> Attempt<()> {
        let driver = self.driver;
        driver.before_effect(Some(&aim.window))?;
        if self.rest.get().is_none() {
            self.rest.set(Some(self.input.pointer()?));
            self.rests_on_menu_bar.set(self.rest.get().is_some_and(|rest| is_on_menu_bar(driver, rest)));
        }
        send(self.input)?;
        self.await_delivery(aim.window.id)
    }

    fn await_delivery(&self, window: WindowId) -> Attempt<()> {
        Ok(self.input.await_delivery(window, self.driver.progress)?)
    }
}

fn covered(resolved: &Resolved, cover: &str) -> Abort {
    resolved.not_yet(
        ErrorType::ElementCovered,
        &format!("is covered by {cover}"),
        "Close or move what covers it.",
    )
}

impl Drop for InputGuard<'_> {
    /// Puts the pointer back, unless that could close what it has opened.
    fn drop(&mut self) {
        // A page's pointer is nobody else's.
        if let Some(rest) = self
            .rest
            .get()
            .filter(|_| self.driver.job.has(Capabilities::SHARED_SCREEN) && !self.rests_on_menu_bar.get())
            && has_open_popup(self.driver).is_ok_and(|is_open| !is_open)
        {
            let _ = self.input.move_pointer(rest);
        }
    }
}
