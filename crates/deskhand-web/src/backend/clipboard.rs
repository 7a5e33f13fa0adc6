//! A headless browser's own clipboard. A page may use it only during a real Ctrl+C or Ctrl+V, which is kept from the
//! page's own listeners.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{
    Clipboard, Content, Format, Input, Keystroke, Offer, Progress, Source, TemporaryText, Windows,
};
use deskhand_base::{Error, ErrorType, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Web;
use crate::protocol::Frame;
use crate::state::browser_ended;

#[derive(Default, Serialize, Deserialize)]
struct Texts {
    text: String,
    html: String,
}

impl Web {
    /// Copies `content`, or else pastes. Returns what the clipboard holds.
    fn exchange(&self, content: Option<Texts>, progress: &Progress) -> Result<Texts> {
        let running = self.running()?;
        let (frame, window) =
            (Frame::of_tab(&running.front()?), self.focused()?.ok_or_else(browser_ended)?.id);
        let chord = Chord::new(&[Key::Ctrl], Key::Char(if content.is_some() { 'c' } else { 'v' }));
        running.call::<Value>(&frame, "interceptClipboard", &json!({"content": content}), progress)?;
        let sent = self
            .send_keys(&[Keystroke::Chord(chord)], window, progress)
            .and_then(|()| self.await_delivery(window, progress));
        let texts: Option<Texts> = running.call(&frame, "releaseClipboard", &json!({}), progress)?;
        sent.map(|()| texts.unwrap_or_default())
    }
}

impl Clipboard for Web {
    fn offer(&self, progress: &Progress) -> Result<Offer> {
        let Texts { text, html } = self.exchange(None, progress)?;
        let formats: Vec<_> = [(Format::Text, text), (Format::Html, html)]
            .into_iter()
            .filter(|(_, it)| !it.is_empty())
            .map(|(format, _)| format)
            .collect();
        // Only deskhand and the pages that it may open can reach this clipboard.
        Ok(Offer {
            source: if formats.is_empty() { Source::Nobody } else { Source::Deskhand },
            formats,
            ..Offer::default()
        })
    }

    fn read(&self, offer: &Offer, format: Format, progress: &Progress) -> Result<Option<Content>> {
        let Texts { text, html } = self.exchange(None, progress)?;
        match format {
            Format::Picture | Format::Files => Err(only_texts()),
            _ if !offer.formats.contains(&format) => Ok(None),
            Format::Text => Ok(Some(Content::Text(text))),
            Format::Html => {
                Ok(Some(Content::Html { html: without_wrapper(&html).to_owned(), plain: String::new() }))
            }
        }
    }

    fn write(&self, content: &Content, _: bool, progress: &Progress) -> Result<()> {
        let texts = match content.clone() {
            Content::Text(text) => Texts { text, html: String::new() },
            Content::Html { html, plain } => Texts { text: plain, html },
            _ => return Err(only_texts()),
        };
        self.exchange(Some(texts), progress).map(drop)
    }

    fn replace_temporarily(&self, _: &Offer, _: &str, _: &Progress) -> Result<Box<dyn TemporaryText>> {
        Err(Error::bug("A page pastes without the clipboard."))
    }
}

/// On Windows a browser puts a document around the fragment, and elsewhere it may name the encoding.
fn without_wrapper(html: &str) -> &str {
    let fragment =
        html.split_once("<!--StartFragment-->").and_then(|(_, rest)| rest.rsplit_once("<!--EndFragment-->"));
    let after_meta = || html.strip_prefix("<meta ")?.split_once('>').map(|(_, rest)| rest);
    fragment.map(|(inner, _)| inner).or_else(after_meta).unwrap_or(html)
}

fn only_texts() -> Error {
    ErrorType::PatternNotSupported
        .because("A headless browser's clipboard gives deskhand only text and HTML.")
        .with_hint("Use `--headed` and the desktop's clipboard. To upload a file, `fill` the file input.")
}
