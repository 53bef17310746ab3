package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.transport.TransferRequest;
import dev.faro.transport.TransferResult;
import dev.faro.transport.Transport;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What all of an executor's readers use.
 *
 * @param landingPool device memory for gets from a peer's GPU, if this executor has one
 */
public record ClientContext(
    FaroConf conf,
    String executorId,
    BlockStore store,
    Pool receivePool,
    @Nullable Pool landingPool,
    @Nullable Transport ucx,
    NettyClient spark,
    UcxPeers peers,
    ExecutorLiveness liveness) {

  /** Holds any segment, so that every window brings something. */
  static final int MIN_WINDOW_BYTES = 512 << 10;

  /** One is being read while the others travel. */
  static final int WINDOWS_PER_READER = 4;

  int windowBytes() {
    long share = Long.highestOneBit(conf.memory().readerBytes() / WINDOWS_PER_READER);
    return (int) Math.max(MIN_WINDOW_BYTES, Math.min(FetchRequest.MAX_WINDOW_BYTES, share));
  }

  /** Only for an attempt by UCX. */
  CompletableFuture<TransferResult> pull(
      RemoteExecutor owner,
      byte[] request,
      List<Target> host,
      List<Target> device,
      boolean confirmed) {
    return requireNonNull(ucx)
        .transfer(
            requireNonNull(owner.address),
            new TransferRequest(request, host, device, confirmed, conf.timeouts().ucx()));
  }

  Duration sparkTimeout(boolean afterUcx) {
    return conf.timeouts().sparkTransport(afterUcx);
  }

  Duration filesTimeout() {
    return conf.timeouts().files();
  }
}
