//! What is known about top-level windows, read in one round trip.

use deskhand_backend::{Window, WindowKind};
use deskhand_base::Rect;
use deskhand_tree::WindowId;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _, QueryClientIdsReply};
use x11rb::protocol::xproto::{
    self, Atom, AtomEnum, ConnectionExt as _, GetGeometryReply, GetPropertyReply, TranslateCoordinatesReply,
};

use super::link::{Atoms, Exchange, Link, Pending, numbers, text, unless_gone};
use super::stack::{Standing, TopLevel};

/// The first number of `WM_STATE` on a window that is minimised or on another workspace.
const ICONIC: u32 = 3;

/// Those that still exist, in the same order.
pub(super) fn describe(link: &Link, top_levels: &[TopLevel]) -> Exchange<Vec<Window>> {
    let asked: Vec<_> = top_levels.iter().map(|&top| Questions::ask(link, top)).collect::<Exchange<_>>()?;
    asked.into_iter().filter_map(|questions| questions.answers(link).transpose()).collect()
}

pub(super) fn window_id(window: xproto::Window) -> WindowId {
    WindowId(window.into())
}

/// Which process is behind a window.
pub(super) struct Owner<'a> {
    by_socket: Option<Pending<'a, QueryClientIdsReply>>,
    claimed: Pending<'a, GetPropertyReply>,
}

impl<'a> Owner<'a> {
    pub fn ask(link: &'a Link, window: xproto::Window) -> Exchange<Self> {
        let specs = [ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID }];
        Ok(Self {
            by_socket: link.has.resource.then(|| link.res_query_client_ids(&specs)).transpose()?,
            claimed: link.property(window, link.atoms._NET_WM_PID)?,
        })
    }

    /// The server's word comes first: a sandboxed program claims a pid of its own namespace. 0 if unknown.
    pub fn pid(self) -> Exchange<u32> {
        let reply = self.by_socket.map(unless_gone).transpose()?.flatten();
        let known = reply.and_then(|reply| reply.ids.first()?.value.first().copied()).filter(|&pid| pid != 0);
        Ok(known.or(numbers(self.claimed)?.first().copied()).unwrap_or(0))
    }
}

struct Questions<'a> {
    top: TopLevel,
    frame: Pending<'a, GetGeometryReply>,
    size: Pending<'a, GetGeometryReply>,
    origin: Pending<'a, TranslateCoordinatesReply>,
    process: Owner<'a>,
    properties: [Pending<'a, GetPropertyReply>; 9],
}

impl<'a> Questions<'a> {
    fn ask(link: &'a Link, top: TopLevel) -> Exchange<Self> {
        let property = |name: Atom| link.property(top.client, name);
        Ok(Self {
            top,
            frame: link.get_geometry(top.frame)?,
            size: link.get_geometry(top.client)?,
            origin: link.translate_coordinates(top.client, link.root, 0, 0)?,
            process: Owner::ask(link, top.client)?,
            properties: [
                property(link.atoms._NET_WM_NAME)?,
                property(AtomEnum::WM_NAME.into())?,
                property(AtomEnum::WM_CLASS.into())?,
                property(link.atoms._NET_WM_WINDOW_TYPE)?,
                property(AtomEnum::WM_TRANSIENT_FOR.into())?,
                property(link.atoms._NET_WM_STATE)?,
                property(link.atoms.WM_STATE)?,
                property(link.atoms._GTK_FRAME_EXTENTS)?,
                property(link.atoms._NET_FRAME_EXTENTS)?,
            ],
        })
    }

    fn answers(self, link: &Link) -> Exchange<Option<Window>> {
        let [title, old_title, class, types, owner, states, old_state, shadow, decoration] = self.properties;
        let (Some(frame), Some(size), Some(origin)) =
            (unless_gone(self.frame)?, unless_gone(self.size)?, unless_gone(self.origin)?)
        else {
            return Ok(None);
        };
        let states = numbers(states)?;
        let is_iconic = numbers(old_state)?.first() == Some(&ICONIC);
        let minimized = is_iconic || states.contains(&link.atoms._NET_WM_STATE_HIDDEN);
        if self.top.standing == Standing::Unmapped && !minimized {
            return Ok(None);
        }

        let surface =
            Rect::new(origin.dst_x.into(), origin.dst_y.into(), size.width.into(), size.height.into());
        let client = grown(surface, &numbers(shadow)?, -1).unwrap_or(surface);
        // Some window managers pad their frame with an invisible border, which the extents leave out.
        let bounds = match grown(client, &numbers(decoration)?, 1) {
            Some(bounds) => bounds,
            None if self.top.frame == self.top.client => client,
            None => Rect::new(frame.x.into(), frame.y.into(), frame.width.into(), frame.height.into()),
        };
        let owner =
            numbers(owner)?.first().copied().filter(|&owner| owner != x11rb::NONE && owner != link.root);
        // WM_CLASS is an instance name and then a class name.
        let class = text(class)?.unwrap_or_default();
        Ok(Some(Window {
            id: window_id(self.top.client),
            title: text(title)?.or(text(old_title)?).unwrap_or_default(),
            pid: self.process.pid()?,
            app: class.split('\0').rfind(|name| !name.is_empty()).unwrap_or_default().to_owned(),
            kind: kind(&link.atoms, &numbers(types)?, self.top.standing, owner.is_some()),
            owner: owner.map(window_id),
            bounds,
            client,
            minimized,
            modal: states.contains(&link.atoms._NET_WM_STATE_MODAL),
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

fn kind(atoms: &Atoms, types: &[Atom], standing: Standing, has_owner: bool) -> WindowKind {
    let kinds = [
        (atoms._NET_WM_WINDOW_TYPE_TOOLTIP, WindowKind::ToolTip),
        (atoms._NET_WM_WINDOW_TYPE_DND, WindowKind::ToolTip),
        (atoms._NET_WM_WINDOW_TYPE_DESKTOP, WindowKind::Shell),
        (atoms._NET_WM_WINDOW_TYPE_DOCK, WindowKind::Shell),
        (atoms._NET_WM_WINDOW_TYPE_NOTIFICATION, WindowKind::Popup),
        // `launch` must wait past it: LibreOffice's is even of another process.
        (atoms._NET_WM_WINDOW_TYPE_SPLASH, WindowKind::Popup),
        (atoms._NET_WM_WINDOW_TYPE_POPUP_MENU, WindowKind::Popup),
        (atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU, WindowKind::Popup),
    ];
    match kinds.iter().find(|(atom, _)| types.contains(atom)) {
        Some(&(_, kind)) => kind,
        None if matches!(standing, Standing::Unmanaged | Standing::Helper) => WindowKind::Popup,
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
