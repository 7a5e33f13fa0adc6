import java.text.DecimalFormat;
import javax.swing.JPasswordField;
import javax.swing.JSlider;
import javax.swing.JSpinner;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.JTextPane;
import javax.swing.SpinnerNumberModel;
import javax.swing.text.AbstractDocument;
import javax.swing.text.AttributeSet;
import javax.swing.text.BadLocationException;
import javax.swing.text.DocumentFilter;
import javax.swing.text.JTextComponent;
import javax.swing.text.SimpleAttributeSet;
import javax.swing.text.StyleConstants;

/** The widgets that hold a text or a number. */
final class Fields {
  private Fields() {}

  static Part entry(Spec spec) {
    JTextField field = spec.kind.equals("password") ? new JPasswordField() : new JTextField();
    start(field, spec);
    ((AbstractDocument) field.getDocument()).setDocumentFilter(new DocumentFilter() {
      @Override
      public void insertString(FilterBypass bypass, int at, String text, AttributeSet format) throws BadLocationException {
        replace(bypass, at, 0, text, format);
      }

      @Override
      public void replace(FilterBypass bypass, int at, int length, String text, AttributeSet format) throws BadLocationException {
        String kept = spec.filter(text == null ? "" : text);
        spec.block();
        if (spec.maxLength == null || bypass.getDocument().getLength() - length + kept.length() <= spec.maxLength) {
          bypass.replace(at, length, kept, format);
        }
      }
    });
    return new Part(field, () -> Part.state("text", field.getText()));
  }

  static Part lines(Spec spec) {
    JTextArea area = new JTextArea();
    start(area, spec);
    return new Part(Gallery.scrolled(area, 70), area, () -> Part.state("text", area.getText()));
  }

  static Part rich(Spec spec) {
    JTextPane pane = new JTextPane();
    start(pane, spec);
    SimpleAttributeSet bold = new SimpleAttributeSet();
    StyleConstants.setBold(bold, true);
    pane.getStyledDocument().setCharacterAttributes(0, spec.state.bold.lastIndexOf('b') + 1, bold, false);
    return new Part(Gallery.scrolled(pane, 70), pane, () -> {
      String text = pane.getText();
      StringBuilder weights = new StringBuilder();
      for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
        weights.append(StyleConstants.isBold(pane.getStyledDocument().getCharacterElement(at).getAttributes()) ? 'b' : '.');
      }
      return Part.state("text", text, "bold", weights.toString());
    });
  }

  private static void start(JTextComponent field, Spec spec) {
    field.setText(spec.state.text);
    field.setCaretPosition(0);
    field.setEditable(!spec.readOnly);
    field.getCaret().setBlinkRate(0);
  }

  static Part spinner(Spec spec) {
    JSpinner spinner = new JSpinner(spec.decimals == 0
        ? new SpinnerNumberModel((int) spec.state.number, (int) spec.minimum, (int) spec.maximum, 1)
        : new SpinnerNumberModel(spec.state.number, spec.minimum, spec.maximum, 1));
    String pattern = spec.decimals == 0 ? "0" : "0." + "0".repeat(spec.decimals);
    JSpinner.NumberEditor editor = new JSpinner.NumberEditor(spinner, pattern);
    spinner.setEditor(editor);
    spinner.addChangeListener(event -> spec.block());
    return new Part(spinner, () -> {
      String shown = editor.getTextField().getText();
      double number = ((Number) spinner.getValue()).doubleValue();
      boolean isCommitted = shown.equals(new DecimalFormat(pattern).format(number))
          || (shown.matches("-?[0-9]+(\\.[0-9]*)?") && Double.parseDouble(shown) == number);
      // The model keeps the decimals that the field does not show.
      double rounded = Double.parseDouble(new DecimalFormat(pattern).format(number));
      return Part.state("number", rounded, "unfinished", !isCommitted);
    });
  }

  static Part slider(Spec spec) {
    JSlider slider = new JSlider((int) spec.minimum, (int) spec.maximum, (int) spec.state.number);
    return new Part(slider, () -> Part.state("number", slider.getValue()));
  }
}
