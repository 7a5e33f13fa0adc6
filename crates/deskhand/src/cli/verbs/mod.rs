//! The subcommands that are one verb each, made from the verbs' definitions.

mod csv;
mod perform;
mod render;
mod stdin;

use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};
use deskhand_base::limits;
use deskhand_protocol::{Argument, Definition, Kind};
pub use perform::perform;
use serde_json::{Map, Value};

use crate::cli::usage::at_least;

const FOLLOW: &str = "follow";

pub struct Verb {
    definition: &'static Definition,
    arguments: Map<String, Value>,
    /// `events --follow`, which only the command line has.
    follows: bool,
}

impl clap::Subcommand for Verb {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(Definition::all().map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Definition::named(name).is_some()
    }
}

impl clap::FromArgMatches for Verb {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let named = matches.subcommand().and_then(|(name, own)| Some((Definition::named(name)?, own)));
        let (definition, matches) = named.ok_or_else(|| clap::Error::new(ErrorKind::InvalidSubcommand))?;
        let given = |argument: &Argument| Some((argument.name.clone(), value(argument, matches)?));
        let follows = matches!(matches.try_get_one(FOLLOW), Ok(Some(true)));
        Ok(Self { definition, arguments: definition.arguments.iter().filter_map(given).collect(), follows })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|verb| *self = verb)
    }
}

fn subcommand(verb: &'static Definition) -> Command {
    let long_about = (!verb.details.is_empty()).then(|| format!("{}\n\n{}", verb.about, verb.details));
    let mut command = Command::new(verb.name).about(&verb.about);
    command = long_about.into_iter().fold(command, Command::long_about);
    for argument in &verb.arguments {
        let (name, shorthands) = (&argument.name, argument.shorthands.iter());
        let mut own = option(argument).conflicts_with_all(argument.excludes);
        if !argument.needs.is_empty() {
            let group = format!("{name} needs");
            own = own.requires(&group);
            command = command.group(ArgGroup::new(group).args(argument.needs).multiple(true));
        }
        command = command.arg(own).args(shorthands.clone().map(|it| flag(it.name).help(it.help)));
        if !argument.shorthands.is_empty() {
            command = command
                .group(ArgGroup::new(format!("{name} values")).arg(name).args(shorthands.map(|it| it.name)));
        }
    }
    if !verb.one_of.is_empty() {
        command = command.group(ArgGroup::new("subject").args(verb.one_of).required(true));
    }
    match verb.name {
        "events" => command.arg(flag(FOLLOW).short('f').help("Keep printing them as they come")),
        "clipboard" => command.mut_arg("set", |set| set.num_args(0..=1).default_missing_value("")),
        "navigate" => command.mut_arg("program", |program| program.conflicts_with_all(["browser", "headed"])),
        _ => command,
    }
}

fn flag(name: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue)
}

fn option(argument: &'static Argument) -> Arg {
    let Argument { name, help, default, .. } = argument;
    let help = match (argument.kind, default) {
        (Kind::Typed | Kind::Content, _) => format!("{help}, and `-` reads standard input"),
        (_, Value::Number(number)) => format!("{help} [default: {number}]"),
        (_, Value::String(word)) => format!("{help} [default: {word}]"),
        _ => help.clone(),
    };
    let arg = Arg::new(name).long(argument.option.as_deref()).short(argument.short).help(help);
    let valued = arg
        .clone()
        .required(argument.required)
        .value_name(placeholder(argument))
        .allow_negative_numbers(true);
    match argument.kind {
        Kind::Flag => arg.action(ArgAction::SetTrue),
        Kind::Count(least, _) => valued.value_parser(at_least(least)),
        Kind::Choice(names) => valued.value_parser(PossibleValuesParser::new(names)).ignore_case(true),
        Kind::Words | Kind::Names => valued.num_args(1..),
        Kind::Waypoints | Kind::Environment => valued.action(ArgAction::Append).allow_hyphen_values(true),
        Kind::Region | Kind::Offset => valued.allow_hyphen_values(true),
        _ => valued,
    }
}

fn placeholder(argument: &Argument) -> String {
    match argument.kind {
        Kind::Count(0, limits::HOLD_MS) => "MS".to_owned(),
        Kind::Count(..) => "N".to_owned(),
        Kind::File => "FILE".to_owned(),
        Kind::Offset | Kind::Waypoints => "X,Y".to_owned(),
        Kind::Environment => "NAME=VALUE".to_owned(),
        Kind::Path if argument.name == "cwd" => "DIR".to_owned(),
        Kind::Choice(names) if names.len() > 4 => argument.name.to_uppercase(),
        Kind::Modifiers => "KEYS".to_owned(),
        Kind::Lines => "A:B".to_owned(),
        Kind::Content => "TEXT".to_owned(),
        Kind::Region => "X,Y,W,H".to_owned(),
        Kind::Selector if argument.option.is_some() => "SELECTOR".to_owned(),
        Kind::Path if argument.name == "image" => "FILE".to_owned(),
        Kind::Choice(names) if argument.option.is_some() => names.join("|"),
        _ => argument.name.to_uppercase(),
    }
}

fn value(argument: &Argument, matches: &ArgMatches) -> Option<Value> {
    let name = &argument.name;
    if let Some(shorthand) = argument.shorthands.iter().find(|it| matches.get_flag(it.name)) {
        return Some(shorthand.value.clone());
    }
    Some(match argument.kind {
        Kind::Flag => matches.get_flag(name).into(),
        Kind::Count(..) => Value::from(*matches.get_one::<u32>(name)?),
        Kind::Choice(_) => matches.get_one::<String>(name)?.to_lowercase().into(),
        kind if kind.is_list() => matches.get_many::<String>(name)?.map(String::as_str).collect(),
        _ => matches.get_one::<String>(name)?.as_str().into(),
    })
}

/// Such as `scroll DIRECTION [SELECTOR] [--amount N]`.
pub fn synopsis(verb: &Definition) -> String {
    let mut words = vec![verb.name.to_owned()];
    for argument in &verb.arguments {
        let word = match (&argument.option, argument.kind) {
            _ if !argument.shorthands.is_empty() => {
                argument.shorthands.iter().map(|it| format!("--{}", it.name)).collect::<Vec<_>>().join("|")
            }
            (Some(option), Kind::Flag) => format!("--{option}"),
            (Some(option), _) => format!("--{option} {}", placeholder(argument)),
            (None, _) => placeholder(argument),
        };
        words.push(if argument.required { word } else { format!("[{word}]") });
    }
    words.join(" ")
}
