//! Hit tests and the full text of an element, read from the application.

use std::time::Duration;

use deskhand_base::{Point, Result};
use deskhand_os::lock;
use deskhand_tree::{Element, NodeId};

use super::objects::{ACCESSIBLE, COMPONENT, Object, TEXT};
use super::operations::cannot;
use super::partial::EMBEDDED;
use super::queries::{LINE, masks};
use super::roles::{NativeRole, NativeStates};
use super::{Application, Context};

/// Deeper than any real window. Bounds the walk if an application reports a cycle.
const DEPTH: usize = 128;
/// Time for a page to answer a hit test, which nothing announces.
const PAGE_HIT_TEST: Duration = Duration::from_millis(25);

impl Application {
    pub(super) fn hit_test(&self, cx: &mut Context, root: NodeId, point: Point) -> Result<Vec<NodeId>> {
        if !self.toolkit.has_true_hit_test() {
            return Err(cannot("has no hit test"));
        }
        if self.toolkit.hit_test_lags() {
            self.descend_to(cx, root, point).ok();
            cx.progress.pause(PAGE_HIT_TEST)?;
        }
        self.descend_to(cx, root, point)
    }

    fn descend_to(&self, cx: &mut Context, root: NodeId, point: Point) -> Result<Vec<NodeId>> {
        let (x, y) = self.placement(cx, root).to_toolkit(point);
        let at = |object: &Object| {
            object.call(COMPONENT, "GetAccessibleAtPoint", &(x, y, self.toolkit.coordinates()))
        };
        // Some toolkits answer with a child, and some with the deepest descendant.
        let mut path = vec![self.object(root)?];
        while let Some(last) = path.last().filter(|_| path.len() < DEPTH) {
            match cx.follow(last, at(last))? {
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
            let Some(parent) = cx.follow(&hit, hit.get(ACCESSIBLE, "Parent"))? else {
                break;
            };
            hit = parent;
        }
        Err(cannot("has no hit test"))
    }

    pub(super) fn whole_text(
        &self,
        cx: &mut Context,
        object: &Object,
        depth: usize,
    ) -> Result<Option<String>> {
        if !cx.offers(object, TEXT)? {
            return Ok(None);
        }
        let role = cx.role(object)?;
        let count = cx.get(object, TEXT, "CharacterCount")?.property::<i32>();
        if role == Some(NativeRole::PASSWORD_TEXT) || self.hides_text(cx, object)? {
            return Ok(Some(if count == Some(0) { "" } else { Element::MASK }.to_owned()));
        }
        let end = count.filter(|_| self.toolkit.needs_text_length()).unwrap_or(-1);
        let text = cx.call(object, TEXT, "GetText", &(0, end))?.value::<String>();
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
            } else if let Some(child) = self.embedded(cx, object, links.next().filter(|_| depth < DEPTH))? {
                let role = cx.role(&child)?;
                let is_block = role.is_some_and(|role| {
                    (role.is_text_block() && role != NativeRole::STATIC) || role.role().holds_items()
                });
                if is_block {
                    end_line(&mut whole);
                }
                whole += &self.whole_text(cx, &child, depth + 1)?.unwrap_or_default();
                follows_block = is_block;
            }
        }
        Ok(Some(whole))
    }

    /// Whether the object is a single-line field that draws dots without having the password role.
    pub(super) fn hides_text(&self, cx: &mut Context, object: &Object) -> Result<bool> {
        if !self.toolkit.gives_hidden_text() {
            return Ok(false);
        }
        let calls = [object.call(ACCESSIBLE, "GetState", &()), object.get(TEXT, "CharacterCount")];
        let about = cx.ask(object, calls)?;
        let states = about[0].states().unwrap_or_default();
        let count = about[1].property::<i32>().unwrap_or(0);
        if states.has(NativeStates::MULTI_LINE) || count == 0 {
            return Ok(false);
        }
        let calls =
            [object.call(TEXT, "GetText", &(0, count)), object.call(TEXT, "GetStringAtOffset", &(0, LINE))];
        let answers = cx.ask(object, calls)?;
        let texts = answers[0].value::<String>().zip(answers[1].value::<(String, i32, i32)>());
        Ok(texts.is_some_and(|(text, (drawn, ..))| masks(&drawn, &text)))
    }

    /// The child that the `index`th placeholder in a container's text stands for.
    fn embedded(&self, cx: &mut Context, object: &Object, index: Option<i32>) -> Result<Option<Object>> {
        let Some(index) = index else { return Ok(None) };
        let hyperlink = cx.follow(object, object.call("org.a11y.atspi.Hypertext", "GetLink", &index))?;
        let Some(hyperlink) = hyperlink else { return Ok(None) };
        cx.follow(&hyperlink, hyperlink.call("org.a11y.atspi.Hyperlink", "GetObject", &0))
    }
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
