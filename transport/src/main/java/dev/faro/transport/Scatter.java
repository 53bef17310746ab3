package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.transport.Message.RemoteSlab;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Splits a response into gets, each from one remote range to one target. */
final class Scatter {
  /** One get. {@code offset} is its position in the concatenation of all ranges. */
  record Step(RemoteSlab slab, long remoteAddress, long offset, Target target, Route route) {}

  private Scatter() {}

  /** Returns the gets, or throws if the response does not fit the request's targets. */
  static List<Step> plan(
      Message.MetadataResponse response,
      TransferRequest request,
      Map<MemoryKind, Route> routes,
      long maxGetBytes)
      throws ProtocolException {
    List<Step> steps = new ArrayList<>();
    TargetCursor host = new TargetCursor(request.host());
    TargetCursor device = new TargetCursor(request.device());
    long offset = 0;
    for (Message.RemoteRange range : response.ranges()) {
      RemoteSlab slab = response.slabs().get(range.slabIndex());
      Route route = routes.get(slab.kind());
      if (route == null) {
        throw new ProtocolException(
            "the peer served " + slab.kind() + " memory, which was not requested");
      }
      for (long done = 0; done < range.length(); ) {
        Target target =
            (route.destination() == MemoryKind.HOST ? host : device)
                .at(offset, Math.min(maxGetBytes, range.length() - done));
        steps.add(new Step(slab, slab.address() + range.offset() + done, offset, target, route));
        done += target.length();
        offset += target.length();
      }
    }
    return steps;
  }

  private static final class TargetCursor {
    private final List<Target> targets;
    private int index;
    private long start;

    TargetCursor(List<Target> targets) {
      this.targets = targets;
    }

    /** Returns at most {@code bytes} of the target at this offset. Offsets must not decrease. */
    Target at(long offset, long bytes) throws ProtocolException {
      for (; index < targets.size(); start += targets.get(index++).length()) {
        Target target = targets.get(index);
        if (offset < start + target.length()) {
          return target.part(offset - start, Math.min(bytes, start + target.length() - offset));
        }
      }
      throw new ProtocolException(
          "the peer served " + (offset + bytes) + " bytes for a buffer of " + start);
    }
  }
}
