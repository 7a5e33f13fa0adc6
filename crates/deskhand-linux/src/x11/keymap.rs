//! The live XKB map: which key, in which group and with which modifiers, gives a symbol.

use x11rb::protocol::xkb::{ConnectionExt as _, ID, KeySymMap, KeyType, MapPart};
use x11rb::protocol::xproto::{Keycode, ModMask};
use xkeysym::Keysym;

use super::connection::{XConnection, XResult};

/// Keys from this code up are missing from many keyboards, and programs that go by key code may not know them.
const FIRST_RARE_KEY: Keycode = 94;
/// Chromium and others drop the events of this lowest code, which stands for no key of the kernel's.
const UNUSABLE_KEY: Keycode = 8;

/// Where an event's state holds the group.
const GROUP_SHIFT: u16 = 13;

pub(super) fn core_keyboard() -> u16 {
    ID::USE_CORE_KBD.into()
}

/// The part of the keyboard's state that outlasts a key press.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Locks {
    pub group: u8,
    pub modifiers: u16,
}

impl Locks {
    pub fn without_caps_lock(self) -> Self {
        Self { modifiers: self.modifiers & !u16::from(ModMask::LOCK), ..self }
    }
}

/// One way to produce a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct KeyCombo {
    pub key: Keycode,
    /// The level modifiers to hold, such as Shift and AltGr.
    pub held: Vec<Keycode>,
    pub locks: Locks,
}

pub(super) struct Keymap {
    /// The master keyboard.
    pub device: u8,
    first_key: Keycode,
    keys: Vec<KeySymMap>,
    types: Vec<KeyType>,
    modifier_keys: Vec<(Keycode, u16)>,
}

impl Keymap {
    pub fn read(conn: &XConnection) -> XResult<Self> {
        let parts = MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP;
        let (no_parts, no_mods) = (0u16.into(), 0u16.into());
        let asked = conn.xkb_get_map(
            core_keyboard(),
            parts,
            no_parts,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            no_mods,
            0,
            0,
            0,
            0,
            0,
            0,
        )?;
        let reply = asked.reply()?;
        let modifier_keys = reply.map.modmap_rtrn.unwrap_or_default();
        Ok(Self {
            device: reply.device_id,
            first_key: reply.first_key_sym,
            keys: reply.map.syms_rtrn.unwrap_or_default(),
            types: reply.map.types_rtrn.unwrap_or_default(),
            modifier_keys: modifier_keys.iter().map(|key| (key.keycode, key.mods.into())).collect(),
        })
    }

    /// The plainest way to produce `wanted`, with Caps Lock off, in the present group if that has it.
    pub fn find(&self, wanted: Keysym, now: Locks) -> Option<KeyCombo> {
        let locked = now.without_caps_lock().modifiers;
        let mut lock_choices = vec![locked];
        if wanted.is_keypad_key() {
            lock_choices.push(locked | self.modifier_mask(Keysym::Num_Lock));
        }
        let character = printed(wanted);
        let is_wanted = |symbol| symbol == wanted || (character.is_some() && printed(symbol) == character);
        let shifts = self.shift_choices();

        let groups = self.keys.iter().map(group_count).max().unwrap_or(1);
        let others = (0..groups).filter(|&group| group != now.group);
        std::iter::once(now.group).chain(others).find_map(|group| {
            let mut found = Vec::new();
            for (key, symbols) in
                self.numbered_keys().filter(|(_, key)| key.syms.iter().any(|&s| is_wanted(s.into())))
            {
                for (&modifiers, (held, mask)) in
                    lock_choices.iter().flat_map(|l| shifts.iter().map(move |s| (l, s)))
                {
                    if self.symbol(symbols, group, modifiers | mask).is_some_and(is_wanted) {
                        found.push(KeyCombo { key, held: held.clone(), locks: Locks { group, modifiers } });
                    }
                }
            }
            found.into_iter().min_by_key(|combo| (combo.key >= FIRST_RARE_KEY, combo.held.len()))
        })
    }

    /// What a key gives in the `state` of its event.
    pub fn symbol_in(&self, key: Keycode, state: u16) -> Option<Keysym> {
        self.symbol(self.entry(key)?, (state >> GROUP_SHIFT & 3) as u8, state & 0xff)
    }

    pub fn entry(&self, key: Keycode) -> Option<&KeySymMap> {
        self.keys.get(usize::from(key.checked_sub(self.first_key)?))
    }

    /// The key type with the most levels that the level modifiers can all reach, and its number of levels.
    pub fn widest_type(&self) -> (u8, usize) {
        let choices = self.shift_choices();
        let all = choices.iter().fold(0, |all, (_, mask)| all | mask);
        let suits = |kind: &KeyType| {
            u16::from(kind.mods_mask) & !all == 0
                && (0..kind.num_levels)
                    .all(|wanted| choices.iter().any(|&(_, mask)| level(kind, mask) == wanted))
        };
        let suitable = (0..=u8::MAX).zip(&self.types).filter(|(_, kind)| suits(kind));
        let best = suitable.min_by_key(|(_, kind)| std::cmp::Reverse(kind.num_levels));
        best.map_or((0, 1), |(index, kind)| (index, kind.num_levels.into()))
    }

    /// Key codes with no symbols.
    pub fn spare_keys(&self) -> Vec<Keycode> {
        let is_spare = |(key, symbols): &(Keycode, &KeySymMap)| {
            *key != UNUSABLE_KEY && symbols.syms.iter().all(|&symbol| symbol == 0) && self.mask_of(*key) == 0
        };
        self.numbered_keys().filter(is_spare).map(|(key, _)| key).collect()
    }

    pub fn modifier_keys(&self) -> impl Iterator<Item = Keycode> {
        self.modifier_keys.iter().map(|&(key, _)| key)
    }

    /// The key that is this modifier in every group, and the bits that it sets.
    pub fn modifier(&self, symbol: Keysym) -> Option<(Keycode, u16)> {
        let gives_it = |symbols| (0..4).all(|group| self.symbol(symbols, group, 0) == Some(symbol));
        let keys = self.numbered_keys().filter(|&(_, symbols)| gives_it(symbols));
        keys.map(|(key, _)| (key, self.mask_of(key))).find(|&(_, mask)| mask != 0)
    }

    pub fn modifier_mask(&self, symbol: Keysym) -> u16 {
        self.modifier(symbol).map_or(0, |(_, mask)| mask)
    }

    pub fn mask_of(&self, key: Keycode) -> u16 {
        self.modifier_keys.iter().find(|&&(known, _)| known == key).map_or(0, |&(_, mask)| mask)
    }

    /// Every set of the keys that choose a level, with the bits that it sets.
    fn shift_choices(&self) -> Vec<(Vec<Keycode>, u16)> {
        let mut choices = vec![(Vec::new(), 0)];
        for symbol in [Keysym::Shift_L, Keysym::ISO_Level3_Shift, Keysym::ISO_Level5_Shift] {
            let Some((key, mask)) = self.modifier(symbol) else { continue };
            for (held, bits) in choices.clone() {
                choices.push(([held, vec![key]].concat(), bits | mask));
            }
        }
        choices
    }

    fn numbered_keys(&self) -> impl Iterator<Item = (Keycode, &KeySymMap)> {
        (self.first_key..=Keycode::MAX).zip(&self.keys)
    }

    fn symbol(&self, key: &KeySymMap, group: u8, modifiers: u16) -> Option<Keysym> {
        const CLAMP: u8 = 0x40;
        const REDIRECT: u8 = 0x80;
        let last = group_count(key).checked_sub(1)?;
        let group = usize::from(match key.group_info & (CLAMP | REDIRECT) {
            _ if group <= last => group,
            CLAMP => last,
            REDIRECT => Some(key.group_info >> 4 & 3).filter(|&target| target <= last).unwrap_or(0),
            _ => group % (last + 1),
        });
        let kind = self.types.get(usize::from(*key.kt_index.get(group)?))?;
        let level = usize::from(level(kind, modifiers));
        key.syms.get(group * usize::from(key.width) + level).map(|&symbol| symbol.into())
    }
}

fn level(kind: &KeyType, modifiers: u16) -> u8 {
    let relevant = modifiers & u16::from(kind.mods_mask);
    let entry = kind.map.iter().find(|entry| entry.active && u16::from(entry.mods_mask) == relevant);
    entry.map_or(0, |entry| entry.level)
}

fn group_count(key: &KeySymMap) -> u8 {
    key.group_info & 0x0f
}

/// Layouts spell one character in several ways: `Cyrillic_a` or `U0430`. The keypad's are keys of their own.
fn printed(symbol: Keysym) -> Option<char> {
    symbol.key_char().filter(|character| !character.is_control() && !symbol.is_keypad_key())
}
