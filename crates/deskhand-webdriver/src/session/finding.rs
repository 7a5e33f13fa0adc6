//! The locator strategies, and the page source.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use deskhand_base::text::{excerpt, fold_key, same_name};
use deskhand_base::{ErrorType, Role};
use deskhand_engine::TreeView;
use deskhand_protocol::{Request, Target, verbs};
use deskhand_tree::selector::{Locator, Selector};
use deskhand_tree::{Element, States};
use serde::Deserialize;
use serde_json::Value;

use super::Session;
use super::elements::Handle;
use crate::document::{DESKTOP_CLASS, Document, ID_PREFIX, desktop_element};
use crate::error::{INVALID_ARGUMENT, INVALID_SELECTOR, NO_SUCH_ELEMENT, Result, read};
use crate::xpath::{self, Expression};

const DESKTOP_POLL: Duration = Duration::from_millis(100);
/// AT-SPI's names for roles, where they are not the control type's.
#[rustfmt::skip]
const ATSPI_ROLES: [(&str, Role); 13] = [
    ("pushbutton", Role::Button), ("togglebutton", Role::Button), ("label", Role::Text), ("text", Role::Edit),
    ("passwordtext", Role::Edit), ("entry", Role::Edit), ("frame", Role::Window), ("dialog", Role::Window),
    ("spinbutton", Role::Spinner), ("pagetab", Role::TabItem), ("tablecell", Role::DataItem), ("link", Role::Hyperlink),
    ("listbox", Role::List),
];

enum Query {
    AccessibilityId(String),
    Id(String),
    Name(String),
    Class(String),
    Tag(String),
    Description(String),
    Link(String, bool),
    Focused,
    XPath(Expression, bool),
    Selector(Selector),
}

impl Query {
    fn new(using: &str, value: &str) -> Result<Self> {
        let invalid =
            |cause: &str| INVALID_SELECTOR.because(format!("Cannot use {}. {cause}", excerpt(value, 200)));
        let text = value.to_owned();
        Ok(match using {
            "accessibility id" | "id" | "class name" if value.is_empty() => {
                return Err(invalid("It is empty."));
            }
            "accessibility id" => Self::AccessibilityId(text),
            "id" => Self::Id(text),
            "name" => Self::Name(text),
            "class name" => Self::Class(text),
            "tag name" => Self::Tag(text),
            "description" => Self::Description(text),
            "link text" | "partial link text" => Self::Link(text, using == "link text"),
            "xpath" => Self::XPath(
                xpath::parse(value).map_err(|cause| invalid(&cause))?,
                value.contains(DESKTOP_CLASS),
            ),
            "css selector" => Self::from_css(value).ok_or_else(|| {
                invalid("Only #id, .class, a tag, [id=…] and [name=…] mean something here.")
            })?,
            "-deskhand" | "deskhand" => match Locator::parse(value)
                .map_err(|error| invalid(&error.describe()))?
            {
                Locator::Selector(selector) => Self::Selector(selector),
                _ => {
                    return Err(invalid("It names no element of the tree. Pass it to a `deskhand:` script."));
                }
            },
            _ => {
                return Err(
                    INVALID_ARGUMENT.because(format!("There is no locator strategy {}.", excerpt(using, 40)))
                );
            }
        })
    }

    /// Selenium's clients turn three strategies into CSS.
    fn from_css(css: &str) -> Option<Self> {
        let css = css.trim_start();
        if let Some((key, quoted)) = css
            .trim_start_matches('*')
            .strip_prefix('[')
            .and_then(|rest| rest.trim_end().strip_suffix(']')?.split_once('='))
        {
            let value = unescape(
                ['"', '\'']
                    .iter()
                    .find_map(|quote| quoted.trim().strip_prefix(*quote)?.strip_suffix(*quote))
                    .unwrap_or(quoted),
            );
            return match key.trim() {
                "id" => Some(Self::Id(value)),
                "name" => Some(Self::Name(value)),
                _ => None,
            };
        }
        let tag = || (css == "*" || css.chars().all(char::is_alphabetic)).then(|| Self::Tag(css.into()));
        let class = || Some(Self::Class(unescape(css.strip_prefix('.')?)));
        css.strip_prefix('#').map(|id| Self::Id(unescape(id))).or_else(class).or_else(tag)
    }

    /// The items that match below `start`. A looser test is tried only if the one before it has found nothing.
    fn find(&self, document: &Document<'_>, start: usize) -> std::result::Result<Vec<usize>, String> {
        let below = || start + 1..document.items[start].end;
        let first_of = |tests: &[&dyn Fn(&Element) -> bool]| {
            let passing = |test: &&dyn Fn(&Element) -> bool| {
                below().filter(|at| test(document.items[*at].facts.element)).collect::<Vec<_>>()
            };
            tests.iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
        };
        Ok(match self {
            Self::Id(id) if id.starts_with(ID_PREFIX) => {
                below().filter(|at| document.attribute(*at, "RuntimeId").as_deref() == Some(id)).collect()
            }
            // Qt's ids are paths of object names.
            Self::AccessibilityId(id) | Self::Id(id) => first_of(&[&|it| it.automation_id == *id, &|it| {
                it.automation_id.strip_suffix(id.as_str()).is_some_and(|path| path.ends_with('.'))
            }]),
            Self::Name(name) => first_of(&[&|it| it.name == *name, &|it| same_name(name, &it.name), &|it| {
                same_name(name, &it.label)
            }]),
            Self::Class(class) => {
                match class.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once('|')) {
                    Some((role, name)) => first_of(&[&|it| has_role(it, role) && it.name == name.trim()]),
                    None => first_of(&[&|it| it.class_name == *class, &|it| {
                        it.class_name.is_empty() && fold_key(class) == fold_key(it.role.name())
                    }]),
                }
            }
            Self::Tag(tag) => first_of(&[&|it| {
                tag == "*" || fold_key(tag.trim_start_matches("ControlType.")) == fold_key(it.role.name())
            }]),
            Self::Description(text) => first_of(&[&|it| it.label == *text]),
            Self::Link(text, is_whole) => first_of(&[&|it| {
                it.role == Role::Hyperlink && (it.name == *text || (!is_whole && it.name.contains(text)))
            }]),
            Self::Focused => first_of(&[&|it| it.is(States::FOCUSED | States::EDITABLE), &|it| {
                it.is(States::FOCUSED) && it.role != Role::Window
            }]),
            Self::XPath(expression, _) => xpath::select(expression, document, start)?,
            Self::Selector(selector) => {
                let matches: Vec<_> = document.views.iter().map(|view| selector.matches(view.tree)).collect();
                let among = |best: bool| {
                    let ids = matches.iter().enumerate().flat_map(|(at, found)| {
                        if best { &found.best } else { &found.all }.iter().map(move |id| (at, *id))
                    });
                    ids.collect::<HashSet<_>>()
                };
                let (all, best) = (among(false), among(true));
                let is_in = |ids: &HashSet<_>, at: &usize| {
                    document.items[*at].source.is_some_and(|source| ids.contains(&source))
                };
                let mut found: Vec<_> = below().filter(|at| is_in(&all, at)).collect();
                found.sort_by_key(|at| !is_in(&best, at));
                found
            }
        })
    }
}

fn has_role(element: &Element, name: &str) -> bool {
    let name = fold_key(&name.replace(' ', ""));
    name == fold_key(element.role.name()) || ATSPI_ROLES.contains(&(&name, element.role))
}

/// Undoes CSS's escapes. Python's client escapes nothing, so a backslash before a letter past `f` stays.
fn unescape(text: &str) -> String {
    static ESCAPE: std::sync::LazyLock<Option<regex::Regex>> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\\(?:([0-9a-fA-F]{1,6}) |([^0-9A-Za-z]))").ok());
    let plain = |found: &regex::Captures<'_>| match found.get(1) {
        Some(code) => u32::from_str_radix(code.as_str(), 16)
            .ok()
            .and_then(char::from_u32)
            .unwrap_or(char::REPLACEMENT_CHARACTER)
            .to_string(),
        None => found[2].to_owned(),
    };
    ESCAPE.as_ref().map_or_else(|| text.to_owned(), |escape| escape.replace_all(text, plain).into_owned())
}

impl Session {
    pub(super) fn find_one(&mut self, body: &Value, start: Option<Handle>) -> Result<Value> {
        let found = self.find(&query_in(body)?, start, 1)?.pop();
        found.ok_or_else(|| {
            NO_SUCH_ELEMENT.because(
                self.engine_session
                    .mask(&format!("Nothing matches the {} {}.", body["using"], body["value"])),
            )
        })
    }

    pub(super) fn find_all(&mut self, body: &Value, start: Option<Handle>) -> Result<Value> {
        Ok(self.find(&query_in(body)?, start, usize::MAX)?.into())
    }

    pub(super) fn active_element(&mut self) -> Result<Value> {
        self.find(&Query::Focused, None, 1)?
            .pop()
            .ok_or_else(|| NO_SUCH_ELEMENT.because("No element has the focus."))
    }

    pub(super) fn source(&mut self) -> Result<Value> {
        Ok(self.read_document(None, false, 0, |document, _| Ok(Some(document.to_xml())))?.into())
    }

    fn find(&mut self, query: &Query, start: Option<Handle>, most: usize) -> Result<Vec<Value>> {
        let found = self.read_document(
            start,
            matches!(query, Query::XPath(_, true)),
            self.implicit_ms(),
            |document, start| {
                let found = query.find(document, start)?.into_iter().take(most);
                let handles = found
                    .map(|at| Handle { number: document.reference(at), pid: document.items[at].facts.pid });
                Ok(Some(handles.collect::<Vec<_>>()).filter(|handles| !handles.is_empty()))
            },
        );
        let found =
            found.map_err(|it| if it.is(INVALID_ARGUMENT) { it.into_code(INVALID_SELECTOR) } else { it })?;
        Ok(found.unwrap_or_default().into_iter().map(|handle| self.give(handle)).collect())
    }

    /// Calls `read` with the document and the index of `start`, until it gives something or the time is up.
    fn read_document<T>(
        &mut self,
        start: Option<Handle>,
        has_desktop: bool,
        timeout_ms: u64,
        read: impl Fn(&Document<'_>, usize) -> std::result::Result<Option<T>, String>,
    ) -> Result<Option<T>> {
        let (desktop, window) = (&desktop_element(), self.current_window()?);
        let invalid =
            |cause: String| ErrorType::InvalidParameter.because(format!("Cannot use the XPath. {cause}"));
        let start = start.filter(|start| !start.is_desktop());
        let Some(pid) = start.map(|start| start.pid).or(window.as_ref().map(|window| window.pid)) else {
            return self.read_desktop(timeout_ms, |document| read(document, 0).map_err(invalid));
        };
        let request = Request {
            timeout_ms,
            ..self.request(verbs::Snapshot::default(), Target { pid: Some(pid), ..Target::default() })
        };
        Ok(self.connection.engine.read_tree(
            &request,
            start.map(|start| start.number),
            &mut self.engine_session,
            |view| {
                let views = &[view];
                let place_in = |document: &Document<'_>| {
                    view.start.map_or(Some(0), |id| {
                        document.items.iter().position(|item| item.source == Some((0, id)))
                    })
                };
                // The element to start from may be in another window than the current one.
                let documents = [window.as_ref().filter(|window| window.pid == pid), None]
                    .into_iter()
                    .map(|window| Document::new(views, desktop, window, has_desktop));
                let mut placed = documents.filter_map(|document| Some((place_in(&document)?, document)));
                placed.next().map_or(Ok(None), |(start, document)| read(&document, start).map_err(invalid))
            },
        )?)
    }

    /// Reads a copy of each application's tree. One that has no tree, or does not answer, is left out.
    fn read_desktop<T>(
        &mut self,
        timeout_ms: u64,
        read: impl Fn(&Document<'_>) -> deskhand_base::Result<Option<T>>,
    ) -> Result<Option<T>> {
        let started = Instant::now();
        loop {
            let (mut seen, mut copies) = (HashSet::new(), Vec::new());
            for pid in self
                .look(verbs::Windows {}, Target::default())?
                .windows
                .iter()
                .map(|info| info.window.pid)
                .filter(|pid| seen.insert(*pid))
            {
                let request = Request {
                    timeout_ms: 0,
                    ..self.request(verbs::Snapshot::default(), Target { pid: Some(pid), ..Target::default() })
                };
                let copied = self.connection.engine.read_tree(
                    &request,
                    None,
                    &mut self.engine_session.onlooker(),
                    |view| {
                        let refs: HashMap<_, _> = view.tree.ids().map(|id| (id, (view.ref_of)(id))).collect();
                        Ok(Some((view.tree.clone(), view.windows.to_vec(), move |id| {
                            refs.get(&id).copied().unwrap_or(0)
                        })))
                    },
                );
                match copied {
                    Err(error) if error.is(ErrorType::Stopped) => return Err(error.into()),
                    copied => copies.extend(copied.ok().flatten()),
                }
            }
            let views: Vec<_> = copies
                .iter()
                .map(|(tree, windows, ref_of)| TreeView { tree, windows, start: None, ref_of })
                .collect();
            let found = read(&Document::new(&Vec::from_iter(&views), &desktop_element(), None, true))?;
            if found.is_some() || started.elapsed() >= Duration::from_millis(timeout_ms) {
                return Ok(found);
            }
            std::thread::sleep(DESKTOP_POLL);
        }
    }
}

fn query_in(body: &Value) -> Result<Query> {
    #[derive(Deserialize)]
    struct Asked {
        using: String,
        value: String,
    }
    let Asked { using, value } = read(body)?;
    Query::new(&using, &value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clients_css_gives_back_what_it_was_made_of() {
        for (css, expected) in [
            (r#"[name="a "b" C:\new]"]"#, r#"name a "b" C:\new]"#),
            (r"*[name='it\'s']", "name it's"),
            (r#"*[name ="Save"]"#, "name Save"),
            (r"#\31 23\.x", "id 123.x"),
            (r#"*[id="num7"]"#, "id num7"),
            (".Windows.UI.Core", "class Windows.UI.Core"),
            ("a > b", "none"),
        ] {
            let read = match Query::from_css(css) {
                Some(Query::Name(text)) => format!("name {text}"),
                Some(Query::Id(text)) => format!("id {text}"),
                Some(Query::Class(text)) => format!("class {text}"),
                _ => "none".into(),
            };
            assert_eq!(read, expected);
        }
    }
}
