//! A window as its last dump shows it, and what a person could reach in it.

use super::widget::{Dump, Kind, Placed, State, Widget};

pub struct Scene<'a> {
    pub widgets: Vec<Placed<'a>>,
    /// It has a state for each of the widgets.
    pub dump: Dump,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Free,
    Hidden,
    Twinned,
    Disabled,
    BehindDialog,
    BehindPopup,
}

impl<'a> Scene<'a> {
    pub fn state(&self, widget: &Widget) -> &State {
        &self.dump.states[&widget.id]
    }

    pub fn has_focus(&self, widget: &Widget) -> bool {
        self.dump.focus.as_ref() == Some(&widget.id)
    }

    /// The selection or caret of a field that has the focus of its window.
    pub fn caret(&self, field: &Widget) -> Option<(usize, usize)> {
        let active = self.dump.selection.filter(|_| self.has_focus(field));
        active.or(self.dump.dormant.get(&field.id).copied())
    }

    pub fn open_layer(&self) -> Option<&'a Widget> {
        let mut widgets = self.widgets.iter().map(|placed| placed.widget);
        widgets.find(|widget| widget.kind.is_layer() && self.state(widget).open)
    }

    pub fn access(&self, placed: &Placed) -> Access {
        let hides = |container: &&Widget| match container.kind {
            Kind::Tabs => self.state(container).selected.as_ref() != container.options.last(),
            Kind::Expander | Kind::Popup | Kind::Dialog => !self.state(container).open,
            _ => container.hidden,
        };
        let is_twin =
            |other: &Placed| other.widget.name == placed.widget.name && other.widget.id != placed.widget.id;
        let cover =
            self.open_layer().filter(|layer| placed.ancestors.iter().all(|above| above.id != layer.id));
        match cover {
            _ if placed.ancestors.iter().any(hides) => Access::Hidden,
            _ if self.widgets.iter().any(is_twin) => Access::Twinned,
            _ if placed.ancestors.iter().any(|above| above.disabled) => Access::Disabled,
            Some(layer) if layer.kind == Kind::Dialog => Access::BehindDialog,
            Some(_) => Access::BehindPopup,
            None => Access::Free,
        }
    }

    /// Whether the widget shows this option, row or cell, or would after scrolling.
    pub fn has_item(&self, widget: &Widget, item: &str) -> bool {
        let state = self.state(widget);
        match widget.kind {
            Kind::Tree => widget.options.iter().any(|path| match path.split_once('/') {
                Some((parent, child)) => child == item && state.expanded.iter().any(|open| open == parent),
                None => path == item,
            }),
            Kind::Table => shown_rows(state).iter().flatten().any(|cell| cell == item),
            _ => widget.options.iter().any(|option| option == item),
        }
    }
}

/// A table's rows without the hidden column.
pub fn shown_rows(state: &State) -> Vec<Vec<String>> {
    state.rows.iter().map(|row| row[..row.len().saturating_sub(1)].to_vec()).collect()
}
