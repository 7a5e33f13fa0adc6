//! The ways in which a secret may be written, and where a text shows one.

use std::ops::Range;

use deskhand_base::text::{self, fold_char};

const SHORT_CHARS: usize = 4;
/// A secret of fewer characters counts only as a word of its own.
const INSIDE_WORDS_CHARS: usize = 3;
/// A prefix or suffix of a secret is masked anywhere from this length on.
const PART_CHARS: usize = 12;
/// Beside an ellipsis, it is masked from this length on.
const CUT_CHARS: usize = 6;
/// Up to this length a run of letters and spaces may be the application's own words, such as "Administrator".
/// Masking those would give the secret's start away.
const WORDS_CHARS: usize = 20;

/// Each character with the bytes that it stands for.
pub(super) type Folded = Vec<(char, Range<usize>)>;

#[derive(PartialEq, Eq)]
pub(super) struct Form(Vec<char>);

impl Form {
    /// The spellings of a secret, starting with the plain one. A blank secret has none.
    pub fn all_of(secret: &str) -> Vec<Self> {
        let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
        let json = |text: &str| unquoted(text::quote(text));
        // A line break or a tab may send the rest to another field.
        let pieces = secret.split(['\r', '\n', '\t']).filter(|piece| piece.chars().count() >= SHORT_CHARS);
        let mut forms = Vec::new();
        for text in std::iter::once(secret).chain(pieces).map(str::trim) {
            // A selector escapes a name, and a message may quote that selector.
            let escaped = [json(text), json(&json(text)), unquoted(format!("{text:?}")), text::fold(text)];
            for spelling in std::iter::once(text.to_owned()).chain(escaped).chain(in_addresses(text)) {
                let form = Self(fold_with_places(&spelling).into_iter().map(|(c, _)| c).collect());
                if !form.0.is_empty() && !forms.contains(&form) {
                    forms.push(form);
                }
            }
        }
        forms
    }

    pub fn is_short(&self) -> bool {
        self.0.len() < SHORT_CHARS
    }

    /// The byte ranges of whole occurrences.
    pub fn find_whole(&self, text: &Folded) -> Vec<Range<usize>> {
        let is_letter = |at: usize| text.get(at).is_some_and(|(c, _)| c.is_alphanumeric());
        let runs = (0..text.len()).map(|start| start..start + self.0.len());
        runs.filter(|run| self.shared_start(&text[run.start..]) == self.0.len())
            .filter(|run| {
                self.0.len() >= INSIDE_WORDS_CHARS
                    || !(is_letter(run.start.wrapping_sub(1)) || is_letter(run.end))
            })
            .map(|run| bytes(text, run))
            .collect()
    }

    /// The byte ranges of prefixes and suffixes, each with the offset of a byte that is certainly the secret's.
    pub fn find_parts(&self, text: &Folded) -> Vec<(usize, Range<usize>)> {
        let (length, last) = (text.len(), self.0.len() - 1);
        let starts = find_starts(self.0.len(), |at| self.0[at], |at| Some(text.get(at)?.0));
        let backwards = |at: usize| Some(text[length.checked_sub(at + 1)?].0);
        let ends = find_starts(self.0.len(), |at| self.0[last - at], backwards);
        let starts = starts.into_iter().map(|run| bytes(text, run)).map(|part| (part.start, part));
        let ends = ends.into_iter().map(|run| bytes(text, length - run.end..length - run.start));
        starts.chain(ends.map(|part| (part.end - 1, part))).collect()
    }

    /// The offset of the longest prefix of this form that `text` ends with.
    pub fn find_cut(&self, text: &Folded) -> Option<usize> {
        let mut starts = text.len().saturating_sub(self.0.len())..text.len();
        starts.find(|&at| self.shared_start(&text[at..]) == text.len() - at).map(|at| text[at].1.start)
    }

    fn shared_start(&self, text: &[(char, Range<usize>)]) -> usize {
        text.iter().zip(&self.0).take_while(|(a, b)| a.0 == **b).count()
    }
}

fn bytes(text: &Folded, run: Range<usize>) -> Range<usize> {
    text[run.start].1.start..text[run.end - 1].1.end
}

/// The runs of `text` that begin as `form` does and are not all of it. Each goes on for as many words as the form
/// has, however far it matches. Otherwise a known start, such as an API key's, could be extended letter by letter.
fn find_starts(
    length: usize,
    form: impl Fn(usize) -> char,
    text: impl Fn(usize) -> Option<char>,
) -> Vec<Range<usize>> {
    let is_wordy = |at: &usize| form(*at).is_alphabetic() || form(*at) == ' ';
    let beyond_words = (0..length.min(WORDS_CHARS - 1)).take_while(is_wordy).count() + 1;
    let (part, cut) = (beyond_words.max(PART_CHARS), beyond_words.max(CUT_CHARS));
    let is_ellipsis = |at: usize| text(at) == Some('…') || (at..at + 3).all(|at| text(at) == Some('.'));
    let (mut found, mut start) = (Vec::new(), 0);
    while cut < length && text(start).is_some() {
        let shared = (0..length).take_while(|&at| text(start + at) == Some(form(at))).count();
        if shared < cut || shared == length {
            start += if shared == length { length } else { 1 };
            continue;
        }
        let mut spaces = (cut..length).filter(|&at| form(at) == ' ').count();
        let has_quote = (cut..length).any(|at| form(at) == '"');
        let mut end = start + cut;
        while let Some(next) = text(end).filter(|_| !is_ellipsis(end)) {
            if (next == ' ' && spaces == 0) || (next == '"' && !has_quote) {
                break;
            }
            spaces -= usize::from(next == ' ');
            end += 1;
        }
        // deskhand puts its own ellipsis after the closing quote.
        if shared >= part || is_ellipsis(end) || (text(end) == Some('"') && is_ellipsis(end + 1)) {
            found.push(start..end);
        }
        start += cut;
    }
    found
}

/// URL encodings: by a form, by a script, and by a browser in a query and in a path.
fn in_addresses(text: &str) -> [String; 4] {
    let ways = [
        ("*-._", "+"),
        ("*-._!~'()", "%20"),
        ("!$%&()*+,-./:;=?@[\\]^_`{|}~", "%20"),
        ("!$%&'()*+,-./:;=@[]_|~", "%20"),
    ];
    ways.map(|(kept, space)| {
        let spell = |byte: u8| match char::from(byte) {
            ' ' => space.to_owned(),
            plain if plain.is_ascii_alphanumeric() || kept.contains(plain) => plain.to_string(),
            _ => format!("%{byte:02X}"),
        };
        text.bytes().map(spell).collect()
    })
}

/// Each folded character with the bytes that it came from.
pub(super) fn fold_with_places(text: &str) -> Folded {
    let mut folded = Folded::with_capacity(text.len());
    for (at, c, plain) in
        text.char_indices().flat_map(|(at, c)| fold_char(c).map(move |plain| (at, c, plain)))
    {
        match folded.last_mut() {
            Some((' ', bytes)) if plain == ' ' => bytes.end = at + c.len_utf8(),
            _ => folded.push((plain, at..at + c.len_utf8())),
        }
    }
    folded
}
