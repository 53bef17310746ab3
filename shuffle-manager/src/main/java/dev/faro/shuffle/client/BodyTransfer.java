package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.shuffle.client.Attempt.Route;
import dev.faro.shuffle.client.Bodies.Want;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.BodyRequest;
import dev.faro.shuffle.protocol.BodyRequest.Outcome;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.storage.BodyLease;
import dev.faro.shuffle.storage.StoredShuffle;
import dev.faro.transport.TransferResult;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Brings bytes of device blocks from one owner into device memory: by gets straight into it where
 * the route allows, and else through a few host windows that travel while one is copied up. Bytes
 * from a get count only if the owner confirms its lease afterwards. Only the consuming thread may
 * call it.
 */
public final class BodyTransfer {
  private final ReadTask task;
  private final ClientContext routes;
  private final LongFunction<Bodies.Origin> origins;
  private final Attempt first;
  private final BodyRequest request;
  private final List<Want> wants;
  private final CudaDriver gpu;
  private final @Nullable CompletableFuture<TransferResult> direct;

  BodyTransfer(
      ReadTask task, LongFunction<Bodies.Origin> origins, List<Want> wants, CudaDriver gpu) {
    this.task = task;
    this.routes = task.routes;
    this.origins = origins;
    this.first = nextAttempt(wants);
    this.request = request(task, wants, false);
    this.wants = wants;
    this.gpu = gpu;
    direct =
        first.route() == Route.UCX && requireNonNull(routes.ucx()).supportsGpu()
            ? routes.pull(
                first.owner(),
                request.encode(),
                List.of(),
                wants.stream().map(Want::target).toList(),
                true)
            : null;
  }

  private Attempt nextAttempt(List<Want> some) {
    Bodies.Origin origin = originOf(some);
    return task.failover.next(origin.owner(), origin.map());
  }

  private Bodies.Origin originOf(List<Want> some) {
    return origins.apply(some.get(0).range().mapId());
  }

  static BodyRequest request(ReadTask task, List<Want> wants, boolean mayStage) {
    return new BodyRequest(task.shuffleId, mayStage, wants.stream().map(Want::range).toList());
  }

  /** Returns whether a finished pull brought all that it asked for. */
  static boolean brought(
      TransferResult pulled, BodyRequest request, ReadTask task, RemoteExecutor owner)
      throws IOException {
    if (Outcome.decode(pulled.reply()) != Outcome.SENT) {
      return false;
    }
    if (pulled.gets().stream().mapToLong(TransferResult.Get::length).sum() != request.bytes()) {
      throw new ProtocolException("it sent another length than was asked for");
    }
    pulled.gets().forEach(get -> task.routes.peers().countGet(get, owner));
    return true;
  }

  /** Returns when the bytes are in their targets. Else the fetch has failed, or the GPU has. */
  public void await() throws MemoryException {
    if (!(first.route() == Route.LOCAL ? copiedOwn() : cameDirectly())) {
      fetchThroughHost();
    }
  }

  /** Runs the action once no get writes to the targets, since a get cannot be cancelled. */
  public void whenQuiet(Runnable action) {
    if (direct == null || direct.isDone()) {
      action.run();
    } else {
      var unused = direct.whenCompleteAsync((pulled, error) -> action.run());
    }
  }

  /** The gets write to the targets themselves, so they are waited out even for a lost host. */
  private boolean cameDirectly() {
    if (direct == null) {
      return false;
    }
    try {
      task.awaitEnd(direct, () -> {});
      return brought(Fetch.resultOf(direct), request, task, first.owner());
    } catch (IOException e) {
      task.recover(first, e);
      return false;
    }
  }

  private void fetchThroughHost() throws MemoryException {
    Deque<List<Want>> unasked = windows();
    Deque<BodyWindow> travelling = new ArrayDeque<>();
    try {
      while (!unasked.isEmpty() || !travelling.isEmpty()) {
        if (!unasked.isEmpty() && startNext(unasked, travelling)) {
          continue;
        }
        BodyWindow window = travelling.remove();
        try (window) {
          window.copyUp(gpu);
        } catch (MemoryException localTrouble) {
          throw localTrouble;
        } catch (IOException e) {
          task.recover(window.attempt, e);
          unasked.addFirst(window.wants);
        }
      }
    } finally {
      travelling.forEach(BodyWindow::close);
    }
  }

  /** Returns false if a window that is travelling has to end first. */
  private boolean startNext(Deque<List<Want>> unasked, Deque<BodyWindow> travelling)
      throws MemoryException {
    List<Want> next = unasked.element();
    Attempt attempt = nextAttempt(next);
    if (attempt.route() == Route.FILES) {
      // Maps may have gone separate ways, so each is looked up by itself.
      new FiledBodies(task, originOf(next), next.get(0), gpu).fetch();
      unasked.remove();
      if (next.size() > 1) {
        unasked.addFirst(next.subList(1, next.size()));
      }
      return true;
    }
    Pool pool = routes.receivePool();
    Extent buffer =
        travelling.isEmpty()
            ? pool.allocatePastCap(routes.windowBytes())
            : travelling.size() < ClientContext.WINDOWS_PER_READER
                ? pool.tryAllocate(routes.windowBytes())
                : null;
    if (buffer != null) {
      travelling.add(new BodyWindow(task, attempt, unasked.remove(), buffer));
    }
    return buffer != null;
  }

  private Deque<List<Want>> windows() {
    Deque<List<Want>> windows = new ArrayDeque<>();
    long room = 0;
    for (Want want : wants) {
      for (long done = 0; done < want.range().length(); ) {
        if (room == 0 || windows.getLast().size() == FetchRequest.MAX_SLICES) {
          windows.add(new ArrayList<>());
          room = routes.windowBytes();
        }
        long step = Math.min(room, want.range().length() - done);
        windows.getLast().add(want.part(done, step));
        room -= step;
        done += step;
      }
    }
    return windows;
  }

  private boolean copiedOwn() throws MemoryException {
    try {
      copyOwn();
      return true;
    } catch (MemoryException localTrouble) {
      throw localTrouble;
    } catch (IOException e) {
      task.recover(first, e);
      return false;
    }
  }

  private void copyOwn() throws IOException {
    StoredShuffle shuffle = routes.store().read(task.shuffleId);
    try (BodyLease lease = new BodyLease()) {
      try {
        for (Want want : wants) {
          int before = lease.parts().size();
          if (!shuffle.lease(want.range(), lease)) {
            throw new IOException(BodyWindow.LOST);
          }
          long target = want.target().address();
          for (BodyLease.Part part : lease.parts().subList(before, lease.parts().size())) {
            startCopy(part, target);
            target += part.length();
          }
          Counter.READ_LOCAL.add(want.range().length());
        }
      } finally {
        gpu.awaitCopies();
      }
    }
  }

  private void startCopy(BodyLease.Part part, long target) throws IOException {
    Extent extent = part.extent();
    if (extent != null) {
      part.verifyInPlace();
      gpu.startCopy(extent.address() + part.offset(), target, part.length());
      return;
    }
    int windowBytes = routes.windowBytes();
    try (Extent buffer = routes.receivePool().allocatePastCap(windowBytes)) {
      for (int done = 0; done < part.length(); done += windowBytes) {
        int step = Math.min(windowBytes, part.length() - done);
        part.read(done, step, buffer.address());
        gpu.copy(buffer.address(), target + done, step);
      }
    }
  }
}
