//! The server: it listens on loopback, and gives each admitted request to the API on a thread of its own.

mod assets;
mod gate;
mod response;

use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result, limits};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use tokio::sync::Notify;

use self::gate::Gate;
use self::response::{Refusal, Response};
use crate::Setup;
use crate::api::{self, App, Call, Reply};

/// The largest flow, with room for escaping it.
const BODY_BYTES: usize = 2 * limits::FILE_BYTES;
const CODE_BYTES: usize = 256;
/// Accepting fails while the process has no file handles left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Panel {
    listener: TcpListener,
    site: Arc<Site>,
}

/// Reaches a serving panel from another thread.
#[derive(Clone)]
pub struct Handle(Arc<Site>);

struct Site {
    gate: Gate,
    app: App,
    closing: Notify,
}

impl Panel {
    pub fn bind(setup: Setup) -> Result<Self> {
        let taken = |error| {
            ErrorType::InvalidParameter
                .because(format!("The panel cannot listen on port {}: {error}.", setup.port))
                .with_hint("Leave out --port to take any free one.")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, setup.port)).map_err(taken)?;
        let gate = Gate::new(listener.local_addr().map_err(failure)?.port())?;
        Ok(Self { listener, site: Arc::new(Site { gate, app: App::new(setup), closing: Notify::new() }) })
    }

    pub fn handle(&self) -> Handle {
        Handle(self.site.clone())
    }

    /// Returns once it has been closed, and all that the page began has ended.
    pub fn serve(self) -> Result<()> {
        let Self { listener, site } = self;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failure)?;
        listener.set_nonblocking(true).map_err(failure)?;
        let served = runtime.block_on(async {
            tokio::spawn(accept(tokio::net::TcpListener::from_std(listener)?, site.clone()));
            site.closing.notified().await;
            Ok(())
        });
        site.app.cancel_all("The panel was closed.");
        drop(runtime);
        site.app.finish();
        served.map_err(failure)
    }
}

impl Handle {
    /// An address that lets one browser in, once. It replaces the last one.
    pub fn new_link(&self) -> Result<String> {
        self.0.gate.new_link()
    }

    pub fn close(&self) {
        self.0.closing.notify_one();
    }
}

async fn accept(listener: tokio::net::TcpListener, site: Arc<Site>) {
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let site = site.clone();
        let service = service_fn(move |request| {
            let site = site.clone();
            async move {
                Ok::<_, Infallible>(
                    answer(request, peer.port(), site).await.unwrap_or_else(Refusal::into_response),
                )
            }
        });
        // The timer closes connections that never finish their headers.
        tokio::spawn(
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
        );
    }
}

async fn answer(request: Request<Incoming>, peer_port: u16, site: Arc<Site>) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    site.gate.check_host(&head.headers)?;
    let (path, missing) = (head.uri.path(), Refusal(StatusCode::NOT_FOUND, "The panel has no such page."));
    let Some(name) = path.strip_prefix("/api/") else {
        let (kind, content) = assets::find(path).filter(|_| head.method == Method::GET).ok_or(missing)?;
        return Ok(response::new(StatusCode::OK, kind, Bytes::from_static(content.as_bytes())));
    };
    if head.method != Method::POST {
        return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "The panel's API takes only POST."));
    }
    site.gate.check_origin(&head.headers)?;
    if name == "enter" {
        site.gate.check_user(peer_port)?;
        let token = site.gate.redeem(&read(body, CODE_BYTES).await?)?;
        return Ok(response::of(Ok(Reply::Json(json!({ "token": token })))));
    }
    site.gate.check_token(&head.headers)?;
    let handler = api::route(name).ok_or(missing)?;
    let call = Call::new(read(body, BODY_BYTES).await?, Cancel::default());
    // A request's future is dropped when its page stops waiting, and its work must end with it.
    let _abandon = call.cancel.on_drop("The page stopped waiting.");
    let replied = tokio::task::spawn_blocking(move || handler(&site.app, &call)).await;
    let crashed = |_| Err(Error::bug("The request crashed. The panel's terminal says where."));
    Ok(response::of(replied.unwrap_or_else(crashed)))
}

async fn read(body: Incoming, limit: usize) -> Result<Bytes, Refusal> {
    let refusal = Refusal(StatusCode::PAYLOAD_TOO_LARGE, "The request is too large, or was cut short.");
    Ok(Limited::new(body, limit).collect().await.map_err(|_| refusal)?.to_bytes())
}

fn failure(error: std::io::Error) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot serve the panel: {error}."))
        .with_hint("Close some programs, and start it again.")
}
