//! Hit tests, and whether a field hides its text.

use std::time::Duration;

use deskhand_base::{Point, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::frames::Frame;
use super::objects::{ACCESSIBLE, COMPONENT, Object, TEXT};
use super::operations::cannot;
use super::queries::{LINE, masks};
use super::roles::NativeStates;
use super::toolkit::Toolkit;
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
            self.await_pages(cx.progress)?;
            cx.progress.pause(PAGE_HIT_TEST)?;
        }
        self.await_pages(cx.progress)?;
        self.descend_to(cx, root, point)
    }

    pub(super) fn descend_to(&self, cx: &mut Context, root: NodeId, point: Point) -> Result<Vec<NodeId>> {
        let (x, y) = self.placement(cx, root).to_toolkit(point);
        let at = |object: &Object| {
            object.call(COMPONENT, "GetAccessibleAtPoint", &(x, y, self.toolkit.coordinates()))
        };
        // Some toolkits answer with a child, and some with the deepest descendant.
        let mut path = vec![self.object(root)?];
        if self.wayland.is_some() && self.toolkit == Toolkit::Gecko {
            let panel = self.panel_at(cx, &path[0], Point::new(x, y))?;
            path.extend(panel);
        }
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

    /// On Wayland, Firefox's panels are no windows, and its hit test names what is under them.
    fn panel_at(&self, cx: &mut Context, window: &Object, point: Point) -> Result<Option<Object>> {
        let children = cx.children(window)?;
        let answers = cx.ask(
            window,
            children.iter().flat_map(|child| Frame::queries(child, self.toolkit.coordinates())),
        )?;
        let is_hit = |child: &Frame| child.states.has(NativeStates::SHOWING) && child.extents.contains(point);
        Ok(Frame::all(children, &answers).into_iter().find(is_hit).map(|child| child.object))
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
}
