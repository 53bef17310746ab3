package dev.faro.transport;

import dev.faro.memory.Extent;
import dev.faro.memory.HardwareProvider;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.transport.ucx.Registration;
import dev.faro.transport.ucx.UcxEndpoint;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;

/**
 * Slots in an RDMA card's own memory (MEMIC), from which a peer's get of a tiny reply does not
 * cross the PCI bus. The CPU cannot touch that memory, so a put to this same worker fills a slot.
 * To a peer it is one more slab of host memory. Only the worker's thread may call it.
 */
final class NicMemory {
  static final int SLOT_BYTES = 8 << 10;

  private final Message.RemoteSlab slab;
  private final UcxEndpoint loopback;
  private final HardwareProvider hardware;
  private final Deque<Long> freeOffsets = new ArrayDeque<>();
  private boolean broken;

  /** The bytes copied to NIC memory so far. Any thread may read this. */
  final LongAdder copiedBytes = new LongAdder();

  NicMemory(UcxWorker worker, long bytes, HardwareProvider hardware) throws IOException {
    this.hardware = hardware;
    long length = Math.max(SLOT_BYTES, bytes);
    Registration memory = worker.allocateNicMemory(length);
    slab =
        new Message.RemoteSlab(
            memory.id(), MemoryKind.HOST, memory.address(), length, memory.remoteKey());
    UcxEndpoint endpoint = null;
    try {
      endpoint = new UcxEndpoint(worker, worker.address(), error -> broken = true);
      endpoint.unpackKey(slab.id(), slab.remoteKey());
    } catch (IOException e) {
      if (endpoint != null) {
        endpoint.close();
      }
      worker.free(memory);
      throw e;
    }
    loopback = endpoint;
    for (long offset = 0; offset + SLOT_BYTES <= length; offset += SLOT_BYTES) {
      freeOffsets.add(offset);
    }
  }

  Message.RemoteSlab slab() {
    return slab;
  }

  boolean accepts(RequestHandler.Range range, boolean overRdma) {
    return !broken
        && hardware.reachesNicMemory(overRdma)
        && range.extent().kind() == MemoryKind.HOST
        && range.length() <= SLOT_BYTES
        && !freeOffsets.isEmpty();
  }

  /** Copies an accepted range to a slot, and passes its location and its release to a callback. */
  void copy(
      RequestHandler.Range range,
      BiConsumer<Message.RemoteRange, Runnable> copied,
      Runnable failed) {
    long offset = freeOffsets.remove();
    Extent extent = range.extent();
    loopback.putAndFlush(
        Target.of(extent).part(range.offset(), range.length()),
        slab.id(),
        slab.address() + offset,
        error -> {
          if (error == null) {
            copiedBytes.add(range.length());
            copied.accept(
                new Message.RemoteRange(0, offset, range.length()), () -> freeOffsets.add(offset));
          } else {
            broken = true;
            failed.run();
          }
        });
  }

  void close() {
    broken = true;
    loopback.close();
  }
}
