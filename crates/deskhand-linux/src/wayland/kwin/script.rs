//! Talks to `script.js` inside KWin. A script can only make calls, so it keeps one waiting, and the reply to that is
//! its next request.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::Duration;

use deskhand_backend::{Change, ChangeSink, Subscription};
use deskhand_base::{ErrorType, Result};
use deskhand_os::{Caller, lock, spawn};
use serde::de::DeserializeOwned;
use serde_json::Value;
use zbus::Message;

use super::SERVICE;
use crate::bus::{self, Call, Socket};
use crate::wayland::connection::lost;

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Script {
    /// Locked for a whole request, with the number of the last one.
    stream: Mutex<(UnixStream, u64)>,
    shared: Arc<(Mutex<Shared>, Condvar)>,
    name: String,
}

#[derive(Default)]
struct Shared {
    /// The script's last call, until it gets its reply.
    waiting: Option<Message>,
    /// The last request's number, with its result or its error.
    answer: (u64, Value),
    sinks: Vec<Weak<ChangeSink>>,
    is_closed: bool,
}

impl Script {
    pub fn load(caller: &Caller) -> Result<Self> {
        let (mut bus, progress) = (bus::session(caller)?, bus::starting());
        let owner = bus.call(Call::to_bus("GetNameOwner", &SERVICE), &progress)?.value::<String>();
        let owner = owner.ok_or_else(|| lost("KWin is not on the session's bus"))?;
        bus.listen(&format!("type='signal',member='NameOwnerChanged',arg0='{SERVICE}'"), &progress)?;
        let name = format!("deskhand{}", bus.name);
        let mut file = tempfile::Builder::new()
            .suffix(".js")
            .tempfile_in(caller.variable("XDG_RUNTIME_DIR").unwrap_or_default())
            .map_err(lost)?;
        write!(file, "{}\nserve({:?}, {name:?});", include_str!("script.js"), bus.name).map_err(lost)?;
        let path = file.path().to_string_lossy();
        for call in [scripting("loadScript", &(path, &name)), scripting("start", &())] {
            let reply = bus.call(call, &progress)?;
            reply.is_ok().then_some(()).ok_or_else(|| lost(reply.error_text()))?;
        }

        let (stream, shared) =
            (bus.socket.handle().map_err(lost)?, Arc::<(Mutex<Shared>, Condvar)>::default());
        let for_thread = shared.clone();
        spawn("KWin script", move || {
            let take = |message| receive(&for_thread, &owner, message);
            let _ = listen(&mut bus, take);
            lock(&for_thread.0).is_closed = true;
            for_thread.1.notify_all();
        })?;
        let script = Self { stream: Mutex::new((stream, 0)), shared, name };
        // KWin reads the file in its own time.
        script.when(|shared| shared.waiting.is_some().then_some(())).map(|()| script)
    }

    pub fn ask<T: DeserializeOwned>(&self, mut request: Value) -> Result<T> {
        let (stream, number) = &mut *lock(&self.stream);
        *number += 1;
        request["number"] = (*number).into();
        let call = self.when(|shared| shared.waiting.take())?;
        let reply = Message::method_return(&call.header()).build(&request.to_string()).map_err(lost)?;
        stream.write_all(reply.data().bytes()).map_err(lost)?;
        let mut answer = self.when(|shared| (shared.answer.0 == *number).then(|| shared.answer.1.take()))?;
        if let Some(cause) = answer["error"].as_str() {
            return Err(ErrorType::PatternNotSupported.because(format!("KWin refused: {cause}")));
        }
        serde_json::from_value(answer["result"].take()).map_err(lost)
    }

    pub fn watch(&self, sink: ChangeSink) -> Subscription {
        let (sink, mut shared) = (Arc::new(sink), lock(&self.shared.0));
        shared.sinks.retain(|sink| sink.strong_count() > 0);
        shared.sinks.push(Arc::downgrade(&sink));
        Box::new(sink)
    }

    fn when<T>(&self, mut ready: impl FnMut(&mut Shared) -> Option<T>) -> Result<T> {
        let mut found = None;
        let is_pending = |shared: &mut Shared| {
            found = found.take().or_else(|| ready(shared));
            found.is_none() && !shared.is_closed
        };
        drop(
            self.shared
                .1
                .wait_timeout_while(lock(&self.shared.0), PATIENCE, is_pending)
                .unwrap_or_else(PoisonError::into_inner),
        );
        found.ok_or_else(|| lost("deskhand's script in KWin is silent"))
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let stream = &mut lock(&self.stream).0;
        let _ = scripting("unloadScript", &self.name).message().map(|it| stream.write_all(it.data().bytes()));
        let _ = stream.shutdown(Shutdown::Write);
    }
}

fn scripting<B: serde::Serialize + zbus::wire::DynamicType>(method: &str, arguments: &B) -> Call {
    Call::new(SERVICE, "/Scripting", "org.kde.kwin.Scripting", method, arguments)
}

/// Passes on each signal and call, for as long as `take` wants more and the connection lasts.
pub fn listen(bus: &mut bus::Connection, take: impl Fn(Message) -> bool) -> std::io::Result<()> {
    loop {
        while let Some(message) = bus.next_unasked()? {
            if !take(message) {
                return Ok(());
            }
        }
        Socket::exchange(&mut bus.socket, None)?;
    }
}

/// Returns false once KWin has left the bus.
fn receive((shared, changed): &(Mutex<Shared>, Condvar), kwin: &str, message: Message) -> bool {
    let header = message.header();
    let from = |name: &str| header.sender().is_some_and(|sender| sender.as_str() == name);
    match header.member().map(|member| member.as_str()) {
        Some("NameOwnerChanged") if from("org.freedesktop.DBus") => return false,
        Some("Changed") if from(kwin) => {
            let sinks: Vec<_> = lock(shared).sinks.iter().filter_map(Weak::upgrade).collect();
            sinks.iter().for_each(|sink| sink(Change::Windows));
        }
        Some("Next") if from(kwin) => {
            let text: String = message.body().deserialize().unwrap_or_default();
            let answer: Value = serde_json::from_str(&text).unwrap_or_default();
            let mut shared = lock(shared);
            if let Some(number) = answer["number"].as_u64() {
                shared.answer = (number, answer);
            }
            shared.waiting = Some(message.clone());
            changed.notify_all();
        }
        _ => {}
    }
    true
}
