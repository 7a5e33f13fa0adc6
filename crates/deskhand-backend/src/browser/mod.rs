//! The calls that only a browser backend has.

mod debug_address;
mod logs;
mod origins;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_base::{Error, Result};
use deskhand_os::Caller;
use deskhand_tree::NodeId;
use deskhand_tree::selector::Query;
use serde::{Deserialize, Serialize};

pub use self::debug_address::DebugAddress;
pub use self::logs::{ConsoleMessage, NetworkRequest};
pub use self::origins::{Origin, Origins};
use crate::{Backend, Image, Progress};

/// Which browser shows the pages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Browser {
    pub kind: BrowserKind,
    /// Whether the browser has a visible window.
    pub headed: bool,
    pub profile: Profile,
    /// The width and height of each page.
    pub viewport: Option<(u16, u16)>,
}

/// Where a browser's cookies and storage come from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Profile {
    #[default]
    Fresh,
    /// The profile of this name, which keeps what the browser stores.
    Kept(String),
    /// A temporary copy of the profile of this name.
    CopyOf(String),
    /// Those of a browser that is running already, with this debugging port.
    Connected(DebugAddress),
}

/// Where a browser keeps files that outlast it.
pub struct BrowserFolders {
    pub downloads: PathBuf,
    pub profiles: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HistoryStep {
    Back,
    Forward,
    Reload,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BrowserKind {
    /// Chrome and Edge too.
    #[default]
    Chromium,
    Firefox,
    WebKit,
}

impl BrowserKind {
    pub const ALL: [Self; 3] = [Self::Chromium, Self::Firefox, Self::WebKit];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
            Self::WebKit => "webkit",
        }
    }

    /// The backend's name in reports.
    pub const fn backend_name(self) -> &'static str {
        match self {
            Self::Chromium => "web-chromium",
            Self::Firefox => "web-firefox",
            Self::WebKit => "web-webkit",
        }
    }
}

/// Creates the backend for a browser. The browser starts only at `Pages::navigate`.
pub type OpenBrowser = fn(Browser) -> Arc<dyn Backend>;

/// What a browser offers beyond a desktop. Its tabs are its windows, and its tree is that of the front tab.
pub trait Pages: Send + Sync {
    /// The browser's process, while it runs.
    fn pid(&self) -> Option<u32>;

    /// Why the browser ended, if it ended unexpectedly.
    fn exit_error(&self) -> Option<Error>;

    /// The program that `navigate` would start. `browser_unavailable` if there is none.
    fn program(&self, caller: &Caller) -> Result<PathBuf>;

    /// From now on, no tab or frame loads a page from anywhere else.
    fn restrict_origins(&self, origins: &Origins, progress: &Progress) -> Result<()>;

    /// Gives pages this size from the next `prepare` on.
    fn set_viewport(&self, size: (u16, u16));

    /// The debugging port of a browser that deskhand does not start.
    fn debug_address(&self) -> Option<&DebugAddress>;

    /// Connects to that browser, and gives the front tab its size. Comes before each command.
    fn prepare(&self, progress: &Progress) -> Result<()>;

    /// Starts the browser unless it runs, and returns once the front tab, or a new one, has loaded `url`.
    fn navigate(
        &self,
        url: &str,
        in_new_tab: bool,
        caller: &Caller,
        folders: &BrowserFolders,
        progress: &Progress,
    ) -> Result<()>;

    /// Returns once the front tab has loaded the page that the step leads to.
    fn traverse(&self, step: HistoryStep, progress: &Progress) -> Result<()>;

    /// The front tab's address.
    fn url(&self, progress: &Progress) -> Result<String>;

    /// Runs a script among the front page's own, and gives its value as JSON.
    fn evaluate(&self, script: &str, progress: &Progress) -> Result<String>;

    /// The front tab's latest console messages, oldest first.
    fn console(&self, progress: &Progress) -> Result<Vec<ConsoleMessage>>;

    /// The front tab's latest requests, oldest first.
    fn requests(&self, progress: &Progress) -> Result<Vec<NetworkRequest>>;

    /// The whole page. Its area is in the viewport's coordinates, and so may begin above or left of 0,0.
    fn capture_page(&self, progress: &Progress) -> Result<Image>;

    /// Brings the titles of `Windows::list` up to date.
    fn read_titles(&self, progress: &Progress) -> Result<()>;

    /// Fails if the front tab has crashed, with or without the browser.
    fn check_for_crash(&self) -> Result<()>;

    /// The matches in the front tab's own document, and those in its frames, hidden ones included.
    fn query(&self, query: &Query, progress: &Progress) -> Result<[Vec<NodeId>; 2]>;

    /// The list or menu that an element says it opens, while that is shown.
    fn popup_of(&self, id: NodeId, progress: &Progress) -> Result<Option<NodeId>>;

    /// Why the last reading may be incomplete, and so cannot prove that an element is absent.
    fn loading_reason(&self) -> Option<String>;

    /// Whether the element's bounds stay as last read from one frame to the next.
    fn is_still(&self, id: NodeId, progress: &Progress) -> Result<bool>;

    /// Waits until a navigation that input began has loaded, and the page is idle or a time limit has passed.
    fn settle(&self, progress: &Progress) -> Result<()>;

    /// Gives these files to a file input.
    fn choose_files(&self, id: NodeId, files: &[&Path], progress: &Progress) -> Result<()>;

    /// The incidents since the previous call.
    fn take_incidents(&self) -> Vec<Incident>;
}

/// The texts come from the page, and are untrusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incident {
    /// A console error, a failed request or the like, in words for the call log.
    Note(String),
    /// Like `Note`, for an event in which the user lost something.
    Warning(String),
    /// A download is complete, and kept here.
    Downloaded(PathBuf),
    /// A tab's navigation to this URL was blocked.
    Refused(String),
    /// A frame's navigation to this URL was blocked.
    RefusedInFrame(String),
    /// A tab's redirect from this URL was blocked. The browser does not report the target.
    RefusedRedirect(String),
}
