//! Finds the elements that a selector's steps describe.

use std::rc::Rc;

use deskhand_base::{Role, text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::layout::Layout;
use super::ranking::{Fit, Hit, Source};
use super::{Filter, Name, Property, Step, roles};
use crate::{Element, Node, States};

impl Index<'_> {
    /// Every match, in tree order.
    pub fn evaluate(&self, steps: &[Step]) -> Vec<Hit> {
        let mut found: Option<Vec<Hit>> = None;
        for (place, step) in steps.iter().enumerate() {
            let row = place
                .checked_sub(1)
                .and_then(|before| self.cells_in_rows(&steps[before], found.as_deref()?, step));
            let hits = row.unwrap_or_else(|| self.step(step, found.as_deref()));
            if hits.is_empty() {
                return hits;
            }
            found = Some(hits);
        }
        found.unwrap_or_default()
    }

    /// The matches of `step` after `Row[has=…]`, if that has found cells because the table has no element for a row.
    fn cells_in_rows(&self, before: &Step, scopes: &[Hit], step: &Step) -> Option<Vec<Hit>> {
        let wants_rows = before.role.is_some_and(Role::is_item) && scopes.first()?.by_content;
        let rows: Vec<_> =
            scopes.iter().filter(|_| wants_rows).map(|scope| (scope, self.parts_of_row(scope.at))).collect();
        if rows.iter().all(|(_, parts)| parts.len() < 2) {
            return None;
        }
        let in_row = |hit: &Hit| {
            let (scope, _) = rows.iter().find(|(_, parts)| self.is_in_row(hit.at, parts))?;
            Some(Hit { rests_on_away: hit.rests_on_away || scope.rests_on_away, ..*hit })
        };
        let hits = self.head(step.role, step.name.as_ref()).iter().filter_map(in_row).collect();
        Some(step.filters.iter().fold(hits, |hits, filter| self.filter(hits, filter)))
    }

    pub fn step(&self, step: &Step, scopes: Option<&[Hit]>) -> Vec<Hit> {
        let head = self.head(step.role, step.name.as_ref());
        let mut filters = step.filters.as_slice();
        let mut hits = match (scopes, filters) {
            (Some(scopes), _) => self.inside(&head, scopes),
            // Starting from the text avoids copying every row.
            (None, [Filter::Has(name), rest @ ..]) => {
                filters = rest;
                self.having(&head, name)
            }
            (None, _) => head.to_vec(),
        };
        for filter in filters {
            hits = self.filter(hits, filter);
        }
        match scopes {
            Some(scopes) if scopes.first().is_some_and(|scope| scope.by_content) => {
                self.tightest(hits, scopes)
            }
            _ => hits,
        }
    }

    /// The elements of this role and name, in tree order.
    pub fn head(&self, role: Option<Role>, name: Option<&Name>) -> Rc<[Hit]> {
        let key = (role, name.cloned());
        if let Some(hits) = self.heads.borrow().get(&key) {
            return hits.clone();
        }
        let places = match name.filter(|name| !name.folded.is_empty()) {
            Some(name) => self.mentioning(name),
            None => (0..self.entries.len()).collect(),
        };
        let fitting = |&at: &usize| Some(self.hit(at, role, fit(self.entries[at].node, role, name)?));
        let mut hits: Vec<Hit> = places.iter().filter_map(fitting).collect();
        if let Some(name) = name.filter(|name| !name.folded.is_empty()) {
            hits.extend(places.iter().flat_map(|&label| self.labelled_by(label, role, name)));
            hits.extend(places.iter().filter_map(|&caption| self.captioned_by(caption, role?, name)));
            hits.sort_by_key(|hit| (hit.at, hit.fit));
            hits.dedup_by_key(|hit| hit.at);
        }
        self.heads.borrow_mut().entry(key).or_insert(hits.into()).clone()
    }

    fn hit(&self, at: usize, role: Option<Role>, fit: Fit) -> Hit {
        let passive = role.is_none() && fit.source != Source::Id && !self.element(at).is_control();
        Hit { at, fit, passive, scope_fit: None, rests_on_away: false, by_content: false }
    }

    /// The fields that the text `label` names. If the step has no role, only a text that ends in a colon counts as a
    /// label, because the selector may mean any other text itself.
    fn labelled_by(&self, label: usize, role: Option<Role>, name: &Name) -> Vec<Hit> {
        let node = self.entries[label].node;
        let may_label = node.element.role == Role::Text
            && role != Some(Role::Text)
            && (role.is_some() || shown_name(&node.element).trim_end().ends_with([':', '：']));
        let words = may_label.then(|| fit(node, None, Some(name))).flatten();
        let Some(words) = words.filter(|words| words.source == Source::Name) else { return Vec::new() };
        let mut fields: Vec<usize> = self.fields_beside(label).collect();
        fields.retain(|&at| !self.has_other_caption(at, name) && !self.is_paragraph(at));
        let is_taken = fields.iter().any(|&at| fit(self.entries[at].node, None, Some(name)).is_some());
        let source = if is_taken { Source::BesideAnother } else { Source::Beside };
        let labelled = |at: usize| {
            let fit = Fit { role: roles::fit(role, self.entries[at].node)?, source, ..words };
            Some(Hit { rests_on_away: self.is_away(label), ..self.hit(at, role, fit) })
        };
        fields.into_iter().filter_map(labelled).collect()
    }

    /// Whether the field is in an editable document, where the text above it is a heading and not a label.
    fn is_paragraph(&self, field: usize) -> bool {
        let mut around = self.ancestors(field).map(|above| self.element(above));
        around.any(|above| above.role == Role::Document && above.is(States::EDITABLE))
    }

    /// Whether the field's own name or label is another text on the screen, as in a form of two columns.
    fn has_other_caption(&self, field: usize, name: &Name) -> bool {
        // A combo box has the caption of the field in it.
        let combo = self.ancestors(field).take(3).find(|&above| self.element(above).role == Role::ComboBox);
        let field = combo.unwrap_or(field);
        let (node, element) = (self.entries[field].node, self.element(field));
        let is_shown = |words: &&String| {
            let is_caption = |at: usize| self.element(at).role == Role::Text && !self.encloses(field, at);
            !text::is_blank(words) && self.showing(&Name::new(words)).into_iter().any(is_caption)
        };
        fit(node, None, Some(name)).is_none() && [&element.name, &element.label].iter().any(is_shown)
    }

    /// GTK 4 and WPF's templates leave a row, cell, tab or expander unnamed, with its words in a text inside.
    fn captioned_by(&self, caption: usize, role: Role, name: &Name) -> Option<Hit> {
        let node = self.entries[caption].node;
        let words = fit(node, Some(Role::Text), Some(name)).filter(|words| words.source == Source::Name)?;
        let owner = self.ancestors(caption).find(|&above| self.element(above).is_control())?;
        let element = self.element(owner);
        let has_caption = element.role.is_item() || matches!(element.role, Role::TabItem | Role::Button);
        let fit =
            Fit { role: roles::fit(Some(role), self.entries[owner].node)?, source: Source::Beside, ..words };
        (has_caption && text::is_blank(&element.name)).then(|| self.hit(owner, Some(role), fit))
    }

    /// The hits under any of `scopes`, each with the fit of its nearest scope.
    fn inside(&self, hits: &[Hit], scopes: &[Hit]) -> Vec<Hit> {
        let (Some(first), Some(end)) = (scopes.first(), scopes.iter().map(|s| self.entries[s.at].end).max())
        else {
            return Vec::new();
        };
        let span = hits.partition_point(|hit| hit.at <= first.at)..hits.partition_point(|hit| hit.at < end);
        let marked = |(hit, scope): (Hit, &Hit)| Hit {
            scope_fit: Some(scope.fit),
            rests_on_away: hit.rests_on_away || scope.rests_on_away,
            ..hit
        };
        self.with_nearest_scope(&hits[span], scopes).into_iter().map(marked).collect()
    }

    fn with_nearest_scope<'s>(&self, hits: &[Hit], scopes: &'s [Hit]) -> Vec<(Hit, &'s Hit)> {
        let mut coming = scopes.iter().peekable();
        let mut open: Vec<&Hit> = Vec::new();
        let with_scope = |&hit: &Hit| {
            open.extend(std::iter::from_fn(|| coming.next_if(|scope| scope.at < hit.at)));
            while open.pop_if(|scope| !self.encloses(scope.at, hit.at)).is_some() {}
            Some((hit, *open.last()?))
        };
        hits.iter().filter_map(with_scope).collect()
    }

    /// Keeps the hits of the innermost scopes: a list also "has" a row's text, but counts only if the row has no hit.
    fn tightest(&self, hits: Vec<Hit>, scopes: &[Hit]) -> Vec<Hit> {
        let scoped = self.with_nearest_scope(&hits, scopes);
        let mut used: Vec<usize> = scoped.iter().map(|(_, scope)| scope.at).collect();
        used.sort_unstable();
        let is_tightest = |scope: usize| {
            used.get(used.partition_point(|&at| at <= scope)).is_none_or(|&next| !self.encloses(scope, next))
        };
        scoped.into_iter().filter(|(_, scope)| is_tightest(scope.at)).map(|(hit, _)| hit).collect()
    }

    pub fn filter(&self, mut hits: Vec<Hit>, filter: &Filter) -> Vec<Hit> {
        let mut buffer = String::new();
        // The cell around a button is nearer to its neighbours, and stays enabled when the button is not.
        if matches!(filter, Filter::Near(_) | Filter::Without(States::DISABLED)) {
            hits = self.without_duplicates(&hits);
        }
        match filter {
            Filter::Nth(n) => return self.nth(&hits, n - 1).into_iter().collect(),
            Filter::Has(name) => return self.having(&hits, name),
            Filter::Near(name) => return self.near(hits, name),
            Filter::Row(name) => {
                let rows = self.rows_named(name, &hits.iter().map(|hit| hit.at).collect::<Vec<_>>());
                hits.retain(|hit| rows.iter().any(|parts| self.is_in_row(hit.at, parts)));
            }
            Filter::Column(name) => {
                let is_in_column = self.column_named(name);
                hits.retain(|hit| is_in_column(hit.at));
                // A cell's parts are in its column too.
                let outer = hits.clone();
                let is_part = |hit: &Hit| {
                    self.entries[hit.at]
                        .parent
                        .is_some_and(|parent| outer.binary_search_by_key(&parent, |it| it.at).is_ok())
                };
                hits.retain(|hit| !is_part(hit));
            }
            Filter::With(state) => hits.retain(|hit| self.entries[hit.at].node.states().contains(*state)),
            Filter::Without(state) => hits.retain(|hit| !self.entries[hit.at].node.states().contains(*state)),
            Filter::Equals(Property::Name, name) => {
                hits.retain(|hit| name.is_spelling_of(shown_name(self.element(hit.at)), &mut buffer));
            }
            Filter::Equals(property, wanted) => hits.retain(|hit| {
                property.of(self.element(hit.at)).is_some_and(|own| text::fold(own) == wanted.folded)
            }),
            Filter::Pattern(property, regex) => {
                hits.retain(|hit| property.of(self.element(hit.at)).is_some_and(|own| regex.is_match(own)));
            }
        }
        hits
    }

    fn nth(&self, hits: &[Hit], place: usize) -> Option<Hit> {
        let (best, peers) = self.nth_rankings(hits);
        best.get(place).copied().or_else(|| peers.get(place).map(|&hit| Hit { rests_on_away: true, ..hit }))
    }

    fn having(&self, hits: &[Hit], name: &Name) -> Vec<Hit> {
        let mut anchors = self.showing(name);
        anchors.sort_by_key(|&anchor| self.is_away(anchor));
        let mut climbed = FxHashSet::default();
        let mut found = Vec::new();
        for anchor in anchors {
            // A cell stands for its row where there is no element for one.
            let is_cell = self.row_of(anchor) == Some(anchor) && self.parts_of_row(anchor).len() > 1;
            let holders = is_cell.then_some(anchor).into_iter().chain(self.ancestors(anchor));
            for above in holders.take_while(|&above| climbed.insert(above)) {
                if let Ok(place) = hits.binary_search_by_key(&above, |hit| hit.at) {
                    let rests_on_away = hits[place].rests_on_away || self.is_away(anchor);
                    found.push(Hit { rests_on_away, by_content: true, passive: false, ..hits[place] });
                }
            }
        }
        found.sort_by_key(|hit| hit.at);
        found
    }

    fn near(&self, hits: Vec<Hit>, name: &Name) -> Vec<Hit> {
        let anchors = self.showing(name);
        let others = hits.iter().map(|hit| hit.at).filter(|at| anchors.binary_search(at).is_err());
        let layout = Layout::of(self, others);
        let mut only_by_away: FxHashMap<usize, bool> = FxHashMap::default();
        for (place, &anchor) in anchors.iter().enumerate() {
            // A cell repeats the words of its inner text, whose bounds are more precise.
            if anchors.get(place + 1).is_none_or(|&next| !self.encloses(anchor, next)) {
                let row = self.row_of(anchor);
                let parts = row.map(|row| self.parts_of_row(row)).unwrap_or_default();
                let is_in_another_row = |at: usize| {
                    let parents = |row: Option<usize>| self.entries[row?].parent;
                    row.is_some() && parents(self.row_of(at)) == parents(row) && !self.is_in_row(at, &parts)
                };
                for at in layout.nearest(self, anchor).into_iter().filter(|&at| !is_in_another_row(at)) {
                    *only_by_away.entry(at).or_insert(true) &= self.is_away(anchor);
                }
            }
        }
        let marked =
            |hit: Hit| Some(Hit { rests_on_away: *only_by_away.get(&hit.at)? || hit.rests_on_away, ..hit });
        hits.into_iter().filter_map(marked).collect()
    }
}

/// Some toolkits give a plain text's words as its value.
pub fn shown_name(element: &Element) -> &str {
    if element.role == Role::Text && element.name.is_empty() { element.text() } else { &element.name }
}

/// How well a node's own role and words fit, if they do.
pub fn fit(node: &Node, role: Option<Role>, name: Option<&Name>) -> Option<Fit> {
    let role = roles::fit(role, node)?;
    let plain = |source: Source| Fit { role, source, shortened: false, other_case: false };
    let element = &node.element;
    let Some(name) = name else { return Some(plain(Source::Unasked)) };
    if name.folded.is_empty() {
        return text::is_blank(shown_name(element)).then(|| plain(Source::Unasked));
    }
    let mut buffer = String::new();
    let mut fit_of = |source: Source, words: &str| {
        let spelling =
            text::spellings(words, &mut buffer).iter().position(|&spelling| spelling == name.folded)?;
        let mut letters = words.chars().filter(|c| c.is_alphanumeric());
        let same_case =
            name.written.chars().filter(|c| c.is_alphanumeric()).all(|c| letters.next() == Some(c));
        Some(Fit { role, source, shortened: spelling > 0, other_case: !same_case })
    };
    let by_id = fit_of(Source::Id, &element.automation_id);
    // An id is exact: `Save` means the button that says so, and not some other element whose id is `save`.
    by_id
        .filter(|fit| !fit.other_case)
        .or_else(|| fit_of(Source::Name, shown_name(element)))
        .or_else(|| fit_of(Source::Label, &element.label))
        .or_else(|| by_id.map(|fit| Fit { source: Source::Label, ..fit }))
}
