package org.apache.spark.sql.rapids.execution;

import org.apache.spark.sql.execution.exchange.Exchange;
import scala.Option;

public abstract class ExchangeMappingCache$ {
  public static ExchangeMappingCache$ MODULE$;

  public native Option<Exchange> findGpuExchangeReplacement(Exchange cpuCanonical);
}
