//! `cargo xtask truth`: random commands to galleries of widgets, each judged by the gallery's own dump.
//! docs/truth.md has the method.

mod catalog;
mod command;
mod deskhand;
mod desktop;
mod gallery;
mod generate;
mod oracle;
mod random;
mod report;
mod round;
mod scene;
#[cfg(test)]
mod tests;
mod verdict;
mod widget;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Result, bail, ensure};
use clap::Parser;

use self::desktop::{Desktop, Private};
use self::gallery::toolkits;
use self::report::Report;
use self::round::Round;
use crate::wine::{Automation, Wine};
use crate::{cross, packages, shell};

pub use self::gallery::folder as galleries;

#[derive(Parser)]
pub struct Options {
    /// Only these galleries: gtk3, gtk4, qt, swing and web, or with --wine wpf, forms and qt
    galleries: Vec<String>,
    /// Test the Windows build, under Wine with the stand-in for UI Automation
    #[arg(long)]
    wine: bool,
    /// Test on Wayland, with this compositor
    #[arg(long, conflicts_with = "wine", value_parser = packages::COMPOSITORS)]
    compositor: Option<String>,
    /// How many commands to send, shared among the galleries
    #[arg(long, default_value_t = 480, value_parser = clap::value_parser!(u32).range(1..))]
    commands: u32,
    /// Decides the windows and the commands
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Play only this round, and list its commands
    #[arg(long)]
    round: Option<u32>,
    /// List every command with its verdict, as each round ends
    #[arg(long)]
    verbose: bool,
    /// Save the window as the round leaves it
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,
    /// How many desktops work at once [default: four for each processor, and two under Wine]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Test this deskhand instead of a new debug build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Set in the copy on a private desktop
    #[arg(long, hide = true, requires = "binary")]
    serve: bool,
}

/// The short run that is part of the tests.
pub fn run_briefly() -> Result<()> {
    run(&Options::parse_from(["truth"]))
}

/// The same for the Windows build, which has been built.
pub fn run_briefly_under_wine() -> Result<()> {
    let binary = Some(cross::binaries().join("deskhand.exe"));
    run(&Options { binary, ..Options::parse_from(["truth", "--wine", "--commands", "120", "--jobs", "3"]) })
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the truth test runs only on Linux");
    let picture = options.picture.as_ref().map(std::path::absolute).transpose()?;
    if let (true, Some(binary)) = (options.serve, &options.binary) {
        return desktop::serve(binary, picture.as_deref());
    }
    let is_known = |name: &&String| toolkits(options.wine).iter().any(|toolkit| toolkit.name == *name);
    if let Some(unknown) = options.galleries.iter().find(|name| !is_known(name)) {
        bail!("there is no gallery {unknown} here; `cargo xtask truth --help` lists them");
    }
    let binary = prepare(options)?;
    // Commands mostly wait, so there are more desktops than processors.
    let each = if options.wine { 2 } else { 4 };
    let jobs = options.jobs.map_or(each * thread::available_parallelism()?.get(), |jobs| jobs as usize);
    let started = Instant::now();
    let report = play(options, jobs, &binary, picture.as_deref())?;
    report.print();
    println!("\nSeed {}, {} s.", options.seed, started.elapsed().as_secs());
    report.check()
}

/// Gives the binary to test.
fn prepare(options: &Options) -> Result<PathBuf> {
    if options.wine {
        packages::install(&["wine"])?;
        let binary = match &options.binary {
            Some(given) => std::path::absolute(given)?,
            None => cross::Toolchain::set_up()?.build(&[])?.join("deskhand.exe"),
        };
        return gallery::prepare_for_wine(&cross::binaries()).map(|()| binary);
    }
    packages::install(
        &[&["demo", "truth"][..], &packages::for_compositor(options.compositor.as_deref())].concat(),
    )?;
    if options.galleries.is_empty() || options.galleries.iter().any(|name| name == "swing") {
        gallery::compile_swing()?;
    }
    shell::deskhand(options.binary.as_deref())
}

fn plan(options: &Options) -> Vec<Round> {
    let is_chosen =
        |name: &&str| options.galleries.is_empty() || options.galleries.iter().any(|it| it == name);
    let galleries: Vec<_> =
        toolkits(options.wine).iter().map(|toolkit| toolkit.name).filter(is_chosen).collect();
    let each = options.commands.div_ceil(galleries.len() as u32);
    let lengths: Vec<(u32, u32)> = match options.round {
        Some(number) => vec![(number, each.min(round::COMMANDS))],
        None => {
            let starts = (0..each).step_by(round::COMMANDS as usize);
            (1..).zip(starts.map(|start| (each - start).min(round::COMMANDS))).collect()
        }
    };
    let mut rounds = Vec::new();
    for gallery in galleries {
        let round = |&(number, commands)| Round {
            gallery: gallery.into(),
            is_under_wine: options.wine,
            compositor: options.compositor.clone(),
            seed: options.seed,
            number,
            commands,
        };
        rounds.extend(lengths.iter().map(round));
    }
    rounds
}

/// Each desktop takes the next round when it is free.
fn play(options: &Options, jobs: usize, binary: &Path, picture: Option<&Path>) -> Result<Report> {
    let rounds = plan(options);
    let log_file = shell::target_dir().join("truth.log");
    fs::create_dir_all(shell::target_dir())?;
    let (log, total) = (fs::File::create(&log_file)?, rounds.len());
    let queue = Mutex::new(rounds.into_iter());
    let next = || queue.lock().ok()?.next();
    let (sender, results) = mpsc::channel();
    let mut report = Report::default();
    thread::scope(|scope| {
        for _ in 0..jobs.min(total) {
            let mut desktop = match options.wine {
                true => Desktop::Wine(Wine::start(Automation::StandIn(&cross::binaries()))?),
                false => {
                    Desktop::Private(Private::start(binary, options.compositor.as_deref(), picture, &log)?)
                }
            };
            let sender = sender.clone();
            scope.spawn(move || {
                std::iter::from_fn(next)
                    .try_for_each(|round| sender.send((desktop.play(&round, binary, picture), round)).ok())
            });
        }
        drop(sender);
        for (done, (played, round)) in (1..).zip(results) {
            match played {
                Ok(records) => {
                    if options.verbose || options.round.is_some() {
                        report::print_commands(&round, &records);
                    }
                    report.rounds.push((round, records));
                }
                Err(error) => report.errors.push(format!(
                    "{error:#}\n      log:    {}\n      replay: {}",
                    log_file.display(),
                    report::replay(&round, round.commands)
                )),
            }
            if done % 10 == 0 {
                eprintln!("    {done} of {total} rounds");
            }
        }
        anyhow::Ok(())
    })?;
    report.rounds.sort_by_key(|(round, _)| (round.gallery.clone(), round.number));
    Ok(report)
}
