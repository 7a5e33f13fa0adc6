//! Clients' subscriptions, and the events that providers raise for them.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use serde::{Deserialize, Serialize};
use windows::Win32::System::Variant::VT_I4;
use windows::Win32::UI::Accessibility::*;
use windows::core::{IUnknown, Result};

use super::node::Node;
use super::window::Window;
use crate::com::lock;
use crate::request::{Cached, Request};
use crate::value::array_variant;
use crate::wire::{self, Connection};

/// What one handler wants to hear.
#[derive(Clone, Serialize, Deserialize)]
pub struct Interest {
    pub handler: u64,
    pub event: i32,
    pub properties: Vec<i32>,
    pub request: Request,
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub handler: u64,
    pub sender: Vec<Cached>,
    /// The property, or the kind of change to the structure.
    pub detail: i32,
}

#[derive(Clone)]
struct Subscription {
    client: u64,
    /// The top-level window whose events it hears. The focus is heard from anywhere.
    scope: Option<Window>,
    interest: Interest,
}

static SUBSCRIPTIONS: Mutex<Vec<Subscription>> = Mutex::new(Vec::new());
static CLIENTS: Mutex<BTreeMap<u64, Sender<String>>> = Mutex::new(BTreeMap::new());

pub fn has_listeners() -> bool {
    !lock(&SUBSCRIPTIONS).is_empty()
}

pub fn subscribe(client: u64, root: &Node, interests: Vec<Interest>) -> Result<()> {
    let window = root.host().map(Window::top);
    for interest in interests {
        if let Some(root) = root.cast::<IRawElementProviderAdviseEvents>() {
            let properties = array_variant(VT_I4, &interest.properties);
            // SAFETY: the variant holds an array, and outlives the call.
            let _ = unsafe {
                root.AdviseEventAdded(
                    UIA_EVENT_ID(interest.event),
                    properties.Anonymous.Anonymous.Anonymous.parray,
                )
            };
        }
        let scope = window.filter(|_| interest.event != UIA_AutomationFocusChangedEventId.0);
        let mut subscriptions = lock(&SUBSCRIPTIONS);
        subscriptions.retain(|old| {
            let is_same = (old.client, old.scope, old.interest.handler) == (client, scope, interest.handler);
            !is_same && old.scope.is_none_or(Window::exists)
        });
        subscriptions.push(Subscription { client, scope, interest });
    }
    Ok(())
}

/// Sends a client its events until it is gone. An empty reply first tells it that none will be missed.
pub fn forward(client: u64, connection: &mut Connection) -> io::Result<()> {
    let (sender, events) = mpsc::channel();
    lock(&CLIENTS).insert(client, sender);
    let ready = wire::reply(|| Ok(()));
    let outcome = [ready].into_iter().chain(events).try_for_each(|event| connection.send(&event));
    lock(&CLIENTS).remove(&client);
    lock(&SUBSCRIPTIONS).retain(|subscription| subscription.client != client);
    outcome
}

/// As on Windows, the sender's properties are cached before the provider goes on.
pub fn raise(provider: &IUnknown, event: UIA_EVENT_ID, detail: i32) {
    let wants = |Subscription { interest, .. }: &&Subscription| {
        interest.event == event.0
            && (event != UIA_AutomationPropertyChangedEventId || interest.properties.contains(&detail))
    };
    let subscriptions: Vec<_> = lock(&SUBSCRIPTIONS).iter().filter(wants).cloned().collect();
    let Some(sender) = subscriptions.first().and_then(|_| Node::of(provider)) else { return };
    let window = sender.host().map(Window::top);
    for Subscription { client, scope, interest } in subscriptions {
        if scope.is_none() || scope == window {
            let handler = interest.handler;
            let event =
                wire::reply(|| Ok(Event { handler, sender: interest.request.answer(&sender)?, detail }));
            lock(&CLIENTS).get(&client).map(|events| events.send(event));
        }
    }
}
