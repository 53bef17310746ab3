package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import dev.faro.memory.RefCount;
import dev.faro.memory.Scratch;
import dev.faro.memory.SharedExtent;
import dev.faro.shuffle.metrics.LogOnce;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Bytes of a map's device blocks, in one extent or one file. It never changes. It is born with one
 * holder, and is freed when the last one lets go. Off the GPU it has checksums. Any thread may
 * call.
 */
public final class Body {
  /** Where it starts among all the map's bodies. Moving to another tier does not change that. */
  final long position;

  public final long length;

  private final @Nullable SharedExtent memory;
  private final @Nullable OnDisk file;
  private final @Nullable BodySums sums;
  private final LogOnce log;
  private final RefCount holders = new RefCount();

  /** Takes over a hold on the memory, or else the file. */
  Body(
      long position,
      long length,
      @Nullable SharedExtent memory,
      @Nullable OnDisk file,
      @Nullable BodySums sums,
      LogOnce log) {
    this.position = position;
    this.length = length;
    this.memory = memory;
    this.file = file;
    this.sums = sums;
    this.log = log;
  }

  public @Nullable Extent extent() {
    return memory == null ? null : memory.extent();
  }

  /** Checks bytes in host memory where they lie. Others are checked as they are read, or never. */
  void verifyInPlace(long offset, long bytes) throws IOException {
    if (sums != null && memory != null) {
      long start = BodySums.sectorStart(offset);
      try {
        sums.verify(start, sums.sectorEnd(offset + bytes), memory.extent().address() + start);
      } catch (IOException e) {
        throw reported(e);
      }
    }
  }

  void read(long offset, int bytes, long hostAddress) throws IOException {
    verifyInPlace(offset, bytes);
    if (memory != null) {
      readMemory(memory.extent(), offset, bytes, hostAddress);
    } else {
      readFile(offset, bytes, hostAddress);
    }
  }

  private void readMemory(Extent extent, long offset, int bytes, long hostAddress)
      throws MemoryException {
    try {
      extent.read(offset, hostAddress, bytes);
    } catch (MemoryException e) {
      log.warn(
          MemoryException.class,
          "cannot copy a stored device block out of GPU memory ("
              + e.getMessage()
              + "). If a kernel has faulted, replace this executor.");
      throw e;
    }
  }

  private void readFile(long offset, int bytes, long hostAddress) throws IOException {
    long start = BodySums.sectorStart(offset);
    int sectors = (int) (requireNonNull(sums).sectorEnd(offset + bytes) - start);
    try (Scratch scratch = new Scratch(sectors)) {
      requireNonNull(file).read(List.of(new Medium.Read((int) start, sectors, scratch.address())));
      sums.verify(start, start + sectors, scratch.address());
      RawMemory.copy(scratch.address() + offset - start, hostAddress, bytes);
    } catch (IOException e) {
      throw e instanceof ClosedByInterruptException ? e : reported(e);
    }
  }

  /** A reader learns only that the bytes are lost, so the owner's log must say why. */
  private IOException reported(IOException cause) {
    log.warn(
        Body.class,
        "cannot read back a device block that it stored ("
            + cause
            + "), and will not report others."
            + " Spark will run its map again; test this host's memory and disks.");
    return cause;
  }

  void retain() {
    holders.retain();
  }

  boolean isShared() {
    return holders.isShared();
  }

  void release() {
    if (!holders.release()) {
      return;
    }
    if (memory != null) {
      memory.release();
    } else {
      requireNonNull(file).close();
    }
  }
}
