//! The debugging port of a running browser.

use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DebugAddress {
    /// In lower case. An IPv6 address has its brackets.
    pub host: String,
    pub port: u16,
}

impl DebugAddress {
    pub fn is_loopback(&self) -> bool {
        let number = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.host == "localhost" || number.is_ok_and(|number| number.is_loopback())
    }
}

impl FromStr for DebugAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_start_matches("http://").trim_end_matches('/');
        let (host, port) = text.rsplit_once(':').unwrap_or(("127.0.0.1", text));
        let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        let in_brackets = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let is_host = is_name || in_brackets.is_some_and(|inner| inner.parse::<IpAddr>().is_ok());
        let port = port.parse::<NonZeroU16>().ok().filter(|_| is_host);
        let port = port.ok_or("write the debugging port as 9222, or as localhost:9222")?;
        Ok(Self { host: host.to_ascii_lowercase(), port: port.get() })
    }
}

impl fmt::Display for DebugAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        let is_loopback = |text: &str| text.parse::<DebugAddress>().map(|address| address.is_loopback()).ok();
        for text in ["9222", "LocalHost:1", "http://127.0.0.2:9222/", "[::1]:9222"] {
            assert_eq!(is_loopback(text), Some(true), "{text}");
        }
        for text in ["localhost.shop.test:1", "127.0.0.1.shop.test:1", "0.0.0.0:1"] {
            assert_eq!(is_loopback(text), Some(false), "{text}");
        }
        for text in ["", "0", "70000", "localhost", ":1", "localhost@shop.test:1", "a/b:1"] {
            assert_eq!(is_loopback(text), None, "{text}");
        }
    }
}
