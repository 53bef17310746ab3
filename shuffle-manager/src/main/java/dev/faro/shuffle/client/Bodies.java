package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.storage.BodyLease;
import dev.faro.shuffle.storage.StoredShuffle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One reader's way to the bytes of device blocks. Only the consuming thread may call it. */
public final class Bodies {
  /** What a map's block is taken to hold, since it only describes device blocks. */
  private static final int DESCRIPTIONS_GUESS_BYTES = 8 << 10;

  /** Brings what the maps wrote about their device blocks. */
  public final FetchScheduler descriptions;

  private final ReadTask task;
  private final Map<Long, Origin> origins = new HashMap<>();

  record Origin(RemoteExecutor owner, PendingRange map) {}

  /** Bytes to fetch, and the device memory for them. */
  public record Want(ByteRange range, Target target) {
    Want part(long offset, long bytes) {
      return new Want(range.part(offset, bytes), target.part(offset, bytes));
    }
  }

  /** Stored bytes in this executor's GPU memory, which stay there until the lease is closed. */
  public record InPlace(long address, BodyLease lease) {}

  /** Lists the blocks, and fetches nothing yet. */
  public Bodies(ReadTask task) {
    this.task = task;
    List<RemoteExecutor> owners = task.owners(DESCRIPTIONS_GUESS_BYTES);
    descriptions = new FetchScheduler(task, owners);
    for (RemoteExecutor owner : owners) {
      owner.unasked.forEach(map -> origins.put(map.slice().mapId(), new Origin(owner, map)));
    }
  }

  /** How much may be on its way at once. */
  public long budgetBytes() {
    return task.routes.conf().memory().readerBytes();
  }

  public boolean haveOneOwner(long mapId, long otherMapId) {
    return originOf(mapId).owner == originOf(otherMapId).owner;
  }

  public boolean isLocal(long mapId) {
    return task.isLocal(originOf(mapId).owner);
  }

  /** For local bytes. Returns null unless they are aligned, together, and on the GPU. */
  public @Nullable InPlace inPlace(ByteRange range, int alignmentBytes) {
    BodyLease lease = new BodyLease();
    StoredShuffle shuffle = task.routes.store().read(task.shuffleId);
    if (shuffle.lease(range, lease) && range.position() % alignmentBytes == 0) {
      Extent extent = lease.parts().get(0).extent();
      if (extent != null
          && extent.kind() != MemoryKind.HOST
          && extent == lease.parts().get(lease.parts().size() - 1).extent()) {
        Counter.READ_LOCAL.add(range.length());
        return new InPlace(extent.address() + lease.parts().get(0).offset(), lease);
      }
    }
    lease.close();
    return null;
  }

  /** Starts to fetch from one owner. */
  public BodyTransfer fetch(List<Want> wants, CudaDriver gpu) {
    return new BodyTransfer(task, this::originOf, wants, gpu);
  }

  /** Tells Spark of a block that is delivered. */
  public void report(ByteRange range) {
    if (isLocal(range.mapId())) {
      task.metrics.incLocalBytesRead(range.length());
    } else {
      task.metrics.incRemoteBytesRead(range.length());
    }
  }

  private Origin originOf(long mapId) {
    return requireNonNull(origins.get(mapId), "a device block of a map that was not asked for");
  }
}
