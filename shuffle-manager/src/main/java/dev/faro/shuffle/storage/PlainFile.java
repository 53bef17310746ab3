package dev.faro.shuffle.storage;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.faro.memory.RawMemory;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;

/**
 * One file at a fixed path, which closing does not delete. Each call opens the file anew, so open
 * descriptors are bounded by threads rather than buffers, and an interrupted task closes no channel
 * that another is using.
 */
record PlainFile(Path path) implements DiskFile {
  private static final FileAttribute<?> PRIVATE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

  @Override
  public void write(long position, ByteBuffer bytes) throws IOException {
    try {
      attemptWrite(position, bytes);
    } catch (IOException e) {
      throw ShuffleFiles.cannotWrite(path, e);
    }
  }

  /** As {@link #write}, but throws the file system's own exception. */
  void attemptWrite(long position, ByteBuffer bytes) throws IOException {
    try (FileChannel channel = FileChannel.open(path, Set.of(CREATE, WRITE), PRIVATE)) {
      ByteBuffer rest = bytes.slice();
      while (rest.hasRemaining()) {
        channel.write(rest, position + rest.position());
      }
    }
  }

  void truncate(long length) throws IOException {
    try (FileChannel channel = FileChannel.open(path, WRITE)) {
      channel.truncate(length);
    }
  }

  /** Reads that follow each other in the file share one system call. */
  @Override
  public void read(long start, List<Read> reads) throws IOException {
    ByteBuffer[] targets = new ByteBuffer[reads.size()];
    for (int i = 0; i < targets.length; i++) {
      targets[i] = RawMemory.view(reads.get(i).address(), reads.get(i).length());
    }
    try (FileChannel channel = FileChannel.open(path)) {
      int first = 0;
      while (first < targets.length) {
        int end = first + 1;
        while (end < targets.length && adjoin(reads.get(end - 1), reads.get(end))) {
          end++;
        }
        channel.position(start + reads.get(first).offset());
        while (first < end) {
          if (channel.read(targets, first, end - first) < 0) {
            throw new EOFException(path + " is cut short");
          }
          while (first < end && !targets[first].hasRemaining()) {
            first++;
          }
        }
      }
    }
  }

  private static boolean adjoin(Read first, Read second) {
    return first.offset() + first.length() == second.offset();
  }

  @Override
  public long transferTo(long position, int length, WritableByteChannel target) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      long sent = channel.transferTo(position, length, target);
      if (sent == 0 && channel.size() <= position) {
        throw new EOFException(path + " is cut short");
      }
      return sent;
    }
  }

  @Override
  public void close() {}
}
