//! `deskhand timeline`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use deskhand_engine::Home;
use deskhand_engine::timeline::{self, Event, Kind, Query};
use deskhand_model::{Caller, ErrorType, Result};
use serde_json::json;

use super::options::Options;
use super::output::{self, Reader};
use crate::cli::usage::at_least;

const FOLLOW_POLL: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Arguments {
    /// Only events of this kind
    #[arg(long, value_parser = PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(kind))]
    kind: Option<Kind>,
    /// Only events whose line holds this
    #[arg(long)]
    text: Option<String>,
    /// Start after the event with this id
    #[arg(long, value_name = "ID")]
    after: Option<i64>,
    /// How many events: the newest, or with --after the next; 0 is all
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = at_least::<u32>(0), allow_negative_numbers = true)]
    limit: u32,
    /// Go on printing events as they come. With --json, one object a line
    #[arg(short, long)]
    follow: bool,
    /// Save the picture of the event with this id
    #[arg(long, value_name = "ID", requires = "output", conflicts_with_all = ["follow", "clear"])]
    picture: Option<i64>,
    /// The PNG file for --picture
    #[arg(short, long, value_name = "FILE", requires = "picture")]
    output: Option<PathBuf>,
    /// Remove all events and pictures
    #[arg(long, conflicts_with_all = ["kind", "text", "after", "limit", "follow"])]
    clear: bool,
}

fn kind(name: String) -> std::result::Result<Kind, &'static str> {
    Kind::named(&name).ok_or("no such kind")
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    let home = Home::of(&Caller::current());
    let done = |text: &str, members| output::done("timeline", text, members, options.format());
    if arguments.clear {
        options.refuse_target("--clear removes the events of all applications.")?;
        if options.dry_run {
            return done("Dry run: nothing was removed.", json!({"removed": 0, "dryRun": true}));
        }
        let removed = timeline::clear(&home)?;
        return done(&format!("Removed {removed} events."), json!({"removed": removed}));
    }
    if let Some((id, path)) = arguments.picture.zip(arguments.output.as_ref()) {
        options.refuse_dry_run("timeline --picture")?;
        let refusal = |message: String| ErrorType::InvalidParameter.because(message);
        let png = timeline::picture(&home, id)?.ok_or_else(|| {
            refusal(format!("There is no event {id} with a picture."))
                .with_hint("`deskhand timeline` marks those that have one with [picture].")
        })?;
        std::fs::write(path, png)
            .map_err(|error| refusal(format!("Cannot write {}: {error}.", path.display())))?;
        return done(&path.display().to_string(), json!({"path": path.to_string_lossy()}));
    }
    let Arguments { kind, after, limit, .. } = *arguments;
    let limit = if limit == 0 { u32::MAX } else { limit };
    let mut query =
        Query { kind, after, limit, app: options.app.clone(), text: arguments.text.clone(), before: None };
    loop {
        let mut events = timeline::read(&home, &query)?;
        events.reverse();
        if !arguments.follow {
            let lines: Vec<_> = events.iter().map(line).collect();
            let text = if lines.is_empty() { "No events.".into() } else { lines.join("\n") };
            return done(&text, json!({"events": events}));
        }
        for event in &events {
            let printed = if options.json { output::print_json(event) } else { output::print(&line(event)) };
            if printed? == Reader::Gone {
                return Ok(ExitCode::SUCCESS);
            }
        }
        (query.after, query.limit) =
            (events.last().map(|event| event.id).or(query.after).or(Some(0)), u32::MAX);
        std::thread::sleep(FOLLOW_POLL);
    }
}

fn line(event: &Event) -> String {
    format!("{:>5} {}{}", event.id, event.entry, if event.has_picture { " [picture]" } else { "" })
}
