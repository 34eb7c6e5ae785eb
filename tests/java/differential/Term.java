package hblite.differential;

import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * An atom, or `(name argument...)`. A script is a list of terms, one for each operation, so that
 * one printer, parser and shrinker serve them all. Each character of `name` stands for a byte.
 */
record Term(String name, List<Term> arguments, boolean isAtom) {
  /** A script that means nothing, as opposed to a request that a server should refuse. */
  static final class Malformed extends RuntimeException {
    private static final long serialVersionUID = 1;

    Malformed(Object where) {
      super("Malformed script at " + where);
    }
  }

  private static final Pattern TOKEN = Pattern.compile("#.*|[()]|\"([^\"]*)\"|([^\\s()\"]+)");
  private static final Pattern NEEDS_QUOTES = Pattern.compile("^$|[ ()#]");

  static Term atom(Object value) {
    return new Term(value.toString(), List.of(), true);
  }

  /** Lists are spliced in, nulls are left out, and whatever else is not a term becomes an atom. */
  static Term of(String name, Object... parts) {
    List<Term> arguments = new ArrayList<>();
    for (Object part : parts) {
      splice(part, arguments);
    }
    return new Term(name, arguments, false);
  }

  private static void splice(Object part, List<Term> arguments) {
    if (part instanceof List<?> list) {
      list.forEach(each -> splice(each, arguments));
    } else if (part != null) {
      arguments.add(part instanceof Term term ? term : atom(part));
    }
  }

  static List<Term> parse(String text) {
    Deque<List<Term>> open = new ArrayDeque<>(List.of(new ArrayList<>()));
    for (Matcher token = TOKEN.matcher(text); token.find(); ) {
      String word = token.group(1) != null ? token.group(1) : token.group(2);
      if (word != null) {
        open.peek().add(atom(new String(Bytes.toBytesBinary(word), StandardCharsets.ISO_8859_1)));
      } else if (token.group().equals("(")) {
        open.push(new ArrayList<>());
      } else if (token.group().equals(")")) {
        List<Term> parts = open.pop();
        if (parts.isEmpty() || open.isEmpty()) {
          throw new Malformed("offset " + token.start());
        }
        open.peek().add(of(parts.get(0).name, parts.subList(1, parts.size())));
      }
    }
    if (open.size() != 1) {
      throw new Malformed("its end");
    }
    return open.pop();
  }

  static String print(List<Term> script) {
    return script.stream().map(term -> term + "\n").collect(Collectors.joining());
  }

  Term at(int index) {
    if (index >= arguments.size()) {
      throw new Malformed(this);
    }
    return arguments.get(index);
  }

  String text(int index) {
    return at(index).name;
  }

  /** An atom's bytes, or those of `(repeat ATOM COUNT)`. */
  byte[] bytes(int index) {
    Term term = at(index);
    String text = term.isAtom ? term.name : term.text(0).repeat(term.integer(1));
    return text.getBytes(StandardCharsets.ISO_8859_1);
  }

  int integer(int index) {
    return Integer.parseInt(text(index));
  }

  boolean flag(int index) {
    return Boolean.parseBoolean(text(index));
  }

  /** The arguments from `index` on. */
  List<Term> from(int index) {
    return arguments.subList(index, arguments.size());
  }

  boolean is(String... names) {
    return !isAtom && List.of(names).contains(name);
  }

  Optional<Term> option(String wanted) {
    return arguments.stream().filter(term -> term.is(wanted)).findFirst();
  }

  boolean has(String option) {
    return option(option).isPresent();
  }

  /** This term and all that are within it. */
  Stream<Term> all() {
    return Stream.concat(Stream.of(this), arguments.stream().flatMap(Term::all));
  }

  boolean contains(String... names) {
    return is(names) || arguments.stream().anyMatch(term -> term.contains(names));
  }

  boolean any(String wanted, Predicate<Term> test) {
    return (is(wanted) && test.test(this))
        || arguments.stream().anyMatch(term -> term.any(wanted, test));
  }

  Term without(String option) {
    return of(name, arguments.stream().filter(term -> !term.is(option)).toList());
  }

  @Override
  public String toString() {
    if (!isAtom) {
      return arguments.stream()
          .map(term -> " " + term)
          .collect(Collectors.joining("", "(" + name, ")"));
    }
    String text = Bytes.toStringBinary(name.getBytes(StandardCharsets.ISO_8859_1));
    text = text.replace("\"", "\\x22");
    return NEEDS_QUOTES.matcher(text).find() ? '"' + text + '"' : text;
  }
}
