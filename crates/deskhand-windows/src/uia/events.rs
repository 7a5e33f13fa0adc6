//! UI Automation's events, as changes for the live tree.

use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use deskhand_backend::{Change, ChangeSink};
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{ComObject, Interface, Ref, implement};

use super::client::Client;
use super::element::{UiElement, com, explain};
use super::registry::{self, Identities};
use crate::logic::properties::*;
use crate::win32::window::Handle;

/// The elements that an event invalidates.
#[derive(Clone, Copy)]
enum Extent {
    Sender,
    Subtree,
    /// The sender and its siblings.
    Siblings,
}

const EVENTS: [(UIA_EVENT_ID, Extent); 10] = [
    (UIA_Text_TextChangedEventId, Extent::Sender),
    (UIA_LiveRegionChangedEventId, Extent::Subtree),
    (UIA_LayoutInvalidatedEventId, Extent::Subtree),
    (UIA_AsyncContentLoadedEventId, Extent::Subtree),
    (UIA_Selection_InvalidatedEventId, Extent::Subtree),
    // The item that lost the selection raises no event.
    (UIA_SelectionItem_ElementSelectedEventId, Extent::Siblings),
    (UIA_SelectionItem_ElementAddedToSelectionEventId, Extent::Sender),
    (UIA_SelectionItem_ElementRemovedFromSelectionEventId, Extent::Sender),
    (UIA_MenuOpenedEventId, Extent::Siblings),
    (UIA_MenuClosedEventId, Extent::Siblings),
];

const PROPERTIES: [(i32, Extent); 14] = [
    (NAME, Extent::Sender),
    (HELP_TEXT, Extent::Sender),
    (VALUE, Extent::Sender),
    (VALUE_IS_READ_ONLY, Extent::Sender),
    (RANGE_VALUE, Extent::Sender),
    (TOGGLE_STATE, Extent::Sender),
    (IS_SELECTED, Extent::Sender),
    (ARIA, Extent::Sender),
    // Providers announce these for the topmost element alone.
    (IS_ENABLED, Extent::Subtree),
    (IS_OFFSCREEN, Extent::Subtree),
    (BOUNDS, Extent::Subtree),
    (EXPAND_STATE, Extent::Subtree),
    (HORIZONTAL_SCROLL, Extent::Subtree),
    (VERTICAL_SCROLL, Extent::Subtree),
];

const SCOPE: TreeScope = TreeScope_Subtree;
const LISTEN: &str = "listen to the window";

/// No two threads of a process may add or remove handlers at once.
static HANDLER_LOCK: Mutex<()> = Mutex::new(());
/// A frozen application can hold the lock. Other applications then go unwatched for a while, and are reread instead.
const HANDLER_LOCK_WAIT: Duration = Duration::from_millis(100);

pub struct Subscriptions {
    client: Client,
    handler: ComObject<Handler>,
    group: Option<(IUIAutomation6, IUIAutomationEventHandlerGroup)>,
    windows: Vec<(Handle, UiElement)>,
    follows_focus: bool,
    /// Cleared for good where the system implements no structure or property events.
    is_possible: bool,
}

impl Subscriptions {
    pub fn new(client: Client, identities: Arc<Mutex<Identities>>, sink: ChangeSink) -> Self {
        let handler = ComObject::new(Handler { identities, sink });
        let group = group_of(&client, &handler).ok();
        Self { client, handler, group, windows: Vec::new(), follows_focus: false, is_possible: true }
    }

    /// Subscribes to exactly these windows. Returns whether all are subscribed.
    pub fn cover(&mut self, roots: &[(Handle, UiElement)]) -> bool {
        let holds =
            |list: &[(Handle, UiElement)], window: Handle| list.iter().any(|(held, _)| *held == window);
        let is_covered = |windows: &[_]| roots.iter().all(|(window, _)| holds(windows, *window));
        if !self.is_possible || is_covered(&self.windows) && self.windows.len() == roots.len() {
            return self.is_possible && self.follows_focus;
        }
        let Some(_guard) = try_handler_lock() else { return self.follows_focus && is_covered(&self.windows) };
        let closed: Vec<_> = self.windows.extract_if(.., |(window, _)| !holds(roots, *window)).collect();
        closed.iter().for_each(|(_, root)| self.unsubscribe(root));
        for (window, root) in roots {
            if holds(&self.windows, *window) {
                continue;
            }
            match self.subscribe(root) {
                Ok(()) => self.windows.push((*window, root.clone())),
                Err(error) => {
                    tracing::debug!(kind = %error.kind, "cannot subscribe to a window's events");
                    self.is_possible = !error.is(ErrorType::PatternNotSupported);
                    self.unsubscribe(root);
                    if !self.is_possible {
                        self.stop_following_focus();
                    }
                    return false;
                }
            }
        }
        self.follows_focus
    }

    fn subscribe(&mut self, root: &UiElement) -> Result<()> {
        let (Client { automation, identity, .. }, handler, root) = (&self.client, &self.handler, &root.0);
        if !self.follows_focus {
            com!(LISTEN, automation => AddFocusChangedEventHandler(identity, handler.as_interface()))?;
            self.follows_focus = true;
        }
        if let Some((automation, group)) = &self.group {
            return com!(LISTEN, automation => AddEventHandlerGroup(root, group));
        }
        com!(LISTEN, automation => AddStructureChangedEventHandler(root, SCOPE, identity, handler.as_interface()))?;
        com!(LISTEN, automation => AddPropertyChangedEventHandlerNativeArray(root, SCOPE, identity, handler.as_interface(), &property_ids()))?;
        for (event, _) in EVENTS {
            com!(LISTEN, automation => AddAutomationEventHandler(event, root, SCOPE, identity, handler.as_interface()))?;
        }
        Ok(())
    }

    /// Removing what was never added, or whose window is gone, fails and does no harm.
    fn unsubscribe(&self, root: &UiElement) {
        let (automation, handler, root) = (&self.client.automation, &self.handler, &root.0);
        if let Some((automation, group)) = &self.group {
            let _ = com!(automation => RemoveEventHandlerGroup(root, group));
            return;
        }
        let _ = com!(automation => RemoveStructureChangedEventHandler(root, handler.as_interface()));
        let _ = com!(automation => RemovePropertyChangedEventHandler(root, handler.as_interface()));
        for (event, _) in EVENTS {
            let _ = com!(automation => RemoveAutomationEventHandler(event, root, handler.as_interface()));
        }
    }

    fn stop_following_focus(&mut self) {
        if std::mem::take(&mut self.follows_focus) {
            let _ =
                com!(self.client.automation => RemoveFocusChangedEventHandler(self.handler.as_interface()));
        }
    }
}

fn property_ids() -> [UIA_PROPERTY_ID; PROPERTIES.len()] {
    PROPERTIES.map(|(property, _)| UIA_PROPERTY_ID(property))
}

/// All of a window's handlers, to be added in one call. Windows 10 has groups since version 1809.
fn group_of(
    client: &Client,
    handler: &ComObject<Handler>,
) -> Result<(IUIAutomation6, IUIAutomationEventHandlerGroup)> {
    let (automation, identity): (IUIAutomation6, _) =
        (explain(LISTEN, client.automation.cast())?, &client.identity);
    let group = com!(LISTEN, automation => CreateEventHandlerGroup())?;
    com!(LISTEN, group => AddStructureChangedEventHandler(SCOPE, identity, handler.as_interface()))?;
    com!(LISTEN, group => AddPropertyChangedEventHandler(SCOPE, identity, handler.as_interface(), &property_ids()))?;
    for (event, _) in EVENTS {
        com!(LISTEN, group => AddAutomationEventHandler(event, SCOPE, identity, handler.as_interface()))?;
    }
    Ok((automation, group))
}

impl Drop for Subscriptions {
    fn drop(&mut self) {
        let _guard = lock(&HANDLER_LOCK);
        self.windows.iter().for_each(|(_, root)| self.unsubscribe(root));
        self.stop_following_focus();
    }
}

fn try_handler_lock() -> Option<MutexGuard<'static, ()>> {
    let give_up = Instant::now() + HANDLER_LOCK_WAIT;
    loop {
        match HANDLER_LOCK.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) if Instant::now() >= give_up => return None,
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

/// Called on UI Automation's threads, possibly after its removal, so it owns all that it uses.
#[implement(
    IUIAutomationEventHandler,
    IUIAutomationFocusChangedEventHandler,
    IUIAutomationPropertyChangedEventHandler,
    IUIAutomationStructureChangedEventHandler
)]
pub struct Handler {
    pub identities: Arc<Mutex<Identities>>,
    pub sink: ChangeSink,
}

impl Handler {
    fn known(&self, element: &UiElement) -> Option<NodeId> {
        lock(&self.identities).find(element)
    }

    /// Asking the application would cost a call for each event.
    fn parent_of(&self, child: &UiElement) -> Option<NodeId> {
        let identities = lock(&self.identities);
        identities.parent(identities.find(child)?)
    }

    fn report(&self, sender: Option<UiElement>, extent: Extent) {
        let Some(sender) = sender.filter(|sender| registry::runtime_id(sender).is_some()) else {
            return (self.sink)(Change::Unknown);
        };
        // Nothing can be out of date about an element that was never read.
        let change = match extent {
            Extent::Sender => self.known(&sender).map(Change::Element),
            Extent::Subtree => self.known(&sender).map(Change::Subtree),
            Extent::Siblings => Some(self.parent_of(&sender).map_or(Change::Unknown, Change::Subtree)),
        };
        change.into_iter().for_each(&*self.sink);
    }
}

fn extent_of<K: PartialEq>(table: &[(K, Extent)], key: K) -> Extent {
    table.iter().find(|(known, _)| *known == key).map_or(Extent::Subtree, |&(_, extent)| extent)
}

impl IUIAutomationEventHandler_Impl for Handler_Impl {
    fn HandleAutomationEvent(
        &self,
        sender: Ref<IUIAutomationElement>,
        event: UIA_EVENT_ID,
    ) -> windows::core::Result<()> {
        self.report(sender.cloned().map(UiElement), extent_of(&EVENTS, event));
        Ok(())
    }
}

impl IUIAutomationPropertyChangedEventHandler_Impl for Handler_Impl {
    fn HandlePropertyChangedEvent(
        &self,
        sender: Ref<IUIAutomationElement>,
        property: UIA_PROPERTY_ID,
        _: &VARIANT,
    ) -> windows::core::Result<()> {
        self.report(sender.cloned().map(UiElement), extent_of(&PROPERTIES, property.0));
        Ok(())
    }
}

impl IUIAutomationStructureChangedEventHandler_Impl for Handler_Impl {
    fn HandleStructureChangedEvent(
        &self,
        sender: Ref<IUIAutomationElement>,
        kind: StructureChangeType,
        _: *const SAFEARRAY,
    ) -> windows::core::Result<()> {
        lock(&self.identities).structure_changes += 1;
        // The sender is the new child when one was added, and otherwise the parent.
        let parent =
            sender.cloned().map(UiElement).and_then(|sender| match kind == StructureChangeType_ChildAdded {
                true => self.parent_of(&sender),
                false => self.known(&sender),
            });
        (self.sink)(parent.map_or(Change::Unknown, Change::Subtree));
        Ok(())
    }
}

impl IUIAutomationFocusChangedEventHandler_Impl for Handler_Impl {
    /// This event comes from the whole desktop.
    fn HandleFocusChangedEvent(&self, sender: Ref<IUIAutomationElement>) -> windows::core::Result<()> {
        let gained = sender.cloned().and_then(|sender| self.known(&UiElement(sender)));
        let lost: Vec<_> = lock(&self.identities).focused.iter().copied().collect();
        lost.into_iter().chain(gained).map(Change::Element).for_each(&*self.sink);
        Ok(())
    }
}
