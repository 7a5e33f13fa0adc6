//! Chat completions, with back-off, a time limit and cancellation.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_tree::Element;
use serde_json::{Value, json};
use ureq::http::{Response, Uri};

use super::dialect::Dialect;
use super::http::{HttpClient, run_cancellable};
use super::proxy::is_loopback;
use super::{AgentSettings, ApiKey, CurrentSettings, Skill};

const ATTEMPTS: u32 = 5;
/// Fewer timeouts are retried, because each costs the whole time limit.
const SILENT_ATTEMPTS: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const CHECK_SETTINGS: &str =
    "Check the server, the key, and endpoint, modelId and timeoutSeconds in agentSettings.";

pub struct Model {
    http: HttpClient,
    url: Uri,
    id: String,
    key: Option<ApiKey>,
    settings: AgentSettings,
    current: CurrentSettings,
    dialect: Mutex<Dialect>,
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
        let for_vision = settings.vision_model_id.as_ref().filter(|_| skill == Skill::Vision);
        let id = for_vision.or(settings.model_id.as_ref());
        let id = id.ok_or_else(|| unusable("The config's agentSettings.modelId is not set."))?.clone();
        let key = ApiKey::find(settings.api_key.as_ref(), caller, progress)?;

        if !is_loopback(&url) && key.is_some() && url.scheme_str() == Some("http") {
            progress.warn("The endpoint is not https, so the key travels unencrypted.");
        }
        let (http, dialect) = (HttpClient::new(&url, settings.timeout, caller)?, Dialect::of(&url).into());
        Ok(Self { http, url, id, key, settings, current, dialect })
    }

    /// The settings at the time when the model was created.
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
        let (mut attempt, mut silences) = (0, 0);
        loop {
            attempt += 1;
            let (cause, asked) = match self.post(self.request(messages, tools).to_string(), progress)? {
                Ok(answer) if answer.status().is_success() => return self.message(answer.body(), progress),
                Ok(answer) if answer.status() == 400 && self.adapt_to(answer.body(), progress) => {
                    attempt -= 1;
                    continue;
                }
                Ok(answer) => {
                    let status = answer.status().as_u16();
                    let cause = format!("answered {status}: {}", self.error_text(answer.body()));
                    if !matches!(status, 408 | 429 | 500..) {
                        return Err(self.failure(&cause));
                    }
                    let seconds =
                        answer.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
                    (cause, seconds.map(Duration::from_secs))
                }
                Err(ureq::Error::Timeout(_)) => {
                    silences += 1;
                    (format!("did not answer within {} s", self.settings.timeout.as_secs()), None)
                }
                Err(ureq::Error::Io(error)) if was_dropped(&error) => {
                    ("dropped the connection".to_owned(), None)
                }
                Err(error) => {
                    let (cause, hint) = self.http.explain(&error);
                    return Err(self.failure(&self.hide(&cause)).with_hint(hint.unwrap_or(CHECK_SETTINGS)));
                }
            };
            if attempt == ATTEMPTS || silences == SILENT_ATTEMPTS {
                return Err(self.failure(&format!("{cause} (tried {attempt} times)")));
            }
            progress.warn(format!("The model {cause}; trying again."));
            progress.pause(asked.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1))).min(LONGEST_PAUSE))?;
        }
    }

    /// Changes the parameters of later requests as a refusal asks. Returns whether anything changed.
    fn adapt_to(&self, refusal: &str, progress: &Progress) -> bool {
        let mut dialect = self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(asked) = dialect.after_refusal(&self.error_text(refusal)) else { return false };
        if asked.tools_need_reasoning_off && !dialect.tools_need_reasoning_off {
            progress
                .warn("The model takes tools only with its reasoning off, so reasoning_effort is now none.");
        }
        *dialect = asked;
        true
    }

    fn request(&self, messages: &[Value], tools: &[Value]) -> Value {
        let dialect = *self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        let mut request = json!({"model": self.id, "messages": messages});
        if !tools.is_empty() {
            request["tools"] = tools.into();
            if dialect.tools_need_reasoning_off {
                request["reasoning_effort"] = "none".into();
            }
        }
        if let Some(tokens) = self.settings.max_tokens {
            request[dialect.limit] = tokens.into();
        }
        if let Some(temperature) = self.settings.temperature {
            request["temperature"] = temperature.into();
        }
        request
    }

    /// Sends one request. Fails if the config now names another recipient.
    fn post(&self, body: String, progress: &Progress) -> Result<Result<Response<String>, ureq::Error>> {
        progress.check()?;
        if !(self.current)()?.has_recipient_of(&self.settings) {
            return Err(ErrorType::NotAllowed
                .because(format!("agentSettings have changed, so nothing more is sent to {}.", self.name()))
                .with_hint("Ask again, to use the config as it is now."));
        }
        let mut request = self.http.post_json();
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {}", key.expose()));
        }
        let exchange = move || {
            let (head, mut body) = request.send(body)?.into_parts();
            Ok(Response::from_parts(head, body.read_to_string()?))
        };
        run_cancellable("model", progress, exchange)?.ok_or_else(|| self.failure("cannot be asked"))
    }

    fn message(&self, body: &str, progress: &Progress) -> Result<Value> {
        let mut answer: Value = serde_json::from_str(body).unwrap_or_default();
        if answer["choices"][0]["finish_reason"] == "length" {
            progress.warn(
                "The model's answer was cut off. Raise agentSettings.maxTokens or the server's context size.",
            );
        }
        let message = answer.pointer_mut("/choices/0/message").filter(|message| message.is_object());
        message
            .map(Value::take)
            .ok_or_else(|| self.failure(&format!("gave no message: {}", self.error_text(body))))
    }

    fn error_text(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini wraps its error in a list.
        let json = json.get(0).unwrap_or(&json);
        excerpt(&self.hide(json["error"]["message"].as_str().unwrap_or(body)), 300)
    }

    /// Servers quote the key that they refuse.
    fn hide(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key.expose(), Element::MASK))
    }

    fn failure(&self, cause: &str) -> Error {
        ErrorType::InternalError
            .because(format!("The model {} {cause}.", self.name()))
            .with_hint(CHECK_SETTINGS)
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
