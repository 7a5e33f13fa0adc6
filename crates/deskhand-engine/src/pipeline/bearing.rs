//! Which way to scroll, and how far. The unit differs from one estimate to another: scrolling measures it.

use deskhand_backend::Direction;
use deskhand_base::{Rect, Role};
use deskhand_tree::cell::{Address, CellRange};
use deskhand_tree::{NodeId, Patterns, Presence, Tree};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bearing {
    pub direction: Direction,
    /// Towards the middle of the view.
    pub distance: f64,
}

impl Bearing {
    fn vertical(offset: f64) -> Self {
        Self { direction: if offset < 0.0 { Direction::Up } else { Direction::Down }, distance: offset.abs() }
    }

    fn horizontal(offset: f64) -> Self {
        Self {
            direction: if offset < 0.0 { Direction::Left } else { Direction::Right },
            distance: offset.abs(),
        }
    }

    /// Negative for up and left.
    pub fn signed(self) -> f64 {
        if matches!(self.direction, Direction::Up | Direction::Left) { -self.distance } else { self.distance }
    }

    pub fn is_vertical(self) -> bool {
        matches!(self.direction, Direction::Up | Direction::Down)
    }
}

/// The nearest ancestor that is on screen and leaves the element out of view. A page does not say what scrolls.
pub(super) fn scroller_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    scrollers_of(tree, id).next()
}

/// From the nearest outwards.
pub(super) fn scrollers_of(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    let place = tree.element(id).and_then(|element| element.bounds).filter(|bounds| !bounds.is_empty());
    let shown = tree.ancestors(id).filter_map(|(above, node)| Some((above, node, node.visible?)));
    let clips = move |area: Rect| place.is_some_and(|place| area.intersection(place).is_none());
    let found = shown.filter(move |(_, node, area)| {
        node.element.supports(Patterns::Scroll) || node.element.role.holds_items() || clips(*area)
    });
    found.map(|(above, ..)| above)
}

/// For an element that shows in part, without its middle, and would fit the view twice.
pub(super) fn towards_middle(tree: &Tree, scroller: NodeId, id: NodeId) -> Option<Direction> {
    let (node, view) = (tree.get(id)?, tree.get(scroller)?.visible?);
    let place =
        node.element.bounds.filter(|place| node.visible.is_some() && place.height <= view.height / 2)?;
    match place.center().y {
        middle if middle < view.y => Some(Direction::Up),
        middle if middle >= view.bottom() => Some(Direction::Down),
        _ => None,
    }
}

/// For an element that is in the tree.
pub(super) fn towards_element(tree: &Tree, scroller: NodeId, id: NodeId) -> Option<Bearing> {
    let element = tree.element(id)?;
    if let Some(bearing) =
        towards_name(tree, scroller, &element.name).filter(|_| Address::parse(&element.name).is_some())
    {
        return Some(bearing);
    }
    let view = tree.get(scroller)?.visible?;
    if let Some(place) =
        element.bounds.filter(|bounds| !bounds.is_empty() && bounds.intersection(view).is_none())
    {
        let (from, to) = (view.center(), place.center());
        return Some(match place.bottom() <= view.y || place.y >= view.bottom() {
            true => Bearing::vertical(f64::from(to.y) - f64::from(from.y)),
            false => Bearing::horizontal(f64::from(to.x) - f64::from(from.x)),
        });
    }
    // With no bounds, its place in the order of the leaves is all there is to go by.
    let leaves = tree.subtree(scroller).filter(|(leaf, node)| {
        *leaf == id || (node.children.is_empty() && node.element.role != Role::ScrollBar)
    });
    let leaves: Vec<_> = leaves
        .filter(|(_, node)| node.presence != Presence::Hidden && node.element.role != Role::HeaderItem)
        .collect();
    let shown: Vec<usize> =
        (0..leaves.len()).filter(|&index| leaves[index].1.presence == Presence::OnScreen).collect();
    let own = leaves.iter().position(|(leaf, _)| *leaf == id)?;
    Some(Bearing::vertical(own as f64 - *shown.get(shown.len() / 2)? as f64))
}

/// For a name that is not in the tree, by the numbers in the names that are: "Row 4321" lies far below "Row 12".
pub(super) fn towards_name(tree: &Tree, scroller: NodeId, name: &str) -> Option<Bearing> {
    let mut rows: Vec<_> = tree
        .subtree(scroller)
        .map(|(_, node)| node)
        .filter(|node| node.presence == Presence::OnScreen)
        .collect();
    // GTK 4 lists the rows that it has recycled in no order.
    rows.sort_by_key(|node| node.element.bounds.map(|bounds| bounds.y));
    let shown = || rows.iter().map(|node| node.element.name.as_str());
    let in_view = shown()
        .filter_map(Address::parse)
        .map(|cell| CellRange { first: cell, last: cell })
        .reduce(CellRange::union);
    if let Some((cell, CellRange { first, last })) = Address::parse(name).zip(in_view) {
        let from_middle =
            |place: u32, first: u32, last: u32| f64::from(place) - f64::from(first).midpoint(f64::from(last));
        return Some(
            match (first.row..=last.row).contains(&cell.row)
                && !(first.column..=last.column).contains(&cell.column)
            {
                true => Bearing::horizontal(from_middle(cell.column, first.column, last.column)),
                false => Bearing::vertical(from_middle(cell.row, first.row, last.row)),
            },
        );
    }
    let (prefix, wanted) = numbered(name)?;
    let numbers: Vec<f64> = shown()
        .filter_map(numbered)
        .filter(|(other, _)| other.eq_ignore_ascii_case(prefix))
        .map(|(_, number)| number)
        .collect();
    let (first, last) = (*numbers.first()?, *numbers.last()?);
    let sign = if first < last { 1.0 } else { -1.0 };
    let is_ordered = first != last && numbers.windows(2).all(|pair| (pair[1] - pair[0]) * sign >= 0.0);
    let is_outside = wanted < first.min(last) || wanted > first.max(last);
    (is_ordered && is_outside).then(|| Bearing::vertical((wanted - numbers[numbers.len() / 2]) * sign))
}

/// What comes before the first number, and that number, which may have commas between its thousands.
fn numbered(name: &str) -> Option<(&str, f64)> {
    let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let digits: String =
        rest.chars().take_while(|c| c.is_ascii_digit() || *c == ',').filter(char::is_ascii_digit).collect();
    Some((prefix, digits.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use deskhand_tree::{Element, TreeBuilder};

    use super::*;

    fn bearing(shown: &[&str], wanted: &str) -> Option<(Direction, f64)> {
        let mut builder = TreeBuilder::default();
        let list = builder.add(None, Element::new(Role::List, ""));
        for name in shown {
            builder.add(Some(list), Element::new(Role::ListItem, *name));
        }
        towards_name(&builder.finish(), list, wanted).map(|bearing| (bearing.direction, bearing.distance))
    }

    #[test]
    fn numbers_in_names_give_the_way_and_the_distance() {
        assert_eq!(bearing(&["Row 1", "Row 2", "Row 3"], "Row 4,321"), Some((Direction::Down, 4319.0)));
        assert_eq!(bearing(&["#90", "#80", "#70"], "#100"), Some((Direction::Up, 20.0)));
        assert_eq!(bearing(&["A1", "B1", "A2", "B2"], "AA2"), Some((Direction::Right, 25.5)));
    }

    #[test]
    fn numbers_in_no_order_give_nothing() {
        assert_eq!(bearing(&["Row 7", "Row 2", "Row 9"], "Row 50"), None);
        assert_eq!(bearing(&["Ann", "Bob"], "Zoe"), None);
    }
}
