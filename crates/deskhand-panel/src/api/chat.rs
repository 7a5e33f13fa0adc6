//! The conversation with the built-in agent, which runs on its own thread.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use deskhand_agent::Toolbox;
use deskhand_agent::chat::{Agent, Answer, DEFAULT_MAX_CALLS};
use deskhand_base::{ErrorType, Result, text};
use deskhand_os::{lock, spawn};
use serde::Deserialize;
use serde_json::json;

use super::activity::{Activity, Running};
use super::{App, Call, Reply};

const BUSY: &str = "The agent is still working.";

#[derive(Default)]
pub struct Chat {
    pub activity: Arc<Activity>,
    worker: Mutex<Option<Worker>>,
}

struct Worker {
    goals: Sender<(String, Running)>,
    thread: JoinHandle<()>,
}

impl Chat {
    /// Ends the agent's thread, which discards the conversation.
    pub fn end(&self) {
        let worker = lock(&self.worker).take();
        if let Some(Worker { goals, thread }) = worker {
            drop(goals);
            let _ = thread.join();
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    text: String,
}

pub fn send(app: &App, call: &Call) -> Result<Reply> {
    let Message { text } = call.arguments()?;
    if text::is_blank(&text) {
        return Err(ErrorType::InvalidParameter
            .because("The message is empty.")
            .with_hint("Say what the agent should do."));
    }
    let activity = &app.chat.activity;
    let running = activity.begin(BUSY)?;
    let mut kept = lock(&app.chat.worker);
    let worker = match kept.take().filter(|worker| !worker.thread.is_finished()) {
        Some(worker) => worker,
        None => {
            let (goals, receiver) = mpsc::channel();
            let (caller, defaults, activity) =
                (app.setup.caller.clone(), app.setup.defaults.clone(), activity.clone());
            let toolbox = move || Toolbox::new(caller.clone(), defaults.clone());
            Worker { goals, thread: spawn("agent", move || converse(toolbox, &activity, &receiver))? }
        }
    };
    activity.push(json!({"said": text}));
    let sent = kept.insert(worker).goals.send((text, running));
    sent.map(|()| Reply::DONE).map_err(|_| {
        ErrorType::InternalError
            .because("The agent has crashed.")
            .with_hint("Send it again, to start a new chat.")
    })
}

pub fn clear(app: &App, _: &Call) -> Result<Reply> {
    let _running = app.chat.activity.begin(BUSY)?;
    app.chat.end();
    app.chat.activity.clear();
    Ok(Reply::DONE)
}

fn converse(toolbox: impl Fn() -> Toolbox, activity: &Activity, goals: &Receiver<(String, Running)>) {
    let show = |line: &str| activity.push(json!({"did": line}));
    let mut kept: Option<Agent<'_>> = None;
    for (goal, running) in goals {
        let agent = kept.take().map_or_else(|| Agent::new(toolbox(), running.cancel.clone(), &show), Ok);
        let answer = agent.and_then(|agent| {
            let agent = kept.insert(agent);
            agent.cancel = running.cancel.clone();
            agent.run(&goal, DEFAULT_MAX_CALLS)
        });
        activity.push(match answer {
            Ok(Answer { text, flow_error, .. }) => json!({"answered": text, "flowError": flow_error}),
            Err(error) => json!({"failed": error}),
        });
    }
}
