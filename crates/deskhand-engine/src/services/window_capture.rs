//! An application's own pixels in memory, for a front end that shows them live.

use deskhand_backend::Image;
use deskhand_base::Result;
use deskhand_protocol::{Request, Target, verbs};

use crate::look::picture::warn_if_covered;
use crate::pipeline::{
    Attempt, Driver, Engine, Session, Viewer, area_of, blank_secrets, capture_screen, keep_only,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WindowCapture {
    /// What is not the application's is transparent.
    pub image: Image,
    /// Another window hides a part, and the platform does not keep those pixels.
    pub is_covered: bool,
}

impl Engine {
    /// Passes the same guards as a screenshot. A target without a window fails at once with `window_not_found`.
    pub fn capture_window(&self, target: &Target, session: &mut Session) -> Result<WindowCapture> {
        let command = verbs::Screenshot::default();
        let request = Request { timeout_ms: 0, ..Request::new(command, target.clone()) };
        self.run_service(&request, session, |job| capture_application(&job.find_app(&[])?))
    }
}

fn capture_application(driver: &Driver<'_>) -> Attempt<WindowCapture> {
    let mut image = capture_screen(driver.job, area_of(driver, None)?)?;
    let mut windows = driver.job.backend.windows().list()?;
    let mut is_covered = warn_if_covered(driver, image.area)?;
    if is_covered || windows.iter().filter(|window| driver.owns(window)).count() > 1 {
        keep_only(&mut image, &windows, |window| driver.owns(window), [0; 4]);
    }
    if is_covered {
        is_covered = false;
        windows.retain(|window| driver.owns(window) && !window.minimized);
        for window in windows.iter().rev() {
            match driver.job.backend.capture()?.offscreen_pixels(window.id, driver.progress) {
                Ok(Some(kept)) => image.paste(&kept, kept.area),
                // The window may have closed just now.
                Ok(None) | Err(_) => is_covered = true,
            }
        }
        blank_secrets(driver.job, &mut image, Viewer::Anyone)?;
    }
    Ok(WindowCapture { image, is_covered })
}
