//! An element's properties: from its provider and its patterns, or else from its window.

use windows::Win32::UI::Accessibility::*;
use windows::core::{BOOL, BSTR, Interface, Result};

use super::node::{Node, answered};
use super::oleacc;
use crate::value::Value;

const AVAILABILITY: [(UIA_PROPERTY_ID, UIA_PATTERN_ID); 17] = [
    (UIA_IsExpandCollapsePatternAvailablePropertyId, UIA_ExpandCollapsePatternId),
    (UIA_IsGridItemPatternAvailablePropertyId, UIA_GridItemPatternId),
    (UIA_IsGridPatternAvailablePropertyId, UIA_GridPatternId),
    (UIA_IsInvokePatternAvailablePropertyId, UIA_InvokePatternId),
    (UIA_IsItemContainerPatternAvailablePropertyId, UIA_ItemContainerPatternId),
    (UIA_IsLegacyIAccessiblePatternAvailablePropertyId, UIA_LegacyIAccessiblePatternId),
    (UIA_IsRangeValuePatternAvailablePropertyId, UIA_RangeValuePatternId),
    (UIA_IsScrollItemPatternAvailablePropertyId, UIA_ScrollItemPatternId),
    (UIA_IsScrollPatternAvailablePropertyId, UIA_ScrollPatternId),
    (UIA_IsSelectionItemPatternAvailablePropertyId, UIA_SelectionItemPatternId),
    (UIA_IsSelectionPatternAvailablePropertyId, UIA_SelectionPatternId),
    (UIA_IsTablePatternAvailablePropertyId, UIA_TablePatternId),
    (UIA_IsTextPatternAvailablePropertyId, UIA_TextPatternId),
    (UIA_IsTogglePatternAvailablePropertyId, UIA_TogglePatternId),
    (UIA_IsValuePatternAvailablePropertyId, UIA_ValuePatternId),
    (UIA_IsVirtualizedItemPatternAvailablePropertyId, UIA_VirtualizedItemPatternId),
    (UIA_IsWindowPatternAvailablePropertyId, UIA_WindowPatternId),
];

impl Node {
    pub fn property(&self, id: i32) -> Result<Value> {
        let id = UIA_PROPERTY_ID(id);
        let own = self.provided(id)?.unwrap_or_default();
        Ok(match oleacc::supply(self, id, &own).unwrap_or(own) {
            Value::Missing => self.window.map_or(Value::Missing, |window| window.property(id)),
            value => value,
        })
    }

    fn provided(&self, id: UIA_PROPERTY_ID) -> Result<Option<Value>> {
        if let Some(&(_, pattern)) = AVAILABILITY.iter().find(|(property, _)| *property == id) {
            return Ok(Some(Value::Flag(self.pattern(pattern)?.is_some())));
        }
        macro_rules! from {
            ($pattern:ident, $provider:ident::$getter:ident, $convert:expr) => {
                match self.pattern($pattern)?.and_then(|pattern| pattern.cast::<$provider>().ok()) {
                    Some(provider) => answered(call!(provider.$getter()))?.map($convert),
                    None => None,
                }
            };
        }
        type Legacy = ILegacyIAccessibleProvider;
        let flag = |flag: BOOL| Value::Flag(flag.as_bool());
        let number = |number: f64| Value::Number(number.into());
        let text = |text: BSTR| Value::Text(text.to_vec());
        Ok(match id {
            UIA_RuntimeIdPropertyId => {
                Some(self.runtime_id()?).filter(|id| !id.is_empty()).map(Value::Integers)
            }
            UIA_NativeWindowHandlePropertyId => None,
            UIA_BoundingRectanglePropertyId => self.bounds()?,
            UIA_ValueValuePropertyId => from!(UIA_ValuePatternId, IValueProvider::Value, text),
            UIA_ValueIsReadOnlyPropertyId => from!(UIA_ValuePatternId, IValueProvider::IsReadOnly, flag),
            UIA_RangeValueValuePropertyId => {
                from!(UIA_RangeValuePatternId, IRangeValueProvider::Value, number)
            }
            UIA_RangeValueMinimumPropertyId => {
                from!(UIA_RangeValuePatternId, IRangeValueProvider::Minimum, number)
            }
            UIA_RangeValueMaximumPropertyId => {
                from!(UIA_RangeValuePatternId, IRangeValueProvider::Maximum, number)
            }
            UIA_ScrollHorizontalScrollPercentPropertyId => {
                from!(UIA_ScrollPatternId, IScrollProvider::HorizontalScrollPercent, number)
            }
            UIA_ScrollVerticalScrollPercentPropertyId => {
                from!(UIA_ScrollPatternId, IScrollProvider::VerticalScrollPercent, number)
            }
            UIA_GridRowCountPropertyId => from!(UIA_GridPatternId, IGridProvider::RowCount, Value::Integer),
            UIA_GridColumnCountPropertyId => {
                from!(UIA_GridPatternId, IGridProvider::ColumnCount, Value::Integer)
            }
            UIA_GridItemRowPropertyId => from!(UIA_GridItemPatternId, IGridItemProvider::Row, Value::Integer),
            UIA_GridItemColumnPropertyId => {
                from!(UIA_GridItemPatternId, IGridItemProvider::Column, Value::Integer)
            }
            UIA_ExpandCollapseExpandCollapseStatePropertyId => {
                let state = |state: ExpandCollapseState| Value::Integer(state.0);
                from!(UIA_ExpandCollapsePatternId, IExpandCollapseProvider::ExpandCollapseState, state)
            }
            UIA_WindowIsModalPropertyId => from!(UIA_WindowPatternId, IWindowProvider::IsModal, flag),
            UIA_SelectionItemIsSelectedPropertyId => {
                from!(UIA_SelectionItemPatternId, ISelectionItemProvider::IsSelected, flag)
            }
            UIA_ToggleToggleStatePropertyId => {
                from!(UIA_TogglePatternId, IToggleProvider::ToggleState, |state| Value::Integer(state.0))
            }
            UIA_LegacyIAccessibleValuePropertyId => {
                from!(UIA_LegacyIAccessiblePatternId, Legacy::Value, text)
            }
            UIA_LegacyIAccessibleStatePropertyId => {
                from!(UIA_LegacyIAccessiblePatternId, Legacy::State, |state| Value::Integer(state as i32))
            }
            _ => match &self.provider {
                Some(provider) => answered(call!(provider.GetPropertyValue(id)))?.as_ref().map(Value::of),
                None => None,
            },
        })
    }

    fn bounds(&self) -> Result<Option<Value>> {
        let Some(fragment) = self.cast::<IRawElementProviderFragment>() else { return Ok(None) };
        let bounds =
            answered(call!(fragment.BoundingRectangle()))?.filter(|it| it.width > 0.0 && it.height > 0.0);
        Ok(bounds.map(|it| Value::rectangle([it.left, it.top, it.width, it.height])))
    }
}
