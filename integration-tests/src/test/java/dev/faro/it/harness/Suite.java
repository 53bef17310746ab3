package dev.faro.it.harness;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;

/** What the build asked of this run. Only the test's JVM knows, so call it outside of jobs. */
public final class Suite {
  private Suite() {}

  /** Picks a size for the quick suite or for the long one. */
  public static int size(int quick, int full) {
    return isLong() ? full : quick;
  }

  public static boolean isLong() {
    return Boolean.getBoolean("faro.long");
  }

  static Path path(String property) {
    String value = System.getProperty(property);
    return Path.of(requireNonNull(value, property + " is not set: run mvn verify")).normalize();
  }
}
