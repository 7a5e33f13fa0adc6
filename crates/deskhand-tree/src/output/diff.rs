//! The differences between two snapshots of the screen.

use std::collections::VecDeque;

use deskhand_base::{Role, text};
use rustc_hash::FxHashMap;

use crate::{Element, NodeId, States, Tree, shown};

/// This many removed siblings in a row fold into one line, as when a menu closes.
const FOLDED_RUN: usize = 4;
/// A long value is shown from this many characters before its first change.
const LEAD_IN: usize = 30;
const OLD_VALUE_CHARS: usize = 60;
/// A toolbar wraps its buttons in fewer boxes than this.
const TOOLBAR_LEVELS: usize = 4;

/// A copy of the on-screen elements that a snapshot would show.
#[derive(Clone, Debug, Default)]
pub struct View {
    rows: Vec<Row>,
    /// Every element of the tree, shown or not.
    existing: Vec<NodeId>,
}

#[derive(Clone, Debug)]
struct Row {
    id: NodeId,
    parent: Option<usize>,
    element: Element,
    is_in_toolbar: bool,
}

type Refs<'a> = &'a mut dyn FnMut(NodeId) -> u64;

impl View {
    pub fn of(tree: &Tree) -> Self {
        let copy = |line: shown::Line<'_>| Row {
            id: line.id,
            parent: line.parent,
            element: line.node.element.clone(),
            is_in_toolbar: tree
                .ancestors(line.id)
                .take(TOOLBAR_LEVELS)
                .any(|(_, it)| it.element.role == Role::ToolBar),
        };
        Self {
            rows: shown::lines(tree, None).into_iter().map(copy).collect(),
            existing: tree.ids().collect(),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> {
        self.rows.iter().map(|row| row.id)
    }

    /// Returns at most `max_lines` lines: `-` for a removed element, `~` for a changed one and `+` for an added one.
    pub fn changes_since(&self, older: &Self, refs: Refs<'_>, max_lines: usize) -> Vec<String> {
        self.changes(older, refs, max_lines, usize::MAX)
    }

    /// Like `changes_since`, with one line for many controls that were enabled or disabled in toolbars or by a dialog.
    pub fn summary_since(&self, older: &Self, refs: Refs<'_>, max_lines: usize) -> Vec<String> {
        self.changes(older, refs, max_lines, FOLDED_RUN)
    }

    /// Windows that closed or opened come first, and toolbars last.
    fn changes(&self, older: &Self, refs: Refs<'_>, max_lines: usize, folded_tools: usize) -> Vec<String> {
        let was = self.pair_with(older);
        let (mut closed, mut removed): (Vec<_>, Vec<_>) =
            older.removals(&was).into_iter().partition(|removal| is_window(&removal.row.element));
        // A box has a line only while it has the focus.
        removed.retain(|removal| {
            !(removal.inside == 0
                && is_focused_box(&removal.row.element)
                && self.existing.contains(&removal.row.id))
        });
        let has_focus = self.rows.iter().any(|row| row.element.is(States::FOCUSED));
        let (mut opened, mut changed, mut added, mut tools) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        // For each added row, its depth among the added ones, and whether it is in a new window.
        let mut places = vec![(0, false); self.rows.len()];
        for (at, row) in self.rows.iter().enumerate() {
            match was[at].map(|old| &older.rows[old].element) {
                Some(old) if !differs(old, &row.element, has_focus) => {}
                Some(old) if row.is_in_toolbar && is_only_enabled_or_disabled(old, &row.element) => {
                    tools.push((row, old))
                }
                Some(old) => changed.push((row, old)),
                None => {
                    let above =
                        row.parent.filter(|&parent| was[parent].is_none()).map(|parent| places[parent]);
                    places[at] =
                        above.map_or((0, is_window(&row.element)), |(depth, is_new)| (depth + 1, is_new));
                    if places[at].1 { &mut opened } else { &mut added }.push((row, places[at].0));
                }
            }
        }
        if !opened.is_empty() {
            // Some toolkits disable all that a dialog blocks.
            tools.extend(changed.extract_if(.., |(row, old)| is_only_enabled_or_disabled(old, &row.element)));
        }
        let folded = if tools.len() >= folded_tools { std::mem::take(&mut tools).len() } else { 0 };

        let total = closed.len() + opened.len() + removed.len() + changed.len() + added.len() + tools.len();
        let all_added = opened.len() + added.len();
        let mut room = if total > max_lines { max_lines.saturating_sub(1) } else { total };
        closed.truncate(room);
        // A dialog's buttons come last, so its middle is cut.
        let (kept, last) = (room - closed.len(), (room - closed.len()) / 4);
        if opened.len() > kept {
            opened.drain(kept - last..opened.len() - last);
        }
        room -= closed.len() + opened.len();
        // Changes and additions matter more than removals, so they get lines first.
        removed.truncate((room / 4).max(room.saturating_sub(changed.len() + added.len())));
        room -= removed.len();
        changed.truncate((room / 2).max(room.saturating_sub(added.len())));
        added.truncate(room - changed.len());
        tools.truncate(room - changed.len() - added.len());

        let mut lines = Vec::new();
        for (removed, changed, added) in [(&closed, &[][..], &opened), (&removed, &changed, &added)] {
            lines.extend(removed.iter().map(|removal| removal.line(refs)));
            lines.extend(changed.iter().map(|(row, old)| change_line(old, &row.element, refs(row.id))));
            lines.extend(added.iter().map(|(row, depth)| {
                format!("+ {}{}", "  ".repeat(*depth), shown::describe(&row.element, refs(row.id)))
            }));
        }
        lines.extend(tools.iter().map(|(row, old)| change_line(old, &row.element, refs(row.id))));
        if lines.len() < total.min(max_lines) {
            let sign = if opened.len() + added.len() < all_added { '+' } else { '~' };
            lines.push(format!("{sign} … {} more changes (see a snapshot)", total + folded - lines.len()));
        } else if folded > 0 && lines.len() < max_lines {
            lines.push(format!("~ … {folded} controls were enabled or disabled"));
        }
        lines
    }

    /// Whether anything but the place of the focus has changed.
    pub fn differs_beyond_focus(&self, older: &Self) -> bool {
        let unfocused =
            |row: &Row| Element { states: row.element.states - States::FOCUSED, ..row.element.clone() };
        let is_changed = |(old, new): (&Row, &Row)| {
            old.element != new.element && differs(&unfocused(old), &unfocused(new), true)
        };
        self.rows.len() != older.rows.len() || older.rows.iter().zip(&self.rows).any(is_changed)
    }

    /// Pairs each row with an older row: the same element, or else one rebuilt under the same parent. An "OK" in
    /// another dialog is a different button, and so is one that replaces a button that still exists.
    fn pair_with(&self, older: &Self) -> Vec<Option<usize>> {
        let mut dead: FxHashMap<NodeId, usize> = older.ids().zip(0..).collect();
        let mut was: Vec<Option<usize>> = self.rows.iter().map(|row| dead.remove(&row.id)).collect();
        if !dead.is_empty() {
            self.existing.iter().for_each(|id| _ = dead.remove(id));
        }
        let mut gone: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for (at, row) in older.rows.iter().enumerate().filter(|(_, row)| dead.contains_key(&row.id)) {
            gone.entry((row.parent, older.match_key(at))).or_default().push_back(at);
        }
        for (at, row) in self.rows.iter().enumerate() {
            let parent = row.parent.map_or(Some(None), |parent| was[parent].map(Some));
            if let (None, Some(parent)) = (was[at], parent)
                && let Some(alike) = gone.get_mut(&(parent, self.match_key(at)))
            {
                let find = |test: &dyn Fn(&Element) -> bool| {
                    alike.iter().position(|&old| test(&older.rows[old].element))
                };
                let twin = find(&|old| !differs(old, &row.element, true))
                    .or_else(|| find(&|old| !old.name.is_empty() || old.bounds == row.element.bounds));
                was[at] = twin.and_then(|twin| alike.remove(twin));
            }
        }
        was
    }

    /// The properties that survive a rebuild. An unnamed row is identified by its first child, and any other unnamed
    /// element by its size.
    fn match_key(&self, at: usize) -> (Role, [&str; 3], Option<(i32, i32)>) {
        let element = &self.rows[at].element;
        let first = self.rows.get(at + 1).filter(|next| element.role.is_item() && next.parent == Some(at));
        let name =
            first.filter(|_| element.name.is_empty()).map_or(&element.name, |first| &first.element.name);
        let size = element.bounds.filter(|_| name.is_empty()).map(|bounds| (bounds.width, bounds.height));
        (element.role, [name, &element.label, &element.automation_id], size)
    }

    /// The rows that have no newer counterpart, with runs folded.
    fn removals(&self, was: &[Option<usize>]) -> Vec<Removal<'_>> {
        let mut stays = vec![false; self.rows.len()];
        was.iter().flatten().for_each(|&old| stays[old] = true);
        let mut tops: Vec<Removal<'_>> = Vec::new();
        let mut top_of = vec![0; self.rows.len()];
        for (at, row) in self.rows.iter().enumerate().filter(|&(at, _)| !stays[at]) {
            top_of[at] = match row.parent.filter(|&parent| !stays[parent]) {
                Some(parent) => {
                    tops[top_of[parent]].inside += 1;
                    top_of[parent]
                }
                None => {
                    tops.push(Removal { row, at, inside: 0, following: 0 });
                    tops.len() - 1
                }
            };
        }
        let follows = |a: &Removal<'_>, b: &Removal<'_>| {
            a.row.parent.is_some() && a.row.parent == b.row.parent && a.at + a.inside + 1 == b.at
        };
        tops.chunk_by(follows).flat_map(Removal::folded).collect()
    }
}

#[derive(Clone, Copy)]
struct Removal<'a> {
    row: &'a Row,
    at: usize,
    inside: usize,
    /// How many following siblings were also removed, including their descendants.
    following: usize,
}

impl Removal<'_> {
    fn folded(run: &[Self]) -> Vec<Self> {
        if run.len() < FOLDED_RUN {
            return run.to_vec();
        }
        let following = run.iter().map(|removal| removal.inside + 1).sum::<usize>() - 1;
        vec![Self { inside: 0, following, ..run[0] }]
    }

    fn line(&self, refs: Refs<'_>) -> String {
        let stateless = Element { states: States::empty(), ..self.row.element.clone() };
        let line = shown::describe(&stateless, refs(self.row.id));
        match (self.inside, self.following) {
            (0, 0) => format!("- {line}"),
            (inside, 0) => format!("- {line} (and {inside} inside)"),
            (_, following) => format!("- {line} (and {following} after it)"),
        }
    }
}

fn is_window(element: &Element) -> bool {
    element.role == Role::Window || element.is(States::MODAL)
}

fn is_focused_box(element: &Element) -> bool {
    matches!(element.role, Role::Pane | Role::Group | Role::Tab)
        && element.name.is_empty()
        && element.is(States::FOCUSED)
}

fn is_only_enabled_or_disabled(old: &Element, new: &Element) -> bool {
    !differs(&Element { states: old.states ^ States::DISABLED, ..old.clone() }, new, true)
}

/// If another element shows that it has the focus, losing the focus does not count as a difference.
fn differs(old: &Element, new: &Element, focus_is_shown: bool) -> bool {
    let mut old_states = shown::notable_states(old);
    if focus_is_shown && !new.is(States::FOCUSED) {
        old_states.remove(States::FOCUSED);
    }
    old.role != new.role
        || old.name.trim() != new.name.trim()
        || old_states != shown::notable_states(new)
        || shown::notable_value(old) != shown::notable_value(new)
}

/// Describes the element as it is now, followed by the old values of what changed.
fn change_line(old: &Element, new: &Element, reference: u64) -> String {
    let [old_value, new_value] = [old, new].map(|element| shown::notable_value(element).unwrap_or_default());
    let same = old_value.chars().zip(new_value.chars()).take_while(|(old, new)| old == new).count();
    let from_change = |value: &str, chars: usize| match value.char_indices().nth(same.saturating_sub(LEAD_IN))
    {
        Some((start, _)) if old_value != new_value && same >= chars => {
            format!("…{}", text::excerpt(&value[start..], chars))
        }
        _ => text::excerpt(value, chars),
    };
    // A title bar follows its window's name a moment later.
    let label = if new.label == old.name { String::new() } else { new.label.clone() };
    let mut line =
        format!("~ {}", shown::describe_without_value(&Element { label, ..new.clone() }, reference));
    if !new_value.is_empty() || old_value != new_value {
        line += &format!(" value={}", from_change(new_value, shown::VALUE_CHARS));
    }
    let mut before = Vec::new();
    if old.role != new.role {
        before.push(old.role.to_string());
    }
    if old.name.trim() != new.name.trim() {
        before.push(text::excerpt(old.name.trim(), OLD_VALUE_CHARS));
    }
    before.extend((shown::notable_states(old) - shown::notable_states(new)).names());
    if old_value != new_value {
        before.push(format!("value={}", from_change(old_value, OLD_VALUE_CHARS)));
    }
    if before.is_empty() { line } else { format!("{line} (was {})", before.join(" ")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::literal::tree;

    /// Elements keep their identity by line number, unless `rebuilt`.
    fn changes(before: &str, after: &str, rebuilt: bool, max_lines: usize) -> Vec<String> {
        let mut older = View::of(&tree(before));
        older.rows.iter_mut().filter(|_| rebuilt).for_each(|row| row.id.0 += 100);
        View::of(&tree(after)).changes_since(&older, &mut |id| id.0, max_lines)
    }

    #[test]
    fn a_change_says_what_it_was() {
        let before = "Window|A\n Button|Go|focused\n Edit\n CheckBox|Wrap|checked";
        let after = "Window|*A\n Button|Go\n Edit||focused|value=hi\n CheckBox|Wrap";
        let wanted = [
            r#"~ Window "*A" e1 (was "A")"#,
            r#"~ Edit e3 focused value="hi" (was value="")"#,
            r#"~ CheckBox "Wrap" e4 (was checked)"#,
        ];
        assert_eq!(changes(before, after, false, 20), wanted);
    }

    #[test]
    fn rebuilding_and_moving_are_no_change() {
        let before = "Window|A\n Edit||value=1|at=0,0,9,9\n Edit||value=2\n Button|Go";
        let after = "Window|A\n Pane\n  Button|Go\n Edit||value=2\n Edit||value=1|at=50,50,9,9";
        assert_eq!(changes(before, after, true, 20), [""; 0]);
    }

    #[test]
    fn one_dialog_gives_way_to_another() {
        let before = "Window|A\nWindow|Ask\n Text|Sure?\n Button|OK";
        let wanted =
            [r#"- Window "Ask" e102 (and 2 inside)"#, r#"+ Window "Done" e2"#, r#"+   Button "OK" e3"#];
        assert_eq!(changes(before, "Window|A\nWindow|Done\n Button|OK", true, 20), wanted);
    }

    #[test]
    fn a_new_dialog_comes_first_and_whole_and_toolbars_come_last() {
        let main = |state: &str| {
            format!("Window|A\n Text|Ready{state}\n ToolBar{}", format!("\n  Button|Cut{state}").repeat(9))
        };
        let (before, after) = (main(""), main("|disabled") + "\nWindow|Ask\n Button|OK");
        let first = [r#"+ Window "Ask" e13"#, r#"+   Button "OK" e14"#];
        assert_eq!(changes(&before, &after, false, 3)[..2], first);
        let summary = View::of(&tree(&after)).summary_since(&View::of(&tree(&before)), &mut |id| id.0, 40);
        assert_eq!(summary, [&first[..], &["~ … 10 controls were enabled or disabled"]].concat());
    }

    #[test]
    fn a_closed_menu_is_one_line_and_an_opened_one_is_cut() {
        let menu =
            |state: &str| format!("Window\n MenuItem|File{}", format!("\n  MenuItem|New{state}").repeat(9));
        let (open, closed) = (menu(""), menu("|offscreen"));
        assert_eq!(changes(&open, &closed, false, 20), [r#"- MenuItem "New" e3 (and 8 after it)"#]);
        assert_eq!(
            changes(&closed, &open, false, 2),
            [r#"+ MenuItem "New" e3"#, "+ … 8 more changes (see a snapshot)"]
        );
        assert_eq!(changes(&closed, &open, false, 0), [""; 0]);
    }

    #[test]
    fn a_look_alike_is_not_taken_for_a_rebuilt_element() {
        let pages = |first: &str, second: &str| format!("Window\n Button|OK{first}\n Button|OK{second}");
        let turned = changes(&pages("", "|hidden"), &pages("|hidden", ""), false, 20);
        assert_eq!(turned, [r#"- Button "OK" e2"#, r#"+ Button "OK" e3"#]);

        let row = |name: &str| format!("List\n ListItem\n  Text|{name}\n  Button|Buy");
        assert!(changes(&row("Ann"), &row("Bob"), true, 20).contains(&r#"+   Button "Buy" e4"#.to_owned()));
        let other =
            changes("Window\n Slider||value=1|at=0,0,9,9", "Window\n Slider||value=2|at=0,50,9,9", true, 20);
        assert_eq!(other, [r#"- Slider e102 value="1""#, r#"+ Slider e2 value="2""#]);
    }

    #[test]
    fn a_window_that_is_also_listed_under_another_is_no_change() {
        let mut tree = tree("Window|Main\n Window|Bubble");
        tree.set_roots(vec![NodeId(1), NodeId(2)]);
        assert_eq!(View::of(&tree).changes_since(&View::of(&tree), &mut |id| id.0, 20), [""; 0]);
    }

    #[test]
    fn a_long_value_is_shown_where_it_changed() {
        let before = format!("Edit||value={}", "a".repeat(500));
        let tail = "a".repeat(LEAD_IN);
        let wanted = format!("~ Edit e1 value=…\"{tail}b\" (was value=…\"{tail}\")");
        assert_eq!(changes(&before, &format!("{before}b"), false, 20), [wanted]);
    }
}
