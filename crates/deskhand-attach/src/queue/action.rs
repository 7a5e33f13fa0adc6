//! Turns a queue row into a command.

use deskhand_backend::Direction;
use deskhand_base::text::{excerpt, nearest};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::{Access, Argument, Command, Definition, Kind};
use serde_json::{Map, Value, json};

use crate::database::inject::QueuedRow;

/// Actions that are not named after a verb, each with its verb and its fixed arguments as JSON.
const OWN_ACTIONS: &[(&str, &str, &str)] = &[
    // `text` appends to a field's value.
    ("text", "type", "{}"),
    ("key", "press", "{}"),
    ("double_click", "click", r#"{"clickCount": 2}"#),
    ("right_click", "click", r#"{"button": "right"}"#),
    ("wait", "assert", "{}"),
];

/// The other actions are the verbs that change the attached application.
fn actions() -> impl Iterator<Item = (&'static str, &'static Definition, &'static str)> {
    let own =
        OWN_ACTIONS.iter().filter_map(|&(name, verb, fixed)| Some((name, Definition::named(verb)?, fixed)));
    let verbs = Definition::all().filter(|verb| verb.access == Access::Changes);
    own.chain(verbs.map(|verb| (verb.action.as_str(), verb, "{}")))
}

pub struct Action {
    verb: &'static Definition,
    fixed: &'static str,
    pub name: &'static str,
    pub text: String,
    /// Empty where the row names no element.
    pub target: String,
}

/// A `menu` row's target is its path, and not the element of a context menu.
fn is_target(argument: &Argument) -> bool {
    argument.kind == Kind::Selector && argument.name != "on"
}

fn refuse(message: String) -> Error {
    ErrorType::InvalidParameter.because(message)
}

impl Action {
    pub fn read(row: &QueuedRow) -> Result<Self> {
        let decode = |column: &str, bytes: &[u8]| {
            String::from_utf8(bytes.to_vec()).map_err(|_| refuse(format!("The row's {column} is not UTF-8.")))
        };
        let written = decode("action", &row.action)?.trim().to_lowercase().replace('-', "_");
        let written = if written.is_empty() { "text" } else { &written };
        let names = || actions().map(|(name, ..)| name);
        let (name, verb, fixed) = actions().find(|(name, ..)| *name == written).ok_or_else(|| {
            let all = || format!("The actions are {}.", names().collect::<Vec<_>>().join(", "));
            let hint = nearest(written, names()).map_or_else(all, |name| format!("Did you mean {name}?"));
            refuse(format!("There is no action {}.", excerpt(written, 40))).with_hint(hint)
        })?;
        let (mut text, mut target) =
            (decode("text", &row.text)?, decode("target", &row.target)?.trim().to_owned());
        let mut selectors = verb.arguments.iter().filter(|argument| is_target(argument));
        match selectors.next() {
            None if text.is_empty() => text = std::mem::take(&mut target),
            None => target.clear(),
            Some(element) if target.is_empty() && (element.required || name == "wait") => {
                return Err(refuse(format!("The action {name} needs a target."))
                    .with_hint("Put a name from the .snap file, a selector or a ref in the column target."));
            }
            Some(_) if selectors.next().is_some() && text.trim().is_empty() => {
                return Err(refuse(format!("The action {name} needs its second element as its text.")));
            }
            Some(_) => {}
        }
        let action = Self { verb, fixed, name, text, target };
        // Names are turned into selectors later.
        let given = action.command(None)?.given();
        let mut others = given.iter().filter(|(argument, _)| argument.kind != Kind::Selector);
        others.try_for_each(|(argument, value)| argument.check(value)).map(|()| action)
    }

    pub fn enters_text(&self) -> bool {
        self.verb.arguments.iter().any(|argument| argument.kind.is_sent())
    }

    /// `selector` stands for the target. The row's text is the verb's other required argument.
    pub fn command(&self, selector: Option<String>) -> Result<Command> {
        let mut arguments: Map<_, _> = serde_json::from_str(self.fixed).unwrap_or_default();
        let mut all = self.verb.arguments.iter();
        let element = all.clone().find(|argument| is_target(argument)).map(|argument| &argument.name);
        arguments.extend(element.cloned().zip(selector.map(Value::from)));
        match (self.name, all.find(|argument| argument.required && Some(&argument.name) != element)) {
            ("scroll", _) => {
                let (direction, amount) = scrolling(&self.text)?;
                arguments.extend([("direction".into(), json!(direction)), ("amount".into(), amount.into())]);
            }
            ("wait", _) if !self.text.is_empty() => arguments.extend([("text".into(), json!(self.text))]),
            ("clipboard", _) => arguments.extend([("set".into(), json!(self.text))]),
            ("select_text", _) if !self.text.is_empty() => {
                arguments.extend([("text".into(), json!(self.text))])
            }
            ("invoke", _) => arguments.extend([("name".into(), json!(self.text))]),
            ("arrange", _) if self.text.contains(',') => {
                arguments.extend([("bounds".into(), json!(self.text))])
            }
            ("arrange", _) => arguments.extend([(self.text.trim().to_lowercase(), true.into())]),
            (_, Some(other)) if other.kind.is_list() => {
                arguments.extend([(other.name.clone(), json!([self.text]))])
            }
            (_, other) => arguments.extend(other.map(|other| (other.name.clone(), json!(self.text)))),
        }
        self.verb.command(arguments)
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
