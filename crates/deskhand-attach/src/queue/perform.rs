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
use super::target::{self, Aim, Wanted};
use crate::database::inject::Ending;
use crate::profile::Profile;

/// Clients give a row 5 s in all.
const ELEMENT_WAIT_MS: u64 = 3_000;
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// A longer text is set in one call, where the field allows it.
const TYPED_CHARS: usize = 1_000;

struct Run<'a, 'p> {
    profile: &'a Profile<'p>,
    session: &'a mut Session,
    ending: &'a mut Ending,
    deadline: Instant,
    has_sent: bool,
}

impl Profile<'_> {
    pub(super) fn perform(
        &self,
        id: i64,
        action: &Action,
        session: &mut Session,
        ending: &mut Ending,
    ) -> Result<()> {
        let wait = Duration::from_millis(
            self.context.settings.timeout_ms.unwrap_or(ELEMENT_WAIT_MS).min(u32::MAX.into()),
        );
        let mut run =
            Run { profile: self, session, ending, deadline: Instant::now() + wait, has_sent: false };
        loop {
            let wanted = match action.name {
                "text" => Wanted::Value,
                _ if action.enters_text() => Wanted::Field,
                _ => Wanted::Any,
            };
            let needs_element = !action.target.is_empty() || action.name == "text";
            // These are how a client reaches what is not yet enabled, or not yet in the tree.
            let is_patient = !matches!(action.name, "hover" | "wait" | "reveal" | "scroll");
            let aim =
                needs_element.then(|| run.aim(&action.target, wanted, action.name == "reveal", is_patient));
            // Before it is typed, so that a crash leaves no password behind.
            if self.is_for_password(action) {
                self.persist(|| lock(&self.database).with(|open| open.blank(id)).is_ok());
            }
            let is_by_name = aim.as_ref().is_some_and(|aim| aim.selector != action.target);
            match run.act(action, aim) {
                // The toolkit has rebuilt it since, and its name may still be there.
                Err(error)
                    if error.is(ErrorType::ElementStale)
                        && is_by_name
                        && !run.has_sent
                        && !run.left().is_zero() =>
                {
                    self.pause(LOOK_INTERVAL);
                }
                ended => return ended,
            }
        }
    }
}

impl Run<'_, '_> {
    fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// When time is up it gives the name to the engine, which says what is there instead.
    fn aim(&mut self, target: &str, wanted: Wanted, seeks: bool, needs_enabled: bool) -> Aim {
        self.profile.refresh();
        let unknown = || Aim { selector: target.to_owned(), element: None, is_awaited: true, warning: None };
        let (mut looked_at, mut aim) = (None, unknown());
        loop {
            let latest = self.profile.latest();
            if latest.as_ref().map(std::sync::Arc::as_ptr) != looked_at.as_ref().map(std::sync::Arc::as_ptr) {
                aim = latest.as_ref().map_or_else(unknown, |seen| target::aim(seen, target, wanted));
                looked_at = latest;
            }
            let will_do = !aim.is_awaited || seeks || (aim.element.is_some() && !needs_enabled);
            if will_do || self.left().is_zero() || self.profile.why_ended().is_some() {
                self.ending.warnings = aim.warning.take().into_iter().collect();
                return aim;
            }
            self.profile.pause(LOOK_INTERVAL);
        }
    }

    fn act(&mut self, action: &Action, aim: Option<Aim>) -> Result<()> {
        let route = self.profile.context.settings.route;
        match (action.name, aim) {
            ("text", Some(Aim { element: Some(element), .. })) if !target::holds_value(&element) => {
                Err(ErrorType::PatternNotSupported
                    .because(format!("The target is a {}, which holds no text.", element.role))
                    .with_hint("Name a field, or use the action type to send keys."))
            }
            ("text", Some(aim)) if route == RouteChoice::Input => self.append(aim, &action.text),
            ("drag", Some(from)) => {
                let to = self.aim(action.text.trim(), Wanted::Any, false, false).selector;
                self.ending.warnings.extend(from.warning);
                self.send(Command::from(verbs::Drag { from: from.selector, to }), route)
            }
            (_, aim) => self.send(action.command(aim.map(|aim| aim.selector))?, route),
        }
    }

    /// The text goes after the field's value, wherever the caret is. A tab or a line break is part of the text.
    fn append(&mut self, Aim { selector, element, .. }: Aim, text: &str) -> Result<()> {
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
                    let effect = self.ending.effect;
                    return self.send(to_the_end, RouteChoice::Input).map(|()| self.ending.effect = effect);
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
        // The row's later commands have no element to wait for, only an application.
        let timeout_ms = millis(self.left()).max(if self.has_sent { ELEMENT_WAIT_MS } else { 0 });
        let request = Request {
            timeout_ms,
            route,
            dry_run: settings.dry_run,
            ..Request::new(command, self.profile.target())
        };
        self.profile.is_acting.store(true, Ordering::Relaxed);
        let outcome = engine.execute(&request, self.session);
        self.profile.is_acting.store(false, Ordering::Relaxed);
        self.has_sent |= outcome.route.is_some_and(|route| route != Route::None);
        self.ending.warnings.extend(outcome.warnings);
        self.ending.effect = outcome
            .effect
            .map(|effect| if effect == Effect::Confirmed { "confirmed" } else { "unconfirmed" });
        outcome.error.map_or(Ok(()), Err)
    }
}
