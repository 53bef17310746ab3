package dev.faro.shuffle.storage;

import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Path;

/** Where Spark looks for a map's data file and index file. Any thread may call. */
public interface ShuffleFiles {
  /** Returns the map's data file, empty, and readable by Spark's shuffle service. */
  Path newDataFile(int shuffleId, long mapId) throws IOException;

  /** Writes the index, with which Spark takes the map for complete. */
  void commit(int shuffleId, long mapId, long[] offsets) throws IOException;

  void remove(int shuffleId, long mapId);

  /** Names the cure, unless the task was only interrupted. */
  static IOException cannotWrite(Path file, IOException cause) {
    return cause instanceof ClosedByInterruptException
        ? cause
        : new IOException(
            "Faro cannot write %s (%s); make room there, or change Spark's local directories"
                .formatted(file, cause),
            cause);
  }
}
