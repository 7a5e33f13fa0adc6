//! One line of the benchmark's table.

use std::time::Duration;

use super::process::Timed;

pub struct Finding {
    ours: String,
    /// What it is compared with.
    beside: String,
    result: String,
    target: String,
    verdict: &'static str,
    note: String,
    profile: String,
}

impl Finding {
    pub const HEADING: &str = "| Row | deskhand | Beside | Result | Target | | Note | Processor time |\n|---|---|---|---|---|---|---|---|";
    pub const MISSED: &str = "| MISSED |";
    pub const FAILED: &str = "| FAILED |";

    pub fn new(ours: String, target: impl Into<String>, is_met: bool) -> Self {
        let (beside, result, note, profile) = Default::default();
        Self {
            ours,
            beside,
            result,
            target: target.into(),
            verdict: if is_met { "met" } else { "MISSED" },
            note,
            profile,
        }
    }

    pub fn failure(cause: &str) -> Self {
        Self { verdict: "FAILED", ..Self::new(String::new(), "", false) }.noting(cause)
    }

    pub fn faster(ours: &Timed, peer: &str, theirs: Duration, times: f64) -> Self {
        let ratio = theirs.div_duration_f64(ours.time);
        Self::of_run(ours, format!("{times}×"), ratio >= times)
            .beside(format!("{peer} {}", ms(theirs)), format!("{ratio:.1}×"))
    }

    pub fn at_most(ours: &Timed, other: &str, theirs: Duration, times: f64) -> Self {
        let ratio = ours.time.div_duration_f64(theirs);
        Self::of_run(ours, format!("at most {times}×"), ratio <= times)
            .beside(format!("{other} {}", ms(theirs)), format!("{ratio:.1}×"))
    }

    fn of_run(run: &Timed, target: String, is_met: bool) -> Self {
        Self { profile: run.profile.to_string(), ..Self::new(ms(run.time), target, is_met) }
    }

    pub fn within(ours: Duration, limit: Duration) -> Self {
        Self::new(ms(ours), format!("{} ms", limit.as_millis()), ours <= limit)
    }

    pub fn beside(self, beside: String, result: String) -> Self {
        Self { beside, result, ..self }
    }

    pub fn noting(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn line(&self, row: &str) -> String {
        let Self { ours, beside, result, target, verdict, note, profile } = self;
        let note = note.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
        format!("| {row} | {ours} | {beside} | {result} | {target} | {verdict} | {note} | {profile} |")
    }
}

pub fn ms(time: Duration) -> String {
    let ms = time.as_secs_f64() * 1000.0;
    format!("{ms:.*} ms", usize::from(ms < 100.0))
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    let middle = |index: usize| times.get(index / 2).copied().unwrap_or_default();
    (middle(times.len().saturating_sub(1)) + middle(times.len())) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_just_short_of_its_target_is_a_miss() {
        let ours =
            Timed::median([30, 10, 500, 20].map(|time| Duration::from_millis(time).into()).into()).unwrap();
        let line =
            Finding::faster(&ours, "peer", Duration::from_millis(120), 5.0).noting("a |\nb").line("row");
        assert_eq!(line, r"| row | 25.0 ms | peer 120 ms | 4.8× | 5× | MISSED | a \| b |  |");
    }
}
