//! The controls that garble keys which come too fast.

use std::time::Duration;

/// Window classes, and the pause that each needs after a key.
const SLOW_CONTROLS: [(&str, Duration); 1] = [
    // The Direct2D rich edit control, as in Windows 11's Notepad, turns queued characters into the last one sent.
    // RustDesk's pull request 15243 measured wrong text with 15 ms between characters, and right text with 20 ms.
    ("RichEditD2DPT", Duration::from_millis(25)),
];

pub fn interval(class: &str) -> Option<Duration> {
    SLOW_CONTROLS.iter().find(|(slow, _)| slow.eq_ignore_ascii_case(class)).map(|&(_, interval)| interval)
}
