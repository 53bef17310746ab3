package dev.faro.shuffle.config;

import dev.faro.transport.library.LibraryChoice;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/** The settings' lines in {@code public-surface.txt}, found by trying values. */
public final class SettingSurface {
  private static final long GIB = 1L << 30;
  private static final List<String> SAMPLES =
      Stream.concat(
              Stream.of("0", "4k", "4g", "true", "false", "40000-40100"),
              Stream.of(LibraryChoice.values()).map(it -> it.name().toLowerCase(Locale.ROOT)))
          .toList();

  private SettingSurface() {}

  public static List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (Setting<?> setting : Setting.ALL) {
      String key = setting.key();
      List<String> accepted =
          samples(setting).stream().filter(value -> accepts(key, value)).toList();
      lines.add("setting " + key + " takes " + String.join(" ", accepted));
      if (setting.equals(Setting.HOST_SIZE)) {
        lines.add(hostSize("local", 16, 256));
        lines.add(hostSize("local", 16, 32));
        lines.add(hostSize("yarn", 16, 256));
        lines.add(hostSize("k8s://cluster", 16, 256));
      } else if (setting.equals(Setting.RDMA_CARDS)) {
        lines.add(
            "default "
                + key
                + " "
                + FaroConf.of(base()).rdmaCards().map(List::toString).orElse("any card"));
      } else {
        lines.add("default " + key + " " + valueThatChangesNothing(key, accepted));
      }
    }
    return lines;
  }

  private static List<String> samples(Setting<?> setting) {
    if (setting.equals(Setting.RDMA_CARDS)) {
      return List.of("none", "mlx5_0,mlx5_1");
    }
    return setting.equals(Setting.BLOCK_ID_READERS)
        ? List.of("Reader", "com.example.Reader,Other")
        : SAMPLES;
  }

  private static boolean accepts(String key, String value) {
    try {
      FaroConf.of(base().set(key, value));
      return true;
    } catch (IllegalArgumentException refused) {
      return false;
    }
  }

  private static String valueThatChangesNothing(String key, List<String> values) {
    FaroConf unset = FaroConf.of(base());
    return values.stream()
        .filter(value -> FaroConf.of(base().set(key, value)).equals(unset))
        .findFirst()
        .orElse("none");
  }

  /** Only under authentication does {@code trustedNetwork} make a difference. */
  private static SparkConf base() {
    return new SparkConf(false).set("spark.authenticate", "true");
  }

  private static String hostSize(String master, int heapGib, int machineGib) {
    SparkConf conf = base().set("spark.master", master).set("spark.executor.memoryOverhead", "6g");
    var machine = new MemoryLimits.Machine(heapGib * GIB, machineGib * GIB, 4);
    return "default %s %dm on %s with heap %dg, overhead 6g, machine %dg"
        .formatted(
            Setting.HOST_SIZE.key(),
            MemoryLimits.of(conf, machine).hostBytes() >> 20,
            master,
            heapGib,
            machineGib);
  }
}
