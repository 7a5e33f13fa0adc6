//! Reading the timeline.

use deskhand_base::{ErrorType, Result};
use deskhand_engine::timeline::{self, Event, Kind, Query};
use serde_json::json;

use super::{App, Call, PNG, Reply};

const MOST_EVENTS: u32 = 500;

/// The reply has the `events`, newest first, and the id of the `newest` that was looked at, from which to go on.
/// The query's `text` is words, which an event must all have. The store itself would search only the summary.
pub fn read(app: &App, call: &Call) -> Result<Reply> {
    let asked: Query = call.arguments()?;
    let words = searchable(asked.text.as_deref().unwrap_or_default());
    let (limit, is_forward) = (asked.limit.min(MOST_EVENTS), asked.after.is_some());
    let mut query = Query { text: None, limit: if words.is_empty() { limit } else { MOST_EVENTS }, ..asked };
    let (mut events, mut newest) = (Vec::new(), query.after.unwrap_or(0));
    while events.len() < limit as usize && call.cancel.check().is_ok() {
        let mut page = timeline::read(&app.home, &query)?;
        if is_forward {
            page.reverse();
        }
        let Some(last) = page.last() else { break };
        *(if is_forward { &mut query.after } else { &mut query.before }) = Some(last.id);
        for event in page {
            if events.len() < limit as usize {
                newest = newest.max(event.id);
                events.extend(has_all(&event, &words).then_some(event));
            }
        }
    }
    if is_forward {
        events.reverse();
    }
    Reply::json(&json!({"events": events, "newest": newest}))
}

fn searchable(text: &str) -> String {
    text.to_lowercase().replace('_', " ")
}

fn has_all(Event { entry, .. }: &Event, words: &str) -> bool {
    // A flow's summary ends in counts such as "0 failed", which say nothing of its result.
    let counted = entry.summary.rsplit_once(": ").filter(|_| entry.kind == Kind::Flow);
    let summary = counted.map_or(entry.summary.as_str(), |(name, _)| name);
    let error = entry.detail["errorType"].as_str().unwrap_or_default();
    let text = searchable(&[entry.kind.name(), &entry.result, &entry.app, summary, error].join(" "));
    words.split_whitespace().all(|word| text.contains(word))
}

/// The argument is an event's id.
pub fn picture(app: &App, call: &Call) -> Result<Reply> {
    let png = timeline::picture(&app.home, call.arguments()?)?;
    let gone = || ErrorType::InvalidParameter.because("The timeline no longer holds this picture.");
    png.map(|png| Reply::Bytes(PNG, png)).ok_or_else(gone)
}
