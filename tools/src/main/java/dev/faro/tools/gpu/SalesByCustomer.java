package dev.faro.tools.gpu;

import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceShuffle;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import scala.Tuple2;

/**
 * {@code SELECT customer, count(*), sum(cents) FROM sales GROUP BY customer}, on the GPU. A map
 * task hash-partitions its columns with a kernel that writes straight into Faro's memory; a reduce
 * task sums the blocks that it receives into a hash table. The rows never come back to the host.
 */
record SalesByCustomer(Kernels kernels, int partitions, long customers) implements Serializable {
  /** One customer's number of sales and their sum. Customer ids start at 1. */
  record Total(long customer, long sales, long cents) implements Serializable {}

  JavaRDD<Total> of(Dataset<Row> sales) {
    JavaPairRDD<Integer, DeviceBlock> blocks =
        sales.select("customer", "cents").javaRDD().mapPartitionsToPair(this::partition);
    return DeviceShuffle.of(blocks, partitions).mapPartitions(this::sum);
  }

  private Iterator<Tuple2<Integer, DeviceBlock>> partition(Iterator<Row> input) {
    LongStream.Builder customerColumn = LongStream.builder();
    LongStream.Builder centsColumn = LongStream.builder();
    input.forEachRemaining(
        row -> {
          customerColumn.add(row.getLong(0));
          centsColumn.add(row.getLong(1));
        });
    long[] keys = customerColumn.build().toArray();
    return keys.length == 0
        ? Collections.emptyIterator()
        : partition(keys, centsColumn.build().toArray()).iterator();
  }

  private List<Tuple2<Integer, DeviceBlock>> partition(long[] hostKeys, long[] hostAmounts) {
    int rows = hostKeys.length;
    try (DeviceBlock keys = Kernels.upload(hostKeys);
        DeviceBlock amounts = Kernels.upload(hostAmounts);
        DeviceBlock counts = Kernels.upload(new long[partitions]);
        DeviceBlock filled = Kernels.upload(new long[partitions]);
        DeviceBlock output = DeviceBlock.allocate(2L * Long.BYTES * rows)) {
      kernels.launch("count_rows", rows, keys.address(), rows, partitions, counts.address());
      long[] rowsOf = Kernels.download(counts);
      long[] firstWord = new long[partitions];
      for (int p = 1; p < partitions; p++) {
        firstWord[p] = firstWord[p - 1] + 2 * rowsOf[p - 1];
      }
      try (DeviceBlock starts = Kernels.upload(firstWord)) {
        kernels.launch(
            "scatter_rows",
            rows,
            keys.address(),
            amounts.address(),
            rows,
            partitions,
            counts.address(),
            starts.address(),
            filled.address(),
            output.address());
        // Wait for the kernel, because its input blocks are closed next.
        Kernels.await();
      }
      output.writtenOn(Kernels.STREAM);
      List<Tuple2<Integer, DeviceBlock>> blocks = new ArrayList<>();
      for (int p = 0; p < partitions; p++) {
        byte[] rowCount = ByteBuffer.allocate(Long.BYTES).putLong(rowsOf[p]).array();
        blocks.add(
            new Tuple2<>(
                p,
                output
                    .slice(Long.BYTES * firstWord[p], 2 * Long.BYTES * rowsOf[p])
                    .withMetadata(rowCount)));
      }
      return blocks;
    }
  }

  private Iterator<Total> sum(Iterator<Tuple2<Integer, DeviceBlock>> blocks) {
    int slots = Math.toIntExact(customers + 1);
    try (DeviceBlock table = Kernels.upload(new long[3 * slots])) {
      while (blocks.hasNext()) {
        try (DeviceBlock block = blocks.next()._2()) {
          long rows = ByteBuffer.wrap(block.metadata()).getLong();
          kernels.launch("sum_rows", rows, block.address(), rows, table.address(), slots);
          Kernels.await();
        }
      }
      long[] words = Kernels.download(table);
      return IntStream.range(0, slots)
          .filter(slot -> words[3 * slot] != 0)
          .mapToObj(slot -> new Total(words[3 * slot], words[3 * slot + 1], words[3 * slot + 2]))
          .iterator();
    }
  }
}
