//! Describes elements and windows for results and messages.

use deskhand_backend::{Monitor, Process, Window};
use deskhand_base::text::excerpt;
use deskhand_base::{Rect, Result};
use deskhand_protocol::{ElementInfo, WindowInfo};
use deskhand_tree::selector::{self, ElementId};
use deskhand_tree::{Element, NodeId, States};

use super::{Driver, Job};
use crate::live::LiveTree;

/// Such as `Button "Save"`.
pub fn describe(element: &Element) -> String {
    let words =
        [&element.name, &element.label, &element.automation_id].into_iter().find(|words| !words.is_empty());
    match words {
        Some(words) => format!("{} {}", element.role, excerpt(words, 60)),
        None => format!("an unnamed {}", element.role),
    }
}

pub fn describe_window(window: &Window) -> String {
    match window.title.is_empty() {
        true => format!("a window of pid {}", window.pid),
        false => format!("the window {}", excerpt(&window.title, 60)),
    }
}

pub fn element_infos(driver: &Driver<'_>, live: &LiveTree, ids: &[NodeId]) -> Result<Vec<ElementInfo>> {
    let tree = live.tree();
    let monitors = driver.job.backend.windows().monitors()?;
    let numbers: Vec<u64> = driver.with_refs(tree, |refs| ids.iter().map(|&id| refs(id)).collect());
    let info = |((&id, number), selector): ((&NodeId, u64), String)| {
        let node = tree.get(id)?;
        let element = &node.element;
        Some(ElementInfo {
            reference: format!("e{number}"),
            selector,
            element_id: ElementId::of(tree, id).to_string(),
            runtime_id: live.source().runtime_id(id),
            control_type: element.role,
            name: element.name.clone(),
            automation_id: element.automation_id.clone(),
            class_name: element.class_name.clone(),
            framework: element.framework.clone(),
            value: element.value.clone(),
            states: state_names(node.states()),
            supported_patterns: element.patterns.names(),
            ..info_at(element.bounds, &monitors)
        })
    };
    Ok(ids.iter().zip(numbers).zip(selector::unique_many(tree, ids)).filter_map(info).collect())
}

/// Reports the element as the result's `element`.
pub fn report_element(driver: &Driver<'_>, live: &LiveTree, id: NodeId) -> Result<()> {
    let info = element_infos(driver, live, &[id])?.pop();
    driver.job.report(|outcome| outcome.element = info);
    Ok(())
}

impl Job<'_> {
    /// Describes a covering window. Its title is left out unless the allowlist permits it.
    pub fn describe_cover(&self, window: Option<&Window>) -> String {
        let readable = window.filter(|window| self.may_read(window));
        readable.map_or_else(|| "another window".to_owned(), describe_window)
    }

    pub fn window_info(&self, window: Window, process: &Process) -> WindowInfo {
        let focused =
            self.backend.windows().focused().ok().flatten().is_some_and(|focused| focused.id == window.id);
        WindowInfo { window, process_name: process.name.clone(), focused }
    }

    pub fn report_window(&self, window: Window, process: &Process) {
        let info = self.window_info(window, process);
        self.report(|outcome| outcome.window = Some(info));
    }
}

/// Updates `info` with the element as it was read back after an action.
pub fn update_info(info: &mut ElementInfo, now: &Element) {
    (info.name, info.value) = (now.name.clone(), now.value.clone());
    info.states = state_names(now.states);
}

/// An `ElementInfo` with only the position, relative to the monitor that shows most of `bounds`.
pub fn info_at(bounds: Option<Rect>, monitors: &[Monitor]) -> ElementInfo {
    let shown_on = |index: &usize| bounds?.intersection(monitors[*index].bounds).map(Rect::area);
    let monitor_index = (0..monitors.len()).filter(|index| shown_on(index).is_some()).max_by_key(shown_on);
    let origin = monitor_index.map(|index| monitors[index].bounds);
    let monitor_relative_rect = bounds.zip(origin).map(|(it, origin)| it.moved_by(-origin.x, -origin.y));
    ElementInfo { bounding_rect: bounds, monitor_relative_rect, monitor_index, ..ElementInfo::default() }
}

fn state_names(states: States) -> Vec<String> {
    let enabled = (!states.contains(States::DISABLED)).then(|| "enabled".to_owned());
    enabled.into_iter().chain(states.names()).collect()
}
