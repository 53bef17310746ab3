package dev.faro.shuffle.records;

import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.shuffle.storage.MapSummary;
import java.io.IOException;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Writes one map task's output. When {@link #write} ends, its output is published or all its memory
 * is free. A write that fails has consumed records, so a second one repeats the failure.
 */
public final class FaroWriter<K, V> extends ShuffleWriter<K, V> {
  private final Shared shared;
  private final ShuffleDependency<K, V, ?> dependency;
  private final long mapId;
  private final ShuffleFormat<K, V> format;
  private final ShuffleWriteMetricsReporter metrics;
  private @Nullable MapSummary summary;
  private @Nullable Throwable failure;

  /** What all of an executor's writers use. Readers find the output by {@code location}. */
  public record Shared(FaroConf conf, BlockStore store, BlockManagerId location) {}

  public FaroWriter(
      Shared shared,
      ShuffleDependency<K, V, ?> dependency,
      long mapId,
      ShuffleFormat<K, V> format,
      ShuffleWriteMetricsReporter metrics) {
    this.shared = shared;
    this.dependency = dependency;
    this.mapId = mapId;
    this.format = format;
    this.metrics = metrics;
  }

  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    try {
      writeAndPublish(records);
    } catch (Throwable e) {
      failure = e;
      summary = null;
      throw e;
    }
  }

  private void writeAndPublish(Iterator<Product2<K, V>> records) throws IOException {
    int partitions = dependency.partitioner().numPartitions();
    RowChecksums checksums = RowChecksums.of(dependency);
    try (MapOutputWriter output =
            shared.store.newOutput(dependency.shuffleId(), mapId, partitions);
        WriteBuffer writeBuffer =
            new WriteBuffer(shared.conf.memory().writeBufferBytes(), partitions, output)) {
      long count = format.write(records, writeBuffer, output, checksums);
      writeBuffer.drain();
      long start = System.nanoTime();
      summary = output.publish(checksums.aggregate());
      metrics.incWriteTime(writeBuffer.drainNanos() + System.nanoTime() - start);
      metrics.incBytesWritten(output.payloadBytes());
      // Adaptive execution takes a stage without records for an empty table.
      metrics.incRecordsWritten(count);
    }
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    if (!success || summary == null) {
      return Option.empty();
    }
    return Option.apply(
        SparkShims.mapStatus(shared.location, summary.sizes(), mapId, summary.rowChecksum()));
  }

  @Override
  public long[] getPartitionLengths() {
    return summary == null ? new long[0] : summary.sizes();
  }
}
