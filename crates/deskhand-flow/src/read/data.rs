//! A flow's `data`: rows in the flow itself, or in a JSON or CSV file.

use std::collections::BTreeMap;

use deskhand_base::limits;
use deskhand_base::text::{counted, decode, excerpt, is_blank, is_note, is_variable_name};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_engine::guard::secrets::{named, placeholders};
use deskhand_json::{self as json, Value};

use super::context::Context;
use super::include;

/// Added to a file. It is not read as a line of its own if a quote was left open.
const LAST_LINE: &str = "end";
const SEPARATORS: [u8; 3] = *b",;\t";

/// Each column's name and value, in their order.
pub(super) type Row = Vec<(String, String)>;

/// A line of the file, what is wrong there, and a hint.
type CsvFault = (u64, String, &'static str);

/// `flow` is the text of the whole flow.
pub(super) fn rows(data: &Value<'_>, flow: &str, context: &Context<'_>) -> Option<Vec<Row>> {
    if data.scalar().is_none() {
        return listed(data);
    }
    let caller = context.inputs.caller;
    if named::is_model(caller) && !Config::load(&Home::of(caller)).is_ok_and(|config| !config.has_allowlist())
    {
        data.error(
            "Under an allowlist, a model's flow may not read a file of data.",
            "Put the rows in the flow.",
        );
        return None;
    }
    let (file, bytes) = include::open(data, context)?;
    let name = include::shown(&file, context);
    if file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
        let reading = json::read(&bytes, |root| listed(&root));
        include::pass_on(&reading.faults, &name, data);
        return reading.value;
    }
    csv_rows(&bytes, flow)
        .map_err(|(line, message, hint)| data.error(format!("{name}:{line}: {message}"), hint))
        .ok()
}

fn listed(data: &Value<'_>) -> Option<Vec<Row>> {
    let cell = |(name, value): (&str, Value<'_>)| {
        let text = if value.to_json().is_null() { "" } else { value.string()? };
        Some((variable_for(name), text.to_owned()))
    };
    let row =
        |row: &Value<'_>| row.entries()?.into_iter().filter(|(name, _)| !is_note(name)).map(cell).collect();
    if data.list().is_empty() {
        data.error("There are no rows, so nothing would be tested.", "Add one, such as {\"name\": \"Ada\"}.");
    }
    data.list().iter().map(row).collect::<Vec<_>>().into_iter().collect()
}

/// `First name` is the variable `First_name`.
fn variable_for(column: &str) -> String {
    column.split_whitespace().collect::<Vec<_>>().join("_")
}

/// Takes the separator whose header names a variable that `flow` uses, or else the one that gives the best table.
fn csv_rows(bytes: &[u8], flow: &str) -> Result<Vec<Row>, CsvFault> {
    let line_of = |text: &str, at: usize| text[..at].matches('\n').count() as u64 + 1;
    if bytes.len() > limits::FILE_BYTES {
        return Err((1, "The file is over the limit of 16 MB.".into(), "Split it."));
    }
    let text = decode(bytes).map_err(|lossy| line_of(&lossy, lossy.find('\u{fffd}').unwrap_or(0)));
    let text = text.and_then(|text| text.find('\0').map_or(Ok(text.clone()), |at| Err(line_of(&text, at))));
    let text =
        text.map_err(|line| (line, "This is not text in UTF-8.".to_owned(), "Save it as \"CSV UTF-8\"."))?;
    let text = format!("{text}\n{LAST_LINE}");
    // Excel may name its separator in the first line.
    let named = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let tables = named.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref).iter().map(|separator| {
        let mut records = unspaced_records(&text, *separator);
        let open_quote = records.pop().filter(|(_, cells)| cells != &[LAST_LINE]).map(|(line, _)| line);
        records.drain(..usize::from(named.is_some()).min(records.len()));
        let header = header_of(&records);
        let width = records.get(header).map_or(0, |(_, cells)| cells.len());
        let is_even = records[header..].iter().all(|(_, cells)| cells.len() <= width);
        let are_names = records
            .get(header)
            .is_some_and(|(_, cells)| cells.iter().all(|it| it.is_empty() || is_column(it)));
        let is_used = |cell: &String| placeholders(flow).any(|found| found.name == variable_for(cell));
        let has_used = records.get(header).is_some_and(|(_, cells)| cells.iter().any(is_used));
        ((has_used, are_names, width > 1, is_even, width), (records.split_off(header), open_quote))
    });
    let (_, (records, open_quote)) = tables.rev().max_by_key(|(fit, _)| *fit).unwrap_or_default();
    if let Some(line) = open_quote {
        return Err((
            line,
            "A quote in this row is never closed.".into(),
            "Close it. Inside quotes, write a quote twice.",
        ));
    }
    table_rows(&records)
}

fn is_column(cell: &str) -> bool {
    is_variable_name(&variable_for(cell))
}

/// A header with a space after each separator shows that those spaces are no part of the values.
fn unspaced_records(text: &str, separator: u8) -> Vec<(u64, Vec<String>)> {
    let plain = records(text, separator);
    let later = plain.get(header_of(&plain)).and_then(|(_, cells)| cells.get(1..)).unwrap_or_default();
    if later.is_empty() || !later.iter().all(|cell| cell.starts_with(' ')) {
        return plain;
    }
    let (tight, spaced) = (char::from(separator).to_string(), format!("{} ", char::from(separator)));
    let outside_quotes =
        |(at, part): (usize, &str)| if at % 2 == 0 { part.replace(&spaced, &tight) } else { part.into() };
    records(&Vec::from_iter(text.split('"').enumerate().map(outside_quotes)).join("\""), separator)
}

/// The lines that hold anything, each with its number and without its empty cells at the end.
fn records(text: &str, separator: u8) -> Vec<(u64, Vec<String>)> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let record = |record: csv::StringRecord| {
        let mut cells: Vec<String> = record.iter().map(|cell| cell.replace("\r\n", "\n")).collect();
        cells.truncate(cells.iter().rposition(|cell| !is_blank(cell))? + 1);
        Some((record.position()?.line(), cells))
    };
    reader.into_records().flatten().filter_map(record).collect()
}

/// Titles fill one cell, above a table of several columns.
fn header_of(records: &[(u64, Vec<String>)]) -> usize {
    let is_wide = |cells: &[String]| cells.iter().filter(|cell| !is_blank(cell)).count() > 1;
    let first_wide = records.iter().position(|(_, cells)| is_wide(cells));
    // In a table of one column, a stray separator does not make a header.
    first_wide
        .filter(|at| records[*at].1.iter().all(|it| it.is_empty() || is_column(it)) && at + 1 < records.len())
        .unwrap_or(0)
}

fn table_rows(records: &[(u64, Vec<String>)]) -> Result<Vec<Row>, CsvFault> {
    let [(line, header), rows @ ..] = records else {
        return Err((1, "The file is empty.".into(), "Add a header and a row."));
    };
    let mut seen = BTreeMap::new();
    for cell in header.iter().filter(|cell| !is_blank(cell)) {
        if !is_column(cell) {
            let hint = "The first line names the columns, with letters, digits, spaces and _.";
            return Err((*line, format!("{} cannot name a variable.", excerpt(cell, 40)), hint));
        }
        if seen.insert(variable_for(cell), ()).is_some() {
            return Err((*line, format!("Two columns are named {}.", excerpt(cell, 40)), "Rename one."));
        }
    }
    if rows.is_empty() || rows.len() > limits::FLOW_STEPS {
        return Err((
            *line,
            format!("There are {} under the header.", counted(rows.len(), "row")),
            "Give 1 to 10,000.",
        ));
    }
    let row = |(line, cells): &(u64, Vec<String>)| {
        let is_unnamed = |(at, cell): (usize, &String)| {
            !is_blank(cell) && header.get(at).is_none_or(|name| is_blank(name))
        };
        if cells.iter().enumerate().any(is_unnamed) {
            let hint = "Name that column, or put a value that holds the separator in double quotes.";
            return Err((*line, "This row has a value under no column's name.".to_owned(), hint));
        }
        let named = header.iter().enumerate().filter(|(_, name)| !is_blank(name));
        Ok(named.map(|(at, name)| (variable_for(name), cells.get(at).cloned().unwrap_or_default())).collect())
    };
    // Joined files repeat their header.
    rows.iter().filter(|(_, cells)| cells != header || header.len() == 1).map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_spreadsheets_save_it_reads_like_a_clean_one() {
        let clean = csv_rows(b"name,First town\nAda,\"Oslo, Norway\"\nBo,\n", "").unwrap();
        assert_eq!(clean[0], [("name".into(), "Ada".into()), ("First_town".into(), "Oslo, Norway".into())]);
        for saved in [
            "\u{feff}name;First town\r\nAda;Oslo, Norway\r\nBo;\r\n;\r\n",
            "Users, as of May;;\n;;\nname;First town;\nAda;Oslo, Norway;\n\nBo;;\n",
            "name, First town\nAda, \"Oslo, Norway\"\nBo, \n",
            "sep=;\nname;First town\nAda;Oslo, Norway\nBo\n",
            "Users\n\tname\tFirst town\n\tAda\tOslo, Norway\n\tBo\t",
        ] {
            assert_eq!(csv_rows(saved.as_bytes(), "").as_ref(), Ok(&clean), "{saved}");
        }
    }

    #[test]
    fn one_column_whose_values_have_commas_is_no_title_above_a_table() {
        assert_eq!(
            csv_rows(b"name\nSmith, Bo\nDoe, Jo\n", "{{name}}").unwrap()[0],
            [("name".into(), "Smith, Bo".into())]
        );
    }

    #[test]
    fn what_is_unclear_is_refused_with_its_line() {
        for (saved, line, words) in [
            (&b"name,town\nAda,Oslo, Norway\n"[..], 2, "no column's name"),
            (b"name,name\nAda,Bo\n", 1, "Two columns"),
            (b"name,town\n", 1, "0 rows"),
            (b"name,town\nAda,Oslo\n\"Bo,Rome\nCy,Bonn\n", 3, "never closed"),
            (b"name\nZo\xeb\n", 2, "UTF-8"),
        ] {
            let fault = csv_rows(saved, "").unwrap_err();
            assert!(fault.0 == line && fault.1.contains(words), "{fault:?}");
        }
    }
}
