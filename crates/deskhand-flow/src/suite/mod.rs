//! Runs many flows as one suite: finds them, splits them into shards, runs them in parallel, and merges reports.

mod choice;
pub mod files;
mod folder;
mod mend;
mod merge;
mod schedule;
mod shard;
mod sources;

pub use choice::Choice;
pub use folder::SuiteFolder;
pub use mend::{Mended, mend};
pub use merge::merge;
pub use schedule::{Attempt, Entry, Event, Finished, Plan, Saved, run};
pub use shard::Shard;
pub use sources::{Source, Sources};

pub use crate::report::{Shards, SuiteReport};
