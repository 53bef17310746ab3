package dev.faro.rapids;

import java.lang.reflect.Field;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.rapids.execution.ExchangeMappingCache$;
import org.apache.spark.sql.rapids.execution.GpuBroadcastExchangeExec;
import scala.Option;
import scala.collection.mutable.Map;

/**
 * RAPIDS' record of the broadcasts that later stages may reuse. It enters a broadcast before Faro's
 * rule has run, and that version would read Faro's exchange as if it gave host batches.
 */
final class BroadcastCache {
  private static final Map<Exchange, ?> ENTRIES = entries();

  private BroadcastCache() {}

  /** RAPIDS has no method that replaces or removes an entry. */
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

  /** Both are of the class {@link GpuBroadcastExchangeExec}. */
  static void replace(Object original, Object copy) {
    Exchange key = ((GpuBroadcastExchangeExec) original).cpuCanonical();
    Option<Exchange> entry = ExchangeMappingCache$.MODULE$.findGpuExchangeReplacement(key);
    if (entry.isDefined() && entry.get() == original) {
      ENTRIES.remove(key);
    }
    ((GpuBroadcastExchangeExec) copy).markGpuPlanningComplete();
  }
}
