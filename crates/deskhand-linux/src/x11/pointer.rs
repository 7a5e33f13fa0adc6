//! The pointer and its buttons, through XTEST.

use std::time::{Duration, Instant};

use deskhand_backend::{Button, Direction};
use deskhand_base::{ErrorType, Point};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, EventMask, GrabMode, GrabStatus,
    KeyButMask, MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::link::{Exchange, Link};
use super::{aside, recovery};

/// The longest of the toolkits' defaults, Chromium's, and a little.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(510);
/// GTK's and Qt's five pixels, at scale 2.
const DOUBLE_CLICK_REACH: u32 = 10;
/// How long a window manager may hold a click back.
const REPLAY_PATIENCE: Duration = Duration::from_secs(5);
/// The pointer's state has no bits for the others.
const LAST_BUTTON_IN_STATE: u8 = 5;

#[derive(Clone, Copy)]
pub(super) struct Click {
    at: Point,
    time: Instant,
}

impl Click {
    pub fn now(at: Point) -> Self {
        Self { at, time: Instant::now() }
    }

    /// For how much longer a click there would make a double click with this one.
    pub fn pairs_with(self, next: Point) -> Duration {
        let is_near = self.at.x.abs_diff(next.x).max(self.at.y.abs_diff(next.y)) <= DOUBLE_CLICK_REACH;
        if is_near { DOUBLE_CLICK_TIME.saturating_sub(self.time.elapsed()) } else { Duration::ZERO }
    }
}

pub(super) fn position(link: &Link) -> Exchange<Point> {
    let pointer = link.query_pointer(link.root)?.reply()?;
    Ok(Point::new(pointer.root_x.into(), pointer.root_y.into()))
}

/// A grab of a window that is not shown always fails, and how it fails tells whether another is in force.
pub(super) fn is_grabbed(link: &Link) -> Exchange<bool> {
    let (mode, none) = (GrabMode::ASYNC, x11rb::NONE);
    let grab = link.grab_pointer(
        false,
        link.own_window,
        EventMask::NO_EVENT,
        mode,
        mode,
        none,
        none,
        x11rb::CURRENT_TIME,
    )?;
    Ok(grab.reply()?.status == GrabStatus::ALREADY_GRABBED)
}

pub(super) fn move_to(link: &Link, to: Point) -> Exchange<()> {
    let _aside = aside::from_pointer(link, to)?;
    send_motion(link, to)?;
    Ok(link.sync()?)
}

pub(super) fn click(link: &Link, at: Point, button: Button, count: u8) -> Exchange<()> {
    free_button(link, number(button))?;
    let _aside = aside::from_pointer(link, at)?;
    tap(link, at, number(button), count.into())
}

pub(super) fn press(link: &Link, button: Button) -> Exchange<()> {
    free_button(link, number(button))?;
    let (at, button) = (position(link)?, physical(link, number(button))?);
    let _aside = aside::from_pointer(link, at)?;
    recovery::note_button(link, button, at)?;
    send_button(link, BUTTON_PRESS_EVENT, button)?;
    Ok(link.sync()?)
}

pub(super) fn release(link: &Link, button: Button) -> Exchange<()> {
    send_button(link, BUTTON_RELEASE_EVENT, physical(link, number(button))?)?;
    recovery::forget(link, link.atoms._DESKHAND_BUTTON)?;
    await_replay(link, number(button))
}

/// Releases a physical button, if any is still down.
pub(super) fn release_at(link: &Link, button: u8, at: Point) -> Exchange<()> {
    if (1..=LAST_BUTTON_IN_STATE)
        .try_fold(false, |any, button| is_down(link, button).map(|down| any || down))?
    {
        send_motion(link, at)?;
    }
    send_button(link, BUTTON_RELEASE_EVENT, button)
}

pub(super) fn wheel(link: &Link, at: Point, direction: Direction, notches: u32) -> Exchange<()> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    let _aside = aside::from_pointer(link, at)?;
    tap(link, at, button, notches)
}

fn tap(link: &Link, at: Point, meant: u8, times: u32) -> Exchange<()> {
    let button = physical(link, meant)?;
    send_motion(link, at)?;
    recovery::note_button(link, button, at)?;
    for _ in 0..times {
        send_button(link, BUTTON_PRESS_EVENT, button)?;
        send_button(link, BUTTON_RELEASE_EVENT, button)?;
    }
    recovery::forget(link, link.atoms._DESKHAND_BUTTON)?;
    await_replay(link, meant)
}

/// The server drops the press of a button that is down. One that a program left so can be released, and a person's not.
fn free_button(link: &Link, button: u8) -> Exchange<()> {
    if !is_down(link, button)? {
        return Ok(());
    }
    send_button(link, BUTTON_RELEASE_EVENT, physical(link, button)?)?;
    if comes_up(link, button)? {
        return Ok(());
    }
    let error = ErrorType::InputUnavailable.because("A button of the pointer is being held down.");
    Err(error.with_hint("Let go of it, or use --background.").into())
}

/// A click-to-focus window manager freezes the pointer at a press and passes the click on later, so keys and
/// pings could overtake it. The release queues behind the press, and the button reads as down until then.
fn await_replay(link: &Link, button: u8) -> Exchange<()> {
    if comes_up(link, button)? {
        return Ok(());
    }
    Err(ErrorType::InputUnavailable
        .because("The click was sent, and the window manager or another program has not passed it on.")
        .with_hint("It may still arrive: look before you send it again.")
        .into())
}

fn comes_up(link: &Link, button: u8) -> Exchange<bool> {
    let started = Instant::now();
    while is_down(link, button)? {
        if started.elapsed() >= REPLAY_PATIENCE {
            return Ok(false);
        }
        std::thread::sleep(
            (started.elapsed() / 4).clamp(Duration::from_micros(100), Duration::from_millis(10)),
        );
    }
    Ok(true)
}

fn is_down(link: &Link, button: u8) -> Exchange<bool> {
    let state = u16::from(link.query_pointer(link.root)?.reply()?.mask);
    Ok(button <= LAST_BUTTON_IN_STATE && state & u16::from(KeyButMask::BUTTON1) << (button - 1) != 0)
}

fn number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

/// Synthetic buttons go through the user's mapping too, which may swap left and right or the wheel's ends.
fn physical(link: &Link, meant: u8) -> Exchange<u8> {
    let mapping = link.get_pointer_mapping()?.reply()?.map;
    Ok((1..=u8::MAX).zip(mapping).find(|&(_, logical)| logical == meant).map_or(meant, |(button, _)| button))
}

fn send_motion(link: &Link, to: Point) -> Exchange<()> {
    let [x, y] = [to.x, to.y].map(|value| value.clamp(0, i16::MAX.into()) as i16);
    link.xtest_fake_input(MOTION_NOTIFY_EVENT, 0, 0, link.root, x, y, 0)?;
    Ok(())
}

fn send_button(link: &Link, event: u8, button: u8) -> Exchange<()> {
    link.xtest_fake_input(event, button, 0, x11rb::NONE, 0, 0, 0)?;
    Ok(())
}
