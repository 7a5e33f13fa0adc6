//! `Cache.GetItems`: the outline of a whole application in one call. The cache is incomplete, so a list of children is
//! used only if its length equals the parent's child count.

use deskhand_base::Result;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use zbus::{ObjectPath, Type};

use super::Context;
use super::objects::Object;
use super::partial::PartialElement;
use super::roles::{NativeRole, NativeStates};

type Address<'a> = (&'a str, ObjectPath<'a>);
/// Object, application, parent, index, child count, interfaces, name, role, description, states.
type WholeItem<'a> =
    (Address<'a>, Address<'a>, Address<'a>, i32, i32, Vec<&'a str>, &'a str, u32, &'a str, Vec<u32>);

/// The part of an item that is used. A large page has so many that the rest would take tens of megabytes.
#[derive(Deserialize, Type)]
#[serde(from = "WholeItem<'a>", bound = "'de: 'a")]
#[zbus(signature = "((so)(so)(so)iiassusau)")]
struct Item<'a> {
    path: ObjectPath<'a>,
    parent: ObjectPath<'a>,
    index: i32,
    child_count: i32,
    name: &'a str,
    description: &'a str,
    role: NativeRole,
    states: NativeStates,
}

impl<'a> From<WholeItem<'a>> for Item<'a> {
    fn from(whole: WholeItem<'a>) -> Self {
        let ((_, path), _, (_, parent), index, child_count, _, name, role, description, states) = whole;
        let (role, states) = (NativeRole(role), NativeStates::from_words(&states));
        Self { path, parent, index, child_count, name, description, role, states }
    }
}

struct Entry {
    role: NativeRole,
    states: NativeStates,
    name: Box<str>,
    description: Box<str>,
    child_count: i32,
    children: Option<Box<[Object]>>,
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
        let mut items: Vec<Item<'_>> = body.deserialize().unwrap_or_default();
        items.sort_unstable_by(|a, b| (a.parent.as_str(), a.index).cmp(&(b.parent.as_str(), b.index)));
        let objects: Vec<Option<Object>> = items.iter().map(|item| root.refer("", &item.path)).collect();
        let mut entries = FxHashMap::with_capacity_and_hasher(items.len(), FxBuildHasher);
        for (item, object) in items.iter().zip(&objects).filter(|(item, _)| item.child_count >= 0) {
            let first = items.partition_point(|other| other.parent.as_str() < item.path.as_str());
            let indexes = items[first..].iter().take_while(|other| other.parent == item.path);
            let is_whole = indexes.map(|child| child.index).eq(0..item.child_count);
            let children = objects[first..].iter().take(item.child_count as usize).flatten();
            let entry = Entry {
                role: item.role,
                states: item.states,
                name: item.name.into(),
                description: item.description.into(),
                child_count: item.child_count,
                children: is_whole.then(|| children.cloned().collect()),
            };
            entries.extend(object.clone().map(|object| (object, entry)));
        }
        Ok(Self(entries))
    }

    pub fn fill(&mut self, partial: &mut PartialElement) {
        if let Some(entry) = self.0.remove(&partial.object) {
            (partial.native, partial.states) = (Some(entry.role), Some(entry.states));
            (partial.name, partial.description) = (entry.name.into(), entry.description.into());
            (partial.child_count, partial.children) = (entry.child_count, entry.children.map(Vec::from));
            if self.0.len() < self.0.capacity() / 4 {
                self.0.shrink_to_fit();
            }
        }
    }
}
