//! Suppresses the frames and key filters of every deskhand process on this display during input and screenshots.
//!
//! Each frame or filter has a marked window. To suppress it, a client creates a child of that window, called a lease,
//! whose width encodes the purpose. The server destroys a dead client's leases, so suppression always ends.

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
use super::connection::{XConnection, XResult, numbers, rect, unless_gone, x_window};
use super::describe::Owner;

/// Marks are kept in a window's backing pixel, which servers store and ignore. Unlike a property it comes with
/// the attributes, which listing windows reads anyway.
pub(super) const FRAME_MARK: u32 = 0xDE5C_F4A3;
/// A key filter's backing planes hold the window that it filters.
pub(super) const KEY_FILTER_MARK: u32 = 0xDE5C_F117;

const POINTER_LEASE: u16 = 1;
const CAPTURE_LEASE: u16 = 2;
const KEY_LEASE: u16 = 3;

/// A compositor has drawn a change once the screen has been still for two refreshes after it.
const STILL: Duration = Duration::from_millis(35);
/// The limit for a screen that never stops changing.
const MAX_PAINT_WAIT: Duration = Duration::from_millis(250);
const COMPOSITOR_PATIENCE: Duration = Duration::from_secs(2);
/// How long to wait for the key filter of another window of the same process.
const OTHER_FILTER_PATIENCE: Duration = Duration::from_millis(200);

/// Suppression lasts until this is dropped.
pub(super) struct Leases<'a> {
    conn: &'a XConnection,
    windows: Vec<Window>,
}

impl Leases<'_> {
    fn take(&mut self, holder: Window, width: u16) -> XResult<Window> {
        let options = CreateWindowAux::new().event_mask(EventMask::STRUCTURE_NOTIFY);
        let lease = self.conn.create_child(holder, width, WindowClass::INPUT_ONLY, &options)?;
        self.windows.push(lease);
        Ok(lease)
    }
}

impl Drop for Leases<'_> {
    fn drop(&mut self) {
        for &lease in &self.windows {
            let _ = self.conn.destroy_window(lease);
        }
        let _ = self.conn.flush();
    }
}

pub(super) fn is_frame(attributes: &GetWindowAttributesReply) -> bool {
    attributes.backing_pixel == FRAME_MARK
}

/// Adds what a lease of this width asks of a frame.
pub(super) fn note_lease(asked: &mut Suppression, width: u16) {
    asked.from_pointer |= width == POINTER_LEASE;
    asked.from_capture |= width == CAPTURE_LEASE;
}

/// Makes the frames at a point let the pointer through. It does not wait for their processes, which may be stopped.
pub(super) fn from_pointer(conn: &XConnection, at: Point) -> XResult<Leases<'_>> {
    let mut leases = Leases { conn, windows: Vec::new() };
    for (frame, bounds) in shown_frames(conn)?.into_iter().filter(|(_, bounds)| bounds.contains(at)) {
        // Read the drag areas from the property: the input shape may be empty now and be restored at any moment.
        let drag_areas = numbers(conn.property(frame, conn.atoms._DESKHAND_GRIPS)?)?;
        let mut drag_areas =
            drag_areas.as_chunks().0.iter().map(|grip: &[u32; 4]| grip.map(u32::cast_signed));
        if drag_areas.any(|[x, y, width, height]| {
            Rect::new(x, y, width, height).moved_by(bounds.x, bounds.y).contains(at)
        }) {
            leases.take(frame, POINTER_LEASE)?;
            set_shape(conn, frame, SK::INPUT, &[])?;
        }
    }
    Ok(leases)
}

/// Takes the frames in an area off the screen.
pub(super) fn from_capture(conn: &XConnection, area: Rect) -> XResult<Leases<'_>> {
    let mut leases = Leases { conn, windows: Vec::new() };
    for (frame, bounds) in shown_frames(conn)? {
        if bounds.intersection(area).is_none() {
            continue;
        }
        let (shape, tree) = (conn.shape_get_rectangles(frame, SK::BOUNDING)?, conn.query_tree(frame)?);
        let (Some(shape), Some(tree)) = (unless_gone(shape)?, unless_gone(tree)?) else { continue };
        let is_in_area = |part: &Rectangle| {
            let part = rect(part.x, part.y, part.width, part.height);
            part.moved_by(bounds.x, bounds.y).intersection(area).is_some()
        };
        if !shape.rectangles.is_empty() && !shape.rectangles.iter().any(is_in_area) {
            continue;
        }
        leases.take(frame, CAPTURE_LEASE)?;
        // An empty frame with no lease is in its `SuppressionDelay`, and left the screen long ago.
        let shape = unless_gone(conn.shape_get_rectangles(frame, SK::BOUNDING)?)?;
        if !tree.children.is_empty() || shape.is_some_and(|shape| !shape.rectangles.is_empty()) {
            take_off_screen(conn, frame)?;
        }
    }
    Ok(leases)
}

/// Makes key filters release the keyboard. Keys that a filter delayed would arrive after their keymap and locks had
/// been restored.
pub(super) fn from_keys<'a>(
    conn: &'a XConnection,
    focus: WindowId,
    progress: &Progress,
) -> XResult<Leases<'a>> {
    let mut leases = Leases { conn, windows: Vec::new() };
    for (filter, attributes) in marked(conn, KEY_FILTER_MARK)? {
        let is_in_the_way = u64::from(attributes.backing_planes) == focus.0;
        let pid = |window| Owner::ask(conn, window)?.pid();
        if !is_in_the_way && pid(attributes.backing_planes)? != pid(x_window(focus)?)? {
            continue;
        }
        let deadline =
            Instant::now() + if is_in_the_way { progress.reply_timeout() } else { OTHER_FILTER_PATIENCE };
        let lease = leases.take(filter, KEY_LEASE)?;
        // The filter acknowledges by mapping the lease.
        while unless_gone(conn.get_window_attributes(lease)?)?
            .is_some_and(|it| it.map_state == MapState::UNMAPPED)
        {
            progress.check()?;
            if Instant::now() >= deadline && is_in_the_way {
                let error = ErrorType::InputUnavailable.because("The window's key filter does not answer.");
                return Err(error.with_hint("Resume or end the `deskhand attach` that runs it.").into());
            } else if Instant::now() >= deadline {
                break;
            }
            conn.event_within(Progress::CHECK_INTERVAL)?;
        }
    }
    Ok(leases)
}

pub(super) fn has_key_filter(conn: &XConnection) -> XResult<bool> {
    Ok(!marked(conn, KEY_FILTER_MARK)?.is_empty())
}

pub(super) fn set_shape(conn: &XConnection, window: Window, kind: SK, parts: &[Rect]) -> XResult<()> {
    let rectangle = |part: &Rect| Rectangle {
        x: part.x as i16,
        y: part.y as i16,
        width: part.width as u16,
        height: part.height as u16,
    };
    let parts: Vec<_> = parts.iter().map(rectangle).collect();
    conn.shape_rectangles(SO::SET, kind, ClipOrdering::UNSORTED, window, 0, 0, &parts)?;
    Ok(())
}

/// Empties the frame's shape, because compositors fade out an unmapped window. Without a compositor the server fills
/// the gap at once from the covered pixels that it keeps.
fn take_off_screen(conn: &XConnection, frame: Window) -> XResult<()> {
    if !conn.has.damage || !compositor::is_running(conn)? {
        return set_shape(conn, frame, SK::BOUNDING, &[]);
    }
    conn.damage_query_version(1, 1)?.reply()?;
    let damage = conn.generate_id()?;
    conn.damage_create(damage, conn.root, ReportLevel::RAW_RECTANGLES)?;
    set_shape(conn, frame, SK::BOUNDING, &[])?;
    // Damage reported so far belongs to the old picture.
    conn.get_input_focus()?.reply()?;
    conn.discard_events()?;
    let (mut until, mut limit) = (Instant::now() + COMPOSITOR_PATIENCE, None);
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        if let Some(Event::DamageNotify(_)) = conn.event_within(left)? {
            let now = Instant::now();
            until = (now + STILL).min(*limit.get_or_insert(now + MAX_PAINT_WAIT));
        }
    }
    conn.damage_destroy(damage)?;
    Ok(())
}

fn shown_frames(conn: &XConnection) -> XResult<Vec<(Window, Rect)>> {
    let mut frames = Vec::new();
    for (frame, attributes) in marked(conn, FRAME_MARK)? {
        if attributes.map_state == MapState::VIEWABLE
            && let Some(at) = unless_gone(conn.get_geometry(frame)?)?
        {
            frames.push((frame, rect(at.x, at.y, at.width, at.height)));
        }
    }
    Ok(frames)
}

fn marked(conn: &XConnection, mark: u32) -> XResult<Vec<(Window, GetWindowAttributesReply)>> {
    let mut windows = children_of_root(conn)?;
    windows.retain(|(_, attributes)| attributes.backing_pixel == mark);
    Ok(windows)
}

/// From the bottom to the top.
pub(super) fn children_of_root(conn: &XConnection) -> XResult<Vec<(Window, GetWindowAttributesReply)>> {
    let children = conn.query_tree(conn.root)?.reply()?.children;
    let asked: Vec<_> =
        children.iter().map(|&child| conn.get_window_attributes(child)).collect::<Result<_, _>>()?;
    let mut found = Vec::new();
    for (child, attributes) in children.into_iter().zip(asked) {
        found.extend(unless_gone(attributes)?.map(|attributes| (child, attributes)));
    }
    Ok(found)
}
