package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import hblite.junit.Controls;
import hblite.junit.Fault;
import hblite.junit.HbliteExtension;
import hblite.junit.Method;
import java.io.IOException;
import java.time.Duration;
import org.apache.hadoop.hbase.client.Connection;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(HbliteExtension.class)
class SessionsTest {
  private static Sessions sessions;

  @BeforeAll
  static void createTable(Connection connection) throws IOException {
    sessions = new Sessions(connection);
    sessions.createTable();
  }

  @Test
  void aSessionEndsAfterAnHour(Controls controls) throws IOException {
    sessions.visit("ann");
    controls.advanceClock(Duration.ofMinutes(59));
    assertTrue(sessions.isActive("ann"));
    controls.advanceClock(Duration.ofMinutes(2));
    assertFalse(sessions.isActive("ann"));
  }

  @Test
  void aVisitCountsOnceWhenItsReplyIsLost(Controls controls) throws IOException {
    long fault = controls.inject(Fault.dropAfter().on(Method.INCREMENT));
    assertEquals(1, sessions.visit("ann"));
    assertEquals(1, controls.fired(fault));
    assertEquals(2, sessions.visit("ann"));
  }

  @Test
  void aVisitTakesOneCall(Controls controls) throws IOException {
    assertEquals(1, sessions.visit("ann"));
    assertEquals(1, controls.requests().size());
    assertTrue(controls.hazards().isEmpty());
  }
}
