//! Firefox, through WebDriver BiDi.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use deskhand_backend::Progress;
use serde_json::{Value, json};

use super::channel::{Channel, Ends};
use super::{Ability, Frame, Gesture, Protocol, actions, text};
use crate::dialog::Answer;
use crate::hub::{Fault, Hub, Reply, State, Ticket};
use crate::script;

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
    pub fn connect(ends: Ends, hub: Arc<Hub>, progress: &Progress) -> Reply<Arc<Self>> {
        let mut contexts = Contexts::default();
        let channel = Channel::open(ends, hub, move |channel, event| take(channel, &mut contexts, event))?;
        let bidi = Self { channel, intercepts: AtomicBool::new(false) };
        let prompts = json!({"default": "ignore", "beforeUnload": "accept"});
        let capabilities = json!({"capabilities": {"alwaysMatch": {"unhandledPromptBehavior": prompts}}});
        bidi.ask(None, "session.new", capabilities, progress)?;
        // In the first tab the address bar keeps the focus, and a page then gets no focus or change events.
        let first = bidi.ask(None, "browsingContext.getTree", json!({"maxDepth": 0}), progress)?;
        let tab = bidi.ask(None, "browsingContext.create", json!({"type": "tab"}), progress)?;
        for old in first["contexts"].as_array().into_iter().flatten() {
            bidi.ask(None, "browsingContext.close", json!({"context": old["context"]}), progress)?;
        }
        bidi.ask(None, "session.subscribe", json!({"events": EVENTS}), progress)?;
        bidi.channel.hub.update(|state| state.open_tab(text(&tab["context"])));
        Ok(Arc::new(bidi))
    }

    fn send(&self, method: &str, params: Value) -> Ticket {
        self.channel.send(request(method, params))
    }

    fn ask(&self, tab: Option<&str>, method: &str, params: Value, progress: &Progress) -> Reply<Value> {
        self.channel.hub.reply(self.send(method, params), tab, progress)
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
    /// Input stays in the process of the context that it is sent to.
    fn has(&self, ability: Ability) -> bool {
        ability != Ability::RoutingToFrames
    }

    fn call(
        &self,
        frame: &Frame,
        method: &str,
        argument: &str,
        progress: &Progress,
    ) -> Reply<Option<String>> {
        let arguments = [method, argument].map(|value| json!({"type": "string", "value": value}));
        Ok(serde_json::from_value(self.run(frame, script::CALL, json!(arguments), progress)?["value"].take())
            .ok())
    }

    fn install(&self, frame: &Frame, progress: &Progress) -> Reply<()> {
        let listener = json!([{"type": "channel", "value": {"channel": "changed"}}]);
        self.run(frame, &script::INSTALL, listener, progress).map(drop)
    }

    fn frame_in(&self, frame: &Frame, element: u32, progress: &Progress) -> Reply<String> {
        let function = format!("(id) => ({})(id).contentWindow", script::ELEMENT);
        let window = self.run(frame, &function, json!([{"type": "number", "value": element}]), progress)?;
        let context = window["value"]["context"].as_str().map(str::to_owned);
        context.ok_or_else(|| Fault::Gone("the frame has no document".to_owned()))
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

    fn stop_loading(&self, tab: &str) {
        let params = json!({"expression": "stop()", "target": {"context": tab, "sandbox": script::WORLD}, "awaitPromise": false});
        self.channel.hub.discard(self.send("script.evaluate", params));
        self.channel.hub.update(|state| state.change_tab(tab, |tab| tab.loading = None));
    }

    fn intercept(&self, progress: &Progress) -> Reply<()> {
        if !self.intercepts.load(Ordering::Relaxed) {
            self.ask(None, "network.addIntercept", json!({"phases": ["beforeRequestSent"]}), progress)?;
            self.intercepts.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    fn send_input(&self, frame: &Frame, gestures: &[Gesture]) -> Vec<Ticket> {
        vec![self.send(
            "input.performActions",
            json!({"context": frame.innermost(), "actions": actions::sources(gestures)}),
        )]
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

    fn screenshot(&self, tab: &str, progress: &Progress) -> Reply<String> {
        let reply =
            self.ask(Some(tab), "browsingContext.captureScreenshot", json!({"context": tab}), progress)?;
        Ok(text(&reply["data"]).to_owned())
    }
}

#[derive(Default)]
struct Contexts {
    /// The tab of each frame.
    tabs: HashMap<String, String>,
    /// The navigation that brought each context its page.
    navigations: HashMap<String, String>,
}

fn take(channel: &Channel, Contexts { tabs, navigations }: &mut Contexts, event: &Value) {
    let (method, params) = (text(&event["method"]), &event["params"]);
    let context = text(&params["context"]);
    if let ("browsingContext.contextCreated", Some(parent)) = (method, params["parent"].as_str()) {
        tabs.insert(context.to_owned(), tabs.get(parent).map_or(parent, String::as_str).to_owned());
    }
    let tab = tabs.get(context).map_or(context, String::as_str);
    note_download(&channel.hub, method, params);
    channel.hub.update(|state| note(state, method, params, tab));
    if method == "browsingContext.navigationCommitted" && tab == context {
        // A crash has no event. It shows as a page that is replaced with no new navigation.
        let (url, navigation) = (text(&params["url"]), text(&params["navigation"]));
        let is_replaced = url == "about:blank" && navigations.get(tab).is_some_and(|last| last == navigation);
        if is_replaced || url.starts_with("about:tabcrashed") {
            channel.hub.update(|state| state.change_tab(tab, |tab| tab.has_crashed = true));
        } else if url != "about:blank" {
            navigations.insert(tab.to_owned(), navigation.to_owned());
        }
    }
    if method == "network.beforeRequestSent" && params["isBlocked"] == true {
        let asked = &params["request"];
        let is_document = !params["navigation"].is_null()
            || matches!(text(&asked["destination"]), "document" | "iframe" | "frame");
        let is_admitted =
            !is_document || channel.hub.update(|state| state.admits(text(&asked["url"]), tab == context));
        // Nothing announces the end of a navigation that is answered from here.
        if !is_admitted && tab == context {
            channel.hub.update(|state| state.change_tab(tab, |tab| tab.loading = None));
        }
        // An empty answer leaves the page as it was, where a failure would show an error.
        let answer = match is_admitted {
            true => request("network.continueRequest", json!({"request": asked["request"]})),
            false => request(
                "network.provideResponse",
                json!({"request": asked["request"], "statusCode": 204, "body": {"type": "string", "value": ""}}),
            ),
        };
        channel.hub.discard(channel.send(answer));
    }
    if method == "browsingContext.contextDestroyed" {
        tabs.remove(context);
        navigations.remove(context);
    }
    if method.starts_with("browsingContext.") || method == "script.message" {
        channel.hub.announce();
    }
}

fn note_download(hub: &Arc<Hub>, method: &str, params: &Value) {
    // A download has no id, and one that a link's attribute asks for has no navigation either.
    let id = || format!("{} {}", params["navigation"], params["url"]);
    match (method, params["filepath"].as_str()) {
        ("browsingContext.downloadWillBegin", _) => {
            hub.update(|state| state.begin_download(&id(), text(&params["suggestedFilename"])));
        }
        ("browsingContext.downloadEnd", Some(file)) => hub.finish_download(&id(), file.into()),
        ("browsingContext.downloadEnd", None) => hub.update(|state| state.fail_download(&id())),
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
            state.open_dialog(
                tab,
                text(&params["type"]),
                text(&params["message"]),
                text(&params["defaultValue"]),
            );
        }
        "userPromptClosed" => state.change_tab(tab, |tab| tab.dialog = None),
        "log.entryAdded" if params["level"] == "error" => state.note_console_error(text(&params["text"])),
        "network.beforeRequestSent" => state.begin_request(tab, request, url),
        "network.responseCompleted" => {
            state.end_request(request);
            match params["response"]["status"].as_u64() {
                Some(status @ 400..) => state.note_failed_request(url, &format!("status {status}")),
                Some(204 | 205) if is_top && !params["navigation"].is_null() => has_loaded(state),
                _ => {}
            }
        }
        "network.fetchError" => {
            state.end_request(request);
            let cause = text(&params["errorText"]);
            if cause != "NS_BINDING_ABORTED" {
                state.note_failed_request(url, cause);
                if is_top && !params["navigation"].is_null() {
                    has_loaded(state);
                }
            }
        }
        _ => {}
    }
}
