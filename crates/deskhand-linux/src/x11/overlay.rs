//! The snap frame's window: shaped and override-redirect.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_backend::{
    Caption, DisplayMode, Overlay, OverlayEvent, Patch, Picture, Suppression, SuppressionDelay, WindowState,
};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::shape::{self, SK};
use x11rb::protocol::xproto::{
    AtomEnum, ColormapAlloc, ConfigureWindowAux, ConnectionExt as _, CreateGCAux, CreateWindowAux, EventMask,
    Gcontext, ImageFormat, ImageOrder, MapState, PropMode, StackMode, VisualClass, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use super::connection::{XConnection, XError, XResult, text, unless_gone, x_window};
use super::stack::frames_of;
use super::{Display, arrange, caption, compositor, pointer, suppression, windows};
use crate::process::suspension::SuspendGuard;

const NAME: &str = "deskhand frame";
const PRIMARY_BUTTON: u8 = 1;

impl Display {
    pub(crate) fn overlay(&self) -> Result<Box<dyn Overlay>> {
        if self.has.xwayland {
            return Err(ErrorType::PatternNotSupported.because("A Wayland desktop cannot show the frame."));
        }
        let conn = Arc::new(XConnection::connect(&self.address)?);
        Ok(Box::new(ShapedWindow::open(conn, self.name().to_owned()).map_err(|error| error.on(self.name()))?))
    }
}

struct ShapedWindow {
    conn: Arc<XConnection>,
    display: String,
    window: Window,
    depth: u8,
    context: Gcontext,
    mode: DisplayMode,
    /// `None` while the frame is hidden.
    bounds: Option<Rect>,
    shape: Vec<Rect>,
    drag_areas: Vec<Rect>,
    followed: Option<Window>,
    keeps_covered_pixels: bool,
    delay: SuppressionDelay,
    suppressed: Suppression,
}

impl ShapedWindow {
    fn open(conn: Arc<XConnection>, display: String) -> XResult<Self> {
        let screen = conn.setup().roots.iter().find(|screen| screen.root == conn.root);
        let visuals = (screen.iter().flat_map(|screen| &screen.allowed_depths))
            .flat_map(|group| group.visuals.iter().map(|visual| (group.depth, visual)))
            .filter(|(depth, visual)| {
                matches!(depth, 24 | 32)
                    && visual.class == VisualClass::TRUE_COLOR
                    && visual.red_mask == 0xff_0000
            });
        let has_shapes = conn.extension_information(shape::X11_EXTENSION_NAME)?.is_some();
        let Some((depth, visual)) = visuals.min_by_key(|&(depth, _)| depth != 32).filter(|_| has_shapes)
        else {
            let message = "This X server cannot show the frame: it lacks true colour or the SHAPE extension.";
            return Err(ErrorType::PatternNotSupported.because(message).into());
        };
        let (visual, root) = (visual.visual_id, conn.root);
        let (window, colours, context) = (conn.generate_id()?, conn.generate_id()?, conn.generate_id()?);
        conn.create_colormap(ColormapAlloc::NONE, colours, root, visual)?;
        let buttons = EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE | EventMask::BUTTON1_MOTION;
        let options = CreateWindowAux::new()
            .override_redirect(1)
            .backing_pixel(suppression::FRAME_MARK)
            .colormap(colours)
            .border_pixel(0)
            .event_mask(buttons | EventMask::EXPOSURE | EventMask::SUBSTRUCTURE_NOTIFY);
        conn.create_window(depth, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_OUTPUT, visual, &options)?
            .check()?;
        conn.create_gc(context, window, &CreateGCAux::new())?;
        for (name, text) in [(AtomEnum::WM_NAME, NAME), (AtomEnum::WM_CLASS, "deskhand\0deskhand\0")] {
            conn.change_property8(PropMode::REPLACE, window, name, AtomEnum::STRING, text.as_bytes())?;
        }
        // A compositor's shadow would cover the frame's hole too. Drag-and-drop windows get no shadow.
        let atoms = &conn.atoms;
        let kind = [atoms._NET_WM_WINDOW_TYPE_DND];
        conn.change_property32(PropMode::REPLACE, window, atoms._NET_WM_WINDOW_TYPE, AtomEnum::ATOM, &kind)?;
        conn.change_property32(PropMode::REPLACE, window, atoms._COMPTON_SHADOW, AtomEnum::CARDINAL, &[0])?;

        conn.listen(root, EventMask::SUBSTRUCTURE_NOTIFY)?;
        compositor::watch(&conn)?;
        Ok(Self {
            mode: display_mode(&conn, depth)?,
            conn,
            display,
            window,
            depth,
            context,
            bounds: None,
            shape: Vec::new(),
            drag_areas: Vec::new(),
            followed: None,
            keeps_covered_pixels: false,
            delay: SuppressionDelay::default(),
            suppressed: Suppression::default(),
        })
    }

    fn finish<T>(&self, outcome: XResult<T>) -> Result<T> {
        let flushed = outcome.and_then(|value| self.conn.flush().map(|()| value).map_err(XError::from));
        flushed.map_err(|error| error.on(&self.display))
    }

    fn place(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> XResult<()> {
        let before = self.bounds.replace(bounds);
        self.keep_covered_pixels(!self.mode.blends)?;
        let mut change = self.restacking(above)?;
        if before != Some(bounds) {
            let [width, height] = [bounds.width, bounds.height].map(|length| length.max(1).unsigned_abs());
            change = change.x(bounds.x).y(bounds.y).width(width).height(height);
        }
        if before != Some(bounds) || change.stack_mode.is_some() {
            self.conn.configure_window(self.window, &change)?;
        }
        if let Some(picture) = picture.filter(|it| it.shape != self.shape || it.drag_areas != self.drag_areas)
        {
            (self.shape, self.drag_areas) = (picture.shape.clone(), picture.drag_areas.clone());
            let drag_areas =
                self.drag_areas.iter().flat_map(|grip| [grip.x, grip.y, grip.width, grip.height]);
            let (name, drag_areas): (_, Vec<_>) =
                (self.conn.atoms._DESKHAND_GRIPS, drag_areas.map(i32::cast_unsigned).collect());
            self.conn.change_property32(
                PropMode::REPLACE,
                self.window,
                name,
                AtomEnum::CARDINAL,
                &drag_areas,
            )?;
            self.reshape()?;
        }
        if before.is_none() {
            self.conn.map_window(self.window)?;
        }
        picture.map_or(Ok(()), |picture| self.paint(&picture.patches))
    }

    /// Requests nothing if the order is already right, because restacking would trigger another event. A frame that
    /// follows no window stays under menus and lock screens.
    fn restacking(&self, above: Option<WindowId>) -> XResult<ConfigureWindowAux> {
        let mut stack = suppression::children_of_root(&self.conn)?;
        stack.retain(|(window, it)| {
            *window == self.window || (it.map_state == MapState::VIEWABLE && !suppression::is_frame(it))
        });
        let base = match above {
            Some(id) => frames_of(&self.conn, &[x_window(id)?])?[0],
            None => stack.iter().rfind(|(_, it)| !it.override_redirect).map(|&(window, _)| window),
        };
        let is_in_place = stack.windows(2).any(|pair| Some(pair[0].0) == base && pair[1].0 == self.window);
        Ok(match base.filter(|base| !is_in_place && stack.iter().any(|(window, _)| window == base)) {
            Some(base) => ConfigureWindowAux::new().sibling(base).stack_mode(StackMode::ABOVE),
            None => ConfigureWindowAux::new(),
        })
    }

    /// With no compositor, the server forgets what the frame covers. Applications would have to paint it again
    /// whenever the frame moves, and a screenshot could not tell when they have.
    fn keep_covered_pixels(&mut self, keeps: bool) -> XResult<()> {
        if std::mem::replace(&mut self.keeps_covered_pixels, keeps) != keeps {
            compositor::keep_covered_pixels(&self.conn, keeps)?;
        }
        Ok(())
    }

    fn paint(&self, patches: &[Patch]) -> XResult<()> {
        for Patch { area, pixels } in patches {
            let mut pixels = pixels.clone();
            if self.conn.setup().image_byte_order == ImageOrder::MSB_FIRST {
                pixels.iter_mut().for_each(|pixel| pixel.reverse());
            }
            let (x, y, width, height) = (area.x as i16, area.y as i16, area.width as u16, area.height as u16);
            let (format, data) = (ImageFormat::Z_PIXMAP, pixels.as_flattened());
            self.conn.put_image(
                format,
                self.window,
                self.context,
                width,
                height,
                x,
                y,
                0,
                self.depth,
                data,
            )?;
        }
        Ok(())
    }

    /// The suppression that the current leases require, combined with `also` from leases that have already ended.
    fn required(&mut self, also: Suppression) -> XResult<Suppression> {
        let mut asked = also;
        for lease in self.conn.query_tree(self.window)?.reply()?.children {
            if let Some(size) = unless_gone(self.conn.get_geometry(lease)?)? {
                suppression::note_lease(&mut asked, size.width);
            }
        }
        let (at, bounds) = (pointer::position(&self.conn)?, self.bounds.unwrap_or_default());
        let is_on_it = self.drag_areas.iter().any(|grip| grip.moved_by(bounds.x, bounds.y).contains(at));
        Ok(self.delay.update(asked, is_on_it.then_some(at), Instant::now()))
    }

    fn reshape(&mut self) -> XResult<()> {
        // Grab the server, so that no lease appears between reading the leases and setting the shapes.
        let _suspension = SuspendGuard::begin();
        self.conn.grab_server()?;
        let outcome = self.required(Suppression::default()).and_then(|required| {
            self.suppressed = required;
            let shape = if required.from_capture { &[] } else { &self.shape[..] };
            let drag_areas = if required.from_pointer { &[] } else { &self.drag_areas[..] };
            suppression::set_shape(&self.conn, self.window, SK::BOUNDING, shape)?;
            suppression::set_shape(&self.conn, self.window, SK::INPUT, drag_areas)
        });
        self.conn.ungrab_server()?;
        self.conn.flush()?;
        outcome
    }

    fn await_event(&mut self, time: Duration) -> XResult<Option<OverlayEvent>> {
        let is_suppressed = self.suppressed != Suppression::default();
        let event = self.conn.event_within(if is_suppressed {
            time.min(SuppressionDelay::INTERVAL)
        } else {
            time
        })?;
        let mut asked = Suppression::default();
        if let Some(Event::CreateNotify(lease)) = &event
            && lease.parent == self.window
        {
            suppression::note_lease(&mut asked, lease.width);
        }
        if (is_suppressed || asked != Suppression::default()) && self.required(asked)? != self.suppressed {
            self.reshape()?;
        }
        let point = |x: i16, y: i16| Point::new(x.into(), y.into());
        let about = |reporter: Window, window: Window| {
            (reporter != self.window && window != self.window).then_some(OverlayEvent::Windows)
        };
        Ok(match event {
            Some(Event::ButtonPress(it)) if it.detail == PRIMARY_BUTTON => {
                Some(OverlayEvent::Pressed(point(it.root_x, it.root_y)))
            }
            Some(Event::ButtonRelease(it)) if it.detail == PRIMARY_BUTTON => {
                Some(OverlayEvent::Released(point(it.root_x, it.root_y)))
            }
            Some(Event::MotionNotify(it)) => Some(OverlayEvent::Dragged(point(it.root_x, it.root_y))),
            Some(Event::Expose(_)) => Some(OverlayEvent::Invalidated),
            Some(Event::XfixesSelectionNotify(_)) => {
                self.mode = display_mode(&self.conn, self.depth)?;
                Some(OverlayEvent::Invalidated)
            }
            Some(Event::ConfigureNotify(it)) => about(it.event, it.window),
            Some(Event::MapNotify(it)) => about(it.event, it.window),
            Some(Event::UnmapNotify(it)) => about(it.event, it.window),
            Some(Event::DestroyNotify(it)) => about(it.event, it.window),
            Some(Event::PropertyNotify(it)) => {
                let atoms = &self.conn.atoms;
                let matters =
                    [atoms.WM_STATE, atoms._NET_WM_STATE, atoms._NET_FRAME_EXTENTS, atoms._GTK_FRAME_EXTENTS];
                matters.contains(&it.atom).then_some(OverlayEvent::Windows)
            }
            _ => None,
        })
    }

    fn window_state(&mut self, id: WindowId) -> XResult<WindowState> {
        let window = x_window(id)?;
        if self.followed != Some(window) {
            if let Some(former) = self.followed.replace(window) {
                self.conn.listen(former, EventMask::NO_EVENT)?;
            }
            self.conn.listen(window, EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE)?;
        }
        let Some(attributes) = unless_gone(self.conn.get_window_attributes(window)?)? else {
            return Ok(WindowState::Gone);
        };
        match windows::by_id(&self.conn, id) {
            Ok(found) if attributes.map_state == MapState::VIEWABLE && !found.minimized => {
                Ok(WindowState::Shown(found))
            }
            Err(lost @ XError::Lost(_)) => Err(lost),
            _ => Ok(WindowState::Hidden),
        }
    }
}

impl Overlay for ShapedWindow {
    fn display_mode(&self) -> DisplayMode {
        self.mode
    }

    fn show(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Result<()> {
        let outcome = self.place(bounds, above, picture);
        self.finish(outcome)
    }

    fn patch(&mut self, patches: &[Patch]) -> Result<()> {
        self.finish(self.paint(patches))
    }

    fn hide(&mut self) -> Result<()> {
        if self.bounds.take().is_none() {
            return Ok(());
        }
        let unmapped = self.conn.unmap_window(self.window).map(drop).map_err(XError::from);
        let outcome = unmapped.and_then(|()| self.keep_covered_pixels(false));
        self.finish(outcome)
    }

    fn next_event(&mut self, time: Duration) -> Result<Option<OverlayEvent>> {
        let outcome = self.await_event(time);
        self.finish(outcome)
    }

    fn waker(&self) -> Box<dyn Fn() + Send> {
        let conn = Arc::clone(&self.conn);
        Box::new(move || drop(conn.send_to_self(0)))
    }

    fn follow(&mut self, id: WindowId) -> Result<WindowState> {
        let outcome = self.window_state(id);
        self.finish(outcome)
    }

    fn caption(&self, window: &deskhand_backend::Window) -> Result<Caption> {
        self.finish(caption::measure(&self.conn, window))
    }

    fn move_window(&self, id: WindowId, to: Point) -> Result<()> {
        self.finish(arrange::place(&self.conn, x_window(id)?, to, None))
    }
}

impl Drop for ShapedWindow {
    fn drop(&mut self) {
        self.conn.shut_down();
    }
}

fn display_mode(conn: &XConnection, depth: u8) -> XResult<DisplayMode> {
    let resources = text(conn.property(conn.root, AtomEnum::RESOURCE_MANAGER)?)?.unwrap_or_default();
    let dpi = resources.lines().find_map(|line| line.strip_prefix("Xft.dpi:")?.trim().parse::<f32>().ok());
    Ok(DisplayMode {
        blends: depth == 32 && compositor::is_running(conn)?,
        scale: dpi.unwrap_or(96.0) / 96.0,
    })
}
