//! What a page has logged and requested. All of its text is untrusted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One message of a page's console.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConsoleMessage {
    /// Counts up within one browser.
    pub id: u64,
    /// `debug`, `info`, `warning` or `error`. An uncaught exception is an `error`.
    pub level: String,
    pub text: String,
}

/// One request of a page. With neither a status nor a failure, it is still under way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NetworkRequest {
    /// Counts up within one browser.
    pub id: u64,
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    /// The browser's reason why no response came.
    pub failure: Option<String>,
}

impl NetworkRequest {
    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || self.status.is_some_and(|status| status >= 400)
    }
}
