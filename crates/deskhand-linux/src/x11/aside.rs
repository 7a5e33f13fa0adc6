//! Gets the frames and key filters of every deskhand on this display out of the way of input and screenshots.
//!
//! Each has a marked window. Whoever needs it aside creates a child of that window, a lease, whose width says what
//! for. The server destroys the leases of a process that dies, so nothing stays aside for ever.

use std::time::{Duration, Instant};

use deskhand_backend::{Progress, Suppression};
use deskhand_base::{ErrorType, Point, Rect};
use deskhand_tree::WindowId;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::damage::{ConnectionExt as _, ReportLevel};
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    ClipOrdering, ConnectionExt as _, CreateWindowAux, EventMask, GetWindowAttributesReply, MapState,
    Rectangle, Window, WindowClass,
};

use super::compositor;
use super::describe::Owner;
use super::link::{Exchange, Link, numbers, unless_gone, x_window};

/// Marks are kept in a window's backing pixel, which servers store and ignore. Unlike a property it comes with
/// the attributes, which listing windows reads anyway.
pub(super) const FRAME_MARK: u32 = 0xDE5C_F4A3;
/// A key filter's backing planes hold the window that it filters.
pub(super) const KEY_FILTER_MARK: u32 = 0xDE5C_F117;

const POINTER_LEASE: u16 = 1;
const SIGHT_LEASE: u16 = 2;
const KEY_LEASE: u16 = 3;

/// A compositor has drawn a change once the screen has been still for two refreshes after it.
const STILL: Duration = Duration::from_millis(35);
/// For a screen that is never still.
const MOST_PAINTING: Duration = Duration::from_millis(250);
const COMPOSITOR_PATIENCE: Duration = Duration::from_secs(2);
/// What the key filter of another window of the same process is given to answer.
const BYSTANDER_PATIENCE: Duration = Duration::from_millis(200);

/// What was asked for stays aside until this is dropped.
pub(super) struct Leases<'a> {
    link: &'a Link,
    windows: Vec<Window>,
}

impl<'a> Leases<'a> {
    fn new(link: &'a Link) -> Self {
        Self { link, windows: Vec::new() }
    }

    fn take(&mut self, holder: Window, width: u16) -> Exchange<Window> {
        let (lease, options) =
            (self.link.generate_id()?, CreateWindowAux::new().event_mask(EventMask::STRUCTURE_NOTIFY));
        self.link.create_window(0, lease, holder, 0, 0, width, 1, 0, WindowClass::INPUT_ONLY, 0, &options)?;
        self.windows.push(lease);
        Ok(lease)
    }
}

impl Drop for Leases<'_> {
    fn drop(&mut self) {
        for &lease in &self.windows {
            let _ = self.link.destroy_window(lease);
        }
        let _ = self.link.flush();
    }
}

pub(super) fn is_frame(attributes: &GetWindowAttributesReply) -> bool {
    attributes.backing_pixel == FRAME_MARK
}

/// Adds what a lease of this width asks of a frame.
pub(super) fn note_lease(asked: &mut Suppression, width: u16) {
    asked.from_pointer |= width == POINTER_LEASE;
    asked.from_capture |= width == SIGHT_LEASE;
}

/// Makes the frames at a point let the pointer through. It does not wait for their processes, which may be stopped.
pub(super) fn from_pointer(link: &Link, at: Point) -> Exchange<Leases<'_>> {
    let mut leases = Leases::new(link);
    for (frame, bounds) in shown_frames(link)?.into_iter().filter(|(_, bounds)| bounds.contains(at)) {
        // The input shape may be empty for now, and be given back at any moment.
        let grips = numbers(link.property(frame, link.atoms._DESKHAND_GRIPS)?)?;
        let mut grips = grips.as_chunks().0.iter().map(|grip: &[u32; 4]| grip.map(u32::cast_signed));
        if grips.any(|[x, y, width, height]| {
            Rect::new(x, y, width, height).moved_by(bounds.x, bounds.y).contains(at)
        }) {
            leases.take(frame, POINTER_LEASE)?;
            set_shape(link, frame, SK::INPUT, &[])?;
        }
    }
    Ok(leases)
}

/// Takes the frames in an area off the screen.
pub(super) fn from_capture(link: &Link, area: Rect) -> Exchange<Leases<'_>> {
    let mut leases = Leases::new(link);
    for (frame, bounds) in shown_frames(link)? {
        if bounds.intersection(area).is_none() {
            continue;
        }
        let (shape, tree) = (link.shape_get_rectangles(frame, SK::BOUNDING)?, link.query_tree(frame)?);
        let (Some(shape), Some(tree)) = (unless_gone(shape)?, unless_gone(tree)?) else { continue };
        let is_in_area = |part: &Rectangle| {
            let part = Rect::new(part.x.into(), part.y.into(), part.width.into(), part.height.into());
            part.moved_by(bounds.x, bounds.y).intersection(area).is_some()
        };
        if !shape.rectangles.is_empty() && !shape.rectangles.iter().any(is_in_area) {
            continue;
        }
        leases.take(frame, SIGHT_LEASE)?;
        // With no lease on it, it is only lingering, and has long been off the screen.
        let shape = unless_gone(link.shape_get_rectangles(frame, SK::BOUNDING)?)?;
        if !tree.children.is_empty() || shape.is_some_and(|shape| !shape.rectangles.is_empty()) {
            take_off_screen(link, frame)?;
        }
    }
    Ok(leases)
}

/// Makes key filters let go of the keyboard. One that held keys back would part them from the keymap and the locks
/// that they were sent with.
pub(super) fn from_keys<'a>(link: &'a Link, focus: WindowId, progress: &Progress) -> Exchange<Leases<'a>> {
    let mut leases = Leases::new(link);
    for (filter, attributes) in marked(link, KEY_FILTER_MARK)? {
        let is_in_the_way = u64::from(attributes.backing_planes) == focus.0;
        let pid = |window| Owner::ask(link, window)?.pid();
        if !is_in_the_way && pid(attributes.backing_planes)? != pid(x_window(focus)?)? {
            continue;
        }
        let deadline = Instant::now() + if is_in_the_way { progress.patience() } else { BYSTANDER_PATIENCE };
        let lease = leases.take(filter, KEY_LEASE)?;
        // It agrees by mapping the lease.
        while unless_gone(link.get_window_attributes(lease)?)?
            .is_some_and(|it| it.map_state == MapState::UNMAPPED)
        {
            progress.check()?;
            if Instant::now() >= deadline && is_in_the_way {
                let error = ErrorType::InputUnavailable.because("The window's key filter does not answer.");
                return Err(error.with_hint("Resume or end the `deskhand attach` that runs it.").into());
            } else if Instant::now() >= deadline {
                break;
            }
            link.event_within(Progress::CHECK_INTERVAL)?;
        }
    }
    Ok(leases)
}

pub(super) fn has_key_filter(link: &Link) -> Exchange<bool> {
    Ok(!marked(link, KEY_FILTER_MARK)?.is_empty())
}

pub(super) fn set_shape(link: &Link, window: Window, kind: SK, parts: &[Rect]) -> Exchange<()> {
    let rectangle = |part: &Rect| Rectangle {
        x: part.x as i16,
        y: part.y as i16,
        width: part.width as u16,
        height: part.height as u16,
    };
    let parts: Vec<_> = parts.iter().map(rectangle).collect();
    link.shape_rectangles(SO::SET, kind, ClipOrdering::UNSORTED, window, 0, 0, &parts)?;
    Ok(())
}

/// By its shape, because compositors fade a window that is unmapped. With no compositor the server fills the gap
/// at once, from the pixels that the frame has it keep.
fn take_off_screen(link: &Link, frame: Window) -> Exchange<()> {
    if !link.has.damage || !compositor::is_running(link)? {
        return set_shape(link, frame, SK::BOUNDING, &[]);
    }
    link.damage_query_version(1, 1)?.reply()?;
    let damage = link.generate_id()?;
    link.damage_create(damage, link.root, ReportLevel::RAW_RECTANGLES)?;
    set_shape(link, frame, SK::BOUNDING, &[])?;
    // All that was drawn up to here is the old picture.
    link.get_input_focus()?.reply()?;
    link.discard_events()?;
    let (mut until, mut limit) = (Instant::now() + COMPOSITOR_PATIENCE, None);
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        if let Some(Event::DamageNotify(_)) = link.event_within(left)? {
            let now = Instant::now();
            until = (now + STILL).min(*limit.get_or_insert(now + MOST_PAINTING));
        }
    }
    link.damage_destroy(damage)?;
    Ok(())
}

fn shown_frames(link: &Link) -> Exchange<Vec<(Window, Rect)>> {
    let mut frames = Vec::new();
    for (frame, attributes) in marked(link, FRAME_MARK)? {
        if attributes.map_state == MapState::VIEWABLE
            && let Some(at) = unless_gone(link.get_geometry(frame)?)?
        {
            frames.push((frame, Rect::new(at.x.into(), at.y.into(), at.width.into(), at.height.into())));
        }
    }
    Ok(frames)
}

fn marked(link: &Link, mark: u32) -> Exchange<Vec<(Window, GetWindowAttributesReply)>> {
    let mut windows = children_of_root(link)?;
    windows.retain(|(_, attributes)| attributes.backing_pixel == mark);
    Ok(windows)
}

/// From the bottom to the top.
pub(super) fn children_of_root(link: &Link) -> Exchange<Vec<(Window, GetWindowAttributesReply)>> {
    let children = link.query_tree(link.root)?.reply()?.children;
    let asked: Vec<_> =
        children.iter().map(|&child| link.get_window_attributes(child)).collect::<Result<_, _>>()?;
    let mut found = Vec::new();
    for (child, attributes) in children.into_iter().zip(asked) {
        found.extend(unless_gone(attributes)?.map(|attributes| (child, attributes)));
    }
    Ok(found)
}
