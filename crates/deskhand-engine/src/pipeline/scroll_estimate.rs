//! Estimates which way to scroll, and how far. The unit varies with the method, so the caller calibrates it.

use deskhand_backend::Direction;
use deskhand_base::{Rect, Role};
use deskhand_tree::cell::{Address, CellRange};
use deskhand_tree::{NodeId, Patterns, Presence, Tree};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub direction: Direction,
    /// Towards the middle of the view.
    pub distance: f64,
}

impl Estimate {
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

/// The visible ancestors that scroll, nearest first. A web page does not say what scrolls, so an ancestor that clips
/// the element counts too.
pub fn scrollers_of(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    let place = tree.element(id).and_then(|element| element.bounds).filter(|bounds| !bounds.is_empty());
    let shown = tree.ancestors(id).filter_map(|(above, node)| Some((above, node, node.visible?)));
    let clips = move |area: Rect| place.is_some_and(|place| area.intersection(place).is_none());
    let found = shown.filter(move |(_, node, area)| {
        // Every panel of Windows Forms that scrolls says so, and only it takes the request.
        let may_scroll = clips(*area) && node.element.framework != "WinForm";
        node.element.supports(Patterns::Scroll) || node.element.role.holds_items() || may_scroll
    });
    found.map(|(above, ..)| above)
}

/// The direction to an element whose middle is clipped, if the element is at most half as high as the view.
pub fn towards_middle(tree: &Tree, scroller: NodeId, id: NodeId) -> Option<Direction> {
    let (node, view) = (tree.get(id)?, tree.get(scroller)?.visible?);
    let place =
        node.element.bounds.filter(|place| node.visible.is_some() && place.height <= view.height / 2)?;
    match place.center().y {
        middle if middle < view.y => Some(Direction::Up),
        middle if middle >= view.bottom() => Some(Direction::Down),
        _ => None,
    }
}

/// The direction to the clipped part of an element, if the element is at most half as high as the view.
pub fn towards_whole(tree: &Tree, scroller: NodeId, id: NodeId) -> Option<Direction> {
    let view = tree.get(scroller)?.visible?;
    match tree.element(id)?.bounds.filter(|place| place.height <= view.height / 2)? {
        place if place.y < view.y => Some(Direction::Up),
        place if place.bottom() > view.bottom() => Some(Direction::Down),
        _ => None,
    }
}

/// For an element that is in the tree.
pub fn towards_element(tree: &Tree, scroller: NodeId, id: NodeId) -> Option<Estimate> {
    let element = tree.element(id)?;
    if Address::parse(&element.name).is_some()
        && let Some(estimate) = towards_name(tree, scroller, &element.name)
    {
        return Some(estimate);
    }
    let view = tree.get(scroller)?.visible?;
    if let Some(place) =
        element.bounds.filter(|bounds| !bounds.is_empty() && bounds.intersection(view).is_none())
    {
        let (from, to) = (view.center(), place.center());
        return Some(match place.bottom() <= view.y || place.y >= view.bottom() {
            true => Estimate::vertical(f64::from(to.y) - f64::from(from.y)),
            false => Estimate::horizontal(f64::from(to.x) - f64::from(from.x)),
        });
    }
    // An element with no bounds is placed by its position among the leaves.
    let leaves = tree.subtree(scroller).filter(|(leaf, node)| {
        *leaf == id || (node.children.is_empty() && node.element.role != Role::ScrollBar)
    });
    let leaves: Vec<_> = leaves
        .filter(|(_, node)| node.presence != Presence::Hidden && node.element.role != Role::HeaderItem)
        .collect();
    let shown: Vec<usize> =
        (0..leaves.len()).filter(|&index| leaves[index].1.presence == Presence::OnScreen).collect();
    let own = leaves.iter().position(|(leaf, _)| *leaf == id)?;
    Some(Estimate::vertical(own as f64 - *shown.get(shown.len() / 2)? as f64))
}

/// For a name that is not in the tree, by the numbers in the names that are: "Row 4321" lies far below "Row 12".
pub fn towards_name(tree: &Tree, scroller: NodeId, name: &str) -> Option<Estimate> {
    let nodes = tree.subtree(scroller).map(|(_, node)| node);
    let mut rows: Vec<_> = nodes.filter(|node| node.presence == Presence::OnScreen).collect();
    // GTK 4 lists the rows that it has recycled in no order.
    rows.sort_by_key(|node| node.element.bounds.map(|bounds| bounds.y));
    let shown = || rows.iter().map(|node| node.element.name.as_str());
    if let Some((cell, CellRange { first, last })) = Address::parse(name).zip(range_of_names(shown())) {
        let from_middle =
            |place: u32, first: u32, last: u32| f64::from(place) - f64::from(first).midpoint(f64::from(last));
        let is_row_shown = (first.row..=last.row).contains(&cell.row);
        return Some(match is_row_shown && !(first.column..=last.column).contains(&cell.column) {
            true => Estimate::horizontal(from_middle(cell.column, first.column, last.column)),
            false => Estimate::vertical(from_middle(cell.row, first.row, last.row)),
        });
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
    (is_ordered && is_outside).then(|| Estimate::vertical((wanted - numbers[numbers.len() / 2]) * sign))
}

/// The smallest range that holds those of `names` that are cell addresses.
pub fn range_of_names<'n>(names: impl Iterator<Item = &'n str>) -> Option<CellRange> {
    names
        .filter_map(Address::parse)
        .map(|cell| CellRange { first: cell, last: cell })
        .reduce(CellRange::union)
}

/// The text before the first number, and that number, which may have thousands separators.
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

    fn estimate(shown: &[&str], wanted: &str) -> Option<(Direction, f64)> {
        let mut builder = TreeBuilder::default();
        let list = builder.add(None, Element::new(Role::List, ""));
        for name in shown {
            builder.add(Some(list), Element::new(Role::ListItem, *name));
        }
        towards_name(&builder.finish(), list, wanted).map(|estimate| (estimate.direction, estimate.distance))
    }

    #[test]
    fn numbers_in_names_give_the_way_and_the_distance() {
        assert_eq!(estimate(&["Row 1", "Row 2", "Row 3"], "Row 4,321"), Some((Direction::Down, 4319.0)));
        assert_eq!(estimate(&["#90", "#80", "#70"], "#100"), Some((Direction::Up, 20.0)));
        assert_eq!(estimate(&["A1", "B1", "A2", "B2"], "AA2"), Some((Direction::Right, 25.5)));
    }

    #[test]
    fn numbers_in_no_order_give_nothing() {
        assert_eq!(estimate(&["Row 7", "Row 2", "Row 9"], "Row 50"), None);
        assert_eq!(estimate(&["Ann", "Bob"], "Zoe"), None);
    }
}
