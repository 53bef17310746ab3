package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.shuffle.metrics.Counter;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Pins stored bytes: until it is closed, they are neither freed nor spilled. One thread fills it
 * and hands it on. Any thread may close it, and closing twice does no harm.
 */
public final class ReadLease implements AutoCloseable {
  private final List<Slice> slices = new ArrayList<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final long maxBytes;
  private final int maxSlices;
  private final Predicate<StoredBuffer> accepts;
  private long bytes;

  /** Contiguous bytes of one stored buffer. */
  public static final class Slice {
    final StoredBuffer buffer;
    private final long offset;
    private long length;

    private Slice(StoredBuffer buffer, long offset) {
      this.buffer = buffer;
      this.offset = offset;
    }

    /** Returns the memory that holds it, or null if it is on disk. */
    public @Nullable Extent extent() {
      return buffer.extent();
    }

    public long offset() {
      return offset;
    }

    /** Returns its length, or throws if that is 2 GiB or more. */
    public int length() {
      return Math.toIntExact(length);
    }

    /** Returns its address in any kind of memory, or zero if it is on disk. */
    public long address() {
      Extent extent = extent();
      return extent == null ? 0 : extent.address() + offset;
    }

    /** Returns its address, or zero if it is not in host memory. */
    public long hostAddress() {
      return buffer.hostAddress() == 0 ? 0 : address();
    }

    /** Whether {@link #verify} has to read it. Frames are verified by the reducer instead. */
    public boolean hasChecksums() {
      return buffer.hasChecksums();
    }

    /** Throws if it fails its checksums. Call this before using it in place; copies verify too. */
    public void verify() throws IOException {
      buffer.verify(offset, length);
    }

    /** Whether {@link #transferTo} may be called. Other slices have to be copied. */
    public boolean isTransferable() {
      return buffer.isTransferable();
    }

    /** Writes as much of the rest as the channel takes at once, and returns how much that was. */
    public long transferTo(int from, WritableByteChannel channel) throws IOException {
      return buffer.transferTo(offset + from, length() - from, channel);
    }
  }

  public ReadLease(long maxBytes) {
    this(maxBytes, Integer.MAX_VALUE, buffer -> true);
  }

  /** The lease counts as full at the first buffer that {@code accepts} rejects. */
  public ReadLease(long maxBytes, int maxSlices, Predicate<StoredBuffer> accepts) {
    this.maxBytes = maxBytes;
    this.maxSlices = maxSlices;
    this.accepts = accepts;
    Counter.LEASES.add(1);
  }

  public List<Slice> slices() {
    return slices;
  }

  public long bytes() {
    return bytes;
  }

  long remainingBytes() {
    return maxBytes - bytes;
  }

  /** Adds the bytes if they fit, and returns whether they did. */
  boolean add(StoredBuffer buffer, long offset, long length) {
    if (length > remainingBytes()) {
      return false;
    }
    Slice last = slices.isEmpty() ? null : slices.get(slices.size() - 1);
    if (last == null || last.buffer != buffer || last.offset + last.length != offset) {
      if (slices.size() == maxSlices || !accepts.test(buffer)) {
        return false;
      }
      buffer.retain();
      last = new Slice(buffer, offset);
      slices.add(last);
    }
    last.length += length;
    bytes += length;
    return true;
  }

  /** Copies all of it to host memory. */
  public void copyTo(long hostAddress) throws IOException {
    copy(slices, hostAddress);
  }

  /** Copies slices of an open lease to host memory, back to back, verifying any checksums. */
  public static void copy(List<Slice> slices, long hostAddress) throws IOException {
    Map<DiskRegion, List<DiskFile.Read>> readsByFile = new HashMap<>();
    long next = hostAddress;
    for (Slice slice : slices) {
      DiskRegion file = slice.buffer.fileOfFrames();
      if (file == null) {
        slice.buffer.read(slice.offset, slice.length(), next);
      } else {
        readsByFile
            .computeIfAbsent(file, first -> new ArrayList<>())
            .add(new DiskFile.Read((int) slice.offset, slice.length(), next));
      }
      next += slice.length;
    }
    for (Map.Entry<DiskRegion, List<DiskFile.Read>> reads : readsByFile.entrySet()) {
      reads.getKey().read(reads.getValue());
    }
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      slices.forEach(slice -> slice.buffer.release());
      Counter.LEASES.add(-1);
    }
  }
}
