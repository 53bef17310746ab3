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

/** The reader of {@code perf}. Its pulls take the routes that a reduce task's would. */
final class Perf {
  static final String TOKEN_PREFIX = "--peer ";
  static final int MAX_GETS_PER_PULL = 256;

  private static final long ROUND_NANOS = 300_000_000;

  private final PerfContext end;
  private final PeerAddress owner;
  private final long laneBytes;

  /** Where gets may land, where the bytes must end up, and what the plain copy reads. */
  private final Extent host;

  private final @Nullable Extent device;
  private final Extent target;
  private final @Nullable Extent original;
  private PerfResult.@Nullable Route route;

  private Perf(PerfContext end, PerfOptions options, @Nullable PerfServerProcess child)
      throws IOException {
    this.end = end;

    this.laneBytes = options.laneBytes();
    host = end.region(MemoryKind.HOST);
    device = end.gpu == null ? null : end.region(MemoryKind.DEVICE);
    target =
        switch (options.to()) {
          case HOST -> host;
          case DEVICE -> requireNonNull(device);
          case MANAGED -> end.region(MemoryKind.MANAGED);
        };
    original =
        options.from() == MemoryKind.HOST || end.gpu != null ? end.region(options.from()) : null;
    if (original != null) {
      end.fill(original, 0, original.length(), false);
    }
    // This comes last, so that an allocation that fails in both processes is reported by this one.
    owner = child == null ? requireNonNull(options.peer()) : child.address();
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

  /** Starts an owner on this host, unless the options name one. */
  static List<PerfResult> measure(PerfOptions options, Consumer<PerfResult> progress)
      throws IOException, UcxUnavailableException {
    try (PerfContext end =
            new PerfContext(
                options, options.to() != MemoryKind.HOST, options.from() != MemoryKind.HOST);
        PerfServerProcess child = options.peer() == null ? new PerfServerProcess(options) : null) {
      Perf perf = new Perf(end, options, child);
      List<PerfResult> results = new ArrayList<>();
      for (int size : options.sizes()) {
        results.add(perf.measure(size));
        progress.accept(results.get(results.size() - 1));
      }
      return results;
    }
  }

  private PerfResult measure(int size) throws IOException {
    int count = (int) Math.min(MAX_GETS_PER_PULL, laneBytes / size);
    long pullBytes = (long) size * count;
    double copyRate = copyRate(size, count);
    // The first round warms up both ends.
    pullRate(size, count, PerfOptions.LANES);
    for (int lane = 0; lane < PerfOptions.LANES; lane++) {
      for (Extent region :
          Stream.of(host, device, target).filter(Objects::nonNull).distinct().toList()) {
        end.fill(region, lane * laneBytes, pullBytes, true);
      }
    }
    double bytesPerSecond = pullRate(size, count, PerfOptions.LANES) * pullBytes;
    boolean verified = true;
    for (int lane = 0; lane < PerfOptions.LANES; lane++) {
      verified &= end.holdsPattern(target, lane * laneBytes, pullBytes);
    }
    return new PerfResult(
        size,
        1e6 / pullRate(size, 1, 1),
        bytesPerSecond,
        copyRate * pullBytes,
        verified,
        requireNonNull(route));
  }

  /** Returns pulls per second, with one always in flight in each lane. */
  private double pullRate(int size, int count, int lanes) throws IOException {
    long start = System.nanoTime();
    Deque<CompletableFuture<TransferResult>> out = new ArrayDeque<>();
    for (int lane = 0; lane < lanes; lane++) {
      out.add(pull(lane, size, count));
    }
    int done = 0;
    for (; !out.isEmpty(); done++) {
      deliver(out.remove(), done % lanes, (long) size * count);
      if (out.size() == lanes - 1 && System.nanoTime() - start < ROUND_NANOS) {
        out.add(pull(done % lanes, size, count));
      }
    }
    return done * 1e9 / (System.nanoTime() - start);
  }

  private CompletableFuture<TransferResult> pull(int lane, int size, int count) {
    long offset = lane * laneBytes;
    List<Target> onDevice =
        device == null ? List.of() : List.of(Target.of(device).part(offset, laneBytes));
    TransferRequest order =
        new TransferRequest(
            PerfServer.request(offset, size, count),
            List.of(Target.of(host).part(offset, laneBytes)),
            onDevice,
            false,
            Duration.ofSeconds(30));
    return end.transport.transfer(owner, order);
  }

  private void deliver(CompletableFuture<TransferResult> pull, int lane, long bytes)
      throws IOException {
    TransferResult pulled;
    try {
      pulled = pull.join();
    } catch (CompletionException e) {
      throw new IOException("the get failed: " + requireNonNull(e.getCause()).getMessage(), e);
    }
    TransferResult.Get first = pulled.gets().get(0);
    Extent landed = first.onDevice() ? requireNonNull(device) : host;
    if (landed != target) {
      end.startCopy(landed, target, lane * laneBytes, bytes);
      end.awaitCopies();
    }
    route = new PerfResult.Route(pulled.reply()[0] == 1, first.link(), landed != target);
  }

  /** Returns lanes per second, or NaN where this process cannot have the owner's kind of memory. */
  private double copyRate(int size, int count) throws MemoryException {
    if (original == null) {
      return Double.NaN;
    }
    copyAllLanes(original, size, count);
    long start = System.nanoTime();
    int lanes = 0;
    for (; System.nanoTime() - start < ROUND_NANOS; lanes += PerfOptions.LANES) {
      copyAllLanes(original, size, count);
    }
    return lanes * 1e9 / (System.nanoTime() - start);
  }

  private void copyAllLanes(Extent from, int size, int count) throws MemoryException {
    for (int lane = 0; lane < PerfOptions.LANES; lane++) {
      for (int i = 0; i < count; i++) {
        end.startCopy(from, target, lane * laneBytes + (long) i * size, size);
      }
    }
    end.awaitCopies();
  }
}
