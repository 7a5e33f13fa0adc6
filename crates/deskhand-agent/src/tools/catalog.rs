//! The tools as models see them. Schemas use only what every client accepts: one plain type for each value.

use std::sync::LazyLock;

use deskhand_flow::StepKey;
use deskhand_protocol::{Argument, Verb, verbs};
use serde_json::{Map, Value, json};

use super::reply::pick;
use super::{Call, Reply, Toolbox};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub access: Access,
    pub parameters: Vec<Parameter>,
    pub(super) run: Run,
}

type Run = fn(&mut Toolbox, &mut Call<'_>) -> deskhand_base::Result<Reply>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Reads,
    /// It only reads, and sends what it reads to the configured model.
    AsksModel,
    Changes,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    /// Its name in the verb.
    pub key: &'static str,
    pub kind: Kind,
    pub about: &'static str,
    pub is_required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Count,
    Flag,
    /// Declared as text, because some clients refuse an object with no fixed members. An object is taken too.
    Flow,
    Steps,
    Variables,
}

const fn optional(name: &'static str, kind: Kind, about: &'static str) -> Parameter {
    Parameter { name, key: name, kind, about, is_required: false }
}

const fn required(parameter: Parameter) -> Parameter {
    Parameter { is_required: true, ..parameter }
}

const APP: Parameter = optional("app", Kind::Text, "Process name or whole title. Default: the last one used");
const PID: Parameter = optional("pid", Kind::Count, "");
const TIMEOUT: Parameter = optional("timeoutMs", Kind::Count, "");
const FLOW: Parameter =
    optional("flow", Kind::Flow, "The flow as JSON: {testName, targetApp, steps}, with steps as in act");
const PATH: Parameter = optional("path", Kind::Text, "A flow file, instead of flow");
const VARIABLES: Parameter = optional("variables", Kind::Variables, "NAME=VALUE for each {{NAME}}");

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::of::<verbs::Windows>(
            "list_windows",
            "List the open windows, topmost first.",
            Toolbox::list_windows,
        )
        .without(&["app", "pid", "timeoutMs"]),
        Tool::of::<verbs::Snapshot>(
            "inspect_window",
            "Show what an application has on screen, one element a line, each with a ref such as e12.",
            Toolbox::inspect_window,
        ),
        Tool::of::<verbs::Processes>(
            "list_processes",
            "List the running processes.",
            Toolbox::list_processes,
        ),
        Tool::of::<verbs::Find>(
            "find",
            "List the elements that match, each with its ref, state and a selector that picks it alone.",
            Toolbox::find,
        ),
        Tool {
            name: "act",
            description: "Do steps in order with real input, and return what each changed. All are validated first; \
                      the first failure ends the list. Refs are allowed. fill replaces a value, type adds at the \
                      caret, menu takes a path like \"File > Save\", and send_keys keys like \"Ctrl+A, Delete\". \
                      A selector may be picture:X,Y, a pixel of the last screenshot. at, toAt and via are offsets in \
                      the element like \"10,20\" or \"25%,50%\", with is like \"Ctrl+Shift\", lines like \"3:7\", \
                      and hold is in ms.",
            access: Access::Changes,
            parameters: vec![required(optional("steps", Kind::Steps, "")), APP, PID, TIMEOUT],
            run: Toolbox::act,
        },
        Tool::of::<verbs::Wait>(
            "wait_for",
            "Wait until an element exists, shows a text or is gone, or for a title or a process.",
            Toolbox::wait_for,
        ),
        Tool::of::<verbs::Text>(
            "get_text",
            "Read an element's text, its selection or its formatting.",
            Toolbox::get_text,
        )
        .with(optional("offset", Kind::Count, "Characters to skip")),
        Tool::of::<verbs::Sql>(
            "query",
            "Run read-only SQLite on the application's table `elements`.",
            Toolbox::query,
        )
        .renaming("query", "sql"),
        Tool::of::<verbs::Ocr>(
            "ocr",
            "Read a window's or an element's text from its pixels, where there is no tree. Act on it \
                      with a selector such as ocr:Save.",
            Toolbox::ocr,
        )
        .without(&["monitor", "status"]),
        Tool::of::<verbs::Screenshot>(
            "capture_screenshot",
            "Return a picture of an application or an element; with no application, of the desktop.",
            Toolbox::capture_screenshot,
        )
        .without(&["output"]),
        Tool {
            access: Access::AsksModel,
            ..Tool::of::<verbs::Locate>(
                "locate_by_vision",
                "Last resort, if the user has enabled vision: ask their vision model where something is. To \
                      click it, give act the selector point:X,Y.",
                Toolbox::locate_by_vision,
            )
        },
        Tool {
            name: "save_flow",
            description: "Turn the act and wait_for steps that worked into a flow with durable selectors, and return it. A path like test_x.py saves a pytest test.",
            access: Access::Changes,
            parameters: vec![
                optional("path", Kind::Text, "The .json file to write. Without it nothing is written"),
                optional("testName", Kind::Text, ""),
                optional("flow", Kind::Flow, "A flow as JSON, to save instead, such as a mended one"),
                optional("overwrite", Kind::Flag, "Replace an existing flow file"),
                optional("clear", Kind::Flag, "Then forget the steps so far"),
            ],
            run: Toolbox::save_flow,
        },
        Tool {
            name: "validate_flow",
            description: "List every fault of a flow, without running it.",
            access: Access::Reads,
            parameters: vec![FLOW, PATH, VARIABLES],
            run: Toolbox::validate_flow,
        },
        Tool {
            name: "run_flow",
            description: "Run a flow and return its report. A failed step has a hint and candidate selectors.",
            access: Access::Changes,
            parameters: vec![
                FLOW,
                PATH,
                VARIABLES,
                optional("headless", Kind::Flag, "On a fresh, invisible desktop (Linux)"),
            ],
            run: Toolbox::run_flow,
        },
        Tool {
            name: "list_reports",
            description: "List the reports of past runs, newest first, or return the one named.",
            access: Access::Reads,
            parameters: vec![optional("name", Kind::Text, ""), optional("limit", Kind::Count, "Default 10")],
            run: Toolbox::list_reports,
        },
        Tool {
            name: "get_capabilities",
            description: "List the actions, assertions and selector forms, and the state of the desktop, guards, OCR and vision.",
            access: Access::Reads,
            parameters: vec![],
            run: Toolbox::get_capabilities,
        },
    ]
});

impl Tool {
    /// A tool that takes a verb's arguments.
    fn of<V: Verb>(name: &'static str, description: &'static str, run: Run) -> Self {
        let verb = V::definition();
        let parameter = |argument: &'static Argument| {
            let kind = match argument.kind {
                deskhand_protocol::Kind::Flag => Kind::Flag,
                deskhand_protocol::Kind::Count(..) => Kind::Count,
                _ => Kind::Text,
            };
            Parameter { is_required: argument.required, ..optional(&argument.name, kind, &argument.help) }
        };
        let common = if verb.takes_target { &[APP, PID, TIMEOUT][..] } else { &[] };
        let parameters = verb.arguments.iter().map(parameter).chain(common.iter().copied()).collect();
        Self { name, description, access: Access::Reads, parameters, run }
    }

    fn with(mut self, parameter: Parameter) -> Self {
        self.parameters.push(parameter);
        self
    }

    fn without(mut self, names: &[&str]) -> Self {
        self.parameters.retain(|parameter| !names.contains(&parameter.name));
        self
    }

    fn renaming(mut self, key: &str, name: &'static str) -> Self {
        self.parameters.iter_mut().filter(|it| it.key == key).for_each(|it| it.name = name);
        self
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    pub fn unknown(name: &str) -> String {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        format!(
            "There is no tool {}. The tools are {}.",
            deskhand_base::text::excerpt(name, 60),
            names.join(", ")
        )
    }

    pub fn schema(&self) -> Map<String, Value> {
        let properties = self.parameters.iter().map(|each| (each.name.to_owned(), each.schema())).collect();
        let needed: Vec<_> =
            self.parameters.iter().filter(|each| each.is_required).map(|each| each.name).collect();
        let mut schema = Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), Value::Object(properties)),
        ]);
        if !needed.is_empty() {
            schema.insert("required".into(), needed.into());
        }
        schema
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Text | Kind::Flow => json!({"type": "string"}),
            Kind::Count => json!({"type": "integer"}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Variables => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Steps => json!({"type": "array", "items": step_schema()}),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }
}

/// Each key of a verb says only which actions take it, because every call of a model pays for this text.
fn step_schema() -> Value {
    const FLOW_ONLY: &str = "include";
    let about = |about: &str| json!({"type": "string", "description": about});
    let mut properties = json!({
        "action": {"type": "string", "enum": deskhand_flow::action_names().filter(|name| *name != FLOW_ONLY).collect::<Vec<_>>()},
        "description": about("What the element looks like, for vision"),
        "backend": about("web or desktop; later steps and tools stay there"),
        "app": {"type": "string"},
        "windowTitle": {"type": "string"},
        "timeoutMs": {"type": "integer"},
    });
    for StepKey { name, schema, mut actions, .. } in StepKey::all() {
        actions.retain(|action| *action != FLOW_ONLY);
        if actions.is_empty() {
            continue;
        }
        properties[name] = pick(&schema, &["type", "enum", "items"]);
        if name != "selector" {
            properties[name]["description"] = actions.join(", ").into();
        }
    }
    json!({"type": "object", "properties": properties, "required": ["action"]})
}
