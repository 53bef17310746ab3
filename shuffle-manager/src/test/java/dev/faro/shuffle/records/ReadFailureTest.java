package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.client.TestShuffle;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.spark.shuffle.FetchFailedException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.Product2;
import scala.Tuple2;

/** After a failure, a reader either resumes exactly or repeats that failure on every later call. */
class ReadFailureTest {
  /** With no memory for output or buffers, each fetch is read from disk into a new allocation. */
  private static TestShuffle onDisk(TestRecords format) throws IOException {
    TestShuffle shuffle = new TestShuffle(0, 0);
    SplittableRandom random = new SplittableRandom(1);
    for (int map = 0; map < 3; map++) {
      List<byte[]> records =
          Stream.generate(() -> TestRecords.record(random, 125)).limit(100).toList();
      shuffle.write(List.of(format.block(records)), 1);
    }
    return shuffle;
  }

  private static Throwable assertRepeats(ThrowingCallable first, ThrowingCallable... later) {
    Throwable failure = catchThrowable(first);
    assertThat(failure).isNotNull();
    for (ThrowingCallable call : later) {
      assertThatThrownBy(call).isSameAs(failure);
    }
    return failure;
  }

  @ParameterizedTest
  @EnumSource
  void repeatsAFailedAllocation(TestRecords format) throws IOException {
    try (TestShuffle shuffle = onDisk(format)) {
      RecordIterator records = format.open(shuffle, 0, 1);
      shuffle.outOfMemory = true;
      Throwable failure = catchThrowable(records::hasNext);
      shuffle.outOfMemory = false;

      assertThat(failure).hasMessageContaining("the test refuses");
      assertThatThrownBy(records::hasNext).isSameAs(failure);
      assertThatThrownBy(records::next).isSameAs(failure);
    }
  }

  @ParameterizedTest
  @EnumSource
  void repeatsAFetchFailure(TestRecords format) throws IOException {
    try (TestShuffle shuffle = onDisk(format)) {
      RecordIterator records = format.open(shuffle, 0, 1);
      shuffle.store.remove(0);

      assertThat(assertRepeats(records::hasNext, records::hasNext, records::next))
          .isInstanceOf(FetchFailedException.class);
    }
  }

  @Test
  void theSchedulerAndTheStreamRepeatTheirOwnFailures() throws IOException {
    try (TestShuffle shuffle = onDisk(TestRecords.ROWS);
        FetchScheduler alone = shuffle.scheduler(shuffle.task(), 0, 1)) {
      PayloadStream stream = new PayloadStream(shuffle.scheduler(shuffle.task(), 0, 1), false);
      shuffle.store.remove(0);

      assertRepeats(alone::next, alone::next, alone::readAhead);
      assertRepeats(stream::hasMore, stream::hasMore, stream::read, stream::nextBlock);
      stream.release();
    }
  }

  @Test
  void repeatsAFailureOfTheDeserializer() throws IOException {
    try (TestShuffle shuffle = new TestShuffle(1 << 20, 0)) {
      shuffle.write(List.of(TestRecords.SERIALIZED.block(List.of(new Unreadable(), 1, 2, 3))), 1);
      RecordIterator records = TestRecords.SERIALIZED.open(shuffle, 0, 1);

      assertThat(assertRepeats(records::hasNext, records::hasNext, records::next))
          .hasMessage("unreadable");
    }
  }

  @Test
  void repeatsAFailureToAllocateARow() throws IOException {
    try (TestShuffle shuffle = new TestShuffle(1 << 20, 0)) {
      // No heap holds a row of this length, and what follows it looks like a row of no bytes.
      shuffle.write(List.of(new byte[] {-1, -1, -1, 127, 0, 0, 0, 0}), 1);
      RecordIterator records = TestRecords.ROWS.open(shuffle, 0, 1);

      assertThat(assertRepeats(records::next, records::next, records::hasNext))
          .isInstanceOf(OutOfMemoryError.class);
    }
  }

  @Test
  void aSubclassMayResumeAndOnlyDeliveredRecordsAreCounted() throws IOException {
    try (TestShuffle shuffle = new TestShuffle(1 << 20, 0)) {
      shuffle.write(List.of(new byte[] {7, 8, 9}), 1);
      ReadTask task = shuffle.task();
      RecordIterator records =
          new Flaky(new PayloadStream(shuffle.scheduler(task, 0, 1), false), task);
      records.start();

      List<Object> values = new ArrayList<>();
      for (boolean more = true; more; ) {
        try {
          more = records.hasNext() && values.add(records.next()._2());
        } catch (IllegalStateException again) {
          assertThat(again).hasMessage("try again");
        }
      }

      assertThat(values).containsExactly(7, 8, 9);
      assertThat(shuffle.context.taskMetrics().shuffleReadMetrics().recordsRead()).isEqualTo(3);
    }
  }

  private static final class Unreadable implements Serializable {
    private static final long serialVersionUID = 1;

    private void readObject(ObjectInputStream unused) throws IOException {
      throw new InvalidObjectException("unreadable");
    }
  }

  /** Each byte is a record. Some calls fail before they change anything. */
  private static final class Flaky extends RecordIterator {
    private int checks;
    private int reads;

    Flaky(PayloadStream stream, ReadTask task) {
      super(stream, task);
    }

    @Override
    protected boolean hasRecord() throws IOException {
      if (checks++ % 5 == 0) {
        throw new IllegalStateException("try again");
      }
      return stream.hasMore();
    }

    @Override
    protected Product2<Object, Object> readRecord() throws IOException {
      if (reads++ % 2 == 0) {
        throw new IllegalStateException("try again");
      }
      return new Tuple2<>(0, stream.read());
    }
  }
}
