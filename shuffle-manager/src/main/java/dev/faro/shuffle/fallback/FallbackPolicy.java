package dev.faro.shuffle.fallback;

import dev.faro.shuffle.compat.ManagerMethods;
import dev.faro.shuffle.compat.RunningManager;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.Setting;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Decides on the driver which shuffles go to the sort shuffle. The decision depends on the calling
 * thread, and is made once for each shuffle. It neither counts nor logs. Thread-safe.
 */
public final class FallbackPolicy {
  private final FaroConf conf;
  private final Function<String, Optional<String>> jobSettings;
  private final List<String> unknownMethods;

  /**
   * Why a shuffle goes to the sort shuffle.
   *
   * @param cause completes "because ..."
   * @param cure what the user can do about it
   * @param allowedWhenRequired whether the shuffle goes ahead under {@code required=true}
   */
  public record Reason(String cause, String cure, boolean allowedWhenRequired) {}

  /**
   * Makes the policy of one application.
   *
   * @param jobSettings gives the calling thread's value for a key, which overrides {@code conf}
   * @param sortShuffleManager this Spark's {@code SortShuffleManager}
   */
  public FallbackPolicy(
      FaroConf conf, Function<String, Optional<String>> jobSettings, Class<?> sortShuffleManager) {
    this.conf = conf;
    this.jobSettings = jobSettings;
    this.unknownMethods = ManagerMethods.unknownIn(sortShuffleManager);
  }

  /**
   * Returns why the running manager would leave a shuffle that this thread registered now to the
   * sort shuffle, in words that complete "because ...", or empty if Faro would serve it. It works
   * from any class loader on the driver. A cause that {@code required=true} turns into an error is
   * returned like any other.
   *
   * @throws IllegalArgumentException if the thread has set a bad value
   */
  public static Optional<String> currentCause() {
    return RunningManager.find()
        .map(manager -> RunningManager.<Optional<String>>call(manager, "fallbackCause"))
        .orElse(Optional.of("spark.shuffle.manager is not Faro"));
  }

  /**
   * Returns empty if Faro serves a shuffle that this thread registers now.
   *
   * @throws IllegalArgumentException if the thread has set a bad value
   */
  public Optional<Reason> decide() {
    return optOut().or(this::blockIdReader).or(this::unsupportedSetting).or(this::unknownSpark);
  }

  private Optional<Reason> optOut() {
    if (current(Setting.ENABLED, conf.enabled())) {
      return Optional.empty();
    }
    return Optional.of(
        new Reason(Setting.ENABLED.key() + " is false", "set it to true to use Faro", true));
  }

  private Optional<Reason> blockIdReader() {
    return BlockIdReaders.onCallStack(current(Setting.BLOCK_ID_READERS, conf.blockIdReaders()))
        .map(
            reader ->
                new Reason(
                    reader + " fetches their blocks by id", "other shuffles stay on Faro", true));
  }

  private Optional<Reason> unsupportedSetting() {
    return conf.sortFallback()
        .map(key -> new Reason(key + " is set", "unset it to use Faro", false));
  }

  private Optional<Reason> unknownSpark() {
    if (unknownMethods.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Reason(
            "this build of Spark has the unknown method " + String.join(" and ", unknownMethods),
            "run Apache Spark 3.5 to 4.3 to use Faro",
            false));
  }

  private <T> T current(Setting<T> setting, T atStart) {
    return jobSettings.apply(setting.key()).map(setting::parse).orElse(atStart);
  }
}
