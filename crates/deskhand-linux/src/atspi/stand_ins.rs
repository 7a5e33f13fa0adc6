//! LibreOffice's drop-downs. Each is a box with a hidden field, a hidden combo box, and a toggle button that is drawn
//! in their place. In 7.4 the button has neither the combo box's role nor its label.

use deskhand_base::{Result, Role};
use deskhand_tree::{Element, Patterns, States};

use super::Context;
use super::objects::{ACCESSIBLE, Object};
use super::partial::PartialElement;
use super::queries::{Relations, label_among};
use super::roles::NativeRole;

impl PartialElement {
    /// The newer button has no name, whatever it shows. Unlike a real combo box, it has no list inside.
    pub fn keeps_choice_to_itself(&self) -> bool {
        self.toolkit.is_atk() && self.name.is_empty() && self.child_count == 0
    }

    pub fn may_stand_in_for_combo(&self) -> bool {
        let fills_box = self.parent.is_some_and(|parent| {
            parent.role == Some(NativeRole::FILLER)
                && parent.extents.is_some()
                && parent.extents == self.extents
        });
        self.toolkit.is_atk()
            && self.native == Some(NativeRole::TOGGLE_BUTTON)
            && self.name.is_empty()
            && fills_box
    }
}

/// Makes the button a combo box, if one comes before it in `holder`.
pub(super) fn mend_stand_in(cx: &mut Context, holder: &Object, button: &mut Element) -> Result<()> {
    let [_, combo, _] = &cx.children(holder)?[..] else { return Ok(()) };
    if cx.role(combo)? != Some(NativeRole::COMBO_BOX) {
        return Ok(());
    }
    let relations: Relations = cx.call(combo, ACCESSIBLE, "GetRelationSet", &())?.value().unwrap_or_default();
    if let Some(label) = label_among(combo, relations) {
        button.name = cx.get(&label, ACCESSIBLE, "Name")?.property().unwrap_or_default();
    }
    (button.role, button.patterns) = (Role::ComboBox, Patterns::ExpandCollapse);
    button.states.set(States::EXPANDED, button.is(States::CHECKED));
    button.states -= States::CHECKED;
    Ok(())
}
