package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.faro.shuffle.config.Accelerator;
import dev.faro.shuffle.config.FaroConf;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;

/**
 * The settings and the platform that an application ran with, and what they mean for Faro. What the
 * log does not give is empty.
 */
record Environment(String sparkVersion, String javaVersion, String processor, SparkConf conf) {
  static final String MANAGER = "spark.shuffle.manager";
  static final String FARO = "dev.faro.shuffle.FaroShuffleManager";

  private static final Pattern SUPPORTED_SPARK = Pattern.compile("(3\\.5|4\\.[0-3])\\b.*|");
  private static final Pattern OLD_JAVA = Pattern.compile("([19]|1[0-6])\\b.*");
  private static final Pattern REPLACEABLE_MANAGER =
      Pattern.compile("(?i:(tungsten-)?sort)|.*\\.(Sort|Rapids|Faro)ShuffleManager");

  static Environment of(String sparkVersion, JsonNode update) {
    SparkConf conf = new SparkConf(false);
    update
        .path("Spark Properties")
        .fieldNames()
        .forEachRemaining(
            key -> conf.set(key, update.path("Spark Properties").path(key).asText(), true));
    return new Environment(
        sparkVersion,
        update.path("JVM Information").path("Java Version").asText(),
        update.path("System Properties").path("os.arch").asText(),
        conf);
  }

  boolean isOnFaro() {
    return manager().equals(FARO);
  }

  boolean hasRapids() {
    return conf.get("spark.plugins", "").contains("com.nvidia.spark.SQLPlugin")
        && !isOff("spark.rapids.sql.enabled")
        && !conf.get("spark.rapids.sql.mode", "").equalsIgnoreCase("explainOnly");
  }

  long heapBytes() {
    return conf.getSizeAsMb("spark.executor.memory", "1g") << 20;
  }

  boolean usesKryo() {
    return conf.get("spark.serializer", "").contains("Kryo");
  }

  boolean compressesShuffles() {
    return !isOff("spark.shuffle.compress");
  }

  /** Returns why Faro cannot serve this application as it is set up. */
  List<String> obstacles() {
    List<String> all = new ArrayList<>();
    if (!SUPPORTED_SPARK.matcher(sparkVersion).matches()) {
      all.add("It ran on Spark " + sparkVersion + ". Faro needs a Spark from 3.5 to 4.3.");
    }
    if (OLD_JAVA.matcher(javaVersion).matches()) {
      all.add("It ran on Java " + javaVersion + ". Faro needs Java 17 or newer.");
    }
    if (!REPLACEABLE_MANAGER.matcher(manager()).matches()) {
      all.add("It sets %s=%s, and Spark runs only one manager.".formatted(MANAGER, manager()));
    }
    Accelerator.warnings(conf).forEach(warning -> all.add("Faro " + warning));
    try {
      var unused = heapBytes();
      FaroConf.of(conf)
          .sortFallback()
          .ifPresent(key -> all.add("Under " + key + ", Faro leaves all to the sort shuffle."));
    } catch (IllegalArgumentException e) {
      all.add("Faro would refuse a setting: " + e.getMessage());
    }
    return all;
  }

  /** Returns what makes the gain smaller or less sure. Call it only if there is no obstacle. */
  List<String> cautions() {
    List<String> all = new ArrayList<>();
    FaroConf faro = FaroConf.of(conf);
    if (!processor.matches("amd64|x86_64|")) {
      all.add(
          "Its driver ran on %s, for which the jar has no UCX. Such executors use Spark's transport, and gain less."
              .formatted(processor));
    }
    faro.securedBy()
        .ifPresent(
            key ->
                all.add(
                    "Under %s, blocks between hosts take Spark's transport, and gain less, unless you set spark.shuffle.faro.trustedNetwork."
                        .formatted(key)));
    if (faro.shuffleService()) {
      all.add("With the shuffle service, maps also write files. Expect the low end of the range.");
    }
    if (hasRapids()) {
      all.add(
          "The estimate has not been checked under RAPIDS, whose release must be 26.08.1. Leave it"
              + " a quarter of the GPU; what device.size does not hold goes to host.size.");
    }
    return all;
  }

  private String manager() {
    return conf.get(MANAGER, "sort").trim();
  }

  private boolean isOff(String key) {
    return conf.get(key, "").trim().equalsIgnoreCase("false");
  }
}
