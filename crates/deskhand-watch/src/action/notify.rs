//! Notifications by toast, webhook and script.

use std::sync::mpsc;
use std::time::Duration;

use deskhand_backend::{Progress, Toast};
use deskhand_base::text::{cut, one_line};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Engine;
use deskhand_os::spawn;
use serde_json::{Value, json};
use ureq::http::Uri;

use super::{Facts, Runner, script};
use crate::config::{Channel, Notification, Settings};

pub const USUAL_TITLE: &str = "deskhand: {RuleName}";
pub const USUAL_MESSAGE: &str = "{Action}: {MatchedText} in {WindowTitle}";
const FAILURE_MESSAGE: &str = "{Action} failed: {MatchedText} in {WindowTitle}";
const TOAST_CHARS: usize = 1_000;

/// `failure` is that of the rule's action.
pub fn send(
    notification: &Notification,
    (facts, failure): (&Facts, Option<&Error>),
    settings: &Settings,
    engine: &Engine,
    runner: &Runner<'_>,
) -> Result<()> {
    let title = facts.fill(notification.title.as_deref().unwrap_or(USUAL_TITLE));
    let usual = if failure.is_some() { FAILURE_MESSAGE } else { USUAL_MESSAGE };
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
            post(url, &body, limit, runner.progress)
        }
    }
}

pub fn toast(title: &str, body: &str) -> Toast {
    let plain = |text: &str| one_line(cut(text, TOAST_CHARS));
    Toast { title: plain(title), body: plain(body), is_urgent: false }
}

/// Once: a second attempt could announce it twice. Errors name only the host, as the rest may hold a token.
fn post(url: Uri, body: &Value, limit: Duration, progress: &Progress) -> Result<()> {
    progress.check()?;
    let host = url.host().unwrap_or_default().to_owned();
    let (http, body) = (deskhand_sight::http_agent(&url, limit), body.to_string());
    let (sender, answer) = mpsc::channel();
    spawn("webhook", move || {
        let status = http.post(url).content_type("application/json").send(body).map(|answer| answer.status());
        drop(sender.send(status));
    })?;
    let (kind, cause) = loop {
        match answer.recv_timeout(Progress::CHECK_INTERVAL) {
            Ok(Ok(status)) if status.is_success() => return Ok(()),
            Ok(Ok(status)) => break (ErrorType::NotApplied, format!("answered {status}")),
            Ok(Err(ureq::Error::Timeout(_))) => {
                break (ErrorType::Timeout, format!("did not answer within {} ms", limit.as_millis()));
            }
            Ok(Err(ureq::Error::Io(error))) => {
                break (ErrorType::NotApplied, format!("cannot be reached: {error}"));
            }
            Err(mpsc::RecvTimeoutError::Timeout) => progress.check()?,
            _ => break (ErrorType::NotApplied, "cannot be reached".to_owned()),
        }
    };
    let hint =
        if kind == ErrorType::Timeout { super::RAISE_LIMIT } else { "Check its address in the config." };
    Err(kind.because(format!("The webhook at {host} {cause}.")).with_hint(hint))
}
