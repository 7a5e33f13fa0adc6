//! Joins the modules of `page/` into one script, which needs no module loader and so no permission from the page.

mod messages;

use std::sync::LazyLock;

pub use self::messages::*;

/// Each module comes after its imports. No two modules may declare the same name.
const MODULES: &[&str] = &[
    include_str!("../../page/recursion.js"),
    include_str!("../../page/dom.js"),
    include_str!("../../page/aria.js"),
    include_str!("../../page/generated.js"),
    include_str!("../../page/names.js"),
    include_str!("../../page/editors.js"),
    include_str!("../../page/surfaces.js"),
    include_str!("../../page/ticks.js"),
    include_str!("../../page/describe.js"),
    include_str!("../../page/clickable.js"),
    include_str!("../../page/geometry.js"),
    include_str!("../../page/ids.js"),
    include_str!("../../page/virtual.js"),
    include_str!("../../page/walk.js"),
    include_str!("../../page/changes.js"),
    include_str!("../../page/css.js"),
    include_str!("../../page/query.js"),
    include_str!("../../page/editing.js"),
    include_str!("../../page/text.js"),
    include_str!("../../page/clipboard.js"),
    include_str!("../../page/dragging.js"),
    include_str!("../../page/unfold.js"),
    include_str!("../../page/operate.js"),
    include_str!("../../page/main.js"),
];

/// Takes a function with the user's script, and whether it is known to parse. It runs among the page's own scripts.
pub static EVALUATE: LazyLock<String> =
    LazyLock::new(|| function_of(include_str!("../../page/own/evaluate.js"), "evaluate"));

/// Takes the path to a code editor, and a range to select or null. It runs among the page's own scripts.
pub static EDITOR: LazyLock<String> =
    LazyLock::new(|| function_of(include_str!("../../page/own/editor.js"), "askEditor"));

/// The name of the isolated world that the scripts run in.
pub const WORLD: &str = "deskhand";

/// Takes a method's name and its argument. Returns the answer, or null if `INSTALL` has not run. It compares documents
/// because a new window's first page reuses the global object of the initial blank page.
pub const CALL: &str = "(method, argument) => globalThis.__deskhand?.document === document ? __deskhand.call(method, argument) : null";

/// Takes an element's number, and gives the element.
pub const ELEMENT: &str = "(id) => globalThis.__deskhand.elementOf(id)";

/// Takes the function that announces a change.
pub static INSTALL: LazyLock<String> = LazyLock::new(|| {
    let body = MODULES.iter().copied().map(without_imports).collect::<Vec<_>>().join("\n");
    format!(
        "(listener) => {{\n{body}\nif (globalThis.__deskhand?.document !== document) globalThis.__deskhand = install(listener);\n}}"
    )
});

/// An expression for a function of a module that imports nothing.
fn function_of(module: &str, name: &str) -> String {
    format!("(() => {{\n{}\nreturn {name};\n}})()", without_imports(module))
}

/// Assumes that a module's imports are at its top, and that its exports are declarations.
fn without_imports(module: &str) -> String {
    let after_imports = module.rsplit_once(".js\";\n").map_or(module, |(_, rest)| rest);
    after_imports.replace("\nexport ", "\n")
}
