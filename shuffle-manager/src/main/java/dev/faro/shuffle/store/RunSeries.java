package dev.faro.shuffle.store;

import dev.faro.shuffle.format.Compressor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The runs of one map as they are written. It opens each in the best tier that has room, and owns
 * them until {@link #finish}. Not thread-safe.
 */
final class RunSeries implements AutoCloseable {
  private final BlockStore store;
  private final int shuffleId;
  private final Compressor compressor;
  private final List<Run> runs = new ArrayList<>();
  private @Nullable RunBuilder open;
  private long expectedBytes;

  RunSeries(BlockStore store, int shuffleId, Compressor compressor) {
    this.store = store;
    this.shuffleId = shuffleId;
    this.compressor = compressor;
  }

  /** Announces about so many bytes, in order of partition from the first. */
  void startPass(long bytes) throws IOException {
    endRun();
    expectedBytes = bytes;
  }

  /** Returns a builder with room for the next bytes, which the caller must add to it. */
  RunBuilder roomFor(int bytes) throws IOException {
    if (open == null || !open.fits(bytes)) {
      endRun();
      open = new RunBuilder(store.place(shuffleId, bytes, expectedBytes), compressor);
    }
    expectedBytes -= bytes;
    return open;
  }

  void endRun() throws IOException {
    if (open != null) {
      try (RunBuilder builder = open) {
        open = null;
        runs.add(builder.finish());
      }
    }
  }

  /** Returns the output, which the caller must free. */
  MapOutput finish() throws IOException {
    endRun();
    MapOutput output = new MapOutput(runs.toArray(Run[]::new));
    runs.clear();
    return output;
  }

  @Override
  public void close() {
    if (open != null) {
      open.close();
      open = null;
    }
    runs.forEach(Run::release);
    runs.clear();
  }
}
