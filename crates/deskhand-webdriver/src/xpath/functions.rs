//! XPath 1.0's functions, and `ends-with` and `lower-case`, which suites often try.

use super::evaluate::{Context, Evaluated, Evaluator, Value, flag};

/// Each with the fewest and the most arguments that it takes.
#[rustfmt::skip]
const OF_NUMBERS: &[(&str, usize, usize)] = &[
    ("last", 0, 0), ("position", 0, 0), ("count", 1, 1), ("string-length", 0, 1), ("number", 0, 1), ("sum", 1, 1),
    ("floor", 1, 1), ("ceiling", 1, 1), ("round", 1, 1),
];
#[rustfmt::skip]
const OTHERS: &[(&str, usize, usize)] = &[
    ("id", 1, 1), ("local-name", 0, 1), ("namespace-uri", 0, 1), ("name", 0, 1), ("string", 0, 1), ("concat", 2, usize::MAX),
    ("starts-with", 2, 2), ("ends-with", 2, 2), ("contains", 2, 2), ("substring-before", 2, 2), ("substring-after", 2, 2),
    ("substring", 2, 3), ("normalize-space", 0, 1), ("translate", 3, 3), ("lower-case", 1, 1), ("boolean", 1, 1), ("not", 1, 1),
    ("true", 0, 0), ("false", 0, 0), ("lang", 1, 1),
];

pub fn named(name: &str, arguments: usize) -> Evaluated<&'static str> {
    match OF_NUMBERS.iter().chain(OTHERS).find(|(known, ..)| *known == name) {
        Some((name, fewest, most)) if (*fewest..=*most).contains(&arguments) => Ok(name),
        Some(_) => Err(format!("{name}() has the wrong number of arguments.")),
        None => Err(format!("XPath 1.0 has no function {name}().")),
    }
}

pub fn gives_number(name: &str) -> bool {
    OF_NUMBERS.iter().any(|(known, ..)| *known == name)
}

pub fn call<'a>(
    evaluator: &Evaluator<'a>,
    name: &str,
    arguments: &[Value<'a>],
    context: Context,
) -> Evaluated<Value<'a>> {
    let own = Value::Nodes(vec![context.node]);
    let argument = |at: usize| arguments.get(at).unwrap_or(&own);
    let number = |at: usize| evaluator.number(argument(at));
    let texts: Vec<_> = (0..arguments.len().max(1)).map(|at| evaluator.text(argument(at))).collect();
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    evaluator
        .spend(if name == "translate" { texts[0].len().saturating_mul(texts[1].len()) } else { bytes } / 8)?;
    let nodes = || {
        if let Value::Nodes(nodes) = argument(0) {
            Ok(nodes)
        } else {
            Err(format!("{name}() takes a set of nodes."))
        }
    };
    let (made, round) = (|text: String| Value::Text(text.into()), |number: f64| (number + 0.5).floor());
    Ok(match name {
        "last" => Value::Number(context.size as f64),
        "position" => Value::Number(context.position as f64),
        "count" => Value::Number(nodes()?.len() as f64),
        "string-length" => Value::Number(texts[0].chars().count() as f64),
        "number" => Value::Number(number(0)),
        "sum" => Value::Number(
            nodes()?.iter().map(|node| evaluator.number(&Value::Text(evaluator.text_of(*node)))).sum(),
        ),
        "floor" => Value::Number(number(0).floor()),
        "ceiling" => Value::Number(number(0).ceil()),
        "round" => Value::Number(round(number(0))),
        "id" => Value::Nodes(Vec::new()),
        "name" | "local-name" => {
            Value::Text(nodes()?.first().map_or("", |node| evaluator.name_of(*node)).into())
        }
        "namespace-uri" => made(String::new()),
        "string" | "concat" => made(texts.concat()),
        "starts-with" => Value::Flag(texts[0].starts_with(&*texts[1])),
        "ends-with" => Value::Flag(texts[0].ends_with(&*texts[1])),
        "contains" => Value::Flag(texts[0].contains(&*texts[1])),
        "substring-before" => made(texts[0].split_once(&*texts[1]).unwrap_or_default().0.to_owned()),
        "substring-after" => made(texts[0].split_once(&*texts[1]).unwrap_or_default().1.to_owned()),
        "substring" => {
            let kept = round(number(1))..if arguments.len() > 2 {
                round(number(1)) + round(number(2))
            } else {
                f64::INFINITY
            };
            made(
                (1..)
                    .zip(texts[0].chars())
                    .filter(|(at, _)| kept.contains(&f64::from(*at)))
                    .map(|(_, c)| c)
                    .collect(),
            )
        }
        "normalize-space" => made(texts[0].split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
        "translate" => {
            let replaced = |c: char| {
                texts[1].chars().position(|from| from == c).map_or(Some(c), |at| texts[2].chars().nth(at))
            };
            made(texts[0].chars().filter_map(replaced).collect())
        }
        "lower-case" => made(texts[0].to_lowercase()),
        "boolean" => Value::Flag(flag(argument(0))),
        "not" => Value::Flag(!flag(argument(0))),
        other => Value::Flag(other == "true"),
    })
}
