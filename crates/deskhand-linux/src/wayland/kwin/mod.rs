//! KWin: a script for its windows, its fake input, and its D-Bus services for screenshots and shortcuts.

mod capture;
mod devices;
pub mod permission;
mod script;
mod shortcut;

use deskhand_backend::keys::Chord;
use deskhand_backend::{ChangeSink, Hotkey, Image, Press, Subscription, WindowKind};
use deskhand_base::{Point, Rect, Result};
use deskhand_os::Caller;
use serde::de::IgnoredAny;
use serde_json::json;

use self::devices::FakeInput;
use self::script::Script;
use super::compositor::{Command, Compositor, Devices, Scene, View};

const SERVICE: &str = "org.kde.KWin";

pub struct KWin {
    script: Script,
    caller: Caller,
}

impl KWin {
    pub fn open(caller: &Caller) -> Result<Self> {
        Ok(Self { script: Script::load(caller)?, caller: caller.clone() })
    }
}

impl Compositor for KWin {
    fn name(&self) -> &'static str {
        "KWin"
    }

    fn forgets_focus(&self) -> bool {
        true
    }

    fn scene(&self) -> Result<Scene> {
        self.script.ask(json!({"method": "scene"}))
    }

    fn view_at(&self, scene: &Scene, point: Point) -> Result<Option<u64>> {
        let is_hit = |View { window, .. }: &&View| {
            !window.minimized && window.kind != WindowKind::ToolTip && window.bounds.contains(point)
        };
        Ok(scene.views.iter().find(is_hit).map(|view| view.handle))
    }

    fn command(&self, handle: u64, command: Command) -> Result<()> {
        self.script
            .ask::<IgnoredAny>(json!({"method": "command", "handle": handle, "command": command}))
            .map(drop)
    }

    fn watch(&self, sink: ChangeSink) -> Result<Subscription> {
        Ok(self.script.watch(sink))
    }

    fn copy(&self, part: Rect) -> Result<Image> {
        capture::copy(&self.caller, part)
    }

    fn devices(&self) -> Result<Box<dyn Devices>> {
        Ok(Box::new(FakeInput::create(&self.caller)?))
    }

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        shortcut::register(&self.caller, chord, pressed)
    }
}
