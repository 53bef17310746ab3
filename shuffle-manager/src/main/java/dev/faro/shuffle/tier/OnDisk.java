package dev.faro.shuffle.tier;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.format.Encryption;
import dev.faro.shuffle.ops.Counter;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A run's bytes in a file of its own, or in a part of a map's data file. Each call opens the file
 * anew: descriptors then follow threads rather than runs, and an interrupted task closes no channel
 * that another is using.
 */
public final class OnDisk implements Medium {
  private static final Logger LOG = LoggerFactory.getLogger(OnDisk.class);
  private static final int MAX_BYTES = 1 << 30;

  private static final int DECRYPT_BYTES = 256 << 10;
  private static final FileAttribute<?> PRIVATE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

  private final Path file;
  private final Encryption.@Nullable KeyStream cipher;
  private final long start;
  private final boolean ownsFile;
  private int size;

  private OnDisk(Path file, long start, Encryption.@Nullable KeyStream cipher, boolean ownsFile) {
    this.file = file;
    this.start = start;
    this.cipher = cipher;
    this.ownsFile = ownsFile;
  }

  static OnDisk owning(Path file, Encryption.@Nullable KeyStream cipher) {
    return new OnDisk(file, 0, cipher, true);
  }

  public static OnDisk partOf(Path file, long start, Encryption.@Nullable KeyStream cipher) {
    return new OnDisk(file, start, cipher, false);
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
    try (FileChannel channel = FileChannel.open(file, Set.of(CREATE, WRITE), PRIVATE);
        Scratch encrypted = new Scratch(length)) {
      ByteBuffer bytes = RawMemory.view(hostAddress, length);
      if (cipher != null) {
        cipher.apply(start + offset, bytes, RawMemory.view(encrypted.address(), length));
        bytes = RawMemory.view(encrypted.address(), length);
      }
      while (bytes.hasRemaining()) {
        channel.write(bytes, start + offset + bytes.position());
      }
    } catch (IOException e) {
      throw Shelf.cannotWrite(file, e);
    }
    if (ownsFile) {
      size += length;
      Counter.USED_DISK.add(length);
    }
  }

  @Override
  public void trim(int length) {}

  /** Reads that follow each other in the file share one system call. */
  @Override
  public void read(List<Read> reads) throws IOException {
    ByteBuffer[] targets = new ByteBuffer[reads.size()];
    for (int i = 0; i < targets.length; i++) {
      targets[i] = RawMemory.view(reads.get(i).address(), reads.get(i).length());
    }
    try (FileChannel channel = FileChannel.open(file)) {
      int first = 0;
      while (first < targets.length) {
        int end = first + 1;
        while (end < targets.length && adjoin(reads.get(end - 1), reads.get(end))) {
          end++;
        }
        channel.position(start + reads.get(first).offset());
        while (first < end) {
          if (channel.read(targets, first, end - first) < 0) {
            throw new EOFException(file + " is cut short");
          }
          while (first < end && !targets[first].hasRemaining()) {
            first++;
          }
        }
      }
    }
    if (cipher != null) {
      for (int i = 0; i < targets.length; i++) {
        cipher.apply(start + reads.get(i).offset(), targets[i].flip(), targets[i].duplicate());
      }
    }
  }

  private static boolean adjoin(Read first, Read second) {
    return first.offset() + first.length() == second.offset();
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
    try (FileChannel channel = FileChannel.open(file)) {
      long sent = channel.transferTo(start + offset, length, target);
      if (sent == 0 && channel.size() <= start + offset) {
        throw new EOFException(file + " is cut short");
      }
      return sent;
    }
  }

  @Override
  public void close() {
    Counter.USED_DISK.add(-size);
    size = 0;
    try {
      if (ownsFile) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      LOG.warn("Faro could not delete {}, which Spark will remove at exit: {}", file, e.toString());
    }
  }
}
