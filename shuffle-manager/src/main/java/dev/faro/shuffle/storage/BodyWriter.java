package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.memory.SharedExtent;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Takes in the bytes of one map's device blocks, and gives each block a position. Copied blocks
 * start at multiples of 64, and one that needs several bodies gets ones that follow each other.
 * Closing frees whatever was not finished. Not thread-safe.
 */
public final class BodyWriter implements AutoCloseable {
  private static final long MIN_BODY_BYTES = 512 << 10;
  private static final long USUAL_BODY_BYTES = 8 << 20;
  private static final long MAX_BODY_BYTES = 64 << 20;
  private static final int COPY_DOWN_BYTES = 1 << 20;

  /** Adopted memory has positions of its own, so that it does not part a run of copied blocks. */
  private static final long FIRST_ADOPTED = 1L << 47;

  private final Media media;
  private final CudaDriver gpu;
  private final Placement placement;
  private final List<Body> bodies = new ArrayList<>();
  private final Map<SharedExtent, Long> adopted = new HashMap<>();
  private final Scratch scratch = new Scratch(COPY_DOWN_BYTES);
  private long nextPosition;
  private long nextAdopted = FIRST_ADOPTED;
  private @Nullable Open open;

  /** Finds memory for a body. */
  public interface Placement {
    /** Null means the disk. */
    @Nullable Extent find(long leastBytes, long wantedBytes) throws IOException;
  }

  public BodyWriter(Media media, CudaDriver gpu, long firstPosition, Placement placement) {
    this.media = media;
    this.gpu = gpu;
    this.nextPosition = firstPosition;
    this.placement = placement;
  }

  /**
   * Keeps memory of the store's own pools as it is, and returns the position of an address in it.
   */
  public long adopt(SharedExtent memory, long address) {
    Long start = adopted.get(memory);
    if (start == null) {
      start = nextAdopted;
      adopted.put(memory, start);
      memory.retain();
      bodies.add(new Body(start, memory.extent().length(), memory, null, null, media.log()));
      nextAdopted += memory.extent().length();
    }
    return start + address - memory.extent().address();
  }

  /** Copies bytes from any kind of memory, and returns their position once they are stored. */
  public long copy(long address, long length) throws IOException {
    if (open != null && open.room() < length) {
      seal();
    }
    long position = nextPosition;
    for (long done = 0; done < length; ) {
      if (open == null || open.room() == 0) {
        seal();
        open = new Open(Pool.align(length - done));
      }
      long step = Math.min(length - done, open.room());
      open.append(address + done, step);
      done += step;
    }
    return position;
  }

  private void seal() {
    if (open != null) {
      if (open.used == 0) {
        open.discard();
      } else {
        bodies.add(open.finish());
      }
      open = null;
    }
  }

  public CudaDriver gpu() {
    return gpu;
  }

  /** Returns the bodies, which the caller must release. */
  public List<Body> finish() {
    seal();
    List<Body> finished = List.copyOf(bodies);
    bodies.clear();
    return finished;
  }

  @Override
  public void close() {
    finish().forEach(Body::release);
    scratch.close();
  }

  private final class Open {
    private final long position = nextPosition;
    private final @Nullable Extent extent;
    private final @Nullable OnDisk file;
    private final @Nullable BodySums sums;
    private final long capacity;
    private long used;

    Open(long neededBytes) throws IOException {
      long wanted = Math.min(MAX_BODY_BYTES, Math.max(USUAL_BODY_BYTES, neededBytes));
      extent = placement.find(Math.min(neededBytes, MIN_BODY_BYTES), wanted);
      file = extent == null ? media.newFile() : null;
      capacity = extent == null ? MAX_BODY_BYTES : extent.length();
      sums = extent == null || extent.kind() == MemoryKind.HOST ? new BodySums(capacity) : null;
    }

    long room() {
      return capacity - used;
    }

    void append(long address, long bytes) throws IOException {
      long padded = Pool.align(bytes);
      if (extent != null) {
        gpu.copy(address, extent.address() + used, bytes);
        if (sums != null) {
          sums.add(extent.address() + used, (int) padded);
        }
      } else {
        for (long done = 0; done < bytes; done += COPY_DOWN_BYTES) {
          int step = (int) Math.min(COPY_DOWN_BYTES, bytes - done);
          int stored = (int) Pool.align(step);
          gpu.copy(address + done, scratch.address(), step);
          RawMemory.copy(new byte[stored - step], 0, scratch.address() + step, stored - step);
          requireNonNull(sums).add(scratch.address(), stored);
          requireNonNull(file).write(scratch.address(), (int) (used + done), stored);
        }
      }
      used += padded;
      nextPosition += padded;
    }

    Body finish() {
      if (extent != null) {
        extent.trim(used);
      }
      return new Body(
          position,
          used,
          extent == null ? null : new SharedExtent(extent),
          file,
          sums,
          media.log());
    }

    void discard() {
      if (extent != null) {
        extent.close();
      } else {
        requireNonNull(file).close();
      }
    }
  }
}
