//! Window events, hotkeys and notifications for long-running front ends. None of them touches an application.

use std::time::Duration;

use deskhand_backend::keys::Chord;
use deskhand_backend::{ChangeSink, Hotkey, Press, Process, Progress, Subscription, Toast, Window};
use deskhand_base::Result;
use deskhand_protocol::{Request, Target, verbs};
use deskhand_tree::Presence;
use deskhand_tree::selector::Locator;

use crate::pipeline::{Engine, Session, listed_matches, same_process};

impl Engine {
    /// Waits until the target has a window.
    pub fn await_window(&self, target: Target, session: &mut Session) -> Result<Window> {
        self.run_service(&Request::new(verbs::Windows {}, target), session, |job| Ok(job.find_app(&[])?.main))
    }

    /// Waits, for as long as `request` says, until its target has a window.
    pub fn await_application(&self, request: &Request, session: &mut Session) -> Result<(Window, Process)> {
        self.run_service(request, session, |job| {
            job.find_app(&[]).map(|driver| (driver.main.clone(), driver.application.process.clone()))
        })
    }

    /// Whether the selector of `request` matches something on screen now. It reads only what has changed.
    pub fn shows(&self, request: &Request, session: &mut Session) -> bool {
        if let Ok(Some(browser)) = self.browser_for(request) {
            session.swap_surfaces();
            let is_shown = browser.shows_here(request, session);
            session.swap_surfaces();
            return is_shown;
        }
        self.shows_here(request, session)
    }

    fn shows_here(&self, request: &Request, session: &mut Session) -> bool {
        let is_shown = self.run_service(request, session, |job| {
            let locator = Locator::parse(request.command.selector().unwrap_or_default())?;
            let driver = job.find_app_once(&job.target(&[&locator])?.ok_or_else(|| job.no_target())?)?;
            let mut live = driver.on_screen()?;
            let found = listed_matches(&driver, &mut live, &locator)?.all;
            Ok(found
                .iter()
                .any(|id| live.tree().get(*id).is_some_and(|node| node.presence == Presence::OnScreen)))
        });
        is_shown.unwrap_or(false)
    }

    /// Whether `launch` has started this process, and has not only been handed one of its windows.
    pub fn has_launched(&self, pid: u32) -> bool {
        deskhand_os::lock(&self.started).iter().any(|process| process.pid == pid)
    }

    /// Kills the programs that `launch` has started, and waits briefly for their end. A program that ran before is left.
    pub fn end_launched(&self) {
        const ENDING_TIME: Duration = Duration::from_secs(2);
        let (processes, started) =
            (self.backend.processes(), std::mem::take(&mut *deskhand_os::lock(&self.started)));
        started.iter().for_each(|process| processes.kill(process));
        let ending = Progress::new(ENDING_TIME, Default::default());
        while started.iter().any(|it| processes.get(it.pid).is_some_and(|now| same_process(it, &now)))
            && !ending.is_overdue()
        {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Calls `sink` when any window opens, closes, is renamed or gets the focus. It does not say which.
    pub fn watch_windows(&self, sink: ChangeSink) -> Result<Subscription> {
        self.backend.watch_windows(sink)
    }

    pub fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        self.backend.input()?.hotkey(chord, pressed)
    }

    pub fn toast(&self, toast: &Toast, progress: &Progress) -> Result<()> {
        self.backend.toast(toast, progress)
    }
}
