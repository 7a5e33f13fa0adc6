//! The widgets of every gallery, and how a round deals them out to places.

use super::gallery::Toolkit;
use super::random::Random;
use super::widget::{Kind, State, Tick, Widget};

fn widget(kind: Kind, name: &str) -> Widget {
    Widget { id: name.into(), name: name.into(), kind, ..Widget::default() }
}

fn field(kind: Kind, name: &str, text: &str) -> Widget {
    Widget { state: State { text: text.into(), ..State::default() }, ..widget(kind, name) }
}

fn number(kind: Kind, name: &str, number: f64, (minimum, maximum): (f64, f64), decimals: usize) -> Widget {
    Widget { state: State { number, ..State::default() }, minimum, maximum, decimals, ..widget(kind, name) }
}

fn ticked(kind: Kind, name: &str, tick: Tick) -> Widget {
    Widget { state: State { tick, ..State::default() }, ..widget(kind, name) }
}

/// The first option is selected.
fn choice(kind: Kind, name: &str, options: &[impl ToString]) -> Widget {
    let options: Vec<String> = options.iter().map(ToString::to_string).collect();
    let selected = options.first().cloned();
    let text = selected.clone().filter(|_| kind == Kind::EditableCombo).unwrap_or_default();
    Widget { state: State { selected, text, ..State::default() }, options, ..widget(kind, name) }
}

fn menu(kind: Kind, name: &str, paths: [String; 5]) -> Widget {
    Widget { options: paths.to_vec(), ..widget(kind, name) }
}

fn rich(name: &str, bold: &str, plain: &str) -> Widget {
    let mut rich = field(Kind::Rich, name, &format!("{bold}{plain}"));
    rich.state.bold = "b".repeat(bold.chars().count()) + &".".repeat(plain.chars().count());
    rich
}

fn table(name: &str, length: usize) -> Widget {
    let row = |row| ["part", "bin", "code"].map(|column| format!("{column} {row}")).to_vec();
    Widget {
        state: State { rows: (1..=length).map(row).collect(), ..State::default() },
        options: ["Part", "Bin", "Code"].map(String::from).to_vec(),
        ..widget(Kind::Table, name)
    }
}

fn catalog() -> Vec<Widget> {
    use Kind::*;
    let jobs: Vec<_> = (1..=250).map(|job| format!("Job {job}")).collect();
    let log: Vec<_> = (1..=30).map(|line| format!("Line {line} of the log")).collect();
    let places = ["Europe", "Europe/Oslo", "Europe/Rome", "Asia", "Asia/Seoul", "Asia/Osaka", "Antarctica"];
    vec![
        field(Entry, "Customer", "Ada Lovelace"),
        field(Entry, "Remark", ""),
        field(Entry, "Account", "100"),
        Widget { max_length: Some(6), ..field(Entry, "Postcode", "N1") },
        Widget { digits_only: true, ..field(Entry, "Phone", "020") },
        Widget { upper_case: true, ..field(Entry, "Callsign", "GB") },
        Widget { read_only: true, ..field(Entry, "Serial", "SN 4471") },
        Widget { block_ms: 25, ..field(Entry, "Lookup", "slow") },
        field(Password, "Passphrase", "hunter2"),
        field(Lines, "Notes", "First line\nSecond line"),
        field(Lines, "Log", &log.join("\n")),
        Widget { read_only: true, ..field(Lines, "Licence", "Use it\nas you like") },
        rich("Letter", "Dear Ada,", " thank you.\nYours, Charles"),
        rich("Minutes", "Повестка", ": 会议 at noon"),
        number(Spinner, "Quantity", 3.0, (-50.0, 5000.0), 0),
        number(Spinner, "Amount", 25000.0, (0.0, 99_999_999.0), 2),
        Widget { block_ms: 60, ..number(Spinner, "Weight", 1.5, (0.0, 100.0), 1) },
        number(Slider, "Volume", 40.0, (0.0, 100.0), 0),
        ticked(CheckBox, "Gift wrap", Tick::Off),
        ticked(CheckBox, "Insured", Tick::On),
        Widget { three_states: true, ..ticked(CheckBox, "All files", Tick::Mixed) },
        Widget { block_ms: 400, ..ticked(CheckBox, "Reindex", Tick::Off) },
        Widget { late_ms: 500, ..ticked(CheckBox, "Synced", Tick::Off) },
        ticked(Switch, "Wireless", Tick::Off),
        ticked(Toggle, "Italic", Tick::Off),
        Widget { late_ms: 200, ..ticked(Toggle, "Bold", Tick::On) },
        widget(Button, "Post"),
        widget(Button, "Post all"),
        Widget { block_ms: 400, ..widget(Button, "Recalculate") },
        choice(Radios, "Shipping", &["Courier", "Mail", "Pickup"]),
        choice(Combo, "Country", &["Norway", "Niger", "Nigeria", "Россия", "한국"]),
        Widget { block_ms: 300, ..choice(Combo, "Paper", &["A4", "A4 wide", "Legal"]) },
        choice(EditableCombo, "Typeface", &["Serif", "Sans", "Sans Mono"]),
        choice(List, "Fruit", &["Apple", "Pear", "Pearl onion", "Ελιά"]),
        choice(List, "Jobs", &jobs),
        choice(
            MultiList,
            "Toppings",
            &["Basil", "Cheese", "Chilli", "Egg", "Ham", "Olives", "Onion", "Tuna"],
        ),
        widget(Canvas, "Sketch"),
        menu(
            ContextMenu,
            "Parcel",
            ["Track", "Track all", "Locked", "Send > By air", "Send > By sea"].map(String::from),
        ),
        choice(Tree, "Places", &places),
        table("Stock", 3),
        table("Archive", 20),
    ]
}

/// A window's columns. Any widget may come to lie in any place, so rounds differ.
pub fn deal(random: &mut Random, toolkit: &Toolkit) -> Vec<Widget> {
    let lacks = toolkit.lacks;
    let mut deck = catalog();
    deck.retain(|widget| !lacks.contains(&widget.kind) && (toolkit.has_three_states || !widget.three_states));
    random.shuffle(&mut deck);
    let can_be_twin = |widget: &Widget| widget.options.is_empty();
    let twin = deck.remove(deck.iter().position(can_be_twin).expect("the catalog has plain widgets"));
    let twins = vec![Widget { id: format!("{} (twin)", twin.id), ..twin.clone() }, twin];

    let mut take = |count: usize| deck.split_off(deck.len() - count);
    let holding = |children, container| Widget { children, ..container };
    let group = |children| holding(children, Widget::default());
    let layer = |kind, name: &str, mut children: Vec<Widget>| {
        children.push(widget(Kind::Close, &format!("Close {name}")));
        holding(children, widget(kind, &format!("Open {name}")))
    };
    let items = ["Count", "Count all", "Locked", "More > Deep", "More > Deeper"];
    let first = vec![
        menu(Kind::Menu, "Actions", items.map(|item| format!("Actions > {item}"))),
        layer(Kind::Popup, "pop-up", take(2)),
        layer(Kind::Dialog, "dialog", take(2)),
        group(take(3)),
    ];
    let second = vec![group(take(3)), group(twins)];
    let third = vec![
        holding(take(3), widget(Kind::Scroller, "")),
        Widget { disabled: true, ..group(take(2)) },
        Widget { hidden: true, ..group(take(1)) },
    ];
    let mut fourth = vec![
        holding(take(2), choice(Kind::Tabs, "Pages", &["Front", "Middle", "Back"])),
        holding(take(2), widget(Kind::Expander, "Details")),
    ];
    fourth.retain(|container| !lacks.contains(&container.kind));
    [first, second, third, fourth].map(group).to_vec()
}
