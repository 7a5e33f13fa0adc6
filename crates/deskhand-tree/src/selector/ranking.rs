//! Which of several matches a person means.

use std::cmp::Reverse;

use deskhand_base::Role;

use super::index::Index;
use super::roles::{self, RoleFit};
use crate::{Detail, States};

/// Where the wanted name was found. The better comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Id,
    Name,
    Label,
    /// In a text beside it.
    Beside,
    /// In a text beside it that is the name or label of another field there.
    BesideAnother,
    /// No name was asked for.
    Unasked,
}

/// How well an element fits a step's role and name. The less, the better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    pub role: RoleFit,
    pub source: Source,
    /// It matched only without its shortcut, ellipsis or colon.
    pub shortened: bool,
    pub other_case: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub at: usize,
    pub fit: Fit,
    /// No role was asked for, and it is only something to read.
    pub passive: bool,
    /// The fit of what it lies in, by the step before.
    pub scope_fit: Option<Fit>,
    /// The match rests on something that is scrolled away.
    pub rests_on_away: bool,
    /// It was picked by `[has=…]`, which an outer container passes as well as an inner one.
    pub by_content: bool,
}

/// The less, the better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    layer: Reverse<usize>,
    away: bool,
    passive: bool,
    role: RoleFit,
    disabled: bool,
    fit: Fit,
    scope_fit: Option<Fit>,
}

impl Index<'_> {
    /// The equally best, in tree order.
    pub fn best(&self, hits: &[Hit]) -> Vec<Hit> {
        self.standings(hits).0
    }

    /// The equally best, and those together with what would be as good if it were on screen.
    pub fn standings(&self, hits: &[Hit]) -> (Vec<Hit>, Vec<Hit>) {
        self.standings_by(hits, |hit| self.rank(hit))
    }

    /// The same for `[nth=…]`, where a match keeps its place while it or another is disabled.
    pub fn counted_standings(&self, hits: &[Hit]) -> (Vec<Hit>, Vec<Hit>) {
        self.standings_by(hits, |hit| Rank { disabled: false, ..self.rank(hit) })
    }

    fn standings_by(&self, hits: &[Hit], rank: impl Fn(&Hit) -> Rank) -> (Vec<Hit>, Vec<Hit>) {
        let mut peers = self.without_duplicates(hits);
        let Some(top) = peers.iter().map(&rank).min() else { return Default::default() };
        let top_is_field = peers.iter().any(|hit| rank(hit) == top && self.is_captioned_field(hit));
        peers.retain(|hit| {
            let mut own = Rank { away: top.away, ..rank(hit) };
            // A person cannot see how a toolkit ties a caption to its field, so that decides nothing.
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

    /// Whether reading the scrolled-away elements in full could not bring a rival to `best`.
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
            away: hit.rests_on_away || self.is_away(hit.at),
            passive: hit.passive,
            role: hit.fit.role,
            disabled: self.element(hit.at).is(States::DISABLED),
            fit: hit.fit,
            scope_fit: hit.scope_fit,
        }
    }

    /// Toolkits repeat a name on nested elements that are one thing to a person. This comes before ranking,
    /// so that the enabled cell around a disabled button is never taken for it.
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
    /// They are two things, and ranking decides.
    Either,
}
