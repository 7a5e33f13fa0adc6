use deskhand_base::Role;
use deskhand_engine::TreeView;
use deskhand_tree::{Element, TreeBuilder};

use super::*;
use crate::document::{Document, desktop_element};

/// The names of what is selected in a window `W` with a group `G` of the buttons `1`, `2` and `3`, and a button `4`.
fn selected(xpath: &str, more_buttons: usize) -> Result<String, String> {
    let mut tree = TreeBuilder::default();
    let window = tree.add(None, Element::new(Role::Window, "W"));
    let group = tree.add(Some(window), Element::new(Role::Group, "G"));
    for (parent, name) in [(group, "1"), (group, "2"), (group, "3"), (window, "4")]
        .into_iter()
        .chain(vec![(window, ""); more_buttons])
    {
        tree.add(Some(parent), Element::new(Role::Button, name));
    }
    let (tree, desktop) = (tree.finish(), desktop_element());
    let views = [&TreeView { tree: &tree, windows: &[], start: None, ref_of: &|_| 7 }];
    let document = Document::new(&views, &desktop, None, true);
    Ok(select(&parse(xpath)?, &document, 0)?
        .into_iter()
        .map(|at| document.items[at].facts.element.name.as_str())
        .collect())
}

#[test]
fn axes_predicates_and_functions_follow_the_recommendation() {
    for (xpath, expected) in [
        ("//Button", "1234"),
        ("//Button[1]", "14"),
        ("(//Button)[last()]", "4"),
        ("//Button[position() > 1][1]", "2"),
        ("/Pane[@ClassName=\"#32769\"]/Window/*", "G4"),
        ("//*[@Name='3']/preceding-sibling::*[1]", "2"),
        ("//*[@Name='1']/following::*", "234"),
        ("//*[@Name='4']/preceding::*", "G123"),
        ("//*[@Name=2]/ancestor::*[2] | //Group", "WG"),
        ("//Button/@Name[. >= 3]/..", "34"),
        ("//*[count(Button) = 3]", "G"),
        ("//Button[@Name mod 2 = 0 and not(@Name = '4')]", "2"),
        ("//Button[@Name * 2 - -1 = 7 or @Name div 4 = 1]", "34"),
        ("//*[@Name = //Group/*/@Name][last()]", "3"),
        ("//*[translate(concat(@Name, 'x'), 'Gx', 'g') = 'g']", "G"),
        (
            "//Group[substring('12345', 1.5, 2.6) = '234'][substring-after('a/b', '/') = 'b'][string(1 div 0) = 'Infinity']",
            "G",
        ),
        ("//*[name() = 'Group' and @RuntimeId = '42.7']/child :: node()[2]", "2"),
        ("//*[text() or @Missing or @Value]", ""),
        ("/", ""),
    ] {
        assert_eq!(selected(xpath, 0).as_deref(), Ok(expected), "{xpath}");
    }
}

#[test]
fn what_is_wrong_or_endless_is_refused() {
    let nested = format!("{}1{}", "(".repeat(5_000), ")".repeat(5_000));
    for (xpath, words) in [
        ("//Button[", "character 10"),
        ("//a[@b='c]", "quote"),
        ("//*[matches(@Name, 'a')]", "no function"),
        ("//Button/@Name", "other than elements"),
        ("1/Button", "no set of nodes"),
        ("", "a step"),
        (&nested, "nested"),
        (&"-".repeat(5_000), "nested"),
        ("//*[//*[//*[//*]]]", "too many steps"),
    ] {
        assert!(selected(xpath, 300).unwrap_err().contains(words), "{xpath}");
    }
}
