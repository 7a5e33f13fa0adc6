//! What `launch` takes besides files, and the programs that leave their window to another process.

use deskhand_backend::Handover;
use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};

/// Older versions of the Store's Calculator run as `Calculator`, and Windows Server has `win32calc`.
const CALCULATORS: &[&str] = &["CalculatorApp", "Calculator", "win32calc"];
/// A URI can start anything, so only these are opened: each shows a page of one of Windows' own programs.
const SCHEMES: [(&str, &[&str]); 3] =
    [("ms-settings", &["SystemSettings"]), ("calculator", CALCULATORS), ("ms-clock", &["Time"])];
const APPS_FOLDER: &str = r"shell:AppsFolder\";
const PUBLISHER_ID_CHARS: usize = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launchable<'a> {
    File,
    Uri {
        scheme: &'static str,
    },
    /// By its application user model id.
    StoreApp {
        id: &'a str,
    },
}

/// Fails for a URI that is not to be opened.
pub fn classify(name: &str) -> Result<Launchable<'_>> {
    let in_folder =
        name.split_at_checked(APPS_FOLDER.len()).filter(|(start, _)| start.eq_ignore_ascii_case(APPS_FOLDER));
    let id = in_folder.map_or(name, |(_, id)| id);
    if is_app_id(id) {
        return Ok(Launchable::StoreApp { id });
    }
    // One letter before the colon is a drive.
    let Some((scheme, page)) =
        name.split_once(':').filter(|(start, _)| start.len() > 1 && is_made_of(start, "+-."))
    else {
        return Ok(Launchable::File);
    };
    match SCHEMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(scheme)) {
        // The allowlist judges a path by its last part, so a slash would let a URI pass as any program.
        Some((scheme, _)) if is_made_of(page, "-_.?=&") => Ok(Launchable::Uri { scheme }),
        Some(_) => Err(ErrorType::InvalidParameter
            .because(format!("{} does not name a page.", quote(name)))
            .with_hint("After the colon, use only letters, digits and -_.?=&, as in ms-settings:display.")),
        None => Err(ErrorType::InvalidParameter
            .because(format!(
                "`launch` does not open {} URIs, since a URI can start any program.",
                quote(scheme)
            ))
            .with_hint(format!(
                "It opens {}. For a web address use `navigate`, and for the rest name the program.",
                SCHEMES.map(|(scheme, _)| format!("{scheme}:")).join(", ")
            ))),
    }
}

/// `name` is a URI, or a program's file name without its extension.
pub fn handover(name: &str) -> Handover {
    let name = name.to_lowercase();
    let to = |programs| Handover { programs, ..Handover::default() };
    match name.split_once(':') {
        Some((scheme, _)) => {
            to(SCHEMES.iter().find(|(known, _)| *known == scheme).map_or(&[], |(_, programs)| programs))
        }
        // It passes the request to the running shell, and exits with 1.
        None if name == "explorer" => Handover { success_status: 1, always_opens_window: true, ..to(&[]) },
        // It activates the Store's Calculator, and exits.
        None if name == "calc" => to(CALCULATORS),
        None => to(&[]),
    }
}

/// `Package_publisher!Application`.
fn is_app_id(name: &str) -> bool {
    let parts =
        name.split_once('!').and_then(|(family, application)| Some((family.split_once('_')?, application)));
    parts.is_some_and(|((package, publisher), application)| {
        publisher.len() == PUBLISHER_ID_CHARS
            && is_made_of(publisher, "")
            && [package, application].iter().all(|part| !part.is_empty() && is_made_of(part, ".-"))
    })
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_uris_and_store_applications_are_told_apart() {
        let id = "Microsoft.WindowsCalculator_8wekyb3d8bbwe!App";
        for name in ["notepad", r"C:\a.exe", "c:a", r"\\?\C:\a.exe", "my_tool!.exe", &format!(r"C:\{id}")] {
            assert_eq!(classify(name), Ok(Launchable::File), "{name}");
        }
        for name in ["ms-settings:", "MS-Settings:network-wifi?x=1"] {
            assert_eq!(classify(name), Ok(Launchable::Uri { scheme: "ms-settings" }), "{name}");
        }
        for name in [id, &format!(r"shell:appsfolder\{id}")] {
            assert_eq!(classify(name), Ok(Launchable::StoreApp { id }), "{name}");
        }
    }

    #[test]
    fn other_uris_are_refused() {
        for name in
            ["other:x", "file:///C:/a.exe", "shell:startup", "ms-settings:/notepad", "ms-settings:a\" b"]
        {
            assert_eq!(classify(name).unwrap_err().kind, ErrorType::InvalidParameter, "{name}");
        }
    }

    #[test]
    fn a_launcher_names_the_programs_that_show_its_window() {
        assert_eq!(handover("MS-Settings:display").programs, ["SystemSettings"]);
        assert!(handover("Calc").programs.contains(&"CalculatorApp"));
        assert_eq!(handover("notepad"), Handover::default());
    }
}
