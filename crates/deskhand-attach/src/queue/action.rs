//! What a row asks for, and the commands that do it.

use deskhand_engine::{Command, Condition, TextExtent};
use deskhand_model::backend::{Button, Direction};
use deskhand_model::text::excerpt;
use deskhand_model::{Error, ErrorType, Result, json};

use crate::database::inject::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// Adds to a field's value.
    Text,
    Type,
    Key,
    Click(Button, u8),
    Scroll,
    Fill,
    Select,
    Menu,
    Check,
    Uncheck,
    Expand,
    Collapse,
    Focus,
    Hover,
    Reveal,
    Drag,
    Wait,
    Activate,
    Close,
}

/// `launch` and `navigate` are left out: a row stays inside the attached application.
const VERBS: &[(&str, Verb)] = &[
    ("text", Verb::Text),
    ("type", Verb::Type),
    ("key", Verb::Key),
    ("click", Verb::Click(Button::Left, 1)),
    ("scroll", Verb::Scroll),
    ("press", Verb::Key),
    ("double_click", Verb::Click(Button::Left, 2)),
    ("right_click", Verb::Click(Button::Right, 1)),
    ("fill", Verb::Fill),
    ("select", Verb::Select),
    ("menu", Verb::Menu),
    ("check", Verb::Check),
    ("uncheck", Verb::Uncheck),
    ("expand", Verb::Expand),
    ("collapse", Verb::Collapse),
    ("focus", Verb::Focus),
    ("hover", Verb::Hover),
    ("reveal", Verb::Reveal),
    ("drag", Verb::Drag),
    ("wait", Verb::Wait),
    ("activate", Verb::Activate),
    ("close", Verb::Close),
];

pub struct Action {
    pub verb: Verb,
    pub name: &'static str,
    pub text: String,
    /// Empty where the row names no element.
    pub target: String,
}

fn refuse(message: String) -> Error {
    ErrorType::InvalidParameter.because(message)
}

impl Action {
    pub fn read(order: &Order) -> Result<Self> {
        let decode = |column: &str, bytes: &[u8]| {
            String::from_utf8(bytes.to_vec()).map_err(|_| refuse(format!("The row's {column} is not UTF-8.")))
        };
        let written = decode("action", &order.action)?.trim().to_lowercase().replace('-', "_");
        let written = if written.is_empty() { "text" } else { &written };
        let names = || VERBS.iter().map(|(name, _)| *name);
        let &(name, verb) = VERBS.iter().find(|(name, _)| *name == written).ok_or_else(|| {
            refuse(format!("There is no action {}.", excerpt(written, 40))).with_hint(
                match json::nearest(written, names()) {
                    Some(name) => format!("Did you mean {name}?"),
                    None => format!("The actions are {}.", names().collect::<Vec<_>>().join(", ")),
                },
            )
        })?;
        let (mut text, mut target) =
            (decode("text", &order.text)?, decode("target", &order.target)?.trim().to_owned());
        if verb == Verb::Menu && text.is_empty() {
            text = std::mem::take(&mut target);
        }
        match verb {
            Verb::Menu | Verb::Activate | Verb::Close => target.clear(),
            Verb::Text | Verb::Type | Verb::Key | Verb::Scroll => {}
            _ if target.is_empty() => {
                return Err(refuse(format!("The action {name} needs a target."))
                    .with_hint("Put a name from the .snap file, a selector or a ref in the column target."));
            }
            Verb::Drag if text.trim().is_empty() => {
                return Err(refuse("The action drag needs the element to drop on as its text.".into()));
            }
            _ => {}
        }
        let action = Self { verb, name, text, target };
        action.command(None)?.check_text().map(|()| action)
    }

    pub fn enters_text(&self) -> bool {
        matches!(self.verb, Verb::Text | Verb::Type | Verb::Fill)
    }

    /// `selector` stands for the target.
    pub fn command(&self, selector: Option<String>) -> Result<Command> {
        let (text, optional) = (self.text.clone(), selector.clone());
        let selector = selector.unwrap_or_default();
        Ok(match self.verb {
            Verb::Text | Verb::Type => Command::Type { selector: optional, text },
            Verb::Key => Command::Press { selector: optional, keys: text },
            Verb::Click(button, count) => Command::Click { selector, button, count },
            Verb::Scroll => {
                let (direction, amount) = scrolling(&text)?;
                Command::Scroll { selector: optional, direction, amount }
            }
            Verb::Fill => Command::Fill { selector, text },
            Verb::Select => Command::Select { selector, option: text },
            Verb::Menu => Command::Menu { path: text },
            Verb::Check => Command::Check { selector },
            Verb::Uncheck => Command::Uncheck { selector },
            Verb::Expand => Command::Expand { selector },
            Verb::Collapse => Command::Collapse { selector },
            Verb::Focus => Command::Focus { selector },
            Verb::Hover => Command::Hover { selector },
            Verb::Reveal => Command::Reveal { selector },
            Verb::Drag => Command::Drag { from: selector, to: text },
            Verb::Wait if text.is_empty() => Command::Assert(Condition::Exists { selector }),
            Verb::Wait => {
                Command::Assert(Condition::Text { selector, expected: text, extent: TextExtent::Part })
            }
            Verb::Activate => Command::Activate,
            Verb::Close => Command::Close,
        })
    }
}

/// `down` is one notch of the wheel, and `down 5` is five.
fn scrolling(text: &str) -> Result<(Direction, u32)> {
    let lower = text.trim().to_lowercase();
    let (word, amount) = lower.split_once(' ').unwrap_or((&lower, "1"));
    let direction = serde_json::from_value(word.into()).ok();
    direction.zip(amount.trim().parse().ok().filter(|amount| (1..=1000).contains(amount))).ok_or_else(|| {
        refuse(format!("{} is no direction.", excerpt(text, 40))).with_hint(
            "Write up, down, left or right, and after it up to 1000 notches if you want more than one.",
        )
    })
}
