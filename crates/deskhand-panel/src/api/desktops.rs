//! The desktops that the page can use: the panel's own, and those of `deskhand desktop start`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use deskhand_base::Result;
use deskhand_client::{Client, Connection, Desktop, Needs, Setup};
use deskhand_os::{Caller, lock};

pub struct Desktops {
    setup: Setup,
    pub own: Client,
    /// A connection is kept until the panel ends, because the page holds its refs.
    named: Mutex<BTreeMap<String, Arc<Client>>>,
}

impl Desktops {
    pub fn new(setup: &Setup) -> Self {
        Self { setup: setup.clone(), own: Client::new(setup.clone()), named: Mutex::default() }
    }

    /// Connects on first use, because reports, rules and the kill switch need no desktop.
    pub fn connect(&self, name: Option<&str>, caller: &Caller) -> Result<Arc<Connection>> {
        let Some(name) = name else { return self.own.connect(caller, Needs::Desktop) };
        let new =
            || Arc::new(Client::new(Setup { desktop: Desktop::Named(name.into()), ..self.setup.clone() }));
        let client = lock(&self.named).entry(name.into()).or_insert_with(new).clone();
        client.connect(caller, Needs::Desktop)
    }

    pub fn disconnect(&self) {
        self.own.disconnect();
        lock(&self.named).clear();
    }
}
