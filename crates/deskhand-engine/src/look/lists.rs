//! `windows` and `processes`.

use deskhand_backend::WindowKind;
use deskhand_protocol::{results, verbs};

use crate::pipeline::{Attempt, Job, Run};

impl Run for verbs::Windows {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Windows> {
        job.read_titles()?;
        let mut windows = job.allowed_windows()?;
        windows.retain(|(window, _)| !matches!(window.kind, WindowKind::ToolTip | WindowKind::Shell));
        if let Some(target) = job.target(&[])? {
            windows.retain(|(window, process)| job.is_target(&target, window, process));
        }
        let windows =
            windows.into_iter().map(|(window, process)| job.window_info(window, &process)).collect();
        Ok(results::Windows { windows })
    }
}

impl Run for verbs::Processes {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Processes> {
        let mut processes = job.backend.processes().list()?;
        processes.retain(|process| job.config.allows(process));
        let wanted = self.text.as_deref().unwrap_or_default().to_lowercase();
        processes.retain(|process| process.name.to_lowercase().contains(&wanted));
        Ok(results::Processes { processes })
    }
}
