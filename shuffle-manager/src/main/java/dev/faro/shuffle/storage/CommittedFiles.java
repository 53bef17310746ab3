package dev.faro.shuffle.storage;

import dev.faro.shuffle.metrics.Counter;
import java.util.List;

/**
 * A map's output in Spark's own files, which outlive this executor unless they are deleted.
 *
 * @param runs the data file's segments; they own nothing
 */
record CommittedFiles(
    ShuffleFiles shuffleFiles, int shuffleId, long mapId, List<Run> runs, long bytes) {
  CommittedFiles {
    Counter.WRITE_FILES.add(bytes);
    Counter.USED_DISK.add(bytes);
  }

  /** Call it once. */
  void letGo(boolean delete) {
    Counter.USED_DISK.add(-bytes);
    if (delete) {
      shuffleFiles.remove(shuffleId, mapId);
    }
  }
}
