package dev.faro.shuffle.compat;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Optional;
import org.apache.spark.SparkEnv;

/**
 * Reaches the Faro manager that Spark runs in this JVM. The caller may belong to another copy of
 * the jar, in another class loader, so only the JDK's types can be passed back.
 */
public final class RunningManager {
  private static final String SIMPLE_NAME = "FaroShuffleManager";

  private RunningManager() {}

  /** Returns empty if Spark is not running, or runs another shuffle manager. */
  public static Optional<Object> find() {
    return Optional.ofNullable(SparkEnv.get())
        .<Object>map(SparkEnv::shuffleManager)
        .filter(manager -> manager.getClass().getSimpleName().equals(SIMPLE_NAME));
  }

  /** Calls a method of the manager that takes no arguments, whatever its visibility. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <T> T call(Object manager, String name) {
    try {
      Method method = manager.getClass().getDeclaredMethod(name);
      method.setAccessible(true);
      return (T) method.invoke(manager);
    } catch (InvocationTargetException e) {
      throw SparkShims.rethrow(e.getTargetException());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(
          "Faro is on the class path in two versions; give the application only one", e);
    }
  }
}
