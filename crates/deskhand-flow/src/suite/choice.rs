//! Which tests of a suite run. An invalid file is always kept, because nothing is known of its tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use deskhand_base::text::{fold, quote};
use deskhand_base::{ErrorType, Result};

use super::{Shard, Shards, Sources};
use crate::flow::Flow;
use crate::report::FlowStatus;
use crate::report::store::{self, Stored};

/// How far back `--last-failed` looks.
const RECENT_RUNS: usize = 50;

pub struct Choice<'a> {
    pub filters: &'a [String],
    pub tags: &'a [String],
    pub excluded_tags: &'a [String],
    /// Only the tests whose last run in this folder of reports failed.
    pub failed_in: Option<&'a Path>,
    pub shard: Option<Shard>,
}

impl Sources<'_> {
    pub fn choose(&mut self, choice: &Choice<'_>) -> Result<Option<Shards>> {
        let Choice { filters, tags, excluded_tags, .. } = choice;
        let listed = |texts: &[String]| texts.iter().map(|text| quote(text)).collect::<Vec<_>>().join(" or ");
        let known: BTreeSet<String> = self.tests().flat_map(|(_, test)| test.tags.clone()).collect();
        let known = format!(
            "The tags are: {}.",
            if known.is_empty() { "none".into() } else { Vec::from_iter(known).join(", ") }
        );

        let folded = |text: &str| fold(text).replace('\\', "/");
        let fits = |text: &str| filters.iter().any(|filter| folded(text).contains(&folded(filter)));
        self.retain(|path, test| filters.is_empty() || fits(path) || fits(test.name()));
        self.check_some(
            format!("No flow has {} in its testName or path.", listed(filters)),
            "--filter takes plain text, in any letter case.",
        )?;
        let has = |test: &Flow, wanted: &[String]| {
            test.tags.iter().any(|tag| wanted.iter().any(|it| fold(it) == fold(tag)))
        };
        self.retain(|_, test| tags.is_empty() || has(test, tags));
        self.check_some(format!("No flow has the tag {}.", listed(tags)), &known)?;
        self.retain(|_, test| !has(test, excluded_tags));
        self.check_some(format!("Every flow has the tag {}.", listed(excluded_tags)), &known)?;

        // Before the failed ones are chosen, since each machine has its own reports.
        let shards = choice.shard.map(|shard| self.keep_shard(shard));
        if let Some(reports) = choice.failed_in {
            self.keep_failed(reports)?;
        }
        Ok(shards)
    }

    fn tests(&self) -> impl Iterator<Item = (&str, &Flow)> {
        self.files
            .iter()
            .flat_map(|source| source.tests.iter().flatten().map(|test| (source.portable.as_str(), test)))
    }

    fn retain(&mut self, mut keeps: impl FnMut(&str, &Flow) -> bool) {
        self.files.retain_mut(|source| {
            let Some(tests) = &mut source.tests else { return true };
            tests.retain(|test| keeps(&source.portable, test));
            !tests.is_empty()
        });
    }

    fn check_some(&self, message: String, hint: &str) -> Result<()> {
        if self.files.is_empty() {
            Err(ErrorType::InvalidParameter.because(message).with_hint(hint))
        } else {
            Ok(())
        }
    }

    /// An invalid file counts as one test, and only its own shard fails on it.
    fn keep_shard(&mut self, shard: Shard) -> Shards {
        let key = |path: &str, test: &Flow| {
            test.row.map_or_else(|| path.to_owned(), |row| format!("{path} {row:05}"))
        };
        let invalid =
            self.files.iter().filter(|source| source.tests.is_none()).map(|source| source.portable.clone());
        let keys: Vec<String> = self.tests().map(|(path, test)| key(path, test)).chain(invalid).collect();
        let (is_own, shards) = shard.split(&keys.iter().map(String::as_str).collect::<Vec<_>>());
        let own: BTreeSet<&String> =
            keys.iter().zip(is_own).filter_map(|(key, is_own)| is_own.then_some(key)).collect();
        self.files.retain(|source| source.tests.is_some() || own.contains(&source.portable));
        self.retain(|path, test| own.contains(&key(path, test)));
        shards
    }

    fn keep_failed(&mut self, reports: &Path) -> Result<()> {
        let mut has_failed = BTreeMap::new();
        for run in store::list(reports, RECENT_RUNS).runs {
            let Some(suite) =
                Stored::load(&run.report_path).ok().map(Stored::into_suite).filter(|it| !it.dry_run)
            else {
                continue;
            };
            // Failures come first, because with `--repeat` a test is in a run several times.
            let mut ran: Vec<_> = suite.flows.into_iter().filter(|flow| !flow.attempts.is_empty()).collect();
            ran.sort_by_key(|flow| flow.status);
            for flow in ran {
                has_failed
                    .entry((flow.path, flow.row))
                    .or_insert((flow.status == FlowStatus::Failed, flow.test_name));
            }
        }
        // A row's name has its first value, which shows whether it is still the same row. `--repeat` adds to the name.
        let last = |path: &str, test: &Flow| {
            let (failed, name) = has_failed.get(&(path.to_owned(), test.row))?;
            (test.row.is_none() || name.starts_with(test.name())).then_some(*failed)
        };
        if self.tests().count() > 0
            && self.tests().all(|(path, _)| has_failed.keys().all(|(ran, _)| ran != path))
        {
            let error = ErrorType::InvalidParameter
                .because(format!("{} has no recent run of these flows.", reports.display()));
            return Err(error.with_hint(
                "Run them without --last-failed first, from this folder and with the same --report-dir.",
            ));
        }
        // The rows of a flow that failed may have moved, so those that are not known to have passed run too.
        let had_failure =
            |path: &str| has_failed.iter().any(|((ran, _), (failed, _))| ran == path && *failed);
        self.retain(|path, test| last(path, test).unwrap_or_else(|| had_failure(path)));
        self.warnings
            .extend(self.files.is_empty().then(|| "None of these flows failed in its last run.".to_owned()));
        Ok(())
    }
}
