//! Sends each command to its verb. What the user wrote is parsed first, so bad input touches nothing.

use deskhand_model::Result;
use deskhand_model::keys::parse_chords;
use deskhand_model::selector::Locator;

use super::input_check::check_text;
use super::{Attempt, Driver, Halt, Job};
use crate::Command;
use crate::act::{Openness, Tick};

impl Job<'_> {
    pub fn run(&self) -> Result<()> {
        let run =
            || self.dispatch().or_else(|halt| self.fall_back_on_vision(halt)).or_else(Halt::into_result);
        match self.backend.pages() {
            Some(pages) => self.within_origins(pages, run),
            None => self.judge_end(run()),
        }
    }

    fn dispatch(&self) -> Attempt<()> {
        self.request.command.check_text()?;
        self.check_secrets_are_typed()?;
        let optional = |selector: &Option<String>| selector.as_deref().map(Locator::parse).transpose();
        let on = |selector: &str, verb: &dyn Fn(&Driver<'_>, &Locator) -> Attempt<()>| {
            let locator = Locator::parse(selector)?;
            self.drive(&[&locator], &|driver| {
                if !matches!(self.request.command, Command::Find { .. } | Command::Reveal { .. }) {
                    driver.scroll_to_row(&locator)?;
                }
                verb(driver, &locator)
            })
        };
        let maybe_on = |selector: &Option<String>,
                        verb: &dyn Fn(&Driver<'_>, Option<&Locator>) -> Attempt<()>| {
            let locator = optional(selector)?;
            self.drive(&locator.iter().collect::<Vec<_>>(), &|driver| verb(driver, locator.as_ref()))
        };
        match &self.request.command {
            Command::Windows => self.list_windows(),
            Command::Processes => self.list_processes(),
            Command::Launch { program, args } => self.launch(program, args),
            Command::Navigate { url, browser } => self.navigate(url, browser.as_deref()),
            Command::Activate => self.aim(&[])?.activate(),
            Command::Close => self.drive(&[], &|driver| driver.close()),

            Command::Snapshot { selector, view, fresh, max_chars } => {
                maybe_on(selector, &|driver, top| driver.snapshot(top, *view, *fresh, *max_chars))
            }
            Command::Find { selector } => on(selector, &|driver, locator| driver.find_all(locator)),
            Command::Text { selector } => on(selector, &|driver, locator| driver.text(locator)),
            Command::Table { selector, range } => {
                let range = range.as_deref().map(str::parse).transpose()?;
                on(selector, &|driver, locator| driver.table(locator, range))
            }
            Command::Sql { query } => self.drive(&[], &|driver| driver.sql(query)),
            Command::Events { after } => self.drive(&[], &|driver| driver.events(*after)),
            Command::A11yCheck => self.drive(&[], &|driver| driver.a11y_check()),
            Command::Screenshot { selector, path, annotate } => {
                self.screenshot(optional(selector)?.as_ref(), path, *annotate)
            }
            Command::Ocr { area, language } => self.ocr(area, language.as_deref()),
            Command::OcrStatus => self.ocr_status(),
            Command::Locate { description } => self.locate(description),
            Command::Wait(condition) => self.wait(condition),
            Command::Assert(condition) => self.assert(condition),

            Command::Click { selector, button, count } => {
                on(selector, &|driver, locator| driver.click(locator, *button, *count))
            }
            Command::Hover { selector } => on(selector, &|driver, locator| driver.hover(locator)),
            Command::Focus { selector } => on(selector, &|driver, locator| driver.focus(locator)),
            Command::Check { selector } => on(selector, &|driver, locator| driver.tick(locator, Tick::On)),
            Command::Uncheck { selector } => on(selector, &|driver, locator| driver.tick(locator, Tick::Off)),
            Command::Expand { selector } => {
                on(selector, &|driver, locator| driver.unfold(locator, Openness::Open))
            }
            Command::Collapse { selector } => {
                on(selector, &|driver, locator| driver.unfold(locator, Openness::Closed))
            }
            Command::Reveal { selector } => on(selector, &|driver, locator| driver.reveal(locator)),
            Command::Fill { selector, text } => {
                let text = &self.text_to_type(text)?;
                on(selector, &|driver, locator| driver.fill(locator, text))
            }
            Command::Type { selector, text } => {
                let text = &self.text_to_type(text)?;
                maybe_on(selector, &|driver, locator| driver.type_text(locator, text))
            }
            Command::Press { selector, keys } => {
                let chords = parse_chords(keys)?;
                maybe_on(selector, &|driver, locator| driver.press(locator, &chords))
            }
            Command::Select { selector, option } => {
                on(selector, &|driver, locator| driver.select(locator, option))
            }
            Command::Menu { path } => {
                let path = crate::act::menu_path(path)?;
                self.drive(&[], &|driver| driver.menu(&path))
            }
            Command::Scroll { selector, direction, amount } => {
                maybe_on(selector, &|driver, locator| driver.scroll(locator, *direction, *amount))
            }
            Command::Drag { from, to } => {
                let (from, to) = (Locator::parse(from)?, Locator::parse(to)?);
                self.drive(&[&from, &to], &|driver| driver.drag(&from, &to))
            }
        }
    }

    fn text_to_type(&self, text: &str) -> Result<String> {
        let text = if self.is_for_model() {
            self.expand_for_model(text)?
        } else if self.request.expand_secrets {
            let session = &mut *self.session.borrow_mut();
            session.secrets.expand(text, &session.caller)?
        } else {
            text.to_owned()
        };
        check_text(&text).map(|()| self.secret_use.typed.get_or_init(|| text).clone())
    }

    fn drive(&self, locators: &[&Locator], verb: &dyn Fn(&Driver<'_>) -> Attempt<()>) -> Attempt<()> {
        let driver = self.aim(locators)?;
        if self.request.command.only_reads() { verb(&driver) } else { driver.acting(|| verb(&driver)) }
    }
}
