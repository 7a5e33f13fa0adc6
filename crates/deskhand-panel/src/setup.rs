//! What the panel needs from the program that serves it.

use deskhand_client::Defaults;
use deskhand_os::Caller;

/// Who started the panel, and so who got its link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starter {
    /// Someone at a terminal.
    Person,
    /// It may be a script or an agent, which must not undo a stop or confirm a rule.
    Unknown,
}

pub struct Setup {
    pub caller: Caller,
    /// The command line's options. They hold for all that the page does.
    pub defaults: Defaults,
    pub starter: Starter,
    /// 0 takes any free one.
    pub port: u16,
}
