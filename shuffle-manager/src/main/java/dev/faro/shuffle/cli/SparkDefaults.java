package dev.faro.shuffle.cli;

import dev.faro.memory.DiagnosedException;
import dev.faro.memory.Problem;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/**
 * Reads the {@code spark-defaults.conf} that {@code spark-submit} would. A {@code --conf} option
 * replaces the value in that file, where platforms list jars that their jobs need.
 */
final class SparkDefaults {

  /** What to tell the user when {@link #find} finds nothing. */
  static final String NOT_FOUND =
      "found no Spark configuration directory, so any "
          + SubmitOptions.CLASS_PATH
          + " that your platform sets is left out; set SPARK_HOME or SPARK_CONF_DIR";

  private SparkDefaults() {}

  /**
   * Returns the path of the file, which need not exist, unless Spark cannot be found.
   *
   * @param root the directory that holds {@code etc}
   */
  static Optional<Path> find(Map<String, String> environment, Path root) throws IOException {
    return directory(environment, root).map(directory -> directory.resolve("spark-defaults.conf"));
  }

  private static Optional<Path> directory(Map<String, String> environment, Path root)
      throws IOException {
    String conf = environment.getOrDefault("SPARK_CONF_DIR", "");
    if (!conf.isEmpty()) {
      return Optional.of(Path.of(conf));
    }
    String home = environment.getOrDefault("SPARK_HOME", "");
    if (!home.isEmpty()) {
      return Optional.of(Path.of(home, "conf"));
    }
    for (String bin : environment.getOrDefault("PATH", "").split(File.pathSeparator, -1)) {
      File submit = new File(bin, "spark-submit");
      if (submit.isFile()) {
        Path script = submit.toPath().toRealPath();
        if (Files.isDirectory(script.resolveSibling("../jars"))) {
          return Optional.of(script.resolveSibling("../conf").normalize());
        }
        break;
      }
    }
    // Linux packages of Spark put a wrapper on the PATH, and the configuration here.
    return Optional.of(root.resolve("etc/spark/conf")).filter(Files::isDirectory);
  }

  /** Returns the executors' class path in that file, with the jar at its end unless it is on it. */
  static String classPathWith(String jar, Optional<Path> file) throws IOException {
    Properties defaults = new Properties();
    if (file.isPresent() && Files.exists(file.get())) {
      try (Reader text =
          new InputStreamReader(Files.newInputStream(file.get()), StandardCharsets.UTF_8)) {
        defaults.load(text);
      } catch (IOException | IllegalArgumentException e) {
        String cause = "cannot read %s (%s)".formatted(file.get(), e);
        throw new DiagnosedException(new Problem(cause, "repair it, or set SPARK_CONF_DIR"), e);
      }
    }
    return SubmitOptions.classPathWith(
        jar, defaults.getProperty(SubmitOptions.CLASS_PATH, "").strip());
  }
}
