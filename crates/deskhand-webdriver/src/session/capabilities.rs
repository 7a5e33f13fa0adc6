//! What a client asks of a new session. Each name works with and without `appium:`.

use std::collections::BTreeMap;

use deskhand_flow::Pictures;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{INVALID_ARGUMENT, Result, SESSION_NOT_CREATED, read};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Capabilities {
    /// A text, or a process id.
    pub app: Value,
    /// A text, or a list of words.
    pub app_arguments: Value,
    pub app_working_dir: Option<String>,
    pub app_top_level_window: Value,
    pub app_top_level_window_title_match: Option<String>,
    pub environ: BTreeMap<String, String>,
    pub new_command_timeout: Value,
    pub create_session_timeout: Value,
    #[serde(rename = "ms:waitForAppLaunch")]
    pub wait_for_app_launch: Value,
    pub should_close_app: Option<bool>,
    pub timeouts: Value,
    #[serde(rename = "deskhand:headless")]
    pub headless: bool,
    #[serde(rename = "deskhand:name")]
    pub name: Option<String>,
    #[serde(rename = "deskhand:pictures")]
    pub pictures: Pictures,
    #[serde(rename = "deskhand:secrets")]
    pub secrets: Vec<String>,
    /// What was asked for, under the names that the client used, and without what may hold a password.
    #[serde(skip)]
    pub echo: Map<String, Value>,
}

impl Capabilities {
    /// The first of the request's choices that this platform can serve.
    pub fn matching(body: &Value) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Choices {
            #[serde(default)]
            always_match: Map<String, Value>,
            first_match: Option<Vec<Map<String, Value>>>,
        }
        let missing = || {
            INVALID_ARGUMENT.because("There are no \"capabilities\". This server speaks the W3C protocol: use Selenium 4, or Appium 2 or later.")
        };
        let Choices { always_match, first_match } = read(body.get("capabilities").ok_or_else(missing)?)?;
        let mut merged =
            first_match.filter(|choices| !choices.is_empty()).unwrap_or_else(|| vec![Map::new()]);
        for choice in &mut merged {
            if let Some(twice) = choice.keys().find(|name| always_match.contains_key(*name)) {
                return Err(
                    INVALID_ARGUMENT.because(format!("{twice} is in both alwaysMatch and firstMatch."))
                );
            }
            choice.extend(always_match.clone());
            choice.retain(|_, value| !value.is_null());
        }
        let platform = std::env::consts::OS;
        let fits = |choice: &Map<String, Value>| {
            let wanted = choice.get("platformName").and_then(Value::as_str).map(str::to_lowercase);
            wanted.is_none_or(|wanted| wanted == "any" || wanted.starts_with(platform))
        };
        let mut echo = merged
            .into_iter()
            .find(fits)
            .ok_or_else(|| SESSION_NOT_CREATED.because(format!("The platformName here is {platform}.")))?;
        let plain = |name: &str| name.trim_start_matches("appium:").to_owned();
        let mut named: Map<_, _> = echo.iter().map(|(name, value)| (plain(name), value.clone())).collect();
        if let Some(Value::Object(grouped)) = echo.shift_remove("appium:options") {
            named.extend(grouped.into_iter().map(|(name, value)| (plain(&name), value)));
        }
        if let Some(script) = ["prerun", "postrun"].into_iter().find(|name| named.contains_key(*name)) {
            return Err(SESSION_NOT_CREATED.because(format!(
                "This server runs no scripts. Leave out {script}, and run it from your test."
            )));
        }
        echo.retain(|name, _| {
            !["environ", "appArguments", "deskhand:secrets", "webSocketUrl"].contains(&plain(name).as_str())
        });
        Ok(Self { echo, ..read(&named.into())? })
    }
}

/// Clients send numbers in quotes too.
pub fn number(value: &Value, name: &str) -> Result<Option<f64>> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| (0.0..1e12).contains(number));
    if number.is_none() && !value.is_null() {
        Err(INVALID_ARGUMENT.because(format!("{name} must be a number from 0.")))
    } else {
        Ok(number)
    }
}
