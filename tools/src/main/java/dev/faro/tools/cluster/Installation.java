package dev.faro.tools.cluster;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;

/** Where Spark and the two built jars are. Of Spark's home, only {@code jars/} is needed. */
public record Installation(Path sparkHome, Path faroJar, Path toolsJar) {
  /** Reads the paths from the system properties that the scripts and the build set. */
  public static Installation fromProperties(String sparkHomeProperty) {
    return new Installation(path(sparkHomeProperty), path("faro.jar"), path("faro.tools.jar"));
  }

  /** Returns the build's output folder, which holds logs, reports and generated data. */
  public Path target() {
    return toolsJar.resolveSibling("");
  }

  /** Spark's launcher cannot work this out without the scripts of a full distribution. */
  String scalaVersion() throws IOException {
    Path jars = sparkHome.resolve("jars");
    try (DirectoryStream<Path> found = Files.newDirectoryStream(jars, "spark-core_*.jar")) {
      Iterator<Path> core = found.iterator();
      if (!core.hasNext()) {
        throw new CommandException(jars + " holds no spark-core jar; check SPARK_HOME");
      }
      return core.next().getFileName().toString().replaceAll("spark-core_([0-9.]+)-.*", "$1");
    }
  }

  private static Path path(String property) {
    String value = System.getProperty(property);
    if (value == null) {
      throw new CommandException("the system property " + property + " is not set");
    }
    return Path.of(value).toAbsolutePath().normalize();
  }
}
