//! Races that a real desktop cannot reproduce on demand: trees that lag behind the input.

use std::time::{Duration, Instant};

use deskhand_backend::keys::{Key, parse_chords};
use deskhand_backend::{Button, Direction, Gesture, UserInput, Window};
use deskhand_base::{Point, Rect};
use deskhand_engine::Observation;
use deskhand_tree::{NodeId, WindowId, literal};

use super::builder::StepBuilder;
use super::history::History;

struct Scene {
    now: Instant,
    history: History,
    inputs: Vec<UserInput>,
}

fn window() -> Window {
    let bounds = Rect::new(0, 0, 500, 500);
    Window { id: WindowId(7), title: "Main".into(), bounds, client: bounds, ..Window::default() }
}

impl Scene {
    fn showing(lines: &str) -> Self {
        Self { now: Instant::now(), history: History::default(), inputs: Vec::new() }.shows(lines)
    }

    fn shows(mut self, lines: &str) -> Self {
        let mut tree = literal::tree(&format!("Window|Main|at=0,0,500,500\n {}", lines.replace('\n', "\n ")));
        tree.get_mut(NodeId(1)).unwrap().element.window = Some(window().id);
        let (process, refs) = Default::default();
        let (main, windows) = (window(), vec![window()]);
        self.now += Duration::from_millis(10);
        self.history.add(
            Observation { process, main, windows, tree, refs, is_building: false, fingerprint: 0 },
            self.now,
        );
        self
    }

    fn does(mut self, gestures: impl IntoIterator<Item = Gesture>) -> Self {
        for gesture in gestures {
            self.now += Duration::from_millis(10);
            self.inputs.push(UserInput { gesture, window: Some(window()), when: self.now });
        }
        self
    }

    fn types(self, text: &str) -> Self {
        self.does(text.chars().map(Gesture::Char))
    }

    fn presses(self, keys: &str) -> Self {
        self.does(parse_chords(keys).unwrap().into_iter().map(Gesture::Chord))
    }

    fn drags(self, from: i32, to: i32) -> Self {
        let button = Button::Left;
        self.does([
            Gesture::Press { at: Point::new(5, from), button, modifiers: Vec::new() },
            Gesture::Release { at: Point::new(5, to), button },
        ])
    }

    fn clicks(self, y: i32) -> Self {
        self.drags(y, y)
    }

    fn steps(&self) -> Vec<String> {
        let mut builder = StepBuilder::new(Key::Ctrl);
        self.inputs.iter().for_each(|input| builder.take(input, &self.history));
        builder.finish(&self.history);
        let words = |step: serde_json::Value| {
            let word =
                |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            step.as_object().unwrap().values().map(word).collect::<Vec<_>>().join("|")
        };
        builder.steps.to_json().into_iter().map(words).collect()
    }
}

#[test]
fn a_password_is_not_written_when_the_tree_never_shows_its_focus() {
    let form = |user: &str| format!("Edit|User|editable|focused|value={user}\nEdit|Code|editable|password");
    let scene = Scene::showing(&form("")).types("ann").presses("Tab").types("ann").presses("Enter");
    let steps = scene.shows(&form("ann")).shows("Text|Welcome").steps();
    assert_eq!(steps, ["type|Edit#User|ann", "send_keys|Tab", "type|{{secret:PASSWORD}}", "send_keys|Enter"]);
}

#[test]
fn a_password_stays_one_when_it_is_shown_edited_or_pasted() {
    let shown = |value: &str| format!("Edit|Path|editable|focused|value={value}");
    let scene = Scene::showing(&format!("{}|password", shown(""))).shows(&shown("")).types("hunter2");
    let scene = scene.shows(&shown("hunter2")).presses("Left").types("x").presses("Ctrl+A, Ctrl+V");
    assert_eq!(scene.steps(), ["fill|Edit#Path|{{secret:PASSWORD_PATH}}"]);
}

#[test]
fn text_is_a_secret_while_the_application_cannot_be_read() {
    let mut scene = Scene::showing("Button|Sign in|focused").types("hunter2");
    assert_eq!(
        Scene::showing("TitleBar\n Button|Close").types("hunter2").steps(),
        ["type|{{secret:PASSWORD}}"]
    );
    assert_eq!(scene.steps(), ["type|hunter2"]);
    scene.history.last_unreadable = Some(scene.now);
    assert_eq!(scene.steps(), ["type|{{secret:PASSWORD}}"]);
}

#[test]
fn typed_braces_are_no_variable_and_an_accent_joins_its_letter() {
    let scene = Scene::showing("Edit|Note|editable|value=")
        .does([Gesture::Accent('´')])
        .types("e{{a}}x")
        .presses("Backspace");
    assert_eq!(
        scene.shows("Edit|Note|editable|value=é{{a}}").steps(),
        ["type|Edit#Note|é{", "type|Edit#Note|{a}}"]
    );
}

#[test]
fn a_click_is_read_against_the_tree_from_before_it() {
    let list = "ListItem|One|at=0,0,90,20\n Text|One|at=2,2,40,16\nListItem|Two|at=0,20,90,20\nButton|Start|at=0,40,90,20";
    let wheel = Gesture::Wheel { at: Point::new(5, 5), direction: Direction::Down, modifiers: Vec::new() };
    let scene = Scene::showing(list).does([wheel]).clicks(5).clicks(5).drags(5, 25).clicks(45).clicks(400);
    let steps = scene.shows(&list.replace("Start", "Stop")).steps();
    assert_eq!(steps, ["click|ListItem#One|2", "drag|ListItem#One|ListItem#Two", "click|Button#Start"]);
}

#[test]
fn a_field_that_rewords_its_text_is_filled_with_what_it_shows() {
    let form =
        |phone: &str| format!("Edit|Phone|editable|focused|value={phone}\nEdit|Code|editable|password");
    let scene = Scene::showing(&form("")).types("5551234").presses("Tab").shows(&form("(555) 1234"));
    assert_eq!(scene.steps(), ["fill|Edit#Phone|(555) 1234", "send_keys|Tab"]);
}

#[test]
fn a_text_that_shows_only_in_part_is_not_cut_short() {
    let form = |name: &str| format!("Edit|Name|editable|focused|value={name}");
    let scene = Scene::showing(&form("old")).types("note.txt").shows(&form("note.tx")).presses("Enter");
    assert_eq!(scene.shows("Text|Saved").steps(), ["type|note.txt", "send_keys|Enter"]);
}

#[test]
fn clicks_that_make_no_step_leave_the_last_one_alone() {
    let scene = Scene::showing(
        "CheckBox|Agree|at=0,0,90,20\nScrollBar||at=0,50,9,90\nButton|{{secret:HOME}}|at=0,200,90,20",
    );
    assert_eq!(scene.clicks(5).clicks(60).clicks(60).clicks(205).steps(), ["check|CheckBox#Agree"]);
}

#[test]
fn a_click_is_not_given_to_what_a_page_has_scrolled_away() {
    let page = |first: i32| {
        let second = first + 100;
        format!(
            "Document|Shop|at=0,0,500,500\n Button|Delete|at=0,{first},80,30\n Button|Buy|at=0,{second},80,30"
        )
    };
    let wheel =
        || [Gesture::Wheel { at: Point::new(5, 210), direction: Direction::Down, modifiers: Vec::new() }];
    let late = Scene::showing(&page(200)).does(wheel()).clicks(210).shows(&page(100));
    assert_eq!(late.steps(), ["scroll|down|1"]);
    let in_time = Scene::showing(&page(200)).does(wheel()).shows(&page(100)).clicks(210).shows(&page(100));
    assert_eq!(in_time.steps(), ["click|Button#Buy"]);
}
