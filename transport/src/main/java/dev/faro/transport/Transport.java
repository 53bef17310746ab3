package dev.faro.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Slab;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * The thread-safe interface to this process's UCX worker.
 *
 * <p>Close it before the pools whose slabs it registered, and close those only if it {@link
 * #hasReleasedMemory}.
 */
public final class Transport implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Transport.class.getName());
  private static final long STOP_MILLIS = 5_000;

  private final Thread thread;
  private final UcxWorker worker;
  private final Startup startup;
  private final ProbeHistory history;
  private final Duration probeTimeout;
  private final MessageDispatcher dispatcher;
  private volatile boolean releasedMemory;

  private Transport(Startup startup, Options options) {
    this.thread = Thread.currentThread();
    this.worker = startup.worker;
    this.startup = startup;
    this.history = new ProbeHistory(startup.address.capabilities, options.leaseTime().dividedBy(2));
    this.probeTimeout = options.leaseTime().dividedBy(3);
    this.dispatcher =
        new MessageDispatcher(
            worker, startup.address, startup.pages, history, startup.nic, options.leaseTime());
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
          "UCX %s did not start (%s)".formatted(library.version(), cause.getMessage()),
          variables.isEmpty()
              ? "set UCX_LOG_LEVEL=debug to see why in the standard output"
              : "correct or unset " + String.join(", ", variables),
          cause);
    }
  }

  private static void runWorker(
      UcxLibrary library, Options options, CompletableFuture<Transport> started) {
    MemoryBackend.Call body =
        () -> {
          Transport transport;
          try {
            transport =
                new Transport(new Startup(library, options, new Topology(Path.of("/"))), options);
          } catch (IOException e) {
            started.completeExceptionally(e);
            return;
          }
          started.complete(transport);
          transport.run();
        };
    try {
      if (options.gpu() == null) {
        body.run();
      } else {
        options.gpu().inContext(body);
      }
    } catch (MemoryException | RuntimeException | Error e) {
      // An uncaught error would end the executor. Transfers time out and fall back instead.
      if (!started.completeExceptionally(e)) {
        LOG.log(Level.ERROR, "Faro's UCX thread has ended; blocks will use Spark's transport", e);
      }
    }
  }

  private void run() {
    try {
      worker.run(dispatcher::receive);
    } finally {
      dispatcher.close();
      if (startup.nic != null) {
        startup.nic.close();
      }
      if (worker.drainAndFree()) {
        startup.pages.free();
        releasedMemory = true;
      }
    }
  }

  public PeerAddress address() {
    return startup.address;
  }

  /** Returns a warning for each requested feature that is missing, to be logged after "Faro ". */
  public List<String> problems() {
    return List.copyOf(startup.problems);
  }

  /** Whether GPU memory can be registered, and be the target of gets. */
  public boolean supportsGpu() {
    return startup.address.capabilities.gpu();
  }

  /** Whether a get from that peer could write to this process's GPU memory. */
  public boolean writesToGpu(PeerAddress peer) {
    return Stream.of(MemoryKind.values())
        .map(
            source ->
                Route.choose(
                    source,
                    peer.capabilities,
                    startup.address.capabilities,
                    Set.of(MemoryKind.DEVICE)))
        .anyMatch(route -> route != null && !history.rulesOut(peer, route));
  }

  /** Whether gets from that peer would take an RDMA card, which needs registered targets. */
  public boolean usesRdmaWith(PeerAddress peer) {
    Capabilities self = startup.address.capabilities;
    return self.sharesRdmaWith(peer.capabilities) && !self.sharesHostWith(peer.capabilities);
  }

  /** Returns how much map output in host memory the locked-memory limit lets RDMA cards take. */
  public long registrableOutputBytes() {
    return startup.cardChoice.outputBytes();
  }

  /** Whether gets from other hosts can take an RDMA card. */
  public boolean hasRdma() {
    return startup.address.capabilities.rdma();
  }

  /** Returns how many bytes have been served from the RDMA card's own memory. */
  public long nicBytes() {
    return startup.nic == null ? 0 : startup.nic.copiedBytes.sum();
  }

  /**
   * Returns false if the peer is on another host and either end uses no network. Once any first
   * connection over the network has failed, it is also false for a new peer, until the probe that
   * this starts in the background has succeeded.
   */
  public boolean reaches(PeerAddress peer) {
    if (!startup.address.capabilities.reaches(peer.capabilities)) {
      return false;
    }
    boolean inDoubt = history.isInDoubt(peer);
    if (inDoubt && history.claimProbe(peer, System.nanoTime())) {
      Transfer probe = Transfer.probeOnly(startup.pages, probeTimeout);
      worker.execute(() -> dispatcher.transfer(peer, probe));
    }
    return !inDoubt;
  }

  /** Makes a slab reachable, until this transport closes. */
  public void register(Slab slab) throws MemoryException {
    worker.register(slab);
  }

  /** Starts serving requests. Call it before publishing this worker's address. */
  public void serve(RequestHandler handler) {
    worker.execute(() -> dispatcher.server.serve(handler));
  }

  /**
   * Sends a request to the peer's {@link RequestHandler}, and gets the ranges that it returns. The
   * targets must stay allocated until the result completes. At the latest it fails with an {@link
   * IOException} soon after the peer has been silent for the timeout.
   */
  public CompletableFuture<TransferResult> transfer(PeerAddress peer, TransferRequest request) {
    Transfer transfer = new Transfer(request);
    if (!worker.tryExecute(() -> dispatcher.transfer(peer, transfer))) {
      transfer.result.completeExceptionally(new IOException("this executor's UCX has stopped"));
    }
    return transfer.result;
  }

  /** Returns whether {@link #close} has finished, so that UCX can no longer touch the slabs. */
  public boolean hasReleasedMemory() {
    return releasedMemory;
  }

  /** Fails the transfers in flight, ends every lease, and unregisters all slabs. */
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
