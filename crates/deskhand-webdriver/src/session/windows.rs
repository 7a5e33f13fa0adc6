//! Window handles, places and pictures.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::Window;
use deskhand_base::{Point, Rect};
use deskhand_protocol::{Target, verbs};
use deskhand_tree::WindowId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use super::elements::Handle;
use crate::error::{INVALID_ARGUMENT, NO_SUCH_WINDOW, Result, UNKNOWN_ERROR, read};

/// A text is hexadecimal, with or without `0x`.
pub fn handle_from(value: &Value) -> Option<WindowId> {
    let hexadecimal =
        || u64::from_str_radix(value.as_str()?.trim().to_lowercase().trim_start_matches("0x"), 16).ok();
    value.as_u64().or_else(hexadecimal).map(WindowId)
}

fn handle_of(window: &Window) -> Value {
    format!("0x{:08X}", window.id.0).into()
}

pub fn rect_json(Rect { x, y, width, height }: Rect) -> Value {
    json!({"x": x, "y": y, "width": width, "height": height})
}

impl Session {
    /// The main windows and dialogs of its application, or of the desktop, topmost first.
    pub(super) fn windows(&mut self) -> Result<Vec<Window>> {
        let listed = match self.look(verbs::Windows {}, self.application()) {
            Err(failure) if failure.is(NO_SUCH_WINDOW) => Vec::new(),
            listed => listed?.windows,
        };
        Ok(listed.into_iter().map(|info| info.window).filter(Window::is_top_level).collect())
    }

    /// `None` for the desktop.
    pub(super) fn current_window(&mut self) -> Result<Option<Window>> {
        let Some(id) = self.window else { return Ok(None) };
        let window = self.windows()?.into_iter().find(|window| window.id == id);
        if window.is_none() {
            self.connection.engine.check_applications(&mut self.engine_session)?;
        }
        window.map(Some).ok_or_else(|| {
            NO_SUCH_WINDOW.because("The current window has closed. Switch to another of the window handles.")
        })
    }

    fn own_window(&mut self) -> Result<(Window, Target)> {
        let window = self
            .current_window()?
            .ok_or_else(|| NO_SUCH_WINDOW.because("The desktop is no window. Switch to one first."))?;
        let target = Target { window: Some(window.id), ..Target::default() };
        Ok((window, target))
    }

    /// Where coordinates count from: the current window's top left corner, or the desktop's.
    pub(super) fn origin(&mut self) -> Result<Point> {
        Ok(self
            .current_window()?
            .map_or(Point::new(0, 0), |window| Point::new(window.bounds.x, window.bounds.y)))
    }

    pub(super) fn window_handle(&mut self) -> Result<Value> {
        Ok(self.current_window()?.as_ref().map_or_else(|| "0x00000000".into(), handle_of))
    }

    pub(super) fn window_handles(&mut self) -> Result<Value> {
        Ok(self.windows()?.iter().map(handle_of).collect())
    }

    pub(super) fn switch_window(&mut self, body: &Value) -> Result<()> {
        let given = body
            .get("handle")
            .filter(|handle| handle.is_string())
            .ok_or_else(|| INVALID_ARGUMENT.because("Give the window as \"handle\"."))?;
        let windows = self.windows()?;
        let window = windows
            .iter()
            .find(|window| Some(window.id) == handle_from(given))
            .or_else(|| windows.iter().find(|window| window.title == *given));
        let id =
            window.ok_or_else(|| NO_SUCH_WINDOW.because(format!("The session has no window {given}.")))?.id;
        self.act(verbs::Activate {}, Target { window: Some(id), ..Target::default() })?;
        self.window = Some(id);
        Ok(())
    }

    /// A window that asks something first stays, with its prompt among the handles.
    pub(super) fn close_window(&mut self) -> Result<Value> {
        let ((_, target), before) = (self.own_window()?, self.windows()?);
        if let Err(failure) = self.act(verbs::Close {}, target)
            && self.windows()?.iter().all(|now| before.iter().any(|earlier| earlier.id == now.id))
        {
            return Err(failure);
        }
        self.window_handles()
    }

    pub(super) fn window_rect(&mut self) -> Result<Value> {
        Ok(rect_json(self.own_window()?.0.bounds))
    }

    pub(super) fn set_window_rect(&mut self, body: &Value) -> Result<Value> {
        #[derive(Deserialize)]
        struct Wanted {
            x: Option<i32>,
            y: Option<i32>,
            width: Option<u16>,
            height: Option<u16>,
        }
        let (Wanted { x, y, width, height }, now) = (read(body)?, self.own_window()?.0.bounds);
        let size = (width.map_or(now.width, i32::from), height.map_or(now.height, i32::from));
        let bounds = format!("{},{},{},{}", x.unwrap_or(now.x), y.unwrap_or(now.y), size.0, size.1);
        self.arrange(verbs::Arrange { bounds: Some(bounds), ..Default::default() })
    }

    pub(super) fn arrange(&mut self, verb: verbs::Arrange) -> Result<Value> {
        let (_, target) = self.own_window()?;
        self.act(verb, target)?;
        self.window_rect()
    }

    /// A PNG in Base64: of the element, or else of the current window or the desktop.
    pub(super) fn screenshot(&mut self, element: Option<Handle>) -> Result<Value> {
        let failed = |error: std::io::Error| {
            UNKNOWN_ERROR.because(format!("The picture has no temporary file: {error}."))
        };
        let folder = tempfile::tempdir().map_err(failed)?;
        let element = element.filter(|element| !element.is_desktop());
        let shot = verbs::Screenshot {
            selector: element.map(Handle::selector),
            output: folder.path().join("picture.png"),
            ..Default::default()
        };
        let target = element.map_or(Target { window: self.window, ..Target::default() }, Handle::target);
        Ok(BASE64_STANDARD.encode(std::fs::read(self.look(shot, target)?.path).map_err(failed)?).into())
    }
}
