//! A bitmap that both GDI and deskhand can reach, for screenshots and layered windows.

use deskhand_backend::Patch;
use deskhand_base::Rect;
use windows::Win32::Foundation::{COLORREF, POINT, SIZE};
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::UI::WindowsAndMessaging::{ULW_ALPHA, UpdateLayeredWindow};
use windows::core::{Owned, Result};

use super::window::Handle;

pub struct Canvas {
    bitmap: Owned<HBITMAP>,
    pixels: *mut [u8; 4],
    area: Rect,
}

impl Canvas {
    /// A transparent canvas.
    pub fn new(width: i32, height: i32) -> Result<Self> {
        let header = BITMAPINFOHEADER {
            biSize: size_of::<BITMAPINFOHEADER>() as u32,
            biWidth: width,
            // Negative puts the top row first.
            biHeight: -height,
            biPlanes: 1,
            biBitCount: 32,
            biCompression: BI_RGB.0,
            ..Default::default()
        };
        let (info, mut bits) = (BITMAPINFO { bmiHeader: header, ..Default::default() }, std::ptr::null_mut());
        // SAFETY: `info` and `bits` outlive the call, and the bitmap is freed once.
        let bitmap =
            unsafe { Owned::new(CreateDIBSection(None, &info, DIB_RGB_COLORS, &mut bits, None, 0)?) };
        Ok(Self { bitmap, pixels: bits.cast(), area: Rect::new(0, 0, width, height) })
    }

    pub fn paint(&mut self, patches: &[Patch]) {
        let whole = self.area;
        for Patch { area, pixels } in
            patches.iter().filter(|it| !it.area.is_empty() && whole.encloses(it.area))
        {
            let rows = self.pixels().chunks_exact_mut(whole.width as usize).skip(area.y as usize);
            for (row, new) in rows.zip(pixels.chunks_exact(area.width as usize)) {
                row[area.x as usize..][..new.len()].copy_from_slice(new);
            }
        }
    }

    /// Gives a layered window these pixels, their size and that place, all at once.
    pub fn present(&mut self, window: Handle, x: i32, y: i32) -> Result<()> {
        let (place, size) = (POINT { x, y }, SIZE { cx: self.area.width, cy: self.area.height });
        let blend = BLENDFUNCTION {
            BlendOp: AC_SRC_OVER as u8,
            BlendFlags: 0,
            SourceConstantAlpha: u8::MAX,
            AlphaFormat: AC_SRC_ALPHA as u8,
        };
        let (corner, no_key) = (POINT::default(), COLORREF(0));
        // SAFETY: all that is pointed to outlives the call.
        self.with_context(|context| unsafe {
            let (window, context, blend) = (window.raw(), Some(context), Some(&raw const blend));
            UpdateLayeredWindow(
                window,
                None,
                Some(&place),
                Some(&size),
                context,
                Some(&corner),
                no_key,
                blend,
                ULW_ALPHA,
            )
        })
    }

    /// Runs `work` with a device context that has the bitmap selected.
    pub fn with_context<T>(&mut self, work: impl FnOnce(HDC) -> T) -> T {
        // SAFETY: the bitmap leaves the context before that is freed, and GDI has finished with it by then.
        unsafe {
            let context = CreateCompatibleDC(None);
            let before = SelectObject(context, (*self.bitmap).into());
            let outcome = work(context);
            let _ = GdiFlush();
            SelectObject(context, before);
            let _ = DeleteDC(context);
            outcome
        }
    }

    /// Blue, green, red and alpha, row after row from the top.
    pub fn pixels(&mut self) -> &mut [[u8; 4]] {
        // SAFETY: the bitmap holds four bytes for each pixel of `area`, and GDI uses it only in `with_context`.
        unsafe { std::slice::from_raw_parts_mut(self.pixels, self.area.area() as usize) }
    }
}
