//! The request parameters on which OpenAI-compatible servers differ.

use ureq::http::Uri;

const OLD_LIMIT: &str = "max_tokens";
const NEW_LIMIT: &str = "max_completion_tokens";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// The name of the token limit.
    pub limit: &'static str,
    /// Whether a request with tools sets `reasoning_effort` to `none`.
    pub tools_need_reasoning_off: bool,
}

impl Dialect {
    /// OpenAI's reasoning models refuse the old name, at Azure too. It stays the default, because Ollama ignores the
    /// new name without an error. Azure's older API versions refuse the new name.
    pub fn of(url: &Uri) -> Self {
        let host = url.host().unwrap_or_default().to_lowercase();
        let is_openai = host == "api.openai.com" || host.ends_with(".api.openai.com");
        let is_azure_v1 = host.ends_with(".openai.azure.com") && url.path().starts_with("/openai/v1/");
        Self {
            limit: if is_openai || is_azure_v1 { NEW_LIMIT } else { OLD_LIMIT },
            tools_need_reasoning_off: false,
        }
    }

    /// The dialect that a server's refusal asks for, if that is another. A gateway's address does not tell which model
    /// is behind it. No change is ever undone, so the retries end.
    pub fn after_refusal(self, message: &str) -> Option<Self> {
        let asked = Self {
            limit: if message.contains(NEW_LIMIT) && message.contains("not supported") {
                NEW_LIMIT
            } else {
                self.limit
            },
            tools_need_reasoning_off: self.tools_need_reasoning_off
                || message.contains("reasoning_effort to 'none'"),
        };
        (asked != self).then_some(asked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_provider_gets_the_name_of_the_limit_that_it_reads() {
        for (base, limit) in [
            ("https://api.openai.com/v1", NEW_LIMIT),
            ("https://eu.api.openai.com/v1", NEW_LIMIT),
            ("https://mine.openai.azure.com/openai/v1", NEW_LIMIT),
            ("https://mine.openai.azure.com/openai/deployments/mine", OLD_LIMIT),
            ("https://generativelanguage.googleapis.com/v1beta/openai", OLD_LIMIT),
            ("https://api.deepseek.com", OLD_LIMIT),
            ("http://localhost:11434/v1", OLD_LIMIT),
        ] {
            assert_eq!(
                Dialect::of(&format!("{base}/chat/completions").parse().unwrap()).limit,
                limit,
                "{base}"
            );
        }
    }
}
