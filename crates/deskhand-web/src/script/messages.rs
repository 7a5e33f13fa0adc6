//! The messages that the page's scripts send, and their conversion to elements.

use deskhand_base::{Point, Rect, Role};
use deskhand_tree::{Element, NodeId, Patterns, Range, States};
use serde::{Deserialize, Serialize};

/// Left, top, right and bottom. Fractions are kept so that slow movement is detected.
pub type Edges = [f64; 4];

/// The number that the page's script gives to the document itself.
pub const DOCUMENT: u32 = 1;

/// `owner` is the number of a tab, a dialog or a document.
pub fn node_id(owner: u64, local: u32) -> NodeId {
    NodeId(owner << 32 | u64::from(local))
}

pub fn owner_and_local(id: NodeId) -> (u64, u32) {
    (id.0 >> 32, id.0 as u32)
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    /// Differs from one document to the next.
    pub token: String,
    pub title: String,
    pub url: String,
    pub is_loaded: bool,
    /// The document is the browser's error page.
    pub is_error: bool,
    /// Milliseconds since the page began to navigate away, in cases that the browser does not report.
    pub leaving_for: Option<u64>,
    pub size: (i32, i32),
    /// The size of the whole document, and how far it is scrolled.
    pub extent: (i32, i32),
    pub scroll: (i32, i32),
    /// How often the history has led to another entry of this document, or back to it.
    pub traversals: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    pub about: About,
    pub version: String,
    /// `rows` holds every row, not only the changed ones.
    pub is_whole: bool,
    /// An animation has started but has not moved anything yet.
    pub is_starting: bool,
    pub rows: Vec<Row>,
    pub gone: Vec<u32>,
    pub frames: Vec<Embedded>,
}

#[derive(Deserialize)]
pub struct Embedded {
    pub id: u32,
    pub placement: Placement,
    /// The address that the frame should load, or empty.
    pub awaited: String,
}

/// Where a frame lies in its tab.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    x: f64,
    y: f64,
    /// `a`, `b`, `c` and `d` of the CSS matrix that turns and stretches the frame.
    matrix: [f64; 4],
    clip: Option<Edges>,
    pub has_focus: bool,
}

impl Placement {
    pub const OF_TAB: Self =
        Self { x: 0.0, y: 0.0, matrix: [1.0, 0.0, 0.0, 1.0], clip: None, has_focus: true };

    /// Converts a point from the tab's coordinates to the frame's.
    pub fn inward(&self, point: Point) -> (f64, f64) {
        let ([a, b, c, d], x, y) = (self.matrix, f64::from(point.x) - self.x, f64::from(point.y) - self.y);
        let determinant = a * d - b * c;
        ((d * x - c * y) / determinant, (a * y - b * x) / determinant)
    }

    pub fn is_transformed(&self) -> bool {
        self.matrix.iter().zip(Self::OF_TAB.matrix).any(|(own, plain)| (own - plain).abs() > 0.01)
    }

    pub fn shows(&self, point: Point) -> bool {
        let (x, y) = (f64::from(point.x), f64::from(point.y));
        self.clip
            .is_none_or(|[left, top, right, bottom]| (left..right).contains(&x) && (top..bottom).contains(&y))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Row {
    pub id: u32,
    pub children: Vec<u32>,
    pub bounds: Option<Edges>,
    /// The element draws only the rows or lines in view.
    pub is_virtual: bool,
    /// The element takes the keys of a code editor.
    pub is_editor: bool,
    role: Role,
    name: String,
    states: Vec<String>,
    patterns: Vec<String>,
    automation_id: String,
    value: Option<String>,
    label: String,
    clip: Option<Edges>,
    range: Option<[f64; 3]>,
}

pub fn rect(edges: Edges) -> Rect {
    let [left, top, right, bottom] = edges.map(|edge| edge.round().clamp(-1e9, 1e9) as i32);
    Rect::from_edges(left, top, right.max(left), bottom.max(top))
}

impl From<Row> for Element {
    fn from(row: Row) -> Self {
        Self {
            role: row.role,
            name: row.name,
            states: row.states.iter().filter_map(|name| States::from_name(name)).collect(),
            patterns: row.patterns.iter().filter_map(|name| Patterns::from_name(name)).collect(),
            automation_id: row.automation_id,
            value: row.value,
            label: row.label,
            bounds: row.bounds.map(rect),
            clip: row.clip.map(rect),
            range: row.range.map(|[minimum, maximum, current]| Range { minimum, maximum, current }),
            ..Self::default()
        }
    }
}
