//! The HTTP server. A session can start programs, so a request must come from this user, or know the secret.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, Request, Response, StatusCode, header};
use deskhand_backend::Cancel;
use deskhand_base::{ErrorType, limits};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;

use crate::Settings;
use crate::error::{INVALID_ARGUMENT, REFUSED, Result, UNKNOWN_ERROR};
use crate::server::Server;

const MOST_CONNECTIONS: usize = 256;
const SHORTEST_SECRET: usize = 16;
const BODY_TIME: Duration = Duration::from_secs(30);
/// How often idle sessions and held input are looked at.
const UPKEEP: Duration = Duration::from_millis(100);
/// The same as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub struct Listener {
    socket: TcpListener,
    settings: Settings,
}

impl Settings {
    pub fn check(&self) -> deskhand_base::Result<()> {
        let is_fit = |secret: &str| {
            secret.len() >= SHORTEST_SECRET
                && secret.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        let fault = match &self.secret {
            Some(secret) if !is_fit(secret) => {
                "The secret is too short, or has other characters than letters, digits, - and _.".into()
            }
            None if self.host != Ipv4Addr::LOCALHOST => {
                format!("Whoever reaches {} could start programs, so it needs a secret.", self.host)
            }
            _ => return Ok(()),
        };
        Err(ErrorType::InvalidParameter
            .because(fault)
            .with_hint("Set DESKHAND_WEBDRIVER_SECRET to 16 or more random letters and digits."))
    }
}

impl Listener {
    pub fn bind(settings: Settings) -> deskhand_base::Result<Self> {
        settings.check()?;
        let socket = TcpListener::bind((settings.host, settings.port)).map_err(|error| {
            let message =
                format!("Cannot listen on {}: {error}.", SocketAddr::from((settings.host, settings.port)));
            ErrorType::InvalidParameter
                .because(message)
                .with_hint("Give another --port, or 0 for any free one.")
        })?;
        let port = socket.local_addr().map_or(settings.port, |address| address.port());
        Ok(Self { socket, settings: Settings { port, ..settings } })
    }

    pub fn address(&self) -> SocketAddr {
        (self.settings.host, self.settings.port).into()
    }

    /// Returns once `stop` is cancelled and every session has ended.
    pub fn serve(self, stop: &Cancel) -> deskhand_base::Result<()> {
        let failure = |error: std::io::Error| {
            ErrorType::InternalError.because(format!("Cannot serve WebDriver: {error}."))
        };
        let server = Arc::new(Server::new(self.settings));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_stack_size(STACK_BYTES)
            .build()
            .map_err(failure)?;
        self.socket.set_nonblocking(true).map_err(failure)?;
        let served = runtime.block_on(async {
            tokio::spawn(accept(tokio::net::TcpListener::from_std(self.socket)?, server.clone()));
            while stop.check().is_ok() {
                tokio::time::sleep(UPKEEP).await;
                let server = server.clone();
                tokio::task::spawn_blocking(move || server.tend());
            }
            Ok(())
        });
        // This cancels the running commands, and waits for them.
        drop(runtime);
        server.end_all();
        served.map_err(failure)
    }
}

async fn accept(mut listener: tokio::net::TcpListener, server: Arc<Server>) {
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = room.clone().acquire_owned().await {
        let (stream, peer) = axum::serve::Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let is_known =
            server.settings.secret.is_some() || deskhand_os::is_own_user(server.settings.port, peer.port());
        let server = server.clone();
        let service = hyper::service::service_fn(move |request| {
            let server = server.clone();
            async move { Ok::<_, Infallible>(respond(answer(server, is_known, request).await)) }
        });
        // A client may pause for as long as its session lasts, and not all of them survive a closed connection.
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(Duration::from_secs(if is_known {
            300
        } else {
            1
        }));
        tokio::spawn(
            async move { drop((builder.serve_connection(TokioIo::new(stream), service).await, place)) },
        );
    }
}

async fn answer(server: Arc<Server>, is_known: bool, request: Request<Incoming>) -> Result<Value> {
    let (head, body) = request.into_parts();
    if !is_known {
        return Err(
            REFUSED.because("This server is another user's. Start your own, or share it through a secret.")
        );
    }
    let path = admitted_path(head.uri.path(), &head.headers, server.settings.secret.as_deref())?.to_owned();
    let read =
        tokio::time::timeout(BODY_TIME, axum::body::to_bytes(Body::new(body), limits::FILE_BYTES)).await;
    let bytes = read
        .ok()
        .and_then(std::result::Result::ok)
        .ok_or_else(|| INVALID_ARGUMENT.because("The body is over 16 MB, or was cut short."))?;
    let body = if bytes.is_empty() { Ok(json!({})) } else { serde_json::from_slice(&bytes) };
    let body = body
        .ok()
        .filter(Value::is_object)
        .ok_or_else(|| INVALID_ARGUMENT.because("The body is no JSON object."))?;
    let cancel = Cancel::default();
    // This future is dropped when the client disconnects, and its command must then stop.
    let _cancel_on_drop = cancel.on_drop("The client has stopped waiting.");
    let work = move || server.answer(head.method.as_str(), &path, &body, &cancel);
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        Err(UNKNOWN_ERROR.because("The command crashed. The server's terminal says where."))
    })
}

/// The path without the secret and without `/wd/hub`, if no web page can have sent the request.
fn admitted_path<'p>(path: &'p str, headers: &HeaderMap, secret: Option<&str>) -> Result<&'p str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?").to_lowercase());
    let is_form = |kind: String| {
        ["text/plain", "multipart/", "application/x-www-form"].iter().any(|it| kind.trim().starts_with(it))
    };
    // Node's `fetch` sends Sec-Fetch-Mode, and only a browser sends Sec-Fetch-Site.
    if headers.contains_key(header::ORIGIN)
        || headers.contains_key("sec-fetch-site")
        || text(header::CONTENT_TYPE).is_some_and(is_form)
    {
        return Err(REFUSED.because("A web page may not use this server. Send JSON, with no Origin."));
    }
    let Some(secret) = secret else {
        // A site whose name resolves to 127.0.0.1 still sends that name.
        let host = text(header::HOST).unwrap_or_default();
        let name = host.rsplit_once(':').map_or(&*host, |(name, _)| name);
        let is_own = name == "localhost" || name.parse::<IpAddr>().is_ok();
        return is_own
            .then(|| path.trim_start_matches("/wd/hub"))
            .ok_or_else(|| REFUSED.because("Address this server as 127.0.0.1 or localhost."));
    };
    let rest = path.strip_prefix('/').unwrap_or_default();
    let (given, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let is_right: bool = given.as_bytes().ct_eq(secret.as_bytes()).into();
    is_right
        .then(|| rest.trim_start_matches("/wd/hub"))
        .ok_or_else(|| REFUSED.because("The path must start with this server's secret."))
}

fn respond(answer: Result<Value>) -> Response<Body> {
    let (status, value) =
        answer.map_or_else(|failure| (failure.status, failure.to_json()), |value| (200, value));
    let mut response = Response::new(Body::from(json!({"value": value}).to_string()));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
    for (name, value) in
        [(header::CONTENT_TYPE, "application/json; charset=utf-8"), (header::CACHE_CONTROL, "no-cache")]
    {
        response.headers_mut().insert(name, header::HeaderValue::from_static(value));
    }
    response
}
