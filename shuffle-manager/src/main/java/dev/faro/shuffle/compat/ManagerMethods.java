package dev.faro.shuffle.compat;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Compares the readers and writers that a build of Spark asks for with those that Faro serves. */
public final class ManagerMethods {
  /** The reader with five parameters is final, and calls the one with seven. */
  private static final Set<String> KNOWN =
      Set.of(
          "getWriter(ShuffleHandle, long, TaskContext, ShuffleWriteMetricsReporter)",
          "getReader(ShuffleHandle, int, int, TaskContext, ShuffleReadMetricsReporter)",
          "getReader(ShuffleHandle, int, int, int, int, TaskContext, ShuffleReadMetricsReporter)");

  private ManagerMethods() {}

  /**
   * Returns the signatures of the manager's methods for readers and writers that Faro does not
   * override. Spark could call those for a shuffle of Faro's, and would get the sort shuffle's.
   */
  public static List<String> unknownIn(Class<?> sortShuffleManager) {
    return Stream.of(sortShuffleManager.getMethods())
        .filter(method -> !Modifier.isStatic(method.getModifiers()))
        // Scala's helper methods, such as those for default arguments, have a $ in their names.
        .filter(method -> method.getName().matches("get(Reader|Writer)\\w*"))
        .map(ManagerMethods::signature)
        .filter(signature -> !KNOWN.contains(signature))
        .distinct()
        .sorted()
        .toList();
  }

  private static String signature(Method method) {
    return Stream.of(method.getParameterTypes())
        .map(Class::getSimpleName)
        .collect(joining(", ", method.getName() + "(", ")"));
  }
}
