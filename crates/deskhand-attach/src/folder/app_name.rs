//! The base name of an application's files.

/// At four bytes a character, this many still fit in a file name with the longest extension.
const LONGEST: usize = 48;
const SEPARATORS: &[&str] = &[" – ", " — ", " - "];

/// Returns the title's last part as lower-case letters, digits and `_`, so that no title can form a path.
pub fn app_name(title: &str, process: &str) -> String {
    let starts = SEPARATORS.iter().filter_map(|separator| Some(title.rfind(separator)? + separator.len()));
    let last_part = &title[starts.max().unwrap_or(0)..];
    let mut names = [last_part, process.trim_end_matches(".exe")].into_iter().map(plain);
    let name = names.find(|name| !name.is_empty()).unwrap_or_else(|| "unknown".to_owned());
    if is_device(&name) { name + "_app" } else { name }
}

fn plain(words: &str) -> String {
    let name = words.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
    name.trim_matches('_').chars().take(LONGEST).collect::<String>().trim_end_matches('_').to_owned()
}

/// On Windows `nul.db` is a device, in any folder.
fn is_device(name: &str) -> bool {
    let port = name.strip_prefix("com").or_else(|| name.strip_prefix("lpt"));
    matches!(name, "con" | "prn" | "aux" | "nul")
        || port.is_some_and(|number| number.chars().count() == 1 && number.starts_with(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_gives_a_name_that_is_no_path_and_no_device() {
        for (title, name) in [
            ("Google Gemini – Opera", "opera"),
            ("a – b - Visual Studio Code", "visual_studio_code"),
            ("WatchEvent — Mozilla Firefox", "mozilla_firefox"),
            ("Größe (64-bit)", "größe__64_bit"),
            ("../../etc/passwd", "etc_passwd"),
            ("x - C:\\..\\a:b\0", "c_____a_b"),
            ("NUL", "nul_app"),
            ("x - COM¹", "com¹_app"),
            ("..", "paint"),
            ("", "paint"),
        ] {
            assert_eq!(app_name(title, "Paint.exe"), name);
        }
        assert_eq!(app_name(&"界".repeat(500), "").chars().count(), LONGEST);
        assert_eq!(app_name("", ""), "unknown");
    }
}
