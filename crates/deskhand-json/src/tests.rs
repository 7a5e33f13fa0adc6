use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const KEYS: Keys = Keys {
    known: &["text", "timeoutMs", "targetApp", "targetLock", "processPath"],
    guards: &[("targetLock", "here"), ("dryRun", "on the command line")],
};
const CLEAN: &str = "{\n  \"text\": \"Grüße 🙂\",\n  \"timeoutMs\": 500,\n  \"targetLock\": true\n}\n";

type Sample = (Option<String>, Option<u32>, Option<bool>);

fn sample(bytes: impl AsRef<[u8]>) -> Reading<Sample> {
    read(bytes.as_ref(), |root| {
        let object = root.object(&KEYS)?;
        object.get("processPath").and_then(|path| path.path());
        Some((
            object.get("text").and_then(|text| text.string()).map(str::to_owned),
            object.get("timeoutMs").and_then(|timeout| timeout.integer(0..=u32::MAX)),
            object.get("targetLock").and_then(|lock| lock.boolean()),
        ))
    })
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, place: &str, words: &str) {
    let reading = sample(bytes);
    assert_eq!(reading.value, None);
    let said = reading.faults[0].to_string();
    assert!(said.starts_with(&format!("{place}: error")) && said.contains(words), "{said}");
}

#[test]
fn saved_forms_mean_the_same_as_the_clean_file() {
    let marked = format!("\u{FEFF}{CLEAN}");
    let forms: Vec<Vec<u8>> = vec![
        CLEAN.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        CLEAN.replace('\n', "\r\n").into(),
        format!("{CLEAN}\u{1A}").into(),
        format!("// note\n{}", CLEAN.replace("true", "/* why */ true,")).into(),
        format!("Here it is:\n\n```json\n{CLEAN}```\nGood luck!").into(),
        format!("```json {} ```", CLEAN.replace('\n', " ")).into(),
        format!("In `json`:\r\n````jsonc\r\n{}````", CLEAN.trim_end()).into(),
        CLEAN.replace("timeoutMs", "TIMEOUTMS").replace("targetLock", "target_lock").into(),
        CLEAN.replace("500", "\" 500\"").replace("true", "\"True\"").into(),
        CLEAN.replace("500", "5.0e2, \"targetApp\": null").into(),
    ];
    for form in forms {
        let reading = sample(&form);
        assert_eq!(reading.faults, [], "{}", String::from_utf8_lossy(&form));
        assert_eq!(reading.value, Some((Some("Grüße 🙂".into()), Some(500), Some(true))));
    }
}

#[test]
fn what_is_ambiguous_names_its_cause_and_place() {
    assert_refused("{\"text\": \"é\",\r\n \"Text\": \"b\"}", "2:2", "duplicate");
    assert_refused(r#"{"text": "C:\Users"}"#, "1:13", "each backslash twice");
    assert_refused(r#"{"text": "C:\users"}"#, "1:13", "each backslash twice");
    assert_refused(r#"{"processPath": "C:\new\table.txt"}"#, "1:17", "single backslashes");
    assert_refused(r#"{"text": "D:\reports\"}"#, "1:10", "each backslash twice");
    assert_refused(r#"{"processPath": "bin\tool.exe"}"#, "1:17", "single backslashes");
    assert_refused(r#"{"timeoutMs": "5.000"}"#, "1:15", "whole number");
    assert_refused(b"{\n\"text\": \"Gr\xFC\xDFe\"}", "2:12", "Save the file as UTF-8");
    assert_refused("```\n{}\n```\n```\n{}\n```", "4:1", "second Markdown");
    let unmarked: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(unmarked, "1:2", "Save the file as UTF-8");
    let utf32: Vec<u8> = "\u{FEFF}{}".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    assert_refused(utf32, "1:1", "Save the file as UTF-8");
    assert_eq!(sample(r#"{"text": "Q:\nwhat time is it"}"#).value.unwrap().0.unwrap(), "Q:\nwhat time is it");
}

#[test]
fn broken_syntax_names_its_cause_and_place() {
    assert_refused("", "1:1", "empty");
    assert_refused("```json\n{\"text\": \"a\"\n \"timeoutMs\": 1}\n```", "2:13", "comma is missing");
    assert_refused("{\"text\": \"a,\n\"timeoutMs\": 1}", "1:10", "does not end on its line");
    assert_refused("{“text”: 1}", "1:2", "curly quote");
    assert_refused("{\"text\": 1", "1:1", "never closed");
    assert_refused("[]", "1:1", "must be an object");
}

#[test]
fn an_unknown_key_warns_unless_it_is_nearly_a_guard() {
    let reading = sample(r#"{"timeout": 1, "targetAp": "x", "colour": 2}"#);
    assert!(reading.value.is_some());
    let note = "Remove it, or begin it with _ to keep it as a note.";
    let hints: Vec<_> = reading.faults.iter().map(|fault| fault.hint.as_str()).collect();
    assert_eq!(hints, ["Did you mean \"timeoutMs\"?", "Did you mean \"targetApp\"?", note]);
    for key in ["targetLok", "lockTarget", "targetLocked"] {
        assert_refused(format!("{{\"{key}\": true}}"), "1:2", "Did you mean \"targetLock\"?");
    }
    assert_refused(r#"{"dryRun": true}"#, "1:2", "belongs on the command line");
}

#[test]
fn a_note_is_never_the_key_that_it_resembles() {
    let reading = sample(r#"{"_text": "a", "x-why": [1], "X-targetLock": 1, "_": 1, "_": 2}"#);
    assert_eq!((reading.value, reading.faults), (Some((None, None, None)), vec![]));
}

#[test]
fn every_fault_is_listed_in_order() {
    let faults = sample("{\"targetLock\": \"maybe\",\n\"timeoutMs\": -1,\n\"text\": []}").faults;
    assert_eq!(faults.iter().map(|fault| fault.line).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_misspelt_guard_is_found_behind_any_number_of_warnings() {
    let noise: String = (0..500).map(|n| format!("\"k{n}\": 0, ")).collect();
    let reading = sample(format!("{{{noise}\"targetLok\": true}}"));
    assert_eq!((reading.value, reading.faults.len()), (None, 102));
}

#[test]
fn limits_are_named() {
    assert_refused(vec![b' '; limits::FILE_BYTES + 1], "1:1", "16 MB");
    assert_refused("[".repeat(100_000), "1:129", "limit of 128");
    assert_refused(format!("[{}]", "0,".repeat(10_001)), "1:20002", "10,000 steps");
    assert!(sample(format!("{{\"other\": [{}]}}", "0,".repeat(10_000))).value.is_some());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_gives_a_value_or_an_error(at in 0..CLEAN.len(), cut in 0..8usize, junk: Vec<u8>) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        bytes.splice(at..(at + cut).min(CLEAN.len()), junk.into_iter().take(3));
        let reading = sample(bytes);
        prop_assert_eq!(reading.value.is_none(), reading.faults.iter().any(Fault::is_error));
    }
}
