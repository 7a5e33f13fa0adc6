//! Joins the modules of `page/` into one script, which needs no module loader and so no permission from the page.

mod messages;

use std::sync::LazyLock;

pub use self::messages::*;

/// Each module comes after its imports. No two modules may declare the same name.
const MODULES: [&str; 16] = [
    include_str!("../../page/recursion.js"),
    include_str!("../../page/dom.js"),
    include_str!("../../page/aria.js"),
    include_str!("../../page/describe.js"),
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
    include_str!("../../page/operate.js"),
    include_str!("../../page/main.js"),
];

/// The name of the isolated world that the scripts run in.
pub const WORLD: &str = "deskhand";

/// Takes a method's name and its argument. Returns the answer, or null if `INSTALL` has not run. It compares documents
/// because a new window's first page reuses the global object of the initial blank page.
pub const CALL: &str = "(method, argument) => globalThis.__deskhand?.document === document ? __deskhand.call(method, argument) : null";

/// Takes an element's number, and gives the element.
pub const ELEMENT: &str = "(id) => globalThis.__deskhand.elementOf(id)";

/// Takes the function that announces a change.
pub static INSTALL: LazyLock<String> = LazyLock::new(|| {
    let body = MODULES.map(without_imports).join("\n");
    format!(
        "(listener) => {{\n{body}\nif (globalThis.__deskhand?.document !== document) globalThis.__deskhand = install(listener);\n}}"
    )
});

/// Assumes that a module's imports are at its top, and that its exports are declarations.
fn without_imports(module: &str) -> String {
    let after_imports = module.rsplit_once(".js\";\n").map_or(module, |(_, rest)| rest);
    after_imports.replace("\nexport ", "\n")
}
