//! Documents in which each paragraph is an editable element, while keys and selections span them all.

use crate::{Node, NodeId, Presence, Role, States, Tree};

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
        self.subtree(id).filter(|(_, node)| is_paragraph(node)).map(|(paragraph, _)| paragraph).collect()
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
