use deskhand_backend::{Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::{
    self, Atom, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, Gravity, InputFocus,
    StackMode,
};
use x11rb::wrapper::ConnectionExt as _;

use super::describe::describe;
use super::link::{Exchange, Link, numbers, window_gone, x_window};
use super::stack::{Standing, TopLevel, focused_frame, has_window_manager, top_levels};
use super::{Display, aside};

/// Marks a request as a person's own, made through a task bar, which focus-stealing prevention lets pass.
const FROM_A_PAGER: u32 = 2;

impl Windows for Display {
    fn list(&self) -> Result<Vec<Window>> {
        self.with_link(list)
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        let (Ok(x), Ok(y)) = (i16::try_from(point.x), i16::try_from(point.y)) else { return Ok(None) };
        self.with_link(|link| {
            let _aside = aside::from_pointer(link, point)?;
            // The server's own hit test, which honours bounding and input shapes.
            let hit = link.translate_coordinates(link.root, link.root, x, y)?;
            if !screen_area(link)?.contains(point) {
                return Ok(None);
            }
            let frame = hit.reply()?.child;
            one(link, |top| top.frame == frame)
        })
    }

    fn focused(&self) -> Result<Option<Window>> {
        self.with_link(focused)
    }

    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.with_link(|link| {
            let top = find(link, id)?;
            // A pop-up is on top already, and moving the focus would close it.
            if top.standing == Standing::Unmanaged {
                return Ok(());
            }
            let (request, time) = (link.atoms._NET_ACTIVE_WINDOW, link.server_time()?);
            let is_managed = manager_supports(link, request)?;
            progress.check()?;
            if is_managed {
                return ask_manager(link, top.client, request, [FROM_A_PAGER, time, 0, 0, 0]);
            }
            link.map_window(top.client)?;
            link.configure_window(top.client, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
            link.set_input_focus(InputFocus::POINTER_ROOT, top.client, x11rb::CURRENT_TIME)?;
            Ok(link.sync()?)
        })
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        self.with_link(|link| {
            let (window, time, atoms) = (find(link, id)?.client, link.server_time()?, &link.atoms);
            let protocols = numbers(link.property(window, atoms.WM_PROTOCOLS)?)?;
            progress.check()?;
            if protocols.contains(&atoms.WM_DELETE_WINDOW) {
                let data = [atoms.WM_DELETE_WINDOW, time, 0, 0, 0];
                let message = ClientMessageEvent::new(32, window, atoms.WM_PROTOCOLS, data);
                link.send_event(false, window, EventMask::NO_EVENT, message)?;
                Ok(link.sync()?)
            } else if manager_supports(link, atoms._NET_CLOSE_WINDOW)? {
                ask_manager(link, window, atoms._NET_CLOSE_WINDOW, [time, FROM_A_PAGER, 0, 0, 0])
            } else {
                let refusal =
                    ErrorType::PatternNotSupported.because(format!("Window {id} takes no request to close."));
                Err(refusal.with_hint("Use the application's own way to quit.").into())
            }
        })
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        self.with_link(monitors)
    }
}

pub(super) fn list(link: &Link) -> Exchange<Vec<Window>> {
    let screen = link.get_geometry(link.root)?;
    let mut top_levels = top_levels(link)?;
    top_levels.retain(|top| top.standing != Standing::Helper);
    let mut windows = describe(link, &top_levels)?;
    let screen = screen.reply()?;
    let screen = Rect::new(0, 0, screen.width.into(), screen.height.into());
    // Toolkits park tiny windows off the screen to hold grabs and selections.
    let is_seen = |window: &Window| window.bounds.intersection(screen).is_some_and(|seen| seen.area() > 1);
    windows.retain(|window| window.kind != WindowKind::Popup || is_seen(window));
    Ok(windows)
}

pub(super) fn focused(link: &Link) -> Exchange<Option<Window>> {
    let Some(frame) = focused_frame(link)? else { return Ok(None) };
    let window = one(link, |top| top.frame == frame && top.standing != Standing::Helper)?;
    // A window manager gives the focus to a dot of its own when no window has it.
    Ok(window.filter(|window| window.bounds.area() > 1))
}

pub(super) fn by_id(link: &Link, id: WindowId) -> Exchange<Window> {
    Ok(describe(link, &[find(link, id)?])?.pop().ok_or_else(|| window_gone(id))?)
}

pub(super) fn screen_area(link: &Link) -> Exchange<Rect> {
    let root = link.get_geometry(link.root)?.reply()?;
    Ok(Rect::new(0, 0, root.width.into(), root.height.into()))
}

fn monitors(link: &Link) -> Exchange<Vec<Monitor>> {
    let asked = link.has.randr.then(|| link.randr_get_monitors(link.root, true)).transpose()?;
    let reply = asked.map(super::link::unless_gone).transpose()?.flatten();
    let mut monitors: Vec<_> = (reply.iter().flat_map(|reply| &reply.monitors))
        .map(|info| Monitor {
            bounds: Rect::new(info.x.into(), info.y.into(), info.width.into(), info.height.into()),
            primary: info.primary,
        })
        .collect();
    if monitors.is_empty() {
        monitors.push(Monitor { bounds: screen_area(link)?, primary: true });
    }
    if !monitors.iter().any(|monitor| monitor.primary) {
        monitors[0].primary = true;
    }
    Ok(monitors)
}

fn one(link: &Link, is_wanted: impl Fn(&TopLevel) -> bool) -> Exchange<Option<Window>> {
    let top = top_levels(link)?.into_iter().find(is_wanted);
    Ok(describe(link, top.as_slice())?.pop())
}

fn find(link: &Link, id: WindowId) -> Exchange<TopLevel> {
    let client = x_window(id)?;
    Ok(top_levels(link)?.into_iter().find(|top| top.client == client).ok_or_else(|| window_gone(id))?)
}

fn manager_supports(link: &Link, request: Atom) -> Exchange<bool> {
    let supported = link.property(link.root, link.atoms._NET_SUPPORTED)?;
    Ok(has_window_manager(link)? && numbers(supported)?.contains(&request))
}

fn ask_manager(link: &Link, window: xproto::Window, request: Atom, data: [u32; 5]) -> Exchange<()> {
    let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
    link.send_event(false, link.root, mask, ClientMessageEvent::new(32, window, request, data))?;
    Ok(link.sync()?)
}

/// Asks for the top left corner of its `bounds` to be there.
pub(super) fn move_to(link: &Link, window: xproto::Window, to: Point) -> Exchange<()> {
    const X_AND_Y: u32 = 0b11 << 8;
    // The window manager places its own frame, or else the shadow that the application draws.
    let (x, y) = match numbers(link.property(window, link.atoms._GTK_FRAME_EXTENTS)?)?[..] {
        [left, _, top, _] => (to.x.saturating_sub_unsigned(left), to.y.saturating_sub_unsigned(top)),
        _ => (to.x, to.y),
    };
    let request = link.atoms._NET_MOVERESIZE_WINDOW;
    if manager_supports(link, request)? {
        let flags = u32::from(Gravity::NORTH_WEST) | X_AND_Y | FROM_A_PAGER << 12;
        return ask_manager(link, window, request, [flags, x.cast_unsigned(), y.cast_unsigned(), 0, 0]);
    }
    link.configure_window(window, &ConfigureWindowAux::new().x(x).y(y))?;
    Ok(())
}
