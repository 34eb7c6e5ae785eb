package hblite.junit;

import java.util.Locale;

/** The kinds of call that faults and the request log tell apart. */
public enum Method {
  GET,
  PUT,
  DELETE,
  INCREMENT,
  APPEND,
  CHECK_AND_MUTATE,
  /** A batch, a list of Gets, Puts or Deletes, a BufferedMutator's flush, or RowMutations. */
  MULTI,
  /** Opens a scanner, once for each region. */
  SCAN,
  /** Fetches more rows from a scanner. */
  NEXT,
  ENDPOINT,
  ADMIN;

  String json() {
    return name().toLowerCase(Locale.ROOT);
  }
}
