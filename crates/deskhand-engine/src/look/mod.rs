//! The verbs that only read.

mod absence;
pub(crate) mod elements;
mod expectations;
mod lists;
pub(crate) mod ocr;
mod page_logs;
pub(crate) mod pages;
mod paging;
pub(crate) mod picture;
mod table;
pub(crate) mod text;
pub(crate) mod text_map;
pub(crate) mod unlisted;
pub(crate) mod vision;
mod wait;
