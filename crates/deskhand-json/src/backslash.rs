//! `"C:\new\table.txt"` is valid JSON that holds a line break and a tab. This tells such a slip from the real thing.

/// `literal` is a text as the file spells it, with its quotes.
pub(super) fn holds_undoubled_path(literal: &str) -> bool {
    let inner = literal.strip_prefix(['"', '\'']).and_then(|rest| rest.strip_suffix(['"', '\'']));
    let inner = inner.filter(|inner| inner.contains('\\')).unwrap_or_default();
    inner.split(' ').enumerate().any(|(place, word)| is_undoubled_path(word, place == 0))
}

fn is_undoubled_path(word: &str, is_first: bool) -> bool {
    let mut bytes = word.bytes().enumerate();
    let mut escapes = Vec::new();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\'
            && let Some((_, letter @ (b'b' | b'f' | b'n' | b'r' | b't'))) = bytes.next()
            && word[at + 2..].starts_with(|next: char| next.is_ascii_lowercase())
        {
            // Nobody means a backspace or a form feed.
            if matches!(letter, b'b' | b'f') {
                return true;
            }
            escapes.push(at);
        }
    }
    let (Some(&first), Some(&last)) = (escapes.first(), escapes.last()) else { return false };
    let (start, end) = (&word[..first], &word[last..]);
    let names_a_file = end.rsplit_once('.').is_some_and(|(name, ending)| {
        !name.contains('@')
            && (1..=4).contains(&ending.len())
            && ending.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    match start.as_bytes() {
        [drive, b':'] if drive.is_ascii_alphabetic() => is_first || names_a_file || first != last,
        [.., b'=' | b'/' | b'"', drive, b':'] => drive.is_ascii_alphabetic(),
        [b'\\', b'\\', host, ..] => host.is_ascii_alphanumeric() && !start[2..].contains('\\'),
        b"." | b".." | b"~" | [b'%', .., b'%'] => is_first || names_a_file,
        [.., b'}', b'}'] => names_a_file,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_told_from_line_breaks_and_tabs() {
        #[rustfmt::skip]
        let paths = [
            r"C:\temp", r"Save to C:\temp\new", r"see D:\report.txt", r"--out=C:\temp", r"file:///C:\temp\a", r"data\bin",
            r"\\nas\reports", r"%TEMP%\report", r".\tools", r"{{dir}}\report.txt",
        ];
        #[rustfmt::skip]
        let texts = [
            r"C:\\temp\\new.txt\n", r"\\\\nas\\reports", r"one\ntwo\tthree", r"Plan A:\nfirst things", r"Files:\nreport.txt",
            r"{{user}}\tsecret\n", r"{{name}}\tada@example.com", r"50%\nmore", r"Grüße\n世界", r"a \\\ b", r"Wait ...\nthen",
        ];
        paths.iter().for_each(|path| assert!(holds_undoubled_path(&format!("\"{path}\"")), "{path}"));
        texts.iter().for_each(|text| assert!(!holds_undoubled_path(&format!("\"{text}\"")), "{text}"));
    }
}
