package dev.faro.it.rapids;

import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The RAPIDS jar that the build has fetched. */
final class RapidsJar {
  /** Its plugin, which needs a GPU, would put these folders of the jar on the class path. */
  private static final List<String> FOLDERS = List.of("spark404", "spark-shared");

  private RapidsJar() {}

  static Path path() {
    return RapidsCluster.jar();
  }

  /** Unpacks the folders, and returns the class path of the jar and of them. */
  static List<String> classPath() throws IOException {
    Path folder = path().getParent();
    List<String> command = new ArrayList<>();
    command.addAll(List.of(System.getProperty("java.home") + "/bin/jar", "xf", path().toString()));
    command.addAll(FOLDERS);
    if (!Files.exists(folder.resolve(FOLDERS.get(0)))) {
      Shell.complete(
          new ProcessBuilder(command).directory(folder.toFile()), folder.resolve("unpack.log"));
    }
    List<String> entries = new ArrayList<>(List.of(path().toString()));
    FOLDERS.forEach(name -> entries.add(folder.resolve(name).toString()));
    return entries;
  }
}
