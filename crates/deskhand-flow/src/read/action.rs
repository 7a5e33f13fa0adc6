//! The actions of a step, and the command that each one stands for.

use deskhand_engine::{Command, Condition, OcrArea, SnapshotView, TextExtent};
use deskhand_model::backend::{Button, Direction};
use deskhand_model::{limits, text};

use super::fields::Fields;
use super::unused;
use crate::command_line;
use crate::flow::Work;

const DEFAULT_SCROLL_AMOUNT: u32 = 3;
pub(super) const BUTTONS: &[(&str, Button)] =
    &[("left", Button::Left), ("right", Button::Right), ("middle", Button::Middle)];
pub(super) const DIRECTIONS: &[(&str, Direction)] = &[
    ("up", Direction::Up),
    ("down", Direction::Down),
    ("left", Direction::Left),
    ("right", Direction::Right),
];

/// Keys that only some actions use. Elsewhere they are an error.
pub(super) const OWN_KEYS: &[&str] = &[
    "selector",
    "text",
    "keys",
    "url",
    "contains",
    "exact",
    "processPath",
    "args",
    "direction",
    "scrollAmount",
    "to",
    "button",
    "clickCount",
    "gone",
];

pub(super) struct Action {
    pub name: &'static str,
    /// Those of `OWN_KEYS` that it uses.
    pub uses: &'static [&'static str],
    pub translate: fn(&Given<'_>) -> Option<Work>,
}

const fn action(
    name: &'static str,
    uses: &'static [&'static str],
    translate: fn(&Given<'_>) -> Option<Work>,
) -> Action {
    Action { name, uses, translate }
}

const SELECTOR: &[&str] = &["selector"];
const SELECTOR_AND_TEXT: &[&str] = &["selector", "text"];

pub(super) const ACTIONS: &[Action] = &[
    action("click", &["selector", "button", "clickCount"], click),
    action("hover", SELECTOR, |given| given.on_element(|selector| Command::Hover { selector })),
    action("type", SELECTOR_AND_TEXT, |given| {
        command(Command::Type { selector: given.selector.clone(), text: given.content("text", "hello")? })
    }),
    action("send_keys", &["selector", "keys"], |given| given.press("keys")),
    action("wait", &["selector", "contains", "text", "exact", "gone"], wait),
    action("assert_exists", SELECTOR, |given| {
        given.on_element(|selector| Command::Assert(Condition::Exists { selector }))
    }),
    action("assert_not_exists", SELECTOR, |given| {
        given.on_element(|selector| Command::Assert(Condition::Gone { selector }))
    }),
    action("assert_text", &["selector", "contains", "exact"], |given| {
        command(Command::Assert(given.shows("contains")?))
    }),
    action("assert_window", &["contains", "exact"], assert_window),
    action("navigate", &["url"], |given| {
        let url = given.text("url", "https://example.com")?;
        command(Command::Navigate { url, browser: given.app.clone() })
    }),
    action("screenshot", SELECTOR, |_| Some(Work::Screenshot)),
    action("scroll", &["selector", "direction", "scrollAmount"], scroll),
    action("focus_window", &[], focus_window),
    action("launch", &["processPath", "args"], launch),
    // The command line's other verbs.
    action("activate", &[], |_| command(Command::Activate)),
    action("close", &[], |_| command(Command::Close)),
    action("focus", SELECTOR, |given| given.on_element(|selector| Command::Focus { selector })),
    action("check", SELECTOR, |given| given.on_element(|selector| Command::Check { selector })),
    action("uncheck", SELECTOR, |given| given.on_element(|selector| Command::Uncheck { selector })),
    action("expand", SELECTOR, |given| given.on_element(|selector| Command::Expand { selector })),
    action("collapse", SELECTOR, |given| given.on_element(|selector| Command::Collapse { selector })),
    action("reveal", SELECTOR, |given| given.on_element(|selector| Command::Reveal { selector })),
    action("fill", SELECTOR_AND_TEXT, |given| {
        let (selector, text) = given.element().zip(given.content("text", "hello"))?;
        command(Command::Fill { selector, text })
    }),
    action("press", &["selector", "keys", "text"], |given| given.press(given.one_of("keys", "text"))),
    action("select", SELECTOR_AND_TEXT, |given| {
        let (selector, option) = given.element().zip(given.name("text", "the option"))?;
        command(Command::Select { selector, option })
    }),
    action("menu", SELECTOR_AND_TEXT, |given| {
        command(Command::Menu { path: given.name(given.one_of("text", "selector"), "File > Save")? })
    }),
    action("drag", &["selector", "to"], |given| {
        let to = given.required(given.fields.selector("to"), "to", "List#Done");
        given.element().zip(to).and_then(|(from, to)| command(Command::Drag { from, to }))
    }),
    action("find", SELECTOR, |given| given.on_element(|selector| Command::Find { selector })),
    action("text", SELECTOR, |given| given.on_element(|selector| Command::Text { selector })),
    action("table", SELECTOR_AND_TEXT, |given| {
        command(Command::Table { range: given.fields.text("text"), selector: given.element()? })
    }),
    action("snapshot", SELECTOR, |given| {
        let selector = given.selector.clone();
        command(Command::Snapshot { selector, view: SnapshotView::OnScreen, fresh: false, max_chars: None })
    }),
    action("sql", &["text"], |given| command(Command::Sql { query: given.text("text", "SELECT …")? })),
    action("ocr", SELECTOR, |given| {
        let area = given.selector.clone().map_or(OcrArea::Window, OcrArea::Element);
        command(Command::Ocr { area, language: None })
    }),
    action("a11y_check", &[], |_| command(Command::A11yCheck)),
    action("events", &[], |_| command(Command::Events { after: None })),
    action("windows", &[], |_| command(Command::Windows)),
    action("processes", &[], |_| command(Command::Processes)),
];

/// A step's members, with those that every action shares already read.
pub(super) struct Given<'t> {
    pub fields: Fields<'t>,
    pub action: &'static str,
    pub selector: Option<String>,
    pub app: Option<String>,
    pub window_title: Option<String>,
}

impl Given<'_> {
    fn required<T>(&self, value: Option<T>, key: &str, example: &str) -> Option<T> {
        self.fields.required(value, self.action, key, example)
    }

    fn element(&self) -> Option<String> {
        self.required(self.selector.clone(), self.either("selector", "typedSelector"), "Button#Save")
    }

    fn on_element(&self, make: fn(String) -> Command) -> Option<Work> {
        command(make(self.element()?))
    }

    fn text(&self, key: &str, example: &str) -> Option<String> {
        self.required(self.fields.text(key), key, example)
    }

    fn name(&self, key: &str, example: &str) -> Option<String> {
        self.required(self.fields.name(key), key, example)
    }

    fn content(&self, key: &str, example: &str) -> Option<String> {
        self.required(self.fields.content(key), key, example)
    }

    /// `usual`, unless only `other` is there.
    fn either(&self, usual: &'static str, other: &'static str) -> &'static str {
        if self.fields.get(usual).is_none() && self.fields.get(other).is_some() { other } else { usual }
    }

    /// As `either`, for two keys that mean the same, of which a step may have only one.
    fn one_of(&self, usual: &'static str, other: &'static str) -> &'static str {
        if self.fields.get(usual).is_some() {
            let owner = format!("With \"{usual}\", {}", self.action);
            unused::refuse(&self.fields, [other], &owner, "Keep one of the two.");
        }
        self.either(usual, other)
    }

    fn press(&self, key: &str) -> Option<Work> {
        let keys = self.required(self.fields.chords(key), key, "Ctrl+S")?;
        command(Command::Press { selector: self.selector.clone(), keys })
    }

    fn shows(&self, key: &str) -> Option<Condition> {
        let extent = extent(&self.fields);
        let (selector, expected) =
            self.element().zip(expected_text(&self.fields, self.action, key, extent))?;
        Some(Condition::Text { selector, expected, extent })
    }
}

pub(super) fn extent(fields: &Fields<'_>) -> TextExtent {
    if fields.boolean("exact") == Some(true) { TextExtent::Whole } else { TextExtent::Part }
}

/// Every text contains the empty one, so a check for that could never fail.
pub(super) fn expected_text(
    fields: &Fields<'_>,
    owner: &str,
    key: &str,
    extent: TextExtent,
) -> Option<String> {
    let expected = fields.required(fields.content(key), owner, key, "the text to look for")?;
    if extent == TextExtent::Part && text::is_blank(&expected) {
        let hint = "To check that the text is empty, add \"exact\": true.";
        fields.whole().error(format!("\"{key}\" is empty, so this check could never fail."), hint);
    } else if extent == TextExtent::Part {
        fields.refuse_empty_variables(key);
    }
    Some(expected)
}

fn command(command: Command) -> Option<Work> {
    Some(Work::Command(command))
}

fn click(given: &Given<'_>) -> Option<Work> {
    let button = given.fields.choice("button", BUTTONS).unwrap_or_default();
    let count =
        given.fields.integer("clickCount", 1..=3).and_then(|count| count.try_into().ok()).unwrap_or(1);
    command(Command::Click { selector: given.element()?, button, count })
}

fn wait(given: &Given<'_>) -> Option<Work> {
    let (text_key, gone) = (given.one_of("contains", "text"), given.fields.boolean("gone") == Some(true));
    if given.fields.get(text_key).is_none() {
        unused::refuse(&given.fields, ["exact"], "A wait for no text", "Give the text in \"contains\".");
    }
    command(Command::Wait(match (given.fields.get(text_key), gone) {
        (Some(text), true) => {
            text.error(
                "A step waits either for a text or until its element is gone.",
                format!("Remove \"{text_key}\" or \"gone\"."),
            );
            return None;
        }
        (Some(_), false) => given.shows(text_key)?,
        (None, true) => Condition::Gone { selector: given.element()? },
        (None, false) => match given.selector.clone() {
            Some(selector) => Condition::Exists { selector },
            None => return Some(Work::Sleep),
        },
    }))
}

fn assert_window(given: &Given<'_>) -> Option<Work> {
    let expected = given.fields.name("contains").or_else(|| given.window_title.clone());
    let expected = given.required(expected, given.either("windowTitle", "contains"), "part of the title");
    command(Command::Assert(Condition::WindowTitle { extent: extent(&given.fields), expected: expected? }))
}

fn scroll(given: &Given<'_>) -> Option<Work> {
    let amount =
        given.fields.integer("scrollAmount", 1..=limits::SCROLL_NOTCHES).unwrap_or(DEFAULT_SCROLL_AMOUNT);
    let direction = given.required(given.fields.choice("direction", DIRECTIONS), "direction", "down")?;
    command(Command::Scroll { selector: given.selector.clone(), direction, amount })
}

fn focus_window(given: &Given<'_>) -> Option<Work> {
    let target = given.app.as_ref().or(given.window_title.as_ref());
    given.required(target, given.either("app", "windowTitle"), "the name of its process")?;
    command(Command::Activate)
}

fn launch(given: &Given<'_>) -> Option<Work> {
    let words = |key: &str, text: &str| {
        let words = command_line::words(text);
        if let (None, Some(value)) = (&words, given.fields.get(key)) {
            value.error(
                format!("A quote in \"{key}\" is never closed."),
                "Close it, or list the words in \"args\".",
            );
        }
        words
    };
    let args = match given.fields.get("args") {
        Some(args) if !args.is_list() => given.fields.path("args").and_then(|text| words("args", &text)),
        _ => Some(given.fields.texts("args")),
    };
    let command_line = given.required(given.fields.path("processPath"), "processPath", "the program")?;
    words("processPath", &command_line)?;
    Some(Work::Launch { command_line, args: args? })
}
