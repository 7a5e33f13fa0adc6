import java.util.List;

/** A widget's description. widget.rs explains the fields. */
final class Spec {
  String id;
  String name;
  String kind;
  Start state;
  List<String> options;
  List<Spec> children;
  boolean disabled;
  boolean hidden;
  boolean readOnly;
  Integer maxLength;
  boolean digitsOnly;
  boolean upperCase;
  double minimum;
  double maximum;
  int decimals;
  int blockMs;
  int lateMs;

  static final class Start {
    String text;
    String bold;
    double number;
    String tick;
    List<List<String>> rows;
  }

  void block() {
    try {
      Thread.sleep(blockMs);
    } catch (InterruptedException error) {
      Thread.currentThread().interrupt();
    }
  }

  /** What a field keeps of a text that is put into it. */
  String filter(String text) {
    StringBuilder kept = new StringBuilder();
    for (char unit : (digitsOnly ? text.replaceAll("[^0-9]", "") : text).toCharArray()) {
      kept.append(upperCase && unit < 128 ? Character.toUpperCase(unit) : unit);
    }
    return kept.toString();
  }
}
