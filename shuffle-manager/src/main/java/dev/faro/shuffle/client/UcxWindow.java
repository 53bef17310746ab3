package dev.faro.shuffle.client;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.transport.TransferResult;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A peer's blocks, by get. What lands in device memory is copied down before it is read. A get
 * cannot be cancelled, so the buffers are UCX's until the pull ends, even after {@link #close}, and
 * may be freed on its thread.
 */
final class UcxWindow extends Fetch {
  private final ClientContext routes;
  private final int shuffleId;
  private final Extent buffer;
  private final @Nullable Extent landing;
  private CompletableFuture<TransferResult> pull = CompletableFuture.completedFuture(null);

  /** Ends with the pull, or when the reader stops waiting for it. */
  private CompletableFuture<TransferResult> result = pull;

  /** Takes over the buffer. */
  UcxWindow(
      ClientContext routes,
      int shuffleId,
      Attempt attempt,
      List<PendingRange> asked,
      Extent buffer) {
    super(attempt, asked, (int) buffer.length());
    this.routes = routes;
    this.shuffleId = shuffleId;
    this.buffer = buffer;
    Pool onDevice = routes.landingPool();
    this.landing = onDevice == null ? null : onDevice.tryAllocate(bytes);
  }

  @Override
  CompletableFuture<?> start() {
    List<Target> host = List.of(Target.of(buffer));
    List<Target> device = landing == null ? List.of() : List.of(Target.of(landing));
    pull = routes.pull(attempt.owner(), request(shuffleId).encode(), host, device, false);
    result = pull.copy();
    return result;
  }

  @Override
  Contents open() throws IOException {
    TransferResult pulled = resultOf(result);
    List<TransferResult.Get> gets = pulled.gets();
    int end = 0;
    int onHostUpTo = 0;
    for (int i = 0; i < gets.size(); i++) {
      TransferResult.Get get = gets.get(i);
      end = (int) get.offset() + get.length();
      if (!get.onDevice()) {
        onHostUpTo = end;
      } else if (landing != null && (i + 1 == gets.size() || !gets.get(i + 1).onDevice())) {
        landing.read(onHostUpTo, buffer.address() + onHostUpTo, end - onHostUpTo);
      }
      routes.peers().countGet(get, attempt.owner());
    }
    if (landing != null) {
      landing.close();
    }
    return new Contents(
        FetchResponse.decode(pulled.reply()), List.of(new Chunk(buffer.address(), end)));
  }

  @Override
  public void close() {
    var unused =
        pull.whenComplete(
            (pulled, error) -> {
              buffer.close();
              if (landing != null) {
                landing.close();
              }
            });
  }
}
