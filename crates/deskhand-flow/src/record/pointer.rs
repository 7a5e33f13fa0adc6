//! Clicks, drags and the wheel, each read against the tree from before it.

use std::time::{Duration, Instant};

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Direction, UserInput, Window, WindowKind};
use deskhand_base::{Point, Role};
use deskhand_tree::{NodeId, Presence, States, Tree};

use super::hit;
use super::looks::{Look, Looks, window_of};
use super::scribe::StepBuilder;
use super::steps::{Spot, Step};

const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(500);
/// A browser's tree tells of a scroll this late.
const SCROLL_LAG: Duration = Duration::from_millis(500);
/// A hand moves this far without meaning to.
const TREMOR: u32 = 6;

/// A point in one of the application's windows, as that was then.
struct Place {
    look: Look,
    window: Window,
    /// The control there, or else the innermost element.
    element: Option<NodeId>,
}

pub struct Pressed {
    place: Place,
    at: Point,
    button: Button,
    when: Instant,
    modified: bool,
}

pub struct LastClick {
    at: Point,
    button: Button,
    when: Instant,
    /// The number of steps after it.
    steps: usize,
}

fn is_near(one: Point, other: Point) -> bool {
    one.x.abs_diff(other.x).max(one.y.abs_diff(other.y)) <= TREMOR
}

fn topmost(look: &Look, at: Point) -> Option<&Window> {
    look.windows
        .iter()
        .find(|window| window.kind != WindowKind::ToolTip && !window.minimized && window.bounds.contains(at))
}

impl Place {
    fn in_look(look: &Look, window: &Window, at: Point) -> Self {
        let element =
            hit::innermost(&look.tree, window, at).map(|id| hit::control_of(&look.tree, id).unwrap_or(id));
        Self { look: look.clone(), window: window.clone(), element }
    }

    /// `None` if it went to another application.
    fn of(deed: &UserInput, at: Point, looks: &Looks) -> Option<Self> {
        let before = looks.before(deed.when)?;
        let Some(told) = &deed.window else {
            // The click may have closed its window before the backend could ask what is there.
            let closed = topmost(before, at).filter(|window| !looks.is_open(window.id))?;
            return Some(Self::in_look(before, closed, at));
        };
        // A person may be quicker than the reading of a new window, and then the next tree is the best there is.
        let places = looks.since(deed.when).filter_map(|look| {
            let own = window_of(look, told.id)?;
            let is_before = std::rc::Rc::ptr_eq(look, before);
            let over = topmost(look, at).filter(|top| is_before && !looks.is_open(top.id));
            Some(Self::in_look(look, over.unwrap_or(own), at))
        });
        let mut places = places.peekable();
        let is_read = |place: &Place| place.element.is_some() || !place.window.client.contains(at);
        let unread = Self { look: before.clone(), window: told.clone(), element: None };
        Some(places.find(is_read).unwrap_or(unread))
    }

    fn tree(&self) -> &Tree {
        &self.look.tree
    }
}

impl StepBuilder {
    pub(super) fn press(
        &mut self,
        deed: &UserInput,
        at: Point,
        button: Button,
        modified: bool,
        looks: &Looks,
    ) {
        self.end_typing(looks);
        self.pressed =
            Place::of(deed, at, looks).map(|place| Pressed { place, at, button, when: deed.when, modified });
        if self.pressed.is_none()
            && looks.before(deed.when).is_some_and(|look| hit::has_open_menu(&look.tree))
        {
            self.dismiss_menu();
        }
    }

    pub(super) fn release(&mut self, deed: &UserInput, at: Point, button: Button, looks: &Looks) {
        let Some(pressed) = self.pressed.take_if(|pressed| pressed.button == button) else { return };
        let Pressed { place, when, .. } = &pressed;
        if is_near(pressed.at, at) && self.repeats_click(&pressed) {
            return;
        }
        let element = place.element.and_then(|id| Some((id, place.tree().element(id)?)));
        if !place.window.client.contains(pressed.at)
            && element.is_none_or(|(_, element)| !element.is_control())
        {
            return self.use_title_bar(&pressed, at, looks);
        }
        self.enter(&place.window, *when, looks);
        let (count, earlier) = (self.steps.0.len(), self.steps.0.last().cloned());
        if self.was_outdated(&pressed, looks) {
            return self
                .note("A click is left out: it came so soon after a scroll that its element is not known.");
        }
        if pressed.modified {
            self.note("A click was made with Ctrl, Alt or Shift held, which a step cannot say.");
        }
        let end = looks.before(deed.when).filter(|_| !is_near(pressed.at, at));
        let end = end.and_then(|look| Some(Place::in_look(look, topmost(look, at)?, at)));
        match (element, end.filter(|end| end.element != place.element)) {
            (Some((id, element)), _)
                if matches!(element.role, Role::Slider | Role::Spinner)
                    && self.set_number(place, id, deed.when, looks) => {}
            (Some((id, element)), Some(end))
                if element.role != Role::MenuItem && element.role != Role::ComboBox =>
            {
                self.drag(place, id, &end)
            }
            (_, Some(end)) => {
                // A menu opens on the press, and its item is chosen by the release.
                self.click(place, button, *when, looks);
                self.click(&end, Button::Left, deed.when, looks);
            }
            (Some((_, element)), None) if !is_near(pressed.at, at) && element.is(States::EDITABLE) => {
                self.note(
                    "Text was selected with the pointer, which a step cannot say. Select it with keys.",
                );
            }
            (_, None) => self.click(place, button, *when, looks),
        }
        let has_step = self.steps.0.last() != earlier.as_ref() || self.steps.0.len() > count;
        self.last_click =
            has_step.then_some(LastClick { at, button, when: *when, steps: self.steps.0.len() });
    }

    pub(super) fn wheel(&mut self, deed: &UserInput, at: Point, direction: Direction, looks: &Looks) {
        self.end_typing(looks);
        let Some(place) = Place::of(deed, at, looks).filter(|place| place.window.kind != WindowKind::Popup)
        else {
            return;
        };
        self.enter(&place.window, deed.when, looks);
        self.last_wheel = Some(deed.when);
        if !matches!(self.steps.0.last(), Some(Step::Scroll { .. })) {
            self.unscrolled = Some(place.look.clone());
        }
        let area =
            place.element.and_then(|id| hit::scroller(place.tree(), id)).map(|id| Spot::of(place.tree(), id));
        self.steps.add(Step::Scroll { area, direction, notches: 1 });
    }

    /// Whether the tree that a press was looked up in had yet to tell of a scroll, which then moved the element away.
    fn was_outdated(&self, Pressed { place, at, when, .. }: &Pressed, looks: &Looks) -> bool {
        let is_soon = self.last_wheel.is_some_and(|wheel| when.saturating_duration_since(wheel) < SCROLL_LAG);
        let Some(id) = place.element.filter(|&id| is_soon && place.tree().is_in_document(id)) else {
            return false;
        };
        let has_moved = |look: &Look| {
            look.tree.get(id).is_some_and(|node| {
                node.presence != Presence::Hidden && node.visible.is_none_or(|area| !area.contains(*at))
            })
        };
        looks.since(*when).any(has_moved)
    }

    /// The second click of a double click meets whatever the first has brought up, so the tree is not asked.
    fn repeats_click(&mut self, pressed: &Pressed) -> bool {
        let steps = self.steps.0.len();
        let is_repeat = |last: &&mut LastClick| {
            (last.button, last.steps) == (pressed.button, steps)
                && is_near(last.at, pressed.at)
                && pressed.when.saturating_duration_since(last.when) <= DOUBLE_CLICK_TIME
        };
        let Some(last) = self.last_click.as_mut().filter(is_repeat) else { return false };
        match self.steps.0.last_mut() {
            Some(Step::Click { on, count: count @ ..3, .. })
                if !matches!(on.role, Role::Button | Role::ComboBox) =>
            {
                *count += 1
            }
            Some(Step::Tick { checked, .. }) => *checked = !*checked,
            _ => return false,
        }
        last.when = pressed.when;
        true
    }

    fn click(&mut self, place: &Place, button: Button, when: Instant, looks: &Looks) {
        let tree = place.tree();
        let Some((id, node)) = place.element.and_then(|id| Some((id, tree.get(id)?))) else {
            if !(place.window.kind == WindowKind::Popup && self.select_by_result(when, looks)) {
                self.note("A click is left out: the application described no element at that place.");
            }
            return;
        };
        let element = &node.element;
        let combo = hit::enclosing(tree, id, Role::ComboBox).filter(|_| element.role != Role::Edit);
        let is_option = element.role == Role::MenuItem || element.role.is_item();
        let is_in_menu = is_option || place.window.kind == WindowKind::Popup;
        if hit::has_open_menu(tree) && !is_in_menu && self.was_menu_opened() {
            self.dismiss_menu();
            // On X11 a menu keeps the click that closes it.
            if !cfg!(windows) {
                return;
            }
        }
        // The tree may not yet have told that it is enabled.
        let is_disabled = |look: &Look| look.tree.element(id).is_some_and(|now| now.is(States::DISABLED));
        if (!looks.has_closed && looks.since(when).all(is_disabled))
            || hit::enclosing(tree, id, Role::ScrollBar).is_some()
        {
            return;
        }
        // A replay would click its middle, where something else may lie.
        if !element.is_control()
            && tree.subtree(id).any(|(_, inner)| inner.element.is_control())
            && button == Button::Left
        {
            return self.note("A click on empty space is left out.");
        }
        let on = Spot::of(tree, combo.unwrap_or(id));
        self.drop_needless_scroll(&on, &element.name);
        let step = match (button, element.role) {
            (Button::Left, _) if is_option && combo.is_some() => {
                Step::Select { from: on, option: element.name.trim().to_owned() }
            }
            (Button::Left, Role::MenuItem) if hit::opens_menu(node) => Step::Open(on),
            (Button::Left, Role::MenuItem) => {
                hit::menu_path(tree, id).map_or(Step::Click { on, button, count: 1 }, Step::Menu)
            }
            (Button::Left, Role::CheckBox) if !element.is(States::MIXED) => {
                Step::Tick { on, checked: !element.is(States::CHECKED) }
            }
            _ => Step::Click { on, button, count: 1 },
        };
        self.steps.add(step);
    }

    fn was_menu_opened(&self) -> bool {
        match self.steps.0.last() {
            Some(Step::Click { on, button, .. }) => *button == Button::Right || on.role == Role::ComboBox,
            last => matches!(last, Some(Step::Open(_))),
        }
    }

    /// A menu that was only looked at leaves no step.
    fn dismiss_menu(&mut self) {
        if !self.was_menu_opened() {
            self.steps.add(Step::Keys(vec![Key::Escape.into()]));
        }
        while self.was_menu_opened() && matches!(self.steps.0.pop(), Some(Step::Open(_))) {}
    }

    /// Some toolkits leave an open list's items out of the tree. The box then says what was chosen.
    fn select_by_result(&mut self, when: Instant, looks: &Looks) -> bool {
        let Some(Step::Click { on, .. }) = self.steps.0.last().filter(|_| self.was_menu_opened()) else {
            return false;
        };
        let mut choices =
            looks.since(when).filter_map(|look| Some(look.tree.element(on.id)?.text().to_owned()));
        let (before, from) = (choices.next(), on.clone());
        let chosen = choices.find(|choice| Some(choice) != before.as_ref());
        chosen.map(|option| self.steps.add(Step::Select { from, option })).is_some()
    }

    /// Where a slider's thumb was put says less than the number that it gave.
    fn set_number(&mut self, place: &Place, id: NodeId, when: Instant, looks: &Looks) -> bool {
        let number = |look: &Look| Some(look.tree.element(id)?.range?.current);
        let now = looks.since(when).rev().find_map(number).filter(|now| Some(*now) != number(&place.look));
        now.map(|now| {
            self.steps.add(Step::Fill { field: Spot::of(place.tree(), id), text: (now as f32).to_string() })
        })
        .is_some()
    }

    fn drag(&mut self, from: &Place, id: NodeId, to: &Place) {
        if hit::enclosing(from.tree(), id, Role::ScrollBar).is_some() {
            return;
        }
        match to.element {
            Some(onto) => {
                self.steps.add(Step::Drag { from: Spot::of(from.tree(), id), to: Spot::of(to.tree(), onto) })
            }
            None => self.note("A drag is left out: the application described no element where it ended."),
        }
    }

    /// A replay scrolls to an element by itself, unless only scrolling brings it into the tree or gives it its number.
    fn drop_needless_scroll(&mut self, on: &Spot, name: &str) {
        let was_there = |look: Look| look.tree.element(on.id).is_some_and(|element| element.name == name);
        if self.unscrolled.take().is_some_and(was_there) && !on.selector.contains("[nth=") {
            while self.steps.0.pop_if(|last| matches!(last, Step::Scroll { .. })).is_some() {}
        }
    }

    /// Moving and sizing a window are no part of a flow. Its close button is known by what it does.
    fn use_title_bar(&mut self, pressed: &Pressed, released: Point, looks: &Looks) {
        let Place { look, window, .. } = &pressed.place;
        let is_prompt =
            |other: &Window| other.kind == WindowKind::Dialog && window_of(look, other.id).is_none();
        let has_prompted = looks.since(pressed.when).any(|later| later.windows.iter().any(is_prompt));
        if is_near(pressed.at, released) && (has_prompted || !looks.is_open(window.id)) {
            self.enter(window, pressed.when, looks);
            self.steps.add(Step::Close(window.title.clone()));
        } else if hit::has_open_menu(&look.tree) {
            self.dismiss_menu();
        }
    }
}
