package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.metrics.Counter;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A lease on stored bytes: until it is closed, they are neither freed nor moved. One thread fills
 * it and hands it on; any thread may close it, twice without harm.
 */
public final class Selection implements AutoCloseable {
  private final List<Part> parts = new ArrayList<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final int limitBytes;
  private final int limitParts;
  private int bytes;

  /** Segments that follow each other in one run. */
  public static final class Part {
    final Run run;
    final int firstSegment;
    int endSegment;
    private final int offset;
    private int length;

    private Part(Run run, int firstSegment) {
      this.run = run;
      this.firstSegment = firstSegment;
      this.endSegment = firstSegment;
      this.offset = run.offset(firstSegment);
    }

    /** The memory that holds it, or null for a file. */
    public @Nullable Extent extent() {
      return run.medium.extent();
    }

    public int offset() {
      return offset;
    }

    public int length() {
      return length;
    }

    /** Where it lies, or zero if that is not host memory. */
    public long hostAddress() {
      Extent extent = extent();
      return extent != null && extent.kind() == MemoryKind.HOST ? extent.address() + offset : 0;
    }

    /** Writes as much of the rest as the channel takes at once, and returns how much that was. */
    public long transferTo(int from, WritableByteChannel channel) throws IOException {
      return run.medium.transferTo(offset + from, length - from, channel);
    }
  }

  public Selection(int limitBytes) {
    this(limitBytes, Integer.MAX_VALUE);
  }

  public Selection(int limitBytes, int limitParts) {
    this.limitParts = limitParts;
    this.limitBytes = limitBytes;
    Counter.LEASES.add(1);
  }

  public List<Part> parts() {
    return parts;
  }

  public int bytes() {
    return bytes;
  }

  int roomBytes() {
    return limitBytes - bytes;
  }

  /** Adds the segment if it fits. */
  boolean add(Run run, int segment) {
    int length = run.length(segment);
    if (length > roomBytes()) {
      return false;
    }
    Part part = parts.isEmpty() ? null : parts.get(parts.size() - 1);
    if (part == null || part.run != run || part.endSegment != segment) {
      if (parts.size() == limitParts) {
        return false;
      }
      part = new Part(run, segment);
      parts.add(part);
      run.retain();
    }
    part.endSegment++;
    part.length += length;
    bytes += length;
    return true;
  }

  /** Copies parts of a selection that is still open to host memory, back to back. */
  public static void gather(List<Part> parts, long address) throws IOException {
    Map<Medium, List<Medium.Read>> files = new HashMap<>();
    long next = address;
    for (Part part : parts) {
      Extent extent = part.extent();
      if (extent != null) {
        extent.read(part.offset, next, part.length);
      } else {
        files
            .computeIfAbsent(part.run.medium, first -> new ArrayList<>())
            .add(new Medium.Read(part.offset, part.length, next));
      }
      next += part.length;
    }
    for (Map.Entry<Medium, List<Medium.Read>> file : files.entrySet()) {
      file.getKey().read(file.getValue());
    }
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      parts.forEach(part -> part.run.release());
      Counter.LEASES.add(-1);
    }
  }
}
