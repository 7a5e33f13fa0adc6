//! The actions of a step, and the command that each one stands for.
//!
//! Every verb is an action, and its arguments are the step's keys. The format has a few actions and keys of its own.

use std::sync::LazyLock;

use deskhand_protocol::verbs::{self, Assert};
use deskhand_protocol::{Argument, Command, Condition, Definition, Kind, Verb};
use serde_json::Map;

use super::given::{Given, extent, text_test, with_case};
use crate::flow::{Exec, Work, command_line};

/// An action, one of its arguments, and other keys for that argument.
const OTHER_KEYS: &[(&str, &str, &[&str])] = &[
    ("launch", "program", &["processPath"]),
    ("exec", "program", &["processPath"]),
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

pub(super) const INCLUDE: &str = "include";

pub(super) struct Action {
    pub name: &'static str,
    pub verb: &'static Definition,
    /// Each argument with its keys, the usual one first.
    pub arguments: Vec<(&'static Argument, Vec<&'static str>)>,
    pub translate: fn(&Given<'_>) -> Option<Work>,
}

pub(super) static ACTIONS: LazyLock<Vec<Action>> = LazyLock::new(|| {
    let (selector, case) = ([("selector", "selector")], ("caseSensitive", "caseSensitive"));
    let own = [
        Action::of("send_keys", verbs::Press::definition()),
        Action { translate: focus_window, ..Action::of("focus_window", verbs::Activate::definition()) },
        Action::check("assert_exists", &selector, |given| {
            check(Condition::Exists { selector: given.element()? })
        }),
        Action::check("assert_not_exists", &selector, |given| {
            check(Condition::Gone { selector: given.element()? })
        }),
        Action::check(
            "assert_text",
            &[selector[0], ("text", "contains"), ("exact", "exact"), case],
            assert_text,
        ),
        Action::check("assert_window", &[("title", "contains"), ("exact", "exact"), case], assert_window),
        Action { translate: exec, ..Action::of("exec", verbs::Launch::definition()) }.with([
            Argument::own("input", Kind::Typed, "Its standard input"),
            Argument::own(
                "exit_status",
                Kind::Count(0, u32::MAX),
                "The status that it must end with [default: 0]",
            ),
            Argument::own("contains", Kind::Expected, "What it prints must hold this text"),
            Argument::own("exact", Kind::Flag, "That text must be all that it prints"),
            Argument::own("case_sensitive", Kind::Flag, "Letter case counts"),
        ]),
        // `step` reads it, since it stands for many.
        Action::check(INCLUDE, &[], |_| None).with([
            Argument::own("path", Kind::Path, "The file whose steps come here, from this file's folder"),
            Argument::own("variables", Kind::Environment, "Values for those steps"),
        ]),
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

    fn with<const N: usize>(mut self, own: [Argument; N]) -> Self {
        let own: &'static [Argument] = Vec::from(own).leak();
        self.arguments.extend(own.iter().map(|argument| (argument, vec![argument.name.as_str()])));
        self
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.iter().flat_map(|(_, keys)| keys.iter().copied())
    }

    /// The argument that names the step's element, with its keys.
    pub fn element(&self) -> Option<&(&'static Argument, Vec<&'static str>)> {
        self.arguments.iter().find(|(argument, _)| argument.kind == Kind::Selector)
    }
}

/// The verb's command. The action's own keys are left to it.
fn command(given: &Given<'_>) -> Option<Command> {
    let of_verb =
        given.action.arguments.iter().filter(|(it, _)| given.action.verb.argument(&it.name).is_some());
    // All are read, so that each fault is reported.
    let values: Vec<_> = of_verb.map(|(argument, keys)| (argument, given.value(argument, keys))).collect();
    let mut arguments = Map::new();
    for (argument, value) in values {
        arguments.extend(value.ok()?.map(|value| (argument.name.clone(), value)));
    }
    given.action.verb.command(arguments).ok()
}

fn translate(given: &Given<'_>) -> Option<Work> {
    let mut command = command(given)?;
    let is_bare = |wait: &verbs::Wait| {
        *wait == verbs::Wait::default() && !given.fields.has_any(&["title", "url", "process"])
    };
    match &mut command {
        Command::Wait(wait) if is_bare(wait) => return Some(Work::Sleep),
        Command::Assert(Assert(wait))
            if is_bare(wait) && given.fields.get("assertions").is_some_and(|it| !it.list().is_empty()) =>
        {
            return Some(Work::Nothing);
        }
        Command::Navigate(navigate) if navigate.program.is_none() => navigate.program.clone_from(&given.app),
        Command::Launch(launch) if given.fields.get("processPath").is_some() => {
            given.words("processPath", &launch.program)?;
            return Some(Work::Launch(launch.clone()));
        }
        _ => {}
    }
    command.check_combination().inspect_err(|error| given.fields.whole().refuse(error)).ok()?;
    Some(Work::Command(command))
}

fn exec(given: &Given<'_>) -> Option<Work> {
    let (fields, Command::Launch(launch)) = (&given.fields, command(given)?) else { return None };
    let is_command_line = fields.get("processPath").is_some();
    if is_command_line {
        given.words("processPath", &launch.program)?;
        if let Some(operator) = command_line::shell_operator(&launch.program) {
            let hint =
                "Use \"input\" and \"contains\", or run a shell: \"program\": \"sh\", \"args\": [\"-c\", …].";
            fields
                .get("processPath")?
                .error(format!("No shell is involved, so {operator} would be an argument."), hint);
        }
    }
    let (input, exit_status) = (fields.content("input"), fields.integer("exitStatus", 0..=u32::MAX));
    let has_test = fields.get("contains").is_some() || fields.boolean("exact") == Some(true);
    let output = if has_test { Some(text_test(fields, "exec", "contains", extent(fields))?) } else { None };
    let (input, exit_status) = (input.unwrap_or_default(), exit_status.unwrap_or(0));
    Some(Work::Exec(Box::new(Exec { launch, is_command_line, input, exit_status, output })))
}

fn check(condition: Condition) -> Option<Work> {
    Some(Work::Command(Assert::from(condition).into()))
}

fn assert_text(given: &Given<'_>) -> Option<Work> {
    let extent = extent(&given.fields);
    let (selector, test) =
        given.element().zip(text_test(&given.fields, given.action.name, "contains", extent))?;
    check(Condition::Text { selector, test })
}

fn assert_window(given: &Given<'_>) -> Option<Work> {
    let expected = given.fields.name("contains").or_else(|| given.window_title.clone());
    let expected = given.required(expected, &["windowTitle", "contains"], "part of the title");
    check(Condition::WindowTitle(with_case(&given.fields, expected?, extent(&given.fields))))
}

fn focus_window(given: &Given<'_>) -> Option<Work> {
    let target = given.app.as_ref().or(given.window_title.as_ref());
    given.required(target, &["app", "windowTitle"], "the name of its process")?;
    translate(given)
}
