package dev.faro.transport;

import dev.faro.memory.Extent;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request and the gets that follow from it. Only the worker's thread may touch its state. */
final class Pull {
  final byte[] request;
  final Extent host;
  final @Nullable Extent device;
  final long deadlineNanos;

  /** Completes only when UCX no longer writes to the targets. */
  final CompletableFuture<Pulled> result = new CompletableFuture<>();

  Message.Want want = Message.Want.HOST_BYTES;
  int getsOut;

  Pull(byte[] request, Extent host, @Nullable Extent device, long deadlineNanos) {
    this.request = request;
    this.host = host;
    this.device = device;
    this.deadlineNanos = deadlineNanos;
  }
}
