//! Which processes deskhand may touch.

use std::path::{Component, Path};

use glob::Pattern;

/// Names, or whole paths, with `*` and `?`. Letter case and `.exe` do not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Allowlist {
    patterns: Vec<Pattern>,
}

impl Allowlist {
    pub fn new(patterns: Vec<&str>) -> Self {
        // Brackets are ordinary characters in a program's path, and `**` means no more than `*`.
        let parse = |pattern: &str| {
            let mut glob: Vec<char> = program_key(pattern).replace('[', "[[]").chars().collect();
            glob.dedup_by(|one, other| (*one, *other) == ('*', '*'));
            Pattern::new(&String::from_iter(glob)).unwrap_or_default()
        };
        Self { patterns: patterns.into_iter().map(parse).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn allows(&self, name: &str, path: Option<&Path>) -> bool {
        let name = program_key(name);
        // `/opt/app/../../bin/sh` is not inside `/opt/app/*`.
        let path = path.filter(|path| !path.components().any(|part| part == Component::ParentDir));
        let path = path.map(|path| program_key(&path.to_string_lossy()));
        let allows = |pattern: &Pattern| match pattern.as_str().contains('/') {
            true => path.as_ref().is_some_and(|path| pattern.matches(path)),
            // A process whose name could not be read is not known to be allowed.
            false => !name.is_empty() && pattern.matches(&name),
        };
        self.is_empty() || self.patterns.iter().any(allows)
    }
}

fn program_key(name: &str) -> String {
    let name = name.to_lowercase().replace('\\', "/");
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_the_whole_name() {
        let list = Allowlist::new(vec!["Notepad.EXE", "MyApp*", "gtk?-*-factory"]);
        for name in ["notepad", "NOTEPAD.exe", "myapp", "MyApp-beta", "gtk3-widget-factory"] {
            assert!(list.allows(name, None), "{name}");
        }
        for name in ["notepad++", "xnotepad", "NotMyApp", "gtk-widget-factory", ""] {
            assert!(!list.allows(name, None), "{name}");
        }
    }

    #[test]
    fn a_pattern_with_a_folder_judges_the_path() {
        let list = Allowlist::new(vec![r"C:\Apps\*", "/opt/app/*"]);
        assert!(list.allows("a", Some(Path::new(r"c:\apps\a.exe"))));
        assert!(list.allows("a", Some(Path::new("/opt/app/a"))));
        assert!(!list.allows("sh", Some(Path::new("/opt/app/../../bin/sh"))));
        assert!(!list.allows("a", None));
        assert!(Allowlist::new(vec!["/opt/[x]/b**"]).allows("a", Some(Path::new("/opt/[x]/bin/a"))));
    }
}
