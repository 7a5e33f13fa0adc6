//! Documents in which each paragraph is an editable element, while keys and selections span them all.

use deskhand_base::Role;

use crate::{Node, NodeId, Presence, States, Tree};

impl Tree {
    /// The editable document that the element is or lies in.
    pub fn editable_document(&self, id: NodeId) -> Option<NodeId> {
        let is_one = |node: &Node| node.element.role == Role::Document && node.element.is(States::EDITABLE);
        self.lineage(id).find(|(_, node)| is_one(node)).map(|(document, _)| document)
    }

    /// The paragraphs that the element is or holds, in order. Outside an editable document there are none.
    pub fn paragraphs(&self, id: NodeId) -> Vec<NodeId> {
        if self.editable_document(id).is_none() {
            return Vec::new();
        }
        // A slide's text box has a field's role too, and no text of its own.
        let is_paragraph = |node: &Node| {
            let is_heading = node.element.role == Role::Text && node.element.is(States::EDITABLE);
            let has_text = node.element.role == Role::Edit && node.element.value.is_some();
            (is_heading || has_text) && node.presence != Presence::Hidden
        };
        // A comment lies under its paragraph, and is no part of its text.
        let is_document = self.editable_document(id) == Some(id);
        let is_comment = |inner: NodeId| {
            let mut above = self.ancestors(inner).take_while(|(above, _)| self.is_within(*above, id));
            !is_document && above.any(|(_, node)| is_paragraph(node))
        };
        let found = self.subtree(id).filter(|(inner, node)| is_paragraph(node) && !is_comment(*inner));
        found.map(|(paragraph, _)| paragraph).collect()
    }

    /// The paragraphs of the same cell or text box, or of the body without its footnotes and tables.
    pub fn sibling_paragraphs(&self, id: NodeId) -> Vec<NodeId> {
        let parent = |id: NodeId| self.get(id)?.parent;
        let mut all = parent(id).map(|parent| self.paragraphs(parent)).unwrap_or_default();
        all.retain(|other| parent(*other) == parent(id));
        all
    }

    /// All parts of the paragraph that `id` belongs to, including `id`.
    pub fn paragraph_parts(&self, id: NodeId) -> Vec<NodeId> {
        let all = self.sibling_paragraphs(id);
        let mut whole = all.chunk_by(|part, _| self.element(*part).is_some_and(|part| part.runs_on));
        whole.find(|parts| parts.contains(&id)).unwrap_or_default().to_vec()
    }
}

#[cfg(test)]
mod tests {
    use crate::NodeId;
    use crate::literal::tree;

    #[test]
    fn only_an_editable_document_has_paragraphs() {
        let slide =
            "Window\n Edit|Find|value=\n Document||editable\n  Edit|Box\n   Edit||value=a\n   Edit||value=";
        assert_eq!(tree(slide).paragraphs(NodeId(4)), [NodeId(5), NodeId(6)]);
        assert_eq!(tree(slide).paragraphs(NodeId(5)), [NodeId(5)]);
        assert_eq!(tree(slide).paragraphs(NodeId(2)), []);
        assert_eq!(tree(&slide.replace("|editable", "")).paragraphs(NodeId(5)), []);
    }
}
