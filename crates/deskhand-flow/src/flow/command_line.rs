//! `processPath`: a program and its arguments in one text. No shell is involved.

use std::path::Path;

use deskhand_os::Caller;

/// Splits at spaces outside quotes. A backslash is an ordinary character, as in a Windows path.
/// `None` if a quote is left open.
pub(crate) fn words(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    for c in text.chars() {
        // Inside a word, `'` is an apostrophe.
        let opens = c == '"' || (c == '\'' && word.as_ref().is_none_or(|word| word.ends_with('=')));
        match quote {
            Some(open) if open == c => quote = None,
            None if opens => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            None if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// Returns the program and its arguments. The program is the longest prefix that is a file, or else the first word.
pub(crate) fn split(text: &str, caller: &Caller) -> (String, Vec<String>) {
    const LONGEST_PATH: usize = 4096;
    let text = text.trim();
    let is_program = |path: &str| {
        let file = caller.resolve(Path::new(path));
        let exists = || file.is_file() || (cfg!(windows) && file.with_added_extension("exe").is_file());
        path.len() <= LONGEST_PATH && path.contains(['/', '\\']) && exists()
    };
    let mut ends = std::iter::once(text.len()).chain(text.rmatch_indices(' ').map(|(at, _)| at));
    if let Some(end) = ends.find(|&end| is_program(&text[..end])) {
        return (text[..end].to_owned(), words(&text[end..]).unwrap_or_default());
    }
    let mut words = words(text).unwrap_or_default().into_iter();
    (words.next().unwrap_or_default(), words.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_backslashes_stay() {
        let found = words(r#" "C:\My Apps\a.exe" it's --name='b c' "" "#).unwrap();
        assert_eq!(found, [r"C:\My Apps\a.exe", "it's", "--name=b c", ""]);
        assert_eq!(words("a \"b"), None);
    }

    #[test]
    fn a_path_with_spaces_needs_no_quotes_if_it_exists() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("my app"), "").unwrap();
        let caller = Caller { directory: folder.path().into(), ..Caller::default() };
        assert_eq!(split("./my app --new x", &caller), ("./my app".into(), vec!["--new".into(), "x".into()]));
        assert_eq!(split("other app", &caller), ("other".into(), vec!["app".into()]));
    }
}
