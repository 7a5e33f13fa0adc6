//! A Wayland desktop whose compositor gives deskhand no windows, no screenshots and no input. Only AT-SPI is available.

use std::sync::{Arc, Mutex};

use deskhand_backend::{
    About, Accessibility, Backend, Capture, ChangeSink, Input, Monitor, Processes, Progress, Window, Windows,
};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::{Caller, lock};
use deskhand_tree::WindowId;

use crate::atspi::{Application, ListedWindow, Screen, WindowLister};
use crate::bus;
use crate::process::ProcFs;
use crate::wayland::Wayland;

pub(crate) struct Desktop {
    processes: ProcFs,
    name: String,
    bus_address: String,
    lister: Mutex<WindowLister>,
}

impl Desktop {
    pub fn open(caller: &Caller) -> Result<Self> {
        let bus_address = bus::accessibility_address(caller, None, &bus::starting())?;
        let lister = Mutex::new(WindowLister::open(&bus_address, &bus::starting())?);
        let name = caller.variable("WAYLAND_DISPLAY").or(caller.variable("DISPLAY")).unwrap_or_default();
        Ok(Self { processes: ProcFs { desktop: caller.clone() }, name: name.to_owned(), bus_address, lister })
    }

    fn listed_windows(&self) -> Result<Vec<ListedWindow>> {
        lock(&self.lister).list(&bus::starting())
    }

    fn refuse<T>(&self, kind: ErrorType) -> Result<T> {
        let mut refusal = Wayland::open(&self.processes.desktop, None).err().unwrap_or_else(|| {
            kind.because("The Wayland compositor did not let deskhand in when it connected, and now would.")
                .with_hint("Run `deskhand daemon stop` or restart your program, and try again.")
        });
        refusal.kind = kind;
        Err(refusal)
    }
}

impl Backend for Desktop {
    fn about(&self) -> About {
        super::about(&self.name)
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn processes(&self) -> &dyn Processes {
        &self.processes
    }

    fn input(&self) -> Result<&dyn Input> {
        self.refuse(ErrorType::InputUnavailable)
    }

    fn capture(&self) -> Result<&dyn Capture> {
        self.refuse(ErrorType::NoDesktop)
    }

    fn attach(&self, pid: u32, sink: ChangeSink, progress: &Progress) -> Result<Arc<dyn Accessibility>> {
        Ok(Arc::new(Application::attach(&self.bus_address, Screen::Unknown, pid, sink, progress)?))
    }
}

impl Windows for Desktop {
    fn list(&self) -> Result<Vec<Window>> {
        Ok(self.listed_windows()?.into_iter().map(|listed| listed.window).collect())
    }

    fn at(&self, _: Point) -> Result<Option<Window>> {
        self.refuse(ErrorType::InputUnavailable)
    }

    fn focused(&self) -> Result<Option<Window>> {
        Ok(self.listed_windows()?.into_iter().find(|listed| listed.is_active).map(|listed| listed.window))
    }

    fn activate(&self, _: WindowId, _: &Progress) -> Result<()> {
        self.refuse(ErrorType::InputUnavailable)
    }

    fn close(&self, _: WindowId, _: &Progress) -> Result<()> {
        Err(ErrorType::InputUnavailable
            .because("This is a Wayland desktop, where no program may close another's window.")
            .with_hint("Use the application's own Close button or menu item, with `--background`."))
    }

    /// Bounds are relative to their window, so they lie on no monitor. An error means that the desktop has gone.
    fn monitors(&self) -> Result<Vec<Monitor>> {
        lock(&self.lister).check_bus(&bus::starting()).map(|()| Vec::new())
    }
}
