//! Starts a session: its desktop, and the application that it launches or attaches to.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, Progress, Window};
use deskhand_client::{Desktop, Needs, Setup};
use deskhand_flow::{Journal, command_line};
use deskhand_protocol::{Request, Target, parse, verbs};
use serde_json::{Value, json};

use super::capabilities::{Capabilities, number};
use super::windows::handle_from;
use super::{InputState, Session};
use crate::Settings;
use crate::error::{INVALID_ARGUMENT, Result, SESSION_NOT_CREATED, read};

const IDLE_SECONDS: f64 = 60.0;
const POLL: Duration = Duration::from_millis(50);

impl Session {
    pub fn begin(mut wanted: Capabilities, settings: &Settings, cancel: &Cancel) -> Result<Self> {
        let idle = number(&wanted.new_command_timeout, "newCommandTimeout")?.unwrap_or(IDLE_SECONDS);
        let usual = &settings.defaults.setup;
        let setup = Setup {
            desktop: if wanted.headless { Desktop::Private } else { usual.desktop.clone() },
            ..usual.clone()
        };
        let connection = setup.open(&settings.caller, Needs::Desktop)?;
        let mut engine_session = deskhand_engine::Session::new(connection.caller.clone(), cancel.clone());
        wanted.secrets.iter().for_each(|secret| engine_session.secrets_mut().add(secret));
        let name = engine_session.mask(wanted.name.as_deref().unwrap_or("WebDriver session"));
        let mut session = Self {
            journal: Journal::begin(&name, &settings.reports, wanted.pictures, &connection.engine)?,
            connection,
            engine_session,
            defaults: settings.defaults.clone(),
            pid: None,
            window: None,
            launch: None,
            closes_app: wanted.should_close_app.unwrap_or(true),
            known: HashMap::new(),
            input: InputState::default(),
            timeouts: json!({"implicit": 0, "pageLoad": 300_000, "script": 30_000})
                .as_object()
                .cloned()
                .unwrap_or_default(),
            idle_limit: (idle > 0.0).then(|| Duration::from_secs_f64(idle)),
            last_command: Instant::now(),
            echo: std::mem::take(&mut wanted.echo),
        };
        // A client that has gone would never learn of its session.
        if let Err(failure) = session.open(&wanted, cancel).and_then(|()| Ok(cancel.check()?)) {
            session.connection.engine.end_launched();
            session.journal.discard();
            return Err(failure);
        }
        session.last_command = Instant::now();
        Ok(session)
    }

    fn open(&mut self, wanted: &Capabilities, cancel: &Cancel) -> Result<()> {
        if !wanted.timeouts.is_null() {
            self.set_timeouts(&wanted.timeouts)?;
        }
        let extra = number(&wanted.wait_for_app_launch, "ms:waitForAppLaunch")?.unwrap_or(0.0) * 1000.0;
        let limit = number(&wanted.create_session_timeout, "createSessionTimeout")?;
        let usual = self.request(verbs::Launch::default(), Target::default()).timeout_ms;
        let timeout_ms = limit.map_or(usual, |limit| limit as u64) + extra as u64;
        let app = wanted.app.as_str().map_or_else(|| wanted.app.to_string(), |app| app.trim().to_owned());
        let waiting = &Progress::new(Duration::from_millis(timeout_ms), cancel.clone());
        if !wanted.app_top_level_window.is_null() {
            let id = handle_from(&wanted.app_top_level_window)
                .ok_or_else(|| INVALID_ARGUMENT.because("appTopLevelWindow is no window handle."))?;
            return self.attach(&waiting.with_timeout(Duration::ZERO), |window| window.id == id);
        }
        if let Some(source) = &wanted.app_top_level_window_title_match {
            let pattern = parse::pattern(source, true)?;
            return self.attach(waiting, |window| pattern.is_match(&window.title));
        }
        match app.parse::<u32>() {
            _ if wanted.app.is_null() || app.is_empty() => {
                Err(SESSION_NOT_CREATED.because("Give appium:app: a program, or Root for the whole desktop."))
            }
            _ if app.eq_ignore_ascii_case("root") => Ok(()),
            Ok(pid) => self.attach(waiting, |window| window.pid == pid),
            Err(_) => {
                let args = match &wanted.app_arguments {
                    Value::Null => Vec::new(),
                    Value::String(line) => command_line::words(line).ok_or_else(|| {
                        INVALID_ARGUMENT.because("A quote in appArguments is never closed.")
                    })?,
                    list => read(list)?,
                };
                let env = wanted.environ.iter().map(|(name, value)| format!("{name}={value}")).collect();
                let cwd = wanted.app_working_dir.clone().filter(|folder| !folder.is_empty());
                self.launch = Some(command_line::split_launch(
                    &verbs::Launch { program: app, args, env, cwd },
                    &self.connection.caller,
                ));
                self.launch_app(Some(timeout_ms))
            }
        }
    }

    pub(super) fn launch_app(&mut self, timeout_ms: Option<u64>) -> Result<()> {
        let launch = self
            .launch
            .clone()
            .ok_or_else(|| INVALID_ARGUMENT.because("This session was given no program to launch."))?;
        let usual = self.request(launch, Target::default());
        let opened =
            self.act_on(&Request { timeout_ms: timeout_ms.unwrap_or(usual.timeout_ms), ..usual })?.window;
        (self.pid, self.window) = opened.map(|info| (info.window.pid, info.window.id)).unzip();
        Ok(())
    }

    fn attach(&mut self, waiting: &Progress, is_wanted: impl Fn(&Window) -> bool) -> Result<()> {
        loop {
            if let Some(window) = self.windows()?.into_iter().find(&is_wanted) {
                (self.pid, self.window) = (Some(window.pid), Some(window.id));
                return Ok(());
            }
            if waiting.is_overdue() {
                return Err(SESSION_NOT_CREATED
                    .because("No such window is open. `deskhand windows` lists those that are."));
            }
            waiting.pause(POLL)?;
        }
    }
}
