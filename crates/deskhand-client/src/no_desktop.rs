//! Stands in for a desktop that could not be reached, so that an engine can still serve web pages.

use std::path::PathBuf;
use std::sync::Arc;

use deskhand_backend::{
    About, Accessibility, Backend, Capture, ChangeSink, Input, Launch, Launched, Monitor, Process, Processes,
    Progress, Window, Windows,
};
use deskhand_base::{Error, Point, Result};
use deskhand_os::Caller;
use deskhand_tree::WindowId;

/// Everything fails with the reason that there is no desktop.
pub struct NoDesktop(pub Error);

impl NoDesktop {
    fn fail<T>(&self) -> Result<T> {
        Err(self.0.clone())
    }
}

impl Backend for NoDesktop {
    fn about(&self) -> About {
        About { os_version: std::env::consts::OS.to_owned(), ..About::default() }
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn processes(&self) -> &dyn Processes {
        self
    }

    fn input(&self) -> Result<&dyn Input> {
        self.fail()
    }

    fn capture(&self) -> Result<&dyn Capture> {
        self.fail()
    }

    fn attach(&self, _: u32, _: ChangeSink, _: &Progress) -> Result<Arc<dyn Accessibility>> {
        self.fail()
    }
}

impl Windows for NoDesktop {
    fn list(&self) -> Result<Vec<Window>> {
        self.fail()
    }

    fn at(&self, _: Point) -> Result<Option<Window>> {
        self.fail()
    }

    fn focused(&self) -> Result<Option<Window>> {
        self.fail()
    }

    fn activate(&self, _: WindowId, _: &Progress) -> Result<()> {
        self.fail()
    }

    fn close(&self, _: WindowId, _: &Progress) -> Result<()> {
        self.fail()
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        self.fail()
    }
}

impl Processes for NoDesktop {
    fn list(&self) -> Result<Vec<Process>> {
        self.fail()
    }

    fn get(&self, _: u32) -> Option<Process> {
        None
    }

    fn locate(&self, _: &str, _: &Caller) -> Result<PathBuf> {
        self.fail()
    }

    fn launch(&self, _: &Launch<'_>) -> Result<Box<dyn Launched>> {
        self.fail()
    }

    fn url_opener(&self) -> (String, Vec<String>) {
        Default::default()
    }
}
