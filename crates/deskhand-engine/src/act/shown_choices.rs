//! The choices that a page's closed drop-down shows: as its text, or as tags in or around it.

use deskhand_base::Role;
use deskhand_base::text::{fold, same_name};
use deskhand_tree::{Element, Node, NodeId, Presence, Tree};

use super::scripted_list::{DropDown, LEGIBLE, holds};
use crate::pipeline::Attempt;

/// How many elements around a combo box may show its choice.
const WRAPPERS: usize = 4;
const REMOVING: [&str; 3] = ["remove", "delete", "close"];

impl DropDown<'_> {
    /// What the closed control shows, apart from typed text: its own text, or the texts and tags around its field.
    pub fn choices(&self) -> Attempt<Vec<String>> {
        let live = self.driver.on_screen()?;
        let Some(now) = live.tree().element(self.opener.id) else { return Ok(Vec::new()) };
        let tags = self.inner_tags(live.tree());
        if !tags.is_empty() {
            return Ok(tags.into_iter().map(|(caption, _)| caption).collect());
        }
        let own = match now.role {
            _ if self.field.is_some() => None,
            Role::Button => live.source().text(self.opener.id, self.driver.progress)?,
            _ => now.value.clone(),
        };
        if let Some(own) = own.filter(|own| !own.trim().is_empty()) {
            let is_one = holds(self.options, &own);
            return Ok(if is_one {
                vec![own]
            } else {
                own.split([',', '\n']).map(|it| it.trim().to_owned()).collect()
            });
        }
        let is_caption = |text: &str| [&now.name, &now.label].iter().any(|own| same_name(own, text));
        let is_choice = |element: &&Element| {
            (element.role == Role::Text || (element.role == Role::Button && element.label.is_empty()))
                && element.name.contains(char::is_alphanumeric)
                && !is_caption(&element.name)
        };
        let around = self.around(live.tree())?;
        let shown: Vec<_> =
            around.iter().filter_map(|id| live.tree().element(*id)).filter(is_choice).collect();
        let is_remover = |it: &&&Element| shown.iter().any(|other| removes(it, &other.name));
        Ok(shown.iter().filter(|it| !is_remover(it)).map(|element| element.name.clone()).collect())
    }

    /// The items that are drawn inside a combo box, each with the cross that takes it away.
    fn inner_tags(&self, tree: &Tree) -> Vec<(String, Option<NodeId>)> {
        let mut boxes = tree
            .lineage(self.opener.id)
            .take(WRAPPERS)
            .filter(|(_, node)| node.element.role == Role::ComboBox);
        let Some((combo, own)) = boxes.next().and_then(|(id, node)| Some((id, node.element.bounds?))) else {
            return Vec::new();
        };
        let is_tag = |node: &Node| {
            node.element.role == Role::ListItem
                && !node.element.name.is_empty()
                && node.visible.is_some_and(|tag| own.encloses(tag))
        };
        let tag = |(id, node): (NodeId, &Node)| {
            let is_cross = |part: &Node| {
                part.element.role == Role::Button || part.visible.is_some_and(|it| it.width < it.height)
            };
            let cross = tree.children(id).find(|(_, part)| part.element.role != Role::Text && is_cross(part));
            let own_words = cross.map_or("", |(_, cross)| cross.element.name.as_str());
            let caption = node.element.name.trim_start_matches(own_words).trim_end_matches(own_words).trim();
            (caption.to_owned(), cross.map(|(id, _)| id))
        };
        tree.subtree(combo).filter(|(_, node)| is_tag(node)).map(tag).collect()
    }

    /// Whether `text` stands in the same row of tags as one of the options, and so is a choice and no caption.
    pub fn is_tag(&self, text: &str) -> Attempt<bool> {
        let live = self.driver.on_screen()?;
        let (tree, around) = (live.tree(), self.around(live.tree())?);
        let row_of = |text: &str| {
            let caption =
                around.iter().find(|id| tree.element(**id).is_some_and(|it| same_name(text, &it.name)))?;
            tree.ancestors(*caption).nth(1).map(|(row, _)| (row, tree.element(*caption).map(|it| it.role)))
        };
        Ok(row_of(text).is_some_and(|row| self.options.iter().any(|option| row_of(option) == Some(row))))
    }

    /// What is drawn in the box around the opener, which holds no other field.
    fn around(&self, tree: &Tree) -> Attempt<Vec<NodeId>> {
        let is_field = |role| {
            matches!(role, Role::Edit | Role::ComboBox | Role::Spinner | Role::CheckBox | Role::Slider)
        };
        let is_other = |id: NodeId, node: &Node| {
            is_field(node.element.role)
                && node.presence != Presence::Hidden
                && !tree.is_within(id, self.opener.id)
        };
        let boxes = tree.ancestors(self.opener.id).take(WRAPPERS);
        let top =
            boxes.take_while(|(above, _)| !tree.subtree(*above).any(|(id, node)| is_other(id, node))).last();
        let Some(((top, _), own)) = top.zip(tree.element(self.opener.id).and_then(|it| it.bounds)) else {
            return Ok(Vec::new());
        };
        let popup = self.pages.popup_of(self.opener.id, self.driver.progress)?;
        // Tags that fill a line push the field down to the next.
        let is_in_box = |id: NodeId, node: &Node| {
            let area = node.element.bounds.unwrap_or_default();
            let is_level = area.center().y < own.bottom()
                && (area.center().y > own.y || node.element.role == Role::Button);
            is_level
                && area.height >= LEGIBLE
                && area.width > LEGIBLE
                && !popup.is_some_and(|popup| tree.is_within(id, popup))
        };
        let shown =
            tree.subtree(top).filter(|(id, node)| node.presence != Presence::Hidden && is_in_box(*id, node));
        Ok(shown.map(|(id, _)| id).collect())
    }

    /// The button or the cross that takes a tag away.
    pub fn remover_of(&self, choice: &str) -> Attempt<Option<NodeId>> {
        let live = self.driver.on_screen()?;
        let (tree, around) = (live.tree(), self.around(live.tree())?);
        let with = |is_it: &dyn Fn(&Element) -> bool| {
            around.iter().copied().filter(|id| tree.element(*id).is_some_and(is_it)).collect::<Vec<_>>()
        };
        let tags = with(&|element| same_name(choice, &element.name));
        let tag = tags.first().and_then(|caption| tree.get(*caption)?.parent);
        let is_cross = |element: &Element| {
            let words = fold(if element.name.contains(char::is_alphanumeric) {
                &element.name
            } else {
                &element.label
            });
            element.role != Role::Text && REMOVING.iter().any(|verb| words.contains(verb))
        };
        let is_in_tag = |id: &NodeId| {
            tag.is_some_and(|tag| tree.is_within(*id, tag) && !tree.is_within(self.opener.id, tag))
        };
        let inner = self.inner_tags(tree).into_iter().find(|(caption, _)| same_name(choice, caption));
        Ok(inner
            .and_then(|(_, cross)| cross)
            .or_else(|| with(&|element| removes(element, choice)).pop())
            .or_else(|| with(&is_cross).into_iter().find(is_in_tag)))
    }
}

fn removes(button: &Element, choice: &str) -> bool {
    let name = fold(&button.name);
    button.role == Role::Button && REMOVING.iter().any(|verb| name == format!("{verb} {}", fold(choice)))
}
