//! One round: a new window, and a run of commands to it. The seed and its number decide all that it sends.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::command::{Command, FIRST_ACTION};
use super::deskhand::{Binary, Claim};
use super::gallery::{Gallery, toolkits};
use super::oracle::{self, Outlook};
use super::random::Random;
use super::scene::Scene;
use super::verdict::{self, Verdict};
use super::widget::{self, Kind, Widget};
use super::{catalog, generate};

pub const COMMANDS: u32 = 40;

#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    pub gallery: String,
    pub is_under_wine: bool,
    pub compositor: Option<String>,
    pub seed: u64,
    pub number: u32,
    pub commands: u32,
}

/// One command and its verdict.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// Its place in the round, from 1.
    pub step: u32,
    pub verdict: Verdict,
    /// What findings are grouped by: the verb, the kind of widget, the route and the claim.
    pub group: String,
    pub command: String,
    /// What the target lies in.
    pub place: String,
    pub claim: String,
    pub difference: String,
    pub milliseconds: u128,
}

impl Round {
    /// `picture` is a file for the window as the last command leaves it.
    pub fn play(&self, binary: Binary, picture: Option<&Path>) -> Result<Vec<Record>> {
        let toolkit = toolkits(self.is_under_wine)
            .iter()
            .find(|toolkit| toolkit.name == self.gallery)
            .context("no such gallery")?;
        let mut random = Random::new(self.seed, toolkit.name, self.number);
        let widgets = catalog::deal(&mut random, toolkit);
        let mut records = Vec::new();
        while records.len() < self.commands as usize {
            let mut gallery = Gallery::start(toolkit, &widgets, binary)?;
            let mut scene = first_scene(&mut gallery, &widgets)?;
            while records.len() < self.commands as usize {
                let command = generate::next(&mut random, &scene);
                let step = records.len() as u32 + 1;
                let record = send(&command, step, &mut gallery, &mut scene);
                records.push(record.with_context(|| format!("command {step}, {}", command.line()))?);
                // Either would be blamed on later commands, so the window starts anew.
                let is_unfinished = scene.dump.states.values().any(|state| state.unfinished);
                let is_stuck = command.target.widget.kind == Kind::Close
                    && records.last().is_some_and(|record| record.verdict < Verdict::Refusal);
                if is_unfinished || is_stuck {
                    break;
                }
            }
            if let Some(picture) = picture {
                gallery.deskhand.require(&["screenshot", "-o", &picture.to_string_lossy()])?;
            }
        }
        Ok(records)
    }
}

/// Checks that the gallery has built what it was told to.
fn first_scene<'a>(gallery: &mut Gallery, widgets: &'a [Widget]) -> Result<Scene<'a>> {
    let scene = Scene { widgets: widget::flatten(widgets), dump: gallery.dump()? };
    for Widget { id, state, .. } in scene.widgets.iter().map(|placed| placed.widget) {
        let found = scene.dump.states.get(id).with_context(|| format!("the dump lacks {id}"))?;
        ensure!(found == state, "at the start, {}", verdict::describe(id, state, found, "should be"));
    }
    Ok(scene)
}

fn send(command: &Command, step: u32, gallery: &mut Gallery, scene: &mut Scene) -> Result<Record> {
    let expected = oracle::expect(command, scene);
    let timeout_ms = match expected.outlook {
        // Twice the default, since the desktops compete for the processors.
        Outlook::Succeeds => 10_000,
        // The others may wait in vain, so they get just the time to do what they should not.
        Outlook::Limited => 1500,
        Outlook::Either | Outlook::Fails(_) => 500,
    };
    let (started, mut claim) = (Instant::now(), Claim::default());
    for mut call in command.calls() {
        if let (Some(word), Some(action)) = (call.last_mut(), claim.actions.first())
            && word == FIRST_ACTION
        {
            word.clone_from(action);
        }
        claim = gallery.deskhand.call(&call, timeout_ms)?;
        if !claim.success {
            break;
        }
    }
    let milliseconds = started.elapsed().as_millis();
    let after = gallery.dump()?;
    let (verdict, difference) = verdict::judge(&expected, &claim, command.background, &scene.dump, &after);

    let verb = command.calls().iter().map(|call| call[0].as_str()).collect::<Vec<_>>().join(", ");
    let route = if command.background { " in the background" } else { "" };
    let container = command.target.ancestors.iter().rfind(|above| above.kind != Kind::Group);
    let container = container.map_or("the window".into(), |container| format!("{:?}", container.kind));
    let record = Record {
        step,
        verdict,
        group: format!("{verb} on {:?}{route}: {}", command.target.widget.kind, claim.summary()),
        command: command.line(),
        place: format!("in {container}, {:?}", scene.access(&command.target)),
        claim: format!("{} {}", claim.summary(), claim.error_message).trim().into(),
        difference: difference.trim().into(),
        milliseconds,
    };
    scene.dump = after;
    Ok(record)
}
