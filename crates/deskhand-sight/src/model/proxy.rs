//! Chooses the proxy for an address.

use std::net::IpAddr;

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use hyper_util::client::proxy::matcher::Matcher;
use ureq::Proxy;
use ureq::http::Uri;

/// Returns `None` for a direct connection. The variables are the caller's, because a daemon's own may be old.
pub fn proxy_for(url: &Uri, caller: &Caller) -> Result<Option<Proxy>> {
    let variable = |name: &'static str| {
        let value = caller.variable(name).or_else(|| caller.variable(&name.to_lowercase()))?;
        Some((name, value.trim().to_owned()))
    };
    if is_loopback(url) || variable("NO_PROXY").is_some_and(|(_, list)| is_listed(url, &list)) {
        return Ok(None);
    }
    let for_scheme = if url.scheme_str() == Some("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let found = variable(for_scheme).or_else(|| variable("ALL_PROXY")).or_else(|| system_proxy(url));
    let Some((source, address)) = found else { return Ok(None) };
    // The address is not quoted, since it may hold a password.
    Proxy::new(&address).map(Some).map_err(|_| {
        ErrorType::InvalidParameter.because(format!("{source} does not hold a proxy's address.")).with_hint(
            "Write it as http://HOST:PORT, or as http://USER:PASSWORD@HOST:PORT with percent-encoding.",
        )
    })
}

/// Whether `url` is on this machine. Servers such as Ollama print 0.0.0.0 as their address.
pub fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

/// The matcher knows domains, addresses and networks. It lacks `*.domain`, and its `*` leaves out addresses.
fn is_listed(url: &Uri, list: &str) -> bool {
    list.split(',').any(|entry| entry.trim() == "*")
        || Matcher::builder().all("any-proxy").no(list.replace("*.", ".")).build().intercept(url).is_none()
}

/// The proxy in Internet Options, unless its exceptions name `url`.
#[cfg(windows)]
fn system_proxy(url: &Uri) -> Option<(&'static str, String)> {
    // The scheme is dropped: `https=HOST:PORT` there names a plain HTTP proxy, which the matcher takes for a TLS one.
    Some(("Internet Options", Matcher::from_system().intercept(url)?.uri().authority()?.to_string()))
}

#[cfg(not(windows))]
fn system_proxy(_: &Uri) -> Option<(&'static str, String)> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let proxy = proxy_for(&url.parse().unwrap(), &Caller { variables, ..Caller::default() })?;
        Ok(proxy.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_schemes_own_variable_comes_before_all_proxy() {
        let variables =
            [("https_proxy", "secure.test:1"), ("HTTP_PROXY", ""), ("ALL_PROXY", "http://all.test")];
        assert_eq!(chosen("https://a.test", &variables).unwrap().unwrap(), "secure.test");
        assert_eq!(chosen("http://a.test", &variables).unwrap().unwrap(), "all.test");
    }

    #[test]
    fn loopback_and_no_proxy_are_reached_directly() {
        let is_direct = |host: &str, list: &str| {
            let variables = [("HTTPS_PROXY", "proxy.test:1"), ("no_proxy", list)];
            chosen(&format!("https://{host}:8443/v1"), &variables).unwrap().is_none()
        };
        for host in ["LocalHost", "a.localhost", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"] {
            assert!(is_direct(host, ""), "{host}");
        }
        let list = "corp.test, .dot.test,*.star.test,192.0.2.0/25";
        for host in ["corp.test", "AI.corp.test", "a.dot.test", "a.star.test", "192.0.2.7"] {
            assert!(is_direct(host, list), "{host}");
        }
        for host in ["notcorp.test", "localhost.test", "192.0.2.200"] {
            assert!(!is_direct(host, list) && is_direct(host, "*"), "{host}");
        }
    }

    #[test]
    fn a_malformed_proxy_is_an_error_that_quotes_no_password() {
        let error = chosen("https://a.test", &[("HTTPS_PROXY", "ftp://me:hunter2@proxy.test")]).unwrap_err();
        assert!(error.describe().contains("HTTPS_PROXY") && !error.describe().contains("hunter2"));
    }
}
