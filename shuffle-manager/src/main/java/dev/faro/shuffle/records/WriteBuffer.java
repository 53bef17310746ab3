package dev.faro.shuffle.records;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * A map task's one buffer. Each partition appends to its own chain of chunks, so nothing is sorted.
 * When the chunks run out, even within a record, all of them are drained into the output in order
 * of partition. A drain that fails may have lost bytes, so every later one repeats its failure,
 * even if a serializer has swallowed it. Not thread-safe.
 */
public final class WriteBuffer implements AutoCloseable {
  private static final int MIN_CHUNK_BYTES = 64;
  private static final int MAX_CHUNK_BYTES = 16 << 10;

  private static final int CACHED_BYTES = 1 << 20;
  private static final int ENOUGH_BLOCK_BYTES = 128 << 10;

  /** With a power of two, the partitions' tails would all compete for the same cache sets. */
  private static final int CHUNK_SKEW_BYTES = 64;

  /** Arrays kept for reuse, since zeroing a new one takes longer than many whole tasks. */
  private static final Deque<SoftReference<byte[]>> SPARES = new ConcurrentLinkedDeque<>();

  private final MapOutputWriter output;
  private final byte[] bytes;
  private final int chunkBytes;
  private final int[] nextChunk;
  private final int[] firstChunk;
  private final int[] chunkCount;

  /** For each partition, side by side: where its next byte goes, and where its last chunk ends. */
  private final int[] tails;

  private int chunksUsed;
  private int blocksHeld;
  private long drainNanos;
  private boolean closed;
  private @Nullable Throwable failure;

  WriteBuffer(int capacityBytes, int partitions, MapOutputWriter output) {
    this.output = output;
    this.bytes = spareOrNew(capacityBytes);
    // At this chunk size, half-empty last chunks waste about a thirtieth of the buffer.
    int share = Integer.highestOneBit(capacityBytes / 16 / Math.max(1, partitions));
    chunkBytes = Math.max(MIN_CHUNK_BYTES, Math.min(MAX_CHUNK_BYTES, share)) + CHUNK_SKEW_BYTES;
    nextChunk = new int[capacityBytes / chunkBytes];
    firstChunk = new int[partitions];
    chunkCount = new int[partitions];
    tails = new int[2 * partitions];
  }

  private static byte[] spareOrNew(int capacityBytes) {
    for (SoftReference<byte[]> spare; (spare = SPARES.poll()) != null; ) {
      byte[] bytes = spare.get();
      if (bytes != null && bytes.length == capacityBytes) {
        return bytes;
      }
    }
    return new byte[capacityBytes];
  }

  /** Appends a length and then that many bytes, which are addressed as by {@link Platform}. */
  void appendRow(int partition, Object base, long offset, int length) throws IOException {
    int at = tails[2 * partition];
    if (length <= tails[2 * partition + 1] - at - Integer.BYTES) {
      long target = (long) Platform.BYTE_ARRAY_OFFSET + at;
      Platform.putInt(bytes, target, length);
      Platform.copyMemory(base, offset, bytes, target + Integer.BYTES, length);
      tails[2 * partition] = at + Integer.BYTES + length;
    } else {
      append(partition, new int[] {length}, Platform.INT_ARRAY_OFFSET, Integer.BYTES);
      append(partition, base, offset, length);
    }
  }

  /** Appends bytes, which are addressed as by {@link Platform}. */
  public void append(int partition, Object base, long offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (tails[2 * partition] == tails[2 * partition + 1]) {
        addChunk(partition);
      }
      int at = tails[2 * partition];
      int step = Math.min(length - done, tails[2 * partition + 1] - at);
      Platform.copyMemory(base, offset + done, bytes, (long) Platform.BYTE_ARRAY_OFFSET + at, step);
      tails[2 * partition] = at + step;
      done += step;
    }
  }

  private void addChunk(int partition) throws IOException {
    if (chunksUsed == nextChunk.length || holdsEnough()) {
      drain();
    }
    int chunk = chunksUsed++;
    if (chunkCount[partition]++ == 0) {
      firstChunk[partition] = chunk;
      blocksHeld++;
    } else {
      nextChunk[tails[2 * partition + 1] / chunkBytes - 1] = chunk;
    }
    tails[2 * partition] = chunk * chunkBytes;
    tails[2 * partition + 1] = (chunk + 1) * chunkBytes;
  }

  /** Whether to drain early: blocks are big enough for a get, and more would miss the CPU cache. */
  private boolean holdsEnough() {
    long held = (long) chunksUsed * chunkBytes;
    return held >= CACHED_BYTES
        && held >= (long) blocksHeld * ENOUGH_BLOCK_BYTES
        && output.expectsMemory();
  }

  /** Moves all that it holds to the output. */
  void drain() throws IOException {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    try {
      moveToOutput();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private void moveToOutput() throws IOException {
    long start = System.nanoTime();
    long total = 0;
    for (int partition = 0; partition < chunkCount.length; partition++) {
      total += heldBytes(partition);
    }
    output.startPass(total, blocksHeld);
    Chain chain = new Chain();
    for (int partition = 0; partition < chunkCount.length; partition++) {
      chain.chunk = firstChunk[partition];
      chain.taken = 0;
      output.append(partition, chain, heldBytes(partition));
      chunkCount[partition] = 0;
      tails[2 * partition] = 0;
      tails[2 * partition + 1] = 0;
    }
    output.endPass();
    chunksUsed = 0;
    blocksHeld = 0;
    drainNanos += System.nanoTime() - start;
  }

  private int heldBytes(int partition) {
    return chunkCount[partition] * chunkBytes - (tails[2 * partition + 1] - tails[2 * partition]);
  }

  long drainNanos() {
    return drainNanos;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      SPARES.push(new SoftReference<>(bytes));
    }
  }

  private final class Chain implements MapOutputWriter.Source {
    int chunk;
    int taken;

    @Override
    public void moveTo(long address, int length) {
      for (int done = 0; done < length; ) {
        if (taken == chunkBytes) {
          chunk = nextChunk[chunk];
          taken = 0;
        }
        int step = Math.min(length - done, chunkBytes - taken);
        RawMemory.copy(bytes, chunk * chunkBytes + taken, address + done, step);
        taken += step;
        done += step;
      }
    }
  }
}
