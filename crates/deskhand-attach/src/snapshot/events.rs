//! The rows of the table `events`: what differs between two states of the tree.

use deskhand_base::Role;
use deskhand_tree::{Presence, States};
use rustc_hash::FxHashMap;

use super::{Row, Rows};

pub const KEPT: usize = 500;
/// If more children than this are added or removed at once, one event about their parent replaces theirs.
const MOST_CHILD_EVENTS: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub timestamp: i64,
    pub kind: &'static str,
    pub detail: &'static str,
    pub name: String,
    pub role: Role,
    pub new_value: String,
}

/// Hidden elements count as absent, so an element that becomes visible counts as added.
pub fn between(before: &Rows, now: &Rows, timestamp: i64) -> Vec<Event> {
    let mut events = Vec::new();
    let mut emit = |kind, detail, row: &Row, new_value: &str| {
        let (name, new_value) = (row.name.clone(), new_value.to_owned());
        events.push(Event { timestamp, kind, detail, name, role: row.role, new_value });
    };
    let (removed, added) = (tops_only_in(before, now), tops_only_in(now, before));
    let moves = || {
        removed.iter().map(|row| ("child_removed", row)).chain(added.iter().map(|row| ("child_added", row)))
    };
    let mut counts: FxHashMap<i64, (usize, usize)> = FxHashMap::default();
    moves().for_each(|(_, row)| counts.entry(row.parent_id).or_default().0 += 1);
    for (detail, row) in moves() {
        let (count, met) = counts.entry(row.parent_id).or_default();
        *met += 1;
        match now.get(row.parent_id).filter(|_| *count > MOST_CHILD_EVENTS) {
            Some(parent) if *met == 1 => emit("structure", "children_invalidated", parent, ""),
            Some(_) => {}
            None => emit("structure", detail, row, ""),
        }
    }
    if let Some(menu) =
        now.open_menu.filter(|&menu| Some(menu) != before.open_menu && is_new_menu(menu, before, now))
    {
        now.get(menu).into_iter().for_each(|menu| emit("automation", "menu_opened", menu, ""));
    }
    for row in now.list.iter().filter(|row| row.presence != Presence::Hidden) {
        let old = shown(before, row.id);
        if old.is_none() && row.role == Role::Window {
            emit("automation", "window_opened", row, "");
        }
        let is_page = row.role == Role::Document && !row.states.contains(States::EDITABLE);
        if is_page && !now.is_building && (before.is_building || old.is_none()) {
            emit("automation", "content_loaded", row, "");
        }
        let Some(old) = old else { continue };
        for ((property, was), (_, is)) in properties(old).into_iter().zip(properties(row)) {
            if was != is {
                emit("property", property, row, is);
            }
        }
    }
    events
}

fn properties(row: &Row) -> [(&'static str, &str); 4] {
    let toggle = match row.states {
        states if states.contains(States::MIXED) => "2",
        states if states.contains(States::CHECKED) => "1",
        _ => "0",
    };
    let enabled = if row.states.contains(States::DISABLED) { "0" } else { "1" };
    [("Name", &row.name), ("Value", &row.value), ("ToggleState", toggle), ("IsEnabled", enabled)]
}

fn shown(rows: &Rows, id: i64) -> Option<&Row> {
    rows.get(id).filter(|row| row.presence != Presence::Hidden)
}

/// Excludes a parent menu that only became the innermost open menu because its submenu closed.
fn is_new_menu(menu: i64, before: &Rows, now: &Rows) -> bool {
    let mut items = now.list.iter().filter(|row| row.parent_id == menu && row.presence != Presence::Hidden);
    items.any(|item| shown(before, item.id).is_none())
}

/// The elements that `these` show and `others` do not, without their descendants.
fn tops_only_in<'r>(these: &'r Rows, others: &Rows) -> Vec<&'r Row> {
    let is_top = |row: &Row| row.parent_id == 0 || shown(others, row.parent_id).is_some();
    let only_here = |row: &&Row| row.presence != Presence::Hidden && shown(others, row.id).is_none();
    these.list.iter().filter(only_here).filter(|row| is_top(row)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::Numbering;
    use crate::snapshot::tests::seen;

    fn told(before: &str, now: &str) -> Vec<String> {
        let mut numbering = Numbering::default();
        let (before, now) = (numbering.rows(&seen(before)), numbering.rows(&seen(now)));
        let line =
            |event: Event| format!("{} {} {} {}", event.kind, event.detail, event.name, event.new_value);
        between(&before, &now, 0).into_iter().map(|event| line(event).trim().to_owned()).collect()
    }

    #[test]
    fn each_kind_of_change_has_its_event() {
        let before = "Window|A\n Edit|E|value=x\n CheckBox|C\n Pane|P\n  Text|T";
        let now = "Window|B\n Edit|E|value=y|disabled\n CheckBox|C|mixed\n Pane|P|hidden\n  Text|T\nWindow|Ask\n Document|D";
        let wanted = [
            "structure child_removed P",
            "structure child_added Ask",
            "property Name B B",
            "property Value E y",
            "property IsEnabled E 0",
            "property ToggleState C 2",
            "automation window_opened Ask",
            "automation content_loaded D",
        ];
        assert_eq!(told(before, now), wanted);
        let menu = "Window\n MenuItem|File\n  MenuItem|Save";
        assert_eq!(told(&format!("{menu}|offscreen"), menu)[1], "automation menu_opened File");
        let rebuilt = format!("Window\n List|L{}", "\n  ListItem".repeat(30));
        assert_eq!(told("Window\n List|L", &rebuilt), ["structure children_invalidated L"]);
    }
}
