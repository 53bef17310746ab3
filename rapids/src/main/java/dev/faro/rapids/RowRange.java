package dev.faro.rapids;

import java.util.ArrayList;
import java.util.List;

/** The rows of a partitioned batch that become one block. */
record RowRange(int partition, int firstRow, int rows) {
  /**
   * Cuts a batch into ranges that are not empty and have at most {@code maxRows} each.
   *
   * @param firstRows the first row of each partition
   */
  static List<RowRange> cut(int batchRows, int[] firstRows, int maxRows) {
    List<RowRange> ranges = new ArrayList<>();
    for (int partition = 0; partition < firstRows.length; partition++) {
      int end = partition + 1 < firstRows.length ? firstRows[partition + 1] : batchRows;
      for (int row = firstRows[partition]; row < end; ) {
        int rows = Math.min(maxRows, end - row);
        ranges.add(new RowRange(partition, row, rows));
        row += rows;
      }
    }
    return ranges;
  }
}
