//! The data control protocol, under its standard name and under the one of wlroots.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use deskhand_base::{ErrorType, Result};
use wayland_client::backend::{ObjectId, WaylandError};
use wayland_client::globals::{GlobalList, GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::WlRegistry;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, EventQueue, Proxy, delegate_noop, event_created_child};

use super::{Request, Selection};
use crate::wayland::connection::{lost, on_event};

#[derive(Default)]
struct Received {
    /// The formats of each offer that has been announced.
    names: Vec<(ObjectId, String)>,
    selection: Option<ObjectId>,
    own_source: Option<ObjectId>,
    requests: Vec<Request>,
}

on_event!(Received, WlRegistry, GlobalListContents, |_, _, _| {});
delegate_noop!(Received: ignore WlSeat);

pub fn open(socket: &Path) -> Result<Box<dyn Selection>> {
    let connection = Connection::from_socket(UnixStream::connect(socket).map_err(lost)?).map_err(lost)?;
    let (globals, queue) = registry_queue_init(&connection).map_err(lost)?;
    let is_standard =
        globals.contents().clone_list().iter().any(|it| it.interface == "ext_data_control_manager_v1");
    let bound = if is_standard {
        standard::bind(connection, &globals, queue)
    } else {
        wlroots::bind(connection, &globals, queue)
    };
    bound.ok_or_else(|| {
        ErrorType::PatternNotSupported
            .because("This Wayland desktop does not let deskhand use the clipboard.")
            .with_hint("Use `type` or `fill`. `deskhand doctor` says what works here.")
    })
}

macro_rules! protocol {
    ($module:ident, $client:path, $manager:ident::$Manager:ident, $device:ident::$Device:ident, $offer:ident::$Offer:ident, $source:ident::$Source:ident) => {
        mod $module {
            use client::{$device, $manager, $offer, $source};
            use $client as client;

            use super::*;

            struct Control {
                connection: Connection,
                queue: EventQueue<Received>,
                received: Received,
                manager: $manager::$Manager,
                device: $device::$Device,
            }

            pub fn bind(connection: Connection, globals: &GlobalList, queue: EventQueue<Received>) -> Option<Box<dyn Selection>> {
                let handle = queue.handle();
                let manager: $manager::$Manager = globals.bind(&handle, 1..=1, ()).ok()?;
                let device = manager.get_data_device(&globals.bind(&handle, 1..=1, ()).ok()?, &handle, ());
                Some(Box::new(Control { connection, queue, received: Received::default(), manager, device }))
            }

            impl Selection for Control {
                fn names(&mut self) -> Result<Vec<String>> {
                    let earlier = self.received.selection.clone();
                    self.queue.roundtrip(&mut self.received).map_err(lost)?;
                    let replaced = earlier.filter(|id| self.received.selection.as_ref() != Some(id));
                    replaced.and_then(|id| $offer::$Offer::from_id(&self.connection, id).ok()).inspect(|it| it.destroy());
                    let Received { names, selection, .. } = &mut self.received;
                    names.retain(|(offer, _)| Some(offer) == selection.as_ref());
                    Ok(names.iter().map(|(_, name)| name.clone()).collect())
                }

                fn open(&mut self, name: &str) -> Result<Option<File>> {
                    let Some(id) = self.received.selection.clone() else { return Ok(None) };
                    let (reader, writer) = io::pipe().map_err(lost)?;
                    $offer::$Offer::from_id(&self.connection, id).map_err(lost)?.receive(name.into(), writer.as_fd());
                    self.connection.flush().map_err(lost)?;
                    Ok(Some(std::os::fd::OwnedFd::from(reader).into()))
                }

                fn own(&mut self, names: Vec<String>) -> Result<()> {
                    let source = self.manager.create_data_source(&self.queue.handle(), ());
                    names.into_iter().for_each(|name| source.offer(name));
                    self.device.set_selection(Some(&source));
                    self.received.own_source = Some(source.id());
                    self.queue.roundtrip(&mut self.received).map(drop).map_err(lost)
                }

                fn requests(&mut self) -> Result<Vec<Request>> {
                    match self.queue.prepare_read().map(|guard| guard.read()) {
                        Some(Err(WaylandError::Io(error))) if error.kind() == io::ErrorKind::WouldBlock => {}
                        Some(Err(error)) => return Err(lost(error)),
                        _ => {}
                    }
                    self.queue.dispatch_pending(&mut self.received).map_err(lost)?;
                    Ok(std::mem::take(&mut self.received.requests))
                }

                fn socket(&self) -> BorrowedFd<'_> {
                    self.connection.as_fd()
                }
            }

            delegate_noop!(Received: $manager::$Manager);
            on_event!(Received, $offer::$Offer, (), |received, offer, event| {
                if let $offer::Event::Offer { mime_type } = event {
                    received.names.push((offer.id(), mime_type));
                }
            });
            on_event!(Received, $source::$Source, (), |received, source, event| match event {
                $source::Event::Send { mime_type, fd } => received.requests.push(Request::Send(mime_type, fd.into())),
                _ if received.own_source == Some(source.id()) => received.requests.push(Request::Replaced),
                _ => {}
            });
            on_event!(
                Received,
                $device::$Device,
                (),
                |received, _, event| if let $device::Event::Selection { id } = event {
                    received.selection = id.map(|offer| offer.id());
                },
                event_created_child!(Received, $device::$Device, [$device::EVT_DATA_OFFER_OPCODE => ($offer::$Offer, ())]);
            );
        }
    };
}

protocol!(
    standard,
    wayland_protocols::ext::data_control::v1::client,
    ext_data_control_manager_v1::ExtDataControlManagerV1,
    ext_data_control_device_v1::ExtDataControlDeviceV1,
    ext_data_control_offer_v1::ExtDataControlOfferV1,
    ext_data_control_source_v1::ExtDataControlSourceV1
);
protocol!(
    wlroots,
    wayland_protocols_wlr::data_control::v1::client,
    zwlr_data_control_manager_v1::ZwlrDataControlManagerV1,
    zwlr_data_control_device_v1::ZwlrDataControlDeviceV1,
    zwlr_data_control_offer_v1::ZwlrDataControlOfferV1,
    zwlr_data_control_source_v1::ZwlrDataControlSourceV1
);
