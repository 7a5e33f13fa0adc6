//! The actions of a step, and the command that each one stands for.
//!
//! Every verb is an action, and its arguments are the step's keys. The format has a few actions and keys of its own.

use std::sync::LazyLock;

use deskhand_protocol::verbs::{self, Assert};
use deskhand_protocol::{Argument, Command, Condition, Definition, Kind, Verb};
use serde_json::Map;

use super::given::{Given, expected_text, extent};
use crate::flow::Work;

/// An action, one of its arguments, and other keys for that argument.
const OTHER_KEYS: &[(&str, &str, &[&str])] = &[
    ("launch", "program", &["processPath"]),
    ("table", "range", &["text"]),
    ("sql", "query", &["text"]),
    ("wait", "text", &["contains"]),
    ("assert", "text", &["contains"]),
    ("press", "keys", &["text"]),
    ("select", "options", &["option", "text"]),
    ("menu", "path", &["text", "selector"]),
    ("scroll", "amount", &["scrollAmount"]),
    ("drag", "from", &["selector"]),
];

pub(super) struct Action {
    pub name: &'static str,
    pub verb: &'static Definition,
    /// Each argument with its keys, the usual one first.
    pub arguments: Vec<(&'static Argument, Vec<&'static str>)>,
    pub translate: fn(&Given<'_>) -> Option<Work>,
}

pub(super) static ACTIONS: LazyLock<Vec<Action>> = LazyLock::new(|| {
    let selector = [("selector", "selector")];
    let own = [
        Action::of("send_keys", verbs::Press::definition()),
        Action { translate: focus_window, ..Action::of("focus_window", verbs::Activate::definition()) },
        Action::check("assert_exists", &selector, |given| {
            check(Condition::Exists { selector: given.element()? })
        }),
        Action::check("assert_not_exists", &selector, |given| {
            check(Condition::Gone { selector: given.element()? })
        }),
        Action::check("assert_text", &[selector[0], ("text", "contains"), ("exact", "exact")], assert_text),
        Action::check("assert_window", &[("title", "contains"), ("exact", "exact")], assert_window),
    ];
    Definition::all().map(|verb| Action::of(&verb.action, verb)).chain(own).collect()
});

impl Action {
    fn of(name: &'static str, verb: &'static Definition) -> Self {
        let with_keys = |argument: &'static Argument| {
            let others =
                OTHER_KEYS.iter().filter(|&&(action, own, _)| action == name && own == argument.name);
            let others = others.flat_map(|(_, _, keys)| keys.iter().copied());
            (argument, std::iter::once(argument.name.as_str()).chain(others).collect())
        };
        // A step's files go into its report's folder.
        let arguments =
            verb.arguments.iter().filter(|argument| argument.kind != Kind::File).map(with_keys).collect();
        Self { name, verb, arguments, translate }
    }

    /// `keys` are arguments of `assert`, each with its key.
    fn check(
        name: &'static str,
        keys: &[(&str, &'static str)],
        translate: fn(&Given<'_>) -> Option<Work>,
    ) -> Self {
        let verb = Assert::definition();
        let arguments =
            keys.iter().filter_map(|&(own, key)| Some((verb.argument(own)?, vec![key]))).collect();
        Self { name, verb, arguments, translate }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.iter().flat_map(|(_, keys)| keys.iter().copied())
    }

    /// The argument that names the step's element, with its keys.
    pub fn element(&self) -> Option<&(&'static Argument, Vec<&'static str>)> {
        self.arguments.iter().find(|(argument, _)| argument.kind == Kind::Selector)
    }
}

fn translate(given: &Given<'_>) -> Option<Work> {
    // All are read, so that each fault is reported.
    let values: Vec<_> =
        given.action.arguments.iter().map(|(argument, keys)| given.value(argument, keys)).collect();
    let mut arguments = Map::new();
    for ((argument, _), value) in given.action.arguments.iter().zip(values) {
        arguments.extend(value.ok()?.map(|value| (argument.name.clone(), value)));
    }
    let mut command = given.action.verb.command(arguments).ok()?;
    match &mut command {
        Command::Wait(wait)
            if *wait == verbs::Wait::default() && !given.fields.has_any(&["title", "process"]) =>
        {
            return Some(Work::Sleep);
        }
        Command::Navigate(navigate) if navigate.program.is_none() => navigate.program.clone_from(&given.app),
        Command::Launch(launch) if given.fields.get("processPath").is_some() => {
            given.words("processPath", &launch.program)?;
            return Some(Work::Launch { command_line: launch.program.clone(), args: launch.args.clone() });
        }
        _ => {}
    }
    command.check_combination().inspect_err(|error| given.fields.whole().refuse(error)).ok()?;
    Some(Work::Command(command))
}

fn check(condition: Condition) -> Option<Work> {
    Some(Work::Command(Assert::from(condition).into()))
}

fn assert_text(given: &Given<'_>) -> Option<Work> {
    let extent = extent(&given.fields);
    let (selector, expected) =
        given.element().zip(expected_text(&given.fields, given.action.name, "contains", extent))?;
    check(Condition::Text { selector, expected, extent })
}

fn assert_window(given: &Given<'_>) -> Option<Work> {
    let expected = given.fields.name("contains").or_else(|| given.window_title.clone());
    let expected = given.required(expected, &["windowTitle", "contains"], "part of the title");
    check(Condition::WindowTitle { extent: extent(&given.fields), expected: expected? })
}

fn focus_window(given: &Given<'_>) -> Option<Work> {
    let target = given.app.as_ref().or(given.window_title.as_ref());
    given.required(target, &["app", "windowTitle"], "the name of its process")?;
    translate(given)
}
