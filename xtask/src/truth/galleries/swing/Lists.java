import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Vector;
import javax.swing.JComboBox;
import javax.swing.JList;
import javax.swing.JTable;
import javax.swing.JTree;
import javax.swing.ListSelectionModel;
import javax.swing.table.DefaultTableModel;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.TreePath;

/** The widgets that hold items. */
final class Lists {
  private static final int HEIGHT = 110;

  private Lists() {}

  static Part combo(Spec spec) {
    JComboBox<String> box = new JComboBox<>(new Vector<>(spec.options));
    box.setEditable(spec.kind.equals("editable_combo"));
    box.addActionListener(event -> spec.block());
    return new Part(box, () -> {
      // Swing takes typed text as the choice when the focus leaves.
      String text = String.valueOf(box.isEditable() ? box.getEditor().getItem() : box.getSelectedItem());
      String selected = spec.options.contains(text) ? text : null;
      return Part.state("selected", selected, "text", box.isEditable() ? text : "", "unfinished", box.isPopupVisible());
    });
  }

  static Part list(Spec spec) {
    JList<String> list = new JList<>(new Vector<>(spec.options));
    if (spec.kind.equals("list")) {
      list.setSelectionMode(ListSelectionModel.SINGLE_SELECTION);
    }
    list.setSelectedIndex(0);
    return new Part(Gallery.scrolled(list, HEIGHT), list, () -> Part.state("selected", joined(list.getSelectedValuesList())));
  }

  static Part tree(Spec spec) {
    DefaultMutableTreeNode root = new DefaultMutableTreeNode();
    List<DefaultMutableTreeNode> rows = new ArrayList<>();
    for (String path : spec.options) {
      DefaultMutableTreeNode row = new DefaultMutableTreeNode(path.substring(path.indexOf('/') + 1));
      (path.contains("/") ? rows.get(rows.size() - 1) : root).add(row);
      if (!path.contains("/")) {
        rows.add(row);
      }
    }
    JTree tree = new JTree(root);
    tree.setRootVisible(false);
    tree.setShowsRootHandles(true);
    tree.setSelectionRow(0);
    return new Part(Gallery.scrolled(tree, HEIGHT), tree, () -> {
      List<String> selected = Arrays.stream(tree.getSelectionModel().getSelectionPaths())
          .map(path -> path.getLastPathComponent().toString()).toList();
      List<String> expanded = rows.stream().filter(row -> tree.isExpanded(new TreePath(row.getPath())))
          .map(Object::toString).sorted().toList();
      return Part.state("selected", joined(selected), "expanded", expanded);
    });
  }

  static Part table(Spec spec) {
    DefaultTableModel model = new DefaultTableModel(spec.options.toArray(), 0);
    spec.state.rows.forEach(row -> model.addRow(row.toArray()));
    JTable table = new JTable(model);
    table.removeColumn(table.getColumnModel().getColumn(spec.options.size() - 1));
    return new Part(Gallery.scrolled(table, HEIGHT), table, () -> Part.state("rows", model.getDataVector(), "unfinished", table.isEditing()));
  }

  private static String joined(List<String> names) {
    return names.isEmpty() ? null : String.join(", ", names);
  }
}
