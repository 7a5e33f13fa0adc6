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
}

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
        let assertion;
        let calls = match &self.verb {
            Verb::Fill(text) => vec![vec!["fill", selector, "--", text]],
            Verb::Type(text) => vec![vec!["type", "--into", selector, "--", text]],
            Verb::TypeAtFocus(text) => vec![vec!["type", "--", text]],
            Verb::Check(on) => vec![check(*on)],
            Verb::ClickThenCheck(on) => vec![vec!["click", selector], check(*on)],
            Verb::Select(option) => vec![vec!["select", selector, option]],
            Verb::Click => vec![vec!["click", selector]],
            Verb::Expand(open) => vec![vec![if *open { "expand" } else { "collapse" }, selector]],
            Verb::Menu(path) => vec![vec!["menu", path]],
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
            Kind::Button | Kind::Popup | Kind::Dialog | Kind::Close => named("Button", &widget.name),
            Kind::Combo | Kind::EditableCombo => named("ComboBox", &widget.name),
            Kind::Radios => member("RadioButton"),
            Kind::Tabs => member("TabItem"),
            Kind::List => within("List", "ListItem"),
            Kind::Tree => within("Tree", "TreeItem"),
            Kind::Table => within("Table", "DataItem"),
            // Toolkits give a toggle button and an expander different roles.
            Kind::Toggle | Kind::Expander | Kind::Menu | Kind::Group | Kind::Scroller => {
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
