package dev.faro.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Slab;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process's UCX worker, as other threads see it. Any thread may call.
 *
 * <p>Close it before the pools whose slabs it registered.
 */
public final class Transport implements AutoCloseable {
  /** The least that a pull's target must hold, for the get that shows which link is in use. */
  public static final int PROBE_BYTES = 64 << 10;

  private static final Logger LOG = LoggerFactory.getLogger(Transport.class);
  private static final long STOP_MILLIS = 5_000;

  private final Thread thread;
  private final UcxWorker worker;
  private final Switchboard switchboard;

  /**
   * How to start.
   *
   * @param address names the one interface on which to use TCP; with null, no network is used
   * @param gpu the GPU whose memory is to be registered, if any
   * @param leaseTime how long an offer holds its memory for an asker that stays silent
   */
  public record Options(
      @Nullable InetAddress address, @Nullable MemoryBackend gpu, Duration leaseTime) {}

  private Transport(UcxWorker worker, Options options) {
    this.thread = Thread.currentThread();
    this.worker = worker;
    this.switchboard = new Switchboard(worker, options.leaseTime());
  }

  public static Transport start(UcxLibrary library, Options options)
      throws UcxUnavailableException {
    CompletableFuture<Transport> started = new CompletableFuture<>();
    Thread thread = new Thread(() -> runWorker(library, options, started), "faro-ucx");
    thread.setDaemon(true);
    thread.start();
    try {
      return started.join();
    } catch (CompletionException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      List<String> variables =
          System.getenv().entrySet().stream()
              .filter(variable -> variable.getKey().startsWith("UCX_"))
              .map(Object::toString)
              .sorted()
              .toList();
      throw new UcxUnavailableException(
          "UCX "
              + library.version()
              + " did not start ("
              + cause.getMessage()
              + "); "
              + (variables.isEmpty()
                  ? "set UCX_LOG_LEVEL=debug to see why in the standard output"
                  : "correct or unset " + String.join(", ", variables)),
          cause);
    }
  }

  private static void runWorker(
      UcxLibrary library, Options options, CompletableFuture<Transport> started) {
    MemoryBackend.Call body =
        () -> {
          Transport transport;
          try {
            List<String> devices = UcxConfig.networkDevices(options.address(), Path.of("/sys"));
            Map<String, String> config =
                UcxConfig.of(devices, options.gpu() != null, System.getenv());
            transport = new Transport(new UcxWorker(library, config), options);
          } catch (IOException e) {
            started.completeExceptionally(e);
            return;
          }
          started.complete(transport);
          transport.worker.run(transport.switchboard::receive, transport.switchboard::close);
        };
    try {
      if (options.gpu() == null) {
        body.run();
      } else {
        options.gpu().inContext(body);
      }
    } catch (MemoryException | RuntimeException | Error e) {
      // Spark would end the executor. Instead, pulls run out of time and take the second route.
      if (!started.completeExceptionally(e)) {
        LOG.error("Faro's UCX thread has ended; blocks will use Spark's transport", e);
      }
    }
  }

  public PeerAddress address() {
    return switchboard.self();
  }

  /** Whether this UCX, with the modules that loaded, can register that kind of memory. */
  public boolean supports(MemoryKind kind) {
    return worker.supports(kind);
  }

  /** Makes a slab reachable, until this transport closes. */
  public void register(Slab slab) throws MemoryException {
    worker.register(slab);
  }

  /**
   * Starts to answer peers. Call it before telling any of them the address.
   *
   * @param probePages {@link #PROBE_BYTES} of host memory, and of device memory if there is any;
   *     the caller closes them after this transport
   */
  public void serve(Server server, List<Extent> probePages) {
    worker.execute(() -> switchboard.serve(server, probePages));
  }

  /**
   * Sends a request to the peer's {@link Server}, and gets what that offers. The targets must stay
   * allocated until the result completes, which it does, with an {@link IOException} if need be,
   * soon after the timeout.
   *
   * @param device if not null, takes what lies in the peer's device memory, where the link is fast
   */
  public CompletableFuture<Pulled> pull(
      PeerAddress peer, byte[] request, Extent host, @Nullable Extent device, long timeoutNanos) {
    Pull pull = new Pull(request, host, device, System.nanoTime() + timeoutNanos);
    if (thread.isAlive()) {
      worker.execute(() -> switchboard.pull(peer, pull));
    } else {
      pull.result.completeExceptionally(new IOException("this executor's UCX has stopped"));
    }
    return pull.result;
  }

  /** Fails the pulls that are out, ends every lease, and lets go of all slabs. */
  @Override
  public void close() {
    worker.stop();
    boolean interrupted = Thread.interrupted();
    try {
      MILLISECONDS.timedJoin(thread, STOP_MILLIS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
