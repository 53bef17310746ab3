package dev.faro.shuffle.storage;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * One map's output while it is written, in passes that each go through the partitions in order.
 * Closing frees whatever was not published. Not thread-safe.
 */
public final class MapOutputWriter implements AutoCloseable {

  /** Below this, a read or an index entry for each segment costs more than copying them once. */
  private static final int SMALL_SEGMENT_BYTES = 16 << 10;

  private static final int MERGED_SEGMENTS_PER_BLOCK = 3;

  private final Media media;
  private final StoredShuffle shuffle;
  private final long mapId;
  private final Compressor compressor;
  private final RunSeries series;
  private final FrameIndex frames;
  private long @Nullable [] bodyBytes;
  private @Nullable BodyWriter bodies;

  /** Where a frame's payload comes from. */
  public interface Source {
    /** Moves its next bytes to a host address. */
    void moveTo(long address, int bytes);
  }

  MapOutputWriter(Media media, StoredShuffle shuffle, long mapId, int partitions) {
    this.media = media;
    this.shuffle = shuffle;
    this.mapId = mapId;
    this.compressor = media.newCompressor();
    this.series =
        new RunSeries(
            (earlier, next, expected) -> media.place(shuffle.id, next, expected),
            compressor,
            compressor.isOn() && media.compressInMemory().getAsBoolean());
    this.frames = new FrameIndex(partitions);
  }

  /** Starts a pass that will append so many bytes, to so many partitions. */
  public void startPass(long bytes, int partitions) throws IOException {
    series.startPass(bytes + (partitions + bytes / Frame.MAX_PAYLOAD_BYTES) * Frame.HEADER_BYTES);
  }

  public void append(int partition, Source source, int bytes) throws IOException {
    for (int left = bytes; left > 0; ) {
      int payload = Math.min(left, Frame.MAX_PAYLOAD_BYTES);
      RunBuilder run = series.roomFor(Frame.HEADER_BYTES + payload);
      long frame = run.next(Frame.HEADER_BYTES + payload);
      source.moveTo(Frame.payload(frame), payload);
      Frame.identify(frame, shuffle.id, mapId, partition, frames.frames(partition));
      run.addNew(frame, payload);
      frames.add(partition, payload, Frame.storedBytes(frame));
      left -= payload;
    }
  }

  public void endPass() throws IOException {
    series.endRun();
  }

  /** Whether the next pass will probably stay off the disk, where few and large ones are best. */
  public boolean expectsMemory() {
    return !series.hasSpilled() && !shuffle.hasSpilled && media.tiers().haveAnyMemory();
  }

  /** Where the bytes of device blocks go. What is appended then only describes them. */
  public BodyWriter bodies(CudaDriver gpu) {
    if (bodies == null) {
      bodies =
          new BodyWriter(
              media,
              gpu,
              0,
              (least, wanted) -> media.tiers().forDeviceBytes(shuffle.id, least, wanted));
    }
    return bodies;
  }

  /** Counts a device block's bytes towards its partition. */
  public void countBody(int partition, long bytes) {
    if (bodyBytes == null) {
      bodyBytes = new long[frames.partitions()];
    }
    bodyBytes[partition] += bytes;
  }

  /** All that was appended, and all device blocks. */
  public long payloadBytes() {
    return frames.rawBytes() + (bodyBytes == null ? 0 : Arrays.stream(bodyBytes).sum());
  }

  /** Makes the output readable, and returns what to tell the driver. */
  public MapSummary publish(long rowChecksum) throws IOException {
    // Nothing would hold back an executor's removal for a later write.
    boolean writesThrough = media.conf().shuffleService();
    // Under that protocol, a map's id is its partition rather than its attempt.
    boolean repeatsMapIds = media.conf().oldFetchProtocol();
    MapOutput output = series.finish();
    MapSummary summary = new MapSummary(estimateSizes(output), rowChecksum);
    boolean spilled = output.isPartlyOnDisk();
    if (spilled) {
      shuffle.hasSpilled = true;
    }
    // Filing merges too.
    if (isFragmented() && !(spilled && writesThrough)) {
      output = merge(output);
    }
    output.runs().forEach(run -> count(run.medium.extent(), run.length()));
    MapBodies blocks = null;
    if (bodies != null) {
      List<Body> finished = bodies.finish();
      finished.forEach(body -> count(body.extent(), body.length));
      blocks = new MapBodies(finished, bodies.gpu());
    }
    PublishedMap map =
        new PublishedMap(
            new ShuffleFileWriter(media, shuffle.id, mapId, frames.partitions()),
            output,
            blocks,
            repeatsMapIds ? summary : null);
    if (writesThrough) {
      map.writeThrough();
    }
    MapSummary earlier = shuffle.publish(mapId, map);
    return earlier == null ? summary : earlier;
  }

  /** Returns the sizes to report, in which device bytes count exactly. Frees output if it fails. */
  private long[] estimateSizes(MapOutput output) throws IOException {
    long[] sizes;
    try {
      // The map's index, unlike its id, is the same in every run, so a job's plans repeat too.
      sizes = SizeEstimate.of(output, frames, media.conf(), TaskContext.getPartitionId());
    } catch (Throwable e) {
      output.free();
      throw e;
    }
    if (bodyBytes != null) {
      for (int partition = 0; partition < sizes.length; partition++) {
        sizes[partition] += bodyBytes[partition];
      }
    }
    return sizes;
  }

  private boolean isFragmented() {
    return frames.frames() >= MERGED_SEGMENTS_PER_BLOCK * frames.nonEmptyBlocks()
        && frames.rawBytes() < (long) frames.frames() * SMALL_SEGMENT_BYTES;
  }

  /** Frees the output, and returns a copy in which each block lies together. */
  private MapOutput merge(MapOutput output) throws IOException {
    try {
      series.copy(output, frames.partitions(), true);
      return series.finish();
    } finally {
      output.free();
    }
  }

  private static void count(@Nullable Extent extent, long bytes) {
    (extent == null ? Counter.WRITE_DISK : Counter.writtenTo(extent.kind())).add(bytes);
  }

  @Override
  public void close() {
    series.close();
    compressor.close();
    if (bodies != null) {
      bodies.close();
    }
  }
}
