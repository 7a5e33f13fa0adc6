//! Refs such as `e12`: each names one element, and no number is ever given out twice.

use std::fs::OpenOptions;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::sync::Mutex;
use std::time::SystemTime;

use deskhand_base::Role;
use deskhand_os::lock;
use deskhand_tree::{NodeId, Presence, Tree};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::config::Home;

const BLOCK: u64 = 500;
/// Refs of elements that are gone are kept for recovery, up to this many for an application.
const DEAD_REFS: usize = 5_000;
/// This many of a row's texts identify the row.
const ROW_TEXTS: usize = 16;

/// Takes numbers in blocks from a counter on disk, which outlives the process.
#[derive(Default)]
pub(crate) struct RefCounter {
    free: Range<u64>,
}

impl RefCounter {
    fn next(&mut self, home: &Home) -> u64 {
        if self.free.is_empty() {
            // Without a disk, the clock gives numbers that no counter will reach.
            let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()) * 1_000_000;
            let start = reserve_block(home).unwrap_or(now).max(self.free.end);
            self.free = start..start.saturating_add(BLOCK);
        }
        self.free.next().unwrap_or(u64::MAX)
    }
}

fn reserve_block(home: &Home) -> io::Result<u64> {
    Home::create_private(home.state()).map_err(io::Error::other)?;
    let path = home.state().join("next_ref");
    let mut file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    let start: u64 = if text.is_empty() { 1 } else { text.trim().parse().map_err(io::Error::other)? };
    file.rewind()?;
    file.write_all(format!("{}\n", start.saturating_add(BLOCK)).as_bytes())?;
    Ok(start)
}

/// What an element was when its ref was last shown.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint {
    /// Its role and name, and those of its ancestors but for the window's name, which changes with the document.
    lineage: u64,
    role: Role,
    name: u64,
    automation_id: u64,
    /// The text of the row that it is in.
    row: Option<u64>,
    /// That row's first text. A virtual list hands its rows on to other content, and then this changes.
    row_title: Option<u64>,
}

struct Entry {
    id: NodeId,
    fingerprint: Fingerprint,
    parent: Option<NodeId>,
    /// The newest element when the ref was shown. A replacement must be newer.
    newest: NodeId,
}

impl Entry {
    /// Whether the node with this id is still the same element. Toolkits reuse ids, and recycle rows for new content.
    /// An element may be renamed or moved, but not both at once, and it keeps its role.
    fn is_still(&self, tree: &Tree, now: Fingerprint) -> bool {
        // A block is a text only while it holds words, and has no role until it is read.
        let is_block = |role: Role| matches!(role, Role::Group | Role::Text | Role::Unknown);
        let before = self.fingerprint;
        let has_moved = tree.get(self.id).is_some_and(|node| node.parent != self.parent);
        before.row_title == now.row_title
            && (before.role == now.role || (is_block(before.role) && is_block(now.role)))
            && (!has_moved || before.name == now.name)
    }
}

/// The refs of one application.
#[derive(Default)]
pub(crate) struct Refs {
    numbers: FxHashMap<NodeId, u64>,
    entries: FxHashMap<u64, Entry>,
}

impl Refs {
    pub fn holds(&self, number: u64) -> bool {
        self.entries.contains_key(&number)
    }

    pub fn number_of(&self, id: NodeId) -> Option<u64> {
        self.numbers.get(&id).copied()
    }

    /// Gives the refs of elements that are about to be shown.
    pub fn issuer<'a>(
        &'a mut self,
        tree: &'a Tree,
        numbers: &'a Mutex<RefCounter>,
        home: &'a Home,
    ) -> impl FnMut(NodeId) -> u64 {
        self.drop_oldest_dead(tree);
        let newest = tree.newest();
        move |id| {
            let fingerprint = tree.get(id).map(|_| Fingerprint::of(tree, id));
            let is_still_it = |number: &u64| {
                self.entries.get(number).zip(fingerprint).is_none_or(|(entry, now)| entry.is_still(tree, now))
            };
            let known = self.numbers.get(&id).copied().filter(is_still_it);
            let number = known.unwrap_or_else(|| lock(numbers).next(home));
            if let Some(recycled) = self.numbers.insert(id, number).filter(|old| *old != number) {
                self.entries.remove(&recycled);
            }
            let parent = tree.get(id).and_then(|node| node.parent);
            self.entries
                .extend(fingerprint.map(|fingerprint| (number, Entry { id, fingerprint, parent, newest })));
            number
        }
    }

    /// The element itself, or the one safe match for it after a rebuild.
    pub fn resolve(&mut self, number: u64, tree: &Tree) -> Option<NodeId> {
        let entry = self.entries.get_mut(&number)?;
        if tree.get(entry.id).is_some() {
            return entry.is_still(tree, Fingerprint::of(tree, entry.id)).then_some(entry.id);
        }
        let candidates =
            tree.iter().filter(|(id, node)| *id > entry.newest && node.presence != Presence::Hidden);
        let mut candidates =
            candidates.map(|(id, _)| id).filter(|&id| Fingerprint::of(tree, id) == entry.fingerprint);
        let found = candidates.next().filter(|_| candidates.next().is_none())?;
        self.numbers.remove(&entry.id);
        self.numbers.entry(found).or_insert(number);
        (entry.id, entry.parent, entry.newest) = (found, tree.get(found)?.parent, tree.newest());
        Some(found)
    }

    fn drop_oldest_dead(&mut self, tree: &Tree) {
        if self.numbers.len() > tree.len() + 2 * DEAD_REFS {
            let dead = self.numbers.iter().filter(|(id, _)| tree.get(**id).is_none());
            let mut dead: Vec<(u64, NodeId)> = dead.map(|(id, number)| (*number, *id)).collect();
            dead.sort_unstable();
            for (number, id) in &dead[..dead.len() - DEAD_REFS] {
                self.numbers.remove(id);
                self.entries.remove(number);
            }
        }
    }
}

impl Fingerprint {
    fn of(tree: &Tree, id: NodeId) -> Self {
        let mut lineage = FxHasher::default();
        let mut row = None;
        for (above, node) in tree.lineage(id) {
            node.element.role.hash(&mut lineage);
            if node.parent.is_some() || above == id {
                node.element.name.hash(&mut lineage);
            }
            let is_cell = node.element.role.is_item()
                && node.parent.and_then(|up| tree.element(up)).is_some_and(|up| up.role == Role::DataItem);
            if row.is_none() && node.element.role.is_item() && !is_cell {
                row = Some(above);
            }
        }
        let row_text = |count: usize| {
            row.map(|row| {
                let names =
                    tree.subtree(row).map(|(_, node)| &node.element.name).filter(|name| !name.is_empty());
                hash(&names.take(count).collect::<Vec<_>>())
            })
        };
        let element = tree.element(id);
        Self {
            lineage: lineage.finish(),
            role: element.map(|element| element.role).unwrap_or_default(),
            name: hash(&element.map(|element| &element.name)),
            automation_id: hash(&element.map(|element| &element.automation_id)),
            row: row_text(ROW_TEXTS),
            row_title: row_text(1),
        }
    }
}

fn hash(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;
    use deskhand_tree::{Element, TreeBuilder};

    use super::*;

    /// Rows with a Delete button each. `skip` ids are used up first, so that the rows are other elements.
    fn rows(skip: usize, names: &[&str]) -> (Tree, Vec<NodeId>) {
        let mut builder = TreeBuilder::default();
        let window = builder.add(None, Element::new(Role::Window, "Orders"));
        let skipped: Vec<_> = (0..skip).map(|_| builder.add(Some(window), Element::default())).collect();
        let mut buttons = Vec::new();
        for name in names {
            let row = builder.add(Some(window), Element::new(Role::ListItem, ""));
            builder.add(Some(row), Element::new(Role::Text, *name));
            buttons.push(builder.add(Some(row), Element::new(Role::Button, "Delete")));
        }
        let mut tree = builder.finish();
        tree.retain(|id| !skipped.contains(&id));
        (tree, buttons)
    }

    #[test]
    fn a_rebuilt_button_is_recovered_only_in_its_own_row() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        let (mut refs, numbers) = (Refs::default(), Mutex::default());
        let (tree, buttons) = rows(0, &["Ann", "Bob"]);
        let issued: Vec<_> = buttons.into_iter().map(refs.issuer(&tree, &numbers, &home)).collect();

        let (rebuilt, buttons) = rows(10, &["Bob"]);
        assert_eq!(refs.resolve(issued[0], &rebuilt), None);
        assert_eq!(refs.resolve(issued[1], &rebuilt), Some(buttons[0]));
    }

    #[test]
    fn a_ref_does_not_follow_a_recycled_row() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        let (mut refs, numbers) = (Refs::default(), Mutex::default());
        let (tree, buttons) = rows(0, &["Ann"]);
        let of_ann = refs.issuer(&tree, &numbers, &home)(buttons[0]);

        let (recycled, _) = rows(0, &["Bob"]);
        assert_eq!(refs.resolve(of_ann, &recycled), None);
        assert_ne!(refs.issuer(&recycled, &numbers, &home)(buttons[0]), of_ann);
        assert_eq!(refs.resolve(of_ann, &recycled), None);
    }

    #[test]
    fn a_ref_does_not_follow_its_id_to_another_element() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        let (mut refs, numbers) = (Refs::default(), Mutex::default());
        let number = refs.issuer(&tree("Window\n Group\n  Button|OK"), &numbers, &home)(NodeId(3));
        for (lines, is_it) in [
            ("Window\n Group\n  Button|Done", true),
            ("Window\n Group\n Button|OK", true),
            ("Window\n Group\n Button|Delete", false),
            ("Window\n Group\n  Text|OK", false),
        ] {
            assert_eq!(refs.resolve(number, &tree(lines)).is_some(), is_it, "{lines}");
        }
    }

    #[test]
    fn numbers_are_not_reused_after_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        assert_eq!(RefCounter::default().next(&home), 1);
        assert_eq!(RefCounter::default().next(&home), 1 + BLOCK);
    }
}
