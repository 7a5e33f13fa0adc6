//! `Cache.GetItems`: the outline of a whole application in one call. It is a head start and never the whole
//! tree, so a list of children is believed only when it has as many as its parent claims.

use deskhand_backend::Progress;
use deskhand_base::Result;
use rustc_hash::FxHashMap;
use zbus::ObjectPath;

use super::draft::Draft;
use super::link::Link;
use super::objects::Object;
use super::roles::{NativeRole, NativeStates};

type Address<'a> = (&'a str, ObjectPath<'a>);
/// Itself, its application, its parent, its index, its child count, its interfaces, name, role, description, states.
type Item<'a> =
    (Address<'a>, Address<'a>, Address<'a>, i32, i32, Vec<&'a str>, &'a str, u32, &'a str, Vec<u32>);

struct Entry {
    role: NativeRole,
    states: NativeStates,
    name: String,
    description: String,
    child_count: i32,
    children: Option<Vec<Object>>,
}

/// It is true only for the pass that fetched it, and each entry is used once.
#[derive(Default)]
pub(super) struct Outlines(FxHashMap<Object, Entry>);

impl Outlines {
    pub fn fetch(link: &mut Link, progress: &Progress) -> Result<Self> {
        let root = link.root.clone();
        let cache = Object::new(&root.peer, "/org/a11y/atspi/cache");
        let reply = link.ask_one(&cache, cache.call("org.a11y.atspi.Cache", "GetItems", &()), progress)?;
        let Some(body) = reply.body() else { return Ok(Self::default()) };
        let items: Vec<Item<'_>> = body.deserialize().unwrap_or_default();
        let mut families: FxHashMap<&str, Vec<(i32, &str)>> = FxHashMap::default();
        for ((_, path), _, (_, parent), index, ..) in &items {
            families.entry(parent.as_str()).or_default().push((*index, path.as_str()));
        }
        let mut entries = FxHashMap::default();
        for ((_, path), _, _, _, child_count, _, name, role, description, states) in
            items.iter().filter(|item| item.4 >= 0)
        {
            let mut family = families.remove(path.as_str()).unwrap_or_default();
            family.sort_unstable();
            let is_whole = family.iter().map(|(index, _)| *index).eq(0..*child_count);
            let entry = Entry {
                role: NativeRole(*role),
                states: NativeStates::from_words(states),
                name: (*name).to_owned(),
                description: (*description).to_owned(),
                child_count: *child_count,
                children: is_whole
                    .then(|| family.iter().filter_map(|(_, path)| root.refer("", path)).collect()),
            };
            entries.extend(root.refer("", path.as_str()).map(|object| (object, entry)));
        }
        Ok(Self(entries))
    }

    pub fn fill(&mut self, draft: &mut Draft) {
        if let Some(entry) = self.0.remove(&draft.object) {
            (draft.native, draft.states) = (Some(entry.role), Some(entry.states));
            (draft.name, draft.description) = (entry.name, entry.description);
            (draft.child_count, draft.children) = (entry.child_count, entry.children);
        }
    }
}
