//! State that lasts between the commands of one caller: a flow, an agent, or a single verb.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use deskhand_backend::{Cancel, Image, Process, Window};
use deskhand_base::text::fold;
use deskhand_base::{Rect, Result};
use deskhand_os::Caller;
use deskhand_protocol::Surface;
use deskhand_tree::{Tree, WindowId};

use super::same_process;
use crate::config::Config;
use crate::guard::secrets::Secrets;
use crate::live::ExitWatch;

type EffectCheck = Box<dyn Fn(&PendingEffect<'_>) -> Result<()> + Send + Sync>;

/// What a session's guardrails see just before a side effect. For real input, the input lock is already held.
pub struct PendingEffect<'a> {
    pub tree: &'a Tree,
    pub windows: &'a [Window],
    /// The window that will receive the effect.
    pub receiver: Option<&'a Window>,
    pub focused: Option<WindowId>,
    /// Whether the command has already sent something.
    pub has_sent: bool,
}

#[derive(Default)]
pub struct Session {
    pub(crate) caller: Caller,
    pub(crate) cancel: Cancel,
    pub(crate) current: Option<Current>,
    pub(crate) name_bindings: NameBindings,
    /// The applications that the session has driven. Each is removed once its exit has been reported.
    pub(crate) used: Vec<Arc<ExitWatch>>,
    pub(crate) target_locked: bool,
    pub(crate) pin: Option<Pin>,
    /// The current application and the pin of the surface that the running command is not for.
    other_surface: (Option<Current>, Option<Pin>),
    pub(crate) surface: Surface,
    pub(crate) stops_reads: bool,
    pub(crate) secrets: Secrets,
    /// Secrets that the caller, a model, does not know and must not learn.
    pub(crate) withheld: Secrets,
    pub(crate) captures_click_targets: bool,
    pub(crate) captures_only_target: bool,
    pub(crate) ignores_late_changes: bool,
    pub(crate) click_capture: Option<(Image, Rect)>,
    pub(crate) config: Option<Config>,
    pub(crate) effect_check: Option<EffectCheck>,
    pub(crate) is_off_timeline: bool,
    pub(crate) keys_follow_dialogs: bool,
    /// Once it is set, a command that has sent nothing stops waiting.
    pub(crate) interruption: Arc<AtomicBool>,
}

/// The application that was last launched, activated or used.
#[derive(Clone)]
pub(crate) struct Current {
    pub process: Process,
    /// The name that it was launched by, which also works as its name in targets.
    pub launched_as: String,
}

/// The program that each name for an application has led to.
#[derive(Clone, Default)]
pub(crate) struct NameBindings(BTreeMap<String, String>);

impl NameBindings {
    pub fn set(&mut self, name: &str, process: &Process) {
        self.0.insert(fold(name), process.name.clone());
    }

    pub fn forget(&mut self, name: &str) {
        self.0.remove(&fold(name));
    }

    pub fn allow(&self, name: &str, process: &Process) -> bool {
        self.0.get(&fold(name)).is_none_or(|program| *program == process.name)
    }
}

/// What the target lock holds.
#[derive(Clone)]
pub(crate) struct Pin {
    pub process: Process,
    pub window: WindowId,
}

impl Session {
    pub fn new(caller: Caller, cancel: Cancel) -> Self {
        Self { caller, cancel, ..Self::default() }
    }

    /// A session for an agent's next call. Keeps the current application and the secrets, with a new `cancel`.
    #[must_use]
    pub fn continued(&self, caller: Caller, cancel: Cancel) -> Self {
        Self {
            current: self.current.clone(),
            name_bindings: self.name_bindings.clone(),
            used: self.used.clone(),
            surface: self.surface,
            captures_only_target: self.captures_only_target,
            secrets: self.secrets.clone(),
            withheld: self.withheld.clone(),
            ..Self::new(caller, cancel)
        }
    }

    /// Like `continued`, for looking beside this session's own commands, on either surface.
    #[must_use]
    pub fn onlooker(&self) -> Self {
        Self {
            other_surface: (self.other_surface.0.clone(), None),
            ..self.continued(self.caller.clone(), self.cancel.clone())
        }
    }

    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    /// Setting it makes the running command give up its wait, unless it has sent something.
    pub fn interruption(&self) -> Arc<AtomicBool> {
        self.interruption.clone()
    }

    /// The process name of the current application.
    pub fn application(&self) -> Option<&str> {
        self.current.as_ref().map(|current| current.process.name.as_str())
    }

    pub(crate) fn is_current(&self, process: &Process) -> bool {
        self.current.as_ref().is_some_and(|current| same_process(&current.process, process))
    }

    /// The surface of the last command.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// A page and a desktop each have their own current application and their own target lock.
    pub(crate) fn swap_surfaces(&mut self) {
        std::mem::swap(&mut self.current, &mut self.other_surface.0);
        std::mem::swap(&mut self.pin, &mut self.other_surface.1);
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// The secrets to mask in every outcome.
    pub fn secrets_mut(&mut self) -> &mut Secrets {
        &mut self.secrets
    }

    /// Masks every secret that the session knows.
    pub fn mask(&self, text: &str) -> String {
        self.all_secrets().mask(text)
    }

    /// Pins the first application that a command reaches. Only `Launch`, `Navigate` and `Activate` move the pin.
    pub fn lock_target(&mut self) {
        self.target_locked = true;
    }

    /// From now on, keeps a picture of the application whenever the pointer has arrived at an element.
    pub fn capture_click_targets(&mut self) {
        self.captures_click_targets = true;
    }

    /// For a caller that does not decide by an action's `changes`. Its actions return once the application is idle, even if
    /// a timer that cannot be seen may still change the screen.
    pub fn ignore_late_changes(&mut self) {
        self.ignores_late_changes = true;
    }

    /// From now on, a picture of an application is blank wherever the screen shows something else.
    pub fn capture_only_target(&mut self) {
        self.captures_only_target = true;
    }

    /// The last picture that `capture_click_targets` has kept, with the element's place.
    pub fn take_click_capture(&mut self) -> Option<(Image, Rect)> {
        self.click_capture.take()
    }

    /// Uses `config` for the session's commands, instead of reading the file each time.
    pub fn use_config(&mut self, config: Config) {
        self.config = Some(config);
    }

    /// Runs `effect_check` just before each side effect on an application. An error from it fails the command.
    pub fn check_effects_with(
        &mut self,
        effect_check: impl Fn(&PendingEffect<'_>) -> Result<()> + Send + Sync + 'static,
    ) {
        self.effect_check = Some(Box::new(effect_check));
    }

    /// For a caller that writes its own timeline entries.
    pub fn keep_off_timeline(&mut self) {
        self.is_off_timeline = true;
    }

    /// For a caller whose target stands for a window with all its dialogs: keys go to the one that is modal.
    pub fn let_keys_follow_dialogs(&mut self) {
        self.keys_follow_dialogs = true;
    }

    /// Lets the kill switch end this session's waits and reads too, as a running flow needs.
    pub fn stop_reads_too(&mut self) {
        self.stops_reads = true;
    }
}
