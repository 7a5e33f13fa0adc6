//! `select`: exactly these options of a list, a tree, a set of tabs or a radio group.

use std::time::Duration;

use deskhand_backend::{Button, Operation, Reach};
use deskhand_base::text::{counted, excerpt, same_name};
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::verbs;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Detail, Element, Node, NodeId, Patterns, Presence, States, Tree};

use super::cell::is_plain_grid_cell;
use super::choice_cell::{choice_cell, choose_in_cell, drop_down_in_cell};
use super::combo::{drop_down_of, select_in_combo};
use super::focus::point_in_focused_list;
use super::forms_editors::{fill_property, property_row};
use super::options::option_finder;
use super::pointer::press_element;
use super::scripted_list::{has_scripted_list, select_in_scripted_list};
use super::sheet_range::{ranges_in_sheet, select_ranges};
use super::toggle::wrong_state;
use crate::live::{Scope, Trust};
use crate::look::text::inner_text;
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, Job, Resolved, Retry, Run, Verdict, catch, current_id, examine,
    find_element, find_in_view, finder_for, finder_of_item, if_supported, is_already, point_at_element,
    read_back, report_element, scroll_until, settle,
};

/// With more unwanted items than this, one plain click clears them.
const REMOVED_ONE_BY_ONE: usize = 8;
/// How long a list may take to show that an item was added.
const TOGGLE_TIME: Duration = Duration::from_secs(2);

impl Run for verbs::Select {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| select(driver, locator, &self.options))
    }
}

pub fn select(driver: &Driver<'_>, locator: &Locator, options: &[String]) -> Attempt<()> {
    let container = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
    let inner = drop_down_in_cell(driver.lock()?.tree(), container.id);
    let container = inner.filter(|_| driver.job.backend.pages().is_some()).unwrap_or(container);
    if let Some(pages) = driver.job.backend.pages()
        && has_scripted_list(&container.element)
        && !driver.job.in_background()
    {
        return select_in_scripted_list(driver, pages, &container, options, None);
    }
    let property =
        property_row(driver.lock()?.tree(), container.id).filter(|row| row.element.value.is_some());
    if let (Some(row), [option]) = (property, options) {
        return fill_property(driver, &row, option);
    }
    let is_leaf = driver.lock()?.tree().get(container.id).is_some_and(|node| node.children.is_empty());
    if let Some(ranges) = ranges_in_sheet(driver, &container, options)? {
        return select_ranges(driver, locator, &container, &ranges);
    }
    let live = driver.lock()?;
    let drop_down = drop_down_of(live.tree(), container.id).and_then(|id| Resolved::of(live.tree(), id));
    // A combo box in a cell that has no value is always ready, and takes requests.
    let cell = choice_cell(live.tree(), container.id)
        .filter(|cell| cell.element.value.is_some() || container.element.role != Role::ComboBox);
    // A page's cell shows its list only while it is edited.
    let is_closed_cell = driver.job.backend.pages().is_some()
        && container.element.role == Role::DataItem
        && is_plain_grid_cell(live.tree(), &container)
        && !options.iter().any(|option| same_name(option, container.element.text()));
    let cell = cell.or_else(|| is_closed_cell.then(|| container.clone()));
    drop(live);
    if let (Some(cell), [option]) = (cell, options) {
        return choose_in_cell(driver, &cell, option);
    }
    if let (Some(drop_down), [option]) = (drop_down, options) {
        return select_in_combo(driver, &drop_down, option);
    }
    match (container.element.role, options) {
        (Role::ComboBox, [option]) => select_in_combo(driver, &container, option),
        (Role::ComboBox, _) => Err(container.cannot("takes only one option", "Name one.")),
        (Role::Button | Role::Edit | Role::Hyperlink | Role::Text, _) if is_leaf => {
            Err(container.cannot("has no options", "Name a combo box, a list, a tab or a radio button."))
        }
        (_, [option]) => select_one(driver, locator, option),
        _ => select_several(driver, locator, &container, options),
    }
}

fn select_one(driver: &Driver<'_>, list: &Locator, option: &str) -> Attempt<()> {
    let finder = &option_finder(driver, list, option);
    let item = find_option(driver, list, option)?;
    let mut was_chosen = is_chosen(driver, &item, &item.element)?;
    let others =
        if was_chosen { unwanted(driver, std::slice::from_ref(&item), Scope::Present)? } else { Vec::new() };
    if others.is_empty() {
        if is_already(driver, &item, |now| is_chosen(driver, &item, now))? {
            return Ok(());
        }
        was_chosen = false;
    }
    if driver.job.in_background() && hides_selection(&item.element) {
        return Err(item.cannot("cannot be selected by request", "Leave out `--background`."));
    }
    let is_chosen_now = |item: &Resolved| {
        read_back(driver, item, |now| {
            Ok(match is_chosen(driver, item, now)? {
                true => Verdict::Exact,
                false if hides_selection(now) && now.is(States::FOCUSED) => Verdict::Plausible(None),
                // A page's picker closes with the choice, and marks it only when it opens again.
                false if driver.job.backend.pages().is_some() && now.is(States::HIDDEN) => {
                    Verdict::Plausible(None)
                }
                false => Verdict::Wrong(wrong_state(item, "selected", "not selected")),
            })
        })
    };
    let item = match was_chosen
        && others.len() <= REMOVED_ONE_BY_ONE
        && others.iter().all(|it| it.visible.is_some())
    {
        true => item,
        false => press_element(driver, finder, &Operation::Select)
            .and_then(|item| is_chosen_now(&item).map(|()| item))?,
    };
    // In some lists a click adds to the selection. A click that opened something has replaced the item.
    let id = current_id(driver.lock()?.tree(), &item).unwrap_or(item.id);
    let is_there = driver.read_now(id).ok().flatten().is_some_and(|now| now.name == item.element.name);
    let items = &[item];
    if is_there
        && !unwanted(driver, items, if was_chosen { Scope::Present } else { Scope::OnScreen })
            .unwrap_or_default()
            .is_empty()
    {
        remove_unwanted(driver, items)?;
        report_element(driver, &*driver.lock()?, items[0].id)?;
        return read_back(driver, &items[0], |_| judge(driver, list, &items[0], &[option.to_owned()]));
    }
    Ok(())
}

fn select_several(
    driver: &Driver<'_>,
    list: &Locator,
    container: &Resolved,
    options: &[String],
) -> Attempt<()> {
    // All are found before anything is selected.
    let items =
        options.iter().map(|option| find_option(driver, list, option)).collect::<Attempt<Vec<_>>>()?;
    if let Some(item) =
        items.iter().find(|item| !item.element.role.is_item() || item.element.is(States::DISABLED))
    {
        let hint = "Name one option, or use `check` for each check box.";
        return Err(if item.element.is(States::DISABLED) {
            item.disabled()
        } else {
            item.cannot("cannot be selected with others", hint)
        });
    }
    report_element(driver, &*driver.lock()?, container.id)?;
    // Rows that a list does not give may be selected too.
    let is_partial = !driver.lock()?.tree().virtual_containers(Some(container.id)).is_empty();
    let is_exact = |_: &Element| Ok(matches!(judge(driver, list, container, options)?, Verdict::Exact));
    if !is_partial && is_already(driver, container, is_exact)? {
        return Ok(());
    }
    // A plain click may open its item, so it is sent only where nothing else clears the selection.
    if is_partial || unwanted(driver, &items, Scope::Present)?.len() > REMOVED_ONE_BY_ONE {
        find_option(driver, list, &options[0])?;
        press_element(driver, &option_finder(driver, list, &options[0]), &Operation::Select)?;
        settle(driver);
    }
    let mut items = Vec::new();
    for option in options {
        let item = find_option(driver, list, option)?;
        if !is_chosen(driver, &item, &item.element)? {
            toggle(driver, &option_finder(driver, list, option), true)?;
        }
        items.push(item);
    }
    remove_unwanted(driver, &items)?;
    report_element(driver, &*driver.lock()?, container.id)?;
    read_back(driver, container, |_| judge(driver, list, container, options))
}

/// Scrolls a virtual list that cannot return an item by name.
fn find_option(driver: &Driver<'_>, list: &Locator, option: &str) -> Attempt<Resolved> {
    let finder = &option_finder(driver, list, option);
    let top = find_element(driver, &finder_for(driver, list), Actionability::Exists)?;
    let is_found = || Ok(listed_option(driver, list, option)?.is_some());
    driver.sought_items.borrow_mut().clear();
    if !driver.lock()?.tree().virtual_containers(Some(top.id)).is_empty() && !is_found()? {
        let area = find_in_view(driver, &finder_for(driver, list), Actionability::Enabled)?;
        scroll_until(driver, &[area], Some(option), &is_found)?;
    }
    find_element(driver, finder, Actionability::Exists)
}

fn listed_option(driver: &Driver<'_>, list: &Locator, option: &str) -> Attempt<Option<Resolved>> {
    catch(
        ErrorType::ElementNotFound,
        examine(driver, &option_finder(driver, list, option), Actionability::Exists, Retry::OnChange),
    )
}

/// Adds an item to the selection or takes it out, and waits for that: the next click depends on it.
fn toggle(driver: &Driver<'_>, finder: Finder<'_>, adds: bool) -> Attempt<()> {
    let item = if driver.job.in_background() {
        let item = find_element(driver, finder, Actionability::Enabled)?;
        driver.operate(
            &item,
            if adds { &Operation::AddToSelection } else { &Operation::RemoveFromSelection },
        )?;
        item
    } else {
        let point =
            || point_at_element(driver, finder, Actionability::Enabled).map(|(input, _, hit)| (input, hit));
        let (input, hit) = point_in_focused_list(driver, point)?;
        let item = find_element(driver, finder, Actionability::Exists)?;
        input.with_modifiers(&[driver.job.backend.shortcut_key()], &hit, || {
            input.click(&hit, Button::Left, 1)
        })?;
        item
    };
    let (wanted, found) = if adds { ("selected", "not selected") } else { ("not selected", "selected") };
    let is_done =
        |_| driver.read_now(item.id)?.map_or(Ok(true), |now| Ok(is_chosen(driver, &item, &now)? == adds));
    let error = wrong_state(&item, wanted, found);
    if driver.holds_within(TOGGLE_TIME, error.clone(), is_done)? { Ok(()) } else { Err(error.into()) }
}

fn remove_unwanted(driver: &Driver<'_>, wanted: &[Resolved]) -> Attempt<()> {
    settle(driver);
    for other in unwanted(driver, wanted, Scope::Present)? {
        let Some(id) = current_id(driver.lock()?.tree(), &other) else { continue };
        // A row's other cells go with the first.
        if driver.read_now(id)?.is_some_and(|now| now.is(States::SELECTED)) {
            match other.visible {
                None if driver.job.in_background() => {
                    driver.operate(&Resolved { id, ..other }, &Operation::RemoveFromSelection)?
                }
                _ => toggle(driver, &finder_of_item(&other), false)?,
            }
        }
    }
    Ok(())
}

fn judge(driver: &Driver<'_>, list: &Locator, container: &Resolved, options: &[String]) -> Attempt<Verdict> {
    let reported = driver.job.outcome.borrow().element.clone();
    driver.sought_items.borrow_mut().clear();
    let (mut items, mut unlisted, mut missing) = (Vec::new(), Vec::new(), None);
    for option in options {
        let Some(item) = listed_option(driver, list, option)? else {
            unlisted.push(option.clone());
            continue;
        };
        if !is_chosen(driver, &item, &item.element)? {
            missing.get_or_insert(option);
        }
        items.push(item);
    }
    driver.job.report(|outcome| outcome.element = reported);
    let mut others = Vec::new();
    for other in unwanted(driver, &items, Scope::Present)? {
        if !is_spare_row_of(driver, &other, &unlisted)? {
            others.push(other);
        }
    }
    let (found, hint) = match (missing, others.first()) {
        (Some(option), _) => {
            (format!("{} is not selected", excerpt(option, 60)), "It may take only one option at a time.")
        }
        (_, Some(other)) => {
            let name = Some(other.element.name.clone()).filter(|name| !name.is_empty());
            let name =
                name.map_or_else(|| driver.lock().map(|live| inner_text(live.tree(), other.id)), Ok)?;
            (format!("{} is selected too", excerpt(&name, 60)), "Take a snapshot to see what is selected.")
        }
        // Those that a virtual list has dropped again were each seen to be selected.
        _ if !unlisted.is_empty() => return Ok(Verdict::Plausible(None)),
        _ => return Ok(Verdict::Exact),
    };
    let error = ErrorType::NotApplied.because(format!("In {}, {found}.", container.described));
    Ok(Verdict::Wrong(
        error.with_mismatch(format!("exactly {}", counted(options.len(), "option")), found).with_hint(hint),
    ))
}

/// GTK 4 keeps a selected row that has scrolled away. It is hidden, so no search for an option finds it.
fn is_spare_row_of(driver: &Driver<'_>, row: &Resolved, options: &[String]) -> Attempt<bool> {
    let live = driver.lock()?;
    let parts = live.tree().subtree(row.id).take_while(|(_, node)| node.presence == Presence::Hidden);
    let parts: Vec<_> = parts.map(|(id, _)| id).collect();
    let readings = live.source().read(&parts, Detail::Full, Reach::These, driver.progress)?;
    Ok(readings.iter().any(|part| options.iter().any(|option| same_name(option, &part.element.name))))
}

/// On Windows, the cells of Qt 5's trees and tables do not say whether they are selected.
pub fn hides_selection(item: &Element) -> bool {
    item.supports(Patterns::GridItem) && !item.supports(Patterns::SelectionItem) && item.framework == "Qt"
}

fn is_chosen(driver: &Driver<'_>, item: &Resolved, now: &Element) -> Attempt<bool> {
    let is_marked = |element: &Element| element.states.intersects(States::SELECTED | States::CHECKED);
    if is_marked(now) {
        return Ok(true);
    }
    let mut live = driver.lock()?;
    let parent = live.tree().ancestors(item.id).next();
    let Some((row, _)) = parent.filter(|(_, it)| it.element.role == Role::DataItem) else { return Ok(false) };
    Ok(live.read_now(row, driver.progress)?.is_some_and(|row| is_marked(&row)))
}

/// The selected items of the same container that belong to none of the `wanted` ones' rows.
fn unwanted(driver: &Driver<'_>, wanted: &[Resolved], scope: Scope) -> Attempt<Vec<Resolved>> {
    let live = driver.look(scope, Trust::Changes)?;
    // GTK 4 keeps rows that it does not draw, and tells of no change in them.
    let lists = live.tree().virtual_containers(None);
    let holds_wanted = |list: &NodeId| wanted.iter().any(|item| live.tree().is_within(item.id, *list));
    let spare: Vec<_> =
        lists.into_iter().filter(holds_wanted).flat_map(|list| live.tree().spare_rows(list)).collect();
    let readings = live.source().read(&spare, Detail::Full, Reach::These, driver.progress)?;
    let selected_spare: Vec<_> =
        readings.iter().filter(|row| row.element.is(States::SELECTED)).map(|row| row.id).collect();
    let tree = live.tree();
    let holder =
        |id: NodeId| tree.ancestors(id).find(|(_, node)| node.element.role.holds_items()).map(|(id, _)| id);
    let items = wanted.iter().filter(|item| item.element.role.is_item());
    let wanted: Vec<NodeId> = items.filter_map(|item| current_id(tree, item)).collect();
    let Some(top) = wanted.iter().find_map(|&id| holder(id)) else { return Ok(Vec::new()) };
    let is_selected = |node: &Node| {
        node.element.role.is_item() && node.element.is(States::SELECTED) && node.presence != Presence::Hidden
    };
    let selected = tree
        .subtree(top)
        .filter(|(id, node)| (is_selected(node) || selected_spare.contains(id)) && holder(*id) == Some(top));
    let others: Vec<NodeId> = selected.map(|(id, _)| id).filter(|id| !wanted.contains(id)).collect();
    let size =
        if others.is_empty() { None } else { if_supported(live.source().grid_size(top, driver.progress))? };
    // Qt's icon view has its model's columns, and shows only the first.
    let is_list = tree.element(top).is_some_and(|top| top.role == Role::List);
    let columns = size.filter(|_| !is_list).map_or(1, |size| size.columns.max(1) as usize);
    let is_wanted = |id: NodeId| wanted.iter().any(|&item| is_same_row(tree, top, columns, item, id));
    Ok(others.into_iter().filter(|id| !is_wanted(*id)).filter_map(|id| Resolved::of(tree, id)).collect())
}

/// Selecting a row selects its cells. GTK and Qt have no element for a row, and list the cells row after row.
fn is_same_row(tree: &Tree, top: NodeId, columns: usize, one: NodeId, other: NodeId) -> bool {
    let is_cell = |id: NodeId| tree.element(id).is_some_and(|element| element.role == Role::DataItem);
    let outermost = |id: NodeId| {
        let inside = tree.lineage(id).take_while(|(above, _)| *above != top);
        let mut rows = inside.filter(|(_, node)| node.element.role.is_item()).map(|(id, _)| id);
        let own = rows.next()?;
        Some(rows.fold(own, |inner, outer| if is_cell(inner) { outer } else { inner }))
    };
    let Some((one, other)) = outermost(one).zip(outermost(other)) else { return false };
    let parent = |id: NodeId| tree.get(id)?.parent;
    if one == other || columns == 1 || parent(one) != Some(top) || parent(other) != Some(top) {
        return one == other;
    }
    let place = |id: NodeId| tree.get(id).filter(|node| node.visible.is_some())?.element.bounds;
    if let Some((one, other)) = place(one).zip(place(other)) {
        return (one.y..one.bottom()).contains(&other.center().y);
    }
    let cells = || tree.children(top).filter(|(_, node)| node.element.role.is_item());
    let row = |id: NodeId| cells().position(|(cell, _)| cell == id).map(|index| index / columns);
    row(one) == row(other)
}
