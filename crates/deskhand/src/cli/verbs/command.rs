//! From a verb's arguments to the engine's `Command`.

use std::io::Read;

use deskhand_engine::{Command, Condition, OcrArea, SnapshotView, TextExtent};
use deskhand_model::backend::{Button, Direction};
use deskhand_model::selector::Locator;
use deskhand_model::{ErrorType, Result, keys, limits, text};

use super::{Ocr, Until, Verb, Way};

impl Verb {
    /// Selectors and keys are checked here too, so that a typing error is told without any desktop.
    pub fn into_command(self) -> Result<Command> {
        let optional = |selector: Option<String>| selector.map(checked).transpose();
        Ok(match self {
            Self::Windows => Command::Windows,
            Self::Processes => Command::Processes,
            Self::Launch { mut words } => Command::Launch { program: words.remove(0), args: words },
            Self::Navigate { url, program } => Command::Navigate { url, browser: program },
            Self::Activate => Command::Activate,
            Self::Close => Command::Close,
            Self::Snapshot { selector, all, diff, fresh, max_chars } => Command::Snapshot {
                selector: optional(selector)?,
                view: match (all, diff) {
                    (true, _) => SnapshotView::All,
                    (_, true) => SnapshotView::Diff,
                    _ => SnapshotView::OnScreen,
                },
                fresh,
                max_chars: max_chars.map(|chars| chars as usize),
            },
            Self::Find(element) => Command::Find { selector: checked(element.selector)? },
            Self::Text(element) => Command::Text { selector: checked(element.selector)? },
            Self::Table { selector, range } => Command::Table { selector: checked(selector)?, range },
            Self::Sql { query } => Command::Sql { query },
            Self::Events { after, .. } => Command::Events { after },
            Self::A11yCheck => Command::A11yCheck,
            Self::Screenshot { selector, output, annotate } => {
                Command::Screenshot { selector: optional(selector)?, path: output, annotate }
            }
            Self::Ocr(ocr) if ocr.status => Command::OcrStatus,
            Self::Ocr(Ocr { selector, region, monitor, language, .. }) => {
                let area = optional(selector)?.map(OcrArea::Element).or(region.map(OcrArea::Region));
                Command::Ocr {
                    area: area.or(monitor.map(OcrArea::Monitor)).unwrap_or(OcrArea::Window),
                    language,
                }
            }
            Self::Locate { description } => Command::Locate { description },
            Self::Wait(until) => Command::Wait(until.into_condition()?),
            Self::Assert(until) => Command::Assert(until.into_condition()?),
            Self::Click { selector, right, middle, double } => Command::Click {
                selector: checked(selector)?,
                button: match (right, middle) {
                    (true, _) => Button::Right,
                    (_, true) => Button::Middle,
                    _ => Button::Left,
                },
                count: if double { 2 } else { 1 },
            },
            Self::Hover(element) => Command::Hover { selector: checked(element.selector)? },
            Self::Focus(element) => Command::Focus { selector: checked(element.selector)? },
            Self::Check(element) => Command::Check { selector: checked(element.selector)? },
            Self::Uncheck(element) => Command::Uncheck { selector: checked(element.selector)? },
            Self::Expand(element) => Command::Expand { selector: checked(element.selector)? },
            Self::Collapse(element) => Command::Collapse { selector: checked(element.selector)? },
            Self::Reveal(element) => Command::Reveal { selector: checked(element.selector)? },
            Self::Fill { selector, text } => {
                Command::Fill { selector: checked(selector)?, text: or_input(text)? }
            }
            Self::Type { text, into } => Command::Type { selector: optional(into)?, text: or_input(text)? },
            Self::Press { keys, into } => {
                keys::parse_chords(&keys)?;
                Command::Press { selector: optional(into)?, keys }
            }
            Self::Select { selector, option } => Command::Select { selector: checked(selector)?, option },
            Self::Menu { path } => Command::Menu { path },
            Self::Scroll { direction, selector, amount } => Command::Scroll {
                selector: optional(selector)?,
                direction: match direction {
                    Way::Up => Direction::Up,
                    Way::Down => Direction::Down,
                    Way::Left => Direction::Left,
                    Way::Right => Direction::Right,
                },
                amount,
            },
            Self::Drag { from, to } => Command::Drag { from: checked(from)?, to: checked(to)? },
        })
    }
}

impl Until {
    fn into_condition(self) -> Result<Condition> {
        if !self.exact && [&self.text, &self.title].into_iter().flatten().any(|wanted| text::is_blank(wanted))
        {
            return Err(ErrorType::InvalidParameter
                .because("Every text holds the empty one, so this would always pass.")
                .with_hint("Add --exact to check that it is empty."));
        }
        let extent = if self.exact { TextExtent::Whole } else { TextExtent::Part };
        Ok(match (self.selector.map(checked).transpose()?, self.text.or(self.title)) {
            (Some(selector), Some(expected)) => Condition::Text { selector, expected, extent },
            (Some(selector), None) if self.gone => Condition::Gone { selector },
            (Some(selector), None) => Condition::Exists { selector },
            (None, Some(expected)) => Condition::WindowTitle { expected, extent },
            (None, None) => Condition::ProcessRunning { name: self.process.unwrap_or_default() },
        })
    }
}

fn checked(selector: String) -> Result<String> {
    Locator::parse(&selector).map(|_| selector)
}

/// `-` stands for standard input, taken exactly.
fn or_input(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let refuse = |problem: String| ErrorType::InvalidParameter.because(format!("Standard input {problem}."));
    let mut bytes = Vec::new();
    let mut input = std::io::stdin().take(limits::TEXT_BYTES as u64 + 1);
    input.read_to_end(&mut bytes).map_err(|error| refuse(format!("cannot be read: {error}")))?;
    if bytes.len() > limits::TEXT_BYTES {
        return Err(refuse("is longer than the limit of 1 MB".into()));
    }
    let text = String::from_utf8(bytes)
        .map_err(|error| refuse(format!("is not UTF-8 at byte {}", error.utf8_error().valid_up_to() + 1)))?;
    // PowerShell starts what it pipes with a byte order mark.
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}
