//! An element of the raw view: a provider, a window, or a provider with the window that hosts it.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use windows::Win32::Foundation::LPARAM;
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::Input::KeyboardAndMouse::SetFocus;
use windows::Win32::UI::WindowsAndMessaging::{SendMessageW, WM_GETOBJECT};
use windows::core::{IUnknown, Interface, Result};

use super::leases::{self, Handle};
use super::window::Window;
use crate::com::{GONE, downcast};
use crate::value::take_items;

/// The first part of a window's runtime id.
const WINDOW_ID: i32 = 42;
/// Ends the list of a provider whose siblings form a cycle.
const MOST_CHILDREN: usize = 100_000;

thread_local! {
    /// What `UiaReturnRawElementProvider` was last given.
    pub static RETURNED: Cell<Option<IRawElementProviderSimple>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct Node {
    pub window: Option<Window>,
    pub provider: Option<IRawElementProviderSimple>,
}

/// A `Node` as a client holds it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeRef(Option<Window>, Option<Handle>);

impl NodeRef {
    pub fn node(self) -> Result<Node> {
        if self.0.is_some_and(|window| !window.exists()) {
            return Err(GONE.into());
        }
        Ok(Node { window: self.0, provider: self.1.map(Handle::get).transpose()? })
    }
}

impl Node {
    /// `None` if the object is no provider.
    pub fn of(object: &IUnknown) -> Option<Self> {
        if let Some(&window) = downcast(object) {
            return Some(Self::of_window(window));
        }
        let provider: IRawElementProviderSimple = object.cast().ok()?;
        let window =
            call!(provider.HostRawElementProvider()).ok().and_then(|host| downcast(&host.into()).copied());
        Some(Self { window, provider: Some(provider) })
    }

    /// Another thread's provider cannot be called from here, so its window has none.
    pub fn of_window(window: Window) -> Self {
        RETURNED.set(None);
        if window.process_and_thread().1 == call!(GetCurrentThreadId()) {
            call!(SendMessageW(window.raw(), WM_GETOBJECT, None, Some(LPARAM(UiaRootObjectId as isize))));
        }
        Self { window: Some(window), provider: RETURNED.take() }
    }

    pub fn at(window: Window, x: i32, y: i32) -> Result<Self> {
        let host = Self::of_window(window);
        let Some(root) = host.cast::<IRawElementProviderFragmentRoot>() else { return Ok(host) };
        let hit = answered(call!(root.ElementProviderFromPoint(x.into(), y.into())))?;
        Ok(hit.and_then(|hit| Self::of(&hit.into())).unwrap_or(host))
    }

    pub fn lend(&self) -> NodeRef {
        NodeRef(self.window, self.provider.clone().map(leases::lend))
    }

    pub fn cast<I: Interface>(&self) -> Option<I> {
        self.provider.as_ref()?.cast().ok()
    }

    pub fn pattern(&self, id: UIA_PATTERN_ID) -> Result<Option<IUnknown>> {
        self.provider.as_ref().map_or(Ok(None), |provider| answered(call!(provider.GetPatternProvider(id))))
    }

    pub fn focus(&self) -> Result<()> {
        if let Some(window) = self.window {
            let _ = call!(SetFocus(Some(window.raw())));
        }
        self.cast::<IRawElementProviderFragment>().map_or(Ok(()), |fragment| call!(fragment.SetFocus()))
    }

    /// The element's own window, or else that of its nearest ancestor that has one.
    pub fn host(&self) -> Option<Window> {
        let root =
            || Self::of(&call!(self.cast::<IRawElementProviderFragment>()?.FragmentRoot()).ok()?.into());
        self.window.or_else(|| root()?.window).or_else(|| self.parent().ok()??.host())
    }

    /// Empty if the provider gives none.
    pub fn runtime_id(&self) -> Result<Vec<i32>> {
        if let Some(window) = self.window {
            return Ok(vec![WINDOW_ID, window.0]);
        }
        let Some(fragment) = self.cast::<IRawElementProviderFragment>() else { return Ok(Vec::new()) };
        // SAFETY: a runtime id is an array of integers, which its caller owns.
        let own: Vec<i32> =
            unsafe { answered(fragment.GetRuntimeId())?.map_or(Vec::new(), |id| take_items(id)) };
        Ok(match own.split_first() {
            Some((&first, rest)) if first == UiaAppendRuntimeId as i32 => {
                [&[WINDOW_ID, self.host().map_or(0, |host| host.0), 4], rest].concat()
            }
            _ => own,
        })
    }

    pub fn parent(&self) -> Result<Option<Self>> {
        let by_window = || Some(Self::of_window(self.window?.parent()?));
        Ok(self.navigate(NavigateDirection_Parent)?.or_else(by_window))
    }

    /// The provider's own children, and then the child windows that no provider places elsewhere.
    pub fn each_child(&self) -> impl Iterator<Item = Result<Self>> {
        let mut windows = self.window.map_or(Vec::new(), Window::visible_children);
        // The element to navigate from, until the provider's children have ended.
        let mut next = Some((self.clone(), NavigateDirection_FirstChild));
        let mut step = move || {
            if let Some((from, direction)) = next.take()
                && let Some(child) = from.navigate(direction)?
            {
                windows.retain(|window| Some(*window) != child.window);
                next = Some((child.clone(), NavigateDirection_NextSibling));
                return Ok(Some(child));
            }
            while !windows.is_empty() {
                let child = Self::of_window(windows.remove(0));
                if child.navigate(NavigateDirection_Parent)?.is_none_or(|parent| parent.window == self.window)
                {
                    return Ok(Some(child));
                }
            }
            Ok(None)
        };
        std::iter::from_fn(move || step().transpose()).take(MOST_CHILDREN)
    }

    pub fn next_sibling(&self) -> Result<Option<Self>> {
        if let Some(next) = self.navigate(NavigateDirection_NextSibling)? {
            return Ok(Some(next));
        }
        let Some(parent) = self.parent()?.filter(|parent| parent.window.is_some()) else { return Ok(None) };
        let (own, mut siblings) = (self.runtime_id()?, parent.each_child().flatten());
        siblings.find(|sibling| sibling.runtime_id().is_ok_and(|id| id == own));
        Ok(siblings.next())
    }

    pub fn navigate(&self, direction: NavigateDirection) -> Result<Option<Self>> {
        let Some(fragment) = self.cast::<IRawElementProviderFragment>() else { return Ok(None) };
        Ok(answered(call!(fragment.Navigate(direction)))?.and_then(|next| Self::of(&next.into())))
    }
}

/// Only "element not available" fails a request. Any other refusal counts as no answer.
pub fn answered<T>(answer: Result<T>) -> Result<Option<T>> {
    answer.map(Some).or_else(|error| if error.code() == GONE { Err(error) } else { Ok(None) })
}
