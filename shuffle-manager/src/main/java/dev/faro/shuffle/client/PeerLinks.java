package dev.faro.shuffle.client;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Codec;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.storage.BlockManagerId;

/** This executor's links to its peers, and which codec pays at which speed. Thread-safe. */
public final class PeerLinks {
  /** Below these speeds for each core, a codec takes less time than sending the bytes it saves. */
  private static final int LZ4_BELOW_MEGABITS = 2000;

  private static final int ZSTD_BELOW_MEGABITS = 400;

  /** A reader keeps too few requests in flight with one peer to occupy more of its cores. */
  private static final int MAX_CORES = 4;

  private final Map<Key, PeerLink> links = new ConcurrentHashMap<>();
  private final boolean compresses;
  private final int cores;
  private final String ownHost;
  private final boolean hasRdma;
  private final LogOnce log;

  private record Key(String executorId, Route route) {}

  public PeerLinks(FaroConf conf, String ownHost, boolean hasRdma, LogOnce log) {
    this.compresses = conf.diskCodec().isCompressed();
    this.cores = Math.min(MAX_CORES, conf.memory().cores());
    this.ownHost = ownHost;
    this.hasRdma = hasRdma;
    this.log = log;
  }

  PeerLink to(BlockManagerId location, Route route, long nowNanos) {
    return links.computeIfAbsent(
        new Key(location.executorId(), route),
        first -> {
          boolean crossesHosts = route != Route.LOCAL && !location.host().equals(ownHost);
          // Until TCP has been measured, LZ4 is the guess that can be least wrong.
          boolean usesTcp = route == Route.NETTY || (route == Route.UCX && !hasRdma);
          Codec codec = compresses && crossesHosts && usesTcp ? Codec.LZ4 : Codec.RAW;
          return new PeerLink(this, crossesHosts, codec, nowNanos);
        });
  }

  Codec codecFor(double megabits) {
    if (!compresses || megabits >= LZ4_BELOW_MEGABITS * cores) {
      return Codec.RAW;
    }
    Codec codec = megabits < ZSTD_BELOW_MEGABITS * cores ? Codec.ZSTD : Codec.LZ4;
    if (log.isNew(codec)) {
      log.inform(
          codec,
          "fetches with %s compression from a peer whose link carries %d Mbit/s"
              .formatted(codec, Math.round(megabits)));
    }
    return codec;
  }
}
