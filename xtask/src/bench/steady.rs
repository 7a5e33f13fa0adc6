//! The rows about running for a long time.

use std::collections::HashSet;
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::finding::{Finding, median, ms};
use super::process::{await_calm, megabytes, processor_time};
use super::stage::{Stage, TARGET_LOG};
use crate::shell;

const IDLE_SPAN: Duration = Duration::from_secs(10);
/// form.py has a row for each.
const CLIENTS: u32 = 8;
/// The soak runs in this many equal parts. The first warms up, and the second is compared with the last.
const PARTS: u32 = 5;
const MOST_GROWTH: f64 = 1.2;

pub fn idle(stage: &Stage) -> Result<Vec<Finding>> {
    let app = stage.app.pid;
    await_calm(app)?;
    let [alone] = percent_of_a_core([app])?;
    stage.run(&["snapshot"])?;
    await_calm(app)?;
    let [daemon, watched] = percent_of_a_core([stage.daemon_pid()?, app])?;
    Ok(vec![
        Finding::new(format!("{daemon:.1}% of a core"), "under 0.5%", daemon < 0.5).noting("the daemon"),
        Finding::new(format!("{watched:.1}% of a core"), "under 0.5% more", watched - alone < 0.5)
            .beside(format!("alone {alone:.1}%"), format!("{:+.1}%", watched - alone))
            .noting("the application"),
    ])
}

/// Each client fills its own field with a new text, and clicks the button that logs it.
pub fn soak(stage: &Stage) -> Result<Vec<Finding>> {
    let pairs = stage.actions.div_ceil(2 * CLIENTS * PARTS);
    let mut parts = Vec::new();
    for part in 0..PARTS {
        let client = |row| {
            let (field, button) = (format!("Edit#Field {row}"), format!("Button#Keep {row}"));
            let pair = |text: u32| {
                [stage.deskhand(&["fill", &field, &text.to_string()]), stage.deskhand(&["click", &button])]
            };
            let actions: Vec<_> = (part * pairs..(part + 1) * pairs).flat_map(pair).collect();
            let time = |mut action: Command| {
                let started = Instant::now();
                shell::read(&mut action).map(|_| started.elapsed())
            };
            std::thread::spawn(move || actions.into_iter().map(time).collect::<Result<Vec<_>>>())
        };
        let clients: Vec<_> = (0..CLIENTS).map(client).collect();
        let ended: Vec<_> = clients
            .into_iter()
            .map(|client| client.join().map_err(|_| anyhow!("a client panicked"))?)
            .collect();
        let times = ended.into_iter().collect::<Result<Vec<_>>>()?.concat();
        parts.push((median(times), stage.daemon_pid()?, megabytes(stage.daemon_pid()?, "VmRSS")?));
    }
    ensure!(parts.iter().all(|part| part.1 == parts[0].1), "the daemon was replaced on the way");
    await_calm(stage.app.pid)?;

    let sent = (0..CLIENTS).flat_map(|row| (0..pairs * PARTS).map(move |text| format!("{row} {text}")));
    let mut missing: HashSet<_> = sent.collect();
    let (total, log) = (2 * missing.len(), fs::read_to_string(TARGET_LOG)?);
    let kept = log.lines().filter_map(|line| Some(line.split_once(" kept ")?.1));
    let wrong = kept.filter(|text| !missing.remove(*text)).count() + missing.len();
    let ((early_time, _, early_size), (late_time, _, late_size)) = (parts[1], parts[parts.len() - 1]);
    let flat = |late: String, early: String, growth: f64| {
        Finding::new(late, format!("at most {MOST_GROWTH}×"), growth <= MOST_GROWTH)
            .beside(format!("early {early}"), format!("{growth:.2}×"))
    };
    Ok(vec![
        Finding::new(format!("{wrong} lost or doubled"), "none", wrong == 0)
            .noting(format!("{total} fills and clicks by {CLIENTS} clients")),
        flat(ms(late_time), ms(early_time), late_time.div_duration_f64(early_time))
            .noting("an action, with its wait in the queue"),
        flat(format!("{late_size:.1} MB"), format!("{early_size:.1} MB"), late_size / early_size)
            .noting("the daemon"),
    ])
}

pub fn percent_of_a_core<const N: usize>(pids: [u32; N]) -> Result<[f64; N]> {
    let (started, before) = (Instant::now(), pids.map(processor_time));
    std::thread::sleep(IDLE_SPAN);
    let mut shares = [0.0; N];
    for ((share, pid), before) in shares.iter_mut().zip(pids).zip(before) {
        *share = 100.0 * (processor_time(pid)? - before?).div_duration_f64(started.elapsed());
    }
    Ok(shares)
}
