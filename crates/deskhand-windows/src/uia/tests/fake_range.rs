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

    /// For each UTF-16 unit, whether it is bold. Capitals are.
    fn bold(&self) -> Vec<bool> {
        self.node.state().document.0.encode_utf16().map(|unit| (0x41..=0x5A).contains(&unit)).collect()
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
        Ok(match attribute {
            _ if attribute == UIA_IsReadOnlyAttributeId => self.node.state().document.1.into(),
            _ if attribute == UIA_FontWeightAttributeId => {
                if self.bold()[self.ends.lock().unwrap()[0]] { 700 } else { 400 }.into()
            }
            _ => VARIANT::default(),
        })
    }

    fn Clone(&self) -> Result<IUIAutomationTextRange> {
        Ok(FakeRange::new(&self.node, (*self.ends.lock().unwrap()).into()).into())
    }

    fn CompareEndpoints(
        &self,
        own: TextPatternRangeEndpoint,
        other: Ref<IUIAutomationTextRange>,
        others: TextPatternRangeEndpoint,
    ) -> Result<i32> {
        let place = other.ok()?.cast_object_ref::<FakeRange>()?.ends.lock().unwrap()[others.0 as usize];
        Ok(self.ends.lock().unwrap()[own.0 as usize] as i32 - place as i32)
    }

    fn MoveEndpointByUnit(&self, own: TextPatternRangeEndpoint, unit: TextUnit, count: i32) -> Result<i32> {
        let (bold, place) = (self.bold(), &mut self.ends.lock().unwrap()[own.0 as usize]);
        let before = *place;
        *place = match unit == TextUnit_Format {
            true => before + bold[before..].iter().take_while(|it| **it == bold[before]).count(),
            false => before.saturating_add_signed(count as isize).min(bold.len()),
        };
        Ok(*place as i32 - before as i32)
    }

    fn ScrollIntoView(&self, _: BOOL) -> Result<()> {
        Ok(())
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
        (Ref<IUIAutomationTextRange>) -> BOOL: Compare;
        (TextUnit) -> (): ExpandToEnclosingUnit;
        (UIA_TEXTATTRIBUTE_ID, &VARIANT, BOOL) -> IUIAutomationTextRange: FindAttribute;
        (&BSTR, BOOL, BOOL) -> IUIAutomationTextRange: FindText;
        () -> *mut SAFEARRAY: GetBoundingRectangles;
        () -> IUIAutomationElement: GetEnclosingElement;
        (TextUnit, i32) -> i32: Move;
        () -> (): AddToSelection RemoveFromSelection;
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
