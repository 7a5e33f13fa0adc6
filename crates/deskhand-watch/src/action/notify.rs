//! Notifications by toast, webhook and script.

use std::time::Duration;

use deskhand_backend::Toast;
use deskhand_base::text::{cut, one_line};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Engine;
use deskhand_sight::{HttpClient, run_cancellable};
use serde_json::{Value, json};
use ureq::http::Uri;

use super::{Facts, Runner, script};
use crate::config::{Channel, Notification, Settings};

pub const DEFAULT_TITLE: &str = "deskhand: {RuleName}";
pub const DEFAULT_MESSAGE: &str = "{Action}: {MatchedText} in {WindowTitle}";
const FAILURE_MESSAGE: &str = "{Action} failed: {MatchedText} in {WindowTitle}";
const TOAST_CHARS: usize = 1_000;

/// `failure` is the error of the rule's action.
pub fn send(
    notification: &Notification,
    (facts, failure): (&Facts, Option<&Error>),
    settings: &Settings,
    engine: &Engine,
    runner: &Runner<'_>,
) -> Result<()> {
    let title = facts.fill(notification.title.as_deref().unwrap_or(DEFAULT_TITLE));
    let usual = if failure.is_some() { FAILURE_MESSAGE } else { DEFAULT_MESSAGE };
    let message = facts.fill(notification.message.as_deref().unwrap_or(usual));
    let limit = notification.timeout.unwrap_or(settings.script_timeout);
    let result = if failure.is_some() { "failed" } else { "fired" };
    match &notification.channel {
        Channel::Toast => engine.toast(&toast(&title, &message), &runner.progress.with_timeout(limit)),
        Channel::Script(_) if !settings.scripting_enabled => Err(ErrorType::NotAllowed
            .because("Scripts are switched off.")
            .with_hint("Set settings.scriptingEnabled to true.")),
        Channel::Script(code) => {
            let own = [("Title", &*title), ("Message", &message), ("Result", result)];
            script::run(code, &[&facts.named()[..], &own].concat(), limit, runner)
        }
        Channel::Webhook(url) => {
            let mut body = json!(facts);
            (body["title"], body["message"], body["result"]) = (title.into(), message.into(), result.into());
            body["errorType"] = json!(failure.map(|error| error.kind));
            if !settings.include_timestamp {
                body.as_object_mut().map(|body| body.shift_remove("triggerTime"));
            }
            let url = url.as_ref().or(settings.default_webhook.as_ref()).and_then(|url| url.parse().ok());
            let url = url.ok_or_else(|| {
                ErrorType::InvalidParameter
                    .because("The webhook has no address.")
                    .with_hint("Give it a \"url\".")
            })?;
            post(url, &body, limit, runner)
        }
    }
}

pub fn toast(title: &str, body: &str) -> Toast {
    let plain = |text: &str| one_line(cut(text, TOAST_CHARS));
    Toast { title: plain(title), body: plain(body), is_urgent: false }
}

/// Never retries, since that could deliver twice. Errors name only the host, as the rest may hold a token.
fn post(url: Uri, body: &Value, limit: Duration, runner: &Runner<'_>) -> Result<()> {
    runner.progress.check()?;
    let (host, http) = (url.host().unwrap_or_default(), HttpClient::new(&url, limit, runner.caller)?);
    let (request, body) = (http.post_json(), body.to_string());
    let send = move || request.send(body).map(|answer| answer.status());
    let (cause, hint) = match run_cancellable("webhook", runner.progress, send)? {
        Some(Ok(status)) if status.is_success() => return Ok(()),
        Some(Ok(status)) => (format!("answered {status}"), None),
        Some(Err(ureq::Error::Timeout(_))) => {
            let message = format!("The webhook at {host} did not answer within {} ms.", limit.as_millis());
            return Err(ErrorType::Timeout.because(message).with_hint(super::RAISE_LIMIT));
        }
        Some(Err(error)) => http.explain(&error),
        None => ("cannot be reached".to_owned(), None),
    };
    let message = format!("The webhook at {host} {cause}.");
    Err(ErrorType::NotApplied.because(message).with_hint(hint.unwrap_or("Check its address in the config.")))
}
