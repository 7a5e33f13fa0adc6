//! The pages of the manual, and the code that they show.
#![allow(dead_code)]

use std::fs;
use std::path::{Path, PathBuf};

pub struct Page {
    /// From the top of the checkout.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

pub struct Block {
    pub language: String,
    pub text: String,
    /// The name that the reader is told to save it as.
    pub file: Option<String>,
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

impl Page {
    /// The README first.
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
        let docs = files.map(|file| format!("docs/{}", file.display())).filter(|name| name.ends_with(".md"));
        let names =
            ["README.md", "crates/deskhand/src/cli/guide.md"].map(str::to_owned).into_iter().chain(docs);
        let read = |name: String| {
            let path = name.split('/').fold(checkout().to_owned(), |path, part| path.join(part));
            Self { text: fs::read_to_string(&path).unwrap(), path, name }
        };
        names.map(read).collect()
    }

    pub fn named(name: &str) -> Self {
        Self::all().into_iter().find(|page| page.name == name).unwrap()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let block = |(before, fenced): (&str, &str)| {
            let (language, text) = fenced.split_once('\n').unwrap();
            let last_line = before.trim_end().lines().last().unwrap_or_default();
            let told =
                ["Save this as `", "Save it as `"].iter().find_map(|words| last_line.split_once(words));
            let file = told.and_then(|(_, rest)| Some(rest.split_once('`')?.0.to_owned()));
            Block { language: language.to_owned(), text: text.to_owned(), file }
        };
        let parts = || self.text.split("\n```");
        parts().zip(parts().skip(1)).step_by(2).map(block).collect()
    }

    pub fn prose(&self) -> String {
        self.text.split("\n```").step_by(2).collect()
    }
}

/// A workflow's `${{ … }}` becomes a number.
pub fn without_expressions(line: &str) -> String {
    match line.split_once("${{").and_then(|(before, rest)| Some((before, rest.split_once("}}")?.1))) {
        Some((before, after)) => format!("{before}1{}", without_expressions(after)),
        None => line.to_owned(),
    }
}
