//! Mutter's clipboard, through a session of its remote desktop service. The session is never started, so it shares
//! neither the screen nor the input.

use std::collections::HashMap;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use serde::Serialize;
use zbus::Variant;
use zbus::wire::{DynamicType, OwnedObjectPath, OwnedVariant};

use super::{Request, Selection};
use crate::bus::{self, Call, Connection, Reply};
use crate::wayland::connection::lost;

const SERVICE: &str = "org.gnome.Mutter.RemoteDesktop";
const SESSION: &str = "org.gnome.Mutter.RemoteDesktop.Session";

pub struct Session {
    bus: Connection,
    path: String,
    names: Vec<String>,
    is_owner: bool,
}

impl Session {
    pub fn open(caller: &Caller) -> Result<Self> {
        let (mut bus, progress) = (bus::session(caller)?, bus::starting());
        let created = bus.call(
            Call::new(SERVICE, "/org/gnome/Mutter/RemoteDesktop", SERVICE, "CreateSession", &()),
            &progress,
        )?;
        let path = created.value::<OwnedObjectPath>().ok_or_else(|| refused(&created))?.to_string();
        bus.listen(&format!("type='signal',sender='{SERVICE}',path='{path}'"), &progress)?;
        let mut session = Self { bus, path, names: Vec::new(), is_owner: false };
        session.call("EnableClipboard", &HashMap::<&str, Variant<'_>>::new()).map(|_| session)
    }

    fn call<B: Serialize + DynamicType>(&mut self, method: &str, arguments: &B) -> Result<Reply> {
        let reply =
            self.bus.call(Call::new(SERVICE, &self.path, SESSION, method, arguments), &bus::starting())?;
        if reply.is_ok() { Ok(reply) } else { Err(refused(&reply)) }
    }

    /// Mutter handles calls in order, so its earlier signals have come once this has been answered.
    fn sync(&mut self) -> Result<()> {
        let _ = self.call("SelectionWriteDone", &(u32::MAX, false));
        Ok(())
    }

    fn pipe<B: Serialize + DynamicType>(&mut self, method: &str, argument: &B) -> Option<File> {
        let pipe = self.call(method, argument).ok()?.value::<zbus::OwnedFd>()?;
        Some(std::os::fd::OwnedFd::from(pipe).into())
    }
}

impl Selection for Session {
    fn names(&mut self) -> Result<Vec<String>> {
        self.sync().and_then(|()| self.requests()).map(|_| self.names.clone())
    }

    fn open(&mut self, name: &str) -> Result<Option<File>> {
        Ok(self.pipe("SelectionRead", &name))
    }

    fn own(&mut self, names: Vec<String>) -> Result<()> {
        self.call("SetSelection", &HashMap::from([("mime-types", Variant::from(names))]))?;
        self.sync()
    }

    fn requests(&mut self) -> Result<Vec<Request>> {
        let mut requests = Vec::new();
        self.bus.socket.exchange(Some(Duration::ZERO)).map_err(lost)?;
        while let Some(signal) = self.bus.next_unasked().map_err(lost)? {
            match signal.header().member().map(|member| member.as_str()) {
                Some("SelectionOwnerChanged") => {
                    let mut facts: HashMap<String, OwnedVariant> =
                        signal.body().deserialize().unwrap_or_default();
                    let names = facts.remove("mime-types").and_then(|it| <(Vec<String>,)>::try_from(it).ok());
                    self.names = names.unwrap_or_default().0;
                    let is_owner =
                        facts.remove("session-is-owner").is_some_and(|it| bool::try_from(it) == Ok(true));
                    if std::mem::replace(&mut self.is_owner, is_owner) && !is_owner {
                        requests.push(Request::Replaced);
                    }
                }
                Some("SelectionTransfer") => {
                    let Ok((name, serial)) = signal.body().deserialize::<(String, u32)>() else { continue };
                    let pipe = self.pipe("SelectionWrite", &serial);
                    let _ = self.call("SelectionWriteDone", &(serial, true));
                    requests.extend(pipe.map(|pipe| Request::Send(name, pipe)));
                }
                Some("Closed") => requests.push(Request::Replaced),
                _ => {}
            }
        }
        Ok(requests)
    }

    fn keeps_copies(&self) -> bool {
        true
    }

    fn socket(&self) -> BorrowedFd<'_> {
        self.bus.socket.as_fd()
    }
}

fn refused(reply: &Reply) -> deskhand_base::Error {
    ErrorType::InputUnavailable
        .because(format!("GNOME does not let deskhand use the clipboard: {}.", reply.error_text()))
        .with_hint("Unlock the screen, if it is locked.")
}
