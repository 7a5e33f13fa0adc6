//! Requests to the window manager, for a window's place, size and state.

use deskhand_backend::{Arrangement, Window};
use deskhand_base::{ErrorType, Point};
use x11rb::protocol::xproto::{
    self, Atom, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, Gravity,
};
use x11rb::wrapper::ConnectionExt as _;

use super::connection::{XConnection, XResult, numbers, x_window};
use super::stack::has_window_manager;

/// Marks a request as coming from the user through a task bar, which focus-stealing prevention allows.
pub(super) const FROM_A_PAGER: u32 = 2;
const ICONIC: u32 = 3;

pub(super) fn manager_supports(conn: &XConnection, request: Atom) -> XResult<bool> {
    let supported = conn.property(conn.root, conn.atoms._NET_SUPPORTED)?;
    Ok(has_window_manager(conn)? && numbers(supported)?.contains(&request))
}

pub(super) fn ask_manager(
    conn: &XConnection,
    window: xproto::Window,
    request: Atom,
    data: [u32; 5],
) -> XResult<()> {
    let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
    conn.send_event(false, conn.root, mask, ClientMessageEvent::new(32, window, request, data))?;
    Ok(conn.sync()?)
}

pub(super) fn arrange(conn: &XConnection, window: &Window, change: Arrangement) -> XResult<()> {
    let (id, atoms) = (x_window(window.id)?, &conn.atoms);
    let set_states = |is_on: bool, [first, second]: [Atom; 2]| {
        ask_manager(conn, id, atoms._NET_WM_STATE, [is_on.into(), first, second, FROM_A_PAGER, 0])
    };
    let maximized = [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT];
    match change {
        Arrangement::Bounds(wanted) => {
            // A tiled window is maximised one way, and keeps that size.
            set_states(false, maximized)?;
            let own = conn.get_geometry(id)?.reply()?;
            let length =
                |own: u16, wanted: i32, now: i32| (i32::from(own) + wanted - now).max(1).cast_unsigned();
            let size = (
                length(own.width, wanted.width, window.bounds.width),
                length(own.height, wanted.height, window.bounds.height),
            );
            place(conn, id, Point::new(wanted.x, wanted.y), Some(size)).and_then(|()| Ok(conn.sync()?))
        }
        _ if !manager_supports(conn, atoms._NET_WM_STATE)? => {
            let error = ErrorType::PatternNotSupported
                .because("No window manager runs that can maximise or minimise a window.");
            Err(error.with_hint("Use `--bounds`.").into())
        }
        Arrangement::Minimize => ask_manager(conn, id, atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0]),
        Arrangement::Maximize => set_states(true, maximized),
        Arrangement::Restore => {
            set_states(false, [atoms._NET_WM_STATE_FULLSCREEN, 0]).and_then(|()| set_states(false, maximized))
        }
    }
}

/// Asks for the top left corner of the window's `bounds` to be at `to`. `size` is that of the X window itself.
pub(super) fn place(
    conn: &XConnection,
    window: xproto::Window,
    to: Point,
    size: Option<(u32, u32)>,
) -> XResult<()> {
    const X_AND_Y: u32 = 0b11 << 8;
    const WIDTH_AND_HEIGHT: u32 = 0b11 << 10;
    // The window manager places its own frame, or else the shadow that the application draws.
    let (x, y) = match numbers(conn.property(window, conn.atoms._GTK_FRAME_EXTENTS)?)?[..] {
        [left, _, top, _] => (to.x.saturating_sub_unsigned(left), to.y.saturating_sub_unsigned(top)),
        _ => (to.x, to.y),
    };
    let request = conn.atoms._NET_MOVERESIZE_WINDOW;
    if manager_supports(conn, request)? {
        let flags = u32::from(Gravity::NORTH_WEST)
            | X_AND_Y
            | size.map_or(0, |_| WIDTH_AND_HEIGHT)
            | FROM_A_PAGER << 12;
        let (width, height) = size.unwrap_or_default();
        return ask_manager(
            conn,
            window,
            request,
            [flags, x.cast_unsigned(), y.cast_unsigned(), width, height],
        );
    }
    let (width, height) = size.unzip();
    conn.configure_window(window, &ConfigureWindowAux::new().x(x).y(y).width(width).height(height))?;
    Ok(())
}
