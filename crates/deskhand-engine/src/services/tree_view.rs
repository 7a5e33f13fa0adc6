//! The live tree, lent to a front end that has a query language of its own.

use std::cell::RefCell;

use deskhand_backend::Window;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::Request;
use deskhand_tree::selector::Locator;
use deskhand_tree::{NodeId, Tree};

use crate::live::Scope;
use crate::look::elements::await_tree;
use crate::pipeline::{Abort, Engine, Retry, Session, fully_masked, listed_matches};

/// One application, with its passwords and secrets masked.
pub struct TreeView<'a> {
    pub tree: &'a Tree,
    /// Topmost first.
    pub windows: &'a [Window],
    /// The element of the ref that was asked for.
    pub start: Option<NodeId>,
    /// Gives the number of an element's ref.
    pub ref_of: &'a dyn Fn(NodeId) -> u64,
}

impl Engine {
    /// Calls `read` on the tree of the request's target, and again after each change until it gives something or the
    /// request's time is up.
    pub fn read_tree<T>(
        &self,
        request: &Request,
        start: Option<u64>,
        session: &mut Session,
        mut read: impl FnMut(&TreeView<'_>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.run_service(request, session, |job| {
            let start = start.map(Locator::Ref);
            let driver =
                &job.find_app_once(&job.target(&Vec::from_iter(&start))?.ok_or_else(|| job.no_target())?)?;
            driver.until(|retry| {
                let mut live = await_tree(driver, Scope::Present, retry.trust())?;
                let start = match &start {
                    Some(locator) => Some(
                        *listed_matches(driver, &mut live, locator)?
                            .all
                            .first()
                            .ok_or_else(Error::element_gone)?,
                    ),
                    None => None,
                };
                let (tree, windows) = (&*fully_masked(driver, live.tree()), &driver.windows()?);
                let found = driver.with_refs(live.tree(), |refs| {
                    let refs = RefCell::new(refs);
                    read(&TreeView { tree, windows, start, ref_of: &|id| refs.borrow_mut()(id) })
                })?;
                match found {
                    None if retry != Retry::Last => {
                        Err(Abort::NotYet(ErrorType::ElementNotFound.because("Nothing matches yet.")))
                    }
                    found => Ok(found),
                }
            })
        })
    }
}
