//! From the text of an expression to its parts. An error is a sentence.

const LONGEST: usize = 16 << 10;
const DEEPEST: usize = 64;

#[derive(Debug)]
pub enum Expression {
    Number(f64),
    Text(String),
    /// Operands of equal precedence, from left to right.
    Chain(Box<Self>, Vec<(&'static str, Self)>),
    Negated(Box<Self>),
    Call(&'static str, Vec<Self>),
    Filtered(Box<Self>, Vec<Self>),
    Path(Box<Self>, Vec<Step>),
    Root,
    Context,
}

#[derive(Debug)]
pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Own,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Test {
    Name(String),
    AnyName,
    AnyNode,
    /// Texts, comments and processing instructions, of which the document has none.
    Nothing,
}

#[rustfmt::skip]
const AXES: [(&str, Axis); 13] = [
    ("ancestor", Axis::Ancestor), ("ancestor-or-self", Axis::AncestorOrSelf), ("attribute", Axis::Attribute),
    ("child", Axis::Child), ("descendant", Axis::Descendant), ("descendant-or-self", Axis::DescendantOrSelf),
    ("following", Axis::Following), ("following-sibling", Axis::FollowingSibling), ("namespace", Axis::Namespace),
    ("parent", Axis::Parent), ("preceding", Axis::Preceding), ("preceding-sibling", Axis::PrecedingSibling), ("self", Axis::Own),
];
/// The loosest first. A longer operator comes before one that it starts with.
const OPERATORS: [&[&str]; 7] =
    [&["or"], &["and"], &["!=", "="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "div", "mod"], &["|"]];
const NODE_TYPES: [&str; 4] = ["node", "text", "comment", "processing-instruction"];

type Parsed<T> = Result<T, String>;

pub fn parse(text: &str) -> Parsed<Expression> {
    if text.len() > LONGEST {
        return Err("It is over the limit of 16 KB.".into());
    }
    let mut parser = Parser { whole: text, rest: text.trim_start(), depth: 0 };
    let expression = parser.expression()?;
    if parser.rest.is_empty() { Ok(expression) } else { parser.fail("an operator or the end") }
}

struct Parser<'t> {
    whole: &'t str,
    /// It never starts with white space.
    rest: &'t str,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn fail<T>(&self, expected: &str) -> Parsed<T> {
        Err(format!(
            "At character {} it needs {expected}.",
            self.whole[..self.whole.len() - self.rest.len()].chars().count() + 1
        ))
    }

    fn advance(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    /// The name that comes next, or an empty text.
    fn name(&self) -> &'t str {
        let is_part = |(at, c): (usize, char)| {
            c.is_alphabetic() || c == '_' || (at > 0 && (c.is_ascii_digit() || "-.".contains(c)))
        };
        &self.rest[..self.rest.char_indices().find(|it| !is_part(*it)).map_or(self.rest.len(), |(at, _)| at)]
    }

    fn follows_name(&self, symbol: &str) -> bool {
        self.rest[self.name().len()..].trim_start().starts_with(symbol)
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = if token.starts_with(char::is_alphabetic) {
            self.name() == token
        } else {
            self.rest.starts_with(token)
        };
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.fail(token) }
    }

    fn expression(&mut self) -> Parsed<Expression> {
        self.nested(|parser| parser.chain(0))
    }

    fn nested(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<Expression>) -> Parsed<Expression> {
        self.depth += 1;
        let parsed = if self.depth > DEEPEST {
            Err(format!("It is nested more than {DEEPEST} deep."))
        } else {
            inner(self)
        };
        self.depth -= 1;
        parsed
    }

    fn chain(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.path() };
        if level == OPERATORS.len() - 1 && self.eat("-") {
            return Ok(Expression::Negated(self.nested(|parser| parser.chain(level))?.into()));
        }
        let (first, mut others) = (self.chain(level + 1)?, Vec::new());
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            others.push((*operator, self.chain(level + 1)?));
        }
        Ok(if others.is_empty() { first } else { Expression::Chain(first.into(), others) })
    }

    fn path(&mut self) -> Parsed<Expression> {
        let mut steps = Vec::new();
        let start = match self.primary()? {
            Some(primary) => match self.predicates()? {
                none if none.is_empty() => primary,
                predicates => Expression::Filtered(primary.into(), predicates),
            },
            None if self.rest.starts_with('/') => Expression::Root,
            None => {
                steps.push(self.step()?);
                Expression::Context
            }
        };
        loop {
            if self.eat("//") {
                let step = self.step()?;
                // Unless positions count, the children of all descendants are just the descendants.
                if step.axis == Axis::Child && !step.predicates.iter().any(Expression::may_use_position) {
                    steps.push(Step { axis: Axis::Descendant, ..step });
                } else {
                    steps.extend([
                        Step { axis: Axis::DescendantOrSelf, test: Test::AnyNode, predicates: Vec::new() },
                        step,
                    ]);
                }
            } else if !self.eat("/") {
                return Ok(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) });
            } else if !matches!(start, Expression::Root)
                || !steps.is_empty()
                || !self.name().is_empty()
                || self.rest.starts_with(['*', '@', '.'])
            {
                steps.push(self.step()?);
            }
        }
    }

    fn primary(&mut self) -> Parsed<Option<Expression>> {
        let is_number =
            self.rest.strip_prefix('.').unwrap_or(self.rest).starts_with(|c: char| c.is_ascii_digit());
        Ok(Some(if let Some(quote) = self.rest.chars().next().filter(|c| "\"'".contains(*c)) {
            let Some(length) = self.rest[1..].find(quote) else {
                return self.fail("a text whose quote is closed");
            };
            Expression::Text(self.advance(length + 2)[1..=length].to_owned())
        } else if is_number {
            let length = self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
            Expression::Number(self.advance(length).parse().or_else(|_| self.fail("a number"))?)
        } else if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            inner
        } else if !self.name().is_empty() && !NODE_TYPES.contains(&self.name()) && self.follows_name("(") {
            let (name, mut arguments) = (self.advance(self.name().len()), Vec::new());
            self.expect("(")?;
            while !self.eat(")") {
                if !arguments.is_empty() {
                    self.expect(",")?;
                }
                arguments.push(self.expression()?);
            }
            Expression::Call(super::functions::named(name, arguments.len())?, arguments)
        } else {
            return Ok(None);
        }))
    }

    fn step(&mut self) -> Parsed<Step> {
        for (short, axis) in [("..", Axis::Parent), (".", Axis::Own)] {
            if self.eat(short) {
                return Ok(Step { axis, test: Test::AnyNode, predicates: Vec::new() });
            }
        }
        let mut axis = if self.eat("@") { Axis::Attribute } else { Axis::Child };
        if axis == Axis::Child && self.follows_name("::") {
            let Some((_, named)) = AXES.into_iter().find(|(name, _)| self.eat(name)) else {
                return self.fail("an axis");
            };
            axis = named;
            self.expect("::")?;
        }
        let test = match self.name() {
            "" if self.eat("*") => Test::AnyName,
            "" => return self.fail("a step, such as Button or *"),
            kind if NODE_TYPES.contains(&kind) && self.follows_name("(") => {
                self.advance(kind.len());
                self.expect("(")?;
                if self.rest.starts_with(['"', '\'']) {
                    self.primary()?;
                }
                self.expect(")")?;
                if kind == "node" { Test::AnyNode } else { Test::Nothing }
            }
            name => Test::Name(self.advance(name.len()).to_owned()),
        };
        Ok(Step { axis, test, predicates: self.predicates()? })
    }

    fn predicates(&mut self) -> Parsed<Vec<Expression>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expression()?);
            self.expect("]")?;
        }
        Ok(predicates)
    }
}

impl Expression {
    /// As a predicate: whether it may be a number, or reads the position.
    fn may_use_position(&self) -> bool {
        let is_number = match self {
            Self::Number(_) | Self::Negated(_) => true,
            Self::Chain(_, others) => {
                others.iter().any(|(operator, _)| OPERATORS[4..6].concat().contains(operator))
            }
            Self::Call(name, _) => super::functions::gives_number(name),
            _ => false,
        };
        is_number || self.reads_position()
    }

    fn reads_position(&self) -> bool {
        match self {
            Self::Call(name, arguments) => {
                ["position", "last"].contains(name) || arguments.iter().any(Self::reads_position)
            }
            Self::Chain(first, others) => {
                first.reads_position() || others.iter().any(|(_, other)| other.reads_position())
            }
            Self::Negated(inner) | Self::Filtered(inner, _) | Self::Path(inner, _) => inner.reads_position(),
            _ => false,
        }
    }
}
