package dev.faro.rapids;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class RowRangeTest {
  @Property(seed = "1", tries = 300)
  void everyRowIsInOneRangeOfItsPartition(
      @ForAll @Size(min = 1, max = 20) List<@IntRange(max = 50) Integer> partitionRows,
      @ForAll @IntRange(min = 1, max = 60) int maxRows) {
    int[] firstRows = new int[partitionRows.size()];
    int batchRows = 0;
    for (int partition = 0; partition < firstRows.length; partition++) {
      firstRows[partition] = batchRows;
      batchRows += partitionRows.get(partition);
    }

    int nextRow = 0;
    for (RowRange range : RowRange.cut(batchRows, firstRows, maxRows)) {
      int first = firstRows[range.partition()];
      assertThat(range.firstRow()).isEqualTo(nextRow).isGreaterThanOrEqualTo(first);
      assertThat(range.rows()).isBetween(1, maxRows);
      nextRow += range.rows();
      assertThat(nextRow).isLessThanOrEqualTo(first + partitionRows.get(range.partition()));
    }
    assertThat(nextRow).isEqualTo(batchRows);
  }

  @Test
  void theLargestBatchDoesNotOverflow() {
    assertThat(RowRange.cut(Integer.MAX_VALUE, new int[] {0}, Integer.MAX_VALUE - 1))
        .containsExactly(
            new RowRange(0, 0, Integer.MAX_VALUE - 1), new RowRange(0, Integer.MAX_VALUE - 1, 1));
  }
}
