package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.shuffle.metrics.LogOnce;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/** The block manager's local directories, which take spill files in turn. Thread-safe. */
public final class SpillDirectories {
  private final List<Path> directories;
  private final LogOnce log;
  private final AtomicInteger turn = new AtomicInteger();

  public SpillDirectories(List<Path> directories, LogOnce log) {
    this.directories = List.copyOf(directories);
    this.log = log;
  }

  /** Returns an unused path in each directory, in the order to try them. */
  List<Path> unusedPaths() {
    // Spark's name for a temporary shuffle file, which the shuffle service deletes with its
    // executor.
    String name = "temp_shuffle_" + UUID.randomUUID();
    List<Path> paths = new ArrayList<>();
    directories.forEach(directory -> paths.add(directory.resolve(name)));
    Collections.rotate(paths, Math.floorMod(-turn.getAndIncrement(), paths.size()));
    return paths;
  }

  /** Warns, once for each directory, that another one took the bytes meant for this file. */
  void warnOfFailure(Path file, IOException cause) {
    Path directory = requireNonNull(file.getParent());
    log.warn(
        directory,
        "cannot spill to %s (%s), and uses the other local directories; make room there."
            .formatted(directory, cause));
  }
}
