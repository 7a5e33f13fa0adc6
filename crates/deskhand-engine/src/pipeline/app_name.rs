//! Whether a window's title names its application. Most of a title is a document's name, which anyone may choose.

use deskhand_backend::{Process, Window};
use deskhand_base::text::fold;

use super::stem;

const SEPARATORS: [&str; 3] = [" — ", " – ", " | "];

/// `name` must be the whole title, or the part that names the application: the part with the program's name, or else
/// the last. In a part with the program's name, a few of its words are enough, such as `Writer`.
pub fn title_names(name: &str, window: &Window, process: &Process) -> bool {
    let plain =
        |text: &str| fold(&SEPARATORS.iter().fold(text.to_owned(), |text, it| text.replace(it, " - ")));
    let (name, title) = (plain(name), plain(&window.title));
    let programs = [stem(&process.name), stem(&window.app)].map(|program| words(&fold(program)).concat());
    let holds_program =
        |part: &&str| !is_file_name(part) && programs.iter().any(|program| has_run(part, program));
    let own = title.rsplit(" - ").find(holds_program);
    !name.is_empty()
        && (name == title
            || own.map_or(title.rsplit(" - ").next() == Some(&name), |own| {
                has_run(own, &words(&name).concat())
            }))
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// Whether some consecutive whole words spell `letters`.
fn has_run(text: &str, letters: &str) -> bool {
    let words = words(text);
    (1..=words.len()).any(|length| words.windows(length).any(|run| run.concat() == letters))
}

fn is_file_name(part: &str) -> bool {
    part.contains(['/', '\\']) || part.split('.').skip(1).any(|rest| rest.starts_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_applications_part_of_a_title_counts() {
        let cases = [
            ("Calculator", "Calculator", "CalculatorApp", "", true),
            ("Visual Studio Code", "a.rs - Visual Studio Code", "code", "", true),
            ("Writer", "Untitled 1 — LibreOffice Writer", "soffice.bin", "libreoffice-writer", true),
            ("Shop", "Orders - Shop", "java", "", true),
            ("Troubled", "Troubled button", "troubled_button.py", "", true),
            ("a.txt - Mousepad", "a.txt - Mousepad", "mousepad", "", true),
            ("Calc", "Calculator", "CalculatorApp", "", false),
            ("Calculator", "Calculator - Notepad", "notepad", "", false),
            ("Calculator", "Notepad - Calculator", "notepad", "", false),
            ("abacus", "/tmp/abacus-notes.txt - Mousepad", "mousepad", "", false),
            ("abacus", "abacus notes", "evince", "", false),
            ("abacus", "abacus or evince.pdf", "evince", "", false),
            ("abacus", "Viewer - abacus notes", "java", "", false),
            ("", "", "java", "", false),
        ];
        for (name, title, program, app, expected) in cases {
            let window = Window { title: title.into(), app: app.into(), ..Window::default() };
            let process = Process { name: program.into(), ..Process::default() };
            assert_eq!(title_names(name, &window, &process), expected, "{name:?} in {title:?}");
        }
    }
}
