package dev.faro.shuffle.storage;

import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Path;

/** Where Spark looks for a map's data file and index file. Thread-safe. */
public interface ShuffleFiles {
  /** Returns the map's data file, empty, and readable by Spark's shuffle service. */
  Path newDataFile(int shuffleId, long mapId) throws IOException;

  /** Writes the index file, after which Spark treats the map's files as complete. */
  void commit(int shuffleId, long mapId, long[] offsets) throws IOException;

  void remove(int shuffleId, long mapId);

  /** Adds a remedy to a write failure, unless the task was only interrupted. */
  static IOException cannotWrite(Path file, IOException cause) {
    return cause instanceof ClosedByInterruptException
        ? cause
        : new IOException(
            "Faro cannot write %s (%s); make room there, or change Spark's local directories"
                .formatted(file, cause),
            cause);
  }
}
