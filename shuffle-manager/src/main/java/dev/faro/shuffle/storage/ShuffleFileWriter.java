package dev.faro.shuffle.storage;

import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.ByteRange;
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

/** Writes one map's data file and index file, in the layout that {@link DirectoryEntry} gives. */
record ShuffleFileWriter(StorageContext storage, int shuffleId, long mapId, int partitions) {
  /** The data file's segments, and its length. */
  record Written(List<StoredBuffer> buffers, long bytes) {}

  /**
   * Writes and commits the files, from whichever tiers hold the output. A failure leaves none.
   *
   * @param joinSegments whether a block's small segments become one, which makes its cursors
   *     invalid
   */
  Written write(MapOutput output, boolean joinSegments) throws IOException {
    Path file = storage.shuffleFiles().newDataFile(shuffleId, mapId);
    Encryption.KeyStream cipher = storage.allocator().newKeyStream();
    try (Compressor compressor = storage.newCompressor();
        FrameWriter frames =
            new FrameWriter(
                (written, next, expected) ->
                    storage.allocator().inShuffleFile(file, written, cipher),
                compressor,
                () -> false)) {
      frames.copy(output, joinSegments);
      addPages(output, frames);
      List<StoredBuffer> buffers = frames.finish();
      long[] index = addDirectory(file, buffers, cipher == null ? new byte[0] : cipher.nonce());
      storage.shuffleFiles().commit(shuffleId, mapId, index);
      return new Written(buffers, index[DirectoryEntry.firstSegmentSlot(partitions) - 1]);
    } catch (IOException | RuntimeException | Error e) {
      delete();
      throw e;
    }
  }

  void delete() {
    storage.shuffleFiles().remove(shuffleId, mapId);
  }

  /** Writes the device bytes as frames, one for each page. */
  private void addPages(MapOutput output, FrameWriter frames) throws IOException {
    try (Scratch page = new Scratch(Frame.MAX_BYTES)) {
      for (long position = output.nextDevicePosition(0); position >= 0; ) {
        long start = position - position % DirectoryEntry.PAGE_BYTES;
        long frame = page.address();
        int bytes = readPage(output, start, Frame.payload(frame));
        int partition = DirectoryEntry.partitionOfPage(start, partitions);
        Frame.identify(frame, shuffleId, mapId, partition, 0);
        int length = Frame.finish(frame, Codec.INCOMPRESSIBLE, bytes, bytes);
        frames.addSegment(partition, frame, length, false);
        position = output.nextDevicePosition(start + DirectoryEntry.PAGE_BYTES);
      }
    }
  }

  /** Copies a page, or as much of its start as the map has, and returns how much that was. */
  private int readPage(MapOutput output, long start, long hostAddress) throws IOException {
    try (ReadLease lease = new ReadLease(DirectoryEntry.PAGE_BYTES)) {
      output.lease(new ByteRange(mapId, start, DirectoryEntry.PAGE_BYTES), false, lease);
      if (lease.bytes() == 0) {
        throw new IOException("the bytes of a device block are lost");
      }
      lease.copyTo(hostAddress);
      return (int) lease.bytes();
    }
  }

  /** Appends the directory to the data file, and returns the offsets for the index file. */
  private long[] addDirectory(Path file, List<StoredBuffer> buffers, byte[] nonce)
      throws IOException {
    List<SegmentIndex> indexes = buffers.stream().map(StoredBuffer::segments).toList();
    int[] partitionOf =
        indexes.stream()
            .flatMapToInt(each -> IntStream.range(0, each.count()).map(each::partition))
            .toArray();
    int[] lengths =
        indexes.stream()
            .flatMapToInt(each -> IntStream.range(0, each.count()).map(each::length))
            .toArray();
    int first = DirectoryEntry.firstSegmentSlot(partitions);
    int entryBytes = DirectoryEntry.encodedBytes(nonce.length);
    long[] index = new long[first + lengths.length + 1];
    ByteBuffer entries = ByteBuffer.allocate(Math.multiplyExact(lengths.length, entryBytes));
    for (int i = 0, segment = 0; i < lengths.length; i++) {
      boolean last = i + 1 == lengths.length || partitionOf[i + 1] != partitionOf[i];
      long cursor = Cursor.of(partitionOf[i], segment);
      new DirectoryEntry(cursor, last, first + i, index[first + i], lengths[i], nonce)
          .writeTo(entries);
      segment = last ? 0 : segment + 1;
      index[first + i + 1] = index[first + i] + lengths[i];
      index[DirectoryEntry.directorySlot(partitionOf[i], partitions) + 1] += entryBytes;
    }
    for (int slot = 0; slot < partitions; slot++) {
      index[slot] = (long) partitions - slot;
    }
    int directory = DirectoryEntry.directorySlot(0, partitions);
    index[directory] = index[index.length - 1];
    for (int slot = directory + 1; slot < first; slot++) {
      index[slot] += index[slot - 1];
    }
    Files.write(file, entries.array(), StandardOpenOption.APPEND);
    return index;
  }
}
