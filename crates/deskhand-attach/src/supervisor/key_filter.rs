//! Replaces characters as a person types them into the attached window.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use deskhand_backend::{KeyHook, Stroke};
use deskhand_os::lock;
use deskhand_tree::WindowId;

use crate::Context;
use crate::folder::Folder;

/// Windows silently removes a hook that takes 300 ms.
const FILTER_TIMEOUT: Duration = Duration::from_millis(200);
/// The pause between attempts to hook a window.
const RETRY: Duration = Duration::from_secs(1);

/// Changes what a person types into the attached window.
///
/// It sees printable characters only. Shortcuts, accents with the key that follows them, and the keys that deskhand
/// or any other program sends never reach it.
pub trait KeyFilter: Send + 'static {
    /// The text to type instead, which may be empty, or `None` to leave the key alone. Control characters are left
    /// out of the text, and it is cut at 256 characters.
    ///
    /// The keyboard waits meanwhile. If this takes over 200 ms or panics, the key goes through as it was typed.
    fn replace(&mut self, typed: char) -> Option<String>;
}

impl<F: FnMut(char) -> Option<String> + Send + 'static> KeyFilter for F {
    fn replace(&mut self, typed: char) -> Option<String> {
        self(typed)
    }
}

impl KeyFilter for BTreeMap<char, String> {
    fn replace(&mut self, typed: char) -> Option<String> {
        self.get(&typed).cloned()
    }
}

/// Runs a program's own filter on another thread, so that it cannot hold the keyboard.
#[derive(Clone)]
pub struct TimeLimited(SyncSender<(char, Sender<Option<String>>)>);

impl TimeLimited {
    pub fn new(mut filter: impl KeyFilter) -> Self {
        // Keys do not pile up behind a filter that is stuck.
        let (questions, asked): (_, Receiver<(char, Sender<_>)>) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            asked.iter().for_each(|(typed, answer)| drop(answer.send(filter.replace(typed))))
        });
        Self(questions)
    }
}

impl KeyFilter for TimeLimited {
    fn replace(&mut self, typed: char) -> Option<String> {
        let (answer, answered) = mpsc::channel();
        self.0.try_send((typed, answer)).ok()?;
        answered.recv_timeout(FILTER_TIMEOUT).ok()?
    }
}

/// Keeps a filter on the attached window, and warns whenever keys may bypass it.
pub(crate) struct Filtering<'a> {
    context: &'a Context<'a>,
    folder: &'a Folder,
    filter: Arc<Mutex<dyn KeyFilter>>,
    window: Option<WindowId>,
    state: State,
}

enum State {
    Off,
    On(Box<dyn KeyHook>),
    /// Hooking failed at this time.
    Refused(Instant),
}

impl<'a> Filtering<'a> {
    pub fn new(context: &'a Context<'a>, folder: &'a Folder, filter: impl KeyFilter) -> Self {
        Self { context, folder, filter: Arc::new(Mutex::new(filter)), window: None, state: State::Off }
    }

    pub fn keep_on(&mut self, window: Option<WindowId>) {
        if std::mem::replace(&mut self.window, window) != window {
            self.state = State::Off;
        }
        let Some(window) = window else { return };
        let report = |line: &str| self.context.report(self.folder, line);
        match &self.state {
            State::Off => {}
            State::On(hook) => {
                let Some(cause) = hook.failure() else { return };
                report(&format!("warning: keys may have passed the key filter. {cause}"));
            }
            State::Refused(when) if when.elapsed() < RETRY => return,
            State::Refused(_) => {}
        }
        let (filter, mut accents) = (self.filter.clone(), Accents::default());
        let handler = move |stroke| lock(&filter).replace(accents.plain(stroke)?);
        let hooked = self.context.engine.filter_keys(window, Box::new(handler), &mut self.context.session());
        match (&hooked, &self.state) {
            (Ok(_), State::Off) | (Err(_), State::Refused(_)) => {}
            (Ok(_), _) => report("keys are filtered again"),
            (Err(error), _) => report(&format!("warning: keys are not filtered. {}", error.message)),
        }
        self.state = hooked.map_or_else(|_| State::Refused(Instant::now()), State::On);
    }
}

/// Counts the keys that still belong to a dead key or Compose sequence, so that `é` is not filtered as `e`.
#[derive(Default)]
struct Accents(u8);

impl Accents {
    /// Returns the character, unless the key is part of such a sequence.
    fn plain(&mut self, stroke: Stroke) -> Option<char> {
        let awaited = self.0;
        self.0 = match stroke {
            Stroke::Char(_) => awaited.saturating_sub(1),
            Stroke::Dead => 1,
            Stroke::Compose => 2,
            Stroke::Other => 0,
        };
        match stroke {
            Stroke::Char(typed) if awaited == 0 => Some(typed),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_of_an_accent_or_of_compose_are_left_alone() {
        use Stroke::*;
        let strokes =
            [Char('a'), Dead, Char('e'), Char('b'), Compose, Char('o'), Char('c'), Dead, Other, Char('d')];
        let mut accents = Accents::default();
        assert_eq!(strokes.into_iter().filter_map(|stroke| accents.plain(stroke)).collect::<String>(), "abd");
    }

    #[test]
    fn a_filter_that_hangs_or_panics_lets_keys_through() {
        let (release, stuck) = mpsc::channel::<()>();
        let mut hanging = TimeLimited::new(move |_| stuck.recv().map(|()| "late".to_owned()).ok());
        assert_eq!(['a', 'b', 'c'].map(|typed| hanging.replace(typed)), [None, None, None]);
        drop(release);
        let mut panicking = TimeLimited::new(|_| -> Option<String> { panic!("on purpose") });
        assert_eq!(['a', 'b'].map(|typed| panicking.replace(typed)), [None, None]);
    }
}
