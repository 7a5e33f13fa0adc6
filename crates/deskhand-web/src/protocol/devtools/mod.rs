//! Chromium, Chrome and Edge, through the DevTools protocol.

mod events;
mod input;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use deskhand_backend::{HistoryStep, Progress};
use deskhand_base::Rect;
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
    /// The execution context of the page's own scripts in each frame.
    main_worlds: HashMap<String, u64>,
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
        let devtools = Self { channel, targets };
        // The user's downloads go where they always do.
        if devtools.channel.shared.state().is_connected {
            devtools.ask_browser("Target.setDiscoverTargets", json!({"discover": true}), progress)?;
            return Ok(Arc::new(devtools));
        }
        let downloads = devtools.channel.shared.state().downloads.incoming.clone();
        // "allowAndName" names each file by its id. With "allow", a download replaces an earlier one of the same name.
        let behavior = json!({"behavior": "allowAndName", "downloadPath": downloads.to_string_lossy(), "eventsEnabled": true});
        devtools.channel.shared.discard(devtools.channel.send(request(
            None,
            "Browser.setDownloadBehavior",
            behavior,
        )));
        // Wait for a reply: Chromium crashes a tab that navigates before it has processed its setup commands.
        let first = |state: &mut State| Some(Frame::of_tab(&state.tabs.first()?.id));
        if let Some(frame) = devtools.channel.shared.wait(None, progress.remaining(), progress, first)? {
            devtools.ask(&frame, "Page.getFrameTree", json!({}), progress)?;
        }
        Ok(Arc::new(devtools))
    }

    /// The browser's own process, as its machine numbers it.
    pub fn pid(&self, progress: &Progress) -> Option<u32> {
        let listed = self.ask_browser("SystemInfo.getProcessInfo", json!({}), progress).ok()?;
        let own = listed["processInfo"].as_array()?.iter().find(|process| process["type"] == "browser")?;
        own["id"].as_u64()?.try_into().ok()
    }

    fn ask_browser(&self, method: &str, params: Value, progress: &Progress) -> Reply<Value> {
        self.channel.shared.reply(self.channel.send(request(None, method, params)), None, progress)
    }

    /// Sends to a tab, and ignores the reply.
    fn tell(&self, tab: &str, method: &str, params: Value) {
        self.channel.shared.discard(self.send(&Frame::of_tab(tab), method, params));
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

    fn evaluate(
        &self,
        frame: &Frame,
        expression: &str,
        progress: &Progress,
    ) -> Reply<Result<String, String>> {
        let mut params = json!({"expression": expression, "awaitPromise": true, "userGesture": true});
        if !frame.path.is_empty() {
            let world = lock(&self.targets).main_worlds.get(frame.innermost()).copied();
            params["contextId"] =
                world.ok_or_else(|| Fault::Gone("the frame runs no scripts".into()))?.into();
        }
        let reply = self.ask(frame, "Runtime.evaluate", params, progress)?;
        Ok(match reply.get("exceptionDetails") {
            Some(thrown) => Err(text(&thrown["exception"]["description"]).to_owned()),
            None => Ok(text(&reply["result"]["value"]).to_owned()),
        })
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

    fn traverse(&self, tab: &str, step: HistoryStep, progress: &Progress) -> Reply<bool> {
        let frame = &Frame::of_tab(tab);
        let distance = match step {
            HistoryStep::Reload => return self.ask(frame, "Page.reload", json!({}), progress).map(|_| true),
            HistoryStep::Back => -1,
            HistoryStep::Forward => 1,
        };
        let history = self.ask(frame, "Page.getNavigationHistory", json!({}), progress)?;
        let place = history["currentIndex"].as_u64().and_then(|current| current.checked_add_signed(distance));
        let Some(entry) = place.and_then(|place| history["entries"].get(place as usize)) else {
            return Ok(false);
        };
        self.ask(frame, "Page.navigateToHistoryEntry", json!({"entryId": entry["id"]}), progress)
            .map(|_| true)
    }

    fn open_tab(&self, progress: &Progress) -> Reply<String> {
        let created = self.ask_browser("Target.createTarget", json!({"url": "about:blank"}), progress)?;
        let tab = text(&created["targetId"]);
        self.channel.shared.wait(None, progress.remaining(), progress, |state| state.tab(tab).map(drop))?;
        self.ask(&Frame::of_tab(tab), "Page.getFrameTree", json!({}), progress)?;
        self.take_over(tab);
        Ok(tab.to_owned())
    }

    fn resize(&self, tab: &str, (width, height): (u16, u16), progress: &Progress) -> Reply<()> {
        let params = json!({"width": width, "height": height, "deviceScaleFactor": 0, "mobile": false});
        self.ask(&Frame::of_tab(tab), "Emulation.setDeviceMetricsOverride", params, progress).map(drop)
    }

    /// A page whose window is in the background would get no focus events and no animation frames.
    fn take_over(&self, tab: &str) {
        self.tell(tab, "Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
    }

    fn cookies(&self, progress: &Progress) -> Reply<Vec<Value>> {
        let listed = self.ask_browser("Storage.getCookies", json!({}), progress)?;
        Ok(listed["cookies"].as_array().cloned().unwrap_or_default())
    }

    fn set_cookies(&self, cookies: &[Value], progress: &Progress) -> Reply<()> {
        self.ask_browser("Storage.setCookies", json!({"cookies": cookies}), progress).map(drop)
    }

    fn quit(&self) {
        self.channel.shared.discard(self.channel.send(request(None, "Browser.close", json!({}))));
    }

    fn stop_loading(&self, tab: &str) {
        self.tell(tab, "Page.stopLoading", json!({}));
    }

    fn intercept(&self, progress: &Progress) -> Reply<()> {
        self.ask_browser("Fetch.enable", json!({"patterns": [{"resourceType": "Document"}]}), progress)
            .map(drop)
    }

    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket> {
        // Drags are intercepted only while a button is held, or a person's own drags would never start.
        let intercept =
            |enabled: bool| self.tell(&frame.tab, "Input.setInterceptDrags", json!({"enabled": enabled}));
        if let [Gesture::Press(..)] = gestures {
            intercept(true);
        }
        let tab = Frame::of_tab(&frame.tab);
        let requests: Vec<_> =
            gestures.iter().flat_map(|gesture| lock(&self.targets).held.requests(*gesture)).collect();
        let tickets = requests.into_iter().map(|(method, params)| self.send(&tab, method, params)).collect();
        if let [Gesture::Release(..)] = gestures {
            intercept(false);
        }
        tickets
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

    fn screenshot(&self, tab: &str, part: Option<Rect>, progress: &Progress) -> Reply<String> {
        let mut params = json!({"format": "png", "optimizeForSpeed": true});
        if let Some(Rect { x, y, width, height }) = part {
            params["clip"] = json!({"x": x, "y": y, "width": width, "height": height, "scale": 1});
            params["captureBeyondViewport"] = true.into();
        }
        Ok(text(&self.ask(&Frame::of_tab(tab), "Page.captureScreenshot", params, progress)?["data"])
            .to_owned())
    }
}
