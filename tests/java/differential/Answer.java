package hblite.differential;

/** What a step gave. Only `text` is compared; `detail` is an exception's message. */
record Answer(String text, String detail) {
  static Answer parse(String line) {
    int tab = line.indexOf('\t');
    return new Answer(line.substring(0, tab), line.substring(tab + 1));
  }

  boolean agreesWith(Answer other) {
    return text.equals(other.text);
  }

  /** But perhaps not on a scan's counts of rows, or on which results say that more may follow. */
  boolean agreesOnCells(Answer other) {
    return cells().equals(other.cells());
  }

  private String cells() {
    return text.replace("]+", "]").replaceAll("scanned \\d+ filtered \\d+", "");
  }

  boolean hasCells() {
    return text.contains("@");
  }

  boolean failed() {
    return text.contains("throws ");
  }

  @Override
  public String toString() {
    return text + "\t" + detail;
  }
}
