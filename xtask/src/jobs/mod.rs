//! `cargo xtask jobs`: jobs of several steps in real applications, each judged by what the application saved.
//! docs/jobs.md has the method.

mod catalog;
mod place;
mod play;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::Parser;

use self::catalog::Job;
use self::place::Place;
use self::play::{Played, Verdict};
use crate::{packages, shell};

/// The share of the jobs that must be done on each release.
const TARGET_PERCENT: usize = 95;
const TARGET_PERCENT_ON_WAYLAND: usize = 85;

#[derive(Parser)]
pub struct Options {
    /// Only the jobs whose names start with one of these, such as `gimp` or `writer/heading`
    names: Vec<String>,
    /// Only this release
    #[arg(long, value_parser = clap::value_parser!(u32).range(12..=13))]
    debian: Option<u32>,
    /// Do the few jobs that are part of the tests, with this machine's own applications
    #[arg(long, conflicts_with = "debian")]
    here: bool,
    /// Do them on Wayland, with this compositor
    #[arg(long, value_parser = packages::COMPOSITORS)]
    compositor: Option<String>,
    /// How many desktops work at once [default: one more than there are processors]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Test this deskhand instead of a new debug build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Set in the copy on a private desktop
    #[arg(long, hide = true, requires_all = ["binary", "log"])]
    play: Option<String>,
    #[arg(long, hide = true)]
    log: Option<PathBuf>,
}

/// The short run that is part of the tests.
pub fn run_briefly() -> Result<()> {
    run(&Options::parse_from(["jobs", "--here"]))
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the jobs run only on Linux");
    if let (Some(job), Some(binary), Some(log)) = (&options.play, &options.binary, &options.log) {
        println!("{}", serde_json::to_string(&play::play(&serde_json::from_str(job)?, binary, log)?)?);
        return Ok(());
    }
    let mut jobs = catalog::all()?;
    let is_named =
        |job: &Job| options.names.is_empty() || options.names.iter().any(|it| job.name.starts_with(it));
    jobs.retain(|job| is_named(job) && (job.ci || !options.here));
    ensure!(!jobs.is_empty(), "no job has such a name; they are in xtask/jobs");
    // The tests may run on a loaded machine.
    jobs.iter_mut().for_each(|job| job.timeout_ms = options.here.then_some(90_000));
    let compositor = options.compositor.as_deref();
    let releases = options.debian.map_or(12..=13, |only| only..=only);
    let places = match options.here {
        true => vec![Place::here(compositor)?],
        false => releases.map(|release| Place::debian(release, compositor)).collect::<Result<_>>()?,
    };
    // Copies stay the same if the checkout is built again meanwhile.
    let programs = tempfile::Builder::new().prefix("jobs-").tempdir_in("/tmp")?;
    fs::copy(shell::deskhand(options.binary.as_deref())?, programs.path().join("deskhand"))?;
    fs::copy(shell::own_program(), programs.path().join("xtask"))?;
    let at_once = options.jobs.map_or(thread::available_parallelism()?.get() + 1, |jobs| jobs as usize);
    let results = play_all(&jobs, &places, programs.path(), at_once)?;
    print_table(&jobs, &places, &results);

    for (place, played) in places.iter().zip(results.chunks(jobs.len())) {
        let count = |verdict| played.iter().filter(|it| it.verdict == verdict).count();
        ensure!(
            count(Verdict::NotDone) == 0,
            "{}: a job's commands succeeded, and it is not done",
            place.title
        );
        let target = compositor.map_or(TARGET_PERCENT, |_| TARGET_PERCENT_ON_WAYLAND);
        let is_enough = 100 * count(Verdict::Done) >= target * jobs.len();
        ensure!(is_enough, "{}: under {target}% of the jobs are done", place.title);
    }
    Ok(())
}

/// The results for each place in turn, in the order of the jobs.
fn play_all(jobs: &[Job], places: &[Place], programs: &Path, at_once: usize) -> Result<Vec<Played>> {
    let queue =
        Mutex::new(places.iter().flat_map(|place| jobs.iter().map(move |job| (place, job))).enumerate());
    let next = || queue.lock().ok()?.next();
    let play = |(index, (place, job)): (usize, (&Place, &Job))| {
        let played = place.play(job, programs).map_err(|error| error.context(job.name.clone()));
        played.iter().for_each(|played| print_line(place, job, played));
        (index, played)
    };
    let results: BTreeMap<_, _> = thread::scope(|scope| {
        let work = || std::iter::from_fn(next).map(play).collect::<Vec<_>>();
        let workers: Vec<_> = (0..at_once).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.into_values().collect()
}

fn print_line(place: &Place, job: &Job, played: &Played) {
    let Played { verdict, calls, output, seconds, last } = played;
    let (verdict, name) = (format!("{verdict:?}"), &job.name);
    let mut text = format!(
        "{verdict:8} {}  {name:30} {calls:2} calls {output:6} characters {seconds:5.1} s",
        place.title
    );
    if played.verdict != Verdict::Done {
        text.extend(last.lines().take(8).map(|line| format!("\n    {line}")));
        text += &format!("\n    log: {}", place.log_of(job).display());
    }
    println!("{text}");
}

fn print_table(jobs: &[Job], places: &[Place], results: &[Played]) {
    let share = |is_counted: &dyn Fn(&Job) -> bool| {
        let cell = |played: &[Played]| {
            let own: Vec<_> = jobs.iter().zip(played).filter(|(job, _)| is_counted(job)).collect();
            format!("{} of {}", own.iter().filter(|(_, it)| it.verdict == Verdict::Done).count(), own.len())
        };
        results.chunks(jobs.len()).map(cell).collect::<Vec<_>>().join(" | ")
    };
    let titles: Vec<_> = places.iter().map(|place| place.title.as_str()).collect();
    println!("\n| Toolkit | Application | {} |\n|{}", titles.join(" | "), "---|".repeat(2 + places.len()));
    let mut applications: Vec<_> = jobs.iter().map(|job| (&job.toolkit, &job.application)).collect();
    applications.sort_unstable();
    applications.dedup();
    for (toolkit, application) in applications {
        println!("| {toolkit} | {application} | {} |", share(&|job| job.application == *application));
    }
    println!("| All | | {} |", share(&|_| true));
    let median = |of: fn(&Played) -> usize| {
        let mut values: Vec<_> = results.iter().map(of).collect();
        values.sort_unstable();
        values[values.len() / 2]
    };
    println!(
        "\nThe median job took {} calls, which printed {} characters.",
        median(|it| it.calls),
        median(|it| it.output)
    );
}
