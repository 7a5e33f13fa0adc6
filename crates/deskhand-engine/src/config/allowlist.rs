//! Which processes deskhand may touch.

use std::path::{Component, Path};

/// Names, or whole paths, with `*` and `?`. Letter case and `.exe` do not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Allowlist {
    patterns: Vec<String>,
}

impl Allowlist {
    pub fn new(patterns: Vec<&str>) -> Self {
        Self { patterns: patterns.into_iter().map(fold).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn allows(&self, name: &str, path: Option<&Path>) -> bool {
        let name = fold(name);
        // `/opt/app/../../bin/sh` is not inside `/opt/app/*`.
        let path = path.filter(|path| !path.components().any(|part| part == Component::ParentDir));
        let path = path.map(|path| fold(&path.to_string_lossy()));
        let allows = |pattern: &String| match pattern.contains('/') {
            true => path.as_ref().is_some_and(|path| matches(pattern, path)),
            // A process whose name could not be read is not known to be allowed.
            false => !name.is_empty() && matches(pattern, &name),
        };
        self.is_empty() || self.patterns.iter().any(allows)
    }
}

fn fold(name: &str) -> String {
    let name = name.to_lowercase().replace('\\', "/");
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

/// `*` is any run of characters and `?` any one.
fn matches(pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the pattern so far can end after each number of characters.
    let mut ends = vec![false; text.len() + 1];
    ends[0] = true;
    for wanted in pattern.chars() {
        let Some(first) = ends.iter().position(|&can_end| can_end) else { return false };
        if wanted == '*' {
            ends[first..].fill(true);
            continue;
        }
        for (index, &c) in text.iter().enumerate().rev() {
            ends[index + 1] = ends[index] && (wanted == '?' || wanted == c);
        }
        ends[0] = false;
    }
    ends[text.len()]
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
    }
}
