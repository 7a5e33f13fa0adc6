//! The client object of a system that implements all of UI Automation, with its walker, requests and conditions.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use deskhand_base::Point;
use windows::Win32::Foundation::*;
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BOOL, BSTR, IUnknown, Interface, Ref, Result, implement};

use super::fake_element::{cached, node_of, or_null};
use super::node::Node;
use crate::logic::properties::Value;
use crate::uia::element::decode;

#[implement(IUIAutomation, IUIAutomationTreeWalker)]
pub struct FakeAutomation {
    top: Node,
    /// What each handler listens to: `structure`, `focus`, `property`, or an event's id.
    pub handlers: RefCell<Vec<(String, IUnknown)>>,
    pub properties: RefCell<Vec<UIA_PROPERTY_ID>>,
    pub has_structure_events: Cell<bool>,
}

impl FakeAutomation {
    pub fn new(top: &Node) -> Self {
        Self {
            top: top.clone(),
            handlers: RefCell::default(),
            properties: RefCell::default(),
            has_structure_events: Cell::new(true),
        }
    }

    pub fn handler<H: Interface>(&self, kind: &str) -> H {
        self.handlers.borrow().iter().find(|(known, _)| known == kind).unwrap().1.cast().unwrap()
    }

    fn add<H: Interface>(&self, kind: &str, handler: Ref<H>) -> Result<()> {
        self.handlers.borrow_mut().push((kind.to_owned(), handler.unwrap().cast()?));
        Ok(())
    }

    fn remove(&self, kind: &str) -> Result<()> {
        self.handlers.borrow_mut().retain(|(known, _)| known != kind);
        Ok(())
    }
}

type Element<'a> = Ref<'a, IUIAutomationElement>;
type Condition<'a> = Ref<'a, IUIAutomationCondition>;
pub type Test = Rc<dyn Fn(&Node) -> bool>;
type Request<'a> = Ref<'a, IUIAutomationCacheRequest>;

impl IUIAutomation_Impl for FakeAutomation_Impl {
    fn ElementFromHandleBuildCache(&self, _: HWND, request: Request) -> Result<IUIAutomationElement> {
        cached(&self.top, request)
    }

    fn ElementFromPointBuildCache(&self, point: &POINT, request: Request) -> Result<IUIAutomationElement> {
        let is_there = |node: &Node| {
            let place = node.get(UIA_BoundingRectanglePropertyId).unwrap().rect();
            place.is_some_and(|place| place.contains(Point::new(point.x, point.y)))
        };
        let elsewhere = || Node::new(deskhand_base::Role::Pane, "another application");
        cached(&self.top.find(&is_there).unwrap_or_else(elsewhere), request)
    }

    fn CreateTreeWalker(&self, _: Ref<IUIAutomationCondition>) -> Result<IUIAutomationTreeWalker> {
        Ok(windows::core::IUnknownImpl::to_interface(self))
    }

    fn RawViewCondition(&self) -> Result<IUIAutomationCondition> {
        Ok(FakeCondition(None).into())
    }

    fn CreateCacheRequest(&self) -> Result<IUIAutomationCacheRequest> {
        Ok(FakeRequest::default().into())
    }

    fn CreatePropertyCondition(
        &self,
        property: UIA_PROPERTY_ID,
        value: &VARIANT,
    ) -> Result<IUIAutomationCondition> {
        let value = decode(value);
        // A flag that is not supported has its default.
        let holds = move |node: &Node| {
            node.get(property)
                .is_ok_and(|own| own == value || (own, &value) == (Value::Missing, &Value::Flag(false)))
        };
        Ok(FakeCondition(Some(Rc::new(holds))).into())
    }

    fn CreateAndCondition(&self, one: Condition, other: Condition) -> Result<IUIAutomationCondition> {
        let (one, other) = (test_of(one).unwrap(), test_of(other).unwrap());
        Ok(FakeCondition(Some(Rc::new(move |node| one(node) && other(node)))).into())
    }

    fn CreateNotCondition(&self, part: Condition) -> Result<IUIAutomationCondition> {
        let part = test_of(part).unwrap();
        Ok(FakeCondition(Some(Rc::new(move |node| !part(node)))).into())
    }

    fn AddAutomationEventHandler(
        &self,
        event: UIA_EVENT_ID,
        _: Element,
        _: TreeScope,
        _: Request,
        handler: Ref<IUIAutomationEventHandler>,
    ) -> Result<()> {
        self.add(&event.0.to_string(), handler)
    }

    fn RemoveAutomationEventHandler(
        &self,
        event: UIA_EVENT_ID,
        _: Element,
        _: Ref<IUIAutomationEventHandler>,
    ) -> Result<()> {
        self.remove(&event.0.to_string())
    }

    fn AddPropertyChangedEventHandlerNativeArray(
        &self,
        _: Element,
        _: TreeScope,
        _: Request,
        handler: Ref<IUIAutomationPropertyChangedEventHandler>,
        properties: *const UIA_PROPERTY_ID,
        count: i32,
    ) -> Result<()> {
        // SAFETY: the caller passes that many.
        self.properties.replace(unsafe { std::slice::from_raw_parts(properties, count as usize) }.to_vec());
        self.add("property", handler)
    }

    fn RemovePropertyChangedEventHandler(
        &self,
        _: Element,
        _: Ref<IUIAutomationPropertyChangedEventHandler>,
    ) -> Result<()> {
        self.remove("property")
    }

    fn AddStructureChangedEventHandler(
        &self,
        _: Element,
        _: TreeScope,
        _: Request,
        handler: Ref<IUIAutomationStructureChangedEventHandler>,
    ) -> Result<()> {
        if self.has_structure_events.get() { self.add("structure", handler) } else { Err(E_NOTIMPL.into()) }
    }

    fn RemoveStructureChangedEventHandler(
        &self,
        _: Element,
        _: Ref<IUIAutomationStructureChangedEventHandler>,
    ) -> Result<()> {
        self.remove("structure")
    }

    fn AddFocusChangedEventHandler(
        &self,
        _: Request,
        handler: Ref<IUIAutomationFocusChangedEventHandler>,
    ) -> Result<()> {
        self.add("focus", handler)
    }

    fn RemoveFocusChangedEventHandler(&self, _: Ref<IUIAutomationFocusChangedEventHandler>) -> Result<()> {
        self.remove("focus")
    }

    never_called! {
        (Element, Element) -> BOOL: CompareElements;
        (*const SAFEARRAY, *const SAFEARRAY) -> BOOL: CompareRuntimeIds;
        () -> IUIAutomationElement: GetRootElement GetFocusedElement;
        (&POINT) -> IUIAutomationElement: ElementFromPoint;
        (Request) -> IUIAutomationElement: GetRootElementBuildCache GetFocusedElementBuildCache;
        (HWND) -> IUIAutomationElement: ElementFromHandle;
        () -> IUIAutomationTreeWalker: ControlViewWalker ContentViewWalker RawViewWalker;
        () -> IUIAutomationCondition: ControlViewCondition ContentViewCondition CreateTrueCondition
            CreateFalseCondition;
        (UIA_PROPERTY_ID, &VARIANT, PropertyConditionFlags) -> IUIAutomationCondition:
            CreatePropertyConditionEx;
        (Ref<IUIAutomationCondition>, Ref<IUIAutomationCondition>) -> IUIAutomationCondition:
            CreateOrCondition;
        (*const SAFEARRAY) -> IUIAutomationCondition: CreateAndConditionFromArray CreateOrConditionFromArray;
        (*const Option<IUIAutomationCondition>, i32) -> IUIAutomationCondition:
            CreateAndConditionFromNativeArray CreateOrConditionFromNativeArray;
        (Element, TreeScope, Request, Ref<IUIAutomationPropertyChangedEventHandler>, *const SAFEARRAY) -> ():
            AddPropertyChangedEventHandler;
        () -> (): RemoveAllEventHandlers;
        (*const i32, i32) -> *mut SAFEARRAY: IntNativeArrayToSafeArray;
        (*const SAFEARRAY, *mut *mut i32) -> i32: IntSafeArrayToNativeArray;
        (&RECT) -> VARIANT: RectToVariant;
        (&VARIANT) -> RECT: VariantToRect;
        (*const SAFEARRAY, *mut *mut RECT) -> i32: SafeArrayToRectNativeArray;
        (Ref<IUIAutomationProxyFactory>) -> IUIAutomationProxyFactoryEntry: CreateProxyFactoryEntry;
        () -> IUIAutomationProxyFactoryMapping: ProxyFactoryMapping;
        (UIA_PROPERTY_ID) -> BSTR: GetPropertyProgrammaticName;
        (UIA_PATTERN_ID) -> BSTR: GetPatternProgrammaticName;
        (Element, *mut *mut SAFEARRAY, *mut *mut SAFEARRAY) -> (): PollForPotentialSupportedPatterns
            PollForPotentialSupportedProperties;
        (&VARIANT) -> BOOL: CheckNotSupported;
        () -> IUnknown: ReservedNotSupportedValue ReservedMixedAttributeValue;
        (Ref<IAccessible>, i32) -> IUIAutomationElement: ElementFromIAccessible;
        (Ref<IAccessible>, i32, Request) -> IUIAutomationElement: ElementFromIAccessibleBuildCache;
    }
}

impl IUIAutomationTreeWalker_Impl for FakeAutomation_Impl {
    fn GetParentElementBuildCache(&self, from: Element, request: Request) -> Result<IUIAutomationElement> {
        cached(&or_null(node_of(from).parent())?, request)
    }

    fn GetFirstChildElementBuildCache(
        &self,
        from: Element,
        request: Request,
    ) -> Result<IUIAutomationElement> {
        cached(or_null(node_of(from).children().first())?, request)
    }

    fn GetNextSiblingElementBuildCache(
        &self,
        from: Element,
        request: Request,
    ) -> Result<IUIAutomationElement> {
        cached(&or_null(node_of(from).next_sibling())?, request)
    }

    never_called! {
        (Element) -> IUIAutomationElement: GetParentElement GetFirstChildElement GetLastChildElement
            GetNextSiblingElement GetPreviousSiblingElement NormalizeElement;
        (Element, Request) -> IUIAutomationElement: GetLastChildElementBuildCache
            GetPreviousSiblingElementBuildCache NormalizeElementBuildCache;
        () -> IUIAutomationCondition: Condition;
    }
}

/// `None` is the raw view.
#[implement(IUIAutomationCondition)]
struct FakeCondition(Option<Test>);

pub fn test_of(condition: Condition) -> Option<Test> {
    condition.unwrap().cast_object_ref::<FakeCondition>().unwrap().this.0.clone()
}

impl IUIAutomationCondition_Impl for FakeCondition_Impl {}

#[implement(IUIAutomationCacheRequest)]
#[derive(Default)]
pub struct FakeRequest {
    pub properties: RefCell<Vec<UIA_PROPERTY_ID>>,
    pub scope: Cell<TreeScope>,
    /// `None` until it is set, which leaves the control view.
    pub filter: RefCell<Option<Option<Test>>>,
}

impl IUIAutomationCacheRequest_Impl for FakeRequest_Impl {
    fn AddProperty(&self, property: UIA_PROPERTY_ID) -> Result<()> {
        self.properties.borrow_mut().push(property);
        Ok(())
    }

    fn AddPattern(&self, _: UIA_PATTERN_ID) -> Result<()> {
        Err(E_NOTIMPL.into())
    }

    fn SetTreeScope(&self, scope: TreeScope) -> Result<()> {
        self.scope.set(scope);
        Ok(())
    }

    fn SetTreeFilter(&self, filter: Ref<IUIAutomationCondition>) -> Result<()> {
        self.filter.replace(Some(test_of(filter)));
        Ok(())
    }

    never_called! {
        () -> IUIAutomationCacheRequest: Clone;
        () -> TreeScope: TreeScope;
        () -> IUIAutomationCondition: TreeFilter;
        () -> AutomationElementMode: AutomationElementMode;
        (AutomationElementMode) -> (): SetAutomationElementMode;
    }
}
