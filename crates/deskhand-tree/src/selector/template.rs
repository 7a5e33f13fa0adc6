//! Selectors that hold variables. A value is text, and never becomes part of the selector's syntax.

use deskhand_base::{Error, ErrorType, Result, text};

use super::{Locator, parse};

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    /// The variable as the template spells it, such as `{{name}}`. It must contain no selector syntax.
    pub written: &'a str,
    pub value: &'a str,
}

/// The selector that `template` means with these values. A variable that is the whole template is a selector.
pub fn fill(template: &str, variables: &[Variable<'_>]) -> Result<String> {
    if let Some(whole) = Variables(variables).whole(template) {
        return Ok(whole.value.to_owned());
    }
    // `Button#Delete {{name}}` would be another button.
    if let Some(empty) = variables.iter().find(|variable| text::is_blank(variable.value)) {
        return Err(empty.refusal("is empty, so the selector would mean another element", "Give it a value."));
    }
    Ok(match parse::template(template, Variables(variables))? {
        Locator::Selector(selector) => selector.to_string(),
        Locator::Ref(number) => format!("e{number}"),
        Locator::ElementId(id) => id.to_string(),
        Locator::Ocr(words) if parse::needs_quotes(&words) => format!("ocr:{}", text::quote(&words)),
        Locator::Ocr(words) => format!("ocr:{words}"),
        Locator::Point(point) => format!("point:{point}"),
        Locator::Query(query) => query.to_string(),
    })
}

/// The ways in which a filled selector may spell `value`, besides as a JSON string. Masking a secret needs them.
pub fn escaped_forms(value: &str) -> [String; 2] {
    [regex::escape(value), css_escape(value)]
}

impl Variable<'_> {
    fn refusal(&self, problem: &str, hint: &str) -> Error {
        ErrorType::InvalidParameter.because(format!("{} {problem}.", self.written)).with_hint(hint)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Variables<'a>(&'a [Variable<'a>]);

impl<'a> Variables<'a> {
    /// The variable that `text` starts with.
    pub fn leading(self, text: &str) -> Option<Variable<'a>> {
        self.0.iter().copied().find(|variable| text.starts_with(variable.written))
    }

    pub fn whole(self, text: &str) -> Option<Variable<'a>> {
        self.0.iter().copied().find(|variable| text.trim() == variable.written)
    }

    pub fn in_text(self, text: &str) -> Result<String> {
        self.replace(text, |_, variable| Ok(variable.value.to_owned()))
    }

    /// `text` is a JSON string without its quotes.
    pub fn in_json(self, text: &str) -> Result<String> {
        self.replace(text, |_, variable| {
            let quoted = text::quote(variable.value);
            Ok(quoted[1..quoted.len() - 1].to_owned())
        })
    }

    pub fn in_pattern(self, text: &str) -> Result<String> {
        self.replace(text, |_, variable| Ok(regex::escape(variable.value)))
    }

    /// CSS has text only between quotes. Elsewhere a value must be one word, such as an id or a number.
    pub fn in_css(self, text: &str) -> Result<String> {
        if let Some(whole) = self.whole(text) {
            return Ok(whole.value.trim().to_owned());
        }
        let is_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        self.replace(text, |before, variable| match ends_in_quotes(before) {
            true => Ok(css_escape(variable.value)),
            false if variable.value.chars().all(is_word) => Ok(variable.value.to_owned()),
            false => {
                let name = variable.written;
                let hint = format!("Put it in quotes, as in [id=\"{name}\"], or make it the whole selector.");
                Err(variable.refusal("holds more than one word, which CSS would read as syntax", &hint))
            }
        })
    }

    /// A step that is one variable may be meant as a name or as a selector. It is refused where the two differ.
    pub fn check_bare_step(self, step: &str, has_filter: bool) -> Result<()> {
        let Some(variable) = self.whole(step) else { return Ok(()) };
        // A bare word is parsed as a role only before a filter.
        let source = format!("{}{}", variable.value, if has_filter { "[enabled]" } else { "" });
        match Locator::parse(&source) {
            Ok(Locator::Selector(selector)) if selector.last_name() != Some(variable.value.trim()) => {
                let name = variable.written;
                let hint = format!("Write #{name} for that name, or make the variable the whole selector.");
                Err(variable.refusal("holds a selector, and here it stands for a name", &hint))
            }
            _ => Ok(()),
        }
    }

    /// `spell` also gets the text before the variable. Its result is not searched for variables.
    fn replace(self, text: &str, spell: impl Fn(&str, Variable<'a>) -> Result<String>) -> Result<String> {
        let (mut filled, mut copied) = (String::new(), 0);
        for (at, _) in text.char_indices() {
            if let Some(variable) = self.leading(&text[at..]).filter(|_| at >= copied) {
                filled.extend([&text[copied..at], &spell(&text[..at], variable)?]);
                copied = at + variable.written.len();
                parse::check_length(&filled)?;
            }
        }
        Ok(filled + &text[copied..])
    }
}

fn ends_in_quotes(css: &str) -> bool {
    let (mut open, mut chars) = (None, css.chars());
    while let Some(c) = chars.next() {
        match (c, open) {
            ('\\', _) => drop(chars.next()),
            ('"' | '\'', None) => open = Some(c),
            _ if open == Some(c) => open = None,
            _ => {}
        }
    }
    open.is_some()
}

fn css_escape(value: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\'' | '\\' => format!("\\{c}"),
        _ if text::is_unsafe(c) => format!("\\{:x} ", u32::from(c)),
        _ => c.to_string(),
    };
    value.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::literal::seeded;

    fn filled(template: &str, value: &str) -> Result<String> {
        fill(template, &[Variable { written: "{{v}}", value }])
    }

    #[test]
    fn a_value_is_text_wherever_it_stands() {
        for (template, value, expected) in [
            ("Button#{{v}}", "Save", "Button#Save"),
            ("Button#{{v}}", "a >> b", r#"Button#"a >> b""#),
            ("Button#{{v}}", "*", r#"Button#"*""#),
            ("Button#Delete {{v}}[enabled]", "[1]", r#"Button#"Delete [1]"[enabled]"#),
            (r#"#"{{v}}!""#, r#"a"\n"#, r#"#a"\n!"#),
            (r#"#"\u007b{v}} {{v}}""#, "{{v}}", "#{{v}} {{v}}"),
            ("Issue {{v}}", "#7", "#Issue #7"),
            ("e{{v}}", "12", "#e12"),
            ("List#Jobs >> {{v}}", "Job 1", "List#Jobs >> #Job 1"),
            ("Row[has={{v}}]", "a][nth=1", r#"DataItem#*[has="a][nth=1"]"#),
            ("Row[has='{{v}}']", "O'Neil", r#"DataItem#*[has="O'Neil"]"#),
            (r#"Text[name~="^{{v}}\d$"]"#, "a.(", r#"Text#*[name~="^a\\.\\(\\d$"]"#),
            ("{{v}}#Save", "Button", "Button#Save"),
            ("Edit[nth={{v}}]", "2", "Edit#*[nth=2]"),
            ("Edit[!{{v}}]", "focused", "Edit#*[!focused]"),
            ("ocr:{{v}}", "\"a\"", r#"ocr:"\"a\"""#),
            ("text={{v}}", "\"a\"", r#"text="\"a\""i"#),
            ("text={{v}}", "/a/ >> b", r#"text="/a/ >> b"i"#),
            (r#"role=button[name="{{v}}"]"#, "\"s", r#"role=button[name="\"s"]"#),
            ("role={{v}}", "Link", "role=link"),
            ("css=#row-{{v}} a", "7", "css=#row-7 a"),
            ("css=[title='{{v}}']", "a'], b\n", r"css=[title='a\'], b\a ']"),
            ("css={{v}}", "ul > li", "css=ul > li"),
            (" {{v}} ", "List#A >> B", "List#A >> B"),
        ] {
            assert_eq!(filled(template, value).unwrap(), expected, "{template}");
        }
    }

    #[test]
    fn what_cannot_be_text_is_refused() {
        for (template, value, words) in [
            ("Button#Delete {{v}}", "", "is empty"),
            ("Edit[value=\"{{v}}\"]", " \u{200b}", "is empty"),
            ("{{v}} >> Button#OK", "Window#Save As", "holds a selector"),
            ("{{v}}[nth=1]", "Button", "holds a selector"),
            ("{{v}}#Save", "Window#A >> Button", "not a role"),
            ("Edit[nth={{v}}]", "1][focused", "whole number"),
            ("Edit[{{v}}]", "focused][enabled", "no such filter"),
            ("css=#{{v}}", "a, body", "more than one word"),
            ("#{{v}}", &"a".repeat(5_000), "4 KB"),
        ] {
            let error = filled(template, value).unwrap_err();
            assert!(error.message.contains(words), "{template}: {error}");
        }
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn any_value_comes_back_as_the_name(value in r#"[ab\[\]#>*"'\\ \n=e1]{0,8}x[ab\[\]#>*"'\\ \n]{0,3}"#) {
            for template in ["Button#{{v}}", "Button#\"{{v}}\""] {
                let parsed = Locator::parse(&filled(template, &value).unwrap()).unwrap();
                prop_assert!(matches!(parsed, Locator::Selector(it) if it.last_name() == Some(&value)));
            }
            let parsed = Locator::parse(&filled("text={{v}}", &value).unwrap()).unwrap();
            prop_assert!(matches!(parsed, Locator::Query(it) if it.value.trim() == value.trim() && !it.exact));
        }
    }
}
