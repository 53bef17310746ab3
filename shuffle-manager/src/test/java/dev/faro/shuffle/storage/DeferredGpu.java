package dev.faro.shuffle.storage;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.RawMemory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;

/** A GPU that can only copy host memory, and does so only once its copies are awaited. */
public final class DeferredGpu {
  private DeferredGpu() {}

  public static CudaDriver create() {
    return create(() -> {});
  }

  /** Also runs the action each time that copies are awaited. */
  public static CudaDriver create(Runnable onAwait) {
    List<Runnable> queued = new ArrayList<>();
    InvocationHandler calls =
        (self, method, arguments) -> {
          if (method.isDefault()) {
            return InvocationHandler.invokeDefault(self, method, arguments);
          }
          switch (method.getName()) {
            case "startCopy" ->
                queued.add(
                    () ->
                        RawMemory.copy(
                            (long) arguments[0], (long) arguments[1], (long) arguments[2]));
            case "awaitCopies" -> {
              queued.forEach(Runnable::run);
              queued.clear();
              onAwait.run();
            }
            default -> throw new UnsupportedOperationException(method.getName());
          }
          return null;
        };
    return (CudaDriver)
        Proxy.newProxyInstance(
            CudaDriver.class.getClassLoader(), new Class<?>[] {CudaDriver.class}, calls);
  }
}
