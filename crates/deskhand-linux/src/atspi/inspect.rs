//! Questions about one element or point, asked of the application itself.

use std::time::Duration;

use deskhand_backend::Progress;
use deskhand_base::{Point, Result};
use deskhand_os::lock;
use deskhand_tree::{Element, NodeId};

use super::draft::EMBEDDED;
use super::objects::{ACCESSIBLE, COMPONENT, Object, TEXT};
use super::operations::cannot;
use super::questions::{LINE, masks};
use super::roles::{NativeRole, NativeStates};
use super::{Application, State};

/// Deeper than any real window, and an end to an application's cycles.
const DEPTH: usize = 128;
/// Time for a page to answer a hit test, which nothing announces.
const PAGE_HIT_TEST: Duration = Duration::from_millis(25);

impl Application {
    pub(super) fn hit_test(
        &self,
        state: &mut State,
        root: NodeId,
        point: Point,
        progress: &Progress,
    ) -> Result<Vec<NodeId>> {
        if !self.toolkit.has_true_hit_test() {
            return Err(cannot("has no hit test"));
        }
        if self.toolkit.hit_test_lags() {
            self.descend_to(state, root, point, progress).ok();
            progress.pause(PAGE_HIT_TEST)?;
        }
        self.descend_to(state, root, point, progress)
    }

    fn descend_to(
        &self,
        state: &mut State,
        root: NodeId,
        point: Point,
        progress: &Progress,
    ) -> Result<Vec<NodeId>> {
        let (x, y) = self.placement(state, root).to_toolkit(point);
        let at = |object: &Object| {
            object.call(COMPONENT, "GetAccessibleAtPoint", &(x, y, self.toolkit.coordinates()))
        };
        // Some toolkits answer with a child, and some with the deepest descendant.
        let mut path = vec![self.object(root)?];
        while let Some(last) = path.last().filter(|_| path.len() < DEPTH) {
            match state.link.follow(last, at(last), progress)? {
                Some(hit) if !path.contains(&hit) => path.push(hit),
                _ => break,
            }
        }
        let Some(mut hit) = path.pop().filter(|_| !path.is_empty()) else {
            return Err(cannot("has no hit test"));
        };
        for _ in 0..DEPTH {
            let objects = lock(&self.objects);
            if let Some(id) = objects.find(&hit) {
                return Ok(objects.lineage(id).collect());
            }
            drop(objects);
            let Some(parent) = state.link.follow(&hit, hit.get(ACCESSIBLE, "Parent"), progress)? else {
                break;
            };
            hit = parent;
        }
        Err(cannot("has no hit test"))
    }

    pub(super) fn whole_text(
        &self,
        state: &mut State,
        object: &Object,
        depth: usize,
        progress: &Progress,
    ) -> Result<Option<String>> {
        if !state.link.offers(object, TEXT, progress)? {
            return Ok(None);
        }
        let role = state.link.ask_one(object, object.call(ACCESSIBLE, "GetRole", &()), progress)?;
        let count =
            state.link.ask_one(object, object.get(TEXT, "CharacterCount"), progress)?.property::<i32>();
        if role.value().map(NativeRole) == Some(NativeRole::PASSWORD_TEXT)
            || self.hides_text(state, object, progress)?
        {
            return Ok(Some(if count == Some(0) { "" } else { Element::MASK }.to_owned()));
        }
        let end = count.filter(|_| self.toolkit.needs_text_length()).unwrap_or(-1);
        let text =
            state.link.ask_one(object, object.call(TEXT, "GetText", &(0, end)), progress)?.value::<String>();
        let Some(text) = text else { return Ok(None) };
        let mut whole = String::new();
        let mut links = 0..;
        let mut follows_block = false;
        for character in text.chars() {
            if std::mem::take(&mut follows_block) && character != '\n' {
                end_line(&mut whole);
            }
            if character != EMBEDDED {
                whole.push(character);
            } else if let Some(child) =
                self.embedded(state, object, links.next().filter(|_| depth < DEPTH), progress)?
            {
                let role = state.link.ask_one(&child, child.call(ACCESSIBLE, "GetRole", &()), progress)?;
                let is_block = role.value().map(NativeRole).is_some_and(|role| {
                    (role.is_text_block() && role != NativeRole::STATIC) || role.role().holds_items()
                });
                if is_block {
                    end_line(&mut whole);
                }
                whole += &self.whole_text(state, &child, depth + 1, progress)?.unwrap_or_default();
                follows_block = is_block;
            }
        }
        Ok(Some(whole))
    }

    /// Whether it is a field of one line that draws dots, though its role is not a password's.
    pub(super) fn hides_text(&self, state: &mut State, object: &Object, progress: &Progress) -> Result<bool> {
        if !self.toolkit.gives_hidden_text() {
            return Ok(false);
        }
        let calls = [object.call(ACCESSIBLE, "GetState", &()), object.get(TEXT, "CharacterCount")];
        let about = state.link.ask(object, calls, progress)?;
        let states = NativeStates::from_words(&about[0].value::<Vec<u32>>().unwrap_or_default());
        let count = about[1].property::<i32>().unwrap_or(0);
        if states.has(NativeStates::MULTI_LINE) || count == 0 {
            return Ok(false);
        }
        let calls =
            [object.call(TEXT, "GetText", &(0, count)), object.call(TEXT, "GetStringAtOffset", &(0, LINE))];
        let answers = state.link.ask(object, calls, progress)?;
        let texts = answers[0].value::<String>().zip(answers[1].value::<(String, i32, i32)>());
        Ok(texts.is_some_and(|(text, (drawn, ..))| masks(&drawn, &text)))
    }

    /// The child that the `index`th placeholder in a container's text stands for.
    fn embedded(
        &self,
        state: &mut State,
        object: &Object,
        index: Option<i32>,
        progress: &Progress,
    ) -> Result<Option<Object>> {
        let Some(index) = index else { return Ok(None) };
        let link = state.link.follow(
            object,
            object.call("org.a11y.atspi.Hypertext", "GetLink", &index),
            progress,
        )?;
        let Some(link) = link else { return Ok(None) };
        state.link.follow(&link, link.call("org.a11y.atspi.Hyperlink", "GetObject", &0), progress)
    }
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
