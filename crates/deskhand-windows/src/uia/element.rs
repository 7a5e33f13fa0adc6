//! Safe calls on one UI Automation element.
//!
//! The bindings call every COM method unsafe. Those that take only references and numbers cannot be misused,
//! and go through `com!`.

use deskhand_base::{ErrorType, Result};
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Variant::*;
use windows::Win32::UI::Accessibility::*;
use windows::core::{IUnknown, Interface};

use crate::logic::hresult;
use crate::logic::properties::{self, Value};
use crate::win32::window::Handle;

/// Calls a COM method whose arguments hold no raw pointer, and names its failure: "Could not `$doing`".
macro_rules! com {
    ($doing:expr, $object:ident$(.$field:tt)* => $method:ident($($argument:expr),*)) => {
        $crate::uia::element::explain($doing, com!($object$(.$field)* => $method($($argument),*)))
    };
    ($object:ident$(.$field:tt)* => $method:ident($($argument:expr),*)) => {
        // SAFETY: the interface is alive while it is borrowed, and the arguments are references and numbers.
        unsafe { $object$(.$field)*.$method($($argument),*) }
    };
}
pub(super) use com;

pub fn explain<T>(doing: &str, outcome: windows::core::Result<T>) -> Result<T> {
    outcome.map_err(|error| hresult::to_error(error.code().0 as u32, doing))
}

/// A null answer with `S_OK` (no child, no pattern) arrives from the bindings as an error with code 0.
pub fn optional<T>(doing: &str, outcome: windows::core::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.code().is_ok() => Ok(None),
        outcome => explain(doing, outcome).map(Some),
    }
}

/// Turns `pattern_not_supported` into `None`.
pub fn if_supported<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is(ErrorType::PatternNotSupported) => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[derive(Clone)]
pub struct UiElement(pub IUIAutomationElement);

impl UiElement {
    /// Reads the cache of the request that returned this element. Defaults are ignored, so a property of an unsupported
    /// pattern is `Missing`.
    pub fn cached(&self, property: i32) -> Value {
        self.cached_variant(property).map_or(Value::Missing, |variant| decode(&variant))
    }

    /// The window that the element is, if it is one.
    pub fn window(&self) -> Option<Handle> {
        self.cached(properties::WINDOW_HANDLE).integer().and_then(Handle::from_bits)
    }

    pub fn class_name(&self) -> String {
        self.cached(properties::CLASS_NAME).text().unwrap_or_default()
    }

    pub fn is_of(&self, framework: &str) -> bool {
        self.cached(properties::FRAMEWORK).text().as_deref() == Some(framework)
    }

    pub fn cached_element(&self, property: i32) -> Option<Self> {
        Self::held_by(&self.cached_variant(property)?)
    }

    pub fn current_element(&self, property: i32) -> Option<Self> {
        Self::held_by(&com!(self.0 => GetCurrentPropertyValueEx(UIA_PROPERTY_ID(property), true)).ok()?)
    }

    /// Reads from the application, at the cost of a round trip.
    pub fn current(&self, property: i32) -> Result<Value> {
        let variant =
            com!("read the element", self.0 => GetCurrentPropertyValueEx(UIA_PROPERTY_ID(property), true));
        Ok(if_supported(variant)?.map_or(Value::Missing, |variant| decode(&variant)))
    }

    /// The same element, with what `request` names read anew.
    pub fn fetch(&self, request: &IUIAutomationCacheRequest) -> Result<Self> {
        let fetched = optional("read the element", com!(self.0 => BuildUpdatedCache(request)))?;
        fetched.map(Self).ok_or_else(|| hresult::to_error(hresult::ELEMENT_NOT_AVAILABLE, "read the element"))
    }

    pub fn cached_children(&self) -> Result<Vec<Self>> {
        Self::list("list the element's children", com!(self.0 => GetCachedChildren()))
    }

    /// In the view of `request`. `FindFirst` would search only the control view.
    pub fn find_first(
        &self,
        scope: TreeScope,
        condition: &IUIAutomationCondition,
        request: &IUIAutomationCacheRequest,
    ) -> Result<Option<Self>> {
        let found = com!(self.0 => FindFirstBuildCache(scope, condition, request));
        Ok(optional("search the element", found)?.map(Self))
    }

    /// `None` if the element, or the platform, lacks it.
    pub fn pattern<P: Interface>(&self, id: UIA_PATTERN_ID) -> Result<Option<P>> {
        if let Ok(cached) = com!(self.0 => GetCachedPattern(id)) {
            return Ok(cached.cast().ok());
        }
        let pattern =
            if_supported(optional("ask for a control pattern", com!(self.0 => GetCurrentPattern(id))))?;
        Ok(pattern.flatten().and_then(|pattern| pattern.cast().ok()))
    }

    /// An array's elements. An empty one may come as null.
    pub fn list(doing: &str, array: windows::core::Result<IUIAutomationElementArray>) -> Result<Vec<Self>> {
        let Some(array) = optional(doing, array)? else { return Ok(Vec::new()) };
        (0..com!(doing, array => Length())?)
            .map(|index| com!(doing, array => GetElement(index)).map(Self))
            .collect()
    }

    fn held_by(variant: &VARIANT) -> Option<Self> {
        IUnknown::try_from(variant).ok()?.cast().ok().map(Self)
    }

    pub fn cached_variant(&self, property: i32) -> Option<VARIANT> {
        // The system derives these properties and no provider supplies them, so they may count as defaults.
        let is_derived = properties::PATTERNS.iter().any(|&(known, _)| known == property);
        com!(self.0 => GetCachedPropertyValueEx(UIA_PROPERTY_ID(property), !is_derived)).ok()
    }
}

/// The "not supported" and "mixed" answers are objects, and so come out as `Missing`.
pub fn decode(variant: &VARIANT) -> Value {
    const INTEGERS: VARENUM = VARENUM(VT_ARRAY.0 | VT_I4.0);
    const NUMBERS: VARENUM = VARENUM(VT_ARRAY.0 | VT_R8.0);
    // SAFETY: each arm reads the member that the tag names.
    unsafe {
        let content = &variant.Anonymous.Anonymous.Anonymous;
        match variant.vt() {
            VT_BOOL => Value::Flag(content.boolVal.as_bool()),
            VT_I4 | VT_UI4 => Value::Integer(content.lVal),
            VT_R8 => Value::Number(content.dblVal),
            VT_BSTR => Value::Text(String::from_utf16_lossy(&content.bstrVal)),
            INTEGERS => Value::Integers(items(content.parray)),
            NUMBERS => Value::Numbers(items(content.parray)),
            _ => Value::Missing,
        }
    }
}

/// # Safety
/// `array` is null or a live array of plain numbers.
unsafe fn items<T: Copy>(array: *const SAFEARRAY) -> Vec<T> {
    // SAFETY: an array of one dimension holds `cElements` items of `cbElements` bytes at `pvData`.
    unsafe {
        match array.as_ref() {
            Some(array)
                if array.cDims == 1
                    && array.cbElements as usize == size_of::<T>()
                    && !array.pvData.is_null() =>
            {
                std::slice::from_raw_parts(array.pvData.cast(), array.rgsabound[0].cElements as usize)
                    .to_vec()
            }
            _ => Vec::new(),
        }
    }
}
