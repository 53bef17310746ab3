package dev.faro.shuffle.config;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/**
 * A native SQL engine that needs its own shuffle manager. Spark runs only one.
 *
 * @param name how the simple names of its plugin and its SQL extension begin
 * @param effect what it does under another manager
 * @param shuffleSwitch its setting that, if false, makes it use any manager; empty if it has none
 */
public record Accelerator(String name, String effect, String shuffleSwitch) {
  private static final List<Accelerator> ALL =
      List.of(
          new Accelerator("Comet", "turns itself off", "spark.comet.shuffle.enabled"),
          new Accelerator("Gluten", "converts its exchanges to rows", ""),
          new Accelerator("Auron", "fails", "spark.auron.enable.shuffleExchange"));

  private static final List<String> CLASS_LISTS =
      List.of("spark.plugins", "spark.plugins.defaultList", "spark.sql.extensions");

  /** Returns a warning for each configured accelerator, without the "Faro" prefix. */
  public static List<String> warnings(SparkConf conf) {
    return ALL.stream().flatMap(accelerator -> accelerator.warning(conf)).toList();
  }

  private Stream<String> warning(SparkConf conf) {
    if (conf.get(shuffleSwitch, "").trim().equalsIgnoreCase("false")) {
      return Stream.empty();
    }
    Pattern itsClass = Pattern.compile("\\." + name + "(Plugin|\\w*SessionExtensions?)\\b");
    String otherCure = shuffleSwitch.isEmpty() ? "" : ", or set " + shuffleSwitch + "=false";
    return CLASS_LISTS.stream()
        .filter(key -> itsClass.matcher(conf.get(key, "")).find())
        .limit(1)
        .map(
            key ->
                "finds %s in %s. It needs its own shuffle manager, and under any other it %s. Set spark.shuffle.manager to %s's%s."
                    .formatted(name, key, effect, name, otherCure));
  }
}
