//! `fill` on a page's read-only date field, which takes its date only from the calendar that a click opens.

use std::time::Duration;

use deskhand_backend::Operation;
use deskhand_base::text::fold;
use deskhand_base::{ErrorType, Role};
use deskhand_tree::{Element, NodeId, Presence, States};
use rustc_hash::FxHashSet;

use super::field::wrong_text;
use super::pointer::press_element;
use super::scripted_list::shown_elements;
use super::toggle::press_escape;
use crate::pipeline::{
    Attempt, Driver, Resolved, Verdict, fail, finder_of_id, is_already, read_back, report_element, settle,
};

const OPENING_TIME: Duration = Duration::from_secs(1);
const FEWEST_DAYS: usize = 28;
const MONTHS: &str = "january february march april may june july august september october november december";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    year: u16,
    month: u8,
    day: u8,
}

impl Date {
    /// Reads `2030-12-31`.
    pub fn from_iso(text: &str) -> Option<Self> {
        let [year, month, day] = text.trim().split('-').collect::<Vec<_>>()[..] else { return None };
        let date = Self { year: year.parse().ok()?, month: month.parse().ok()?, day: day.parse().ok()? };
        (year.len() == 4 && (1..=12).contains(&date.month) && (1..=31).contains(&date.day)).then_some(date)
    }

    /// Also reads English, such as "Choose Tuesday, December 31st, 2030".
    fn from_caption(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let words = || text.split(|c: char| !c.is_alphanumeric());
        let number = |digits: &[usize]| {
            let mut numbers = words().map(|word| word.trim_end_matches(char::is_alphabetic));
            numbers.find(|number| digits.contains(&number.len()))
        };
        let is_named = |month: &str| words().any(|word| word.len() >= 3 && month.starts_with(word));
        Self::from_iso(&text).or_else(|| {
            let month = MONTHS.split(' ').position(is_named)? + 1;
            Self::from_iso(&format!("{}-{month}-{}", number(&[4])?, number(&[1, 2])?))
        })
    }
}

struct Calendar<'a> {
    driver: &'a Driver<'a>,
    field: &'a Resolved,
    /// What was shown before the command, and so is no part of the calendar.
    earlier: FxHashSet<NodeId>,
}

pub fn takes_picked_date(element: &Element) -> bool {
    matches!(element.role, Role::Edit | Role::ComboBox) && element.is(States::READONLY)
}

/// Returns `false` if the field opens no calendar whose days say their dates.
pub fn pick_date<'a>(driver: &'a Driver<'a>, field: &'a Resolved, text: &str, date: Date) -> Attempt<bool> {
    let shows_it = |now: &Element| Date::from_caption(now.text()) == Some(date);
    if is_already(driver, field, |now| Ok(shows_it(now)))? {
        return Ok(true);
    }
    let earlier = shown_elements(driver.on_screen()?.tree());
    let calendar = Calendar { driver, field, earlier };
    calendar.click(field.id)?;
    let closed = ErrorType::NotApplied.because("No calendar has opened.");
    if !driver.holds_within(OPENING_TIME, closed, |_| calendar.is_open())? {
        return Ok(false);
    }
    let picked = calendar.turn_to(date).and_then(|day| calendar.click(day));
    let stays_open = calendar.is_open()?;
    if stays_open {
        press_escape(driver)?;
    }
    picked?;
    report_element(driver, &*driver.on_screen()?, field.id)?;
    read_back(driver, field, |now| {
        // Nothing says whether 03/04/2030 is in March or in April.
        let is_unclear = !now.text().is_empty() && Date::from_caption(now.text()).is_none();
        Ok(match shows_it(now) {
            true => Verdict::Exact,
            false if is_unclear && (now.value != field.element.value || !stays_open) => {
                Verdict::Plausible(None)
            }
            false => Verdict::Wrong(
                wrong_text(field, text, now.text()).with_hint("Its calendar may not allow that day."),
            ),
        })
    })?;
    Ok(true)
}

impl Calendar<'_> {
    /// Turns the months until the day is shown, and returns it.
    fn turn_to(&self, date: Date) -> Attempt<NodeId> {
        let mut last = None;
        loop {
            let days = self.days()?;
            if let Some((day, _)) = days.iter().find(|(_, shown)| *shown == date) {
                return Ok(*day);
            }
            let middle = days.get(days.len() / 2).map(|(_, middle)| *middle);
            let is_later = middle.is_some_and(|middle| middle < date);
            // The months have stopped, or have passed a day that does not exist.
            let is_stuck = last.is_some_and(|(before, was_later)| before == middle || was_later != is_later);
            let Some(arrow) = self.arrow(if is_later { "next" } else { "prev" })?.filter(|_| !is_stuck)
            else {
                let message = format!("The calendar of {} does not offer that day.", self.field.described);
                return fail(
                    ErrorType::NotApplied,
                    message,
                    "Click the field, and take a snapshot to see its days.",
                );
            };
            last = Some((middle, is_later));
            self.click(arrow)?;
        }
    }

    fn is_open(&self) -> Attempt<bool> {
        Ok(self.days()?.len() >= FEWEST_DAYS)
    }

    fn days(&self) -> Attempt<Vec<(NodeId, Date)>> {
        self.parts(|it| Date::from_caption(&it.name).or_else(|| Date::from_caption(&it.label)))
    }

    fn arrow(&self, direction: &str) -> Attempt<Option<NodeId>> {
        let arrows = self.parts(|it| {
            let words = fold(&format!("{} {}", it.name, it.label));
            let is_button = matches!(it.role, Role::Button | Role::Hyperlink | Role::Custom);
            (is_button && !it.is(States::DISABLED) && words.contains(direction) && !words.contains("year"))
                .then_some(())
        })?;
        Ok(arrows.first().map(|(id, ())| *id))
    }

    fn parts<T>(&self, read: impl Fn(&Element) -> Option<T>) -> Attempt<Vec<(NodeId, T)>> {
        let live = self.driver.on_screen()?;
        let new = live
            .tree()
            .iter()
            .filter(|(id, node)| node.presence != Presence::Hidden && !self.earlier.contains(id));
        Ok(new.filter_map(|(id, node)| Some((id, read(&node.element)?))).collect())
    }

    fn click(&self, id: NodeId) -> Attempt<()> {
        press_element(self.driver, &finder_of_id(id), &Operation::Invoke)?;
        settle(self.driver);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Date;

    #[test]
    fn a_caption_gives_its_date_only_where_that_is_certain() {
        for caption in ["2030-03-04", "March 4, 2030", "Choose Monday, March 4th, 2030", "4 Mar 2030"] {
            assert_eq!(Date::from_caption(caption), Some(Date { year: 2030, month: 3, day: 4 }), "{caption}");
        }
        for caption in ["03/04/2030", "March 2030", "4", "2030-13-04", "Market 4 2030"] {
            assert_eq!(Date::from_caption(caption), None, "{caption}");
        }
    }
}
