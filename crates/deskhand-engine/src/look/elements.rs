//! `snapshot`, `find`, `sql`, `events` and `a11y-check`.

use std::time::Duration;

use deskhand_base::ErrorType;
use deskhand_os::lock;
use deskhand_protocol::{ElementInfo, results, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, NodeId, shown};

use super::ocr::find_text;
use super::unlisted::{report_partial, unlisted_matches, whole_tree};
use crate::live::{Scope, TreeGuard, Trust};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, Job, Retry, Run, element_infos, find_element, find_matches,
    finder_for, fully_masked, missing_error, record_view,
};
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
        let driver = &job.find_app(&[])?;
        let live = await_tree(driver, Scope::All, Trust::Changes)?;
        let (tree, partial) = whole_tree(driver, &live, None, SQL_ITEMS)?;
        let partial = partial.or_else(|| job.backend.pages()?.loading_reason());
        let query = driver.with_refs(live.tree(), |refs| {
            // Elements that were read for this query alone are not kept, so they get no ref.
            view::sql::Query::new(&tree, &mut |id| live.tree().get(id).map(|_| refs(id)), &self.query)
        })?;
        drop(tree);
        drop(live);
        let (columns, rows) = query.run(driver.progress)?;
        report_partial(driver, partial);
        Ok(results::Rows { columns, rows })
    }
}

impl Run for verbs::Events {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Events> {
        let (driver, after) = (&job.find_app(&[])?, self.after.map(u64::from));
        driver.until(|retry| {
            record_view(driver, driver.look(Scope::OnScreen, retry.trust().max(Trust::OffScreen))?.tree());
            let history = lock(&driver.application.history);
            let events: Vec<_> = history.events.iter().filter(|it| Some(it.id) > after).cloned().collect();
            if events.is_empty() && after.is_some() && retry != Retry::Last {
                return Err(Abort::NotYet(ErrorType::Timeout.because("Nothing has changed.")));
            }
            Ok(results::Events { events })
        })
    }
}

impl Run for verbs::A11yCheck {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Findings> {
        let driver = &job.find_app(&[])?;
        let live = await_tree(driver, Scope::Present, Trust::Changes)?;
        let (ids, faults): (Vec<NodeId>, Vec<String>) = view::a11y::findings(live.tree()).into_iter().unzip();
        let line =
            |id, number| live.tree().element(id).map(|it| shown::describe(it, number)).unwrap_or_default();
        let lines: Vec<String> = driver.with_refs(live.tree(), |refs| {
            ids.iter().zip(faults).map(|(&id, fault)| format!("{}: {fault}", line(id, refs(id)))).collect()
        });
        Ok(results::Findings { elements: element_infos(driver, &live, &ids)?, text: lines.join("\n") })
    }
}

fn snapshot(driver: &Driver<'_>, top: Option<&Locator>, verb: &verbs::Snapshot) -> Attempt<results::Text> {
    let (kind, scope) =
        if verb.all { (SnapshotView::All, Scope::All) } else { (SnapshotView::OnScreen, Scope::OnScreen) };
    let top = top.map(|locator| find_element(driver, &finder_for(driver, locator), Actionability::Exists));
    let top = top.transpose()?.map(|resolved| resolved.id);
    let live = await_tree(driver, scope, if verb.fresh { Trust::Nothing } else { Trust::Changes })?;
    if let Some(reason) = driver.job.backend.pages().and_then(|pages| pages.loading_reason()) {
        driver.progress.warn(format!("This may not be all: {reason}."));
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

/// Waits briefly for the application to offer a tree, and for a browser to fill it.
pub fn await_tree<'a>(driver: &'a Driver<'_>, scope: Scope, trust: Trust) -> Attempt<TreeGuard<'a>> {
    let live = driver.job.retry(None, &driver.at_most(TREE_TIME), |_| driver.look(scope, trust))?;
    if !live.is_building() {
        return Ok(live);
    }
    drop(live);
    driver.until_by(&driver.at_most(CONTENT_TIME), |retry| {
        let live = driver.look(scope, retry.trust())?;
        if live.is_building() {
            if retry != Retry::Last {
                let reason = ErrorType::AccessibilityOff.because("The application is building its tree.");
                return Err(Abort::NotYet(reason));
            }
            driver.progress.warn("A page is blank or still loading, so its tree may be incomplete.");
        }
        Ok(live)
    })
}

fn find_all(driver: &Driver<'_>, locator: &Locator) -> Attempt<Vec<ElementInfo>> {
    if let Locator::Ocr(text) = locator {
        return driver.until(|_| find_text(driver, text));
    }
    driver.until(|retry| {
        let mut live = driver.look(Scope::Present, retry.trust())?;
        let mut found = find_matches(driver, &mut live, locator, retry)?.all;
        if found.is_empty() {
            return Err(missing_error(driver, &mut live, locator, retry));
        }
        // The bounds of elements out of view may be from before the last scroll.
        let mut away = found.clone();
        away.retain(|id| live.tree().get(*id).is_some_and(|node| node.visible.is_none()));
        if !away.is_empty() {
            away.into_iter().for_each(|id| live.mark_stale(id));
            driver.refresh(&mut live, Scope::Present, Trust::Changes)?;
            found = find_matches(driver, &mut live, locator, retry)?.all;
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
