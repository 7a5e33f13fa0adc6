//! The rules of the source's layout that CONTRIBUTING.md gives.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn crates() -> Vec<PathBuf> {
    entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates"))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().to_owned()
}

/// Each `use` statement's paths and each other path in the files under `folder`, with the file's depth below it.
fn paths(folder: &Path, depth: usize) -> Vec<(usize, String)> {
    let path = Regex::new(r"\b(?:crate|super)::(?:[\w:]*\{[^;]*|[\w:]+)").unwrap();
    let of_entry = |entry: PathBuf| match entry.is_dir() {
        true => paths(&entry, depth + 1),
        false if entry.extension().is_none_or(|ending| ending != "rs") || name(&entry) == "tests.rs" => {
            Vec::new()
        }
        false => {
            let (text, depth) =
                (fs::read_to_string(&entry).unwrap(), depth - usize::from(name(&entry) == "mod.rs"));
            let source = text.split("\nmod tests {").next().unwrap();
            path.find_iter(source).map(|found| (depth, found.as_str().to_owned())).collect()
        }
    };
    entries(folder).into_iter().flat_map(of_entry).collect()
}

/// `module` is the path of `parent`, such as `crate::guard::`.
fn circles(parent: &Path, module: &str) -> Vec<String> {
    let folders: Vec<_> = entries(parent).into_iter().filter(|entry| entry.is_dir()).collect();
    let head = ["lib.rs", "mod.rs"]
        .iter()
        .find_map(|file| fs::read_to_string(parent.join(file)).ok())
        .unwrap_or_default();
    let word = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    // By its own name, or by a name that the parent exports from it.
    let is_in = |word: &str, folder: &str| {
        word == folder
            || Regex::new(&format!(r"use (?:self::)?{folder}::[^;]*\b{word}\b")).unwrap().is_match(&head)
    };
    let mut edges = BTreeSet::new();
    for from in &folders {
        let outward = |(depth, path): (usize, String)| {
            path.strip_prefix(module).or(path.strip_prefix(&"super::".repeat(depth))).map(str::to_owned)
        };
        let rests: Vec<_> = paths(from, 2).into_iter().filter_map(outward).collect();
        let starts = rests
            .iter()
            .map(|rest| if rest.starts_with('{') { rest } else { rest.split(':').next().unwrap() });
        let words: BTreeSet<_> =
            starts.flat_map(|start| word.captures_iter(start).map(|found| found[1].to_owned())).collect();
        let others =
            folders.iter().filter(|to| *to != from && words.iter().any(|word| is_in(word, &name(to))));
        edges.extend(others.map(|to| (name(from), name(to))));
    }
    // What is left once no edge leads to a dead end is a circle.
    while let Some(edge) = edges.iter().find(|(_, to)| edges.iter().all(|(from, _)| from != to)).cloned() {
        edges.remove(&edge);
    }
    let own = edges.iter().map(|(from, to)| format!("{}: {from} imports {to}", parent.display()));
    own.chain(folders.iter().flat_map(|folder| circles(folder, &format!("{module}{}::", name(folder)))))
        .collect()
}

#[test]
fn a_circle_is_found() {
    let source = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("a/mod.rs", "use crate::{Error, Thing};"),
        ("b/x.rs", "super::super::a::go()"),
        ("lib.rs", "pub use b::Thing;"),
    ] {
        let path = source.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    assert_eq!(circles(source.path(), "crate::").len(), 2);
}

#[test]
fn no_folders_import_each_other() {
    let found: Vec<_> = crates().iter().flat_map(|it| circles(&it.join("src"), "crate::")).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn only_the_client_and_the_binary_depend_on_a_backend() {
    for folder in crates().iter().filter(|it| !["deskhand", "deskhand-client"].contains(&&*name(it))) {
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        for backend in ["linux", "windows", "web"] {
            assert!(!manifest.contains(&format!("\ndeskhand-{backend}.")), "{folder:?} depends on {backend}");
        }
    }
}
