//! What lasts from one command to the next, for one caller: a flow, an agent, or a single verb.

use std::collections::BTreeMap;
use std::sync::Arc;

use deskhand_backend::{Cancel, Image, Process};
use deskhand_base::text::fold;
use deskhand_base::{Rect, Result};
use deskhand_os::Caller;
use deskhand_protocol::Surface;
use deskhand_tree::WindowId;

use super::PendingEffect;
use crate::config::Config;
use crate::guard::secrets::Secrets;
use crate::live::lifetime::Lifetime;

type EffectCheck = Box<dyn Fn(&PendingEffect<'_>) -> Result<()> + Send + Sync>;

pub struct Session {
    pub(crate) caller: Caller,
    pub(crate) cancel: Cancel,
    pub(crate) current: Option<Current>,
    pub(crate) name_bindings: NameBindings,
    /// The applications that it has driven, until it has been told of their end.
    pub(crate) used: Vec<Arc<Lifetime>>,
    pub(crate) target_locked: bool,
    pub(crate) pin: Option<Pin>,
    /// The current application and the pin of the surface that the running command is not for.
    set_aside: (Option<Current>, Option<Pin>),
    pub(crate) surface: Surface,
    pub(crate) stops_reads: bool,
    pub(crate) secrets: Secrets,
    /// Secrets that the caller, a model, does not know and must not learn.
    pub(crate) withheld: Secrets,
    pub(crate) captures_click_targets: bool,
    pub(crate) captures_only_target: bool,
    pub(crate) click_capture: Option<(Image, Rect)>,
    pub(crate) config: Option<Config>,
    pub(crate) effect_check: Option<EffectCheck>,
    pub(crate) is_off_timeline: bool,
    pub(crate) keys_follow_dialogs: bool,
}

/// The application that was last launched, activated or used.
#[derive(Clone)]
pub(crate) struct Current {
    pub process: Process,
    /// The name of the launcher that led to it, which also names it.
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
        let secrets = Secrets::default();
        Self {
            caller,
            cancel,
            secrets,
            withheld: Secrets::default(),
            current: None,
            name_bindings: NameBindings::default(),
            used: Vec::new(),
            target_locked: false,
            pin: None,
            set_aside: (None, None),
            surface: Surface::Desktop,
            stops_reads: false,
            captures_click_targets: false,
            captures_only_target: false,
            click_capture: None,
            config: None,
            effect_check: None,
            is_off_timeline: false,
            keys_follow_dialogs: false,
        }
    }

    /// The next of an agent's calls: it keeps the current application and the secrets, and is cancelled by itself.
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

    /// The process name of the current application.
    pub fn application(&self) -> Option<&str> {
        self.current.as_ref().map(|current| current.process.name.as_str())
    }

    /// That of its last command.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// A page and a desktop each have their own current application and their own target lock.
    pub(crate) fn swap_surfaces(&mut self) {
        std::mem::swap(&mut self.current, &mut self.set_aside.0);
        std::mem::swap(&mut self.pin, &mut self.set_aside.1);
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// What is added here is masked in every outcome.
    pub fn secrets_mut(&mut self) -> &mut Secrets {
        &mut self.secrets
    }

    /// Masks all the secrets that it knows of.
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

    /// From now on, a picture of an application is blank wherever the screen shows something else.
    pub fn capture_only_target(&mut self) {
        self.captures_only_target = true;
    }

    /// The last picture that `capture_click_targets` has kept, with the element's place.
    pub fn take_click_capture(&mut self) -> Option<(Image, Rect)> {
        self.click_capture.take()
    }

    /// Judges its commands by `config`, and not by the file as it is then.
    pub fn use_config(&mut self, config: Config) {
        self.config = Some(config);
    }

    /// Has `effect_check` approve each side effect on an application, just before it. Its error is the command's.
    pub fn check_effects_with(
        &mut self,
        effect_check: impl Fn(&PendingEffect<'_>) -> Result<()> + Send + Sync + 'static,
    ) {
        self.effect_check = Some(Box::new(effect_check));
    }

    /// For a caller that records what it does in its own words.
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
