package dev.faro.it.harness;

import java.io.File;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Finds jars and folders that Maven has put on the test's class path. */
public final class Jars {
  private Jars() {}

  /** Returns the entry whose file name has this prefix, such as {@code jna-5.2.0}. */
  public static Path named(String prefix) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .map(Path::of)
        .filter(entry -> entry.getFileName().toString().startsWith(prefix))
        .findFirst()
        .orElseThrow(() -> new AssertionError("The class path has no " + prefix));
  }

  public static Path testClasses() {
    return SparkHome.origin(Jars.class);
  }
}
