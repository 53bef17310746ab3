package dev.faro.shuffle.storage;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Builds one map's output. Frames are appended in passes, each of which goes through the partitions
 * in order. Closing frees whatever was not published. Not thread-safe.
 */
public final class MapOutputWriter implements AutoCloseable {
  /** Below this, a read or an index entry for each segment costs more than merging them once. */
  private static final int SMALL_SEGMENT_BYTES = 16 << 10;

  private static final int MERGED_SEGMENTS_PER_BLOCK = 3;

  private final StorageContext storage;
  private final StoredShuffle shuffle;
  private final long mapId;
  private final Compressor compressor;
  private final FrameWriter frames;
  private final FrameIndex index;
  private @Nullable DeviceBytesWriter deviceBytes;
  private long[] deviceBytesByPartition = {};

  /** Supplies the payloads of frames. */
  public interface Source {
    /** Copies its next bytes to a host address. */
    void moveTo(long address, int bytes);
  }

  MapOutputWriter(StorageContext storage, StoredShuffle shuffle, long mapId, int partitions) {
    this.storage = storage;
    this.shuffle = shuffle;
    this.mapId = mapId;
    this.compressor = storage.newCompressor();
    this.frames =
        new FrameWriter(
            (written, next, expected) -> storage.allocator().forFrames(shuffle.id, next, expected),
            compressor,
            () -> shuffle.writtenBytes.get() >= storage.maxRawBytes());
    this.index = new FrameIndex(partitions);
  }

  public long mapId() {
    return mapId;
  }

  /** Starts a pass that will append a total of {@code bytes} to {@code partitions} blocks. */
  public void startPass(long bytes, int partitions) throws IOException {
    shuffle.writtenBytes.addAndGet(bytes);
    frames.startPass(bytes + (partitions + bytes / Frame.MAX_PAYLOAD_BYTES) * Frame.HEADER_BYTES);
  }

  /** Appends bytes to a partition's block, as one or more frames. */
  public void append(int partition, Source source, int bytes) throws IOException {
    for (int left = bytes; left > 0; ) {
      int payload = Math.min(left, Frame.MAX_PAYLOAD_BYTES);
      long frame = frames.reserve(Frame.HEADER_BYTES + payload);
      source.moveTo(Frame.payload(frame), payload);
      Frame.identify(frame, shuffle.id, mapId, partition, index.frames(partition));
      frames.add(frame, payload);
      index.add(partition, payload, Frame.storedBytes(frame));
      left -= payload;
    }
  }

  public void endPass() throws IOException {
    frames.finishBuffer();
  }

  /** Whether the next pass will probably stay in memory. On disk, few and large passes are best. */
  public boolean expectsMemory() {
    return !frames.hasUsedDisk() && !shuffle.hasSpilled && storage.allocator().hasMemory();
  }

  /**
   * Stores the bytes of a device block, which lie within {@code memory}, and returns their
   * position. Memory from the store's own pools is kept as it is, and any other is copied.
   */
  public long addDeviceBytes(
      int partition, DeviceBuffer memory, long address, long length, CudaDriver gpu)
      throws IOException {
    if (deviceBytes == null) {
      deviceBytesByPartition = new long[index.partitions()];
      deviceBytes =
          new DeviceBytesWriter(
              gpu,
              0,
              (minimum, wanted) -> storage.allocator().forDeviceBytes(shuffle.id, minimum, wanted));
    }
    deviceBytesByPartition[partition] += length;
    return memory.adoptable == null
        ? deviceBytes.copy(address, length)
        : deviceBytes.adopt(memory.adoptable, address);
  }

  /** Returns the uncompressed size of all frames' payloads and all device bytes. */
  public long payloadBytes() {
    return index.rawBytes() + Arrays.stream(deviceBytesByPartition).sum();
  }

  /** Makes the output readable, and returns what to tell the driver. */
  public MapSummary publish(long rowChecksum) throws IOException {
    // With the shuffle service on, Spark may remove this executor once the task ends, so the files
    // must be written now.
    boolean writesThrough = storage.conf().shuffleService();
    // Under the old fetch protocol, a map's id is its partition, so all its attempts share it.
    boolean repeatsMapIds = storage.conf().oldFetchProtocol();
    MapOutput output = new MapOutput(frames.finish());
    MapSummary summary = new MapSummary(estimateSizes(output), rowChecksum);
    boolean spilled = output.hasFramesOnDisk();
    if (spilled) {
      shuffle.hasSpilled = true;
    }
    // Writing shuffle files merges a spilled output anyway.
    if (isFragmented() && !(spilled && writesThrough)) {
      output = merge(output);
    }
    output.frameBuffers().forEach(this::countWritten);
    if (deviceBytes != null) {
      Map<Long, StoredBuffer> buffers = deviceBytes.finish();
      buffers.values().forEach(this::countWritten);
      output.addDeviceBuffers(buffers, deviceBytes.gpu);
    }
    PublishedMap map =
        new PublishedMap(
            output,
            new ShuffleFileWriter(storage, shuffle.id, mapId, index.partitions()),
            repeatsMapIds ? summary : null);
    if (writesThrough) {
      map.writeThrough();
    }
    MapSummary earlier = shuffle.publish(mapId, map);
    return earlier == null ? summary : earlier;
  }

  /** Returns the sizes to report, with device bytes counted exactly. A failure frees the output. */
  private long[] estimateSizes(MapOutput output) throws IOException {
    long[] sizes;
    try {
      // The map's index, unlike its id, is the same in every run, so a job's plans repeat too.
      sizes = SizeEstimate.of(output, index, storage.conf(), TaskContext.getPartitionId());
    } catch (Throwable e) {
      output.free();
      throw e;
    }
    for (int partition = 0; partition < deviceBytesByPartition.length; partition++) {
      sizes[partition] += deviceBytesByPartition[partition];
    }
    return sizes;
  }

  private boolean isFragmented() {
    return index.frames() >= MERGED_SEGMENTS_PER_BLOCK * index.nonEmptyBlocks()
        && index.rawBytes() < (long) index.frames() * SMALL_SEGMENT_BYTES;
  }

  /** Frees the output, and returns a copy in which each block is contiguous. */
  private MapOutput merge(MapOutput output) throws IOException {
    try {
      frames.copy(output, true);
      return new MapOutput(frames.finish());
    } finally {
      output.free();
    }
  }

  private void countWritten(StoredBuffer buffer) {
    Extent extent = buffer.extent();
    (extent == null ? Counter.WRITE_DISK : Counter.writtenTo(extent.kind()))
        .addForShuffle(shuffle.id, buffer.length());
  }

  @Override
  public void close() {
    frames.close();
    compressor.close();
    if (deviceBytes != null) {
      deviceBytes.close();
    }
  }
}
