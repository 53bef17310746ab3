package dev.faro.shuffle.client.source;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.Attempt;
import dev.faro.shuffle.client.BlockSource;
import dev.faro.shuffle.client.Fetch;
import dev.faro.shuffle.client.FetchResult;
import dev.faro.shuffle.client.PeerLink;
import dev.faro.shuffle.client.RemoteExecutor;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.transport.PeerAddress;
import dev.faro.transport.TransferRequest;
import dev.faro.transport.TransferResult;
import dev.faro.transport.Transport;
import dev.faro.transport.ucx.Link;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Fetches from another executor's store by UCX get.
 *
 * @param landingPool GPU memory for frames that are in the peer's GPU memory, which CUDA IPC cannot
 *     write to the host, and for small device blocks that come by RDMA. Null without a GPU.
 */
public record UcxSource(Transport ucx, @Nullable Pool landingPool, LogOnce log)
    implements BlockSource {
  @Override
  public boolean writesToGpu(RemoteExecutor from) {
    return ucx.writesToGpu(requireNonNull(from.ucxAddress()));
  }

  @Override
  public Fetch start(Attempt attempt, FetchRequest request, List<Target> into) {

    LandingBuffer landing =
        landingFor(requireNonNull(attempt.executor().ucxAddress()), request, into);
    List<Target> host = request.direct() ? List.of() : into;
    List<Target> device =
        landing != null
            ? List.of(Target.of(landing.extent()))
            : request.direct() ? into : List.of();
    // Unframed bytes are valid only if the peer confirms that its lease outlasted the gets.
    CompletableFuture<TransferResult> transfer =
        ucx.transfer(
            requireNonNull(attempt.executor().ucxAddress()),
            new TransferRequest(
                request.encode(), host, device, !request.isFramed(), attempt.timeout()));
    CompletableFuture<TransferResult> arrival =
        transfer.whenComplete((result, error) -> recordArrival(attempt.link(), result));
    return new Gets(attempt.executor(), request, into, landing, transfer, arrival.copy(), log);
  }

  private @Nullable LandingBuffer landingFor(
      PeerAddress peer, FetchRequest request, List<Target> into) {
    if (landingPool == null || request.codec().isCompressed()) {
      return null;
    }
    if (request.isFramed()) {
      return LandingBuffer.tryAllocate(landingPool, request.maxBytes());
    }
    return request.direct() && ucx.usesRdmaWith(peer)
        ? LandingBuffer.forSmallUnregistered(landingPool, into)
        : null;
  }

  private static void recordArrival(PeerLink link, @Nullable TransferResult result) {
    if (result == null || result.gets().isEmpty()) {
      return;
    }
    if (result.gets().get(0).link() == Link.TCP) {
      link.recordTcp(result.bytes(), result.startNanos(), result.endNanos(), 0);
    } else {
      link.recordFastArrival(result.endNanos());
    }
  }

  /**
   * @param transfer ends when the gets do
   * @param arrival ends with the transfer, or when the reader stops waiting for it
   */
  private record Gets(
      RemoteExecutor executor,
      FetchRequest request,
      List<Target> into,
      @Nullable LandingBuffer landing,
      CompletableFuture<TransferResult> transfer,
      CompletableFuture<TransferResult> arrival,
      LogOnce log)
      implements Fetch {
    @Override
    public FetchResult result() throws IOException {
      TransferResult result = arrival.join();
      if (landing != null) {
        landing.copyTo(into, result.gets());
        landing.close();
      }
      result.gets().forEach(this::count);
      FetchResponse response = FetchResponse.decode(result.reply());
      long bytes =
          request.direct()
              ? result.bytes()
              : Decompression.inPlace(request, response, into.get(0), (int) result.bytes());
      List<FetchResult.Chunk> chunks = new ArrayList<>();
      for (int i = 0; bytes > 0; i++) {
        int length = (int) Math.min(bytes, into.get(i).length());
        chunks.add(new FetchResult.Chunk(into.get(i).address(), length));
        bytes -= length;
      }
      return new FetchResult(response, chunks);
    }

    private void count(TransferResult.Get get) {
      Counter.GETS.addForShuffle(request.shuffleId(), 1);
      Counter.READ_UCX.addForShuffle(request.shuffleId(), get.length());
      Counter.readOver(get.link()).addForShuffle(request.shuffleId(), get.length());
      if (log.isNew(get.link())) {
        log.inform(
            get.link(),
            "reads blocks by UCX get over %s, first from executor %s"
                .formatted(get.link().description(), executor.id()));
      }
    }

    @Override
    public CompletableFuture<?> close() {
      return landing == null ? transfer : transfer.whenComplete((result, error) -> landing.close());
    }
  }
}
