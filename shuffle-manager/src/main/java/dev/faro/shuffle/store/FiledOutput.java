package dev.faro.shuffle.store;

import dev.faro.shuffle.ops.Counter;
import dev.faro.shuffle.run.Run;
import dev.faro.shuffle.tier.Shelf;
import java.util.List;

/**
 * A map's output in Spark's own files, which outlive this executor unless they are deleted.
 *
 * @param runs the data file's spans; they own nothing
 */
record FiledOutput(Shelf shelf, int shuffleId, long mapId, List<Run> runs, long bytes) {
  FiledOutput {
    Counter.WRITE_FILES.add(bytes);
    Counter.USED_DISK.add(bytes);
  }

  /** Call it once. */
  void letGo(boolean delete) {
    Counter.USED_DISK.add(-bytes);
    if (delete) {
      shelf.remove(shuffleId, mapId);
    }
  }
}
