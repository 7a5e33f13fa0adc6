//! Internal to deskhand: finds text and elements in screenshots. `ocr` runs tesseract and searches its words, and
//! `model` is the client of an OpenAI-compatible model.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod model;
mod ocr;
mod resize;

pub use model::http::{HttpClient, run_cancellable};
pub use model::{AgentSettings, ApiKey, Location, Model, Skill, fit_png};
pub use ocr::Tesseract;
pub use ocr::find::{find_text, has_caption};
