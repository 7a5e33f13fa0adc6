//! Editing in Writer and Impress changes its target and nothing else, as the saved file shows.

use std::fs;

use crate::harness::office::{Office, paragraphs, prepare, showing};
use crate::harness::{Sandbox, fixture_path};

#[test]
fn a_flow_edits_a_paragraph_and_a_cell_in_writer_and_types_russian() {
    let sandbox = Sandbox::new();
    prepare(&sandbox, "order.fodt");
    sandbox
        .run(&[
            "run",
            "--headless",
            "--home",
            "../home",
            fixture_path("documents/edit_order.json").to_str().unwrap(),
        ])
        .ok();
    let russian = "Съешь же ещё этих мягких французских булок, да выпей чаю.";
    assert_eq!(
        paragraphs(&fs::read_to_string(sandbox.path("order.fodt")).unwrap()),
        [
            "First paragraph.",
            "New.",
            russian,
            "Third 🙂 paragraph.",
            "Tea",
            "green",
            "fresh cream",
            "or none",
            "Last",
            "Deliver soon",
            "Terms",
            "End"
        ]
    );
}

#[test]
fn writer_keeps_all_but_the_target_whatever_was_selected() {
    let writer = Office::open("order.fodt", "End");
    writer.run(&["press", "Ctrl+A"]);
    writer.confirms(&["fill", &showing("Second paragraph."), "it's \"not\" corrected -- ever"]);
    writer.run(&["press", "Ctrl+A"]);
    writer.confirms(&["type", " One\nTwo", "--into", &showing("First paragraph.")]);
    writer.confirms(&["fill", "Edit#*[value~=\"Deliver\"]", "Call first"]);
    writer.confirms(&["fill", "Edit#Terms", "Условия"]);
    writer.confirms(&["fill", "DataItem#B2", ""]);
    writer.confirms(&["fill", "DataItem#B2", ""]);
    writer.confirms(&["type", "--background", " Я🙂", "--into", "DataItem#A1"]);
    writer.confirms(&["fill", "--background", "Edit#*[value~=\"Third\"]", "Third"]);

    // The toolbar is slowest when the caret leaves a table.
    writer.run(&["press", "Ctrl+B", "--into", "DataItem#B1"]);
    writer.confirms(&["type", "Bold"]);
    writer.run(&["wait", "Button#Bold[checked]"]);
    writer.run(&["click", &showing("End")]);
    assert_eq!(writer.confirms(&["check", "Button#Bold"])["route"], "pointer");
    writer.run(&["click", &showing("Milk")]);
    writer.fails(&["assert", "Button#Bold[checked]"], "element_not_found");

    let corrected = "it&apos;s &quot;not&quot; corrected -- ever";
    assert_eq!(
        paragraphs(&writer.save()),
        [
            "First paragraph. One",
            "Two",
            corrected,
            "Third",
            "Tea Я🙂",
            "Bold",
            "Milk",
            "whole",
            "",
            "Call first",
            "Условия",
            "End"
        ]
    );
}

#[test]
fn writer_keeps_the_footnote_comment_and_pictures_of_a_filled_paragraph() {
    let writer = Office::open("anchors.fodt", "End");
    writer.fails(&["fill", &showing("Tea1 is good."), "Coffee"], "invalid_parameter");
    writer.confirms(&["fill", &showing("Tea1 is good."), "Coffee1 is good."]);
    writer.confirms(&["fill", &showing("Milk is fresh."), "Сливки 🙂"]);
    writer.confirms(&["fill", "--background", &showing("Sugar is sweet."), "Honey"]);
    writer.confirms(&["fill", "Edit[value~='Salt']", "Pepper"]);
    let saved = writer.save();
    for kept in [
        "From Ceylon",
        "Check this",
        "\"Floating\"",
        "\"Inline\"",
        "Coffee<",
        "Сливки 🙂<",
        "Honey<",
        "Pepper<",
    ] {
        assert!(saved.contains(kept), "{kept} is not in {saved}");
    }
    assert!(["Tea", "fresh", "sweet", "is not"].iter().all(|old| !saved.contains(old)), "{saved}");
}

#[test]
fn a_footnote_and_a_picture_on_a_later_page_are_not_gone() {
    let lines = format!("<office:text><text:p>Top</text:p>{}", "<text:p>Line</text:p>".repeat(150));
    let writer = Office::open_changed("anchors.fodt", "Top", |file| file.replace("<office:text>", &lines));
    for there in ["Edit[value~='From Ceylon']", "Image#Floating"] {
        let error = writer.fails(&["assert", there, "--gone"], "not_applied");
        assert!(error["errorMessage"].as_str().unwrap().contains("is still there"), "{error}");
    }
    writer.run(&["assert", "Image#Logo", "--gone"]);
    writer.run(&["assert", &showing("Top")]);
    writer.run(&["reveal", &showing("End")]);
    writer.confirms(&["fill", &showing("End"), "Last"]);
}

#[test]
fn a_paragraph_that_runs_over_a_page_break_is_read_and_edited_whole() {
    let long = (0..200).map(|number| format!("word{number}")).collect::<Vec<_>>().join(" ");
    let lines = format!("{}<text:p>{long}</text:p><text:p>End", "<text:p>Line</text:p>".repeat(28));
    let writer = Office::open_changed("order.fodt", "Last", |file| file.replace("<text:p>End", &lines));
    let part = "Edit[value~='^word0 ']";
    assert!(writer.run(&["find", part])["elements"][0]["value"].as_str().unwrap().len() < long.len());
    assert_eq!(writer.run(&["text", part])["text"], long);
    assert!(
        writer.run(&["text", "Document#*"])["text"].as_str().unwrap().ends_with(&format!("\n{long}\nEnd"))
    );
    writer.confirms(&["type", " more", "--into", part]);
    assert!(paragraphs(&writer.save()).contains(&format!("{long} more")));
    writer.confirms(&["fill", "Edit[value~=' more$']", "Short"]);
    assert!(paragraphs(&writer.save()).ends_with(&["Line".into(), "Short".into(), "End".into()]));
}

#[test]
fn impress_edits_the_named_text_box_and_keeps_the_title() {
    let impress = Office::open("talk.fodp", "The title");
    impress.confirms(&["fill", &showing("Point two"), "Second"]);
    impress.confirms(&["type", " too\nThird"]);
    impress.confirms(&["fill", "Edit#*[has=\"Note two\"]", "Only\nThese"]);
    impress.confirms(&["type", " first", "--into", &showing("Point one")]);
    assert_eq!(
        paragraphs(&impress.save()),
        ["The title", "Point one first", "Second too", "Third", "Only", "These"]
    );
}
