//! Rows as CSV that a spreadsheet takes for data.

use serde_json::Value;

pub fn row(cells: &[Value]) -> String {
    let cells: Vec<String> = cells.iter().map(cell).collect();
    // Readers skip an empty line, which would lose the row.
    if cells == [""] { "\"\"".into() } else { cells.join(",") }
}

/// A spreadsheet would run a cell that begins like a formula, so an apostrophe keeps it text.
fn cell(cell: &Value) -> String {
    let text = match cell {
        Value::Null => return String::new(),
        Value::String(text) => text,
        other => return other.to_string(),
    };
    let is_number = text.trim().strip_prefix(['-', '+']).is_some_and(|digits| {
        digits.contains(|c: char| c.is_ascii_digit())
            && digits.chars().all(|c| c.is_ascii_digit() || ".,%".contains(c))
    });
    let is_formula =
        text.starts_with(['\t', '\r']) || (text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number);
    let text = if is_formula { format!("'{text}") } else { text.clone() };
    // Some locales split at semicolons.
    if text.contains([',', ';', '"', '\n', '\r', '\t']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cells_that_look_like_formulas_stay_text_and_numbers_stay_numbers() {
        let cells = json!(["=1+1", " @SUM(A1)", "-2+3", "\tx", "-5.5", -7, null, "a,\"b\"\n", "x;=1"]);
        let wanted = "'=1+1,' @SUM(A1),'-2+3,\"'\tx\",-5.5,-7,,\"a,\"\"b\"\"\n\",\"x;=1\"";
        assert_eq!(row(cells.as_array().unwrap()), wanted);
        assert_eq!(row(&[Value::Null]), "\"\"");
    }
}
