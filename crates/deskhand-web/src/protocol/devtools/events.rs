//! Handles Chromium's events.

use std::time::Instant;

use serde_json::{Value, json};

use super::{BINDING, Targets, auto_attach, request};
use crate::protocol::channel::Channel;
use crate::protocol::text;
use crate::script;
use crate::state::State;

/// The id of a placeholder request, pending from when a page asks for a navigation or tab until the browser begins it.
const ASKED_FOR: &str = "asked for";

pub(super) fn take(channel: &Channel, targets: &mut Targets, event: &Value) {
    let (method, params, session) = (text(&event["method"]), &event["params"], event["sessionId"].as_str());
    let tab = session.and_then(|session| targets.tabs.get(session)).cloned().unwrap_or_default();
    let send = |method, params| channel.shared.discard(channel.send(request(session, method, params)));
    match method {
        "Target.attachedToTarget" => attach(channel, targets, params, tab),
        "Target.detachedFromTarget" => {
            let (session, target) = (text(&params["sessionId"]), text(&params["targetId"]));
            targets.tabs.remove(session);
            targets.sessions.retain(|_, known| known != session);
            targets.worlds.remove(target);
            channel.shared.update(|state| state.close_tab(target));
        }
        "Page.frameNavigated" => drop(targets.worlds.remove(text(&params["frame"]["id"]))),
        "Page.frameDetached" => drop(targets.worlds.remove(text(&params["frameId"]))),
        "Input.dragIntercepted" => targets.held.begin_drag(params["data"].clone()),
        "Page.javascriptDialogOpening" if params["type"] == "beforeunload" => {
            send("Page.handleJavaScriptDialog", json!({"accept": true}));
        }
        "Browser.downloadProgress" if params["state"] == "completed" => {
            let id = text(&params["guid"]);
            let file = channel.shared.state().downloads.incoming.join(id);
            channel.shared.finish_download(id, file);
        }
        "Fetch.requestPaused" => {
            let is_admitted = channel.shared.update(|state| {
                let is_tab = state.tab(text(&params["frameId"])).is_some();
                state.admits(text(&params["request"]["url"]), is_tab)
            });
            let id = &params["requestId"];
            match is_admitted {
                true => send("Fetch.continueRequest", json!({"requestId": id})),
                // Unlike other error reasons, "Aborted" leaves the page as it was.
                false => send("Fetch.failRequest", json!({"requestId": id, "errorReason": "Aborted"})),
            }
        }
        _ => {
            let is_tab_session = targets.sessions.get(&tab).map(String::as_str) == session;
            channel.shared.update(|state| note(state, method, params, &tab, is_tab_session));
        }
    }
    let is_background = method.starts_with("Network.") || method.starts_with("Runtime.");
    if !is_background || method == "Runtime.bindingCalled" {
        channel.shared.announce();
    }
}

/// A new target waits to run until it has been set up, so none of its events is missed.
fn attach(channel: &Channel, targets: &mut Targets, params: &Value, outer_tab: String) {
    let (session, info) = (text(&params["sessionId"]), &params["targetInfo"]);
    let send = |method, params| channel.shared.discard(channel.send(request(Some(session), method, params)));
    let (id, is_tab) = (text(&info["targetId"]), info["type"] == "page");
    if is_tab || info["type"] == "iframe" {
        targets.sessions.insert(id.to_owned(), session.to_owned());
        targets.tabs.insert(session.to_owned(), if is_tab { id.to_owned() } else { outer_tab });
        targets.worlds.remove(id);
        for domain in ["Page.enable", "Runtime.enable", "Inspector.enable", "Network.enable"] {
            send(domain, json!({}));
        }
        send("Runtime.addBinding", json!({"name": BINDING, "executionContextName": script::WORLD}));
        send("Target.setAutoAttach", auto_attach());
    }
    if is_tab {
        send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        send("Input.setInterceptDrags", json!({"enabled": true}));
    }
    send("Runtime.runIfWaitingForDebugger", json!({}));
    if is_tab {
        channel.shared.update(|state| {
            state.end_request(ASKED_FOR);
            state.open_tab(id);
        });
    }
}

fn note(state: &mut State, method: &str, params: &Value, tab: &str, is_tab_session: bool) {
    let (is_top, request) = (params["frameId"] == tab, text(&params["requestId"]));
    match method {
        "Page.frameRequestedNavigation" | "Page.windowOpen" => state.begin_request(tab, ASKED_FOR, ""),
        "Page.frameStartedLoading" => {
            state.end_request(ASKED_FOR);
            state.change_tab(tab, |tab| tab.loading = is_top.then(Instant::now).or(tab.loading));
        }
        "Page.frameStoppedLoading" if is_top => state.change_tab(tab, |tab| tab.loading = None),
        "Page.navigatedWithinDocument" => drop(state.end_request(ASKED_FOR)),
        "Page.javascriptDialogOpening" => {
            let [kind, message, default] = ["type", "message", "defaultPrompt"].map(|key| text(&params[key]));
            state.open_dialog(tab, kind, message, default);
        }
        "Browser.downloadWillBegin" => {
            state.begin_download(text(&params["guid"]), text(&params["suggestedFilename"]))
        }
        "Browser.downloadProgress" if params["state"] == "canceled" => {
            state.fail_download(text(&params["guid"]))
        }
        "Page.javascriptDialogClosed" => state.change_tab(tab, |tab| tab.dialog = None),
        "Inspector.targetCrashed" if is_tab_session => state.change_tab(tab, |tab| tab.has_crashed = true),
        "Runtime.consoleAPICalled" if params["type"] == "error" => {
            let words = params["args"].as_array().into_iter().flatten().map(console_text);
            state.note_console_error(&words.collect::<Vec<_>>().join(" "));
        }
        "Runtime.exceptionThrown" => {
            state.note_console_error(&console_text(&params["exceptionDetails"]["exception"]))
        }
        "Network.requestWillBeSent" => state.begin_request(tab, request, text(&params["request"]["url"])),
        "Network.responseReceived" => {
            if let Some(status) = params["response"]["status"].as_u64().filter(|status| *status >= 400) {
                state.note_failed_request(text(&params["response"]["url"]), &format!("status {status}"));
            }
            // End the request now: a response whose body the page never reads never finishes.
            state.end_request(request);
        }
        "Network.loadingFinished" => drop(state.end_request(request)),
        "Network.loadingFailed" => {
            if let Some(url) = state.end_request(request).filter(|_| params["canceled"] != true) {
                state.note_failed_request(&url, text(&params["errorText"]));
            }
        }
        _ => {}
    }
}

/// A value as the console would print it, without a stack.
fn console_text(object: &Value) -> String {
    let described = object["description"].as_str().and_then(|description| description.lines().next());
    object["value"].as_str().or(described).map_or_else(|| object["value"].to_string(), str::to_owned)
}
