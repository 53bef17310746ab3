package dev.faro.it.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** Installs packages from conda-forge under {@code target/conda}, each once, in its own prefix. */
public final class Conda {
  private Conda() {}

  /** Returns the prefix of a package, such as {@code python=3.11}, and of all that it needs. */
  public static Path complete(String spec) {
    return install(spec, List.of());
  }

  /** Like {@link #complete}, but leaves out dependencies, for when they are large and unused. */
  static Path bare(String spec) {
    return install(spec, List.of("--no-deps"));
  }

  private static Path install(String spec, List<String> options) {
    Path prefix = Suite.path("faro.target").resolve("conda").resolve(spec.replace('=', '-'));
    Path finished = prefix.resolve("finished");
    if (Files.exists(finished)) {
      return prefix;
    }
    List<String> command = new ArrayList<>(List.of(client(), "create", "--yes", "--quiet"));
    command.addAll(List.of("--override-channels", "--channel", "conda-forge"));
    command.addAll(options);
    command.addAll(List.of("--prefix", prefix.toString(), spec));
    System.out.println("Fetching " + spec + " from conda-forge into " + prefix);
    try {
      FileUtils.deleteDirectory(prefix.toFile());
      Path log = Files.createDirectories(prefix.getParent()).resolve(prefix.getFileName() + ".log");
      Shell.complete(new ProcessBuilder(command), log);
      Files.createFile(finished);
      return prefix;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String client() {
    return Stream.of("micromamba", "mamba", "conda")
        .filter(name -> Shell.attempt(name, "--version"))
        .findFirst()
        .orElseThrow(() -> new AssertionError("This test needs micromamba, mamba or conda"));
  }
}
