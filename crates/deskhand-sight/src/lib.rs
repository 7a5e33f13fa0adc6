//! Internal to deskhand: pixels to words and boxes.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod find;
mod http;
mod language;
mod lines;
mod model;
mod prepare;
mod tesseract;

pub use find::{find_text, has_caption};
pub use http::http_agent;
pub use model::{AgentSettings, ApiKey, Model, Skill, WindowState, fit_png};
pub use tesseract::Tesseract;
