//! `watch --changes`: puts each change of a window or an element into the timeline, with a picture.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use deskhand_backend::Cancel;
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Result};
use deskhand_engine::config::Config;
use deskhand_engine::guard::secrets::named;
use deskhand_engine::timeline::{self, Entry, Kind};
use deskhand_engine::view::picture::png_of;
use deskhand_engine::{Engine, Home, Observation, Observe, Scope, Session};
use deskhand_os::Caller;
use deskhand_protocol::{Request, Target, verbs};
use deskhand_tree::diff::View;
use deskhand_tree::selector::{Locator, Selector};
use deskhand_tree::{Element, NodeId, States};
use serde_json::json;

/// A burst of changes is one event. It ends after this much quiet, and at the latest after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_millis(150);
const LONGEST_BURST: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_secs(5);
const LINES: usize = 40;
/// These are retried: a frozen application may recover, and one that exits loses its tree before its windows.
const TRANSIENT: [ErrorType; 3] =
    [ErrorType::AppUnresponsive, ErrorType::AccessibilityOff, ErrorType::ElementStale];

pub struct Subject {
    pub target: Target,
    /// `None` watches all of the target's windows.
    pub selector: Option<String>,
    /// How long to wait for the subject to appear.
    pub timeout_ms: u64,
}

/// Runs until `cancel`, or until the target has no window left. `listener` gets each entry.
pub fn record_changes(
    engine: &Engine,
    caller: &Caller,
    subject: &Subject,
    cancel: &Cancel,
    listener: &dyn Fn(&Entry),
) -> Result<()> {
    let home = Home::of(caller);
    let config = Config::load(&home)?;
    if !config.timeline.is_enabled() {
        return Err(ErrorType::InvalidParameter
            .because("The timeline is switched off, so there is nowhere to record changes.")
            .with_hint("Set settings.timelineEnabled to true."));
    }
    let selector = match subject.selector.as_deref().map(Locator::parse).transpose()? {
        None => None,
        Some(Locator::Selector(selector)) => Some(selector),
        Some(_) => {
            let hint = "Name the element by its role and name, such as Text#Status.";
            return Err(ErrorType::InvalidParameter
                .because("--changes cannot follow a ref, or text in pixels.")
                .with_hint(hint));
        }
    };
    let mut session = Session::new(caller.clone(), cancel.clone());
    *session.secrets_mut() = named::api_keys(&config, caller);
    let (target, passwords) = (subject.target.clone(), HashSet::new());
    let mut recorder =
        Recorder { engine, home, session, target, selector, element: None, passwords, listener };
    recorder.run(subject).or_else(|error| if cancel.check().is_err() { Ok(()) } else { Err(error) })
}

struct Recorder<'a> {
    engine: &'a Engine,
    home: Home,
    session: Session,
    target: Target,
    selector: Option<Selector>,
    /// The element is followed while it exists, even if it is renamed and the selector no longer matches.
    element: Option<NodeId>,
    /// Every field that has been a password field: an application may show one's text on request.
    passwords: HashSet<NodeId>,
    listener: &'a dyn Fn(&Entry),
}

impl Recorder<'_> {
    fn run(&mut self, subject: &Subject) -> Result<()> {
        // This waits for the subject, and explains a selector that finds nothing or too much.
        let command = verbs::Snapshot { selector: subject.selector.clone(), ..Default::default() };
        let request =
            Request { timeout_ms: subject.timeout_ms, ..Request::new(command, self.target.clone()) };
        self.engine.execute(&request, &mut self.session).error.map_or(Ok(()), Err)?;
        let observe = Observe::new(self.target.clone(), Scope::OnScreen);
        let Some(mut seen) = self.look(&observe)? else { return Ok(()) };
        // A title may change, so from here on the window is named by its id, or the application by its pid.
        let is_by_title = |part: &String| seen.main.title.to_lowercase().contains(&part.to_lowercase());
        let is_named = |app: &String| seen.process.name.to_lowercase().starts_with(&app.to_lowercase());
        let by_title = self.target.app.as_ref().is_some_and(|app| is_by_title(app) && !is_named(app));
        let window = self.target.window.or(by_title.then_some(seen.main.id));
        self.target = Target { pid: Some(seen.process.pid), window, ..Target::default() };
        let what = subject.selector.as_deref().map_or(excerpt(&seen.main.title, 80), str::to_owned);
        let mut view = self.view(&seen);
        self.record(&seen, "started", &format!("Watching {what}"), &[])?;
        loop {
            let newer = match self.after_next_burst(seen.fingerprint) {
                Err(error) if error.is(ErrorType::WindowNotFound) => {
                    return self.record(&seen, "closed", &format!("{what} has closed"), &[]);
                }
                Err(error) if TRANSIENT.contains(&error.kind) => {
                    std::thread::sleep(LONGEST_BURST);
                    continue;
                }
                newer => newer?,
            };
            let now = self.view(&newer);
            let mut refs = |id| newer.refs.get(&id).or(seen.refs.get(&id)).copied().unwrap_or_default();
            let lines = now.changes_since(&view, &mut refs, LINES);
            if let Some(first) = lines.first().filter(|_| now.differs_beyond_focus(&view)) {
                let more =
                    if lines.len() > 1 { format!(" (and {} more)", lines.len() - 1) } else { String::new() };
                self.record(&newer, "changed", &format!("{first}{more}"), &lines)?;
            }
            (seen, view) = (newer, now);
        }
    }

    fn look(&mut self, observe: &Observe) -> Result<Option<Observation>> {
        let Some(mut seen) = self.engine.observe(observe, &mut self.session)? else { return Ok(None) };
        let fields = seen.tree.iter().filter(|(_, node)| node.element.is(States::PASSWORD));
        self.passwords.extend(fields.map(|(id, _)| id));
        for &id in &self.passwords {
            let value = seen.tree.get_mut(id).and_then(|node| node.element.value.as_mut());
            if let Some(shown) = value.filter(|value| !value.is_empty() && *value != Element::MASK) {
                self.session.secrets_mut().add_unless_a_word(&std::mem::replace(shown, Element::MASK.into()));
            }
        }
        Ok(Some(seen))
    }

    fn after_next_burst(&mut self, since: u64) -> Result<Observation> {
        let mut observe =
            Observe { since: Some(since), wait: POLL, ..Observe::new(self.target.clone(), Scope::OnScreen) };
        let mut seen = loop {
            match self.look(&observe)? {
                Some(seen) => break seen,
                None => observe.recheck = true,
            }
        };
        let started = Instant::now();
        while started.elapsed() < LONGEST_BURST {
            (observe.since, observe.wait, observe.recheck) = (Some(seen.fingerprint), QUIET, false);
            let Some(newer) = self.look(&observe)? else { break };
            seen = newer;
        }
        Ok(seen)
    }

    fn view(&mut self, seen: &Observation) -> View {
        let Some(selector) = &self.selector else { return View::of(&seen.tree) };
        let alive = self.element.filter(|&id| seen.tree.get(id).is_some());
        self.element = alive.or_else(|| selector.matches(&seen.tree).best.first().copied());
        let mut tree = seen.tree.clone();
        if let Some(top) = self.element.and_then(|id| tree.get_mut(id)) {
            top.parent = None;
        }
        tree.set_roots(self.element.into_iter().collect());
        View::of(&tree)
    }

    fn record(&mut self, seen: &Observation, result: &str, summary: &str, lines: &[String]) -> Result<()> {
        // The engine has masked the tree, but not with the secrets that were found in this observation.
        let secrets = self.session.secrets_mut();
        let lines: Vec<_> = lines.iter().map(|line| secrets.mask(line)).collect();
        let (summary, title) = (secrets.mask(summary), secrets.mask(&seen.main.title));
        let entry = Entry {
            app: seen.process.name.clone(),
            detail: json!({ "windowTitle": title, "changes": lines }),
            picture: (result != "closed").then(|| self.picture(seen)).flatten(),
            ..Entry::new(Kind::Change, result, summary)
        };
        timeline::record(&self.home, entry.clone());
        timeline::flush();
        timeline::take_failure().map_or(Ok(()), Err)?;
        (self.listener)(&entry);
        Ok(())
    }

    /// Returns `None` if the picture would show a secret, or another application that covers the target.
    fn picture(&mut self, seen: &Observation) -> Option<Vec<u8>> {
        let secrets = self.session.secrets_mut();
        let shows_secret = |element: &Element| {
            let is_shown = |text: &String| secrets.mask(text) != *text;
            !element.is(States::PASSWORD)
                && (element.is_masked() || element.value.iter().chain([&element.name]).any(is_shown))
        };
        if seen.tree.iter().any(|(_, node)| node.visible.is_some() && shows_secret(&node.element)) {
            return None;
        }
        let capture =
            self.engine.capture_window(&self.target, &mut self.session).ok().filter(|it| !it.is_covered)?;
        let part = match self.element {
            Some(id) => seen.tree.get(id)?.visible?,
            None => capture.image.area,
        };
        png_of(&capture.image, part)
    }
}
