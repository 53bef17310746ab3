package dev.faro.memory;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Accesses host memory by address. Array bounds are checked, but addresses are not.
 *
 * <p>{@code sun.misc.Unsafe} is called through constant method handles, which the JIT compiler
 * inlines. Naming the class would cause a javac warning that cannot be suppressed.
 */
public final class RawMemory {
  private static final MethodHandle ALLOCATE;
  private static final MethodHandle FREE;
  private static final MethodHandle COPY;
  private static final MethodHandle PUT_INT;
  private static final MethodHandle PUT_LONG;
  private static final long BUFFER_ADDRESS;
  private static final long BUFFER_CAPACITY;
  private static final long ARRAY_BASE;
  private static final ByteBuffer EMPTY = ByteBuffer.allocateDirect(0);

  static {
    try {
      Class<?> type = Class.forName("sun.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      Object unsafe = instance.get(null);
      ALLOCATE = bind(unsafe, "allocateMemory", long.class);
      FREE = bind(unsafe, "freeMemory", long.class);
      COPY =
          bind(
              unsafe, "copyMemory", Object.class, long.class, Object.class, long.class, long.class);
      PUT_INT = bind(unsafe, "putInt", Object.class, long.class, int.class);
      PUT_LONG = bind(unsafe, "putLong", Object.class, long.class, long.class);
      var offsetOf = type.getMethod("objectFieldOffset", Field.class);
      BUFFER_ADDRESS = (Long) offsetOf.invoke(unsafe, Buffer.class.getDeclaredField("address"));
      BUFFER_CAPACITY = (Long) offsetOf.invoke(unsafe, Buffer.class.getDeclaredField("capacity"));
      ARRAY_BASE = type.getField("ARRAY_BYTE_BASE_OFFSET").getLong(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JVM does not let Faro address native memory", e);
    }
  }

  private RawMemory() {}

  private static MethodHandle bind(Object unsafe, String name, Class<?>... parameters)
      throws ReflectiveOperationException {
    return MethodHandles.lookup()
        .unreflect(unsafe.getClass().getMethod(name, parameters))
        .bindTo(unsafe);
  }

  /** Returns uninitialised memory that the caller must {@link #free}. */
  public static long allocate(long bytes) throws MemoryException {
    try {
      return (long) ALLOCATE.invokeExact(bytes);
    } catch (OutOfMemoryError e) {
      throw new MemoryException("the system refused " + bytes + " bytes of host memory", e);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  public static void free(long address) {
    try {
      FREE.invokeExact(address);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  public static void copy(long from, long to, long bytes) {
    move(null, from, null, to, bytes);
  }

  public static void copy(byte[] from, int offset, long to, int bytes) {
    Objects.checkFromIndexSize(offset, bytes, from.length);
    move(from, ARRAY_BASE + offset, null, to, bytes);
  }

  public static void copy(long from, byte[] to, int offset, int bytes) {
    Objects.checkFromIndexSize(offset, bytes, to.length);
    move(null, from, to, ARRAY_BASE + offset, bytes);
  }

  private static void move(
      @Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
    try {
      COPY.invokeExact(fromBase, from, toBase, to, bytes);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Returns a little-endian buffer over memory that it does not own. */
  public static ByteBuffer view(long address, int bytes) {
    ByteBuffer view = EMPTY.duplicate();
    try {
      PUT_LONG.invokeExact((Object) view, BUFFER_ADDRESS, address);
      PUT_INT.invokeExact((Object) view, BUFFER_CAPACITY, bytes);
    } catch (Throwable e) {
      throw unchecked(e);
    }
    return view.limit(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Unsafe throws no checked exception. */
  private static RuntimeException unchecked(Throwable e) {
    if (e instanceof Error error) {
      throw error;
    }
    return (RuntimeException) e;
  }
}
