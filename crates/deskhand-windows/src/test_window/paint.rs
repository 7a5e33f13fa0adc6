//! Draws the self-test window.

use deskhand_base::{Rect, Role};
use deskhand_os::lock;
use windows::Win32::Foundation::{COLORREF, HWND};
use windows::Win32::Graphics::Gdi::*;
use windows::core::{Owned, w};

use super::form::{Control, HEIGHT, View, WIDTH};
use super::{FORM, WINDOW};
use crate::win32::from_rect;

// Blue, green, red.
const PAPER: COLORREF = COLORREF(0xF3F3F3);
const WHITE: COLORREF = COLORREF(0xFFFFFF);
const INK: COLORREF = COLORREF(0x1A1A1A);
const GREY: COLORREF = COLORREF(0xA0A0A0);
const ACCENT: COLORREF = COLORREF(0xC06700);

pub fn invalidate() {
    if let Some(window) = WINDOW.get() {
        // SAFETY: takes no pointer.
        let _ = unsafe { InvalidateRect(Some(window.raw()), None, false) };
    }
}

pub fn paint(window: HWND) {
    let view = lock(&FORM).view.clone();
    let mut painting = PAINTSTRUCT::default();
    // SAFETY: the context is used only between `BeginPaint` and `EndPaint`, and gives up the font before that is freed.
    unsafe {
        let canvas = Canvas(BeginPaint(window, &mut painting));
        let mut face = LOGFONTW { lfHeight: -16, lfQuality: ANTIALIASED_QUALITY, ..Default::default() };
        let family = w!("Tahoma");
        face.lfFaceName[..family.len()].copy_from_slice(family.as_wide());
        let font = Owned::new(CreateFontIndirectW(&face));
        let before = SelectObject(canvas.0, (*font).into());
        SetBkMode(canvas.0, TRANSPARENT);
        canvas.fill(Rect::new(0, 0, WIDTH, HEIGHT), PAPER);
        Control::ALL.into_iter().for_each(|control| canvas.control(control, &view));
        SelectObject(canvas.0, before);
        let _ = EndPaint(window, &painting);
    }
}

struct Canvas(HDC);

impl Canvas {
    fn control(&self, control: Control, view: &View) {
        let (place, caption) = (control.place(), view.caption(control));
        let edge = if view.focus == control { ACCENT } else { GREY };
        match control.role() {
            Role::Edit => {
                self.frame(place, edge, WHITE);
                self.text(inset(place, 5), &view.text(control), INK, DT_LEFT);
            }
            Role::CheckBox => {
                let square = Rect::new(place.x, place.y + 5, 18, 18);
                self.frame(square, edge, WHITE);
                self.fill(inset(square, 4), if view.agreed { ACCENT } else { WHITE });
                self.text(place.moved_by(26, 0), &caption, INK, DT_LEFT);
            }
            Role::Slider => {
                self.fill(Rect::new(place.x, place.y + 12, place.width, 4), GREY);
                self.frame(
                    Rect::new(place.x + (place.width - 10) * view.volume / 100, place.y + 2, 10, 24),
                    edge,
                    ACCENT,
                );
            }
            Role::Button if control.takes_focus() => {
                self.fill(place, ACCENT);
                self.text(place, &caption, WHITE, DT_CENTER);
            }
            Role::Button => {
                self.frame(place, GREY, PAPER);
                self.text(place, &caption, GREY, DT_CENTER);
            }
            _ => self.text(place, &caption, INK, DT_LEFT),
        }
    }

    fn frame(&self, place: Rect, edge: COLORREF, inside: COLORREF) {
        self.fill(place, edge);
        self.fill(inset(place, 1), inside);
    }

    fn fill(&self, place: Rect, colour: COLORREF) {
        // SAFETY: the rectangle and the brush outlive the call.
        unsafe { FillRect(self.0, &from_rect(place), *Owned::new(CreateSolidBrush(colour))) };
    }

    fn text(&self, place: Rect, text: &str, colour: COLORREF, alignment: DRAW_TEXT_FORMAT) {
        let mut units: Vec<u16> = text.encode_utf16().collect();
        if !units.is_empty() {
            // SAFETY: the binding passes the text's length, and the rectangle outlives the call.
            unsafe {
                SetTextColor(self.0, colour);
                DrawTextW(
                    self.0,
                    &mut units,
                    &mut from_rect(place),
                    alignment | DT_VCENTER | DT_SINGLELINE | DT_NOPREFIX,
                );
            }
        }
    }
}

fn inset(place: Rect, by: i32) -> Rect {
    Rect::new(place.x + by, place.y + by, place.width - 2 * by, place.height - 2 * by)
}
