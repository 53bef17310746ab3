package dev.faro.it.ecosystem;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import java.io.File;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.StageInfo;

/**
 * What a user sees of one operation.
 *
 * @param rows what the operation's table holds afterwards
 * @param partitions the task count of each stage that read a shuffle, largest first
 * @param files how many data files it added
 */
record Outcome(Digest rows, List<Integer> partitions, int files) implements Serializable {

  /** Code to run in the driver. */
  @FunctionalInterface
  interface Operation {
    void run() throws Exception;
  }

  /**
   * Runs an operation in the driver.
   *
   * @param folder where it writes its Parquet files
   * @param select the query that reads its result
   */
  static Outcome of(Driver driver, File folder, String select, Operation operation)
      throws Exception {
    Set<File> before = dataFiles(folder);
    List<Integer> partitions = partitionsOf(driver, operation);
    Set<File> added = dataFiles(folder);
    added.removeAll(before);
    return new Outcome(Digest.of(driver.session().sql(select)), partitions, added.size());
  }

  private static List<Integer> partitionsOf(Driver driver, Operation operation) throws Exception {
    List<Integer> partitions = Collections.synchronizedList(new ArrayList<>());
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onStageCompleted(SparkListenerStageCompleted completed) {
            StageInfo stage = completed.stageInfo();
            if (readsAShuffle(stage)) {
              partitions.add(stage.numTasks());
            }
          }
        };
    SparkContext context = driver.context().sc();
    context.listenerBus().waitUntilEmpty();
    context.addSparkListener(listener);
    try {
      operation.run();
      context.listenerBus().waitUntilEmpty();
    } finally {
      context.removeSparkListener(listener);
    }
    return partitions.stream().sorted(Comparator.reverseOrder()).toList();
  }

  /**
   * Task metrics would miss Delta's own reader. The method's type differs between Scala versions.
   */
  private static boolean readsAShuffle(StageInfo stage) {
    try {
      var parents = (scala.collection.Iterable<?>) MethodUtils.invokeMethod(stage, "parentIds");
      return parents.iterator().hasNext();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("StageInfo has no parentIds", e);
    }
  }

  private static Set<File> dataFiles(File folder) {
    return folder.exists()
        ? new HashSet<>(FileUtils.listFiles(folder, new String[] {"parquet"}, true))
        : new HashSet<>();
  }

  /** The rows are the sort shuffle's, and the counts are within a quarter of its. */
  void assertLike(Outcome stock, String operation) {
    System.out.printf("%s: stock %s, Faro %s%n", operation, stock, this);
    assertThat(stock.rows.rows()).as("rows after %s", operation).isPositive();
    assertThat(rows).as("rows after %s", operation).isEqualTo(stock.rows);
    assertThat(partitions)
        .as("partitions of %s", operation)
        .zipSatisfy(
            stock.partitions, (ours, its) -> assertThat(ours).isCloseTo(its, withinPercentage(25)));
    assertThat(files)
        .as("files of %s", operation)
        .isPositive()
        .isCloseTo(stock.files, withinPercentage(25));
  }
}
