use deskhand_base::ErrorType;
use proptest::prelude::*;

use super::*;
use crate::literal::{seeded, tree};
use crate::{Detail, Element, Presence, TreeBuilder};

fn selector(source: &str) -> Selector {
    match Locator::parse(source).unwrap() {
        Locator::Selector(selector) => selector,
        other => panic!("{source} is {other:?}"),
    }
}

/// The line numbers of the best matches.
fn best(tree: &Tree, source: &str) -> Vec<u64> {
    selector(source).matches(tree).best.iter().map(|id| id.0).collect()
}

#[track_caller]
fn expect(lines: &str, cases: &[(&str, &[u64])]) {
    let tree = tree(lines);
    for (source, wanted) in cases {
        assert_eq!(best(&tree, source), *wanted, "{source}");
    }
    assert_unique_picks_each(&tree);
}

fn assert_unique_picks_each(tree: &Tree) {
    let shown = tree.iter().filter(|(_, node)| node.presence != Presence::Hidden);
    let ids: Vec<NodeId> = shown.map(|(id, _)| id).collect();
    for (&id, written) in ids.iter().zip(unique_many(tree, &ids)) {
        assert_eq!(unique(tree, id), written);
        match Locator::parse(&written).unwrap() {
            Locator::Selector(selector) => assert_eq!(selector.matches(tree).best, [id], "{written}"),
            Locator::ElementId(found) if tree.roots().len() == 1 => assert_eq!(found.find(tree), Some(id)),
            Locator::ElementId(found) => assert!(found.find(tree).is_none_or(|found| found == id)),
            other => panic!("{written} is {other:?}"),
        }
    }
}

#[test]
fn each_form_parses() {
    for (source, printed) in [
        ("Save", "#Save"),
        ("Button", "#Button"),
        ("E12", "#E12"),
        ("#e12", "#e12"),
        ("Order #12", "#Order #12"),
        (" textbox # File name: ", "Edit#File name:"),
        ("Any#*>>link#a > b", "#* >> Hyperlink#a > b"),
        (r#"Button#"a >> b [1]""#, r#"Button#"a >> b [1]""#),
        (r#""C#" >> Button#"*""#, r#"#C# >> Button#"*""#),
        ("Row[has='Row 12'] [ nth = 2 ]", r#"DataItem#*[has="Row 12"][nth=2]"#),
        ("[checked][!enabled][!Focused][value=a b]", r#"#*[checked][!enabled][!focused][value="a b"]"#),
        (r#"#*[name~="\d\\d[\"]"]"#, r#"#*[name~="\\d\\d[\"]"]"#),
    ] {
        assert_eq!(selector(source).to_string(), printed);
    }
    assert!(matches!(Locator::parse(" e12 "), Ok(Locator::Ref(12))));
    assert!(matches!(Locator::parse("ocr: a >> [b] "), Ok(Locator::Ocr(text)) if text == "a >> [b]"));
    let last = selector("Window#A >> Row#B");
    assert_eq!((last.last_role(), last.last_name()), (Some(Role::DataItem), Some("B")));
}

#[test]
fn a_fault_is_pointed_at() {
    for (source, message, advice) in [
        ("", "1: a name is missing", "Button#Save"),
        ("Button#", "8: a name is missing", "Edit#*"),
        ("Ü >> Buton#OK", "6: \"Buton\" is not a role", "Did you mean Button?\nÜ >> Buton#OK\n     ^"),
        ("A >>", "5: a name is missing", ""),
        ("#\"A", "2: this quote is not closed", ""),
        ("#\"C:\\dir\"", "2: this is not a JSON string", "backslash"),
        ("A[chekced]", "3: there is no such filter", "Did you mean checked?"),
        ("Item [1]", "7: there is no such filter", "in quotes"),
        ("A[nth=0]", "7: nth takes a whole number above 0", "from 1"),
        ("A[checked", "10: expected ]", ""),
        ("A[checked] B", "12: expected a filter, >> or the end", ""),
        ("A[name~=\"(\"]", "9: the regular expression is not valid (unclosed group)", ""),
        ("e12 >> A", "1: a ref cannot be part of a selector", ""),
        ("ocr:", "5: ocr: takes the text to look for, and nothing else", ""),
        ("window:0x1|path:a", "1: it is not a whole element id", ""),
    ] {
        let error = Locator::parse(source).unwrap_err();
        assert_eq!(error.message, format!("Cannot read the selector at character {message}."));
        assert!(
            error.is(ErrorType::InvalidParameter) && error.hint.as_ref().unwrap().contains(advice),
            "{error:?}"
        );
    }
    assert!(Locator::parse(&"a".repeat(4097)).unwrap_err().message.contains("4 KB"));
}

#[test]
fn preferences_come_in_order() {
    let window = "
        Window|Main
          Button|Save As…
          Button|Save (Ctrl+S)
          Button|Open|disabled
          Button|Open
          Button|Go
          Button|Run|id=Go
          Button|OK
          Button|ok
          Button|Twin
          Button|Twin
          Button|Store|id=twin
          Button|Gone|hidden";
    let cases: &[(&str, &[u64])] = &[
        ("Save", &[3]),
        ("save as", &[2]),
        ("Open", &[5]),
        ("Open[!enabled]", &[4]),
        ("Open[nth=1]", &[4]),
        ("Open[nth=2]", &[5]),
        ("Open[enabled][nth=1]", &[5]),
        ("Go", &[7]),
        ("ok", &[9]),
        ("Twin", &[10, 11]),
        ("Twin[nth=2]", &[11]),
        ("Twin[nth=3]", &[]),
        ("Gone", &[]),
        ("Button[name~=\"^s.*\\)$\"]", &[3]),
    ];
    expect(window, cases);
    expect(
        "Window\n CheckBox|Bold|disabled\n Button|Bold|Toggle",
        &[("CheckBox#Bold", &[2]), ("Bold", &[3])],
    );
    let with_dialog =
        format!("{window}\n        Pane|Question|label=Save Changes|modal\n          Button|Save|disabled");
    expect(&with_dialog, &[("Save", &[15]), ("Dialog#Save Changes", &[14]), ("Window#Main >> Save", &[3])]);
}

#[test]
fn a_control_and_its_own_words_are_no_tie() {
    let window = "
        Window|Send
          Button|Send|disabled
            Text|Send
          Text|Name
          Edit||label=Name
          DataItem|Details
            Hyperlink|Details|disabled
              Text|Details
          ComboBox|Country
            Edit|Country
          TreeItem|src
            TreeItem|src
          Text|Title
            Text|Title
          Document|Page|editable
          CheckBox|Wrap
            CheckBox|Wrap";
    let cases: &[(&str, &[u64])] = &[
        ("Send", &[2]),
        ("Text#Send", &[3]),
        ("Name", &[5]),
        ("Details", &[7]),
        ("Details[enabled]", &[]),
        ("Row#Details", &[6]),
        ("Country", &[9]),
        ("Edit#Country", &[10]),
        ("src", &[11, 12]),
        ("Title", &[13]),
        ("Edit#Page", &[15]),
        ("Wrap", &[17]),
    ];
    expect(window, cases);
}

#[test]
fn a_field_is_named_by_the_text_beside_it() {
    let form = "
        Window|Form|at=0,0,900,600
          Text|First:|at=10,10,60,20
          Edit||at=100,8,100,24
          Text|Last|at=220,10,60,20
          Edit||at=300,8,100,24
          Text|Notes|at=10,100,60,20
          Edit||at=10,124,400,200
          Text|Lonely|at=10,400,60,20
          Button|Between|at=80,400,60,20
          Edit||at=150,400,60,20
          CheckBox||at=10,500,16,16
          Text|Agree|at=30,500,60,16";
    let cases: &[(&str, &[u64])] = &[
        ("Edit#First:", &[3]),
        ("First", &[3]),
        ("Edit#Last", &[5]),
        ("Last", &[4]),
        ("Edit#Notes", &[7]),
        ("Edit#Lonely", &[]),
        ("CheckBox#Agree", &[11]),
        ("Edit[near=Lonely]", &[10]),
        ("Button[near=Last]", &[]),
    ];
    expect(form, cases);
    assert_eq!(unique(&tree(form), NodeId(5)), "Edit#Last");
}

#[test]
fn fields_with_one_caption_tie_however_it_is_attached() {
    let form = "
        Window|Form|at=0,0,900,600
          Text|H:|at=10,10,20,20
          Spinner||at=40,8,100,24
          Text|H:|at=10,200,20,20
          Spinner||label=H:|at=40,198,100,24
          Spinner|H:|at=500,400,100,24
          Text|W:|at=10,300,20,20
          Spinner||label=W:|at=40,298,100,24
          Spinner||at=10,326,100,24
          Button|Find|at=500,10,60,24
          Edit||label=Find|at=600,10,60,24";
    expect(form, &[("H:", &[3, 5, 6]), ("H:[nth=2]", &[5]), ("W:", &[8]), ("Find", &[10])]);
}

#[test]
fn all_under_a_disabled_element_is_disabled_but_for_a_dialog() {
    let window = "
        Window|Main
          Tree|Folders|disabled
            TreeItem|Work
              TreeItem|Old
            Window|Ask
              Button|Yes";
    expect(window, &[("Old[enabled]", &[]), ("Old[!enabled]", &[4]), ("Yes[enabled]", &[6])]);
}

/// Five rows are on screen. Row N starts on line 4N, and its button is three lines on.
fn orders(rows: i32) -> Tree {
    let mut lines = String::from("Window|Shop\n Group\n  Table|Orders|Scroll|at=0,0,400,100\n");
    for row in 1..=rows {
        let y = (row - 1) * 20;
        lines += &format!("   DataItem||at=0,{y},400,20\n    DataItem|Row {row}|at=0,{y},99,20\n");
        lines += &format!("     Text|Row {row}|at=0,{y},50,20\n    Button|Buy|at=300,{y},50,20\n");
    }
    tree(&lines)
}

#[test]
fn rows_are_told_apart_by_what_they_hold() {
    let tree = orders(30);
    assert_eq!(best(&tree, "Row[has=\"Row 2\"] >> Buy"), [11]);
    assert_eq!(best(&tree, "[has=\"Row 20\"] >> Buy"), [83]);
    assert_eq!(best(&tree, "Row[has=\"Row 2\"]"), [8]);
    assert_eq!(best(&tree, "Buy[near=\"Row 3\"]"), [15]);
    assert_eq!(best(&tree, "Buy[near=\"Row 20\"]"), [83]);
    let cells = "Window\n Text|Tea|at=0,0,9,9\n DataItem|Buy|at=20,0,20,9\n  Button|Buy|at=25,0,9,9";
    expect(cells, &[("Buy[near=Tea]", &[4])]);
    assert_eq!(best(&tree, "Buy").len(), 5);
    assert_eq!(selector("Buy").matches(&tree).all.len(), 30);
    assert_eq!(best(&tree, "Buy[nth=20]"), [83]);
    assert_eq!(unique(&tree, NodeId(83)), "DataItem#*[has=\"Row 20\"] >> Button#Buy");
    assert_unique_picks_each(&tree);
}

#[test]
fn only_an_on_screen_match_is_settled_while_the_rest_is_an_outline() {
    let mut tree = orders(30);
    assert!(selector("Nothing").matches(&tree).settled);
    tree.get_mut(NodeId(100)).unwrap().detail = Detail::Outline;
    for (source, settled) in
        [("Row 2", true), ("Buy[nth=5]", true), ("Buy[nth=6]", false), ("Row 20", false), ("Nothing", false)]
    {
        assert_eq!(selector(source).matches(&tree).settled, settled, "{source}");
    }
    assert!(!selector("Table[has=\"Row 20\"]").matches(&tree).settled);
}

#[test]
fn huge_and_deep_trees_are_matched_and_named() {
    let wide = orders(12_500);
    let buttons = selector("Button#Buy").matches(&wide).all;
    assert_eq!(unique_many(&wide, &buttons)[12_499], "DataItem#*[has=\"Row 12500\"] >> Button#Buy");

    let mut builder = TreeBuilder::default();
    let mut last = builder.add(None, Element::new(Role::Window, ""));
    for _ in 0..50_000 {
        last = builder.add(Some(last), Element::new(Role::Group, "Level"));
    }
    builder.add(Some(last), Element::new(Role::Button, "Deep"));
    assert_eq!(best(&builder.finish(), "Level >> Group[has=Deep] >> Deep"), [50_002]);
}

#[test]
fn misses_say_how_they_differ() {
    let tree = tree(
        "Window|Main
           MenuItem|File
             MenuItem|Save|offscreen
           Button|Save As
             Text|Save As
           CheckBox|Wrap
           Edit||value=hello",
    );
    for (source, wanted) in [
        (
            "MenuItem#Save",
            "MenuItem#Save: hidden in the closed menu \"File\"; Button#Save As: has a longer name",
        ),
        ("Button#Wrap", "CheckBox#Wrap: has another role"),
        ("Warp", "CheckBox#Wrap: has a similar name"),
        ("Wrap[checked]", "CheckBox#Wrap: does not pass [checked]"),
        ("File >> Wrap", "CheckBox#Wrap: is not inside the step before"),
        ("Mian >> Wrap", "Window#Main: has a similar name"),
        ("hello", "Edit#*: has this as its value, not its name"),
        ("Edit", "Edit#*: has this role, but a bare word is a name"),
        ("CheckBox#Quite other", "CheckBox#Wrap: has another name"),
    ] {
        let misses = selector(source).nearest_misses(&tree);
        let misses: Vec<_> =
            misses.into_iter().map(|miss| format!("{}: {}", miss.selector, miss.note.unwrap())).collect();
        assert_eq!(misses.join("; "), wanted);
    }
}

#[test]
fn a_similar_element_on_screen_comes_before_hidden_ones() {
    let mut builder = TreeBuilder::default();
    let window = builder.add(None, Element::new(Role::Window, "Entry"));
    for _ in 0..8 {
        builder.add(
            Some(window),
            Element { states: crate::States::HIDDEN, ..Element::new(Role::Text, "Notes 2") },
        );
    }
    builder.add(Some(window), Element::new(Role::Edit, "Notes field"));
    assert_eq!(selector("Notes:").nearest_misses(&builder.finish())[0].selector, "Edit#Notes field");
}

#[test]
fn an_element_id_finds_one_safe_match() {
    let id = ElementId::of(&tree("Window\n Group\n  Button|Buy\n Group\n  Button|Buy"), NodeId(5));
    assert_eq!(id.to_string(), "window:0x0|path:1.0|name:Buy|type:Button");
    assert_eq!(id.find(&tree("Window\n Group\n Group\n  Text|New\n  Button|Buy")), Some(NodeId(5)));
    assert_eq!(id.find(&tree("Window\n Group\n  Button|Buy")), None);
    assert_eq!(id.find(&tree("Window\n Group\n Group\n  Button|Sell")), None);
}

const AWKWARD: &str = "(Button|e1|ocr:|nth|has|name~|[#*\\[\\]=!\"'\\\\ >|\n]|>>|é|\\PC){0,10}";

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_text_is_refused_at_a_place_or_reads_back_as_printed(source in AWKWARD) {
        match Locator::parse(&source) {
            Ok(Locator::Selector(parsed)) => {
                prop_assert_eq!(selector(&parsed.to_string()).to_string(), parsed.to_string());
            }
            Ok(_) => {}
            Err(error) => prop_assert!(error.hint.as_ref().unwrap().ends_with('^')),
        }
    }

    #[test]
    fn any_name_can_be_selected(name in AWKWARD) {
        let mut builder = TreeBuilder::default();
        let window = builder.add(None, Element::new(Role::Window, ""));
        builder.add(Some(window), Element::new(Role::Button, "Other"));
        let button = builder.add(Some(window), Element::new(Role::Button, name));
        let tree = builder.finish();
        assert_unique_picks_each(&tree);
        let id = ElementId::of(&tree, button);
        prop_assert!(matches!(Locator::parse(&id.to_string()), Ok(Locator::ElementId(read)) if read == id));
    }

    #[test]
    fn every_element_of_any_tree_gets_a_selector_that_picks_it(
        lines in prop::collection::vec(
            " {0,3}(Button|Text|Edit|DataItem|Group|Menu|List)\\|(A|a|B:|)(\\|(disabled|offscreen|modal|id=A|label=B|at=[0-9]0,[0-9]0,9,9)){0,2}",
            1..14,
        )
    ) {
        assert_unique_picks_each(&tree(&lines.join("\n")));
    }
}

#[test]
fn an_unnamed_row_cell_or_tab_goes_by_the_text_in_it() {
    expect(
        "Window
          Tab
            TabItem
              Text|Back
          Table
            DataItem
              DataItem
                Pane
                  Text|Tea
          List
            ListItem|Order 1
              Text|Milk",
        &[
            ("TabItem#Back", &[3]),
            ("DataItem#Tea", &[7]),
            ("Tea", &[9]),
            ("ListItem#Milk", &[]),
            ("Button#Tea", &[]),
        ],
    );
}

#[test]
fn a_text_does_not_label_a_field_that_has_a_caption_of_its_own() {
    expect(
        "Window
          Text|Remark|at=0,30,60,20
          Edit|Remark|at=0,50,200,20|disabled
          Text|Postcode|at=220,10,60,20
          Edit|Postcode|at=220,30,200,20",
        &[("Edit#Remark", &[3]), ("Edit#Postcode", &[5])],
    );
    let beside_a_combo = "Window
          Text|Remark|at=0,30,60,20
          Edit|Remark|at=0,50,200,20|disabled
          Text|Font|at=220,10,60,20
          ComboBox|Font|at=220,30,200,20
            Edit||at=220,30,180,20";
    expect(beside_a_combo, &[("Edit#Remark", &[3])]);
    expect(&beside_a_combo.replace("ComboBox|Font", "ComboBox|"), &[("Edit#Remark", &[3])]);
}

#[test]
fn a_combo_box_s_field_is_scrolled_away_with_it() {
    let tree = tree("Window\n Pane||Scroll|at=0,0,99,50\n  ComboBox||at=0,80,99,20\n   Edit||at=0,80,80,20");
    assert_eq!(tree.get(NodeId(4)).unwrap().presence, Presence::ScrolledAway);
}

#[test]
fn a_cell_is_found_by_its_row_and_column_with_or_without_elements_for_rows() {
    let flat = "Table
          HeaderItem|Title|at=0,0,90,20
          HeaderItem|User|at=90,0,90,20
          DataItem|Bank|at=0,20,90,20
          DataItem|ann|at=90,20,90,20
          DataItem|Mail|at=0,40,90,20
          DataItem|bob|at=90,40,90,20
          DataItem|Shop|offscreen
          DataItem|ann|offscreen";
    let cases: &[(&str, &[u64])] = &[
        ("Row[has=Bank] >> #ann", &[5]),
        ("Row[has=Shop] >> #ann", &[9]),
        ("Row[has=Mail] >> #ann", &[]),
        ("Row[has=Mail] >> Cell[column=User]", &[7]),
        ("Cell[row=Shop][column=User]", &[9]),
        ("Cell[row=2][column=1]", &[6]),
        ("Cell[row=4]", &[]),
        ("#ann[near=Mail]", &[]),
        ("#ann[near=Bank]", &[5]),
    ];
    expect(flat, cases);
    let nested = "Table
          DataItem||at=0,0,180,20
            HeaderItem|Title|at=0,0,90,20
            HeaderItem|User|at=90,0,90,20
          DataItem||at=0,20,180,20
            DataItem|Bank|at=0,20,90,20
            DataItem|ann|at=90,20,90,20";
    expect("Window\n Text|Stock\n Table|Stock", &[("Stock", &[3])]);
    expect(nested, &[("Cell[row=Bank][column=User]", &[7]), ("Cell[row=1][column=1]", &[6])]);
}

#[test]
fn a_heading_names_its_field_past_a_button_and_past_the_edge_of_the_view() {
    let with_button = "Window
          Text|Translation|at=0,6,90,16
          Button|Flag|at=300,0,90,28
          Edit||at=0,30,400,90";
    expect(with_button, &[("Edit#Translation", &[4])]);
    let cut_off = "Pane||Scroll|at=0,0,400,20
          Text|Translation|at=0,4,90,16
          Edit||at=0,24,400,20";
    expect(cut_off, &[("Edit#Translation", &[3])]);
}
