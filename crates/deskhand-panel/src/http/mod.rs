//! The HTTP server. It listens on loopback, checks access, and runs each API handler on a blocking thread.

mod assets;
mod auth;
mod response;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::{map_request_with_state, map_response};
use axum::response::Response;
use axum::routing::post;
use axum::serve::Listener;
use axum::{Extension, Router};
use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result, limits};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::sync::Notify;

use self::auth::Auth;
use self::response::Rejection;
use crate::Setup;
use crate::api::{self, App, Call, Handler, Reply};

/// The largest flow, with room for escaping it.
const BODY_BYTES: usize = 2 * limits::FILE_BYTES;
const CODE_BYTES: usize = 256;

pub struct Panel {
    listener: TcpListener,
    server: Arc<Server>,
}

/// Controls a serving panel from another thread.
#[derive(Clone)]
pub struct Handle(Arc<Server>);

struct Server {
    auth: Auth,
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
        let auth = Auth::new(listener.local_addr().map_err(failure)?.port())?;
        Ok(Self { listener, server: Arc::new(Server { auth, app: App::new(setup), closing: Notify::new() }) })
    }

    pub fn handle(&self) -> Handle {
        Handle(self.server.clone())
    }

    /// Returns once the panel is closed and all work that the page started has ended.
    pub fn serve(self) -> Result<()> {
        let Self { listener, server } = self;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failure)?;
        listener.set_nonblocking(true).map_err(failure)?;
        let served = runtime.block_on(async {
            tokio::spawn(accept(tokio::net::TcpListener::from_std(listener)?, server.clone()));
            server.closing.notified().await;
            Ok(())
        });
        server.app.cancel_all("The panel was closed.");
        drop(runtime);
        server.app.finish();
        served.map_err(failure)
    }
}

impl Handle {
    /// A link that admits one browser, once. The previous link stops working.
    pub fn new_link(&self) -> Result<String> {
        self.0.auth.new_link()
    }

    pub fn close(&self) {
        self.0.closing.notify_one();
    }
}

/// Does the work of `axum::serve`, which sets no timer and so never closes a connection with unfinished headers.
async fn accept(mut listener: tokio::net::TcpListener, server: Arc<Server>) {
    let router = router(server);
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone().layer(Extension(peer)));
        tokio::spawn(
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
        );
    }
}

fn router(server: Arc<Server>) -> Router {
    let mut router = Router::new().route("/api/enter", post(enter)).fallback(asset);
    for &(name, handler) in api::ROUTES {
        router = router
            .route(&format!("/api/{name}"), post(move |State(server), body| call(server, handler, body)));
    }
    router
        .layer(map_request_with_state(server.clone(), authorize))
        .layer(map_response(response::add_security_headers))
        .with_state(server)
}

async fn authorize(State(server): State<Arc<Server>>, request: Request) -> Result<Request, Rejection> {
    server.auth.check_host(request.headers())?;
    if let Some(name) = request.uri().path().strip_prefix("/api/") {
        if request.method() != Method::POST {
            return Err(Rejection(StatusCode::METHOD_NOT_ALLOWED, "The panel's API takes only POST."));
        }
        server.auth.check_origin(request.headers())?;
        if name != "enter" {
            server.auth.check_token(request.headers())?;
        }
    }
    Ok(request)
}

async fn asset(method: Method, uri: Uri) -> Result<Response, Rejection> {
    let found = assets::find(uri.path()).filter(|_| method == Method::GET);
    let (kind, content) = found.ok_or(Rejection(StatusCode::NOT_FOUND, "The panel has no such page."))?;
    Ok(response::new(StatusCode::OK, kind, content))
}

/// Exchanges a link's code for the token.
async fn enter(
    State(server): State<Arc<Server>>,
    peer: Extension<SocketAddr>,
    body: Body,
) -> Result<Response, Rejection> {
    server.auth.check_user(peer.port())?;
    let token = server.auth.redeem(&read(body, CODE_BYTES).await?)?;
    Ok(response::of(Ok(Reply::Json(json!({ "token": token })))))
}

async fn call(server: Arc<Server>, handler: Handler, body: Body) -> Result<Response, Rejection> {
    let call = Call { body: read(body, BODY_BYTES).await?, cancel: Cancel::default() };
    // This future is dropped when the page stops waiting, and the handler must then stop too.
    let _cancel_on_drop = call.cancel.on_drop("The page stopped waiting.");
    let replied = tokio::task::spawn_blocking(move || handler(&server.app, &call)).await;
    let crashed = |_| Err(Error::bug("The request crashed. The panel's terminal says where."));
    Ok(response::of(replied.unwrap_or_else(crashed)))
}

async fn read(body: Body, limit: usize) -> Result<Bytes, Rejection> {
    let rejection = Rejection(StatusCode::PAYLOAD_TOO_LARGE, "The request is too large, or was cut short.");
    axum::body::to_bytes(body, limit).await.map_err(|_| rejection)
}

fn failure(error: std::io::Error) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot serve the panel: {error}."))
        .with_hint("Close some programs, and start it again.")
}
