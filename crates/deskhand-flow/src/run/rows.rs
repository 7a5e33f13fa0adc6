//! Compares the rows of a table or a query with the expected ones.

use deskhand_base::text::{counted, quote, same_text};
use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{TextExtent, TextTest, results};
use serde_json::Value;

use crate::flow::ExpectedRows;

/// How far ahead a row is looked for on the other side.
const LOOK_AHEAD: usize = 50;
const MOST_LINES: usize = 40;

type Row = Vec<String>;

pub(super) fn cells(table: &results::Rows) -> Vec<Row> {
    let text = |cell: &Value| match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    table.rows.iter().map(|row| row.iter().map(text).collect()).collect()
}

/// Returns the rows that were compared, as lines. If they differ, `diff` gets the rows that do.
pub(super) fn compare(
    expected: &ExpectedRows,
    table: &results::Rows,
    diff: &mut Vec<String>,
) -> Result<String> {
    let is_same = |one: &Row, other: &Row| {
        let test = |cell: &String| TextTest {
            case_sensitive: expected.case_sensitive,
            ..TextTest::new(cell, TextExtent::Whole)
        };
        one.len() == other.len()
            && one.iter().zip(other).all(|(one, other)| test(one).holds(other) == Ok(true))
    };
    let position = |name: &String| table.columns.iter().position(|column| same_text(column, name));
    let all = cells(table);
    let is_header = |first: &&Row| {
        !first.is_empty()
            && first.iter().all(|name| position(name).is_some())
            && !all.first().is_some_and(|row| is_same(first, row))
    };
    let (columns, wanted) = match (&expected.columns, expected.rows.first().filter(is_header)) {
        (None, Some(header)) => (Some(header), &expected.rows[1..]),
        (columns, _) => (columns.as_ref(), &expected.rows[..]),
    };
    if let Some(unknown) = columns.into_iter().flatten().find(|name| position(name).is_none()) {
        let error = ErrorType::NotApplied.because(format!("There is no column {}.", quote(unknown)));
        return Err(error.with_mismatch(unknown, table.columns.join(" | ")));
    }
    let chosen = |row: &Row| match columns {
        Some(columns) => columns.iter().filter_map(|name| row.get(position(name)?).cloned()).collect(),
        None => row.clone(),
    };
    let found: Vec<Row> = all.iter().map(chosen).collect();
    let lines = |rows: &[Row]| {
        columns.into_iter().chain(rows).map(|row| row.join(" | ")).collect::<Vec<_>>().join("\n")
    };
    let changes = changes(wanted, &found, is_same);
    if changes.is_empty() {
        return Ok(lines(&found));
    }
    let count = |sign: char| changes.iter().filter(|line| line.starts_with(sign)).count();
    let message = format!(
        "The rows differ: {} missing (-), and {} not expected (+).",
        counted(count('-'), "row"),
        count('+')
    );
    diff.extend(changes.iter().take(MOST_LINES).cloned());
    diff.extend((changes.len() > MOST_LINES).then(|| format!("… and {} more", changes.len() - MOST_LINES)));
    Err(ErrorType::NotApplied.because(message).with_mismatch(lines(wanted), lines(&found)))
}

fn changes(wanted: &[Row], found: &[Row], is_same: impl Fn(&Row, &Row) -> bool) -> Vec<String> {
    let (mut lines, mut in_wanted, mut in_found) = (Vec::new(), 0, 0);
    while in_wanted < wanted.len() || in_found < found.len() {
        let is_pair = |&(left, right): &(usize, usize)| {
            wanted
                .get(in_wanted + left)
                .zip(found.get(in_found + right))
                .is_some_and(|(one, other)| is_same(one, other))
        };
        // Once the diff is longer than is shown, the search is not worth its time.
        let reach = if lines.len() > MOST_LINES { 2 } else { LOOK_AHEAD };
        let nearest = (0..reach)
            .flat_map(|distance| (0..=distance).map(move |left| (left, distance - left)))
            .find(is_pair);
        let (missing, extra) = nearest.unwrap_or((1, 1));
        for (sign, rows, from, count) in [('-', wanted, in_wanted, missing), ('+', found, in_found, extra)] {
            lines.extend(
                (1..)
                    .zip(rows)
                    .skip(from)
                    .take(count)
                    .map(|(number, row)| format!("{sign} row {number}: {}", row.join(" | "))),
            );
        }
        (in_wanted, in_found) = (
            in_wanted + missing + usize::from(nearest.is_some()),
            in_found + extra + usize::from(nearest.is_some()),
        );
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(expected: &[&str], found: &[&str]) -> Vec<String> {
        let row = |line: &&str| line.split(',').map(str::to_owned).collect::<Row>();
        let rows = found.iter().map(|line| row(line).into_iter().map(Value::from).collect()).collect();
        let table = results::Rows { columns: row(&"Name,Town"), rows };
        let expected =
            ExpectedRows { columns: None, rows: expected.iter().map(row).collect(), case_sensitive: false };
        let mut diff = Vec::new();
        assert_eq!(compare(&expected, &table, &mut diff).is_ok(), diff.is_empty());
        diff
    }

    #[test]
    fn a_first_row_of_column_names_chooses_the_columns() {
        assert_eq!(diff(&["town", "Oslo", "rome"], &["Ada,Oslo", "Bo,Rome"]), [""; 0]);
        assert_eq!(diff(&["Ada,Oslo"], &["Ada,Oslo"]), [""; 0]);
        assert_eq!(diff(&["Ada"], &["Ada,Oslo"]), ["- row 1: Ada", "+ row 1: Ada | Oslo"]);
    }

    #[test]
    fn only_the_rows_that_differ_are_listed() {
        assert_eq!(
            diff(&["Name", "Ada", "Bo", "Cy"], &["Al,", "Ada,", "Cy,"]),
            ["+ row 1: Al", "- row 2: Bo"]
        );
        assert_eq!(diff(&[], &["Ada,Oslo"]), ["+ row 1: Ada | Oslo"]);
        assert_eq!(diff(&["Name", "Ada", "Bo"], &["Bo,", "Ada,"]), ["+ row 1: Bo", "- row 2: Bo"]);
    }
}
