//! UI Automation's properties, and their conversion to an `Element`.

use deskhand_base::{Rect, Role, limits};
use deskhand_tree::cell::Address;
use deskhand_tree::{Element, Patterns, Range, States};

use super::{dotnet, qt};

/// A property's value. `Missing` is what neither the provider nor the platform supports.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Missing,
    Flag(bool),
    Integer(i32),
    Number(f64),
    Text(String),
    Integers(Vec<i32>),
    Numbers(Vec<f64>),
}

impl Value {
    pub fn flag(self) -> Option<bool> {
        if let Self::Flag(flag) = self { Some(flag) } else { None }
    }

    pub fn integer(self) -> Option<i32> {
        if let Self::Integer(integer) = self { Some(integer) } else { None }
    }

    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number).filter(|number| number.is_finite()) } else { None }
    }

    pub fn text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Left, top, width and height. What is not shown has no rectangle, an empty one or an infinite one.
    pub fn rect(self) -> Option<Rect> {
        let Self::Numbers(numbers) = self else { return None };
        let [x, y, width, height] = <[f64; 4]>::try_from(numbers).ok()?;
        let rect = Rect::new(x.round() as i32, y.round() as i32, width.round() as i32, height.round() as i32);
        ((x + y + width + height).is_finite() && !rect.is_empty()).then_some(rect)
    }
}

pub const RUNTIME_ID: i32 = 30000;
pub const BOUNDS: i32 = 30001;
pub const CONTROL_TYPE: i32 = 30003;
pub const NAME: i32 = 30005;
pub const HAS_FOCUS: i32 = 30008;
pub const IS_FOCUSABLE: i32 = 30009;
pub const IS_ENABLED: i32 = 30010;
pub const AUTOMATION_ID: i32 = 30011;
pub const CLASS_NAME: i32 = 30012;
pub const HELP_TEXT: i32 = 30013;
pub const IS_CONTROL: i32 = 30016;
pub const LABELED_BY: i32 = 30018;
pub const IS_PASSWORD: i32 = 30019;
pub const WINDOW_HANDLE: i32 = 30020;
pub const IS_OFFSCREEN: i32 = 30022;
pub const FRAMEWORK: i32 = 30024;
pub const IS_REQUIRED: i32 = 30025;
pub const HAS_GRID_ITEM: i32 = 30029;
pub const HAS_GRID: i32 = 30030;
pub const VALUE: i32 = 30045;
pub const VALUE_IS_READ_ONLY: i32 = 30046;
pub const RANGE_VALUE: i32 = 30047;
pub const RANGE_MINIMUM: i32 = 30049;
pub const RANGE_MAXIMUM: i32 = 30050;
pub const HORIZONTAL_SCROLL: i32 = 30053;
pub const VERTICAL_SCROLL: i32 = 30055;
pub const ROW_COUNT: i32 = 30062;
pub const COLUMN_COUNT: i32 = 30063;
pub const COLUMN: i32 = 30065;
pub const EXPAND_STATE: i32 = 30070;
pub const IS_MODAL: i32 = 30077;
pub const IS_SELECTED: i32 = 30079;
pub const TOGGLE_STATE: i32 = 30086;
pub const LEGACY_VALUE: i32 = 30093;
pub const LEGACY_STATE: i32 = 30096;
pub const ARIA: i32 = 30102;

/// Each pattern's `Is…PatternAvailable` property.
pub const PATTERNS: [(i32, Patterns); 17] = [
    (30028, Patterns::ExpandCollapse),
    (HAS_GRID_ITEM, Patterns::GridItem),
    (HAS_GRID, Patterns::Grid),
    (30031, Patterns::Invoke),
    (30033, Patterns::RangeValue),
    (30034, Patterns::Scroll),
    (30035, Patterns::ScrollItem),
    (30036, Patterns::SelectionItem),
    (30037, Patterns::Selection),
    (30038, Patterns::Table),
    (30040, Patterns::Text),
    (30041, Patterns::Toggle),
    (30043, Patterns::Value),
    (30044, Patterns::Window),
    (30090, Patterns::LegacyIAccessible),
    (30108, Patterns::ItemContainer),
    (30109, Patterns::VirtualizedItem),
];

/// The properties that identify an element.
pub const IDENTITY: [i32; 7] =
    [RUNTIME_ID, CONTROL_TYPE, NAME, AUTOMATION_ID, WINDOW_HANDLE, FRAMEWORK, HAS_GRID];

/// Everything that is read of an element. Caching a pattern would not cache its properties, so they are named.
pub fn all() -> impl Iterator<Item = i32> {
    let general = [BOUNDS, HAS_FOCUS, IS_FOCUSABLE, IS_ENABLED, HELP_TEXT, IS_PASSWORD, IS_OFFSCREEN];
    let values = [IS_REQUIRED, ARIA, VALUE, VALUE_IS_READ_ONLY, RANGE_VALUE, RANGE_MINIMUM, RANGE_MAXIMUM];
    let states = [ROW_COUNT, COLUMN_COUNT, COLUMN, EXPAND_STATE, IS_MODAL, IS_SELECTED, TOGGLE_STATE];
    (IDENTITY.into_iter().chain(general).chain(values).chain(states))
        .chain([LEGACY_VALUE, LEGACY_STATE, HORIZONTAL_SCROLL, VERTICAL_SCROLL, CLASS_NAME, IS_CONTROL])
        .chain(
            PATTERNS
                .into_iter()
                .map(|(property, _)| property)
                .filter(|property| !IDENTITY.contains(property)),
        )
}

const FLAGS: [(i32, bool, States); 8] = [
    (IS_ENABLED, false, States::DISABLED),
    (HAS_FOCUS, true, States::FOCUSED),
    (IS_FOCUSABLE, true, States::FOCUSABLE),
    (IS_PASSWORD, true, States::PASSWORD),
    (IS_OFFSCREEN, true, States::OFFSCREEN),
    (IS_REQUIRED, true, States::REQUIRED),
    (IS_SELECTED, true, States::SELECTED),
    (IS_MODAL, true, States::MODAL),
];

/// MSAA's state bits and ARIA's properties, each with the property that overrules them where it is supported.
const OLDER_SOURCES: [(Option<i32>, i32, &str, States); 8] = [
    (Some(TOGGLE_STATE), 0x10, "checked=true", States::CHECKED),
    (Some(TOGGLE_STATE), 0x20, "checked=mixed", States::MIXED),
    (Some(TOGGLE_STATE), 0, "pressed=true", States::CHECKED),
    (Some(IS_SELECTED), 0x2, "selected=true", States::SELECTED),
    (Some(EXPAND_STATE), 0x200, "expanded=true", States::EXPANDED),
    (Some(EXPAND_STATE), 0x400, "expanded=false", States::COLLAPSED),
    (None, 0x800, "busy=true", States::BUSY),
    (None, 0, "multiline=true", States::MULTILINE),
];
const LEGACY_READ_ONLY: i32 = 0x40;
const LEGACY_INVISIBLE: i32 = 0x8000;
const LEGACY_OFFSCREEN: i32 = 0x1_0000;

pub fn role(control_type: Value) -> Role {
    let index = control_type.integer().and_then(|id| usize::try_from(id.checked_sub(50_000)?).ok());
    index.and_then(|index| Role::ALL.get(index).copied()).unwrap_or_default()
}

/// What is known of the element above one that is being read.
#[derive(Default)]
pub struct Parent<'a> {
    pub role: Role,
    pub name: &'a str,
    pub is_grid: bool,
    pub is_offscreen: bool,
}

pub fn to_element(get: &dyn Fn(i32) -> Value, parent: &Parent) -> Element {
    let mut element = Element::new(role(get(CONTROL_TYPE)), get(NAME).text().unwrap_or_default());
    element.automation_id = get(AUTOMATION_ID).text().unwrap_or_default();
    element.class_name = get(CLASS_NAME).text().unwrap_or_default();
    element.framework = get(FRAMEWORK).text().unwrap_or_default();
    element.label = get(HELP_TEXT).text().unwrap_or_default();
    element.bounds = get(BOUNDS).rect();
    let available = PATTERNS.into_iter().filter(|&(property, _)| get(property) == Value::Flag(true));
    element.patterns = available.map(|(_, pattern)| pattern).collect();
    element.states = states(get, &element);
    if let (Some(minimum), Some(maximum), Some(current)) =
        (get(RANGE_MINIMUM).number(), get(RANGE_MAXIMUM).number(), get(RANGE_VALUE).number())
    {
        element.range = Some(Range { minimum, maximum, current });
    }
    set_value(&mut element, value(get));
    dotnet::mend(get, parent, &mut element);
    qt::mend(parent, &mut element);
    if element.supports(Patterns::GridItem)
        && let Some(address) = spaced_address(&element.name)
    {
        element.name = address;
    }
    element
}

/// Some builds of Excel name the cell E7 `"E" 7`.
fn spaced_address(name: &str) -> Option<String> {
    let (column, row) = name.strip_prefix('"')?.split_once("\" ")?;
    Address::parse(&format!("{column}{row}")).map(Address::name)
}

/// The whole value, neither cut nor masked.
pub fn value(get: &dyn Fn(i32) -> Value) -> Option<String> {
    let role = role(get(CONTROL_TYPE));
    let number = || get(RANGE_VALUE).number().map(|number| number.to_string());
    match role {
        // The value of a link, and of a page that cannot be edited, is its address and not what it shows.
        Role::Hyperlink => None,
        Role::Document if get(VALUE_IS_READ_ONLY) == Value::Flag(true) => None,
        // MSAA gives a slider's value as a percentage.
        Role::Slider | Role::ScrollBar | Role::ProgressBar if number().is_some() => number(),
        _ => {
            let takes_text = matches!(role, Role::Edit | Role::Document | Role::ComboBox);
            let own = get(VALUE).text().filter(|text| takes_text || !text.is_empty());
            let own = own.map(|text| if dotnet::stands_for_empty(get, &text) { String::new() } else { text });
            // A tree item's MSAA value is its depth.
            let legacy =
                || get(LEGACY_VALUE).text().filter(|text| !text.is_empty() && role != Role::TreeItem);
            let aria = || aria(&get(ARIA).text()?).into_iter().find(|(name, _)| name == "valuetext");
            own.or_else(number).or_else(legacy).or_else(|| aria().map(|(_, text)| text))
        }
    }
}

/// Sets an element's value, masked for a password and truncated. Every value must go through here.
pub fn set_value(element: &mut Element, value: Option<String>) {
    let shown = value.and_then(|value| shown(value, element.is(States::PASSWORD)));
    element.value = shown.map(|text| text.chars().take(limits::VALUE_CHARS).collect());
}

/// Many password fields return "" whatever they hold, so that value counts as unknown. Edit controls end lines in CR
/// LF, and rich edit controls in CR.
pub fn shown(text: String, is_password: bool) -> Option<String> {
    match is_password {
        true => (!text.is_empty()).then(|| Element::MASK.to_owned()),
        false if text.contains('\r') => Some(text.replace("\r\n", "\n").replace('\r', "\n")),
        false => Some(text),
    }
}

fn states(get: &dyn Fn(i32) -> Value, element: &Element) -> States {
    let flagged = FLAGS.into_iter().filter(|&(property, when, _)| get(property) == Value::Flag(when));
    let mut states: States = flagged.map(|(.., state)| state).collect();
    states |= match get(TOGGLE_STATE).integer() {
        Some(1) => States::CHECKED,
        Some(2) => States::MIXED,
        _ => States::empty(),
    };
    states |= match get(EXPAND_STATE).integer() {
        Some(0) => States::COLLAPSED,
        Some(1 | 2) => States::EXPANDED,
        _ => States::empty(),
    };

    let legacy = get(LEGACY_STATE).integer().unwrap_or(0);
    let aria = aria(&get(ARIA).text().unwrap_or_default());
    let says = |pair: &str| aria.iter().any(|(name, value)| pair.split_once('=') == Some((name, value)));
    for (overruled_by, bit, pair, state) in OLDER_SOURCES {
        if (legacy & bit != 0 || says(pair))
            && overruled_by.is_none_or(|better| get(better) == Value::Missing)
        {
            states |= state;
        }
    }
    // `IsOffscreen` is one flag for both; MSAA tells what is hidden from what is scrolled away.
    if states.contains(States::OFFSCREEN)
        && legacy & (LEGACY_INVISIBLE | LEGACY_OFFSCREEN) == LEGACY_INVISIBLE
    {
        states |= States::HIDDEN;
    }
    // UI Automation calls a chosen radio button selected; the model calls it checked on every platform.
    if element.role == Role::RadioButton && states.contains(States::SELECTED) {
        states |= States::CHECKED;
    }
    // Qt gives a writable Value pattern to its plain containers too.
    if element.role == Role::Custom
        && !states.contains(States::FOCUSABLE)
        && !element.supports(Patterns::GridItem)
    {
        return states;
    }
    states | editability(get(VALUE_IS_READ_ONLY).flag(), legacy & LEGACY_READ_ONLY != 0, element.role)
}

fn editability(value_is_read_only: Option<bool>, legacy_read_only: bool, role: Role) -> States {
    let read_only = match role {
        Role::Edit => Some(value_is_read_only.unwrap_or(legacy_read_only)),
        Role::Document | Role::ComboBox | Role::Spinner | Role::DataItem | Role::Custom => value_is_read_only,
        _ => None,
    };
    let multiline = if role == Role::Document { States::MULTILINE } else { States::empty() };
    match read_only {
        Some(false) => States::EDITABLE | multiline,
        Some(true) if role == Role::Edit => States::READONLY,
        _ => States::empty(),
    }
}

/// `name=value;name=value`, where a backslash escapes the next character.
fn aria(properties: &str) -> Vec<(String, String)> {
    let (mut pairs, mut name, mut word) = (Vec::new(), None, String::new());
    let mut characters = properties.chars();
    loop {
        match characters.next() {
            Some('\\') => word.extend(characters.next()),
            Some('=') if name.is_none() => name = Some(std::mem::take(&mut word)),
            Some(character) if character != ';' => word.push(character),
            separator => {
                pairs.extend(name.take().zip(Some(std::mem::take(&mut word))));
                if separator.is_none() {
                    return pairs;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
