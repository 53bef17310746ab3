package dev.faro.transport.library;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What the loader can learn of a machine without running native code.
 *
 * @param root the directory that holds {@code sys}, {@code dev}, {@code proc} and {@code usr}
 * @param libraryPath directories that the user named for native libraries
 */
record Host(String os, String architecture, Path root, List<Path> libraryPath) {
  private static final List<String> USUAL_LIBRARY_DIRECTORIES =
      List.of("usr/local/lib", "usr/lib/x86_64-linux-gnu", "usr/lib64", "usr/lib");

  static Host current() {
    List<Path> libraryPath = new ArrayList<>();
    // java.library.path starts with LD_LIBRARY_PATH only as long as nobody has set it.
    for (String list :
        List.of(
            System.getenv().getOrDefault("LD_LIBRARY_PATH", ""),
            System.getProperty("java.library.path", ""))) {
      for (String directory : list.split(File.pathSeparator, -1)) {
        // Path.of throws on a name that the locale cannot encode; File only fails to find it.
        if (new File(directory).isDirectory()) {
          libraryPath.add(Path.of(directory));
        }
      }
    }
    return new Host(
        System.getProperty("os.name"), System.getProperty("os.arch"), Path.of("/"), libraryPath);
  }

  boolean isLinuxOnX86() {
    return os.equals("Linux") && (architecture.equals("amd64") || architecture.equals("x86_64"));
  }

  /** Containers may show only one of these, and WSL reaches the GPU through dxg. */
  boolean hasNvidiaDriver() {
    return exists("dev/nvidiactl") || exists("proc/driver/nvidia") || exists("dev/dxg");
  }

  List<RdmaCard> rdmaCards() {
    return RdmaCard.listIn(root.resolve("sys/class/infiniband"));
  }

  /** A container sees the host's cards in sysfs even when it was not given their device files. */
  boolean hasVerbsDeviceFiles() {
    File[] files = root.resolve("dev/infiniband").toFile().listFiles();
    return files != null
        && List.of(files).stream().anyMatch(f -> f.getName().startsWith("uverbs") && f.canWrite());
  }

  /** Finds the system's libucp. The dynamic linker's cache may know of one that this misses. */
  Optional<Path> installedUcp() {
    List<Path> directories = new ArrayList<>(libraryPath);
    for (String directory : USUAL_LIBRARY_DIRECTORIES) {
      directories.add(root.resolve(directory));
    }
    for (Path directory : directories) {
      Path ucp = directory.resolve(Linker.UCP_SONAME);
      if (Files.isRegularFile(ucp)) {
        return Optional.of(ucp.toAbsolutePath());
      }
    }
    return Optional.empty();
  }

  /** Finds a libucp that other code has already brought into this process. */
  Optional<String> mappedUcp() {
    String maps;
    try {
      maps = Files.readString(root.resolve("proc/self/maps"), StandardCharsets.ISO_8859_1);
    } catch (IOException e) {
      return Optional.empty();
    }
    int name = maps.indexOf("/libucp.so");
    if (name < 0) {
      return Optional.empty();
    }
    int line = maps.lastIndexOf('\n', name) + 1;
    return Optional.of(maps.substring(maps.indexOf('/', line), maps.indexOf('\n', name)));
  }

  private boolean exists(String path) {
    return Files.exists(root.resolve(path));
  }
}
