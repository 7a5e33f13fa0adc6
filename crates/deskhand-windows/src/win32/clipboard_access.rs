//! Opening the clipboard, and moving bytes in and out of it.

use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result};
use windows::Win32::Foundation::{GlobalFree, HANDLE, HGLOBAL, HWND};
use windows::Win32::Graphics::Gdi::{GetEnhMetaFileBits, HENHMETAFILE, SetEnhMetaFileBits};
use windows::Win32::System::DataExchange::*;
use windows::Win32::System::Memory::{GMEM_MOVEABLE, GlobalAlloc, GlobalLock, GlobalSize, GlobalUnlock};
use windows::Win32::System::Ole::CF_ENHMETAFILE;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, w};

use super::failure;

const POLL: Duration = Duration::from_millis(5);

pub fn format_named(name: &str) -> u32 {
    // SAFETY: the string outlives the call.
    unsafe { RegisterClipboardFormatW(&HSTRING::from(name)) }
}

/// A window that is never shown, to own the clipboard. It belongs to the thread that made it.
pub struct OwnerWindow(pub HWND);

impl OwnerWindow {
    pub fn new() -> Result<Self> {
        let (extended, style) = Default::default();
        // SAFETY: the class is the system's own.
        let window = unsafe {
            CreateWindowExW(
                extended,
                w!("STATIC"),
                None,
                style,
                0,
                0,
                0,
                0,
                Some(HWND_MESSAGE),
                None,
                None,
                None,
            )
        };
        window.map(Self).map_err(|cause| failure("use the clipboard", cause))
    }
}

impl Drop for OwnerWindow {
    fn drop(&mut self) {
        // SAFETY: the window is this thread's.
        let _ = unsafe { DestroyWindow(self.0) };
    }
}

/// No other program can change the clipboard until this is dropped.
pub struct OpenedClipboard(());

impl OpenedClipboard {
    /// Waits while another program has it open.
    pub fn open(owner: Option<&OwnerWindow>, progress: &Progress) -> Result<Self> {
        let deadline = Instant::now() + progress.reply_timeout();
        // SAFETY: takes no pointer.
        while unsafe { OpenClipboard(owner.map(|window| window.0)) }.is_err() {
            if Instant::now() >= deadline {
                let error = ErrorType::AppUnresponsive.because("Another program keeps the clipboard open.");
                return Err(error.with_hint("Wait for it, or end it."));
            }
            progress.pause(POLL)?;
        }
        Ok(Self(()))
    }

    pub fn formats(&self) -> Vec<u32> {
        // SAFETY: takes no pointer.
        let after = |format: u32| Some(unsafe { EnumClipboardFormats(format) }).filter(|&next| next != 0);
        std::iter::successors(after(0), |&format| after(format)).collect()
    }

    /// Only for a format that is held in memory, and for an enhanced metafile.
    pub fn get(&self, format: u32) -> Option<Vec<u8>> {
        // SAFETY: the handle is valid while the clipboard is open, and each copy has the size that Windows states.
        unsafe {
            let handle = GetClipboardData(format).ok()?.0;
            if format == u32::from(CF_ENHMETAFILE.0) {
                let mut bytes = vec![0; GetEnhMetaFileBits(HENHMETAFILE(handle), None) as usize];
                return (GetEnhMetaFileBits(HENHMETAFILE(handle), Some(&mut bytes)) > 0).then_some(bytes);
            }
            let (size, start) = (GlobalSize(HGLOBAL(handle)), GlobalLock(HGLOBAL(handle)));
            let bytes =
                (!start.is_null()).then(|| std::slice::from_raw_parts(start.cast::<u8>(), size).to_vec());
            let _ = GlobalUnlock(HGLOBAL(handle));
            bytes
        }
    }

    pub fn replace(&self, items: &[(u32, Vec<u8>)]) -> Result<()> {
        // SAFETY: takes no pointer.
        unsafe { EmptyClipboard() }.map_err(|cause| failure("empty the clipboard", cause))?;
        items.iter().try_for_each(|(format, bytes)| put(*format, bytes))
    }
}

impl Drop for OpenedClipboard {
    fn drop(&mut self) {
        // SAFETY: takes no pointer.
        let _ = unsafe { CloseClipboard() };
    }
}

/// The clipboard must be open, or be asking its owner for this format.
pub fn put(format: u32, bytes: &[u8]) -> Result<()> {
    // SAFETY: the block is at least as large as `bytes`. Once it is set, Windows owns it.
    let set = || unsafe {
        if format == u32::from(CF_ENHMETAFILE.0) {
            return SetClipboardData(format, Some(HANDLE(SetEnhMetaFileBits(bytes).0)));
        }
        let block = GlobalAlloc(GMEM_MOVEABLE, bytes.len().max(1))?;
        let start = GlobalLock(block).cast::<u8>();
        if !start.is_null() {
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), start, bytes.len());
        }
        let _ = GlobalUnlock(block);
        SetClipboardData(format, Some(HANDLE(block.0))).inspect_err(|_| drop(GlobalFree(Some(block))))
    };
    set().map(drop).map_err(|cause| failure("set the clipboard", cause))
}
