//! Evaluates an expression on a document, within a limit of work.

use std::borrow::Cow;
use std::cell::Cell;

use super::functions;
use super::parse::{Axis, Expression, Step, Test};
use crate::document::{ATTRIBUTES, Document};

/// Nodes and bytes that one search may look at. That takes about a second.
const MOST_WORK: usize = 30_000_000;

/// An item of the document, or one of its attributes. Their order is the document's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub item: usize,
    pub attribute: Option<u8>,
}

pub enum Value<'a> {
    /// In document order.
    Nodes(Vec<Node>),
    Text(Cow<'a, str>),
    Number(f64),
    Flag(bool),
}

#[derive(Clone, Copy)]
pub struct Context {
    pub node: Node,
    pub position: usize,
    pub size: usize,
}

pub type Evaluated<T> = Result<T, String>;

pub struct Evaluator<'a> {
    pub document: &'a Document<'a>,
    work: Cell<usize>,
}

/// The items that `expression` selects from the item `start`.
pub fn select(expression: &Expression, document: &Document<'_>, start: usize) -> Evaluated<Vec<usize>> {
    let context = Context { node: Node { item: start, attribute: None }, position: 1, size: 1 };
    match (Evaluator { document, work: Cell::new(0) }).value(expression, context)? {
        Value::Nodes(nodes) if nodes.iter().all(|node| node.attribute.is_none()) => {
            Ok(nodes.into_iter().map(|node| node.item).filter(|item| *item > 0).collect())
        }
        _ => Err("It selects something other than elements.".into()),
    }
}

impl<'a> Evaluator<'a> {
    pub fn spend(&self, work: usize) -> Evaluated<()> {
        self.work.set(self.work.get().saturating_add(work));
        if self.work.get() > MOST_WORK {
            Err("It takes too many steps. Avoid // inside a predicate.".into())
        } else {
            Ok(())
        }
    }

    pub fn value(&self, expression: &'a Expression, context: Context) -> Evaluated<Value<'a>> {
        self.spend(1)?;
        Ok(match expression {
            Expression::Number(number) => Value::Number(*number),
            Expression::Text(text) => Value::Text(text.into()),
            Expression::Root => Value::Nodes(vec![Node { item: 0, attribute: None }]),
            Expression::Context => Value::Nodes(vec![context.node]),
            Expression::Negated(inner) => Value::Number(-self.number(&self.value(inner, context)?)),
            Expression::Call(name, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.value(argument, context))
                    .collect::<Evaluated<Vec<_>>>()?;
                functions::call(self, name, &arguments, context)?
            }
            Expression::Filtered(inner, predicates) => {
                Value::Nodes(self.filter(nodes(self.value(inner, context)?)?, predicates)?)
            }
            Expression::Path(start, steps) => Value::Nodes(
                steps
                    .iter()
                    .try_fold(nodes(self.value(start, context)?)?, |from, step| self.step(&from, step))?,
            ),
            Expression::Chain(first, others) => {
                let mut left = self.value(first, context)?;
                for (operator, right) in others {
                    left = match *operator {
                        "or" => Value::Flag(flag(&left) || flag(&self.value(right, context)?)),
                        "and" => Value::Flag(flag(&left) && flag(&self.value(right, context)?)),
                        _ => self.combine(left, operator, self.value(right, context)?)?,
                    };
                }
                left
            }
        })
    }

    fn combine(&self, left: Value<'a>, operator: &str, right: Value<'a>) -> Evaluated<Value<'a>> {
        let calculate =
            |with: fn(f64, f64) -> f64| Value::Number(with(self.number(&left), self.number(&right)));
        Ok(match operator {
            "+" => calculate(|a, b| a + b),
            "-" => calculate(|a, b| a - b),
            "*" => calculate(|a, b| a * b),
            "div" => calculate(|a, b| a / b),
            "mod" => calculate(|a, b| a % b),
            "|" => Value::Nodes(self.in_order([nodes(left)?, nodes(right)?].concat())?),
            _ => Value::Flag(self.compare(&left, operator, &right)?),
        })
    }

    fn compare(&self, left: &Value<'a>, operator: &str, right: &Value<'a>) -> Evaluated<bool> {
        self.spend(1)?;
        let any = |nodes: &[Node], holds: &dyn Fn(&Value<'a>) -> Evaluated<bool>| {
            nodes
                .iter()
                .map(|node| holds(&Value::Text(self.text_of(*node))))
                .find(|held| *held != Ok(false))
                .unwrap_or(Ok(false))
        };
        let is_equality = operator == "=" || operator == "!=";
        let order = match (left, right) {
            (Value::Flag(_), Value::Nodes(_)) | (Value::Nodes(_), Value::Flag(_)) => {
                flag(left).partial_cmp(&flag(right))
            }
            (Value::Nodes(nodes), _) => return any(nodes, &|one| self.compare(one, operator, right)),
            (_, Value::Nodes(nodes)) => return any(nodes, &|one| self.compare(left, operator, one)),
            (Value::Flag(_), _) | (_, Value::Flag(_)) if is_equality => flag(left).partial_cmp(&flag(right)),
            (Value::Text(left), Value::Text(right)) if is_equality => left.partial_cmp(right),
            _ => self.number(left).partial_cmp(&self.number(right)),
        };
        Ok(order.map_or(operator == "!=", |order| match operator {
            "=" => order.is_eq(),
            "!=" => order.is_ne(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            _ => order.is_ge(),
        }))
    }

    fn step(&self, from: &[Node], step: &'a Step) -> Evaluated<Vec<Node>> {
        let mut found = Vec::new();
        for node in from {
            let reached = self.filter(self.along(*node, step)?, &step.predicates)?;
            if found.is_empty() { found = reached } else { found.extend(reached) }
        }
        self.in_order(found)
    }

    fn in_order(&self, mut nodes: Vec<Node>) -> Evaluated<Vec<Node>> {
        self.spend(nodes.len())?;
        nodes.sort_unstable();
        nodes.dedup();
        Ok(nodes)
    }

    fn filter(&self, mut nodes: Vec<Node>, predicates: &'a [Expression]) -> Evaluated<Vec<Node>> {
        for predicate in predicates {
            let (size, mut kept) = (nodes.len(), Vec::new());
            for (position, node) in (1..).zip(nodes) {
                let holds = match self.value(predicate, Context { node, position, size })? {
                    Value::Number(wanted) => wanted == position as f64,
                    other => flag(&other),
                };
                kept.extend(holds.then_some(node));
            }
            nodes = kept;
        }
        Ok(nodes)
    }

    /// The nodes on the step's axis that pass its test, the nearest first.
    fn along(&self, node: Node, Step { axis, test, .. }: &Step) -> Evaluated<Vec<Node>> {
        let (items, Node { item, attribute }) = (&self.document.items, node);
        if *axis == Axis::Attribute {
            let is_wanted = |name: &str| {
                if let Test::Name(wanted) = test {
                    wanted.eq_ignore_ascii_case(name)
                } else {
                    *test != Test::Nothing
                }
            };
            let is_there = |name: &str| {
                item > 0
                    && attribute.is_none()
                    && (name != "Value" || items[item].facts.element.value.is_some())
            };
            let named = (0..).zip(ATTRIBUTES).filter(|(_, name)| is_wanted(name) && is_there(name));
            return Ok(named.map(|(at, _)| Node { item, attribute: Some(at) }).collect());
        }
        let parent = |of: &usize| (*of > 0).then(|| items[*of].parent);
        let children = |of: usize, from: usize| {
            std::iter::successors(Some(from), |at| Some(items.get(*at)?.end))
                .take_while(move |at| *at < items[of].end)
        };
        let (above, is_element) =
            (if attribute.is_some() { Some(item) } else { parent(&item) }, attribute.is_none());
        let reached: Vec<usize> = match (axis, above) {
            (Axis::Parent, _) => above.into_iter().collect(),
            (Axis::Ancestor | Axis::AncestorOrSelf, _) => std::iter::successors(above, parent).collect(),
            (Axis::Following, _) => {
                (if is_element { items[item].end } else { item + 1 }..items.len()).collect()
            }
            (Axis::Preceding, _) => (0..item).rev().filter(|at| items[*at].end <= item).collect(),
            (Axis::Child, _) if is_element => children(item, item + 1).collect(),
            (Axis::Descendant | Axis::DescendantOrSelf, _) if is_element => {
                (item + 1..items[item].end).collect()
            }
            (Axis::FollowingSibling, Some(above)) if is_element => children(above, items[item].end).collect(),
            (Axis::PrecedingSibling, Some(above)) if is_element => children(above, above + 1)
                .take_while(|at| *at < item)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .collect(),
            _ => Vec::new(),
        };
        self.spend(reached.len() + if *axis == Axis::Preceding { item } else { 0 })?;
        let own = matches!(axis, Axis::Own | Axis::AncestorOrSelf | Axis::DescendantOrSelf).then_some(node);
        let passes = |node: &Node| match test {
            Test::AnyNode => true,
            _ if node.item == 0 || node.attribute.is_some() => false,
            Test::Name(name) => name.eq_ignore_ascii_case(self.name_of(*node)),
            other => *other == Test::AnyName,
        };
        Ok(own
            .into_iter()
            .chain(reached.into_iter().map(|item| Node { item, attribute: None }))
            .filter(passes)
            .collect())
    }

    pub fn name_of(&self, node: Node) -> &'static str {
        match node.attribute {
            Some(at) => ATTRIBUTES[usize::from(at)],
            None if node.item == 0 => "",
            None => self.document.items[node.item].facts.element.role.name(),
        }
    }

    /// An element has no text nodes, so its text is empty.
    pub fn text_of(&self, node: Node) -> Cow<'a, str> {
        node.attribute
            .and_then(|_| self.document.attribute(node.item, self.name_of(node)))
            .unwrap_or_default()
    }

    pub fn text(&self, value: &Value<'a>) -> Cow<'a, str> {
        match value {
            Value::Nodes(nodes) => nodes.first().map(|node| self.text_of(*node)).unwrap_or_default(),
            Value::Text(text) => text.clone(),
            Value::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity").into(),
            Value::Flag(flag) => flag.to_string().into(),
        }
    }

    pub fn number(&self, value: &Value<'a>) -> f64 {
        match value {
            Value::Number(number) => *number,
            Value::Flag(flag) => f64::from(*flag),
            other => {
                let text = self.text(other);
                let is_plain = text.trim().bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
                text.trim().parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
            }
        }
    }
}

pub fn flag(value: &Value<'_>) -> bool {
    match value {
        Value::Nodes(nodes) => !nodes.is_empty(),
        Value::Text(text) => !text.is_empty(),
        Value::Number(number) => *number != 0.0 && !number.is_nan(),
        Value::Flag(flag) => *flag,
    }
}

fn nodes(value: Value<'_>) -> Evaluated<Vec<Node>> {
    if let Value::Nodes(nodes) = value {
        Ok(nodes)
    } else {
        Err("A path, a predicate or | follows something that is no set of nodes.".into())
    }
}
