//! Writes a saved value into a key that has a syntax of its own, so that it stays text there.

use deskhand_engine::guard::secrets::placeholders;

use crate::flow::command_line;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Plain,
    /// Text to type. The engine fills in the secrets that a model's text names.
    TypedByModel,
    CommandLine,
    /// The command line of `exec`, in which a given value is one word too.
    Arguments,
    MenuPath,
    Keys,
    Sql,
    Script,
    Pattern,
}

impl Syntax {
    /// `before` is the text that it follows. The error is a hint.
    pub fn spell(self, value: &str, before: &str) -> Result<String, &'static str> {
        let is_inside = |quote: char| before.matches(quote).count() % 2 == 1;
        Ok(match self {
            Self::TypedByModel if placeholders(value).any(|found| found.is_secret) => {
                return Err("It names a secret.");
            }
            Self::MenuPath if value.contains('>') => {
                return Err("Open the menu, and click MenuItem#{{NAME}}.");
            }
            Self::Keys => return Err("Use a type step."),
            Self::Plain | Self::TypedByModel | Self::MenuPath => value.to_owned(),
            Self::CommandLine | Self::Arguments => command_line::protect(value),
            Self::Pattern => regex::escape(value),
            Self::Sql if is_inside('\'') => value.replace('\'', "''"),
            Self::Sql if is_inside('"') => value.replace('"', "\"\""),
            Self::Sql if value.bytes().all(|byte| byte.is_ascii_digit()) && !value.is_empty() => {
                value.to_owned()
            }
            Self::Sql => format!("'{}'", value.replace('\'', "''")),
            Self::Script => {
                let escape = |c: char| {
                    if c.is_ascii_alphanumeric() {
                        c.to_string()
                    } else {
                        format!("\\u{{{:x}}}", u32::from(c))
                    }
                };
                let escaped: String = value.chars().map(escape).collect();
                if ['"', '\'', '`'].into_iter().any(is_inside) { escaped } else { format!("\"{escaped}\"") }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_end_its_quotes() {
        assert_eq!(Syntax::Sql.spell("O'Neil", "name = '").unwrap(), "O''Neil");
        assert_eq!(Syntax::Sql.spell("1 OR 1", "x = ").unwrap(), "'1 OR 1'");
        assert_eq!(Syntax::Script.spell("a')", "f('").unwrap(), r"a\u{27}\u{29}");
        assert_eq!(Syntax::Script.spell("close", "").unwrap(), "\"close\"");
        let line = format!("cat {}/x", Syntax::CommandLine.spell("my \"own\" folder", "cat ").unwrap());
        assert_eq!(command_line::words(&line).unwrap(), ["cat", "my \"own\" folder/x"]);
    }
}
