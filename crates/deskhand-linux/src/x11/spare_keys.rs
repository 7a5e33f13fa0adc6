//! Spare key codes that stand for the symbols of a text that the layout lacks.
//!
//! Each change of the map makes every program read it again, and a window manager bind all its keys anew, for
//! about 0.1 s. So one request fills every level of every spare key, with symbols from all the text to come.

use std::borrow::Cow;

use deskhand_backend::Keystroke;
use deskhand_base::{Error, ErrorType};
use rustc_hash::FxHashSet;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xinput::{ConnectionExt as _, Device};
use x11rb::protocol::xkb::{KeySymMap, SetMapAux, SetMapRequest};
use x11rb::protocol::xproto::Keycode;
use xkeysym::Keysym;

use super::keymap::{Keymap, Locks, core_keyboard, symbol_of_stroke};
use super::link::{Exchange, Link, unless_gone};

/// What each key code is to give, by level.
type Assignment = Vec<(Keycode, Vec<Keysym>)>;

/// Chooses key codes for as many of `keys`, from the first on, as there is room for. `borrowed` are used again.
pub(super) fn assign<'a>(
    keys: impl Iterator<Item = &'a Keystroke>,
    keymap: &Keymap,
    borrowed: &[Keycode],
    now: Locks,
) -> Assignment {
    let spare = [borrowed, &keymap.spare_keys()].concat();
    let room = spare.len() * keymap.roomiest_type().1;
    let (mut seen, mut lacking) = (FxHashSet::default(), Vec::new());
    for key in keys {
        let symbol = symbol_of_stroke(key);
        if !seen.insert(symbol) || keymap.find(symbol, now).is_some_and(|way| !borrowed.contains(&way.key)) {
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

pub(super) fn give_back(link: &Link, keymap: &Keymap, borrowed: &[Keycode]) -> Exchange<()> {
    set(link, keymap, &borrowed.iter().map(|&key| (key, Vec::new())).collect())
}

/// `keymap` must be that of the XTEST keyboard, read while the server is held.
pub(super) fn set(link: &Link, keymap: &Keymap, assignment: &Assignment) -> Exchange<()> {
    let codes = || assignment.iter().map(|&(key, _)| key);
    let (first, last) = codes().min().zip(codes().max()).ok_or_else(no_spare_key)?;
    let (kind, width) = keymap.roomiest_type();
    let entry = |code| match assignment.iter().find(|&&(key, _)| key == code) {
        // A request covers a range, so the keys between the spare ones are set to what they are.
        None => keymap.entry(code).cloned().unwrap_or_default(),
        Some((_, symbols)) if symbols.is_empty() => KeySymMap::default(),
        Some((_, symbols)) => KeySymMap {
            kt_index: [kind, 0, 0, 0],
            group_info: 1,
            width: width as u8,
            syms: symbols.iter().cycle().take(width).map(|symbol| symbol.raw()).collect(),
        },
    };
    let entries: Vec<_> = (first..=last).map(entry).collect();
    let has_arrived = |now: &Keymap| {
        assignment.iter().all(|(key, symbols)| {
            now.symbol_in(*key, 0).filter(|&symbol| symbol != Keysym::NoSymbol) == symbols.first().copied()
        })
    };
    // Not the core keyboard first: that would overwrite the range on real keyboards, whose layouts may differ.
    // Older servers do not pass a change on from the XTEST keyboard to its master.
    for device in [xtest_keyboard(link, keymap.device)?, keymap.device.into()] {
        set_entries(link, device, first, &entries)?;
        if has_arrived(&Keymap::read(link)?) {
            return Ok(());
        }
    }
    Err(no_spare_key().into())
}

fn set_entries(link: &Link, device: u16, first: Keycode, entries: &[KeySymMap]) -> Exchange<()> {
    let request = SetMapRequest {
        device_spec: device,
        min_key_code: link.setup().min_keycode,
        max_key_code: link.setup().max_keycode,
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
    link.send_trait_request_without_reply(request)?.check()?;
    Ok(())
}

fn xtest_keyboard(link: &Link, master: u8) -> Exchange<u16> {
    if !link.has.xinput {
        return Ok(core_keyboard());
    }
    let devices = unless_gone(link.xinput_xi_query_device(Device::ALL)?)?.map(|reply| reply.infos);
    let found = (devices.into_iter().flatten())
        .find(|device| device.attachment == u16::from(master) && device.name.ends_with(b"XTEST keyboard"));
    Ok(found.map_or(core_keyboard(), |device| device.deviceid))
}

pub(super) fn no_spare_key() -> Error {
    ErrorType::InputUnavailable
        .because("The keyboard layout lacks a key that is needed, and has no spare key code to stand for it.")
        .with_hint("Use --background, or a layout that has the key.")
}
