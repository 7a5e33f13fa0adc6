//! A page's own selectors run on text that is not masked.

use super::*;
use crate::mcp::Server;

/// It copies the password into the `value` attribute, as React does.
const PAGE: &str = r#"<input type=password aria-label=Key id=key oninput="this.setAttribute('value', this.value)">
<button onclick="fetch('/told', {method: 'POST', body: key.value}); said.append('Welcome ' + key.value)">Go</button>
<p id=said></p>"#;

#[test]
fn a_model_cannot_test_for_a_part_of_a_secret() {
    let web = Web::new("chromium", &[("/page", PAGE)]);
    let mut server = Server::start(web.deskhand(&["mcp"]).env("DESKHAND_SECRET_KEY", "entry123"));
    let steps = json!([
        {"action": "navigate", "url": web.server.url("/page")},
        {"action": "fill", "selector": "label=Key", "text": "{{secret:KEY}}"},
        {"action": "click", "selector": "text=Go"},
        {"action": "wait", "selector": "css=p[id=said]", "text": "Welcome ••••••••"},
    ]);
    let reply = server.call("act", json!({"steps": steps}));
    assert!(reply["success"] == true && !reply.to_string().contains("entry"), "{reply}");
    assert_eq!(web.server.await_request("/told").body, "entry123");
    for guess in ["e", "x"] {
        for selector in [
            format!("text=Welcome {guess}"),
            format!("css=p:has-text(\"Welcome {guess}\")"),
            format!("css=input[value^={guess}]"),
        ] {
            let reply = server.call("find", json!({"selector": selector}));
            assert!(reply["errorMessage"].as_str().unwrap().contains("holds a secret"), "{reply}");
        }
    }
}
