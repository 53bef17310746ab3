package dev.faro.shuffle.cli;

import dev.faro.transport.ucx.Link;
import java.io.Serializable;

/** What {@code perf} measured for one size of get. */
record PerfResult(
    int size,
    double latencyMicros,
    double bytesPerSecond,
    double copyBytesPerSecond,
    boolean verified,
    Route route)
    implements Serializable {
  /**
   * How the bytes travelled.
   *
   * @param staged whether the server first copied them to host memory
   * @param copied whether the client then copied them to another kind of memory
   */
  record Route(boolean staged, Link link, boolean copied) implements Serializable {
    @Override
    public String toString() {
      return (staged ? "staged, then " : "") + link.description() + (copied ? ", then a copy" : "");
    }
  }
}
