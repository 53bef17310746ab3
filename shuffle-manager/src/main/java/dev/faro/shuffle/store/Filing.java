package dev.faro.shuffle.store;

import dev.faro.memory.Scratch;
import dev.faro.shuffle.body.MapBodies;
import dev.faro.shuffle.format.Codec;
import dev.faro.shuffle.format.Compressor;
import dev.faro.shuffle.format.Cursor;
import dev.faro.shuffle.format.Encryption;
import dev.faro.shuffle.format.FiledSpan;
import dev.faro.shuffle.format.Piece;
import dev.faro.shuffle.run.MapOutput;
import dev.faro.shuffle.run.Run;
import dev.faro.shuffle.run.RunSeries;
import dev.faro.shuffle.tier.Media;
import dev.faro.shuffle.tier.OnDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes one map's output, from whichever tiers hold it, as {@link FiledSpan} lays it out. */
final class Filing {
  private final Media media;
  private final int shuffleId;
  private final long mapId;
  private final int partitions;

  Filing(Media media, int shuffleId, long mapId, int partitions) {
    this.media = media;
    this.shuffleId = shuffleId;
    this.mapId = mapId;
    this.partitions = partitions;
  }

  /**
   * Returns the committed files, or leaves none.
   *
   * @param join whether spans may be joined, which makes cursors into the output invalid
   */
  FiledOutput write(MapOutput output, @Nullable MapBodies bodies, boolean join) throws IOException {
    Path file = media.shelf().newDataFile(shuffleId, mapId);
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
      media.shelf().commit(shuffleId, mapId, index);
      long endOfLines = index[FiledSpan.firstSpanEntry(partitions) - 1];
      return new FiledOutput(media.shelf(), shuffleId, mapId, runs, endOfLines);
    } catch (IOException | RuntimeException | Error e) {
      media.shelf().remove(shuffleId, mapId);
      throw e;
    }
  }

  private void addPages(MapBodies bodies, RunSeries series) throws IOException {
    try (Scratch page = new Scratch(Piece.MAX_BYTES)) {
      long piece = page.address();
      for (long at = bodies.nextHeld(0); at >= 0; ) {
        long start = at - at % FiledSpan.PAGE_BYTES;
        int bytes = bodies.readPage(start, FiledSpan.PAGE_BYTES, Piece.payload(piece));
        int partition = FiledSpan.partitionOfPage(start, partitions);
        Piece.identify(piece, shuffleId, mapId, partition, 0);
        int length = Piece.seal(piece, Codec.INCOMPRESSIBLE, bytes, bytes);
        series.roomFor(length).addSpan(partition, piece, length, false);
        at = bodies.nextHeld(start + FiledSpan.PAGE_BYTES);
      }
    }
  }

  /** Returns the offsets for the index. */
  private long[] addDirectory(Path file, List<Run> runs, byte[] nonce) throws IOException {
    int[] owners =
        runs.stream()
            .flatMapToInt(run -> IntStream.range(0, run.spans()).map(run::partition))
            .toArray();
    int[] lengths =
        runs.stream()
            .flatMapToInt(run -> IntStream.range(0, run.spans()).map(run::length))
            .toArray();
    int first = FiledSpan.firstSpanEntry(partitions);
    int lineBytes = FiledSpan.lineBytes(nonce.length);
    long[] index = new long[first + owners.length + 1];
    ByteBuffer lines = ByteBuffer.allocate(Math.multiplyExact(owners.length, lineBytes));
    for (int i = 0, span = 0; i < owners.length; i++) {
      boolean last = i + 1 == owners.length || owners[i + 1] != owners[i];
      new FiledSpan(
              Cursor.of(owners[i], span), last, first + i, index[first + i], lengths[i], nonce)
          .writeTo(lines);
      span = last ? 0 : span + 1;
      index[first + i + 1] = index[first + i] + lengths[i];
      index[FiledSpan.directoryEntry(owners[i], partitions) + 1] += lineBytes;
    }
    for (int entry = 0; entry < partitions; entry++) {
      index[entry] = (long) partitions - entry;
    }
    int directory = FiledSpan.directoryEntry(0, partitions);
    index[directory] = index[index.length - 1];
    for (int entry = directory + 1; entry < first; entry++) {
      index[entry] += index[entry - 1];
    }
    Files.write(file, lines.array(), StandardOpenOption.APPEND);
    return index;
  }
}
