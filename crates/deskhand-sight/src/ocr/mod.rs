//! OCR by the `tesseract` program, if it is installed.

pub mod find;
mod language;
mod lines;
mod prepare;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, Image, OcrWord, Progress, Recognized, TextRecognizer};
use deskhand_base::{Error, ErrorType, Rect, Result};
use deskhand_os::{Caller, spawn};

/// A whole 4K screen takes a fraction of this on a slow machine.
const LONGEST_RUN: Duration = Duration::from_secs(180);
/// Tesseract reads icons as words with less confidence than this.
const LEAST_CONFIDENCE: f32 = 0.15;

pub struct Tesseract {
    /// `None` if tesseract is not installed. Every use then reports that.
    program: Option<PathBuf>,
    caller: Caller,
}

impl Tesseract {
    /// Looks for tesseract on the caller's `PATH` and in its Windows install folder, without running it.
    pub fn detect(caller: &Caller) -> Self {
        let installed = caller
            .variable("ProgramFiles")
            .map(|folder| Path::new(folder).join(r"Tesseract-OCR\tesseract.exe"));
        let mut places = caller.search_path("tesseract").chain(installed.filter(|path| path.is_absolute()));
        Self { program: places.find(|path| path.is_file()), caller: caller.clone() }
    }

    /// Runs tesseract on `input`, and returns its standard output.
    fn run(&self, arguments: &[&str], input: Vec<u8>, progress: &Progress) -> Result<String> {
        let mut command = Command::new(self.program.as_ref().ok_or_else(not_installed)?);
        // Tesseract is three times as fast with one thread as with several.
        command.args(arguments).env_clear().envs(&self.caller.variables).env("OMP_THREAD_LIMIT", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        let mut child = command.spawn().map_err(|error| failed(&error.to_string()))?;
        let outcome = communicate(&mut child, input, progress);
        if outcome.is_err() {
            let _ = child.kill();
        }
        let status = child.wait().map_err(|error| failed(&error.to_string()))?;
        let (output, errors) = outcome?;
        if !status.success() {
            return Err(failed(errors.lines().next().unwrap_or(&status.to_string())));
        }
        Ok(output)
    }

    fn installed_languages(&self, progress: &Progress) -> Result<Vec<String>> {
        let listed = self.run(&["--list-langs"], Vec::new(), progress)?;
        // A heading comes first, and `osd` only tells which way up a page is.
        Ok(listed.lines().skip(1).map(str::trim).filter(|&tag| tag != "osd").map(str::to_owned).collect())
    }
}

impl TextRecognizer for Tesseract {
    fn name(&self) -> &'static str {
        "tesseract"
    }

    fn languages(&self) -> Result<Vec<String>> {
        self.installed_languages(&Progress::new(LONGEST_RUN, Cancel::default()))
    }

    fn recognize(&self, image: &Image, language: Option<&str>, progress: &Progress) -> Result<Recognized> {
        let locale =
            ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(|name| self.caller.variable(name));
        let language = language::choose(language, locale, &self.installed_languages(progress)?)?;
        let Some((page, scale)) = prepare::page(image) else {
            return Ok(Recognized { lines: Vec::new(), language });
        };
        // Mode 11 takes text wherever it is, and looks for no columns or paragraphs.
        let arguments = ["stdin", "stdout", "-l", &language, "--psm", "11", "--dpi", "288"];
        let settings = ["-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"];
        let table = self.run(&[&arguments[..], &settings].concat(), page.encoded(), progress)?;
        let words = table.lines().filter_map(|row| word(row, image.area, scale as i32)).collect();
        Ok(Recognized { lines: lines::gather(words), language })
    }
}

/// Writes `input` to the child, and returns its standard output and standard error.
fn communicate(child: &mut Child, input: Vec<u8>, progress: &Progress) -> Result<(String, String)> {
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(failed("it has no pipes"));
    };
    let (sender, finished) = mpsc::channel();
    spawn("ocr", move || stdin.write_all(&input))?;
    let errors = spawn("ocr", move || read_text(stderr))?;
    spawn("ocr", move || sender.send((read_text(stdout), errors.join().unwrap_or_default())))?;
    let started = Instant::now();
    loop {
        if let Ok(texts) = finished.recv_timeout(Progress::CHECK_INTERVAL) {
            return Ok(texts);
        }
        progress.check()?;
        if started.elapsed() > LONGEST_RUN {
            return Err(failed(&format!("it did not finish within {} s", LONGEST_RUN.as_secs())));
        }
    }
}

fn read_text(mut pipe: impl Read) -> String {
    let mut bytes = Vec::new();
    // A failure shows in the exit status.
    let _ = pipe.read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A row is six numbers that place it in the layout, then left, top, width, height, confidence and text.
fn word(row: &str, area: Rect, scale: i32) -> Option<OcrWord> {
    let fields: Vec<_> = row.splitn(12, '\t').collect();
    let [.., left, top, width, height, confidence, text] = <[&str; 12]>::try_from(fields).ok()?;
    let [left, top, width, height] = [left, top, width, height].map(|number| number.parse::<i32>().ok());
    let (left, top, confidence) = (left?, top?, confidence.parse::<f32>().ok()? / 100.0);
    let (right, bottom) = (left.checked_add(width?)? - 1, top.checked_add(height?)? - 1);
    let margin = prepare::MARGIN as i32;
    let on_page = Rect::from_edges(left / scale, top / scale, right / scale + 1, bottom / scale + 1);
    let bounding_rect = on_page.moved_by(area.x - margin, area.y - margin).intersection(area)?;
    let is_word = !text.trim().is_empty() && confidence >= LEAST_CONFIDENCE;
    is_word.then(|| OcrWord {
        text: text.trim().to_owned(),
        bounding_rect,
        confidence: Some(confidence.min(1.0)),
    })
}

fn not_installed() -> Error {
    ErrorType::LanguageNotSupported.because("There is no OCR engine: tesseract is not installed.").with_hint(
        if cfg!(windows) {
            "Add a language pack in Windows' settings, or install tesseract."
        } else {
            "Run `sudo apt-get install tesseract-ocr`, or install tesseract as your system does."
        },
    )
}

fn failed(cause: &str) -> Error {
    ErrorType::InternalError
        .because(format!("The OCR engine tesseract failed: {}.", cause.trim_end_matches('.')))
        .with_hint("Run `tesseract --list-langs` in a terminal to see whether it works.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_becomes_a_word_in_desktop_pixels() {
        let area = Rect::new(100, 200, 50, 50);
        let found = word("5\t1\t1\t1\t1\t1\t54\t84\t61\t30\t96.5\tSave", area, 3).unwrap();
        assert_eq!((found.text.as_str(), found.bounding_rect), ("Save", Rect::new(110, 220, 21, 10)));
        assert_eq!(found.confidence, Some(0.965));
        assert_eq!(word("4\t1\t1\t1\t1\t0\t54\t84\t61\t30\t-1\t", area, 3), None);
        assert_eq!(word("level\tpage_num", area, 3), None);
    }

    #[test]
    fn its_absence_is_an_error_with_a_remedy() {
        let error = Tesseract::detect(&Caller::default()).languages().unwrap_err();
        assert!(error.message.contains("not installed") && error.hint.is_some(), "{error:?}");
    }
}
