use serde_json::{Map, Value, json};

use crate::results::{Recognized, Rows, VerbResult};
use crate::{Argument, Command, Definition, Kind, Outcome};

fn sample(argument: &Argument) -> Value {
    match argument.kind {
        Kind::Flag => true.into(),
        Kind::Count(_, most) => most.into(),
        Kind::Choice(names) => json!(names.last()),
        Kind::Words | Kind::Names => json!(["A"]),
        Kind::Environment => json!(["A=b"]),
        Kind::Waypoints => json!(["1,2", "point:3,4"]),
        Kind::Offset => "1,50%".into(),
        Kind::Modifiers => "Ctrl".into(),
        Kind::Lines => "3:".into(),
        Kind::Range => "A1:B2".into(),
        Kind::Region => "0,0,1,1".into(),
        _ => "A".into(),
    }
}

fn command(json: Value) -> Command {
    serde_json::from_value(json).unwrap()
}

#[test]
fn each_argument_has_help_and_takes_what_its_kind_says() {
    for verb in Definition::all() {
        for argument in &verb.arguments {
            let (name, value) = (&argument.name, sample(argument));
            assert!(!argument.help.is_empty(), "{} {name}", verb.name);
            argument.check(&value).unwrap();
            let given = verb.command(Map::from_iter([(name.clone(), value.clone())])).unwrap().given();
            assert!(
                given.iter().any(|(it, kept)| it.name == *name && *kept == value),
                "{} {name}",
                verb.name
            );
            let others =
                argument.excludes.iter().chain(argument.needs).chain(verb.one_of).chain(verb.changes_with);
            others.for_each(|other| assert!(verb.argument(other).is_some(), "{} {other}", verb.name));
        }
    }
}

#[test]
fn a_command_that_cannot_mean_anything_is_refused() {
    for (json, words) in [
        (json!({"wait": {}}), "needs \"selector\" or"),
        (json!({"assert": {"selector": "A", "process": "B"}}), "only one of"),
        (json!({"wait": {"selector": "A", "gone": true, "text": "B"}}), "exclude each other"),
        (json!({"wait": {"selector": "A", "exact": true}}), "does not use \"exact\""),
        (json!({"assert": {"title": " "}}), "would always pass"),
        (json!({"click": {"selector": "A", "clickCount": 0}}), "out of range"),
        (json!({"menu": {"path": "File >"}}), "not a menu path"),
        (json!({"click": {"selector": "A", "with": "Ctrl+A"}}), "cannot be held"),
        (json!({"drag": {"from": "A", "to": "B", "via": ["1,2", "3"]}}), "not an offset"),
        (json!({"text": {"selector": "A", "lines": "0:3"}}), "not a range of lines"),
        (json!({"select": {"selector": "A", "options": []}}), "empty list"),
        (json!({"arrange": {"left": true, "right": true}}), "only one of"),
        (json!({"type": {"text": "\u{1b}"}}), "control character"),
    ] {
        let error = command(json).check().unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    command(json!({"assert": {"selector": "A", "text": "", "exact": true}})).check().unwrap();
}

#[test]
fn a_result_stands_beside_the_common_members_and_reads_back() {
    let rows = Rows { columns: vec!["a".into()], rows: vec![vec![1.into()]] };
    for output in [rows.into_output(), Recognized { text: "a".into(), details: None }.into_output(), None] {
        let outcome = Outcome { success: true, output, ..Outcome::default() };
        let json = json!(outcome);
        assert_eq!(json["rows"].is_array() || json["text"].is_string(), outcome.output.is_some());
        assert_eq!(serde_json::from_value::<Outcome>(json).unwrap(), outcome);
    }
}
