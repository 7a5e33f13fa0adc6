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

use super::connection::{XConnection, XResult};
use super::{recovery, suppression};

/// How long a window manager may hold a click back.
const REPLAY_PATIENCE: Duration = Duration::from_secs(5);
/// The pointer's state has no bits for higher buttons.
const LAST_BUTTON_IN_STATE: u8 = 5;

pub(super) fn position(conn: &XConnection) -> XResult<Point> {
    let pointer = conn.query_pointer(conn.root)?.reply()?;
    Ok(Point::new(pointer.root_x.into(), pointer.root_y.into()))
}

/// Grabbing for an unmapped window always fails, and the status reveals whether another grab is active.
pub(super) fn is_grabbed(conn: &XConnection) -> XResult<bool> {
    let (mode, none) = (GrabMode::ASYNC, x11rb::NONE);
    let grab = conn.grab_pointer(
        false,
        conn.own_window,
        EventMask::NO_EVENT,
        mode,
        mode,
        none,
        none,
        x11rb::CURRENT_TIME,
    )?;
    Ok(grab.reply()?.status == GrabStatus::ALREADY_GRABBED)
}

pub(super) fn move_to(conn: &XConnection, to: Point) -> XResult<()> {
    let _leases = suppression::from_pointer(conn, to)?;
    send_motion(conn, to)?;
    Ok(conn.sync()?)
}

pub(super) fn click(conn: &XConnection, at: Point, button: Button, count: u8) -> XResult<()> {
    free_button(conn, number(button))?;
    let _leases = suppression::from_pointer(conn, at)?;
    tap(conn, at, number(button), count.into())
}

pub(super) fn press(conn: &XConnection, button: Button) -> XResult<()> {
    free_button(conn, number(button))?;
    let (at, button) = (position(conn)?, physical(conn, number(button))?);
    let _leases = suppression::from_pointer(conn, at)?;
    recovery::note_button(conn, button, at)?;
    conn.fake_input(BUTTON_PRESS_EVENT, button)?;
    Ok(conn.sync()?)
}

pub(super) fn release(conn: &XConnection, button: Button) -> XResult<()> {
    conn.fake_input(BUTTON_RELEASE_EVENT, physical(conn, number(button))?)?;
    recovery::forget(conn, conn.atoms._DESKHAND_BUTTON)?;
    await_replay(conn, number(button))
}

/// Releases a physical button, if any is still down.
pub(super) fn release_at(conn: &XConnection, button: u8, at: Point) -> XResult<()> {
    if (1..=LAST_BUTTON_IN_STATE)
        .try_fold(false, |any, button| is_down(conn, button).map(|down| any || down))?
    {
        send_motion(conn, at)?;
    }
    conn.fake_input(BUTTON_RELEASE_EVENT, button)
}

pub(super) fn wheel(conn: &XConnection, at: Point, direction: Direction, notches: u32) -> XResult<()> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    let _leases = suppression::from_pointer(conn, at)?;
    tap(conn, at, button, notches)
}

fn tap(conn: &XConnection, at: Point, meant: u8, times: u32) -> XResult<()> {
    let button = physical(conn, meant)?;
    send_motion(conn, at)?;
    recovery::note_button(conn, button, at)?;
    for _ in 0..times {
        conn.fake_input(BUTTON_PRESS_EVENT, button)?;
        conn.fake_input(BUTTON_RELEASE_EVENT, button)?;
    }
    recovery::forget(conn, conn.atoms._DESKHAND_BUTTON)?;
    await_replay(conn, meant)
}

/// The server ignores a press of a button that is already down. XTEST can release a button that a program left down,
/// but not one that the user holds.
fn free_button(conn: &XConnection, button: u8) -> XResult<()> {
    if !is_down(conn, button)? {
        return Ok(());
    }
    conn.fake_input(BUTTON_RELEASE_EVENT, physical(conn, button)?)?;
    if comes_up(conn, button)? {
        return Ok(());
    }
    let error = ErrorType::InputUnavailable.because("A button of the pointer is being held down.");
    Err(error.with_hint("Let go of it, or use --background.").into())
}

/// A click-to-focus window manager freezes the pointer at a press and passes the click on later, so keys and
/// pings could overtake it. The release queues behind the press, and the button reads as down until then.
fn await_replay(conn: &XConnection, button: u8) -> XResult<()> {
    if comes_up(conn, button)? {
        return Ok(());
    }
    Err(ErrorType::InputUnavailable
        .because("The click was sent, and the window manager or another program has not passed it on.")
        .with_hint("It may still arrive: look before you send it again.")
        .into())
}

fn comes_up(conn: &XConnection, button: u8) -> XResult<bool> {
    let started = Instant::now();
    while is_down(conn, button)? {
        if started.elapsed() >= REPLAY_PATIENCE {
            return Ok(false);
        }
        std::thread::sleep(
            (started.elapsed() / 4).clamp(Duration::from_micros(100), Duration::from_millis(10)),
        );
    }
    Ok(true)
}

fn is_down(conn: &XConnection, button: u8) -> XResult<bool> {
    let state = u16::from(conn.query_pointer(conn.root)?.reply()?.mask);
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
fn physical(conn: &XConnection, meant: u8) -> XResult<u8> {
    let mapping = conn.get_pointer_mapping()?.reply()?.map;
    Ok((1..=u8::MAX).zip(mapping).find(|&(_, logical)| logical == meant).map_or(meant, |(button, _)| button))
}

fn send_motion(conn: &XConnection, to: Point) -> XResult<()> {
    let [x, y] = [to.x, to.y].map(|value| value.clamp(0, i16::MAX.into()) as i16);
    conn.xtest_fake_input(MOTION_NOTIFY_EVENT, 0, 0, conn.root, x, y, 0)?;
    Ok(())
}
