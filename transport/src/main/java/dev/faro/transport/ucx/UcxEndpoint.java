package dev.faro.transport.ucx;

import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Slab;
import dev.faro.memory.Target;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxCallback;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpRemoteKey;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpRequestParams;

/**
 * A connection to one peer. Only the worker's thread may call it.
 *
 * <ul>
 *   <li>Each get completes exactly once, from the command queue. UCX cannot cancel a get, so its
 *       target stays in use until then, even after {@link #close}.
 *   <li>Remote keys are unpacked once, and closed only when no request is in flight.
 * </ul>
 */
public final class UcxEndpoint {
  /** jucx takes a memory handle only from its own mapping call, which {@link Ucp} replaces. */
  private static final Field MEMORY_HANDLE = memoryHandleField();

  private final UcxWorker worker;
  private final UcpEndpoint endpoint;
  private final Consumer<String> onError;
  private final Map<Integer, UcpRemoteKey> keys = new HashMap<>();
  private int pendingRequests;
  private boolean closed;
  private boolean released;

  /** Called when a request ends, with the error or with null on success. */
  public interface Completion {
    void accept(@Nullable String error);
  }

  /** {@code onError} is called, perhaps more than once, when the connection breaks. */
  public UcxEndpoint(UcxWorker worker, byte[] address, Consumer<String> onError)
      throws IOException {
    this.worker = worker;
    this.onError = onError;
    UcpEndpointParams parameters =
        new UcpEndpointParams()
            .setUcpAddress(direct(address))
            .setPeerErrorHandlingMode()
            .setErrorHandler(
                (broken, status, error) -> worker.execute(() -> onError.accept(error)));
    try {
      endpoint = worker.worker.newEndpoint(parameters);
    } catch (UcxException e) {
      throw new IOException(e.getMessage(), e);
    }
    worker.liveEndpoints++;
  }

  public void send(byte[] message) {
    long address;
    try {
      address = RawMemory.allocate(message.length);
    } catch (MemoryException e) {
      onError.accept(e.toString());
      return;
    }
    RawMemory.copy(message, 0, address, message.length);
    UcpRequestParams parameters =
        new UcpRequestParams().setMemoryType(Ucp.memoryType(MemoryKind.HOST));
    long flags = UcpConstants.UCP_AM_SEND_FLAG_EAGER;
    submit(
        callback ->
            endpoint.sendAmNonBlocking(
                UcxWorker.MESSAGE_ID, 0, 0, address, message.length, flags, callback, parameters),
        error -> {
          RawMemory.free(address);
          if (error != null) {
            onError.accept(error);
          }
        });
  }

  /** Makes one of the peer's slabs available to {@link #get}. */
  public void unpackKey(int slabId, byte[] remoteKey) throws IOException {
    if (!keys.containsKey(slabId)) {
      ByteBuffer packed = direct(remoteKey);
      try {
        keys.put(slabId, endpoint.unpackRemoteKey(packed));
      } catch (UcxException e) {
        throw new IOException("the peer's remote key does not unpack: " + e.getMessage(), e);
      } finally {
        Reference.reachabilityFence(packed);
      }
    }
  }

  /**
   * Starts a get.
   *
   * @param observer if not null, is called at once with the transport that the get uses
   */
  public void get(
      int slabId,
      long remoteAddress,
      Target target,
      @Nullable Consumer<ProbeResult> observer,
      Completion completion) {
    UcpRemoteKey key = Objects.requireNonNull(keys.get(slabId), "unknown slab");
    UcpRequestParams parameters = parameters(target);
    UcpRequest request =
        submit(
            callback ->
                endpoint.getNonBlocking(
                    remoteAddress, key, target.address(), target.length(), callback, parameters),
            completion);
    if (observer != null && request != null) {
      Long inFlight = request.getNativeId();
      ProbeResult seen = inFlight == null ? ProbeResult.NOTHING : worker.ucp.describe(inFlight);
      // A UCX that cannot describe a request emulates every get that has error handling.
      observer.accept(
          seen.link() == Link.OTHER
              ? new ProbeResult(worker.ucp.linkOfMessages(endpoint.getNativeId()), true)
              : seen);
    }
  }

  /** Completes when the bytes are in the peer's slab. */
  public void putAndFlush(Target source, int slabId, long remoteAddress, Completion completion) {
    UcpRemoteKey key = Objects.requireNonNull(keys.get(slabId), "unknown slab");
    submit(
        callback ->
            endpoint.putNonBlocking(
                source.address(),
                source.length(),
                remoteAddress,
                key,
                callback,
                parameters(source)),
        error -> {
          if (error == null) {
            submit(endpoint::flushNonBlocking, completion);
          } else {
            completion.accept(error);
          }
        });
  }

  private UcpRequestParams parameters(Target local) {
    UcpRequestParams parameters =
        new UcpRequestParams().setMemoryType(worker.memoryType(local.kind()));
    Slab slab = local.slab();
    Registration registration = slab == null ? null : worker.registration(slab);
    if (registration != null) {
      try {
        MEMORY_HANDLE.setLong(parameters, registration.handle());
      } catch (IllegalAccessException e) {
        throw new LinkageError("jucx's request parameters have changed", e);
      }
    }
    return parameters;
  }

  private @Nullable UcpRequest submit(Function<UcxCallback, UcpRequest> call, Completion done) {
    Callback callback = new Callback(done);
    pendingRequests++;
    try {
      if (!closed) {
        return call.apply(callback);
      }
      callback.finish("the connection is closed");
    } catch (UcxException e) {
      callback.finish(e.toString());
    }
    return null;
  }

  /** Closes the connection, which makes UCX fail the requests in flight. */
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    releaseIfDrained();
    try {
      endpoint.closeNonBlockingForce();
    } catch (UcxException alreadyBroken) {
      // UCX releases the endpoint whatever status it returns.
    }
  }

  /** Returns whether it is closed but still has requests in flight. */
  public boolean isDraining() {
    return closed && !released;
  }

  private void releaseIfDrained() {
    if (closed && pendingRequests == 0 && !released) {
      released = true;
      keys.values().forEach(UcpRemoteKey::close);
      worker.liveEndpoints--;
    }
  }

  private static ByteBuffer direct(byte[] bytes) {
    return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
  }

  private static Field memoryHandleField() {
    try {
      Field field = UcpRequestParams.class.getDeclaredField("memHandle");
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new LinkageError("jucx's request parameters have changed", e);
    }
  }

  /** jucx reports an immediate failure twice: by an exception and by the callback. */
  private final class Callback extends UcxCallback {
    private final Completion completion;
    private boolean finished;

    Callback(Completion completion) {
      this.completion = completion;
    }

    @Override
    public void onSuccess(UcpRequest request) {
      finish(null);
    }

    @Override
    public void onError(int status, String error) {
      finish(error);
    }

    void finish(@Nullable String error) {
      if (!finished) {
        finished = true;
        worker.execute(
            () -> {
              pendingRequests--;
              releaseIfDrained();
              completion.accept(error);
            });
      }
    }
  }
}
