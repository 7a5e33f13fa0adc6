//! `snapshot`, `find`, `sql`, `events` and `a11y-check`.

use std::time::Duration;

use deskhand_base::ErrorType;
use deskhand_os::lock;
use deskhand_protocol::{ElementInfo, results, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, NodeId, shown};

use super::ocr::find_text;
use super::unlisted::{report_partial, unlisted_matches, whole_tree};
use crate::live::application::TreeGuard;
use crate::live::{Scope, Trust};
use crate::pipeline::actionable::find_element;
use crate::pipeline::describe::element_infos;
use crate::pipeline::masking::fully_masked;
use crate::pipeline::resolve::{find_matches, finder_for, missing_error};
use crate::pipeline::settle::record_view;
use crate::pipeline::{Abort, Actionability, Attempt, Driver, Job, Run, Turn};
use crate::view;
use crate::view::snapshot::SnapshotView;

/// An application that has just started gets this long to offer a tree. Some never do.
const TREE_TIME: Duration = Duration::from_millis(500);
/// A browser that has just been woken gets this long to fill its tree.
const CONTENT_TIME: Duration = Duration::from_secs(3);
/// A virtual list with more cells than this would hold up every query for seconds.
const SQL_ITEMS: usize = 10_000;
const DIFF_LINES: usize = 200;

impl Run for verbs::Snapshot {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Text> {
        job.on_optional_element(self.selector.as_deref(), |driver, top| snapshot(driver, top, self))
    }
}

impl Run for verbs::Find {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Elements> {
        let locator = Locator::parse(&self.selector)?;
        let elements = job.on_application(&[&locator], |driver| find_all(driver, &locator))?;
        Ok(results::Elements { elements })
    }
}

impl Run for verbs::Sql {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Rows> {
        job.on_application(&[], |driver| sql(driver, &self.query))
    }
}

impl Run for verbs::Events {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Events> {
        job.on_application(&[], |driver| events(driver, self.after.map(u64::from)))
    }
}

impl Run for verbs::A11yCheck {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Findings> {
        job.on_application(&[], a11y_check)
    }
}

fn snapshot(driver: &Driver<'_>, top: Option<&Locator>, verb: &verbs::Snapshot) -> Attempt<results::Text> {
    let (kind, scope) =
        if verb.all { (SnapshotView::All, Scope::All) } else { (SnapshotView::OnScreen, Scope::OnScreen) };
    let top = top
        .map(|locator| find_element(driver, &finder_for(driver, locator), Actionability::Exists))
        .transpose()?
        .map(|resolved| resolved.id);
    let live = await_tree(driver, scope, if verb.fresh { Trust::Nothing } else { Trust::Changes })?;
    if let Some(doubt) = driver.job.backend.pages().and_then(|pages| pages.doubt()) {
        driver.progress.warn(format!("This may not be all: {doubt}."));
    }
    let tree = live.tree();
    let (now, masked) = (record_view(driver, tree), fully_masked(driver, tree));
    let before = lock(&driver.application.history).shown.replace(now.clone());
    let text = driver.with_refs(tree, |refs| match before.filter(|_| verb.diff) {
        Some(before) => {
            let changes = now.changes_since(&before, refs, DIFF_LINES);
            driver.job.report(|outcome| outcome.changes = Some(changes.clone()));
            changes.join("\n")
        }
        None => view::snapshot::render(&masked, top, kind, verb.max_chars.map(|chars| chars as usize), refs),
    });
    Ok(results::Text { text })
}

/// A look that waits for no element, only for there to be a tree.
pub fn await_tree<'a>(driver: &'a Driver<'_>, scope: Scope, trust: Trust) -> Attempt<TreeGuard<'a>> {
    let briefly = |longest: Duration| driver.progress.with_timeout(driver.progress.remaining().min(longest));
    let live = driver.job.retry(None, &briefly(TREE_TIME), |_| driver.look(scope, trust))?;
    if !live.is_building() {
        return Ok(live);
    }
    drop(live);
    driver.until_by(&briefly(CONTENT_TIME), |turn| {
        let live = driver.look(scope, turn.trust())?;
        match (live.is_building(), turn) {
            (true, Turn::Last) => {
                driver.progress.warn("A page is blank or still loading, so its tree may be incomplete.")
            }
            (true, _) => {
                return Err(Abort::NotYet(
                    ErrorType::AccessibilityOff.because("The application is building its tree."),
                ));
            }
            (false, _) => {}
        }
        Ok(live)
    })
}

pub fn find_all(driver: &Driver<'_>, locator: &Locator) -> Attempt<Vec<ElementInfo>> {
    if let Locator::Ocr(text) = locator {
        return driver.until(|_| find_text(driver, text));
    }
    driver.until(|turn| {
        let mut live = driver.look(Scope::Present, turn.trust())?;
        let mut found = find_matches(driver, &mut live, locator, turn)?.all;
        if found.is_empty() {
            return Err(missing_error(driver, &mut live, locator, turn));
        }
        // Their bounds may be from before the last scroll.
        let away: Vec<_> = found
            .iter()
            .copied()
            .filter(|id| live.tree().get(*id).is_some_and(|node| node.visible.is_none()))
            .collect();
        if !away.is_empty() {
            away.into_iter().for_each(|id| live.doubt(id));
            driver.refresh(&mut live, Scope::Present, Trust::Changes)?;
            found = find_matches(driver, &mut live, locator, turn)?.all;
        }
        let mut infos = element_infos(driver, &live, &found)?;
        for (info, &id) in infos.iter_mut().zip(&found) {
            if info.value.is_some() && live.tree().element(id).is_some_and(Element::may_be_cut) {
                info.value = live.source().text(id, driver.progress)?.or(info.value.take());
            }
        }
        report_partial(driver, unlisted_matches(live.tree(), locator, &found));
        Ok(infos)
    })
}

pub fn sql(driver: &Driver<'_>, query: &str) -> Attempt<results::Rows> {
    let live = await_tree(driver, Scope::All, Trust::Changes)?;
    let (tree, lack) = whole_tree(driver, &live, None, SQL_ITEMS)?;
    let lack = lack.or_else(|| driver.job.backend.pages()?.doubt());
    let query = driver.with_refs(live.tree(), |refs| {
        // What was read for this query alone is not kept, so no ref could name it.
        let mut kept = |id: NodeId| live.tree().get(id).map(|_| refs(id));
        view::sql::Query::new(&tree, &mut kept, query)
    })?;
    drop(tree);
    drop(live);
    let (columns, rows) = query.run(driver.progress)?;
    report_partial(driver, lack);
    Ok(results::Rows { columns, rows })
}

pub fn events(driver: &Driver<'_>, after: Option<u64>) -> Attempt<results::Events> {
    driver.until(|turn| {
        record_view(driver, driver.look(Scope::OnScreen, turn.trust().max(Trust::OffScreen))?.tree());
        let history = lock(&driver.application.history);
        let events: Vec<_> = history.events.iter().filter(|event| Some(event.id) > after).cloned().collect();
        if events.is_empty() && after.is_some() && turn != Turn::Last {
            return Err(Abort::NotYet(ErrorType::Timeout.because("Nothing has changed.")));
        }
        Ok(results::Events { events })
    })
}

pub fn a11y_check(driver: &Driver<'_>) -> Attempt<results::Findings> {
    let live = await_tree(driver, Scope::Present, Trust::Changes)?;
    let (ids, faults): (Vec<NodeId>, Vec<String>) = view::a11y::findings(live.tree()).into_iter().unzip();
    let line = |id: NodeId, number: u64| {
        live.tree().element(id).map(|element| shown::describe(element, number)).unwrap_or_default()
    };
    let lines: Vec<String> = driver.with_refs(live.tree(), |refs| {
        ids.iter().zip(faults).map(|(&id, fault)| format!("{}: {fault}", line(id, refs(id)))).collect()
    });
    Ok(results::Findings { elements: element_infos(driver, &live, &ids)?, text: lines.join("\n") })
}
