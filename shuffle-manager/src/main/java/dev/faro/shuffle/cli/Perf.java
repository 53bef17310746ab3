package dev.faro.shuffle.cli;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.transport.PeerAddress;
import dev.faro.transport.TransferRequest;
import dev.faro.transport.TransferResult;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The client of {@code perf}. Its transfers take the same routes as a reduce task's. */
final class Perf {
  static final String TOKEN_PREFIX = "--peer ";
  static final int MAX_GETS_PER_TRANSFER = 256;

  private static final long ROUND_NANOS = 300_000_000;

  private final PerfContext context;
  private final PeerAddress server;
  private final long laneBytes;

  /** The host and device regions that gets write to. */
  private final Extent host;

  private final @Nullable Extent device;

  /** The final destination of the bytes, which may be {@link #host} or {@link #device}. */
  private final Extent target;

  /** The source of the local copy that gets are compared with. */
  private final @Nullable Extent copySource;

  private PerfResult.@Nullable Route route;

  private Perf(PerfContext context, PerfOptions options, @Nullable PerfServerProcess child)
      throws IOException {
    this.context = context;

    this.laneBytes = options.laneBytes();
    host = context.region(MemoryKind.HOST);
    device = context.gpu == null ? null : context.region(MemoryKind.DEVICE);
    target =
        switch (options.to()) {
          case HOST -> host;
          case DEVICE -> requireNonNull(device);
          case MANAGED -> context.region(MemoryKind.MANAGED);
        };
    copySource =
        options.from() == MemoryKind.HOST || context.gpu != null
            ? context.region(options.from())
            : null;
    if (copySource != null) {
      context.fill(copySource, 0, copySource.length(), false);
    }
    // This comes last, so that an allocation that fails in both processes is reported by this one.
    server = child == null ? requireNonNull(options.peer()) : child.address();
  }

  /** Returns the exit status. */
  static int run(PerfOptions options) throws IOException, UcxUnavailableException {
    if (options.serve()) {
      PerfServer.run(options);
      return 0;
    }
    String title = options.from() + " memory to " + options.to() + " memory";
    System.out.println(title.toLowerCase(Locale.ROOT));
    System.out.println("      size  latency us  get GB/s  copy GB/s of copy  bytes    route");
    List<PerfResult> results = measure(options, Perf::print);
    System.out.println(
        "Latency is that of a request and its one get. The copy is within this process.");
    return results.stream().allMatch(PerfResult::verified) ? 0 : 1;
  }

  private static void print(PerfResult result) {
    System.out.printf(
        Locale.ROOT,
        "%10d %11.1f %9.2f %10.2f %6.0f%%  %-8s %s%n",
        result.size(),
        result.latencyMicros(),
        result.bytesPerSecond() / 1e9,
        result.copyBytesPerSecond() / 1e9,
        100 * result.bytesPerSecond() / result.copyBytesPerSecond(),
        result.verified() ? "verified" : "WRONG",
        result.route());
  }

  /** Measures each size, against a new server on this host unless the options name one. */
  static List<PerfResult> measure(PerfOptions options, Consumer<PerfResult> progress)
      throws IOException, UcxUnavailableException {
    try (PerfContext context =
            new PerfContext(
                options, options.to() != MemoryKind.HOST, options.from() != MemoryKind.HOST);
        PerfServerProcess child = options.peer() == null ? new PerfServerProcess(options) : null) {
      Perf perf = new Perf(context, options, child);
      List<PerfResult> results = new ArrayList<>();
      for (int size : options.sizes()) {
        results.add(perf.measure(size));
        progress.accept(results.get(results.size() - 1));
      }
      return results;
    }
  }

  private PerfResult measure(int size) throws IOException {
    int count = (int) Math.min(MAX_GETS_PER_TRANSFER, laneBytes / size);
    long transferBytes = (long) size * count;
    double copyRate = copyRate(size, count);
    // The first round warms up both ends.
    transferRate(size, count, PerfOptions.LANES);
    for (int lane = 0; lane < PerfOptions.LANES; lane++) {
      for (Extent region :
          Stream.of(host, device, target).filter(Objects::nonNull).distinct().toList()) {
        context.fill(region, lane * laneBytes, transferBytes, true);
      }
    }
    double bytesPerSecond = transferRate(size, count, PerfOptions.LANES) * transferBytes;
    boolean verified = true;
    for (int lane = 0; lane < PerfOptions.LANES; lane++) {
      verified &= context.matchesPattern(target, lane * laneBytes, transferBytes);
    }
    return new PerfResult(
        size,
        1e6 / transferRate(size, 1, 1),
        bytesPerSecond,
        copyRate * transferBytes,
        verified,
        requireNonNull(route));
  }

  /** Returns transfers per second, with one always in flight in each lane. */
  private double transferRate(int size, int count, int lanes) throws IOException {
    long start = System.nanoTime();
    Deque<CompletableFuture<TransferResult>> inFlight = new ArrayDeque<>();
    for (int lane = 0; lane < lanes; lane++) {
      inFlight.add(startTransfer(lane, size, count));
    }
    int done = 0;
    for (; !inFlight.isEmpty(); done++) {
      deliver(inFlight.remove(), done % lanes, (long) size * count);
      if (inFlight.size() == lanes - 1 && System.nanoTime() - start < ROUND_NANOS) {
        inFlight.add(startTransfer(done % lanes, size, count));
      }
    }
    return done * 1e9 / (System.nanoTime() - start);
  }

  private CompletableFuture<TransferResult> startTransfer(int lane, int size, int count) {
    long offset = lane * laneBytes;
    List<Target> onDevice =
        device == null ? List.of() : List.of(Target.of(device).part(offset, laneBytes));
    TransferRequest request =
        new TransferRequest(
            PerfServer.request(offset, size, count),
            List.of(Target.of(host).part(offset, laneBytes)),
            onDevice,
            false,
            Duration.ofSeconds(30));
    return context.transport.transfer(server, request);
  }

  private void deliver(CompletableFuture<TransferResult> future, int lane, long bytes)
      throws IOException {
    TransferResult result;
    try {
      result = future.join();
    } catch (CompletionException e) {
      throw new IOException("the get failed: " + requireNonNull(e.getCause()).getMessage(), e);
    }
    TransferResult.Get first = result.gets().get(0);
    Extent received = first.onDevice() ? requireNonNull(device) : host;
    if (received != target) {
      context.startCopy(received, target, lane * laneBytes, bytes);
      context.awaitCopies();
    }
    route = new PerfResult.Route(result.reply()[0] == 1, first.link(), received != target);
  }

  /** Returns lanes copied per second, or NaN if this process lacks the source kind of memory. */
  private double copyRate(int size, int count) throws MemoryException {
    if (copySource == null) {
      return Double.NaN;
    }
    copyAllLanes(copySource, size, count);
    long start = System.nanoTime();
    int lanes = 0;
    for (; System.nanoTime() - start < ROUND_NANOS; lanes += PerfOptions.LANES) {
      copyAllLanes(copySource, size, count);
    }
    return lanes * 1e9 / (System.nanoTime() - start);
  }

  private void copyAllLanes(Extent from, int size, int count) throws MemoryException {
    for (int lane = 0; lane < PerfOptions.LANES; lane++) {
      for (int i = 0; i < count; i++) {
        context.startCopy(from, target, lane * laneBytes + (long) i * size, size);
      }
    }
    context.awaitCopies();
  }
}
