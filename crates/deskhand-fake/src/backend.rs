//! The desktop: a stack of applications, each with one window, all in the same place.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use deskhand_backend::{
    About, Accessibility, Backend, Capture, ChangeSink, Exit, Input, Launch, Launched, Monitor, Process,
    ProcessWatch, Processes, Progress, Window, Windows,
};
use deskhand_base::{Error, ErrorType, Point, Result};
use deskhand_os::{Caller, lock};
use deskhand_tree::WindowId;

use crate::application::FakeApp;
use crate::widgets::WINDOW;

pub struct FakeDesktop {
    /// Unique, so that tests share no input lock.
    display: String,
    /// The front application comes first, and has the focus.
    stack: Mutex<Vec<FakeApp>>,
    pub(crate) pointer: Mutex<Point>,
    pub(crate) held: Mutex<Vec<String>>,
}

impl Default for FakeDesktop {
    fn default() -> Self {
        static DESKTOPS: AtomicU32 = AtomicU32::new(0);
        let display = format!("fake-{}-{}", std::process::id(), DESKTOPS.fetch_add(1, Ordering::Relaxed));
        Self { display, stack: Mutex::default(), pointer: Mutex::default(), held: Mutex::default() }
    }
}

impl FakeDesktop {
    /// Starts `program` in front of the others. `lines` is its window, as `literal::tree` reads it.
    pub fn open(&self, program: &str, lines: &str) -> FakeApp {
        let mut stack = lock(&self.stack);
        let app = FakeApp::new(100 + stack.len() as u32, program, lines);
        stack.insert(0, app.clone());
        app
    }

    /// The names of the keys and buttons that are down.
    pub fn held(&self) -> Vec<String> {
        lock(&self.held).clone()
    }

    /// From the front to the back.
    pub(crate) fn running(&self) -> Vec<FakeApp> {
        lock(&self.stack).iter().filter(|app| app.exit().is_none()).cloned().collect()
    }

    /// A window's id is its process's id.
    pub(crate) fn owner(&self, window: WindowId) -> Option<FakeApp> {
        self.running().into_iter().find(|app| u64::from(app.state().process.pid) == window.0)
    }
}

pub(crate) fn lacks(ability: &str) -> Error {
    ErrorType::PatternNotSupported.because(format!("The fake desktop cannot {ability}."))
}

impl Backend for FakeDesktop {
    fn about(&self) -> About {
        About { name: "desktop-fake", display: self.display.clone(), ..About::default() }
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn processes(&self) -> &dyn Processes {
        self
    }

    fn input(&self) -> Result<&dyn Input> {
        Ok(self)
    }

    fn capture(&self) -> Result<&dyn Capture> {
        Err(lacks("take pictures"))
    }

    fn attach(&self, pid: u32, sink: ChangeSink, _: &Progress) -> Result<Arc<dyn Accessibility>> {
        let app = self.owner(WindowId(pid.into())).ok_or_else(|| lacks("find that process"))?;
        app.responsive_state()?.sinks.push(sink);
        Ok(Arc::new(app))
    }
}

impl Windows for FakeDesktop {
    fn list(&self) -> Result<Vec<Window>> {
        Ok(self.running().iter().filter_map(FakeApp::window).collect())
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        Ok(self.focused()?.filter(|window| window.bounds.contains(point)))
    }

    fn focused(&self) -> Result<Option<Window>> {
        Ok(self.running().first().and_then(FakeApp::window))
    }

    fn activate(&self, id: WindowId, _: &Progress) -> Result<()> {
        lock(&self.stack).sort_by_key(|app| app.window().is_none_or(|window| window.id != id));
        Ok(())
    }

    fn close(&self, id: WindowId, _: &Progress) -> Result<()> {
        if let Some(mut state) = self.owner(id).as_ref().and_then(|app| app.responsive_state().ok()) {
            state.end(Exit::Status(0));
        }
        Ok(())
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(vec![Monitor { bounds: WINDOW, work_area: WINDOW, primary: true }])
    }
}

impl Processes for FakeDesktop {
    fn list(&self) -> Result<Vec<Process>> {
        Ok(self.running().iter().map(|app| app.state().process.clone()).collect())
    }

    fn get(&self, pid: u32) -> Option<Process> {
        Some(self.owner(WindowId(pid.into()))?.state().process.clone())
    }

    fn watch(&self, process: &Process) -> Option<Box<dyn ProcessWatch>> {
        Some(Box::new(self.owner(WindowId(process.pid.into()))?))
    }

    fn locate(&self, program: &str, _: &Caller) -> Result<PathBuf> {
        Err(ErrorType::InvalidParameter.because(format!("{program} is not installed.")))
    }

    fn launch(&self, _: &Launch<'_>) -> Result<Box<dyn Launched>> {
        Err(lacks("launch programs"))
    }

    fn url_opener(&self) -> (String, Vec<String>) {
        Default::default()
    }
}
