//! The verbs that only look.

mod absence;
mod blanking;
mod elements;
mod lists;
mod ocr;
mod pages;
mod paging;
mod picture;
pub(crate) mod portrait;
mod table;
mod text;
mod unlisted;
mod vision;
mod wait;

pub(crate) use self::text::inner_text;
pub(crate) use self::unlisted::containers_to_search;
