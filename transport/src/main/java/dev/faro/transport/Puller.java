package dev.faro.transport;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.transport.Message.Offered;
import dev.faro.transport.Message.RemoteSlab;
import dev.faro.transport.Message.Stretch;
import dev.faro.transport.Message.Want;
import dev.faro.transport.ucx.Link;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This worker's pulls from one peer. Only the worker's thread may call it.
 *
 * <ul>
 *   <li>No get is made before the peer has answered under its own id. UCX does not check an
 *       emulated get, so a stale address could crash whoever has the peer's port now.
 *   <li>The first pull, and the first with a device target, begins with a get of the peer's probe
 *       page, to see what gets travel over. Other pulls wait for that.
 *   <li>A pull with gets out fails only once they have all ended.
 * </ul>
 */
final class Puller {
  private final Peer peer;
  private final Map<Long, Pull> asked = new HashMap<>();
  private final Queue<Pull> waiting = new ArrayDeque<>();
  private boolean probing;
  private @Nullable Link hostLink;
  private @Nullable Link deviceLink;
  private @Nullable String failure;

  Puller(Peer peer) {
    this.peer = peer;
  }

  void start(Pull pull) {
    if (failure != null) {
      pull.result.completeExceptionally(new IOException(failure));
      return;
    }
    if (probing) {
      waiting.add(pull);
      return;
    }
    if (hostLink == null || (pull.device != null && deviceLink == null)) {
      probing = true;
      pull.want = hostLink == null ? Want.HOST_PROBE : Want.DEVICE_PROBE;
    } else {
      // Any other link means emulation, which is far slower than the owner's copy to its host.
      boolean direct = deviceLink == Link.CUDA_IPC || deviceLink == Link.RDMA;
      pull.want = pull.device != null && direct ? Want.HOST_OR_DEVICE_BYTES : Want.HOST_BYTES;
    }
    long id = peer.newPullId();
    asked.put(id, pull);
    peer.ask(id, pull.want, probing ? new byte[0] : pull.request);
  }

  void onOffer(long id, Offered offer) {
    Pull pull = asked.get(id);
    if (pull == null || pull.getsOut > 0) {
      peer.send(id, new Message.Release());
      return;
    }
    try {
      check(pull, offer);
      for (RemoteSlab slab : offer.slabs()) {
        peer.endpoint().learnKey(slab.id(), slab.remoteKey());
      }
    } catch (IOException e) {
      peer.fail(e.toString());
      return;
    }
    List<Pulled.Get> gets = new ArrayList<>();
    Pulled pulled = new Pulled(offer.reply(), gets);
    int offset = 0;
    pull.getsOut = offer.stretches().size();
    for (Stretch stretch : offer.stretches()) {
      RemoteSlab slab = offer.slabs().get(stretch.slabIndex());
      Extent target =
          slab.kind() == MemoryKind.HOST || pull.device == null ? pull.host : pull.device;
      boolean onDevice = target != pull.host;
      Link link = onDevice ? deviceLink : hostLink;
      gets.add(
          new Pulled.Get(offset, stretch.length(), onDevice, link == null ? Link.OTHER : link));
      peer.endpoint()
          .get(
              slab.id(),
              slab.address() + stretch.offset(),
              stretch.length(),
              target,
              offset,
              !isProbe(pull)
                  ? null
                  : onDevice ? seen -> deviceLink = seen : seen -> hostLink = seen,
              error -> onGet(id, pull, pulled, error));
      offset += stretch.length();
    }
    if (gets.isEmpty()) {
      finish(id, pull, pulled);
    }
  }

  private static void check(Pull pull, Offered offer) throws IOException {
    boolean takesDevice = pull.want == Want.DEVICE_PROBE || pull.want == Want.HOST_OR_DEVICE_BYTES;
    long bytes = offer.stretches().stream().mapToLong(Stretch::length).sum();
    long room = Math.min(pull.host.length(), pull.device == null ? bytes : pull.device.length());
    if (bytes > Math.min(room, Integer.MAX_VALUE)) {
      throw new IOException("it offered " + bytes + " bytes for a buffer of " + room);
    }
    for (RemoteSlab slab : offer.slabs()) {
      if (slab.kind() != MemoryKind.HOST && !(takesDevice && slab.kind() == MemoryKind.DEVICE)) {
        throw new IOException("it offered " + slab.kind() + " memory, which was not asked for");
      }
    }
  }

  private void onGet(long id, Pull pull, Pulled pulled, @Nullable String error) {
    if (error != null) {
      peer.fail("a get failed: " + error);
    }
    if (--pull.getsOut == 0) {
      finish(id, pull, pulled);
    }
  }

  private void finish(long id, Pull pull, Pulled pulled) {
    asked.remove(id);
    if (failure != null) {
      pull.result.completeExceptionally(new IOException(failure));
      return;
    }
    if (!isProbe(pull)) {
      peer.send(id, new Message.Release());
      pull.result.complete(pulled);
      return;
    }
    probing = false;
    hostLink = hostLink == null ? Link.OTHER : hostLink;
    if (pull.want == Want.DEVICE_PROBE && deviceLink == null) {
      deviceLink = Link.OTHER;
    }
    List<Pull> ready = Stream.concat(Stream.of(pull), waiting.stream()).toList();
    waiting.clear();
    ready.forEach(this::start);
  }

  private static boolean isProbe(Pull pull) {
    return pull.want == Want.HOST_PROBE || pull.want == Want.DEVICE_PROBE;
  }

  void onRefusal(long id, String reason) {
    Pull pull = asked.get(id);
    if (pull != null && (isProbe(pull) || pull.getsOut > 0)) {
      peer.fail("it refused: " + reason);
    } else if (pull != null) {
      asked.remove(id);
      pull.result.completeExceptionally(new IOException("it refused: " + reason));
    }
  }

  boolean isIdle() {
    return asked.isEmpty();
  }

  boolean isOverdue(long nowNanos) {
    return Stream.concat(asked.values().stream(), waiting.stream())
        .anyMatch(pull -> nowNanos - pull.deadlineNanos > 0);
  }

  void fail(String reason) {
    failure = reason;
    List<Pull> idle =
        Stream.concat(asked.values().stream(), waiting.stream())
            .filter(pull -> pull.getsOut == 0)
            .toList();
    asked.clear();
    waiting.clear();
    idle.forEach(pull -> pull.result.completeExceptionally(new IOException(reason)));
  }
}
