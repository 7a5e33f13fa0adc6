//! Tells a model before its first step that it asks for a secret which it may not use. The engine enforces that.

use deskhand_engine::guard::audit;
use deskhand_engine::guard::config::Config;
use deskhand_engine::guard::secrets::named::{self, Named};
use deskhand_flow::Flow;
use deskhand_model::{Error, Result};

use super::Toolbox;

impl Toolbox {
    pub(super) fn secrets_of(&self, flow: &Flow) -> Result<Vec<Named>> {
        named::asked_for(&flow.sources().collect::<String>(), &Config::load(&self.home())?, &self.caller)
    }

    /// Like `secrets_of`, for a flow that is about to run.
    pub(super) fn check_secrets(&self, flow: &Flow) -> Result<Vec<Named>> {
        let audited = |error: Error| match error.kind.is_guard() {
            true => audit::record(&self.home(), audit::SECRET, &format!("steps refused: {error}"))
                .err()
                .unwrap_or(error),
            false => error,
        };
        self.secrets_of(flow).map_err(audited)
    }
}
