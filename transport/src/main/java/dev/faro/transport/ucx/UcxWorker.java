package dev.faro.transport.ucx;

import dev.faro.memory.HardwareProvider;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Slab;
import dev.faro.transport.library.UcxLibrary;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpAmData;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;

/**
 * One UCX context and worker, owned by the thread that made it and calls {@link #run}.
 *
 * <ul>
 *   <li>Other threads may call {@link #execute}, {@link #tryExecute}, {@link #stop} and the
 *       registration methods only.
 *   <li>UCX's callbacks only queue a command, so no logic runs inside a native call and no
 *       exception crosses one.
 *   <li>With nothing to do, the thread sleeps in the kernel.
 * </ul>
 */
public final class UcxWorker implements Executor {
  static final int MESSAGE_ID = 1;
  private static final System.Logger LOG = System.getLogger(UcxWorker.class.getName());
  private static final int MAX_MESSAGE_BYTES = 1 << 20;
  private static final long DRAIN_NANOS = 2_000_000_000L;

  private final Thread workerThread = Thread.currentThread();
  private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();
  private final Map<Slab, Registration> registrations = new ConcurrentHashMap<>();
  private final Object signalLock = new Object();
  private final UcpContext context;
  private final long memoryTypes;
  private final HardwareProvider hardware;
  private final List<Registration> allocations = new ArrayList<>();
  private int nextId;
  private final byte[] address;
  final UcpWorker worker;
  final Ucp ucp;

  /** The number of endpoints that are open, or closed with requests still in flight. */
  int liveEndpoints;

  private volatile boolean stopping;
  private boolean acceptsSignals = true;

  /** The keys of {@code config} are UCX's settings without their {@code UCX_} prefix. */
  public UcxWorker(UcxLibrary library, Map<String, String> config, HardwareProvider hardware)
      throws IOException {
    this.hardware = hardware;
    ucp = new Ucp(library.ucp());
    UcpParams parameters =
        new UcpParams()
            .requestAmFeature()
            .requestRmaFeature()
            .requestWakeupFeature()
            .setMtWorkersShared(true);
    config.forEach(parameters::setConfig);
    try {
      context = new UcpContext(parameters);
    } catch (UcxException e) {
      throw new IOException(e.getMessage(), e);
    }
    try {
      // With no thread mode named it is single-threaded, and UCX takes no lock for it.
      worker = context.newWorker(new UcpWorkerParams());
    } catch (UcxException e) {
      context.close();
      throw new IOException(e.getMessage(), e);
    }
    memoryTypes = context.getMemoryTypesMask();
    ByteBuffer packed = worker.getAddress();
    address = new byte[packed.remaining()];
    packed.get(address);
  }

  public byte[] address() {
    return address;
  }

  /** Whether this UCX, with the modules that loaded, knows that kind of memory. */
  public boolean supports(MemoryKind kind) {
    return (memoryTypes & (1L << memoryType(kind))) != 0;
  }

  int memoryType(MemoryKind kind) {
    return Ucp.memoryType(hardware.ucxKind(kind));
  }

  public synchronized void register(Slab slab) throws MemoryException {
    if (stopping) {
      throw new MemoryException("Faro has been stopped");
    }
    registrations.put(
        slab, ucp.map(context.getNativeId(), slab, memoryType(slab.kind()), nextId++));
  }

  /** Allocates NIC memory, which lasts until {@link #free} or {@link #drainAndFree}. */
  public synchronized Registration allocateNicMemory(long bytes) throws MemoryException {
    int memoryType = hardware.ucxNicMemoryType();
    Registration memory = ucp.allocate(context.getNativeId(), bytes, memoryType, nextId++);
    allocations.add(memory);
    return memory;
  }

  public synchronized void free(Registration allocated) {
    allocations.remove(allocated);
    ucp.unmap(context.getNativeId(), allocated);
  }

  public @Nullable Registration registration(Slab slab) {
    return registrations.get(slab);
  }

  /** Queues a command for the worker's thread. Once that has ended, nothing runs it. */
  @Override
  public void execute(Runnable command) {
    var unused = tryExecute(command);
  }

  /** Like {@link #execute}, and returns whether the command will run. */
  public boolean tryExecute(Runnable command) {
    if (Thread.currentThread() == workerThread) {
      return commands.add(command);
    }
    synchronized (signalLock) {
      if (acceptsSignals) {
        commands.add(command);
        worker.signal();
      }
      return acceptsSignals;
    }
  }

  public void stop() {
    execute(() -> stopping = true);
  }

  /**
   * Serves until {@link #stop}. Then close the endpoints, and call {@link #drainAndFree}.
   *
   * @param receiver gets each message from any peer
   */
  public void run(Consumer<byte[]> receiver) {
    worker.setAmRecvHandler(
        MESSAGE_ID,
        (header, headerBytes, data, replyEndpoint) -> receive(data, receiver),
        UcpConstants.UCP_AM_FLAG_WHOLE_MSG);
    while (!stopping) {
      if (runCommands() + progress() == 0 && commands.isEmpty()) {
        worker.waitForEvents();
      }
    }
  }

  private int receive(UcpAmData data, Consumer<byte[]> receiver) {
    if (data.isDataValid() && data.getLength() <= MAX_MESSAGE_BYTES) {
      byte[] message = new byte[(int) data.getLength()];
      RawMemory.copy(data.getDataAddress(), message, 0, message.length);
      commands.add(() -> receiver.accept(message));
    }
    return 0;
  }

  private int runCommands() {
    int count = 0;
    for (Runnable command; (command = commands.poll()) != null; count++) {
      try {
        command.run();
      } catch (RuntimeException | OutOfMemoryError e) {
        // An uncaught error would end the executor. The affected request times out instead.
        LOG.log(Level.ERROR, "Faro's UCX thread dropped a request", e);
      }
    }
    return count;
  }

  private int progress() {
    try {
      return worker.progress();
    } catch (Exception e) {
      LOG.log(Level.ERROR, "Faro's UCX thread could not make progress", e);
      return 0;
    }
  }

  /**
   * Frees the worker. Returns false if requests remain, so UCX may still touch registered memory.
   */
  public boolean drainAndFree() {
    stopping = true;
    long deadline = System.nanoTime() + DRAIN_NANOS;
    while (runCommands() + progress() > 0 || liveEndpoints > 0) {
      if (System.nanoTime() - deadline > 0) {
        break;
      }
    }
    synchronized (signalLock) {
      acceptsSignals = false;
    }
    runCommands();
    if (liveEndpoints > 0) {
      LOG.log(
          Level.WARNING,
          "Faro leaves its UCX worker allocated: requests were still in flight when it stopped");
      return false;
    }
    worker.close();
    synchronized (this) {
      registrations.forEach(this::unmap);
      registrations.clear();
      List.copyOf(allocations).forEach(this::free);
      context.close();
    }
    return true;
  }

  private void unmap(Slab slab, Registration registration) {
    try {
      slab.backend().inContext(() -> ucp.unmap(context.getNativeId(), registration));
    } catch (MemoryException e) {
      LOG.log(Level.DEBUG, "The GPU's context was gone before its memory was unmapped", e);
    }
  }
}
