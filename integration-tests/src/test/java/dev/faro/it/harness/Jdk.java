package dev.faro.it.harness;

import java.nio.file.Path;

/** A JDK to run Spark on. */
public record Jdk(Path home) {
  public static Jdk current() {
    return new Jdk(Path.of(System.getProperty("java.home")));
  }

  /** Returns the test's own JDK if it is of this version, and else conda-forge's. */
  public static Jdk of(int version) {
    return Runtime.version().feature() == version
        ? current()
        : new Jdk(Conda.bare("openjdk=" + version).resolve("lib/jvm"));
  }

  public String tool(String name) {
    return home.resolve("bin").resolve(name).toString();
  }
}
