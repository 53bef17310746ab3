package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Stores the bytes of one map's device blocks, and gives each block a position. A copied block
 * starts at a multiple of 64, and may continue into the next buffer. Closing frees whatever {@link
 * #finish} has not returned. Not thread-safe.
 */
final class DeviceBytesWriter implements AutoCloseable {
  private static final long MIN_BUFFER_BYTES = 512 << 10;
  private static final long USUAL_BUFFER_BYTES = 8 << 20;
  private static final long MAX_BUFFER_BYTES = 64 << 20;
  private static final int SCRATCH_BYTES = 1 << 20;

  /** Adopted buffers get positions from here on, so that those of copied blocks have no gaps. */
  private static final long FIRST_ADOPTED = 1L << 47;

  final CudaDriver gpu;
  private final Placement placement;
  private final Map<Long, StoredBuffer> finished = new TreeMap<>();
  private final Map<StoredBuffer, Long> adoptedPositions = new HashMap<>();
  private final Scratch scratch = new Scratch(SCRATCH_BYTES);
  private long nextPosition;
  private long nextAdopted = FIRST_ADOPTED;
  private @Nullable StoredBuffer current;
  private @Nullable SectorChecksums checksums;

  /** Chooses the tier of each buffer. */
  interface Placement {
    StoredBuffer allocate(long minimumBytes, long wantedBytes) throws IOException;
  }

  DeviceBytesWriter(CudaDriver gpu, long firstPosition, Placement placement) {
    this.gpu = gpu;
    this.nextPosition = firstPosition;
    this.placement = placement;
  }

  /** Keeps a buffer that a kernel wrote, with no copy, and returns the position of an address. */
  long adopt(StoredBuffer buffer, long address) {
    Long start = adoptedPositions.get(buffer);
    if (start == null) {
      start = nextAdopted;
      nextAdopted += buffer.length();
      adoptedPositions.put(buffer, start);
      buffer.retain();
      finished.put(start, buffer);
    }
    return start + address - requireNonNull(buffer.extent()).address();
  }

  /** Copies bytes from any kind of memory, and returns their position once they are stored. */
  long copy(long address, long length) throws IOException {
    if (room() < length) {
      finishBuffer();
    }
    long position = nextPosition;
    for (long done = 0; done < length; ) {
      StoredBuffer buffer = room() == 0 ? startBuffer(Pool.align(length - done)) : current;
      long step = Math.min(length - done, room());
      append(requireNonNull(buffer), address + done, step);
      done += step;
    }
    return position;
  }

  private long room() {
    return current == null ? 0 : capacityOf(current) - current.length();
  }

  private static long capacityOf(StoredBuffer buffer) {
    return Math.min(buffer.capacity(), MAX_BUFFER_BYTES);
  }

  private StoredBuffer startBuffer(long neededBytes) throws IOException {
    finishBuffer();
    long wanted = Math.min(MAX_BUFFER_BYTES, Math.max(USUAL_BUFFER_BYTES, neededBytes));
    current = placement.allocate(Math.min(neededBytes, MIN_BUFFER_BYTES), wanted);
    boolean onGpu = current.extent() != null && current.hostAddress() == 0;
    checksums = onGpu ? null : new SectorChecksums(capacityOf(current));
    return current;
  }

  private void append(StoredBuffer buffer, long address, long bytes) throws IOException {
    Extent extent = buffer.extent();
    if (extent != null) {
      long target = extent.address() + buffer.length();
      gpu.copy(address, target, bytes);
      if (checksums != null) {
        checksums.add(target, (int) Pool.align(bytes));
      }
      buffer.advance(Pool.align(bytes));
      nextPosition += Pool.align(bytes);
      return;
    }
    for (long done = 0; done < bytes; done += SCRATCH_BYTES) {
      int step = (int) Math.min(SCRATCH_BYTES, bytes - done);
      int padded = (int) Pool.align(step);
      gpu.copy(address + done, scratch.address(), step);
      RawMemory.copy(new byte[padded - step], 0, scratch.address() + step, padded - step);
      buffer.append(scratch.address(), padded);
      requireNonNull(checksums).add(scratch.address(), padded);
      nextPosition += padded;
    }
  }

  private void finishBuffer() {
    if (current != null && current.length() == 0) {
      current.release();
    } else if (current != null) {
      current.finish(null, checksums);
      finished.put(nextPosition - current.length(), current);
    }
    current = null;
  }

  /** Returns the buffers by the position of their first byte. The caller must release them. */
  Map<Long, StoredBuffer> finish() {
    finishBuffer();
    Map<Long, StoredBuffer> buffers = new TreeMap<>(finished);
    finished.clear();
    return buffers;
  }

  @Override
  public void close() {
    finish().values().forEach(StoredBuffer::release);
    scratch.close();
  }
}
