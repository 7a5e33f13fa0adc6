//! Where the API key comes from.

use std::fmt;

use deskhand_backend::Progress;
use deskhand_base::Result;
use deskhand_os::Caller;
use deskhand_tree::Element;

/// An API key, which `Debug` prints as dots.
#[derive(Clone, PartialEq, Eq)]
pub struct ApiKey(String);

impl ApiKey {
    pub const VARIABLE: &str = "DESKHAND_API_KEY";

    /// Returns `None` for a blank key.
    pub fn new(key: &str) -> Option<Self> {
        Some(key.trim()).filter(|key| !key.is_empty()).map(|key| Self(key.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Looks in the environment, then the credential store, then the config. A local server may need no key.
    pub(super) fn find(
        in_config: Option<&Self>,
        caller: &Caller,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        if in_config.is_some() {
            progress.warn(format!(
                "agentSettings.apiKey keeps the key in a plain file. Move it to {} or the credential store.",
                Self::VARIABLE
            ));
        }
        let key = caller.variable(Self::VARIABLE).and_then(Self::new);
        let key = key.or_else(|| Self::new(&stored(caller, progress)?)).or_else(|| in_config.cloned());
        progress.check().map(|()| key)
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Element::MASK)
    }
}

/// The generic credential named `deskhand`, as `cmdkey /generic:deskhand` stores it.
#[cfg(windows)]
fn stored(_: &Caller, _: &Progress) -> Option<String> {
    use keyring_core::api::CredentialStoreApi;
    let store = windows_native_keyring_store::Store::new().ok()?;
    store.build("deskhand", "apiKey", Some(&[("target", "deskhand")].into())).ok()?.get_password().ok()
}

/// Reads the Secret Service with `secret-tool`, as users store the key. That needs no library or second bus client.
#[cfg(not(windows))]
fn stored(caller: &Caller, progress: &Progress) -> Option<String> {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    let mut lookup = Command::new("secret-tool");
    lookup.args(["lookup", "service", "deskhand"]).env_clear().envs(&caller.variables);
    let mut child = lookup.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // A locked keyring asks its owner for the password.
    let waiting = progress.with_timeout(Duration::from_secs(60));
    while child.try_wait().ok()?.is_none() {
        if waiting.is_overdue() || waiting.pause(Progress::CHECK_INTERVAL).is_err() {
            let _ = child.kill();
            break;
        }
    }
    String::from_utf8(child.wait_with_output().ok().filter(|output| output.status.success())?.stdout).ok()
}
