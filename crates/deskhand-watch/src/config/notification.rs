//! A rule's `notification`.

use std::time::Duration;

use deskhand_json::{Object, Value};
use ureq::http::Uri;

use super::{Code, LONGEST_MS, Script, Settings, given, report_unused, text};

#[derive(Clone, Debug)]
pub struct Notification {
    pub channel: Channel,
    pub title: Option<String>,
    pub message: Option<String>,
    pub timeout: Option<Duration>,
    pub on_success: bool,
    pub on_failure: bool,
}

#[derive(Clone, Debug)]
pub enum Channel {
    Toast,
    /// `None` uses the settings' default address.
    Webhook(Option<String>),
    Script(Script),
}

pub(super) const TYPES: [&str; 4] = ["toast", "webhook", "script", "none"];

impl Notification {
    pub fn read(object: &Object<'_>, settings: Option<&Settings>) -> Option<Self> {
        let choices = TYPES.map(|name| (name, name));
        let name = given(object, "type").map_or(Some("toast"), |value| value.choice(&choices))?;
        let channel = match name {
            "toast" => Channel::Toast,
            "webhook" => {
                let url = given(object, "url");
                if url.is_none() && settings.is_some_and(|settings| settings.default_webhook.is_none()) {
                    let hint = "Give \"url\", or settings.notificationDefaults.defaultWebhookUrl.";
                    object.whole().error("The webhook has no address.", hint);
                }
                Channel::Webhook(url.and_then(|url| address(&url)))
            }
            "script" => {
                let Some(path) = given(object, "scriptPath") else {
                    object.whole().error("The notification has no script.", "Give \"scriptPath\".");
                    return None;
                };
                if settings.is_some_and(|settings| !settings.scripting_enabled) {
                    path.warn("This script will not run.", "Set settings.scriptingEnabled to true.");
                }
                Channel::Script(Script::new(Code::File(path.path()?.trim().into()), object))
            }
            _ => return None,
        };
        report_unused(object, "type", name, &[("url", &["webhook"]), ("scriptPath", &["script"])]);
        let flag = |key: &str, usual| object.get(key).and_then(|value| value.boolean()).unwrap_or(usual);
        let timeout = given(object, "timeoutMs").and_then(|value| value.integer(0..=LONGEST_MS));
        Some(Self {
            channel,
            title: text(object, "title"),
            message: text(object, "message"),
            timeout: timeout.filter(|&millis| millis > 0).map(|millis| Duration::from_millis(millis.into())),
            on_success: flag("onSuccess", true),
            on_failure: flag("onFailure", false),
        })
    }
}

/// Faults do not quote the address, which often holds a token.
pub fn address(value: &Value<'_>) -> Option<String> {
    let url = value.string()?.trim();
    if url.contains('{') {
        value.error("Placeholders are not filled in an address.", "Put them in \"title\" or \"message\".");
        return None;
    }
    let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
    if !url.parse().is_ok_and(is_web) {
        value.error(
            format!("\"{}\" is not an http:// or https:// address.", value.key()),
            "Write it like https://example.com/hook.",
        );
        return None;
    }
    Some(url.to_owned())
}
