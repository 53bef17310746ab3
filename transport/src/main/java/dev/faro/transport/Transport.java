package dev.faro.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Slab;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * This process's UCX worker, as other threads see it. Any thread may call.
 *
 * <p>Close it before the pools whose slabs it registered, and those only if it {@link
 * #hasReleasedMemory}.
 */
public final class Transport implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Transport.class.getName());
  private static final long STOP_MILLIS = 5_000;

  private final Thread thread;
  private final UcxWorker worker;
  private final Startup startup;
  private final MessageDispatcher switchboard;
  private volatile boolean letGo;

  private Transport(Startup startup, Options options) {
    this.thread = Thread.currentThread();
    this.worker = startup.worker;
    this.startup = startup;
    this.switchboard =
        new MessageDispatcher(
            worker, startup.address, startup.pages, startup.nic, options.leaseTime());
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
      // Spark would end the executor. Instead, pulls run out of time and take the second route.
      if (!started.completeExceptionally(e)) {
        LOG.log(Level.ERROR, "Faro's UCX thread has ended; blocks will use Spark's transport", e);
      }
    }
  }

  private void run() {
    try {
      worker.run(switchboard::receive);
    } finally {
      switchboard.close();
      if (startup.nic != null) {
        startup.nic.close();
      }
      if (worker.drainAndFree()) {
        startup.pages.free();
        letGo = true;
      }
    }
  }

  public PeerAddress address() {
    return startup.address;
  }

  /**
   * What was asked for and cannot be had, each with cause and cure, in words that follow "Faro".
   */
  public List<String> problems() {
    return List.copyOf(startup.problems);
  }

  /** Whether GPU memory can be registered, and be the target of gets. */
  public boolean supportsGpu() {
    return startup.address.abilities.gpu();
  }

  /** Whether gets from other hosts can take an RDMA card. */
  public boolean hasRdma() {
    return startup.address.abilities.rdma();
  }

  /** How much has been offered from the RDMA card's own memory. */
  public long nicBytes() {
    return startup.nic == null ? 0 : startup.nic.copiedBytes.sum();
  }

  /** False for another host, if either end keeps off the network. */
  public boolean reaches(PeerAddress peer) {
    return startup.address.abilities.reaches(peer.abilities);
  }

  /** Makes a slab reachable, until this transport closes. */
  public void register(Slab slab) throws MemoryException {
    worker.register(slab);
  }

  /** Starts to answer peers. Call it before telling any of them the address. */
  public void serve(RequestHandler server) {
    worker.execute(() -> switchboard.lender.serve(server));
  }

  /**
   * Sends a request to the peer's {@link RequestHandler}, and gets what that offers. The targets
   * must stay allocated until the result completes, which it does, with an {@link IOException} if
   * need be, soon after the timeout.
   */
  public CompletableFuture<TransferResult> transfer(PeerAddress peer, TransferRequest order) {
    Transfer transfer = new Transfer(order);
    if (!worker.offer(() -> switchboard.transfer(peer, transfer))) {
      transfer.result.completeExceptionally(new IOException("this executor's UCX has stopped"));
    }
    return transfer.result;
  }

  /** After {@link #close}: whether UCX can no longer touch the slabs. */
  public boolean hasReleasedMemory() {
    return letGo;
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
