//! What a compositor changes: whether windows are blended, and whether covered pixels are kept.

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::xfixes::{self, ConnectionExt as _, SelectionEventMask};
use x11rb::protocol::xproto::{Atom, ConnectionExt as _};

use super::connection::{XConnection, XResult};

pub(super) fn is_running(conn: &XConnection) -> XResult<bool> {
    Ok(conn.get_selection_owner(selection(conn)?)?.reply()?.owner != x11rb::NONE)
}

/// From now on `conn` gets `XfixesSelectionNotify` when one starts or ends, if the server can tell.
pub(super) fn watch(conn: &XConnection) -> XResult<()> {
    if conn.extension_information(xfixes::X11_EXTENSION_NAME)?.is_some() {
        conn.xfixes_query_version(1, 0)?.reply()?;
        let changes = SelectionEventMask::SET_SELECTION_OWNER
            | SelectionEventMask::SELECTION_WINDOW_DESTROY
            | SelectionEventMask::SELECTION_CLIENT_CLOSE;
        conn.xfixes_select_selection_input(conn.own_window, selection(conn)?, changes)?;
    }
    Ok(())
}

/// Has the server keep every window's pixels, as a compositor does, for at most as long as `conn` lives.
pub(super) fn keep_covered_pixels(conn: &XConnection, keeps: bool) -> XResult<()> {
    if conn.extension_information(composite::X11_EXTENSION_NAME)?.is_none() {
        return Ok(());
    }
    // With `AUTOMATIC` the server itself puts the pixels on the screen.
    match keeps {
        true => conn.composite_redirect_subwindows(conn.root, Redirect::AUTOMATIC)?,
        false => conn.composite_unredirect_subwindows(conn.root, Redirect::AUTOMATIC)?,
    };
    Ok(())
}

/// The selection that a compositor owns.
fn selection(conn: &XConnection) -> XResult<Atom> {
    let screen = conn.setup().roots.iter().position(|screen| screen.root == conn.root).unwrap_or(0);
    Ok(conn.intern_atom(false, format!("_NET_WM_CM_S{screen}").as_bytes())?.reply()?.atom)
}
