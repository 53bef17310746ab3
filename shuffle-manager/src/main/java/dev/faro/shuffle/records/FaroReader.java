package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.compat.SparkShims;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** Reads a range of maps and partitions for one reduce task. */
public final class FaroReader<K, C> implements ShuffleReader<K, C> {
  private final ReadTask task;
  private final TaskContext context;
  private final ShuffleDependency<K, Object, C> dependency;
  private final Serializer serializer;
  private final ShuffleFormat<K, Object> format;

  public FaroReader(
      ReadTask task,
      ShuffleDependency<K, Object, C> dependency,
      Serializer serializer,
      ShuffleFormat<K, Object> format) {
    this.task = task;
    this.context = task.context;
    this.dependency = dependency;
    this.serializer = serializer;
    this.format = format;
  }

  @Override
  public Iterator<Product2<K, C>> read() {
    RecordIterator records = format.read(task);
    records.start();
    if (dependency.aggregator().isEmpty() && dependency.keyOrdering().isEmpty()) {
      return retype(records);
    }
    return new InterruptibleIterator<>(context, sort(aggregate(records)));
  }

  private Iterator<Product2<K, C>> aggregate(RecordIterator records) {
    if (dependency.aggregator().isEmpty()) {
      return retype(records);
    }
    Aggregator<K, Object, C> aggregator = dependency.aggregator().get();
    return dependency.mapSideCombine()
        ? retype(aggregator.combineCombinersByKey(retype(records), context))
        : retype(aggregator.combineValuesByKey(retype(records), context));
  }

  private Iterator<Product2<K, C>> sort(Iterator<Product2<K, C>> records) {
    if (dependency.keyOrdering().isEmpty()) {
      return records;
    }
    ExternalSorter<K, C, C> sorter =
        SparkShims.sorter(
            context,
            Option.empty(),
            Option.empty(),
            dependency.keyOrdering(),
            serializer,
            RowChecksums.NONE);
    return sorter.insertAllAndUpdateMetrics(records);
  }

  /** Scala's iterators are covariant, and Java cannot see that. */
  @SuppressWarnings("unchecked")
  private static <T> Iterator<T> retype(Iterator<?> iterator) {
    return (Iterator<T>) iterator;
  }
}
