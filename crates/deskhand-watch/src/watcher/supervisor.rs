//! Keeps one worker for each application that a rule applies to, and applies edits, pauses and answers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use deskhand_backend::{Hotkey, Press, keys};
use deskhand_base::text::counted;
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use deskhand_protocol::WindowInfo;

use super::{Shared, WatchEvent, WorkerHandle, one_line_error, worker};
use crate::action::plugin::Plugin;
use crate::config::{Action, RuleSet};

/// How often the config, the kill switch and the request files are checked. A check costs a few `stat` calls.
const TICK: Duration = Duration::from_millis(250);
/// The least time between scans, because a dragged window sends events continuously.
const SCAN_GAP: Duration = Duration::from_millis(25);
/// An editor empties a file before it writes it, so a fault counts only if it lasts this long.
const SAVE_TIME: Duration = Duration::from_millis(200);

pub enum Signal {
    Windows,
    Toggle(Press),
}

pub struct Supervisor {
    shared: Arc<Shared>,
    signals: Sender<Signal>,
    workers: HashMap<u32, Arc<WorkerHandle>>,
    toggle: Option<(String, Option<Box<dyn Hotkey>>)>,
    was_stopped: bool,
    has_lost_events: bool,
    /// The error of an invalid edit, and when it was found.
    broken: Option<(String, Instant)>,
}

impl Supervisor {
    pub fn new(shared: Arc<Shared>, signals: Sender<Signal>) -> Self {
        let (was_stopped, workers) = (shared.is_stopped(), HashMap::new());
        Self { shared, signals, workers, toggle: None, was_stopped, has_lost_events: false, broken: None }
    }

    pub fn run(mut self, inbox: &Receiver<Signal>) {
        let shared = self.shared.clone();
        let ended =
            self.supervise(inbox).or_else(|error| shared.stop.check().map_or(Ok(()), |()| Err(error)));
        shared.stop.cancel("The watcher was ended.");
        shared.replace_active(|_| {});
        self.workers.values().for_each(|handle| handle.release());
        shared.await_tasks();
        shared.announce("ended", "The watcher has ended".into());
        if let Err(error) = ended {
            (shared.listener)(WatchEvent::Ended(&error));
        }
    }

    fn supervise(&mut self, inbox: &Receiver<Signal>) -> Result<()> {
        let shared = self.shared.clone();
        let (signals, is_announced) = (self.signals.clone(), Arc::new(AtomicBool::new(true)));
        let announced = is_announced.clone();
        let subscription = shared.engine.watch_windows(Arc::new(move |_| {
            if !announced.swap(true, Ordering::AcqRel) {
                let _ = signals.send(Signal::Windows);
            }
        }));
        if let Err(error) = &subscription {
            shared.warn(&format!("New windows are found only by polling. {error}"));
        }
        self.adopt("started");
        let mut next_scan = Instant::now();
        loop {
            shared.stop.check()?;
            let has_new_rules = self.apply_changes();
            if is_announced.swap(false, Ordering::AcqRel) || has_new_rules || next_scan <= Instant::now() {
                self.scan()?;
                next_scan = Instant::now() + shared.active().set.settings.poll;
                std::thread::sleep(SCAN_GAP);
            }
            let wait = TICK.min(next_scan.saturating_duration_since(Instant::now()));
            if let Ok(Signal::Toggle(press)) = inbox.recv_timeout(wait) {
                self.pause(press == Press::Observed || !shared.active().is_paused, "the hotkey");
                next_scan = Instant::now();
            }
        }
    }

    /// Returns whether the active rules were replaced.
    fn apply_changes(&mut self) -> bool {
        let shared = self.shared.clone();
        let cancel = shared.active().cancel;
        self.reload();
        if let Some(error) = deskhand_engine::timeline::take_failure().filter(|_| !self.has_lost_events) {
            self.has_lost_events = true;
            shared.warn(&one_line_error(&error));
        }
        if let Some(paused) = shared.status.take_pause() {
            self.pause(paused, "request");
        }
        if shared.is_stopped() != self.was_stopped {
            self.was_stopped ^= true;
            // A confirmation from before the kill switch must not count after it.
            shared.replace_active(|_| {});
        }
        let has_new_rules = cancel.check().is_err();
        for handle in self.workers.values().filter(|handle| has_new_rules || handle.has_answer(&shared)) {
            handle.wake();
        }
        has_new_rules
    }

    fn reload(&mut self) {
        let shared = self.shared.clone();
        let mut source = lock(&shared.source);
        if source.is_edited() {
            match source.load() {
                Ok(set) => {
                    shared.replace_active(|active| {
                        if active.set.settings.automation_enabled != set.settings.automation_enabled {
                            active.is_paused = !set.settings.automation_enabled;
                        }
                        active.set = Arc::new(set);
                    });
                    drop(source);
                    (self.broken, *lock(&shared.config_error)) = (None, None);
                    self.adopt("reloaded");
                }
                Err(error) => self.broken = Some((one_line_error(&error), Instant::now())),
            }
        } else if let Some((fault, _)) = self.broken.take_if(|(_, since)| since.elapsed() >= SAVE_TIME) {
            drop(source);
            // The error quotes the file, which may hold a key, so the timeline gets only a generic message.
            shared.warn(&fault);
            *lock(&shared.config_error) = Some(fault);
            shared.announce("broken", "The edited config cannot be used, so the last good rules stay".into());
        }
    }

    fn adopt(&mut self, result: &str) {
        let active = self.shared.active();
        let set = &active.set;
        set.warnings.iter().for_each(|warning| self.shared.warn(warning));
        for rule in set.running().filter(|rule| set.settings.forbids(&rule.action).is_none()) {
            if let Action::Plugin(id) = &rule.action
                && let Err(error) = Plugin::find(id, &set.folder)
            {
                self.shared.warn(&one_line_error(&error));
            }
        }
        self.bind_toggle(set);
        let (count, path) = (set.running().count(), self.shared.path.display());
        if count == 0 {
            self.shared.warn(&format!(
                "{path} has no rule that is switched on, so nothing will happen. Add one there or in `deskhand panel`: \
                 it is taken up at once."
            ));
        }
        let mut summary = format!("{} of {path}", counted(count, "rule"));
        summary.extend(active.is_paused.then_some(", paused"));
        summary.extend(self.shared.options.dry_run.then_some(", as a dry run"));
        summary.extend(self.was_stopped.then_some(", stopped by the kill switch"));
        if let Some((chord, Some(_))) = &self.toggle {
            summary += &format!("; {chord} pauses and resumes");
        }
        self.shared.announce(result, summary);
    }

    fn bind_toggle(&mut self, set: &RuleSet) {
        let wanted = set.settings.toggle_hotkey.as_ref();
        if self.toggle.as_ref().map(|(chord, _)| chord) == wanted {
            return;
        }
        self.toggle = None;
        let Some(wanted) = wanted else { return };
        let chord_of = |text: &str| keys::parse_chords(text).ok()?.pop();
        let kill_switch = chord_of(set.guards.kill_switch_hotkey.as_deref().unwrap_or("Ctrl+Alt+Escape"));
        let signals = self.signals.clone();
        let on_press = Box::new(move |press| drop(signals.send(Signal::Toggle(press))));
        let hotkey = match chord_of(wanted).filter(|chord| Some(chord) != kill_switch.as_ref()) {
            Some(chord) => self.shared.engine.hotkey(&chord, on_press),
            None => Err(ErrorType::InvalidParameter.because("The kill switch has the same keys.")),
        };
        if let Err(error) = &hotkey {
            self.shared.warn(&format!(
                "The hotkey {wanted} cannot pause the rules. {error} Choose another in settings.toggleHotkey."
            ));
        }
        self.toggle = Some((wanted.clone(), hotkey.ok()));
    }

    fn pause(&self, paused: bool, by: &str) {
        if self.shared.active().is_paused != paused {
            self.shared.replace_active(|active| active.is_paused = paused);
            let (result, word) = if paused { ("paused", "Paused") } else { ("resumed", "Resumed") };
            self.shared.announce(result, format!("{word} by {by}"));
        }
    }

    fn scan(&mut self) -> Result<()> {
        let active = self.shared.active();
        let windows = match self.shared.windows(&active.set, self.shared.options.target.clone()) {
            Err(error) if self.shared.engine.desktop_is_alive() => {
                tracing::debug!(cause = %error.kind, "cannot list the windows; trying again at the next scan");
                return Ok(());
            }
            windows => windows?,
        };
        let is_watched =
            |info: &&WindowInfo| !active.is_paused && active.set.running().any(|rule| rule.is_for(info));
        let mut pids: HashSet<_> = windows.iter().filter(is_watched).map(|info| info.window.pid).collect();
        pids.remove(&std::process::id());
        self.workers.extract_if(|pid, _| !pids.contains(pid)).for_each(|(_, handle)| handle.release());
        self.workers.values().filter(|handle| handle.awaits_windows()).for_each(|handle| handle.wake());
        for pid in pids {
            if !self.workers.contains_key(&pid) {
                tracing::debug!(pid, "watching an application");
                self.workers.insert(pid, worker::start(&self.shared, pid)?);
            }
        }
        Ok(())
    }
}
