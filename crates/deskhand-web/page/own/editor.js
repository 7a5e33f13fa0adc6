// Reads and selects a code editor's text through its own interface, which only the page's own scripts can reach.

/**
 * @typedef {object} Editor Offsets count UTF-16 units.
 * @property {string} text
 * @property {number[]} selection
 * @property {(from: number, to: number) => void} select
 */

/** @param {any} root @returns {Editor | undefined} */
function codeMirror5({ CodeMirror: editor }) {
  return (
    editor && {
      text: editor.getValue("\n"),
      selection: ["from", "to"].map((end) => editor.indexFromPos(editor.getCursor(end))),
      select: (from, to) => editor.setSelection(editor.posFromIndex(from), editor.posFromIndex(to)),
    }
  );
}

/** @param {any} root @returns {Editor | undefined} */
function codeMirror6(root) {
  const content = root.querySelector(".cm-content");
  const view = content?.cmView?.view ?? content?.cmTile?.view;
  return (
    view && {
      text: view.state.doc.toString(),
      selection: [view.state.selection.main.from, view.state.selection.main.to],
      select: (anchor, head) => view.dispatch({ selection: { anchor, head }, scrollIntoView: true }),
    }
  );
}

/** A page that bundles Monaco as a module has no such global. @param {Element} root @returns {Editor | undefined} */
function monacoEditor(root) {
  const editors = /** @type {any} */ (globalThis).monaco?.editor?.getEditors?.();
  const editor = editors?.find((/** @type {any} */ one) => one.getDomNode() === root);
  if (!editor) return undefined;
  const [model, selection] = [editor.getModel(), editor.getSelection()];
  // The model counts a line break of Windows as two units.
  const text = model.getLinesContent().join("\n");
  const offsetAt = (/** @type {{lineNumber: number}} */ place) =>
    model.getOffsetAt(place) - (place.lineNumber - 1) * (model.getEOL().length - 1);
  return {
    text,
    selection: [selection.getStartPosition(), selection.getEndPosition()].map(offsetAt),
    select(from, to) {
      const [[startLineNumber, startColumn], [endLineNumber, endColumn]] = [from, to].map((offset) => {
        const lines = text.slice(0, offset).split("\n");
        return [lines.length, lines[lines.length - 1].length + 1];
      });
      const range = { startLineNumber, startColumn, endLineNumber, endColumn };
      editor.setSelection(range);
      editor.revealRange(range);
    },
  };
}

/** @param {any} root @returns {Editor | undefined} */
function aceEditor({ env }) {
  const [editor, lines] = [env?.editor, env?.editor?.session.doc];
  return (
    editor && {
      text: editor.getValue(),
      selection: ["start", "end"].map((end) => lines.positionToIndex(editor.getSelectionRange()[end])),
      select: (from, to) => editor.selection.setRange({ start: lines.indexToPosition(from), end: lines.indexToPosition(to) }),
    }
  );
}

/**
 * Gives the text before, in and after the selection as it was before this call.
 * @param {number[]} path Each child's index from the document down, and -1 for a shadow root.
 * @param {number[] | null} range The code points to select.
 */
export function askEditor(path, range) {
  /** @type {any} */
  let root = document;
  for (const index of path) root = index < 0 ? root.shadowRoot : root.children[index];
  const editor = codeMirror5(root) ?? codeMirror6(root) ?? monacoEditor(root) ?? aceEditor(root);
  if (!editor) return "null";
  const { text, selection } = editor;
  if (range) {
    const [from, to] = range.map((position) => [...text].slice(0, position).join("").length);
    editor.select(from, to);
  }
  const [start, end] = selection;
  return JSON.stringify({ before: text.slice(0, start), selected: text.slice(start, end), after: text.slice(end) });
}
