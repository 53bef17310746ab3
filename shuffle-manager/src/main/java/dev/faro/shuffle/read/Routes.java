package dev.faro.shuffle.read;

import dev.faro.memory.Pool;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.store.BlockStore;
import dev.faro.transport.Transport;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.jspecify.annotations.Nullable;

/**
 * What all of an executor's readers use.
 *
 * @param landingPool device memory for gets from a peer's GPU, if this executor has one
 * @param connectors runs calls that may wait for a peer
 */
public record Routes(
    FaroConf conf,
    String executorId,
    BlockStore store,
    Pool receivePool,
    @Nullable Pool landingPool,
    @Nullable Transport ucx,
    BlockStoreClient sparkTransport,
    Executor connectors,
    Peers peers) {

  Duration ucxTimeout() {
    return conf.networkTimeout().dividedBy(3);
  }

  /** Both routes together give up within Spark's network timeout. */
  Duration sparkTimeout(boolean afterUcx) {
    Duration all = conf.networkTimeout().multipliedBy(9).dividedBy(10);
    return afterUcx ? all.minus(ucxTimeout()) : all;
  }
}
