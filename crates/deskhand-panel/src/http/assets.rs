//! The page's files, embedded in the binary.

macro_rules! page {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = page![
    "api.js", "icon.svg", "index.html", "main.js", "types.js",
    "agent/markdown.js", "agent/view.js",
    "flows/draft.js", "flows/editor.js", "flows/paste.js", "flows/report.js", "flows/results.js", "flows/step.js",
    "flows/view.js",
    "inspector/actions.js", "inspector/assertion.js", "inspector/buttons.js", "inspector/details.js",
    "inspector/hit-test.js", "inspector/inspection.js", "inspector/outcome.js", "inspector/position.js",
    "inspector/search.js", "inspector/selection.js", "inspector/sheet.js", "inspector/window-names.js",
    "inspector/picker.js", "inspector/query.js", "inspector/screen.js", "inspector/sketch.js",
    "inspector/tree.js", "inspector/verbs.js", "inspector/view.js",
    "rules/fields.js", "rules/form.js", "rules/list.js", "rules/trial.js", "rules/view.js",
    "rules/watchers.js",
    "shell/confirmations.js", "shell/desktop.js", "shell/drafts.js", "shell/kill-switch.js", "shell/options.js",
    "shell/router.js", "shell/status.js",
    "styles/base.css", "styles/controls.css", "styles/inspector.css", "styles/shell.css",
    "styles/views.css",
    "timeline/view.js",
    "ui/buttons.js", "ui/dom.js", "ui/files.js", "ui/format.js", "ui/problem.js", "ui/result.js",
    "ui/work.js",
];

/// The media type and the content.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let (name, content) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    Some((kind, content))
}
