//! The class `CUIAutomation8`, with its tree walker, cache requests and conditions.

use std::sync::Mutex;

use windows::Win32::Foundation::{HWND, POINT};
use windows::Win32::System::Com::IClassFactory;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::WindowFromPoint;
use windows::core::{BOOL, GUID, HRESULT, IUnknown, Interface, OutRef, Result};

use super::element::Element;
use super::events::{self, Listener};
use super::server::Server;
use crate::app::node::Node;
use crate::app::window::Window;
use crate::com::{Argument, Class, GONE, Table, create, lock, slot};
use crate::request::{Condition, Request};
use crate::value::Value;

#[derive(Default)]
pub struct Automation {
    pub listener: Listener,
}

pub struct CacheRequest(Mutex<Request>);

impl CacheRequest {
    pub fn get(&self) -> Request {
        lock(&self.0).clone()
    }

    fn change(&self, change: impl FnOnce(&mut Request)) -> Result<()> {
        change(&mut lock(&self.0));
        Ok(())
    }
}

struct Walker(Condition);
struct Factory;

#[unsafe(no_mangle)]
#[allow(non_snake_case)]
extern "system" fn DllGetClassObject(_class: &GUID, _interface: &GUID, factory: OutRef<IUnknown>) -> HRESULT {
    factory.write(Some(create(Factory))).into()
}

impl Class for Factory {
    const INTERFACES: &[GUID] = &[IClassFactory::IID];

    fn define(table: &mut Table<Self>) {
        table.set(slot!(IClassFactory::LockServer), |_: &Self, _: BOOL| Ok(()));
        table.set(slot!(IClassFactory::CreateInstance), |_: &Self, _outer: usize, _interface: usize| {
            Ok(create(Automation::default()))
        });
    }
}

impl Class for Automation {
    const INTERFACES: &[GUID] = &[IUIAutomation::IID, IUIAutomation2::IID, IUIAutomation6::IID];

    fn define(table: &mut Table<Self>) {
        type I = IUIAutomation;
        type Part = Argument<Condition>;
        table.set(slot!(I::ElementFromHandleBuildCache), Self::element_of);
        table.set(slot!(I::ElementFromPointBuildCache), Self::element_at);
        table.set(slot!(I::CreateTreeWalker), |_: &Self, view: Part| {
            Ok(create(Walker(Condition::clone(view))))
        });
        table.set(slot!(I::CreateCacheRequest), |_: &Self| Ok(create(CacheRequest(Mutex::default()))));
        table.set(slot!(I::RawViewCondition), |_: &Self| Ok(create(Condition::True)));
        table.set(slot!(I::CreatePropertyCondition), |_: &Self, id: i32, value: &'static VARIANT| {
            Ok(create(Condition::Property(id, Value::of(value))))
        });
        table.set(slot!(I::CreateAndCondition), |_: &Self, one: Part, other: Part| {
            Ok(create(Condition::And(vec![Condition::clone(one), Condition::clone(other)])))
        });
        fn parts(first: *const Part, count: i32) -> Vec<Condition> {
            // SAFETY: the caller gives an array of this many conditions.
            let parts = unsafe { std::slice::from_raw_parts(first, count as usize) };
            parts.iter().map(|part| Condition::clone(part)).collect()
        }
        table.set(slot!(I::CreateAndConditionFromNativeArray), |_: &Self, first: *const Part, count: i32| {
            Ok(create(Condition::And(parts(first, count))))
        });
        table.set(slot!(I::CreateOrConditionFromNativeArray), |_: &Self, first: *const Part, count: i32| {
            Ok(create(Condition::Or(parts(first, count))))
        });
        table.set(slot!(I::CreateNotCondition), |_: &Self, part: Part| {
            Ok(create(Condition::Not(Condition::clone(part).into())))
        });
        events::define(table);
    }
}

impl Automation {
    fn element_of(&self, window: HWND, request: Argument<CacheRequest>) -> Result<Option<IUnknown>> {
        let window = Window::new(window).ok_or(GONE)?;
        Element::fetch(&Server::of(window)?, "ElementFromHandle", window, request.get(), |window| {
            Ok(Some(Node::of_window(window)))
        })
    }

    fn element_at(&self, point: POINT, request: Argument<CacheRequest>) -> Result<Option<IUnknown>> {
        let window = Window::new(call!(WindowFromPoint(point))).ok_or(GONE)?;
        let place = (window, point.x, point.y);
        Element::fetch(&Server::of(window)?, "ElementFromPoint", place, request.get(), |(window, x, y)| {
            Node::at(window, x, y).map(Some)
        })
    }
}

impl Class for Condition {
    const INTERFACES: &[GUID] = &[IUIAutomationCondition::IID];
}

impl Class for CacheRequest {
    const INTERFACES: &[GUID] = &[IUIAutomationCacheRequest::IID];

    fn define(table: &mut Table<Self>) {
        type I = IUIAutomationCacheRequest;
        table.set(slot!(I::AddProperty), |this: &Self, id: i32| this.change(|it| it.properties.push(id)));
        table.set(slot!(I::AddPattern), |this: &Self, id: i32| this.change(|it| it.patterns.push(id)));
        table.set(slot!(I::SetTreeScope), |this: &Self, scope: i32| this.change(|it| it.scope = scope));
        table.set(slot!(I::SetTreeFilter), |this: &Self, filter: Argument<Condition>| {
            this.change(|it| it.filter = Condition::clone(filter))
        });
    }
}

impl Class for Walker {
    const INTERFACES: &[GUID] = &[IUIAutomationTreeWalker::IID];

    fn define(table: &mut Table<Self>) {
        macro_rules! step {
            ($method:ident, $step:ident) => {
                table.set(
                    slot!(IUIAutomationTreeWalker::$method),
                    |this: &Self, from: Argument<Element>, request: Argument<CacheRequest>| {
                        let (name, request) = (stringify!($method), request.get());
                        Element::fetch(
                            from.server(),
                            name,
                            (from.node, this.0.clone()),
                            request,
                            |(from, view)| view.$step(&from.node()?),
                        )
                    },
                )
            };
        }
        step!(GetParentElementBuildCache, parent);
        step!(GetFirstChildElementBuildCache, first_child);
        step!(GetNextSiblingElementBuildCache, next_sibling);
    }
}
