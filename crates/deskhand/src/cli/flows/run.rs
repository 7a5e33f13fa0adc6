//! `deskhand run`: each flow with its report, and several of them with a suite's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use deskhand_backend::{Cancel, Profile};
use deskhand_base::text::one_line;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::{Signals, platform};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_flow::suite::{
    self, Attempt, Choice, Entry, Finished, Plan, Saved, Shard, Sources, SuiteFolder, files,
};
use deskhand_flow::{Edits, Pictures, Purpose, RunOptions};
use deskhand_os::Caller;

use super::export::Export;
use super::progress::{Audience, Narrator};
use super::{FlowArguments, Loaded};
use crate::cli::options::{Options, PrivateOptions};
use crate::cli::output::{self, Format};
use crate::cli::usage::at_least;

#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    flows: FlowArguments,

    /// Run each flow on a fresh, invisible desktop of its own (Linux)
    #[arg(long)]
    headless: bool,

    #[command(flatten)]
    private: PrivateOptions,

    /// Run N flows at a time. Above 1 it implies --headless
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = at_least::<u16>(1), allow_negative_numbers = true)]
    jobs: u16,

    /// Run only the Ith of N parts (shards) of the suite, which is split the same way on every machine
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Run only flows with this text in their testName or path; repeat it to add others
    #[arg(long = "filter", value_name = "TEXT")]
    filters: Vec<String>,

    /// Run only flows with this tag; repeat it to add others
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,

    /// Leave out flows with this tag
    #[arg(long = "exclude-tag", value_name = "TAG", value_delimiter = ',')]
    excluded_tags: Vec<String>,

    /// Run only the tests that failed in their last run
    #[arg(long)]
    last_failed: bool,

    /// Run each test N times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = at_least::<u16>(1), allow_negative_numbers = true)]
    repeat: u16,

    /// Save what screenshot_matches sees as its baseline
    #[arg(long)]
    update_baselines: bool,

    /// Try a failed action's suggested selector, and write it to the flow if the test then passes
    #[arg(long, conflicts_with_all = ["repeat", "update_baselines"])]
    mend: bool,

    /// Try a failed flow up to N more times. One that then passes is marked as flaky
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = at_least::<u8>(0), allow_negative_numbers = true)]
    retries: u8,

    /// Print a line of JSON as each flow starts and each step ends
    #[arg(long)]
    stream: bool,

    /// Which steps the report pictures
    #[arg(long, value_name = "WHICH", default_value = "auto")]
    pictures: PictureChoice,

    /// Where each run's folder goes [default: reports/ in deskhand's state folder, which `doctor` names]
    #[arg(long, value_name = "FOLDER")]
    report_dir: Option<PathBuf>,

    #[command(flatten)]
    export: Export,
}

impl RunArguments {
    fn is_private(&self) -> bool {
        self.headless || self.jobs > 1
    }

    fn check_home(&self) -> Result<()> {
        if self.jobs > 1 && self.private.home.is_some() {
            return Err(ErrorType::InvalidParameter
                .because(
                    "Jobs cannot share `--home`: a program would hand its work to its copy in another job.",
                )
                .with_hint("Leave out `--home`, and each job gets fresh settings. Or leave out `--jobs`."));
        }
        self.private.check(self.is_private())
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PictureChoice {
    /// Every step, but where a secret is in use only failed ones that do not show it
    Auto,
    /// Every step, and the whole desktop when a failed one has no window
    All,
    /// Failed steps
    Failures,
    /// Only screenshot steps
    None,
}

pub fn run(arguments: &RunArguments, options: &Options) -> Result<ExitCode> {
    match arguments.stream {
        true => run_flows(arguments, options, Format::Json)
            .or_else(|error| Ok(output::fail("run", error, Format::Json))),
        false => run_flows(arguments, options, options.format()),
    }
}

fn run_flows(arguments: &RunArguments, options: &Options, format: Format) -> Result<ExitCode> {
    arguments.check_home()?;
    if arguments.jobs > 1 && options.connect.is_some() {
        return Err(ErrorType::InvalidParameter
            .because("Jobs cannot share the browser of `--connect`: each would act in the others' tabs.")
            .with_hint("Leave out `--jobs`, or use `--profile`, of which each flow gets a copy."));
    }
    let caller = Caller::current();
    let home = Home::of(&caller);
    let reports =
        arguments.report_dir.as_ref().map_or_else(|| home.reports(), |folder| caller.resolve(folder));
    let mut sources = arguments.flows.sources(&caller)?;
    arguments.export.prepare(&sources.inputs.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let RunArguments { filters, tags, excluded_tags, shard, .. } = arguments;
    let failed_in = arguments.last_failed.then_some(reports.as_path());
    let shards = sources.choose(&Choice { filters, tags, excluded_tags, failed_in, shard: *shard })?;
    let mut loaded = Loaded::new(&sources, Purpose::Run);
    loaded.repeat(arguments.repeat.into());
    loaded.pool_secrets(!arguments.is_private());
    let Some(entries) = loaded.entries() else { return loaded.print_verdict("run", format) };
    if arguments.jobs > 1 && entries.iter().any(|entry| entry.flow.needs_desktop()) {
        check_parallel()?;
    }
    loaded.print_stderr();
    Config::load(&home)?.warnings.iter().for_each(|warning| output::print_stderr(&one_line(warning)));

    let signals = Signals::catch()?;
    // A folder, or a flow with data, gives a suite's report even if it holds one test.
    let is_suite = shards.is_some()
        || !matches!(&arguments.flows.flows[..], [path] if files::is_one_flow(path))
        || !matches!(&entries[..], [only] if only.flow.row().is_none());
    // The attempts of one flow belong together too.
    let has_folder = is_suite || arguments.retries > 0 || arguments.mend;
    let folder = has_folder.then(|| SuiteFolder::begin(&reports, &entries, shards)).transpose()?;
    let audience = match (arguments.stream, format) {
        (true, _) => Audience::Stream,
        (false, Format::Json) => Audience::Program,
        (false, Format::Text) => Audience::Person,
    };
    let narrator = Narrator::start(audience, &entries, arguments.jobs, is_suite);
    let performer = Performer {
        arguments,
        options,
        sources: &sources,
        caller: &caller,
        cancel: signals.cancel(),
        baselines: Mutex::default(),
    };
    let Finished { mut report, fatal_error, has_unsaved } =
        performer.run(&entries, folder.as_ref().map_or(&reports, SuiteFolder::path), &narrator);
    narrator.clear();
    if let Some(error) = fatal_error.as_ref().filter(|_| report.reports.is_empty()) {
        return Err(error.clone());
    }

    let mut faults: Vec<Error> = fatal_error.into_iter().collect();
    faults.extend(folder.and_then(|folder| folder.finish(&mut report).err()));
    let page = || match report.reports.last().filter(|_| !has_folder) {
        Some(only) => deskhand_flow::html::of_flow(only),
        None => deskhand_flow::html::of_suite(&report),
    };
    faults.extend(arguments.export.write(page, &report).err());
    faults.iter().for_each(|error| output::print_stderr(&error.describe()));
    let status = if has_unsaved || !faults.is_empty() { UNSAVED_STATUS } else { report.exit_status() };
    narrator.sum_up(&report)?;
    Ok(signals.exit_status().unwrap_or(status.into()))
}

const UNSAVED_STATUS: u8 = ErrorType::InternalError.exit_status();

/// Gives each attempt its desktop.
struct Performer<'a> {
    arguments: &'a RunArguments,
    options: &'a Options,
    sources: &'a Sources<'a>,
    caller: &'a Caller,
    cancel: Cancel,
    baselines: Mutex<BTreeSet<PathBuf>>,
}

impl Performer<'_> {
    fn run(&self, entries: &[Entry<'_>], folder: &Path, narrator: &Narrator) -> Finished {
        let plan = Plan {
            entries,
            folder,
            pictures: match self.arguments.pictures {
                PictureChoice::Auto => Pictures::Auto,
                PictureChoice::All => Pictures::All,
                PictureChoice::Failures => Pictures::Failures,
                PictureChoice::None => Pictures::None,
            },
            is_private: self.arguments.is_private(),
            jobs: self.arguments.jobs.into(),
            retries: self.arguments.retries.into(),
            cancel: &self.cancel,
            observe: &|attempt, event| narrator.observe(attempt, event),
        };
        let perform = &|attempt: &Attempt<'_>| self.perform(attempt);
        let mut finished = suite::run(&plan, perform);
        if self.arguments.mend && !self.options.dry_run && finished.fatal_error.is_none() {
            let reload = |entry: &Entry<'_>, edits: &Edits| {
                let source = self.sources.files.iter().find(|source| source.portable == entry.path)?;
                let tests = self.sources.interpret(source, Purpose::Run, Some(edits)).value?;
                tests.into_iter().find(|test| test.row() == entry.flow.row())
            };
            match suite::mend(&plan, &mut finished.report, &reload, perform) {
                Ok(mended) => narrator.tell_mends(&mended.lines),
                Err(error) => finished.fatal_error = Some(error),
            }
        }
        finished
    }

    fn perform(&self, attempt: &Attempt<'_>) -> Saved {
        let (flow, folder, cancel) = (attempt.entry.flow, &attempt.folder, &self.cancel);
        let mut setup = self.arguments.private.setup(self.arguments.is_private(), self.options);
        // Only one browser at a time can use a profile.
        if let Some(name) = self.options.profile.clone().filter(|_| self.arguments.jobs > 1) {
            setup.browser.profile = Profile::CopyOf(name);
        }
        let connection = match setup.open_for_flow(self.caller, flow.needs_desktop()) {
            Ok(connection) => connection,
            Err(error) => return attempt.fail(cancel.check().err().unwrap_or(error)),
        };
        let options = RunOptions {
            caller: &connection.caller,
            cancel,
            target: self.options.target(),
            timeout_ms: self.options.timeout,
            route: self.options.route(),
            dry_run: self.options.dry_run,
            updated_baselines: (self.arguments.update_baselines && !self.options.dry_run)
                .then_some(&self.baselines),
        };
        let report =
            deskhand_flow::run(flow, &connection.engine, &options, folder, &mut |step| attempt.on_step(step));
        // Saved while the desktop is still up: a second Ctrl-C during its end must not cost the report.
        attempt.save(report)
    }
}

fn check_parallel() -> Result<()> {
    if platform::has_private_desktops() {
        return Ok(());
    }
    Err(ErrorType::NoDesktop
        .because("--jobs above 1 is unavailable here: each job needs a private desktop, which exists only on Linux.")
        .with_hint("Leave it out, or split the suite over several machines with --shard I/N."))
}
