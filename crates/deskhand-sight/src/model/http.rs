//! HTTP requests to a server that the user has configured.

use std::net::IpAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::Result;
use ureq::http::Uri;

/// Returns an agent for requests to `url`. It treats no HTTP status as an error.
pub fn http_agent(url: &Uri, timeout: Duration) -> ureq::Agent {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc is a far larger build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ureq::Agent::config_builder()
        .tls_config(ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .http_status_as_error(false)
        // Keys, pictures and screen text go to the configured address and nowhere else.
        .max_redirects(0)
        .timeout_global(Some(timeout));
    if is_local(url) { config.proxy(None) } else { config }.build().into()
}

/// Runs a blocking request on its own thread, so that a stop ends the wait. Returns `None` if the thread panics.
pub fn run_cancellable<T: Send + 'static>(
    name: &str,
    progress: &Progress,
    request: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>> {
    let (sender, receiver) = mpsc::channel();
    deskhand_os::spawn(name, move || drop(sender.send(request())))?;
    loop {
        match receiver.recv_timeout(Progress::CHECK_INTERVAL) {
            Err(mpsc::RecvTimeoutError::Timeout) => progress.check()?,
            answer => return Ok(answer.ok()),
        }
    }
}

pub(crate) fn is_local(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
