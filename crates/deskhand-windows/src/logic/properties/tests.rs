use super::Value::*;
use super::*;

fn element(role: Role, properties: &[(i32, Value)]) -> Element {
    child(&Parent::default(), role, properties)
}

fn child(parent: &Parent, role: Role, properties: &[(i32, Value)]) -> Element {
    let control_type = Role::ALL.iter().position(|&known| known == role).unwrap() as i32 + 50_000;
    to_element(
        &|wanted| {
            assert!(all().any(|cached| cached == wanted), "{wanted} is read but not cached");
            let given = properties.iter().find(|(property, _)| *property == wanted);
            if wanted == CONTROL_TYPE {
                Integer(control_type)
            } else {
                given.map_or(Missing, |(_, value)| value.clone())
            }
        },
        parent,
    )
}

fn text(text: &str) -> Value {
    Text(text.to_owned())
}

#[test]
fn control_types_run_from_button_to_app_bar() {
    let roles =
        [49_999, 50_000, 50_004, 50_032, 50_040, 50_041, 60_000, i32::MIN].map(|id| role(Integer(id)));
    use Role::*;
    assert_eq!(roles, [Unknown, Button, Edit, Window, AppBar, Unknown, Unknown, Unknown]);
}

#[test]
fn states_come_from_patterns_first_and_older_sources_next() {
    for (role, properties, expected) in [
        (Role::Button, vec![], States::empty()),
        (Role::Button, vec![(IS_ENABLED, Flag(false))], States::DISABLED),
        (Role::CheckBox, vec![(TOGGLE_STATE, Integer(2))], States::MIXED),
        (Role::CheckBox, vec![(TOGGLE_STATE, Integer(0)), (ARIA, text("checked=true"))], States::empty()),
        (Role::CheckBox, vec![(ARIA, text("busy=false;checked=true"))], States::CHECKED),
        (Role::MenuItem, vec![(LEGACY_STATE, Integer(0x10))], States::CHECKED),
        (Role::RadioButton, vec![(IS_SELECTED, Flag(true))], States::SELECTED | States::CHECKED),
        (Role::TreeItem, vec![(EXPAND_STATE, Integer(0))], States::COLLAPSED),
        (Role::TreeItem, vec![(EXPAND_STATE, Integer(3))], States::empty()),
        (Role::Window, vec![(IS_MODAL, Flag(true))], States::MODAL),
        (Role::Edit, vec![], States::EDITABLE),
        (Role::Edit, vec![(VALUE_IS_READ_ONLY, Flag(true))], States::READONLY),
        (Role::Document, vec![(VALUE_IS_READ_ONLY, Flag(false))], States::EDITABLE | States::MULTILINE),
        (Role::Pane, vec![(IS_OFFSCREEN, Flag(true)), (LEGACY_STATE, Integer(0x1_8000))], States::OFFSCREEN),
        (
            Role::Pane,
            vec![(IS_OFFSCREEN, Flag(true)), (LEGACY_STATE, Integer(0x8000))],
            States::OFFSCREEN | States::HIDDEN,
        ),
    ] {
        assert_eq!(element(role, &properties).states, expected, "{role} {properties:?}");
    }
}

#[test]
fn values_are_what_a_person_sees() {
    for (role, properties, expected) in [
        (Role::Edit, vec![(VALUE, text("a\r\nb\rc"))], Some("a\nb\nc")),
        (Role::Edit, vec![(VALUE, text(""))], Some("")),
        (Role::Edit, vec![], None),
        (Role::Button, vec![(VALUE, text(""))], None),
        (Role::Hyperlink, vec![(VALUE, text("file:///a"))], None),
        (Role::Slider, vec![(VALUE, text("50")), (RANGE_VALUE, Number(2.5))], Some("2.5")),
        (Role::Custom, vec![(LEGACY_VALUE, text("old"))], Some("old")),
        (Role::TreeItem, vec![(LEGACY_VALUE, text("2"))], None),
        (Role::Custom, vec![(ARIA, text(r"x;valuetext=a\;checked\=true\\;b=c"))], Some(r"a;checked=true\")),
        (Role::Edit, vec![(IS_PASSWORD, Flag(true)), (VALUE, text("secret"))], Some(Element::MASK)),
        (Role::Edit, vec![(IS_PASSWORD, Flag(true)), (LEGACY_VALUE, text("secret"))], Some(Element::MASK)),
        (Role::Edit, vec![(IS_PASSWORD, Flag(true)), (VALUE, text(""))], None),
    ] {
        assert_eq!(element(role, &properties).value.as_deref(), expected, "{role} {properties:?}");
    }
    let long = element(Role::Edit, &[(VALUE, text(&"é".repeat(5000)))]);
    assert_eq!(long.value.unwrap().chars().count(), limits::VALUE_CHARS);
}

#[test]
fn wpf_and_windows_forms_read_as_they_look() {
    let wpf = |role, properties: &[(i32, Value)]| {
        element(role, &[properties, &[(FRAMEWORK, text("WPF"))]].concat())
    };
    assert_eq!(wpf(Role::Menu, &[(CLASS_NAME, text("Menu"))]).role, Role::MenuBar);
    assert_eq!(wpf(Role::Menu, &[(CLASS_NAME, text("ContextMenu"))]).role, Role::Menu);
    assert_eq!(element(Role::Menu, &[(CLASS_NAME, text("Menu"))]).role, Role::Menu);
    for (offscreen, control, hidden) in [(true, false, true), (true, true, false), (false, false, false)] {
        let note = wpf(Role::Text, &[(IS_OFFSCREEN, Flag(offscreen)), (IS_CONTROL, Flag(control))]);
        assert_eq!(note.is(States::HIDDEN), hidden, "{offscreen} {control}");
    }
    let cell = |name| wpf(Role::Custom, &[(NAME, text(name)), (HAS_GRID_ITEM, Flag(true))]).name;
    assert_eq!([cell("Item: Part, Column Display Index: 1"), cell("Item: 4")], ["", "Item: 4"]);
    let header = wpf(Role::Button, &[(AUTOMATION_ID, text("HeaderSite")), (TOGGLE_STATE, Integer(0))]);
    assert!(header.supports(Patterns::ExpandCollapse) && header.is(States::COLLAPSED));

    let null = [(FRAMEWORK, text("WinForm")), (VALUE, text("(null)")), (HAS_GRID_ITEM, Flag(true))];
    assert_eq!(element(Role::DataItem, &null).value.as_deref(), Some(""));
    assert_eq!(element(Role::Edit, &null[..2]).value.as_deref(), Some("(null)"));
}

#[test]
fn a_cell_is_named_by_its_address_or_its_text() {
    let cell = |framework, name| {
        let own = [
            (FRAMEWORK, text(framework)),
            (NAME, text(name)),
            (VALUE, text("12")),
            (HAS_GRID_ITEM, Flag(true)),
        ];
        let Element { name, label, .. } = element(Role::DataItem, &own);
        [name, label]
    };
    assert_eq!(cell("Win32", "\"AE\" 7"), ["AE7", ""]);
    assert_eq!(cell("Win32", "\"Total\" 7"), ["\"Total\" 7", ""]);
    assert_eq!(cell("WinForm", "Price, net Row 2, Not sorted."), ["12", "Price, net Row 2"]);
}

#[test]
fn qt_hides_what_has_no_place() {
    let qt = |role, inside, is_grid| {
        child(&Parent { role: inside, is_grid, ..Parent::default() }, role, &[(FRAMEWORK, text("Qt"))])
    };
    assert!(qt(Role::List, Role::ComboBox, false).is(States::HIDDEN));
    assert!(!qt(Role::List, Role::Group, false).is(States::HIDDEN));
    let header = qt(Role::Header, Role::Table, true);
    assert!(header.role == Role::HeaderItem && header.is(States::HIDDEN));
}

#[test]
fn wild_rectangles_are_no_place() {
    assert_eq!(Numbers(vec![-10.4, 2.0, 30.0, 4.6]).rect(), Some(Rect::new(-10, 2, 30, 5)));
    for numbers in [vec![0.0; 4], vec![f64::INFINITY, 0.0, 5.0, 5.0], vec![f64::NAN; 4], vec![1.0]] {
        assert_eq!(Numbers(numbers).rect(), None);
    }
}
