//! Every verb, in the order of the help.
//!
//! A doc comment is the help. `= VALUE` is an argument's default, and what follows `=>` are methods of `Argument`.
//! What follows a verb's braces are methods of `Definition`.

use std::path::PathBuf;

use deskhand_backend::{Button, Direction};
use deskhand_base::limits;
use serde::{Deserialize, Serialize};

use crate::Kind::{
    Content, Environment, Expected, Keys, Lines, MenuPath, Modifiers, Name, Names, Offset, Path, Range,
    Region, Selector, Typed, Waypoints,
};
use crate::results;

/// Where `SelectText` puts the caret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Caret {
    /// At the start of the text.
    Before,
    /// At its end.
    After,
}

/// What `Menu` expects of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MenuState {
    /// It can be chosen.
    Enabled,
    /// It is greyed out.
    Disabled,
    /// It has a tick or a dot.
    Checked,
    /// It has none.
    Unchecked,
}

/// What `Wait` expects of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each is the state of its name")]
pub enum ElementState {
    Enabled,
    Disabled,
    Checked,
    Unchecked,
    Mixed,
    Selected,
    Unselected,
    Expanded,
    Collapsed,
    Focused,
    Unfocused,
    Editable,
    Readonly,
}

impl ElementState {
    /// As the command line and flows spell it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

crate::macros::verbs! {
    "Applications" {
        /// List the windows, topmost first
        Windows "windows" -> results::Windows {}
            .reads().examples(&["", "--app mousepad"]);

        /// List the running processes
        Processes "processes" -> results::Processes {
            /// Only those whose name contains this
            text: Option<String> => .positional(),
        }.reads().untargeted().examples(&["mousepad"]);

        /// Start a program and wait for its window
        Launch "launch" -> () {
            /// The program. Put `--` before it
            program: String => .kind(Path).positional(),
            /// Its arguments. No shell reads them
            args: Vec<String> => .positional(),
            /// A variable to add to its environment, as NAME=VALUE
            env: Vec<String> => .kind(Environment),
            /// Its working folder [default: the current one]
            cwd: Option<String> => .kind(Path),
        }.opens().untargeted().examples(&["-- mousepad notes.txt"]);

        /// Open an address: with --browser as a web page, and else on the desktop
        Navigate "navigate" -> () {
            /// With its scheme, such as https: or file:
            url: String => .kind(Path).positional(),
            /// On the desktop, the browser's program [default: the user's own]
            program: Option<String> => .kind(Path),
            /// In a new tab of the browser, which comes to the front
            new_tab: bool => .excludes(&["program"]),
        }.opens().examples(&["http://localhost:3000 --browser chromium"]);

        /// Bring the application to the front
        Activate "activate" -> () {}
            .examples(&["--app mousepad"]);

        /// Move, resize, maximise, minimise or restore the window
        Arrange "arrange" -> () {
            /// Its place and size, as X,Y,WIDTH,HEIGHT, in the terms of `windows`
            bounds: Option<String> => .kind(Region),
            /// Fill the monitor
            maximize: bool,
            /// Minimise the window
            minimize: bool,
            /// Undo maximising and minimising
            restore: bool,
            /// Fill the left half of the monitor
            left: bool,
            /// Fill the right half of the monitor
            right: bool,
            /// The monitor, counted from 0 [default: the window's own]
            monitor: Option<u32> => .needs(&["maximize", "left", "right"]),
        }.one_of(&["bounds", "maximize", "minimize", "restore", "left", "right"])
            .examples(&["--left --app mousepad", "--bounds 0,0,800,600 --app mousepad", "--maximize --monitor 1 --app mousepad"]);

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

        /// Print an element's text
        Text "text" -> results::ElementText {
            selector: String => .element(),
            lines: Option<String> => .kind(Lines),
            /// Only what is selected
            selection: bool => .excludes(&["lines"]),
            /// In runs, each with its weight, slant, size and colour
            format: bool,
        }.reads().examples(&[r#""Edit#*" --app mousepad"#, "e12 --lines 100:120", r#""Document#*" --selection --format --app soffice"#]);

        /// Print a table or a grid as CSV
        Table "table" -> results::Rows {
            selector: String => .element(),
            /// Only these cells, such as A1:C20
            range: Option<String> => .kind(Range),
        }.reads().examples(&[r#""Table#*" --range A1:C20 --app soffice"#]);

        /// Query the tree, as the table `elements`, with read-only SQL, and print CSV
        Sql "sql" -> results::Rows {
            /// One SELECT. The columns are id, parent_id, depth, role, name, value, automation_id, label, enabled,
            /// offscreen, x, y, w, h, ref, states, class_name and framework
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
            /// All of a web page, with what is scrolled away
            full_page: bool => .excludes(&["selector"]),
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
            gone: bool => .excludes(&["text", "title", "process", "url"]),
            /// Exactly this many elements match the selector
            count: Option<u32> => .excludes(&["gone", "text", "state"]).needs(&["selector"]),
            /// The element is in this state
            state: Option<ElementState> => .excludes(&["gone", "text"]).needs(&["selector"]),
            /// Its value, or else its name, holds this text in any case
            text: Option<String> => .kind(Expected).excludes(&["title", "process", "url"]),
            /// A window's title holds this text in any case
            title: Option<String> => .kind(Expected),
            /// The web page's address holds this text in any case
            url: Option<String> => .kind(Expected),
            /// Compare the whole text, title or address, instead of a part
            exact: bool => .needs(&["text", "title", "url"]),
            /// The text, the title or the address is a regular expression
            regex: bool => .needs(&["text", "title", "url"]).excludes(&["exact"]),
            /// Letter case counts
            case_sensitive: bool => .needs(&["text", "title", "url"]),
            /// The text, the title or the address must not match
            negate: bool => .needs(&["text", "title", "url"]),
            /// A process of this name runs
            process: Option<String> => .kind(Name),
        }.reads().one_of(&["selector", "title", "process", "url"]).examples(&[
            r#""Button#Save" --app mousepad"#,
            r#""Window#Save As" --gone --app mousepad"#,
            "--title notes.txt --timeout 20000",
        ]);

        /// Check what `wait` checks, and on failure give the reason instead of `timeout`
        Assert "assert" -> Option<results::Text> { ..Wait }
            .reads().one_of(&["selector", "title", "process", "url"]).examples(&[r#""Edit#*" --text Hello --app mousepad"#]);
    }

    "Act" {
        /// Click an element or a point
        Click "click" -> () {
            selector: String => .element(),
            /// The button
            button: Button => .shorthand("right", "right", "With the secondary button")
                .shorthand("middle", "middle", "With the middle button"),
            /// How many clicks in quick succession
            click_count: u32 = 1 => .range(1, 3).shorthand("double", 2, "Twice").shorthand("triple", 3, "Three times"),
            at: Option<String> => .kind(Offset),
            with: Option<String> => .kind(Modifiers),
        }.examples(&[r#""Button#Save" --app mousepad"#, "e12 --right", "e12 --at 25%,50% --with Ctrl", "point:640,400 --app gimp"]);

        /// Move the pointer onto an element or a point
        Hover "hover" -> () {
            selector: String => .element(),
            at: Option<String> => .kind(Offset),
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
            /// How many milliseconds to keep each chord down
            hold: Option<u32> => .range(0, limits::HOLD_MS),
        }.examples(&["Ctrl+S --app mousepad", r#""Down, Down, Enter" --into e12"#, "Down --repeat 5", "Right --hold 800"]);

        /// Paste text at the caret, and put the clipboard's content back
        Paste "paste" -> () {
            text: String => .kind(Content).positional(),
            /// Focus this element first
            selector: Option<String> => .kind(Selector).option("into"),
        }.examples(&[r#""Hello" --app mousepad"#, "- --into e12 < chapter.txt"]);

        /// Select text in an element, or put the caret beside it
        SelectText "select-text" -> () {
            selector: String => .element(),
            /// The text to select, in its own letter case [default: all of it]
            text: Option<String> => .kind(Name).positional(),
            /// Which of its occurrences, counted from 1
            nth: Option<u32> => .range(1, u32::MAX).needs(&["text"]),
            lines: Option<String> => .kind(Lines),
            /// Select nothing, and put the caret there
            caret: Option<Caret>,
        }.pattern("Text").examples(&[r#""Document#*" "brown fox" --app soffice"#, "e12 --lines 3:7", "e12 Total --nth 2 --caret after"]);

        /// Choose exactly these options of a drop-down, a list, a tree, a set of tabs or a radio group
        Select "select" -> () {
            selector: String => .element(),
            /// Each option as it is shown. In a sheet, a range such as A1:C20
            options: Vec<String> => .kind(Names).positional().required(),
        }.examples(&[r#""ComboBox#Country" Norway --app firefox"#, "e12 a.txt c.txt", r#""Table#*" A1:C20 --app soffice"#]);

        /// Choose a menu item by its path, such as "File > Save As"
        Menu "menu" -> Option<results::Text> {
            /// The names from the menu bar down, with > between them
            path: String => .kind(MenuPath).positional(),
            /// In the context menu of this element
            on: Option<String> => .kind(Selector),
            /// Choose nothing, and say whether the item is enabled and checked
            state: bool,
            /// Choose nothing, and fail unless the item is in this state
            expect: Option<MenuState>,
        }.examples(&[r#""File > Save As" --app mousepad"#, "Rename --on e12", r#""View > Ruler" --state --app soffice"#]);

        /// Do one of an element's accessibility actions, or list them
        Invoke "invoke" -> Option<results::Actions> {
            selector: String => .element(),
            /// The action. Without it, the element's actions are listed
            name: Option<String> => .kind(Name).positional(),
        }.changes_with(&["name"]).examples(&["e12", "e12 activate"]);

        /// Turn the wheel over an element, a point or the window
        Scroll "scroll" -> () {
            /// The way that the view moves through the content
            direction: Direction = Direction::Down => .positional().required(),
            /// The element to scroll [default: the window]
            selector: Option<String> => .element(),
            /// How many notches
            amount: u32 = 3 => .range(1, limits::SCROLL_NOTCHES),
            at: Option<String> => .kind(Offset).needs(&["selector"]),
            with: Option<String> => .kind(Modifiers),
        }.pattern("Scroll").examples(&["down --app mousepad", "up e12 --amount 10", "up point:640,400 --with Ctrl --app gimp"]);

        /// Drag from one element or point to another
        Drag "drag" -> () {
            /// The selector of what is dragged
            from: String => .element(),
            /// The selector of where it is dropped
            to: String => .element(),
            at: Option<String> => .kind(Offset),
            /// Where to drop, as an offset in the second element. If that is the first again, it may lie outside
            to_at: Option<String> => .kind(Offset),
            /// The application of the second element, if it is another
            to_app: Option<String> => .kind(Name),
            /// A place to pass through: an offset in the first element, or point:X,Y
            via: Vec<String> => .kind(Waypoints),
            /// How many milliseconds to wait after pressing, and again before letting go
            hold: Option<u32> => .range(0, limits::HOLD_MS),
            /// The button
            button: Button => .shorthand("right", "right", "With the secondary button")
                .shorthand("middle", "middle", "With the middle button"),
            with: Option<String> => .kind(Modifiers),
        }.examples(&["e12 e40", "e7 e7 --at 100,100 --to-at 300,200 --via 300,100", r#"e12 "Edit#*" --to-app mousepad"#]);

        /// Print what the clipboard holds, or put something on it
        ///
        /// What a password manager has marked as secret is never read.
        Clipboard "clipboard" -> Option<results::Copied> {
            /// Put this on the clipboard. With --image, give it no text
            set: Option<String> => .kind(Content),
            /// HTML instead of plain text
            html: bool => .excludes(&["image", "files"]),
            /// The picture: a new PNG file to save it in, or with --set the PNG file to put there
            image: Option<String> => .kind(Path).excludes(&["files"]),
            /// Files, one path a line
            files: bool,
        }.changes_with(&["set"]).examples(&["", "--set Hello", "--html", "--set --image logo.png", "--set notes.txt --files"]);
    }

    "Web pages" {
        /// Go to the tab's previous page
        Back "back" -> () {}
            .for_pages().examples(&["--browser chromium"]);

        /// Go to the tab's next page
        Forward "forward" -> () {}
            .for_pages().examples(&["--browser chromium"]);

        /// Load the page again
        Reload "reload" -> () {}
            .for_pages().examples(&["--browser chromium"]);

        /// Print what the tab's pages have logged
        Console "console" -> results::Console {
            /// Only messages that hold this text, in any case
            text: Option<String> => .positional(),
            /// Only errors and uncaught exceptions
            errors: bool,
            /// Only those after the one with this number
            after: Option<u32>,
        }.reads().for_pages().examples(&["--errors --browser chromium"]);

        /// Print what the tab's pages have requested, with each status
        Requests "requests" -> results::Requests {
            /// Only addresses that hold this text, in any case
            text: Option<String> => .positional(),
            /// Only those with no response, or with a status from 400
            errors: bool,
            /// Only those after the one with this number
            after: Option<u32>,
        }.reads().for_pages().examples(&["/api/ --browser chromium", "--errors --browser firefox"]);

        /// Run JavaScript in the page, and print its value as JSON
        ///
        /// A script can read cookies and passwords, so a model may use this only if the config allows it.
        Eval "eval" -> results::Evaluated {
            /// An expression, or statements. A promise is waited for
            script: String => .positional(),
        }.for_pages().examples(&["document.title --browser chromium"]);
    }
}
