package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.transport.library.UcxUnavailableException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * A message is lost, as when one end drops its connection unnoticed, while other transfers keep the
 * peers from falling silent.
 */
@Timeout(20)
class LostMessageTest {
  private static final Duration PATIENCE = Duration.ofSeconds(1);
  private static final byte ORDINARY = 0;
  private static final byte WATCHED = 1;
  private static final byte SLOW = 2;

  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
  private final CompletableFuture<Void> leaseEnded = new CompletableFuture<>();
  private Transport client;
  private Startup server;
  private List<Target> targets;

  @BeforeEach
  void start() throws Exception {
    try {
      client = ServerProcess.startTransport("test");
    } catch (UcxUnavailableException e) {
      assumeTrue(Boolean.getBoolean("ucx.required"), e.getMessage());
      throw e;
    }
    Pool pool = ServerProcess.pool(client);
    targets = List.of(Target.of(pool.tryAllocate(64)));
  }

  @AfterEach
  void stop() throws InterruptedException {
    if (server != null) {
      client.close();
      server.worker.stop();
    }
    threads.shutdown();
    assertThat(threads.awaitTermination(10, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void aLostRequestFailsItsTransfer() throws Exception {
    serveLosingFirst(body -> body instanceof Message.MetadataRequest request && !request.probe());
    CompletableFuture<TransferResult> lost = transfer(WATCHED);

    keepBusyUntil(lost);

    assertThatThrownBy(lost::get).hasMessageContaining("lost the request");
  }

  @Test
  void aLeaseWhoseReleaseIsLostEnds() throws Exception {
    serveLosingFirst(body -> body instanceof Message.Release);
    transfer(WATCHED).get();

    keepBusyUntil(leaseEnded);

    assertThat(leaseEnded).isCompleted();
  }

  @Test
  void aRequestThatOnlyQueuesOutlastsItsTimeout() throws Exception {
    serveLosingFirst(body -> false);
    CompletableFuture<TransferResult> slow = transfer(SLOW);

    keepBusyUntil(slow);

    assertThat(slow.get().reply()).containsExactly(SLOW);
  }

  private CompletableFuture<TransferResult> transfer(byte request) {
    return client.transfer(
        server.address,
        new TransferRequest(new byte[] {request}, targets, List.of(), false, PATIENCE));
  }

  private void keepBusyUntil(CompletableFuture<?> end) throws Exception {
    while (!end.isDone()) {
      transfer(ORDINARY).get();
      Thread.sleep(50);
    }
  }

  private void serveLosingFirst(Predicate<Message.Body> lost) throws Exception {
    CompletableFuture<Startup> started = new CompletableFuture<>();
    var unused = threads.submit(() -> runServer(started, lost));
    server = started.get();
  }

  private boolean runServer(CompletableFuture<Startup> started, Predicate<Message.Body> lost)
      throws Exception {
    Startup self =
        new Startup(
            ServerProcess.library(), ServerProcess.options("test"), new Topology(Path.of("/")));
    ProbeHistory history = new ProbeHistory(self.address.capabilities, PATIENCE);
    MessageDispatcher dispatcher =
        new MessageDispatcher(self.worker, self.address, self.pages, history, null, PATIENCE);
    dispatcher.server.serve(this::answer);
    started.complete(self);
    AtomicBoolean first = new AtomicBoolean(true);
    self.worker.run(
        bytes -> {
          Message.Body body = assertDoesNotThrow(() -> Message.decode(bytes)).body();
          if (!lost.test(body) || !first.getAndSet(false)) {
            dispatcher.receive(bytes);
          }
        });
    dispatcher.close();
    return self.worker.drainAndFree();
  }

  private void answer(byte[] request, RequestHandler.Responder responder) {
    Runnable release = request[0] == WATCHED ? () -> leaseEnded.complete(null) : () -> {};
    var unused =
        threads.schedule(
            () -> responder.respond(request, List.of(), release),
            request[0] == SLOW ? 3 * PATIENCE.toMillis() : 0,
            TimeUnit.MILLISECONDS);
  }
}
