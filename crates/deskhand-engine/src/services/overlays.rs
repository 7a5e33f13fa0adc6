//! The snap frame's window and the key filter's hook, behind the guards. They are handles instead of commands, because
//! they last for as long as a window is attached.

use std::time::Duration;

use deskhand_backend::{
    Caption, DisplayMode, KeyHook, Monitor, Overlay, OverlayEvent, Patch, Picture, Progress, StrokeHandler,
    Window, WindowState,
};
use deskhand_base::limits::KEY_REPLACEMENT_CHARS;
use deskhand_base::{Point, Rect, Result};
use deskhand_protocol::{Request, Target, verbs};
use deskhand_tree::WindowId;

use crate::config::Home;
use crate::guard::kill_switch;
use crate::pipeline::{Engine, Session};

/// The frame's window. It reads and moves only windows on the allowlist, and moves none while the kill switch is set.
pub struct FrameWindow<'e> {
    engine: &'e Engine,
    session: Session,
    overlay: Box<dyn Overlay>,
    /// The window that passed the allowlist last. A drag would otherwise read the config for each pixel.
    admitted: Option<WindowId>,
}

impl Engine {
    /// The frame starts hidden, and belongs to the calling thread.
    pub fn open_frame(&self, session: Session) -> Result<FrameWindow<'_>> {
        Ok(FrameWindow { engine: self, session, overlay: self.backend.overlay()?, admitted: None })
    }

    /// Lets `handler` replace a person's keys in a window on the allowlist, except while the kill switch is set.
    /// A replacement is printable text of a limited length, so it can press no Enter and no Tab.
    pub fn filter_keys(
        &self,
        window: WindowId,
        mut handler: StrokeHandler,
        session: &mut Session,
    ) -> Result<Box<dyn KeyHook>> {
        self.admit(window, session)?;
        let home = Home::of(&session.caller);
        let guarded = move |stroke| {
            kill_switch::check(&home).ok()?;
            Some(handler(stroke)?.chars().filter(|c| !c.is_control()).take(KEY_REPLACEMENT_CHARS).collect())
        };
        self.backend.hook_keys(window, Box::new(guarded))
    }

    /// Checks the window against the guards like a verb's target, without contacting its application.
    fn admit(&self, window: WindowId, session: &mut Session) -> Result<()> {
        let request = Request::new(verbs::Windows {}, Target { window: Some(window), ..Target::default() });
        self.run_service(&request, session, |job| job.find_app_once(&request.target).map(drop))
    }
}

impl FrameWindow<'_> {
    pub fn display_mode(&self) -> DisplayMode {
        self.overlay.display_mode()
    }

    /// Shows the frame directly above a window, or else above all. A new size needs a new `picture`.
    pub fn show(&mut self, bounds: Rect, above: Option<WindowId>, picture: Option<&Picture>) -> Result<()> {
        self.overlay.show(bounds, above, picture)
    }

    pub fn patch(&mut self, patches: &[Patch]) -> Result<()> {
        self.overlay.patch(patches)
    }

    pub fn hide(&mut self) -> Result<()> {
        self.overlay.hide()
    }

    /// Sleeps until something happens, for at most `time`.
    pub fn next_event(&mut self, time: Duration) -> Result<Option<OverlayEvent>> {
        self.overlay.next_event(time)
    }

    /// Ends a sleep in `next_event`, from any thread.
    pub fn waker(&self) -> Box<dyn Fn() + Send> {
        self.overlay.waker()
    }

    pub fn monitors(&self) -> Result<Vec<Monitor>> {
        self.engine.backend.windows().monitors()
    }

    /// Every window, topmost first, with nothing but its place and kind. Those outside the allowlist are among
    /// them, or a frame that is dropped on one would snap to what lies under it.
    pub fn outlines(&self) -> Result<Vec<Window>> {
        let outline = |Window { id, kind, bounds, minimized, .. }| Window {
            id,
            kind,
            bounds,
            minimized,
            ..Window::default()
        };
        Ok(self.engine.backend.windows().list()?.into_iter().map(outline).collect())
    }

    /// A window's bounds and title bar, while it is on the screen. From now on its changes are events.
    pub fn follow(&mut self, id: WindowId) -> Result<Option<(Rect, Caption)>> {
        self.admit(id)?;
        match self.overlay.follow(id)? {
            WindowState::Shown(window) => Ok(Some((window.bounds, self.overlay.caption(&window)?))),
            WindowState::Hidden | WindowState::Gone => Ok(None),
        }
    }

    /// Asks for a window's top left corner to be there, and does not wait.
    pub fn move_window(&mut self, id: WindowId, to: Point) -> Result<()> {
        self.before_effect(id)?;
        self.overlay.move_window(id, to)
    }

    /// Asks for a window to be raised and focused, and does not wait.
    pub fn activate(&mut self, id: WindowId) -> Result<()> {
        self.before_effect(id)?;
        let progress = Progress::new(Duration::ZERO, self.session.cancel.clone());
        self.engine.backend.windows().activate(id, &progress)
    }

    fn before_effect(&mut self, id: WindowId) -> Result<()> {
        self.admit(id)?;
        kill_switch::check(&Home::of(&self.session.caller))
    }

    fn admit(&mut self, id: WindowId) -> Result<()> {
        if self.admitted != Some(id) {
            self.engine.admit(id, &mut self.session)?;
            self.admitted = Some(id);
        }
        Ok(())
    }
}
