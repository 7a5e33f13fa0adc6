//! The built-in agent: a model at an OpenAI-compatible endpoint, with the same tools as the MCP server.

mod history;

use std::time::Duration;

use deskhand_backend::{Cancel, LogLevel, Progress};
use deskhand_base::text::{cut, excerpt, fold_key};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::config::Config;
use deskhand_engine::guard::{audit, kill_switch};
use deskhand_sight::{Model, Skill};
use serde_json::{Value, json};

use self::history::{History, ToolCall};
use crate::tools::{Reply, TOOLS, Tool, Toolbox};

const TASK: &str = "Do what the user asks with the tools. For a test, work in this loop: validate_flow, run_flow, read \
                    the report, patch the flow, retry. End with a short answer that says what you saw happen and what \
                    failed.";
/// The default limit on tool calls for one goal.
pub const DEFAULT_MAX_CALLS: u32 = 40;
/// How much of a call is shown.
const SHOWN_CHARS: usize = 300;

pub struct Agent<'a> {
    toolbox: Toolbox,
    model: Model,
    history: History,
    /// Replace this to continue the conversation after a goal was cancelled.
    pub cancel: Cancel,
    show: &'a dyn Fn(&str),
}

pub struct Answer {
    pub text: String,
    pub calls: u32,
    /// Why the last `run_flow` failed, even if the model claims success.
    pub flow_error: Option<ErrorType>,
}

impl<'a> Agent<'a> {
    /// `show` receives a line for each call, result and warning. The lines may quote the screen or the model.
    pub fn new(toolbox: Toolbox, cancel: Cancel, show: &'a dyn Fn(&str)) -> Result<Self> {
        Config::load(&toolbox.home())?.warnings.iter().for_each(|warning| show(warning));
        let model = connect(&toolbox, &cancel, show)?;
        Ok(Self { toolbox, model, history: History::default(), cancel, show })
    }

    /// Reloads the config. If the recipient has changed, the history is cleared so that it does not leak to the new one.
    fn reload_config(&mut self) -> Result<()> {
        let settings = Config::load(&self.toolbox.home())?.agent;
        if !settings.has_recipient_of(self.model.settings()) && !self.history.is_empty() {
            self.history = History::default();
            (self.show)("agentSettings have changed, so this is a new conversation.");
        }
        if settings != *self.model.settings() {
            self.model = connect(&self.toolbox, &self.cancel, self.show)?;
        }
        if let Some(key) = self.model.key() {
            self.toolbox.session.secrets_mut().add(key.expose());
        }
        let prompt =
            [crate::INSTRUCTIONS, TASK, settings.system_prompt.as_deref().unwrap_or_default()].join("\n");
        self.history.set_instructions(prompt.trim_end());
        Ok(())
    }

    /// Works until the model answers in words, making at most `budget` tool calls.
    pub fn run(&mut self, goal: &str, budget: u32) -> Result<Answer> {
        self.reload_config()?;
        let offer = |tool: &Tool| json!({"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema()}});
        let tools: Vec<_> = TOOLS.iter().map(offer).collect();
        self.history.add_goal(goal);
        let mut answer = Answer { text: String::new(), calls: 0, flow_error: None };
        loop {
            let progress = self.progress();
            let message = self.model.complete(self.history.for_request(), &tools, &progress);
            show_warnings(&progress, self.show);
            let turn = self.history.add_answer(message?);
            if turn.calls.is_empty() {
                return Ok(Answer { text: self.toolbox.session.secrets_mut().mask(&turn.words), ..answer });
            }
            let (mut pictures, mut ended) = (Vec::new(), Ok(()));
            for call in &turn.calls {
                ended =
                    ended.and_then(|()| progress.check()).and_then(|()| check_budget(budget, answer.calls));
                if ended.is_err() {
                    self.history.add_result(call, "(Not run, because the goal was ended.)");
                    continue;
                }
                answer.calls += 1;
                let mut reply = self.call(answer.calls, call);
                if call.name == "run_flow" {
                    answer.flow_error = reply.error;
                }
                if !self.model.settings().vision_enabled && !reply.pictures.is_empty() {
                    reply.text +=
                        "\nThe picture is withheld, because vision is off. Use inspect_window or ocr.";
                    reply.pictures.clear();
                }
                self.history.add_result(call, &reply.text);
                pictures.extend(reply.pictures);
            }
            ended?;
            if !pictures.is_empty() {
                let event = format!("the agent's screenshot goes to {}", self.model.name());
                audit::record(&self.toolbox.home(), audit::VISION, &event)?;
                self.history.add_pictures(&pictures);
            }
        }
    }

    /// Checks the kill switch too, which must end the agent and not only its next action.
    fn progress(&self) -> Progress {
        let home = self.toolbox.home();
        Progress::new(Duration::MAX, self.cancel.clone()).with_stop_check(move || kill_switch::check(&home))
    }

    fn call(&mut self, number: u32, ToolCall { name, arguments, .. }: &ToolCall) -> Reply {
        let show = self.show;
        let mut shown =
            arguments.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(arguments.clone());
        hide_typed_text(&mut shown);
        let shown = self.toolbox.session.secrets_mut().mask(&format!("{name} {shown}"));
        show(&format!("[{number}] {}", cut(&shown, SHOWN_CHARS)));
        let reply = match Tool::named(name) {
            Some(tool) => self.toolbox.call(tool, arguments.clone(), &self.cancel, &mut |_, _, words| {
                show(&format!("    {words}"))
            }),
            None => Reply::failure(
                &ErrorType::InvalidParameter.because(Tool::unknown(name)).with_hint("Call one of those."),
            ),
        };
        if let Some(kind) = reply.error {
            let failure: Value = serde_json::from_str(&reply.text).unwrap_or_default();
            // An error may quote the call's arguments.
            let message = failure["errorMessage"].as_str().unwrap_or_default();
            let message = self.toolbox.session.secrets_mut().mask(message);
            show(&format!("    {kind}: {}", excerpt(&message, 200)));
        }
        reply
    }
}

fn connect(toolbox: &Toolbox, cancel: &Cancel, show: &dyn Fn(&str)) -> Result<Model> {
    let progress = Progress::new(Duration::MAX, cancel.clone());
    let model = Config::model(&toolbox.home(), Skill::Chat, &toolbox.caller, &progress)?;
    show_warnings(&progress, show);
    Ok(model)
}

fn check_budget(budget: u32, calls: u32) -> Result<()> {
    if calls < budget {
        return Ok(());
    }
    Err(ErrorType::Timeout
        .because(format!("The agent used up its budget of {budget} tool calls."))
        .with_hint("Give a smaller goal. For `deskhand agent`, --max-steps raises the budget."))
}

fn show_warnings(progress: &Progress, show: &dyn Fn(&str)) {
    for entry in progress.call_log().iter().filter(|entry| entry.level == LogLevel::Warning) {
        show(&format!("warning: {}", entry.message));
    }
}

/// Hides all typed text: a call is shown before it runs, when it is not yet known whether the field is a password's.
fn hide_typed_text(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('{') => match serde_json::from_str(text) {
            Ok(inner) => {
                *value = inner;
                hide_typed_text(value);
            }
            Err(_) => *text = "…".into(),
        },
        Value::Array(items) => items.iter_mut().for_each(hide_typed_text),
        Value::Object(members) => {
            let is_typing = |value: &Value| {
                value.as_str().is_some_and(|word| ["type", "fill"].contains(&&*fold_key(word)))
            };
            let types = members.values().any(is_typing);
            for (key, member) in members {
                match fold_key(key).as_str() {
                    "text" if types => *member = "…".into(),
                    "variables" => *member = "…".into(),
                    _ => hide_typed_text(member),
                }
            }
        }
        _ => {}
    }
}
