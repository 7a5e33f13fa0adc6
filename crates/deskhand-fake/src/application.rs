//! A running application: its widgets, its queue of input, and the faults that a test gives it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use deskhand_backend::{Change, ChangeSink, Exit, Process, ProcessWatch, Window};
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use deskhand_tree::{Element, WindowId};

use crate::widgets::{Event, WINDOW, Widgets};

type Reaction = Box<dyn Fn(&mut Widgets) + Send>;

/// How an application misbehaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Handles input this long after receiving it.
    Lags(Duration),
    /// Drops a key that comes sooner than this after the last one.
    DropsFastKeys(Duration),
    /// Accepts input and reports success, but does nothing.
    Lies,
    /// Answers no call.
    Freezes,
    /// Announces no change.
    Silent,
    /// Exits in this way when the element of this name is activated.
    EndsOn(&'static str, Exit),
}

/// A test's handle on an application.
#[derive(Clone)]
pub struct FakeApp(Arc<Mutex<State>>);

pub(crate) struct State {
    pub process: Process,
    pub widgets: Widgets,
    pub sinks: Vec<ChangeSink>,
    pub exit: Option<Exit>,
    fault: Option<Fault>,
    /// Each event with the time when it is due.
    queue: VecDeque<(Instant, Event)>,
    last_key: Option<Instant>,
    reactions: Vec<Reaction>,
}

impl FakeApp {
    pub(crate) fn new(pid: u32, program: &str, lines: &str) -> Self {
        Self(Arc::new(Mutex::new(State {
            process: Process { pid, name: program.to_owned(), ..Process::default() },
            widgets: Widgets::new(lines, WindowId(pid.into())),
            sinks: Vec::new(),
            exit: None,
            fault: None,
            queue: VecDeque::new(),
            last_key: None,
            reactions: Vec::new(),
        })))
    }

    /// The names of what was activated, and the chords that no field took, in order.
    pub fn log(&self) -> Vec<String> {
        self.state().widgets.log.clone()
    }

    /// The element with its real value, even for a password.
    pub fn element(&self, name: &str) -> Element {
        self.state().widgets.element(name).clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Widgets)) {
        let mut state = self.state();
        change(&mut state.widgets);
        state.announce();
    }

    /// Runs `reaction` after each input that the application handles.
    pub fn after_input(&self, reaction: impl Fn(&mut Widgets) + Send + 'static) {
        self.state().reactions.push(Box::new(reaction));
    }

    pub fn set_fault(&self, fault: Fault) {
        self.state().fault = Some(fault);
    }

    pub fn end(&self, exit: Exit) {
        self.state().end(exit);
    }

    /// Input that is due is handled here and not on a thread, so that a busy machine changes no order.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.0);
        state.handle_due_input();
        state
    }

    /// The state, or the error that an ended or frozen application causes.
    pub(crate) fn responsive_state(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state();
        match (&state.exit, &state.fault) {
            (Some(_), _) => Err(ErrorType::WindowNotFound.because("The application has ended.")),
            (_, Some(Fault::Freezes)) => {
                Err(ErrorType::AppUnresponsive.because("The application is frozen."))
            }
            _ => Ok(state),
        }
    }

    pub(crate) fn window(&self) -> Option<Window> {
        let state = self.state();
        let (_, root) = state.widgets.tree.iter().next().filter(|_| state.exit.is_none())?;
        let (pid, title) = (state.process.pid, root.element.name.clone());
        Some(Window {
            id: WindowId(pid.into()),
            title,
            pid,
            bounds: WINDOW,
            client: WINDOW,
            ..Window::default()
        })
    }
}

impl State {
    pub fn key_interval(&self) -> Option<Duration> {
        if let Some(Fault::DropsFastKeys(interval)) = self.fault { Some(interval) } else { None }
    }

    pub fn receive(&mut self, event: Event) {
        if let (Event::Key(_), Some(interval)) = (&event, self.key_interval())
            && self.last_key.replace(Instant::now()).is_some_and(|last| last.elapsed() < interval)
        {
            return;
        }
        match self.fault {
            Some(Fault::Lies | Fault::Freezes) => {}
            Some(Fault::Lags(delay)) => self.queue.push_back((Instant::now() + delay, event)),
            _ => self.queue.push_back((Instant::now(), event)),
        }
        self.handle_due_input();
    }

    pub fn end(&mut self, exit: Exit) {
        self.exit.get_or_insert(exit);
        self.sinks.iter().for_each(|sink| sink(Change::Windows));
    }

    fn handle_due_input(&mut self) {
        while let Some((_, event)) = self.queue.pop_front_if(|(due, _)| *due <= Instant::now()) {
            let activated = self.widgets.handle(&event);
            self.reactions.iter().for_each(|reaction| reaction(&mut self.widgets));
            self.announce();
            if let Some(Fault::EndsOn(name, exit)) = self.fault.clone()
                && activated.as_deref() == Some(name)
            {
                self.end(exit);
            }
        }
    }

    fn announce(&self) {
        for sink in self.sinks.iter().filter(|_| self.fault != Some(Fault::Silent)) {
            self.widgets.tree.ids().for_each(|id| sink(Change::Element(id)));
        }
    }
}

impl ProcessWatch for FakeApp {
    fn exit(&self) -> Option<Exit> {
        self.state().exit.clone()
    }

    fn error_output(&self) -> String {
        String::new()
    }
}
