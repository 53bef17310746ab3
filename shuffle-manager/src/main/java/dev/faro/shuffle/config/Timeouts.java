package dev.faro.shuffle.config;

import static java.util.concurrent.TimeUnit.DAYS;

import java.time.Duration;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;

/**
 * How long a reader waits on each route, from Spark's settings. Whatever those say, every time is
 * positive, and the sum of several fits a {@code long} of nanoseconds.
 *
 * @param network how long a peer may stay silent
 * @param retries how long Spark's transport waits in all between its retries; may be zero
 */
public record Timeouts(Duration network, Duration retries) {
  /** The cap on every timeout, which also stands for "no limit". */
  private static final long LONGEST_SECONDS = DAYS.toSeconds(3650);

  /**
   * Users set timeouts of days to mean "never". A firewall that drops only UCX's packets must not
   * hold up their jobs for that long, since Spark's transport would get through.
   */
  private static final Duration LONGEST_FOR_UCX = Duration.ofMinutes(5);

  static Timeouts of(SparkConf conf) {
    long network = new SparkSettings(conf).get("spark.network.timeout", Long.class);
    long connection =
        transportSetting(
            conf, "connectionTimeout", JavaUtils::timeStringAsSec, Math.max(1, network));
    // For Spark's transport, a connection timeout that is not positive means none.
    long silence = connection <= 0 ? LONGEST_SECONDS : Math.max(network, connection);
    long wait = transportSetting(conf, "retryWait", JavaUtils::timeStringAsSec, 5);
    long retries = transportSetting(conf, "maxRetries", Integer::parseInt, 3);
    return new Timeouts(
        Duration.ofSeconds(limited(silence)),
        Duration.ofSeconds(limited(limited(wait) * Math.max(0, retries))));
  }

  /** Reads a transport setting. A bad value gives the default, since Spark reports it later. */
  private static long transportSetting(
      SparkConf conf, String name, ToLongFunction<String> parser, long otherwise) {
    String key = "spark.shuffle.io." + name;
    try {
      return conf.contains(key) ? parser.applyAsLong(conf.get(key)) : otherwise;
    } catch (NumberFormatException sparksToReport) {
      return otherwise;
    }
  }

  private static long limited(long seconds) {
    return Math.max(0, Math.min(LONGEST_SECONDS, seconds));
  }

  public Duration ucx() {
    Duration third = network.dividedBy(3);
    return third.compareTo(LONGEST_FOR_UCX) < 0 ? third : LONGEST_FOR_UCX;
  }

  /** UCX and Spark's transport together give up within the network timeout. */
  public Duration sparkTransport(boolean afterUcx) {
    Duration all = network.multipliedBy(9).dividedBy(10);
    return afterUcx ? all.minus(ucx()) : all;
  }

  /** Includes Spark's retries, which users raise to outlast a shuffle service's restart. */
  public Duration files() {
    return sparkTransport(false).plus(retries);
  }
}
