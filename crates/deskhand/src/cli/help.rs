//! The command line as people read it: `--help`, the manual pages and the completions.

use std::fmt::Write as _;
use std::path::Path;
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use deskhand_base::{ErrorType, Result};

use super::catalog::{self, Entry};
use super::options::Common;
use super::{Arguments, output};

const FIRST_STEPS: &str = r#"  deskhand launch -- mousepad
  deskhand snapshot --app mousepad    # one element a line, each with a ref such as e12
  deskhand fill e12 "Hello"           # a ref needs no --app

`deskhand help COMMAND` explains one command, and `deskhand guide` explains selectors."#;

const STATUSES: &str =
    "  0 done, 1 the application did not do or show it, 2 bad input, 3 a guard refused, 4 the environment";

/// The command with its full help, which is slow to build and so is built only to be printed.
pub fn command() -> Command {
    with_full_help(Arguments::command())
}

fn with_full_help(mut command: Command) -> Command {
    // Gives each subcommand its copy of the common options.
    command.build();
    for entry in catalog::entries() {
        command = command.mut_subcommand(entry.name, |subcommand| explained(subcommand, entry));
    }
    let ending = format!("{}\n{FIRST_STEPS}\n\n{}\n{STATUSES}", heading("Examples"), heading("Exit status"));
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{}\n{{options}}{{after-help}}",
        sections(&command),
        heading("Options")
    );
    command.help_template(template).after_help(for_this_system(&ending))
}

fn explained(subcommand: Command, entry: &Entry) -> Command {
    let subcommand = without_unused(subcommand, entry);
    if entry.examples.is_empty() {
        return subcommand;
    }
    let lines: String = entry.examples.iter().map(|line| format!("\n  deskhand {line}")).collect();
    subcommand.after_help(heading("Examples") + &for_this_system(&lines))
}

fn without_unused(subcommand: Command, entry: &Entry) -> Command {
    let is_unused = |id: &str| Common::of(id).is_some_and(|common| !entry.uses.contains(&common));
    subcommand
        .mut_args(|option| if is_unused(option.get_id().as_str()) { option.hide(true) } else { option })
        .mut_subcommands(|inner| without_unused(inner, entry))
}

/// clap has only one list of subcommands.
fn sections(command: &Command) -> String {
    let width = catalog::entries().map(|entry| entry.name.len()).max().unwrap_or(0);
    let bold = command.get_styles().get_literal();
    let mut text = String::new();
    for (title, entries) in catalog::SECTIONS.iter() {
        let _ = writeln!(text, "{}", heading(title));
        for Entry { name, .. } in entries {
            let about =
                command.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
            let _ = writeln!(text, "  {bold}{name:width$}{bold:#}  {about}");
        }
        text.push('\n');
    }
    text
}

fn for_this_system(examples: &str) -> String {
    if cfg!(windows) {
        examples.replace("mousepad", "notepad").replace("galculator", "calculator")
    } else {
        examples.to_owned()
    }
}

fn heading(title: &str) -> String {
    let style = *clap::builder::Styles::default().get_header();
    format!("{style}{title}:{style:#}")
}

pub fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "deskhand", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(ExitCode::SUCCESS)
}

pub fn manual(folder: &Path) -> Result<ExitCode> {
    // `help` would get a page for each page.
    let command = with_full_help(Arguments::command().disable_help_subcommand(true));
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.map(|()| ExitCode::SUCCESS).map_err(|error| {
        ErrorType::InvalidParameter.because(format!("Cannot write into {}: {error}.", folder.display()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_catalog_has_each_subcommand_once() {
        let command = Arguments::command();
        let mut shown: Vec<_> =
            command.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name).collect();
        let mut listed: Vec<_> = catalog::entries().map(|entry| entry.name).collect();
        shown.sort_unstable();
        listed.sort_unstable();
        assert_eq!(shown, listed);
    }

    #[test]
    fn every_example_parses_and_gives_only_options_that_are_used() {
        for (entry, line) in
            catalog::entries().flat_map(|entry| entry.examples.iter().map(move |line| (entry, line)))
        {
            let words = shlex::split(&format!("deskhand {line}")).unwrap();
            let own = words.iter().take_while(|word| !["<", ">"].contains(&word.as_str()));
            let matches = Arguments::command()
                .try_get_matches_from(own)
                .unwrap_or_else(|error| panic!("{line}: {error}"));
            assert_eq!(matches.subcommand_name(), Some(entry.name));
            assert_eq!(Common::unused_options(&matches, entry.uses), Vec::<String>::new(), "{line}");
        }
    }

    #[test]
    fn every_argument_is_explained() {
        fn check(command: &Command) {
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{} of {}", argument.get_id(), command.get_name());
            }
            command.get_subcommands().filter(|it| !it.is_hide_set()).for_each(check);
        }
        check(&Arguments::command());
    }
}
