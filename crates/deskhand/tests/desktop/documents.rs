//! Editing in Writer and Impress changes its target and nothing else, as the saved file shows.

use std::fs;

use serde_json::Value;

use crate::harness::{Desktop, Sandbox, TIMEOUT, eventually, fixture_path};

/// LibreOffice, with a file of `fixtures/documents` open.
struct Office {
    desktop: Desktop,
    file: &'static str,
}

impl Office {
    fn open(file: &'static str, paragraph: &str) -> Self {
        Self::open_changed(file, paragraph, |text| text)
    }

    fn open_changed(file: &'static str, paragraph: &str, change: impl Fn(String) -> String) -> Self {
        let office = Self { desktop: Desktop::start(), file };
        prepare(&office.desktop.sandbox, file);
        office.desktop.sandbox.write(file, change(fs::read_to_string(office.desktop.path(file)).unwrap()));
        office.desktop.app("soffice", &["--norestore", "--nologo", file]);
        office.run(&["wait", &showing(paragraph)]);
        office
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Value {
        self.desktop.json(&[args, &["--app", "soffice", "--timeout", TIMEOUT]].concat())
    }

    #[track_caller]
    fn confirms(&self, args: &[&str]) -> Value {
        let result = self.run(args);
        assert_eq!(result["effect"], "confirmed", "{result}");
        result
    }

    #[track_caller]
    fn fails(&self, args: &[&str], error_type: &str) -> Value {
        self.desktop.fails(&[args, &["--app", "soffice"]].concat(), error_type)
    }

    fn save(&self) -> String {
        let read = || fs::read_to_string(self.desktop.path(self.file)).unwrap_or_default();
        let before = read();
        self.run(&["press", "Ctrl+S"]);
        eventually("the saved file", || {
            Some(read()).filter(|now| *now != before && now.contains("</office:document>"))
        })
    }
}

/// Copies the file, and turns off the tip of the day and the question about a file's format.
fn prepare(sandbox: &Sandbox, file: &str) {
    fs::copy(fixture_path("documents").join(file), sandbox.path(file)).unwrap();
    let profile = sandbox.root().join("home/.config/libreoffice/4/user");
    fs::create_dir_all(&profile).unwrap();
    fs::copy(fixture_path("documents/settings.xcu"), profile.join("registrymodifications.xcu")).unwrap();
}

fn showing(text: &str) -> String {
    format!("Edit#*[value=\"{text}\"]")
}

/// The text of each paragraph in a flat OpenDocument file's body.
fn paragraphs(file: &str) -> Vec<String> {
    let body = file.split_once("<office:body>").unwrap().1.replace("text:h", "text:p");
    let starts = body.split("<text:p").skip(1).filter(|rest| rest.starts_with([' ', '>', '/']));
    let text = |rest: &str| {
        let (tag, rest) = rest.split_once('>').unwrap();
        let inside = if tag.ends_with('/') { "" } else { rest.split_once("</text:p>").unwrap().0 };
        inside.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect()
    };
    starts.map(text).collect()
}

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
