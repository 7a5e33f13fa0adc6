//! `snapshot`, `find`, `sql`, `events` and `a11y-check`.

use std::time::Duration;

use deskhand_model::selector::Locator;
use deskhand_model::{Element, ErrorType, NodeId, shown};

use super::unlisted::unlisted_matches;
use crate::application::Loan;
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, Halt, Need, Turn};
use crate::{SnapshotView, lock, view};

/// An application that has just started gets this long to offer a tree. Some never do.
const TREE_TIME: Duration = Duration::from_millis(500);
/// A browser that has just been woken gets this long to fill its tree.
const CONTENT_TIME: Duration = Duration::from_secs(3);
/// A virtual list with more cells than this would hold up every query for seconds.
const SQL_ITEMS: usize = 10_000;
const DIFF_LINES: usize = 200;

impl Driver<'_> {
    pub fn snapshot(
        &self,
        top: Option<&Locator>,
        kind: SnapshotView,
        fresh: bool,
        max_chars: Option<usize>,
    ) -> Attempt<()> {
        let top = top
            .map(|locator| self.find(&self.finder(locator), Need::Exists))
            .transpose()?
            .map(|spot| spot.id);
        let scope = if kind == SnapshotView::All { Scope::All } else { Scope::OnScreen };
        let live = self.whole_look(scope, if fresh { Trust::Nothing } else { Trust::Changes })?;
        if let Some(doubt) = self.backend.pages().and_then(|pages| pages.doubt()) {
            self.progress.warn(format!("This may not be all: {doubt}."));
        }
        let tree = live.tree();
        let (now, masked) = (self.journal(tree), self.fully_masked(tree));
        let before = lock(&self.application.history).shown.replace(now.clone());
        let text = self.with_refs(tree, |refs| match before.filter(|_| kind == SnapshotView::Diff) {
            Some(before) => {
                let changes = now.changes_since(&before, refs, DIFF_LINES);
                self.report(|outcome| outcome.changes = Some(changes.clone()));
                changes.join("\n")
            }
            None => view::snapshot::render(&masked, top, kind, max_chars, refs),
        });
        self.report(|outcome| outcome.text = Some(text));
        Ok(())
    }

    /// A look that waits for no element, only for there to be a tree.
    pub fn whole_look(&self, scope: Scope, trust: Trust) -> Attempt<Loan<'_>> {
        let briefly = |longest: Duration| self.progress.with_timeout(self.progress.remaining().min(longest));
        let live = self.retry(None, &briefly(TREE_TIME), |_| self.look(scope, trust))?;
        if !live.is_building() {
            return Ok(live);
        }
        drop(live);
        self.until_by(&briefly(CONTENT_TIME), |turn| {
            let live = self.look(scope, turn.trust())?;
            match (live.is_building(), turn) {
                (true, Turn::Last) => {
                    self.progress.warn("A page is blank or still loading, so its tree may be incomplete.")
                }
                (true, _) => {
                    return Err(Halt::NotYet(
                        ErrorType::AccessibilityOff.because("The application is building its tree."),
                    ));
                }
                (false, _) => {}
            }
            Ok(live)
        })
    }

    pub fn find_all(&self, locator: &Locator) -> Attempt<()> {
        if let Locator::Ocr(text) = locator {
            let found = self.until(|_| self.find_text(text))?;
            self.report(|outcome| outcome.elements = Some(found));
            return Ok(());
        }
        self.until(|turn| {
            let mut live = self.look(Scope::Present, turn.trust())?;
            let mut found = self.matches(&mut live, locator, turn)?.all;
            if found.is_empty() {
                return Err(self.missing(&mut live, locator, turn));
            }
            // Their bounds may be from before the last scroll.
            let away: Vec<_> = found
                .iter()
                .copied()
                .filter(|id| live.tree().get(*id).is_some_and(|node| node.visible.is_none()))
                .collect();
            if !away.is_empty() {
                away.into_iter().for_each(|id| live.doubt(id));
                self.refresh(&mut live, Scope::Present, Trust::Changes)?;
                found = self.matches(&mut live, locator, turn)?.all;
            }
            let mut infos = self.infos(&live, &found)?;
            for (info, &id) in infos.iter_mut().zip(&found) {
                if info.value.is_some() && live.tree().element(id).is_some_and(Element::may_be_cut) {
                    info.value = live.source().text(id, &self.progress)?.or(info.value.take());
                }
            }
            self.report(|outcome| outcome.elements = Some(infos));
            self.report_lack(unlisted_matches(live.tree(), locator, &found));
            Ok(())
        })
    }

    pub fn sql(&self, query: &str) -> Attempt<()> {
        let live = self.whole_look(Scope::All, Trust::Changes)?;
        let (tree, lack) = self.whole_tree(&live, None, SQL_ITEMS)?;
        let lack = lack.or_else(|| self.backend.pages()?.doubt());
        let query = self.with_refs(live.tree(), |refs| {
            // What was read for this query alone is not kept, so no ref could name it.
            let mut kept = |id: NodeId| live.tree().get(id).map(|_| refs(id));
            view::sql::Query::new(&tree, &mut kept, query)
        })?;
        drop(tree);
        drop(live);
        let (columns, rows) = query.run(&self.progress)?;
        self.report(|outcome| (outcome.columns, outcome.rows) = (Some(columns), Some(rows)));
        self.report_lack(lack);
        Ok(())
    }

    pub fn events(&self, after: Option<u64>) -> Attempt<()> {
        self.until(|turn| {
            self.journal(self.look(Scope::OnScreen, turn.trust().max(Trust::OffScreen))?.tree());
            let history = lock(&self.application.history);
            let events: Vec<_> =
                history.events.iter().filter(|event| Some(event.id) > after).cloned().collect();
            if events.is_empty() && after.is_some() && turn != Turn::Last {
                return Err(Halt::NotYet(ErrorType::Timeout.because("Nothing has changed.")));
            }
            self.report(|outcome| outcome.events = Some(events));
            Ok(())
        })
    }

    pub fn a11y_check(&self) -> Attempt<()> {
        let live = self.whole_look(Scope::Present, Trust::Changes)?;
        let (ids, faults): (Vec<NodeId>, Vec<String>) = view::a11y::findings(live.tree()).into_iter().unzip();
        let line = |id: NodeId, number: u64| {
            live.tree().element(id).map(|element| shown::describe(element, number)).unwrap_or_default()
        };
        let lines: Vec<String> = self.with_refs(live.tree(), |refs| {
            ids.iter().zip(faults).map(|(&id, fault)| format!("{}: {fault}", line(id, refs(id)))).collect()
        });
        let infos = self.infos(&live, &ids)?;
        self.report(|outcome| (outcome.elements, outcome.text) = (Some(infos), Some(lines.join("\n"))));
        Ok(())
    }
}
