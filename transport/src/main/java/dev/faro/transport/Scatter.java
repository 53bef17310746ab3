package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.transport.Message.RemoteSlab;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Divides an offer into gets that each go from one stretch to one target. */
final class Scatter {
  /** {@code offset} counts through all that was offered. */
  record Step(RemoteSlab slab, long remoteAddress, long offset, Target target, Route route) {}

  private Scatter() {}

  /** Throws for an offer that the order has no place for. */
  static List<Step> plan(
      Message.MetadataResponse offer, TransferRequest order, Map<MemoryKind, Route> routes)
      throws ProtocolException {
    List<Step> steps = new ArrayList<>();
    Walk host = new Walk(order.host());
    Walk device = new Walk(order.device());
    long offset = 0;
    for (Message.RemoteRange stretch : offer.stretches()) {
      RemoteSlab slab = offer.slabs().get(stretch.slabIndex());
      Route route = routes.get(slab.kind());
      if (route == null) {
        throw new ProtocolException(
            "it offered " + slab.kind() + " memory, which was not asked for");
      }
      for (long done = 0; done < stretch.length(); ) {
        Target target =
            (route.landing() == MemoryKind.HOST ? host : device)
                .at(offset, stretch.length() - done);
        steps.add(new Step(slab, slab.address() + stretch.offset() + done, offset, target, route));
        done += target.length();
        offset += target.length();
      }
    }
    return steps;
  }

  private static final class Walk {
    private final List<Target> targets;
    private int index;
    private long start;

    Walk(List<Target> targets) {
      this.targets = targets;
    }

    /** Returns up to so many bytes of one target. Offsets must not decrease. */
    Target at(long offset, long bytes) throws ProtocolException {
      for (; index < targets.size(); start += targets.get(index++).length()) {
        Target target = targets.get(index);
        if (offset < start + target.length()) {
          return target.part(offset - start, Math.min(bytes, start + target.length() - offset));
        }
      }
      throw new ProtocolException(
          "it offered " + (offset + bytes) + " bytes for a buffer of " + start);
    }
  }
}
