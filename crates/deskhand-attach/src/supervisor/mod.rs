//! The main loop, which decides what is attached. It never waits for an application.

mod candidates;
pub mod key_filter;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Result};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_protocol::WindowInfo;
use deskhand_tree::WindowId;

use self::key_filter::Filtering;
use crate::Context;
use crate::folder::{Folder, requests};
use crate::frame::{Frame, FrameEvent, Status};
use crate::profile::Profile;

const TICK: Duration = Duration::from_millis(50);
/// Clients assume that deskhand has ended when `is_active` is 10 s old.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Clients wait 3 s for `snap_result`.
const ANSWER_TIME: Duration = Duration::from_millis(2_500);

struct Attachment<'s> {
    profile: Arc<Profile<'s>>,
    threads: [ScopedJoinHandle<'s, ()>; 2],
    /// The arrival time of an unanswered `snap_request`.
    asked: Option<Instant>,
}

struct Supervisor<'s, 'e> {
    context: &'s Context<'s>,
    folder: &'s Folder,
    scope: &'s Scope<'s, 'e>,
    filtering: Option<Filtering<'s>>,
    frame: Option<Frame<'s>>,
    attachment: Option<Attachment<'s>>,
    /// What `is_active` says, and when it was written.
    active: Option<(String, Instant)>,
}

/// Runs until it is cancelled or the frame is closed.
pub fn run(context: &Context<'_>) -> Result<()> {
    let folder = &Folder::claim(context.caller.resolve(&context.settings.folder), context.make_private)?;
    folder.log(concat!("deskhand ", env!("CARGO_PKG_VERSION"), " started"));
    requests::drop_old_request(folder);
    folder.write("is_active", "none\n");
    let (sender, events) = mpsc::channel();
    let ran = candidates::first(context).and_then(|first| {
        thread::scope(|scope| {
            let replacements = Config::load(&Home::of(&context.caller))?.key_filter;
            let filtering = match &context.settings.key_filter {
                _ if context.settings.dry_run => None,
                Some(own) => Some(Filtering::new(context, folder, own.clone())),
                None if replacements.is_empty() => None,
                None => Some(Filtering::new(context, folder, replacements)),
            };
            let frame = match context.settings.show_frame.then(|| Frame::open(context, scope, sender.clone()))
            {
                Some(Err(error)) if error.is(ErrorType::PatternNotSupported) => {
                    context.report(folder, &format!("warning: {error} Attach with --app or snap_request."));
                    None
                }
                opened => opened.transpose()?,
            };
            let (attachment, active) = (None, None);
            Supervisor { context, folder, scope, filtering, frame, attachment, active }.run(first, &events)
        })
    });
    folder.write("is_active", "none\n");
    folder.log(&ran.as_ref().map_or_else(|error| format!("ended: {error}"), |()| "ended".to_owned()));
    ran
}

impl Supervisor<'_, '_> {
    fn run(&mut self, first: Option<WindowInfo>, events: &Receiver<FrameEvent>) -> Result<()> {
        match first {
            Some(first) => self.attach(&first),
            None => (self.context.say)(match self.context.settings.show_frame {
                true => {
                    "Nothing is attached yet: drop the frame on a window, or start again with --app NAME."
                }
                false => {
                    "Nothing is attached yet: start again with --app NAME, or write a name from windows.json into \
                          the file snap_request."
                }
            }),
        }
        let mut frame_hidden = false;
        while self.context.cancel.check().is_ok() {
            frame_hidden = requests::frame_is_hidden(self.folder).unwrap_or(frame_hidden);
            if let Some(wanted) = requests::take_snap_request(self.folder) {
                self.snap_on_request(&wanted);
            }
            self.detach_if_ended();
            let window = self.attachment.as_ref().map(|attachment| attachment.profile.window.id);
            // The filter goes first, so that it is active by the time the frame shows the window as attached.
            self.filtering.iter_mut().for_each(|filtering| filtering.keep_on(window));
            self.frame.iter_mut().for_each(|frame| frame.update(Status { window, frame_hidden }));
            self.heartbeat()?;
            let Ok(event) = events.recv_timeout(TICK) else { continue };
            match event {
                FrameEvent::Closed => break,
                FrameEvent::Snapped(id) => self.snap_to(id),
                FrameEvent::Unsnapped => self.detach("The frame was taken off the window."),
            }
        }
        Ok(())
    }

    fn snap_to(&mut self, id: WindowId) {
        match candidates::by_id(self.context, id) {
            Ok(Some(window)) => self.attach(&window),
            Ok(None) => self.report("not attached: that window has closed, or is not on the allowlist"),
            Err(error) => self.report(&format!("not attached: {error}")),
        }
    }

    fn snap_on_request(&mut self, wanted: &str) {
        let listed = candidates::all(self.context).map_err(|error| error.to_string());
        match listed.and_then(|listed| requests::choose(wanted, &listed).cloned()) {
            Ok(window) => {
                self.attach(&window);
                self.attachment.iter_mut().for_each(|attachment| attachment.asked = Some(Instant::now()));
            }
            Err(reason) => {
                self.folder.log(&format!("snap_request refused: {reason}"));
                requests::answer(self.folder, Err(&reason));
            }
        }
    }

    fn attach(&mut self, info: &WindowInfo) {
        let app = requests::name_of(info);
        let is_it = |profile: &Profile<'_>| {
            (profile.window.id, &profile.app) == (info.window.id, &app) && profile.why_ended().is_none()
        };
        if self.attachment.as_ref().is_some_and(|attachment| is_it(&attachment.profile)) {
            return;
        }
        self.detach("Another window was attached.");
        tracing::debug!(pid = info.window.pid, window = %info.window.id, "attaching");
        self.report(&format!("attached to {} as {app}", excerpt(&info.window.title, 200)));
        let profile = Arc::new(Profile::new(self.context, self.folder, app, info.window.clone()));
        let threads = [Profile::follow, Profile::serve].map(|work| {
            let profile = profile.clone();
            self.scope.spawn(move || work(&profile))
        });
        self.attachment = Some(Attachment { profile, threads, asked: None });
    }

    fn detach_if_ended(&mut self) {
        let Some(Attachment { profile, threads: [follower, queue], .. }) = &self.attachment else { return };
        // Wait for the queue thread, which may be finishing the row that closed the window.
        if queue.is_finished() || (follower.is_finished() && profile.why_ended().is_none()) {
            self.detach("deskhand met a fault of its own.");
        }
    }

    /// `reason` is used unless the profile has already ended with its own.
    fn detach(&mut self, reason: &str) {
        let Some(Attachment { profile, threads, asked }) = self.attachment.take() else { return };
        profile.stop(reason);
        self.folder.write("is_active", "none\n");
        self.active = None;
        threads.into_iter().for_each(|thread| drop(thread.join()));
        let reason = profile.why_ended().unwrap_or(reason);
        if asked.is_some() {
            requests::answer(self.folder, Err(reason));
        }
        self.report(&format!("detached from {}: {reason}", profile.app));
    }

    /// `is_active` names an application only once its files are there.
    fn heartbeat(&mut self) -> Result<()> {
        let profile = self.attachment.as_ref().map(|attachment| &attachment.profile);
        let is_ready = profile.is_some_and(|profile| profile.is_ready());
        let active = profile.filter(|_| is_ready).map_or("none\n".to_owned(), |profile| {
            let folder = self.context.settings.folder.display().to_string();
            let (folder, app) = (folder.trim_end_matches(std::path::is_separator), &profile.app);
            format!("{app}\n{folder}/{app}.a11y\n{folder}/{app}.snap\n")
        });
        if self.active.as_ref().is_none_or(|(said, when)| *said != active || when.elapsed() >= HEARTBEAT) {
            self.folder.keep()?;
            match candidates::all(self.context) {
                Ok(listed) => requests::write_windows(self.folder, &listed),
                Err(error) if !self.context.engine.desktop_is_alive() => return Err(error),
                Err(error) => self.folder.log(&format!("cannot list the windows: {error}")),
            }
            self.active = self.folder.write("is_active", &active).then(|| (active, Instant::now()));
        }
        if let Some(Attachment { profile, asked, .. }) = &mut self.attachment
            && asked.take_if(|asked| is_ready || asked.elapsed() >= ANSWER_TIME).is_some()
        {
            let locked = "Its database cannot be opened yet; directshell.log says why. is_active names it once it can.";
            let is_usable = is_ready || profile.takes_rows.load(Ordering::Acquire);
            requests::answer(self.folder, if is_usable { Ok(&profile.app) } else { Err(locked) });
        }
        Ok(())
    }

    fn report(&self, line: &str) {
        self.context.report(self.folder, line);
    }
}

impl Drop for Supervisor<'_, '_> {
    fn drop(&mut self) {
        self.detach("deskhand attach was closed.");
    }
}
