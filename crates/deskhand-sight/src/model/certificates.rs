//! Chooses the certificate authorities that a server's certificate is checked against.

use std::path::Path;

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::tls::{Certificate, RootCerts};

/// Those that the caller's `SSL_CERT_FILE` and `SSL_CERT_DIR` name, or else the system's.
pub fn trusted_roots(caller: &Caller) -> Result<RootCerts> {
    let file = caller.variable("SSL_CERT_FILE").map(|file| caller.resolve(Path::new(file)));
    let folders = caller.variable("SSL_CERT_DIR").into_iter().flat_map(std::env::split_paths);
    let folders: Vec<_> = folders.map(|folder| caller.resolve(&folder)).collect();
    if file.is_none() && folders.is_empty() {
        return Ok(system_roots());
    }
    let mut found = load_certs_from_paths(file.as_deref(), None);
    for folder in &folders {
        let more = load_certs_from_paths(None, Some(folder));
        found.certs.extend(more.certs);
        found.errors.extend(more.errors);
    }
    if found.certs.is_empty() {
        let cause = found.errors.first().map(|error| format!(": {error}")).unwrap_or_default();
        return Err(ErrorType::InvalidParameter
            .because(format!("SSL_CERT_FILE and SSL_CERT_DIR name no certificate{cause}."))
            .with_hint("Name a file of PEM certificates, or unset both to use the system's."));
    }
    Ok(roots(&found.certs))
}

fn system_roots() -> RootCerts {
    // Windows fetches roots on demand, so a copy of its store would lack some.
    if cfg!(windows) {
        return RootCerts::PlatformVerifier;
    }
    match load_native_certs().certs.as_slice() {
        // A slim container has no certificates. Mozilla's are built in for that case.
        [] => RootCerts::WebPki,
        found => roots(found),
    }
}

fn roots(certificates: &[CertificateDer<'_>]) -> RootCerts {
    certificates.iter().map(|der| Certificate::from_der(der).to_owned()).into()
}
