//! Elements and windows as results and messages give them.

use deskhand_model::backend::{Monitor, Process, Window};
use deskhand_model::selector::{self, ElementId};
use deskhand_model::text::excerpt;
use deskhand_model::{Element, NodeId, Rect, Result, States};

use super::{Driver, Job};
use crate::live::LiveTree;
use crate::{ElementInfo, WindowInfo};

/// Such as `Button "Save"`.
pub(crate) fn describe(element: &Element) -> String {
    let words =
        [&element.name, &element.label, &element.automation_id].into_iter().find(|words| !words.is_empty());
    match words {
        Some(words) => format!("{} {}", element.role, excerpt(words, 60)),
        None => format!("an unnamed {}", element.role),
    }
}

pub(crate) fn describe_window(window: &Window) -> String {
    match window.title.is_empty() {
        true => format!("a window of pid {}", window.pid),
        false => format!("the window {}", excerpt(&window.title, 60)),
    }
}

impl Driver<'_> {
    pub fn infos(&self, live: &LiveTree, ids: &[NodeId]) -> Result<Vec<ElementInfo>> {
        let tree = live.tree();
        let monitors = self.backend.windows().monitors()?;
        let numbers: Vec<u64> = self.with_refs(tree, |refs| ids.iter().map(|&id| refs(id)).collect());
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
                value: element.value.clone(),
                states: state_names(node.states()),
                supported_patterns: element.patterns.names(),
                ..ElementInfo::placed(element.bounds, &monitors)
            })
        };
        Ok(ids.iter().zip(numbers).zip(selector::unique_many(tree, ids)).filter_map(info).collect())
    }

    /// Makes it the result's `element`.
    pub fn report_element(&self, live: &LiveTree, id: NodeId) -> Result<()> {
        let info = self.infos(live, &[id])?.pop();
        self.report(|outcome| outcome.element = info);
        Ok(())
    }
}

impl Job<'_> {
    /// A window that is in the way, named only if the allowlist lets it be read.
    pub fn describe_cover(&self, window: Option<&Window>) -> String {
        window
            .filter(|window| self.may_read(window))
            .map_or_else(|| "another window".to_owned(), describe_window)
    }

    pub fn window_info(&self, window: Window, process: &Process) -> WindowInfo {
        let focused =
            self.backend.windows().focused().ok().flatten().is_some_and(|focused| focused.id == window.id);
        WindowInfo { window, process_name: process.name.clone(), focused }
    }
}

impl ElementInfo {
    /// Takes in what was read back after an action.
    pub(super) fn update(&mut self, now: &Element) {
        (self.name, self.value) = (now.name.clone(), now.value.clone());
        self.states = state_names(now.states);
    }

    /// Only its place, on the monitor that shows most of it.
    pub(crate) fn placed(bounds: Option<Rect>, monitors: &[Monitor]) -> Self {
        let shown_on = |index: &usize| bounds?.intersection(monitors[*index].bounds).map(Rect::area);
        let monitor_index =
            (0..monitors.len()).filter(|index| shown_on(index).is_some()).max_by_key(shown_on);
        let origin = monitor_index.map(|index| monitors[index].bounds);
        let relative = bounds.zip(origin).map(|(bounds, origin)| bounds.moved_by(-origin.x, -origin.y));
        Self { bounding_rect: bounds, monitor_relative_rect: relative, monitor_index, ..Self::default() }
    }
}

fn state_names(states: States) -> Vec<String> {
    let enabled = (!states.contains(States::DISABLED)).then(|| "enabled".to_owned());
    enabled.into_iter().chain(states.names()).collect()
}
