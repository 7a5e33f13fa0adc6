//! Every verb, in the order of the help.
//!
//! A doc comment is the help. `= VALUE` is an argument's default, and what follows `=>` are methods of `Argument`.
//! What follows a verb's braces are methods of `Definition`.

use std::path::PathBuf;

use deskhand_backend::{Button, Direction};
use deskhand_base::limits;

use crate::Kind::{Expected, Keys, MenuPath, Name, Path, Range, Region, Selector, Typed};
use crate::results;

crate::macros::verbs! {
    "Applications" {
        /// List the windows, topmost first
        Windows "windows" -> results::Windows {}
            .reads().examples(&["", "--app mousepad"]);

        /// List the running processes
        Processes "processes" -> results::Processes {
            /// Only those whose name contains this
            text: Option<String> => .positional(),
        }.reads().untargeted();

        /// Start a program and wait for its window
        Launch "launch" -> () {
            /// The program. Put `--` before it
            program: String => .kind(Path).positional(),
            /// Its arguments, each as it stands
            args: Vec<String> => .positional(),
        }.opens().untargeted().examples(&["-- mousepad notes.txt"]);

        /// Open an address: with --browser as a web page, and else on the desktop
        Navigate "navigate" -> () {
            /// With its scheme, such as https: or file:
            url: String => .kind(Path).positional(),
            /// On the desktop, the browser's program [default: the user's own]
            program: Option<String> => .kind(Path),
        }.opens().examples(&["http://localhost:3000 --browser chromium"]);

        /// Bring the application to the front
        Activate "activate" -> () {}
            .examples(&["--app mousepad"]);

        /// Ask the window to close, as its close button would
        Close "close" -> () {}
            .examples(&["--app mousepad", "--window 0x1a00003"]);
    }

    "Look" {
        /// Print what is on screen, one element a line, each with a ref that names it
        Snapshot "snapshot" -> results::Text {
            /// Only this element and what is inside it
            selector: Option<String> => .element(),
            /// Every element, with its id and bounds, and no size limit
            all: bool,
            /// Only what changed since the last snapshot or action
            diff: bool => .excludes(&["all", "selector"]),
            /// Read the whole application again, instead of only what has changed
            fresh: bool,
            /// The most characters to print [default: 24000]
            max_chars: Option<u32> => .range(100, u32::MAX),
        }.reads().examples(&["--app mousepad", "e12 --all", "--diff --app mousepad"]);

        /// List the elements that match, each with a selector that picks it alone
        Find "find" -> results::Elements {
            selector: String => .element(),
        }.reads().examples(&[r#""Button#*" --app galculator"#, "e12 --json"]);

        /// Print all of an element's text
        Text "text" -> results::Text {
            selector: String => .element(),
        }.reads().examples(&[r#""Edit#*" --app mousepad"#]);

        /// Print a table or a grid as CSV
        Table "table" -> results::Rows {
            selector: String => .element(),
            /// Only these cells, such as A1:C20
            range: Option<String> => .kind(Range),
        }.reads().examples(&[r#""Table#*" --range A1:C20 --app soffice"#]);

        /// Query the tree, as the table `elements`, with read-only SQL, and print CSV
        Sql "sql" -> results::Rows {
            /// One SELECT. The columns are id, parent_id, depth, role, name, value, automation_id, label, enabled,
            /// offscreen, x, y, w, h, ref and states
            query: String => .positional(),
        }.reads().examples(&[r#""SELECT ref, name FROM elements WHERE role = 'Button'" --app galculator"#]);

        /// Print the application's recent changes
        Events "events" -> results::Events {
            /// Only those after the one with this number, waiting for the first
            after: Option<u32>,
        }.reads().examples(&["--follow --app mousepad"]);

        /// List accessibility faults, and exit 1 if there are any
        ///
        /// Those are controls with no name, controls that no key reaches, and repeated ids.
        A11yCheck "a11y-check" -> results::Findings {}
            .reads().examples(&["--app mousepad"]);

        /// Save a PNG of an element, a window or, with no application, the desktop
        Screenshot "screenshot" -> results::Picture {
            /// Only this element
            selector: Option<String> => .element(),
            /// The file to write
            output: PathBuf => .short('o'),
            /// Draw each control's ref on it
            annotate: bool,
        }.reads().examples(&["-o editor.png --annotate --app mousepad"]);

        /// Read the text in a window's pixels
        Ocr "ocr" -> results::Recognized {
            /// Only this element
            selector: Option<String> => .element(),
            /// A part of the desktop in pixels, as X,Y,WIDTH,HEIGHT
            region: Option<String> => .kind(Region).excludes(&["selector"]),
            /// A whole monitor, counted from 0
            monitor: Option<u32> => .excludes(&["selector", "region"]),
            /// The language, by the engine's own tag [default: the user's own]
            language: Option<String>,
            /// Say which engines and languages are installed
            status: bool => .excludes(&["selector", "region", "monitor"]),
        }.reads().examples(&["--app mousepad", "--region 0,0,800,600"]);

        /// Ask the vision model in the config where something is. It is sent a picture
        Locate "locate" -> () {
            /// What it looks like, such as "the red circle"
            description: String => .positional(),
        }.reads().examples(&[r#""the red circle" --app gimp"#]);

        /// Wait until something is there, is gone or shows a text
        Wait "wait" -> Option<results::Text> {
            selector: Option<String> => .element(),
            /// Nothing matches the selector. For a window that closes, give one such as "Window#Save As"
            gone: bool => .excludes(&["text", "title", "process"]),
            /// Its value, or else its name, holds this text in any case
            text: Option<String> => .kind(Expected).excludes(&["title", "process"]),
            /// A window's title holds this text in any case
            title: Option<String> => .kind(Expected),
            /// The text or the title must be the whole of it
            exact: bool => .needs(&["text", "title"]),
            /// A process of this name runs
            process: Option<String> => .kind(Name),
        }.reads().one_of(&["selector", "title", "process"]).examples(&[
            r#""Button#Save" --app mousepad"#,
            r#""Window#Save As" --gone --app mousepad"#,
            "--title notes.txt --timeout 20000",
        ]);

        /// Check the same things, and on failure give the reason instead of `timeout`
        Assert "assert" -> Option<results::Text> { ..Wait }
            .reads().one_of(&["selector", "title", "process"]).examples(&[r#""Edit#*" --text Hello --app mousepad"#]);
    }

    "Act" {
        /// Click an element
        Click "click" -> () {
            selector: String => .element(),
            /// The button
            button: Button => .shorthand("right", "right", "With the secondary button")
                .shorthand("middle", "middle", "With the middle button"),
            /// How many clicks in quick succession
            click_count: u32 = 1 => .range(1, 3).shorthand("double", 2, "Twice"),
        }.examples(&[r#""Button#Save" --app mousepad"#, "e12 --right"]);

        /// Move the pointer onto an element
        Hover "hover" -> () {
            selector: String => .element(),
        }.examples(&["e12"]);

        /// Give an element the keyboard focus
        Focus "focus" -> () {
            selector: String => .element(),
        }.examples(&[r#""Edit#Name:" --app mousepad"#]);

        /// Tick a check box, or press a toggle in, unless it already is
        Check "check" -> () {
            selector: String => .element(),
        }.pattern("Toggle").examples(&[r#""Match case" --app mousepad"#]);

        /// Clear a check box or a toggle, unless it already is
        Uncheck "uncheck" -> () {
            selector: String => .element(),
        }.pattern("Toggle").examples(&[r#""Match case" --app mousepad"#]);

        /// Open a tree item, a section or a drop-down list
        Expand "expand" -> () {
            selector: String => .element(),
        }.pattern("ExpandCollapse").examples(&[r#""TreeItem#Documents" --app thunar"#]);

        /// Close a tree item, a section or a drop-down list
        Collapse "collapse" -> () {
            selector: String => .element(),
        }.pattern("ExpandCollapse").examples(&[r#""TreeItem#Documents" --app thunar"#]);

        /// Scroll until an element is on screen, also where rows are made as they come into view
        Reveal "reveal" -> () {
            selector: String => .element(),
        }.examples(&[r#""Row 4321" --app chromium"#]);

        /// Replace the value of a field, a slider or a spinner
        Fill "fill" -> () {
            selector: String => .element(),
            text: String => .kind(Typed).positional(),
        }.examples(&[
            r#""Edit#Name:" notes.txt --app mousepad"#,
            r#"e12 "{{secret:PASSWORD}}""#,
            "e12 -- --starts-with-dashes",
        ]);

        /// Type text at the caret
        Type "type" -> () {
            text: String => .kind(Typed).positional(),
            /// Focus this element first
            selector: Option<String> => .kind(Selector).option("into"),
        }.examples(&[r#""Hello" --app mousepad"#, "- --into e12 < letter.txt"]);

        /// Press keys, such as "Tab, Tab, Ctrl+S"
        Press "press" -> () {
            /// Commas separate presses, and + joins keys. Besides characters: Ctrl, Alt, Shift, Win, Enter, Tab, Escape,
            /// Space, Backspace, Delete, Up, Home, PageUp, F1 and the like
            keys: String => .kind(Keys).positional(),
            /// Focus this element first
            selector: Option<String> => .kind(Selector).option("into"),
            /// How many times to press them
            repeat: u32 = 1 => .range(1, 1_000),
        }.examples(&["Ctrl+S --app mousepad", r#""Down, Down, Enter" --into e12"#, "Down --repeat 5"]);

        /// Choose an option of a drop-down, a list, a set of tabs or a radio group
        Select "select" -> () {
            selector: String => .element(),
            /// The option, as it is shown
            option: String => .kind(Name).positional(),
        }.examples(&[r#""ComboBox#Country" Norway --app firefox"#]);

        /// Choose a menu item by its path, such as "File > Save As"
        Menu "menu" -> () {
            /// The names from the menu bar down, with > between them
            path: String => .kind(MenuPath).positional(),
        }.examples(&[r#""File > Save As" --app mousepad"#]);

        /// Turn the wheel over an element, or over the window
        Scroll "scroll" -> () {
            /// The way that the view moves through the content
            direction: Direction = Direction::Down => .positional().required(),
            /// The element to scroll [default: the window]
            selector: Option<String> => .element(),
            /// How many notches
            amount: u32 = 3 => .range(1, limits::SCROLL_NOTCHES),
        }.pattern("Scroll").examples(&["down --app mousepad", "up e12 --amount 10"]);

        /// Drag one element onto another
        Drag "drag" -> () {
            /// The selector of what is dragged
            from: String => .element(),
            /// The selector of where it is dropped
            to: String => .element(),
        }.examples(&["e12 e40"]);
    }
}
