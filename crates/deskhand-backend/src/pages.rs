use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_base::{Error, Result};
use deskhand_os::Caller;
use deskhand_tree::NodeId;
use deskhand_tree::selector::Query;
use serde::{Deserialize, Serialize};

use crate::{Backend, Origins, Progress};

/// Which browser shows the pages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Browser {
    pub kind: BrowserKind,
    /// In a window that a person can watch.
    pub headed: bool,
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

/// Makes the backend for a browser. It starts nothing: `Pages::navigate` does.
pub type OpenBrowser = fn(Browser) -> Arc<dyn Backend>;

/// What a browser offers beyond a desktop. Its tabs are its windows, and its tree is that of the front tab.
pub trait Pages: Send + Sync {
    /// The browser's process, while it runs.
    fn pid(&self) -> Option<u32>;

    /// Why it no longer runs, if it ended unasked.
    fn loss(&self) -> Option<Error>;

    /// The program that `navigate` would start. `browser_unavailable` if there is none.
    fn program(&self, caller: &Caller) -> Result<PathBuf>;

    /// From now on, no tab or frame loads a page from anywhere else.
    fn confine(&self, origins: &Origins, progress: &Progress) -> Result<()>;

    /// Starts the browser unless it runs, and returns once the front tab has loaded `url`. A browser that this starts
    /// keeps its downloads in the folder `downloads`.
    fn navigate(&self, url: &str, caller: &Caller, downloads: &Path, progress: &Progress) -> Result<()>;

    /// Brings the titles of `Windows::list` up to date.
    fn read_titles(&self, progress: &Progress) -> Result<()>;

    /// Fails if the front tab has crashed, whether or not it took the browser along.
    fn check_for_crash(&self) -> Result<()>;

    /// The matches in the front tab's own document, and those in its frames, hidden ones included.
    fn query(&self, query: &Query, progress: &Progress) -> Result<[Vec<NodeId>; 2]>;

    /// Why what was last read may not be all that the page holds, so that it proves no absence.
    fn doubt(&self) -> Option<String>;

    /// Whether the element keeps, from frame to frame, the bounds that were last read.
    fn is_still(&self, id: NodeId, progress: &Progress) -> Result<bool>;

    /// Returns once a navigation that input has begun has loaded, and the page has come to rest or had its time.
    fn settle(&self, progress: &Progress) -> Result<()>;

    /// Gives these files to a file input.
    fn choose_files(&self, id: NodeId, files: &[&Path], progress: &Progress) -> Result<()>;

    /// What has happened since this was last called.
    fn take_incidents(&self) -> Vec<Incident>;
}

/// Its texts are the page's, and so untrusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incident {
    /// A console error, a failed request or the like, in words for the call log.
    Note(String),
    /// The same, where the user has lost something.
    Warning(String),
    /// A download is complete, and kept here.
    Downloaded(PathBuf),
    /// A tab was kept from going to this address.
    Refused(String),
    /// A frame was.
    RefusedInFrame(String),
    /// A tab was kept from where this address redirects to, which the browser does not tell.
    RefusedRedirect(String),
}
