//! `Cache.GetItems`: the outline of a whole application in one call. The cache is incomplete, so a list of children is
//! used only if its length equals the parent's child count.

use deskhand_base::Result;
use rustc_hash::FxHashMap;
use zbus::ObjectPath;

use super::Context;
use super::objects::Object;
use super::partial::PartialElement;
use super::roles::{NativeRole, NativeStates};

type Address<'a> = (&'a str, ObjectPath<'a>);
/// Object, application, parent, index, child count, interfaces, name, role, description, states.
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

/// Valid only for the read that fetched it. Each entry is used once.
#[derive(Default)]
pub(super) struct Cache(FxHashMap<Object, Entry>);

impl Cache {
    pub fn fetch(cx: &mut Context) -> Result<Self> {
        let root = cx.state.client.root.clone();
        let cache = Object::new(&root.peer, "/org/a11y/atspi/cache");
        let reply = cx.call(&cache, "org.a11y.atspi.Cache", "GetItems", &())?;
        let Some(body) = reply.body() else { return Ok(Self::default()) };
        let items: Vec<Item<'_>> = body.deserialize().unwrap_or_default();
        let mut children_by_parent: FxHashMap<&str, Vec<(i32, &str)>> = FxHashMap::default();
        for ((_, path), _, (_, parent), index, ..) in &items {
            children_by_parent.entry(parent.as_str()).or_default().push((*index, path.as_str()));
        }
        let mut entries = FxHashMap::default();
        for ((_, path), _, _, _, child_count, _, name, role, description, states) in
            items.iter().filter(|item| item.4 >= 0)
        {
            let mut children = children_by_parent.remove(path.as_str()).unwrap_or_default();
            children.sort_unstable();
            let is_whole = children.iter().map(|(index, _)| *index).eq(0..*child_count);
            let entry = Entry {
                role: NativeRole(*role),
                states: NativeStates::from_words(states),
                name: (*name).to_owned(),
                description: (*description).to_owned(),
                child_count: *child_count,
                children: is_whole
                    .then(|| children.iter().filter_map(|(_, path)| root.refer("", path)).collect()),
            };
            entries.extend(root.refer("", path.as_str()).map(|object| (object, entry)));
        }
        Ok(Self(entries))
    }

    pub fn fill(&mut self, partial: &mut PartialElement) {
        if let Some(entry) = self.0.remove(&partial.object) {
            (partial.native, partial.states) = (Some(entry.role), Some(entry.states));
            (partial.name, partial.description) = (entry.name, entry.description);
            (partial.child_count, partial.children) = (entry.child_count, entry.children);
        }
    }
}
