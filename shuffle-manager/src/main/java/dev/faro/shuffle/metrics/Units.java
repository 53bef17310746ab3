package dev.faro.shuffle.metrics;

import java.util.Locale;
import org.apache.spark.util.Utils;

/** Writes sizes and times for people, and sizes for settings. */
public final class Units {
  private static final long MIB = 1 << 20;
  private static final long GIB = 1 << 30;

  private Units() {}

  public static String size(long bytes) {
    return bytes < 2048 ? bytes + " B" : Utils.bytesToString(bytes);
  }

  public static String duration(long millis) {
    if (millis < 60_000) {
      return millis < 1000 ? millis + " ms" : String.format(Locale.ROOT, "%.1f s", millis / 1e3);
    }
    return millis < 3_600_000
        ? String.format(Locale.ROOT, "%.1f min", millis / 6e4)
        : String.format(Locale.ROOT, "%.1f h", millis / 36e5);
  }

  /** Returns a round pool size for that much output, with a quarter more for uneven placement. */
  public static long poolFor(long outputBytes) {
    long bytes = Math.max(1, outputBytes + outputBytes / 4);
    return roundUp(bytes, bytes > 4 * GIB ? GIB : 16 * MIB);
  }

  /** Returns the size as a setting takes it, rounded up to MiB. */
  public static String asSetting(long bytes) {
    long mebibytes = roundUp(bytes, MIB) / MIB;
    return mebibytes % 1024 == 0 ? mebibytes / 1024 + "g" : mebibytes + "m";
  }

  private static long roundUp(long bytes, long unit) {
    return (bytes + unit - 1) / unit * unit;
  }
}
