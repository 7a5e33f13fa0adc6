//! Reading the timeline.

use deskhand_base::{ErrorType, Result};
use deskhand_engine::timeline::{self, Query};

use super::{App, Call, PNG, Reply};

const MOST_EVENTS: u32 = 500;

pub fn read(app: &App, call: &Call) -> Result<Reply> {
    let query: Query = call.arguments()?;
    Reply::json(&timeline::read(&app.home, &Query { limit: query.limit.min(MOST_EVENTS), ..query })?)
}

/// The argument is an event's id.
pub fn picture(app: &App, call: &Call) -> Result<Reply> {
    let png = timeline::picture(&app.home, call.arguments()?)?;
    let gone = || ErrorType::InvalidParameter.because("The timeline no longer holds this picture.");
    png.map(|png| Reply::Bytes(PNG, png)).ok_or_else(gone)
}
