package dev.faro.shuffle.store;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.shuffle.body.Body;
import dev.faro.shuffle.body.BodyWriter;
import dev.faro.shuffle.body.MapBodies;
import dev.faro.shuffle.format.Compressor;
import dev.faro.shuffle.format.Piece;
import dev.faro.shuffle.ops.Counter;
import dev.faro.shuffle.run.MapOutput;
import dev.faro.shuffle.run.RunBuilder;
import dev.faro.shuffle.run.RunSeries;
import dev.faro.shuffle.tier.Media;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One map's output while it is written, in passes that each go through the partitions in order.
 * Closing frees whatever was not published. Not thread-safe.
 */
public final class OutputBuilder implements AutoCloseable {

  /** Below this, a read or an index entry for each span costs more than copying them once. */
  private static final int SMALL_SPAN_BYTES = 16 << 10;

  private static final int MERGED_SPANS_PER_BLOCK = 3;

  private final Media media;
  private final StoredShuffle shuffle;
  private final long mapId;
  private final Compressor compressor;
  private final RunSeries series;
  private final SizeEstimate estimate;
  private final int[] piecesPerBlock;
  private @Nullable BodyWriter bodies;

  /** Where a piece's payload comes from. */
  public interface Source {
    /** Moves its next bytes to a host address. */
    void moveTo(long address, int bytes);
  }

  OutputBuilder(Media media, StoredShuffle shuffle, long mapId, int partitions) {
    this.media = media;
    this.shuffle = shuffle;
    this.mapId = mapId;
    this.compressor = media.newCompressor();
    this.series =
        new RunSeries(
            (earlier, next, expected) -> media.place(shuffle.id, next, expected),
            compressor,
            compressor.isOn() && media.compressInMemory().getAsBoolean());
    this.estimate = new SizeEstimate(partitions, compressor);
    this.piecesPerBlock = new int[partitions];
  }

  /** Starts a pass that will append so many bytes, to so many partitions. */
  public void startPass(long bytes, int partitions) throws IOException {
    series.startPass(bytes + (partitions + bytes / Piece.MAX_PAYLOAD_BYTES) * Piece.HEADER_BYTES);
  }

  public void append(int partition, Source source, int bytes) throws IOException {
    for (int left = bytes; left > 0; ) {
      int payload = Math.min(left, Piece.MAX_PAYLOAD_BYTES);
      RunBuilder run = series.roomFor(Piece.HEADER_BYTES + payload);
      long piece = run.next(Piece.HEADER_BYTES + payload);
      source.moveTo(Piece.payload(piece), payload);
      estimate.add(partition, Piece.payload(piece), payload);
      Piece.identify(piece, shuffle.id, mapId, partition, piecesPerBlock[partition]++);
      run.addNew(piece, payload);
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
    estimate.addExact(partition, bytes);
  }

  /** All that was appended, and all device blocks. */
  public long payloadBytes() {
    return estimate.totalBytes() + estimate.exactBytes();
  }

  /** Makes the output readable, and returns what to tell the driver. */
  public MapSummary publish(long rowChecksum) throws IOException {
    // Nothing would hold back an executor's removal for a later write.
    boolean writesThrough = media.conf().shuffleService();
    // Under that protocol, a map's id is its partition rather than its attempt.
    boolean repeatsMapIds = media.conf().oldFetchProtocol();
    MapSummary summary = new MapSummary(estimate.sizes(), rowChecksum);
    MapOutput output = series.finish();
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
            new Filing(media, shuffle.id, mapId, piecesPerBlock.length),
            output,
            blocks,
            repeatsMapIds ? summary : null);
    if (writesThrough) {
      map.writeThrough();
    }
    MapSummary earlier = shuffle.publish(mapId, map);
    return earlier == null ? summary : earlier;
  }

  private boolean isFragmented() {
    long pieces = Arrays.stream(piecesPerBlock).asLongStream().sum();
    long blocks = Arrays.stream(piecesPerBlock).filter(count -> count > 0).count();
    return pieces >= MERGED_SPANS_PER_BLOCK * blocks
        && estimate.totalBytes() < pieces * SMALL_SPAN_BYTES;
  }

  /** Frees the output, and returns a copy in which each block lies together. */
  private MapOutput merge(MapOutput output) throws IOException {
    try {
      series.copy(output, piecesPerBlock.length, true);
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
