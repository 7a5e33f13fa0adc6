//! How often and when each rule has acted, across all applications. The counters survive edits of the config.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::status::RuleState;
use crate::config::Rule;

#[derive(Clone, Copy, Default)]
pub struct Counter {
    pub executions: u32,
    last: Option<(Instant, Timestamp)>,
    /// The rule's action is still running.
    pub is_busy: bool,
}

impl Counter {
    pub fn since_last(&self, rule: &Rule) -> Option<Duration> {
        let in_config = || Timestamp::now().duration_since(rule.last_triggered?).try_into().ok();
        self.last.map(|(instant, _)| instant.elapsed()).or_else(in_config)
    }
}

/// How an attempt is counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CountAs {
    Nothing,
    /// The attempt failed and certainly had no effect, so it only starts the cooldown.
    Cooldown,
    Execution,
}

#[derive(Default)]
pub struct Counters(HashMap<String, Counter>);

impl Counters {
    pub fn counter(&self, rule: &Rule) -> Counter {
        self.0.get(&rule.key).copied().unwrap_or_default()
    }

    /// Ensures that only one of several workers that passed the guardrails at the same time acts.
    pub fn claim(&mut self, rule: &Rule) -> bool {
        let counter = self.0.entry(rule.key.clone()).or_default();
        let may = !counter.is_busy
            && rule.cooldown_left(counter.since_last(rule)).is_none()
            && rule.most_executions.is_none_or(|most| counter.executions < most);
        counter.is_busy |= may;
        may
    }

    pub fn settle(&mut self, rule: &Rule, count_as: CountAs) {
        let counter = self.0.entry(rule.key.clone()).or_default();
        counter.is_busy = false;
        counter.executions = counter.executions.saturating_add(u32::from(count_as == CountAs::Execution));
        if count_as != CountAs::Nothing {
            counter.last = Some((Instant::now(), Timestamp::now()));
        }
    }

    pub fn state(&self, rule: &Rule) -> RuleState {
        let counter = self.counter(rule);
        RuleState {
            key: rule.key.clone(),
            name: rule.name.clone(),
            enabled: rule.is_on,
            executions: counter.executions,
            trigger_count: rule.earlier_count.saturating_add(counter.executions),
            last_triggered: counter.last.map(|(_, time)| time).or(rule.last_triggered),
        }
    }
}
