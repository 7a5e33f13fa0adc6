//! What has the focus by the application's signals, where its states say otherwise.

use deskhand_base::{Result, Role};

use super::objects::{ACCESSIBLE, Object};
use super::roles::{NativeRole, NativeStates};
use super::{Application, Context};

const MAX_HISTORY: usize = 8;

#[derive(Clone, Default)]
pub(super) struct FocusHistory {
    /// The objects that last announced the focus, each once, with the newest at the end.
    holders: Vec<Object>,
    /// Whether the newest has announced that it lost the focus.
    is_lost: bool,
    pub count: u64,
}

impl FocusHistory {
    pub fn note(&mut self, source: &Object, is_gained: bool) {
        if is_gained {
            self.holders.retain(|holder| holder != source);
            self.holders.push(source.clone());
            self.holders.drain(..self.holders.len().saturating_sub(MAX_HISTORY));
            self.is_lost = false;
            self.count += 1;
        } else if self.last() == Some(source) {
            self.is_lost = true;
        }
    }

    pub fn last(&self) -> Option<&Object> {
        self.holders.last()
    }
}

impl Application {
    pub(super) fn has_unreported_focus(&self, cx: &mut Context, field: &Object) -> Result<bool> {
        if !self.toolkit.drops_focused_state() {
            return Ok(false);
        }
        let FocusHistory { holders, is_lost, .. } = self.events.focus();
        let Some(place) = holders.iter().position(|holder| holder == field).filter(|_| !is_lost) else {
            return Ok(false);
        };
        // After an item is chosen by request, GTK announces the focus in its closed menu, and the field still gets the keys.
        for later in holders[place + 1..].iter().rev() {
            if !is_closed_menu(cx, later)? {
                return Ok(false);
            }
        }
        // When a menu closes, GTK announces the field that had the focus before it, even if a combo box has taken that
        // since. Only on X11 does it then correct that.
        let may_be_stale = self.wayland.is_some() && place + 1 == holders.len();
        let Some(before) = holders[..place].last().filter(|_| may_be_stale) else { return Ok(true) };
        Ok(role_of(cx, before)?
            .is_some_and(|role| !matches!(role, Role::Menu | Role::MenuItem | Role::ComboBox)))
    }
}

fn role_of(cx: &mut Context, object: &Object) -> Result<Option<Role>> {
    Ok(cx.call(object, ACCESSIBLE, "GetRole", &())?.value().map(|number| NativeRole(number).role()))
}

fn is_closed_menu(cx: &mut Context, object: &Object) -> Result<bool> {
    if role_of(cx, object)? != Some(Role::Menu) {
        return Ok(false);
    }
    let states = cx.call(object, ACCESSIBLE, "GetState", &())?.states();
    Ok(states.is_some_and(|states| !states.has(NativeStates::SHOWING)))
}
