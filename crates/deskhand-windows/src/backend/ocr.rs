//! OCR by Windows.Media.Ocr.

use std::sync::Once;
use std::time::{Duration, Instant};

use deskhand_backend::{Image, OcrLine, OcrWord, Progress, Recognized, TextRecognizer};
use deskhand_base::{Error, ErrorType, Rect, Result};
use windows::Globalization::Language;
use windows::Graphics::Imaging::{BitmapPixelFormat, SoftwareBitmap};
use windows::Media::Ocr::{OcrEngine, OcrResult};
use windows::Storage::Streams::DataWriter;
use windows::Win32::System::Com::CoIncrementMTAUsage;
use windows::core::HSTRING;

use crate::logic::pixels::Page;
use crate::win32::failure;

pub const LANGUAGE_HINT: &str = "Add a language with its optical character recognition feature in Settings > Time & \
                                 language, or run as administrator: Add-WindowsCapability -Online -Name \
                                 Language.OCR~~~en-US~0.0.1.0";
const LONGEST_RUN: Duration = Duration::from_secs(60);

pub struct WindowsOcr;

impl TextRecognizer for WindowsOcr {
    fn name(&self) -> &'static str {
        "Windows.Media.Ocr"
    }

    fn languages(&self) -> Result<Vec<String>> {
        static APARTMENT: Once = Once::new();
        // SAFETY: takes no pointer. The bindings keep WinRT's factories for good, so their apartment must last.
        APARTMENT.call_once(|| drop(unsafe { CoIncrementMTAUsage() }));
        let installed = OcrEngine::AvailableRecognizerLanguages().map_err(|cause| {
            ErrorType::LanguageNotSupported
                .because(format!("This system has no Windows.Media.Ocr (error {}).", cause.code()))
        })?;
        let tags: Vec<_> = installed.into_iter().filter_map(|language| language.LanguageTag().ok()).collect();
        if tags.is_empty() {
            return Err(unsupported("Windows has no OCR language installed.".to_owned()));
        }
        Ok(tags.iter().map(HSTRING::to_string_lossy).collect())
    }

    fn recognize(&self, image: &Image, language: Option<&str>, progress: &Progress) -> Result<Recognized> {
        let engine = engine(language, &self.languages()?)?;
        let failed = |cause| failure("recognise text", cause);
        let page = Page::new(image, OcrEngine::MaxImageDimension().map_err(failed)?)
            .ok_or_else(|| ErrorType::InvalidParameter.because("The area to read is empty."))?;
        let bitmap = bitmap(&page).map_err(failed)?;
        let running = engine.RecognizeAsync(&bitmap).map_err(failed)?;
        let give_up = Instant::now() + LONGEST_RUN;
        // 0 is `AsyncStatus::Started`.
        while running.Status().map_err(failed)?.0 == 0 {
            let waited = match Instant::now() < give_up {
                true => progress.pause(Duration::from_millis(2)),
                false => Err(failure("recognise text", "Windows.Media.Ocr gave no answer in a minute.")),
            };
            waited.inspect_err(|_| drop(running.Cancel()))?;
        }
        let lines = running.GetResults().and_then(|result| lines(&result, &page)).map_err(failed)?;
        let language =
            engine.RecognizerLanguage().and_then(|language| language.LanguageTag()).map_err(failed)?;
        Ok(Recognized { lines, language: language.to_string_lossy() })
    }
}

/// Both factories give null where no installed language fits.
fn engine(language: Option<&str>, installed: &[String]) -> Result<OcrEngine> {
    let for_tag =
        |tag: &str| OcrEngine::TryCreateFromLanguage(&Language::CreateLanguage(&HSTRING::from(tag))?);
    let engine = match language {
        Some(tag) => for_tag(tag).ok(),
        None => {
            OcrEngine::TryCreateFromUserProfileLanguages().ok().or_else(|| for_tag(installed.first()?).ok())
        }
    };
    engine.ok_or_else(|| {
        let wanted = language.map_or_else(|| "your language".to_owned(), |tag| format!("{tag:?}"));
        unsupported(format!("Windows has no OCR for {wanted}; it has {}.", installed.join(", ")))
    })
}

fn unsupported(message: String) -> Error {
    ErrorType::LanguageNotSupported.because(message).with_hint(LANGUAGE_HINT)
}

fn bitmap(page: &Page) -> windows::core::Result<SoftwareBitmap> {
    let writer = DataWriter::new()?;
    writer.WriteBytes(&page.bgra)?;
    SoftwareBitmap::CreateCopyFromBuffer(
        &writer.DetachBuffer()?,
        BitmapPixelFormat::Bgra8,
        page.width,
        page.height,
    )
}

fn lines(result: &OcrResult, page: &Page) -> windows::core::Result<Vec<OcrLine>> {
    // Null where no angle was found.
    let slant = result.TextAngle().and_then(|angle| angle.Value()).unwrap_or(0.0);
    let mut lines = Vec::new();
    for line in result.Lines()? {
        let mut words = Vec::new();
        for word in line.Words()? {
            let place = word.BoundingRect()?;
            let bounding_rect = page.to_desktop([place.X, place.Y, place.Width, place.Height], slant);
            words.push(OcrWord { text: word.Text()?.to_string_lossy(), bounding_rect, confidence: None });
        }
        let bounding_rect =
            words.iter().map(|word| word.bounding_rect).reduce(Rect::union).unwrap_or_default();
        lines.push(OcrLine { text: line.Text()?.to_string_lossy(), bounding_rect, words });
    }
    Ok(lines)
}
