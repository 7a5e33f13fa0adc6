//! The subcommands that are one `Command` each.

mod command;
mod csv;
mod perform;
mod render;

use std::path::PathBuf;

use crate::cli::usage::at_least;
use clap::ValueEnum;
use deskhand_model::Rect;
pub use perform::perform;

const SELECTOR: &str =
    "The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12)";
const TEXT: &str =
    "The text. `-` reads standard input, and {{secret:NAME}} stands for that environment variable";

#[derive(clap::Subcommand)]
pub enum Verb {
    /// List the windows, topmost first
    Windows,
    /// List the running processes
    Processes,
    /// Start a program and wait for its window
    Launch {
        /// The program and its arguments, after `--`
        #[arg(required = true, value_name = "PROGRAM")]
        words: Vec<String>,
    },
    /// Open an address: with --browser as a web page, and else on the desktop
    Navigate {
        /// With its scheme, such as https: or file:
        url: String,
        /// On the desktop, the browser's program [default: the user's own]
        #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["browser", "headed"])]
        program: Option<String>,
    },
    /// Bring the application to the front
    Activate,
    /// Ask the window to close, as its close button would
    Close,

    /// Print what is on screen, one element a line, each with a ref that names it
    Snapshot {
        /// Only this element and what is inside it
        selector: Option<String>,
        /// Every element, with its id and bounds, and no size limit
        #[arg(long)]
        all: bool,
        /// Only what changed since the last snapshot or action
        #[arg(long, conflicts_with_all = ["all", "selector"])]
        diff: bool,
        /// Read the whole application again, instead of only what has changed
        #[arg(long)]
        fresh: bool,
        /// The most characters to print [default: 24000]
        #[arg(long, value_name = "N", value_parser = at_least::<u32>(100), allow_negative_numbers = true)]
        max_chars: Option<u32>,
    },
    /// List the elements that match, each with a selector that picks it alone
    Find(Element),
    /// Print all of an element's text
    Text(Element),
    /// Print a table or a grid as CSV
    Table {
        #[arg(help = SELECTOR)]
        selector: String,
        /// Only these cells, such as A1:C20
        #[arg(long)]
        range: Option<String>,
    },
    /// Query the tree, as the table `elements`, with read-only SQL, and print CSV
    Sql {
        /// One SELECT. The columns are id, parent_id, depth, role, name, value, automation_id, label, enabled, offscreen, x, y, w, h, ref and states
        query: String,
    },
    /// Print the application's recent changes
    Events {
        /// Only those after the one with this number, waiting for the first
        #[arg(long, value_name = "N")]
        after: Option<u64>,
        /// Keep printing them as they come
        #[arg(short, long)]
        follow: bool,
    },
    /// List accessibility faults, and exit 1 if there are any
    ///
    /// Those are controls with no name, controls that no key reaches, and repeated ids.
    A11yCheck,
    /// Save a PNG of an element, a window or, with no application, the desktop
    Screenshot {
        /// Only this element
        selector: Option<String>,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Draw each control's ref on it
        #[arg(long)]
        annotate: bool,
    },
    /// Read the text in a window's pixels
    Ocr(Ocr),
    /// Ask the vision model in the config where something is. It is sent a picture
    Locate {
        /// What it looks like, such as "the red circle"
        description: String,
    },
    /// Wait until something is there, is gone or shows a text
    Wait(Until),
    /// Check the same things, and on failure give the reason instead of `timeout`
    Assert(Until),

    /// Click an element
    Click {
        #[arg(help = SELECTOR)]
        selector: String,
        /// With the secondary button
        #[arg(long)]
        right: bool,
        /// With the middle button
        #[arg(long, conflicts_with = "right")]
        middle: bool,
        /// Twice
        #[arg(long)]
        double: bool,
    },
    /// Move the pointer onto an element
    Hover(Element),
    /// Give an element the keyboard focus
    Focus(Element),
    /// Tick a check box, or press a toggle in, unless it already is
    Check(Element),
    /// Clear a check box or a toggle, unless it already is
    Uncheck(Element),
    /// Open a tree item, a section or a drop-down list
    Expand(Element),
    /// Close a tree item, a section or a drop-down list
    Collapse(Element),
    /// Scroll until an element is on screen, also where rows are made as they come into view
    Reveal(Element),
    /// Replace the value of a field, a slider or a spinner
    Fill {
        #[arg(help = SELECTOR)]
        selector: String,
        #[arg(help = TEXT, allow_negative_numbers = true)]
        text: String,
    },
    /// Type text at the caret
    Type {
        #[arg(help = TEXT, allow_negative_numbers = true)]
        text: String,
        /// Focus this element first
        #[arg(long, value_name = "SELECTOR")]
        into: Option<String>,
    },
    /// Press keys, such as "Tab, Tab, Ctrl+S"
    Press {
        /// Commas separate presses, and + joins keys. Besides characters: Ctrl, Alt, Shift, Win, Enter, Tab, Escape, Space, Backspace, Delete, Up, Home, PageUp, F1 and the like
        keys: String,
        /// Focus this element first
        #[arg(long, value_name = "SELECTOR")]
        into: Option<String>,
    },
    /// Choose an option of a drop-down, a list, a set of tabs or a radio group
    Select {
        #[arg(help = SELECTOR)]
        selector: String,
        /// The option, as it is shown
        #[arg(allow_negative_numbers = true)]
        option: String,
    },
    /// Choose a menu item by its path, such as "File > Save As"
    Menu {
        /// The names from the menu bar down, with > between them
        path: String,
    },
    /// Turn the wheel over an element, or over the window
    Scroll {
        /// The way that the view moves through the content
        #[arg(ignore_case = true)]
        direction: Way,
        /// The element to scroll [default: the window]
        selector: Option<String>,
        /// How many notches
        #[arg(long, value_name = "N", default_value_t = 3, value_parser = at_least::<u32>(1), allow_negative_numbers = true)]
        amount: u32,
    },
    /// Drag one element onto another
    Drag {
        /// The selector of what is dragged
        from: String,
        /// The selector of where it is dropped
        to: String,
    },
}

#[derive(clap::Args)]
pub struct Element {
    #[arg(help = SELECTOR)]
    selector: String,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true).args(["selector", "title", "process"]))]
#[command(group = clap::ArgGroup::new("words").args(["text", "title"]))]
pub struct Until {
    #[arg(help = SELECTOR)]
    selector: Option<String>,
    /// Nothing matches the selector. For a window that closes, give one such as "Window#Save As"
    #[arg(long, conflicts_with_all = ["text", "title", "process"])]
    gone: bool,
    /// Its value, or else its name, holds this text in any case
    #[arg(long, conflicts_with = "process", allow_negative_numbers = true)]
    text: Option<String>,
    /// A window's title holds this text in any case
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The text or the title must be the whole of it
    #[arg(long, requires = "words")]
    exact: bool,
    /// A process of this name runs
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("area").args(["selector", "region", "monitor", "status"]))]
pub struct Ocr {
    /// Only this element
    selector: Option<String>,
    /// A part of the desktop, in pixels
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = region, allow_hyphen_values = true)]
    region: Option<Rect>,
    /// A whole monitor, counted from 0
    #[arg(long, value_name = "N")]
    monitor: Option<usize>,
    /// The language, by the engine's own tag [default: the user's own]
    #[arg(long, value_name = "TAG")]
    language: Option<String>,
    /// Say which engines and languages are installed
    #[arg(long)]
    status: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Way {
    Up,
    Down,
    Left,
    Right,
}

fn region(text: &str) -> Result<Rect, &'static str> {
    let numbers: Result<Vec<i32>, _> = text.split(',').map(|number| number.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) if width > 0 && height > 0 => Ok(Rect::new(x, y, width, height)),
        _ => Err("a region is four whole numbers with a width and a height above 0, such as 0,0,800,600"),
    }
}
