//! Bundles the test pages that are made of widget libraries from npm.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{javascript, shell};

#[rustfmt::skip]
const PACKAGES: [&str; 31] = [
    "@dnd-kit/core@6.3.1", "@dnd-kit/sortable@10.0.0", "@emotion/react@11.14.0", "@emotion/styled@11.14.1",
    "@mui/material@9.6.0", "@mui/x-tree-view@9.19.0", "ag-grid-community@36.3.0", "antd@6.7.5",
    "cm5@npm:codemirror@5.65.20", "codemirror@6.0.2", "esbuild@0.28.2", "jquery@4.1.0", "jquery-ui@1.14.2",
    "monaco-editor@0.58.0", "prosemirror-example-setup@1.2.3", "prosemirror-schema-basic@1.2.5",
    "prosemirror-view@1.44.4", "quill@2.0.3", "radix-ui@1.10.1", "react@19.3.1", "react-dom@19.3.1",
    "react-select@5.10.2", "sortablejs@1.15.7",
    "@shoelace-style/shoelace@2.20.1", "choices.js@11.2.4", "flatpickr@4.6.13", "tom-select@2.7.0",
    "ace-builds@1.45.2", "jstree@3.3.17", "nouislider@15.8.1", "tabulator-tables@6.7.1",
];
/// The alias keeps a plug-in from getting a jQuery of its own.
const OPTIONS: &str = "--bundle --minify --jsx=automatic --log-level=error --alias:jquery=jquery \
                       --loader:.png=dataurl --loader:.gif=dataurl --loader:.ttf=dataurl";

/// Gives the folder that holds each page's script and style sheet.
pub fn pages() -> Result<PathBuf> {
    let (modules, bundles) = (javascript::install(&PACKAGES)?, shell::target_dir().join("widgets"));
    let mut esbuild = Command::new("node");
    esbuild.arg(modules.join("esbuild/bin/esbuild")).args(OPTIONS.split(' ')).env("NODE_PATH", &modules);
    for entry in fs::read_dir(shell::root().join("crates/deskhand/tests/fixtures/widgets"))? {
        let path = entry?.path();
        esbuild.args(path.to_string_lossy().contains(".page.").then_some(path));
    }
    shell::run(esbuild.arg(format!("--outdir={}", bundles.display())))?;
    Ok(bundles)
}
