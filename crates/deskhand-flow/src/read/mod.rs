//! From a file's bytes to a `Flow`, or to all of its faults. No desktop is needed.

mod action;
mod assertion;
mod context;
mod data;
mod fields;
mod given;
mod include;
mod key_hints;
pub mod schema;
mod selector;
mod step;
mod syntax;
#[cfg(test)]
mod tests;
mod unused;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use context::Context;
use deskhand_backend::BrowserKind;
use deskhand_base::text::{cut, fold_key, is_blank, is_variable_name, one_line};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::guard::secrets::{Secrets, named, placeholders};
use deskhand_json as json;
use deskhand_json::{Keys, Reading, Value};
use deskhand_os::Caller;
use deskhand_protocol::Surface;
use fields::Fields;

use crate::flow::{Edits, Flow, Scope, Section, Step};

pub(crate) const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

/// Keys of guards. Ignoring a misplaced one would run the flow without that guard.
const GUARDS: &[(&str, &str)] = &[
    ("targetLock", "at the top of the flow"),
    ("dryRun", "on the command line, as --dry-run"),
    ("allowedProcesses", "in config.json, inside \"settings\""),
    ("allowedOrigins", "in config.json, inside \"settings\""),
];

#[rustfmt::skip]
const FLOW: Keys = Keys {
    known: &[
        "$schema", "schemaVersion", "testName", "description", "targetApp", "backend", "targetLock", "stopOnFailure",
        "timeoutSeconds", "createdAt", "steps", "before", "after", "whenever", "data", "tags", "skip",
    ],
    guards: GUARDS,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// What only a run needs, such as a variable's value, is a warning when it is missing.
    Validate,
    Run,
    /// An agent's steps, run at once, in which refs mean something.
    Explore,
}

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// For a flow without a `testName`.
    pub name: &'a str,
    pub variables: &'a BTreeMap<String, String>,
    /// Secrets come from its environment.
    pub caller: &'a Caller,
    pub purpose: Purpose,
    /// The flow's file. Without one, the files that it names are looked for in the caller's directory.
    pub file: Option<&'a Path>,
    pub edits: Option<&'a Edits>,
    /// The rows of its data to read, if not all.
    pub rows: Option<&'a [u32]>,
    /// Receives the included files and files of data, with their links followed.
    pub opened: Option<&'a RefCell<BTreeSet<PathBuf>>>,
}

impl<'a> Inputs<'a> {
    pub fn new(
        name: &'a str,
        variables: &'a BTreeMap<String, String>,
        caller: &'a Caller,
        purpose: Purpose,
    ) -> Self {
        Self { name, variables, caller, purpose, file: None, edits: None, rows: None, opened: None }
    }
}

const BACKENDS: &[(&str, Surface)] = &[
    ("desktop", Surface::Desktop),
    ("web", Surface::Web),
    ("playwright", Surface::Web),
    // Reports name the desktop so, and agents copy that into flows.
    ("desktop_uia", Surface::Desktop),
    ("desktop_atspi", Surface::Desktop),
];

/// The variables of `NAME=VALUE` pairs. A name that comes twice is refused, since one of its values would be lost.
pub fn variables<'p>(pairs: impl IntoIterator<Item = &'p str>) -> Result<BTreeMap<String, String>> {
    let refusal = |message: String, hint: &str| ErrorType::InvalidParameter.because(message).with_hint(hint);
    let mut variables = BTreeMap::new();
    for (position, pair) in (1..).zip(pairs) {
        // The pair is not repeated: it may be a password.
        let (name, value) =
            pair.split_once('=').filter(|(name, _)| is_variable_name(name)).ok_or_else(|| {
                refusal(
                    format!("Variable {position} has no name."),
                    "Write NAME=VALUE, with a name that starts with a letter.",
                )
            })?;
        if variables.insert(name.to_owned(), value.to_owned()).is_some() {
            return Err(refusal(format!("The variable {name} is given twice."), "Keep one of its values."));
        }
    }
    Ok(variables)
}

pub fn action_names() -> impl Iterator<Item = &'static str> {
    action::ACTIONS.iter().map(|action| action.name)
}

pub fn assertion_names() -> impl Iterator<Item = &'static str> {
    assertion::KINDS.iter().map(|kind| kind.name)
}

/// Gives one test, or one for each row of the flow's data.
pub fn read(bytes: &[u8], inputs: &Inputs<'_>) -> Reading<Vec<Flow>> {
    let file = inputs.file.map(|file| inputs.caller.resolve(file));
    let folder = file.as_deref().map_or_else(|| inputs.caller.directory.clone(), folder_of);
    let scope =
        Arc::new(Scope { file: file.and_then(|file| file.canonicalize().ok()), folder, ..Scope::default() });
    let (mut rows, mut is_skipped) = (None, false);
    let Reading { mut faults, .. } = json::read(bytes, |root| {
        is_skipped = root
            .peek("skip")
            .is_some_and(|skip| skip.scalar().is_some() && !skip.is_blank() && !skip.is_word("false"));
        let data = root.peek("data").filter(|data| !data.is_blank() && !data.to_json().is_null())?;
        rows = data::rows(&data, root.text(), &Context::new(inputs, scope.clone()));
        Some(())
    });
    // A skipped flow needs no variables and no secrets.
    let inputs = Inputs { purpose: if is_skipped { Purpose::Validate } else { inputs.purpose }, ..*inputs };
    let has_no_rows = faults.iter().any(json::Fault::is_error);
    let inputs = Inputs { purpose: if has_no_rows { Purpose::Validate } else { inputs.purpose }, ..inputs };
    let rows: Vec<(Option<u32>, data::Row)> =
        rows.map_or(vec![(None, Vec::new())], |rows| (1..).map(Some).zip(rows).collect());
    let mut tests = Vec::new();
    for (number, row) in
        rows.iter().filter(|(number, _)| inputs.rows.zip(*number).is_none_or(|(rows, it)| rows.contains(&it)))
    {
        let given = Arc::new(inputs.variables.clone().into_iter().chain(row.iter().cloned()).collect());
        let reading = read_test(
            bytes,
            &Inputs { variables: &given, ..inputs },
            scope_of_row(&scope, row, inputs.caller),
        );
        for mut fault in reading.faults.into_iter().filter(|fault| fault.is_error() || !has_no_rows) {
            let is_same = |known: &json::Fault| {
                (known.line, known.column, &known.message) == (fault.line, fault.column, &fault.message)
            };
            if !faults.iter().any(is_same) && faults.len() < MOST_FAULTS {
                fault.hint.extend(number.map(|number| format!(" (In row {number} of the data.)")));
                faults.push(fault);
            }
        }
        tests.extend(reading.value.map(|flow| Flow {
            name: name_in_row(&flow, *number, row),
            row: *number,
            given,
            ..flow
        }));
    }
    faults.sort_by_key(|fault| (fault.line, fault.column));
    Reading { value: (!faults.iter().any(json::Fault::is_error)).then_some(tests), faults }
}

/// Whether the file is sound JSON that was not meant as a flow: a list, or an object with no key of a flow's own.
pub(crate) fn is_data(bytes: &[u8]) -> bool {
    const OWN_KEYS: [&str; 9] =
        ["steps", "step", "action", "testName", "targetApp", "before", "after", "whenever", "timeoutSeconds"];
    let has_steps =
        |value: &Value<'_>| value.is_list() && value.list().iter().any(|item| item.peek("action").is_some());
    let is_flow = |root: &Value<'_>| {
        OWN_KEYS.iter().any(|key| root.peek(key).is_some())
            || root.entries().into_iter().flatten().any(|(_, value)| has_steps(&value))
    };
    json::read(bytes, |root| Some(!root.is_object() || !is_flow(&root))).value == Some(true)
}

pub(crate) fn has_test_name(bytes: &[u8]) -> bool {
    json::read(bytes, |root| root.peek("testName").map(drop)).value.is_some()
}

/// A model's secrets stay in place, for the engine to judge where they would go.
fn scope_of_row(scope: &Scope, row: &data::Row, caller: &Caller) -> Arc<Scope> {
    let secret = |(column, cell): &(String, String)| {
        let found =
            placeholders(cell).find(|found| found.is_secret && found.range.len() == cell.trim().len())?;
        (!named::is_model(caller)).then(|| (column.clone(), found.name.to_owned()))
    };
    Arc::new(Scope { secret_columns: row.iter().filter_map(secret).collect(), ..scope.clone() })
}

const MOST_FAULTS: usize = 202;

/// The test's name, with its row's number and first value. A value that may be a password is left out.
fn name_in_row(flow: &Flow, number: Option<u32>, row: &data::Row) -> String {
    let Some(number) = number else { return flow.name.clone() };
    let may_be_secret = |column: &str| {
        ["pass", "pw", "secret", "token", "pin", "key"].iter().any(|it| column.to_lowercase().contains(it))
    };
    let first = row
        .first()
        .filter(|(column, value)| !may_be_secret(column) && !is_blank(value) && !flow.name.contains(value));
    let value = first
        .map(|(_, value)| format!(": {}", one_line(cut(&flow.secrets.mask(value), 40))))
        .unwrap_or_default();
    format!("{} [{number}{value}]", flow.name)
}

/// Without `.` and `..`, and as programs on Windows expect it.
fn folder_of(file: &Path) -> PathBuf {
    let folder = std::path::absolute(file)
        .unwrap_or_else(|_| file.to_owned())
        .parent()
        .map(Path::to_owned)
        .unwrap_or_default();
    let plain =
        folder.to_str().and_then(|text| text.strip_prefix(r"\\?\")).filter(|rest| !rest.starts_with("UNC"));
    plain.map_or(folder.clone(), PathBuf::from)
}

fn read_test(bytes: &[u8], inputs: &Inputs<'_>, scope: Arc<Scope>) -> Reading<Flow> {
    let context = Context::new(inputs, scope);
    let mut reading = masked(json::read(bytes, |root| flow(&root, &context)), &context);
    if let Some(flow) = reading.value.as_mut().filter(|flow| flow.skip.is_none()) {
        flow.warnings = reading.faults.iter().map(ToString::to_string).collect();
    }
    reading
}

fn masked<T>(mut reading: Reading<T>, context: &Context<'_>) -> Reading<T> {
    let secrets = context.secrets();
    for fault in &mut reading.faults {
        (fault.message, fault.hint) = (secrets.mask(&fault.message), secrets.mask(&fault.hint));
    }
    reading
}

/// Reads a step again, now that the run has given its variables their values.
pub(crate) fn read_again(
    step: &Step,
    flow: &Flow,
    saved: &BTreeMap<String, String>,
    caller: &Caller,
    secrets: &mut Secrets,
) -> Result<Step> {
    let inputs = Inputs::new("", &flow.given, caller, Purpose::Run);
    let context = Context::new(&inputs, step.scope.clone());
    context.secrets.replace(secrets.clone());
    let awaited = saved.iter().filter(|(name, _)| step.awaited.contains(*name));
    context.saved.borrow_mut().extend(awaited.map(|(name, value)| (name.clone(), Some(value.clone()))));
    let reading =
        json::read(step.written.text.as_bytes(), |root| step::read_all(vec![root], "step", &context).pop());
    let Reading { value, faults } = masked(reading, &context);
    secrets.add_all(&context.secrets());
    let refusal = || {
        let fault = faults.iter().find(|fault| fault.is_error());
        let (message, hint) =
            fault.map(|fault| (fault.message.as_str(), fault.hint.as_str())).unwrap_or_default();
        ErrorType::NotApplied
            .because(format!("With the saved values the step cannot run. {message}"))
            .with_hint(hint)
    };
    Ok(Step {
        number: step.number,
        section: step.section,
        written: step.written.clone(),
        ..value.ok_or_else(refusal)?
    })
}

fn flow(root: &Value<'_>, context: &Context<'_>) -> Option<Flow> {
    if root.is_list() {
        root.error("The file holds a list, and a flow is an object.", "Wrap it: {\"steps\": [ … ]}.");
        return None;
    }
    let keys: Vec<_> = root.entries()?.iter().map(|(name, _)| fold_key(name)).collect();
    let has = |key: &str| keys.contains(&fold_key(key));
    if !has("steps") && ["settings", "agentSettings", "rules"].into_iter().any(has) {
        root.error("This is a config, and not a flow.", "`deskhand doctor` checks your config.json.");
        return None;
    }
    let fields = Fields::new(root, &FLOW, key_hints::IN_A_FLOW, context)?;
    check_version(&fields)?;
    let scope = Scope { surface: backend(&fields).unwrap_or_default(), ..Scope::clone(&context.scope()) };
    context.scope.replace(Arc::new(scope));
    context.is_target_locked.set(fields.boolean("targetLock").unwrap_or(false));
    let (name, target_app) = (fields.text("testName"), fields.names("targetApp"));

    let section = |key: &str, section: Section| {
        let listed = fields.get(key).map(|steps| steps.list()).unwrap_or_default();
        let steps = step::read_all(listed, &format!("{key}, step"), context).into_iter();
        steps.map(|step| Step { section: Some(section), ..step }).collect::<Vec<_>>()
    };
    let mut steps = section("before", Section::Before);
    steps.extend(step::read_all(listed_steps(&fields), "step", context));
    steps.extend(section("after", Section::After));
    include::read_handlers(&fields);
    // Steps from several lists are numbered as they run.
    if steps.iter().any(|step| step.section.is_some() || step.scope.included_as.is_some()) {
        steps.iter_mut().zip(1..).for_each(|(step, number)| step.number = number);
    }

    // A flow that would check nothing does not count as passed.
    let reasons: Option<Vec<_>> =
        steps.iter().filter(|step| step.section.is_none()).map(|step| step.skip.clone()).collect();
    let skip =
        fields.skip().or_else(|| reasons?.pop().filter(|_| context.inputs.purpose != Purpose::Explore));
    let seconds = fields.integer("timeoutSeconds", 0..=u32::MAX).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    fields.label("description");
    let tags = fields.get("tags").map(|tags| tags.list()).unwrap_or_default();
    let tags = tags
        .iter()
        .filter_map(Value::string)
        .flat_map(|tags| tags.split(','))
        .map(|tag| tag.trim().to_owned());
    Some(Flow {
        name: name.map_or_else(|| context.inputs.name.to_owned(), |name| context.secrets().mask(&name)),
        row: None,
        tags: tags.collect(),
        skip,
        target_app,
        target_lock: context.is_target_locked.get(),
        stop_on_failure: fields.boolean("stopOnFailure").unwrap_or(true),
        timeout: (seconds > 0).then(|| Duration::from_secs(seconds.into())),
        steps: steps.into_iter().map(Arc::new).collect(),
        handlers: context.handlers.take(),
        secrets: context.secrets(),
        given: Arc::default(),
        variables: context.variables(),
        warnings: Vec::new(),
    })
}

/// `None` if the steps cannot be judged by this version's rules.
fn check_version(fields: &Fields<'_>) -> Option<()> {
    if let Some(version) = fields.get("schemaVersion")
        && let Some(number) = version.integer(0..=u32::MAX).filter(|&number| number != 1)
    {
        let message = format!("The flow is of version {number}, and this deskhand reads version 1.");
        version.error(message, if number > 1 { "Update deskhand." } else { "Set \"schemaVersion\" to 1." });
        return (number == 0).then_some(());
    }
    Some(())
}

/// The `steps` of a flow or of an entry of `whenever`, of which there must be some.
fn listed_steps<'t>(fields: &Fields<'t>) -> Vec<Value<'t>> {
    let listed = fields.get("steps").map(|steps| steps.list()).unwrap_or_default();
    if listed.is_empty() {
        let place = fields.get("steps").unwrap_or_else(|| fields.whole().clone());
        place.error("The flow has no steps.", "Add \"steps\": [{\"action\": …}].");
    }
    listed
}

/// Of a flow or a step.
fn backend(fields: &Fields<'_>) -> Option<Surface> {
    let value = fields.get("backend")?;
    let given = fold_key(value.string()?);
    let is_named = |kind: &BrowserKind| [kind.name(), kind.backend_name()].map(fold_key).contains(&given);
    if let Some(browser) = BrowserKind::ALL.into_iter().find(is_named) {
        let hint = format!("Write \"web\", and start deskhand with --browser {}.", browser.name());
        value.error("\"backend\" does not choose the browser.", hint);
        // Its steps are judged as web steps, so that this is their only fault.
        return Some(Surface::Web);
    }
    value.choice(BACKENDS)
}
