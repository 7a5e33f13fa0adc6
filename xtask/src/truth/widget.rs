//! What a gallery is told to build, and what it dumps. The galleries read and write these as JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Entry,
    Password,
    Lines,
    Rich,
    Spinner,
    Slider,
    CheckBox,
    Switch,
    Toggle,
    Button,
    Radios,
    Combo,
    EditableCombo,
    List,
    /// A list in which several options can be selected.
    MultiList,
    /// It notes each press and release of a button, with its place and the modifier keys.
    Canvas,
    /// A button with a context menu, whose options are as those of `Menu`.
    ContextMenu,
    /// Options are `Parent` or `Parent/Child`.
    Tree,
    /// Options are the columns, of which the last is hidden.
    Table,
    /// Options are paths such as `Actions > Count`. An item named `Locked` is disabled.
    Menu,
    #[default]
    Group,
    /// Its children start out of view.
    Scroller,
    /// Its children are on the last page.
    Tabs,
    Expander,
    /// A button that shows its children in a pop-up.
    Popup,
    /// A button that shows its children in a modal dialog.
    Dialog,
    /// The button that closes the pop-up or dialog that it is in.
    Close,
}

impl Kind {
    pub fn is_layer(self) -> bool {
        matches!(self, Self::Popup | Self::Dialog)
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Widget {
    /// Its key in a dump. It differs from the name only for a twin.
    pub id: String,
    pub name: String,
    pub kind: Kind,
    /// How it starts.
    pub state: State,
    pub options: Vec<String>,
    pub children: Vec<Widget>,
    pub disabled: bool,
    pub hidden: bool,
    pub read_only: bool,
    pub max_length: Option<usize>,
    pub digits_only: bool,
    /// It turns a to z into capitals.
    pub upper_case: bool,
    pub minimum: f64,
    pub maximum: f64,
    pub decimals: usize,
    /// Clicks lead from off to mixed to on.
    pub three_states: bool,
    /// How long its handler blocks at each change.
    pub block_ms: u32,
    /// How long after a click its state follows.
    pub late_ms: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tick {
    #[default]
    Off,
    Mixed,
    On,
}

/// A widget dumps the fields that it has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct State {
    pub text: String,
    /// For each character of a rich text, `b` if it is bold and else `.`. The oracle writes `?` for either.
    pub bold: String,
    /// The committed value.
    pub number: f64,
    pub tick: Tick,
    pub clicks: u32,
    /// Several are joined with `, `, in the list's order.
    pub selected: Option<String>,
    pub open: bool,
    /// A tree's open rows, sorted.
    pub expanded: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The menu items that were chosen, in order.
    pub chosen: Vec<String>,
    /// A canvas's events, such as `down 1 10,20 Ctrl`. Buttons are numbered as in X11.
    pub events: Vec<String>,
    /// Its list, menu or cell editor is open, or it shows a number that is not committed.
    pub unfinished: bool,
}

impl State {
    /// Whether `actual` is this state, where `?` in `bold` stands for either weight.
    pub fn allows(&self, actual: &Self) -> bool {
        self.differences(actual).is_empty()
    }

    /// Each field of `actual` that is not as here: its name, this value and the actual one.
    pub fn differences(&self, actual: &Self) -> Vec<(String, Value, Value)> {
        let weights = self.bold.chars().zip(actual.bold.chars().chain(std::iter::repeat('?')));
        let bold = weights.map(|(wanted, found)| if wanted == '?' { found } else { wanted }).collect();
        let (wanted, found) = (json!(Self { bold, ..self.clone() }), json!(actual));
        let fields = wanted.as_object().into_iter().flatten().filter(|(name, value)| found[name] != **value);
        fields.map(|(name, value)| (name.clone(), value.clone(), found[name].clone())).collect()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Dump {
    pub states: BTreeMap<String, State>,
    /// The id of the widget that has the keyboard focus.
    pub focus: Option<String>,
    /// That widget's selection or caret, in characters.
    pub selection: Option<(usize, usize)>,
    /// By id, the selection of each field that gets the focus back when its window becomes active.
    #[serde(default)]
    pub dormant: BTreeMap<String, (usize, usize)>,
}

/// A widget, and those that it is in, outermost first.
#[derive(Clone)]
pub struct Placed<'a> {
    pub widget: &'a Widget,
    pub ancestors: Vec<&'a Widget>,
}

/// Every widget of a window that commands can name.
pub fn flatten(columns: &[Widget]) -> Vec<Placed<'_>> {
    fn add<'a>(widgets: &'a [Widget], ancestors: &[&'a Widget], all: &mut Vec<Placed<'a>>) {
        for widget in widgets {
            if !matches!(widget.kind, Kind::Group | Kind::Scroller) {
                all.push(Placed { widget, ancestors: ancestors.to_vec() });
            }
            add(&widget.children, &[ancestors, &[widget]].concat(), all);
        }
    }
    let mut all = Vec::new();
    add(columns, &[], &mut all);
    all
}
