//! Runs many flows as one suite: finds them, splits them into shards, runs them in parallel, and merges reports.

pub mod files;
mod folder;
mod merge;
mod schedule;
mod shard;

pub use folder::SuiteFolder;
pub use merge::merge;
pub use schedule::{Attempt, Entry, Event, Finished, Plan, Saved, run};
pub use shard::Shard;

pub use crate::report::{Shards, SuiteReport};
