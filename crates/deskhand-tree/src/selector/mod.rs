//! Selectors: how a person names an element. `docs/selectors.md` describes the language.

mod element_id;
mod grid;
mod index;
mod layout;
mod matching;
mod misses;
mod parse;
mod query;
mod ranking;
mod repair;
mod roles;
pub mod template;
#[cfg(test)]
mod tests;
mod typo;
mod unique;
mod unlisted;

use std::fmt;

use deskhand_base::{Point, Result, Role, text};
pub use element_id::ElementId;
use index::Index;
pub use query::{Query, QueryKind};
use regex::Regex;
pub use roles::{fit as role_fit, spellings as role_spellings};
pub use typo::likely_typo;
pub use unique::{candidate, candidates, unique, unique_many};

use crate::{Element, NodeId, States, Tree};

/// Each field that has no name or label, with the text beside it that a person takes for one.
pub fn captions(tree: &Tree) -> Vec<(NodeId, &str)> {
    let index = Index::new(tree);
    let is_unnamed = |&at: &usize| {
        let element = index.element(at);
        roles::is_field(element) && text::is_blank(&element.name) && text::is_blank(&element.label)
    };
    let caption =
        |at: usize| Some((index.id(at), matching::shown_name(index.element(index.label_beside(at)?))));
    (0..index.entries.len()).filter(is_unnamed).filter_map(caption).collect()
}

/// Anything that names an element.
#[derive(Clone, Debug)]
pub enum Locator {
    Selector(Selector),
    /// `e12`, from a snapshot.
    Ref(u64),
    ElementId(ElementId),
    /// `ocr:Save`: text on the screen.
    Ocr(String),
    /// `point:120,40`: a pixel of the desktop or the page.
    Point(Point),
    /// `css=a.next`: for a web page to evaluate.
    Query(Query),
}

impl Locator {
    /// An error is `invalid_parameter`, and points at the place.
    pub fn parse(source: &str) -> Result<Self> {
        parse::template(source, Default::default())
    }
}

/// One or more steps, outermost first.
#[derive(Clone, Debug)]
pub struct Selector {
    steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matches {
    /// The best matches, in tree order. More than one is a tie.
    pub best: Vec<NodeId>,
    /// Every match that is not hidden, in tree order. Nested elements that are one thing count once.
    pub all: Vec<NodeId>,
    /// Reading the scrolled-away elements in full could not change `best`.
    pub settled: bool,
}

impl Selector {
    pub fn matches(&self, tree: &Tree) -> Matches {
        let index = Index::new(tree);
        let hits = index.evaluate(&self.steps);
        let (best, _) = index.rankings(&hits);
        Matches {
            settled: index.is_settled(best.first()),
            best: best.iter().map(|hit| index.id(hit.at)).collect(),
            all: index.without_duplicates(&hits).iter().map(|hit| index.id(hit.at)).collect(),
        }
    }

    pub fn last_role(&self) -> Option<Role> {
        self.steps.last()?.role
    }

    pub fn names_a_row(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.filters).any(|filter| matches!(filter, Filter::Row(_)))
    }

    /// The words that its row shows, as far as it says. They tell which way to scroll.
    pub fn row_words(&self) -> Option<&str> {
        let mut filters = self.steps.iter().rev().flat_map(|step| &step.filters);
        self.last_name().or(filters.find_map(|filter| match filter {
            Filter::Row(name)
            | Filter::Has(name)
            | Filter::Equals(Property::Name | Property::Value, name) => Some(name.written.as_str()),
            _ => None,
        }))
    }

    pub fn last_name(&self) -> Option<&str> {
        Some(&self.steps.last()?.name.as_ref()?.written)
    }
}

#[derive(Clone, Debug, Default)]
struct Step {
    role: Option<Role>,
    name: Option<Name>,
    filters: Vec<Filter>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Name {
    written: String,
    folded: String,
}

impl Name {
    fn new(written: &str) -> Self {
        Self { written: written.to_owned(), folded: text::fold(written) }
    }
}

#[derive(Clone, Debug)]
enum Filter {
    /// Counts from 1.
    Nth(usize),
    Equals(Property, Name),
    Pattern(Property, Regex),
    Has(Name),
    Near(Name),
    Row(Name),
    Column(Name),
    With(States),
    Without(States),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Property {
    Name,
    Value,
    Class,
    Framework,
}

impl Property {
    const KEYS: [(&str, Self); 4] = [
        ("name", Self::Name),
        ("value", Self::Value),
        ("class", Self::Class),
        ("framework", Self::Framework),
    ];

    fn named(key: &str) -> Option<Self> {
        Self::KEYS.into_iter().find(|(known, _)| *known == key).map(|(_, property)| property)
    }

    fn key(self) -> &'static str {
        Self::KEYS[self as usize].0
    }

    fn of(self, element: &Element) -> Option<&str> {
        match self {
            Self::Name => Some(matching::shown_name(element).trim()),
            Self::Value => element.value.as_deref(),
            Self::Class => Some(&element.class_name),
            Self::Framework => Some(&element.framework),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.steps.iter().map(Step::to_string).collect();
        f.write_str(&steps.join(" >> "))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#", self.role.map_or("", Role::name))?;
        match &self.name {
            None => f.write_str("*")?,
            Some(name) if parse::needs_quotes(&name.written) => f.write_str(&text::quote(&name.written))?,
            Some(name) => f.write_str(&name.written)?,
        }
        self.filters.iter().try_for_each(|filter| write!(f, "{filter}"))
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nth(n) => write!(f, "[nth={n}]"),
            Self::Equals(property, name) => write!(f, "[{}={}]", property.key(), text::quote(&name.written)),
            Self::Pattern(property, regex) => {
                let escaped = regex.as_str().replace('\\', "\\\\").replace('"', "\\\"");
                write!(f, "[{}~=\"{escaped}\"]", property.key())
            }
            Self::Has(name) => write!(f, "[has={}]", text::quote(&name.written)),
            Self::Near(name) => write!(f, "[near={}]", text::quote(&name.written)),
            Self::Row(name) => write!(f, "[row={}]", text::quote(&name.written)),
            Self::Column(name) => write!(f, "[column={}]", text::quote(&name.written)),
            Self::With(States::DISABLED) => f.write_str("[!enabled]"),
            Self::Without(States::DISABLED) => f.write_str("[enabled]"),
            Self::With(state) => write!(f, "[{}]", state.names().concat()),
            Self::Without(state) => write!(f, "[!{}]", state.names().concat()),
        }
    }
}
