//! The frame and the key filter, which follow what the main loop has attached.

use std::sync::mpsc::Sender;
use std::thread::Scope;

use deskhand_base::{ErrorType, Result};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_tree::WindowId;

use crate::Context;
use crate::folder::Folder;
use crate::frame::{Frame, FrameEvent};
use crate::key_filter::Filtering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub window: Option<WindowId>,
    /// `overlay_mode` says `agent`.
    pub frame_hidden: bool,
}

/// Dropping it ends both.
pub struct Companions<'s> {
    filtering: Option<Filtering<'s>>,
    frame: Option<Frame<'s>>,
    told: Option<Status>,
}

impl<'s> Companions<'s> {
    pub fn start(
        context: &'s Context<'s>,
        folder: &'s Folder,
        scope: &'s Scope<'s, '_>,
        events: Sender<FrameEvent>,
    ) -> Result<Self> {
        let replacements = Config::load(&Home::of(&context.caller))?.key_filter;
        let filtering = match &context.settings.key_filter {
            _ if context.settings.dry_run => None,
            Some(own) => Some(Filtering::new(context, folder, own.clone())),
            None if replacements.is_empty() => None,
            None => Some(Filtering::new(context, folder, replacements)),
        };
        let frame = match context.settings.show_frame.then(|| Frame::open(context, scope, events)).transpose()
        {
            Err(error) if error.is(ErrorType::PatternNotSupported) => {
                context.report(
                    folder,
                    &format!("warning: {} Attach with --app or snap_request.", error.message),
                );
                None
            }
            opened => opened?,
        };
        Ok(Self { filtering, frame, told: None })
    }

    /// For each turn of the main loop. It never waits for an application.
    pub fn follow(&mut self, status: Status) {
        // The filter comes first, so that it is in force by the time that the frame shows the window as attached.
        if let Some(filtering) = &mut self.filtering {
            filtering.keep_on(status.window);
        }
        if let Some(frame) = &self.frame
            && self.told.replace(status) != Some(status)
        {
            frame.update(status);
        }
    }
}
