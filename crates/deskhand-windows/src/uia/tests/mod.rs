//! Cases that no real provider here shows, against in-process COM objects that follow Microsoft's documentation.
//! They show which calls are made, and not how real providers answer.

#![allow(non_snake_case, non_upper_case_globals)]

/// Methods that deskhand must not call, grouped by signature.
macro_rules! never_called {
    ($($arguments:tt -> $output:ty: $($name:ident)+;)*) => {
        $($(never_called!(@method $name $arguments $output);)+)*
    };
    (@method $name:ident ($($argument:ty),*) $output:ty) => {
        fn $name(&self, $(_: $argument),*) -> windows::core::Result<$output> {
            panic!(concat!(stringify!($name), " was called"))
        }
    };
}

mod blocking;
mod editing;
mod events;
mod fake_automation;
mod fake_element;
mod fake_patterns;
mod fake_range;
mod node;
mod patterns;
mod reading;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use deskhand_backend::{Cancel, Progress, Reach, Reading};
use deskhand_tree::NodeId;
use windows::Win32::UI::Accessibility::IUIAutomation;
use windows::Win32::UI::WindowsAndMessaging::GetDesktopWindow;
use windows::core::ComObject;

use self::fake_automation::FakeAutomation;
use self::node::Node;
use super::client::Client;
use super::reader::Reader;
use super::registry::Identities;
use super::worker::Call;
use crate::win32::window::Handle;

fn call() -> Call {
    Call::new(&Progress::new(Duration::from_secs(60), Cancel::default()))
}

/// Any window that exists will do.
fn window() -> Handle {
    // SAFETY: takes no pointer.
    Handle::new(unsafe { GetDesktopWindow() }).unwrap()
}

/// A reader attached to a fake window.
struct Bench {
    automation: ComObject<FakeAutomation>,
    identities: Arc<Mutex<Identities>>,
    reader: Reader,
    root: NodeId,
}

impl Bench {
    fn new(top: &Node) -> Self {
        let automation = ComObject::new(FakeAutomation::new(top));
        let client = Client::over(automation.to_interface::<IUIAutomation>()).unwrap();
        let element = client.window_element(window(), &client.identity).unwrap();
        let identities = Arc::<Mutex<Identities>>::default();
        let mut reader = Reader::new(client, identities.clone());
        let root = reader.registry.register_root(element, window());
        top.take_calls();
        Self { automation, identities, reader, root }
    }

    fn read(&mut self, id: NodeId, reach: Reach) -> Vec<Reading> {
        self.reader.read(&[id], reach, &call()).unwrap()
    }

    fn read_all(&mut self) -> Vec<Reading> {
        self.read(self.root, Reach::Descendants)
    }

    fn named(&mut self, name: &str) -> Reading {
        self.read_all().into_iter().find(|reading| reading.element.name == name).unwrap()
    }
}
