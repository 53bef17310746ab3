package dev.faro.shuffle.device;

import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.Serializer;
import scala.Tuple2;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * Shuffles {@code (partition, block)} pairs. A key is an integer, and its block goes to the
 * partition of that number, modulo their count. The blocks of one map arrive in the order in which
 * it gave them.
 */
public final class DeviceShuffle {
  private DeviceShuffle() {}

  /** Blocks arrive in Faro's memory, aligned to 64 bytes. They must not be written to. */
  public static JavaPairRDD<Integer, DeviceBlock> of(
      JavaPairRDD<Integer, DeviceBlock> blocks, int partitions) {
    return blocks.wrapRDD(of(blocks.rdd(), partitions));
  }

  /** Blocks arrive in the allocator's memory. */
  public static JavaPairRDD<Integer, DeviceBlock> of(
      JavaPairRDD<Integer, DeviceBlock> blocks, int partitions, DeviceAllocator allocator) {
    return blocks.wrapRDD(of(blocks.rdd(), partitions, allocator));
  }

  /** For Scala, where {@code K} is {@code Int}. */
  public static <K> RDD<Tuple2<K, DeviceBlock>> of(
      RDD<Tuple2<K, DeviceBlock>> blocks, int partitions) {
    return shuffled(blocks, partitions, new DeviceBlockSerializer());
  }

  /** For Scala, where {@code K} is {@code Int}. */
  public static <K> RDD<Tuple2<K, DeviceBlock>> of(
      RDD<Tuple2<K, DeviceBlock>> blocks, int partitions, DeviceAllocator allocator) {
    return shuffled(blocks, partitions, new DeviceBlockSerializer(allocator));
  }

  private static <K> RDD<Tuple2<K, DeviceBlock>> shuffled(
      RDD<Tuple2<K, DeviceBlock>> blocks, int partitions, Serializer serializer) {
    if (partitions < 1) {
      throw new IllegalArgumentException(
          "A shuffle needs at least one partition, not " + partitions);
    }
    ClassTag<K> key = ClassTag$.MODULE$.apply(Object.class);
    ClassTag<DeviceBlock> value = ClassTag$.MODULE$.apply(DeviceBlock.class);
    return new ShuffledRDD<K, DeviceBlock, DeviceBlock>(
            blocks, new HashPartitioner(partitions), key, value, value)
        .setSerializer(serializer);
  }
}
