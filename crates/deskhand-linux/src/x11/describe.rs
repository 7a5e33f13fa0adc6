//! Reads the properties of top-level windows in one round trip.

use deskhand_backend::{Window, WindowKind};
use deskhand_base::Rect;
use deskhand_tree::WindowId;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _, QueryClientIdsReply};
use x11rb::protocol::xproto::{
    self, Atom, AtomEnum, ConnectionExt as _, GetGeometryReply, GetPropertyReply, TranslateCoordinatesReply,
};

use super::connection::{Atoms, Pending, XConnection, XResult, numbers, rect, text, unless_gone};
use super::stack::{TopLevel, WindowStatus};

/// The first number of `WM_STATE` on a window that is minimised or on another workspace.
const ICONIC: u32 = 3;

/// Describes the windows that still exist, in the same order.
pub(super) fn describe(conn: &XConnection, top_levels: &[TopLevel]) -> XResult<Vec<Window>> {
    let asked: Vec<_> =
        top_levels.iter().map(|&top| PendingWindow::ask(conn, top)).collect::<XResult<_>>()?;
    asked.into_iter().filter_map(|pending| pending.receive(conn).transpose()).collect()
}

/// Which process is behind a window.
pub(super) struct Owner<'a> {
    by_socket: Option<Pending<'a, QueryClientIdsReply>>,
    claimed: Pending<'a, GetPropertyReply>,
}

impl<'a> Owner<'a> {
    pub fn ask(conn: &'a XConnection, window: xproto::Window) -> XResult<Self> {
        let specs = [ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID }];
        Ok(Self {
            by_socket: conn.has.resource.then(|| conn.res_query_client_ids(&specs)).transpose()?,
            claimed: conn.property(window, conn.atoms._NET_WM_PID)?,
        })
    }

    /// Prefers the server's answer, because a sandboxed program reports a pid of its own namespace. 0 if unknown.
    pub fn pid(self) -> XResult<u32> {
        let reply = self.by_socket.map(unless_gone).transpose()?.flatten();
        let known = reply.and_then(|reply| reply.ids.first()?.value.first().copied()).filter(|&pid| pid != 0);
        Ok(known.or(numbers(self.claimed)?.first().copied()).unwrap_or(0))
    }
}

struct PendingWindow<'a> {
    top: TopLevel,
    frame: Pending<'a, GetGeometryReply>,
    size: Pending<'a, GetGeometryReply>,
    origin: Pending<'a, TranslateCoordinatesReply>,
    process: Owner<'a>,
    properties: [Pending<'a, GetPropertyReply>; 9],
}

impl<'a> PendingWindow<'a> {
    fn ask(conn: &'a XConnection, top: TopLevel) -> XResult<Self> {
        let property = |name: Atom| conn.property(top.client, name);
        Ok(Self {
            top,
            frame: conn.get_geometry(top.frame)?,
            size: conn.get_geometry(top.client)?,
            origin: conn.translate_coordinates(top.client, conn.root, 0, 0)?,
            process: Owner::ask(conn, top.client)?,
            properties: [
                property(conn.atoms._NET_WM_NAME)?,
                property(AtomEnum::WM_NAME.into())?,
                property(AtomEnum::WM_CLASS.into())?,
                property(conn.atoms._NET_WM_WINDOW_TYPE)?,
                property(AtomEnum::WM_TRANSIENT_FOR.into())?,
                property(conn.atoms._NET_WM_STATE)?,
                property(conn.atoms.WM_STATE)?,
                property(conn.atoms._GTK_FRAME_EXTENTS)?,
                property(conn.atoms._NET_FRAME_EXTENTS)?,
            ],
        })
    }

    fn receive(self, conn: &XConnection) -> XResult<Option<Window>> {
        let [title, old_title, class, types, owner, states, old_state, shadow, decoration] = self.properties;
        let (Some(frame), Some(size), Some(origin)) =
            (unless_gone(self.frame)?, unless_gone(self.size)?, unless_gone(self.origin)?)
        else {
            return Ok(None);
        };
        let states = numbers(states)?;
        let is_iconic = numbers(old_state)?.first() == Some(&ICONIC);
        let minimized = is_iconic || states.contains(&conn.atoms._NET_WM_STATE_HIDDEN);
        if self.top.status == WindowStatus::Unmapped && !minimized {
            return Ok(None);
        }

        let surface = rect(origin.dst_x, origin.dst_y, size.width, size.height);
        let client = grown(surface, &numbers(shadow)?, -1).unwrap_or(surface);
        // Some window managers pad their frame with an invisible border, which the extents leave out.
        let bounds = match grown(client, &numbers(decoration)?, 1) {
            Some(bounds) => bounds,
            None if self.top.frame == self.top.client => client,
            None => rect(frame.x, frame.y, frame.width, frame.height),
        };
        let owner =
            numbers(owner)?.first().copied().filter(|&owner| owner != x11rb::NONE && owner != conn.root);
        // WM_CLASS is an instance name and then a class name.
        let class = text(class)?.unwrap_or_default();
        Ok(Some(Window {
            id: WindowId(self.top.client.into()),
            title: text(title)?.or(text(old_title)?).unwrap_or_default(),
            pid: self.process.pid()?,
            app: class.split('\0').rfind(|name| !name.is_empty()).unwrap_or_default().to_owned(),
            kind: kind(&conn.atoms, &numbers(types)?, self.top.status, owner.is_some()),
            owner: owner.map(|owner| WindowId(owner.into())),
            bounds,
            client,
            minimized,
            maximized: states.contains(&conn.atoms._NET_WM_STATE_FULLSCREEN)
                || [conn.atoms._NET_WM_STATE_MAXIMIZED_HORZ, conn.atoms._NET_WM_STATE_MAXIMIZED_VERT]
                    .iter()
                    .all(|state| states.contains(state)),
            modal: states.contains(&conn.atoms._NET_WM_STATE_MODAL),
        }))
    }
}

/// `extents` are left, right, top and bottom.
fn grown(rect: Rect, extents: &[u32], sign: i32) -> Option<Rect> {
    let extents: [u32; 4] = extents.try_into().ok()?;
    let [left, right, top, bottom] =
        extents.map(|extent| sign * i32::from(u16::try_from(extent).unwrap_or(0)));
    let rect = Rect::from_edges(rect.x - left, rect.y - top, rect.right() + right, rect.bottom() + bottom);
    (!rect.is_empty()).then_some(rect)
}

fn kind(atoms: &Atoms, types: &[Atom], status: WindowStatus, has_owner: bool) -> WindowKind {
    let kinds = [
        (atoms._NET_WM_WINDOW_TYPE_TOOLTIP, WindowKind::ToolTip),
        (atoms._NET_WM_WINDOW_TYPE_DND, WindowKind::ToolTip),
        (atoms._NET_WM_WINDOW_TYPE_DESKTOP, WindowKind::Shell),
        (atoms._NET_WM_WINDOW_TYPE_DOCK, WindowKind::Shell),
        (atoms._NET_WM_WINDOW_TYPE_NOTIFICATION, WindowKind::Popup),
        // `launch` must not accept a splash screen as the window. LibreOffice's belongs to another process.
        (atoms._NET_WM_WINDOW_TYPE_SPLASH, WindowKind::Popup),
        (atoms._NET_WM_WINDOW_TYPE_POPUP_MENU, WindowKind::Popup),
        (atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU, WindowKind::Popup),
    ];
    match kinds.iter().find(|(atom, _)| types.contains(atom)) {
        Some(&(_, kind)) => kind,
        None if matches!(status, WindowStatus::Unmanaged | WindowStatus::Helper) => WindowKind::Popup,
        None if has_owner || types.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG) => WindowKind::Dialog,
        None => WindowKind::Normal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shadow_is_cut_off_unless_its_extents_are_nonsense() {
        let surface = Rect::new(100, 100, 400, 300);
        assert_eq!(grown(surface, &[10, 20, 5, 15], -1), Some(Rect::new(110, 105, 370, 280)));
        assert_eq!(grown(surface, &[10, 20], -1), None);
        assert_eq!(grown(surface, &[400, 0, 0, 0], -1), None);
        assert_eq!(grown(surface, &[u32::MAX; 4], 1), Some(surface));
    }
}
