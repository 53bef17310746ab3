package dev.faro.shuffle.compat;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.Serializer;

/**
 * Lets the tasks of one shuffle share Spark's Kryo serializer, and so its pool. Each task arrives
 * with a copy whose pool is empty, and building a Kryo takes longer than many whole tasks.
 * Thread-safe.
 */
public final class Serializers {
  /** Only this many recent serializers are cached, because Spark unregisters shuffles late. */
  private static final int KEPT = 8;

  private final Map<Key, Serializer> shared = new LinkedHashMap<>(2 * KEPT, 1, true);

  /** A Kryo keeps the class loader of the thread that built it. */
  private record Key(int shuffleId, ClassLoader loader) {}

  public Serializer of(ShuffleDependency<?, ?, ?> dependency) {
    Serializer own = dependency.serializer();
    return own.getClass() == KryoSerializer.class ? share(dependency.shuffleId(), own) : own;
  }

  public synchronized void forget(int shuffleId) {
    shared.keySet().removeIf(key -> key.shuffleId == shuffleId);
  }

  private synchronized Serializer share(int shuffleId, Serializer own) {
    Key key = new Key(shuffleId, Thread.currentThread().getContextClassLoader());
    Serializer first = shared.computeIfAbsent(key, absent -> own);
    if (shared.size() > KEPT) {
      shared.remove(shared.keySet().iterator().next());
    }
    return first;
  }
}
