//! Suites of flows, their reports, and the formats' schemas.

mod forms;
mod keepassxc;
mod page;
mod parallel;
mod retries;
mod schemas;
mod stored;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{PYTHON, Run, Sandbox, fixture_path};

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// With no deadline, since the machine may be busy.
fn write_flow(sandbox: &Sandbox, path: &str, name: &str, steps: Value) {
    fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
    sandbox.write(path, json!({"testName": name, "timeoutSeconds": 0, "steps": steps}).to_string());
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn path_in(value: &Value) -> PathBuf {
    value.as_str().expect("a path").into()
}

/// One member of each item.
fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// What `other_readers.py` makes of some files.
fn other_reader(sandbox: &Sandbox, reader: &str, files: &[PathBuf]) -> Value {
    Run::of(sandbox.command(PYTHON).arg(fixture_path("other_readers.py")).arg(reader).args(files))
        .exits(0)
        .json()
}

/// For each file, what Python's jsonschema finds wrong with it by the checked-in schema.
fn schema_faults(sandbox: &Sandbox, format: &str, files: &[PathBuf]) -> Vec<Value> {
    let schema = checkout(&format!("schemas/{format}.schema.json"));
    other_reader(sandbox, "schema", &[&[schema], files].concat()).as_array().unwrap().clone()
}

#[track_caller]
fn assert_satisfy(sandbox: &Sandbox, format: &str, files: &[PathBuf]) {
    assert!(!files.is_empty());
    assert_eq!(schema_faults(sandbox, format, files), vec![json!([]); files.len()], "{files:#?}");
}

/// The test cases as junitparser reads them.
fn junit_cases(sandbox: &Sandbox, file: &str) -> Value {
    other_reader(sandbox, "junit", &[sandbox.path(file)])
}
