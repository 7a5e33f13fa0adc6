use deskhand_backend::{Button, Direction};
use deskhand_protocol::{Condition, TextExtent, TextTest, Verb, results, verbs};

use super::{Action, Application, Element, Result};

/// A selector in an application. An action waits until exactly one element matches and a person could use it.
#[derive(Clone, Debug)]
pub struct Locator {
    application: Application,
    selector: String,
}

impl Locator {
    pub(super) fn new(application: Application, selector: String) -> Self {
        Self { application, selector }
    }

    /// Every match, as soon as there is one. It fails if a virtual list may hold more out of view.
    pub fn elements(&self) -> Result<Vec<Element>> {
        let found = self.application.run(verbs::Find { selector: self.selector.clone() })?.whole()?;
        Ok(found.elements.into_iter().map(Element::of).collect())
    }

    /// All of its value, else its name, else the text that it holds. It fails if only a part can be read.
    pub fn text(&self) -> Result<String> {
        Ok(self
            .application
            .run(verbs::Text { selector: self.selector.clone(), ..Default::default() })?
            .whole()?
            .text)
    }

    /// Waits until it is there.
    pub fn wait(&self) -> Result<()> {
        self.until(|selector| Condition::Exists { selector })
    }

    /// Waits until nothing matches.
    pub fn wait_until_gone(&self) -> Result<()> {
        self.until(|selector| Condition::Gone { selector })
    }

    /// Waits until its text contains this, in any letter case.
    pub fn wait_for_text(&self, text: &str) -> Result<()> {
        self.until(|selector| Condition::Text { selector, test: TextTest::new(text, TextExtent::Part) })
    }

    /// Clicks it.
    pub fn click(&self) -> Result<Action> {
        self.act(|selector| verbs::Click { selector, ..Default::default() })
    }

    /// Clicks it twice.
    pub fn double_click(&self) -> Result<Action> {
        self.act(|selector| verbs::Click { selector, click_count: 2, ..Default::default() })
    }

    /// Clicks it with the secondary button.
    pub fn right_click(&self) -> Result<Action> {
        self.act(|selector| verbs::Click { selector, button: Button::Right, ..Default::default() })
    }

    /// Moves the pointer onto it.
    pub fn hover(&self) -> Result<Action> {
        self.act(|selector| verbs::Hover { selector, at: None })
    }

    /// Drags it onto the element of another selector.
    pub fn drag_to(&self, selector: &str) -> Result<Action> {
        self.act(|from| verbs::Drag { from, to: selector.into(), ..Default::default() })
    }

    /// Replaces the value of a field, a slider or a spinner.
    pub fn fill(&self, text: &str) -> Result<Action> {
        self.act(|selector| verbs::Fill { selector, text: text.into() })
    }

    /// Focuses it, and types at its caret.
    pub fn type_text(&self, text: &str) -> Result<Action> {
        self.act(|selector| verbs::Type { selector: Some(selector), text: text.into() })
    }

    /// Focuses it, and presses chords such as `Ctrl+A, Delete`.
    pub fn press(&self, keys: &str) -> Result<Action> {
        self.act(|selector| verbs::Press {
            selector: Some(selector),
            keys: keys.into(),
            ..Default::default()
        })
    }

    /// Chooses an option of a drop-down, a list, a set of tabs or a radio group.
    pub fn select(&self, option: &str) -> Result<Action> {
        self.select_all(&[option])
    }

    /// Selects exactly these options of a list or a tree, or these ranges of a sheet.
    pub fn select_all(&self, options: &[&str]) -> Result<Action> {
        self.act(|selector| verbs::Select {
            selector,
            options: options.iter().map(|&option| option.into()).collect(),
        })
    }

    /// Selects the one place where it holds this text.
    pub fn select_text(&self, text: &str) -> Result<Action> {
        self.act(|selector| verbs::SelectText { selector, text: Some(text.into()), ..Default::default() })
    }

    /// The part of its text that is selected.
    pub fn selected_text(&self) -> Result<String> {
        let verb = verbs::Text { selector: self.selector.clone(), selection: true, ..Default::default() };
        Ok(self.application.run(verb)?.whole()?.text)
    }

    /// Focuses it, and pastes at its caret. The clipboard's content is put back.
    pub fn paste(&self, text: &str) -> Result<Action> {
        self.act(|selector| verbs::Paste { selector: Some(selector), text: text.into() })
    }

    /// Chooses an item of its context menu, by a path such as `Sort > By name`.
    pub fn menu(&self, path: &str) -> Result<Action> {
        self.act(|selector| verbs::Menu { path: path.into(), on: Some(selector), ..Default::default() })
    }

    /// Does one of its accessibility actions.
    pub fn invoke(&self, action: &str) -> Result<Action> {
        self.act(|selector| verbs::Invoke { selector, name: Some(action.into()) })
    }

    /// Ticks it, unless it is ticked.
    pub fn check(&self) -> Result<Action> {
        self.act(|selector| verbs::Check { selector })
    }

    /// Clears it, unless it is clear.
    pub fn uncheck(&self) -> Result<Action> {
        self.act(|selector| verbs::Uncheck { selector })
    }

    /// Opens a tree item, a section or a drop-down list.
    pub fn expand(&self) -> Result<Action> {
        self.act(|selector| verbs::Expand { selector })
    }

    /// Closes a tree item, a section or a drop-down list.
    pub fn collapse(&self) -> Result<Action> {
        self.act(|selector| verbs::Collapse { selector })
    }

    /// Scrolls until it is on screen, in virtual lists too.
    pub fn reveal(&self) -> Result<Action> {
        self.act(|selector| verbs::Reveal { selector })
    }

    /// Gives it the keyboard focus.
    pub fn focus(&self) -> Result<Action> {
        self.act(|selector| verbs::Focus { selector })
    }

    /// Turns the wheel over it.
    pub fn scroll(&self, direction: Direction, notches: u32) -> Result<Action> {
        self.act(|selector| verbs::Scroll {
            selector: Some(selector),
            direction,
            amount: notches,
            ..Default::default()
        })
    }

    /// The cells of a table, a grid or a list. It fails if only a part can be read.
    pub fn table(&self) -> Result<results::Rows> {
        self.application.run(verbs::Table { selector: self.selector.clone(), range: None })?.whole()
    }

    /// The text in its pixels.
    pub fn ocr(&self) -> Result<String> {
        let verb = verbs::Ocr { selector: Some(self.selector.clone()), ..Default::default() };
        Ok(self.application.run(verb)?.result.text)
    }

    fn act<V: Verb>(&self, verb: impl FnOnce(String) -> V) -> Result<Action> {
        self.application.act(verb(self.selector.clone()))
    }

    fn until(&self, condition: impl FnOnce(String) -> Condition) -> Result<()> {
        self.act(|selector| verbs::Wait::from(condition(selector))).map(drop)
    }
}
