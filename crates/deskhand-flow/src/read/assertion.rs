//! The checks that follow a step.

use deskhand_base::text::quote;
use deskhand_json::{Keys, Value};
use deskhand_protocol::{Command, Condition, Kind as ArgumentKind, Surface, TextExtent, Verb, parse, verbs};

use super::context::Context;
use super::fields::Fields;
use super::given::{extent, text_test, with_case};
use super::syntax::Syntax;
use super::{GUARDS, key_hints, selector, unused};
use crate::flow::{Assertion, Baseline, Check, ExpectedRows};

#[rustfmt::skip]
pub(super) const ASSERTION: Keys = Keys {
    known: &[
        "type", "timeoutMs", "description",
        "selector", "expected", "exact", "caseSensitive", "range", "query", "path", "masks", "tolerance",
    ],
    guards: GUARDS,
};
/// The keys before these are for every type.
const FIRST_OWN_KEY: usize = 3;

/// A type of assertion: the keys that it uses, and how it is read.
pub(super) struct Kind {
    pub name: &'static str,
    keys: &'static [&'static str],
    read: fn(&Reader<'_>) -> Option<Check>,
}

const TEXT_KEYS: &[&str] = &["selector", "expected", "exact", "caseSensitive"];

#[rustfmt::skip]
pub(super) const KINDS: &[Kind] = &[
    Kind { name: "exists", keys: &["selector"], read: |it| screen(Condition::Exists { selector: it.element()? }) },
    Kind { name: "not_exists", keys: &["selector"], read: |it| screen(Condition::Gone { selector: it.element()? }) },
    Kind { name: "count", keys: &["selector", "expected"], read: |it| it.count() },
    Kind { name: "state", keys: &["selector", "expected"], read: |it| it.state() },
    Kind { name: "text_contains", keys: TEXT_KEYS, read: |it| it.text(extent(&it.fields)) },
    Kind { name: "text_equals", keys: TEXT_KEYS, read: |it| it.text(TextExtent::Whole) },
    Kind { name: "text_matches", keys: &["selector", "expected", "caseSensitive"], read: |it| it.text(TextExtent::Pattern) },
    Kind { name: "window_title", keys: &["expected", "exact", "caseSensitive"], read: |it| it.title() },
    Kind { name: "process_running", keys: &["expected", "exact"], read: |it| it.process() },
    Kind { name: "table_equals", keys: &["selector", "expected", "range", "caseSensitive"], read: |it| it.table() },
    Kind { name: "query_equals", keys: &["query", "expected", "caseSensitive"], read: |it| it.query() },
    Kind { name: "file_exists", keys: &["path"], read: |it| it.file(false) },
    Kind { name: "file_contains", keys: &["path", "expected", "exact", "caseSensitive"], read: |it| it.file(true) },
    Kind { name: "screenshot_matches", keys: &["selector", "expected", "masks", "tolerance"], read: |it| it.picture() },
];

/// What an assertion with no selector of its own is about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'s> {
    Nothing,
    Element(&'s str),
    /// What the step prints or reads.
    Output,
}

struct Reader<'t> {
    fields: Fields<'t>,
    name: &'static str,
    selector: Option<String>,
    has_output: bool,
    surface: Surface,
}

pub(super) fn read(
    value: &Value<'_>,
    subject: Subject<'_>,
    surface: Surface,
    context: &Context<'_>,
) -> Option<Assertion> {
    let fields = Fields::new(value, &ASSERTION, key_hints::IN_AN_ASSERTION, context)?;
    let kind = fields.choice("type", &Vec::from_iter(KINDS.iter().map(|kind| (kind.name, kind))));
    let (timeout_ms, description) = (fields.integer("timeoutMs", 0..=u32::MAX), fields.label("description"));
    let own = selector::plain(&fields, "selector", surface);
    let has_output = matches!(subject, Subject::Output) && fields.get("selector").is_none();
    let selector = own
        .or_else(|| if let Subject::Element(selector) = subject { Some(selector.to_owned()) } else { None });

    let &Kind { name, keys, read } = fields.required(kind, "An assertion", "type", "exists")?;
    let hint = match name {
        "exists" | "not_exists" => "To check a text, use text_contains or text_equals.".to_owned(),
        _ => format!("It uses {}.", keys.iter().map(|key| quote(key)).collect::<Vec<_>>().join(", ")),
    };
    let others = ASSERTION.known[FIRST_OWN_KEY..].iter().copied().filter(|key| !keys.contains(key));
    unused::refuse(&fields, others, name, &hint);
    let reader = Reader { fields, name, selector, has_output, surface };
    let check = read(&reader)?;
    check.condition().inspect(|condition| reader.fields.check_can_fail(condition));
    Some(Assertion { kind: name, check, timeout_ms, description })
}

fn screen(condition: Condition) -> Option<Check> {
    Some(Check::Screen(condition))
}

impl Reader<'_> {
    fn element(&self) -> Option<String> {
        self.fields.required(self.selector.clone(), self.name, "selector", "Button#Save")
    }

    fn expected(&self, example: &str) -> Option<String> {
        self.fields.required(self.fields.name("expected"), self.name, "expected", example)
    }

    /// `expected` as `parse` reads it, or `stand_in` while a variable in it has no value yet.
    fn parsed<T>(
        &self,
        example: &str,
        parse: impl Fn(&str) -> Option<T>,
        stand_in: T,
        hint: &str,
    ) -> Option<T> {
        let place = self.fields.required(self.fields.get("expected"), self.name, "expected", example)?;
        let filled = self.fields.context.fill(&place, place.string()?, Syntax::Plain)?;
        let value = if filled.has_gaps { Some(stand_in) } else { parse(filled.text.trim()) };
        if value.is_none() {
            place.error(format!("{} cannot expect {}.", self.name, quote(&filled.text)), hint);
        }
        value
    }

    fn count(&self) -> Option<Check> {
        let count = self.parsed("3", |text| text.parse().ok(), 1, "Give a whole number.");
        screen(Condition::Count { selector: self.element()?, count: count? })
    }

    fn state(&self) -> Option<Check> {
        let ArgumentKind::Choice(names) = verbs::Wait::definition().argument("state")?.kind else {
            return None;
        };
        let parse = |text: &str| serde_json::from_value(text.to_lowercase().into()).ok();
        let state = self.parsed(
            "checked",
            parse,
            verbs::ElementState::Enabled,
            &format!("Use one of: {}.", names.join(", ")),
        );
        screen(Condition::State { selector: self.element()?, state: state? })
    }

    fn text(&self, extent: TextExtent) -> Option<Check> {
        let test = text_test(&self.fields, self.name, "expected", extent);
        if self.has_output {
            Some(Check::Output(test?))
        } else {
            screen(Condition::Text { selector: self.element()?, test: test? })
        }
    }

    fn title(&self) -> Option<Check> {
        screen(Condition::WindowTitle(with_case(
            &self.fields,
            self.expected("part of the title")?,
            extent(&self.fields),
        )))
    }

    fn process(&self) -> Option<Check> {
        screen(Condition::ProcessRunning { name: self.expected("the name of the process")? })
    }

    fn table(&self) -> Option<Check> {
        let is_range = |text: &str| text.parse::<deskhand_tree::cell::CellRange>().map(drop);
        let (range, rows) = (self.fields.checked("range", Syntax::Plain, is_range), self.rows());
        Some(Check::Rows(verbs::Table { selector: self.element()?, range }.into(), rows?))
    }

    fn query(&self) -> Option<Check> {
        let query = self.fields.checked("query", Syntax::Sql, |_| Ok(()));
        let (query, rows) =
            (self.fields.required(query, self.name, "query", "SELECT count(*) FROM elements"), self.rows());
        Some(Check::Rows(Command::from(verbs::Sql { query: query? }), rows?))
    }

    /// A list of rows, each a list of cells or an object of columns. One value alone is a row of one cell.
    fn rows(&self) -> Option<ExpectedRows> {
        let given =
            self.fields.required(self.fields.get("expected"), self.name, "expected", "the rows")?.list();
        let cell = |value: &Value<'_>| match value.to_json().is_null() {
            true => Some(String::new()),
            false => Some(self.fields.context.fill(value, value.string()?, Syntax::Plain)?.text),
        };
        let names = given.first().filter(|first| first.is_object()).and_then(Value::entries);
        let columns: Option<Vec<String>> =
            names.map(|members| members.iter().map(|(name, _)| (*name).to_owned()).collect());
        let row = |row: &Value<'_>| {
            let Some(columns) = &columns else { return row.list().iter().map(cell).collect() };
            let members = row.entries()?;
            let named =
                |column: &String| members.iter().find(|(name, _)| name == column).map(|(_, value)| value);
            if members.len() != columns.len() || columns.iter().any(|column| named(column).is_none()) {
                row.error("This row has other columns than the first.", "Give each row the same keys.");
            }
            columns.iter().map(|column| cell(named(column)?)).collect::<Option<Vec<_>>>()
        };
        let rows = given.iter().map(row).collect::<Vec<_>>().into_iter().collect::<Option<_>>()?;
        Some(ExpectedRows {
            columns,
            rows,
            case_sensitive: self.fields.boolean("caseSensitive") == Some(true),
        })
    }

    fn file(&self, has_text: bool) -> Option<Check> {
        let path = self.fields.required(
            self.fields.path("path", Syntax::Plain),
            self.name,
            "path",
            "{{runDir}}/saved.txt",
        );
        self.fields.refuse_empty_variables("path");
        let test = if has_text {
            Some(text_test(&self.fields, self.name, "expected", extent(&self.fields))?)
        } else {
            None
        };
        Some(Check::File(path?.into(), test))
    }

    fn picture(&self) -> Option<Check> {
        let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || " -_".contains(c));
        let named = |text: &str| {
            Some(text.strip_suffix(".png").unwrap_or(text).to_owned())
                .filter(|it| !it.is_empty() && is_plain(it))
        };
        let name = self.parsed(
            "main-window",
            named,
            String::new(),
            "Name the baseline with letters, digits, spaces, - and _.",
        );
        let (mut masked_elements, mut masked_areas) = (Vec::new(), Vec::new());
        for mask in self.fields.get("masks").iter().flat_map(Value::list) {
            match parse::region(mask.string()?) {
                Ok(area) => masked_areas.push(area),
                Err(_) => masked_elements.push(selector::listed(&mask, self.surface, self.fields.context)?),
            }
        }
        let tolerance = self.fields.get("tolerance").map_or(Some(0.0), |value| value.number(0.0..=50.0))?;
        let folder = self.fields.context.scope().folder.join("baselines");
        Some(Check::Picture(Baseline {
            name: name?,
            folder,
            selector: self.selector.clone(),
            masked_elements,
            masked_areas,
            tolerance,
        }))
    }
}
