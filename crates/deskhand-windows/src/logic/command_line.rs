//! A program's arguments and environment as the two strings that `CreateProcess` takes.

use std::collections::BTreeMap;

use deskhand_base::{ErrorType, Result};

/// Quotes so that the C runtime and `CommandLineToArgvW` give `args` back.
pub fn for_program(program: &str, args: &[String]) -> Result<String> {
    Ok(format!("\"{program}\" {}", arguments(args)?).trim_end_matches(' ').to_owned())
}

/// The part of a command line after the program.
pub fn arguments(args: &[String]) -> Result<String> {
    let mut line = String::new();
    for arg in args {
        refuse(arg, &['\0'], "a program")?;
        if !line.is_empty() {
            line.push(' ');
        }
        if !arg.is_empty() && !arg.contains([' ', '\t', '\n', '"']) {
            line.push_str(arg);
            continue;
        }
        line.push('"');
        // Backslashes are doubled only where a quote follows them.
        let mut backslashes = 0;
        for character in arg.chars() {
            if character == '"' {
                line.push_str(&"\\".repeat(backslashes + 1));
            }
            backslashes = if character == '\\' { backslashes + 1 } else { 0 };
            line.push(character);
        }
        line.push_str(&"\\".repeat(backslashes));
        line.push('"');
    }
    Ok(line)
}

/// The line that makes `cmd.exe` run a batch file. It would expand or obey some characters even in quotes, so
/// those are refused.
pub fn for_batch_file(script: &str, args: &[String]) -> Result<String> {
    let mut quoted = Vec::new();
    for word in std::iter::once(script).chain(args.iter().map(String::as_str)) {
        refuse(word, &['\0', '"', '%', '\r', '\n'], "a batch file")?;
        let trailing_backslashes = &word[word.trim_end_matches('\\').len()..];
        quoted.push(format!("\"{word}{trailing_backslashes}\""));
    }
    Ok(format!("cmd.exe /d /e:on /v:off /s /c \"{}\"", quoted.join(" ")))
}

fn refuse(word: &str, characters: &[char], receiver: &str) -> Result<()> {
    match word.chars().find(|character| characters.contains(character)) {
        Some(character) => Err(ErrorType::InvalidParameter
            .because(format!("The character {character:?} cannot be passed safely to {receiver}."))),
        None => Ok(()),
    }
}

/// `NAME=value` strings, each ended by a zero, sorted without regard to case, and one more zero.
pub fn environment_block(variables: &BTreeMap<String, String>) -> Vec<u16> {
    let usable = variables.iter().filter(|(name, value)| !name.contains('\0') && !value.contains('\0'));
    let sorted: BTreeMap<_, _> = usable.map(|(name, value)| (name.to_uppercase(), (name, value))).collect();
    let entries: Vec<_> = sorted.values().map(|(name, value)| format!("{name}={value}")).collect();
    entries.join("\0").encode_utf16().chain([0, 0]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_quoted_as_the_c_runtime_reads_them() {
        for (arg, expected) in [
            ("plain", "plain"),
            ("", r#""""#),
            (r"C:\a\", r"C:\a\"),
            (r"C:\a b\", r#""C:\a b\\""#),
            (r#"say "hi""#, r#""say \"hi\"""#),
            (r#"a\"b"#, r#""a\\\"b""#),
        ] {
            assert_eq!(for_program("p q.exe", &[arg.to_owned()]).unwrap(), format!("\"p q.exe\" {expected}"));
        }
    }

    #[test]
    fn a_batch_file_gets_its_arguments_as_text_or_not_at_all() {
        let line = for_batch_file(r"C:\x y.cmd", &["a&b".to_owned()]).unwrap();
        assert_eq!(line, r#"cmd.exe /d /e:on /v:off /s /c ""C:\x y.cmd" "a&b"""#);
        for arg in ["%PATH%", "a\"b", "a\nb"] {
            assert_eq!(
                for_batch_file("x.cmd", &[arg.to_owned()]).unwrap_err().kind,
                ErrorType::InvalidParameter
            );
        }
    }

    #[test]
    fn the_environment_is_sorted_and_doubly_ended() {
        let variables = [("B", "2"), ("a", "é")].map(|(name, value)| (name.to_owned(), value.to_owned()));
        assert_eq!(String::from_utf16(&environment_block(&variables.into())).unwrap(), "a=é\0B=2\0\0");
        assert_eq!(environment_block(&BTreeMap::new()), [0, 0]);
    }
}
