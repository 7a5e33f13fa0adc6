use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, Progress, *};
use deskhand_base::Point;
use deskhand_os::Caller;
use deskhand_tree::{Detail, Element, WindowId};
use tempfile::TempDir;
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::Threading::*;
use windows::core::Owned;

const PATIENCE: Duration = Duration::from_secs(60);

pub fn progress() -> Progress {
    Progress::new(PATIENCE, Cancel::default())
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The one desktop, for one test at a time.
pub struct Desk {
    pub backend: Arc<dyn Backend>,
    _turn: MutexGuard<'static, ()>,
}

impl Desk {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Self { backend: deskhand_windows::connect(&Caller::current()).unwrap(), _turn }
    }

    pub fn input(&self) -> &dyn Input {
        self.backend.input().unwrap()
    }

    pub fn start(&self, program: &Path, args: &[String]) -> Program {
        let launch = Launch { program, args, caller: &Caller::current() };
        let process = self.backend.processes().launch(&launch).unwrap();
        Program { pid: process.pid(), process }
    }

    #[track_caller]
    pub fn window_of(&self, pid: u32, is_it: impl Fn(&Window) -> bool) -> Window {
        let started = Instant::now();
        loop {
            let windows = self.backend.windows().list().unwrap();
            if let Some(window) = windows.iter().find(|window| window.pid == pid && is_it(window)) {
                return window.clone();
            }
            assert!(started.elapsed() < PATIENCE, "no such window among {windows:#?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn activate(&self, id: WindowId) {
        let windows = self.backend.windows();
        windows.activate(id, &progress()).unwrap();
        eventually("the focus", || windows.focused().unwrap().filter(|window| window.id == id));
    }

    /// The self-test window, in front.
    pub fn fixture(&self) -> Fixture {
        let folder = TempDir::new().unwrap();
        let log = folder.path().join("log of it.txt");
        let program = std::path::absolute(env!("CARGO_BIN_EXE_deskhand-test-window")).unwrap();
        let program = self.start(&program, &[log.display().to_string()]);
        let window = self.window_of(program.pid, |_| true);
        let fixture = Fixture { program, window, log, _folder: folder };
        fixture.lines_until("ready");
        self.activate(fixture.window.id);
        fixture
    }

    pub fn attach(&self, pid: u32) -> (Arc<dyn Accessibility>, Arc<Mutex<Vec<Change>>>) {
        let changes = Arc::<Mutex<Vec<Change>>>::default();
        let heard = changes.clone();
        let sink = Arc::new(move |change| heard.lock().unwrap().push(change));
        (self.backend.attach(pid, sink, &progress()).unwrap(), changes)
    }
}

/// Ended when dropped.
pub struct Program {
    pub pid: u32,
    pub process: Box<dyn Launched>,
}

impl Program {
    #[allow(unsafe_code)]
    pub fn kill(&mut self) {
        if self.process.exit_status().is_none() {
            // SAFETY: the handle is ours to close. `self.process` keeps the id from being reused.
            unsafe {
                let handle: Owned<HANDLE> =
                    Owned::new(OpenProcess(PROCESS_TERMINATE, false, self.pid).unwrap());
                let _ = TerminateProcess(*handle, 9);
            }
            eventually("the program's end", || self.process.exit_status());
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Fixture {
    pub program: Program,
    pub window: Window,
    log: PathBuf,
    _folder: TempDir,
}

impl Fixture {
    /// A point of its client area.
    pub fn at(&self, x: i32, y: i32) -> Point {
        Point::new(self.window.client.x + x, self.window.client.y + y)
    }

    /// What it has logged since it was ready.
    pub fn lines(&self) -> Vec<String> {
        self.all_lines().split_off(1)
    }

    #[track_caller]
    pub fn lines_until(&self, last: &str) -> Vec<String> {
        let started = Instant::now();
        while !self.all_lines().iter().any(|line| line == last) {
            assert!(started.elapsed() < PATIENCE, "no {last:?} in {:#?}", self.all_lines());
            std::thread::sleep(Duration::from_millis(20));
        }
        self.lines()
    }

    fn all_lines(&self) -> Vec<String> {
        std::fs::read_to_string(&self.log).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}

pub fn read_all(tree: &dyn Accessibility) -> Vec<Reading> {
    tree.read(&tree.roots(&progress()).unwrap(), Detail::Full, Reach::Descendants, &progress()).unwrap()
}

#[track_caller]
pub fn find(readings: &[Reading], is_it: impl Fn(&Element) -> bool) -> &Reading {
    readings.iter().find(|reading| is_it(&reading.element)).unwrap_or_else(|| panic!("not in {readings:?}"))
}

pub fn text(text: &str) -> Vec<Keystroke> {
    text.chars().map(Keystroke::Char).collect()
}

/// Stops a window's thread, as a long computation would, until this is dropped.
pub struct Frozen(Owned<HANDLE>);

#[allow(unsafe_code)]
impl Frozen {
    pub fn new(window: WindowId) -> Self {
        use windows::Win32::Foundation::HWND;
        use windows::Win32::UI::WindowsAndMessaging::GetWindowThreadProcessId;
        // SAFETY: the handle is ours to close.
        unsafe {
            let thread = GetWindowThreadProcessId(HWND(window.0 as *mut _), None);
            let thread = Owned::new(OpenThread(THREAD_SUSPEND_RESUME, false, thread).unwrap());
            assert_eq!(SuspendThread(*thread), 0);
            Self(thread)
        }
    }
}

#[allow(unsafe_code)]
impl Drop for Frozen {
    fn drop(&mut self) {
        // SAFETY: takes no pointer.
        unsafe { ResumeThread(*self.0) };
    }
}
