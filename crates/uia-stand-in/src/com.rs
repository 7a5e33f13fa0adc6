//! COM objects that implement some methods of an interface. Every other method answers `E_NOTIMPL`.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use windows::Win32::Foundation::{E_NOINTERFACE, E_NOTIMPL, S_OK};
use windows::Win32::UI::Accessibility::UIA_E_ELEMENTNOTAVAILABLE;
use windows::core::{GUID, HRESULT, IUnknown, Interface, Result};

pub const GONE: HRESULT = HRESULT(UIA_E_ELEMENTNOTAVAILABLE as i32);
/// More than any interface of UI Automation has.
const METHODS: usize = 128;

/// A method's place in its interface's table.
macro_rules! slot {
    ($interface:ident::$method:ident) => {
        std::mem::offset_of!(<$interface as windows::core::Interface>::Vtable, $method) / size_of::<usize>()
    };
}
pub(crate) use slot;

pub trait Class: Sized + 'static {
    /// One interface, and those that it extends.
    const INTERFACES: &[GUID];

    fn define(_: &mut Table<Self>) {}
}

#[repr(C)]
pub struct Object<T> {
    table: &'static [usize; METHODS],
    references: AtomicU32,
    data: T,
}

/// One of this library's objects, passed back as an argument. It lasts for the call.
pub type Argument<T> = &'static Object<T>;

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.data
    }
}

pub fn create<T: Class>(data: T) -> IUnknown {
    let object = Box::new(Object { table: table_of::<T>(), references: AtomicU32::new(1), data });
    // SAFETY: the object begins with a table of `IUnknown`, and has one reference.
    unsafe { IUnknown::from_raw(Box::into_raw(object).cast()) }
}

/// The data of `object`, if it is of the class `T`.
pub fn downcast<T: Class>(object: &IUnknown) -> Option<&T> {
    // SAFETY: every COM object begins with its table, and only an `Object<T>` has this one.
    unsafe {
        let is_it = std::ptr::eq(*object.as_raw().cast::<*const [usize; METHODS]>(), table_of::<T>());
        is_it.then(|| &(*object.as_raw().cast::<Object<T>>()).data)
    }
}

/// The bindings give a null answer as an error with the code `S_OK`.
pub fn optional<T>(answer: Result<T>) -> Result<Option<T>> {
    answer.map(Some).or_else(|error| if error.code().is_ok() { Ok(None) } else { Err(error) })
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A function or closure that captures nothing, made from its type alone.
pub fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the closure must capture nothing") };
    // SAFETY: the type has no bytes, and a value of it was passed to whatever named `F`.
    unsafe { std::mem::zeroed() }
}

pub struct Table<T>([usize; METHODS], PhantomData<T>);

impl<T> Table<T> {
    /// `method` takes the COM method's arguments by their own types. Unless it returns `()`, its answer goes to the
    /// last argument.
    pub fn set<Signature>(&mut self, slot: usize, method: impl Method<T, Signature>) {
        self.0[slot] = method.address();
    }
}

pub trait Method<T, Signature> {
    fn address(self) -> usize;
}

macro_rules! methods_taking {
    ($(($($name:ident: $type:ident),*))*) => {$(
        impl<T, R, F: Fn(&T $(, $type)*) -> Result<R> + Copy $(, $type)*> Method<T, (R, $($type),*)> for F {
            fn address(self) -> usize {
                unsafe extern "system" fn method<T, R, F: Fn(&T $(, $type)*) -> Result<R> + Copy $(, $type)*>(
                    this: &Object<T>, $($name: $type,)* answer: *mut R,
                ) -> HRESULT {
                    match conjure::<F>()(this $(, $name)*) {
                        // SAFETY: a method with an answer is given a place for it.
                        Ok(value) if size_of::<R>() > 0 => unsafe { answer.write(value) },
                        Ok(_) => {}
                        Err(error) => return error.code(),
                    }
                    S_OK
                }
                method::<T, R, F $(, $type)*> as *const () as usize
            }
        }
    )*};
}

methods_taking! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
}

fn table_of<T: Class>() -> &'static [usize; METHODS] {
    static TABLES: Mutex<BTreeMap<TypeId, &[usize; METHODS]>> = Mutex::new(BTreeMap::new());
    lock(&TABLES).entry(TypeId::of::<T>()).or_insert_with(|| {
        let mut table = Table([not_implemented as *const () as usize; METHODS], PhantomData);
        let unknown = [query::<T> as *const (), add_reference::<T> as _, release::<T> as _];
        table.0[..3].copy_from_slice(&unknown.map(|method| method as usize));
        T::define(&mut table);
        Box::leak(Box::new(table.0))
    })
}

/// On x86-64 the caller removes the arguments, so this fits any method.
extern "system" fn not_implemented() -> HRESULT {
    E_NOTIMPL
}

extern "system" fn query<T: Class>(this: &Object<T>, id: &GUID, answer: &mut *const c_void) -> HRESULT {
    *answer = std::ptr::null();
    if *id != IUnknown::IID && !T::INTERFACES.contains(id) {
        return E_NOINTERFACE;
    }
    add_reference(this);
    *answer = std::ptr::from_ref(this).cast();
    S_OK
}

extern "system" fn add_reference<T>(this: &Object<T>) -> u32 {
    this.references.fetch_add(1, Ordering::Relaxed) + 1
}

unsafe extern "system" fn release<T>(this: *mut Object<T>) -> u32 {
    // SAFETY: the object came from `create`, and the last reference owns it.
    unsafe {
        let left = (*this).references.fetch_sub(1, Ordering::AcqRel) - 1;
        if left == 0 {
            drop(Box::from_raw(this));
        }
        left
    }
}
