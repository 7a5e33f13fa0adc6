//! `processPath`: a program and its arguments in one text. No shell is involved.

use std::path::Path;

use deskhand_os::Caller;
use deskhand_protocol::verbs;

/// Where `protect` moves characters to, in a private plane of Unicode.
const PROTECTED: u32 = 0x10_0000;

/// Makes `words` take this text as a part of one word, as it stands.
pub(crate) fn protect(text: &str) -> String {
    let moved =
        |c: char| char::from_u32(PROTECTED + u32::from(c)).filter(|_| c.is_whitespace() || "\"'".contains(c));
    // The first character keeps an empty text a word, and `restore` drops it.
    char::from_u32(PROTECTED).into_iter().chain(text.chars().map(|c| moved(c).unwrap_or(c))).collect()
}

fn restore(text: &str) -> String {
    text.chars()
        .map(|c| u32::from(c).checked_sub(PROTECTED).and_then(char::from_u32).unwrap_or(c))
        .filter(|c| *c != '\0')
        .collect()
}

/// `launch`, whose program is a command line, with that split.
pub fn split_launch(launch: &verbs::Launch, caller: &Caller) -> verbs::Launch {
    let (program, leading) = split(&launch.program, caller);
    verbs::Launch { program, args: [leading, launch.args.clone()].concat(), ..launch.clone() }
}

/// Splits at spaces outside quotes. A backslash is an ordinary character, as in a Windows path.
/// `None` if a quote is left open.
pub fn words(text: &str) -> Option<Vec<String>> {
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
    quote.is_none().then(|| words.iter().map(|word| restore(word)).collect())
}

/// The first word outside quotes that a shell would take for an operator.
pub(crate) fn shell_operator(text: &str) -> Option<&'static str> {
    let words = words(text)?;
    let is_there = |operator: &&str| {
        text.split_whitespace().any(|it| it == *operator) && words.iter().any(|it| it == operator)
    };
    ["|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1"].into_iter().find(is_there)
}

/// Returns the program and its arguments. The program is the longest prefix that is a file, or else the first word.
fn split(text: &str, caller: &Caller) -> (String, Vec<String>) {
    const LONGEST_PATH: usize = 4096;
    let text = text.trim();
    let is_program = |path: &str| {
        let file = caller.resolve(Path::new(&restore(path)));
        let exists = || file.is_file() || (cfg!(windows) && file.with_added_extension("exe").is_file());
        path.len() <= LONGEST_PATH && path.contains(['/', '\\']) && exists()
    };
    let mut ends = std::iter::once(text.len()).chain(text.rmatch_indices(' ').map(|(at, _)| at));
    if let Some(end) = ends.find(|&end| is_program(&text[..end])) {
        return (restore(&text[..end]), words(&text[end..]).unwrap_or_default());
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
