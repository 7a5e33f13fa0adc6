import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import javax.swing.JComponent;

/** A widget that was built, and how to read it. {@code control} has the name and takes the focus. */
record Part(JComponent widget, JComponent control, Supplier<Map<String, Object>> read) {
  Part(JComponent widget, Supplier<Map<String, Object>> read) {
    this(widget, widget, read);
  }

  /** A state from its names and values in turn. A value may be null. */
  static Map<String, Object> state(Object... pairs) {
    Map<String, Object> state = new HashMap<>();
    for (int at = 0; at < pairs.length; at += 2) {
      state.put((String) pairs[at], pairs[at + 1]);
    }
    return state;
  }
}
