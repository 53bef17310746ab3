package dev.faro.shuffle.fallback;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.fallback.FallbackPolicy.Reason;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FallbackPolicyTest {
  private static final String ENABLED = Setting.ENABLED.key();
  private static final String READERS = Setting.BLOCK_ID_READERS.key();
  private static final String PUSH = "spark.shuffle.push.enabled";

  private final SparkConf conf = new SparkConf(false);
  private final Map<String, String> job = new HashMap<>();

  /** Has the class and method names of Delta's operator. */
  private static final class DeltaOptimizedWriterExec {
    static <T> T doExecute(Supplier<T> work) {
      return work.get();
    }

    static <T> T childNumPartitions(Supplier<T> work) {
      return work.get();
    }
  }

  private static final class HomeMadeReader {
    static <T> T plan(Supplier<T> work) {
      return work.get();
    }
  }

  abstract static class WithLongerReader extends SortShuffleManager {
    WithLongerReader(SparkConf conf) {
      super(conf);
    }

    public abstract Object getReader(
        ShuffleHandle handle,
        int startMap,
        int endMap,
        int startPartition,
        int endPartition,
        TaskContext context,
        ShuffleReadMetricsReporter metrics,
        boolean extra);
  }

  interface VendorsManager {
    Object getWriter(ShuffleHandle handle, boolean extra);
  }

  abstract static class WithInheritedWriter extends SortShuffleManager implements VendorsManager {
    WithInheritedWriter(SparkConf conf) {
      super(conf);
    }
  }

  private Optional<Reason> decide() {
    return decideOn(SortShuffleManager.class);
  }

  private Optional<Reason> decideOn(Class<?> manager) {
    return new FallbackPolicy(FaroConf.of(conf), key -> Optional.ofNullable(job.get(key)), manager)
        .decide();
  }

  private static void assertReason(Optional<Reason> reason, String cause, boolean allowed) {
    assertThat(reason.orElseThrow().cause()).contains(cause);
    assertThat(reason.orElseThrow().allowedWhenRequired()).isEqualTo(allowed);
  }

  @Test
  void aJobOverridesTheStartInBothDirections() {
    assertThat(decide()).isEmpty();
    job.put(ENABLED, " FALSE ");
    assertReason(decide(), ENABLED, true);

    job.clear();
    conf.set(ENABLED, "false");
    assertReason(decide(), ENABLED, true);
    job.put(ENABLED, "true");
    assertThat(decide()).isEmpty();
  }

  @Test
  void refusesAJobsBadValues() {
    job.put(READERS, "com.example.*");
    assertThatThrownBy(this::decide).hasMessageContainingAll(READERS, "com.example.*", "commas");
    job.put(ENABLED, "off");
    assertThatThrownBy(this::decide).hasMessageContainingAll(ENABLED + "=off", "true or false");
  }

  @Test
  void anOptOutIsAllowedEvenWhereAnotherCauseWouldNotBe() {
    conf.set(PUSH, "true");
    assertReason(decide(), PUSH, false);
    job.put(ENABLED, "false");
    assertReason(decide(), ENABLED, true);
  }

  @Test
  void deltasOwnShuffleFallsBackButNotItsInputs() {
    conf.set(READERS, "HomeMadeReader");
    Supplier<Optional<Reason>> input = this::decide;

    assertReason(DeltaOptimizedWriterExec.doExecute(input), "DeltaOptimizedWriterExec", true);
    assertThat(
            DeltaOptimizedWriterExec.doExecute(
                () -> DeltaOptimizedWriterExec.childNumPartitions(input)))
        .isEmpty();
    assertReason(
        DeltaOptimizedWriterExec.childNumPartitions(() -> HomeMadeReader.plan(input)),
        "HomeMadeReader",
        true);
  }

  @Test
  void aJobCanAddReaders() {
    assertThat(HomeMadeReader.plan(this::decide)).isEmpty();
    job.put(READERS, "Other, HomeMade,");
    assertReason(HomeMadeReader.plan(this::decide), HomeMadeReader.class.getName(), true);
    assertThat(decide()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(classes = {WithLongerReader.class, WithInheritedWriter.class})
  void anUnknownReaderOrWriterNeedsTheSortShuffle(Class<?> manager) {
    assertReason(decideOn(manager), ", boolean)", false);
  }

  @Test
  void withoutARunningManagerNothingGoesToFaro() {
    assertThat(FallbackPolicy.currentCause()).get().asString().contains("spark.shuffle.manager");
  }
}
