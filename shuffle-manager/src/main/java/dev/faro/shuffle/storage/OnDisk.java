package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Encryption;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A run's bytes in a spill file of its own, or in a part of a map's data file. They are encrypted
 * there if Spark's I/O encryption is on.
 */
public final class OnDisk implements Medium {
  private static final int MAX_BYTES = 1 << 30;
  private static final int DECRYPT_BYTES = 256 << 10;

  private final DiskFile file;
  private final Encryption.@Nullable KeyStream cipher;
  private final long start;

  private OnDisk(DiskFile file, long start, Encryption.@Nullable KeyStream cipher) {
    this.file = file;
    this.start = start;
    this.cipher = cipher;
  }

  /** Each write must begin where the last one ended. Closing deletes what was written. */
  static OnDisk owning(SpillDirectories directories, Encryption.@Nullable KeyStream cipher) {
    return new OnDisk(new SpillFile(directories), 0, cipher);
  }

  public static OnDisk partOf(Path file, long start, Encryption.@Nullable KeyStream cipher) {
    return new OnDisk(new PlainFile(file), start, cipher);
  }

  @Override
  public @Nullable Extent extent() {
    return null;
  }

  @Override
  public int capacity() {
    return MAX_BYTES;
  }

  @Override
  public void write(long hostAddress, int offset, int length) throws IOException {
    try (Scratch encrypted = new Scratch(length)) {
      ByteBuffer bytes = RawMemory.view(hostAddress, length);
      if (cipher != null) {
        cipher.apply(start + offset, bytes, RawMemory.view(encrypted.address(), length));
        bytes = RawMemory.view(encrypted.address(), length);
      }
      file.write(start + offset, bytes);
    }
  }

  @Override
  public void trim(int length) {}

  @Override
  public void read(List<Read> reads) throws IOException {
    file.read(start, reads);
    if (cipher != null) {
      for (Read read : reads) {
        ByteBuffer bytes = RawMemory.view(read.address(), read.length());
        cipher.apply(start + read.offset(), bytes, bytes.duplicate());
      }
    }
  }

  @Override
  public long transferTo(int offset, int length, WritableByteChannel target) throws IOException {
    if (cipher != null) {
      int bytes = Math.min(length, DECRYPT_BYTES);
      try (Scratch plain = new Scratch(bytes)) {
        read(List.of(new Read(offset, bytes, plain.address())));
        return target.write(RawMemory.view(plain.address(), bytes));
      }
    }
    return file.transferTo(start + offset, length, target);
  }

  @Override
  public void close() {
    file.close();
  }
}
