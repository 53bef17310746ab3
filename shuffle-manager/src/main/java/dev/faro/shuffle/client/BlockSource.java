package dev.faro.shuffle.client;

import dev.faro.memory.Target;
import dev.faro.shuffle.protocol.FetchRequest;
import java.util.List;

/** Fetches map output over one {@link Route}. Thread-safe. */
public interface BlockSource {
  /**
   * Starts a fetch, without blocking.
   *
   * @param into where the bytes go, in order. A direct request has one GPU target for each range.
   *     Spark's transport has one host target for each range, whose length limits that range. The
   *     local route has none, and the others have one host buffer.
   */
  Fetch start(Attempt attempt, FetchRequest request, List<Target> into);

  /** Whether it accepts {@link FetchRequest#direct} requests to that executor. */
  default boolean writesToGpu(RemoteExecutor from) {
    return false;
  }
}
