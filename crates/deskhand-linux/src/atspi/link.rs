//! The connections to one application.

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result};

use super::objects::{ACCESSIBLE, APPLICATION, Object, ROOT_PATH, Reference};
use super::toolkit::Toolkit;
use crate::bus::{Call, Connection, Reply};

pub(super) const REGISTRY: &str = "org.a11y.atspi.Registry";

pub(super) struct Link {
    bus: Connection,
    /// Spares the bus daemon's copying, and lifts its limit on the size of a message.
    direct: Option<Connection>,
    pub root: Object,
}

impl Link {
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
        let questions = [root.get(APPLICATION, "ToolkitName"), root.get(APPLICATION, "Version")];
        let answers = bus.call_all(questions, progress)?;
        let text = |index: usize| answers[index].property::<String>().unwrap_or_default();
        let toolkit = Toolkit::identify(&text(0), &text(1));
        Ok((Self { bus, direct: None, root }, toolkit))
    }

    /// Uses the application's own socket from now on, if it has one.
    pub fn go_direct(&mut self, progress: &Progress) -> Result<()> {
        let reply = self.bus.call(self.root.call(APPLICATION, "GetApplicationBusAddress", &()), progress)?;
        let address = reply.value::<String>().filter(|address| !address.is_empty());
        self.direct = address.and_then(|address| Connection::to_peer(&address, progress).ok());
        Ok(())
    }

    pub fn is_direct(&self) -> bool {
        self.direct.is_some()
    }

    pub fn bus(&mut self) -> &mut Connection {
        &mut self.bus
    }

    /// Calls about `object`, or about others of its peer.
    pub fn ask(
        &mut self,
        object: &Object,
        calls: impl IntoIterator<Item = Call>,
        progress: &Progress,
    ) -> Result<Vec<Reply>> {
        let is_own = object.peer == self.root.peer;
        let replies = match self.direct.as_mut().filter(|_| is_own) {
            Some(direct) => direct.call_all(calls, progress).map_err(|error| match error.kind {
                ErrorType::AccessibilityOff => has_ended(),
                _ => error,
            })?,
            None => self.bus.call_all(calls, progress)?,
        };
        if is_own && replies.last().is_some_and(Reply::peer_is_gone) { Err(has_ended()) } else { Ok(replies) }
    }

    pub fn ask_one(&mut self, object: &Object, call: Call, progress: &Progress) -> Result<Reply> {
        Ok(self.ask(object, [call], progress)?.pop().unwrap_or_default())
    }

    /// The object that a call answers with.
    pub fn follow(&mut self, object: &Object, call: Call, progress: &Progress) -> Result<Option<Object>> {
        let reply = self.ask_one(object, call, progress)?;
        Ok(reply.reference().and_then(|reference| object.follow(reference)))
    }

    /// Only for an object that is known to have few.
    pub fn children(&mut self, object: &Object, progress: &Progress) -> Result<Vec<Object>> {
        let reply = self.ask_one(object, object.call(ACCESSIBLE, "GetChildren", &()), progress)?;
        let children: Vec<Reference> = reply.value().unwrap_or_default();
        Ok(children.into_iter().filter_map(|child| object.follow(child)).collect())
    }

    pub fn offers(&mut self, object: &Object, interface: &str, progress: &Progress) -> Result<bool> {
        let reply = self.ask_one(object, object.call(ACCESSIBLE, "GetInterfaces", &()), progress)?;
        let offered: Vec<String> = reply.value().ok_or_else(Error::element_gone)?;
        Ok(offered.iter().any(|offer| offer == interface))
    }
}

impl Reply {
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
    let questions = applications.iter().map(|(peer, _)| Call::to_bus("GetConnectionUnixProcessID", peer));
    let pids = bus.call_all(questions, progress)?;
    let pairs = applications.into_iter().zip(pids);
    Ok(pairs.filter_map(|(application, pid)| desktop.follow(application).zip(pid.value())).collect())
}

fn not_on_bus(pid: u32) -> Error {
    ErrorType::AccessibilityOff.because(format!("Process {pid} offers no accessibility tree.")).with_hint(
        "Chromium, Electron and Qt programs offer one only if accessibility was on when they started: start it \
         again with `deskhand launch`. For a program that has none, use `deskhand ocr` and `ocr:` selectors.",
    )
}

pub(super) fn has_ended() -> Error {
    ErrorType::WindowNotFound.because("The application has ended.").with_hint("Start it again with `launch`.")
}
