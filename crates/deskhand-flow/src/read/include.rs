//! The steps of another file, and `whenever`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_base::text::is_variable_name;
use deskhand_json::{self as json, Keys, Value};
use deskhand_os::files::read_capped;

use super::context::Context;
use super::fields::Fields;
use super::syntax::Syntax;
use super::{FLOW, GUARDS, Purpose, backend, key_hints, selector, step, unused};
use crate::flow::{Handler, Scope, Section, Step, portable};

const DEEPEST: usize = 16;

pub(super) const HANDLER: Keys = Keys { known: &["selector", "steps", "description"], guards: GUARDS };

/// The file that `place` names, from the folder of the file being read: its path with links followed, and its content.
pub(super) fn open(place: &Value<'_>, context: &Context<'_>) -> Option<(PathBuf, Vec<u8>)> {
    context.awaited.take();
    let filled = context.fill(place, place.path()?, Syntax::Plain)?;
    if !context.awaited.take().is_empty() && context.inputs.purpose != Purpose::Validate {
        place.error(
            "This file is read before the run, so its path cannot come from the run.",
            "Use a given variable.",
        );
        return None;
    }
    if filled.has_gaps || context.inputs.caller.directory.as_os_str().is_empty() {
        place.warn(
            "This file is not checked.",
            "`deskhand validate` checks it, given the variables in its path.",
        );
        return None;
    }
    let path = context.scope().folder.join(filled.text);
    let read = fs::canonicalize(&path).and_then(|real| {
        context.inputs.opened.inspect(|opened| opened.borrow_mut().extend([real.clone()]));
        // A pipe or a device could block for ever.
        let bytes = match context.inputs.edits.and_then(|edits| edits.get(&real)) {
            Some(edited) => edited.clone(),
            None if real.is_file() => read_capped(fs::File::open(&real)?)?,
            None => return Err(io::Error::other("it is not a file")),
        };
        Ok((real, bytes))
    });
    let hint = "A relative path starts at the folder of the file that holds it.";
    read.map_err(|error| place.error(format!("Cannot read {}: {error}.", path.display()), hint)).ok()
}

/// Reports the faults of another file at `place`, each with its own file and line.
pub(super) fn pass_on(faults: &[json::Fault], file: &str, place: &Value<'_>) {
    for fault in faults {
        let part = if fault.part.is_empty() { String::new() } else { format!("{}: ", fault.part) };
        let message = format!("{file}:{}:{}: {part}{}", fault.line, fault.column, fault.message);
        if fault.is_error() { place.error(message, &fault.hint) } else { place.warn(message, &fault.hint) }
    }
}

/// A file's path as messages give it.
pub(super) fn shown(file: &Path, context: &Context<'_>) -> String {
    let directory = &context.inputs.caller.directory;
    portable(file, &fs::canonicalize(directory).unwrap_or_else(|_| directory.clone()))
}

pub(super) fn steps(fields: &Fields<'_>) -> Vec<Step> {
    let mut steps = included(fields).unwrap_or_default();
    if let Some(reason) = fields.skip() {
        steps.iter_mut().for_each(|step| step.skip = Some(reason.clone()));
    }
    steps
}

fn included(fields: &Fields<'_>) -> Option<Vec<Step>> {
    let (context, place) =
        (fields.context, fields.required(fields.get("path"), "include", "path", "sign-in.json")?);
    if context.inputs.purpose == Purpose::Explore {
        place.error("Only a whole flow includes files.", "Use run_flow.");
        return None;
    }
    let outer = context.scope();
    let mut scope = Scope::clone(&outer);
    for (name, value) in fields.get("variables").and_then(|given| given.entries()).unwrap_or_default() {
        if !is_variable_name(name) {
            value.error("This value has no name that a variable can have.", "Use letters, digits and _.");
        }
        scope.variables.insert(name.to_owned(), context.parts(&value, value.string()?)?);
    }
    let (file, bytes) = open(&place, context)?;
    let (name, open_files) = (shown(&file, context), context.open_files.borrow().clone());
    if let Some(start) =
        open_files.iter().position(|open| *open == file).or((open_files.len() > DEEPEST).then_some(0))
    {
        let chain: Vec<_> =
            open_files[start..].iter().chain([&file]).map(|file| shown(file, context)).collect();
        let fault = if open_files.contains(&file) { "form a cycle" } else { "are nested too deeply" };
        place.error(
            format!("The includes {fault}: {}.", chain.join(" > ")),
            "Move the shared steps to a file that includes none of these.",
        );
        return None;
    }
    (scope.folder, scope.file, scope.included_as) =
        (super::folder_of(&file), Some(file.clone()), Some(name.clone()));
    context.open_files.borrow_mut().push(file);
    let reading = json::read(&bytes, |root| read_file(&root, scope, context));
    context.open_files.borrow_mut().pop();
    context.scope.replace(outer);
    pass_on(&reading.faults, &name, &place);
    reading.value
}

/// The file is a flow, or a bare list of steps.
fn read_file(root: &Value<'_>, mut scope: Scope, context: &Context<'_>) -> Option<Vec<Step>> {
    context.scope.replace(Arc::new(scope.clone()));
    if root.is_list() {
        return Some(step::read_all(root.list(), "step", context));
    }
    let fields = Fields::new(root, &FLOW, key_hints::IN_A_FLOW, context)?;
    super::check_version(&fields)?;
    unused::refuse(
        &fields,
        ["before", "after", "data"],
        "An included file",
        "Put it in the flow that includes this one.",
    );
    if fields.boolean("targetLock") == Some(true) && !context.is_target_locked.get() {
        fields
            .get("targetLock")?
            .error("The flow that includes this file has no target lock.", "Set \"targetLock\" there too.");
    }
    (scope.surface, scope.app) =
        (backend(&fields).unwrap_or(scope.surface), fields.names("targetApp").or(scope.app));
    context.scope.replace(Arc::new(scope));
    let steps = step::read_all(super::listed_steps(&fields), "step", context);
    read_handlers(&fields);
    Some(steps)
}

/// Adds the entries of `whenever` to the flow's handlers.
pub(super) fn read_handlers(flow: &Fields<'_>) {
    let context = flow.context;
    for (index, entry) in (1..).zip(flow.get("whenever").iter().flat_map(Value::list)) {
        let (part, surface) = (format!("whenever {index}"), context.scope().surface);
        let Some(fields) = Fields::new(&entry.in_part(&part), &HANDLER, &[], context) else { continue };
        fields.label("description");
        context.awaited.take();
        let selector = fields.required(
            selector::plain(&fields, "selector", surface),
            "whenever",
            "selector",
            "Window#Update",
        );
        if !context.awaited.take().is_empty() && context.inputs.purpose != Purpose::Validate {
            fields.whole().error(
                "This selector is watched from the start, so it cannot come from the run.",
                "Use a given variable.",
            );
        }
        let steps = step::read_all(super::listed_steps(&fields), &format!("{part}, step"), context);
        let steps = steps
            .into_iter()
            .map(|step| Arc::new(Step { section: Some(Section::Whenever), ..step }))
            .collect();
        // A file may be included many times.
        let mut handlers = context.handlers.borrow_mut();
        let selector = selector.filter(|new| handlers.iter().all(|known| known.selector != *new));
        handlers.extend(selector.map(|selector| Handler { selector, surface, steps }));
    }
}
