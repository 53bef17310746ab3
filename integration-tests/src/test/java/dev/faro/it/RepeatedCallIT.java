package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Spark;
import java.util.List;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleWriter;
import scala.Product2;
import scala.Tuple2;
import scala.collection.AbstractIterator;

/** Code that catches a failure and calls again never gets output with records missing. */
class RepeatedCallIT {
  /** Ten records, with one failure after the fifth. */
  private static final class FailsOnce extends AbstractIterator<Product2<Integer, byte[]>> {
    private int calls;

    @Override
    public boolean hasNext() {
      return calls <= 10;
    }

    @Override
    public Product2<Integer, byte[]> next() {
      if (calls++ == 5) {
        throw new IllegalStateException("try again");
      }
      return new Tuple2<>(calls, new byte[10]);
    }
  }

  @OnSpark(quick = Spark.V3_5)
  void aWriterThatFailedDoesNotPublishTheRestOfItsRecords(Spark spark) {
    List<String> writers =
        spark
            .standard()
            .run(
                driver -> {
                  var shuffled = Pairs.random(1, 1, 1, 1).shuffle(driver).rdd();
                  Object dependencies =
                      ShuffledRDD.class.getMethod("dependencies").invoke(shuffled);
                  Object dependency =
                      ((scala.collection.Iterable<?>) dependencies).iterator().next();
                  ShuffleHandle handle = ((ShuffleDependency<?, ?, ?>) dependency).shuffleHandle();
                  return driver.together(1).map(slot -> writeTwice(handle)).collect().stream()
                      .toList();
                })
            .value();

    assertThat(writers).singleElement().asString().startsWith("dev.faro.");
  }

  /** Returns the writer's class name. */
  private static String writeTwice(ShuffleHandle handle) {
    TaskContext task = TaskContext.get();
    ShuffleWriter<Integer, byte[]> writer =
        SparkEnv.get()
            .shuffleManager()
            .getWriter(
                handle, task.taskAttemptId(), task, task.taskMetrics().shuffleWriteMetrics());
    FailsOnce records = new FailsOnce();

    Throwable failure = catchThrowable(() -> writer.write(records));

    assertThat(failure).hasMessage("try again");
    assertThatThrownBy(() -> writer.write(records)).isSameAs(failure);
    assertThat(writer.stop(true).isEmpty()).isTrue();
    return writer.getClass().getName();
  }
}
