package dev.faro.transport.library;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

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
    // java.library.path includes LD_LIBRARY_PATH only if the user has not set it.
    String lists =
        System.getenv().getOrDefault("LD_LIBRARY_PATH", "")
            + File.pathSeparator
            + System.getProperty("java.library.path", "");
    // Path.of throws on a name that the locale cannot encode; File only fails to find it.
    List<Path> libraryPath =
        Stream.of(lists.split(File.pathSeparator, -1))
            .filter(directory -> new File(directory).isDirectory())
            .map(Path::of)
            .toList();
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
        && Stream.of(files).anyMatch(f -> f.getName().startsWith("uverbs") && f.canWrite());
  }

  /** Finds the system's libucp. The dynamic linker's cache may know of one that this misses. */
  Optional<Path> installedUcp() {
    return Stream.concat(
            libraryPath.stream(), USUAL_LIBRARY_DIRECTORIES.stream().map(root::resolve))
        .map(directory -> directory.resolve(Linker.UCP_SONAME).toAbsolutePath())
        .filter(Files::isRegularFile)
        .findFirst();
  }

  /** Finds a libucp that other code has already brought into this process. */
  Optional<String> mappedUcp() {
    try (Stream<String> maps = Files.lines(root.resolve("proc/self/maps"), ISO_8859_1)) {
      return maps.filter(line -> line.contains("/libucp.so"))
          .map(line -> line.substring(line.indexOf('/')))
          .findFirst();
    } catch (IOException | UncheckedIOException e) {
      return Optional.empty();
    }
  }

  private boolean exists(String path) {
    return Files.exists(root.resolve(path));
  }
}
