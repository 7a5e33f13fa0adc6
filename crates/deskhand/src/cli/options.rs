//! The options that every subcommand takes, before or after its arguments.

use std::path::PathBuf;

use clap::ArgMatches;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use deskhand_backend::{Browser, BrowserKind, Compositor, DebugAddress, DesktopOptions, Profile};
use deskhand_base::{ErrorType, Result};
use deskhand_client::{Defaults, Desktop, Setup};
use deskhand_protocol::{RouteChoice, Surface, Target};
use deskhand_tree::WindowId;

use super::output::Format;
use crate::cli::usage::at_least;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Common options", next_display_order = 100)]
pub struct Options {
    /// The application: its process's name, its own name or its title [default: $DESKHAND_APP]
    #[arg(long, global = true, value_name = "NAME")]
    pub app: Option<String>,

    /// The application, by its process id
    #[arg(long, global = true, value_name = "N")]
    pub pid: Option<u32>,

    /// One window, by the id that `deskhand windows` prints
    #[arg(long, global = true, value_name = "ID", value_parser = window_id)]
    pub window: Option<WindowId>,

    /// Work on this desktop, which `deskhand desktop start` has started (Linux)
    #[arg(long, global = true, value_name = "NAME")]
    pub desktop: Option<String>,

    /// Work on a web page in this browser, instead of the desktop. Flows choose the web themselves, and use chromium unless told
    #[arg(long, global = true, value_name = "NAME", value_parser = browser_kind(), ignore_case = true)]
    pub browser: Option<BrowserKind>,

    /// Work on a web page, and show the browser's window
    #[arg(long, global = true)]
    pub headed: bool,

    /// Work on a web page, in a browser that keeps its logins under this name
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,

    /// Work on a page of a running Chromium, Edge, Electron, WebView2 or Qt WebEngine program, by its debugging port
    #[arg(long, global = true, value_name = "[HOST:]PORT", conflicts_with_all = ["profile", "headed"])]
    pub connect: Option<DebugAddress>,

    /// Work on a web page, and give it this size
    #[arg(long, global = true, value_name = "WxH", value_parser = screen_size)]
    pub viewport: Option<(u16, u16)>,

    /// Print the result, or the error, as JSON on standard output
    #[arg(long, global = true)]
    pub json: bool,

    /// How long to wait, in milliseconds [default: 5000; 30000 for launch and navigate]
    #[arg(long, global = true, value_name = "MS", value_parser = at_least::<u64>(0), allow_negative_numbers = true)]
    pub timeout: Option<u64>,

    /// Use accessibility actions only: never move the pointer or take the focus
    #[arg(long, global = true)]
    pub background: bool,

    /// Find and check everything, but change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
}

/// The options of each subcommand that can start a private desktop.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct PrivateOptions {
    /// The home folder of programs on the private desktop, which may be your own [default: a fresh one]
    #[arg(long, value_name = "DIR")]
    pub home: Option<PathBuf>,

    /// The size of the private desktop's screen [default: 1600x1000]
    #[arg(long, value_name = "WxH", value_parser = screen_size)]
    pub screen: Option<(u16, u16)>,

    /// Make the private desktop a Wayland one, with this compositor: sway, kwin or gnome
    #[arg(long, value_name = "NAME", value_parser = compositor)]
    pub compositor: Option<Compositor>,
}

impl PrivateOptions {
    pub fn desktop_options(&self) -> DesktopOptions {
        DesktopOptions { home: self.home.clone(), screen: self.screen, compositor: self.compositor }
    }

    pub fn setup(&self, headless: bool, options: &Options) -> Setup {
        let desktop = if headless { Desktop::Private } else { Desktop::Shared };
        Setup { desktop, private: self.desktop_options(), browser: options.browser(), ..Setup::default() }
    }

    /// Without a private desktop, programs would use the user's own settings whatever `--home` says.
    pub fn check(&self, is_private: bool) -> Result<()> {
        if is_private || self.desktop_options() == DesktopOptions::default() {
            return Ok(());
        }
        let option = match (&self.home, self.screen) {
            (Some(_), _) => "`--home` is the home",
            (_, Some(_)) => "`--screen` is the size",
            _ => "`--compositor` is the compositor",
        };
        Err(ErrorType::InvalidParameter
            .because(format!("{option} of a private desktop, and none was asked for."))
            .with_hint("Add `--headless`."))
    }
}

/// The common options, as far as a subcommand uses them together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Common {
    App,
    Process,
    Browser,
    Json,
    Timeout,
    Background,
    DryRun,
}

impl Common {
    const IDS: [(&str, Self); 12] = [
        ("app", Self::App),
        ("pid", Self::Process),
        ("window", Self::Process),
        ("browser", Self::Browser),
        ("headed", Self::Browser),
        ("profile", Self::Browser),
        ("connect", Self::Browser),
        ("viewport", Self::Browser),
        ("json", Self::Json),
        ("timeout", Self::Timeout),
        ("background", Self::Background),
        ("dry_run", Self::DryRun),
    ];

    pub fn of(id: &str) -> Option<Self> {
        Self::IDS.into_iter().find(|(known, _)| *known == id).map(|(_, common)| common)
    }

    /// The target options that were given and have no effect. Other options are not listed, since a wrapper may add them to
    /// every command.
    pub fn unused_options(matches: &ArgMatches, uses: &[Self]) -> Vec<String> {
        let is_unused = |&(id, common): &(&str, Self)| {
            matches!(common, Self::App | Self::Process | Self::Browser)
                && !uses.contains(&common)
                && matches.value_source(id) == Some(ValueSource::CommandLine)
        };
        Self::IDS.into_iter().filter(is_unused).map(|(id, _)| format!("--{id}")).collect()
    }
}

impl Options {
    /// Refuses `--dry-run` for a subcommand that cannot honour it.
    pub fn refuse_dry_run(&self, subcommand: &str) -> Result<()> {
        if !self.dry_run {
            return Ok(());
        }
        Err(ErrorType::InvalidParameter
            .because(format!("`{subcommand}` has no dry run."))
            .with_hint("Leave out `--dry-run`."))
    }

    /// Refuses `--app` and the like for a subcommand that deletes the data of all applications.
    pub fn refuse_target(&self, reason: &str) -> Result<()> {
        if self.target() == Target::default() {
            return Ok(());
        }
        Err(ErrorType::InvalidParameter.because(reason).with_hint("Name none, if that is what you mean."))
    }

    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text }
    }

    pub fn target(&self) -> Target {
        Target { app: self.app.clone(), pid: self.pid, window: self.window, title: None }
    }

    pub fn browser(&self) -> Browser {
        let profile = (self.connect.clone().map(Profile::Connected))
            .or_else(|| self.profile.clone().map(Profile::Kept))
            .unwrap_or_default();
        Browser {
            kind: self.browser.unwrap_or_default(),
            headed: self.headed,
            profile,
            viewport: self.viewport,
        }
    }

    pub fn surface(&self) -> Surface {
        if self.browser.is_some() || self.browser() != Browser::default() {
            Surface::Web
        } else {
            Surface::Desktop
        }
    }

    pub fn route(&self) -> RouteChoice {
        if self.background { RouteChoice::Background } else { RouteChoice::Input }
    }

    pub fn defaults(&self) -> Defaults {
        Defaults {
            setup: Setup { browser: self.browser(), ..Setup::default() },
            surface: self.surface(),
            target: self.target(),
            timeout_ms: self.timeout,
            route: self.route(),
            dry_run: self.dry_run,
        }
    }
}

fn browser_kind() -> impl TypedValueParser<Value = BrowserKind> {
    let named =
        |name: String| BrowserKind::ALL.into_iter().find(|kind| name.eq_ignore_ascii_case(kind.name()));
    PossibleValuesParser::new(BrowserKind::ALL.map(BrowserKind::name))
        .map(move |name| named(name).unwrap_or_default())
}

fn compositor(name: &str) -> Result<Compositor, &'static str> {
    let named = Compositor::ALL.into_iter().find(|it| name.eq_ignore_ascii_case(it.name()));
    named.ok_or("give sway, kwin or gnome, or leave the option out for X11")
}

fn screen_size(text: &str) -> Result<(u16, u16), &'static str> {
    let length = |text: &str| text.trim().parse().ok().filter(|length| (200..=8192).contains(length));
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| length(width).zip(length(height)));
    size.ok_or("a size is like 1920x1080, with each side from 200 to 8192")
}

/// Text output gives ids in hexadecimal, and JSON gives them as numbers.
fn window_id(text: &str) -> Result<WindowId, &'static str> {
    let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number
        .map(WindowId)
        .map_err(|_| "a window id is a number such as 0x1a00003; `deskhand windows` lists them")
}
