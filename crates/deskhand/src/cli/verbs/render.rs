//! An outcome as lines of text.

use std::borrow::Cow;

use deskhand_backend::{NetworkRequest, Slant, TextRun, WindowKind};
use deskhand_base::text;
use deskhand_protocol::results::{Copied, ElementText, Event, Findings, Recognized, Rows, Text};
use deskhand_protocol::{Effect, ElementInfo, Outcome, Output, Request, Route, WindowInfo};
use deskhand_tree::shown;
use serde_json::Value;

/// States that are too common to print.
const PLAIN_STATES: [&str; 4] = ["enabled", "focusable", "editable", "multiline"];

/// What goes to standard output. A failed action still says what it changed.
pub fn lines(request: &Request, outcome: &Outcome) -> Vec<String> {
    let changes = outcome.changes.iter().flatten().cloned();
    if outcome.error.is_some() {
        return changes.collect();
    }
    match &outcome.output {
        _ if request.command.condition().is_some() => vec![subject(outcome).unwrap_or_else(|| "ok".into())],
        Some(Output::Windows(listed)) => listed.windows.iter().map(window).collect(),
        Some(Output::Processes(listed)) => {
            listed.processes.iter().map(|it| format!("{} {}", it.pid, word(&it.name))).collect()
        }
        Some(Output::Elements(listed)) => listed.elements.iter().map(found).collect(),
        Some(Output::Rows(Rows { columns, rows })) => {
            let columns: Vec<_> = columns.iter().map(|name| Value::from(name.as_str())).collect();
            let header = Some(&columns).filter(|columns| !columns.is_empty());
            header.into_iter().chain(rows).map(|row| super::csv::row(row)).collect()
        }
        Some(Output::Events(listed)) => listed.events.iter().map(event).collect(),
        Some(Output::Console(logged)) => (logged.messages.iter())
            .map(|it| format!("{} {} {}", it.id, it.level, text::quote(&it.text)))
            .collect(),
        Some(Output::Requests(logged)) => logged.requests.iter().map(network_request).collect(),
        Some(Output::Finished(finished)) => vec![finished.stdout.clone()],
        Some(Output::Evaluated(evaluated)) => vec![evaluated.value.to_string()],
        Some(Output::Picture(saved)) => vec![saved.path.display().to_string()],
        Some(Output::Actions(listed)) => listed.actions.iter().map(|name| word(name).into()).collect(),
        Some(Output::Copied(Copied { text, files, path })) => text
            .iter()
            .cloned()
            .chain(files.iter().chain(path).map(|path| path.display().to_string()))
            .collect(),
        Some(Output::ElementText(read)) if !read.runs.is_empty() => read.runs.iter().map(run).collect(),
        Some(
            Output::Text(Text { text })
            | Output::ElementText(ElementText { text, .. })
            | Output::Findings(Findings { text, .. })
            | Output::Recognized(Recognized { text, .. }),
        ) => vec![text.clone()],
        None if request.command.only_reads() => (outcome.click_point.zip(outcome.confidence).iter())
            .map(|(point, confidence)| format!("{},{} confidence={confidence}", point.x, point.y))
            .collect(),
        None => std::iter::once(action(request, outcome)).chain(changes).chain(downloads(outcome)).collect(),
    }
}

pub fn downloads(outcome: &Outcome) -> impl Iterator<Item = String> {
    outcome.downloads.iter().map(|path| format!("downloaded {}", path.display()))
}

/// `click Button "Save" e12 (pointer, unconfirmed)`
fn action(request: &Request, outcome: &Outcome) -> String {
    let route = outcome.route.map(|route| match route {
        Route::None if request.dry_run => "dry run, nothing sent",
        Route::None => "already so",
        Route::Pointer => "pointer",
        Route::Keyboard => "keyboard",
        Route::Accessibility => "accessibility",
        Route::System => "system",
    });
    let effect = outcome.effect.filter(|_| !request.dry_run).map(|effect| match effect {
        Effect::Confirmed => "confirmed",
        Effect::Unconfirmed => "unconfirmed",
    });
    let how: Vec<&str> = route.into_iter().chain(effect).collect();
    let how = (!how.is_empty()).then(|| format!("({})", how.join(", ")));
    [Some(outcome.action.clone()), subject(outcome), how].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn subject(outcome: &Outcome) -> Option<String> {
    outcome.element.as_ref().map(element).or_else(|| outcome.window.as_ref().map(window))
}

fn element(element: &ElementInfo) -> String {
    let name =
        (!text::is_blank(&element.name)).then(|| text::excerpt(element.name.trim(), shown::NAME_CHARS));
    let reference = Some(element.reference.clone()).filter(|reference| !reference.is_empty());
    [Some(element.control_type.to_string()), name, reference]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

/// The selector comes last, because it may hold spaces.
fn found(info: &ElementInfo) -> String {
    let mut parts = vec![element(info)];
    parts.extend(info.states.iter().filter(|state| !PLAIN_STATES.contains(&state.as_str())).cloned());
    let value = info.value.as_deref().filter(|value| !value.is_empty() && *value != info.name);
    parts.extend(value.map(|value| format!("value={}", text::excerpt(value, shown::VALUE_CHARS))));
    parts.extend(info.bounding_rect.filter(|bounds| !bounds.is_empty()).map(|bounds| format!("at {bounds}")));
    parts.push(format!("selector: {}", info.selector));
    parts.join(" ")
}

/// `0x1a00003 mousepad "Untitled 1" pid=412 at 0,0 640x480 focused`
fn window(info: &WindowInfo) -> String {
    let WindowInfo { window, process_name, focused } = info;
    let title = text::excerpt(&window.title, shown::NAME_CHARS);
    let mut line =
        format!("{} {} {title} pid={} at {}", window.id, word(process_name), window.pid, window.bounds);
    if window.kind != WindowKind::Normal {
        line += &format!(" {:?}", window.kind).to_lowercase();
    }
    let flags = [
        (*focused, " focused"),
        (window.modal, " modal"),
        (window.minimized, " minimized"),
        (window.maximized, " maximized"),
    ];
    line.extend(flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag));
    line
}

/// `"brown" weight=700 italic size=12 color=#000000 font="Liberation Serif"`
fn run(run: &TextRun) -> String {
    let parts = [
        Some(text::quote(&run.text)),
        run.weight.map(|weight| format!("weight={weight}")),
        (run.slant == Some(Slant::Italic)).then(|| "italic".to_owned()),
        run.underline.then(|| "underline".to_owned()),
        run.size.map(|size| format!("size={size}")),
        run.color.as_ref().map(|color| format!("color={color}")),
        run.font.as_ref().map(|font| format!("font={}", text::quote(font))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// `7 POST 201 https://shop.example/cart`
fn network_request(request: &NetworkRequest) -> String {
    let status = request.status.map(|status| status.to_string());
    let ending = request.failure.as_deref().map(text::quote).or(status).unwrap_or_else(|| "pending".into());
    format!("{} {} {ending} {}", request.id, word(&request.method), word(&request.url))
}

pub fn event(event: &Event) -> String {
    format!("{} {:.3} {}", event.id, event.time, event.change)
}

/// Quotes a name if needed, because a program can set it to anything.
fn word(name: &str) -> Cow<'_, str> {
    let is_plain =
        !name.is_empty() && !name.contains(|c: char| c == '"' || c.is_whitespace() || text::is_unsafe(c));
    if is_plain { name.into() } else { text::quote(name).into() }
}
