//! The client's control patterns over a `Node`. Each action is noted there.

use windows::Win32::Foundation::{E_INVALIDARG, POINT};
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BOOL, BSTR, PCWSTR, Ref, Result, implement};

use super::fake_element::{array, element, or_null};
use super::fake_range::{FakeRange, FakeRanges};
use super::node::Node;
use crate::logic::properties::Value;
use crate::uia::element::decode;

#[implement(
    IUIAutomationInvokePattern,
    IUIAutomationTogglePattern,
    IUIAutomationValuePattern,
    IUIAutomationRangeValuePattern,
    IUIAutomationTextPattern,
    IUIAutomationSelectionPattern,
    IUIAutomationSelectionItemPattern,
    IUIAutomationExpandCollapsePattern,
    IUIAutomationScrollPattern,
    IUIAutomationScrollItemPattern,
    IUIAutomationGridPattern,
    IUIAutomationTablePattern,
    IUIAutomationItemContainerPattern,
    IUIAutomationVirtualizedItemPattern,
    IUIAutomationLegacyIAccessiblePattern
)]
pub struct FakePatterns {
    pub node: Node,
}

impl FakePatterns {
    fn related(&self) -> Result<IUIAutomationElementArray> {
        array(self.node.state().related.iter().map(element).collect())
    }

    fn count(&self, property: UIA_PROPERTY_ID) -> Result<i32> {
        Ok(self.node.get(property)?.integer().unwrap_or(0))
    }

    fn percent(&self, axis: UIA_PROPERTY_ID) -> Result<f64> {
        Ok(self.node.get(axis)?.number().unwrap_or(UIA_ScrollPatternNoScroll))
    }
}

impl IUIAutomationInvokePattern_Impl for FakePatterns_Impl {
    fn Invoke(&self) -> Result<()> {
        self.node.act("Invoke")
    }
}

impl IUIAutomationTogglePattern_Impl for FakePatterns_Impl {
    fn Toggle(&self) -> Result<()> {
        self.node.act("Toggle")
    }

    never_called! {
        () -> ToggleState: CurrentToggleState CachedToggleState;
    }
}

impl IUIAutomationValuePattern_Impl for FakePatterns_Impl {
    fn SetValue(&self, text: &BSTR) -> Result<()> {
        self.node.act(format!("Value {text}"))
    }

    fn CurrentIsReadOnly(&self) -> Result<BOOL> {
        Ok((self.node.get(UIA_ValueIsReadOnlyPropertyId)? == Value::Flag(true)).into())
    }

    never_called! {
        () -> BSTR: CurrentValue CachedValue;
        () -> BOOL: CachedIsReadOnly;
    }
}

impl IUIAutomationRangeValuePattern_Impl for FakePatterns_Impl {
    fn SetValue(&self, number: f64) -> Result<()> {
        self.node.act(format!("RangeValue {number}"))
    }

    never_called! {
        () -> f64: CurrentValue CurrentMaximum CurrentMinimum CurrentLargeChange CurrentSmallChange
            CachedValue CachedMaximum CachedMinimum CachedLargeChange CachedSmallChange;
        () -> BOOL: CurrentIsReadOnly CachedIsReadOnly;
    }
}

impl IUIAutomationTextPattern_Impl for FakePatterns_Impl {
    fn DocumentRange(&self) -> Result<IUIAutomationTextRange> {
        let length = self.node.state().document.0.encode_utf16().count();
        Ok(FakeRange::new(&self.node, (0, length)).into())
    }

    fn GetSelection(&self) -> Result<IUIAutomationTextRangeArray> {
        let selection = self.node.state().selection;
        Ok(FakeRanges(selection.map(|span| FakeRange::new(&self.node, span).into()).into_iter().collect())
            .into())
    }

    never_called! {
        (&POINT) -> IUIAutomationTextRange: RangeFromPoint;
        (Ref<IUIAutomationElement>) -> IUIAutomationTextRange: RangeFromChild;
        () -> IUIAutomationTextRangeArray: GetVisibleRanges;
        () -> SupportedTextSelection: SupportedTextSelection;
    }
}

impl IUIAutomationSelectionPattern_Impl for FakePatterns_Impl {
    fn GetCurrentSelection(&self) -> Result<IUIAutomationElementArray> {
        self.related()
    }

    never_called! {
        () -> BOOL: CurrentCanSelectMultiple CurrentIsSelectionRequired CachedCanSelectMultiple
            CachedIsSelectionRequired;
        () -> IUIAutomationElementArray: GetCachedSelection;
    }
}

impl IUIAutomationSelectionItemPattern_Impl for FakePatterns_Impl {
    fn Select(&self) -> Result<()> {
        self.node.act("Select")
    }

    never_called! {
        () -> (): AddToSelection RemoveFromSelection;
        () -> BOOL: CurrentIsSelected CachedIsSelected;
        () -> IUIAutomationElement: CurrentSelectionContainer CachedSelectionContainer;
    }
}

impl IUIAutomationExpandCollapsePattern_Impl for FakePatterns_Impl {
    fn Expand(&self) -> Result<()> {
        self.node.act("Expand")
    }

    fn Collapse(&self) -> Result<()> {
        self.node.act("Collapse")
    }

    never_called! {
        () -> ExpandCollapseState: CurrentExpandCollapseState CachedExpandCollapseState;
    }
}

impl IUIAutomationScrollPattern_Impl for FakePatterns_Impl {
    /// A line is a fifth of the way.
    fn Scroll(&self, across: ScrollAmount, down: ScrollAmount) -> Result<()> {
        let axes = [
            (UIA_ScrollHorizontalScrollPercentPropertyId, across),
            (UIA_ScrollVerticalScrollPercentPropertyId, down),
        ];
        for (axis, amount) in axes.into_iter().filter(|&(_, amount)| amount != ScrollAmount_NoAmount) {
            let from = self.percent(axis)?;
            assert!(from >= 0.0, "this axis cannot scroll");
            let by = match amount {
                ScrollAmount_SmallIncrement => 20.0,
                ScrollAmount_SmallDecrement => -20.0,
                _ => panic!("not a line"),
            };
            self.node.with(axis, Value::Number((from + by).clamp(0.0, 100.0)));
        }
        self.node.act("Scroll")
    }

    fn CurrentHorizontalScrollPercent(&self) -> Result<f64> {
        self.percent(UIA_ScrollHorizontalScrollPercentPropertyId)
    }

    fn CurrentVerticalScrollPercent(&self) -> Result<f64> {
        self.percent(UIA_ScrollVerticalScrollPercentPropertyId)
    }

    never_called! {
        (f64, f64) -> (): SetScrollPercent;
        () -> f64: CurrentHorizontalViewSize CurrentVerticalViewSize CachedHorizontalScrollPercent
            CachedVerticalScrollPercent CachedHorizontalViewSize CachedVerticalViewSize;
        () -> BOOL: CurrentHorizontallyScrollable CurrentVerticallyScrollable CachedHorizontallyScrollable
            CachedVerticallyScrollable;
    }
}

impl IUIAutomationScrollItemPattern_Impl for FakePatterns_Impl {
    fn ScrollIntoView(&self) -> Result<()> {
        self.node.act("ScrollIntoView")
    }
}

impl IUIAutomationGridPattern_Impl for FakePatterns_Impl {
    fn GetItem(&self, row: i32, column: i32) -> Result<IUIAutomationElement> {
        if row >= self.CurrentRowCount()? || column >= self.CurrentColumnCount()? {
            return Err(E_INVALIDARG.into());
        }
        self.node.note("GetItem".to_owned());
        Ok(element(&self.node.state().cell.unwrap()(row, column)))
    }

    fn CurrentRowCount(&self) -> Result<i32> {
        self.count(UIA_GridRowCountPropertyId)
    }

    fn CurrentColumnCount(&self) -> Result<i32> {
        self.count(UIA_GridColumnCountPropertyId)
    }

    never_called! {
        () -> i32: CachedRowCount CachedColumnCount;
    }
}

impl IUIAutomationTablePattern_Impl for FakePatterns_Impl {
    fn GetCurrentColumnHeaders(&self) -> Result<IUIAutomationElementArray> {
        self.related()
    }

    never_called! {
        () -> IUIAutomationElementArray: GetCurrentRowHeaders GetCachedRowHeaders GetCachedColumnHeaders;
        () -> RowOrColumnMajor: CurrentRowOrColumnMajor CachedRowOrColumnMajor;
    }
}

impl IUIAutomationItemContainerPattern_Impl for FakePatterns_Impl {
    fn FindItemByProperty(
        &self,
        after: Ref<IUIAutomationElement>,
        property: UIA_PROPERTY_ID,
        name: &VARIANT,
    ) -> Result<IUIAutomationElement> {
        assert!(after.is_null() && property == UIA_NamePropertyId);
        or_null(
            self.node
                .state()
                .related
                .iter()
                .find(|item| Value::Text(item.name()) == decode(name))
                .map(element),
        )
    }
}

impl IUIAutomationVirtualizedItemPattern_Impl for FakePatterns_Impl {
    fn Realize(&self) -> Result<()> {
        self.node.changed(|state| state.read_failure = None).act("Realize")
    }
}

impl IUIAutomationLegacyIAccessiblePattern_Impl for FakePatterns_Impl {
    fn Select(&self, flags: i32) -> Result<()> {
        self.node.act(format!("legacy Select {flags}"))
    }

    fn DoDefaultAction(&self) -> Result<()> {
        self.node.act("DoDefaultAction")
    }

    fn SetValue(&self, text: &PCWSTR) -> Result<()> {
        // SAFETY: the caller passes a zero-ended string.
        self.node.act(format!("legacy Value {}", unsafe { text.display() }))
    }

    fn CurrentState(&self) -> Result<u32> {
        Ok(self.count(UIA_LegacyIAccessibleStatePropertyId)? as u32)
    }

    fn CurrentDefaultAction(&self) -> Result<BSTR> {
        Ok(self.node.get(UIA_LegacyIAccessibleDefaultActionPropertyId)?.text().unwrap_or_default().into())
    }

    never_called! {
        () -> i32: CurrentChildId CachedChildId;
        () -> BSTR: CurrentName CurrentValue CurrentDescription CurrentHelp CurrentKeyboardShortcut CachedName
            CachedValue CachedDescription CachedHelp CachedKeyboardShortcut CachedDefaultAction;
        () -> u32: CurrentRole CachedRole CachedState;
        () -> IUIAutomationElementArray: GetCurrentSelection GetCachedSelection;
        () -> IAccessible: GetIAccessible;
    }
}
