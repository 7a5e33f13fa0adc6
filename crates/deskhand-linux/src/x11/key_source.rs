//! Distinguishes physical keys from those that a program sends through XTEST.
//!
//! A key event does not name its device. But XInput 2 reports each switch of keyboard, in order with the keys.

use deskhand_base::ErrorType;
use x11rb::connection::RequestConnection;
use x11rb::protocol::xinput::{
    self, ConnectionExt as _, Device, DeviceChangedEvent, DeviceId, DeviceType, EventMask, XIEventMask,
};

use super::connection::{XConnection, XResult};

pub(super) struct KeySource {
    /// The keyboards that the server keeps for XTEST.
    synthetic: Vec<DeviceId>,
    current: DeviceId,
}

impl KeySource {
    /// From now on `conn` gets the events that `note` takes.
    pub fn follow(conn: &XConnection) -> XResult<Self> {
        let lacking = || {
            ErrorType::InputUnavailable
                .because("The X server lacks XInput 2, which tells a person's keys from a program's.")
                .with_hint("Use a newer server, or take keyFilter out of the config.")
        };
        conn.extension_information(xinput::X11_EXTENSION_NAME)?.ok_or_else(lacking)?;
        conn.xinput_xi_query_version(2, 0)?.reply().map_err(|_| lacking())?;
        let changes =
            EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![XIEventMask::DEVICE_CHANGED] };
        conn.xinput_xi_select_events(conn.root, &[changes])?;

        let devices = conn.xinput_xi_query_device(Device::ALL)?.reply()?.infos;
        let synthetic = devices.iter().filter(|device| device.name.ends_with(b"XTEST keyboard"));
        let core = devices.iter().find(|device| device.type_ == DeviceType::MASTER_KEYBOARD);
        Ok(Self {
            synthetic: synthetic.map(|device| device.deviceid).collect(),
            current: core.and_then(|core| core.classes.first()).ok_or_else(lacking)?.sourceid,
        })
    }

    pub fn note(&mut self, change: &DeviceChangedEvent) {
        if change.classes.iter().any(|class| class.data.as_key().is_some()) {
            self.current = change.sourceid;
        }
    }

    /// Whether the keys since the last noted switch come from a physical keyboard.
    pub fn is_physical(&self) -> bool {
        !self.synthetic.contains(&self.current)
    }
}
