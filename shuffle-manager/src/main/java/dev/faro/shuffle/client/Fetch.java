package dev.faro.shuffle.client;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** One request that a {@link BlockSource} has started. Only the reader's thread may call. */
public interface Fetch {
  /** Completes when the fetch ends. The scheduler fails it when it gives up waiting. */
  CompletableFuture<?> arrival();

  /** Returns the unverified result. Call this once, after a successful arrival. */
  FetchResult result() throws IOException;

  /**
   * Frees what the source holds for this fetch. The result completes once nothing writes to the
   * targets any more, which may be later, because a get cannot be cancelled.
   */
  CompletableFuture<?> close();

  /** Returns the value of a completed future, or throws its failure. */
  static <T> T join(CompletableFuture<T> completed) throws IOException {
    try {
      return completed.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }
}
