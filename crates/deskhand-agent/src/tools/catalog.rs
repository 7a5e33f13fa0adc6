//! The tools as models see them. Schemas use only what every client accepts: one plain type for each value.

use serde_json::{Map, Value, json};

use super::{Call, Reply, Toolbox};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub reach: Reach,
    pub parameters: &'static [Parameter],
    pub(super) run: fn(&mut Toolbox, &mut Call<'_>) -> deskhand_model::Result<Reply>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Reads,
    /// It only reads, and sends what it reads to the configured model.
    AsksModel,
    Changes,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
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
    Parameter { name, kind, about, is_required: false }
}

const fn required(parameter: Parameter) -> Parameter {
    Parameter { is_required: true, ..parameter }
}

const APP: Parameter = optional("app", Kind::Text, "Process name or whole title. Default: the last one used");
const PID: Parameter = optional("pid", Kind::Count, "");
const SELECTOR: Parameter = optional("selector", Kind::Text, "Such as Button#Save or a ref");
const TIMEOUT: Parameter = optional("timeoutMs", Kind::Count, "");
const FLOW: Parameter =
    optional("flow", Kind::Flow, "The flow as JSON: {testName, targetApp, steps}, with steps as in act");
const PATH: Parameter = optional("path", Kind::Text, "A flow file, instead of flow");
const VARIABLES: Parameter = optional("variables", Kind::Variables, "NAME=VALUE for each {{NAME}}");

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "list_windows",
        description: "List the open windows, topmost first.",
        reach: Reach::Reads,
        parameters: &[],
        run: Toolbox::list_windows,
    },
    Tool {
        name: "inspect_window",
        description: "Show what an application has on screen, one element a line, each with a ref such as e12.",
        reach: Reach::Reads,
        parameters: &[
            APP,
            PID,
            optional("selector", Kind::Text, "Only inside this element"),
            optional("all", Kind::Flag, "Off-screen elements and bounds too"),
            optional("diff", Kind::Flag, "Only what changed since the last look"),
            optional("maxChars", Kind::Count, ""),
            TIMEOUT,
        ],
        run: Toolbox::inspect_window,
    },
    Tool {
        name: "list_processes",
        description: "List the running processes.",
        reach: Reach::Reads,
        parameters: &[optional("text", Kind::Text, "Only names that contain this")],
        run: Toolbox::list_processes,
    },
    Tool {
        name: "find",
        description: "List the elements that match, each with its ref, state and a selector that picks it alone.",
        reach: Reach::Reads,
        parameters: &[required(SELECTOR), APP, PID, TIMEOUT],
        run: Toolbox::find,
    },
    Tool {
        name: "act",
        description: "Do steps in order with real input, and return what each changed. All are validated first; \
                      the first failure ends the list. Refs are allowed. fill replaces a value, type adds at the \
                      caret, select picks the option in text, menu takes text like \"File > Save\".",
        reach: Reach::Changes,
        parameters: &[required(optional("steps", Kind::Steps, "")), APP, PID, TIMEOUT],
        run: Toolbox::act,
    },
    Tool {
        name: "wait_for",
        description: "Wait until an element exists, shows a text, or is gone.",
        reach: Reach::Reads,
        parameters: &[
            required(SELECTOR),
            optional("text", Kind::Text, ""),
            optional("gone", Kind::Flag, ""),
            APP,
            PID,
            TIMEOUT,
        ],
        run: Toolbox::wait_for,
    },
    Tool {
        name: "get_text",
        description: "Read all of an element's text.",
        reach: Reach::Reads,
        parameters: &[
            required(SELECTOR),
            optional("offset", Kind::Count, "Characters to skip"),
            APP,
            PID,
            TIMEOUT,
        ],
        run: Toolbox::get_text,
    },
    Tool {
        name: "query",
        description: "Run read-only SQLite on the application's table elements(id, parent_id, depth, role, name, \
                      value, automation_id, enabled, offscreen, x, y, w, h, ref, label, states).",
        reach: Reach::Reads,
        parameters: &[required(optional("sql", Kind::Text, "")), APP, PID, TIMEOUT],
        run: Toolbox::query,
    },
    Tool {
        name: "ocr",
        description: "Read a window's or an element's text from its pixels, where there is no tree. Act on it \
                      with a selector such as ocr:Save.",
        reach: Reach::Reads,
        parameters: &[APP, PID, SELECTOR, optional("language", Kind::Text, "Such as de"), TIMEOUT],
        run: Toolbox::ocr,
    },
    Tool {
        name: "capture_screenshot",
        description: "Return a picture of an application or an element; with no application, of the desktop.",
        reach: Reach::Reads,
        parameters: &[
            APP,
            PID,
            SELECTOR,
            optional("annotate", Kind::Flag, "Draw refs on the controls"),
            TIMEOUT,
        ],
        run: Toolbox::capture_screenshot,
    },
    Tool {
        name: "locate_by_vision",
        description: "Last resort, if the user has enabled vision: ask their vision model where something is. To \
                      click it, give act a step with that description and a selector that finds nothing.",
        reach: Reach::AsksModel,
        parameters: &[required(optional("description", Kind::Text, "What it looks like")), APP, PID, TIMEOUT],
        run: Toolbox::locate_by_vision,
    },
    Tool {
        name: "save_flow",
        description: "Turn the act and wait_for steps that worked into a flow with durable selectors, and return it.",
        reach: Reach::Changes,
        parameters: &[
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
        reach: Reach::Reads,
        parameters: &[FLOW, PATH, VARIABLES],
        run: Toolbox::validate_flow,
    },
    Tool {
        name: "run_flow",
        description: "Run a flow and return its report. A failed step has a hint and candidate selectors.",
        reach: Reach::Changes,
        parameters: &[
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
        reach: Reach::Reads,
        parameters: &[optional("name", Kind::Text, ""), optional("limit", Kind::Count, "Default 10")],
        run: Toolbox::list_reports,
    },
    Tool {
        name: "get_capabilities",
        description: "List the actions, assertions and selector forms, and the state of the desktop, guards, OCR and vision.",
        reach: Reach::Reads,
        parameters: &[],
        run: Toolbox::get_capabilities,
    },
];

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    pub fn unknown(name: &str) -> String {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        format!(
            "There is no tool {}. The tools are {}.",
            deskhand_model::text::excerpt(name, 60),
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

fn step_schema() -> Value {
    let (text, count, flag) =
        (json!({"type": "string"}), json!({"type": "integer"}), json!({"type": "boolean"}));
    let about = |about: &str| json!({"type": "string", "description": about});
    let properties = json!({
        "action": {"type": "string", "enum": deskhand_flow::action_names().collect::<Vec<_>>()},
        "selector": text,
        "text": text,
        "keys": about("send_keys: such as \"Ctrl+A, Delete\""),
        "processPath": about("launch: program and arguments"),
        "contains": about("assert_text, assert_window"),
        "to": about("drag: a selector"),
        "direction": about("scroll: up, down, left or right"),
        "button": about("click: right or middle"),
        "description": about("What the element looks like, for vision"),
        "url": text,
        "backend": about("web or desktop; later steps and tools stay there"),
        "app": text,
        "windowTitle": text,
        "clickCount": count,
        "scrollAmount": count,
        "timeoutMs": count,
        "exact": flag,
        "gone": flag,
    });
    json!({"type": "object", "properties": properties, "required": ["action"]})
}
