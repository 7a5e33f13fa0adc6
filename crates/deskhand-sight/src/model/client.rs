//! Chat completions, with back-off, a time limit and cancellation.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, spawn};
use deskhand_tree::Element;
use serde_json::{Value, json};
use ureq::http::Uri;

use super::{AgentSettings, ApiKey, CurrentSettings, Skill};
use crate::http::{http_agent, is_local};

const ATTEMPTS: u32 = 5;
/// Each of these costs the whole time limit.
const SILENT_ATTEMPTS: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Model {
    http: ureq::Agent,
    url: Uri,
    id: String,
    key: Option<ApiKey>,
    settings: AgentSettings,
    current: CurrentSettings,
}

struct Answer {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

impl Model {
    /// Sends nothing yet. `config_file` is for the message that says what to configure.
    pub fn new(
        current: CurrentSettings,
        skill: Skill,
        config_file: &Path,
        caller: &Caller,
        progress: &Progress,
    ) -> Result<Self> {
        let settings = current()?;
        let unusable = |cause: &str| {
            ErrorType::InvalidParameter.because(cause).with_hint(format!(
                "In {}, set \"agentSettings\": {{\"endpoint\": \"http://localhost:11434/v1\", \"modelId\": \"…\"}} \
                 for any OpenAI-compatible API. Its key goes in DESKHAND_API_KEY.",
                config_file.display()
            ))
        };
        let endpoint =
            settings.endpoint.as_deref().ok_or_else(|| unusable("No model endpoint is configured."))?;
        let url = completions_url(endpoint).ok_or_else(|| {
            unusable("The config's agentSettings.endpoint is not an http:// or https:// address.")
        })?;
        let id = settings
            .vision_model_id
            .as_ref()
            .filter(|_| skill == Skill::Vision)
            .or(settings.model_id.as_ref());
        let id = id.ok_or_else(|| unusable("The config's agentSettings.modelId is not set."))?.clone();
        let key = ApiKey::find(settings.api_key.as_ref(), caller, progress)?;

        if !is_local(&url) && key.is_some() && url.scheme_str() == Some("http") {
            progress.warn("The endpoint is not https, so the key travels unencrypted.");
        }
        Ok(Self { http: http_agent(&url, settings.timeout), url, id, key, settings, current })
    }

    /// Those that it was made with.
    pub fn settings(&self) -> &AgentSettings {
        &self.settings
    }

    pub fn key(&self) -> Option<&ApiKey> {
        self.key.as_ref()
    }

    /// The model and its host. The rest of an address may hold a token.
    pub fn name(&self) -> String {
        format!("{} at {}", self.id, self.url.host().unwrap_or_default())
    }

    /// The model's next message.
    pub fn complete(&self, messages: &[Value], tools: &[Value], progress: &Progress) -> Result<Value> {
        let body = self.request(messages, tools).to_string();
        let (mut attempt, mut silences) = (0, 0);
        loop {
            attempt += 1;
            let (cause, asked) = match self.post(body.clone(), progress)? {
                Ok(answer) if (200..300).contains(&answer.status) => return self.message(&answer.body),
                Ok(Answer { status: status @ (408 | 429 | 500..), retry_after, body }) => {
                    (format!("answered {status}: {}", self.complaint(&body)), retry_after)
                }
                Ok(Answer { status, body, .. }) => {
                    return Err(self.failure(&format!("answered {status}: {}", self.complaint(&body))));
                }
                Err(ureq::Error::Timeout(_)) => {
                    silences += 1;
                    (format!("did not answer within {} s", self.settings.timeout.as_secs()), None)
                }
                Err(ureq::Error::Io(error)) if was_dropped(&error) => {
                    ("dropped the connection".to_owned(), None)
                }
                Err(error) => {
                    return Err(
                        self.failure(&format!("cannot be reached: {}", self.hide(&error.to_string())))
                    );
                }
            };
            if attempt == ATTEMPTS || silences == SILENT_ATTEMPTS {
                return Err(self.failure(&format!("{cause} (tried {attempt} times)")));
            }
            progress.warn(format!("The model {cause}; trying again."));
            progress.pause(asked.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1))).min(LONGEST_PAUSE))?;
        }
    }

    fn request(&self, messages: &[Value], tools: &[Value]) -> Value {
        let mut request = json!({"model": self.id, "messages": messages});
        if !tools.is_empty() {
            request["tools"] = tools.into();
        }
        if let Some(tokens) = self.settings.max_tokens {
            // OpenAI's newer models refuse the name that other servers know.
            let is_openai = self.url.host() == Some("api.openai.com");
            request[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = tokens.into();
        }
        if let Some(temperature) = self.settings.temperature {
            request["temperature"] = temperature.into();
        }
        request
    }

    /// On a thread of its own, so that a stop is felt while the model thinks.
    fn post(&self, body: String, progress: &Progress) -> Result<Result<Answer, ureq::Error>> {
        progress.check()?;
        if !(self.current)()?.has_recipient_of(&self.settings) {
            return Err(ErrorType::NotAllowed
                .because(format!("agentSettings have changed, so nothing more is sent to {}.", self.name()))
                .with_hint("Ask again, to use the config as it is now."));
        }
        let mut request = self.http.post(self.url.clone()).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {}", key.expose()));
        }
        let (sender, receiver) = mpsc::channel();
        let exchange = move || {
            let mut response = request.send(body)?;
            let seconds =
                response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            let body = response.body_mut().read_to_string()?;
            Ok(Answer {
                status: response.status().as_u16(),
                retry_after: seconds.map(Duration::from_secs),
                body,
            })
        };
        spawn("model", move || drop(sender.send(exchange())))?;
        loop {
            match receiver.recv_timeout(Progress::CHECK_INTERVAL) {
                Ok(answer) => return Ok(answer),
                Err(mpsc::RecvTimeoutError::Timeout) => progress.check()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(self.failure("cannot be asked")),
            }
        }
    }

    fn message(&self, body: &str) -> Result<Value> {
        let mut answer: Value = serde_json::from_str(body).unwrap_or_default();
        let message = answer.pointer_mut("/choices/0/message").filter(|message| message.is_object());
        message
            .map(Value::take)
            .ok_or_else(|| self.failure(&format!("gave no message: {}", self.complaint(body))))
    }

    fn complaint(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        excerpt(&self.hide(json["error"]["message"].as_str().unwrap_or(body)), 300)
    }

    /// Servers quote the key that they refuse.
    fn hide(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key.expose(), Element::MASK))
    }

    fn failure(&self, cause: &str) -> Error {
        ErrorType::InternalError.because(format!("The model {} {cause}.", self.name())).with_hint(
            "Check the server, the key, and endpoint, modelId and timeoutSeconds in agentSettings.",
        )
    }
}

fn completions_url(endpoint: &str) -> Option<Uri> {
    let (base, query) = endpoint.split_at(endpoint.find('?').unwrap_or(endpoint.len()));
    let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
    let url: Uri = format!("{base}/chat/completions{query}").parse().ok()?;
    matches!(url.scheme_str(), Some("http" | "https")).then_some(url)
}

fn was_dropped(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_is_a_base_or_the_whole_address() {
        for endpoint in
            ["https://a.test/v1?v=2", "https://a.test/v1/?v=2", "https://a.test/v1/chat/completions?v=2"]
        {
            assert_eq!(completions_url(endpoint).unwrap(), "https://a.test/v1/chat/completions?v=2");
        }
        assert_eq!(completions_url("localhost:11434/v1"), None);
    }
}
