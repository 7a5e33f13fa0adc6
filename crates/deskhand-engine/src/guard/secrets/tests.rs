use deskhand_base::Candidate;
use deskhand_protocol::results::Events;
use deskhand_protocol::{ElementInfo, Output};

use super::*;

fn masked(secret: &str, text: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.add(secret);
    secrets.mask(text).replace(Element::MASK, "*")
}

#[test]
fn every_form_of_a_secret_is_masked() {
    let secret = "Tr\"ü  b\\4dor&3-horse-battery";
    for (text, expected) in [
        (format!("a {secret} b {secret}"), "a * b *"),
        (format!("value={}", Value::from(secret)), "value=\"*\""),
        ("tr\"Ü b\\4DOR&3-horse-battery!".into(), "*!"),
        ("found Tr\"ü b\\…".into(), "found *…"),
        ("found \"Tr\"ü b\\4\"…".into(), "found \"*\"…"),
        ("found …se-battery".into(), "found …*"),
        ("Tr\"ü  b\\4dor&3 and so on".into(), "* and so on"),
    ] {
        assert_eq!(masked(secret, &text), expected, "{text}");
    }
    assert_eq!(masked("line one\nline two", "Edit value=\"line two\""), "Edit value=\"*\"");
}

#[test]
fn words_that_a_secret_starts_or_ends_with_are_left_alone() {
    for (secret, text) in [
        ("password123", "Edit \"Password\" passed"),
        ("entry123", "Add entry"),
        ("entry123", "Button \"Add entry\""),
        ("Saveme99", "Save…"),
        ("Settings99", "Settings..."),
        ("Administrator1", "Administrator"),
        ("1more", "…more"),
        ("an", "Cancel"),
        (" ", "a b"),
    ] {
        assert_eq!(masked(secret, text), text);
    }
}

#[test]
fn a_known_start_or_end_cannot_be_extended_by_guessing() {
    for guess in
        ["sk-live-2024-Q", "sk-live-2024-x", "sk-live-2024-Q7z", "7zK9@example.com", "xzK9@example.com"]
    {
        assert_eq!(masked("sk-live-2024-Q7zK9@example.com", &format!("a {guess} b")), "a * b", "{guess}");
    }
    for guess in ["horse-battery st", "horse-battery xx"] {
        assert_eq!(masked("horse-battery staple", &format!("{guess} b")), "* b", "{guess}");
    }
}

#[test]
fn a_short_secret_of_an_earlier_command_is_masked_only_as_a_fields_value() {
    let (mut typed, mut later) = (Secrets::default(), Secrets::default());
    typed.add("731");
    later.adopt(&typed);
    assert_eq!([later.mask_value("731"), later.mask("Row 731")], [Element::MASK, "Row 731"]);
}

#[test]
fn an_error_that_cuts_a_secret_keeps_none_of_it() {
    let mut secrets = Secrets::default();
    secrets.add("entry123");
    let text = format!("{} entry123", "x".repeat(196));
    let mut error = ErrorType::NotApplied
        .because(format!("\"Add entry\" shows {}.", deskhand_base::text::excerpt(&text, 200)))
        .with_mismatch("Add entry", &text[..200]);
    secrets.mask_cuts(&mut error);
    assert!(
        error.message.starts_with("\"Add entry\"") && error.message.ends_with("x ••••••••\"…."),
        "{error}"
    );
    assert!(error.found.as_ref().unwrap().ends_with("x ••••••••"));
    assert_eq!(error.expected.as_deref(), Some("Add entry"));
}

#[test]
fn a_result_keeps_its_shape_however_short_the_secret() {
    let mut secrets = Secrets::default();
    secrets.add("e");
    let candidates = vec![Candidate { name: "e".into(), ..Candidate::default() }];
    let outcome = secrets.mask_outcome(Outcome {
        element: Some(ElementInfo { reference: "e1".into(), value: Some("e".into()), ..Default::default() }),
        ..Outcome::failure("type", ErrorType::ElementCovered.because("e").with_candidates(candidates))
    });
    let (error, element) = (outcome.error.unwrap(), outcome.element.unwrap());
    assert_eq!((error.kind, element.reference.as_str()), (ErrorType::ElementCovered, "e1"));
    assert_eq!([&error.message, &error.candidates[0].name, &element.value.unwrap()], [Element::MASK; 3]);
}

#[test]
fn a_digit_as_a_secret_leaves_an_event_its_time() {
    let mut secrets = Secrets::default();
    secrets.add("7");
    let event = |change: &str| deskhand_protocol::results::Event {
        id: 7,
        time: jiff::Timestamp::UNIX_EPOCH,
        change: change.into(),
    };
    let outcome = secrets.mask_outcome(Outcome {
        output: Some(Output::Events(Events { events: vec![event("7")] })),
        ..Outcome::default()
    });
    assert_eq!(outcome.output, Some(Output::Events(Events { events: vec![event(Element::MASK)] })));
}

#[test]
fn expanding_takes_secrets_from_the_caller_and_leaves_other_braces() {
    let caller = Caller { variables: [("PW".into(), "s3cret".into())].into(), ..Caller::default() };
    let mut secrets = Secrets::default();
    let text = secrets.expand("{{{secret:PW}}} {{ Secret: PW }} {{x}} {{a:b}} }}", &caller).unwrap();
    assert_eq!(text, "{s3cret} s3cret {{x}} {{a:b}} }}");
    assert_eq!(secrets.mask("s3cret"), Element::MASK);
    assert!(secrets.expand("{{secret:NONE}}", &caller).unwrap_err().message.contains("NONE"));
}
