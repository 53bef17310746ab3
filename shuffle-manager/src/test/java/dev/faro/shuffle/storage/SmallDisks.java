package dev.faro.shuffle.storage;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Three small file systems. A child process mounts them in a namespace of its own, which ends with
 * it, and this process reaches them through that child's root directory.
 */
final class SmallDisks implements AutoCloseable {
  static final int BYTES = 256 << 10;

  private static final String SCRIPT =
      """
      mount -t tmpfs tmpfs "$0"
      for disk in a b c; do
        mkdir "$0/$disk"
        mount -t tmpfs -o size=$1 tmpfs "$0/$disk"
      done
      echo mounted
      read -r untilTheTestEnds
      """;

  final List<Path> directories;
  private final Path mountPoint = Files.createTempDirectory("faro-disks-").toRealPath();
  private final Process holder;

  SmallDisks() throws IOException {
    holder =
        new ProcessBuilder(
                "env", "unshare", "--mount", "sh", "-ec", SCRIPT, mountPoint.toString(), "" + BYTES)
            .start();
    if (holder.getInputStream().read() < 0) {
      close();
      abort("mounting file systems needs root and unshare");
    }
    Path root = Path.of("/proc/" + holder.pid() + "/root" + mountPoint);
    directories = Stream.of("a", "b", "c").map(root::resolve).toList();
  }

  /** Lists all files but the fillers. */
  List<Path> files() {
    return directories.stream()
        .flatMap(directory -> Stream.of(directory.toFile().listFiles()))
        .filter(file -> !file.getName().equals("filler"))
        .map(file -> file.toPath())
        .toList();
  }

  /** Leaves so many bytes, rounded down to whole pages, free on a disk that has no other file. */
  void leaveFree(int disk, int bytes) throws IOException {
    Files.write(directories.get(disk).resolve("filler"), new byte[BYTES - bytes]);
  }

  @Override
  public void close() throws IOException {
    holder.destroyForcibly().onExit().join();
    Files.delete(mountPoint);
  }
}
