//! Brings a run of a grid's rows up to date, with one call for each row or cell that has changed and one for the rest.
//!
//! A tree walker's view holds every element except those that still have all the properties that were last read. So
//! each step compares the rows with the application, and stops at the first difference. The run's last row is always in
//! the view, which ends the walk and proves that it got there.

use std::collections::BTreeMap;

use deskhand_base::Result;
use windows::Win32::UI::Accessibility::{IUIAutomationCacheRequest, IUIAutomationCondition};

use super::client::Client;
use super::element::UiElement;
use super::registry::runtime_id;
use super::worker::Call;
use crate::logic::properties::*;

/// What can change in a row or a cell. The runtime id is first, because a comparison ends at its first difference.
const COMPARED: [i32; 17] = [
    RUNTIME_ID,
    CONTROL_TYPE,
    NAME,
    HELP_TEXT,
    BOUNDS,
    HAS_FOCUS,
    IS_FOCUSABLE,
    IS_ENABLED,
    IS_OFFSCREEN,
    IS_PASSWORD,
    IS_SELECTED,
    VALUE,
    VALUE_IS_READ_ONLY,
    LEGACY_VALUE,
    LEGACY_STATE,
    TOGGLE_STATE,
    EXPAND_STATE,
];
/// Where these are missing, a condition takes them to be empty.
const TEXTS: [i32; 4] = [NAME, HELP_TEXT, VALUE, LEGACY_VALUE];

/// A child of a grid. Each of its cells has its subtree cached.
#[derive(Clone)]
pub struct Row {
    pub element: UiElement,
    pub cells: Vec<UiElement>,
}

impl Row {
    pub fn of(element: UiElement) -> Result<Self> {
        Ok(Self { cells: element.cached_children()?, element })
    }

    pub fn is_shown(&self) -> bool {
        self.element.cached(IS_OFFSCREEN) != Value::Flag(true)
    }

    fn parts(&self) -> impl Iterator<Item = &UiElement> {
        [&self.element].into_iter().chain(&self.cells)
    }

    /// A walk cannot see that an element is gone, as a cell's editor may be.
    fn is_comparable(&self) -> bool {
        self.parts().all(|part| part.window().is_none() && runtime_id(part).is_some())
            && self.cells.iter().all(|cell| cell.cached_children().is_ok_and(|inside| inside.is_empty()))
    }
}

/// For a run that begins at the grid's first child. `None` if rows or cells have moved, come or gone.
pub fn from_start(
    client: &Client,
    grid: &UiElement,
    old: Vec<Row>,
    request: &IUIAutomationCacheRequest,
    call: &Call,
) -> Result<Option<Vec<Row>>> {
    let Some(changes) = view_of_changes(client, &old)? else { return Ok(None) };
    let first = changes.next_child(grid, None, request)?;
    follow(client, &changes, first, &old, request, call)
}

/// For a run that begins further down.
pub fn from_own_start(
    client: &Client,
    old: Vec<Row>,
    request: &IUIAutomationCacheRequest,
    call: &Call,
) -> Result<Option<Vec<Row>>> {
    let Some((changes, first)) = view_of_changes(client, &old)?.zip(old.first()) else { return Ok(None) };
    follow(client, &changes, Some(first.element.fetch(request)?), &old, request, call)
}

fn follow(
    client: &Client,
    changes: &Client,
    mut next: Option<UiElement>,
    old: &[Row],
    request: &IUIAutomationCacheRequest,
    call: &Call,
) -> Result<Option<Vec<Row>>> {
    let (mut run, mut last_place) = (Vec::<Row>::new(), None);
    while let Some(mut changed) = next {
        call.check()?;
        // An editor that has opened counts as a change in its cell.
        if changed.window().is_some()
            && place_in(old, &changed).is_none()
            && let Some(holder) = client.parent_with(&changed, request)?
        {
            changed = holder;
        }
        let place = place_in(old, &changed);
        let Some((row, part)) = place.filter(|_| place > last_place) else { break };
        last_place = place;
        let passed = old.get(run.len()..row + usize::from(part > 0)).unwrap_or_default();
        if !passed.iter().all(Row::is_comparable) {
            break;
        }
        run.extend_from_slice(passed);
        match part.checked_sub(1) {
            None => run.push(Row::of(changed.clone())?),
            Some(cell) => match run[row].cells.get_mut(cell) {
                Some(cell) if runtime_id(cell) == runtime_id(&changed) => *cell = changed.clone(),
                _ => break,
            },
        }
        if part == 0 && (run.len() == old.len() || !run[row].is_shown()) {
            return Ok(Some(run));
        }
        next = changes.next_child(&changed, Some(&changed), request)?;
    }
    Ok(None)
}

/// The row, and the index among its parts, if the element is still where it was. A row's name holds its number.
fn place_in(run: &[Row], now: &UiElement) -> Option<(usize, usize)> {
    let id = Some(runtime_id(now)?);
    run.iter().enumerate().find_map(|(index, row)| {
        let (part, old) = row.parts().enumerate().find(|(_, old)| runtime_id(old) == id)?;
        let is_same = |property| old.cached(property) == now.cached(property);
        (is_same(BOUNDS) && (part > 0 || is_same(NAME))).then_some((index, part))
    })
}

fn view_of_changes(client: &Client, run: &[Row]) -> Result<Option<Client>> {
    // Grouped by column, so that the application compares each element with few others.
    let mut columns = BTreeMap::<i32, Vec<_>>::new();
    for part in run.iter().rev().skip(1).filter(|row| row.is_comparable()).flat_map(Row::parts) {
        let column = part.cached(COLUMN).integer().unwrap_or(0);
        columns.entry(column).or_default().push(is_unchanged(client, part)?);
    }
    if columns.is_empty() {
        return Ok(None);
    }
    let in_column = |(column, parts)| client.both(&client.condition(COLUMN, column)?, &client.any(parts)?);
    client.without(&client.any(columns.into_iter().map(in_column).collect::<Result<_>>()?)?).map(Some)
}

fn is_unchanged(client: &Client, element: &UiElement) -> Result<IUIAutomationCondition> {
    let value = |property| match element.cached(property) {
        Value::Missing => TEXTS.contains(&property).then(|| "".into()),
        _ => element.cached_variant(property),
    };
    let each = COMPARED.into_iter().filter_map(|property| Some(client.condition(property, value(property)?)));
    client.all(each.collect::<Result<_>>()?)
}
