package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.shuffle.metrics.Counter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A lease on the bytes of device blocks: until it is closed, they are neither freed nor moved. One
 * thread fills it and hands it on; any thread may close it, twice without harm.
 */
public final class BodyLease implements AutoCloseable {

  /** A get's length is an int. */
  private static final int MAX_PART_BYTES = 1 << 30;

  private final List<Part> parts = new ArrayList<>();
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Bytes that lie together. */
  public static final class Part {
    private final Body body;
    private final long offset;
    private final int length;

    private Part(Body body, long offset, int length) {
      this.body = body;
      this.offset = offset;
      this.length = length;
    }

    /** The memory that holds it, or null for a file. */
    public @Nullable Extent extent() {
      return body.extent();
    }

    public long offset() {
      return offset;
    }

    public int length() {
      return length;
    }

    /** Call it before using host memory where it lies. */
    public void verifyInPlace() throws IOException {
      body.verifyInPlace(offset, length);
    }

    /** Copies some of it, checked, to host memory. */
    public void read(int from, int bytes, long hostAddress) throws IOException {
      Objects.checkFromIndexSize(from, bytes, length);
      body.read(offset + from, bytes, hostAddress);
    }
  }

  public BodyLease() {
    Counter.LEASES.add(1);
  }

  void add(Body body, long offset, long length) {
    for (long done = 0; done < length; done += MAX_PART_BYTES) {
      body.retain();
      parts.add(new Part(body, offset + done, (int) Math.min(MAX_PART_BYTES, length - done)));
    }
  }

  public List<Part> parts() {
    return parts;
  }

  /** Copies all of it to host memory, back to back. */
  public void gather(long hostAddress) throws IOException {
    long next = hostAddress;
    for (Part part : parts) {
      part.read(0, part.length, next);
      next += part.length;
    }
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      parts.forEach(part -> part.body.release());
      Counter.LEASES.add(-1);
    }
  }
}
