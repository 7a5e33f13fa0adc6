//! Adds to a text that a person has written, and keeps its comments and layout.

use deskhand_base::text::fold_key;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};

use crate::Value;

/// The text of the object `root`, with `items` at the end of its list `key`. Each item is JSON, and is written as it
/// stands. A missing list is made. `None` if `root` is no object, or if its `key` holds neither a list nor one object.
pub fn append(root: &Value<'_>, key: &str, items: &[String]) -> Option<String> {
    let mut text = root.text().to_owned();
    // PowerShell writes a list of one as that one.
    if let Some(only) = root.peek(key).filter(Value::is_object) {
        let start = only.span().start - root.span().start;
        text.replace_range(start..start + only.text().len(), &format!("[{}]", only.text()));
    }
    let parsed = CstRootNode::parse(&text, &ParseOptions::default()).ok()?;
    let object = parsed.object_value()?;
    let mut members = object.properties().into_iter();
    let member = members.find(|it| it.decoded_name().is_some_and(|name| fold_key(&name) == fold_key(key)));
    let member = member.unwrap_or_else(|| object.append(key, CstInputValue::Null));
    if member.array_value().is_none() {
        member.value()?.as_null_keyword()?;
    }
    let list = member.array_value_or_set();
    list.ensure_multiline();
    // The library writes a number's text unchanged, and would spread an object over many lines.
    items.iter().for_each(|item| drop(list.append(CstInputValue::Number(item.clone()))));
    Some(parsed.to_string())
}
