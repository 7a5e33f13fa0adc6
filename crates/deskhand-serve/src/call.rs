//! One request of a client.

use deskhand_backend::{Browser, BrowserKind, Profile};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::Defaults;
use deskhand_protocol::{Command, Request, RouteChoice, Surface, Target};
use deskhand_tree::WindowId;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Call {
    pub id: u64,
    pub method: String,
    #[serde(default)]
    pub params: Map<String, Value>,
    app: Option<String>,
    pid: Option<u32>,
    window: Option<WindowId>,
    window_title: Option<String>,
    browser: Option<BrowserChoice>,
    pub timeout_ms: Option<u64>,
    background: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BrowserChoice {
    #[serde(default)]
    name: BrowserKind,
    #[serde(default)]
    headed: bool,
    profile: Option<String>,
    connect: Option<String>,
    viewport: Option<(u16, u16)>,
}

impl Call {
    /// The error comes with the line's id, if that can be read.
    pub fn parse(line: &[u8]) -> Result<Self, (Value, Error)> {
        serde_json::from_slice(line).map_err(|error| {
            let id =
                serde_json::from_slice::<Value>(line).map(|mut call| call.get_mut("id").map(Value::take));
            (id.ok().flatten().unwrap_or_default(), invalid(format!("The request cannot be read: {error}.")))
        })
    }

    /// The parameters of a method that is no verb.
    pub fn own<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_value(self.params.clone().into())
            .map_err(|error| invalid(format!("The parameters of {} cannot be read: {error}.", self.method)))
    }

    pub fn target(&self) -> Target {
        Target { app: self.app.clone(), pid: self.pid, window: self.window, title: self.window_title.clone() }
    }

    pub fn route(&self, defaults: &Defaults) -> RouteChoice {
        self.background
            .map_or(defaults.route, |is_on| if is_on { RouteChoice::Background } else { RouteChoice::Input })
    }

    pub fn request(&self, command: Command, defaults: &Defaults) -> Result<Request> {
        let usual = defaults.request(command);
        let browser = self.browser.as_ref().map(BrowserChoice::browser).transpose()?;
        Ok(Request {
            target: self.target(),
            surface: if browser.is_some() { Surface::Web } else { Surface::Desktop },
            browser,
            timeout_ms: self.timeout_ms.unwrap_or(usual.timeout_ms),
            route: self.route(defaults),
            ..usual
        })
    }
}

impl BrowserChoice {
    fn browser(&self) -> Result<Browser> {
        let profile = match (&self.connect, &self.profile) {
            (Some(_), Some(_)) => {
                return Err(invalid("A browser has either a profile or a port to connect to.".into()));
            }
            (Some(address), None) => Profile::Connected(
                address
                    .parse()
                    .map_err(|hint| invalid("The address cannot be read.".into()).with_hint(hint))?,
            ),
            (None, name) => name.clone().map(Profile::Kept).unwrap_or_default(),
        };
        if self
            .viewport
            .is_some_and(|size| <[u16; 2]>::from(size).iter().any(|side| !(200..=8192).contains(side)))
        {
            return Err(invalid("Each side of a viewport is from 200 to 8192.".into()));
        }
        Ok(Browser { kind: self.name, headed: self.headed, profile, viewport: self.viewport })
    }
}

pub fn invalid(message: String) -> Error {
    ErrorType::InvalidParameter
        .because(message)
        .with_hint("`deskhand schema verbs` lists the verbs and their arguments.")
}
