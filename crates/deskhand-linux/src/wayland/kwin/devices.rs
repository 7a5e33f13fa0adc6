//! KWin's fake input. Its keys go through the user's own layout.

use deskhand_backend::Direction;
use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use wayland_protocols_plasma::fake_input::client::org_kde_kwin_fake_input::OrgKdeKwinFakeInput;
use wayland_protocols_plasma::keystate::client::org_kde_kwin_keystate::OrgKdeKwinKeystate;

use super::{SERVICE, permission};
use crate::bus::{self, Call};
use crate::wayland::compositor::{Devices, Event, Keyboard, code_of_button};
use crate::wayland::connection::{Connection, socket_of};
use crate::wayland::layout::SharedKeyboard;

/// The first with keys.
const VERSION: u32 = 4;
/// Fake input has no notches, and toolkits take this distance for one.
const NOTCH: f64 = 10.0;

pub struct FakeInput {
    connection: Connection,
    bus: bus::Connection,
    input: OrgKdeKwinFakeInput,
    locks: OrgKdeKwinKeystate,
}

impl FakeInput {
    pub fn create(caller: &Caller) -> Result<Self> {
        let mut connection = Connection::open(&socket_of(caller))?;
        let refused = |_| permission::missing(ErrorType::InputUnavailable, "send input");
        let input: OrgKdeKwinFakeInput = connection.bind_version(VERSION).map_err(refused)?;
        input.authenticate("deskhand".into(), "To operate applications for you".into());
        let locks = connection.bind().map_err(refused)?;
        connection.sync()?;
        connection.follow_layouts()?;
        Ok(Self { connection, bus: bus::session(caller)?, input, locks })
    }

    /// The lock screen would take the keys as a password.
    fn check_unlocked(&mut self) -> Result<()> {
        let name = "org.freedesktop.ScreenSaver";
        let reply =
            self.bus.call(Call::new(SERVICE, "/ScreenSaver", name, "GetActive", &()), &bus::starting())?;
        if reply.value() != Some(true) {
            return Ok(());
        }
        Err(ErrorType::InputUnavailable
            .because("The desktop is locked.")
            .with_hint("Unlock it, or use `--background`."))
    }
}

impl Devices for FakeInput {
    fn send(&mut self, events: &[Event]) -> Result<()> {
        if !events.iter().all(|event| matches!(event, Event::Key(_, false) | Event::Button(_, false))) {
            self.check_unlocked()?;
        }
        for event in events {
            match *event {
                // At the pixel's middle KWin would round up.
                Event::Move(to) => {
                    self.input.pointer_motion_absolute(f64::from(to.x) + 0.25, f64::from(to.y) + 0.25)
                }
                Event::Button(button, is_down) => self.input.button(code_of_button(button), is_down.into()),
                Event::Wheel(direction) => {
                    let is_across = matches!(direction, Direction::Left | Direction::Right);
                    let is_back = matches!(direction, Direction::Left | Direction::Up);
                    self.input.axis(is_across.into(), if is_back { -NOTCH } else { NOTCH });
                }
                Event::Key(code, is_down) => self.input.keyboard_key(code, is_down.into()),
            }
        }
        self.connection.sync()
    }

    fn keyboard(&mut self) -> Result<Keyboard> {
        self.locks.fetchStates();
        self.connection.sync()?;
        let call = Call::new(SERVICE, "/Layouts", "org.kde.KeyboardLayouts", "getLayout", &());
        let current = self.bus.call(call, &bus::starting())?.value::<u32>().map(|index| index as usize);
        let received = &self.connection.received;
        let [has_caps_lock, has_num_lock] = received.locks;
        Ok(Keyboard::Shared(SharedKeyboard {
            layouts: received.layouts.clone(),
            current,
            has_caps_lock,
            has_num_lock,
        }))
    }
}
