package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.SparkShims;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import scala.Product2;

/**
 * Records that are decoded from the stream onto the heap. A failure may leave the stream in the
 * middle of a record, so every later call repeats it.
 */
abstract class HeapRecords extends RecordIterator {
  private @Nullable Throwable failure;

  HeapRecords(PayloadStream stream, ReadTask task) {
    super(stream, task);
  }

  /** Returns whether another record follows. */
  abstract boolean hasUndecoded() throws IOException;

  /** Decodes the next record. */
  abstract Product2<Object, Object> decode() throws IOException;

  @Override
  protected final boolean hasRecord() throws IOException {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    try {
      return hasUndecoded();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  @Override
  protected final Product2<Object, Object> readRecord() throws IOException {
    try {
      return decode();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  @Override
  final boolean needsDiscard() {
    return false;
  }
}
