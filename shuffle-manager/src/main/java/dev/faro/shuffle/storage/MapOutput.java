package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.BlockRange;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.FrameRange;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The stored buffers of one map, on each of which it holds a reference. Thread-safe.
 *
 * <p>A block's frames are its partition's segments in the first buffer of frames, then in the
 * second, and so on. Device bytes are found by position. Spilling a buffer changes neither the
 * segments nor the positions, so a reducer's cursors stay valid.
 */
final class MapOutput {
  private static final StoredBuffer[] NONE = {};

  private StoredBuffer[] frameBuffers;

  /** The same frames in the map's shuffle files, once those are written. */
  private StoredBuffer @Nullable [] shuffleFileBuffers;

  private final NavigableMap<Long, StoredBuffer> deviceBuffers = new TreeMap<>();
  private @Nullable CudaDriver gpu;
  private boolean freed;

  /** Takes over the buffers. */
  MapOutput(List<StoredBuffer> frameBuffers) {
    this.frameBuffers = frameBuffers.toArray(NONE);
  }

  /** Takes over buffers of device bytes, by the position of their first byte. */
  synchronized void addDeviceBuffers(Map<Long, StoredBuffer> buffers, CudaDriver gpu) {
    deviceBuffers.putAll(buffers);
    this.gpu = gpu;
  }

  synchronized boolean hasDeviceBuffers() {
    return gpu != null;
  }

  /** Returns the GPU that holds the device buffers. The map must have some. */
  synchronized CudaDriver gpu() {
    return requireNonNull(gpu);
  }

  /** The buffers are not retained, so the caller must not read their bytes. */
  synchronized List<StoredBuffer> frameBuffers() {
    return List.of(frameBuffers);
  }

  boolean hasFramesOnDisk() {
    return frameBuffers().stream().anyMatch(buffer -> buffer.extent() == null);
  }

  /**
   * Adds as much of the range to the lease as fits, and returns the cursor for a {@link
   * FetchResponse}.
   *
   * @param wholeBlocks whether to leave out a block of which only some frames would fit
   */
  synchronized long lease(BlockRange range, boolean wholeBlocks, ReadLease into) {
    if (freed) {
      return Cursor.MISSING;
    }
    return range instanceof FrameRange frames
        ? leaseFrames(frames, wholeBlocks, into)
        : leaseBytes((ByteRange) range, into);
  }

  private long leaseFrames(FrameRange range, boolean wholeBlocks, ReadLease into) {
    long cursor = range.cursor();
    long end = range.maxSegments() > 0 ? cursor + range.maxSegments() : Long.MAX_VALUE;
    int[] next = new int[frameBuffers.length];
    for (int i = 0; i < next.length; i++) {
      next[i] = frameBuffers[i].segments().firstFrom(Cursor.partition(cursor));
    }
    for (int partition; (partition = lowestPartition(next)) < range.endPartition(); ) {
      if (wholeBlocks && blockBytes(next, partition) > into.remainingBytes()) {
        return Cursor.of(partition, 0);
      }
      int skipped = partition == Cursor.partition(cursor) ? Cursor.segment(cursor) : 0;
      int segment = 0;
      for (int i = 0; i < next.length; i++) {
        SegmentIndex index = frameBuffers[i].segments();
        for (; index.partition(next[i]) == partition; next[i]++, segment++) {
          if (segment >= skipped
              && (Cursor.of(partition, segment) >= end
                  || !into.add(frameBuffers[i], index.offset(next[i]), index.length(next[i])))) {
            return Cursor.of(partition, segment);
          }
        }
      }
    }
    return Cursor.END;
  }

  private int lowestPartition(int[] next) {
    int lowest = Integer.MAX_VALUE;
    for (int i = 0; i < next.length; i++) {
      lowest = Math.min(lowest, frameBuffers[i].segments().partition(next[i]));
    }
    return lowest;
  }

  private long blockBytes(int[] next, int partition) {
    long bytes = 0;
    for (int i = 0; i < next.length; i++) {
      SegmentIndex index = frameBuffers[i].segments();
      for (int segment = next[i]; index.partition(segment) == partition; segment++) {
        bytes += index.length(segment);
      }
    }
    return bytes;
  }

  private long leaseBytes(ByteRange range, ReadLease into) {
    for (long position = range.position(); position < range.end(); ) {
      Map.Entry<Long, StoredBuffer> entry = deviceBuffers.floorEntry(position);
      if (entry == null || position - entry.getKey() >= entry.getValue().length()) {
        return Cursor.MISSING;
      }
      long offset = position - entry.getKey();
      long available = Math.min(range.end() - position, entry.getValue().length() - offset);
      long step = Math.min(available, into.remainingBytes());
      if (step == 0 || !into.add(entry.getValue(), offset, step)) {
        return position;
      }
      position += step;
    }
    return Cursor.END;
  }

  /** Returns the first position from this one on that holds a device byte, or -1. */
  synchronized long nextDevicePosition(long position) {
    Map.Entry<Long, StoredBuffer> around = deviceBuffers.floorEntry(position);
    if (around != null && position < around.getKey() + around.getValue().length()) {
      return position;
    }
    Long later = deviceBuffers.higherKey(position);
    return later == null ? -1 : later;
  }

  /** Records where its frames are in its shuffle files. Those buffers need no release. */
  synchronized void setShuffleFileBuffers(List<StoredBuffer> buffers) {
    shuffleFileBuffers = buffers.toArray(NONE);
  }

  /** If it has shuffle files, serves its frames from those from now on, and returns true. */
  boolean switchToShuffleFiles(int shuffleId) {
    StoredBuffer[] dropped = NONE;
    synchronized (this) {
      if (shuffleFileBuffers == null) {
        return false;
      }
      if (!freed && frameBuffers != shuffleFileBuffers) {
        dropped = frameBuffers;
        frameBuffers = shuffleFileBuffers;
      }
    }
    for (StoredBuffer buffer : dropped) {
      if (buffer.extent() != null) {
        Counter.EVICTED.addForShuffle(shuffleId, buffer.length());
      }
      buffer.release();
    }
    return true;
  }

  /** Returns all its buffers that are in memory. */
  synchronized List<Spillable> spillables() {
    List<Spillable> all = new ArrayList<>();
    for (int i = 0; i < frameBuffers.length; i++) {
      all.addAll(spillables(Map.of((long) i, frameBuffers[i])));
    }
    all.addAll(spillables(deviceBuffers));
    return all;
  }

  /** Returns those of these buffers that are in memory. */
  List<Spillable> spillables(Map<Long, StoredBuffer> byKey) {
    return byKey.entrySet().stream()
        .filter(entry -> entry.getValue().extent() != null)
        .map(entry -> new Spillable(this, entry.getKey(), entry.getValue()))
        .toList();
  }

  /** Retains a buffer for spilling, unless it is in use or no longer part of this output. */
  synchronized boolean retainIfIdle(long key, StoredBuffer buffer) {
    boolean idle = holds(key, buffer) && !buffer.isShared();
    if (idle) {
      buffer.retain();
    }
    return idle;
  }

  private boolean holds(long key, StoredBuffer buffer) {
    return buffer.holdsFrames()
        ? key < frameBuffers.length && frameBuffers[(int) key] == buffer
        : deviceBuffers.get(key) == buffer;
  }

  /** Replaces a spilled buffer with its copies, and takes ownership of them. */
  void replace(long key, StoredBuffer spilled, Map<Long, StoredBuffer> copies) {
    Collection<StoredBuffer> dropped = List.of(spilled);
    synchronized (this) {
      if (!holds(key, spilled)) {
        dropped = copies.values();
      } else if (spilled.holdsFrames()) {
        frameBuffers[(int) key] = requireNonNull(copies.get(key));
      } else {
        deviceBuffers.remove(key);
        deviceBuffers.putAll(copies);
      }
    }
    dropped.forEach(StoredBuffer::release);
  }

  /** Releases all its buffers. Those that are leased are freed when their leases end. */
  void free() {
    List<StoredBuffer> dropped;
    synchronized (this) {
      dropped = new ArrayList<>(List.of(frameBuffers));
      dropped.addAll(deviceBuffers.values());
      frameBuffers = NONE;
      deviceBuffers.clear();
      freed = true;
    }
    dropped.forEach(StoredBuffer::release);
  }
}
