//! `deskhand mcp`, `agent` and `guide`.

use std::io::Write;
use std::process::ExitCode;
use std::sync::mpsc;

use deskhand_agent::chat::{Agent, Answer, DEFAULT_MAX_CALLS};
use deskhand_agent::{Toolbox, mcp};
use deskhand_base::{ErrorType, Result, text};
use deskhand_client::{Defaults, Desktop, Setup, Signals};
use deskhand_os::Caller;
use deskhand_protocol::Definition;
use serde_json::json;

use super::options::{Options, PrivateOptions};
use super::output::{self, Format};
use super::terminal;
use super::verbs::synopsis;
use crate::cli::usage::at_least;

const GUIDE: &str = include_str!("guide.md");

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
    Codex,
}

#[derive(clap::Args)]
pub struct AgentArguments {
    /// What to do. Without it, a chat: one goal a line
    goal: Option<String>,

    /// The most tool calls for one goal
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CALLS, value_parser = at_least::<u32>(1), allow_negative_numbers = true)]
    max_steps: u32,

    /// Give the agent a private, invisible desktop (Linux)
    #[arg(long)]
    headless: bool,

    #[command(flatten)]
    private: PrivateOptions,
}

fn toolbox(setup: Setup, options: &Options) -> Toolbox {
    Toolbox::new(Caller::current(), Defaults { setup, ..options.defaults() })
}

pub fn mcp(arguments: &McpArguments, options: &Options) -> Result<ExitCode> {
    arguments.private.check(arguments.headless)?;
    let setup = arguments.private.setup(arguments.headless, options);
    if let Some(client) = arguments.print_config {
        return print_config(client, setup, options);
    }
    let signals = Signals::catch()?;
    mcp::serve(toolbox(setup, options), signals.cancel())?;
    Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS))
}

fn print_config(
    client: Client,
    Setup { desktop, private, .. }: Setup,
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
    arguments.extend(options.desktop.iter().map(|name| format!("--desktop={name}")));
    arguments.extend(private.screen.map(|(width, height)| format!("--screen={width}x{height}")));
    arguments
        .extend(private.home.map(|home| format!("--home={}", Caller::current().resolve(&home).display())));
    arguments.extend(options.app.iter().map(|app| format!("--app={app}")));
    arguments.extend(options.pid.map(|pid| format!("--pid={pid}")));
    arguments.extend(options.window.map(|window| format!("--window={window}")));
    arguments.extend(options.browser.map(|kind| format!("--browser={}", kind.name())));
    arguments.extend(options.profile.as_ref().map(|name| format!("--profile={name}")));
    arguments.extend(options.connect.as_ref().map(|address| format!("--connect={address}")));
    arguments.extend(options.viewport.map(|(width, height)| format!("--viewport={width}x{height}")));
    arguments.extend(options.timeout.map(|timeout| format!("--timeout={timeout}")));
    let (client, place) = match client {
        Client::Claude => (mcp::Client::Claude, ".mcp.json (Claude Code) or claude_desktop_config.json"),
        Client::Vscode => (mcp::Client::VsCode, ".vscode/mcp.json"),
        Client::Cursor => (mcp::Client::Cursor, ".cursor/mcp.json"),
        Client::Codex => (mcp::Client::Codex, "~/.codex/config.toml"),
    };
    // A named desktop is found by its name, and has another display after each start.
    let desktop = if options.desktop.is_some() { Desktop::Private } else { desktop };
    let entry = mcp::entry(client, &program, &arguments, desktop, &Caller::current())?;
    match client {
        mcp::Client::Codex => output::print_part(&entry)?,
        _ => output::print_json_text(&entry)?,
    };
    output::print_stderr(&format!("Merge this into {place}."));
    Ok(ExitCode::SUCCESS)
}

pub fn agent(arguments: &AgentArguments, options: &Options) -> Result<ExitCode> {
    arguments.private.check(arguments.headless)?;
    // `None` ends a chat: its input has closed, or a signal has come.
    let (sender, goals) = mpsc::channel();
    let on_signal = sender.clone();
    let signals = Signals::catch_then(move || drop(on_signal.send(None)))?;
    let show = |line: &str| output::print_stderr(&text::one_line(line));
    let tools = toolbox(arguments.private.setup(arguments.headless, options), options);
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
        if arguments.goal.is_none() && terminal::is_interactive() {
            let _ = write!(std::io::stderr(), "> ");
        }
        let Ok(Some(goal)) = goals.recv() else { break };
        if text::is_blank(&goal) {
            continue;
        }
        status = match agent.run(&goal, arguments.max_steps) {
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
        answer.flow_error.inspect(|kind| output::print_stderr(&kind.because(FAILED).describe()));
    }
    Ok(answer.flow_error.map_or(0, ErrorType::exit_status).into())
}

pub fn guide(as_skill: bool, options: &Options) -> Result<ExitCode> {
    let verbs: Vec<_> = Definition::all().collect();
    let line = |verbs: &[&Definition]| {
        let synopses: Vec<_> = verbs.iter().map(|verb| format!("`{}`", synopsis(verb))).collect();
        format!("- **{}:** {}", verbs[0].section, synopses.join(", "))
    };
    let lines: Vec<_> = verbs.chunk_by(|one, other| one.section == other.section).map(line).collect();
    let start = if as_skill { 0 } else { GUIDE.find("# ").unwrap_or(0) };
    let text = &GUIDE[start..].trim_end().replace("<!-- verbs -->", &lines.join("\n"));
    output::done("guide", text, json!({"text": text}), options.format())
}
