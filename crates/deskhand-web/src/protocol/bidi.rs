//! Firefox, through WebDriver BiDi.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use deskhand_backend::{HistoryStep, Progress};
use deskhand_base::Rect;
use serde_json::{Value, json};

use super::channel::{Channel, Transport};
use super::{Ability, Frame, Gesture, Protocol, actions, text};
use crate::script;
use crate::state::{Answer, Fault, Reply, SharedState, State, Ticket};

#[rustfmt::skip]
const EVENTS: [&str; 6] = [
    "browsingContext", "log.entryAdded", "script.message", "network.beforeRequestSent", "network.responseCompleted",
    "network.fetchError",
];

pub struct Bidi {
    channel: Channel,
    intercepts: AtomicBool,
}

fn request(method: &str, params: Value) -> Value {
    json!({"method": method, "params": params})
}

impl Bidi {
    pub fn connect(transport: Transport, shared: Arc<SharedState>, progress: &Progress) -> Reply<Arc<Self>> {
        let mut contexts = Contexts::default();
        let channel =
            Channel::open(transport, shared, move |channel, event| take(channel, &mut contexts, event))?;
        let bidi = Self { channel, intercepts: AtomicBool::new(false) };
        let prompts = json!({"default": "ignore", "beforeUnload": "accept"});
        let capabilities = json!({"capabilities": {"alwaysMatch": {"unhandledPromptBehavior": prompts}}});
        bidi.ask(None, "session.new", capabilities, progress)?;
        // Replace the first tab: its address bar keeps the focus, so its page gets no focus or change events.
        let first = bidi.ask(None, "browsingContext.getTree", json!({"maxDepth": 0}), progress)?;
        let tab = bidi.ask(None, "browsingContext.create", json!({"type": "tab"}), progress)?;
        for old in first["contexts"].as_array().into_iter().flatten() {
            bidi.ask(None, "browsingContext.close", json!({"context": old["context"]}), progress)?;
        }
        bidi.ask(None, "session.subscribe", json!({"events": EVENTS}), progress)?;
        bidi.channel.shared.update(|state| state.open_tab(text(&tab["context"])));
        Ok(Arc::new(bidi))
    }

    fn send(&self, method: &str, params: Value) -> Ticket {
        self.channel.send(request(method, params))
    }

    fn ask(&self, tab: Option<&str>, method: &str, params: Value, progress: &Progress) -> Reply<Value> {
        self.channel.shared.reply(self.send(method, params), tab, progress)
    }

    fn run(&self, frame: &Frame, function: &str, arguments: Value, progress: &Progress) -> Reply<Value> {
        let params = json!({
            "functionDeclaration": function, "arguments": arguments, "awaitPromise": true,
            "target": {"context": frame.innermost(), "sandbox": script::WORLD},
        });
        let mut reply = self.ask(Some(&frame.tab), "script.callFunction", params, progress)?;
        match reply.get("exceptionDetails") {
            Some(thrown) => Err(Fault::Gone(text(&thrown["text"]).to_owned())),
            None => Ok(reply["result"].take()),
        }
    }
}

impl Protocol for Bidi {
    /// Firefox delivers input only within the process of the context that it is sent to, and never drops.
    fn has(&self, ability: Ability) -> bool {
        !matches!(ability, Ability::RoutingToFrames | Ability::DragAndDrop)
    }

    fn call(&self, frame: &Frame, arguments: [&str; 2], progress: &Progress) -> Reply<Option<String>> {
        let arguments = arguments.map(|value| json!({"type": "string", "value": value}));
        let mut answer = self.run(frame, script::CALL, json!(arguments), progress)?;
        Ok(serde_json::from_value(answer["value"].take()).ok())
    }

    fn install(&self, frame: &Frame, progress: &Progress) -> Reply<()> {
        let listener = json!([{"type": "channel", "value": {"channel": "changed"}}]);
        self.run(frame, &script::INSTALL, listener, progress).map(drop)
    }

    fn evaluate(
        &self,
        frame: &Frame,
        expression: &str,
        progress: &Progress,
    ) -> Reply<Result<String, String>> {
        let target = json!({"context": frame.innermost()});
        let params =
            json!({"expression": expression, "target": target, "awaitPromise": true, "userActivation": true});
        let reply = self.ask(Some(&frame.tab), "script.evaluate", params, progress)?;
        Ok(match reply.get("exceptionDetails") {
            Some(thrown) => Err(text(&thrown["text"]).to_owned()),
            None => Ok(text(&reply["result"]["value"]).to_owned()),
        })
    }

    fn frame_in(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<String> {
        let function = format!("(id) => ({})(id).contentWindow", script::ELEMENT);
        let window = self.run(frame, &function, json!([{"type": "number", "value": element}]), progress)?;
        let context = window["value"]["context"].as_str().map(str::to_owned);
        context.ok_or_else(|| Fault::Gone("the frame has no document".into()))
    }

    fn set_files(&self, frame: &Frame, element: u32, files: &[String], progress: &Progress) -> Reply<()> {
        let node =
            self.run(frame, script::ELEMENT, json!([{"type": "number", "value": element}]), progress)?;
        let params =
            json!({"context": frame.innermost(), "element": {"sharedId": node["sharedId"]}, "files": files});
        self.ask(Some(&frame.tab), "input.setFiles", params, progress).map(drop)
    }

    fn go(&self, tab: &str, url: &str, progress: &Progress) -> Reply<()> {
        let params = json!({"context": tab, "url": url, "wait": "interactive"});
        self.ask(Some(tab), "browsingContext.navigate", params, progress).map(drop)
    }

    fn traverse(&self, tab: &str, step: HistoryStep, progress: &Progress) -> Reply<bool> {
        let (method, params) = match step {
            HistoryStep::Back => ("browsingContext.traverseHistory", json!({"context": tab, "delta": -1})),
            HistoryStep::Forward => ("browsingContext.traverseHistory", json!({"context": tab, "delta": 1})),
            HistoryStep::Reload => ("browsingContext.reload", json!({"context": tab, "wait": "interactive"})),
        };
        match self.ask(Some(tab), method, params, progress) {
            Err(Fault::Gone(cause)) if cause.starts_with("History entry") => Ok(false),
            other => other.map(|_| true),
        }
    }

    fn open_tab(&self, progress: &Progress) -> Reply<String> {
        let created = self.ask(None, "browsingContext.create", json!({"type": "tab"}), progress)?;
        Ok(text(&created["context"]).to_owned())
    }

    fn resize(&self, tab: &str, (width, height): (u16, u16), progress: &Progress) -> Reply<()> {
        let params = json!({"context": tab, "viewport": {"width": width, "height": height}});
        self.ask(Some(tab), "browsingContext.setViewport", params, progress).map(drop)
    }

    fn cookies(&self, progress: &Progress) -> Reply<Vec<Value>> {
        let listed = self.ask(None, "storage.getCookies", json!({}), progress)?;
        Ok(listed["cookies"].as_array().cloned().unwrap_or_default())
    }

    fn set_cookies(&self, cookies: &[Value], progress: &Progress) -> Reply<()> {
        let set =
            |cookie: &Value| match self.ask(None, "storage.setCookie", json!({"cookie": cookie}), progress) {
                // One that has expired is refused.
                Ok(_) | Err(Fault::Gone(_)) => Ok(()),
                Err(fault) => Err(fault),
            };
        cookies.iter().try_for_each(set)
    }

    fn quit(&self) {
        self.channel.shared.discard(self.send("browser.close", json!({})));
    }

    fn stop_loading(&self, tab: &str) {
        let params = json!({"expression": "stop()", "target": {"context": tab, "sandbox": script::WORLD}, "awaitPromise": false});
        self.channel.shared.discard(self.send("script.evaluate", params));
        self.channel.shared.update(|state| state.change_tab(tab, |tab| tab.loading = None));
    }

    fn intercept(&self, progress: &Progress) -> Reply<()> {
        if !self.intercepts.load(Ordering::Relaxed) {
            self.ask(None, "network.addIntercept", json!({"phases": ["beforeRequestSent"]}), progress)?;
            self.intercepts.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket> {
        let params = json!({"context": frame.innermost(), "actions": actions::sources(gestures)});
        vec![self.send("input.performActions", params)]
    }

    fn answer_dialog(&self, tab: &str, answer: Answer, text: Option<&str>) -> Ticket {
        let mut params = json!({"context": tab, "accept": answer == Answer::Accept});
        if let Some(text) = text {
            params["userText"] = text.into();
        }
        self.send("browsingContext.handleUserPrompt", params)
    }

    fn activate(&self, tab: &str) -> Ticket {
        self.send("browsingContext.activate", json!({"context": tab}))
    }

    fn close(&self, tab: &str) -> Ticket {
        self.send("browsingContext.close", json!({"context": tab}))
    }

    fn screenshot(&self, tab: &str, part: Option<Rect>, progress: &Progress) -> Reply<String> {
        let mut params = json!({"context": tab});
        if let Some(Rect { x, y, width, height }) = part {
            params["clip"] = json!({"type": "box", "x": x, "y": y, "width": width, "height": height});
            params["origin"] = "document".into();
        }
        let reply = self.ask(Some(tab), "browsingContext.captureScreenshot", params, progress)?;
        Ok(text(&reply["data"]).to_owned())
    }
}

#[derive(Default)]
struct Contexts {
    /// The tab of each frame.
    tabs: HashMap<String, String>,
    /// The navigation that loaded each context's current page.
    navigations: HashMap<String, String>,
}

fn take(channel: &Channel, Contexts { tabs, navigations }: &mut Contexts, event: &Value) {
    let (method, params) = (text(&event["method"]), &event["params"]);
    let context = params["context"].as_str().unwrap_or(text(&params["source"]["context"]));
    if let ("browsingContext.contextCreated", Some(parent)) = (method, params["parent"].as_str()) {
        tabs.insert(context.to_owned(), tabs.get(parent).map_or(parent, String::as_str).to_owned());
    }
    let tab = tabs.get(context).map_or(context, String::as_str);
    note_download(&channel.shared, method, params);
    channel.shared.update(|state| note(state, method, params, tab));
    if method == "browsingContext.navigationCommitted" && tab == context {
        // BiDi has no crash event. After a crash, the page is replaced without a new navigation.
        let (url, navigation) = (text(&params["url"]), text(&params["navigation"]));
        let is_replaced = url == "about:blank" && navigations.get(tab).is_some_and(|last| last == navigation);
        if is_replaced || url.starts_with("about:tabcrashed") {
            channel.shared.update(|state| state.change_tab(tab, |tab| tab.has_crashed = true));
        } else if url != "about:blank" {
            navigations.insert(tab.to_owned(), navigation.to_owned());
        }
    }
    if method == "network.beforeRequestSent" && params["isBlocked"] == true {
        let asked = &params["request"];
        let is_document = !params["navigation"].is_null()
            || matches!(text(&asked["destination"]), "document" | "iframe" | "frame");
        let is_admitted =
            !is_document || channel.shared.update(|state| state.admits(text(&asked["url"]), tab == context));
        // No event reports the end of a navigation that is answered here.
        if !is_admitted && tab == context {
            channel.shared.update(|state| state.change_tab(tab, |tab| tab.loading = None));
        }
        // A 204 response leaves the page as it was, whereas a failed request would show an error page.
        let mut answer = json!({"request": asked["request"]});
        if !is_admitted {
            (answer["statusCode"], answer["body"]) = (204.into(), json!({"type": "string", "value": ""}));
        }
        let method = if is_admitted { "network.continueRequest" } else { "network.provideResponse" };
        channel.shared.discard(channel.send(request(method, answer)));
    }
    if method == "browsingContext.contextDestroyed" {
        tabs.remove(context);
        navigations.remove(context);
    }
    if method.starts_with("browsingContext.") || method == "script.message" {
        channel.shared.announce();
    }
}

fn note_download(shared: &Arc<SharedState>, method: &str, params: &Value) {
    // A download has no id, and one started by a link's `download` attribute has no navigation id either.
    let id = || format!("{} {}", params["navigation"], params["url"]);
    match (method, params["filepath"].as_str()) {
        ("browsingContext.downloadWillBegin", _) => {
            shared.update(|state| state.begin_download(&id(), text(&params["suggestedFilename"])));
        }
        ("browsingContext.downloadEnd", Some(file)) => shared.finish_download(&id(), file.into()),
        ("browsingContext.downloadEnd", None) => shared.update(|state| state.fail_download(&id())),
        _ => {}
    }
}

fn note(state: &mut State, method: &str, params: &Value, tab: &str) {
    let is_top = params["context"] == tab;
    let (request, url) = (text(&params["request"]["request"]), text(&params["request"]["url"]));
    let has_loaded = |state: &mut State| state.change_tab(tab, |tab| tab.loading = None);
    match method.strip_prefix("browsingContext.").unwrap_or(method) {
        "contextCreated" if is_top => state.open_tab(tab),
        "contextDestroyed" if is_top => state.close_tab(tab),
        "navigationStarted" if is_top => state.change_tab(tab, |tab| tab.loading = Some(Instant::now())),
        "load" | "fragmentNavigated" | "navigationFailed" | "navigationAborted" | "downloadWillBegin"
            if is_top =>
        {
            has_loaded(state)
        }
        "userPromptOpened" if params["type"] != "beforeunload" => {
            let [kind, message, default] = ["type", "message", "defaultValue"].map(|key| text(&params[key]));
            state.open_dialog(tab, kind, message, default);
        }
        "userPromptClosed" => state.change_tab(tab, |tab| tab.dialog = None),
        "log.entryAdded" => state.log_console(tab, text(&params["level"]), text(&params["text"])),
        "network.beforeRequestSent" => {
            state.log_request(tab, request, text(&params["request"]["method"]), url)
        }
        "network.responseCompleted" => {
            let status = params["response"]["status"].as_u64();
            state.log_response(tab, request, status);
            if matches!(status, Some(204 | 205)) && is_top && !params["navigation"].is_null() {
                has_loaded(state);
            }
        }
        "network.fetchError" => {
            let cause = text(&params["errorText"]);
            let is_cancelled = cause == "NS_BINDING_ABORTED";
            state.log_failure(tab, request, cause, is_cancelled);
            if !is_cancelled && is_top && !params["navigation"].is_null() {
                has_loaded(state);
            }
        }
        _ => {}
    }
}
