//! The snap frame's window: shaped, and shown past the window manager.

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

use super::link::{Exchange, Fault, Link, text, unless_gone, x_window};
use super::stack::frames_of;
use super::{Display, aside, caption, compositor, pointer, windows};
use crate::suspension::Deferred;

const NAME: &str = "deskhand frame";
const PRIMARY_BUTTON: u8 = 1;

impl Display {
    pub(crate) fn overlay(&self) -> Result<Box<dyn Overlay>> {
        if self.has.xwayland {
            return Err(ErrorType::PatternNotSupported.because("A Wayland desktop cannot show the frame."));
        }
        let link = Arc::new(Link::connect(&self.address)?);
        Ok(Box::new(Shaped::open(link, self.name().to_owned()).map_err(|fault| fault.on(self.name()))?))
    }
}

struct Shaped {
    link: Arc<Link>,
    display: String,
    window: Window,
    depth: u8,
    context: Gcontext,
    medium: DisplayMode,
    /// `None` while it is hidden.
    bounds: Option<Rect>,
    shape: Vec<Rect>,
    grips: Vec<Rect>,
    followed: Option<Window>,
    keeps_covered_pixels: bool,
    lingering: SuppressionDelay,
    aside: Suppression,
}

impl Shaped {
    fn open(link: Arc<Link>, display: String) -> Exchange<Self> {
        let screen = link.setup().roots.iter().find(|screen| screen.root == link.root);
        let visuals = (screen.iter().flat_map(|screen| &screen.allowed_depths))
            .flat_map(|group| group.visuals.iter().map(|visual| (group.depth, visual)))
            .filter(|(depth, visual)| {
                matches!(depth, 24 | 32)
                    && visual.class == VisualClass::TRUE_COLOR
                    && visual.red_mask == 0xff_0000
            });
        let has_shapes = link.extension_information(shape::X11_EXTENSION_NAME)?.is_some();
        let Some((depth, visual)) = visuals.min_by_key(|&(depth, _)| depth != 32).filter(|_| has_shapes)
        else {
            let message = "This X server cannot show the frame: it lacks true colour or the SHAPE extension.";
            return Err(ErrorType::PatternNotSupported.because(message).into());
        };
        let (visual, root) = (visual.visual_id, link.root);
        let (window, colours, context) = (link.generate_id()?, link.generate_id()?, link.generate_id()?);
        link.create_colormap(ColormapAlloc::NONE, colours, root, visual)?;
        let buttons = EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE | EventMask::BUTTON1_MOTION;
        let options = CreateWindowAux::new()
            .override_redirect(1)
            .backing_pixel(aside::FRAME_MARK)
            .colormap(colours)
            .border_pixel(0)
            .event_mask(buttons | EventMask::EXPOSURE | EventMask::SUBSTRUCTURE_NOTIFY);
        link.create_window(depth, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_OUTPUT, visual, &options)?
            .check()?;
        link.create_gc(context, window, &CreateGCAux::new())?;
        link.change_property8(
            PropMode::REPLACE,
            window,
            AtomEnum::WM_NAME,
            AtomEnum::STRING,
            NAME.as_bytes(),
        )?;
        let class = b"deskhand\0deskhand\0";
        link.change_property8(PropMode::REPLACE, window, AtomEnum::WM_CLASS, AtomEnum::STRING, class)?;
        // Compositors would shade the hole too. They give no shadow to what is being dragged.
        let atoms = &link.atoms;
        let kind = [atoms._NET_WM_WINDOW_TYPE_DND];
        link.change_property32(PropMode::REPLACE, window, atoms._NET_WM_WINDOW_TYPE, AtomEnum::ATOM, &kind)?;
        link.change_property32(PropMode::REPLACE, window, atoms._COMPTON_SHADOW, AtomEnum::CARDINAL, &[0])?;

        link.listen(root, EventMask::SUBSTRUCTURE_NOTIFY)?;
        compositor::watch(&link)?;
        Ok(Self {
            medium: medium(&link, depth)?,
            link,
            display,
            window,
            depth,
            context,
            bounds: None,
            shape: Vec::new(),
            grips: Vec::new(),
            followed: None,
            keeps_covered_pixels: false,
            lingering: SuppressionDelay::default(),
            aside: Suppression::default(),
        })
    }

    fn told<T>(&self, outcome: Exchange<T>) -> Result<T> {
        let flushed = outcome.and_then(|value| self.link.flush().map(|()| value).map_err(Fault::from));
        flushed.map_err(|fault| fault.on(&self.display))
    }

    fn place(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Exchange<()> {
        let before = self.bounds.replace(bounds);
        self.keep_covered_pixels(!self.medium.blends)?;
        let mut change = self.restacking(above)?;
        if before != Some(bounds) {
            let [width, height] = [bounds.width, bounds.height].map(|length| length.max(1).unsigned_abs());
            change = change.x(bounds.x).y(bounds.y).width(width).height(height);
        }
        if before != Some(bounds) || change.stack_mode.is_some() {
            self.link.configure_window(self.window, &change)?;
        }
        if let Some(picture) = picture.filter(|it| it.shape != self.shape || it.grips != self.grips) {
            (self.shape, self.grips) = (picture.shape.clone(), picture.grips.clone());
            let grips = self.grips.iter().flat_map(|grip| [grip.x, grip.y, grip.width, grip.height]);
            let (name, grips): (_, Vec<_>) =
                (self.link.atoms._DESKHAND_GRIPS, grips.map(i32::cast_unsigned).collect());
            self.link.change_property32(PropMode::REPLACE, self.window, name, AtomEnum::CARDINAL, &grips)?;
            self.reshape()?;
        }
        if before.is_none() {
            self.link.map_window(self.window)?;
        }
        picture.map_or(Ok(()), |picture| self.paint(&picture.patches))
    }

    /// Asks for nothing while it stands right, or its own move would wake it again. A free frame stays under menus
    /// and lock screens.
    fn restacking(&self, above: Option<WindowId>) -> Exchange<ConfigureWindowAux> {
        let mut stack = aside::children_of_root(&self.link)?;
        stack.retain(|(window, it)| {
            *window == self.window || (it.map_state == MapState::VIEWABLE && !aside::is_frame(it))
        });
        let base = match above {
            Some(id) => frames_of(&self.link, &[x_window(id)?])?[0],
            None => stack.iter().rfind(|(_, it)| !it.override_redirect).map(|&(window, _)| window),
        };
        let stands_right = stack.windows(2).any(|pair| Some(pair[0].0) == base && pair[1].0 == self.window);
        Ok(match base.filter(|base| !stands_right && stack.iter().any(|(window, _)| window == base)) {
            Some(base) => ConfigureWindowAux::new().sibling(base).stack_mode(StackMode::ABOVE),
            None => ConfigureWindowAux::new(),
        })
    }

    /// With no compositor, the server forgets what the frame covers. Applications would have to paint it again
    /// whenever the frame moves, and a screenshot could not tell when they have.
    fn keep_covered_pixels(&mut self, keeps: bool) -> Exchange<()> {
        if std::mem::replace(&mut self.keeps_covered_pixels, keeps) != keeps {
            compositor::keep_covered_pixels(&self.link, keeps)?;
        }
        Ok(())
    }

    fn paint(&self, patches: &[Patch]) -> Exchange<()> {
        for Patch { area, pixels } in patches {
            let mut pixels = pixels.clone();
            if self.link.setup().image_byte_order == ImageOrder::MSB_FIRST {
                pixels.iter_mut().for_each(|pixel| pixel.reverse());
            }
            let (x, y, width, height) = (area.x as i16, area.y as i16, area.width as u16, area.height as u16);
            let (format, data) = (ImageFormat::Z_PIXMAP, pixels.as_flattened());
            self.link.put_image(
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

    /// What the leases ask for, with those that are `also` known to have come and gone.
    fn owed(&mut self, also: Suppression) -> Exchange<Suppression> {
        let mut asked = also;
        for lease in self.link.query_tree(self.window)?.reply()?.children {
            if let Some(size) = unless_gone(self.link.get_geometry(lease)?)? {
                aside::note_lease(&mut asked, size.width);
            }
        }
        let (at, bounds) = (pointer::position(&self.link)?, self.bounds.unwrap_or_default());
        let is_on_it = self.grips.iter().any(|grip| grip.moved_by(bounds.x, bounds.y).contains(at));
        Ok(self.lingering.update(asked, is_on_it.then_some(at), Instant::now()))
    }

    fn reshape(&mut self) -> Exchange<()> {
        // No lease may come between the look at them and the new shapes.
        let _suspension = Deferred::begin();
        self.link.grab_server()?;
        let outcome = self.owed(Suppression::default()).and_then(|owed| {
            self.aside = owed;
            let (shape, grips) = (&self.shape[..], &self.grips[..]);
            aside::set_shape(
                &self.link,
                self.window,
                SK::BOUNDING,
                if owed.from_capture { &[] } else { shape },
            )?;
            aside::set_shape(&self.link, self.window, SK::INPUT, if owed.from_pointer { &[] } else { grips })
        });
        self.link.ungrab_server()?;
        self.link.flush()?;
        outcome
    }

    fn await_event(&mut self, time: Duration) -> Exchange<Option<OverlayEvent>> {
        let is_aside = self.aside != Suppression::default();
        let event =
            self.link.event_within(if is_aside { time.min(SuppressionDelay::INTERVAL) } else { time })?;
        let mut asked = Suppression::default();
        if let Some(Event::CreateNotify(lease)) = &event
            && lease.parent == self.window
        {
            aside::note_lease(&mut asked, lease.width);
        }
        if (is_aside || asked != Suppression::default()) && self.owed(asked)? != self.aside {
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
                self.medium = medium(&self.link, self.depth)?;
                Some(OverlayEvent::Invalidated)
            }
            Some(Event::ConfigureNotify(it)) => about(it.event, it.window),
            Some(Event::MapNotify(it)) => about(it.event, it.window),
            Some(Event::UnmapNotify(it)) => about(it.event, it.window),
            Some(Event::DestroyNotify(it)) => about(it.event, it.window),
            Some(Event::PropertyNotify(it)) => {
                let atoms = &self.link.atoms;
                let matters =
                    [atoms.WM_STATE, atoms._NET_WM_STATE, atoms._NET_FRAME_EXTENTS, atoms._GTK_FRAME_EXTENTS];
                matters.contains(&it.atom).then_some(OverlayEvent::Windows)
            }
            _ => None,
        })
    }

    fn sight(&mut self, id: WindowId) -> Exchange<WindowState> {
        let window = x_window(id)?;
        if self.followed != Some(window) {
            if let Some(former) = self.followed.replace(window) {
                self.link.listen(former, EventMask::NO_EVENT)?;
            }
            self.link.listen(window, EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE)?;
        }
        let Some(attributes) = unless_gone(self.link.get_window_attributes(window)?)? else {
            return Ok(WindowState::Gone);
        };
        match windows::by_id(&self.link, id) {
            Ok(found) if attributes.map_state == MapState::VIEWABLE && !found.minimized => {
                Ok(WindowState::Shown(found))
            }
            Err(lost @ Fault::Lost(_)) => Err(lost),
            _ => Ok(WindowState::Unseen),
        }
    }
}

impl Overlay for Shaped {
    fn medium(&self) -> DisplayMode {
        self.medium
    }

    fn show(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Result<()> {
        let outcome = self.place(bounds, above, picture);
        self.told(outcome)
    }

    fn patch(&mut self, patches: &[Patch]) -> Result<()> {
        self.told(self.paint(patches))
    }

    fn hide(&mut self) -> Result<()> {
        if self.bounds.take().is_none() {
            return Ok(());
        }
        let unmapped = self.link.unmap_window(self.window).map(drop).map_err(Fault::from);
        let outcome = unmapped.and_then(|()| self.keep_covered_pixels(false));
        self.told(outcome)
    }

    fn next_event(&mut self, time: Duration) -> Result<Option<OverlayEvent>> {
        let outcome = self.await_event(time);
        self.told(outcome)
    }

    fn waker(&self) -> Box<dyn Fn() + Send> {
        let link = Arc::clone(&self.link);
        Box::new(move || drop(link.tell_itself(0)))
    }

    fn follow(&mut self, id: WindowId) -> Result<WindowState> {
        let outcome = self.sight(id);
        self.told(outcome)
    }

    fn caption(&self, window: &deskhand_backend::Window) -> Result<Caption> {
        self.told(caption::measure(&self.link, window))
    }

    fn move_window(&self, id: WindowId, to: Point) -> Result<()> {
        self.told(windows::move_to(&self.link, x_window(id)?, to))
    }
}

impl Drop for Shaped {
    fn drop(&mut self) {
        self.link.hang_up();
    }
}

fn medium(link: &Link, depth: u8) -> Exchange<DisplayMode> {
    let resources = text(link.property(link.root, AtomEnum::RESOURCE_MANAGER)?)?.unwrap_or_default();
    let dpi = resources.lines().find_map(|line| line.strip_prefix("Xft.dpi:")?.trim().parse::<f32>().ok());
    Ok(DisplayMode {
        blends: depth == 32 && compositor::is_running(link)?,
        scale: dpi.unwrap_or(96.0) / 96.0,
    })
}
