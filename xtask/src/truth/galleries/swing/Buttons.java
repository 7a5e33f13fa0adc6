import java.awt.Dimension;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.swing.ButtonGroup;
import javax.swing.JButton;
import javax.swing.JCheckBox;
import javax.swing.JComponent;
import javax.swing.JMenu;
import javax.swing.JMenuItem;
import javax.swing.JPanel;
import javax.swing.JPopupMenu;
import javax.swing.JRadioButton;
import javax.swing.JToggleButton;
import javax.swing.MenuSelectionManager;
import javax.swing.SwingUtilities;

/** The widgets that are pressed. */
final class Buttons {
  private Buttons() {}

  static Part button(Spec spec) {
    int[] clicks = {0};
    JButton button = new JButton(spec.name);
    button.addActionListener(event -> {
      spec.block();
      clicks[0]++;
    });
    return new Part(button, () -> Part.state("clicks", clicks[0]));
  }

  static Part close(Spec spec) {
    JButton button = new JButton(spec.name);
    button.addActionListener(event -> SwingUtilities.getWindowAncestor(button).setVisible(false));
    return new Part(button, Part::state);
  }

  static Part tickable(Spec spec) {
    JToggleButton box = spec.kind.equals("check_box") ? new JCheckBox(spec.name) : new JToggleButton(spec.name);
    box.setSelected(spec.state.tick.equals("on"));
    box.addActionListener(event -> {
      spec.block();
      if (spec.lateMs > 0) {
        box.setSelected(!box.isSelected());
        Gallery.later(spec.lateMs, () -> box.setSelected(!box.isSelected()));
      }
    });
    return new Part(box, () -> Part.state("tick", box.isSelected() ? "on" : "off"));
  }

  static Part radios(Spec spec) {
    ButtonGroup group = new ButtonGroup();
    List<JRadioButton> buttons = spec.options.stream().map(JRadioButton::new).toList();
    for (JRadioButton button : buttons) {
      button.setActionCommand(button.getText());
      group.add(button);
    }
    buttons.get(0).setSelected(true);
    return new Part(Gallery.column(buttons), () -> Part.state("selected", group.getSelection().getActionCommand()));
  }

  static Part canvas(Spec spec) {
    List<String> events = new ArrayList<>();
    JPanel area = new JPanel();
    area.setPreferredSize(new Dimension(0, 50));
    area.getAccessibleContext().setAccessibleName(spec.name);
    area.addMouseListener(new MouseAdapter() {
      @Override
      public void mousePressed(MouseEvent event) {
        events.add(describe("down", event));
      }

      @Override
      public void mouseReleased(MouseEvent event) {
        events.add(describe("up", event));
      }
    });
    return new Part(area, () -> Part.state("events", events));
  }

  private static String describe(String name, MouseEvent event) {
    String keys = (event.isControlDown() ? "+Ctrl" : "") + (event.isShiftDown() ? "+Shift" : "");
    return name + " " + event.getButton() + " " + event.getX() + "," + event.getY() + keys.replaceFirst("\\+", " ");
  }

  static Part contextMenu(Spec spec) {
    JButton button = new JButton(spec.name);
    button.setComponentPopupMenu(new JPopupMenu());
    return new Part(button, menu(spec, button.getComponentPopupMenu()).read());
  }

  static Part menu(Spec spec, JComponent top) {
    Map<String, JMenu> menus = new HashMap<>();
    List<String> chosen = new ArrayList<>();
    for (String path : spec.options) {
      String[] names = path.split(" > ");
      JComponent parent = top;
      for (int level = 0; level < names.length - 1; level++) {
        if (!menus.containsKey(names[level])) {
          menus.put(names[level], (JMenu) parent.add(new JMenu(names[level])));
        }
        parent = menus.get(names[level]);
      }
      JMenuItem item = (JMenuItem) parent.add(new JMenuItem(names[names.length - 1]));
      item.setEnabled(!item.getText().equals("Locked"));
      item.addActionListener(event -> chosen.add(path));
    }
    MenuSelectionManager manager = MenuSelectionManager.defaultManager();
    return new Part(top, () -> Part.state("chosen", chosen, "unfinished", List.of(manager.getSelectedPath()).contains((Object) top)));
  }
}
