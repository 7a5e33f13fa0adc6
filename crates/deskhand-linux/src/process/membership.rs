//! Decides whether a process belongs to another desktop.

use std::fs;

use deskhand_os::{Caller, x11_server};

use super::Stat;
use super::mark::{self, Mark};

const GENERATIONS: usize = 8;

/// Decides by the process's display variables and mark. Chromium overwrites its environment, so a process that has
/// neither is judged by its parent.
pub(crate) fn is_on_another_desktop(pid: u32, caller: &Caller) -> bool {
    let ancestors =
        std::iter::successors(Some(pid), |&pid| Some(Stat::of(pid)?.parent_pid).filter(|&parent| parent > 1));
    ancestors.take(GENERATIONS).find_map(|pid| differs(pid, caller)).unwrap_or(false)
}

fn differs(pid: u32, caller: &Caller) -> Option<bool> {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    let environment = String::from_utf8_lossy(&environment);
    let variable = |name: &str| {
        environment
            .split('\0')
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
            .filter(|it| !it.is_empty())
    };
    if let Some((theirs, ours)) = variable("DISPLAY").zip(caller.variable("DISPLAY")) {
        return Some(x11_server(theirs) != x11_server(ours));
    }
    if let Some(theirs) = variable(mark::VARIABLE).and_then(Mark::parse).or_else(|| Mark::in_limits_of(pid)) {
        return Some(Some(theirs) != Mark::of(caller));
    }
    match variable("WAYLAND_DISPLAY") {
        Some(theirs) => Some(Some(theirs) != caller.variable("WAYLAND_DISPLAY")),
        None => variable("DISPLAY").map(|_| true),
    }
}
