//! What a compositor changes: whether windows are blended, and whether covered pixels are kept.

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::xfixes::{self, ConnectionExt as _, SelectionEventMask};
use x11rb::protocol::xproto::{Atom, ConnectionExt as _};

use super::link::{Exchange, Link};

pub(super) fn is_running(link: &Link) -> Exchange<bool> {
    Ok(link.get_selection_owner(selection(link)?)?.reply()?.owner != x11rb::NONE)
}

/// From now on `link` gets `XfixesSelectionNotify` when one starts or ends, if the server can tell.
pub(super) fn watch(link: &Link) -> Exchange<()> {
    if link.extension_information(xfixes::X11_EXTENSION_NAME)?.is_some() {
        link.xfixes_query_version(1, 0)?.reply()?;
        let changes = SelectionEventMask::SET_SELECTION_OWNER
            | SelectionEventMask::SELECTION_WINDOW_DESTROY
            | SelectionEventMask::SELECTION_CLIENT_CLOSE;
        link.xfixes_select_selection_input(link.own_window, selection(link)?, changes)?;
    }
    Ok(())
}

/// Has the server keep every window's pixels, as a compositor does, for at most as long as `link` lives.
pub(super) fn keep_covered_pixels(link: &Link, keeps: bool) -> Exchange<()> {
    if link.extension_information(composite::X11_EXTENSION_NAME)?.is_none() {
        return Ok(());
    }
    // With `AUTOMATIC` the server itself puts the pixels on the screen.
    match keeps {
        true => link.composite_redirect_subwindows(link.root, Redirect::AUTOMATIC)?,
        false => link.composite_unredirect_subwindows(link.root, Redirect::AUTOMATIC)?,
    };
    Ok(())
}

/// The selection that a compositor owns.
fn selection(link: &Link) -> Exchange<Atom> {
    let screen = link.setup().roots.iter().position(|screen| screen.root == link.root).unwrap_or(0);
    Ok(link.intern_atom(false, format!("_NET_WM_CM_S{screen}").as_bytes())?.reply()?.atom)
}
