//! `settings.allowedOrigins`: where a browser may go.

/// An empty list allows every origin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origins(Vec<Origin>);

/// A scheme, a host and a port. As a pattern, its host may begin with `*.` and its port may be `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    scheme: String,
    host: String,
    /// Empty for the scheme's usual one.
    port: String,
}

impl Origin {
    /// `None` unless `text` is like `https://example.com`, `http://*.example.com:*` or `file://`.
    pub fn pattern(text: &str) -> Option<Self> {
        let (origin, rest) = Self::split(text.trim())?;
        let has_stray_star = origin.host.strip_prefix("*.").unwrap_or(&origin.host).contains('*');
        (matches!(rest, "" | "/") && !has_stray_star).then_some(origin)
    }

    /// Rejects URLs that a browser would parse differently, such as those with a user name or an escape in the host.
    fn split(url: &str) -> Option<(Self, &str)> {
        let (scheme, rest) = url.split_once("://")?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (host, port) =
            authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((authority, ""));
        let scheme = scheme.to_ascii_lowercase();
        let usual_port = match scheme.as_str() {
            "http" if !host.is_empty() => "80",
            "https" if !host.is_empty() => "443",
            "file" if authority.is_empty() => "",
            _ => return None,
        };
        let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || "-._*[]:".contains(c))
            && (port == "*" || port.bytes().all(|digit| digit.is_ascii_digit()));
        let port = if port == usual_port { "" } else { port }.to_owned();
        is_plain.then(|| (Self { scheme, host: host.to_ascii_lowercase(), port }, rest))
    }

    fn covers(&self, other: &Self) -> bool {
        let by_suffix = self.host.strip_prefix('*').is_some_and(|suffix| other.host.ends_with(suffix));
        self.scheme == other.scheme
            && (self.host == other.host || by_suffix)
            && (self.port == other.port || self.port == "*")
    }

    /// A regular expression, without alternation, for the origin's URLs as a browser normalizes them.
    fn expression(&self) -> String {
        let host = self.host.replace('.', "\\.").replace('[', "\\[").replace(']', "\\]");
        let port = match self.port.as_str() {
            "" => String::new(),
            "*" => "(:[0-9]+)?".to_owned(),
            port => format!(":{port}"),
        };
        format!("^{}://{}{port}/", self.scheme, host.replace('*', "[^/@:]+"))
    }
}

impl Origins {
    pub fn new(origins: Vec<Origin>) -> Self {
        Self(origins)
    }

    pub fn is_unlimited(&self) -> bool {
        self.0.is_empty()
    }

    pub fn allows(&self, url: &str) -> bool {
        let is_blank = matches!(url.split(['?', '#']).next(), Some("about:blank" | "about:srcdoc"));
        let origin = Origin::split(url.strip_prefix("blob:").unwrap_or(url));
        self.is_unlimited()
            || is_blank
            || origin.is_some_and(|(origin, _)| self.0.iter().any(|allowed| allowed.covers(&origin)))
    }

    /// For a browser that filters by regular expressions.
    pub fn expressions(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(Origin::expression)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_scheme_host_and_port_pass() {
        let patterns = ["https://Shop.test/", "http://*.intra.test:*", "http://[::1]:81", "file://"];
        let origins = Origins::new(patterns.map(|text| Origin::pattern(text).unwrap()).into());
        for url in ["https://shop.test:443/a?b", "http://a.b.intra.test:9", "http://[::1]:81/", "file:///a"] {
            assert!(origins.allows(url), "{url}");
        }
        for url in [
            "http://shop.test",
            "https://shop.test:8443",
            "https://shop.test.other.test",
            "https://shop.test@other.test",
            "http://other.test\\.intra.test",
            "http://intra.test",
            "http://xintra.test",
            "file://server/share",
            "data:text/html,https://shop.test",
            "about:config",
        ] {
            assert!(!origins.allows(url), "{url}");
        }
    }

    #[test]
    fn a_pattern_is_an_origin_and_no_more() {
        for text in ["shop.test", "https://shop.test/cart", "https://*", "https://a*.test", "ftp://a", ""] {
            assert_eq!(Origin::pattern(text), None, "{text}");
        }
    }
}
