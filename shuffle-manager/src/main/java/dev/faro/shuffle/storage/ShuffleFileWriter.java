package dev.faro.shuffle.storage;

import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.DirectoryEntry;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes one map's output, from whichever tiers hold it, as {@link DirectoryEntry} lays it out. */
final class ShuffleFileWriter {
  private final Media media;
  private final int shuffleId;
  private final long mapId;
  private final int partitions;

  ShuffleFileWriter(Media media, int shuffleId, long mapId, int partitions) {
    this.media = media;
    this.shuffleId = shuffleId;
    this.mapId = mapId;
    this.partitions = partitions;
  }

  /**
   * Returns the committed files, or leaves none.
   *
   * @param join whether segments may be joined, which makes cursors into the output invalid
   */
  CommittedFiles write(MapOutput output, @Nullable MapBodies bodies, boolean join)
      throws IOException {
    Path file = media.shuffleFiles().newDataFile(shuffleId, mapId);
    Encryption.KeyStream cipher = media.newKeyStream();
    try (Compressor compressor = media.newCompressor();
        RunSeries series =
            new RunSeries(
                (earlier, next, expected) -> OnDisk.partOf(file, earlier, cipher),
                compressor,
                false)) {
      series.copy(output, partitions, join);
      if (bodies != null) {
        addPages(bodies, series);
      }
      List<Run> runs = series.finish().runs();
      long[] index = addDirectory(file, runs, cipher == null ? new byte[0] : cipher.nonce());
      media.shuffleFiles().commit(shuffleId, mapId, index);
      long endOfLines = index[DirectoryEntry.firstSegmentEntry(partitions) - 1];
      return new CommittedFiles(media.shuffleFiles(), shuffleId, mapId, runs, endOfLines);
    } catch (IOException | RuntimeException | Error e) {
      media.shuffleFiles().remove(shuffleId, mapId);
      throw e;
    }
  }

  private void addPages(MapBodies bodies, RunSeries series) throws IOException {
    try (Scratch page = new Scratch(Frame.MAX_BYTES)) {
      long frame = page.address();
      for (long at = bodies.nextHeld(0); at >= 0; ) {
        long start = at - at % DirectoryEntry.PAGE_BYTES;
        int bytes = bodies.readPage(start, DirectoryEntry.PAGE_BYTES, Frame.payload(frame));
        int partition = DirectoryEntry.partitionOfPage(start, partitions);
        Frame.identify(frame, shuffleId, mapId, partition, 0);
        int length = Frame.seal(frame, Codec.INCOMPRESSIBLE, bytes, bytes);
        series.roomFor(length).addSegment(partition, frame, length, false);
        at = bodies.nextHeld(start + DirectoryEntry.PAGE_BYTES);
      }
    }
  }

  /** Returns the offsets for the index. */
  private long[] addDirectory(Path file, List<Run> runs, byte[] nonce) throws IOException {
    int[] owners =
        runs.stream()
            .flatMapToInt(run -> IntStream.range(0, run.segments()).map(run::partition))
            .toArray();
    int[] lengths =
        runs.stream()
            .flatMapToInt(run -> IntStream.range(0, run.segments()).map(run::length))
            .toArray();
    int first = DirectoryEntry.firstSegmentEntry(partitions);
    int lineBytes = DirectoryEntry.lineBytes(nonce.length);
    long[] index = new long[first + owners.length + 1];
    ByteBuffer lines = ByteBuffer.allocate(Math.multiplyExact(owners.length, lineBytes));
    for (int i = 0, segment = 0; i < owners.length; i++) {
      boolean last = i + 1 == owners.length || owners[i + 1] != owners[i];
      new DirectoryEntry(
              Cursor.of(owners[i], segment), last, first + i, index[first + i], lengths[i], nonce)
          .writeTo(lines);
      segment = last ? 0 : segment + 1;
      index[first + i + 1] = index[first + i] + lengths[i];
      index[DirectoryEntry.directoryEntry(owners[i], partitions) + 1] += lineBytes;
    }
    for (int entry = 0; entry < partitions; entry++) {
      index[entry] = (long) partitions - entry;
    }
    int directory = DirectoryEntry.directoryEntry(0, partitions);
    index[directory] = index[index.length - 1];
    for (int entry = directory + 1; entry < first; entry++) {
      index[entry] += index[entry - 1];
    }
    Files.write(file, lines.array(), StandardOpenOption.APPEND);
    return index;
  }
}
