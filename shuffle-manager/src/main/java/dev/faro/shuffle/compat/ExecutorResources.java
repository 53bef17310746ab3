package dev.faro.shuffle.compat;

import java.lang.reflect.Method;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.resource.ResourceInformation;

/** The resources that the cluster manager gave this executor. */
public final class ExecutorResources {
  private ExecutorResources() {}

  /** Returns a resource's addresses, or none outside an executor or if Spark does not show them. */
  public static List<String> addresses(String resource) {
    SparkEnv env = SparkEnv.get();
    if (env == null || env.executorBackend().isEmpty()) {
      return List.of();
    }
    Object backend = env.executorBackend().get();
    try {
      for (Method getter : backend.getClass().getMethods()) {
        // Spark shows them only to plugins. Scala gives this private getter a long public name.
        if (getter.getName().endsWith("$$_resources")
            && getter.invoke(backend) instanceof scala.collection.Map<?, ?> resources) {
          for (var entries = resources.valuesIterator(); entries.hasNext(); ) {
            if (entries.next() instanceof ResourceInformation each
                && each.name().equals(resource)) {
              return List.of(each.addresses());
            }
          }
        }
      }
      return List.of();
    } catch (ReflectiveOperationException otherSpark) {
      return List.of();
    }
  }
}
