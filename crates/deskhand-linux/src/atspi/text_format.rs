//! The formatting of text, from its attributes.

use std::collections::BTreeMap;
use std::ops::Range;

use deskhand_backend::{Slant, TextRun};
use deskhand_base::Result;
use deskhand_tree::NodeId;

use super::objects::TEXT;
use super::operations::cannot;
use super::text::within;
use super::{Application, Context};

type Attributes = BTreeMap<String, String>;

impl Application {
    pub(super) fn read_runs(
        &self,
        cx: &mut Context,
        id: NodeId,
        range: Range<usize>,
    ) -> Result<Vec<TextRun>> {
        let (segments, mut runs) = (self.segments(cx, id)?.unwrap_or_default(), Vec::<TextRun>::new());
        for (segment, Range { mut start, end }) in within(&segments, range) {
            while start < end {
                cx.progress.check()?;
                let (run, run_end) = match &segment.object {
                    Some(object) => {
                        let reply =
                            cx.call(object, TEXT, "GetAttributeRun", &(segment.offset(start), true))?;
                        let (attributes, _, to): (Attributes, i32, i32) = reply.value().unwrap_or_default();
                        // A field with one format may give no range.
                        (
                            format_of(&attributes),
                            Some(segment.byte(to)).filter(|&to| to > start).unwrap_or(end).min(end),
                        )
                    }
                    None => (runs.last().cloned().unwrap_or_default(), end),
                };
                runs.push(TextRun { text: segment.text[start..run_end].to_owned(), ..run });
                start = run_end;
            }
        }
        let is_blank = |run: &TextRun| *run == TextRun { text: run.text.clone(), ..TextRun::default() };
        if runs.iter().all(is_blank) {
            Err(cannot("does not say how its text is formatted"))
        } else {
            Ok(runs)
        }
    }
}

/// Browsers use the names of CSS, and other toolkits those of ATK.
fn format_of(attributes: &Attributes) -> TextRun {
    let get = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| attributes.get(*name))
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    };
    let weight = |value: &str| match value {
        "bold" => Some(700),
        "normal" => Some(400),
        // LibreOffice, which alone has this attribute, gives four times its own percentage.
        "600" if attributes.contains_key("font-effect") => Some(700),
        number => number.parse::<f64>().ok().map(|weight| weight as u32),
    };
    let slant = |value| if matches!(value, "italic" | "oblique") { Slant::Italic } else { Slant::Normal };
    TextRun {
        text: String::new(),
        weight: get(&["weight", "font-weight"]).and_then(weight),
        slant: get(&["style", "font-style"]).map(slant),
        underline: get(&["underline", "text-underline-style"])
            .is_some_and(|value| !matches!(value, "none" | "false")),
        size: get(&["size", "font-size"])
            .and_then(|size| size.trim_end_matches("pt").parse().ok())
            .filter(|size: &f64| *size > 0.0 && size.is_finite()),
        color: get(&["fg-color", "color"]).and_then(color_of),
        font: get(&["family-name", "font-family"]).map(|font| font.trim_matches('"').to_owned()),
    }
}

/// `255,0,0` or `rgb(255, 0, 0)`. GTK gives 16 bits for each part.
fn color_of(text: &str) -> Option<String> {
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u16>().ok());
    let parts: [u16; 3] = numbers.take(3).collect::<Vec<_>>().try_into().ok()?;
    let shift = if parts.iter().any(|&part| part > 255) { 8 } else { 0 };
    Some(TextRun::hex_color(parts.map(|part| (part >> shift) as u8)))
}
