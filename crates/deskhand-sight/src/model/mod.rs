//! A model behind an OpenAI-compatible API. This folder holds all of the crate's network code.

mod certificates;
mod client;
mod dialect;
pub mod http;
mod key;
mod proxy;
mod vision;

use std::time::Duration;

pub use client::Model;
use deskhand_base::Result;
pub use key::ApiKey;
pub use vision::{Location, fit_png};

/// The config's `agentSettings`.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentSettings {
    pub endpoint: Option<String>,
    pub model_id: Option<String>,
    pub api_key: Option<ApiKey>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub system_prompt: Option<String>,
    /// The time limit for one answer.
    pub timeout: Duration,
    pub vision_enabled: bool,
    pub vision_threshold: f64,
    pub vision_model_id: Option<String>,
}

impl AgentSettings {
    /// Whether both settings allow the same data to be sent to the same recipient.
    pub fn has_recipient_of(&self, other: &Self) -> bool {
        let recipient = |it: &Self| {
            let models = (it.model_id.clone(), it.vision_model_id.clone());
            (it.endpoint.clone(), models, it.api_key.clone(), it.vision_enabled)
        };
        recipient(self) == recipient(other)
    }
}

/// Reads the settings as the config has them now.
pub type CurrentSettings = Box<dyn Fn() -> Result<AgentSettings> + Send + Sync>;

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            endpoint: None,
            model_id: None,
            api_key: None,
            max_tokens: None,
            temperature: None,
            system_prompt: None,
            timeout: Duration::from_secs(120),
            vision_enabled: false,
            vision_threshold: 0.7,
            vision_model_id: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skill {
    Chat,
    Vision,
}
