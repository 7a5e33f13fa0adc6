//! The Text pattern and its ranges.

use windows::Win32::UI::Accessibility::*;
use windows::core::{BSTR, GUID, IUnknown, Interface, Result};

use super::element::Array;
use super::patterns::{Remote, pattern};
use crate::app::leases;
use crate::com::{Argument, Class, Table, create, optional, slot};
use crate::value::{Value, take_items};

type Range = Remote<ITextRangeProvider>;

fn range_from<P: Interface + 'static>(
    remote: &Remote<P>,
    method: impl Fn(P) -> Result<ITextRangeProvider> + Copy,
) -> Result<Option<IUnknown>> {
    let (handle, lease) =
        remote.ask((), move |provider, ()| Ok(optional(method(provider))?.map(leases::lend)))?;
    Ok(handle.map(|handle| Range::open(handle, lease)))
}

fn selection(text: &Remote<ITextProvider>) -> Result<IUnknown> {
    let (handles, lease) = text.ask((), |provider, ()| {
        // SAFETY: the method gives an array of ranges, which its caller owns.
        let ranges: Vec<Option<IUnknown>> = unsafe { take_items(provider.GetSelection()?) };
        Ok(ranges.into_iter().flatten().map(leases::lend).collect::<Vec<_>>())
    })?;
    Ok(create(Array(handles.into_iter().map(|handle| Range::open(handle, lease.clone())).collect())))
}

fn end(which: i32) -> TextPatternRangeEndpoint {
    TextPatternRangeEndpoint(which)
}

pattern!(IUIAutomationTextPattern over ITextProvider, plain: [],
    DocumentRange => |this: &Self| range_from(this, |it| call!(it.DocumentRange())),
    GetSelection => selection,
);
pattern!(IUIAutomationTextRange over ITextRangeProvider, plain: [Select],
    Clone => |this: &Self| range_from(this, |it| call!(it.Clone())),
    ScrollIntoView => |this: &Self, to_top: i32| this.get(to_top != 0, |it, to_top| call!(it.ScrollIntoView(to_top))),
    GetText => |this: &Self, most: i32| {
        this.get(most, |it, most| Ok(call!(it.GetText(most))?.to_vec())).map(|text| BSTR::from_wide(&text))
    },
    GetAttributeValue => |this: &Self, id: i32| {
        let value = this.get(id, |it, id| Ok(Value::of(&call!(it.GetAttributeValue(UIA_TEXTATTRIBUTE_ID(id)))?)));
        value.map(|value| value.to_variant())
    },
    MoveEndpointByUnit => |this: &Self, which: i32, unit: i32, count: i32| {
        this.get((which, unit, count), |it, (which, unit, count)| {
            call!(it.MoveEndpointByUnit(end(which), TextUnit(unit), count))
        })
    },
    MoveEndpointByRange => |this: &Self, own: i32, other: Argument<Self>, its: i32| {
        this.get((own, other.handle, its), |it, (own, other, its)| {
            call!(it.MoveEndpointByRange(end(own), &other.get::<ITextRangeProvider>()?, end(its)))
        })
    },
    CompareEndpoints => |this: &Self, own: i32, other: Argument<Self>, its: i32| {
        this.get((own, other.handle, its), |it, (own, other, its)| {
            call!(it.CompareEndpoints(end(own), &other.get::<ITextRangeProvider>()?, end(its)))
        })
    },
);
