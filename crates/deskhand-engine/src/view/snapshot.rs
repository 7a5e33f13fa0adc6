//! A tree as indented text, one element a line.

use std::fmt::Write;

use deskhand_base::Role;
use deskhand_base::text::{self, counted};
use deskhand_tree::shown::{self, Line};
use deskhand_tree::{Children, Node, NodeId, Presence, States, Tree};
use rustc_hash::FxHashSet;

/// About 8,000 tokens.
pub const DEFAULT_MAX_CHARS: usize = 24_000;
/// Rather than show fewer children of each element than this, deep levels are left out.
const FEWEST_CHILDREN: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SnapshotView {
    OnScreen,
    All,
}

/// The elements under `top`, or in every window. With no `max_chars`, `All` has no limit.
pub fn render(
    tree: &Tree,
    top: Option<NodeId>,
    view: SnapshotView,
    max_chars: Option<usize>,
    refs: &mut dyn FnMut(NodeId) -> u64,
) -> String {
    let (lines, limit, describe): (_, _, fn(&Node, u64) -> String) = match view {
        SnapshotView::All => (every_line(tree, top), usize::MAX, describe_fully),
        _ if top.is_none() => (shown::lines_from_the_front(tree), DEFAULT_MAX_CHARS, describe_briefly),
        _ => (shown::lines(tree, top), DEFAULT_MAX_CHARS, describe_briefly),
    };
    let limit = max_chars.unwrap_or(limit);
    let notes = notes(tree, top, view, &lines).join("\n");
    let references: Vec<u64> = lines.iter().map(|line| refs(line.id)).collect();
    let texts =
        lines.iter().zip(&references).map(|(line, &reference)| describe(line.node, reference)).collect();
    let page = Page::new(&lines, texts, references);
    let mut snapshot = page.fitted(limit.saturating_sub(notes.chars().count())) + &notes;
    if let Some((end, _)) = snapshot.trim_end().char_indices().nth(limit) {
        const TOO_SMALL: &str = "… cut (--max-chars)";
        let room = snapshot.floor_char_boundary(end.saturating_sub(TOO_SMALL.len()));
        snapshot.truncate(snapshot[..room].rfind('\n').map_or(0, |last| last + 1));
        snapshot.push_str(TOO_SMALL);
    }
    snapshot.truncate(snapshot.trim_end().len());
    snapshot
}

fn nodes(tree: &Tree, top: Option<NodeId>) -> impl Iterator<Item = (NodeId, &Node)> {
    let tops = top.map_or_else(|| tree.roots().to_vec(), |top| vec![top]);
    tops.into_iter().flat_map(|top| tree.subtree(top))
}

fn every_line(tree: &Tree, top: Option<NodeId>) -> Vec<Line<'_>> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (id, node) in nodes(tree, top) {
        while open.pop_if(|above| Some(lines[*above].id) != node.parent).is_some() {}
        lines.push(Line { id, node, parent: open.last().copied(), depth: open.len() });
        open.push(lines.len() - 1);
    }
    lines
}

fn describe_briefly(node: &Node, reference: u64) -> String {
    shown::describe(&node.element, reference) + presence_suffix(node)
}

fn describe_fully(node: &Node, reference: u64) -> String {
    let element = &node.element;
    let mut line = shown::describe_without_value(element, reference) + presence_suffix(node);
    if let Some(value) = shown::notable_value(element) {
        let _ = write!(line, " value={}", text::quote(value));
    }
    if !element.automation_id.is_empty() {
        let _ = write!(line, " id={}", text::quote(&element.automation_id));
    }
    if let Some(bounds) = element.bounds.filter(|bounds| !bounds.is_empty()) {
        let _ = write!(line, " at {bounds}");
    }
    line
}

fn presence_suffix(node: &Node) -> &'static str {
    match node.presence {
        Presence::OnScreen => "",
        Presence::ScrolledAway => " offscreen",
        Presence::Hidden => " hidden",
    }
}

/// What the lines leave out.
fn notes(tree: &Tree, top: Option<NodeId>, view: SnapshotView, lines: &[Line<'_>]) -> Vec<String> {
    let (mut off_screen, mut empty_cells, mut unread, mut is_cut) = (0, 0, false, false);
    let shown_up_to = top.and_then(|top| tree.get(top)).map_or(Presence::OnScreen, |top| top.presence);
    let mut partial = FxHashSet::default();
    for (id, node) in nodes(tree, top) {
        let is_on_screen = node.presence == Presence::OnScreen;
        off_screen += usize::from(node.presence > shown_up_to);
        empty_cells += usize::from(is_on_screen && shown::is_empty_cell(node));
        unread = unread || tree.children(id).count() < node.children.len();
        is_cut |= node.listed == Children::Cut;
        if node.listed == Children::InView && node.presence != Presence::Hidden {
            partial.insert(node.element.role);
        }
    }
    let mut notes = Vec::new();
    if view != SnapshotView::All {
        if empty_cells > 0 {
            notes.push(format!("… {}", counted(empty_cells, "empty cell")));
        }
        match (off_screen, unread) {
            (0, false) => {}
            (0, true) => notes.push("… more elements off screen (--all)".into()),
            (_, false) => notes.push(format!("… {} off screen (--all)", counted(off_screen, "element"))),
            (_, true) => notes.push(format!("… over {} off screen (--all)", counted(off_screen, "element"))),
        }
    }
    for role in Role::ALL.iter().filter(|&role| partial.contains(role)) {
        notes.push(format!("… a {role} lists only the items in view (table, reveal, scroll)"));
    }
    if is_cut {
        notes.push("… the tree is cut at its size limit, so elements are missing".into());
    }
    if top.is_none() && has_blank_window(tree, lines) {
        notes.push("… a window shows no accessible content: read it with `ocr`".into());
    }
    notes
}

/// Windows gives even a blank window a title bar with buttons.
fn has_blank_window(tree: &Tree, lines: &[Line<'_>]) -> bool {
    let is_content = |line: &Line<'_>| {
        let mut chain = std::iter::once(line.node).chain(tree.ancestors(line.id).map(|(_, node)| node));
        chain.all(|node| node.element.role != Role::TitleBar)
            && !(matches!(line.node.element.role, Role::Pane | Role::Group) && line.node.children.is_empty())
    };
    let is_blank = |window: &[Line<'_>]| {
        let root = &window[0].node;
        root.element.role == Role::Window
            && root.presence == Presence::OnScreen
            && !window[1..].iter().any(is_content)
    };
    tree.roots().is_empty() || lines.chunk_by(|_, next| next.parent.is_some()).any(is_blank)
}

/// The lines of a snapshot, and what it takes to leave some out.
struct Page<'a> {
    lines: &'a [Line<'a>],
    texts: Vec<String>,
    references: Vec<u64>,
    /// For each line, its place among its siblings and how many children it has.
    places: Vec<usize>,
    children: Vec<usize>,
    /// The focused element and its ancestors are always shown.
    pinned: Vec<bool>,
}

impl<'a> Page<'a> {
    fn new(lines: &'a [Line<'a>], texts: Vec<String>, references: Vec<u64>) -> Self {
        let (mut places, mut children) = (vec![0; lines.len()], vec![0; lines.len()]);
        for (at, parent) in lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.parent?))) {
            places[at] = children[parent];
            children[parent] += 1;
        }
        let mut pinned = vec![false; lines.len()];
        let focused = lines.iter().rposition(|line| line.node.element.is(States::FOCUSED));
        std::iter::successors(focused, |&at| lines[at].parent).for_each(|at| pinned[at] = true);
        Self { lines, texts, references, places, children, pinned }
    }

    /// Long runs of children are shortened first, and then deep levels go.
    fn fitted(&self, limit: usize) -> String {
        let fits = |page: &String| page.len() <= limit || page.chars().count() <= limit;
        let whole = self.print(usize::MAX, usize::MAX);
        if fits(&whole) {
            return whole;
        }
        let largest = |range: std::ops::Range<usize>, print: &dyn Fn(usize) -> String| {
            let sizes: Vec<usize> = range.collect();
            let fitting = sizes.partition_point(|&size| fits(&print(size)));
            Some(print(sizes[fitting.checked_sub(1)?]))
        };
        let widest = self.children.iter().copied().max().unwrap_or(0);
        let deepest = self.lines.iter().map(|line| line.depth).max().unwrap_or(0);
        largest(FEWEST_CHILDREN..widest, &|children| self.print(children, usize::MAX))
            .or_else(|| largest(0..deepest, &|depth| self.print(FEWEST_CHILDREN, depth)))
            .unwrap_or_else(|| self.print(0, 0))
    }

    /// Of too many children, the first and the last few are kept: a form's buttons come last.
    fn print(&self, most_children: usize, deepest: usize) -> String {
        let mut page = String::new();
        let mut shown = vec![false; self.lines.len()];
        // The parent whose children are being left out, and how many lines so far.
        let mut gap: Option<(usize, usize)> = None;
        let close = |page: &mut String, gap: Option<(usize, usize)>| {
            if let Some((parent, count)) = gap {
                let indent = 2 * (self.lines[parent].depth + 1);
                let _ =
                    writeln!(page, "{:indent$}… {count} more (snapshot e{})", "", self.references[parent]);
            }
        };
        for (at, line) in self.lines.iter().enumerate() {
            if let Some(parent) = line.parent.filter(|_| !self.pinned[at]) {
                let last = most_children / 4;
                let has_room =
                    self.places[at] < most_children - last || self.children[parent] - self.places[at] <= last;
                if !shown[parent] || !has_room || line.depth > deepest {
                    match &mut gap {
                        Some((open, count)) if *open == parent || !shown[parent] => *count += 1,
                        _ => close(&mut page, gap.replace((parent, 1))),
                    }
                    continue;
                }
            }
            close(&mut page, gap.take());
            shown[at] = true;
            page.extend(std::iter::repeat_n("  ", line.depth));
            page.push_str(&self.texts[at]);
            page.push('\n');
        }
        close(&mut page, gap);
        page
    }
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    fn snapshot(tree: &Tree, view: SnapshotView, max_chars: Option<usize>) -> String {
        render(tree, None, view, max_chars, &mut |id| id.0)
    }

    const EDITOR: &str = "
        Window|Untitled
          Pane
            MenuBar
              MenuItem|File   |collapsed
                MenuItem|Save|offscreen
            Button|Go|id=go|at=1,2,3,4
              Text|Go
            Edit||focused|value=a\"\u{2028}b|label=Notes
            Table
              DataItem|A1|value=
              DataItem|A2|value=7";

    #[test]
    fn wrappers_and_repeats_are_left_out_and_the_rest_is_counted() {
        let wanted = r#"Window "Untitled" e1
  MenuItem "File" e4
  Button "Go" e6
  Edit e8 focused label="Notes" value="a\"\u2028b"
  Table e9
    DataItem "A2" e11 value="7"
… 1 empty cell
… 1 element off screen (--all)"#;
        assert_eq!(snapshot(&tree(EDITOR), SnapshotView::OnScreen, None), wanted);
    }

    #[test]
    fn what_is_in_front_comes_first() {
        let shown = |lines: &str| snapshot(&tree(lines), SnapshotView::OnScreen, None);
        let wanted = "Window \"Ask\" e3 modal\n  Button \"OK\" e4\nWindow \"Main\" e1\n  Button \"Go\" e2";
        assert_eq!(shown("Window|Main\n Button|Go\nWindow|Ask|modal\n Button|OK"), wanted);
        assert_eq!(shown("Window|Main\n Button|Go\n Window|Ask|modal\n  Button|OK"), wanted);
    }

    #[test]
    fn a_box_that_says_it_is_off_screen_hides_nothing_that_shows() {
        let tree = tree("Window\n Pane||Scroll\n  Group|Form|offscreen\n   Button|Save");
        assert!(snapshot(&tree, SnapshotView::OnScreen, None).starts_with("Window e1\n  Button \"Save\" e4"));
    }

    #[test]
    fn all_is_every_element_with_its_id_and_bounds() {
        let all = snapshot(&tree(EDITOR), SnapshotView::All, None);
        assert_eq!(all.lines().count(), 11);
        assert!(
            all.contains(
                "\n        MenuItem \"Save\" e5 hidden\n    Button \"Go\" e6 id=\"go\" at 1,2 3x4\n"
            ),
            "{all}"
        );
    }

    #[test]
    fn a_row_that_is_scrolled_away_is_shown_when_asked_for() {
        let tree = tree("List\n ListItem|Far|offscreen\n  Pane||offscreen\n   Button|Buy|offscreen");
        let row = render(&tree, Some(NodeId(2)), SnapshotView::OnScreen, None, &mut |id| id.0);
        assert_eq!(row, "ListItem \"Far\" e2 offscreen\n  Button \"Buy\" e4 offscreen");
    }

    #[test]
    fn a_cut_keeps_the_structure_and_the_focus() {
        let row = |n: usize| {
            format!("  ListItem|Row {n}{}\n   Button|Buy\n", if n == 700 { "|focused" } else { "" })
        };
        let tree =
            tree(&format!("Window|Shop\n List\n{} Button|Pay", (1..=2000).map(row).collect::<String>()));
        let default = snapshot(&tree, SnapshotView::OnScreen, None);
        assert!((DEFAULT_MAX_CHARS - 200..=DEFAULT_MAX_CHARS).contains(&default.chars().count()));
        for part in ["\"Row 1\"", "\"Row 700\"", "\"Row 2000\"", "more (snapshot e2)", "\n  Button \"Pay\""] {
            assert!(default.contains(part), "{part}");
        }
        for limit in (20..600).step_by(7) {
            let small = snapshot(&tree, SnapshotView::OnScreen, Some(limit));
            assert!(small.chars().count() <= limit && small.contains('…'), "{limit}: {small}");
        }
    }

    #[test]
    fn what_is_missing_from_the_tree_is_said() {
        let mut partial = tree("Window|Shop\n List\n  ListItem|One");
        partial.get_mut(NodeId(1)).unwrap().listed = Children::Cut;
        partial.get_mut(NodeId(2)).unwrap().listed = Children::InView;
        let text = snapshot(&partial, SnapshotView::All, None);
        assert!(
            text.contains("a List lists only the items in view") && text.contains("the tree is cut"),
            "{text}"
        );
        assert!(!text.contains("ocr"));
        for blank in ["", "Window|xterm\n Pane\n TitleBar\n  Button|Close"] {
            assert!(snapshot(&tree(blank), SnapshotView::OnScreen, None).ends_with("`ocr`"));
        }
    }
}
