package dev.faro.shuffle.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/** Bytes on disk, by position. One thread writes them; after that, any thread may read. */
interface DiskFile {
  /** Writes the whole buffer, whose own position stays as it is. */
  void write(long position, ByteBuffer bytes) throws IOException;

  /** The offsets of the reads count from {@code start}. */
  void read(long start, List<Medium.Read> reads) throws IOException;

  /** Writes as much as the channel takes at once, and returns how much that was. */
  long transferTo(long position, int length, WritableByteChannel target) throws IOException;

  void close();
}
