package dev.faro.shuffle.device;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.DeviceHeap;
import dev.faro.shuffle.storage.TaskScope;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Bytes in device or managed memory, and a few host bytes that describe them.
 *
 * <p>Whoever has a block closes it, once no kernel uses it any more. Handing it to a shuffle passes
 * that duty on, and its bytes must not change afterwards. A block is for one thread at a time, and
 * cannot be cached or collected.
 */
public final class DeviceBlock implements AutoCloseable {
  private static final byte[] NO_METADATA = {};

  final DeviceBuffer buffer;

  private final long address;
  private final long length;
  private byte[] metadata = NO_METADATA;
  private @Nullable Fence fence;
  private boolean closed;

  private static final class Fence {
    final long stream;
    volatile boolean passed;

    Fence(long stream) {
      this.stream = stream;
    }
  }

  /** Takes over one reference to the buffer. */
  static DeviceBlock of(DeviceBuffer buffer, long length) {
    return new DeviceBlock(buffer, buffer.address(), length);
  }

  private DeviceBlock(DeviceBuffer buffer, long address, long length) {
    this.buffer = buffer;
    this.address = address;
    this.length = length;
  }

  /**
   * Allocates memory for a kernel to write to. Where it comes from Faro's pools, which it does
   * while they have room, a shuffle publishes it and its slices with no copy. If it is still open
   * when its task ends, it is closed then.
   *
   * @throws UncheckedIOException if there is no GPU, or no room on it
   */
  public static DeviceBlock allocate(long length) {
    if (checkLength(length) == 0) {
      return wrap(0, 0);
    }
    OtherCopy manager = OtherCopy.ofManager();
    if (manager != null) {
      return manager.allocate(length);
    }
    try {
      return of(DeviceHeap.current().forOutput(length), length).freeAtEndOf(TaskContext.get());
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Faro cannot allocate a device block of " + length + " bytes: " + e.getMessage(), e);
    }
  }

  /** Wraps memory that the caller still owns. A shuffle copies it before taking the next record. */
  public static DeviceBlock wrap(long address, long length) {
    return of(DeviceBuffer.ofCaller(address, null), checkLength(length));
  }

  /**
   * Like {@link #wrap(long, long)}, and closes {@code owner} once the block and its slices are
   * closed.
   */
  public static DeviceBlock wrap(long address, long length, AutoCloseable owner) {
    // The RAPIDS module passes Faro's own buffers here, which a shuffle publishes with no copy.
    DeviceBuffer buffer =
        owner instanceof DeviceBuffer own
            ? own
            : DeviceBuffer.ofCaller(address, requireNonNull(owner));
    return new DeviceBlock(buffer, address, checkLength(length));
  }

  private static long checkLength(long length) {
    if (length < 0) {
      throw new IllegalArgumentException("A device block cannot have " + length + " bytes");
    }
    return length;
  }

  /** Returns a new block, without metadata, that shares part of this one's memory. Close both. */
  public DeviceBlock slice(long offset, long bytes) {
    Objects.checkFromIndexSize(offset, bytes, length);
    DeviceBlock slice = new DeviceBlock(buffer, address() + offset, bytes);
    buffer.retain();
    slice.fence = fence;
    return slice;
  }

  /** Sets the metadata to a copy of these bytes, and returns this block. */
  public DeviceBlock withMetadata(byte[] bytes) {
    metadata = bytes.clone();
    return this;
  }

  /**
   * Says that all work which writes this block is now queued on one {@code CUstream}, and returns
   * this block. A shuffle then waits for that stream alone, and only once for this block and the
   * slices made from now on. Otherwise it waits for the whole GPU, for each block.
   */
  public DeviceBlock writtenOn(long stream) {
    fence = new Fence(stream);
    return this;
  }

  /**
   * Returns where the bytes are.
   *
   * @throws IllegalStateException if the block is closed
   */
  public long address() {
    if (closed || buffer.isFreed()) {
      throw new IllegalStateException(
          "The device block was closed, handed to a shuffle, or kept past its task");
    }
    AutoCloseable owner = buffer.owner();
    if (owner != null && OtherCopy.isBlock(owner)) {
      // Throws if the other class loader's Faro has freed the memory at the end of its task.
      var unused = OtherCopy.of(owner.getClass()).addressOf(owner);
    }
    return address;
  }

  public long length() {
    return length;
  }

  /** Returns a copy of the metadata. */
  public byte[] metadata() {
    return metadata.clone();
  }

  /** Returns the owner that was given to {@link #wrap(long, long, AutoCloseable)}, if any. */
  public Optional<AutoCloseable> owner() {
    return buffer.isFaros() || OtherCopy.isBlock(buffer.owner())
        ? Optional.empty()
        : Optional.ofNullable(buffer.owner());
  }

  /** Returns what frees the memory, even if Faro's. {@link OtherCopy} calls this reflectively. */
  @Nullable AutoCloseable memoryOwner() {
    return buffer.owner();
  }

  /** Returns the stream given to {@link #writtenOn}. {@link OtherCopy} calls this reflectively. */
  @Nullable Long pendingStream() {
    return fence == null ? null : fence.stream;
  }

  /** Frees the memory when the task ends, if Faro allocated it, and returns this block. */
  DeviceBlock freeAtEndOf(@Nullable TaskContext task) {
    if (buffer.isFaros()) {
      TaskScope.freeAtEnd(buffer, task);
    }
    return this;
  }

  /** Waits for the GPU work that writes the block, and returns its address. */
  long awaitBytes(CudaDriver gpu) throws MemoryException {
    checkAddress(gpu);
    if (fence == null) {
      gpu.awaitAll();
    } else if (!fence.passed) {
      gpu.awaitStream(fence.stream);
      fence.passed = true;
    }
    return address;
  }

  void checkAddress(CudaDriver gpu) throws MemoryException {
    long start = address();
    if (!buffer.isFaros() && !gpu.isGpuMemory(start)) {
      throw new IllegalArgumentException(
          "A device block's address, 0x%x, is not memory of %s; allocate it in that GPU's primary context"
              .formatted(start, gpu.describe()));
    }
  }

  /** Closing twice does no harm. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      buffer.close();
    }
  }
}
