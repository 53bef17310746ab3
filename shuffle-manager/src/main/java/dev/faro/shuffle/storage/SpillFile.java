package dev.faro.shuffle.storage;

import static java.util.stream.Collectors.joining;

import dev.faro.shuffle.metrics.Counter;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An append-only temporary file that may lie in several local directories. When one directory
 * refuses a write, what it already holds stays there, and the file goes on in another. Closing
 * deletes all the parts.
 */
final class SpillFile implements DiskFile {
  private static final Logger LOG = LoggerFactory.getLogger(SpillFile.class);

  /** A real file, which holds the positions from {@code start} up to {@code end}. */
  private record Part(PlainFile file, long start, long end) {}

  private final SpillDirectories directories;
  private final List<Part> parts = new ArrayList<>(1);
  private long size;
  private boolean closed;

  SpillFile(SpillDirectories directories) {
    this.directories = directories;
  }

  /** A write that fails leaves the file as it was. */
  @Override
  public void write(long position, ByteBuffer bytes) throws IOException {
    if (position != size) {
      throw new IllegalArgumentException(
          "A spill file of %d bytes cannot be written at %d".formatted(size, position));
    }
    Map<Path, IOException> failures = new LinkedHashMap<>();
    if (!extendLastPart(bytes, failures) && !addPart(bytes, failures)) {
      throw noRoom(failures);
    }
    failures.forEach(directories::warnOfFailure);
    size += bytes.remaining();
    Counter.USED_DISK.add(bytes.remaining());
  }

  private boolean extendLastPart(ByteBuffer bytes, Map<Path, IOException> failures)
      throws ClosedByInterruptException {
    if (parts.isEmpty()) {
      return false;
    }
    Part last = parts.get(parts.size() - 1);
    if (!append(last.file, size - last.start, bytes, failures)) {
      return false;
    }
    parts.set(parts.size() - 1, new Part(last.file, last.start, size + bytes.remaining()));
    return true;
  }

  private boolean addPart(ByteBuffer bytes, Map<Path, IOException> failures)
      throws ClosedByInterruptException {
    for (Path path : directories.unusedPaths()) {
      boolean justFailed =
          failures.keySet().stream()
              .anyMatch(failed -> Objects.equals(failed.getParent(), path.getParent()));
      PlainFile file = new PlainFile(path);
      if (!justFailed && append(file, 0, bytes, failures)) {
        parts.add(new Part(file, size, size + bytes.remaining()));
        return true;
      }
    }
    return false;
  }

  /** Appends to a file of that length. If that fails, it records why and truncates it. */
  private static boolean append(
      PlainFile file, long length, ByteBuffer bytes, Map<Path, IOException> failures)
      throws ClosedByInterruptException {
    try {
      file.attemptWrite(length, bytes);
      return true;
    } catch (IOException e) {
      cutBack(file, length);
      if (e instanceof ClosedByInterruptException taskWasKilled) {
        throw taskWasKilled;
      }
      failures.put(file.path(), e);
      return false;
    }
  }

  private static void cutBack(PlainFile file, long length) {
    try {
      if (length == 0) {
        Files.deleteIfExists(file.path());
      } else {
        file.truncate(length);
      }
    } catch (IOException e) {
      // No read goes past the part's end, so the only cost is the room.
      LOG.debug("Faro could not cut {} back to {} bytes", file.path(), length, e);
    }
  }

  private static IOException noRoom(Map<Path, IOException> failures) {
    String tried =
        failures.entrySet().stream()
            .map(failure -> failure.getKey() + " (" + failure.getValue() + ")")
            .collect(joining(" or "));
    return new IOException(
        "Faro cannot write %s; make room there, or change Spark's local directories"
            .formatted(tried),
        failures.values().iterator().next());
  }

  @Override
  public void read(long start, List<Read> reads) throws IOException {
    for (Read read : reads) {
      if (start + read.offset() + read.length() > size) {
        throw pastTheEnd();
      }
    }
    for (Part part : parts) {
      List<Read> within = new ArrayList<>();
      for (Read read : reads) {
        long position = start + read.offset();
        long from = Math.max(position, part.start);
        long to = Math.min(position + read.length(), part.end);
        if (from < to) {
          within.add(
              new Read(
                  Math.toIntExact(from - part.start),
                  Math.toIntExact(to - from),
                  read.address() + from - position));
        }
      }
      if (!within.isEmpty()) {
        part.file.read(0, within);
      }
    }
  }

  @Override
  public long transferTo(long position, int length, WritableByteChannel target) throws IOException {
    for (Part part : parts) {
      if (position < part.end) {
        int bytes = (int) Math.min(length, part.end - position);
        return part.file.transferTo(position - part.start, bytes, target);
      }
    }
    throw pastTheEnd();
  }

  private EOFException pastTheEnd() {
    return new EOFException("A read goes past the " + size + " bytes of a spill file");
  }

  /** Deletes all parts. Later reads throw. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    Counter.USED_DISK.add(-size);
    for (Part part : parts) {
      Path path = part.file.path();
      try {
        Files.deleteIfExists(path);
      } catch (IOException e) {
        LOG.warn(
            "Faro could not delete {}, which Spark will remove at exit: {}", path, e.toString());
      }
    }
  }
}
