//! Starting a Store application by its application user model id.

use deskhand_backend::Launched;
use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};
use windows::Win32::System::Com::*;
use windows::Win32::UI::Shell::{AO_NOERRORUI, ApplicationActivationManager, IApplicationActivationManager};
use windows::core::HSTRING;

use super::failure;
use super::processes::Watch;
use crate::logic::command_line;

pub fn activate(id: &str, args: &[String]) -> Result<Box<dyn Launched>> {
    let (name, arguments) = (HSTRING::from(id), HSTRING::from(command_line::arguments(args)?));
    // The calling thread may belong to a host program that has chosen another apartment.
    let activation = std::thread::Builder::new().spawn(move || {
        // SAFETY: takes no pointer. The manager is dropped before the apartment is left.
        unsafe {
            CoInitializeEx(None, COINIT_MULTITHREADED).ok()?;
            let pid = ask_manager(&name, &arguments);
            CoUninitialize();
            pid
        }
    });
    let activation = activation.map_err(|cause| failure("start a thread", cause))?.join();
    let pid = activation.map_err(|_| failure("start the application", "its thread has ended."))?.map_err(|cause| {
        ErrorType::InvalidParameter
            .because(format!("Could not start the Store application {}: {cause}", quote(id)))
            .with_hint("`Get-StartApps` in PowerShell lists the ids. Some do not start from an elevated terminal.")
    })?;
    Ok(Watch::open(pid).map_or(Box::new(HandedOver(pid)), |watch| Box::new(watch)))
}

fn ask_manager(id: &HSTRING, arguments: &HSTRING) -> windows::core::Result<u32> {
    // SAFETY: both strings outlive the call.
    unsafe {
        // Out of process, because the application may read its arguments after deskhand has ended.
        let manager: IApplicationActivationManager =
            CoCreateInstance(&ApplicationActivationManager, None, CLSCTX_LOCAL_SERVER)?;
        // Where this is refused, the window opens behind the others.
        let _ = CoAllowSetForegroundWindow(&manager, None);
        manager.ActivateApplication(id, arguments, AO_NOERRORUI)
    }
}

/// A process that was activated, and had ended before it could be watched.
struct HandedOver(u32);

impl Launched for HandedOver {
    fn pid(&self) -> u32 {
        self.0
    }

    fn exit_status(&mut self) -> Option<i32> {
        Some(0)
    }

    fn error_output(&self) -> String {
        String::new()
    }
}
