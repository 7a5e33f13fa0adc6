//! Lists and edits the rules in a config file. Everything else is preserved, including comments and unknown keys.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use deskhand_base::text::{decode, digest, fold_key};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Home;
use deskhand_engine::config::{NOTIFICATION, REGION, RULE, RuleSection, TOO_NEW};
use deskhand_json::{self as json, Fault};
use deskhand_os::files::write_atomically;
use deskhand_os::lock;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Rule, RuleSet, read_file};

const NEW_FILE: &str = "{\n  \"schemaVersion\": 1,\n  \"rules\": []\n}\n";
const RELOAD: &str = "Look at the rules as they are now, and try again.";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleList {
    /// A digest of the file as it was read. An edit must pass it back, so that it cannot overwrite a newer edit.
    pub revision: String,
    pub rules: Vec<ListedRule>,
    /// The faults that belong to no rule.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedRule {
    pub index: usize,
    /// The rule's key in a watcher's `State`.
    pub key: String,
    /// As in the file, with known keys spelt as the format does.
    pub rule: Value,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "edit", rename_all = "camelCase")]
pub enum Edit {
    Add {
        rule: Value,
    },
    /// Sets these keys, inside `region` and `notification` too. `null` removes one.
    Change {
        index: usize,
        fields: Value,
    },
    Remove {
        index: usize,
    },
}

/// Checks one rule without its config. Line numbers refer to the rule as indented JSON.
pub fn check_rule(rule: &Value) -> Vec<Fault> {
    read_rule(rule).faults
}

pub(crate) fn read_rule(rule: &Value) -> json::Reading<Rule> {
    json::read(format!("{rule:#}").as_bytes(), |root| Rule::read(&RuleSection::of(&root)?, 0, None))
}

/// A file that is missing has no rules. One with faults is listed as far as it can be read.
pub fn list_rules(path: &Path) -> Result<RuleList> {
    let bytes = read_file(path)?.unwrap_or(NEW_FILE.into());
    // A watcher also reads JSON inside a Markdown code block. Fail for such a file rather than list no rules.
    if RuleSet::read(&bytes, path).value.is_some() {
        editable(&bytes, path)?;
    }
    Ok(list(&bytes, path))
}

/// Refuses an edit that leaves an error in its rule or adds one elsewhere, and then writes nothing.
pub fn edit_rules(path: &Path, revision: &str, edit: &Edit) -> Result<RuleList> {
    static EDITING: Mutex<()> = Mutex::new(());
    let _turn = lock(&EDITING);
    let bytes = read_file(path)?.unwrap_or(NEW_FILE.into());
    let before = list(&bytes, path);
    if before.revision != revision {
        return Err(refusal("The config has changed since this page read it, so nothing was saved.", RELOAD));
    }
    if before.faults.iter().any(|fault| fault.message == TOO_NEW) {
        return Err(refusal(&format!("The change was not saved. {TOO_NEW}"), "Update deskhand."));
    }
    let root = editable(&bytes, path)?;
    let touched = apply(&root, edit)?;
    // A file that had a byte order mark keeps one: without it, Windows PowerShell 5 does not read UTF-8.
    let had_mark = decode(&bytes).is_ok_and(|text| text.as_bytes() != bytes);
    let text = format!("{}{root}", if had_mark { "\u{FEFF}" } else { "" });

    let after = list(text.as_bytes(), path);
    let own =
        touched.and_then(|index| after.rules.get(index)).map(|rule| &rule.faults[..]).unwrap_or_default();
    let added = errors(&after).last().filter(|_| errors(&after).count() > errors(&before).count());
    if let Some(fault) = own.iter().find(|fault| fault.is_error()).or(added) {
        return Err(refusal(&format!("The change was not saved. {}", fault.message), &fault.hint));
    }
    save(path, &text)?;
    Ok(after)
}

fn editable(bytes: &[u8], path: &Path) -> Result<CstRootNode> {
    parse(bytes).ok_or_else(|| {
        let message = format!(
            "{} is not one JSON object and nothing else, so its rules cannot be edited here.",
            path.display()
        );
        refusal(&message, "Mend it in an editor, and remove any text around the outer { … }.")
    })
}

fn errors(list: &RuleList) -> impl Iterator<Item = &Fault> {
    list.rules.iter().flat_map(|rule| &rule.faults).chain(&list.faults).filter(|fault| fault.is_error())
}

fn list(bytes: &[u8], path: &Path) -> RuleList {
    let reading = RuleSet::read(bytes, path);
    let mut faults = reading.faults;
    let root = parse(bytes);
    let listed = |(index, node): (usize, CstNode)| {
        let part = format!("rule {}", index + 1);
        let rule = with_known_spelling(node.to_serde_value().unwrap_or_default(), RULE.known);
        let named = ["id", "name"].iter().find_map(|key| rule[key].as_str().filter(|text| !text.is_empty()));
        let known = reading.value.as_ref().and_then(|set| set.rules.get(index));
        let key = known.map_or(named.unwrap_or(&part), |rule| &rule.key).to_owned();
        ListedRule { index, key, rule, faults: faults.extract_if(.., |fault| fault.part == part).collect() }
    };
    let rules = root.iter().flat_map(rule_nodes).enumerate().map(listed).collect();
    RuleList { revision: digest(bytes.iter().copied()), rules, faults }
}

/// Windows PowerShell saves UTF-16. Such a file is written back as UTF-8.
fn parse(bytes: &[u8]) -> Option<CstRootNode> {
    // The lenient reader enforces the limits on size and depth.
    json::read(bytes, |_| Some(())).value?;
    let text = decode(bytes).ok()?;
    CstRootNode::parse(&text, &ParseOptions::default()).ok().filter(|root| root.object_value().is_some())
}

fn rule_nodes(root: &CstRootNode) -> Vec<CstNode> {
    let rules = root.object_value().and_then(|top| property(&top, "rules")?.value());
    let rules = rules.filter(|rules| rules.as_null_keyword().is_none());
    // PowerShell writes a list of one as that one.
    rules.map(|rules| rules.as_array().map_or(vec![rules], |list| list.elements())).unwrap_or_default()
}

/// Returns the index of the added or changed rule.
fn apply(root: &CstRootNode, edit: &Edit) -> Result<Option<usize>> {
    let (top, nodes) = (root.object_value_or_set(), rule_nodes(root));
    let missing = |index: usize| refusal(&format!("There is no rule {}.", index.saturating_add(1)), RELOAD);
    let node = |index: usize| nodes.get(index).ok_or_else(|| missing(index));
    let not_an_object = || refusal("The rule is not an object.", "Write it as { … }, in an editor.");
    match edit {
        Edit::Add { rule } => {
            let fields = rule.as_object().ok_or_else(not_an_object)?;
            let rules = property(&top, "rules").unwrap_or_else(|| top.append("rules", CstInputValue::Null));
            if rules.object_value().is_some() {
                return Err(refusal("\"rules\" is not a list.", "Put [ and ] around its one rule."));
            }
            rules.array_value_or_set().append(input(&fields.clone().into()));
            Ok(Some(nodes.len()))
        }
        Edit::Change { index, fields } => {
            let (rule, fields) =
                node(*index)?.as_object().zip(fields.as_object()).ok_or_else(not_an_object)?;
            merge(&rule, fields);
            Ok(Some(*index))
        }
        Edit::Remove { index } => {
            let rule = node(*index)?.clone();
            match property(&top, "rules").filter(|rules| rules.array_value().is_none()) {
                Some(only) => only.set_value(CstInputValue::Array(Vec::new())),
                None => rule.remove(),
            }
            Ok(None)
        }
    }
}

fn merge(object: &CstObject, fields: &Map<String, Value>) {
    for (key, value) in fields {
        match (property(object, key), value) {
            (Some(old), _) if old.to_serde_value().as_ref() == Some(value) => {}
            (Some(old), Value::Null) => old.remove(),
            (None, Value::Null) => {}
            (Some(old), Value::Object(inner)) => merge(&old.object_value_or_set(), inner),
            (Some(old), _) => old.set_value(input(value)),
            (None, _) => drop(object.append(key, input(value))),
        }
    }
}

fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let has_key = |property: &CstObjectProp| property.decoded_name().is_some_and(|name| is_key(&name, key));
    object.properties().into_iter().find(has_key)
}

fn is_key(written: &str, key: &str) -> bool {
    fold_key(written) == fold_key(key)
}

fn with_known_spelling(value: Value, known: &[&str]) -> Value {
    let Value::Object(members) = value else { return value };
    let member = |(name, value): (String, Value)| match known.iter().find(|key| is_key(&name, key)) {
        Some(&key @ "region") => (key.to_owned(), with_known_spelling(value, REGION.known)),
        Some(&key @ "notification") => (key.to_owned(), with_known_spelling(value, NOTIFICATION.known)),
        Some(&key) => (key.to_owned(), value),
        None => (name, value),
    };
    Value::Object(members.into_iter().map(member).collect())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            let given = members.iter().filter(|(_, value)| !value.is_null());
            CstInputValue::Object(given.map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// Writes through a link, and keeps the file's permissions.
fn save(path: &Path, text: &str) -> Result<()> {
    let path = path.canonicalize().unwrap_or(path.to_owned());
    path.parent().map_or(Ok(()), Home::create_private)?;
    let rights = fs::metadata(&path).map(|file| file.permissions()).ok();
    if rights.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(refusal(&format!("The config {} is read-only.", path.display()), "Make it writable."));
    }
    let restore_rights = |()| rights.map_or(Ok(()), |rights| fs::set_permissions(&path, rights));
    write_atomically(&path, text.as_bytes()).and_then(restore_rights).map_err(|error| {
        ErrorType::InternalError
            .because(format!("Cannot write the config {}: {error}.", path.display()))
            .with_hint("Check that the disk has room, and that this user may write there.")
    })
}

fn refusal(message: &str, hint: &str) -> Error {
    ErrorType::InvalidParameter.because(message).with_hint(hint)
}
