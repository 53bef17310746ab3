package dev.faro.shuffle.storage;

import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Cursor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The runs of one map as they are written. It opens each where its placement says, and owns them
 * until {@link #finish}. Not thread-safe.
 */
public final class RunSeries implements AutoCloseable {
  private static final int COPY_BUFFER_BYTES = 1 << 20;

  private final Placement placement;
  private final boolean compressInMemory;
  private final Compressor compressor;
  private final List<Run> runs = new ArrayList<>();
  private @Nullable RunBuilder open;
  private long expectedBytes;
  private long earlierBytes;
  private boolean spilled;

  /** Finds the medium for a run. */
  public interface Placement {
    /** Returns room for at least the next bytes, and for as much of what is expected as is easy. */
    Medium place(long earlierBytes, int nextBytes, long expectedBytes) throws IOException;
  }

  public RunSeries(Placement placement, Compressor compressor, boolean compressInMemory) {
    this.placement = placement;
    this.compressInMemory = compressInMemory;
    this.compressor = compressor;
  }

  /** Announces about so many bytes, in order of partition from the first. */
  public void startPass(long bytes) throws IOException {
    endRun();
    expectedBytes = bytes;
  }

  /** Returns a builder with room for the next bytes, which the caller must add to it. */
  public RunBuilder roomFor(int bytes) throws IOException {
    if (open == null || !open.fits(bytes)) {
      endRun();

      Medium medium = placement.place(earlierBytes, bytes, expectedBytes);
      spilled |= medium.extent() == null;
      open = new RunBuilder(medium, compressor, compressInMemory);
    }
    expectedBytes -= bytes;
    return open;
  }

  /**
   * Adds all of another output, with each block lying together.
   *
   * @param join whether a block's small segments become one
   */
  public void copy(MapOutput output, int partitions, boolean join) throws IOException {
    long bytes = output.runs().stream().mapToLong(Run::length).sum();
    // Each batch reads from every run, so it must be large where those are many.
    int batchBytes = COPY_BUFFER_BYTES * Math.min(4, 1 + output.runs().size() / 8);
    startPass(bytes);
    try (Scratch buffer = new Scratch(batchBytes)) {
      for (long cursor = Cursor.of(0, 0); cursor != Cursor.END; ) {
        try (Selection batch = new Selection(batchBytes)) {
          cursor = output.select(cursor, partitions, false, batch);
          if (cursor == Cursor.MISSING) {
            throw new IOException("the shuffle was dropped");
          }
          Selection.gather(batch.parts(), buffer.address());
          addSegments(batch.parts(), buffer.address(), join);
        }
      }
    }
  }

  private void addSegments(List<Selection.Part> parts, long gathered, boolean join)
      throws IOException {
    long address = gathered;
    for (Selection.Part part : parts) {
      for (int segment = part.firstSegment; segment < part.endSegment; segment++) {
        int bytes = part.run.length(segment);
        roomFor(bytes).addSegment(part.run.partition(segment), address, bytes, join);
        address += bytes;
      }
    }
  }

  public boolean hasSpilled() {
    return spilled;
  }

  public void endRun() throws IOException {
    if (open != null) {
      try (RunBuilder builder = open) {
        open = null;
        Run run = builder.finish();
        runs.add(run);
        earlierBytes += run.length();
      }
    }
  }

  /** Returns the output, which the caller must free. */
  public MapOutput finish() throws IOException {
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
