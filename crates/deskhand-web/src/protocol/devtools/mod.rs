//! Chromium, Chrome and Edge, through the DevTools protocol.

mod events;
mod input;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use deskhand_backend::Progress;
use deskhand_os::lock;
use serde_json::{Value, json};

use super::channel::{Channel, Transport};
use super::{Frame, Gesture, Protocol, text};
use crate::script;
use crate::state::{Answer, Fault, Reply, SharedState, State, Ticket};

/// The function through which a page's script announces a change.
const BINDING: &str = "__deskhandChanged";

pub struct DevTools {
    channel: Channel,
    targets: Arc<Mutex<Targets>>,
}

/// A target is a tab, or a frame that has a process of its own. Its id is that of its frame.
#[derive(Default)]
struct Targets {
    /// The session of each target.
    sessions: HashMap<String, String>,
    /// The tab of each session.
    tabs: HashMap<String, String>,
    /// The execution context of the scripts in each frame.
    worlds: HashMap<String, u64>,
    held: input::Held,
}

fn request(session: Option<&str>, method: &str, params: Value) -> Value {
    let mut request = json!({"method": method, "params": params});
    if let Some(session) = session {
        request["sessionId"] = session.into();
    }
    request
}

fn auto_attach() -> Value {
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})
}

impl DevTools {
    pub fn connect(transport: Transport, shared: Arc<SharedState>, progress: &Progress) -> Reply<Arc<Self>> {
        let targets = Arc::<Mutex<Targets>>::default();
        let known = targets.clone();
        let channel = Channel::open(transport, shared, move |channel, event| {
            events::take(channel, &mut lock(&known), event)
        })?;
        let attaching = channel.send(request(None, "Target.setAutoAttach", auto_attach()));
        channel.shared.reply(attaching, None, progress)?;
        let downloads = channel.shared.state().downloads.incoming.clone();
        // "allowAndName" names each file by its id. With "allow", a download replaces an earlier one of the same name.
        let behavior = json!({"behavior": "allowAndName", "downloadPath": downloads.to_string_lossy(), "eventsEnabled": true});
        channel.shared.discard(channel.send(request(None, "Browser.setDownloadBehavior", behavior)));
        let devtools = Self { channel, targets };
        // Wait for a reply: Chromium crashes a tab that navigates before it has processed its setup commands.
        let first = |state: &mut State| Some(Frame::of_tab(&state.tabs.first()?.id));
        if let Some(frame) = devtools.channel.shared.wait(None, progress.remaining(), progress, first)? {
            devtools.ask(&frame, "Page.getFrameTree", json!({}), progress)?;
        }
        Ok(Arc::new(devtools))
    }

    /// Sends to the innermost target that holds the frame.
    fn send(&self, frame: &Frame, method: &str, params: Value) -> Ticket {
        let targets = lock(&self.targets);
        let session = frame.path.iter().rev().chain([&frame.tab]).find_map(|id| targets.sessions.get(id));
        self.channel.send(request(Some(session.map_or("closed", String::as_str)), method, params))
    }

    fn ask(&self, frame: &Frame, method: &str, params: Value, progress: &Progress) -> Reply<Value> {
        self.channel.shared.reply(self.send(frame, method, params), Some(&frame.tab), progress)
    }

    /// Returns null if the frame has no isolated world for the scripts yet.
    fn run(&self, frame: &Frame, function: &str, arguments: &[Value], progress: &Progress) -> Reply<Value> {
        let world = lock(&self.targets).worlds.get(frame.innermost()).copied();
        let Some(world) = world else { return Ok(Value::Null) };
        let arguments: Vec<_> = arguments.iter().map(|value| json!({"value": value})).collect();
        let params = json!({
            "functionDeclaration": function, "arguments": arguments, "executionContextId": world, "awaitPromise": true,
        });
        let mut reply = self.ask(frame, "Runtime.callFunctionOn", params, progress).inspect_err(|fault| {
            if matches!(fault, Fault::Gone(_)) {
                lock(&self.targets).worlds.remove(frame.innermost());
            }
        })?;
        match reply.get("exceptionDetails") {
            Some(thrown) => Err(Fault::Gone(text(&thrown["exception"]["description"]).to_owned())),
            None => Ok(reply["result"].take()),
        }
    }

    fn object(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<Value> {
        match self.run(frame, script::ELEMENT, &[element.into()], progress)? {
            Value::Null => Err(Fault::Gone("the document was replaced".into())),
            mut object => Ok(object["objectId"].take()),
        }
    }
}

impl Protocol for DevTools {
    fn call(&self, frame: &Frame, arguments: [&str; 2], progress: &Progress) -> Reply<Option<String>> {
        let mut answer = self.run(frame, script::CALL, &arguments.map(Value::from), progress)?;
        Ok(answer.get_mut("value").and_then(|value| serde_json::from_value(value.take()).ok()))
    }

    fn install(&self, frame: &Frame, progress: &Progress) -> Reply<()> {
        let params = json!({"frameId": frame.innermost(), "worldName": script::WORLD});
        let world =
            self.ask(frame, "Page.createIsolatedWorld", params, progress)?["executionContextId"].as_u64();
        lock(&self.targets).worlds.extend(world.map(|world| (frame.innermost().to_owned(), world)));
        let install = format!("() => ({})(() => globalThis.{BINDING}?.(''))", *script::INSTALL);
        self.run(frame, &install, &[], progress).map(drop)
    }

    fn frame_in(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<String> {
        let params = json!({"objectId": self.object(frame, element, progress)?});
        let described = self.ask(frame, "DOM.describeNode", params, progress)?;
        let id = described["node"]["frameId"].as_str().map(str::to_owned);
        id.ok_or_else(|| Fault::Gone("the frame has no document".into()))
    }

    fn set_files(&self, frame: &Frame, element: u32, files: &[String], progress: &Progress) -> Reply<()> {
        let params = json!({"objectId": self.object(frame, element, progress)?, "files": files});
        self.ask(frame, "DOM.setFileInputFiles", params, progress).map(drop)
    }

    fn go(&self, tab: &str, url: &str, progress: &Progress) -> Reply<()> {
        let began = Instant::now();
        let reply = self.ask(&Frame::of_tab(tab), "Page.navigate", json!({"url": url}), progress)?;
        if reply["isDownload"] == true {
            // It is announced only after this reply.
            let is_announced = |state: &mut State| state.downloads.began_since(began).then_some(());
            self.channel.shared.wait(Some(tab), progress.remaining(), progress, is_announced)?;
        }
        match text(&reply["errorText"]) {
            "" => Ok(()),
            cause => Err(Fault::Gone(cause.to_owned())),
        }
    }

    fn stop_loading(&self, tab: &str) {
        self.channel.shared.discard(self.send(&Frame::of_tab(tab), "Page.stopLoading", json!({})));
    }

    fn intercept(&self, progress: &Progress) -> Reply<()> {
        let enable = request(None, "Fetch.enable", json!({"patterns": [{"resourceType": "Document"}]}));
        self.channel.shared.reply(self.channel.send(enable), None, progress).map(drop)
    }

    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket> {
        let tab = Frame::of_tab(&frame.tab);
        let requests: Vec<_> =
            gestures.iter().flat_map(|gesture| lock(&self.targets).held.requests(*gesture)).collect();
        requests.into_iter().map(|(method, params)| self.send(&tab, method, params)).collect()
    }

    fn answer_dialog(&self, tab: &str, answer: Answer, text: Option<&str>) -> Ticket {
        let params = json!({"accept": answer == Answer::Accept, "promptText": text.unwrap_or_default()});
        self.send(&Frame::of_tab(tab), "Page.handleJavaScriptDialog", params)
    }

    fn activate(&self, tab: &str) -> Ticket {
        self.channel.send(request(None, "Target.activateTarget", json!({"targetId": tab})))
    }

    fn close(&self, tab: &str) -> Ticket {
        self.channel.send(request(None, "Target.closeTarget", json!({"targetId": tab})))
    }

    fn screenshot(&self, tab: &str, progress: &Progress) -> Reply<String> {
        let params = json!({"format": "png", "optimizeForSpeed": true});
        Ok(text(&self.ask(&Frame::of_tab(tab), "Page.captureScreenshot", params, progress)?["data"])
            .to_owned())
    }
}
