//! The UI Automation client object, set up once for each application, and its cache requests.

use std::time::Duration;

use deskhand_base::{ErrorType, Point, Result, Role};
use windows::Win32::Foundation::POINT;
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance};
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::Interface;

use super::element::{UiElement, com, if_supported, optional};
use super::worker::Apartment;
use crate::logic::properties;
use crate::win32::failure;
use crate::win32::window::Handle;

const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
/// Callers give up on a frozen application long before this. The timeout only frees the worker.
pub const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(30);
const SET_UP: &str = "set up UI Automation";

#[derive(Clone)]
pub struct Client {
    pub automation: IUIAutomation,
    /// Walks the raw view, because the control view drops some visible elements.
    pub walker: IUIAutomationTreeWalker,
    /// Requests for one element: its identity, and all its properties.
    pub identity: IUIAutomationCacheRequest,
    pub full: IUIAutomationCacheRequest,
    without_value: IUIAutomationCacheRequest,
    /// `None` where a request can cover only one element. The walker is used instead.
    pub bulk: Option<BulkRequests>,
}

#[derive(Clone)]
pub struct BulkRequests {
    /// All properties of an element and of its children.
    pub family: IUIAutomationCacheRequest,
    /// The identities of an element's children.
    pub children: IUIAutomationCacheRequest,
    /// All properties of an element's whole subtree, and of the part of it that is on screen.
    pub subtree: IUIAutomationCacheRequest,
    pub shown: IUIAutomationCacheRequest,
}

/// Whether one cache request can cover a subtree. Fails if UI Automation cannot be started.
pub fn supports_subtree_requests() -> Result<bool> {
    let probe = std::thread::spawn(|| {
        let _apartment = Apartment::enter();
        Client::new().map(|client| client.bulk.is_some())
    });
    probe.join().unwrap_or_else(|_| Err(failure(SET_UP, "its thread has ended.")))
}

impl Client {
    pub fn new() -> Result<Self> {
        // SAFETY: the class id is a constant.
        let automation: IUIAutomation =
            unsafe { CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER) }.map_err(|cause| {
                ErrorType::AccessibilityOff
                    .because(format!("UI Automation cannot be started: {cause}"))
                    .with_hint("deskhand needs Windows 10 or later.")
            })?;
        Self::over(automation)
    }

    pub fn over(automation: IUIAutomation) -> Result<Self> {
        tune(&automation);
        let raw_view = com!(SET_UP, automation => RawViewCondition())?;
        let request = |scope, wanted: &[i32]| {
            let request = com!(SET_UP, automation => CreateCacheRequest())?;
            com!(SET_UP, request => SetTreeFilter(&raw_view))?;
            com!(SET_UP, request => SetTreeScope(scope))?;
            for &property in wanted {
                // A property that the system does not know reads as missing.
                let _ = com!(request => AddProperty(UIA_PROPERTY_ID(property)));
            }
            Result::Ok(request)
        };
        let mut all: Vec<_> = properties::all().chain([properties::LABELED_BY]).collect();
        let in_full = |scope| {
            let request = request(scope, &all)?;
            // Their answers are no properties, and this saves the call that asks for the pattern.
            for pattern in [UIA_TextPatternId, UIA_SelectionPatternId] {
                let _ = com!(request => AddPattern(pattern));
            }
            Result::Ok(request)
        };
        let bulk = || {
            let with_children = TreeScope(TreeScope_Element.0 | TreeScope_Children.0);
            let (family, shown) = (in_full(with_children)?, in_full(TreeScope_Subtree)?);
            let is_shown = condition(&automation, properties::IS_OFFSCREEN, &false.into())?;
            com!(SET_UP, shown => SetTreeFilter(&is_shown))?;
            let children = request(with_children, &properties::IDENTITY)?;
            Ok(BulkRequests { family, children, subtree: in_full(TreeScope_Subtree)?, shown })
        };
        let bulk = if_supported(bulk())?;
        if bulk.is_none() {
            tracing::debug!("UI Automation lacks subtree requests: reading one element at a time");
            // A system that cannot cache children may fail the whole request over any property that is an element.
            all.retain(|&property| property != properties::LABELED_BY);
        }
        let is_value = |property: &i32| [properties::VALUE, properties::LEGACY_VALUE].contains(property);
        let without_value: Vec<_> = all.iter().copied().filter(|property| !is_value(property)).collect();
        Ok(Self {
            walker: com!(SET_UP, automation => CreateTreeWalker(&raw_view))?,
            identity: request(TreeScope_Element, &properties::IDENTITY)?,
            full: request(TreeScope_Element, &all)?,
            without_value: request(TreeScope_Element, &without_value)?,
            bulk,
            automation,
        })
    }

    /// The window's element, with the providers that it has now.
    pub fn window_element(&self, window: Handle, request: &IUIAutomationCacheRequest) -> Result<UiElement> {
        const DOING: &str = "reach the window";
        match self.bulk {
            Some(_) => com!(DOING, self.automation => ElementFromHandleBuildCache(window.raw(), request))
                .map(UiElement),
            None => {
                UiElement(com!(DOING, self.automation => ElementFromHandle(window.raw()))?).fetch(request)
            }
        }
    }

    pub fn condition(&self, property: i32, value: impl Into<VARIANT>) -> Result<IUIAutomationCondition> {
        condition(&self.automation, property, &value.into())
    }

    pub fn both(
        &self,
        one: &IUIAutomationCondition,
        other: &IUIAutomationCondition,
    ) -> Result<IUIAutomationCondition> {
        com!(SET_UP, self.automation => CreateAndCondition(one, other))
    }

    pub fn all(&self, parts: Vec<IUIAutomationCondition>) -> Result<IUIAutomationCondition> {
        let parts: Vec<_> = parts.into_iter().map(Some).collect();
        com!(SET_UP, self.automation => CreateAndConditionFromNativeArray(&parts))
    }

    pub fn any(&self, parts: Vec<IUIAutomationCondition>) -> Result<IUIAutomationCondition> {
        let parts: Vec<_> = parts.into_iter().map(Some).collect();
        com!(SET_UP, self.automation => CreateOrConditionFromNativeArray(&parts))
    }

    /// A client whose walker passes over the elements that `skipped` holds for, and visits their children.
    pub fn without(&self, skipped: &IUIAutomationCondition) -> Result<Self> {
        let view = com!(SET_UP, self.automation => CreateNotCondition(skipped))?;
        Ok(Self { walker: com!(SET_UP, self.automation => CreateTreeWalker(&view))?, ..self.clone() })
    }

    /// What `one` holds for, and `other` does not.
    pub fn except(
        &self,
        one: &IUIAutomationCondition,
        other: &IUIAutomationCondition,
    ) -> Result<IUIAutomationCondition> {
        self.both(one, &com!(SET_UP, self.automation => CreateNotCondition(other))?)
    }

    /// With its identity cached.
    pub fn element_at(&self, Point { x, y }: Point) -> Result<UiElement> {
        let _lease = crate::win32::suppression::from_pointer(Point { x, y })?;
        com!("hit-test", self.automation => ElementFromPointBuildCache(POINT { x, y }, &self.identity))
            .map(UiElement)
    }

    /// A password field may refuse its value with an error, which fails the request for everything else too.
    pub fn fetch_in_full(&self, element: &UiElement) -> Result<UiElement> {
        element.fetch(&self.full).or_else(|error| match error.kind {
            ErrorType::ElementStale | ErrorType::AppUnresponsive => Err(error),
            _ => element.fetch(&self.without_value),
        })
    }

    /// The element that labels one that was fetched in full. Its name takes a call of its own.
    pub fn label_of(&self, element: &UiElement, role: Role) -> Option<UiElement> {
        use Role::*;
        match self.bulk {
            Some(_) => element.cached_element(properties::LABELED_BY),
            None if matches!(role, Edit | Document | ComboBox | Spinner | Slider | List) => {
                element.current_element(properties::LABELED_BY)
            }
            None => None,
        }
    }

    /// With its identity cached.
    pub fn parent(&self, child: &UiElement) -> Result<Option<UiElement>> {
        self.parent_with(child, &self.identity)
    }

    pub fn parent_with(
        &self,
        child: &UiElement,
        request: &IUIAutomationCacheRequest,
    ) -> Result<Option<UiElement>> {
        let parent = com!(self.walker => GetParentElementBuildCache(&child.0, request));
        Ok(optional("find the element's parent", parent)?.map(UiElement))
    }

    /// `parent`'s child after `previous`, or its first.
    pub fn next_child(
        &self,
        parent: &UiElement,
        previous: Option<&UiElement>,
        request: &IUIAutomationCacheRequest,
    ) -> Result<Option<UiElement>> {
        let next = match previous {
            Some(previous) => com!(self.walker => GetNextSiblingElementBuildCache(&previous.0, request)),
            None => com!(self.walker => GetFirstChildElementBuildCache(&parent.0, request)),
        };
        Ok(optional("list the element's children", next)?.map(UiElement))
    }
}

fn condition(automation: &IUIAutomation, property: i32, value: &VARIANT) -> Result<IUIAutomationCondition> {
    com!(SET_UP, automation => CreatePropertyCondition(UIA_PROPERTY_ID(property), value))
}

/// Each setting is taken where the system offers it.
fn tune(automation: &IUIAutomation) {
    if let Ok(automation) = automation.cast::<IUIAutomation2>() {
        // Otherwise a pattern's call would first take the keyboard focus.
        let _ = com!(automation => SetAutoSetFocus(false));
        let _ = com!(automation => SetConnectionTimeout(CONNECTION_TIMEOUT.as_millis() as u32));
        let _ = com!(automation => SetTransactionTimeout(TRANSACTION_TIMEOUT.as_millis() as u32));
    }
    if let Ok(automation) = automation.cast::<IUIAutomation6>() {
        let _ = com!(automation => SetCoalesceEvents(CoalesceEventsOptions_Enabled));
        let _ = com!(automation => SetConnectionRecoveryBehavior(ConnectionRecoveryBehaviorOptions_Enabled));
    }
}
