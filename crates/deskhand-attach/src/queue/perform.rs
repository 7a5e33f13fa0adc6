//! One row: waits for its element, and sends the engine its commands.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use deskhand_backend::millis;
use deskhand_base::{ErrorType, Result, Role};
use deskhand_engine::Session;
use deskhand_os::lock;
use deskhand_protocol::{Command, Effect, Request, Route, RouteChoice, verbs};
use deskhand_tree::{Element, States};

use super::action::Action;
use super::target::{self, Resolved, Wanted};
use crate::database::inject::RowResult;
use crate::profile::Profile;

/// Clients wait 5 s in total for a row.
const ELEMENT_WAIT_MS: u64 = 3_000;
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// A longer text is set in one call, where the field allows it.
const TYPED_CHARS: usize = 1_000;

struct Run<'a, 'p> {
    profile: &'a Profile<'p>,
    session: &'a mut Session,
    result: &'a mut RowResult,
    deadline: Instant,
    has_sent: bool,
}

impl Profile<'_> {
    pub(super) fn perform(
        &self,
        id: i64,
        action: &Action,
        session: &mut Session,
        result: &mut RowResult,
    ) -> Result<()> {
        let wait_ms = self.context.settings.timeout_ms.unwrap_or(ELEMENT_WAIT_MS).min(u32::MAX.into());
        let deadline = Instant::now() + Duration::from_millis(wait_ms);
        let mut run = Run { profile: self, session, result, deadline, has_sent: false };
        loop {
            let wanted = match action.name {
                "text" => Wanted::Value,
                _ if action.enters_text() => Wanted::Field,
                _ => Wanted::Any,
            };
            let needs_element = !action.target.is_empty() || action.name == "text";
            // These actions also apply to elements that are disabled or not yet in the tree.
            let needs_enabled = !matches!(action.name, "hover" | "wait" | "reveal" | "scroll");
            let resolved = needs_element
                .then(|| run.resolve(&action.target, wanted, action.name == "reveal", needs_enabled));
            // Blank the text before typing it, so that a crash leaves no password behind.
            if self.is_for_password(action) {
                self.persist(|| lock(&self.database).with(|open| open.blank(id)).is_ok());
            }
            let is_by_name = resolved.as_ref().is_some_and(|resolved| resolved.selector != action.target);
            let ended = run.act(action, resolved);
            // A stale element may have been rebuilt by the toolkit under the same name.
            let is_stale = ended.as_ref().is_err_and(|error| error.is(ErrorType::ElementStale));
            if !is_stale || !is_by_name || run.has_sent || run.left().is_zero() {
                return ended;
            }
            self.pause(LOOK_INTERVAL);
        }
    }
}

impl Run<'_, '_> {
    fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Waits for the element. At the deadline, returns the name as a selector, so that the engine reports near misses.
    fn resolve(&mut self, target: &str, wanted: Wanted, seeks: bool, needs_enabled: bool) -> Resolved {
        self.profile.refresh();
        let unknown =
            || Resolved { selector: target.to_owned(), element: None, is_awaited: true, warning: None };
        let (mut looked_at, mut resolved) = (None, unknown());
        loop {
            let latest = self.profile.latest();
            if latest.as_ref().map(std::sync::Arc::as_ptr) != looked_at.as_ref().map(std::sync::Arc::as_ptr) {
                resolved = latest.as_ref().map_or_else(unknown, |seen| target::resolve(seen, target, wanted));
                looked_at = latest;
            }
            let will_do = !resolved.is_awaited || seeks || (resolved.element.is_some() && !needs_enabled);
            if will_do || self.left().is_zero() || self.profile.why_ended().is_some() {
                self.result.warnings = resolved.warning.take().into_iter().collect();
                return resolved;
            }
            self.profile.pause(LOOK_INTERVAL);
        }
    }

    fn act(&mut self, action: &Action, resolved: Option<Resolved>) -> Result<()> {
        let route = self.profile.context.settings.route;
        match (action.name, resolved) {
            ("text", Some(Resolved { element: Some(element), .. })) if !target::holds_value(&element) => {
                Err(ErrorType::PatternNotSupported
                    .because(format!("The target is a {}, which holds no text.", element.role))
                    .with_hint("Name a field, or use the action type to send keys."))
            }
            ("text", Some(resolved)) if route == RouteChoice::Input => self.append(resolved, &action.text),
            ("drag", Some(from)) => {
                let to = self.resolve(action.text.trim(), Wanted::Any, false, false).selector;
                self.result.warnings.extend(from.warning);
                self.send(Command::from(verbs::Drag { from: from.selector, to, ..Default::default() }), route)
            }
            (_, resolved) => self.send(action.command(resolved.map(|resolved| resolved.selector))?, route),
        }
    }

    /// The text goes after the field's value, wherever the caret is. A tab or a line break is part of the text.
    fn append(&mut self, Resolved { selector, element, .. }: Resolved, text: &str) -> Result<()> {
        let is = |states| element.as_ref().is_some_and(|element| element.is(states));
        let has_lines =
            is(States::MULTILINE) || element.as_ref().is_some_and(|field| field.role == Role::Document);
        let typing = Command::from(verbs::Type { selector: Some(selector.clone()), text: text.to_owned() });
        // UI Automation does not say which fields have several lines.
        let end = format!("{}+End", self.profile.context.engine.shortcut_key());
        let keys = if has_lines { end } else { format!("End, {end}") };
        let to_the_end =
            Command::from(verbs::Press { selector: Some(selector.clone()), keys, ..Default::default() });
        let has_caret = |field: &Element| {
            matches!(field.role, Role::Edit | Role::Document)
                || (field.is(States::EDITABLE) && !field.role.is_item())
        };
        let has_caret = element.as_ref().is_none_or(has_caret);
        if text.contains(['\t', '\r', '\n']) || text.chars().count() > TYPED_CHARS {
            self.send(Command::from(verbs::Focus { selector }), RouteChoice::Input)?;
            match self.send(typing.clone(), RouteChoice::Background) {
                Ok(()) if has_caret => {
                    let effect = self.result.effect;
                    return self.send(to_the_end, RouteChoice::Input).map(|()| self.result.effect = effect);
                }
                Err(error) if error.is(ErrorType::PatternNotSupported) => {
                    if text.contains('\t') || (text.contains(['\r', '\n']) && !has_lines) {
                        return Err(ErrorType::PatternNotSupported
                            .because("This field takes text only from the keyboard, where a tab or Enter would leave it.")
                            .with_hint("Use the action type, which presses those keys."));
                    }
                }
                ended => return ended,
            }
        }
        let is_empty = element.as_ref().is_some_and(|field| field.value.as_deref() == Some(""));
        if has_caret && !is_empty {
            self.send(to_the_end, RouteChoice::Input)?;
        }
        self.send(typing, RouteChoice::Input)
    }

    fn send(&mut self, command: Command, route: RouteChoice) -> Result<()> {
        let (engine, settings) = (self.profile.context.engine, &self.profile.context.settings);
        // A row's later commands wait only for the application, so they get a new timeout.
        let timeout_ms = millis(self.left()).max(if self.has_sent { ELEMENT_WAIT_MS } else { 0 });
        let request = Request::new(command, self.profile.target());
        let request = Request { timeout_ms, route, dry_run: settings.dry_run, ..request };
        self.profile.is_acting.store(true, Ordering::Relaxed);
        let outcome = engine.execute(&request, self.session);
        self.profile.is_acting.store(false, Ordering::Relaxed);
        self.has_sent |= outcome.route.is_some_and(|route| route != Route::None);
        self.result.warnings.extend(outcome.warnings);
        let word = |effect| if effect == Effect::Confirmed { "confirmed" } else { "unconfirmed" };
        self.result.effect = outcome.effect.map(word);
        outcome.error.map_or(Ok(()), Err)
    }
}
