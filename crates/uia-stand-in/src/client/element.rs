//! An element, with what a request has cached of it.

use std::iter::Peekable;
use std::sync::Arc;
use std::vec::IntoIter;

use serde::Serialize;
use serde::de::DeserializeOwned;
use windows::Win32::Foundation::E_INVALIDARG;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BOOL, GUID, IUnknown, Interface, Result};

use super::automation::CacheRequest;
use super::patterns;
use super::server::{Lease, Server};
use crate::app::leases::{self, Handle};
use crate::app::node::{Node, NodeRef};
use crate::com::{Argument, Class, Table, create, slot};
use crate::request::{Cached, Condition, Request};
use crate::value::Value;

pub struct Element {
    pub node: NodeRef,
    lease: Arc<Lease>,
    request: Arc<Request>,
    values: Vec<(i32, Value)>,
    patterns: Vec<(i32, Handle)>,
    children: Vec<IUnknown>,
}

impl Element {
    /// With nothing cached.
    pub fn bare(node: NodeRef, lease: &Arc<Lease>) -> IUnknown {
        let (request, values, patterns, children) = Default::default();
        create(Self { node, lease: lease.clone(), request, values, patterns, children })
    }

    /// The element that `find` gives in the application, with `request` cached, in one call.
    pub fn fetch<A: Serialize + DeserializeOwned, F: Fn(A) -> Result<Option<Node>> + Copy>(
        server: &Arc<Server>,
        name: &str,
        arguments: A,
        request: Request,
        find: F,
    ) -> Result<Option<IUnknown>> {
        let (answer, lease) =
            server.ask(name, (arguments, request.clone()), move |(arguments, request)| {
                find(arguments)?.map_or(Ok(Vec::new()), |node| request.answer(&node))
            })?;
        Ok(Self::from_answer(answer, request, &lease))
    }

    pub fn from_answer(answer: Vec<Cached>, request: Request, lease: &Arc<Lease>) -> Option<IUnknown> {
        Self::take(&mut answer.into_iter().peekable(), 0, &Arc::new(request), lease)
    }

    /// The next element and its descendants, if it lies at `depth`.
    fn take(
        answer: &mut Peekable<IntoIter<Cached>>,
        depth: usize,
        request: &Arc<Request>,
        lease: &Arc<Lease>,
    ) -> Option<IUnknown> {
        let Cached { node, values, patterns, .. } = answer.next_if(|next| next.depth == depth)?;
        let children = std::iter::from_fn(|| Self::take(answer, depth + 1, request, lease)).collect();
        Some(create(Self {
            node,
            lease: lease.clone(),
            request: request.clone(),
            values,
            patterns,
            children,
        }))
    }

    pub fn server(&self) -> &Arc<Server> {
        &self.lease.server
    }

    fn focus(&self) -> Result<()> {
        self.server().ask("SetFocus", self.node, |node| node.node()?.focus()).map(drop)
    }

    fn find_first(
        &self,
        scope: TreeScope,
        condition: Argument<Condition>,
        request: Argument<CacheRequest>,
    ) -> Result<Option<IUnknown>> {
        let search = (self.node, scope.0, Condition::clone(condition));
        Self::fetch(self.server(), "FindFirst", search, request.get(), |(top, scope, condition)| {
            condition.find(&top.node()?, scope)
        })
    }

    fn update(&self, request: Argument<CacheRequest>) -> Result<Option<IUnknown>> {
        Self::fetch(self.server(), "BuildUpdatedCache", self.node, request.get(), |node| {
            node.node().map(Some)
        })
    }

    fn current(&self, id: i32, _ignores_default: BOOL) -> Result<VARIANT> {
        let read = |(node, id): (NodeRef, i32)| node.node()?.property(id);
        let (value, lease) = self.server().ask("GetCurrentPropertyValue", (self.node, id), read)?;
        Ok(to_variant(&value, &lease))
    }

    fn cached(&self, id: i32, _ignores_default: BOOL) -> Result<VARIANT> {
        match self.values.iter().find(|(known, _)| *known == id) {
            Some((_, value)) => Ok(to_variant(value, &self.lease)),
            None if self.request.properties.contains(&id) => Ok(Value::Missing.to_variant()),
            None => Err(E_INVALIDARG.into()),
        }
    }

    fn current_pattern(&self, id: i32) -> Result<Option<IUnknown>> {
        let (handle, lease) = self.server().ask("GetCurrentPattern", (self.node, id), |(node, id)| {
            Ok(node.node()?.pattern(UIA_PATTERN_ID(id))?.map(leases::lend))
        })?;
        handle.map(|handle| patterns::open(UIA_PATTERN_ID(id), handle, lease)).transpose()
    }

    fn cached_pattern(&self, id: i32) -> Result<Option<IUnknown>> {
        match self.patterns.iter().find(|(known, _)| *known == id) {
            Some(&(_, handle)) => patterns::open(UIA_PATTERN_ID(id), handle, self.lease.clone()).map(Some),
            None if self.request.patterns.contains(&id) => Ok(None),
            None => Err(E_INVALIDARG.into()),
        }
    }

    fn cached_children(&self) -> Result<Option<IUnknown>> {
        Ok((!self.children.is_empty()).then(|| create(Array(self.children.clone()))))
    }
}

fn to_variant(value: &Value, lease: &Arc<Lease>) -> VARIANT {
    match value {
        Value::Element(node) => Element::bare(*node, lease).into(),
        value => value.to_variant(),
    }
}

impl Class for Element {
    const INTERFACES: &[GUID] = &[IUIAutomationElement::IID];

    fn define(table: &mut Table<Self>) {
        type I = IUIAutomationElement;
        table.set(slot!(I::SetFocus), Self::focus);
        table.set(slot!(I::FindFirstBuildCache), Self::find_first);
        table.set(slot!(I::BuildUpdatedCache), Self::update);
        table.set(slot!(I::GetCurrentPropertyValueEx), Self::current);
        table.set(slot!(I::GetCachedPropertyValueEx), Self::cached);
        table.set(slot!(I::GetCurrentPattern), Self::current_pattern);
        table.set(slot!(I::GetCachedPattern), Self::cached_pattern);
        table.set(slot!(I::GetCachedChildren), Self::cached_children);
    }
}

/// Of elements or of text ranges. The two interfaces have the same methods.
pub struct Array(pub Vec<IUnknown>);

impl Class for Array {
    const INTERFACES: &[GUID] = &[IUIAutomationElementArray::IID, IUIAutomationTextRangeArray::IID];

    fn define(table: &mut Table<Self>) {
        table.set(slot!(IUIAutomationElementArray::Length), |this: &Self| Ok(this.0.len() as i32));
        table.set(slot!(IUIAutomationElementArray::GetElement), |this: &Self, index: i32| {
            this.0.get(index as usize).cloned().ok_or(E_INVALIDARG.into())
        });
    }
}
