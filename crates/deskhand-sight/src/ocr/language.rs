//! Maps the language tags of Windows and locales to tesseract's.

use deskhand_base::{ErrorType, Result};

/// Tag prefixes. The first match wins.
#[rustfmt::skip]
const TAGS: &[(&str, &str)] = &[
    ("ar", "ara"), ("bg", "bul"), ("ca", "cat"), ("cs", "ces"), ("da", "dan"), ("de", "deu"), ("el", "ell"),
    ("en", "eng"), ("es", "spa"), ("fa", "fas"), ("fi", "fin"), ("fr", "fra"), ("he", "heb"), ("hi", "hin"),
    ("hr", "hrv"), ("hu", "hun"), ("id", "ind"), ("it", "ita"), ("ja", "jpn"), ("ko", "kor"), ("nb", "nor"),
    ("nl", "nld"), ("pl", "pol"), ("pt", "por"), ("ro", "ron"), ("ru", "rus"), ("sk", "slk"), ("sv", "swe"),
    ("th", "tha"), ("tr", "tur"), ("uk", "ukr"), ("vi", "vie"), ("zh-hant", "chi_tra"), ("zh-hk", "chi_tra"),
    ("zh-tw", "chi_tra"), ("zh", "chi_sim"),
];
const FALLBACK: &str = "eng";

/// `wanted` may join several tags with `+`. The default is the locale's language, else English, else any.
pub(crate) fn choose(wanted: Option<&str>, locale: Option<&str>, installed: &[String]) -> Result<String> {
    let installed_as =
        |tag: &str| installed.iter().find(|known| *known == tag || Some(&***known) == translate(tag));
    let Some(wanted) = wanted else {
        let own = locale.and_then(installed_as).or(installed_as(FALLBACK)).or(installed.first());
        return own.cloned().ok_or_else(|| missing(FALLBACK, installed));
    };
    let each = wanted.split('+').map(|tag| installed_as(tag).cloned().ok_or_else(|| missing(tag, installed)));
    Ok(each.collect::<Result<Vec<_>>>()?.join("+"))
}

fn translate(tag: &str) -> Option<&'static str> {
    let tag = tag.to_lowercase().replace('_', "-");
    let fits =
        |start: &str| tag.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
    TAGS.iter().find(|(start, _)| fits(start)).map(|&(_, own)| own)
}

fn missing(tag: &str, installed: &[String]) -> deskhand_base::Error {
    let known = translate(tag).or(TAGS.iter().map(|&(_, own)| own).find(|&own| own == tag));
    let remedy = match known {
        Some(own) if cfg!(target_os = "linux") => {
            format!("`sudo apt-get install tesseract-ocr-{}`", own.replace('_', "-"))
        }
        _ => "its .traineddata file".to_owned(),
    };
    ErrorType::LanguageNotSupported
        .because(format!("The OCR engine tesseract does not have the language {tag:?}."))
        .with_hint(format!("Add it with {remedy}, or use one that is installed: {}.", installed.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_of_either_kind_choose_an_installed_language() {
        let installed = ["chi_tra", "deu", "eng"].map(String::from);
        let chosen = |wanted, locale| choose(wanted, locale, &installed);
        assert_eq!(chosen(None, Some("de_AT.UTF-8")).unwrap(), "deu");
        assert_eq!(chosen(None, Some("fr_FR.UTF-8")).unwrap(), "eng");
        assert_eq!(chosen(Some("en-US+zh-TW+deu"), None).unwrap(), "eng+chi_tra+deu");
        for absent in ["fr", "enm", "", "--help"] {
            assert!(chosen(Some(absent), None).unwrap_err().is(ErrorType::LanguageNotSupported), "{absent}");
        }
    }
}
