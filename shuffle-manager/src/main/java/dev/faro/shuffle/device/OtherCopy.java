package dev.faro.shuffle.device;

import static java.util.Objects.requireNonNull;

import dev.faro.shuffle.compat.RunningManager;
import dev.faro.shuffle.compat.SparkShims;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Another copy of this package, in another class loader. Under {@code userClassPathFirst}, a task
 * loads its own copy of Faro's jar, while the pools belong to the copy that holds the shuffle
 * manager. A block is converted by wrapping its memory in the other copy's class.
 */
final class OtherCopy {
  private static final String MANAGER = "dev.faro.shuffle.FaroShuffleManager";

  private static final ClassValue<OtherCopy> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected OtherCopy computeValue(Class<?> type) {
          try {
            return new OtherCopy(type.getClassLoader());
          } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                "Faro cannot use the device blocks of another release of Faro, which the job has"
                    + " loaded ("
                    + e
                    + "); give the job the same jar as the executors",
                e);
          }
        }
      };

  private final Class<?> blockClass;
  private final Method allocate;
  private final Method wrap;
  private final Method address;
  private final Method length;
  private final Method metadata;
  private final Method withMetadata;
  private final Method memoryOwner;
  private final Method pendingStream;
  private final Method allocatorAllocate;
  private final Field serializersAllocator;

  private OtherCopy(ClassLoader loader) throws ReflectiveOperationException {
    blockClass = loader.loadClass(DeviceBlock.class.getName());
    allocate = method("allocate", long.class);
    wrap = method("wrap", long.class, long.class, AutoCloseable.class);
    address = method("address");
    length = method("length");
    metadata = method("metadata");
    withMetadata = method("withMetadata", byte[].class);
    memoryOwner = method("memoryOwner");
    pendingStream = method("pendingStream");
    allocatorAllocate =
        loader.loadClass(DeviceAllocator.class.getName()).getMethod("allocate", long.class);
    serializersAllocator =
        loader.loadClass(DeviceBlockSerializer.class.getName()).getDeclaredField("allocator");
    serializersAllocator.setAccessible(true);
  }

  private Method method(String name, Class<?>... parameters) throws NoSuchMethodException {
    Method method = blockClass.getDeclaredMethod(name, parameters);
    method.setAccessible(true);
    return method;
  }

  /** Returns the copy that one of Faro's classes belongs to. */
  static OtherCopy of(Class<?> type) {
    return BY_CLASS.get(type);
  }

  /** Returns the copy that holds the running shuffle manager, unless it is this one or none. */
  static @Nullable OtherCopy ofManager() {
    // A copy that was relocated to another package shares no class with this one.
    return RunningManager.find()
        .<Class<?>>map(Object::getClass)
        .filter(type -> type.getName().equals(MANAGER))
        .filter(type -> type.getClassLoader() != OtherCopy.class.getClassLoader())
        .map(OtherCopy::of)
        .orElse(null);
  }

  /** Whether this is a device block of another copy. */
  static boolean isBlock(@Nullable Object object) {
    return object != null
        && !(object instanceof DeviceBlock)
        && object.getClass().getName().equals(DeviceBlock.class.getName());
  }

  /** Allocates from the other copy's pools. */
  DeviceBlock allocate(long bytes) {
    Object theirs = call(allocate, null, bytes);
    return DeviceBlock.wrap(addressOf(theirs), bytes, (AutoCloseable) theirs);
  }

  /** Throws if the block is closed. */
  long addressOf(Object theirs) {
    return (Long) call(address, theirs);
  }

  /** Takes over a block of the other copy. Memory of this copy's pools stays zero-copy. */
  DeviceBlock toOurs(Object theirs) {
    byte[] bytes = (byte[]) call(metadata, theirs);
    Long stream = (Long) callNullable(pendingStream, theirs);
    DeviceBlock ours;
    if (callNullable(memoryOwner, theirs) instanceof DeviceBlock pooled) {
      ours = pooled.slice(addressOf(theirs) - pooled.address(), (Long) call(length, theirs));
      close(theirs);
    } else {
      ours = around(theirs);
    }
    return (stream == null ? ours : ours.writtenOn(stream)).withMetadata(bytes);
  }

  /** Takes over a block of this copy, and converts it. A wrapped foreign block is unwrapped. */
  Object toTheirs(DeviceBlock ours) {
    Object theirs = ours.memoryOwner();
    if (!blockClass.isInstance(theirs)) {
      theirs = call(wrap, null, ours.address(), ours.length(), ours);
    }
    return call(withMetadata, theirs, (Object) ours.metadata());
  }

  /** Returns the allocator of a serializer of the other copy, if it has one. */
  @Nullable DeviceAllocator allocatorOf(Serializer serializer) {
    try {
      Object theirs = serializersAllocator.get(serializer);
      return theirs == null ? null : bytes -> around(call(allocatorAllocate, theirs, bytes));
    } catch (IllegalAccessException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  private DeviceBlock around(Object theirs) {
    return DeviceBlock.wrap(addressOf(theirs), (Long) call(length, theirs), (AutoCloseable) theirs);
  }

  private static void close(Object theirs) {
    try {
      ((AutoCloseable) theirs).close();
    } catch (Exception e) {
      throw SparkShims.rethrow(e);
    }
  }

  private static Object call(Method method, @Nullable Object target, Object... arguments) {
    return requireNonNull(callNullable(method, target, arguments), () -> method + " returned null");
  }

  private static @Nullable Object callNullable(
      Method method, @Nullable Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw SparkShims.rethrow(e.getTargetException());
    } catch (IllegalAccessException e) {
      throw new LinkageError(e.toString(), e);
    }
  }
}
