//! Ranks matches by how likely a person means each.

use std::cmp::Reverse;

use deskhand_base::Role;

use super::index::Index;
use super::roles::{self, RoleFit};
use crate::{Detail, States};

/// Where the wanted name was found, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Id,
    Name,
    Label,
    /// In a text beside the element.
    Beside,
    /// In a text beside the element that is also another field's name or label.
    BesideAnother,
    /// No name was asked for.
    Unasked,
}

/// How well an element fits a step's role and name. Compared field by field; less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    pub role: RoleFit,
    pub source: Source,
    /// The name matched only without its shortcut, ellipsis or colon.
    pub shortened: bool,
    pub other_case: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub at: usize,
    pub fit: Fit,
    /// The step has no role, and the element is not a control.
    pub passive: bool,
    /// The fit of the enclosing match of the previous step.
    pub scope_fit: Option<Fit>,
    /// The match depends on an element that is scrolled away.
    pub rests_on_away: bool,
    /// The element was matched by `[has=…]`, which an outer container passes as well as an inner one.
    pub by_content: bool,
}

/// Compared field by field; less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    layer: Reverse<usize>,
    /// The caption is another field's, even if that one is disabled or scrolled away.
    borrows_caption: bool,
    away: bool,
    passive: bool,
    /// A list or table comes before its own caption.
    is_plain: bool,
    role: RoleFit,
    disabled: bool,
    fit: Fit,
    scope_fit: Option<Fit>,
    /// A dialog's own Close comes before the one that only some desktops put in the tree.
    in_title_bar: bool,
}

impl Index<'_> {
    /// Returns the best hits, and a second list that also has the hits that would be as good if they were on screen.
    pub fn rankings(&self, hits: &[Hit]) -> (Vec<Hit>, Vec<Hit>) {
        self.rankings_by(hits, |hit| self.rank(hit))
    }

    /// Like `rankings`, for `[nth=…]`: being disabled does not change a match's position.
    pub fn nth_rankings(&self, hits: &[Hit]) -> (Vec<Hit>, Vec<Hit>) {
        self.rankings_by(hits, |hit| Rank { disabled: false, in_title_bar: false, ..self.rank(hit) })
    }

    fn rankings_by(&self, hits: &[Hit], rank: impl Fn(&Hit) -> Rank) -> (Vec<Hit>, Vec<Hit>) {
        let mut peers = self.without_duplicates(hits);
        let Some(top) = peers.iter().map(&rank).min() else { return Default::default() };
        let top_is_field = peers.iter().any(|hit| rank(hit) == top && self.is_captioned_field(hit));
        peers.retain(|hit| {
            let mut own = Rank { away: top.away, ..rank(hit) };
            // A person cannot see how a toolkit ties a caption to its field, so that must not affect the rank.
            if top_is_field && self.is_captioned_field(hit) {
                (own.fit.source, own.fit.shortened) = (top.fit.source, top.fit.shortened);
            }
            own == top
        });
        (peers.iter().filter(|hit| rank(hit).away == top.away).copied().collect(), peers)
    }

    fn is_captioned_field(&self, hit: &Hit) -> bool {
        let element = self.element(hit.at);
        matches!(hit.fit.source, Source::Name | Source::Label | Source::Beside)
            && element.is_control()
            && (roles::is_field(element) || element.role == Role::CheckBox)
    }

    /// Whether no scrolled-away element, if read in full, could rank as high as `best`.
    pub fn is_settled(&self, best: Option<&Hit>) -> bool {
        let safe_layer = best.map(|hit| self.rank(hit)).filter(|rank| !rank.away).map(|rank| rank.layer.0);
        !(0..self.entries.len()).any(|at| {
            let entry = &self.entries[at];
            self.is_away(at) && entry.node.detail == Detail::Outline && Some(entry.layer) > safe_layer
        })
    }

    fn rank(&self, hit: &Hit) -> Rank {
        Rank {
            layer: Reverse(self.entries[hit.at].layer),
            borrows_caption: hit.fit.source == Source::BesideAnother,
            away: hit.rests_on_away || self.is_away(hit.at),
            passive: hit.passive,
            is_plain: hit.passive && !self.element(hit.at).role.holds_items(),
            role: hit.fit.role,
            disabled: self.element(hit.at).is(States::DISABLED),
            fit: hit.fit,
            scope_fit: hit.scope_fit,
            in_title_bar: std::iter::successors(self.entries[hit.at].parent, |at| self.entries[*at].parent)
                .take(3)
                .any(|at| self.element(at).role == Role::TitleBar),
        }
    }

    /// Merges nested elements that repeat one name and are one thing to a person. This runs before ranking, so that the
    /// enabled cell around a disabled button is never taken for the button.
    pub fn without_duplicates(&self, hits: &[Hit]) -> Vec<Hit> {
        let mut kept = vec![true; hits.len()];
        let mut open: Vec<usize> = Vec::new();
        for (inner, hit) in hits.iter().enumerate() {
            while open.pop_if(|outer| !self.encloses(hits[*outer].at, hit.at)).is_some() {}
            match open.last().map(|&outer| (outer, self.meant_of(&hits[outer], hit))) {
                Some((_, Meant::Outer)) => {
                    kept[inner] = false;
                    continue;
                }
                Some((outer, Meant::Inner)) => kept[outer] = false,
                _ => {}
            }
            open.push(inner);
        }
        hits.iter().zip(kept).filter(|&(_, kept)| kept).map(|(&hit, _)| hit).collect()
    }

    fn meant_of(&self, outer: &Hit, inner: &Hit) -> Meant {
        use Role::*;
        let (around, within) = (self.element(outer.at), self.element(inner.at));
        if outer.by_content {
            let is_cell = self.entries[inner.at].parent == Some(outer.at) && around.role.is_item();
            return if is_cell && within.role == DataItem { Meant::Outer } else { Meant::Inner };
        }
        let by_words = |hit: &Hit| !matches!(hit.fit.source, Source::Id | Source::Unasked);
        if !by_words(outer) || !by_words(inner) || outer.fit.role != inner.fit.role {
            return Meant::Either;
        }
        match (around.role, within.role) {
            (Window, Window) | (TreeItem, TreeItem) | (Group, Group) | (MenuItem, MenuItem) => Meant::Either,
            _ if !within.is_control() => Meant::Outer,
            (ComboBox, ListItem | MenuItem) => Meant::Either,
            (ComboBox | Spinner | SplitButton | Edit, _) => Meant::Outer,
            (Button | CheckBox | Hyperlink | DataItem | ListItem | TreeItem | HeaderItem, _) => Meant::Inner,
            _ => Meant::Either,
        }
    }
}

enum Meant {
    Outer,
    Inner,
    /// The elements are distinct, and ranking decides.
    Either,
}
