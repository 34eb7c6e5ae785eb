package hblite.kits;

import hblite.junit.Hblite;
import java.io.IOException;

/** Starts a server and waits to be killed. */
public final class Idle {
  private Idle() {}

  public static void main(String[] arguments) throws IOException {
    try (Hblite hblite = new Hblite()) {
      hblite.start();
      System.out.println("ready");
      System.in.read();
    }
  }
}
