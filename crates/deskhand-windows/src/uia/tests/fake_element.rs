//! A client's element over a `Node`. It gives from its cache only what the request named.

use std::collections::HashMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

use windows::Win32::Foundation::*;
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Ole::SafeArrayCreateVector;
use windows::Win32::System::Variant::*;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BOOL, BSTR, Error, GUID, IUnknown, Interface, Ref, Result, implement};

use super::fake_automation::{FakeRequest, Test, test_of};
use super::fake_patterns::FakePatterns;
use super::node::{Node, PATTERN_IDS};
use crate::logic::properties::Value;

#[implement(IUIAutomationElement)]
pub struct FakeElement {
    node: Node,
    cache: HashMap<i32, VARIANT>,
    children: Option<Vec<IUIAutomationElement>>,
}

pub fn element(node: &Node) -> IUIAutomationElement {
    FakeElement { node: node.clone(), cache: HashMap::new(), children: None }.into()
}

pub fn node_of(element: Ref<IUIAutomationElement>) -> Node {
    element.unwrap().cast_object_ref::<FakeElement>().unwrap().node.clone()
}

/// The bindings turn this into a null answer with `S_OK`.
pub fn or_null<T>(answer: Option<T>) -> Result<T> {
    answer.ok_or_else(Error::empty)
}

pub fn cached(node: &Node, request: Ref<IUIAutomationCacheRequest>) -> Result<IUIAutomationElement> {
    let request = request.unwrap().cast_object_ref::<FakeRequest>().unwrap();
    let filter = request.filter.borrow().clone().expect("the control view drops elements");
    let scope = request.scope.get();
    let (depth, extent) = match scope {
        TreeScope_Element => (0, "element"),
        TreeScope_Subtree if filter.is_some() => (usize::MAX, "shown part"),
        TreeScope_Subtree => (usize::MAX, "subtree"),
        _ => (1, "children"),
    };
    node.note(format!("{extent} of {}", node.name()));
    snapshot(node, &request.properties.borrow(), depth, &filter)
}

fn snapshot(
    node: &Node,
    properties: &[UIA_PROPERTY_ID],
    depth: usize,
    filter: &Option<Test>,
) -> Result<IUIAutomationElement> {
    let cache =
        properties.iter().map(|&property| Ok((property.0, read(node, property)?))).collect::<Result<_>>()?;
    let below = || {
        node.children()
            .iter()
            .filter(|child| filter.as_ref().is_none_or(|passes| passes(child)))
            .map(|child| snapshot(child, properties, depth - 1, filter))
            .collect::<Result<_>>()
    };
    Ok(FakeElement { node: node.clone(), cache, children: (depth > 0).then(below).transpose()? }.into())
}

fn read(node: &Node, property: UIA_PROPERTY_ID) -> Result<VARIANT> {
    let value = node.get(property)?;
    if property == UIA_ValueValuePropertyId && node.get(UIA_IsPasswordPropertyId)? == Value::Flag(true) {
        return Err(E_ACCESSDENIED.into());
    }
    let label = node.state().label.clone().filter(|_| property == UIA_LabeledByPropertyId);
    Ok(match (label, value) {
        (Some(label), _) => IUnknown::from(element(&label)).into(),
        // SAFETY: takes no pointer.
        (_, Value::Missing) => unsafe { UiaGetReservedNotSupportedValue() }?.into(),
        (_, Value::Flag(flag)) => flag.into(),
        (_, Value::Integer(integer)) => integer.into(),
        (_, Value::Number(number)) => number.into(),
        (_, Value::Text(text)) => text.as_str().into(),
        (_, Value::Integers(integers)) => array_of(VT_I4, &integers),
        (_, Value::Numbers(numbers)) => array_of(VT_R8, &numbers),
    })
}

fn array_of<T: Copy>(kind: VARENUM, items: &[T]) -> VARIANT {
    // SAFETY: `kind` names `T`, so the new array has room for the items. The variant owns it.
    let parray = unsafe {
        let array = SafeArrayCreateVector(kind, 0, items.len() as u32);
        (*array).pvData.cast::<T>().copy_from(items.as_ptr(), items.len());
        array
    };
    let content =
        VARIANT_0_0 { vt: VT_ARRAY | kind, Anonymous: VARIANT_0_0_0 { parray }, ..Default::default() };
    VARIANT { Anonymous: VARIANT_0 { Anonymous: ManuallyDrop::new(content) } }
}

impl IUIAutomationElement_Impl for FakeElement_Impl {
    fn SetFocus(&self) -> Result<()> {
        self.node.act("SetFocus")
    }

    fn FindFirstBuildCache(
        &self,
        scope: TreeScope,
        condition: Ref<IUIAutomationCondition>,
        request: Ref<IUIAutomationCacheRequest>,
    ) -> Result<IUIAutomationElement> {
        assert_eq!(scope, TreeScope_Subtree);
        cached(&or_null(self.node.find(&*test_of(condition).unwrap()))?, request)
    }

    fn GetCachedPattern(&self, _: UIA_PATTERN_ID) -> Result<IUnknown> {
        Err(E_INVALIDARG.into())
    }

    fn BuildUpdatedCache(&self, request: Ref<IUIAutomationCacheRequest>) -> Result<IUIAutomationElement> {
        cached(&self.node, request)
    }

    fn GetCurrentPropertyValueEx(&self, property: UIA_PROPERTY_ID, _: BOOL) -> Result<VARIANT> {
        read(&self.node, property)
    }

    fn GetCachedPropertyValueEx(&self, property: UIA_PROPERTY_ID, ignore_default: BOOL) -> Result<VARIANT> {
        let is_availability = PATTERN_IDS.iter().any(|&(.., known)| known == property);
        assert!(ignore_default.as_bool() || is_availability, "a default would pass for a pattern's answer");
        self.cache.get(&property.0).cloned().ok_or_else(|| E_INVALIDARG.into())
    }

    fn GetCurrentPattern(&self, id: UIA_PATTERN_ID) -> Result<IUnknown> {
        let (pattern, ..) = PATTERN_IDS.into_iter().find(|&(_, known, _)| known == id).unwrap();
        // A placeholder for a virtual item answers only for this pattern.
        if id != UIA_VirtualizedItemPatternId {
            self.node.get(UIA_NamePropertyId)?;
        }
        let is_offered = self.node.state().patterns.contains(pattern);
        or_null(is_offered.then(|| FakePatterns { node: self.node.clone() }.into()))
    }

    fn GetCachedChildren(&self) -> Result<IUIAutomationElementArray> {
        array(self.children.clone().expect("the children are not cached"))
    }

    never_called! {
        () -> *mut SAFEARRAY: GetRuntimeId;
        (TreeScope, Ref<IUIAutomationCondition>) -> IUIAutomationElementArray: FindAll;
        (TreeScope, Ref<IUIAutomationCondition>) -> IUIAutomationElement: FindFirst;
        (TreeScope, Ref<IUIAutomationCondition>, Ref<IUIAutomationCacheRequest>) -> IUIAutomationElementArray:
            FindAllBuildCache;
        (UIA_PROPERTY_ID) -> VARIANT: GetCurrentPropertyValue GetCachedPropertyValue;
        (UIA_PATTERN_ID, *const GUID, *mut *mut c_void) -> (): GetCurrentPatternAs GetCachedPatternAs;
        () -> IUIAutomationElement: GetCachedParent CurrentLabeledBy CachedLabeledBy;
        () -> i32: CurrentProcessId CurrentCulture CachedProcessId CachedCulture;
        () -> UIA_CONTROLTYPE_ID: CurrentControlType CachedControlType;
        () -> BSTR: CurrentLocalizedControlType CurrentName CurrentAcceleratorKey CurrentAccessKey
            CurrentAutomationId CurrentClassName CurrentHelpText CurrentItemType CurrentFrameworkId
            CurrentItemStatus CurrentAriaRole CurrentAriaProperties CurrentProviderDescription
            CachedLocalizedControlType CachedName CachedAcceleratorKey CachedAccessKey CachedAutomationId
            CachedClassName CachedHelpText CachedItemType CachedFrameworkId CachedItemStatus CachedAriaRole
            CachedAriaProperties CachedProviderDescription;
        () -> BOOL: CurrentHasKeyboardFocus CurrentIsKeyboardFocusable CurrentIsEnabled
            CurrentIsControlElement CurrentIsContentElement CurrentIsPassword CurrentIsOffscreen
            CurrentIsRequiredForForm CurrentIsDataValidForForm CachedHasKeyboardFocus
            CachedIsKeyboardFocusable CachedIsEnabled CachedIsControlElement CachedIsContentElement
            CachedIsPassword CachedIsOffscreen CachedIsRequiredForForm CachedIsDataValidForForm;
        () -> HWND: CurrentNativeWindowHandle CachedNativeWindowHandle;
        () -> OrientationType: CurrentOrientation CachedOrientation;
        () -> RECT: CurrentBoundingRectangle CachedBoundingRectangle;
        () -> IUIAutomationElementArray: CurrentControllerFor CurrentDescribedBy CurrentFlowsTo
            CachedControllerFor CachedDescribedBy CachedFlowsTo;
        (*mut POINT) -> BOOL: GetClickablePoint;
    }
}

#[implement(IUIAutomationElementArray)]
struct FakeArray {
    elements: Vec<IUIAutomationElement>,
}

pub fn array(elements: Vec<IUIAutomationElement>) -> Result<IUIAutomationElementArray> {
    or_null((!elements.is_empty()).then(|| FakeArray { elements }.into()))
}

impl IUIAutomationElementArray_Impl for FakeArray_Impl {
    fn Length(&self) -> Result<i32> {
        Ok(self.elements.len() as i32)
    }

    fn GetElement(&self, index: i32) -> Result<IUIAutomationElement> {
        Ok(self.elements[index as usize].clone())
    }
}
