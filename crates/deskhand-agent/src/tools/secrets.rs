//! Tells a model before its first step that it asks for a secret which it may not use. The engine enforces that.

use deskhand_base::{Error, Result};
use deskhand_engine::config::{Config, NamedSecret};
use deskhand_engine::guard::audit;
use deskhand_engine::guard::secrets::named;
use deskhand_flow::Flow;

use super::Toolbox;

impl Toolbox {
    pub(super) fn secrets_of(&self, flow: &Flow) -> Result<Vec<NamedSecret>> {
        named::asked_for(&flow.sources().collect::<String>(), &Config::load(&self.home())?, &self.caller)
    }

    /// Like `secrets_of`, for a flow that is about to run.
    pub(super) fn check_secrets(&self, flow: &Flow) -> Result<Vec<NamedSecret>> {
        let audited = |error: Error| match error.kind.is_guard() {
            true => audit::record(&self.home(), audit::SECRET, &format!("steps refused: {error}"))
                .err()
                .unwrap_or(error),
            false => error,
        };
        self.secrets_of(flow).map_err(audited)
    }
}
