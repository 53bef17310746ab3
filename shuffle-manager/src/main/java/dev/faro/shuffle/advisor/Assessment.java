package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.faro.shuffle.cli.SubmitOptions;
import dev.faro.shuffle.config.MemoryLimits;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.Units;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The advice for one application. The components' names are those of the command's JSON.
 *
 * @param jobMillis the time in which any job was running
 * @param shuffleShare of task time, from 0 to 1
 * @param gain how many times faster its jobs would be; null unless Faro could serve it
 * @param savedTaskMillis the task time that Faro would save, by which applications are ranked
 * @param settings the sizes to set
 * @param submitArguments for {@code spark-submit}, unquoted
 * @param notes the reasons for the verdict, cautions, and what the log lacks
 */
record Assessment(
    String log,
    String id,
    String name,
    Verdict verdict,
    long jobMillis,
    long taskMillis,
    double shuffleShare,
    @Nullable Gain gain,
    long savedTaskMillis,
    Map<String, String> settings,
    List<String> submitArguments,
    List<String> notes) {
  static final String OVERHEAD = "spark.executor.memoryOverhead";

  enum Verdict {
    GAINS,
    GAINS_NOTHING,
    RULED_OUT,
    ON_FARO;

    @JsonValue
    String words() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ').replace("faro", "Faro");
    }
  }

  /** {@code jar} is the path of Faro's jar, for the lines to paste. */
  static Assessment of(Replay.Application application, String jar) {
    Environment environment = application.environment();
    Jobs.Totals totals = application.totals();
    Gain gain = Gain.of(totals.jobMillis(), totals.savedJobMillis());
    List<String> notes = new ArrayList<>();
    Verdict verdict = judge(application, gain, notes);
    notes.addAll(application.gaps());
    boolean gains = verdict == Verdict.GAINS;
    boolean servable = gains || verdict == Verdict.GAINS_NOTHING;
    Map<String, String> settings =
        servable && totals.poolBytes() > 0 ? sizes(environment, totals.poolBytes()) : Map.of();
    List<String> arguments = List.of();
    if (!settings.isEmpty()) {
      noteLargePool(environment, Units.poolFor(totals.poolBytes()), notes);
      arguments = submitArguments(environment, jar, settings, notes);
    }
    return new Assessment(
        application.log(),
        application.id(),
        application.name(),
        verdict,
        totals.jobMillis(),
        Math.round(totals.taskMillis()),
        Math.round(1000 * totals.shuffleMillis() / Math.max(1, totals.taskMillis())) / 1000.0,
        servable ? gain : null,
        gains ? Math.round(totals.savedTaskMillis()) : 0,
        settings,
        arguments,
        notes);
  }

  private static Verdict judge(Replay.Application application, Gain gain, List<String> notes) {
    Environment environment = application.environment();
    if (!application.onFaro().isEmpty()) {
      notes.addAll(application.onFaro().sentences());
      return Verdict.ON_FARO;
    }
    if (environment.isOnFaro()) {
      notes.add("It ran on Faro, but the log has no summary of a shuffle.");
      return Verdict.ON_FARO;
    }
    notes.addAll(environment.obstacles());
    if (!notes.isEmpty()) {
      return Verdict.RULED_OUT;
    }
    if (!gain.isWorthwhile()) {
      notes.add(
          application.totals().shuffleMillis() == 0
              ? "It would gain nothing: it shuffles nothing."
              : "It would gain nothing: too little of its time is shuffle that Faro could"
                  + " shorten.");
      return Verdict.GAINS_NOTHING;
    }
    notes.addAll(environment.cautions());
    return Verdict.GAINS;
  }

  private static Map<String, String> sizes(Environment environment, long outputBytes) {
    long pool = Units.poolFor(outputBytes);
    Map<String, String> sizes = new LinkedHashMap<>();
    sizes.put(Setting.HOST_SIZE.key(), Units.asSetting(pool));
    if (environment.hasRapids()) {
      // The log does not give the GPU's size. This leaves RAPIDS half of the smallest usual one.
      sizes.put(Setting.DEVICE_SIZE.key(), Units.asSetting(Math.min(pool, 8L << 30)));
    }
    MemoryLimits.overheadFor(environment.conf(), pool)
        .ifPresent(bytes -> sizes.put(OVERHEAD, Units.asSetting(bytes)));
    return sizes;
  }

  private static void noteLargePool(Environment environment, long pool, List<String> notes) {
    long heap = environment.heapBytes();
    if (pool > 2 * heap) {
      notes.add(
          "Each executor would need %s beside a heap of %s. If hosts lack that, add executors, or set less and expect to gain less."
              .formatted(Units.asSetting(pool), Units.asSetting(heap)));
    }
  }

  private static List<String> submitArguments(
      Environment environment, String jar, Map<String, String> sizes, List<String> notes) {
    Map<String, String> settings = new LinkedHashMap<>();
    if (!environment.sparkVersion().startsWith("4.")) {
      notes.add(
          "Spark 3.5 needs the jar on every host, at the path in "
              + SubmitOptions.CLASS_PATH
              + ".");
      String present = environment.conf().get(SubmitOptions.CLASS_PATH, "");
      if (present.endsWith("(redacted)")) {
        notes.add("The log hides that setting's value, so add the jar to it yourself.");
      } else {
        settings.put(SubmitOptions.CLASS_PATH, SubmitOptions.classPathWith(jar, present));
      }
    }
    settings.put(Environment.MANAGER, Environment.FARO);
    settings.putAll(sizes);
    return SubmitOptions.of(jar, settings);
  }
}
