//! The modules of `page/` as one script, which needs no loader and so no leave from the page.

use std::sync::LazyLock;

/// Each comes after those that it imports. No two declare the same name.
const MODULES: [&str; 14] = [
    include_str!("../page/recursion.js"),
    include_str!("../page/dom.js"),
    include_str!("../page/aria.js"),
    include_str!("../page/describe.js"),
    include_str!("../page/geometry.js"),
    include_str!("../page/ids.js"),
    include_str!("../page/virtual.js"),
    include_str!("../page/walk.js"),
    include_str!("../page/changes.js"),
    include_str!("../page/css.js"),
    include_str!("../page/query.js"),
    include_str!("../page/editing.js"),
    include_str!("../page/operate.js"),
    include_str!("../page/main.js"),
];

/// The name of the isolated world that they run in.
pub const WORLD: &str = "deskhand";

/// Takes a method's name and its argument. It gives the answer, or nothing if `INSTALL` has yet to run.
/// A new window's first page takes over the global object of the blank one before it, so the document is compared.
pub const CALL: &str = "(method, argument) => globalThis.__deskhand?.document === document ? __deskhand.call(method, argument) : null";

/// Takes an element's number, and gives the element.
pub const ELEMENT: &str = "(id) => globalThis.__deskhand.elementOf(id)";

/// Takes the function that announces a change.
pub static INSTALL: LazyLock<String> = LazyLock::new(|| {
    let body = MODULES.map(without_links).join("\n");
    format!(
        "(listener) => {{\n{body}\nif (globalThis.__deskhand?.document !== document) globalThis.__deskhand = install(listener);\n}}"
    )
});

/// A module's imports are at its top, and its exports are declarations.
fn without_links(module: &str) -> String {
    let after_imports = module.rsplit_once(".js\";\n").map_or(module, |(_, rest)| rest);
    after_imports.replace("\nexport ", "\n")
}
