package dev.faro.shuffle.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/** Bytes on disk, by position. One thread writes them; after that, any thread may read. */
interface DiskFile {
  /** Bytes to read, and the host address to put them at. */
  record Read(int offset, int length, long address) {}

  /** Writes the whole buffer, and leaves its position unchanged. */
  void write(long position, ByteBuffer bytes) throws IOException;

  /** The offsets of the reads count from {@code start}. */
  void read(long start, List<Read> reads) throws IOException;

  /** Writes as much as the channel takes at once, and returns how much that was. */
  long transferTo(long position, int length, WritableByteChannel target) throws IOException;

  void close();
}
