//! Parses text into a tree with positions, and enforces the size limits.

use deskhand_base::limits;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, ParseStringErrorKind, Scanner, ScannerOptions, ast};

use crate::fault::excerpt;
use crate::value::Source;

/// The most values in a file: far more than the longest flow has, and few enough for a small tree.
const VALUES: usize = 500_000;

pub(super) const BACKSLASH_HINT: &str =
    r"In JSON a Windows path needs each backslash twice (C:\\dir\\file) or forward slashes.";

pub(super) fn parse<'t>(source: &Source<'t>) -> Option<ast::Value<'t>> {
    check_limits(source)?;
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_hexadecimal_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    };
    let parsed = jsonc_parser::parse_to_ast(source.text, &CollectOptions::default(), &options)
        .map_err(|error| explain(&error, source))
        .ok()?;
    if parsed.value.is_none() {
        source.error(0, "There is no JSON here: it is empty.", "It should hold an object, { … }.");
    }
    parsed.value
}

/// Checks the limits without storing tokens, so that an oversized file costs no memory. The parser checks syntax.
fn check_limits(source: &Source<'_>) -> Option<()> {
    let options = ScannerOptions { allow_extended_string_escapes: false, ..ScannerOptions::default() };
    let mut scanner = Scanner::new(source.text, &options);
    // For each open object `None`, and for each open list its length.
    let mut open: Vec<Option<usize>> = Vec::new();
    let mut values = 0;
    while let Ok(Some(token)) = scanner.scan() {
        let refuse = |message: String, hint: &str| {
            source.error(scanner.token_start(), message, hint);
            None
        };
        match token {
            Token::Comma | Token::CommentLine(_) | Token::CommentBlock(_) => continue,
            Token::CloseBrace | Token::CloseBracket => {
                open.pop();
                continue;
            }
            // The previous token was a key, not a value.
            Token::Colon => {
                values = usize::saturating_sub(values, 1);
                continue;
            }
            Token::String(_) if source.text[scanner.token_start()..scanner.token_end()].contains('\n') => {
                let hint = r"Add the closing quote, or write a line break as \n and a backslash as \\.";
                return refuse("This text does not end on its line.".into(), hint);
            }
            _ => values += 1,
        }
        if let Some(Some(length)) = open.last_mut() {
            *length += 1;
            if *length > limits::FLOW_STEPS {
                return refuse(
                    "This list is over the limit of 10,000 steps or other items.".into(),
                    "Split it.",
                );
            }
        }
        if values > VALUES {
            return refuse("The file is over the limit of 500,000 values.".into(), "Split it.");
        }
        match token {
            Token::OpenBrace => open.push(None),
            Token::OpenBracket => open.push(Some(0)),
            _ => {}
        }
        if open.len() > limits::JSON_DEPTH {
            return refuse(
                format!("The JSON is nested deeper than the limit of {}.", limits::JSON_DEPTH),
                "Check that each bracket is closed.",
            );
        }
    }
    Some(())
}

fn explain(error: &ParseError, source: &Source<'_>) {
    use ParseErrorKind::*;
    let start = error.range().start;
    let rest = source.text.get(start..).unwrap_or_default();
    let cut_short = "Add what closes it, or see whether the file was cut short.";
    let (message, hint) = match error.kind() {
        String(ParseStringErrorKind::UnterminatedStringLiteral) if rest.contains("\\\"") => {
            ("This text is never closed: a backslash takes away its closing quote.".into(), BACKSLASH_HINT)
        }
        String(ParseStringErrorKind::UnterminatedStringLiteral) => {
            ("This text is never closed.".into(), cut_short)
        }
        String(ParseStringErrorKind::InvalidUnicodeEscapeSequence(_)) => {
            (r"This \u escape is not a whole character.".into(), "Write the character itself.")
        }
        String(_) => ("This backslash starts no escape that JSON knows.".into(), BACKSLASH_HINT),
        UnterminatedObject => ("This { is never closed.".into(), cut_short),
        UnterminatedArray => ("This [ is never closed.".into(), cut_short),
        ExpectedComma => {
            ("A comma is missing here.".into(), r#"Add one, or write a quote inside a text as \"."#)
        }
        MultipleRootJsonValues => {
            ("More follows the end of the JSON.".into(), "A file holds one object, { … }.")
        }
        UnexpectedToken if rest.starts_with(['“', '”', '„', '‘', '’']) => {
            ("This is a curly quote.".into(), r#"Use straight ones: "."#)
        }
        UnexpectedToken if rest.starts_with('#') => ("# starts no comment in JSON.".into(), "Use //."),
        UnexpectedToken | UnexpectedWord => {
            let word =
                rest.split(|c: char| c.is_whitespace() || ",]}".contains(c)).next().unwrap_or_default();
            let hint = "Put text in double quotes; true, false and null are lower case.";
            // An unquoted word may be a password, so only its first character is shown.
            let start = deskhand_base::text::cut(word, 1);
            (format!("What starts here with {} is not JSON.", excerpt(start)), hint)
        }
        other => (format!("{other}."), "Check the brackets, commas and quotes here and just before."),
    };
    source.error(start, message, hint);
}
