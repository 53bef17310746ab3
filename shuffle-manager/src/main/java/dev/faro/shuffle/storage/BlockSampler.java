package dev.faro.shuffle.storage;

import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.StreamSizer;
import java.io.IOException;
import java.util.SplittableRandom;

/** Finds the compressed size of one block by compressing all or part of it. Not thread-safe. */
final class BlockSampler implements AutoCloseable {
  private static final int FEW_CHUNKS = 8;
  private static final int MANY_CHUNKS = 64;

  private static final int PROBE_SLICES = 4;
  private static final int MIN_PROBE_BYTES = 1 << 10;

  /** A probe compresses one byte in this many. */
  private static final int PROBE_FRACTION = 64;

  private final FrameIndex index;
  private final BlockReader reader;
  private final StreamSizer stream;
  private final SplittableRandom random;
  private final int chunkBytes;
  private final Scratch buffer;

  /** The chunk that would continue the current stream. */
  private long nextChunk;

  BlockSampler(FrameIndex index, BlockReader reader, StreamSizer stream, SplittableRandom random) {
    this.index = index;
    this.reader = reader;
    this.stream = stream;
    this.random = random;
    this.chunkBytes = stream.chunkBytes();
    this.buffer = new Scratch(chunkBytes);
  }

  /**
   * Returns a block's compressed size. A block of a few chunks is compressed whole. A longer one is
   * sampled along its whole length, and again more densely unless the first sample can be trusted.
   */
  long measure(int partition) throws IOException {
    RatioSample sample = new RatioSample();
    long size = sampleChunks(partition, FEW_CHUNKS, sample);
    boolean trusted =
        fullChunks(partition) <= FEW_CHUNKS
            || (sample.isUniform() && !sample.isHighlyCompressible());
    return trusted ? size : sampleChunks(partition, MANY_CHUNKS, new RatioSample());
  }

  /** Divides the block into at most so many equal ranges, and compresses a random chunk of each. */
  private long sampleChunks(int partition, int most, RatioSample sample) throws IOException {
    long chunks = fullChunks(partition);
    long ranges = Math.min(chunks, most);
    long size = stream.overheadBytes();
    restartAt(0);
    for (long range = 0; range < ranges; range++) {
      long first = range * chunks / ranges;
      long end = (range + 1) * chunks / ranges;
      int compressed = compressChunk(partition, random.nextLong(first, end));
      sample.add(chunkBytes, compressed);
      size += compressed * (end - first);
    }
    boolean hasPartialChunk = index.rawBytes(partition) % chunkBytes != 0;
    return hasPartialChunk ? size + compressChunk(partition, chunks) : size;
  }

  private long fullChunks(int partition) {
    return index.rawBytes(partition) / chunkBytes;
  }

  /** Compresses a chunk, after those before it that the codec would still remember. */
  private int compressChunk(int partition, long chunk) throws IOException {
    if (nextChunk < chunk - stream.historyChunks()) {
      restartAt(chunk - stream.historyChunks());
    }
    int compressed = 0;
    for (; nextChunk <= chunk; nextChunk++) {
      long offset = nextChunk * chunkBytes;
      int bytes = (int) Math.min(chunkBytes, index.rawBytes(partition) - offset);
      reader.read(partition, offset, bytes, buffer.address());
      compressed = stream.addChunk(buffer.address(), bytes);
    }
    return compressed;
  }

  private void restartAt(long chunk) {
    stream.restart();
    nextChunk = chunk;
  }

  /** Whether {@link #probe} costs only a small part of compressing this block. */
  boolean isCheapToProbe(int partition) {
    return isStoredCompressed(partition)
        || index.rawBytes(partition) >= PROBE_FRACTION * MIN_PROBE_BYTES;
  }

  /**
   * Returns a rough compression ratio from a few short slices of a block. It tends to be higher
   * than the true one, since short input has fewer repeats.
   */
  double probe(int partition) throws IOException {
    long raw = index.rawBytes(partition);
    if (isStoredCompressed(partition)) {
      return (double) index.storedBytes(partition) / raw;
    }
    if (raw <= MIN_PROBE_BYTES) {
      return (double) measure(partition) / raw;
    }
    int bytes = (int) Math.min(chunkBytes, Math.max(MIN_PROBE_BYTES, raw / PROBE_FRACTION));
    int sliceBytes = bytes / PROBE_SLICES;
    long rangeBytes = raw / PROBE_SLICES;
    for (long slice = 0; slice < PROBE_SLICES; slice++) {
      long offset = slice * rangeBytes + random.nextLong(rangeBytes - sliceBytes + 1);
      reader.read(partition, offset, sliceBytes, buffer.address() + slice * sliceBytes);
    }
    stream.restart();
    int probed = PROBE_SLICES * sliceBytes;
    return (double) stream.addChunk(buffer.address(), probed) / probed;
  }

  boolean isStoredCompressed(int partition) {
    return index.storedBytes(partition) < index.rawBytes(partition);
  }

  @Override
  public void close() {
    buffer.close();
  }
}
