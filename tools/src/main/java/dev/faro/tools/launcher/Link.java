package dev.faro.tools.launcher;

import java.math.BigDecimal;
import java.util.Map;

/**
 * The network link of each of the {@link TestHosts}. Its interface reports 10 Gbit/s at any rate,
 * as a pod's does.
 *
 * @param bitsPerSecond the rate each way, or zero for no limit
 * @param delayMicros the delay each way between any two hosts, the driver's included
 */
public record Link(long bitsPerSecond, long delayMicros) {
  public static final Link UNSHAPED = new Link(0, 0);

  /** Describes the link in a few words. */
  public String describe() {
    String rate = bitsPerSecond == 0 ? "no rate limit" : shifted(bitsPerSecond, 6) + " Mbit/s";
    return delayMicros == 0 ? rate : rate + ", " + shifted(delayMicros, 3) + " ms each way";
  }

  /** Sets the variables that {@code link.sh} reads. */
  void addTo(Map<String, String> environment) {
    environment.put("FARO_TEST_BITS_PER_SECOND", emptyIfZero(bitsPerSecond));
    environment.put("FARO_TEST_DELAY_MICROS", emptyIfZero(delayMicros));
  }

  private static String emptyIfZero(long value) {
    return value == 0 ? "" : Long.toString(value);
  }

  private static String shifted(long value, int decimals) {
    return BigDecimal.valueOf(value, decimals).stripTrailingZeros().toPlainString();
  }
}
