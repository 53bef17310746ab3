package dev.faro.shuffle.rapids;

import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;

/** On the driver, counts and logs which way each of RAPIDS' exchanges goes. */
public final class ExchangeRoutes {
  private static volatile LogOnce log = new LogOnce();

  private ExchangeRoutes() {}

  /** Uses the running manager's log, so that each reason is logged once. */
  public static void logTo(LogOnce managerLog) {
    log = managerLog;
  }

  public static void staysOnGpu() {
    Counter.RAPIDS_EXCHANGES.add(1);
  }

  public static void goesThroughHost(String reason) {
    Counter.FALLBACK_RAPIDS.add(1);
    log.inform(
        ExchangeRoutes.class + reason,
        "sends a RAPIDS exchange through host memory, because " + reason);
  }

  public static void runsOnCpu() {
    log.inform(
        ExchangeRoutes.class,
        "shuffles an exchange as rows, because RAPIDS left it on the CPU;"
            + " spark.rapids.sql.explain=NOT_ON_GPU says why");
  }
}
