package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.Attempt.Route;
import dev.faro.shuffle.client.Bodies.Want;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.BodyRequest;
import dev.faro.shuffle.protocol.BodyRequest.Outcome;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.SparkBodyRequest;
import dev.faro.transport.TransferResult;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Bytes of device blocks on their way through a host buffer, by get or over Spark's transport. Only
 * the consuming thread may call it. The buffer is freed once it is closed and its pull has ended.
 */
final class BodyWindow implements AutoCloseable {
  static final String LOST = "it has lost the bytes of a device block, or they fail their checksum";

  private final ReadTask task;
  final Attempt attempt;
  final List<Want> wants;
  private final BodyRequest request;
  private final Extent buffer;
  private final @Nullable CompletableFuture<TransferResult> pull;

  private final List<Asked> asked = new ArrayList<>();

  private record Asked(int bytes, CompletableFuture<List<ByteBuffer>> answer) {}

  /** Takes over the buffer. */
  BodyWindow(ReadTask task, Attempt attempt, List<Want> wants, Extent buffer) {
    this.task = task;
    this.attempt = attempt;
    this.wants = wants;
    this.request = BodyTransfer.request(task, wants, true);
    this.buffer = buffer;
    this.pull =
        attempt.route() == Route.UCX
            ? task.routes.pull(
                attempt.owner(), request.encode(), List.of(Target.of(buffer)), List.of(), true)
            : null;
  }

  void copyUp(CudaDriver gpu) throws IOException {
    if (pull == null) {
      fetchOverSpark();
    } else {
      awaitGets(pull.copy());
    }
    try {
      long source = buffer.address();
      for (Want want : wants) {
        gpu.startCopy(source, want.target().address(), want.target().length());
        source += want.target().length();
      }
    } finally {
      gpu.awaitCopies();
    }
  }

  private void awaitGets(CompletableFuture<TransferResult> result) throws IOException {
    task.awaitOrAbandon(attempt, result);
    if (!BodyTransfer.brought(Fetch.resultOf(result), request, task, attempt.owner())) {
      throw new FrameVerifier.Missing(attempt.map(), LOST);
    }
  }

  private void fetchOverSpark() throws IOException {
    task.routes.peers().announceSparkRoute(attempt.owner());
    Duration timeout = task.routes.sparkTimeout(attempt.afterUcx());
    for (Want want : wants) {
      for (long done = 0; done < want.range().length(); done += SparkBodyRequest.MAX_BYTES) {
        long bytes = Math.min(SparkBodyRequest.MAX_BYTES, want.range().length() - done);
        ask(want.range().part(done, bytes), timeout);
      }
    }
    long place = buffer.address();
    for (Asked each : asked) {
      task.awaitOrAbandon(attempt, each.answer);
      ByteBuffer bytes = task.routes.spark().unseal(Fetch.resultOf(each.answer, timeout).get(0));
      if (bytes.remaining() != 1 + each.bytes
          || Outcome.decode(new byte[] {bytes.get()}) != Outcome.SENT) {
        throw new FrameVerifier.Missing(attempt.map(), LOST);
      }
      RawMemory.view(place, each.bytes).put(bytes);
      place += each.bytes;
      Counter.READ_SPARK.add(each.bytes);
    }
  }

  /** Each needs a request of its own, since Spark allows one range for each map field. */
  private void ask(ByteRange range, Duration timeout) {
    String id = new SparkBodyRequest(task.shuffleId, range).toBlockId().name();
    BlockCollector answers = new BlockCollector(List.of(id));
    asked.add(
        new Asked((int) range.length(), answers.all.orTimeout(timeout.toNanos(), NANOSECONDS)));
    task.routes.spark().fetchFromStore(attempt.owner(), answers.ids(), answers, answers.all);
  }

  @Override
  public void close() {
    if (pull == null) {
      asked.forEach(each -> each.answer.cancel(false));
      buffer.close();
    } else {
      var unused = pull.whenComplete((pulled, error) -> buffer.close());
    }
  }
}
