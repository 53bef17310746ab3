package dev.faro.shuffle.storage;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.storage.DiskFile.Read;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored buffer's bytes on disk: a spill file of its own, or a part of a map's data file. They
 * are encrypted if Spark's I/O encryption is on.
 */
final class DiskRegion implements AutoCloseable {
  static final int MAX_BYTES = 1 << 30;
  private static final int DECRYPT_BYTES = 256 << 10;

  private final DiskFile file;
  private final Encryption.@Nullable KeyStream cipher;
  private final long start;

  private DiskRegion(DiskFile file, long start, Encryption.@Nullable KeyStream cipher) {
    this.file = file;
    this.start = start;
    this.cipher = cipher;
  }

  /** Each write must begin where the last one ended. Closing deletes the file. */
  static DiskRegion newSpillFile(
      SpillDirectories directories, Encryption.@Nullable KeyStream cipher) {
    return new DiskRegion(new SpillFile(directories), 0, cipher);
  }

  static DiskRegion partOf(Path file, long start, Encryption.@Nullable KeyStream cipher) {
    return new DiskRegion(new PlainFile(file), start, cipher);
  }

  void write(long hostAddress, int offset, int length) throws IOException {
    try (Scratch encrypted = new Scratch(length)) {
      ByteBuffer bytes = RawMemory.view(hostAddress, length);
      if (cipher != null) {
        cipher.apply(start + offset, bytes, RawMemory.view(encrypted.address(), length));
        bytes = RawMemory.view(encrypted.address(), length);
      }
      file.write(start + offset, bytes);
    }
  }

  void read(int offset, int length, long hostAddress) throws IOException {
    read(List.of(new Read(offset, length, hostAddress)));
  }

  void read(List<Read> reads) throws IOException {
    file.read(start, reads);
    if (cipher != null) {
      for (Read read : reads) {
        ByteBuffer bytes = RawMemory.view(read.address(), read.length());
        cipher.apply(start + read.offset(), bytes, bytes.duplicate());
      }
    }
  }

  /** Writes as much as the channel takes at once, decrypted, and returns how much that was. */
  long transferTo(int offset, int length, WritableByteChannel target) throws IOException {
    if (cipher == null) {
      return file.transferTo(start + offset, length, target);
    }
    int bytes = Math.min(length, DECRYPT_BYTES);
    try (Scratch plain = new Scratch(bytes)) {
      read(offset, bytes, plain.address());
      return target.write(RawMemory.view(plain.address(), bytes));
    }
  }

  @Override
  public void close() {
    file.close();
  }
}
