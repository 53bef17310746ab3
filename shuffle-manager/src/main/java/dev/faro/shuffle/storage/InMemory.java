package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/** A run's bytes in host, device or managed memory. It owns the extent. */
record InMemory(Extent extent) implements Medium {
  private static final int COPY_DOWN_BYTES = 256 << 10;

  @Override
  public int capacity() {
    return Math.toIntExact(extent.length());
  }

  @Override
  public void write(long hostAddress, int offset, int length) throws IOException {
    extent.write(hostAddress, offset, length);
  }

  @Override
  public void trim(int length) {
    extent.trim(length);
  }

  @Override
  public void read(List<Read> reads) throws IOException {
    for (Read read : reads) {
      extent.read(read.offset(), read.address(), read.length());
    }
  }

  @Override
  public long transferTo(int offset, int length, WritableByteChannel channel) throws IOException {
    if (extent.kind() == MemoryKind.HOST) {
      return channel.write(RawMemory.view(extent.address() + offset, length));
    }
    int bytes = Math.min(length, COPY_DOWN_BYTES);
    try (Scratch scratch = new Scratch(bytes)) {
      extent.read(offset, scratch.address(), bytes);
      return channel.write(RawMemory.view(scratch.address(), bytes));
    }
  }

  @Override
  public void close() {
    extent.close();
  }
}
