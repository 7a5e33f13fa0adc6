//! Chooses the next command.

use super::command::{Command, Gesture, Keys, Side, Verb};
use super::random::Random;
use super::scene::{Access, Scene};
use super::widget::{Kind, Placed, State, Widget};

const TEXTS: &[&str] = &[
    "hello",
    "Two words",
    "OK 42",
    "a",
    "0",
    "00",
    "100",
    "1234567",
    "aaa",
    " padded  twice ",
    "-x <b>&amp; \"q\" 5%",
    "Crème brûlée",
    "Straße Ñandú",
    "Привет",
    "Съешь же ещё этих мягких французских булок",
    "Καλημέρα κόσμε",
    "안녕하세요",
    "你好世界",
    "ok 👍🎉",
];
const TEXTS_WITH_BREAKS: &[&str] = &["one\ntwo", "end\n", "\nstart", "раз\n\nдва"];
const CARET_KEYS: &[&str] = &["Home", "Ctrl+A", "End, Left", "Home, Right, Shift+Right, Shift+Right"];
/// No widget has an option, row or menu item of this name.
const ABSENT: &str = "Nowhere";
/// A part that every gallery's canvas has, in pixels.
const CANVAS: (usize, usize) = (200, 50);

pub fn next<'a>(random: &mut Random, scene: &Scene<'a>) -> Command<'a> {
    let target = target(random, scene);
    let (widget, state) = (target.widget, scene.state(target.widget));
    let item = item(random, widget, state);
    let is_field = matches!(widget.kind, Kind::Entry | Kind::Password | Kind::Lines | Kind::Rich);
    let (item, verb) = match widget.kind {
        // Its closed menus hide their items, and what names the bar differs between toolkits.
        Kind::Menu => (None, on_menu(random, widget, &format!("Actions > {ABSENT}"))),
        _ if random.percent(if item.is_some() { 20 } else { 8 }) => {
            (item, random.pick(&[Verb::AssertExists, Verb::AssertGone]).clone())
        }
        Kind::Entry | Kind::Lines | Kind::Rich if random.percent(40) => {
            (None, on_text(random, widget, state, scene.has_focus(widget) && scene.dump.selection.is_some()))
        }
        _ if is_field => (None, on_field(random, widget, state, scene.has_focus(widget))),
        Kind::EditableCombo if random.percent(50) => (None, on_field(random, widget, state, false)),
        Kind::Spinner | Kind::Slider => (None, on_number(random, widget, state, scene.has_focus(widget))),
        Kind::CheckBox | Kind::Switch | Kind::Toggle => {
            let is_in_popup = target.ancestors.iter().any(|above| above.kind == Kind::Popup);
            match on_tick(random, widget, scene.access(&target)) {
                // In GTK 4 it is the window that acts on a switch's Space, and a pop-over keeps the key from it.
                Verb::Press(_) if widget.kind == Kind::Switch && is_in_popup => (None, Verb::Focus),
                verb => (None, verb),
            }
        }
        Kind::Button => {
            (None, random.pick(&[Verb::Click, Verb::Invoke, Verb::Press(Keys::Space), Verb::Focus]).clone())
        }
        Kind::ContextMenu => (None, on_menu(random, widget, ABSENT)),
        Kind::Canvas => (None, Verb::Gesture(gesture(random))),
        Kind::MultiList if random.percent(35) => (item, Verb::CtrlClick),
        Kind::MultiList => {
            let mut options: Vec<_> = (0..=random.below(4)).map(|_| option(random, widget, ABSENT)).collect();
            options.dedup();
            (None, Verb::SelectSeveral(options))
        }
        Kind::Combo if random.percent(20) => {
            (None, read(random, state.selected.as_deref().unwrap_or_default()))
        }
        Kind::Combo | Kind::EditableCombo => (None, Verb::Select(option(random, widget, ABSENT))),
        Kind::Radios if random.percent(30) => (item, Verb::Check(true)),
        Kind::Tree if random.percent(50) => {
            let parents: Vec<_> = widget.options.iter().filter_map(|path| path.split_once('/')).collect();
            (Some(random.pick(&parents).0.into()), Verb::Expand(random.percent(65)))
        }
        Kind::Radios | Kind::Tabs | Kind::List | Kind::Tree => match item {
            Some(item) if random.percent(60) => (None, Verb::Select(item)),
            item => (item, Verb::Click),
        },
        Kind::Table => match random.below(5) {
            0 | 1 => (None, Verb::Table),
            2 => (item, Verb::Text),
            _ => (item, Verb::Fill(text(random, false, true))),
        },
        Kind::Expander => (None, Verb::Expand(random.percent(if state.open { 50 } else { 85 }))),
        _ => (None, Verb::Click),
    };
    let background = match verb {
        Verb::Text | Verb::Table | Verb::AssertExists | Verb::AssertGone | Verb::AssertText(_) => false,
        Verb::TextOfLines(..) | Verb::TextOfSelection | Verb::TextWithFormat => false,
        Verb::TypeAtFocus(_) | Verb::ClickThenCheck(_) | Verb::PasteByKeys(_) | Verb::Copy => false,
        // A dump tells only the selection of the widget that has the focus.
        Verb::SelectText { .. } | Verb::SelectLines(..) => scene.has_focus(widget) && random.percent(35),
        // These are always refused there.
        Verb::Focus | Verb::Press(_) | Verb::Paste(_) | Verb::CtrlClick | Verb::Gesture(_) => {
            random.percent(5)
        }
        _ if widget.kind == Kind::ContextMenu => random.percent(5),
        _ => random.percent(35),
    };
    Command { target, item, verb, background }
}

/// Mostly a widget that can be used, and often the field that has the caret.
fn target<'a>(random: &mut Random, scene: &Scene<'a>) -> Placed<'a> {
    let is_free = |placed: &&Placed| scene.access(placed) == Access::Free;
    let focused = scene.widgets.iter().filter(is_free).find(|placed| scene.has_focus(placed.widget));
    if let Some(field) = focused.filter(|_| scene.dump.selection.is_some())
        && random.percent(25)
    {
        return field.clone();
    }
    // One layer at a time: toolkits do not agree on what a second one does to the first.
    let may_open = scene.open_layer().is_none();
    let all = scene.widgets.iter().filter(|placed| may_open || !placed.widget.kind.is_layer());
    let wants_free = random.percent(85);
    let candidates = all.filter(|placed| is_free(placed) == wants_free);
    let lots: Vec<_> = candidates.flat_map(|placed| vec![placed; weight(placed.widget)]).collect();
    (*random.pick(&lots)).clone()
}

/// How often a widget is picked: the more can be done to it, the more often.
fn weight(widget: &Widget) -> usize {
    match widget.kind {
        Kind::Rich
        | Kind::Tree
        | Kind::EditableCombo
        | Kind::MultiList
        | Kind::Canvas
        | Kind::ContextMenu => 8,
        Kind::Lines | Kind::Spinner | Kind::Table | Kind::List | Kind::Combo | Kind::Radios => 5,
        _ if widget.late_ms > 0 => 5,
        Kind::Entry | Kind::Password | Kind::Slider | Kind::Tabs | Kind::Expander => 3,
        _ => 2,
    }
}

fn option(random: &mut Random, widget: &Widget, absent: &str) -> String {
    if random.percent(7) { absent.into() } else { random.pick(&widget.options).clone() }
}

fn item(random: &mut Random, widget: &Widget, state: &State) -> Option<String> {
    match widget.kind {
        Kind::Radios | Kind::Tabs | Kind::List | Kind::MultiList => Some(option(random, widget, ABSENT)),
        Kind::Tree => option(random, widget, ABSENT).rsplit('/').next().map(String::from),
        Kind::Table => {
            // Only a cell that was never filled is sure to have a name of its own.
            let (now, at_first) = (state.rows.iter().flatten(), widget.state.rows.iter().flatten());
            let kept: Vec<_> = now.zip(at_first).filter(|(now, at_first)| now == at_first).collect();
            Some(if kept.is_empty() { ABSENT.into() } else { random.pick(&kept).0.clone() })
        }
        _ => None,
    }
}

fn text(random: &mut Random, may_break: bool, may_be_empty: bool) -> String {
    match random.below(100) {
        0..8 if may_be_empty => "",
        8..30 if may_break => random.pick(TEXTS_WITH_BREAKS),
        _ => random.pick(TEXTS),
    }
    .into()
}

fn on_field(random: &mut Random, widget: &Widget, state: &State, has_focus: bool) -> Verb {
    let has_lines = matches!(widget.kind, Kind::Lines | Kind::Rich);
    let can_delete = widget.kind == Kind::Entry && state.text.ends_with(|c: char| c.is_ascii_alphanumeric());
    match random.below(100) {
        0..3 => Verb::Fill(state.text.clone()),
        // deskhand masks a password's start and end wherever they show, so no other field may share them.
        3..35 if widget.kind == Kind::Password => Verb::Fill(format!("7#{}#7", text(random, false, true))),
        35..65 if widget.kind == Kind::Password => Verb::Type(format!("7#{}#7", text(random, false, false))),
        3..15 if !widget.options.is_empty() => Verb::Fill(random.pick(&widget.options).clone()),
        3..6 if widget.kind == Kind::Entry => Verb::Fill(text(random, true, true)),
        // A fill takes the formatting with it, which later commands are to keep.
        15..35 if widget.kind == Kind::Rich => Verb::Type(text(random, true, false)),
        3..35 => Verb::Fill(text(random, has_lines, true)),
        35..45 if has_focus => Verb::TypeAtFocus(text(random, has_lines, false)),
        35..65 => Verb::Type(text(random, has_lines, false)),
        65..70 => Verb::Focus,
        70..74 if can_delete => Verb::Press(Keys::DeleteLast),
        70..82 => Verb::Press(Keys::Caret(random.pick::<&str>(CARET_KEYS))),
        _ if widget.kind == Kind::Password => Verb::Text,
        _ => read(random, &state.text),
    }
}

/// The verbs of selections and the clipboard.
fn on_text(random: &mut Random, widget: &Widget, state: &State, has_caret: bool) -> Verb {
    let (chars, lines): (Vec<char>, _) = (state.text.chars().collect(), state.text.split('\n').count());
    let from = 1 + random.below(lines + 1);
    let to = from + random.below(3);
    match random.below(100) {
        0..15 => Verb::Paste(text(random, widget.kind != Kind::Entry, false)),
        // `press` says neither what a field makes of the text, nor where the focus puts the caret.
        15..21 if has_caret && takes_any_text(widget) => Verb::PasteByKeys(text(random, false, false)),
        21..28 if !chars.is_empty() => Verb::Copy,
        28..38 => Verb::TextOfLines(from, to),
        38..48 => Verb::SelectLines(from, to),
        48..58 if widget.kind == Kind::Rich => Verb::TextWithFormat,
        48..72 if has_caret => Verb::TextOfSelection,
        _ => {
            let part = chars.iter().skip(random.below(chars.len() + 1)).take(1 + random.below(14));
            let text = Some(part.collect::<String>()).filter(|part| !part.trim().is_empty());
            let caret = *random.pick(&[None, None, None, Some(Side::Before), Some(Side::After)]);
            Verb::SelectText { text: text.unwrap_or(ABSENT.into()), nth: *random.pick(&[1, 1, 1, 2]), caret }
        }
    }
}

fn takes_any_text(field: &Widget) -> bool {
    !(field.read_only || field.digits_only || field.upper_case || field.max_length.is_some())
}

fn on_menu(random: &mut Random, widget: &Widget, absent: &str) -> Verb {
    let path = option(random, widget, absent);
    if random.percent(30) { Verb::ExpectMenu(path, random.percent(70)) } else { Verb::Menu(path) }
}

fn gesture(random: &mut Random) -> Gesture {
    // GTK 4's tabs take a press on the first row of pixels below them.
    let mut place = || (random.below(CANVAS.0), 1 + random.below(CANVAS.1 - 1));
    let (at, to) = (place(), place());
    Gesture {
        at,
        to: random.percent(50).then_some(to),
        is_right: random.percent(25),
        modifiers: random.pick::<&str>(&["", "", "Ctrl", "Shift", "Ctrl+Shift"]),
    }
}

/// `text`, or an assertion of the text or of something close to it.
fn read(random: &mut Random, text: &str) -> Verb {
    match random.below(6) {
        0..3 => Verb::Text,
        3 => Verb::AssertText(text.into()),
        4 if text.contains('\n') => Verb::AssertText(text.replace('\n', " ")),
        4 if text.trim().contains(' ') => Verb::AssertText(text.replace(' ', "  ")),
        _ if text.chars().count() > 1 => Verb::AssertText(text.chars().skip(1).collect()),
        _ => Verb::AssertText(format!("{text}x")),
    }
}

fn on_number(random: &mut Random, widget: &Widget, state: &State, has_focus: bool) -> Verb {
    let (decimals, is_spinner) = (widget.decimals, widget.kind == Kind::Spinner);
    let step = 0.1_f64.powi(decimals as i32);
    let steps = ((widget.maximum - widget.minimum) / step) as usize;
    let fill = |number: f64| Verb::Fill(format!("{number:.decimals$}"));
    match random.below(100) {
        0..5 => fill(state.number),
        5..25 => fill(state.number + step * *random.pick(&[-1.0, 1.0, 2.0])),
        25..30 => fill(widget.maximum + 1.0),
        30..35 => Verb::Fill(format!("{:.*}", decimals + 1, state.number + step * 0.3)),
        35..38 => Verb::Fill("many".into()),
        // A page cannot tell where the caret of a number field is.
        38..52 if is_spinner && !has_focus => Verb::Type(random.pick(&["0", "5", "00"]).to_string()),
        38..52 if !is_spinner => Verb::Press(Keys::Right),
        52..57 => Verb::Focus,
        57..70 if is_spinner => Verb::Text,
        _ => fill(widget.minimum + step * random.below(steps + 1) as f64),
    }
}

fn on_tick(random: &mut Random, widget: &Widget, access: Access) -> Verb {
    let is_slow = widget.late_ms + widget.block_ms > 0;
    match random.below(100) {
        0..30 if is_slow && access == Access::Free => Verb::ClickThenCheck(random.percent(50)),
        0..65 => Verb::Check(random.percent(50)),
        65..85 => Verb::Click,
        85..95 => Verb::Press(Keys::Space),
        _ => Verb::Focus,
    }
}
