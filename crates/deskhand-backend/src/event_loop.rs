//! What an application will still do if it is left alone.

use std::time::Instant;

use deskhand_base::Result;

use crate::Progress;

/// Watches an application from before an action.
pub trait EventLoop: Send + Sync {
    /// Makes a round trip through the application's event loop, and tells what that loop does next.
    fn state(&self, progress: &Progress) -> Result<LoopState>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopState {
    Busy,
    /// It has nothing to do, and none of its timers is due before this time.
    IdleUntil(Instant),
    /// It has nothing to do now. Its timers cannot be seen, or those of an animation hide them.
    Idle,
    /// Another thread, a child process or the network may give it work at any time.
    Unknown,
}
