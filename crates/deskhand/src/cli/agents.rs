//! `deskhand mcp`, `agent` and `guide`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::mpsc;

use deskhand_agent::chat::{Agent, Answer, USUAL_BUDGET};
use deskhand_agent::{Defaults, Desktop, Toolbox, mcp};
use deskhand_model::{Caller, ErrorType, Result, text};
use serde_json::json;

use super::options::{Options, PrivateOptions};
use super::output::{self, Format};
use super::terminal;
use crate::cli::usage::at_least;
use crate::signals::Signals;
use crate::stage::Stage;

const SKILL: &str = include_str!("../../SKILL.md");

#[derive(clap::Args)]
pub struct McpArguments {
    /// Give the agent a private, invisible desktop (Linux)
    #[arg(long)]
    headless: bool,

    #[command(flatten)]
    private: PrivateOptions,

    /// Print the entry for this client's settings, instead of serving
    #[arg(long, value_name = "CLIENT")]
    print_config: Option<Client>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Client {
    Claude,
    Vscode,
    Cursor,
}

#[derive(clap::Args)]
pub struct AgentArguments {
    /// What to do. Without it, a chat: one goal a line
    goal: Option<String>,

    /// The most tool calls for one goal
    #[arg(long, value_name = "N", default_value_t = USUAL_BUDGET, value_parser = at_least::<u32>(1), allow_negative_numbers = true)]
    max_steps: u32,

    /// Give the agent a private, invisible desktop (Linux)
    #[arg(long)]
    headless: bool,

    #[command(flatten)]
    private: PrivateOptions,
}

fn desktop(headless: bool) -> Desktop {
    if headless { Desktop::Private } else { Desktop::Shared }
}

pub(super) fn defaults(desktop: Desktop, options: &Options) -> Defaults {
    let (target, route) = (options.target(), options.route());
    let surface = options.surface();
    Defaults { desktop, surface, target, timeout_ms: options.timeout, route, dry_run: options.dry_run }
}

pub(super) fn toolbox(desktop: Desktop, home: Option<PathBuf>, options: &Options) -> Toolbox {
    let browser = options.browser();
    Toolbox::new(Caller::current(), defaults(desktop, options), move |caller, desktop| {
        let stage = if desktop == Desktop::Private {
            Stage::private(caller, home.as_deref())?
        } else {
            Stage::for_pages(caller)
        };
        Ok(Rc::new(stage.browsing(browser)))
    })
}

pub fn mcp(arguments: &McpArguments, options: &Options) -> Result<ExitCode> {
    arguments.private.check(arguments.headless)?;
    let (desktop, home) = (desktop(arguments.headless), arguments.private.home.clone());
    if let Some(client) = arguments.print_config {
        return print_config(client, desktop, home, options);
    }
    let signals = Signals::catch()?;
    mcp::serve(toolbox(desktop, home, options), signals.cancel())?;
    Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS))
}

fn print_config(
    client: Client,
    desktop: Desktop,
    home: Option<PathBuf>,
    options: &Options,
) -> Result<ExitCode> {
    let program = std::env::current_exe().map_err(|error| {
        ErrorType::InternalError.because(format!("Cannot tell where deskhand is: {error}."))
    })?;
    let flags = [
        ("--headless", desktop == Desktop::Private),
        ("--headed", options.headed),
        ("--background", options.background),
        ("--dry-run", options.dry_run),
    ];
    let mut arguments = vec!["mcp".to_owned()];
    arguments.extend(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_string()));
    arguments.extend(home.map(|home| format!("--home={}", Caller::current().resolve(&home).display())));
    arguments.extend(options.app.iter().map(|app| format!("--app={app}")));
    arguments.extend(options.pid.map(|pid| format!("--pid={pid}")));
    arguments.extend(options.window.map(|window| format!("--window={window}")));
    arguments.extend(options.browser.map(|kind| format!("--browser={}", kind.name())));
    arguments.extend(options.timeout.map(|timeout| format!("--timeout={timeout}")));
    let (client, place) = match client {
        Client::Claude => (mcp::Client::Claude, ".mcp.json (Claude Code) or claude_desktop_config.json"),
        Client::Vscode => (mcp::Client::VsCode, ".vscode/mcp.json"),
        Client::Cursor => (mcp::Client::Cursor, ".cursor/mcp.json"),
    };
    output::print(&format!("{:#}", mcp::entry(client, &program, &arguments, desktop, &Caller::current())))?;
    output::complain(&format!("Merge this into {place}."));
    Ok(ExitCode::SUCCESS)
}

pub fn agent(arguments: &AgentArguments, options: &Options) -> Result<ExitCode> {
    arguments.private.check(arguments.headless)?;
    // `None` ends a chat: its input has closed, or a signal has come.
    let (sender, goals) = mpsc::channel();
    let on_signal = sender.clone();
    let signals = Signals::catch_then(move || drop(on_signal.send(None)))?;
    let show = |line: &str| output::complain(&text::one_line(line));
    let tools = toolbox(desktop(arguments.headless), arguments.private.home.clone(), options);
    let mut agent = Agent::new(tools, signals.cancel(), &show)?;
    match &arguments.goal {
        Some(goal) if text::is_blank(goal) => {
            return Err(ErrorType::InvalidParameter
                .because("The goal is empty.")
                .with_hint("Leave it out for a chat."));
        }
        Some(goal) => [Some(goal.clone()), None].into_iter().for_each(|goal| drop(sender.send(goal))),
        None => drop(std::thread::spawn(move || {
            let lines = std::io::stdin().lines().map_while(std::io::Result::ok);
            lines.map(Some).chain([None]).try_for_each(|line| sender.send(line))
        })),
    }
    let mut status = ExitCode::SUCCESS;
    while signals.exit_status().is_none() {
        if arguments.goal.is_none() && terminal::is_attended() {
            let _ = write!(std::io::stderr(), "> ");
        }
        let Ok(Some(goal)) = goals.recv() else { break };
        if text::is_blank(&goal) {
            continue;
        }
        status = match agent.pursue(&goal, arguments.max_steps) {
            Ok(answer) => print_answer(&answer, options.format())?,
            Err(error) if error.is(ErrorType::Stopped) && signals.exit_status().is_none() => {
                return Err(error);
            }
            Err(error) => output::fail("agent", error, options.format()),
        };
    }
    Ok(signals.exit_status().unwrap_or(status))
}

fn print_answer(answer: &Answer, format: Format) -> Result<ExitCode> {
    const FAILED: &str = "The last flow that the agent ran did not pass.";
    if format == Format::Json {
        let success = answer.flow_error.is_none();
        let mut result = json!({"success": success, "action": "agent", "warnings": [], "text": answer.text});
        result["toolCalls"] = json!(answer.calls);
        if let Some(kind) = answer.flow_error {
            (result["errorType"], result["errorMessage"]) = (kind.name().into(), FAILED.into());
        }
        output::print_json(&result)?;
    } else {
        output::print(&answer.text.lines().map(text::one_line).collect::<Vec<_>>().join("\n"))?;
        answer.flow_error.inspect(|kind| output::complain(&kind.because(FAILED).describe()));
    }
    Ok(answer.flow_error.map_or(0, ErrorType::exit_status).into())
}

pub fn guide(as_skill: bool, options: &Options) -> Result<ExitCode> {
    let start = if as_skill { 0 } else { SKILL.find("# ").unwrap_or(0) };
    let text = SKILL[start..].trim_end();
    output::done("guide", text, json!({"text": text}), options.format())
}
