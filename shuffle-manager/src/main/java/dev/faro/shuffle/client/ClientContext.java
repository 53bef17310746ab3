package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Pool;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.protocol.FetchRequest;
import java.util.Map;

/** What all readers on one executor share. */
public record ClientContext(
    FaroConf conf,
    String executorId,
    Pool receivePool,
    Map<Route, BlockSource> sources,
    UcxPeers peers,
    PeerLinks links,
    ExecutorLiveness liveness,
    FetchClock clock) {
  /** Large enough for any segment, so that every fetch makes progress. */
  static final int MIN_FETCH_BYTES = 512 << 10;

  /** A reader consumes one fetch while the others are in flight. */
  static final int FETCHES_PER_READER = 4;

  /** Returns the usual size of a receive buffer. */
  int fetchBytes() {
    long share = Long.highestOneBit(conf.memory().readerBytes() / FETCHES_PER_READER);
    return (int) Math.max(MIN_FETCH_BYTES, Math.min(FetchRequest.MAX_BUFFERED_BYTES, share));
  }

  BlockSource source(Route route) {
    return requireNonNull(sources.get(route));
  }
}
