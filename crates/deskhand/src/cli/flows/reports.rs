//! `deskhand reports`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use deskhand_base::text::{counted, one_line};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::Home;
use deskhand_flow::prune::{self, Keep, Pruned};
use deskhand_flow::store::{self, Listing, Stored, Summary};
use deskhand_flow::suite::{self, files};
use deskhand_flow::{html, lines};
use deskhand_os::Caller;
use serde_json::json;

use super::export::Export;
use crate::cli::options::Options;
use crate::cli::output::{self, Format};

#[derive(clap::Args)]
pub struct ReportsArguments {
    #[command(subcommand)]
    verb: Option<Verb>,

    /// How many runs to list; 0 is all
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,

    /// The folder of reports [default: reports/ in deskhand's state folder]
    #[arg(long, global = true, value_name = "FOLDER")]
    report_dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// List the runs, newest first. This is the default
    List {
        /// How many; 0 is all [default: 20]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print one run, or write it as HTML or JUnit XML
    Show {
        /// A name from the list, a run's folder or its JSON file [default: the newest run]
        report: Option<PathBuf>,
        #[command(flatten)]
        export: Export,
    },
    /// Delete old runs. Only files that deskhand wrote are deleted
    #[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
    Prune {
        /// Keep the newest N runs
        #[arg(long, value_name = "N", group = "which")]
        keep: Option<usize>,
        /// Keep the runs that are younger than this, such as 30d or 12h
        #[arg(long, value_name = "AGE", group = "which", value_parser = age)]
        older_than: Option<Duration>,
    },
    /// Join the reports of a suite's shards into one. It fails if a flow did, or if a shard is missing
    Merge {
        /// Reports, or folders that hold them
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<PathBuf>,
        #[command(flatten)]
        export: Export,
    },
}

pub fn reports(arguments: ReportsArguments, options: &Options) -> Result<ExitCode> {
    let caller = Caller::current();
    let folder =
        arguments.report_dir.map_or_else(|| Home::of(&caller).reports(), |folder| caller.resolve(&folder));
    if folder.exists() && !folder.is_dir() {
        return Err(ErrorType::InvalidParameter
            .because(format!("{} is not a folder.", folder.display()))
            .with_hint("Give --report-dir the folder that holds the runs."));
    }
    let verb = arguments.verb.unwrap_or(Verb::List { limit: None });
    match &verb {
        Verb::Merge { .. } => options.refuse_dry_run("reports merge")?,
        Verb::Show { .. } => options.refuse_dry_run("reports show")?,
        Verb::Prune { .. } => {
            options.refuse_target("`reports prune` deletes the runs of all applications.")?
        }
        Verb::List { .. } => {}
    }
    match verb {
        Verb::List { limit } => list(&folder, limit.unwrap_or(arguments.limit), options.format())?,
        Verb::Show { report, export } => show(&folder, report.as_deref(), &export, options.format())?,
        Verb::Prune { keep, older_than } => {
            return prune(&folder, &Keep { newest: keep.unwrap_or(0), younger_than: older_than }, options);
        }
        Verb::Merge { reports, export } => return merge(&folder, &reports, &export, options.format()),
    }
    Ok(ExitCode::SUCCESS)
}

fn list(folder: &Path, limit: usize, format: Format) -> Result<()> {
    let Listing { runs, warnings } = store::list(folder, if limit == 0 { usize::MAX } else { limit });
    if format == Format::Json {
        let runs = serde_json::to_value(runs).unwrap_or_default();
        return output::done("reports", "", json!({"reports": runs, "warnings": warnings}), format).map(drop);
    }
    warn_of(&warnings);
    if runs.is_empty() {
        output::print_stderr(&format!("There are no reports in {}.", folder.display()));
    }
    let width = runs.iter().map(|run| run.name.chars().count()).max().unwrap_or(0);
    for Summary { name, result, flaky, summary, total_time_ms, .. } in &runs {
        let label = if *flaky { "FLAKY" } else { result.label().split(' ').next().unwrap_or_default() };
        let time = lines::duration(*total_time_ms);
        output::print(&one_line(&format!("{label:<7} {name:<width$}  {time:>11}  {summary}")))?;
    }
    Ok(())
}

fn warn_of(unreadable: &[String]) {
    unreadable.iter().for_each(|warning| output::warn(&one_line(warning)));
}

fn newest(folder: &Path) -> Result<Stored> {
    let Listing { runs, warnings } = store::list(folder, 1);
    warn_of(&warnings);
    let none = || {
        ErrorType::InvalidParameter
            .because(format!("There are no reports in {}.", folder.display()))
            .with_hint("Run a flow first, or pass --report-dir.")
    };
    Stored::load(&runs.first().ok_or_else(none)?.report_path)
}

fn show(folder: &Path, report: Option<&Path>, export: &Export, format: Format) -> Result<()> {
    let stored = match report {
        Some(path) if path.exists() => Stored::load(path)?,
        Some(name) => Stored::load(&folder.join(name))?,
        None => newest(folder)?,
    };
    export.prepare(&[stored.file()])?;
    export.write(|| stored.html(), &stored.clone().into_suite())?;
    print(&stored, format)
}

fn print(stored: &Stored, format: Format) -> Result<()> {
    match format {
        Format::Json => output::print_json(stored),
        Format::Text if !stored.html_path().is_file() => output::print(&stored.text()),
        Format::Text => {
            output::print(&format!("{}\nReport: {}", stored.text(), stored.html_path().display()))
        }
    }
    .map(drop)
}

fn prune(folder: &Path, keep: &Keep, options: &Options) -> Result<ExitCode> {
    let Pruned { deleted, folders_left, failures } = prune::prune(folder, keep, options.dry_run);
    let status = failures.first().map_or(0, |error| error.kind.exit_status()).into();
    if options.format() == Format::Json {
        let mut result = json!({
            "success": failures.is_empty(),
            "action": "reports",
            "warnings": [],
            "dryRun": options.dry_run,
            "deleted": deleted,
            "foldersLeft": folders_left,
            "failures": failures,
        });
        if let Some(first) = failures.first() {
            (result["errorType"], result["errorMessage"]) = (first.kind.name().into(), json!(first.message));
        }
        return output::print_json(&result).map(|_| status);
    }
    for name in &deleted {
        let note = if folders_left.contains(name) {
            " (the folder stays: it holds files that are not deskhand's)"
        } else {
            ""
        };
        output::print(&one_line(&format!("{name}{note}")))?;
    }
    failures.iter().for_each(|error| output::print_stderr(&error.describe()));
    let verb = if options.dry_run { "Would delete" } else { "Deleted" };
    output::print(&format!("{verb} {}.", counted(deleted.len(), "run"))).map(|_| status)
}

fn merge(folder: &Path, arguments: &[PathBuf], export: &Export, format: Format) -> Result<ExitCode> {
    let mut paths = Vec::new();
    for argument in arguments {
        let matches =
            files::pattern(argument).map(files::matches).transpose()?.filter(|found| !found.is_empty());
        paths.extend(matches.unwrap_or_else(|| vec![argument.clone()]));
    }
    export.prepare(&paths.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let merged = suite::merge(store::find(&paths)?, folder)?;
    export.write(|| html::of_suite(&merged), &merged)?;
    let status = merged.exit_status();
    print(&Stored::Suite(merged.into()), format)?;
    Ok(status.into())
}

fn age(text: &str) -> Result<Duration, &'static str> {
    const UNITS: [(char, u64); 5] = [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400), ('w', 604_800)];
    let seconds = |&(unit, seconds): &(char, u64)| {
        text.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(seconds)
    };
    UNITS
        .iter()
        .find_map(seconds)
        .map(Duration::from_secs)
        .ok_or("write a whole number and one of s, m, h, d, w, such as 30d")
}
