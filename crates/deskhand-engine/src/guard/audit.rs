//! The audit log: one line for each thing that a guard did.

use std::io::Write;

use deskhand_model::{ErrorType, Result};

use crate::Home;
use crate::files::private_options;
use crate::timeline::{self, Entry, Kind};

pub(crate) const KILL_SWITCH: &str = "KillSwitch";
pub(crate) const ALLOWLIST: &str = "ProcessAllowlist";
pub(crate) const ORIGINS: &str = "AllowedOrigins";
pub(crate) const TARGET_LOCK: &str = "TargetLock";
pub const VISION: &str = "VisionFallback";
pub(crate) const RECORDING: &str = "Recording";
pub(crate) const FOCUS: &str = "FocusLost";

const MESSAGE_CHARS: usize = 2_000;

/// `message` may hold screen text. Mask secrets in it first.
pub fn record(home: &Home, category: &str, message: &str) -> Result<()> {
    let entry = Entry::new(Kind::Guard, "audited", format!("{category}: {}", one_line(message)));
    timeline::record(home, Entry { detail: serde_json::json!({ "category": category }), ..entry });
    let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S%.3f");
    let line = format!("[{time}] AUDIT [{}] {}\n", one_line(category), one_line(message));
    Home::create_private(&home.logs())?;
    let path = home.logs().join("audit_log.txt");
    // One appending write, so that the lines of several processes never mix.
    let written =
        private_options().append(true).open(&path).and_then(|mut file| file.write_all(line.as_bytes()));
    written.map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot write the audit log {}: {error}.", path.display()))
            .with_hint(Home::UNWRITABLE)
    })
}

/// Escapes whatever could end a line, steer a terminal or turn the text around.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars().take(MESSAGE_CHARS) {
        if deskhand_model::text::is_unsafe(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screen_text_cannot_forge_a_line() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        record(&home, ALLOWLIST, "a\r\n[2030-01-01 00:00:00.000] AUDIT [KillSwitch] Reset\u{2028}\x1b[2K")
            .unwrap();
        record(&home, TARGET_LOCK, "second").unwrap();
        let log = std::fs::read_to_string(home.logs().join("audit_log.txt")).unwrap();
        let lines: Vec<_> =
            log.lines().map(|line| line.split_at("[2030-01-01 00:00:00.000]".len()).1).collect();
        let escaped = r" AUDIT [ProcessAllowlist] a\r\n[2030-01-01 00:00:00.000] AUDIT [KillSwitch] Reset\u{2028}\u{1b}[2K";
        assert_eq!(lines, [escaped, " AUDIT [TargetLock] second"]);
    }
}
