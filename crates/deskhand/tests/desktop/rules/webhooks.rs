//! A webhook in a company's network.

use serde_json::json;

use super::{Scene, Watch};
use crate::harness::{Answer, Authority, ModelServer, ProxyServer, TIMEOUT};

#[test]
fn a_webhook_goes_through_the_proxy_and_only_to_a_trusted_server() {
    let (scene, authority) = (Scene::new(), Authority::new("Company"));
    // It records any JSON that is posted to it.
    let server =
        ModelServer::start_tls("hook.test", authority.certify("hook.test"), |_, _| Answer::Status(200, ""));
    let proxy = ProxyServer::start(server.address, None);
    let url = format!("https://hook.test:{}/v1/chat/completions", server.address.port());
    let timeout: u64 = TIMEOUT.parse().unwrap();
    let notification =
        json!({"type": "webhook", "url": url, "message": "{WindowTitle}", "timeoutMs": timeout});
    scene.configure(json!({}), &[json!({"name": "Go", "notification": notification})]);

    for (trusted, result, part) in
        [(Authority::new("Other"), "unsent", "not from a trusted authority"), (authority, "notified", "")]
    {
        let mut command = scene.desktop.deskhand(&["watch", "--json", "--timeout", TIMEOUT]);
        command.env("SSL_CERT_FILE", scene.desktop.sandbox.write("trusted.pem", trusted.pem()));
        let watch = Watch::start(&scene.desktop, command.env("HTTPS_PROXY", proxy.address.to_string()));
        scene.answered(result, "Go");
        watch.event(result, part);
        watch.end();
    }
    let messages: Vec<_> = server.requests().iter().map(|body| body["message"].clone()).collect();
    assert_eq!((messages, proxy.asked().len()), (vec![json!("notified")], 2));
}
