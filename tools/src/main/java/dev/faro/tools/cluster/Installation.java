package dev.faro.tools.cluster;

import dev.faro.tools.cli.CommandException;
import java.nio.file.Path;

/** Where Spark and the two built jars are. Of Spark's home, only {@code jars/} is needed. */
public record Installation(Path sparkHome, Path faroJar, Path toolsJar) {
  /** Reads the paths from the system properties that the scripts and the build set. */
  public static Installation fromProperties(String sparkHomeProperty) {
    return new Installation(path(sparkHomeProperty), path("faro.jar"), path("faro.tools.jar"));
  }

  /** Returns {@code tools/target}, which holds logs, reports and generated data. */
  public Path target() {
    return toolsJar.resolveSibling("");
  }

  private static Path path(String property) {
    String value = System.getProperty(property);
    if (value == null) {
      throw new CommandException("the system property " + property + " is not set");
    }
    return Path.of(value).toAbsolutePath().normalize();
  }
}
