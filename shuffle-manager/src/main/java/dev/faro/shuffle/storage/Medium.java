package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What holds a run's bytes. One thread fills it; after that, any thread may read. */
public interface Medium extends AutoCloseable {
  /** Bytes of the medium, and the host address to put them at. */
  record Read(int offset, int length, long address) {}

  /** The memory, or null for a file. */
  @Nullable Extent extent();

  int capacity();

  void write(long hostAddress, int offset, int length) throws IOException;

  /** Nothing will be written past this length. */
  void trim(int length);

  void read(List<Read> reads) throws IOException;

  /** Writes as much as the channel takes at once, and returns how much that was. */
  long transferTo(int offset, int length, WritableByteChannel channel) throws IOException;

  @Override
  void close();
}
