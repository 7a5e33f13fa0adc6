//! Holds the X server, which then serves no other client.

use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::link::{Exchange, Link};
use crate::suspension::Deferred;

/// A process that was suspended meanwhile would freeze the whole display, so Ctrl-Z takes effect afterwards.
pub(super) fn during<T>(link: &Link, work: impl FnOnce() -> Exchange<T>) -> Exchange<T> {
    let _suspension = Deferred::begin();
    link.grab_server()?;
    let outcome = work();
    link.ungrab_server()?;
    link.sync()?;
    outcome
}
