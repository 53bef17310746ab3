package dev.faro.shuffle.device;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.storage.DeviceHeap;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongFunction;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.DeserializationStream;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * Reads the pairs that {@link HostCopySerializer} wrote, into GPU memory. A caller may retry after
 * a failed allocation, and then gets the same pair. Any other failure is thrown again by every
 * later call.
 */
final class HostCopyReader extends DeserializationStream {
  private final DataInputStream in;
  private final ReceiveMemory memory;
  private final LongFunction<byte[]> chunks;

  /** The header of the pair whose bytes come next in the stream. */
  private @Nullable Header header;

  private @Nullable Throwable failure;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Header(int key, byte[] metadata, long length) {}

  /** {@code chunks} gives an array through which to copy a block of some length. */
  HostCopyReader(InputStream source, ReceiveMemory memory, LongFunction<byte[]> chunks) {
    this.in = new DataInputStream(source);
    this.memory = memory;
    this.chunks = chunks;
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> T readKey(ClassTag<T> tag) {
    return (T) Integer.valueOf(header().key);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> T readObject(ClassTag<T> tag) {
    Header next = header();
    DeviceBlock block;
    try {
      block =
          next.length == 0
              ? DeviceBlock.wrap(0, 0)
              : memory.allocate(next.length).freeAtEndOf(TaskContext.get());
    } catch (IOException e) {
      throw SparkShims.rethrow(e);
    }
    try {

      copyInto(block);
      header = null;
      return (T) block.withMetadata(next.metadata);
    } catch (Throwable e) {
      block.close();
      throw fail(e);
    }
  }

  /** Throws {@link EOFException} after the last pair, as Spark expects. */
  private Header header() {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    if (header == null) {
      int key;
      try {
        key = in.readInt();
      } catch (Throwable e) {
        failure = e;
        throw SparkShims.rethrow(e);
      }
      try {
        header = new Header(key, in.readNBytes(in.readInt()), in.readLong());
      } catch (Throwable e) {
        throw fail(e);
      }
    }
    return header;
  }

  private void copyInto(DeviceBlock block) throws IOException {
    if (block.length() == 0) {
      return;
    }
    DeviceHeap heap = DeviceHeap.current();
    byte[] bytes = chunks.apply(block.length());
    try (Extent bounce = heap.bounceBuffer()) {
      for (long done = 0; done < block.length(); done += bytes.length) {
        int step = (int) Math.min(bytes.length, block.length() - done);
        in.readFully(bytes, 0, step);
        RawMemory.copy(bytes, 0, bounce.address(), step);
        heap.gpu.copy(bounce.address(), block.address() + done, step);
      }
    }
  }

  /** Records a failure. An EOF within a pair is wrapped, or Spark would take it for the end. */
  private RuntimeException fail(Throwable cause) {
    failure =
        cause instanceof EOFException
            ? new IOException("A device block is cut short", cause)
            : cause;
    return SparkShims.rethrow(failure);
  }

  @Override
  public void close() {
    try {
      in.close();
    } catch (IOException e) {
      throw SparkShims.rethrow(e);
    }
  }
}
