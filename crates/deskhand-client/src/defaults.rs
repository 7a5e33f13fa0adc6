//! The options of the command line that hold for each request of a front end.

use deskhand_protocol::{Command, Request, RouteChoice, Surface, Target};

use crate::Setup;

#[derive(Clone)]
pub struct Defaults {
    pub setup: Setup,
    pub surface: Surface,
    pub target: Target,
    pub timeout_ms: Option<u64>,
    pub route: RouteChoice,
    pub dry_run: bool,
}

impl Defaults {
    pub fn request(&self, command: impl Into<Command>) -> Request {
        let usual = Request::new(command, self.target.clone());
        let timeout_ms = self.timeout_ms.unwrap_or(usual.timeout_ms);
        let browser = Some(self.setup.browser.clone());
        Request {
            timeout_ms,
            browser,
            surface: self.surface,
            route: self.route,
            dry_run: self.dry_run,
            ..usual
        }
    }
}
