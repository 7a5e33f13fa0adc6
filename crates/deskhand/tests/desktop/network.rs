//! Certificates and proxies on the way to a model. A sandbox passes on none of this machine's variables.

use serde_json::json;

use crate::harness::{
    Answer, Authority, DESKHAND, Desktop, ModelServer, ProxyServer, Run, Sandbox, TIMEOUT, eventually,
};

const KEY: &str = "sk-test-0123456789";

/// A model at `host` whose certificate is for `certified`, and which `company.pem` vouches for.
fn company_model(sandbox: &Sandbox, host: &str, certified: &str) -> ModelServer {
    let authority = Authority::new("Company");
    sandbox.write("company.pem", authority.pem());
    let words = r#"{"found": false}"#;
    let model = ModelServer::start_tls(host, authority.certify(certified), move |_, _| {
        Answer::Message(json!({"content": words}))
    });
    model.configure(sandbox, json!({}));
    model
}

fn ask(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Run {
    let mut agent = sandbox.command(DESKHAND);
    Run::of(agent.args(["agent", "Hello"]).env("DESKHAND_API_KEY", KEY).envs(variables.iter().copied()))
}

#[track_caller]
fn assert_says(run: Run, status: i32, parts: &[&str]) {
    let run = run.exits(status);
    assert!(parts.iter().all(|part| run.stderr.contains(part)), "{run}");
    assert!(!run.stderr.contains(KEY) && !run.stderr.contains("hunter2"), "{run}");
}

#[test]
fn a_companys_authority_is_trusted_once_it_is_named() {
    let sandbox = Sandbox::new();
    let model = company_model(&sandbox, "127.0.0.1", "127.0.0.1");
    sandbox.write("other.pem", Authority::new("Other").pem());
    for variables in [&[][..], &[("SSL_CERT_FILE", "other.pem")]] {
        assert_says(ask(&sandbox, variables), 4, &["not from a trusted authority", "SSL_CERT_FILE"]);
    }
    eventually("both handshakes to fail", || (model.failed_handshakes() == 2).then_some(()));
    assert_says(ask(&sandbox, &[("SSL_CERT_FILE", "missing.pem")]), 2, &["no certificate", "missing.pem"]);
    assert!(model.requests().is_empty());

    ask(&sandbox, &[("SSL_CERT_FILE", "company.pem")]).exits(0);
    ask(&sandbox, &[("SSL_CERT_DIR", "missing:.")]).exits(0);
    assert_eq!(model.requests().len(), 2);
    assert_eq!(model.requests()[0]["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn a_certificate_for_another_host_gets_no_key() {
    let sandbox = Sandbox::new();
    let model = company_model(&sandbox, "127.0.0.1", "other.test");
    assert_says(ask(&sandbox, &[("SSL_CERT_FILE", "company.pem")]), 4, &["for another host name"]);
    eventually("the handshake to fail", || (model.failed_handshakes() == 1).then_some(()));
    assert!(model.requests().is_empty());
}

#[test]
fn the_agent_goes_through_the_proxy_and_still_checks_the_certificate() {
    let sandbox = Sandbox::new();
    let model = company_model(&sandbox, "model.test", "model.test");
    let proxy = ProxyServer::start(model.address, Some("me:hunter2@"));
    let [right, wrong] = ["%40", ""].map(|end| format!("http://me:hunter2{end}@{}", proxy.address));
    let (trust, route) = (("SSL_CERT_FILE", "company.pem"), format!("through the proxy {}", proxy.address));
    assert_says(ask(&sandbox, &[trust, ("HTTPS_PROXY", &wrong)]), 4, &[&route, "login", "NO_PROXY"]);
    assert_says(ask(&sandbox, &[("HTTPS_PROXY", &right)]), 4, &[&route, "not from a trusted authority"]);
    assert!(model.requests().is_empty());

    ask(&sandbox, &[trust, ("https_proxy", &right), ("NO_PROXY", "other.test")]).exits(0);
    ask(&sandbox, &[trust, ("ALL_PROXY", &format!("socks5h://{}", proxy.address))]).exits(0);
    assert_eq!(model.requests().len(), 2);
    assert_eq!(proxy.asked(), vec![format!("model.test:{}", model.address.port()); 4]);
}

#[test]
fn loopback_never_goes_through_the_proxy() {
    for host in ["127.0.0.1", "localhost"] {
        let sandbox = Sandbox::new();
        let model = company_model(&sandbox, host, host);
        let proxy = ProxyServer::start(model.address, None);
        let address = proxy.address.to_string();
        ask(
            &sandbox,
            &[("SSL_CERT_FILE", "company.pem"), ("HTTPS_PROXY", &address), ("ALL_PROXY", &address)],
        )
        .ok();
        assert_eq!((model.requests().len(), proxy.asked().len()), (1, 0));
    }
}

#[test]
fn vision_uses_the_proxy_and_certificates_of_the_command_and_not_of_the_daemon() {
    let desktop = Desktop::start();
    let app = desktop.fixture("canvas.py", &[]);
    desktop.run(&["snapshot", "--pid", &app.id(), "--timeout", TIMEOUT]).exits(0);
    let model = company_model(&desktop.sandbox, "model.test", "model.test");
    let proxy = ProxyServer::start(model.address, None);
    let mut locate = desktop.deskhand(&["locate", "the disc", "--pid", &app.id(), "--timeout", TIMEOUT]);
    locate.env("SSL_CERT_FILE", "company.pem").env("HTTPS_PROXY", proxy.address.to_string());
    assert_says(Run::of(&mut locate), 1, &["does not see"]);
    assert_eq!((model.requests().len(), proxy.asked().len()), (1, 1));
}
