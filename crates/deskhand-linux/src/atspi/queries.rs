//! Which calls to make about an element next, and where to store each reply.

use std::collections::HashMap;

use deskhand_base::{Point, Role, limits};
use deskhand_tree::cell::Address;
use deskhand_tree::{Detail, Element, States};
use zbus::{DeserializeDict, Type};

use super::objects::{ACCESSIBLE, ACTION, COMPONENT, Object, Reference, SELECTION, TEXT, VALUE};
use super::partial::{LISTED_CHILDREN, ON_DEMAND_CHILDREN, PartialElement};
use super::roles::{NativeRole, NativeStates};
use super::toolkit::{PARENT_COORDINATES, Toolkit};
use crate::bus::{Call, Reply};

/// Two of `AtspiRelationType`.
const LABEL_FOR: u32 = 1;
const LABELLED_BY: u32 = 2;
/// Only a web page's container that is taller than this is checked for space that its rows leave empty.
const TALL_PIXELS: i32 = 2_000;

pub(super) type Relations = Vec<(u32, Vec<Reference>)>;

pub(super) fn label_among(object: &Object, relations: Relations) -> Option<Object> {
    let labels = relations.into_iter().filter(|(kind, _)| *kind == LABELLED_BY);
    labels.flat_map(|(_, to)| to).find_map(|label| object.follow(label))
}
/// A container this many times as tall as its rows, estimated from the last row, reserves space for more rows.
const SPARSE_RATIO: i32 = 8;
/// An `AtspiTextGranularity`.
pub(super) const LINE: u32 = 3;

#[derive(Clone, Debug)]
pub(super) enum Query {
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
    LabelText(Object),
    Chosen(Object),
    ChosenName(Object),
    /// Whether the element contains its own centre. GTK 4 answers no for an unmapped widget.
    Reachable(Point),
    /// The size of the only child.
    Content(Object),
    /// The name of the only child, which identifies a pop-over.
    ContentName(Object),
    /// The child at this place, which is a header.
    Header(i32),
    HeaderState(Object),
    /// The attributes of the last child, which may give the total number of rows.
    SetSize(Object),
    /// The role of the last child and, for a row, its extents. The rows may fill little of their container.
    LastRole(Object),
    LastExtents(Object),
    /// Tells a row's expander from a button.
    FirstAction,
    /// The text as drawn.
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

impl PartialElement {
    pub fn first_queries(&self, toolkit: Toolkit) -> Vec<Query> {
        if self.states.is_some() {
            return Vec::new();
        }
        let mut queries = vec![Query::State];
        queries.extend(self.native.is_none().then_some(Query::Role));
        match toolkit.gives_all_properties() {
            true => queries.push(Query::Properties),
            false => queries.extend([Query::Name, Query::ChildCount]),
        }
        queries
    }

    /// A visible element is always read in full, because the engine would ask for that next.
    pub fn further_queries(&mut self, detail: Detail, toolkit: Toolkit, from_cache: bool) -> Vec<Query> {
        let mut queries = Vec::new();
        if !self.is_alive() {
            return queries;
        }
        let listable = !self.makes_children_on_demand()
            && !self.has_items_by_place()
            && (1..=LISTED_CHILDREN).contains(&self.child_count);
        if listable && toolkit.skips_pages_in_child_lists() && self.child_count <= ON_DEMAND_CHILDREN {
            queries.extend((0..self.child_count).map(Query::Child));
        } else if listable && self.children.is_none() {
            queries.push(Query::Children);
        }
        match self.native.filter(|_| toolkit.disables_only_headers()) {
            // A table's first child is the corner between its headers.
            Some(NativeRole::TABLE) if self.child_count > 1 => queries.push(Query::Header(1)),
            Some(NativeRole::TREE) if self.child_count > 0 => queries.push(Query::Header(0)),
            _ => {}
        }
        let visibility = self.visibility(toolkit);
        if detail == Detail::Outline && !visibility.is_empty() {
            return queries;
        }
        self.detail = Detail::Full;
        let (role, native) = (self.role(), self.native.unwrap_or_default());
        let unnamed = toolkit.shown_name(&self.name, role).is_empty();
        let is_field = matches!(role, Role::Edit | Role::ComboBox | Role::Spinner | Role::Slider);
        let mut ask = |wanted: bool, query: Query| queries.extend(wanted.then_some(query));

        let placed = visibility == States::OFFSCREEN && toolkit.places_what_is_not_showing();
        ask(visibility.is_empty() || placed, Query::Extents);
        let may_have_id = toolkit.is_browser() && native != NativeRole::STATIC;
        ask((may_have_id || (role == Role::Edit && unnamed)) && self.attributes.is_none(), Query::Attributes);
        ask(!toolkit.is_browser() && (from_cache || !toolkit.gives_all_properties()), Query::Id);
        ask(!toolkit.gives_all_properties() && unnamed && role.is_operable(), Query::Description);
        let is_switch = role == Role::CheckBox || native == NativeRole::TOGGLE_BUTTON;
        let is_named_by_label = role == Role::MenuItem && toolkit.names_items_by_label();
        let may_be_labelled = role == Role::ComboBox
            || (unnamed && (is_field || role.holds_items() || is_switch || is_named_by_label));
        // Swing ties a label to its field only in that direction.
        let may_label = toolkit.is_swing() && role == Role::Text && !unnamed;
        ask(!toolkit.is_browser() && (may_be_labelled || may_label), Query::Relations);
        let is_in_item = self.parent.and_then(|parent| parent.role).is_some_and(|role| role.role().is_item());
        ask(toolkit.calls_expanders_buttons() && role == Role::Button && is_in_item, Query::FirstAction);
        if native == NativeRole::PASSWORD_TEXT {
            ask(true, Query::CharacterCount);
        } else if role == Role::Edit
            || native == NativeRole::TERMINAL
            || (native.is_text_block() && toolkit.keeps_text_in_blocks())
        {
            ask(true, self.text_query(toolkit));
        } else {
            // Calling an interface that an object lacks makes its application print a warning.
            let is_address = native == NativeRole::TABLE_CELL
                && self.child_count == 0
                && Address::parse(&self.name).is_some();
            let has_range =
                matches!(role, Role::Slider | Role::Spinner | Role::ProgressBar | Role::ScrollBar);
            let has_choice = role == Role::ComboBox && !toolkit.names_combo_by_choice();
            let is_prose = native.is_text_block()
                && !role.is_item()
                && unnamed
                && toolkit.is_atk()
                && self.child_count == 0;
            let is_page = native == NativeRole::PAGE && !toolkit.is_browser();
            ask(is_address || has_range || has_choice || is_prose || is_page, Query::Interfaces);
        }
        queries
    }

    pub fn call(&self, query: &Query, toolkit: Toolkit) -> Call {
        let object = &self.object;
        match query {
            Query::Role => object.call(ACCESSIBLE, "GetRole", &()),
            Query::State => object.call(ACCESSIBLE, "GetState", &()),
            Query::Properties => Call::get_all(&object.peer, &object.path, ACCESSIBLE),
            Query::Name => object.get(ACCESSIBLE, "Name"),
            Query::ChildCount => object.get(ACCESSIBLE, "ChildCount"),
            Query::Description => object.get(ACCESSIBLE, "Description"),
            Query::Id => object.get(ACCESSIBLE, "AccessibleId"),
            Query::Children => object.call(ACCESSIBLE, "GetChildren", &()),
            Query::HeaderState(header) => header.call(ACCESSIBLE, "GetState", &()),
            Query::SetSize(row) => row.call(ACCESSIBLE, "GetAttributes", &()),
            Query::LastRole(row) => row.call(ACCESSIBLE, "GetRole", &()),
            Query::LastExtents(row) => row.call(COMPONENT, "GetExtents", &toolkit.coordinates()),
            Query::FirstAction => object.call(ACTION, "GetName", &0),
            Query::DrawnLine => object.call(TEXT, "GetStringAtOffset", &(0, LINE)),
            Query::Child(index) | Query::Header(index) => object.call(ACCESSIBLE, "GetChildAtIndex", index),
            Query::Extents if self.swing_popup_around().is_some() => {
                object.call(COMPONENT, "GetExtents", &PARENT_COORDINATES)
            }
            Query::Extents => object.call(COMPONENT, "GetExtents", &toolkit.coordinates()),
            Query::Content(child) => child.call(COMPONENT, "GetExtents", &toolkit.coordinates()),
            Query::Attributes => object.call(ACCESSIBLE, "GetAttributes", &()),
            Query::Relations => object.call(ACCESSIBLE, "GetRelationSet", &()),
            Query::Interfaces => object.call(ACCESSIBLE, "GetInterfaces", &()),
            Query::Text(end) => object.call(TEXT, "GetText", &(0, end)),
            Query::CharacterCount => object.get(TEXT, "CharacterCount"),
            Query::Number(index) => object.get(VALUE, NUMBERS[*index]),
            Query::Label(other) | Query::ChosenName(other) | Query::ContentName(other) => {
                other.get(ACCESSIBLE, "Name")
            }
            Query::LabelText(label) => label.call(TEXT, "GetText", &(0, -1)),
            Query::Chosen(list) => list.call(SELECTION, "GetSelectedChild", &0),
            Query::Reachable(Point { x, y }) => {
                object.call(COMPONENT, "Contains", &(x, y, toolkit.coordinates()))
            }
        }
    }

    /// Stores a reply, and adds the follow-up queries to `next`.
    pub fn take(&mut self, query: &Query, reply: &Reply, toolkit: Toolkit, next: &mut Vec<Query>) {
        match query {
            Query::Role => self.native = reply.role(),
            Query::State => self.states = reply.states(),
            Query::Properties => match reply.value::<Properties>() {
                Some(properties) => {
                    self.name = properties.name.unwrap_or_default();
                    self.description = properties.description.unwrap_or_default();
                    self.child_count = properties.child_count.unwrap_or_default();
                    self.accessible_id = properties.accessible_id.unwrap_or_default();
                }
                None => next.extend([Query::Name, Query::ChildCount]),
            },
            Query::Name => self.name = reply.property().unwrap_or_default(),
            Query::ChildCount => self.child_count = reply.property().unwrap_or_default(),
            Query::Description => self.description = reply.property().unwrap_or_default(),
            Query::Id => self.accessible_id = reply.property().unwrap_or_default(),
            Query::Children => {
                let follow = |children: Vec<Reference>| {
                    children.into_iter().filter_map(|child| self.object.follow(child)).collect()
                };
                self.children = reply.value().map(follow);
            }
            Query::Child(_) => {
                let child = reply.reference().and_then(|child| self.object.follow(child));
                self.children.get_or_insert_default().extend(child);
            }
            Query::Extents => {
                self.extents = self.scroll_pane_filled(toolkit).or_else(|| reply.rect());
                if toolkit.is_swing() {
                    self.mend_swing_extents();
                }
                // A page that a GTK 4 stack no longer shows keeps its bounds and states.
                let is_page = self.parent.is_some_and(|parent| parent.lacks_bounds);
                // A row that a list no longer shows keeps them too.
                let may_be_unmapped = toolkit.lists_unmapped() && (is_page || self.is_recycled_row(toolkit));
                let area = self.extents.filter(|extents| may_be_unmapped && !extents.is_empty());
                next.extend(area.map(|area| Query::Reachable(area.center())));
                if let Some([only]) = self
                    .children
                    .as_deref()
                    .filter(|_| toolkit.omits_viewports() && self.role() == Role::Pane)
                {
                    next.push(Query::Content(only.clone()));
                }
                if let Some([_, _, .., last]) = self.children.as_deref().filter(|_| toolkit.is_browser()) {
                    next.extend((self.role() == Role::List).then(|| Query::SetSize(last.clone())));
                    let is_tall = self.extents.is_some_and(|own| own.height > TALL_PIXELS);
                    next.extend(is_tall.then(|| Query::LastRole(last.clone())));
                }
                if toolkit.misplaces_popovers() && self.parent.is_some() {
                    self.is_popover = self.native == Some(NativeRole::MENU);
                    if let (Some(NativeRole::FILLER), Some([only])) = (self.native, self.children.as_deref())
                    {
                        next.push(Query::ContentName(only.clone()));
                    }
                }
            }
            Query::SetSize(_) => {
                let attributes: HashMap<String, String> = reply.value().unwrap_or_default();
                let size = attributes.get("setsize").and_then(|size| size.parse::<i32>().ok());
                self.lacks_rows |= size.is_some_and(|size| size > self.child_count || size < 0);
            }
            Query::LastRole(row) => {
                let is_row = reply.role().is_some_and(|native| native.role().is_item());
                next.extend(is_row.then(|| Query::LastExtents(row.clone())));
            }
            Query::LastExtents(_) => {
                let sizes = reply.rect().filter(|row| !row.is_empty()).zip(self.extents);
                self.lacks_rows |= sizes.is_some_and(|(row, own)| {
                    own.bottom().saturating_sub(row.bottom()) > TALL_PIXELS / 2
                        || own.height / SPARSE_RATIO > row.height.saturating_mul(self.child_count)
                });
            }
            Query::ContentName(_) => {
                self.is_popover = reply.property::<String>().is_some_and(|name| name == "GtkPopoverContent")
            }
            Query::Header(_) => {
                next.extend(reply.reference().and_then(|at| self.object.follow(at)).map(Query::HeaderState))
            }
            Query::HeaderState(_) => {
                let states = reply.states();
                self.has_disabled_header = states.is_some_and(|states| !states.has(NativeStates::ENABLED));
            }
            Query::FirstAction => {
                self.is_row_expander =
                    reply.value::<String>().is_some_and(|name| name.starts_with("listitem."));
            }
            Query::DrawnLine => {
                let drawn = reply.value::<(String, i32, i32)>();
                self.hides_text =
                    self.text.as_ref().zip(drawn).is_some_and(|(text, (drawn, ..))| masks(&drawn, text));
                if self.hides_text {
                    self.text = Some(Element::MASK.to_owned());
                }
            }
            Query::Content(_) => {
                let sizes = reply.rect().zip(self.extents);
                self.overflows = sizes
                    .is_some_and(|(content, own)| content.height > own.height || content.width > own.width);
            }
            Query::Reachable(_) => {
                self.unreachable = reply.value() == Some(false);
            }
            Query::Attributes => {
                let mut attributes: HashMap<String, String> = reply.value().unwrap_or_default();
                let mut take = |key: &str| attributes.remove(key);
                let placeholder = take("placeholder-text").or_else(|| take("placeholder"));
                self.attributes =
                    Some(Box::new((take("id").unwrap_or_default(), placeholder.unwrap_or_default())));
            }
            Query::Relations => {
                let relations: Relations = reply.value().unwrap_or_default();
                let labelled = relations.iter().find(|(kind, _)| *kind == LABEL_FOR && toolkit.is_swing());
                self.labelled = labelled.and_then(|(_, to)| self.object.follow(to.first()?.clone()));
                next.extend(label_among(&self.object, relations).map(Query::Label));
            }
            Query::Label(label) => {
                self.label = reply.property().unwrap_or_default();
                let is_named_by_it = toolkit.names_items_by_label() && self.role() == Role::MenuItem;
                next.extend(is_named_by_it.then(|| Query::LabelText(label.clone())));
            }
            Query::LabelText(_) => self.name = reply.value().unwrap_or_default(),
            Query::Interfaces => {
                self.ask_for_value(&reply.value::<Vec<String>>().unwrap_or_default(), toolkit, next)
            }
            Query::Text(_) => {
                self.text = reply.value();
                let is_entry = self.role() == Role::Edit && !self.has(NativeStates::MULTI_LINE);
                next.extend((is_entry && toolkit.gives_hidden_text()).then_some(Query::DrawnLine));
            }
            Query::CharacterCount if self.native != Some(NativeRole::PASSWORD_TEXT) => {
                match reply.property::<i32>() {
                    Some(0) => self.text = Some(String::new()),
                    count => {
                        next.extend(count.map(|count| Query::Text(count.min(limits::VALUE_CHARS as i32))))
                    }
                }
            }
            Query::CharacterCount => {
                let is_empty = reply.property::<i32>() == Some(0);
                self.text = Some(if is_empty { "" } else { Element::MASK }.to_owned());
            }
            Query::Number(index) => {
                self.numbers[*index] = reply.property().filter(|number: &f64| number.is_finite())
            }
            Query::Chosen(_) => {
                next.extend(
                    reply.reference().and_then(|item| self.object.follow(item)).map(Query::ChosenName),
                );
            }
            Query::ChosenName(_) => self.text = reply.property(),
        }
    }

    /// A document's text may be huge, so its length comes first.
    fn text_query(&self, toolkit: Toolkit) -> Query {
        let may_be_long = self.has(NativeStates::MULTI_LINE)
            || matches!(self.native, Some(NativeRole::TERMINAL | NativeRole::PAGE));
        if may_be_long || toolkit.needs_text_length() { Query::CharacterCount } else { Query::Text(-1) }
    }

    fn ask_for_value(&self, interfaces: &[String], toolkit: Toolkit, next: &mut Vec<Query>) {
        let offers = |interface: &str| interfaces.iter().any(|offered| offered == interface);
        let role = self.role();
        if role == Role::ComboBox && !self.has(NativeStates::EDITABLE) {
            let list = self.children.as_ref().and_then(|children| children.first());
            next.extend(
                if offers(SELECTION) { Some(&self.object) } else { list }.cloned().map(Query::Chosen),
            );
            return;
        }
        if offers(VALUE) && role != Role::DataItem {
            next.extend((0..NUMBERS.len()).map(Query::Number));
        }
        if offers(TEXT) && !matches!(role, Role::Slider | Role::ProgressBar | Role::ScrollBar) {
            next.push(self.text_query(toolkit));
        }
    }
}

/// Whether a field that holds `text` draws a repeated mask character, or nothing, in its place.
pub(super) fn masks(drawn: &str, text: &str) -> bool {
    let Some(sign) = drawn.chars().next() else { return text.starts_with(|first| first != '\n') };
    drawn.chars().all(|other| other == sign) && !text.starts_with(drawn) && !drawn.starts_with(text)
}
