//! Keeps one follower on each application that a rule is for, and takes up edits, pauses and answers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use deskhand_backend::{Hotkey, Press, keys};
use deskhand_base::text::counted;
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;

use super::leash::WorkerHandle;
use super::shared::Shared;
use super::{News, follower};
use crate::action::plugin::Plugin;
use crate::config::{Action, RuleSet};
use crate::in_full;

/// How often the config, the latch and the board are looked at: a few `stat` calls.
const TICK: Duration = Duration::from_millis(250);
/// A window that is dragged announces itself without a pause.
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
    followers: HashMap<u32, Arc<WorkerHandle>>,
    toggle: Option<(String, Option<Box<dyn Hotkey>>)>,
    was_stopped: bool,
    has_lost_events: bool,
    /// An edit that cannot be used, and since when.
    broken: Option<(String, Instant)>,
}

impl Supervisor {
    pub fn new(shared: Arc<Shared>, signals: Sender<Signal>) -> Self {
        let was_stopped = shared.is_stopped();
        Self {
            shared,
            signals,
            followers: HashMap::new(),
            toggle: None,
            was_stopped,
            has_lost_events: false,
            broken: None,
        }
    }

    pub fn run(mut self, inbox: &Receiver<Signal>) {
        let shared = self.shared.clone();
        let ended =
            self.supervise(inbox).or_else(|error| shared.stop.check().map_or(Ok(()), |()| Err(error)));
        shared.stop.cancel("The watcher was ended.");
        shared.replace_orders(|_| {});
        self.followers.values().for_each(|leash| leash.release());
        shared.await_tasks();
        shared.announce("ended", "The watcher has ended".into());
        if let Err(error) = ended {
            (shared.tell)(News::Ended(&error));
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
            let has_new_orders = self.take_up_changes();
            if is_announced.swap(false, Ordering::AcqRel) || has_new_orders || next_scan <= Instant::now() {
                self.scan()?;
                next_scan = Instant::now() + shared.orders().set.settings.poll;
                std::thread::sleep(SCAN_GAP);
            }
            let wait = TICK.min(next_scan.saturating_duration_since(Instant::now()));
            if let Ok(Signal::Toggle(press)) = inbox.recv_timeout(wait) {
                self.pause(press == Press::Overheard || !shared.orders().is_paused, "the hotkey");
                next_scan = Instant::now();
            }
        }
    }

    /// Tells whether the orders have changed.
    fn take_up_changes(&mut self) -> bool {
        let shared = self.shared.clone();
        let term = shared.orders().term;
        self.reload();
        if let Some(error) = deskhand_engine::timeline::take_failure().filter(|_| !self.has_lost_events) {
            self.has_lost_events = true;
            shared.warn(&in_full(&error));
        }
        if let Some(paused) = shared.board.take_pause() {
            self.pause(paused, "request");
        }
        if shared.is_stopped() != self.was_stopped {
            self.was_stopped ^= true;
            // A yes from before a stop does not count after it.
            shared.replace_orders(|_| {});
        }
        let has_new_orders = term.check().is_err();
        for leash in self.followers.values().filter(|leash| has_new_orders || leash.has_answer(&shared)) {
            leash.wake();
        }
        has_new_orders
    }

    fn reload(&mut self) {
        let shared = self.shared.clone();
        let mut source = lock(&shared.source);
        if source.is_edited() {
            match source.load() {
                Ok(set) => {
                    shared.replace_orders(|orders| {
                        if orders.set.settings.automation_enabled != set.settings.automation_enabled {
                            orders.is_paused = !set.settings.automation_enabled;
                        }
                        orders.set = Arc::new(set);
                    });
                    drop(source);
                    (self.broken, *lock(&shared.config_error)) = (None, None);
                    self.adopt("reloaded");
                }
                Err(error) => self.broken = Some((in_full(&error), Instant::now())),
            }
        } else if let Some((fault, _)) = self.broken.take_if(|(_, since)| since.elapsed() >= SAVE_TIME) {
            drop(source);
            // A fault quotes the file, which may hold a key. The timeline gets only that there is one.
            shared.warn(&fault);
            *lock(&shared.config_error) = Some(fault);
            shared.announce("broken", "The edited config cannot be used, so the last good rules stay".into());
        }
    }

    fn adopt(&mut self, result: &str) {
        let orders = self.shared.orders();
        let set = &orders.set;
        set.warnings.iter().for_each(|warning| self.shared.warn(warning));
        for rule in set.running().filter(|rule| set.settings.forbids(&rule.action).is_none()) {
            if let Action::Plugin(id) = &rule.action
                && let Err(error) = Plugin::find(id, &set.folder)
            {
                self.shared.warn(&in_full(&error));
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
        summary.extend(orders.is_paused.then_some(", paused"));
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
        let hotkey = chord_of(wanted)
            .filter(|chord| Some(chord) != kill_switch.as_ref())
            .ok_or_else(|| ErrorType::InvalidParameter.because("The kill switch has the same keys."))
            .and_then(|chord| {
                self.shared
                    .engine
                    .hotkey(&chord, Box::new(move |press| drop(signals.send(Signal::Toggle(press)))))
            });
        if let Err(error) = &hotkey {
            self.shared.warn(&format!(
                "The hotkey {wanted} cannot pause the rules. {error} Choose another in settings.toggleHotkey."
            ));
        }
        self.toggle = Some((wanted.clone(), hotkey.ok()));
    }

    fn pause(&self, paused: bool, by: &str) {
        if self.shared.orders().is_paused != paused {
            self.shared.replace_orders(|orders| orders.is_paused = paused);
            let (result, word) = if paused { ("paused", "Paused") } else { ("resumed", "Resumed") };
            self.shared.announce(result, format!("{word} by {by}"));
        }
    }

    fn scan(&mut self) -> Result<()> {
        let orders = self.shared.orders();
        let windows = match self.shared.windows(&orders.set, self.shared.options.target.clone()) {
            Err(_) if self.shared.engine.desktop_is_alive() => return Ok(()),
            windows => windows?,
        };
        let watched = windows
            .iter()
            .filter(|info| !orders.is_paused && orders.set.running().any(|rule| rule.is_for(info)));
        let pids: HashSet<_> =
            watched.map(|info| info.window.pid).filter(|&pid| pid != std::process::id()).collect();
        self.followers.extract_if(|pid, _| !pids.contains(pid)).for_each(|(_, leash)| leash.release());
        self.followers.values().filter(|leash| leash.awaits_windows()).for_each(|leash| leash.wake());
        for pid in pids {
            if !self.followers.contains_key(&pid) {
                self.followers.insert(pid, follower::start(&self.shared, pid)?);
            }
        }
        Ok(())
    }
}
