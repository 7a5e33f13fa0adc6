//! The connections to one application.

use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Rect, Result};

use super::Context;
use super::objects::{ACCESSIBLE, APPLICATION, Object, ROOT_PATH, Reference};
use super::roles::{NativeRole, NativeStates};
use super::toolkit::Toolkit;
use crate::bus::{Call, Connection, Reply};
use crate::process::bridges;

pub(super) const REGISTRY: &str = "org.a11y.atspi.Registry";

pub(super) struct Client {
    bus: Connection,
    /// Spares the bus daemon's copying, and lifts its limit on the size of a message.
    pub direct: Option<Connection>,
    pub root: Object,
}

impl Client {
    /// Finds the application that `pid` has registered.
    pub fn open(address: &str, pid: u32, progress: &Progress) -> Result<(Self, Toolkit)> {
        let mut bus = Connection::to_bus(address, progress)?;
        let own = registered(&mut bus, progress)?.into_iter().filter(|(_, owner)| *owner == pid);
        let mut roots: Vec<_> = own.map(|(root, _)| root).collect();
        if roots.len() > 1 {
            // A Qt program with a GTK theme registers twice, and one of the two is empty.
            let counts =
                bus.call_all(roots.iter().map(|root| root.get(ACCESSIBLE, "ChildCount")), progress)?;
            let fullest = (0..roots.len()).max_by_key(|&index| counts[index].property::<i32>());
            roots.swap(0, fullest.unwrap_or(0));
        }
        let root = roots.into_iter().next().ok_or_else(|| not_on_bus(pid))?;
        let queries = [root.get(APPLICATION, "ToolkitName"), root.get(APPLICATION, "Version")];
        let answers = bus.call_all(queries, progress)?;
        let text = |index: usize| answers[index].property::<String>().unwrap_or_default();
        let toolkit = Toolkit::identify(&text(0), &text(1));
        tracing::debug!(pid, ?toolkit, "found the application on the accessibility bus");
        Ok((Self { bus, direct: None, root }, toolkit))
    }

    /// Uses the application's own socket from now on, if it has one.
    pub fn connect_directly(&mut self, progress: &Progress) -> Result<()> {
        let reply = self.bus.call(self.root.call(APPLICATION, "GetApplicationBusAddress", &()), progress)?;
        let address = reply.value::<String>().filter(|address| !address.is_empty());
        self.direct = address.and_then(|address| Connection::to_peer(&address, progress).ok());
        tracing::debug!(connected = self.direct.is_some(), "tried the application's own socket");
        Ok(())
    }
}

impl Context<'_> {
    /// Sends calls about `object`, or about other objects of the same peer.
    pub fn ask(&mut self, object: &Object, calls: impl IntoIterator<Item = Call>) -> Result<Vec<Reply>> {
        let (client, progress) = (&mut self.state.client, self.progress);
        let is_own = object.peer == client.root.peer;
        let replies = match client.direct.as_mut().filter(|_| is_own) {
            Some(direct) => direct.call_all(calls, progress).map_err(|error| match error.kind {
                ErrorType::AccessibilityOff => has_ended(),
                _ => error,
            })?,
            None => client.bus.call_all(calls, progress)?,
        };
        if is_own && replies.last().is_some_and(Reply::peer_is_gone) { Err(has_ended()) } else { Ok(replies) }
    }

    pub fn ask_one(&mut self, object: &Object, call: Call) -> Result<Reply> {
        Ok(self.ask(object, [call])?.pop().unwrap_or_default())
    }

    pub fn call<B>(&mut self, object: &Object, interface: &str, method: &str, arguments: &B) -> Result<Reply>
    where
        B: serde::Serialize + zbus::DynamicType,
    {
        self.ask_one(object, object.call(interface, method, arguments))
    }

    pub fn get(&mut self, object: &Object, interface: &str, property: &str) -> Result<Reply> {
        self.ask_one(object, object.get(interface, property))
    }

    pub fn role(&mut self, object: &Object) -> Result<Option<NativeRole>> {
        Ok(self.call(object, ACCESSIBLE, "GetRole", &())?.role())
    }

    /// For a call that may not return while a dialog is open. `None` if no reply comes within `timeout`.
    pub fn call_within(&mut self, call: Call, timeout: Duration) -> Result<Option<Reply>> {
        Ok(self
            .state
            .client
            .bus
            .call_all_within([call], timeout, self.progress)?
            .and_then(|mut all| all.pop()))
    }

    /// The object that a call answers with.
    pub fn follow(&mut self, object: &Object, call: Call) -> Result<Option<Object>> {
        Ok(self.follow_all(object, [call])?.pop().flatten())
    }

    pub fn follow_all(
        &mut self,
        object: &Object,
        calls: impl IntoIterator<Item = Call>,
    ) -> Result<Vec<Option<Object>>> {
        Ok(self.ask(object, calls)?.iter().map(|reply| object.follow(reply.reference()?)).collect())
    }

    /// Use only for an object that is known to have few children.
    pub fn children(&mut self, object: &Object) -> Result<Vec<Object>> {
        let reply = self.call(object, ACCESSIBLE, "GetChildren", &())?;
        let children: Vec<Reference> = reply.value().unwrap_or_default();
        Ok(children.into_iter().filter_map(|child| object.follow(child)).collect())
    }

    pub fn offers(&mut self, object: &Object, interface: &str) -> Result<bool> {
        let reply = self.call(object, ACCESSIBLE, "GetInterfaces", &())?;
        let offered: Vec<String> = reply.value().ok_or_else(Error::element_gone)?;
        Ok(offered.iter().any(|offer| offer == interface))
    }
}

impl Reply {
    pub(super) fn role(&self) -> Option<NativeRole> {
        self.value().map(NativeRole)
    }

    pub(super) fn states(&self) -> Option<NativeStates> {
        self.value::<Vec<u32>>().map(|words| NativeStates::from_words(&words))
    }

    pub(super) fn rect(&self) -> Option<Rect> {
        self.value().map(|(x, y, width, height)| Rect::new(x, y, width, height))
    }

    /// The object that a method or a property gave.
    pub(super) fn reference(&self) -> Option<Reference> {
        self.value().or_else(|| {
            let body = self.body()?;
            body.deserialize::<zbus::as_variant::Deserialize<'_, Reference>>().ok().map(|variant| variant.0)
        })
    }
}

/// Every application's root, with its process id.
pub(super) fn registered(bus: &mut Connection, progress: &Progress) -> Result<Vec<(Object, u32)>> {
    let desktop = Object::new(REGISTRY, ROOT_PATH);
    let reply = bus.call(desktop.call(ACCESSIBLE, "GetChildren", &()), progress)?;
    let applications: Vec<Reference> = reply.value().unwrap_or_default();
    let queries = applications.iter().map(|(peer, _)| Call::to_bus("GetConnectionUnixProcessID", peer));
    let pids = bus.call_all(queries, progress)?;
    let pairs = applications.into_iter().zip(pids);
    Ok(pairs.filter_map(|(application, pid)| desktop.follow(application).zip(pid.value())).collect())
}

fn not_on_bus(pid: u32) -> Error {
    ErrorType::AccessibilityOff.because(format!("Process {pid} offers no accessibility tree.")).with_hint(
        format!(
            "{} For a program that has none, use `deskhand ocr` and `ocr:` selectors.",
            bridges::remedy(pid)
        ),
    )
}

pub(super) fn has_ended() -> Error {
    ErrorType::WindowNotFound.because("The application has ended.").with_hint("Start it again with `launch`.")
}
