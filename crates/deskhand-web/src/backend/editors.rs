//! Code editors, which draw only the lines in view. Their whole text and their selection come from their own interfaces.

use deskhand_backend::{Progress, TextSelection};
use deskhand_base::Result;
use deskhand_os::lock;
use deskhand_tree::NodeId;
use serde_json::{Value, json};

use super::Running;
use crate::protocol::parse;
use crate::script::EDITOR;

impl Running {
    /// The editor's text around its selection. `None` for any other element, and for an editor that the page keeps to
    /// itself.
    pub fn read_editor(&self, id: NodeId, progress: &Progress) -> Result<Option<TextSelection>> {
        self.ask_editor(id, Value::Null, progress)
    }

    /// Selects from one code point to another, each limited to the text. Returns `false` where `read_editor` is `None`.
    pub fn select_in_editor(&self, id: NodeId, range: [usize; 2], progress: &Progress) -> Result<bool> {
        Ok(self.ask_editor(id, json!(range), progress)?.inspect(|_| self.note_action()).is_some())
    }

    fn ask_editor(&self, id: NodeId, range: Value, progress: &Progress) -> Result<Option<TextSelection>> {
        if !lock(&self.mirror).entries.get(&id).is_some_and(|entry| entry.is_editor) {
            return Ok(None);
        }
        let (frame, local) = self.address(id)?;
        let path: Value = self.call(&frame, "pathToEditor", &json!({"id": local}), progress)?;
        let answer = self.protocol.evaluate(&frame, &format!("({})({path}, {range})", *EDITOR), progress)?;
        Ok(answer.ok().and_then(|json| parse(json.as_bytes()).ok()))
    }
}
