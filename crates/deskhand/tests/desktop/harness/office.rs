//! LibreOffice on a desktop of its own.

use std::fs;

use serde_json::Value;

use super::{Desktop, Sandbox, TIMEOUT, eventually, fixture_path};

/// LibreOffice, with a file of `fixtures/documents` open.
pub struct Office {
    pub desktop: Desktop,
    file: &'static str,
}

impl Office {
    pub fn open(file: &'static str, paragraph: &str) -> Self {
        Self::open_changed(file, paragraph, |text| text)
    }

    pub fn open_changed(file: &'static str, paragraph: &str, change: impl Fn(String) -> String) -> Self {
        let office = Self { desktop: Desktop::start(), file };
        prepare(&office.desktop.sandbox, file);
        office.desktop.sandbox.write(file, change(fs::read_to_string(office.desktop.path(file)).unwrap()));
        office.desktop.app("soffice", &["--norestore", "--nologo", file]);
        office.run(&["wait", &showing(paragraph)]);
        office
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Value {
        self.desktop.json(&[args, &["--app", "soffice", "--timeout", TIMEOUT]].concat())
    }

    #[track_caller]
    pub fn confirms(&self, args: &[&str]) -> Value {
        let result = self.run(args);
        assert_eq!(result["effect"], "confirmed", "{result}");
        result
    }

    #[track_caller]
    pub fn fails(&self, args: &[&str], error_type: &str) -> Value {
        self.desktop.fails(&[args, &["--app", "soffice"]].concat(), error_type)
    }

    pub fn save(&self) -> String {
        let read = || fs::read_to_string(self.desktop.path(self.file)).unwrap_or_default();
        let before = read();
        self.run(&["press", "Ctrl+S"]);
        eventually("the saved file", || {
            Some(read()).filter(|now| *now != before && now.contains("</office:document>"))
        })
    }
}

/// Copies the file, and turns off the tip of the day and the question about a file's format.
pub fn prepare(sandbox: &Sandbox, file: &str) {
    fs::copy(fixture_path("documents").join(file), sandbox.path(file)).unwrap();
    let profile = sandbox.root().join("home/.config/libreoffice/4/user");
    fs::create_dir_all(&profile).unwrap();
    fs::copy(fixture_path("documents/settings.xcu"), profile.join("registrymodifications.xcu")).unwrap();
}

pub fn showing(text: &str) -> String {
    format!("Edit#*[value=\"{text}\"]")
}

/// The text of each paragraph in a flat OpenDocument file's body.
pub fn paragraphs(file: &str) -> Vec<String> {
    let body = file.split_once("<office:body>").unwrap().1.replace("text:h", "text:p");
    let starts = body.split("<text:p").skip(1).filter(|rest| rest.starts_with([' ', '>', '/']));
    let text = |rest: &str| {
        let (tag, rest) = rest.split_once('>').unwrap();
        let inside = if tag.ends_with('/') { "" } else { rest.split_once("</text:p>").unwrap().0 };
        inside.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect()
    };
    starts.map(text).collect()
}
