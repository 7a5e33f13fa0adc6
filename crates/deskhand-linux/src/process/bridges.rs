//! The variables that put each toolkit's programs on the accessibility bus.

use std::fs;
use std::path::{Path, PathBuf};

use deskhand_os::Caller;

/// These make Chromium, Qt and Firefox join the bus, whatever the desktop's setting.
const ON: [&str; 3] = ["ACCESSIBILITY_ENABLED", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "GNOME_ACCESSIBILITY"];
/// These keep GTK 3 and GTK 4 off the bus.
const OFF: [&str; 2] = ["NO_AT_BRIDGE", "GTK_A11Y"];

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
pub(crate) const JAVA_PACKAGE: &str = "org.GNOME.Accessibility";

/// Changes the caller's variables so that what it starts has a tree.
pub(crate) fn turn_on(caller: &mut Caller) {
    caller.variables.retain(|name, _| !OFF.contains(&name.as_str()));
    caller.variables.extend(ON.map(|name| (name.to_owned(), "1".to_owned())));
    if has_gtk2_bridge() {
        add_to(caller, "GTK_MODULES", ':', "gail:atk-bridge");
    }
    if let Some(options) = java_options() {
        add_to(caller, JAVA_OPTIONS, ' ', &options);
        if caller.variable("SWAYSOCK").is_some() {
            // Java would wait for a frame window that sway never adds, and so not learn where its windows are.
            caller.variables.insert("_JAVA_AWT_WM_NONREPARENTING".to_owned(), "1".to_owned());
        }
    }
}

/// For a Java runtime that cannot load the bridge, and then does not start.
pub(crate) fn turn_off_java(caller: &mut Caller) {
    if let Some((value, options)) = caller.variables.get_mut(JAVA_OPTIONS).zip(java_options()) {
        *value = value.replace(&options, "");
    }
}

pub(crate) fn has_gtk2_bridge() -> bool {
    ["gail", "atk-bridge"].iter().all(|name| library(&format!("gtk-2.0/modules/lib{name}.so")).is_some())
}

/// `None` if the Java ATK wrapper is not installed.
pub(crate) fn java_options() -> Option<String> {
    let native =
        library("jni/libatk-wrapper.so").or_else(|| library("java-atk-wrapper/libatk-wrapper.so"))?;
    let jars =
        [Path::new("/usr/share/java/java-atk-wrapper.jar"), &native.with_file_name("java-atk-wrapper.jar")];
    let jar = jars.into_iter().find(|jar| jar.is_file())?;
    // The library's folder is for a runtime that came with its application, and not from the distribution.
    Some(format!(
        "-Xbootclasspath/a:{} -Dsun.boot.library.path={} -Djavax.accessibility.assistive_technologies={JAVA_PACKAGE}.AtkWrapper",
        jar.display(),
        native.parent()?.display()
    ))
}

/// What to do about a process that is not on the bus, by the libraries that it has loaded.
pub(crate) fn remedy(pid: u32) -> &'static str {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    match (maps.contains("/libjvm.so"), maps.contains("/libgtk-x11-2.0.so")) {
        (true, _) if java_options().is_none() => {
            "Java offers one only through its ATK wrapper. Install libatk-wrapper-java-jni, and start the program \
             again with `deskhand launch`."
        }
        (true, _) => {
            "Java offers one only if its bridge was on when it started: start it again with `deskhand launch`."
        }
        (_, true) if !has_gtk2_bridge() => {
            "GTK 2 offers one only through two modules. Install libgail-common and libatk-adaptor, and start the \
             program again with `deskhand launch`."
        }
        (_, true) => {
            "GTK 2 offers one only if its bridge was on when it started: start it again with `deskhand launch`."
        }
        _ => {
            "Chromium, Electron and Qt programs offer one only if accessibility was on when they started: start it \
             again with `deskhand launch`."
        }
    }
}

/// A file in one of the system's library folders.
pub(crate) fn library(name: &str) -> Option<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    [&multiarch, "/usr/lib64", "/usr/lib"]
        .iter()
        .map(|folder| Path::new(folder).join(name))
        .find(|it| it.exists())
}

fn add_to(caller: &mut Caller, name: &str, separator: char, words: &str) {
    let value = caller.variables.entry(name.to_owned()).or_default();
    if !value.contains(words) {
        value.extend((!value.is_empty()).then_some(separator));
        value.push_str(words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_own_options_stay_and_none_is_added_twice() {
        let variables = [("GTK_MODULES".into(), "canberra".into())].into();
        let mut caller = Caller { directory: "/".into(), variables };
        for _ in 0..2 {
            add_to(&mut caller, "GTK_MODULES", ':', "gail");
            add_to(&mut caller, JAVA_OPTIONS, ' ', "-Da=b");
        }
        assert_eq!(caller.variable("GTK_MODULES"), Some("canberra:gail"));
        assert_eq!(caller.variable(JAVA_OPTIONS), Some("-Da=b"));
    }
}
