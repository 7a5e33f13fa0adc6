//! The control patterns. Each method calls the provider's method of the same meaning.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use windows::Win32::Foundation::E_NOTIMPL;
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BSTR, GUID, HSTRING, IUnknown, Interface, PCWSTR, Result};

use super::element::{Array, Element};
use super::server::Lease;
use crate::app::leases::Handle;
use crate::app::node::{Node, NodeRef};
use crate::com::{Class, Table, create, optional, slot};
use crate::value::{Number, Text, Value, take_items};

/// A provider of the interface `P`, in the application.
pub struct Remote<P> {
    pub handle: Handle,
    lease: Arc<Lease>,
    _provider: PhantomData<P>,
}

impl<P: Interface + 'static> Remote<P> {
    pub fn open(handle: Handle, lease: Arc<Lease>) -> IUnknown
    where
        Self: Class,
    {
        create(Self { handle, lease, _provider: PhantomData })
    }

    /// Runs `method` on the provider. It must capture nothing.
    pub fn ask<A: Serialize + DeserializeOwned, R: Serialize + DeserializeOwned>(
        &self,
        arguments: A,
        method: impl Fn(P, A) -> Result<R> + Copy,
    ) -> Result<(R, Arc<Lease>)> {
        let name = std::any::type_name::<P>().rsplit(':').next().unwrap_or_default();
        self.lease
            .server
            .ask(name, (self.handle, arguments), move |(handle, arguments)| method(handle.get()?, arguments))
    }

    /// For an answer that names no provider.
    pub fn get<A: Serialize + DeserializeOwned, R: Serialize + DeserializeOwned>(
        &self,
        arguments: A,
        method: impl Fn(P, A) -> Result<R> + Copy,
    ) -> Result<R> {
        Ok(self.ask(arguments, method)?.0)
    }

    fn number(&self, method: impl Fn(P) -> Result<f64> + Copy) -> Result<f64> {
        self.get((), move |provider, ()| method(provider).map(Number::from)).map(f64::from)
    }

    fn element<A: Serialize + DeserializeOwned>(
        &self,
        arguments: A,
        method: impl Fn(P, A) -> Result<IRawElementProviderSimple> + Copy,
    ) -> Result<Option<IUnknown>> {
        let (node, lease) = self.ask(arguments, move |provider, arguments| {
            Ok(optional(method(provider, arguments))?.and_then(|found| lend(&found.into())))
        })?;
        Ok(node.map(|node| Element::bare(node, &lease)))
    }

    fn elements(&self, method: impl Fn(P) -> Result<*mut SAFEARRAY> + Copy) -> Result<IUnknown> {
        let (nodes, lease) = self.ask((), move |provider, ()| {
            // SAFETY: these methods give an array of providers, which their caller owns.
            let providers: Vec<Option<IUnknown>> = unsafe { take_items(method(provider)?) };
            Ok(providers.iter().flatten().filter_map(lend).collect::<Vec<_>>())
        })?;
        Ok(create(Array(nodes.into_iter().map(|node| Element::bare(node, &lease)).collect())))
    }
}

fn lend(provider: &IUnknown) -> Option<NodeRef> {
    Node::of(provider).map(|node| node.lend())
}

/// A string argument, which is a `BSTR` or a plain pointer.
fn units(text: PCWSTR) -> Text {
    // SAFETY: either kind ends in a zero, and a null `BSTR` is empty.
    if text.is_null() { Vec::new() } else { unsafe { text.as_wide() }.to_vec() }
}

/// Defines the pattern `$client` over `$provider`. The `plain` methods have no arguments and no answer, and the same
/// name on both sides.
macro_rules! pattern {
    ($client:ident over $provider:ident, plain: [$($plain:ident),*] $(, $method:ident => $body:expr)* $(,)?) => {
        impl Class for Remote<$provider> {
            const INTERFACES: &[GUID] = &[$client::IID];

            fn define(table: &mut Table<Self>) {
                $(table.set(slot!($client::$plain), |this: &Self| this.get((), |it, ()| call!(it.$plain())));)*
                $(table.set(slot!($client::$method), $body);)*
            }
        }
    };
}
pub(super) use pattern;

pattern!(IUIAutomationInvokePattern over IInvokeProvider, plain: [Invoke]);
pattern!(IUIAutomationTogglePattern over IToggleProvider, plain: [Toggle]);
pattern!(IUIAutomationExpandCollapsePattern over IExpandCollapseProvider, plain: [Expand, Collapse]);
pattern!(IUIAutomationScrollItemPattern over IScrollItemProvider, plain: [ScrollIntoView]);
pattern!(IUIAutomationVirtualizedItemPattern over IVirtualizedItemProvider, plain: [Realize]);
pattern!(IUIAutomationSelectionItemPattern over ISelectionItemProvider, plain: [Select, AddToSelection, RemoveFromSelection]);
pattern!(IUIAutomationSelectionPattern over ISelectionProvider, plain: [],
    GetCurrentSelection => |this: &Self| this.elements(|it| call!(it.GetSelection())),
);
pattern!(IUIAutomationTablePattern over ITableProvider, plain: [],
    GetCurrentColumnHeaders => |this: &Self| this.elements(|it| call!(it.GetColumnHeaders())),
);
pattern!(IUIAutomationValuePattern over IValueProvider, plain: [],
    CurrentIsReadOnly => |this: &Self| this.get((), |it, ()| Ok(call!(it.IsReadOnly())?.0)),
    SetValue => |this: &Self, text: PCWSTR| {
        this.get(units(text), |it, text| call!(it.SetValue(&HSTRING::from_wide(&text))))
    },
);
pattern!(IUIAutomationRangeValuePattern over IRangeValueProvider, plain: [],
    SetValue => |this: &Self, number: f64| this.get(Number::from(number), |it, to| call!(it.SetValue(to.into()))),
);
pattern!(IUIAutomationGridPattern over IGridProvider, plain: [],
    CurrentRowCount => |this: &Self| this.get((), |it, ()| call!(it.RowCount())),
    CurrentColumnCount => |this: &Self| this.get((), |it, ()| call!(it.ColumnCount())),
    GetItem => |this: &Self, row: i32, column: i32| {
        this.element((row, column), |it, (row, column)| call!(it.GetItem(row, column)))
    },
);
pattern!(IUIAutomationScrollPattern over IScrollProvider, plain: [],
    CurrentHorizontalScrollPercent => |this: &Self| this.number(|it| call!(it.HorizontalScrollPercent())),
    CurrentVerticalScrollPercent => |this: &Self| this.number(|it| call!(it.VerticalScrollPercent())),
    CurrentVerticalViewSize => |this: &Self| this.number(|it| call!(it.VerticalViewSize())),
    Scroll => |this: &Self, across: i32, down: i32| {
        this.get((across, down), |it, (across, down)| call!(it.Scroll(ScrollAmount(across), ScrollAmount(down))))
    },
    SetScrollPercent => |this: &Self, across: f64, down: f64| {
        let place = [across, down].map(Number::from);
        this.get(place, |it, [across, down]| call!(it.SetScrollPercent(across.into(), down.into())))
    },
);
pattern!(IUIAutomationItemContainerPattern over IItemContainerProvider, plain: [],
    FindItemByProperty => |this: &Self, after: usize, id: i32, value: &'static VARIANT| match after {
        0 => this.element((id, Value::of(value)), |it, (id, value)| {
            call!(it.FindItemByProperty(None, UIA_PROPERTY_ID(id), &value.to_variant()))
        }),
        _ => Err(E_NOTIMPL.into()),
    },
);
pattern!(IUIAutomationLegacyIAccessiblePattern over ILegacyIAccessibleProvider, plain: [DoDefaultAction],
    Select => |this: &Self, flags: i32| this.get(flags, |it, flags| call!(it.Select(flags))),
    CurrentState => |this: &Self| this.get((), |it, ()| call!(it.State())),
    CurrentDefaultAction => |this: &Self| {
        this.get((), |it, ()| Ok(call!(it.DefaultAction())?.to_vec())).map(|text| BSTR::from_wide(&text))
    },
    SetValue => |this: &Self, text: PCWSTR| {
        this.get(units(text), |it, text| call!(it.SetValue(&HSTRING::from_wide(&text))))
    },
);

pub fn open(id: UIA_PATTERN_ID, handle: Handle, lease: Arc<Lease>) -> Result<IUnknown> {
    let open = match id {
        UIA_ExpandCollapsePatternId => Remote::<IExpandCollapseProvider>::open,
        UIA_GridPatternId => Remote::<IGridProvider>::open,
        UIA_InvokePatternId => Remote::<IInvokeProvider>::open,
        UIA_ItemContainerPatternId => Remote::<IItemContainerProvider>::open,
        UIA_LegacyIAccessiblePatternId => Remote::<ILegacyIAccessibleProvider>::open,
        UIA_RangeValuePatternId => Remote::<IRangeValueProvider>::open,
        UIA_ScrollItemPatternId => Remote::<IScrollItemProvider>::open,
        UIA_ScrollPatternId => Remote::<IScrollProvider>::open,
        UIA_SelectionItemPatternId => Remote::<ISelectionItemProvider>::open,
        UIA_SelectionPatternId => Remote::<ISelectionProvider>::open,
        UIA_TablePatternId => Remote::<ITableProvider>::open,
        UIA_TextPatternId => Remote::<ITextProvider>::open,
        UIA_TogglePatternId => Remote::<IToggleProvider>::open,
        UIA_ValuePatternId => Remote::<IValueProvider>::open,
        UIA_VirtualizedItemPatternId => Remote::<IVirtualizedItemProvider>::open,
        _ => return Err(E_NOTIMPL.into()),
    };
    Ok(open(handle, lease))
}
