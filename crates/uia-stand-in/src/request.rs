//! Cache requests and conditions, and the application's answers to them.

use serde::{Deserialize, Serialize};
use windows::Win32::UI::Accessibility::*;
use windows::core::Result;

use crate::app::leases::{self, Handle};
use crate::app::node::{Node, NodeRef};
use crate::value::Value;

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Condition {
    #[default]
    True,
    Property(i32, Value),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Not(Box<Condition>),
}

impl Condition {
    fn holds_for(&self, node: &Node) -> Result<bool> {
        Ok(match self {
            Self::True => true,
            Self::Property(id, wanted) => match node.property(*id)? {
                // An unsupported property has its default.
                Value::Missing => [Value::Flag(false), Value::Integer(0), Value::text("")].contains(wanted),
                found => found == *wanted,
            },
            Self::And(parts) => {
                let mut answers = parts.iter().map(|part| part.holds_for(node));
                answers.find(|answer| !matches!(answer, Ok(true))).unwrap_or(Ok(true))?
            }
            Self::Or(parts) => {
                let mut answers = parts.iter().map(|part| part.holds_for(node));
                answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))?
            }
            Self::Not(part) => !part.holds_for(node)?,
        })
    }

    /// This and the next two move in the view that the condition defines, where the children of an element that is left
    /// out take its place.
    pub fn first_child(&self, parent: &Node) -> Result<Option<Node>> {
        self.find(parent, TreeScope_Descendants.0)
    }

    pub fn next_sibling(&self, from: &Node) -> Result<Option<Node>> {
        let mut at = from.clone();
        loop {
            at = match at.next_sibling()? {
                Some(next) => match self.find(&next, TreeScope_Subtree.0)? {
                    None => next,
                    found => return Ok(found),
                },
                None => match at.parent()? {
                    Some(parent) if !self.holds_for(&parent)? => parent,
                    _ => return Ok(None),
                },
            };
        }
    }

    pub fn parent(&self, child: &Node) -> Result<Option<Node>> {
        match child.parent()? {
            Some(parent) if !self.holds_for(&parent)? => self.parent(&parent),
            parent => Ok(parent),
        }
    }

    /// The first match in `scope`, in the order of the tree. Nothing after it is visited.
    pub fn find(&self, top: &Node, scope: i32) -> Result<Option<Node>> {
        if scope & TreeScope_Element.0 != 0 && self.holds_for(top)? {
            return Ok(Some(top.clone()));
        }
        let below = match scope & TreeScope_Descendants.0 {
            0 if scope & TreeScope_Children.0 == 0 => return Ok(None),
            0 => TreeScope_Element.0,
            _ => TreeScope_Subtree.0,
        };
        top.each_child()
            .find_map(|child| child.and_then(|child| self.find(&child, below)).transpose())
            .transpose()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub scope: i32,
    pub filter: Condition,
    pub properties: Vec<i32>,
    pub patterns: Vec<i32>,
}

/// An element with what a request has named. What it does not support is left out.
#[derive(Serialize, Deserialize)]
pub struct Cached {
    pub node: NodeRef,
    pub values: Vec<(i32, Value)>,
    pub patterns: Vec<(i32, Handle)>,
    /// How many levels it lies below the element that was asked.
    pub depth: usize,
}

impl Request {
    /// The element and those in the request's scope, in the order of the tree.
    pub fn answer(&self, node: &Node) -> Result<Vec<Cached>> {
        let mut answer = vec![self.cache(node, 0)?];
        if self.scope & (TreeScope_Children.0 | TreeScope_Descendants.0) != 0 {
            self.cache_children(node, 1, &mut answer)?;
        }
        Ok(answer)
    }

    fn cache(&self, node: &Node, depth: usize) -> Result<Cached> {
        let mut cached = Cached { node: node.lend(), values: Vec::new(), patterns: Vec::new(), depth };
        for &id in &self.properties {
            cached
                .values
                .extend(Some((id, node.property(id)?)).filter(|(_, value)| *value != Value::Missing));
        }
        for &id in &self.patterns {
            cached.patterns.extend(node.pattern(UIA_PATTERN_ID(id))?.map(|it| (id, leases::lend(it))));
        }
        Ok(cached)
    }

    /// The children of an element that the filter leaves out take its place.
    fn cache_children(&self, parent: &Node, depth: usize, answer: &mut Vec<Cached>) -> Result<()> {
        for child in parent.each_child() {
            let child = child?;
            if !self.filter.holds_for(&child)? {
                self.cache_children(&child, depth, answer)?;
                continue;
            }
            answer.push(self.cache(&child, depth)?);
            if self.scope & TreeScope_Descendants.0 != 0 {
                self.cache_children(&child, depth + 1, answer)?;
            }
        }
        Ok(())
    }
}
