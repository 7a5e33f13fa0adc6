use deskhand_backend::{Arrangement, Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, InputFocus, StackMode,
};
use x11rb::wrapper::ConnectionExt as _;

use super::arrange::{FROM_A_PAGER, ask_manager, manager_supports};
use super::connection::{XConnection, XResult, numbers, rect, window_gone, x_window};
use super::describe::describe;
use super::stack::{TopLevel, WindowStatus, focused_frame, top_levels};
use super::{Display, suppression};

impl Windows for Display {
    fn list(&self) -> Result<Vec<Window>> {
        self.with_connection(list)
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        let (Ok(x), Ok(y)) = (i16::try_from(point.x), i16::try_from(point.y)) else { return Ok(None) };
        self.with_connection(|conn| {
            let _leases = suppression::from_pointer(conn, point)?;
            // The server's own hit test, which honours bounding and input shapes.
            let hit = conn.translate_coordinates(conn.root, conn.root, x, y)?;
            if !screen_area(conn)?.contains(point) {
                return Ok(None);
            }
            let frame = hit.reply()?.child;
            one(conn, |top| top.frame == frame)
        })
    }

    fn focused(&self) -> Result<Option<Window>> {
        self.with_connection(focused)
    }

    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.with_connection(|conn| {
            let top = find(conn, id)?;
            // A pop-up is on top already, and moving the focus would close it.
            if top.status == WindowStatus::Unmanaged {
                return Ok(());
            }
            let (request, time) = (conn.atoms._NET_ACTIVE_WINDOW, conn.server_time()?);
            let is_managed = manager_supports(conn, request)?;
            progress.check()?;
            if is_managed {
                return ask_manager(conn, top.client, request, [FROM_A_PAGER, time, 0, 0, 0]);
            }
            conn.map_window(top.client)?;
            conn.configure_window(top.client, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
            conn.set_input_focus(InputFocus::POINTER_ROOT, top.client, x11rb::CURRENT_TIME)?;
            Ok(conn.sync()?)
        })
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.with_connection(|conn| {
            let (window, time, atoms) = (find(conn, id)?.client, conn.server_time()?, &conn.atoms);
            let protocols = numbers(conn.property(window, atoms.WM_PROTOCOLS)?)?;
            progress.check()?;
            if protocols.contains(&atoms.WM_DELETE_WINDOW) {
                let data = [atoms.WM_DELETE_WINDOW, time, 0, 0, 0];
                let message = ClientMessageEvent::new(32, window, atoms.WM_PROTOCOLS, data);
                conn.send_event(false, window, EventMask::NO_EVENT, message)?;
                Ok(conn.sync()?)
            } else if manager_supports(conn, atoms._NET_CLOSE_WINDOW)? {
                ask_manager(conn, window, atoms._NET_CLOSE_WINDOW, [time, FROM_A_PAGER, 0, 0, 0])
            } else {
                let refusal =
                    ErrorType::PatternNotSupported.because(format!("Window {id} takes no request to close."));
                Err(refusal.with_hint("Use the application's own way to quit.").into())
            }
        })
    }

    fn arrange(&self, id: WindowId, change: Arrangement, progress: &Progress) -> Result<()> {
        let window = self.with_connection(|conn| by_id(conn, id))?;
        if window.minimized && change == Arrangement::Restore {
            return self.activate(id, progress);
        }
        progress.check()?;
        self.with_connection(|conn| super::arrange::arrange(conn, &window, change))
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        self.with_connection(monitors)
    }
}

pub(super) fn list(conn: &XConnection) -> XResult<Vec<Window>> {
    let screen = conn.get_geometry(conn.root)?;
    let mut top_levels = top_levels(conn)?;
    top_levels.retain(|top| top.status != WindowStatus::Helper);
    let mut windows = describe(conn, &top_levels)?;
    let screen = screen.reply()?;
    let screen = Rect::new(0, 0, screen.width.into(), screen.height.into());
    // Toolkits park tiny windows off the screen to hold grabs and selections.
    let is_seen = |window: &Window| window.bounds.intersection(screen).is_some_and(|seen| seen.area() > 1);
    windows.retain(|window| window.kind != WindowKind::Popup || is_seen(window));
    Ok(windows)
}

pub(super) fn focused(conn: &XConnection) -> XResult<Option<Window>> {
    let Some(frame) = focused_frame(conn)? else { return Ok(None) };
    let window = one(conn, |top| top.frame == frame && top.status != WindowStatus::Helper)?;
    // When no window has the focus, the window manager gives it to a one-pixel window of its own.
    Ok(window.filter(|window| window.bounds.area() > 1))
}

pub(super) fn by_id(conn: &XConnection, id: WindowId) -> XResult<Window> {
    Ok(describe(conn, &[find(conn, id)?])?.pop().ok_or_else(|| window_gone(id))?)
}

pub(super) fn screen_area(conn: &XConnection) -> XResult<Rect> {
    let root = conn.get_geometry(conn.root)?.reply()?;
    Ok(Rect::new(0, 0, root.width.into(), root.height.into()))
}

fn monitors(conn: &XConnection) -> XResult<Vec<Monitor>> {
    let free = conn.property(conn.root, conn.atoms._NET_WORKAREA)?;
    let asked = conn.has.randr.then(|| conn.randr_get_monitors(conn.root, true)).transpose()?;
    let reply = asked.map(super::connection::unless_gone).transpose()?.flatten();
    // The window manager gives one free rectangle for all monitors.
    let free = match numbers(free)?[..] {
        [x, y, width, height, ..] => {
            Some(Rect::new(x.cast_signed(), y.cast_signed(), width.cast_signed(), height.cast_signed()))
        }
        _ => None,
    };
    let monitor = |bounds: Rect, primary| Monitor {
        bounds,
        work_area: free.and_then(|free| free.intersection(bounds)).unwrap_or(bounds),
        primary,
    };
    let mut monitors: Vec<_> = (reply.iter().flat_map(|reply| &reply.monitors))
        .map(|info| monitor(rect(info.x, info.y, info.width, info.height), info.primary))
        .collect();
    if monitors.is_empty() {
        monitors.push(monitor(screen_area(conn)?, true));
    }
    if !monitors.iter().any(|monitor| monitor.primary) {
        monitors[0].primary = true;
    }
    Ok(monitors)
}

fn one(conn: &XConnection, is_wanted: impl Fn(&TopLevel) -> bool) -> XResult<Option<Window>> {
    let top = top_levels(conn)?.into_iter().find(is_wanted);
    Ok(describe(conn, top.as_slice())?.pop())
}

fn find(conn: &XConnection, id: WindowId) -> XResult<TopLevel> {
    let client = x_window(id)?;
    Ok(top_levels(conn)?.into_iter().find(|top| top.client == client).ok_or_else(|| window_gone(id))?)
}
