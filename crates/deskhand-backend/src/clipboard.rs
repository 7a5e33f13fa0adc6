//! The clipboard.

use std::path::PathBuf;

use deskhand_base::Result;
use serde::{Deserialize, Serialize};

use crate::{Image, Process, Progress};

pub trait Clipboard: Send + Sync {
    /// What is on offer, without reading any of it.
    fn offer(&self, progress: &Progress) -> Result<Offer>;

    /// `None` if the format is not on offer, or the content is no longer the one of `offer`.
    fn read(&self, offer: &Offer, format: Format, progress: &Progress) -> Result<Option<Content>>;

    /// The content outlasts this process, where the platform allows that. `is_secret` marks it as a password manager
    /// would.
    fn write(&self, content: &Content, is_secret: bool, progress: &Progress) -> Result<()>;

    /// Saves every format of `offer`, and offers `text` in its place. The text is marked as secret, so that no
    /// clipboard history keeps it.
    fn replace_temporarily(
        &self,
        offer: &Offer,
        text: &str,
        progress: &Progress,
    ) -> Result<Box<dyn TemporaryText>>;
}

/// Dropping this puts the earlier content back, unless something else has been copied since.
pub trait TemporaryText {
    fn was_fetched(&self) -> bool;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offer {
    pub formats: Vec<Format>,
    pub source: Source,
    /// A password manager has marked it.
    pub is_secret: bool,
    /// Differs for each new content, as far as the platform tells.
    pub generation: u64,
}

/// Who copied the content. When deskhand puts content back, it stores this beside it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The clipboard is empty.
    #[default]
    Nobody,
    Deskhand,
    Program(Process),
    Unknown,
}

impl Source {
    /// The name of the clipboard format that holds a `Source`.
    pub const FORMAT: &str = "application/x-deskhand-source";

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// Windows pads the bytes with zeros.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
            .unwrap_or(Self::Unknown)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Html,
    Picture,
    Files,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(String),
    /// `plain` is for programs that take no HTML. It is empty in what is read.
    Html {
        html: String,
        plain: String,
    },
    /// A write has both forms, and a read has one.
    Picture {
        png: Option<Vec<u8>>,
        pixels: Option<Image>,
    },
    /// Absolute paths.
    Files(Vec<PathBuf>),
}
