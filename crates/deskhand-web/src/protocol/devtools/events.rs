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
    // A tab of the user's may hold unsaved work, so nothing answers for the user there.
    let is_users = || channel.shared.state().tab(&tab).is_some_and(|tab| tab.is_users);
    match method {
        "Target.attachedToTarget" => attach(channel, targets, params, tab),
        "Target.detachedFromTarget" => {
            let (session, target) = (text(&params["sessionId"]), text(&params["targetId"]));
            targets.tabs.remove(session);
            targets.sessions.retain(|_, known| known != session);
            targets.worlds.remove(target);
            channel.shared.update(|state| state.close_tab(target));
        }
        "Page.frameNavigated" => {
            let (frame, url) = (text(&params["frame"]["id"]), text(&params["frame"]["url"]));
            targets.worlds.remove(frame);
            channel.shared.update(|state| state.change_tab(frame, |tab| url.clone_into(&mut tab.url)));
        }
        "Page.frameDetached" => {
            targets.worlds.remove(text(&params["frameId"]));
            targets.main_worlds.remove(text(&params["frameId"]));
        }
        "Runtime.executionContextCreated" if params["context"]["auxData"]["isDefault"] == true => {
            let (frame, world) =
                (text(&params["context"]["auxData"]["frameId"]), params["context"]["id"].as_u64());
            targets.main_worlds.extend(world.map(|world| (frame.to_owned(), world)));
        }
        "Target.targetInfoChanged" => channel.shared.update(|state| note_title(state, &params["targetInfo"])),
        "Input.dragIntercepted" => targets.held.begin_drag(params["data"].clone()),
        "Page.javascriptDialogOpening" if params["type"] == "beforeunload" && !is_users() => {
            send("Page.handleJavaScriptDialog", json!({"accept": true}));
        }
        "Browser.downloadProgress" if params["state"] == "completed" => {
            let id = text(&params["guid"]);
            let file = channel.shared.state().downloads.incoming.join(id);
            channel.shared.finish_download(id, file);
        }
        "Fetch.requestPaused" => {
            let is_admitted = channel.shared.update(|state| {
                let (frame, url) = (text(&params["frameId"]), text(&params["request"]["url"]));
                let is_tab = state.tab(frame).is_some();
                !state.is_guarded(frame) || state.admits(url, is_tab)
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
    let is_browsers_own =
        ["devtools://", "chrome-extension://"].iter().any(|it| text(&info["url"]).starts_with(it));
    let (id, is_tab) =
        (text(&info["targetId"]), matches!(text(&info["type"]), "page" | "webview") && !is_browsers_own);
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
        let is_users = channel.shared.update(|state| {
            state.end_request(ASKED_FOR);
            if state.is_connected {
                state.find_tab(id, text(&info["openerId"]))
            } else {
                state.open_tab(id)
            }
            note_title(state, info);
            state.tab(id).is_some_and(|tab| tab.is_users)
        });
        if !is_users {
            send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        }
    }
    send("Runtime.runIfWaitingForDebugger", json!({}));
}

/// A connected browser's tabs are not asked for their titles, because those in the background may be frozen.
fn note_title(state: &mut State, info: &Value) {
    let (url, title) = (text(&info["url"]), text(&info["title"]));
    let title = if state.origins.allows(url) { title } else { "" };
    if state.is_connected {
        state.change_tab(text(&info["targetId"]), |tab| {
            (tab.url, tab.title) = (url.to_owned(), title.to_owned())
        });
    }
}

fn note(state: &mut State, method: &str, params: &Value, tab: &str, is_tab_session: bool) {
    let (is_top, request) = (params["frameId"] == tab, text(&params["requestId"]));
    match method {
        "Page.frameRequestedNavigation" | "Page.windowOpen" => state.begin_request(tab, ASKED_FOR),
        "Page.frameStartedLoading" => {
            state.end_request(ASKED_FOR);
            state.change_tab(tab, |tab| tab.loading = is_top.then(Instant::now).or(tab.loading));
        }
        "Page.frameStoppedLoading" if is_top => state.change_tab(tab, |tab| tab.loading = None),
        "Page.navigatedWithinDocument" => state.end_request(ASKED_FOR),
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
        "Runtime.consoleAPICalled" => {
            let words: Vec<_> = params["args"].as_array().into_iter().flatten().map(console_text).collect();
            state.log_console(tab, text(&params["type"]), &words.join(" "));
        }
        "Runtime.exceptionThrown" => {
            state.log_console(tab, "error", &console_text(&params["exceptionDetails"]["exception"]))
        }
        "Network.requestWillBeSent" => {
            if let Some(redirect) = params.get("redirectResponse") {
                state.log_response(tab, request, redirect["status"].as_u64());
            }
            state.log_request(
                tab,
                request,
                text(&params["request"]["method"]),
                text(&params["request"]["url"]),
            );
        }
        // The request ends now: a response whose body the page never reads never finishes.
        "Network.responseReceived" => state.log_response(tab, request, params["response"]["status"].as_u64()),
        "Network.loadingFinished" => state.end_request(request),
        "Network.loadingFailed" => {
            state.log_failure(tab, request, text(&params["errorText"]), params["canceled"] == true)
        }
        _ => {}
    }
}

/// A value as the console would print it, without a stack.
fn console_text(object: &Value) -> String {
    let is_array = object["subtype"] == "array";
    if let Some(members) =
        object["preview"]["properties"].as_array().filter(|_| is_array || object["subtype"].is_null())
    {
        let member = |member: &Value| match is_array {
            true => text(&member["value"]).to_owned(),
            false => format!("{}: {}", text(&member["name"]), text(&member["value"])),
        };
        let members = members.iter().map(member).collect::<Vec<_>>().join(", ");
        return if is_array { format!("[{members}]") } else { format!("{{{members}}}") };
    }
    let described = object["description"].as_str().and_then(|description| description.lines().next());
    object["value"].as_str().or(described).map_or_else(|| object["value"].to_string(), str::to_owned)
}
