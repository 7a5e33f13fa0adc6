//! A `VARIANT` in a form that crosses between processes.

use std::mem::ManuallyDrop;

use serde::{Deserialize, Serialize};
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Ole::{SafeArrayCreateVector, SafeArrayDestroy};
use windows::Win32::System::Variant::*;
use windows::core::{BSTR, GUID, IUnknown};

use crate::app::node::{Node, NodeRef};
use crate::com::{self, Class};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// Not supported, or mixed.
    #[default]
    Missing,
    Flag(bool),
    Integer(i32),
    Number(Number),
    Text(Text),
    Integers(Vec<i32>),
    Numbers(Vec<Number>),
    Element(NodeRef),
}

/// The bits of an `f64`, since JSON has no infinity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Number(u64);

impl From<f64> for Number {
    fn from(number: f64) -> Self {
        Self(number.to_bits())
    }
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        Self::from_bits(number.0)
    }
}

/// UTF-16, since a provider may give half of a surrogate pair.
pub type Text = Vec<u16>;

/// The class of the objects that stand for "not supported" and for "mixed".
pub struct Reserved;

impl Class for Reserved {
    const INTERFACES: &[GUID] = &[];
}

thread_local! {
    pub static NOT_SUPPORTED: ManuallyDrop<IUnknown> = ManuallyDrop::new(com::create(Reserved));
    pub static MIXED: ManuallyDrop<IUnknown> = ManuallyDrop::new(com::create(Reserved));
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.encode_utf16().collect())
    }

    pub fn rectangle(left_top_width_height: [f64; 4]) -> Self {
        Self::Numbers(left_top_width_height.map(Number::from).into())
    }

    pub fn of(variant: &VARIANT) -> Self {
        const INTEGERS: VARENUM = VARENUM(VT_ARRAY.0 | VT_I4.0);
        const NUMBERS: VARENUM = VARENUM(VT_ARRAY.0 | VT_R8.0);
        // SAFETY: each arm reads the member that the tag names.
        unsafe {
            let content = &variant.Anonymous.Anonymous.Anonymous;
            match variant.vt() {
                VT_BOOL => Self::Flag(content.boolVal.as_bool()),
                VT_I4 | VT_UI4 => Self::Integer(content.lVal),
                VT_R8 => Self::Number(content.dblVal.into()),
                VT_BSTR => Self::Text(content.bstrVal.to_vec()),
                INTEGERS => Self::Integers(items(content.parray)),
                NUMBERS => {
                    Self::Numbers(items::<f64>(content.parray).into_iter().map(Number::from).collect())
                }
                VT_UNKNOWN | VT_DISPATCH => {
                    let node = content.punkVal.as_ref().and_then(Node::of);
                    node.map_or(Self::Missing, |node| Self::Element(node.lend()))
                }
                _ => Self::Missing,
            }
        }
    }

    /// An element comes out as "not supported": only the client's `Element` can make an object of it.
    pub fn to_variant(&self) -> VARIANT {
        match self {
            Self::Missing | Self::Element(_) => NOT_SUPPORTED.with(|object| IUnknown::clone(object)).into(),
            Self::Flag(flag) => (*flag).into(),
            Self::Integer(integer) => (*integer).into(),
            Self::Number(number) => f64::from(*number).into(),
            Self::Text(text) => BSTR::from_wide(text).into(),
            Self::Integers(integers) => array_variant(VT_I4, integers),
            Self::Numbers(numbers) => {
                array_variant(VT_R8, &numbers.iter().copied().map(f64::from).collect::<Vec<_>>())
            }
        }
    }
}

/// `kind` names `T`.
pub fn array_variant<T: Copy>(kind: VARENUM, items: &[T]) -> VARIANT {
    let mut variant = VARIANT::default();
    // SAFETY: the new array has room for the items, and the variant owns it.
    unsafe {
        let (array, tagged) =
            (SafeArrayCreateVector(kind, 0, items.len() as u32), &mut *variant.Anonymous.Anonymous);
        (*array).pvData.cast::<T>().copy_from(items.as_ptr(), items.len());
        (tagged.vt, tagged.Anonymous.parray) = (VT_ARRAY | kind, array);
    }
    variant
}

/// The items of an array that a provider has returned, which is then freed.
///
/// # Safety
/// `array` is null, or the caller's own array of `T` with one dimension.
pub unsafe fn take_items<T: Clone>(array: *mut SAFEARRAY) -> Vec<T> {
    // SAFETY: as the caller promises.
    unsafe {
        let taken = items(array);
        let _ = SafeArrayDestroy(array);
        taken
    }
}

/// # Safety
/// `array` is null, or an array of `T` with one dimension.
unsafe fn items<T: Clone>(array: *const SAFEARRAY) -> Vec<T> {
    // SAFETY: as the caller promises.
    unsafe {
        let filled = array.as_ref().filter(|array| !array.pvData.is_null());
        filled.map_or(Vec::new(), |array| {
            std::slice::from_raw_parts(array.pvData.cast::<T>(), array.rgsabound[0].cElements as usize)
                .to_vec()
        })
    }
}
