//! Reading the registry.

use std::path::PathBuf;

use windows::Win32::System::Registry::{
    HKEY, HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW,
};
use windows::core::HSTRING;

/// The paths that App Paths gives for a program's name, the user's before the machine's. Browsers and Office are not
/// on PATH, and the Run dialog finds them there.
pub fn registered_programs(program: &str) -> Vec<PathBuf> {
    let suffix = if program.to_lowercase().ends_with(".exe") { "" } else { ".exe" };
    let key = format!(r"SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\{program}{suffix}");
    let in_hive = |hive| Some(registry_text(hive, &key, "")?.trim_matches('"').into());
    [HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE].into_iter().filter_map(in_hive).collect()
}

/// A text value, with environment variables expanded. An empty `name` is the key's default value.
pub fn registry_text(hive: HKEY, key: &str, name: &str) -> Option<String> {
    let mut text = [0u16; 1024];
    let mut size = size_of_val(&text) as u32;
    let (key, name) = (HSTRING::from(key), HSTRING::from(name));
    // SAFETY: the buffer is `text`, with its size in bytes.
    let status = unsafe {
        RegGetValueW(hive, &key, &name, RRF_RT_REG_SZ, None, Some(text.as_mut_ptr().cast()), Some(&mut size))
    };
    status.is_ok().then(|| String::from_utf16_lossy(text.split(|&unit| unit == 0).next().unwrap_or_default()))
}
