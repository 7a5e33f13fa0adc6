use deskhand_engine::{Command, Condition, Outcome, TextExtent};
use deskhand_model::ErrorType;
use deskhand_model::backend::Button;

use super::{Action, Application, Element, Error, Result};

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
        let found = self.read_whole(Command::Find { selector: self.selector.clone() })?;
        Ok(found.elements.into_iter().flatten().map(Element::of).collect())
    }

    /// All of its value, else its name, else the text that it holds. It fails if only a part can be read.
    pub fn text(&self) -> Result<String> {
        Ok(self.read_whole(Command::Text { selector: self.selector.clone() })?.text.unwrap_or_default())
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
        self.until(|selector| Condition::Text { selector, expected: text.into(), extent: TextExtent::Part })
    }

    /// Clicks it.
    pub fn click(&self) -> Result<Action> {
        self.act(|selector| Command::Click { selector, button: Button::Left, count: 1 })
    }

    /// Clicks it twice.
    pub fn double_click(&self) -> Result<Action> {
        self.act(|selector| Command::Click { selector, button: Button::Left, count: 2 })
    }

    /// Clicks it with the secondary button.
    pub fn right_click(&self) -> Result<Action> {
        self.act(|selector| Command::Click { selector, button: Button::Right, count: 1 })
    }

    /// Moves the pointer onto it.
    pub fn hover(&self) -> Result<Action> {
        self.act(|selector| Command::Hover { selector })
    }

    /// Drags it onto the element of another selector.
    pub fn drag_to(&self, selector: &str) -> Result<Action> {
        self.act(|from| Command::Drag { from, to: selector.into() })
    }

    /// Replaces the value of a field, a slider or a spinner.
    pub fn fill(&self, text: &str) -> Result<Action> {
        self.act(|selector| Command::Fill { selector, text: text.into() })
    }

    /// Focuses it, and types at its caret.
    pub fn type_text(&self, text: &str) -> Result<Action> {
        self.act(|selector| Command::Type { selector: Some(selector), text: text.into() })
    }

    /// Focuses it, and presses chords such as `Ctrl+A, Delete`.
    pub fn press(&self, keys: &str) -> Result<Action> {
        self.act(|selector| Command::Press { selector: Some(selector), keys: keys.into() })
    }

    /// Chooses an option of a drop-down, a list, a set of tabs or a radio group.
    pub fn select(&self, option: &str) -> Result<Action> {
        self.act(|selector| Command::Select { selector, option: option.into() })
    }

    /// Ticks it, unless it is ticked.
    pub fn check(&self) -> Result<Action> {
        self.act(|selector| Command::Check { selector })
    }

    /// Clears it, unless it is clear.
    pub fn uncheck(&self) -> Result<Action> {
        self.act(|selector| Command::Uncheck { selector })
    }

    /// Opens a tree item, a section or a drop-down list.
    pub fn expand(&self) -> Result<Action> {
        self.act(|selector| Command::Expand { selector })
    }

    /// Closes a tree item, a section or a drop-down list.
    pub fn collapse(&self) -> Result<Action> {
        self.act(|selector| Command::Collapse { selector })
    }

    /// Scrolls until it is on screen, in virtual lists too.
    pub fn reveal(&self) -> Result<Action> {
        self.act(|selector| Command::Reveal { selector })
    }

    /// These results have no room for a warning.
    fn read_whole(&self, command: Command) -> Result<Outcome> {
        let outcome = self.application.run(command)?;
        if !outcome.partial {
            return Ok(outcome);
        }
        let error = ErrorType::PatternNotSupported.because(outcome.warnings.join(" "));
        Err(Error::new(error.with_hint("Name a smaller part, or wait for the text that you expect.")))
    }

    fn act(&self, command: impl FnOnce(String) -> Command) -> Result<Action> {
        self.application.act(command(self.selector.clone()))
    }

    fn until(&self, condition: impl FnOnce(String) -> Condition) -> Result<()> {
        self.application.run(Command::Wait(condition(self.selector.clone()))).map(drop)
    }
}
