//! How deskhand speaks to a server that the user has configured.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;

/// For requests to `url`. Any status is an answer, and not an error.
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

pub(crate) fn is_local(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
