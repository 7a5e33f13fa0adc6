//! Event handlers, in groups as Windows 10 takes them since version 1809.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::{process, thread};

use windows::Win32::System::Com::{COINIT_MULTITHREADED, CoInitializeEx};
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{GUID, IUnknown, Interface, Ref, Result};

use super::automation::{Automation, CacheRequest};
use super::element::Element;
use super::server::{Server, count_call};
use crate::app::events::{self, Event, Interest};
use crate::com::{Argument, Class, Table, create, lock, slot};
use crate::wire::{self, Connection, Message, Reply};

#[derive(Clone)]
struct Handler {
    interest: Interest,
    object: IUnknown,
}

// SAFETY: UI Automation calls handlers on threads of its own.
unsafe impl Send for Handler {}

impl Handler {
    fn new(
        event: UIA_EVENT_ID,
        request: &CacheRequest,
        object: Ref<IUnknown>,
        properties: &[i32],
    ) -> Result<Self> {
        let interest = Interest {
            handler: unique_id(),
            event: event.0,
            properties: properties.into(),
            request: request.get(),
        };
        Ok(Self { interest, object: object.ok()?.clone() })
    }

    fn call(&self, sender: &IUIAutomationElement, detail: i32) -> Result<()> {
        match UIA_EVENT_ID(self.interest.event) {
            UIA_AutomationFocusChangedEventId => {
                call!(
                    self.object
                        .cast::<IUIAutomationFocusChangedEventHandler>()?
                        .HandleFocusChangedEvent(sender)
                )
            }
            UIA_AutomationPropertyChangedEventId => {
                let handler: IUIAutomationPropertyChangedEventHandler = self.object.cast()?;
                call!(handler.HandlePropertyChangedEvent(
                    sender,
                    UIA_PROPERTY_ID(detail),
                    &VARIANT::default()
                ))
            }
            UIA_StructureChangedEventId => {
                let handler: IUIAutomationStructureChangedEventHandler = self.object.cast()?;
                call!(handler.HandleStructureChangedEvent(
                    sender,
                    StructureChangeType(detail),
                    std::ptr::null()
                ))
            }
            event => {
                call!(self.object.cast::<IUIAutomationEventHandler>()?.HandleAutomationEvent(sender, event))
            }
        }
    }
}

fn unique_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    u64::from(process::id()) << 32 | LAST.fetch_add(1, Ordering::Relaxed)
}

#[derive(Default)]
struct Group(Mutex<Vec<Handler>>);

impl Group {
    fn add(&self, handler: Result<Handler>) -> Result<()> {
        lock(&self.0).push(handler?);
        Ok(())
    }
}

impl Class for Group {
    const INTERFACES: &[GUID] = &[IUIAutomationEventHandlerGroup::IID];

    fn define(table: &mut Table<Self>) {
        type I = IUIAutomationEventHandlerGroup;
        type Request = Argument<CacheRequest>;
        type Object = Ref<'static, IUnknown>;
        table.set(
            slot!(I::AddAutomationEventHandler),
            |this: &Self, event: UIA_EVENT_ID, _: TreeScope, request: Request, object: Object| {
                this.add(Handler::new(event, request, object, &[]))
            },
        );
        table.set(
            slot!(I::AddStructureChangedEventHandler),
            |this: &Self, _: TreeScope, request: Request, object: Object| {
                this.add(Handler::new(UIA_StructureChangedEventId, request, object, &[]))
            },
        );
        table.set(
            slot!(I::AddPropertyChangedEventHandler),
            |this: &Self, _: TreeScope, request: Request, object: Object, ids: *const i32, count: i32| {
                // SAFETY: the caller passes that many.
                let ids = unsafe { std::slice::from_raw_parts(ids, count as usize) };
                this.add(Handler::new(UIA_AutomationPropertyChangedEventId, request, object, ids))
            },
        );
    }
}

/// The handlers of one `Automation`. A group's handler is here once for each element that it was added to.
pub struct Listener {
    id: u64,
    handlers: Arc<Mutex<Vec<Handler>>>,
    servers: Mutex<BTreeSet<(u32, u32)>>,
}

impl Default for Listener {
    fn default() -> Self {
        Self { id: unique_id(), handlers: Arc::default(), servers: Mutex::default() }
    }
}

impl Listener {
    /// Focus handlers begin to hear an application when a group is added to one of its windows.
    fn add_group(&self, root: &Element, group: &Group) -> Result<()> {
        let server = root.server();
        if !lock(&self.servers).contains(&server.process_and_thread) {
            // A thread without providers raises no events.
            let Ok(mut connection) = server.connect() else { return Ok(()) };
            connection.send(&wire::encode(&Message::Listen { client: self.id }))?;
            connection.receive::<Reply<()>>()?;
            lock(&self.servers).insert(server.process_and_thread);
            let (server, handlers) = (server.clone(), Arc::downgrade(&self.handlers));
            thread::spawn(move || deliver(connection, &server, &handlers));
        }
        let (mut handlers, added) = (lock(&self.handlers), lock(&group.0).clone());
        let focus = handlers.iter().filter(|it| it.interest.event == UIA_AutomationFocusChangedEventId.0);
        let interests: Vec<_> = focus.chain(&added).map(|handler| handler.interest.clone()).collect();
        handlers.extend(added);
        drop(handlers);
        let subscribe = |(client, root, interests): (u64, crate::app::node::NodeRef, _)| {
            events::subscribe(client, &root.node()?, interests)
        };
        server.ask("AddEventHandlerGroup", (self.id, root.node, interests), subscribe).map(drop)
    }

    fn remove(&self, is_it: impl Fn(&Handler) -> bool) {
        let mut handlers = lock(&self.handlers);
        handlers.iter().position(is_it).map(|at| handlers.remove(at));
    }
}

pub fn define(table: &mut Table<Automation>) {
    type Object = Ref<'static, IUnknown>;
    table.set(slot!(IUIAutomation6::CreateEventHandlerGroup), |_: &Automation| Ok(create(Group::default())));
    table.set(
        slot!(IUIAutomation6::AddEventHandlerGroup),
        |this: &Automation, root: Argument<Element>, group: Argument<Group>| {
            this.listener.add_group(root, group)
        },
    );
    table.set(
        slot!(IUIAutomation6::RemoveEventHandlerGroup),
        |this: &Automation, _: Argument<Element>, group: Argument<Group>| {
            count_call("RemoveEventHandlerGroup");
            for removed in lock(&group.0).iter() {
                this.listener.remove(|handler| handler.interest.handler == removed.interest.handler);
            }
            Ok(())
        },
    );
    table.set(
        slot!(IUIAutomation::AddFocusChangedEventHandler),
        |this: &Automation, request: Argument<CacheRequest>, object: Object| {
            count_call("AddFocusChangedEventHandler");
            lock(&this.listener.handlers).push(Handler::new(
                UIA_AutomationFocusChangedEventId,
                request,
                object,
                &[],
            )?);
            Ok(())
        },
    );
    table.set(slot!(IUIAutomation::RemoveFocusChangedEventHandler), |this: &Automation, object: Object| {
        count_call("RemoveFocusChangedEventHandler");
        let focus = UIA_AutomationFocusChangedEventId.0;
        this.listener.remove(|it| it.interest.event == focus && Some(&it.object) == object.as_ref());
        Ok(())
    });
}

/// Runs until the application or the listener is gone.
fn deliver(mut connection: Connection, server: &Arc<Server>, handlers: &Weak<Mutex<Vec<Handler>>>) {
    let _ = call!(CoInitializeEx(None, COINIT_MULTITHREADED));
    while let (Ok(reply), Some(handlers)) = (connection.receive::<Reply<Event>>(), handlers.upgrade()) {
        let Ok((event, lease)) = server.open(reply) else { continue };
        let handler = lock(&handlers).iter().find(|it| it.interest.handler == event.handler).cloned();
        if let Some(handler) = handler
            && let Some(sender) = Element::from_answer(event.sender, handler.interest.request.clone(), &lease)
        {
            let _ = sender.cast().and_then(|sender| handler.call(&sender, event.detail));
        }
    }
}
