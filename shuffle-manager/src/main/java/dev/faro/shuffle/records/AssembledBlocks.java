package dev.faro.shuffle.records;

import org.apache.spark.TaskContext;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Internal. A shuffle dependency of device blocks whose readers get records that are assembled from
 * the blocks, as RAPIDS' batches are. The framework is assumed to own all GPU memory outside Faro's
 * pools.
 */
public interface AssembledBlocks {
  /** What the address of an arriving block must be a multiple of: a power of two, up to 64. */
  int alignmentBytes();

  /**
   * Turns a reader's {@code (partition, block)} pairs into its records.
   *
   * @param budgetBytes how many bytes of blocks it may hold open at once
   */
  Iterator<Product2<Object, Object>> assemble(
      Iterator<Product2<Object, Object>> blocks, long budgetBytes, TaskContext task);
}
