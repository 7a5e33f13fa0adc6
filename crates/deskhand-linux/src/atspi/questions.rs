//! What to ask about an element next, and where each answer goes.

use std::collections::HashMap;

use deskhand_base::{Point, Role, limits};
use deskhand_tree::cell::Address;
use deskhand_tree::{Detail, Element, States};
use zbus::{DeserializeDict, Type};

use super::draft::{Draft, LISTED_CHILDREN, ON_DEMAND_CHILDREN};
use super::objects::{ACCESSIBLE, COMPONENT, Object, Reference, SELECTION, TEXT, VALUE};
use super::roles::{NativeRole, NativeStates};
use super::roots::rect;
use super::toolkit::Toolkit;
use crate::bus::{Call, Reply};

/// An `AtspiRelationType`.
const LABELLED_BY: u32 = 2;
/// Only a box of a page that is taller than this is searched for room that its rows leave empty.
const TALL: i32 = 2_000;
/// A box that is this many times as tall as its rows, going by the last, keeps room for others.
const ROOMIEST: i32 = 8;
/// An `AtspiTextGranularity`.
pub(super) const LINE: u32 = 3;

#[derive(Clone, Debug)]
pub(super) enum Question {
    Role,
    State,
    Properties,
    Name,
    ChildCount,
    Description,
    Id,
    Children,
    /// Asked for each child in order, where `Children` would not do.
    Child(i32),
    Extents,
    Attributes,
    Relations,
    Interfaces,
    /// Up to this character, or -1 for all.
    Text(i32),
    CharacterCount,
    Number(usize),
    Label(Object),
    Chosen(Object),
    ChosenName(Object),
    /// Whether it holds this point, its middle, which GTK 4 denies for a widget that is not mapped.
    Reachable(Point),
    /// The size of its only child.
    Content(Object),
    /// The name of its only child, by which a pop-over is known.
    ContentName(Object),
    /// The child at this place, which is a header.
    Header(i32),
    HeaderState(Object),
    /// The attributes of its last child, which may say how many rows there are.
    SetSize(Object),
    /// The role of its last child, and if that is a row, its place. The rows may fill little of their box.
    LastRole(Object),
    LastExtents(Object),
    /// The text that it draws.
    DrawnLine,
}

const NUMBERS: [&str; 3] = ["MinimumValue", "MaximumValue", "CurrentValue"];

#[derive(Default, DeserializeDict, Type)]
#[zbus(signature = "dict", rename_all = "PascalCase")]
struct Properties {
    name: Option<String>,
    description: Option<String>,
    child_count: Option<i32>,
    accessible_id: Option<String>,
}

impl Draft {
    pub fn first_questions(&self, toolkit: Toolkit) -> Vec<Question> {
        if self.states.is_some() {
            return Vec::new();
        }
        let mut questions = vec![Question::State];
        questions.extend(self.native.is_none().then_some(Question::Role));
        match toolkit.gives_all_properties() {
            true => questions.push(Question::Properties),
            false => questions.extend([Question::Name, Question::ChildCount]),
        }
        questions
    }

    /// What is drawn is always read in full, since the engine would ask for that next.
    pub fn further_questions(&mut self, detail: Detail, toolkit: Toolkit, from_cache: bool) -> Vec<Question> {
        let mut questions = Vec::new();
        if !self.is_alive() {
            return questions;
        }
        let listable = !self.makes_children_on_demand() && (1..=LISTED_CHILDREN).contains(&self.child_count);
        if listable && toolkit.skips_pages_in_child_lists() && self.child_count <= ON_DEMAND_CHILDREN {
            questions.extend((0..self.child_count).map(Question::Child));
        } else if listable && self.children.is_none() {
            questions.push(Question::Children);
        }
        match self.native.filter(|_| toolkit.disables_only_headers()) {
            // A table's first child is the corner between its headers.
            Some(NativeRole::TABLE) if self.child_count > 1 => questions.push(Question::Header(1)),
            Some(NativeRole::TREE) if self.child_count > 0 => questions.push(Question::Header(0)),
            _ => {}
        }
        let visibility = self.visibility(toolkit);
        if detail == Detail::Outline && !visibility.is_empty() {
            return questions;
        }
        self.detail = Detail::Full;
        let (role, native) = (self.role(), self.native.unwrap_or_default());
        let unnamed = toolkit.shown_name(&self.name, role).is_empty();
        let is_field = matches!(role, Role::Edit | Role::ComboBox | Role::Spinner | Role::Slider);
        let mut ask = |wanted: bool, question: Question| questions.extend(wanted.then_some(question));

        let placed = visibility == States::OFFSCREEN && toolkit.places_what_is_not_showing();
        ask(visibility.is_empty() || placed, Question::Extents);
        let may_have_id = toolkit.is_browser() && native != NativeRole::STATIC;
        ask(
            (may_have_id || (role == Role::Edit && unnamed)) && self.attributes.is_none(),
            Question::Attributes,
        );
        ask(!toolkit.is_browser() && (from_cache || !toolkit.gives_all_properties()), Question::Id);
        ask(!toolkit.gives_all_properties() && unnamed && role.is_operable(), Question::Description);
        let is_switch = role == Role::CheckBox || native == NativeRole::TOGGLE_BUTTON;
        let may_be_labelled =
            role == Role::ComboBox || (unnamed && (is_field || role.holds_items() || is_switch));
        ask(!toolkit.is_browser() && may_be_labelled, Question::Relations);
        if native == NativeRole::PASSWORD_TEXT {
            ask(true, Question::CharacterCount);
        } else if role == Role::Edit
            || native == NativeRole::TERMINAL
            || (native.is_text_block() && toolkit.keeps_text_in_blocks())
        {
            ask(true, self.text_question(toolkit));
        } else {
            // Calling an interface that an object lacks makes its application print a warning.
            let is_address = native == NativeRole::TABLE_CELL
                && self.child_count == 0
                && Address::parse(&self.name).is_some();
            let has_range =
                matches!(role, Role::Slider | Role::Spinner | Role::ProgressBar | Role::ScrollBar);
            let has_choice = role == Role::ComboBox && !toolkit.names_combo_by_choice();
            let is_prose =
                native.is_text_block() && unnamed && toolkit == Toolkit::Atk && self.child_count == 0;
            let is_page = native == NativeRole::PAGE && !toolkit.is_browser();
            ask(is_address || has_range || has_choice || is_prose || is_page, Question::Interfaces);
        }
        questions
    }

    pub fn call(&self, question: &Question, toolkit: Toolkit) -> Call {
        let object = &self.object;
        match question {
            Question::Role => object.call(ACCESSIBLE, "GetRole", &()),
            Question::State => object.call(ACCESSIBLE, "GetState", &()),
            Question::Properties => object.get_all(ACCESSIBLE),
            Question::Name => object.get(ACCESSIBLE, "Name"),
            Question::ChildCount => object.get(ACCESSIBLE, "ChildCount"),
            Question::Description => object.get(ACCESSIBLE, "Description"),
            Question::Id => object.get(ACCESSIBLE, "AccessibleId"),
            Question::Children => object.call(ACCESSIBLE, "GetChildren", &()),
            Question::HeaderState(header) => header.call(ACCESSIBLE, "GetState", &()),
            Question::SetSize(row) => row.call(ACCESSIBLE, "GetAttributes", &()),
            Question::LastRole(row) => row.call(ACCESSIBLE, "GetRole", &()),
            Question::LastExtents(row) => row.call(COMPONENT, "GetExtents", &toolkit.coordinates()),
            Question::DrawnLine => object.call(TEXT, "GetStringAtOffset", &(0, LINE)),
            Question::Child(index) | Question::Header(index) => {
                object.call(ACCESSIBLE, "GetChildAtIndex", index)
            }
            Question::Extents => object.call(COMPONENT, "GetExtents", &toolkit.coordinates()),
            Question::Content(child) => child.call(COMPONENT, "GetExtents", &toolkit.coordinates()),
            Question::Attributes => object.call(ACCESSIBLE, "GetAttributes", &()),
            Question::Relations => object.call(ACCESSIBLE, "GetRelationSet", &()),
            Question::Interfaces => object.call(ACCESSIBLE, "GetInterfaces", &()),
            Question::Text(end) => object.call(TEXT, "GetText", &(0, end)),
            Question::CharacterCount => object.get(TEXT, "CharacterCount"),
            Question::Number(index) => object.get(VALUE, NUMBERS[*index]),
            Question::Label(other) | Question::ChosenName(other) | Question::ContentName(other) => {
                other.get(ACCESSIBLE, "Name")
            }
            Question::Chosen(list) => list.call(SELECTION, "GetSelectedChild", &0),
            Question::Reachable(Point { x, y }) => {
                object.call(COMPONENT, "Contains", &(x, y, toolkit.coordinates()))
            }
        }
    }

    /// Takes an answer, and adds the questions that follow from it to `next`.
    pub fn take(&mut self, question: &Question, reply: &Reply, toolkit: Toolkit, next: &mut Vec<Question>) {
        match question {
            Question::Role => self.native = reply.value().map(NativeRole),
            Question::State => {
                self.states = reply.value::<Vec<u32>>().map(|words| NativeStates::from_words(&words))
            }
            Question::Properties => match reply.value::<Properties>() {
                Some(properties) => {
                    self.name = properties.name.unwrap_or_default();
                    self.description = properties.description.unwrap_or_default();
                    self.child_count = properties.child_count.unwrap_or_default();
                    self.accessible_id = properties.accessible_id.unwrap_or_default();
                }
                None => next.extend([Question::Name, Question::ChildCount]),
            },
            Question::Name => self.name = reply.property().unwrap_or_default(),
            Question::ChildCount => self.child_count = reply.property().unwrap_or_default(),
            Question::Description => self.description = reply.property().unwrap_or_default(),
            Question::Id => self.accessible_id = reply.property().unwrap_or_default(),
            Question::Children => {
                let follow = |children: Vec<Reference>| {
                    children.into_iter().filter_map(|child| self.object.follow(child)).collect()
                };
                self.children = reply.value().map(follow);
            }
            Question::Child(_) => {
                let child = reply.reference().and_then(|child| self.object.follow(child));
                self.children.get_or_insert_default().extend(child);
            }
            Question::Extents => {
                self.extents = self.scroll_pane_filled(toolkit).or_else(|| reply.value().map(rect));
                // A page that a GTK 4 stack no longer shows keeps its bounds and states.
                let is_page = self.parent.is_some_and(|parent| parent.placeless);
                // So does a row that a list no longer shows.
                let may_be_unmapped = is_page || self.is_recycled_row(toolkit);
                let area = self.extents.filter(|extents| may_be_unmapped && !extents.is_empty());
                next.extend(area.map(|area| Question::Reachable(area.center())));
                if let Some([only]) = self
                    .children
                    .as_deref()
                    .filter(|_| toolkit.omits_viewports() && self.role() == Role::Pane)
                {
                    next.push(Question::Content(only.clone()));
                }
                if let Some([_, _, .., last]) = self.children.as_deref().filter(|_| toolkit.is_browser()) {
                    next.extend((self.role() == Role::List).then(|| Question::SetSize(last.clone())));
                    let is_tall = self.extents.is_some_and(|own| own.height > TALL);
                    next.extend(is_tall.then(|| Question::LastRole(last.clone())));
                }
                if toolkit.misplaces_popovers() && self.parent.is_some() {
                    self.is_popover = self.native == Some(NativeRole::MENU);
                    if let (Some(NativeRole::FILLER), Some([only])) = (self.native, self.children.as_deref())
                    {
                        next.push(Question::ContentName(only.clone()));
                    }
                }
            }
            Question::SetSize(_) => {
                let attributes: HashMap<String, String> = reply.value().unwrap_or_default();
                let size = attributes.get("setsize").and_then(|size| size.parse::<i32>().ok());
                self.lacks_rows |= size.is_some_and(|size| size > self.child_count || size < 0);
            }
            Question::LastRole(row) => {
                let is_row = reply.value().map(NativeRole).is_some_and(|native| native.role().is_item());
                next.extend(is_row.then(|| Question::LastExtents(row.clone())));
            }
            Question::LastExtents(_) => {
                let sizes = reply.value().map(rect).filter(|row| !row.is_empty()).zip(self.extents);
                self.lacks_rows |= sizes.is_some_and(|(row, own)| {
                    own.bottom().saturating_sub(row.bottom()) > TALL / 2
                        || own.height / ROOMIEST > row.height.saturating_mul(self.child_count)
                });
            }
            Question::ContentName(_) => {
                self.is_popover = reply.property::<String>().is_some_and(|name| name == "GtkPopoverContent")
            }
            Question::Header(_) => next
                .extend(reply.reference().and_then(|at| self.object.follow(at)).map(Question::HeaderState)),
            Question::HeaderState(_) => {
                let states = reply.value::<Vec<u32>>().map(|words| NativeStates::from_words(&words));
                self.has_disabled_header = states.is_some_and(|states| !states.has(NativeStates::ENABLED));
            }
            Question::DrawnLine => {
                let drawn = reply.value::<(String, i32, i32)>();
                self.hides_text =
                    self.text.as_ref().zip(drawn).is_some_and(|(text, (drawn, ..))| masks(&drawn, text));
                if self.hides_text {
                    self.text = Some(Element::MASK.to_owned());
                }
            }
            Question::Content(_) => {
                let sizes = reply.value().map(rect).zip(self.extents);
                self.overflows = sizes
                    .is_some_and(|(content, own)| content.height > own.height || content.width > own.width);
            }
            Question::Reachable(_) => {
                self.unreachable = reply.value() == Some(false);
            }
            Question::Attributes => {
                let mut attributes: HashMap<String, String> = reply.value().unwrap_or_default();
                let mut take = |key: &str| attributes.remove(key);
                let placeholder = take("placeholder-text").or_else(|| take("placeholder"));
                self.attributes =
                    Some(Box::new((take("id").unwrap_or_default(), placeholder.unwrap_or_default())));
            }
            Question::Relations => {
                let relations: Vec<(u32, Vec<Reference>)> = reply.value().unwrap_or_default();
                let labels =
                    relations.into_iter().filter(|(kind, _)| *kind == LABELLED_BY).flat_map(|(_, to)| to);
                next.extend(
                    labels.filter_map(|label| self.object.follow(label)).take(1).map(Question::Label),
                );
            }
            Question::Label(_) => self.label = reply.property().unwrap_or_default(),
            Question::Interfaces => {
                self.ask_for_value(&reply.value::<Vec<String>>().unwrap_or_default(), toolkit, next)
            }
            Question::Text(_) => {
                self.text = reply.value();
                let is_entry = self.role() == Role::Edit && !self.has(NativeStates::MULTI_LINE);
                next.extend((is_entry && toolkit.gives_hidden_text()).then_some(Question::DrawnLine));
            }
            Question::CharacterCount if self.native != Some(NativeRole::PASSWORD_TEXT) => {
                match reply.property::<i32>() {
                    Some(0) => self.text = Some(String::new()),
                    count => {
                        next.extend(count.map(|count| Question::Text(count.min(limits::VALUE_CHARS as i32))))
                    }
                }
            }
            Question::CharacterCount => {
                let is_empty = reply.property::<i32>() == Some(0);
                self.text = Some(if is_empty { "" } else { Element::MASK }.to_owned());
            }
            Question::Number(index) => {
                self.numbers[*index] = reply.property().filter(|number: &f64| number.is_finite())
            }
            Question::Chosen(_) => {
                next.extend(
                    reply.reference().and_then(|item| self.object.follow(item)).map(Question::ChosenName),
                );
            }
            Question::ChosenName(_) => self.text = reply.property(),
        }
    }

    /// A document's text may be huge, so its length comes first.
    fn text_question(&self, toolkit: Toolkit) -> Question {
        let may_be_long = self.has(NativeStates::MULTI_LINE)
            || matches!(self.native, Some(NativeRole::TERMINAL | NativeRole::PAGE));
        if may_be_long || toolkit.needs_text_length() { Question::CharacterCount } else { Question::Text(-1) }
    }

    fn ask_for_value(&self, interfaces: &[String], toolkit: Toolkit, next: &mut Vec<Question>) {
        let offers = |interface: &str| interfaces.iter().any(|offered| offered == interface);
        let role = self.role();
        if role == Role::ComboBox && !self.has(NativeStates::EDITABLE) {
            let list = self.children.as_ref().and_then(|children| children.first());
            next.extend(
                if offers(SELECTION) { Some(&self.object) } else { list }.cloned().map(Question::Chosen),
            );
            return;
        }
        if offers(VALUE) && role != Role::DataItem {
            next.extend((0..NUMBERS.len()).map(Question::Number));
        }
        if offers(TEXT) && !matches!(role, Role::Slider | Role::ProgressBar | Role::ScrollBar) {
            next.push(self.text_question(toolkit));
        }
    }
}

/// Whether a field that holds `text` draws one sign over and over in its place, or nothing.
pub(super) fn masks(drawn: &str, text: &str) -> bool {
    let Some(sign) = drawn.chars().next() else { return text.starts_with(|first| first != '\n') };
    drawn.chars().all(|other| other == sign) && !text.starts_with(drawn) && !drawn.starts_with(text)
}
