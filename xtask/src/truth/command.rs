//! A command to deskhand, and its command line.

use super::widget::{Kind, Placed};

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    Fill(String),
    /// Into the widget by its selector.
    Type(String),
    /// With no selector, into the widget that has the focus.
    TypeAtFocus(String),
    Check(bool),
    /// A click, and `check` or `uncheck` straight after it with no dump between.
    ClickThenCheck(bool),
    Select(String),
    Click,
    Expand(bool),
    Menu(String),
    Focus,
    Press(Keys),
    Text,
    Table,
    AssertExists,
    AssertGone,
    AssertText(String),
    Paste(String),
    /// `clipboard --set`, Ctrl+V in the widget, and `clipboard`.
    PasteByKeys(String),
    /// Ctrl+A and Ctrl+C in the widget, and `clipboard`.
    Copy,
    /// This occurrence of the text, counted from 1. With `caret`, only the place before or after it.
    SelectText {
        text: String,
        nth: usize,
        caret: Option<Side>,
    },
    /// From one line to another, counted from 1.
    SelectLines(usize, usize),
    TextOfLines(usize, usize),
    TextOfSelection,
    TextWithFormat,
    SelectSeveral(Vec<String>),
    CtrlClick,
    Gesture(Gesture),
    /// `menu --expect`, with `enabled` or else `disabled`.
    ExpectMenu(String, bool),
    /// Lists the widget's actions, and does the first.
    Invoke,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Before,
    After,
}

/// A click on a canvas, or with `to` a drag. Places are pixels from its corner.
#[derive(Clone, Debug, PartialEq)]
pub struct Gesture {
    pub at: (usize, usize),
    pub to: Option<(usize, usize)>,
    pub is_right: bool,
    /// Such as `Ctrl+Shift`, or empty.
    pub modifiers: &'static str,
}

/// Stands in a call for the first action that the call before it listed.
pub const FIRST_ACTION: &str = "FIRST-ACTION";

/// Keys that do the same in every toolkit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keys {
    /// They move the caret or select, and change no text.
    Caret(&'static str),
    DeleteLast,
    Space,
    Right,
}

pub struct Command<'a> {
    pub target: Placed<'a>,
    /// The option, row or cell of the target that the selector names.
    pub item: Option<String>,
    pub verb: Verb,
    pub background: bool,
}

impl Command<'_> {
    /// The arguments of each call. The last call's claim is the one that is judged.
    pub fn calls(&self) -> Vec<Vec<String>> {
        let selector = &self.selector();
        let check = |on: bool| vec![if on { "check" } else { "uncheck" }, selector];
        let (assertion, first, second);
        let menu = |path| match self.target.widget.kind {
            Kind::ContextMenu => vec!["menu", path, "--on", selector],
            _ => vec!["menu", path],
        };
        let calls = match &self.verb {
            Verb::Fill(text) => vec![vec!["fill", selector, "--", text]],
            Verb::Type(text) => vec![vec!["type", "--into", selector, "--", text]],
            Verb::TypeAtFocus(text) => vec![vec!["type", "--", text]],
            Verb::Check(on) => vec![check(*on)],
            Verb::ClickThenCheck(on) => vec![vec!["click", selector], check(*on)],
            Verb::Select(option) => vec![vec!["select", selector, option]],
            Verb::Click => vec![vec!["click", selector]],
            Verb::Expand(open) => vec![vec![if *open { "expand" } else { "collapse" }, selector]],
            Verb::Menu(path) => vec![menu(path)],
            Verb::Focus => vec![vec!["focus", selector]],
            Verb::Press(keys) => vec![vec!["press", keys.notation(), "--into", selector]],
            Verb::Text => vec![vec!["text", selector]],
            Verb::Table => vec![vec!["table", selector]],
            Verb::AssertExists => vec![vec!["assert", selector]],
            Verb::AssertGone => vec![vec!["assert", selector, "--gone"]],
            Verb::AssertText(text) => {
                assertion = format!("--text={text}");
                vec![vec!["assert", selector, &assertion, "--exact"]]
            }
            Verb::Paste(text) => vec![vec!["paste", "--into", selector, "--", text]],
            Verb::PasteByKeys(text) => {
                first = format!("--set={text}");
                vec![
                    vec!["clipboard", &first],
                    vec!["press", "Ctrl+V", "--into", selector],
                    vec!["clipboard"],
                ]
            }
            Verb::Copy => vec![vec!["press", "Ctrl+A, Ctrl+C", "--into", selector], vec!["clipboard"]],
            Verb::SelectText { text, nth, caret } => {
                first = format!("--nth={nth}");
                let caret =
                    caret.map(|side| if side == Side::Before { "--caret=before" } else { "--caret=after" });
                vec![["select-text", &first].into_iter().chain(caret).chain([selector, "--", text]).collect()]
            }
            Verb::SelectLines(from, to) | Verb::TextOfLines(from, to) => {
                first = format!("--lines={from}:{to}");
                let verb = if matches!(self.verb, Verb::SelectLines(..)) { "select-text" } else { "text" };
                vec![vec![verb, selector, &first]]
            }
            Verb::TextOfSelection => vec![vec!["text", selector, "--selection"]],
            Verb::TextWithFormat => vec![vec!["text", selector, "--format"]],
            Verb::SelectSeveral(options) => {
                vec![["select", selector].into_iter().chain(options.iter().map(String::as_str)).collect()]
            }
            Verb::CtrlClick => vec![vec!["click", selector, "--with", "Ctrl"]],
            Verb::Gesture(Gesture { at: (x, y), to, is_right, modifiers }) => {
                (first, second) = (format!("--at={x},{y}"), to.map(|(x, y)| format!("--to-at={x},{y}")));
                let mut call = match &second {
                    Some(to) => vec!["drag", selector, selector, &first, to],
                    None => vec!["click", selector, &first],
                };
                call.extend(is_right.then_some("--right"));
                call.extend(["--with", modifiers].into_iter().filter(|_| !modifiers.is_empty()));
                vec![call]
            }
            Verb::ExpectMenu(path, is_enabled) => {
                vec![
                    [menu(path), vec!["--expect", if *is_enabled { "enabled" } else { "disabled" }]].concat(),
                ]
            }
            Verb::Invoke => vec![vec!["invoke", selector], vec!["invoke", selector, FIRST_ACTION]],
        };
        let with_route = |mut call: Vec<&str>| {
            if self.background {
                call.insert(1, "--background");
            }
            call.into_iter().map(String::from).collect()
        };
        calls.into_iter().map(with_route).collect()
    }

    fn selector(&self) -> String {
        let widget = self.target.widget;
        let named = |role: &str, name: &str| match name.chars().all(|c| c.is_alphanumeric() || c == ' ') {
            true => format!("{role}#{name}"),
            false => format!("{role}#{}", serde_json::Value::from(name)),
        };
        let within = |role, item_role| match &self.item {
            Some(item) => format!("{} >> {}", named(role, &widget.name), named(item_role, item)),
            None => named(role, &widget.name),
        };
        // A radio button stands for its group, and a tab for its row of tabs.
        let member = |role| named(role, self.item.as_ref().unwrap_or(&widget.options[0]));
        match widget.kind {
            Kind::Entry | Kind::Password | Kind::Lines | Kind::Rich => named("Edit", &widget.name),
            Kind::Spinner => named("Spinner", &widget.name),
            Kind::Slider => named("Slider", &widget.name),
            Kind::CheckBox | Kind::Switch => named("CheckBox", &widget.name),
            Kind::Button | Kind::ContextMenu | Kind::Popup | Kind::Dialog | Kind::Close => {
                named("Button", &widget.name)
            }
            Kind::Combo | Kind::EditableCombo => named("ComboBox", &widget.name),
            Kind::Radios => member("RadioButton"),
            Kind::Tabs => member("TabItem"),
            Kind::List | Kind::MultiList => within("List", "ListItem"),
            Kind::Tree => within("Tree", "TreeItem"),
            Kind::Table => within("Table", "DataItem"),
            // Toolkits give a toggle button, an expander and a canvas different roles.
            Kind::Toggle | Kind::Expander | Kind::Canvas | Kind::Menu | Kind::Group | Kind::Scroller => {
                named("", &widget.name)
            }
        }
    }

    /// As it would be typed in bash.
    pub fn line(&self) -> String {
        let quoted = |word: &String| match word {
            _ if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-.".contains(c)) => {
                word.clone()
            }
            _ if word.contains(['\n', '\'']) => {
                format!("$'{}'", word.replace('\n', "\\n").replace('\'', "\\'"))
            }
            _ => format!("'{word}'"),
        };
        let line = |call: &Vec<String>| call.iter().map(quoted).collect::<Vec<_>>().join(" ");
        self.calls().iter().map(line).collect::<Vec<_>>().join("; ")
    }
}

impl Keys {
    fn notation(self) -> &'static str {
        match self {
            Self::Caret(keys) => keys,
            Self::DeleteLast => "End, Backspace",
            Self::Space => "Space",
            Self::Right => "Right",
        }
    }
}
