//! The messages between a client and one thread of an application: lines of JSON on a named pipe.
//!
//! Both sides run the same library, so a message names the function to run by its place in that library.

use std::io::{self, BufRead, BufReader, Write};

use interprocess::local_socket::{GenericNamespaced, Name, Stream, ToNsName};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use windows::core::Result;

use crate::com::conjure;

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The answer is a `Reply`. `released` are leases that the client has done with.
    Run { job: Job, released: Vec<u64> },
    /// The connection then carries this client's events, each as a `Reply`.
    Listen { client: u64 },
}

#[derive(Serialize, Deserialize)]
pub struct Reply<R> {
    /// Keeps the providers alive that the answer names.
    pub lease: u64,
    /// The error is an `HRESULT`.
    pub answer: std::result::Result<R, i32>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    function: usize,
    arguments: String,
}

type Function = fn(&str) -> String;

impl Job {
    pub fn new<A, R, F>(arguments: &A, _: F) -> Self
    where
        A: Serialize + DeserializeOwned,
        R: Serialize,
        F: Fn(A) -> Result<R> + Copy,
    {
        let function: Function = |arguments| {
            let arguments = serde_json::from_str(arguments).expect("the same type wrote them");
            reply(|| conjure::<F>()(arguments))
        };
        Self { function: (function as usize).wrapping_sub(origin()), arguments: encode(arguments) }
    }

    /// Gives the `Reply`.
    pub fn run(&self) -> String {
        // SAFETY: `new` took the place of such a function, in this same library.
        let function =
            unsafe { std::mem::transmute::<usize, Function>(self.function.wrapping_add(origin())) };
        function(&self.arguments)
    }
}

fn origin() -> usize {
    static ORIGIN: u8 = 0;
    &raw const ORIGIN as usize
}

/// A `Reply`, with a lease of its own for the providers that `work` lends.
pub fn reply<R: Serialize>(work: impl FnOnce() -> Result<R>) -> String {
    let (lease, answer) = crate::app::leases::collect(work);
    encode(&Reply { lease, answer: answer.map_err(|error| error.code().0) })
}

pub fn encode(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("messages hold only lists and integers")
}

pub fn pipe_name(process: u32, thread: u32) -> io::Result<Name<'static>> {
    format!("uia-stand-in-{process}-{thread}").to_ns_name::<GenericNamespaced>()
}

pub struct Connection(BufReader<Stream>);

impl Connection {
    pub fn over(stream: Stream) -> Self {
        Self(BufReader::with_capacity(1 << 16, stream))
    }

    pub fn send(&mut self, line: &str) -> io::Result<()> {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}
