//! Which top-level windows there are, in what order, and which frame holds which application window.
//!
//! Requests go out together, a round for each level of the window tree, whatever the number of windows.

use x11rb::protocol::xproto::{ConnectionExt as _, EventMask, MapState, Window, WindowClass};

use super::connection::{XConnection, XResult, numbers, unless_gone};
use super::suppression;

/// Window managers wrap a window in at most this many of their own.
const FRAME_DEPTH: usize = 3;
/// The value of the input focus when it follows the pointer, as it does with no window manager.
const POINTER_ROOT: Window = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TopLevel {
    /// The child of the root.
    pub frame: Window,
    /// The application's window: the frame itself if there is no other.
    pub client: Window,
    pub status: WindowStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WindowStatus {
    Shown,
    /// Known to the window manager and not on screen.
    Unmapped,
    /// Override-redirect, as menus are.
    Unmanaged,
    /// Not a window to the user, though it may receive a click.
    Helper,
}

pub(super) fn has_window_manager(conn: &XConnection) -> XResult<bool> {
    let root = conn.get_window_attributes(conn.root)?.reply()?;
    Ok(root.all_event_masks.contains(EventMask::SUBSTRUCTURE_REDIRECT))
}

/// Topmost first.
pub(super) fn top_levels(conn: &XConnection) -> XResult<Vec<TopLevel>> {
    let (tree, listed) =
        (conn.query_tree(conn.root)?, conn.property(conn.root, conn.atoms._NET_CLIENT_LIST)?);
    let is_managed = has_window_manager(conn)?;
    let children = tree.reply()?.children;
    // A window manager that died leaves its list behind.
    let clients = if is_managed { numbers(listed)? } else { Vec::new() };

    let attributes: Vec<_> =
        children.iter().map(|&child| conn.get_window_attributes(child)).collect::<Result<_, _>>()?;
    let frames = climb(conn, &clients, &children)?;
    let mut found = Vec::new();
    for (&frame, attributes) in children.iter().zip(attributes) {
        let Some(attributes) = unless_gone(attributes)? else { continue };
        if suppression::is_frame(&attributes) {
            continue;
        }
        let is_shown = attributes.map_state == MapState::VIEWABLE;
        let mut add = |client, status| found.push(TopLevel { frame, client, status });
        if let Some(index) = frames.iter().position(|&known| known == Some(frame)) {
            add(clients[index], if is_shown { WindowStatus::Shown } else { WindowStatus::Unmapped });
        } else if !is_shown {
            continue;
        } else if attributes.class == WindowClass::INPUT_ONLY {
            add(frame, WindowStatus::Helper);
        } else if attributes.override_redirect {
            add(frame, WindowStatus::Unmanaged);
        } else if !is_managed {
            add(frame, WindowStatus::Shown);
        } else if let Some(client) = client_inside(conn, frame)? {
            add(client, WindowStatus::Shown);
        } else {
            add(frame, WindowStatus::Helper);
        }
    }
    found.reverse();
    Ok(found)
}

/// The child of the root that key presses go to, if no program has grabbed the keyboard.
pub(super) fn focused_frame(conn: &XConnection) -> XResult<Option<Window>> {
    match conn.get_input_focus()?.reply()?.focus {
        x11rb::NONE => Ok(None),
        focus if focus == POINTER_ROOT || focus == conn.root => {
            Ok(Some(conn.query_pointer(conn.root)?.reply()?.child).filter(|&child| child != x11rb::NONE))
        }
        focus => Ok(frames_of(conn, &[focus])?[0]),
    }
}

/// For each window, its ancestor that is a child of the root.
pub(super) fn frames_of(conn: &XConnection, windows: &[Window]) -> XResult<Vec<Option<Window>>> {
    climb(conn, windows, &[])
}

/// Knowing the root's children spares a round trip.
fn climb(conn: &XConnection, windows: &[Window], root_children: &[Window]) -> XResult<Vec<Option<Window>>> {
    let mut frames = vec![None; windows.len()];
    let mut climbing: Vec<_> = windows.iter().copied().enumerate().collect();
    while !climbing.is_empty() {
        let trees: Vec<_> =
            climbing.iter().map(|&(_, window)| conn.query_tree(window)).collect::<Result<_, _>>()?;
        for ((index, window), tree) in std::mem::take(&mut climbing).into_iter().zip(trees) {
            match unless_gone(tree)?.map(|tree| tree.parent) {
                Some(parent) if parent == conn.root => frames[index] = Some(window),
                Some(parent) if root_children.contains(&parent) => frames[index] = Some(parent),
                Some(x11rb::NONE) | None => {}
                Some(parent) => climbing.push((index, parent)),
            }
        }
    }
    Ok(frames)
}

/// For a window manager that lists no clients, or has not yet listed this one: it marks them with `WM_STATE`.
fn client_inside(conn: &XConnection, frame: Window) -> XResult<Option<Window>> {
    let mut level = vec![frame];
    for _ in 0..=FRAME_DEPTH {
        let ask =
            |window| Ok((window, conn.property(window, conn.atoms.WM_STATE)?, conn.query_tree(window)?));
        let asked: Vec<_> = level.drain(..).map(ask).collect::<XResult<_>>()?;
        for (window, state, tree) in asked {
            if !numbers(state)?.is_empty() {
                return Ok(Some(window));
            }
            level.extend(unless_gone(tree)?.map(|tree| tree.children).unwrap_or_default());
        }
    }
    Ok(None)
}
