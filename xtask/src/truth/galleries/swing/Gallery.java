import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.awt.BorderLayout;
import java.awt.Component;
import java.awt.Container;
import java.awt.Dimension;
import java.awt.GridBagConstraints;
import java.awt.GridBagLayout;
import java.awt.GridLayout;
import java.awt.KeyboardFocusManager;
import java.awt.Robot;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JDialog;
import javax.swing.JFrame;
import javax.swing.JLabel;
import javax.swing.JMenuBar;
import javax.swing.JPanel;
import javax.swing.JScrollPane;
import javax.swing.JTabbedPane;
import javax.swing.SwingUtilities;
import javax.swing.Timer;
import javax.swing.text.JTextComponent;

/** The Swing gallery: its containers, and the channel that gallery.rs describes. */
public final class Gallery {
  private static final int WIDTH = 280;
  /** Kinds that show their name themselves. The others get a label. */
  private static final Set<String> CAPTIONED =
      Set.of("check_box", "toggle", "button", "menu", "context_menu", "canvas", "group", "scroller", "tabs", "popup", "dialog", "close");
  private static final Gson JSON = new GsonBuilder().setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES).create();
  private static final Map<String, Part> PARTS = new HashMap<>();
  private static final AtomicInteger TIMERS = new AtomicInteger();
  private static JFrame frame;

  private Gallery() {}

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    Spec[] columns = JSON.fromJson(input.readLine(), Spec[].class);
    SwingUtilities.invokeAndWait(() -> show(columns));
    Robot robot = new Robot();
    do {
      robot.waitForIdle();
      while (TIMERS.get() > 0) {
        robot.delay(10);
      }
      SwingUtilities.invokeAndWait(() -> output.println(JSON.toJson(dump())));
    } while (input.readLine() != null);
    System.exit(0);
  }

  /** Sets a timer that a dump waits for. */
  static void later(int milliseconds, Runnable action) {
    TIMERS.incrementAndGet();
    Timer timer = new Timer(milliseconds, event -> {
      action.run();
      TIMERS.decrementAndGet();
    });
    timer.setRepeats(false);
    timer.start();
  }

  private static Map<String, Object> dump() {
    Map<String, Object> states = new HashMap<>();
    Map<String, Object> dormant = new HashMap<>();
    Map<String, Object> dump = Part.state("states", states);
    dump.put("dormant", dormant);
    Component owner = KeyboardFocusManager.getCurrentKeyboardFocusManager().getFocusOwner();
    PARTS.forEach((id, part) -> {
      states.put(id, part.read().get());
      boolean isInside = owner != null && !(part.control() instanceof JTabbedPane) && SwingUtilities.isDescendingFrom(owner, part.control());
      if (isInside || owner == part.control()) {
        dump.put("focus", id);
      } else if (part.control() instanceof JTextComponent field && hasFocusOfItsWindow(field)) {
        dormant.put(id, selection(field));
      }
    });
    if (owner instanceof JTextComponent field) {
      dump.put("selection", selection(field));
    }
    return dump;
  }

  private static boolean hasFocusOfItsWindow(Component field) {
    return field.isShowing() && SwingUtilities.getWindowAncestor(field).getMostRecentFocusOwner() == field;
  }

  private static List<Integer> selection(JTextComponent field) {
    String text = field.getText();
    return List.of(text.codePointCount(0, field.getSelectionStart()), text.codePointCount(0, field.getSelectionEnd()));
  }

  private static void show(Spec[] columns) {
    frame = new JFrame("Gallery");
    frame.setLayout(new GridLayout(1, 0, 4, 0));
    for (Spec column : columns) {
      JPanel top = new JPanel(new BorderLayout());
      top.add(build(column), BorderLayout.NORTH);
      frame.add(top);
    }
    frame.pack();
    frame.setSize(WIDTH * columns.length, frame.getHeight() + 40);
    frame.setLocation(60, 40);
    frame.setVisible(true);
  }

  private static JComponent build(Spec spec) {
    JComponent content = column(spec.children.stream().map(Gallery::build).toList());
    Part part = switch (spec.kind) {
      case "entry", "password" -> Fields.entry(spec);
      case "lines" -> Fields.lines(spec);
      case "rich" -> Fields.rich(spec);
      case "spinner" -> Fields.spinner(spec);
      case "slider" -> Fields.slider(spec);
      case "check_box", "toggle" -> Buttons.tickable(spec);
      case "button" -> Buttons.button(spec);
      case "close" -> Buttons.close(spec);
      case "radios" -> Buttons.radios(spec);
      case "canvas" -> Buttons.canvas(spec);
      case "menu" -> Buttons.menu(spec, new JMenuBar());
      case "context_menu" -> Buttons.contextMenu(spec);
      case "combo", "editable_combo" -> Lists.combo(spec);
      case "list", "multi_list" -> Lists.list(spec);
      case "tree" -> Lists.tree(spec);
      case "table" -> Lists.table(spec);
      case "scroller" -> scroller(content);
      case "tabs" -> tabs(spec, content);
      case "popup", "dialog" -> layer(spec, content);
      default -> new Part(content, Part::state);
    };
    if (!spec.id.isEmpty()) {
      PARTS.put(spec.id, part);
    }
    if (spec.disabled) {
      disable(part.widget());
    }
    part.widget().setVisible(!spec.hidden);
    if (CAPTIONED.contains(spec.kind)) {
      return part.widget();
    }
    JLabel label = new JLabel(spec.name);
    label.setLabelFor(part.control());
    return column(List.of(label, part.widget()));
  }

  /** Swing does not hand this state down. */
  private static void disable(Container widget) {
    widget.setEnabled(false);
    for (Component child : widget.getComponents()) {
      disable((Container) child);
    }
  }

  static JComponent column(List<? extends JComponent> children) {
    JPanel panel = new JPanel(new GridBagLayout());
    GridBagConstraints row = new GridBagConstraints();
    row.gridx = 0;
    row.weightx = 1;
    row.fill = GridBagConstraints.HORIZONTAL;
    row.insets.bottom = 2;
    children.forEach(child -> panel.add(child, row));
    return panel;
  }

  static JScrollPane scrolled(JComponent content, int height) {
    JScrollPane pane = new JScrollPane(content);
    pane.setPreferredSize(new Dimension(WIDTH - 40, height));
    pane.setMinimumSize(pane.getPreferredSize());
    return pane;
  }

  private static Part scroller(JComponent content) {
    JLabel gap = new JLabel("Further down");
    gap.setPreferredSize(new Dimension(0, 400));
    JScrollPane pane = scrolled(column(List.of(gap, content)), 180);
    pane.getVerticalScrollBar().setUnitIncrement(12);
    return new Part(pane, Part::state);
  }

  private static Part tabs(Spec spec, JComponent content) {
    JTabbedPane pane = new JTabbedPane();
    spec.options.forEach(option -> pane.add(option, new JLabel("An empty page")));
    pane.setComponentAt(spec.options.size() - 1, content);
    return new Part(pane, () -> Part.state("selected", spec.options.get(pane.getSelectedIndex())));
  }

  /** A pop-up is a dialog with no frame, since Swing's own pop-ups take no focus. */
  private static Part layer(Spec spec, JComponent content) {
    JDialog dialog = new JDialog(frame, "Question", spec.kind.equals("dialog"));
    dialog.setUndecorated(!dialog.isModal());
    dialog.add(content);
    JButton opener = new JButton(spec.name);
    opener.addActionListener(event -> {
      dialog.pack();
      dialog.setSize(WIDTH, dialog.getHeight() + 30);
      dialog.setLocation(opener.getLocationOnScreen().x, opener.getLocationOnScreen().y + opener.getHeight());
      dialog.setVisible(true);
    });
    return new Part(opener, () -> Part.state("open", dialog.isVisible()));
  }
}
