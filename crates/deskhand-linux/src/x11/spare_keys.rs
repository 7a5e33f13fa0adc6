//! Spare key codes that stand for the symbols of a text that the layout lacks.
//!
//! Each change of the map makes every program reread it and the window manager rebind its keys, which takes about 0.1
//! s. So one request fills every level and group of every spare key, with symbols from all the remaining text.

use std::borrow::Cow;

use deskhand_backend::Keystroke;
use deskhand_base::{Error, ErrorType};
use rustc_hash::FxHashSet;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xinput::{ConnectionExt as _, Device};
use x11rb::protocol::xkb::{KeySymMap, SetMapAux, SetMapRequest};
use x11rb::protocol::xproto::Keycode;
use xkeysym::Keysym;

use super::connection::{XConnection, XResult, unless_gone};
use super::keymap::{Keymap, Locks, core_keyboard};
use crate::keysyms::symbol_of_stroke;

/// XKB's limit on the layouts of one map.
const GROUPS: usize = 4;

/// The symbols for each key code, by group and then by level.
type Assignment = Vec<(Keycode, Vec<Keysym>)>;

/// Chooses key codes for as many of `keys`, from the first on, as there is room for. `borrowed` are used again.
pub(super) fn assign<'a>(
    keys: impl Iterator<Item = &'a Keystroke>,
    keymap: &Keymap,
    borrowed: &[Keycode],
    now: Locks,
) -> Assignment {
    let spare = [borrowed, &keymap.spare_keys()].concat();
    let room = spare.len() * keymap.widest_type().1 * GROUPS;
    let (mut seen, mut lacking) = (FxHashSet::default(), Vec::new());
    for key in keys {
        let symbol = symbol_of_stroke(key);
        if !seen.insert(symbol)
            || keymap.find(symbol, now).is_some_and(|combo| !borrowed.contains(&combo.key))
        {
            continue;
        }
        // The keys that choose a level would change what a chord means.
        if lacking.len() >= if matches!(key, Keystroke::Char(_)) { room } else { spare.len() } {
            break;
        }
        lacking.push(symbol);
    }
    let levels = |index| lacking.iter().skip(index).step_by(spare.len()).copied().collect();
    spare.iter().enumerate().map(|(index, &key)| (key, levels(index))).collect()
}

/// `keymap` must be that of the XTEST keyboard, read while the server is held.
pub(super) fn set(conn: &XConnection, keymap: &Keymap, assignment: &Assignment) -> XResult<()> {
    let codes = || assignment.iter().map(|&(key, _)| key);
    let (first, last) = codes().min().zip(codes().max()).ok_or_else(no_spare_key)?;
    let (kind, width) = keymap.widest_type();
    let entry = |code| match assignment.iter().find(|&&(key, _)| key == code) {
        // A request covers a range, so the keys between the spare ones are rewritten unchanged.
        None => keymap.entry(code).cloned().unwrap_or_default(),
        Some((_, symbols)) if symbols.is_empty() => KeySymMap::default(),
        Some((_, symbols)) => {
            let groups = symbols.len().div_ceil(width);
            KeySymMap {
                kt_index: [kind; GROUPS],
                group_info: groups as u8,
                width: width as u8,
                syms: symbols.iter().cycle().take(width * groups).map(|symbol| symbol.raw()).collect(),
            }
        }
    };
    let entries: Vec<_> = (first..=last).map(entry).collect();
    let has_arrived = |now: &Keymap| {
        assignment.iter().all(|(key, symbols)| {
            now.symbol_in(*key, 0).filter(|&symbol| symbol != Keysym::NoSymbol) == symbols.first().copied()
        })
    };
    // Try the XTEST keyboard first: setting the core keyboard overwrites the range on physical keyboards, whose layouts
    // may differ. The core keyboard is needed on older servers, which do not copy the change to the master.
    for device in [xtest_keyboard(conn, keymap.device)?, keymap.device.into()] {
        set_entries(conn, device, first, &entries)?;
        if has_arrived(&Keymap::read(conn)?) {
            return Ok(());
        }
    }
    Err(no_spare_key().into())
}

fn set_entries(conn: &XConnection, device: u16, first: Keycode, entries: &[KeySymMap]) -> XResult<()> {
    let request = SetMapRequest {
        device_spec: device,
        min_key_code: conn.setup().min_keycode,
        max_key_code: conn.setup().max_keycode,
        first_key_sym: first,
        n_key_syms: entries.len() as u8,
        total_syms: entries.iter().map(|entry| entry.syms.len() as u16).sum(),
        values: Cow::Owned(SetMapAux::new().syms(entries.to_vec())),
        flags: 0u16.into(),
        virtual_mods: 0u16.into(),
        first_type: 0,
        n_types: 0,
        first_key_action: 0,
        n_key_actions: 0,
        total_actions: 0,
        first_key_behavior: 0,
        n_key_behaviors: 0,
        total_key_behaviors: 0,
        first_key_explicit: 0,
        n_key_explicit: 0,
        total_key_explicit: 0,
        first_mod_map_key: 0,
        n_mod_map_keys: 0,
        total_mod_map_keys: 0,
        first_v_mod_map_key: 0,
        n_v_mod_map_keys: 0,
        total_v_mod_map_keys: 0,
    };
    conn.send_trait_request_without_reply(request)?.check()?;
    Ok(())
}

fn xtest_keyboard(conn: &XConnection, master: u8) -> XResult<u16> {
    if !conn.has.xinput {
        return Ok(core_keyboard());
    }
    let devices = unless_gone(conn.xinput_xi_query_device(Device::ALL)?)?.map(|reply| reply.infos);
    let found = (devices.into_iter().flatten())
        .find(|device| device.attachment == u16::from(master) && device.name.ends_with(b"XTEST keyboard"));
    Ok(found.map_or(core_keyboard(), |device| device.deviceid))
}

pub(super) fn no_spare_key() -> Error {
    ErrorType::InputUnavailable
        .because("The keyboard layout lacks a key that is needed, and has no spare key code to stand for it.")
        .with_hint("Use --background, or a layout that has the key.")
}
