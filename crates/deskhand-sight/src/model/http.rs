//! HTTP requests to a server that the user has configured.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::Result;
use deskhand_os::Caller;
use rustls::CertificateError;
use ureq::http::Uri;
use ureq::tls::TlsConfig;
use ureq::typestate::WithBody;
use ureq::{Agent, ProxyProtocol, RequestBuilder};

use super::certificates::trusted_roots;
use super::proxy::proxy_for;

const TRUST_HINT: &str = "If you trust whoever issued it, add their root certificate to the system's store, or name \
                          its PEM file in SSL_CERT_FILE.";
const PROXY_HINT: &str = "Check the proxy's address and login, which HTTPS_PROXY or HTTP_PROXY can give. To connect \
                          directly, add the host to NO_PROXY.";

/// Posts to one address, with the caller's proxy and certificates. It treats no HTTP status as an error.
pub struct HttpClient {
    agent: Agent,
    url: Uri,
}

impl HttpClient {
    pub fn new(url: &Uri, timeout: Duration, caller: &Caller) -> Result<Self> {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but aws-lc is a far larger build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let proxy = proxy_for(url, caller)?;
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let is_tls_proxy = proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        if url.scheme_str() == Some("https") || is_tls_proxy {
            tls = tls.root_certs(trusted_roots(caller)?);
        }
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(proxy)
            .http_status_as_error(false)
            // Keys, pictures and screen text go to the configured address and nowhere else.
            .max_redirects(0)
            .timeout_global(Some(timeout));
        Ok(Self { agent: config.build().into(), url: url.clone() })
    }

    pub fn post_json(&self) -> RequestBuilder<WithBody> {
        self.agent.post(self.url.clone()).content_type("application/json")
    }

    /// Says why a request failed, as the end of a sentence about the server. Gives a hint where the fix is known.
    /// The text has no path and no login, which may be secret.
    pub fn explain(&self, error: &ureq::Error) -> (String, Option<&'static str>) {
        let proxy = self.agent.config().proxy();
        let (cause, hint) = match (tls_error(error), error) {
            (Some(rustls::Error::InvalidCertificate(fault)), _) => explain_certificate(fault),
            (_, ureq::Error::ConnectProxyFailed(reason)) if reason.contains("407") => {
                ("the proxy demands a valid login (407)".to_owned(), Some(PROXY_HINT))
            }
            (_, ureq::Error::Io(error)) => (error.to_string(), proxy.map(|_| PROXY_HINT)),
            (_, ureq::Error::BadUri(_)) => ("its address is not valid".to_owned(), None),
            (_, error) => (error.to_string(), proxy.map(|_| PROXY_HINT)),
        };
        let route = proxy.map(|proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port()));
        (format!("cannot be reached{}: {cause}", route.unwrap_or_default()), hint)
    }
}

fn tls_error(error: &ureq::Error) -> Option<&rustls::Error> {
    match error {
        ureq::Error::Rustls(error) => Some(error),
        ureq::Error::Io(error) => error.get_ref()?.downcast_ref(),
        _ => None,
    }
}

fn explain_certificate(fault: &CertificateError) -> (String, Option<&'static str>) {
    use CertificateError::{Expired, ExpiredContext, NotValidForName, NotValidForNameContext, UnknownIssuer};
    let (cause, hint) = match fault {
        UnknownIssuer => ("is not from a trusted authority".to_owned(), TRUST_HINT),
        NotValidForName | NotValidForNameContext { .. } => (
            "is for another host name".to_owned(),
            "In its address, use the host name that the certificate has.",
        ),
        Expired | ExpiredContext { .. } => {
            ("has expired".to_owned(), "Check this machine's clock, or have the certificate renewed.")
        }
        fault => (format!("is not accepted ({fault})"), TRUST_HINT),
    };
    (format!("its certificate {cause}"), Some(hint))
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
