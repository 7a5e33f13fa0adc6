//! Where to click an element so that it gets the click itself, and not an item or a control inside it.

use deskhand_base::text::{is_blank, same_name};
use deskhand_base::{Point, Rect, Role};
use deskhand_tree::{Element, Node, NodeId, Patterns, Presence, Tree};

use super::points_in;

/// Each point costs a hit test.
const MOST_POINTS: usize = 10;
/// Toolkits round bounds and pad a control's hit area, so a point stays this far from inner controls.
const CLEARANCE: i32 = 2;

/// The points of `visible` to try, best first. Empty if inner items and controls cover all of it.
pub fn click_points(tree: &Tree, id: NodeId, visible: Rect) -> Vec<Point> {
    let parts = inner_targets(tree, id);
    let taken: Vec<Rect> = parts.iter().filter_map(|part| tree.get(*part)?.visible).collect();
    let is_tree_item = tree.element(id).is_some_and(|element| element.role == Role::TreeItem);
    if !is_tree_item && taken.iter().all(|part| part.intersection(visible).is_none()) {
        return points_in(visible).collect();
    }
    let Some(area) = own_row(tree, id, visible) else { return Vec::new() };
    // A tree item may be far wider than its caption, and react only there.
    let captions = tree.subtree(id).skip(1).filter(|(inner, node)| {
        node.element.role == Role::Text
            && !is_blank(node.element.text())
            && !tree.lineage(*inner).any(|(above, _)| parts.contains(&above))
    });
    let captions = captions.filter_map(|(_, node)| Some(node.visible?.intersection(area)?.center()));
    let is_free = |point: &Point| {
        let around = Rect::new(point.x, point.y, 2 * CLEARANCE + 1, 2 * CLEARANCE + 1);
        taken.iter().all(|part| part.intersection(around.moved_by(-CLEARANCE, -CLEARANCE)).is_none())
    };
    let points = captions.take(2).chain(points_in(area)).chain(beside(area, &taken));
    points.filter(is_free).take(MOST_POINTS).collect()
}

/// The part of `visible` above the items nested in an item. The indent beside them is blank space.
pub fn own_row(tree: &Tree, id: NodeId, visible: Rect) -> Option<Rect> {
    let Some(own) = tree.element(id).filter(|own| own.role.is_item()) else { return Some(visible) };
    let nested = tree.subtree(id).skip(1).filter(|(_, node)| is_nested_item(own, &node.element));
    let tops = nested.filter_map(|(_, node)| node.visible.and(node.element.bounds)).map(|bounds| bounds.y);
    // Items that start at the same height stand beside the caption, as tags do.
    match tops.min().filter(|top| own.bounds.is_some_and(|bounds| top.saturating_sub(bounds.y) >= 8)) {
        Some(top) => visible.intersection(Rect::from_edges(visible.x, visible.y, visible.right(), top)),
        None => Some(visible),
    }
}

/// The outermost elements inside `id` that would handle a click themselves.
pub fn inner_targets(tree: &Tree, id: NodeId) -> Vec<NodeId> {
    let Some(node) = tree.get(id).filter(|node| !is_clicked_through_its_parts(&node.element)) else {
        return Vec::new();
    };
    let own = &node.element;
    let is_cell =
        own.role == Role::DataItem && tree.children(id).all(|(_, cell)| !cell.element.role.is_item());
    let keeps_click = |inner: &Element| match inner.role {
        _ if is_nested_item(own, inner) => true,
        Role::DataItem | Role::HeaderItem if own.role.is_item() => inner.supports(Patterns::Toggle),
        Role::Edit if is_cell => false,
        // A control with the element's own name is its caption.
        Role::Button | Role::Hyperlink if !own.name.is_empty() && same_name(&own.name, &inner.name) => false,
        Role::Text => false,
        _ => inner.is_control() || inner.supports(Patterns::Invoke),
    };
    let mut found = Vec::new();
    let mut stack: Vec<_> = tree.children(id).collect();
    while let Some((inner, node)) = stack.pop() {
        match node.presence {
            Presence::OnScreen if keeps_click(&node.element) => found.push((inner, node)),
            Presence::Hidden => {}
            _ => stack.extend(tree.children(inner)),
        }
    }
    // A control that fills its wrapper counts as the wrapper.
    let fills = |inner: &Node| {
        let areas = inner.visible.zip(node.visible);
        !is_nested_item(own, &inner.element)
            && areas.is_some_and(|(part, all)| part.area() >= all.area() / 5 * 4)
    };
    match found[..] {
        [(_, only)] if fills(only) => Vec::new(),
        _ => found.into_iter().map(|(inner, _)| inner).collect(),
    }
}

fn is_clicked_through_its_parts(element: &Element) -> bool {
    use Role::*;
    element.role.holds_items()
        || matches!(element.role, ComboBox | Spinner | Slider | SplitButton | Edit | Document | Window)
        || matches!(element.role, CheckBox | RadioButton | ScrollBar)
}

/// A row's cells are not nested items. In a tree grid, a row differs from a cell by being expandable.
fn is_nested_item(outer: &Element, inner: &Element) -> bool {
    let opens = |element: &Element| element.supports(Patterns::ExpandCollapse);
    outer.role.is_item()
        && (matches!(inner.role, Role::TreeItem | Role::ListItem)
            || (inner.role == Role::DataItem
                && opens(outer)
                && inner.bounds.zip(outer.bounds).is_some_and(|(inner, outer)| {
                    inner.y.saturating_sub(outer.y) >= inner.height.max(1) / 4 * 3
                })))
}

/// A point just outside each side of each of `taken`.
fn beside(area: Rect, taken: &[Rect]) -> impl Iterator<Item = Point> {
    let step = 2 * CLEARANCE;
    let sides = taken.iter().flat_map(move |part| {
        let Point { x, y } = part.center();
        [
            Point::new(part.right().saturating_add(step), y),
            Point::new(part.x.saturating_sub(step), y),
            Point::new(x, part.y.saturating_sub(step)),
            Point::new(x, part.bottom().saturating_add(step)),
        ]
    });
    sides.filter(move |point| area.contains(*point))
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    fn points(lines: &str) -> Vec<(i32, i32)> {
        let tree = tree(lines);
        let visible = tree.get(NodeId(1)).unwrap().visible.unwrap();
        click_points(&tree, NodeId(1), visible).iter().map(|point| (point.x, point.y)).collect()
    }

    #[test]
    fn an_open_item_is_clicked_on_its_caption_and_never_below_it() {
        let found = points(
            "TreeItem|Fruit|at=0,0,400,60
               Button|Expander|at=0,0,16,20
               Text|Fruit|at=20,0,40,20
               TreeItem|Fruit|at=20,20,380,20
                 Text|Fruit|at=40,20,40,20
               TreeItem|Pear|at=20,40,380,20",
        );
        assert_eq!(found[0], (40, 10));
        assert!(found.iter().all(|&(x, y)| x > 16 && y < 20), "{found:?}");
    }

    #[test]
    fn a_row_is_not_clicked_on_a_control_in_it() {
        let found = points(
            "DataItem||at=0,0,300,20
               DataItem||at=0,0,100,20
               DataItem||at=100,0,100,20
                 Button|Delete|at=100,0,100,20",
        );
        assert!(!found.is_empty() && found.iter().all(|(x, _)| !(100..200).contains(x)), "{found:?}");
        assert_eq!(points("ListItem||at=0,0,80,20\n Button|A|at=0,0,40,20\n Button|B|at=40,0,40,20"), []);
    }

    #[test]
    fn its_own_parts_are_not_in_the_way() {
        for lines in [
            "Button|Ways|at=0,0,80,20\n Button||at=0,0,80,20",
            "ComboBox||at=0,0,80,20\n Edit||at=0,0,60,20\n Button||at=60,0,20,20",
            "DataItem|A1|at=0,0,80,20\n Edit||at=4,4,72,12",
            "DataItem||at=0,0,80,20\n DataItem|Ann|at=0,0,80,20",
        ] {
            assert_eq!(points(lines)[0], (40, 10), "{lines}");
        }
    }
}
