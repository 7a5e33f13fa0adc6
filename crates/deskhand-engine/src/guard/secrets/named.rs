//! The values of `{{secret:NAME}}`, and which of them the user has named for a model.

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_sight::ApiKey;

use super::{Secrets, placeholders};
use crate::config::{Config, Home, NamedSecret};

const PREFIX: &str = "DESKHAND_SECRET_";
/// A variable, so that it also holds on a private desktop and for a deskhand that the model launches.
const MODEL_VARIABLE: &str = "DESKHAND_FOR_MODEL";

pub fn value<'c>(caller: &'c Caller, name: &str) -> Option<&'c str> {
    caller.variable(&format!("{PREFIX}{name}")).or_else(|| caller.variable(name))
}

/// Marks all that `caller` asks for as a model's choice.
pub fn for_model(mut caller: Caller) -> Caller {
    caller.variables.insert(MODEL_VARIABLE.to_owned(), "1".to_owned());
    caller
}

pub fn is_model(caller: &Caller) -> bool {
    caller.variable(MODEL_VARIABLE).is_some()
}

/// The secrets that a model may use.
pub fn all(config: &Config, caller: &Caller) -> Vec<NamedSecret> {
    let mut all = config.secrets.clone();
    for name in caller.variables.keys().filter_map(|variable| without_prefix(variable)) {
        if all.iter().all(|known| !is_same(&known.name, name)) {
            all.push(NamedSecret { name: name.to_owned(), any_field: false });
        }
    }
    all
}

/// The secrets that `text` asks for. The error is the same whether or not such a variable is set.
pub fn requested(text: &str, config: &Config, caller: &Caller) -> Result<Vec<NamedSecret>> {
    let all = all(config, caller);
    let find = |name: &str| {
        all.iter().find(|known| is_same(&known.name, name)).cloned().ok_or_else(|| not_named(name, caller))
    };
    placeholders(text).filter(|found| found.is_secret).map(|found| find(found.name)).collect()
}

/// What a model must never read: the secrets that are named for it, and the API key.
pub(crate) fn withheld(config: &Config, caller: &Caller) -> Secrets {
    let mut secrets = api_keys(config, caller);
    all(config, caller).iter().filter_map(|named| value(caller, &named.name)).for_each(|it| secrets.add(it));
    secrets
}

/// The API keys, which an editor or a terminal may show.
pub fn api_keys(config: &Config, caller: &Caller) -> Secrets {
    let keys = [config.agent.api_key.as_ref().map(ApiKey::expose), caller.variable(ApiKey::VARIABLE)];
    let mut secrets = Secrets::default();
    keys.into_iter().flatten().for_each(|key| secrets.add_unless_a_word(key.trim()));
    secrets
}

/// A program that a model starts could show its environment, so it gets neither secrets nor the API key.
pub(crate) fn caller_of_programs(config: &Config, caller: &Caller) -> Caller {
    let is_secret = |variable: &str| {
        without_prefix(variable).is_some()
            || is_same(variable, ApiKey::VARIABLE)
            || config.secrets.iter().any(|named| is_same(&named.name, variable))
    };
    // Added first, because the user's variables may hold the secrets too.
    let mut kept = caller.with_user_variables();
    kept.variables.retain(|variable, _| !(is_model(caller) && is_secret(variable)));
    kept
}

fn not_named(name: &str, caller: &Caller) -> Error {
    ErrorType::NotAllowed.because(format!("The user has not named the secret {name} for a model.")).with_hint(
        format!(
            "The user can set {PREFIX}{name}, or add \"{name}\" to settings.secrets in {}.",
            Home::of(caller).config_file().display()
        ),
    )
}

fn without_prefix(variable: &str) -> Option<&str> {
    variable.split_at_checked(PREFIX.len()).filter(|(start, _)| is_same(start, PREFIX)).map(|(_, name)| name)
}

/// Windows ignores the case of a variable's name.
fn is_same(one: &str, other: &str) -> bool {
    one == other || (cfg!(windows) && one.eq_ignore_ascii_case(other))
}
