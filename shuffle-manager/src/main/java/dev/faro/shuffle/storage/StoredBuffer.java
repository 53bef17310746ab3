package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.RefCount;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.metrics.LogOnce;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Reference-counted map output in one tier: an extent of host, device or managed memory, or a
 * region of a file. It holds either frames, which have an index and their own checksums, or the
 * bytes of device blocks, which get sector checksums once they are off the GPU.
 *
 * <p>One thread appends to it and then finishes it. From then on it is immutable, and any thread
 * may call. It starts with one reference, and is freed when the last is released.
 */
public final class StoredBuffer {

  private final @Nullable Extent extent;
  private final @Nullable DiskRegion file;
  private final LogOnce log;
  private final RefCount references = new RefCount();
  private long length;
  private @Nullable SegmentIndex segments;
  private @Nullable SectorChecksums checksums;

  /** Takes over the extent, or else the file. */
  StoredBuffer(@Nullable Extent extent, @Nullable DiskRegion file, LogOnce log) {
    this.extent = extent;
    this.file = file;
    this.log = log;
  }

  /** Returns its memory, or null if it is on disk. */
  public @Nullable Extent extent() {
    return extent;
  }

  /** Returns its address, or zero if it is not in host memory. */
  long hostAddress() {
    return extent != null && extent.kind() == MemoryKind.HOST ? extent.address() : 0;
  }

  long length() {
    return length;
  }

  long capacity() {
    return extent == null ? DiskRegion.MAX_BYTES : extent.length();
  }

  boolean holdsFrames() {
    return segments != null;
  }

  /** Only for a buffer that holds frames. */
  SegmentIndex segments() {
    return requireNonNull(segments);
  }

  boolean hasChecksums() {
    return checksums != null;
  }

  /** Returns its file, if reads from that need no verification and so may be batched. */
  @Nullable DiskRegion fileOfFrames() {
    return checksums == null ? file : null;
  }

  /** Appends a copy of host memory. */
  void append(long hostAddress, int bytes) throws IOException {
    if (extent != null) {
      extent.write(hostAddress, length, bytes);
    } else {
      requireNonNull(file).write(hostAddress, (int) length, bytes);
    }
    length += bytes;
  }

  /** Appends bytes that the caller has written into the extent itself. */
  void advance(long bytes) {
    length += bytes;
  }

  /** Ends a write of at least one byte, and gives unused memory back to its pool. */
  void finish(@Nullable SegmentIndex segments, @Nullable SectorChecksums checksums) {
    this.segments = segments;
    this.checksums = checksums;
    if (extent != null) {
      extent.trim(length);
    }
  }

  /** Copies bytes to host memory, and verifies them if it has sector checksums. */
  void read(long offset, int bytes, long hostAddress) throws IOException {
    if (extent != null) {
      verify(offset, bytes);
      readMemory(extent, offset, bytes, hostAddress);
    } else {
      readFile(offset, bytes, hostAddress);
    }
  }

  /** Throws if the bytes fail their sector checksums, or cannot be read from disk. */
  void verify(long offset, long bytes) throws IOException {
    if (checksums == null) {
      return;
    }
    if (extent == null) {
      readFile(offset, Math.toIntExact(bytes), 0);
      return;
    }
    long start = SectorChecksums.sectorStart(offset);
    try {
      checksums.verify(start, checksums.sectorEnd(offset + bytes), extent.address() + start);
    } catch (IOException e) {
      throw logged(e);
    }
  }

  private void readMemory(Extent memory, long offset, int bytes, long hostAddress)
      throws MemoryException {
    try {
      memory.read(offset, hostAddress, bytes);
    } catch (MemoryException e) {
      log.warn(
          MemoryException.class,
          "cannot copy stored output out of GPU memory ("
              + e.getMessage()
              + "). If a kernel has faulted, replace this executor.");
      throw e;
    }
  }

  /** Reads from the file and verifies any checksums. With an address of zero, it only verifies. */
  private void readFile(long offset, int bytes, long hostAddress) throws IOException {
    DiskRegion region = requireNonNull(file);
    if (checksums == null) {
      region.read((int) offset, bytes, hostAddress);
      return;
    }
    long start = SectorChecksums.sectorStart(offset);
    int sectorBytes = (int) (checksums.sectorEnd(offset + bytes) - start);
    try (Scratch sectors = new Scratch(sectorBytes)) {
      region.read((int) start, sectorBytes, sectors.address());
      checksums.verify(start, start + sectorBytes, sectors.address());
      if (hostAddress != 0) {
        RawMemory.copy(sectors.address() + offset - start, hostAddress, bytes);
      }
    } catch (IOException e) {
      throw e instanceof ClosedByInterruptException ? e : logged(e);
    }
  }

  /** The reducer learns only that the bytes are missing, so this executor's log gives the cause. */
  private IOException logged(IOException cause) {
    log.warn(
        StoredBuffer.class,
        "cannot read back a device block that it stored ("
            + cause
            + "), and will not report others."
            + " Spark will run its map again; test this host's memory and disks.");
    return cause;
  }

  /** Whether a channel can take its bytes where they lie, with no copy to verify or fetch them. */
  boolean isTransferable() {
    return hostAddress() != 0 || fileOfFrames() != null;
  }

  /** Writes as much as the channel takes at once, and returns how much that was. */
  long transferTo(long offset, int bytes, WritableByteChannel channel) throws IOException {
    return extent == null
        ? requireNonNull(file).transferTo((int) offset, bytes, channel)
        : channel.write(RawMemory.view(hostAddress() + offset, bytes));
  }

  void retain() {
    references.retain();
  }

  /** Whether a lease or a running task holds it, as well as its map. */
  boolean isShared() {
    return references.isShared();
  }

  void release() {
    if (!references.release()) {
      return;
    }
    if (extent != null) {
      extent.close();
    } else {
      requireNonNull(file).close();
    }
  }
}
