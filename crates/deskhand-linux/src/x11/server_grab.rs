//! Grabs the X server, which then serves no other client.

use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::connection::{XConnection, XResult};
use crate::process::suspension::SuspendGuard;

/// A process that was suspended meanwhile would freeze the whole display, so Ctrl-Z takes effect afterwards.
pub(super) fn during<T>(conn: &XConnection, work: impl FnOnce() -> XResult<T>) -> XResult<T> {
    let _suspension = SuspendGuard::begin();
    conn.grab_server()?;
    let outcome = work();
    conn.ungrab_server()?;
    conn.sync()?;
    outcome
}
