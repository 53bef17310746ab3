package dev.faro.it.harness;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The system properties that the build passes to the tests. Jobs in a driver cannot read them. */
public final class Suite {
  private Suite() {}

  /** Picks a size for the quick suite or for the long one. */
  public static int size(int quick, int full) {
    return isLong() ? full : quick;
  }

  public static boolean isLong() {
    return Boolean.getBoolean("faro.long");
  }

  /** Makes a folder for logs, numbered so that earlier runs keep theirs. */
  public static Path newLogFolder(String name) throws IOException {
    Path logs = Files.createDirectories(path("faro.logs"));
    for (int run = 1; ; run++) {
      try {
        return Files.createDirectory(logs.resolve(name + "-" + run));
      } catch (FileAlreadyExistsException taken) {
        // An earlier run or another JVM has taken this number, so try the next.
      }
    }
  }

  /** Returns a path that the build passes as a system property. */
  public static Path path(String property) {
    String value = System.getProperty(property);
    return Path.of(requireNonNull(value, property + " is not set: run mvn verify")).normalize();
  }
}
