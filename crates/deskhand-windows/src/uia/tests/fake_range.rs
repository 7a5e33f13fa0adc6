//! Ranges of a `Node`'s text.

use std::sync::Mutex;

use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BOOL, BSTR, Interface, Ref, Result, implement};

use super::node::Node;

#[implement(IUIAutomationTextRange)]
pub struct FakeRange {
    node: Node,
    ends: Mutex<[usize; 2]>,
}

impl FakeRange {
    pub fn new(node: &Node, span: (usize, usize)) -> Self {
        Self { node: node.clone(), ends: Mutex::new(span.into()) }
    }
}

impl IUIAutomationTextRange_Impl for FakeRange_Impl {
    fn GetText(&self, most: i32) -> Result<BSTR> {
        self.node.note(format!("GetText {most}"));
        let [start, end] = *self.ends.lock().unwrap();
        let units: Vec<_> = self.node.state().document.0.encode_utf16().collect();
        Ok(BSTR::from_wide(&units[start..end.min(start.saturating_add(most as usize))]))
    }

    fn GetAttributeValue(&self, attribute: UIA_TEXTATTRIBUTE_ID) -> Result<VARIANT> {
        assert_eq!(attribute, UIA_IsReadOnlyAttributeId);
        Ok(self.node.state().document.1.into())
    }

    fn MoveEndpointByRange(
        &self,
        own: TextPatternRangeEndpoint,
        other: Ref<IUIAutomationTextRange>,
        others: TextPatternRangeEndpoint,
    ) -> Result<()> {
        let place = other.ok()?.cast_object_ref::<FakeRange>()?.ends.lock().unwrap()[others.0 as usize];
        self.ends.lock().unwrap()[own.0 as usize] = place;
        Ok(())
    }

    fn Select(&self) -> Result<()> {
        self.node.state().selection = Some((*self.ends.lock().unwrap()).into());
        Ok(())
    }

    never_called! {
        () -> IUIAutomationTextRange: Clone;
        (Ref<IUIAutomationTextRange>) -> BOOL: Compare;
        (TextPatternRangeEndpoint, Ref<IUIAutomationTextRange>, TextPatternRangeEndpoint) -> i32:
            CompareEndpoints;
        (TextUnit) -> (): ExpandToEnclosingUnit;
        (UIA_TEXTATTRIBUTE_ID, &VARIANT, BOOL) -> IUIAutomationTextRange: FindAttribute;
        (&BSTR, BOOL, BOOL) -> IUIAutomationTextRange: FindText;
        () -> *mut SAFEARRAY: GetBoundingRectangles;
        () -> IUIAutomationElement: GetEnclosingElement;
        (TextUnit, i32) -> i32: Move;
        (TextPatternRangeEndpoint, TextUnit, i32) -> i32: MoveEndpointByUnit;
        () -> (): AddToSelection RemoveFromSelection;
        (BOOL) -> (): ScrollIntoView;
        () -> IUIAutomationElementArray: GetChildren;
    }
}

#[implement(IUIAutomationTextRangeArray)]
pub struct FakeRanges(pub Vec<IUIAutomationTextRange>);

impl IUIAutomationTextRangeArray_Impl for FakeRanges_Impl {
    fn Length(&self) -> Result<i32> {
        Ok(self.0.len() as i32)
    }

    fn GetElement(&self, index: i32) -> Result<IUIAutomationTextRange> {
        Ok(self.0[index as usize].clone())
    }
}
