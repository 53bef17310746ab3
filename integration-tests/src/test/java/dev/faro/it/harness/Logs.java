package dev.faro.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What Faro has logged in one application. A JVM is named by executor id or {@link #DRIVER}. */
public final class Logs {
  public static final String DRIVER = "driver";

  private final Path driverLog;
  private final long driverLogStart;
  private final Path executors;

  Logs(Path driverLog, long driverLogStart, Path executors) {
    this.driverLog = driverLog;
    this.driverLogStart = driverLogStart;
    this.executors = executors;
  }

  public List<String> warnings(String jvm) {
    return messages(jvm, "(?:WARN|ERROR)");
  }

  public List<String> infos(String jvm) {
    return messages(jvm, "INFO");
  }

  /**
   * Asserts that the JVM has warned exactly once, and named the setting that the user should look
   * at.
   */
  public void assertWarnedOnce(String jvm, String setting) {
    assertThat(warnings(jvm))
        .as("warnings of JVM %s", jvm)
        .singleElement(STRING)
        .startsWith("Faro")
        .contains(setting);
  }

  /** Returns how many error lines UCX itself has written in an executor. */
  public long ucxErrorLines(String executor) throws IOException {
    try (Stream<String> lines = Files.lines(executors.resolve(executor).resolve("stdout"))) {
      return lines.filter(line -> line.matches(".*UCX +ERROR.*")).count();
    }
  }

  private List<String> messages(String jvm, String level) {
    boolean driver = jvm.equals(DRIVER);
    Pattern faroLine = Pattern.compile("\\S+ " + level + " dev\\.faro\\S* (.*)");
    try (InputStream log =
        Files.newInputStream(driver ? driverLog : executors.resolve(jvm).resolve("stderr"))) {
      log.skipNBytes(driver ? driverLogStart : 0);
      return new String(log.readAllBytes(), UTF_8)
          .lines()
          .map(faroLine::matcher)
          .filter(Matcher::matches)
          .map(line -> line.group(1))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
