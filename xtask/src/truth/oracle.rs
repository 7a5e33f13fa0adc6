//! What a command implies, from the state before it. Nothing here looks at what deskhand says.

use std::ops::Range;

use super::command::{Command, Gesture, Keys, Side, Verb};
use super::scene::{Access, Scene, shown_rows};
use super::widget::{Kind, State, Tick, Widget};

/// Whether the command is to succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    Succeeds,
    /// It may succeed, or fail with nothing changed.
    Either,
    /// The widget may not keep the value. A failure may then leave any value in it.
    Limited,
    /// It fails with nothing changed, for this reason.
    Fails(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    None,
    Text(String),
    /// Rich text may be copied with the break that ends its last paragraph.
    Copied(String),
    Number(f64),
    /// The answer must not hold this.
    Secret(String),
    Table {
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    /// The target has the focus.
    Focus,
    /// The target has the focus, and these characters are selected in it.
    Selection(Range<usize>),
    /// The runs are the text, with this weight for each character, as in `State::bold`.
    Format {
        text: String,
        bold: String,
    },
}

#[derive(Debug)]
pub struct Expectation {
    pub outlook: Outlook,
    /// The id of the one widget that may change.
    pub subject: String,
    /// After a success, the subject is in one of these states.
    pub states: Vec<State>,
    pub answer: Answer,
    /// A pop-up that input outside it may close.
    pub may_close: Option<String>,
}

pub fn expect(command: &Command, scene: &Scene) -> Expectation {
    let widget = command.target.widget;
    let subject = match (widget.kind, command.target.ancestors.last()) {
        (Kind::Close, Some(layer)) => layer,
        _ => widget,
    };
    let before = scene.state(subject);
    let access = scene.access(&command.target);
    let named = match &command.verb {
        Verb::Select(item) | Verb::Menu(item) | Verb::ExpectMenu(item, _) => std::slice::from_ref(item),
        Verb::SelectSeveral(items) => items,
        _ => command.item.as_slice(),
    };
    let exists = access != Access::Hidden && named.iter().all(|item| scene.has_item(widget, item));
    let mut expectation = Expectation {
        outlook: Outlook::Succeeds,
        subject: subject.id.clone(),
        states: vec![before.clone()],
        answer: Answer::None,
        may_close: None,
    };
    expectation.outlook = match &command.verb {
        Verb::AssertGone if exists => Outlook::Fails("it is there"),
        Verb::AssertGone => Outlook::Succeeds,
        _ if !exists => Outlook::Fails("it is hidden or absent"),
        Verb::AssertExists => Outlook::Succeeds,
        _ if access == Access::Twinned => Outlook::Fails("two have that name"),
        Verb::AssertText(text) if *text == shown_text(widget, before) => Outlook::Succeeds,
        Verb::AssertText(_) => Outlook::Fails("the text is another"),
        Verb::SelectText { .. } | Verb::SelectLines(..) | Verb::TextOfLines(..)
            if text_range(&command.verb, &before.text).is_none() =>
        {
            Outlook::Fails("it has no such text or line")
        }
        Verb::ExpectMenu(path, is_enabled) if path.ends_with("Locked") == *is_enabled => {
            // Its menu is opened to find that out.
            expectation.may_close = scene.open_layer().map(|layer| layer.id.clone());
            Outlook::Fails("the item is otherwise")
        }
        Verb::Text | Verb::Table | Verb::TextOfLines(..) | Verb::TextOfSelection | Verb::TextWithFormat => {
            expectation.answer = answer(command, scene, before);
            if widget.kind == Kind::Password { Outlook::Either } else { Outlook::Succeeds }
        }
        _ => {
            let outlook;
            (outlook, expectation.states) = act(command, scene, before);
            expectation.answer = answer(command, scene, before);
            if access == Access::BehindPopup {
                expectation.may_close = scene.open_layer().map(|layer| layer.id.clone());
            }
            hindered(command, access, outlook, expectation.states.iter().any(|state| state.allows(before)))
        }
    };
    expectation
}

/// The outlook of an action, given what keeps a person from carrying it out.
fn hindered(command: &Command, access: Access, unhindered: Outlook, is_already_so: bool) -> Outlook {
    let (verb, read_only) = (&command.verb, command.target.widget.read_only);
    let reason = match (access, verb) {
        (Access::Disabled, _) => "it is disabled",
        (_, Verb::Menu(path)) if path.ends_with("Locked") => "it is disabled",
        (_, Verb::Fill(_) | Verb::Type(_) | Verb::TypeAtFocus(_) | Verb::Paste(_)) if read_only => {
            "it is read-only"
        }
        (Access::BehindDialog, _) if !command.background => "a modal dialog blocks it",
        (Access::BehindDialog | Access::BehindPopup, _) if unhindered == Outlook::Succeeds => {
            return Outlook::Either;
        }
        _ => return unhindered,
    };
    let sets_state = matches!(
        verb,
        Verb::Fill(_) | Verb::Check(_) | Verb::Select(_) | Verb::SelectSeveral(_) | Verb::Expand(_)
    );
    if sets_state && is_already_so { Outlook::Either } else { Outlook::Fails(reason) }
}

fn shown_text(widget: &Widget, state: &State) -> String {
    match widget.kind {
        Kind::Combo => state.selected.clone().unwrap_or_default(),
        Kind::Spinner => format!("{:.*}", widget.decimals, state.number),
        _ => state.text.clone(),
    }
}

/// The characters that a verb names in `text`, if it has them.
fn text_range(verb: &Verb, text: &str) -> Option<Range<usize>> {
    let position = |bytes: usize| text[..bytes].chars().count();
    match verb {
        Verb::SelectText { text: part, nth, caret } => {
            let start = position(text.match_indices(part).nth(nth - 1)?.0);
            let end = start + part.chars().count();
            Some(caret.map_or(start..end, |side| if side == Side::Before { start..start } else { end..end }))
        }
        Verb::SelectLines(from, to) | Verb::TextOfLines(from, to) => {
            let lengths: Vec<_> = text.split('\n').map(|line| line.chars().count() + 1).collect();
            let length_of = |lines: usize| lengths.iter().take(lines).sum::<usize>();
            (*from <= lengths.len()).then(|| length_of(from - 1)..length_of(*to) - 1)
        }
        _ => None,
    }
}

fn answer(command: &Command, scene: &Scene, state: &State) -> Answer {
    let part =
        |range: Range<usize>| Answer::Text(state.text.chars().take(range.end).skip(range.start).collect());
    let range = text_range(&command.verb, &state.text).unwrap_or_default();
    match &command.verb {
        Verb::Text | Verb::Table => whole_answer(command, state),
        Verb::TextOfLines(..) => part(range),
        Verb::TextOfSelection => part(scene.dump.selection.map_or(0..0, |(start, end)| start..end)),
        Verb::TextWithFormat => Answer::Format { text: state.text.clone(), bold: state.bold.clone() },
        Verb::SelectText { .. } | Verb::SelectLines(..) => Answer::Selection(range),
        Verb::Copy => Answer::Copied(state.text.clone()),
        Verb::PasteByKeys(text) => Answer::Text(text.clone()),
        Verb::Focus => Answer::Focus,
        _ => Answer::None,
    }
}

fn whole_answer(command: &Command, state: &State) -> Answer {
    let widget = command.target.widget;
    match (widget.kind, &command.item) {
        (_, Some(item)) => Answer::Text(item.clone()),
        (Kind::Table, None) => Answer::Table {
            columns: widget.options[..widget.options.len() - 1].to_vec(),
            rows: shown_rows(state),
        },
        (Kind::Password, None) => Answer::Secret(state.text.clone()),
        (Kind::Spinner, None) => Answer::Number(state.number),
        _ => Answer::Text(shown_text(widget, state)),
    }
}

/// What the action leads to if nothing hinders it.
fn act(command: &Command, scene: &Scene, before: &State) -> (Outlook, Vec<State>) {
    let widget = command.target.widget;
    let length = shown_text(widget, before).chars().count();
    let mut after = before.clone();
    match (&command.verb, &command.item) {
        (Verb::Fill(text), Some(cell)) => {
            after.rows.iter_mut().flatten().filter(|old| *old == cell).for_each(|old| old.clone_from(text));
        }
        (Verb::Fill(text), None) => return replace(widget, before, (0, usize::MAX), text),
        (Verb::Type(text) | Verb::TypeAtFocus(text) | Verb::Paste(text) | Verb::PasteByKeys(text), _) => {
            let range = scene.caret(widget).filter(|_| !command.background).unwrap_or((length, length));
            return replace(widget, before, range, text);
        }
        (Verb::SelectSeveral(options), _) => {
            after.selected = joined(widget, |option| options.contains(option))
        }
        (Verb::CtrlClick, Some(clicked)) => {
            let was_selected = |option: &String| {
                before.selected.iter().flat_map(|all| all.split(", ")).any(|it| it == option)
            };
            after.selected = joined(widget, |option| was_selected(option) != (option == clicked));
        }
        (Verb::Gesture(Gesture { at, to, is_right, modifiers }), _) => {
            let button = if *is_right { 3 } else { 1 };
            let event = |name, (x, y)| format!("{name} {button} {x},{y} {modifiers}").trim_end().to_owned();
            after.events.extend([event("down", *at), event("up", to.unwrap_or(*at))]);
        }
        (Verb::Select(option), _) | (Verb::Click | Verb::Check(_), Some(option)) => {
            after.selected = Some(option.clone());
            if widget.kind == Kind::EditableCombo {
                after.text.clone_from(option);
            }
        }
        (Verb::Check(on) | Verb::ClickThenCheck(on), _) => {
            after.tick = if *on { Tick::On } else { Tick::Off }
        }
        (Verb::Click | Verb::Invoke | Verb::Press(Keys::Space), _) => match widget.kind {
            Kind::Button => after.clicks += 1,
            Kind::Popup | Kind::Dialog => after.open = true,
            Kind::Close => after.open = false,
            _ => {
                after.tick = match before.tick {
                    Tick::Off if widget.three_states => Tick::Mixed,
                    Tick::Off | Tick::Mixed => Tick::On,
                    Tick::On => Tick::Off,
                }
            }
        },
        (Verb::Expand(open), Some(row)) => return (Outlook::Succeeds, fold(widget, before, row, *open)),
        (Verb::Expand(open), None) => after.open = *open,
        (Verb::Menu(path), _) => after.chosen.push(path.clone()),
        (Verb::Press(Keys::DeleteLast), _) if !widget.read_only => drop(after.text.pop()),
        (Verb::Press(Keys::Right), _) => after.number = (before.number + 1.0).min(widget.maximum),
        _ => {}
    }
    (Outlook::Succeeds, vec![after])
}

fn joined(list: &Widget, is_selected: impl Fn(&String) -> bool) -> Option<String> {
    let selected: Vec<_> = list.options.iter().filter(|option| is_selected(option)).cloned().collect();
    (!selected.is_empty()).then(|| selected.join(", "))
}

/// Puts `text` in place of a range of characters.
fn replace(
    widget: &Widget,
    before: &State,
    (start, end): (usize, usize),
    text: &str,
) -> (Outlook, Vec<State>) {
    let splice = |old: &str, new: &str| -> String {
        old.chars().take(start).chain(new.chars()).chain(old.chars().skip(end)).collect()
    };
    let whole = splice(&shown_text(widget, before), text);
    if matches!(widget.kind, Kind::Spinner | Kind::Slider) {
        let Ok(number) = whole.parse::<f64>() else { return (Outlook::Limited, Vec::new()) };
        let decimals = whole.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let fits = decimals <= widget.decimals && (widget.minimum..=widget.maximum).contains(&number);
        return (
            if fits { Outlook::Succeeds } else { Outlook::Limited },
            vec![State { number, ..before.clone() }],
        );
    }
    // Qt and browsers count a length in UTF-16.
    let is_altered = widget.max_length.is_some_and(|most| whole.encode_utf16().count() > most)
        || (widget.digits_only && !whole.chars().all(|c| c.is_ascii_digit()))
        || (widget.upper_case && whole.chars().any(|c| c.is_ascii_lowercase()))
        || (whole.contains('\n') && !matches!(widget.kind, Kind::Lines | Kind::Rich));
    let mut after = State { text: whole, ..before.clone() };
    if widget.kind == Kind::Rich {
        after.bold = splice(&before.bold, &"?".repeat(text.chars().count()));
    }
    let mut states = Vec::new();
    if widget.kind == Kind::EditableCombo {
        // Toolkits differ on whether an option that was typed in full counts as picked.
        states.push(State { selected: None, ..after.clone() });
        after.selected = Some(after.text.clone());
    }
    states.push(after);
    (if is_altered { Outlook::Limited } else { Outlook::Succeeds }, states)
}

/// Opens or closes a tree's row.
fn fold(widget: &Widget, before: &State, row: &str, open: bool) -> Vec<State> {
    let mut after = before.clone();
    after.expanded.retain(|other| other != row);
    after.expanded.extend(open.then(|| row.to_owned()));
    after.expanded.sort();
    let hides_selection = !open
        && before.selected.as_ref().is_some_and(|child| widget.options.contains(&format!("{row}/{child}")));
    // The arrow keys open only a selected row. A selection that goes out of sight may be dropped.
    let selections =
        [before.selected.clone(), Some(row.to_owned())].into_iter().chain(hides_selection.then_some(None));
    selections.map(|selected| State { selected, ..after.clone() }).collect()
}
