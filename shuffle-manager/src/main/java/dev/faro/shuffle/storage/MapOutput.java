package dev.faro.shuffle.storage;

import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Cursor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One map's runs. A block is its partition's segments in the first run, then in the second, and so
 * on. A run may be replaced by one with the same segments, or all runs, for good, by those of a
 * file. Any thread may call.
 */
public final class MapOutput {
  private static final Run[] NONE = {};

  private Run[] runs;
  private Run @Nullable [] inFile;
  private boolean freed;

  /** Takes over one hold on each run. */
  MapOutput(Run[] runs) {
    this.runs = runs;
  }

  /** The runs of this moment. They are not retained, so look only at their indexes. */
  public synchronized List<Run> runs() {
    return List.of(runs);
  }

  public boolean isPartlyOnDisk() {
    return runs().stream().anyMatch(run -> run.medium.extent() == null);
  }

  /**
   * Adds segments from the cursor on while they fit, and returns the cursor of the first that did
   * not.
   *
   * @param wholeBlocks whether to leave out a block of which only a part would fit
   */
  public synchronized long select(
      long cursor, int endPartition, boolean wholeBlocks, Selection into) {
    if (freed) {
      return Cursor.MISSING;
    }
    int[] next = new int[runs.length];
    for (int r = 0; r < runs.length; r++) {
      next[r] = runs[r].firstSegmentFrom(Cursor.partition(cursor));
    }
    for (int partition; (partition = lowestPartition(next)) < endPartition; ) {
      if (wholeBlocks && blockBytes(next, partition) > into.roomBytes()) {
        return Cursor.of(partition, 0);
      }
      int skipped = partition == Cursor.partition(cursor) ? Cursor.segment(cursor) : 0;
      int segment = 0;
      for (int r = 0; r < runs.length; r++) {
        for (; runs[r].partition(next[r]) == partition; next[r]++, segment++) {
          if (segment >= skipped && !into.add(runs[r], next[r])) {
            return Cursor.of(partition, segment);
          }
        }
      }
    }
    return Cursor.END;
  }

  private int lowestPartition(int[] next) {
    int lowest = Integer.MAX_VALUE;
    for (int r = 0; r < runs.length; r++) {
      lowest = Math.min(lowest, runs[r].partition(next[r]));
    }
    return lowest;
  }

  private long blockBytes(int[] next, int partition) {
    long bytes = 0;
    for (int r = 0; r < runs.length; r++) {
      for (int segment = next[r]; runs[r].partition(segment) == partition; segment++) {
        bytes += runs[r].length(segment);
      }
    }
    return bytes;
  }

  /** Names runs that hold the same blocks in a file, and that need no release. */
  public synchronized void backWith(List<Run> filed) {
    inFile = filed.toArray(Run[]::new);
  }

  /** Lets go of its other runs if it is backed by a file, and returns whether it is. */
  public boolean turnToFile() {
    Run[] dropped = NONE;
    synchronized (this) {
      if (inFile == null) {
        return false;
      }
      if (!freed && runs != inFile) {
        dropped = runs;
        runs = inFile;
      }
    }
    for (Run run : dropped) {
      if (run.medium.extent() != null) {
        Counter.EVICTED.add(run.length());
      }
      run.release();
    }
    return true;
  }

  /** Returns a run that the caller must release, or null if it is being read or is gone. */
  synchronized @Nullable Run retainIfIdle(int index) {
    if (freed || runs == inFile || runs[index].isShared()) {
      return null;
    }
    runs[index].retain();
    return runs[index];
  }

  /** Takes over the hold on the replacement. */
  void replace(int index, Run replacement) {
    Run dropped = replacement;
    synchronized (this) {
      if (!freed && runs != inFile) {
        dropped = runs[index];
        runs[index] = replacement;
      }
    }
    dropped.release();
  }

  public void free() {
    Run[] dropped;
    synchronized (this) {
      dropped = runs;
      runs = NONE;
      freed = true;
    }
    for (Run run : dropped) {
      run.release();
    }
  }
}
