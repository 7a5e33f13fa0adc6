//! An application's own pixels in memory, for a front end that shows them live.

use deskhand_model::Result;
use deskhand_model::backend::Image;

use super::blanking::Viewer;
use super::picture::keep_only;
use crate::pipeline::{Attempt, Driver};
use crate::{Command, Engine, Request, Session, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Portrait {
    /// What is not the application's is transparent.
    pub image: Image,
    /// Another window hides a part, and the platform does not keep those pixels.
    pub is_covered: bool,
}

impl Engine {
    /// It passes the same guards as a screenshot. A target without a window is `window_not_found` at once.
    pub fn portrait(&self, target: &Target, session: &mut Session) -> Result<Portrait> {
        let command = Command::Screenshot { selector: None, path: Default::default(), annotate: false };
        let request = Request { timeout_ms: 0, ..Request::new(command, target.clone()) };
        self.inquire(&request, session, |job| job.aim(&[])?.portrait())
    }
}

impl Driver<'_> {
    fn portrait(&self) -> Attempt<Portrait> {
        let mut image = self.capture(self.area_of(None)?)?;
        let mut windows = self.backend.windows().list()?;
        let mut is_covered = self.warn_if_covered(image.area)?;
        if is_covered || windows.iter().filter(|window| self.owns(window)).count() > 1 {
            keep_only(&mut image, &windows, |window| self.owns(window), [0; 4]);
        }
        if is_covered {
            is_covered = false;
            windows.retain(|window| self.owns(window) && !window.minimized);
            for window in windows.iter().rev() {
                match self.backend.capture()?.kept_pixels(window.id, &self.progress) {
                    Ok(Some(kept)) => image.paste(&kept, kept.area),
                    // The window may have closed just now.
                    Ok(None) | Err(_) => is_covered = true,
                }
            }
            self.blank_secrets(&mut image, Viewer::Anyone)?;
        }
        Ok(Portrait { image, is_covered })
    }
}
