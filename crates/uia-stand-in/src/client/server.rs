//! One thread of an application, as a client reaches it.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::Accessibility::{UIA_E_TIMEOUT, UiaRootObjectId};
use windows::Win32::UI::WindowsAndMessaging::{SMTO_NORMAL, SendMessageTimeoutW, WM_GETOBJECT};
use windows::core::{HRESULT, Result};

use crate::app::window::Window;
use crate::com::{GONE, lock};
use crate::wire::{self, Connection, Job, Message, Reply};

/// The connection timeout that deskhand sets, in milliseconds.
const CONNECTION_TIMEOUT: u32 = 5_000;

pub struct Server {
    pub process_and_thread: (u32, u32),
    idle: Mutex<Vec<Connection>>,
    /// Leases to give back with the next job.
    released: Mutex<Vec<u64>>,
}

/// Keeps the providers of one reply alive in the application.
pub struct Lease {
    pub server: Arc<Server>,
    id: u64,
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.server.released).push(self.id);
    }
}

impl Server {
    /// Asks the window for its provider, which starts the server of its thread.
    pub fn of(window: Window) -> Result<Arc<Self>> {
        static SERVERS: Mutex<BTreeMap<(u32, u32), Arc<Server>>> = Mutex::new(BTreeMap::new());
        let (raw, object) = (window.raw(), LPARAM(UiaRootObjectId as isize));
        if call!(SendMessageTimeoutW(
            raw,
            WM_GETOBJECT,
            WPARAM(0),
            object,
            SMTO_NORMAL,
            CONNECTION_TIMEOUT,
            None
        ))
        .0 == 0
        {
            return Err(if window.exists() { HRESULT(UIA_E_TIMEOUT as i32) } else { GONE }.into());
        }
        let process_and_thread = window.process_and_thread();
        let new =
            || Arc::new(Self { process_and_thread, idle: Mutex::default(), released: Mutex::default() });
        Ok(lock(&SERVERS).entry(process_and_thread).or_insert_with(new).clone())
    }

    /// Runs `function` in the application. It must capture nothing. `name` is for the log of calls.
    pub fn ask<A, R>(
        self: &Arc<Self>,
        name: &str,
        arguments: A,
        function: impl Fn(A) -> Result<R> + Copy,
    ) -> Result<(R, Arc<Lease>)>
    where
        A: Serialize + DeserializeOwned,
        R: Serialize + DeserializeOwned,
    {
        count_call(name);
        self.open(self.exchange(Job::new(&arguments, function)).map_err(|_| GONE)?)
    }

    pub fn open<R>(self: &Arc<Self>, reply: Reply<R>) -> Result<(R, Arc<Lease>)> {
        let lease = Arc::new(Lease { server: self.clone(), id: reply.lease });
        Ok((reply.answer.map_err(HRESULT)?, lease))
    }

    pub fn connect(&self) -> io::Result<Connection> {
        let (process, thread) = self.process_and_thread;
        Stream::connect(wire::pipe_name(process, thread)?).map(Connection::over)
    }

    /// A call may block in a dialog, so each has a connection to itself.
    fn exchange<R: DeserializeOwned>(&self, job: Job) -> io::Result<R> {
        let idle = lock(&self.idle).pop();
        let Ok(mut connection) = idle.map_or_else(|| self.connect(), Ok) else {
            // The thread has no providers, and its windows can be read from here.
            return Ok(serde_json::from_str(&job.run())?);
        };
        let released = std::mem::take(&mut *lock(&self.released));
        connection.send(&wire::encode(&Message::Run { job, released }))?;
        let reply = connection.receive()?;
        lock(&self.idle).push(connection);
        Ok(reply)
    }
}

pub fn count_call(name: &str) {
    if let Some(path) = std::env::var_os("UIA_CALL_LOG") {
        let log = OpenOptions::new().create(true).append(true).open(path);
        log.and_then(|mut log| log.write_all(format!("{name}\n").as_bytes()))
            .expect("UIA_CALL_LOG is writable");
    }
}
