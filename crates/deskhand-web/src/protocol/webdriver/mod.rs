//! WebKit, through classic WebDriver. It has no events and runs one command at a time, so one thread sends them all.

mod client;
mod downloads;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use deskhand_backend::{HistoryStep, Progress};
use deskhand_base::Rect;
use deskhand_os::spawn;
use serde_json::{Value, json};

use self::client::{Client, ELEMENT, Outcome};
use super::{Ability, Frame, Gesture, Protocol, actions, text, webkit_cannot};
use crate::script;
use crate::state::{Answer, Fault, Reply, SharedState, Ticket, browser_ended, still_loading};

const COMMIT_POLL: Duration = Duration::from_millis(15);
/// MiniBrowser refuses a new session while it compiles its content filter.
const SESSION_ATTEMPTS: usize = 8;
/// Takes the requested address. Returns null while the old document is shown, then `true` or the cause of a failure,
/// which WebKit shows on a page with no address.
const ARRIVAL: &str = "(url) => {
    if (globalThis.__deskhandLeft) return (url.includes('#') && location.href === new URL(url).href) || null;
    if (location.href !== 'about:blank' || url.startsWith('about:')) return true;
    return document.readyState === 'complete' ? document.body.innerText || 'the browser refused it' : null;
}";

type Task = Box<dyn FnOnce(&mut Client) -> Outcome + Send>;

pub struct WebDriver {
    shared: Arc<SharedState>,
    tasks: mpsc::Sender<(Ticket, Task)>,
}

impl WebDriver {
    /// The browser does not run until `start_browser`.
    pub fn connect(port: u16, shared: Arc<SharedState>, progress: &Progress) -> Reply<Arc<Self>> {
        let mut client = Client::new(port, shared.clone());
        let (tasks, queue) = mpsc::channel::<(Ticket, Task)>();
        let work = move || {
            for (ticket, task) in queue {
                let outcome = task(&mut client);
                client.shared.update(|state| state.answer(ticket, outcome));
            }
        };
        spawn("browser", work)?;
        let driver = Self { shared, tasks };
        driver.shared.reply(driver.send(Client::open_connection), None, progress)?;
        Ok(Arc::new(driver))
    }

    pub fn start_browser(&self, arguments: &[String], progress: &Progress) -> Reply<()> {
        let capabilities = json!({"capabilities": {"alwaysMatch": {
            // With any other strategy, a page that never loads holds up every later command.
            "pageLoadStrategy": "none", "unhandledPromptBehavior": "ignore",
            "webkitgtk:browserOptions": {"args": arguments},
        }}});
        let ticket = self.send(move |client| {
            let first = client.post("", &capabilities);
            let session = (1..SESSION_ATTEMPTS)
                .fold(first, |last, _| last.or_else(|_| client.post("", &capabilities)))?;
            client.address += &format!("/{}", text(&session["sessionId"]));
            client.list_tabs()
        });
        self.shared.reply(ticket, None, progress)?;
        let shared = self.shared.clone();
        spawn("downloads", move || downloads::watch(&shared))?;
        Ok(())
    }

    fn send(&self, task: impl FnOnce(&mut Client) -> Outcome + Send + 'static) -> Ticket {
        let ticket = self.shared.ticket();
        if self.tasks.send((ticket, Box::new(task))).is_err() {
            self.shared.end(browser_ended());
        }
        ticket
    }

    fn send_to(&self, frame: Frame, task: impl FnOnce(&mut Client) -> Outcome + Send + 'static) -> Ticket {
        self.send(move |client| client.enter_frame(&frame).and_then(|()| task(client)))
    }

    fn post(&self, frame: &Frame, path: String, body: Value, progress: &Progress) -> Reply<Value> {
        let ticket = self.send_to(frame.clone(), move |client| client.post(&path, &body));
        self.shared.reply(ticket, Some(&frame.tab), progress)
    }

    fn run(&self, frame: &Frame, function: &str, arguments: Value, progress: &Progress) -> Reply<Value> {
        let body = json!({"script": format!("return ({function})(...arguments)"), "args": arguments});
        self.post(frame, "/execute/sync".into(), body, progress)
    }
}

impl Protocol for WebDriver {
    /// The driver always releases the left button, switching to a frame already moves the focus there, the content
    /// filter is fixed at the start, and there are no events.
    fn has(&self, ability: Ability) -> bool {
        ability == Ability::RoutingToFrames
    }

    fn call(&self, frame: &Frame, arguments: [&str; 2], progress: &Progress) -> Reply<Option<String>> {
        Ok(serde_json::from_value(self.run(frame, script::CALL, json!(arguments), progress)?).ok())
    }

    fn install(&self, frame: &Frame, progress: &Progress) -> Reply<()> {
        self.run(frame, &format!("() => ({})(null)", *script::INSTALL), json!([]), progress).map(drop)
    }

    fn evaluate(
        &self,
        frame: &Frame,
        expression: &str,
        progress: &Progress,
    ) -> Reply<Result<String, String>> {
        match self.run(frame, &format!("() => {expression}"), json!([]), progress) {
            Err(Fault::Gone(cause)) if cause.starts_with("javascript error") => Ok(Err(cause)),
            other => other.map(|value| Ok(text(&value).to_owned())),
        }
    }

    fn frame_in(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<String> {
        Ok(text(&self.run(frame, script::ELEMENT, json!([element]), progress)?[ELEMENT]).to_owned())
    }

    fn set_files(&self, frame: &Frame, element: u32, files: &[String], progress: &Progress) -> Reply<()> {
        let path = format!("/element/{}/value", self.frame_in(frame, element, progress)?);
        self.post(frame, path, json!({"text": files.join("\n")}), progress).map(drop)
    }

    fn go(&self, tab: &str, url: &str, progress: &Progress) -> Reply<()> {
        let (frame, began) = (Frame::of_tab(tab), Instant::now());
        self.run(&frame, "() => { globalThis.__deskhandLeft = true; }", json!([]), progress)?;
        self.post(&frame, "/url".into(), json!({"url": url}), progress)?;
        loop {
            match self.run(&frame, ARRIVAL, json!([url]), progress) {
                Ok(Value::String(cause)) => return self.catch_up(progress).and(Err(Fault::Gone(cause))),
                Ok(Value::Null) if self.shared.state().downloads.began_since(began) => return Ok(()),
                Ok(Value::Null) | Err(Fault::Gone(_)) if progress.is_overdue() => {
                    return Err(still_loading().into());
                }
                Ok(Value::Null) | Err(Fault::Gone(_)) => progress.pause(COMMIT_POLL)?,
                other => return other.map(drop),
            }
        }
    }

    fn traverse(&self, tab: &str, step: HistoryStep, progress: &Progress) -> Reply<bool> {
        let path = match step {
            HistoryStep::Back => "/back",
            HistoryStep::Forward => "/forward",
            HistoryStep::Reload => "/refresh",
        };
        self.post(&Frame::of_tab(tab), path.into(), json!({}), progress).map(|_| true)
    }

    fn open_tab(&self, progress: &Progress) -> Reply<String> {
        let ticket = self.send(|client| client.post("/window/new", &json!({"type": "window"})));
        Ok(text(&self.shared.reply(ticket, None, progress)?["handle"]).to_owned())
    }

    /// Only the window can be given a size, and the browser's bars take a part of it.
    fn resize(&self, tab: &str, (width, height): (u16, u16), progress: &Progress) -> Reply<()> {
        let ticket = self.send_to(Frame::of_tab(tab), move |client| {
            let (inner, outer) = (
                client.execute("return {width: innerWidth, height: innerHeight}")?,
                client.get("/window/rect")?,
            );
            let with_bars = |side: &str, length: u16| {
                i64::from(length)
                    + outer[side].as_i64().zip(inner[side].as_i64()).map_or(0, |(outer, inner)| outer - inner)
            };
            client.post(
                "/window/rect",
                &json!({"width": with_bars("width", width), "height": with_bars("height", height)}),
            )
        });
        self.shared.reply(ticket, Some(tab), progress).map(drop)
    }

    fn stop_loading(&self, tab: &str) {
        self.shared.discard(self.send_to(Frame::of_tab(tab), |client| client.execute("stop()")));
    }

    /// WebKit gets the origins at its start, as a content filter.
    fn intercept(&self, _: &Progress) -> Reply<()> {
        Ok(())
    }

    fn catch_up(&self, progress: &Progress) -> Reply<()> {
        let has_dialog =
            self.shared.state().tabs.last().filter(|tab| tab.dialog.is_some()).map(|tab| tab.id.clone());
        let ask = move |client: &mut Client| {
            // A person may have answered the dialog.
            if let Some(tab) = has_dialog.filter(|tab| *tab == client.tab)
                && client.get("/alert/text").is_err()
            {
                client.shared.update(|state| state.change_tab(&tab, |tab| tab.dialog = None));
            }
            client.detect_refusal();
            client.list_tabs()
        };
        self.shared.reply(self.send(ask), None, progress).map(drop)
    }

    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket> {
        let body = json!({"actions": actions::sources(gestures)});
        vec![self.send_to(Frame::of_tab(&frame.tab), move |client| client.post("/actions", &body))]
    }

    fn answer_dialog(&self, _: &str, answer: Answer, text: Option<&str>) -> Ticket {
        let typed = text
            .filter(|text| !text.is_empty() && answer == Answer::Accept)
            .map(|text| json!({"text": text}));
        self.send(move |client| {
            let refusal = typed.and_then(|typed| client.post("/alert/text", &typed).err());
            if refusal.is_some() {
                client.shared.state().note("the dialog was no prompt, and took no text".to_owned());
            }
            client.post(if answer == Answer::Accept { "/alert/accept" } else { "/alert/dismiss" }, &json!({}))
        })
    }

    fn activate(&self, tab: &str) -> Ticket {
        self.send_to(Frame::of_tab(tab), |_| Ok(Value::Null))
    }

    fn close(&self, tab: &str) -> Ticket {
        self.send_to(Frame::of_tab(tab), Client::close_tab)
    }

    fn screenshot(&self, tab: &str, part: Option<Rect>, progress: &Progress) -> Reply<String> {
        if part.is_some() {
            return Err(webkit_cannot("picture more than the viewport"));
        }
        let ticket = self.send_to(Frame::of_tab(tab), |client| client.get("/screenshot"));
        Ok(text(&self.shared.reply(ticket, Some(tab), progress)?).to_owned())
    }
}
