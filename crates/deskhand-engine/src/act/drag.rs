//! `drag`, within one application or between two.

use std::time::Duration;

use deskhand_backend::Capabilities;
use deskhand_base::{ErrorType, Point, Rect, Result, Role};
use deskhand_protocol::{Offset, Target, Waypoint, verbs};
use deskhand_tree::NodeId;
use deskhand_tree::selector::Locator;

use super::aim::{Aim, Area, check_in_target, find_area, hit_area};
use super::pointer::modifiers;
use crate::look::ocr::uncover;
use crate::pipeline::{
    Actionability, Attempt, DragOptions, Driver, HitTarget, InputGuard, Job, Resolved, Retry, Run,
    acquire_input, check_stable, examine, examine_in_view, fail, finder_for, hit_in_window, points_on,
    same_process, with_diff,
};

/// One end of a drag.
enum End {
    /// With its visible part.
    Element(Box<Resolved>, Rect),
    Area(Area),
}

impl Run for verbs::Drag {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let (from, to) = (Locator::parse(&self.from)?, Locator::parse(&self.to)?);
        let Some(target) = drop_target(job, self, &from, &to)? else {
            return job.on_application(&[&from, &to], |driver| drag(driver, driver, &from, &to, self));
        };
        // The source is found last, so that it stays the session's current application.
        let receiver = &job.retry(None, &job.progress, |_| job.find_app_once(&target))?;
        job.check_ref_owner(&to, &receiver.application.process)?;
        let driver = &job.find_app(&[&from])?;
        if same_process(&driver.application.process, &receiver.application.process) {
            return with_diff(driver, || drag(driver, receiver, &from, &to, self));
        }
        let mut at_source = None;
        let dragged = with_diff(receiver, || {
            let dragged = with_diff(driver, || drag(driver, receiver, &from, &to, self));
            job.report(|outcome| at_source = outcome.changes.take());
            dragged
        });
        job.report(|outcome| {
            outcome
                .changes
                .iter_mut()
                .for_each(|changes| changes.extend(at_source.take().unwrap_or_default()))
        });
        dragged
    }
}

/// The application of the drop, if the command names it apart from that of the drag.
fn drop_target(job: &Job<'_>, verb: &verbs::Drag, from: &Locator, to: &Locator) -> Attempt<Option<Target>> {
    if !job.has(Capabilities::PROGRAMS) {
        let hint = "Name two elements of the page.";
        return verb
            .to_app
            .as_ref()
            .map_or(Ok(None), |_| fail(ErrorType::InvalidParameter, "A drag cannot leave its page.", hint));
    }
    let names_source = matches!(from, Locator::Ref(_)) || job.request.target != Target::default();
    Ok(match (&verb.to_app, to) {
        (Some(app), _) => Some(Target { app: Some(app.clone()), ..Target::default() }),
        (None, Locator::Ref(number)) if names_source => {
            job.engine.owner_of_ref(*number).map(|owner| Target { pid: Some(owner.pid), ..Target::default() })
        }
        _ => None,
    })
}

fn drag(
    driver: &Driver<'_>,
    receiver: &Driver<'_>,
    from: &Locator,
    to: &Locator,
    verb: &verbs::Drag,
) -> Attempt<()> {
    let (from, to) = (Aim::new(from, verb.at.as_deref())?, Aim::new(to, verb.to_at.as_deref())?);
    let waypoints = verb.via.iter().map(|text| text.parse()).collect::<Result<Vec<Waypoint>>>()?;
    let keys = modifiers(verb.with.as_deref())?;
    for (driver, aim) in [(receiver, to), (driver, from)] {
        if let Locator::Ocr(_) = aim.locator {
            uncover(driver)?;
        }
    }
    let (input, start, end, via) = driver.until(|retry| {
        // A handle is dragged by a distance, which may lead out of it.
        let relative = to.offset.filter(|_| verb.from == verb.to && verb.to_app.is_none());
        let goal = relative
            .is_none()
            .then(|| find_end(receiver, to, Actionability::Reachable, retry))
            .transpose()?;
        let source = find_end(
            driver,
            from,
            Actionability::Enabled,
            if goal.is_some() { Retry::OnChange } else { retry },
        )?;
        let dragged = driver.job.outcome.borrow().element.clone();
        let goal = match (goal, relative) {
            // Scrolling to the source may have moved the goal.
            (Some(End::Element(..)), _) => {
                let goal = examine(
                    receiver,
                    &finder_for(receiver, to.locator),
                    Actionability::Reachable,
                    Retry::OnChange,
                )?;
                let hint = "Enlarge the window, or drag in steps.";
                let visible = goal
                    .visible
                    .ok_or_else(|| goal.cannot("is not on screen together with what is dragged", hint))?;
                let offset =
                    to.offset.map_or_else(|| past_the_middle(driver, &source, &goal), |it| Ok(Some(it)))?;
                End::Element(Box::new(Resolved { offset, ..goal }), visible)
            }
            (Some(area), _) => area,
            (None, offset) => {
                let bounds = source.bounds();
                let point = offset.map_or(bounds.center(), |offset| offset.point_in(bounds));
                check_in_target(driver, point)?;
                End::Area(Area { bounds, point, window: None })
            }
        };
        driver.job.report(|outcome| outcome.element = dragged);
        let via: Vec<Point> = waypoints
            .iter()
            .map(|waypoint| match *waypoint {
                Waypoint::Offset(offset) => offset.point_in(source.bounds()),
                Waypoint::Point(point) => point,
            })
            .collect();
        via.iter().try_for_each(|point| {
            check_in_target(receiver, *point).or_else(|_| check_in_target(driver, *point))
        })?;
        let input = acquire_input(driver)?;
        goal.raise(receiver, &input)?;
        let start = match &source {
            End::Element(resolved, visible) => input.find_hit(resolved, *visible)?,
            End::Area(area) => {
                input.await_single_click(area.point)?;
                hit_area(driver, &input, area)?
            }
        };
        let end = goal.hit(receiver, &input)?;
        via.iter().try_for_each(|point| {
            hit_in_window(receiver, *point).or_else(|_| hit_in_window(driver, *point)).map(drop)
        })?;
        Ok((input, start, end, via))
    })?;
    let options =
        DragOptions { button: verb.button, via, hold: Duration::from_millis(verb.hold.unwrap_or(0).into()) };
    input.with_modifiers(&keys, &start, || input.drag(&start, &end, &options))
}

/// A page's sortable list gives an item the place of another only once the pointer has passed that one's middle.
fn past_the_middle(driver: &Driver<'_>, source: &End, goal: &Resolved) -> Attempt<Option<Offset>> {
    let (End::Element(source, _), Some(_)) = (source, driver.job.backend.pages()) else { return Ok(None) };
    let live = driver.lock()?;
    let tree = live.tree();
    let Some((list, _)) = tree.ancestors(goal.id).find(|(above, _)| tree.is_within(source.id, *above)) else {
        return Ok(None);
    };
    // What is named may be a handle or a caption inside its item.
    let item = |id: NodeId| {
        tree.lineage(id).find(|(_, node)| node.parent == Some(list)).map(|(_, node)| &node.element)
    };
    let Some((dragged, other)) = item(source.id).zip(item(goal.id)) else { return Ok(None) };
    let (Some(from), Some(to), Some(own)) = (dragged.bounds, other.bounds, goal.element.bounds) else {
        return Ok(None);
    };
    // In a tree the middle means "into".
    if dragged.role != other.role
        || [other.role, goal.element.role].contains(&Role::TreeItem)
        || (from.width != to.width && from.height != to.height)
    {
        return Ok(None);
    }
    let along = |from: i32, to: i32, length: i32| length / 2 + (to - from).signum() * length / 4;
    let point = Point::new(to.x + along(from.x, to.x, to.width), to.y + along(from.y, to.y, to.height));
    let x = if from.x == to.x { own.width / 2 } else { (point.x - own.x).min(own.width - 1).max(0) };
    let y = if from.y == to.y { own.height / 2 } else { (point.y - own.y).min(own.height - 1).max(0) };
    let is_free = goal.visible.is_some_and(|visible| visible.contains(Point::new(own.x + x, own.y + y)));
    Ok(is_free.then(|| Offset::pixels(x, y)))
}

fn find_end(driver: &Driver<'_>, aim: Aim<'_>, level: Actionability, retry: Retry) -> Attempt<End> {
    if let Some(area) = find_area(driver, aim, level, retry)? {
        return Ok(End::Area(area));
    }
    let (resolved, visible) = examine_in_view(driver, &finder_for(driver, aim.locator), level, retry)?;
    check_stable(driver, &resolved, visible)?;
    Ok(End::Element(Box::new(Resolved { offset: aim.offset, ..resolved }), visible))
}

impl End {
    fn bounds(&self) -> Rect {
        match self {
            Self::Element(resolved, visible) => resolved.element.bounds.unwrap_or(*visible),
            Self::Area(area) => area.bounds,
        }
    }

    fn raise(&self, driver: &Driver<'_>, input: &InputGuard<'_>) -> Attempt<()> {
        match self {
            Self::Element(resolved, visible) => {
                input.raise(driver, resolved.window, points_on(driver, resolved, *visible)?[0])
            }
            Self::Area(area) => input.raise(driver, area.window, area.point),
        }
    }

    /// Raises nothing, since that could cover the other end.
    fn hit(&self, driver: &Driver<'_>, input: &InputGuard<'_>) -> Attempt<HitTarget> {
        match self {
            Self::Element(resolved, visible) => {
                input.first_hit(driver, resolved, points_on(driver, resolved, *visible)?)
            }
            Self::Area(area) => hit_area(driver, input, &Area { window: None, ..*area }),
        }
    }
}
