//! `deskhand timeline`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::Home;
use deskhand_engine::timeline::{self, Event, Kind, Query};
use deskhand_os::{Caller, files};
use deskhand_protocol::Outcome;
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
        files::save(path, |mut file| file.write_all(&png))
            .map_err(|error| refusal(format!("Cannot write {}: {error}.", path.display())))?;
        return done(&path.display().to_string(), json!({"path": path.to_string_lossy()}));
    }
    let Arguments { kind, after, limit, .. } = *arguments;
    let limit = if limit == 0 { u32::MAX } else { limit };
    let query =
        Query { kind, after, limit, app: options.app.clone(), text: arguments.text.clone(), before: None };
    match (arguments.follow, options.json) {
        (true, _) => follow(&home, query, options.json),
        (false, true) => list_as_json(&home, &query),
        (false, false) => list(&home, &query),
    }
}

fn list(home: &Home, query: &Query) -> Result<ExitCode> {
    let mut is_empty = true;
    for events in timeline::pages(home, query)? {
        let lines: String = events?.iter().map(|event| line(event) + "\n").collect();
        is_empty &= lines.is_empty();
        if output::print_part(&lines)? == Reader::Gone {
            break;
        }
    }
    if is_empty {
        output::print("No events.")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The events come first, so that the object can still end in a failure.
fn list_as_json(home: &Home, query: &Query) -> Result<ExitCode> {
    let pages = timeline::pages(home, query)?;
    output::print_part(r#"{"events":["#)?;
    let (mut separator, mut failure) = ("", None);
    for events in pages.map_while(|page| page.map_err(|error| failure = Some(error)).ok()) {
        let item = |event: &Event| format!("{}{}", std::mem::replace(&mut separator, ","), json!(event));
        if output::print_json_text(&events.iter().map(item).collect::<String>())? == Reader::Gone {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let status = failure.as_ref().map_or(0, |error| error.kind.exit_status());
    let rest = match failure {
        Some(error) => json!(Outcome::failure("timeline", error)),
        None => json!({"success": true, "action": "timeline", "warnings": []}),
    };
    output::print_json_text(&format!("{rest}\n").replacen('{', "],", 1))?;
    Ok(status.into())
}

fn follow(home: &Home, mut query: Query, as_json: bool) -> Result<ExitCode> {
    loop {
        for events in timeline::pages(home, &query)? {
            for event in events? {
                let printed = if as_json { output::print_json(&event) } else { output::print(&line(&event)) };
                if printed? == Reader::Gone {
                    return Ok(ExitCode::SUCCESS);
                }
                query.after = Some(event.id);
            }
        }
        (query.after, query.limit) = (query.after.or(Some(0)), u32::MAX);
        std::thread::sleep(FOLLOW_POLL);
    }
}

fn line(event: &Event) -> String {
    format!("{:>5} {}{}", event.id, event.entry, if event.has_picture { " [picture]" } else { "" })
}
