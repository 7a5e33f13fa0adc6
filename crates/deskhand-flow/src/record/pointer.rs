//! Clicks, drags and the wheel. Each is looked up in the tree from before it.

use std::time::{Duration, Instant};

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Direction, UserInput, Window, WindowKind};
use deskhand_base::{Point, Role};
use deskhand_engine::view::hit::{element_at, topmost};
use deskhand_tree::{NodeId, Presence, States, Tree};

use super::builder::StepBuilder;
use super::history::{History, Snapshot, window_of};
use super::hit;
use super::steps::{Element, Step};

const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(500);
/// How long a browser's tree may take to show a scroll.
const SCROLL_LAG: Duration = Duration::from_millis(500);
/// A pointer that moves at most this many pixels has clicked, not dragged.
const DRAG_THRESHOLD: u32 = 6;

/// A point in one of the application's windows, at the time of an input.
struct HitPoint {
    seen: Snapshot,
    window: Window,
    at: Point,
    /// The control there, or else the innermost element.
    element: Option<NodeId>,
}

pub struct Pressed {
    point: HitPoint,
    at: Point,
    button: Button,
    when: Instant,
    modifiers: Vec<Key>,
}

pub struct LastClick {
    at: Point,
    button: Button,
    when: Instant,
    /// How many steps there were once the click was recorded.
    steps: usize,
}

fn is_near(one: Point, other: Point) -> bool {
    one.x.abs_diff(other.x).max(one.y.abs_diff(other.y)) <= DRAG_THRESHOLD
}

impl HitPoint {
    fn in_snapshot(seen: &Snapshot, window: &Window, at: Point) -> Self {
        Self { seen: seen.clone(), window: window.clone(), at, element: element_at(&seen.tree, window, at) }
    }

    /// `None` if the input went to another application.
    fn of(input: &UserInput, at: Point, history: &History) -> Option<Self> {
        let before = history.before(input.when)?;
        let Some(told) = &input.window else {
            // The click may have closed its window before the backend could ask what is there.
            let closed = topmost(&before.windows, at).filter(|window| !history.is_open(window.id))?;
            return Some(Self::in_snapshot(before, closed, at));
        };
        // A click may come before a new window has been read. The next tree is then used.
        let mut points = history.since(input.when).filter_map(|seen| {
            let own = window_of(seen, told.id)?;
            let is_before = std::rc::Rc::ptr_eq(seen, before);
            let over = topmost(&seen.windows, at).filter(|top| is_before && !history.is_open(top.id));
            Some(Self::in_snapshot(seen, over.unwrap_or(own), at))
        });
        let is_read = |point: &HitPoint| point.element.is_some() || !point.window.client.contains(at);
        let unread = Self { seen: before.clone(), window: told.clone(), at, element: None };
        Some(points.find(is_read).unwrap_or(unread))
    }

    fn tree(&self) -> &Tree {
        &self.seen.tree
    }

    fn locate(&self, id: NodeId) -> Element {
        Element::of(self.tree(), id)
    }

    /// The element, with the point as an offset in it.
    fn exactly(&self, id: NodeId) -> Element {
        let bounds = self.tree().element(id).and_then(|element| element.bounds);
        Element { at: bounds.map(|bounds| self.at.relative_to(bounds)), ..self.locate(id) }
    }

    /// The place matters in a canvas or a picture, and not in a control.
    fn aim(&self, id: NodeId) -> Element {
        let is_surface = |element: &deskhand_tree::Element| {
            !element.is_control() && !matches!(element.role, Role::Text | Role::Menu)
        };
        if self.tree().element(id).is_some_and(is_surface) { self.exactly(id) } else { self.locate(id) }
    }
}

impl StepBuilder {
    pub(super) fn press(
        &mut self,
        input: &UserInput,
        at: Point,
        button: Button,
        modifiers: &[Key],
        history: &History,
    ) {
        self.end_typing(history);
        let (point, when) = (HitPoint::of(input, at, history), input.when);
        self.pressed = point.map(|point| Pressed { point, at, button, when, modifiers: modifiers.to_vec() });
        let has_open_menu = |seen: &Snapshot| hit::has_open_menu(&seen.tree);
        if self.pressed.is_none() && history.before(input.when).is_some_and(has_open_menu) {
            self.dismiss_menu();
        }
    }

    pub(super) fn release(&mut self, input: &UserInput, at: Point, button: Button, history: &History) {
        let Some(pressed) = self.pressed.take_if(|pressed| pressed.button == button) else { return };
        let Pressed { point, when, .. } = &pressed;
        if is_near(pressed.at, at) && self.repeats_click(&pressed) {
            return;
        }
        let element = point.element.and_then(|id| Some((id, point.tree().element(id)?)));
        if !point.window.client.contains(pressed.at)
            && element.is_none_or(|(_, element)| !element.is_control())
        {
            return self.use_title_bar(&pressed, at, history);
        }
        self.enter(&point.window, *when, history);
        let (count, earlier) = (self.steps.list.len(), self.steps.list.last().cloned());
        if self.was_outdated(&pressed, history) {
            return self
                .note("A click is left out: it came so soon after a scroll that its element is not known.");
        }
        let end = history.before(input.when).filter(|_| !is_near(pressed.at, at));
        let end = end.and_then(|seen| Some(HitPoint::in_snapshot(seen, topmost(&seen.windows, at)?, at)));
        let (with, is_drag) = (&pressed.modifiers, !is_near(pressed.at, at));
        match (element, end.filter(|end| end.element != point.element)) {
            (Some((id, element)), _)
                if matches!(element.role, Role::Slider | Role::Spinner)
                    && self.set_number(point, id, input.when, history) => {}
            (Some((id, element)), Some(end))
                if element.role != Role::MenuItem && element.role != Role::ComboBox =>
            {
                self.drag(&pressed, id, &end)
            }
            (_, Some(end)) => {
                // A menu opens on the press, and its item is chosen by the release.
                self.click(point, (button, with), *when, history);
                self.click(&end, (Button::Left, with), input.when, history);
            }
            // A stroke on a canvas, or text that is selected with the pointer.
            (Some((id, element)), None)
                if is_drag && (element.is(States::EDITABLE) || !element.is_control()) =>
            {
                let end = HitPoint {
                    at,
                    seen: point.seen.clone(),
                    window: point.window.clone(),
                    element: Some(id),
                };
                self.drag(&pressed, id, &end);
            }
            (_, None) => self.click(point, (button, with), *when, history),
        }
        let has_step = self.steps.list.last() != earlier.as_ref() || self.steps.list.len() > count;
        self.last_click =
            has_step.then_some(LastClick { at, button, when: *when, steps: self.steps.list.len() });
    }

    pub(super) fn wheel(
        &mut self,
        input: &UserInput,
        at: Point,
        direction: Direction,
        with: &[Key],
        history: &History,
    ) {
        self.end_typing(history);
        let point = HitPoint::of(input, at, history).filter(|point| point.window.kind != WindowKind::Popup);
        let Some(point) = point else { return };
        self.enter(&point.window, input.when, history);
        self.last_wheel = Some(input.when);
        if !matches!(self.steps.list.last(), Some(Step::Scroll { .. })) {
            self.unscrolled = Some(point.seen.clone());
        }
        let area = match with {
            [] => point.element.and_then(|id| hit::scroller(point.tree(), id)).map(|id| point.locate(id)),
            // A zoom is about the pointer's place.
            _ => point.element.map(|id| point.exactly(id)),
        };
        self.steps.add(Step::Scroll { area, direction, notches: 1, with: with.to_vec() });
    }

    /// Whether the press was looked up in a tree from before a scroll that moved the element away.
    fn was_outdated(&self, Pressed { point, at, when, .. }: &Pressed, history: &History) -> bool {
        let is_soon = self.last_wheel.is_some_and(|wheel| when.saturating_duration_since(wheel) < SCROLL_LAG);
        let Some(id) = point.element.filter(|&id| is_soon && point.tree().is_in_document(id)) else {
            return false;
        };
        let has_moved = |seen: &Snapshot| {
            seen.tree.get(id).is_some_and(|node| {
                node.presence != Presence::Hidden && node.visible.is_none_or(|area| !area.contains(*at))
            })
        };
        history.since(*when).any(has_moved)
    }

    /// Merges a repeated click into the last step. The tree is not used, since the first click may have changed it.
    fn repeats_click(&mut self, pressed: &Pressed) -> bool {
        let steps = self.steps.list.len();
        let is_repeat = |last: &&mut LastClick| {
            (last.button, last.steps) == (pressed.button, steps)
                && is_near(last.at, pressed.at)
                && pressed.when.saturating_duration_since(last.when) <= DOUBLE_CLICK_TIME
        };
        let Some(last) = self.last_click.as_mut().filter(is_repeat) else { return false };
        match self.steps.list.last_mut() {
            Some(Step::Click { on, count: count @ ..3, with, .. })
                if !matches!(on.role, Role::Button | Role::ComboBox) && *with == pressed.modifiers =>
            {
                *count += 1
            }
            Some(Step::Check { checked, .. }) => *checked = !*checked,
            _ => return false,
        }
        last.when = pressed.when;
        true
    }

    fn click(
        &mut self,
        point: &HitPoint,
        (button, with): (Button, &[Key]),
        when: Instant,
        history: &History,
    ) {
        let tree = point.tree();
        let Some((id, node)) = point.element.and_then(|id| Some((id, tree.get(id)?))) else {
            if !(point.window.kind == WindowKind::Popup && self.select_by_result(when, history)) {
                self.note("A click is left out: the application described no element at that place.");
            }
            return;
        };
        let element = &node.element;
        let combo = hit::enclosing(tree, id, Role::ComboBox).filter(|_| element.role != Role::Edit);
        let is_option = element.role == Role::MenuItem || element.role.is_item();
        let is_in_menu = is_option || point.window.kind == WindowKind::Popup;
        if hit::has_open_menu(tree) && !is_in_menu && self.was_menu_opened() {
            self.dismiss_menu();
            // On X11 the click that closes a menu does not reach the element under it.
            if !cfg!(windows) {
                return;
            }
        }
        // The tree may be late to show that the element is enabled, so later trees count too.
        let is_disabled = |seen: &Snapshot| seen.tree.element(id).is_some_and(|now| now.is(States::DISABLED));
        if (!history.has_closed && history.since(when).all(is_disabled))
            || hit::enclosing(tree, id, Role::ScrollBar).is_some()
        {
            return;
        }
        // The place in a container depends on its layout, and a click between its controls seldom means anything.
        if !element.is_control()
            && tree.subtree(id).any(|(_, inner)| inner.element.is_control())
            && button == Button::Left
            && with.is_empty()
        {
            return self.note("A click on empty space is left out.");
        }
        let on = point.aim(combo.unwrap_or(id));
        let click = |on| Step::Click { on, button, count: 1, with: with.to_vec() };
        self.drop_needless_scroll(&on, &element.name);
        let step = match (button, element.role) {
            _ if !with.is_empty() => click(on),
            (Button::Left, _) if is_option && combo.is_some() => {
                Step::Select { from: on, option: element.name.trim().to_owned() }
            }
            (Button::Left, Role::MenuItem) if hit::opens_menu(node) => Step::Open(on),
            (Button::Left, Role::MenuItem) => hit::menu_path(tree, id).map_or(click(on), Step::Menu),
            (Button::Left, Role::CheckBox) if !element.is(States::MIXED) => {
                Step::Check { on, checked: !element.is(States::CHECKED) }
            }
            _ => click(on),
        };
        self.steps.add(step);
    }

    fn was_menu_opened(&self) -> bool {
        match self.steps.list.last() {
            Some(Step::Click { on, button, .. }) => *button == Button::Right || on.role == Role::ComboBox,
            last => matches!(last, Some(Step::Open(_))),
        }
    }

    /// Removes the steps that opened a menu from which nothing was chosen, or else records Escape.
    fn dismiss_menu(&mut self) {
        if !self.was_menu_opened() {
            self.steps.add(Step::Keys(vec![Key::Escape.into()]));
        }
        while self.was_menu_opened() && matches!(self.steps.list.pop(), Some(Step::Open(_))) {}
    }

    /// Records the choice from a combo box's new text, because some toolkits leave its items out of the tree.
    fn select_by_result(&mut self, when: Instant, history: &History) -> bool {
        let Some(Step::Click { on, .. }) = self.steps.list.last().filter(|_| self.was_menu_opened()) else {
            return false;
        };
        let mut choices =
            history.since(when).filter_map(|seen| Some(seen.tree.element(on.id)?.text().to_owned()));
        let (before, from) = (choices.next(), on.clone());
        let chosen = choices.find(|choice| Some(choice) != before.as_ref());
        chosen.map(|option| self.steps.add(Step::Select { from, option })).is_some()
    }

    /// Records a slider's new value, which is more exact than the position of its thumb.
    fn set_number(&mut self, point: &HitPoint, id: NodeId, when: Instant, history: &History) -> bool {
        let number = |seen: &Snapshot| Some(seen.tree.element(id)?.range?.current);
        let now = history.since(when).rev().find_map(number).filter(|now| Some(*now) != number(&point.seen));
        let fill = |now| Step::Fill { field: point.locate(id), text: (now as f32).to_string() };
        now.map(|now| self.steps.add(fill(now))).is_some()
    }

    fn drag(&mut self, Pressed { point: from, button, modifiers, .. }: &Pressed, id: NodeId, to: &HitPoint) {
        if hit::enclosing(from.tree(), id, Role::ScrollBar).is_some() {
            return;
        }
        match to.element {
            Some(onto) => {
                let (from, to) = if onto == id {
                    (from.exactly(id), to.exactly(id))
                } else {
                    (from.aim(id), to.aim(onto))
                };
                self.steps.add(Step::Drag { from, to, button: *button, with: modifiers.clone() });
            }
            None => self.note("A drag is left out: the application described no element where it ended."),
        }
    }

    /// Removes scrolls before a click, as a replay scrolls by itself. They stay if the element was not in the tree
    /// before them, or if its selector has an `nth` that may depend on them.
    fn drop_needless_scroll(&mut self, on: &Element, name: &str) {
        let was_there = |seen: Snapshot| seen.tree.element(on.id).is_some_and(|element| element.name == name);
        if self.unscrolled.take().is_some_and(was_there) && !on.selector.contains("[nth=") {
            while self
                .steps
                .list
                .pop_if(|last| matches!(last, Step::Scroll { with, .. } if with.is_empty()))
                .is_some()
            {}
        }
    }

    /// Moving and resizing a window are not recorded. A click counts as Close if the window closes or prompts.
    fn use_title_bar(&mut self, pressed: &Pressed, released: Point, history: &History) {
        let HitPoint { seen, window, .. } = &pressed.point;
        let is_prompt =
            |other: &Window| other.kind == WindowKind::Dialog && window_of(seen, other.id).is_none();
        let has_prompted = history.since(pressed.when).any(|later| later.windows.iter().any(is_prompt));
        if is_near(pressed.at, released) && (has_prompted || !history.is_open(window.id)) {
            self.enter(window, pressed.when, history);
            self.steps.add(Step::Close(window.title.clone()));
        } else if hit::has_open_menu(&seen.tree) {
            self.dismiss_menu();
        }
    }
}
