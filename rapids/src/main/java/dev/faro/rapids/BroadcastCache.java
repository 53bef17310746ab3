package dev.faro.rapids;

import java.lang.reflect.Field;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.rapids.execution.ExchangeMappingCache$;
import org.apache.spark.sql.rapids.execution.GpuBroadcastExchangeExec;
import scala.Option;
import scala.collection.mutable.Map;

/**
 * RAPIDS' cache of broadcasts that later stages may reuse. RAPIDS adds a broadcast before Faro's
 * rule rewrites it, and that stale plan would expect host batches from Faro's exchange.
 */
final class BroadcastCache {
  private static final Map<Exchange, ?> ENTRIES = entries();

  private BroadcastCache() {}

  /** Reads the private map, because RAPIDS has no method to replace or remove an entry. */
  @SuppressWarnings("unchecked")
  private static Map<Exchange, ?> entries() {
    try {
      Field cache = ExchangeMappingCache$.class.getDeclaredField("cache");
      cache.setAccessible(true);
      return (Map<Exchange, ?>) cache.get(ExchangeMappingCache$.MODULE$);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  /** Replaces a cached {@link GpuBroadcastExchangeExec} with its rewritten copy. */
  static void replace(Object original, Object copy) {
    Exchange key = ((GpuBroadcastExchangeExec) original).cpuCanonical();
    Option<Exchange> entry = ExchangeMappingCache$.MODULE$.findGpuExchangeReplacement(key);
    if (entry.isDefined() && entry.get() == original) {
      ENTRIES.remove(key);
    }
    ((GpuBroadcastExchangeExec) copy).markGpuPlanningComplete();
  }
}
