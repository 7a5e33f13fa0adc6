//! The date and time picker of Windows Forms. Its Value pattern sets nothing, and the order in which it takes keys
//! depends on its format.

use std::ffi::c_void;

use deskhand_backend::Progress;
use deskhand_base::{ErrorType, Result};
use jiff::civil::{Date, DateTime, Time};
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};
use windows::Win32::System::Memory::*;
use windows::Win32::System::Threading::*;
use windows::Win32::UI::WindowsAndMessaging::{WM_NOTIFY, WM_USER};
use windows::core::{BOOL, Owned};

use super::failure;
use super::window::Handle;
use crate::logic::dotnet;

const DTM_GETSYSTEMTIME: u32 = 0x1001;
const DTM_SETSYSTEMTIME: u32 = 0x1002;
const DTN_DATETIMECHANGE: i32 = -759;
const GDT_VALID: usize = 0;
/// How a form passes a control's notification back to the control.
const REFLECTED_NOTIFY: u32 = WM_USER + 0x1C00 + WM_NOTIFY;
const DOING: &str = "set the date";

pub struct DatePicker(Handle);

impl DatePicker {
    pub fn of(window: Handle) -> Option<Self> {
        (window.class().starts_with("WindowsForms") && window.is_of_class(dotnet::DATE_PICKER))
            .then_some(Self(window))
    }

    /// Sets the parts that `text` gives, and tells the application as the control does.
    pub fn set(&self, text: &str, progress: &Progress) -> Result<()> {
        let memory = Memory::in_process(self.0.pid())?;
        let now = || -> Result<_> {
            let is_set = self.0.send(DTM_GETSYSTEMTIME, 0, memory.address as isize, progress)? == GDT_VALID;
            Ok(from_system_time(memory.read()?).filter(|_| is_set))
        };
        let old = now()?;
        let wanted = with_parts(old.unwrap_or_else(|| jiff::ZonedDateTime::now().date().into()), text)?;
        memory.write(&system_time(wanted))?;
        self.0.send(DTM_SETSYSTEMTIME, GDT_VALID, memory.address as isize, progress)?;
        if now()? == Some(wanted) {
            memory.write(&self.notification(wanted, memory.pointer_size()?))?;
            self.0.send(REFLECTED_NOTIFY, 0, memory.address as isize, progress)?;
        }
        if now()? == Some(wanted) {
            return Ok(());
        }
        Err(ErrorType::NotApplied
            .because(format!("The date picker did not keep {}.", text.trim()))
            .with_hint("It may allow only a range of dates."))
    }

    /// `NMDATETIMECHANGE`: the window, its id, the code, the flags and the time.
    fn notification(&self, time: DateTime, pointer_size: usize) -> Vec<u8> {
        let header = [self.0.raw().0 as u64, 0, u64::from(DTN_DATETIMECHANGE.cast_unsigned())];
        let header = header.into_iter().flat_map(|field| field.to_le_bytes().into_iter().take(pointer_size));
        header.chain((GDT_VALID as u32).to_le_bytes()).chain(system_time(time)).collect()
    }
}

fn with_parts(old: DateTime, text: &str) -> Result<DateTime> {
    let text = text.trim();
    let parsed = match (text.contains('-'), text.contains(':')) {
        (true, true) => text.parse().ok(),
        (true, false) => text.parse::<Date>().ok().map(|date| date.to_datetime(old.time())),
        (false, true) => text.parse::<Time>().ok().map(|time| old.date().to_datetime(time)),
        (false, false) => None,
    };
    // The control keeps no fraction of a second.
    parsed.and_then(|time: DateTime| time.with().subsec_nanosecond(0).build().ok()).ok_or_else(|| {
        ErrorType::InvalidParameter
            .because("A date picker takes a date, a time or both.")
            .with_hint("Write them like 2030-12-31, 14:30 or \"2030-12-31 14:30\".")
    })
}

fn system_time(time: DateTime) -> Vec<u8> {
    let weekday = time.weekday().to_sunday_zero_offset();
    let small = [time.month(), weekday, time.day(), time.hour(), time.minute(), time.second(), 0];
    [time.year()].into_iter().chain(small.map(i16::from)).flat_map(i16::to_le_bytes).collect()
}

fn from_system_time([year, month, _, day, hour, minute, second, _]: [i16; 8]) -> Option<DateTime> {
    DateTime::new(year, month as i8, day as i8, hour as i8, minute as i8, second as i8, 0).ok()
}

/// A page in another process. Windows does not copy what a common control's messages point to.
struct Memory {
    process: Owned<HANDLE>,
    address: *mut c_void,
}

impl Memory {
    const SIZE: usize = 64;

    fn in_process(pid: u32) -> Result<Self> {
        let access =
            PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE | PROCESS_QUERY_LIMITED_INFORMATION;
        // SAFETY: the handle is new, and the page is the other process's.
        unsafe {
            let process = Owned::new(OpenProcess(access, false, pid).map_err(|it| failure(DOING, it))?);
            let address =
                VirtualAllocEx(*process, None, Self::SIZE, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
            if address.is_null() {
                return Err(failure(DOING, windows::core::Error::from_thread()));
            }
            Ok(Self { process, address })
        }
    }

    fn pointer_size(&self) -> Result<usize> {
        let mut is_32_bit = BOOL::default();
        // SAFETY: the flag outlives the call.
        unsafe { IsWow64Process(*self.process, &mut is_32_bit) }.map_err(|it| failure(DOING, it))?;
        Ok(if is_32_bit.as_bool() { 4 } else { 8 })
    }

    fn read(&self) -> Result<[i16; 8]> {
        let mut words = [0; 8];
        // SAFETY: the buffer's size goes with it.
        unsafe { ReadProcessMemory(*self.process, self.address, words.as_mut_ptr().cast(), 16, None) }
            .map_err(|it| failure(DOING, it))?;
        Ok(words)
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the buffer's size goes with it.
        unsafe { WriteProcessMemory(*self.process, self.address, bytes.as_ptr().cast(), bytes.len(), None) }
            .map_err(|it| failure(DOING, it))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the page came from `VirtualAllocEx`.
        let _ = unsafe { VirtualFreeEx(*self.process, self.address, 0, MEM_RELEASE) };
    }
}
