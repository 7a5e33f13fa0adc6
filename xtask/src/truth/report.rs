//! Counts the verdicts, and prints the findings.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::round::{Record, Round};
use super::verdict::Verdict;

const COLUMNS: [(Verdict, &str); 6] = [
    (Verdict::RightSuccess, "Right successes"),
    (Verdict::RightFailure, "Right failures"),
    (Verdict::Refusal, "Refusals"),
    (Verdict::FalseFailure, "False failures"),
    (Verdict::StrayChange, "Stray changes"),
    (Verdict::FalseSuccess, "False successes"),
];
const EXAMPLES: usize = 2;

#[derive(Default)]
pub struct Report {
    pub rounds: Vec<(Round, Vec<Record>)>,
    /// Why rounds could not be played to their end.
    pub errors: Vec<String>,
}

impl Report {
    fn records(&self) -> impl Iterator<Item = (&Round, &Record)> {
        self.rounds.iter().flat_map(|(round, records)| records.iter().map(move |record| (round, record)))
    }

    fn count(&self, gallery: Option<&str>, verdict: Verdict) -> usize {
        let in_gallery = self.records().filter(|(round, _)| gallery.is_none_or(|name| name == round.gallery));
        in_gallery.filter(|(_, record)| record.verdict == verdict).count()
    }

    pub fn print(&self) {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (round, record) in self.records().filter(|(_, record)| record.verdict <= Verdict::Refusal) {
            groups.entry((record.verdict, &round.gallery, &record.group)).or_default().push((round, record));
        }
        for ((verdict, gallery, group), mut found) in groups {
            println!("{verdict:?} x{} in {gallery}: {group}", found.len());
            // The earliest in its round is the quickest to replay.
            found.sort_by_key(|(round, record)| (record.step, round.number));
            for (round, record) in found.iter().take(if verdict == Verdict::Refusal { 0 } else { EXAMPLES }) {
                println!("    deskhand {}    # {}", record.command, record.place);
                println!("      claim:  {}\n      truth:  {}", record.claim, record.difference);
                println!("      replay: {}", replay(round, record.step));
            }
        }
        for error in &self.errors {
            println!("Error: {error}");
        }
        println!("\n| Gallery | {} |\n|{}", COLUMNS.map(|(_, title)| title).join(" | "), "---|".repeat(7));
        let mut galleries: Vec<_> =
            self.rounds.iter().map(|(round, _)| Some(round.gallery.as_str())).collect();
        galleries.dedup();
        for gallery in galleries.into_iter().chain([None]) {
            let counts = COLUMNS.map(|(verdict, _)| self.count(gallery, verdict).to_string());
            println!("| {} | {} |", gallery.unwrap_or("All"), counts.join(" | "));
        }
    }

    pub fn check(&self) -> Result<()> {
        let [successes, strays, failures] =
            [Verdict::FalseSuccess, Verdict::StrayChange, Verdict::FalseFailure]
                .map(|verdict| self.count(None, verdict));
        let total = self.records().count();
        ensure!(self.errors.is_empty(), "{} rounds could not be played", self.errors.len());
        ensure!(
            successes + strays == 0 && failures * 100 < total,
            "{successes} false successes, {strays} stray changes and {failures} false failures in {total} commands"
        );
        Ok(())
    }
}

pub fn replay(round: &Round, commands: u32) -> String {
    let Round { gallery, seed, number, .. } = round;
    let wine = if round.is_under_wine { " --wine" } else { "" };
    let compositor =
        round.compositor.as_ref().map(|name| format!(" --compositor {name}")).unwrap_or_default();
    format!(
        "cargo xtask truth{wine}{compositor} {gallery} --seed {seed} --round {number} --commands {commands}"
    )
}

pub fn print_commands(round: &Round, records: &[Record]) {
    for Record { step, command, claim, verdict, milliseconds, difference, .. } in records {
        let place = format!("{} {}.{step}", round.gallery, round.number);
        println!("{place} {verdict:?} {milliseconds} ms: {command} -> {claim} {difference}");
    }
}
