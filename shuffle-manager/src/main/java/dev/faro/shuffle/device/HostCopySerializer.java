package dev.faro.shuffle.device;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.records.ShuffleFormat;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.DeviceHeap;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.serializer.DeserializationStream;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * Copies device blocks to and from streams, for any shuffle manager but Faro, which asks it for the
 * {@link DeviceFormat} instead. A pair is, in big-endian numbers:
 *
 * <pre>
 * i32 key, i32 length of the metadata, the metadata, i64 length, the bytes
 * </pre>
 */
final class HostCopySerializer extends SerializerInstance implements ShuffleFormat.Provider {
  private final @Nullable DeviceAllocator allocator;
  private byte[] chunk = {};

  HostCopySerializer(@Nullable DeviceAllocator allocator) {
    this.allocator = allocator;
  }

  @Override
  public <K, V> ShuffleFormat<K, V> formatFor(
      ShuffleDependency<K, V, ?> dependency, BlockStore store) {
    return new DeviceFormat<>(dependency, store);
  }

  private byte[] chunkFor(long length) {
    if (chunk.length < Math.min(length, DeviceHeap.BOUNCE_BYTES)) {
      chunk = new byte[(int) Math.min(2 * length, DeviceHeap.BOUNCE_BYTES)];
    }
    return chunk;
  }

  private void write(DeviceBlock block, DataOutputStream out) throws IOException {
    byte[] metadata = block.metadata();
    out.writeInt(metadata.length);
    out.write(metadata);
    out.writeLong(block.length());
    if (block.length() == 0) {
      return;
    }
    DeviceHeap heap = DeviceHeap.current();
    long address = block.awaitBytes(heap.gpu);
    byte[] bytes = chunkFor(block.length());
    try (Extent bounce = heap.bounceBuffer()) {
      for (long done = 0; done < block.length(); done += bytes.length) {
        int step = (int) Math.min(bytes.length, block.length() - done);
        heap.gpu.copy(address + done, bounce.address(), step);
        RawMemory.copy(bounce.address(), bytes, 0, step);
        out.write(bytes, 0, step);
      }
    }
  }

  @Override
  public SerializationStream serializeStream(OutputStream target) {
    DataOutputStream out = new DataOutputStream(target);
    return new SerializationStream() {
      @Override
      public <T> SerializationStream writeKey(T key, ClassTag<T> tag) {
        return run(() -> out.writeInt(BlockChecks.key(key)));
      }

      @Override
      public <T> SerializationStream writeObject(T value, ClassTag<T> tag) {
        try (DeviceBlock block = BlockChecks.value(value)) {
          return run(() -> write(block, out));
        }
      }

      @Override
      public void flush() {
        run(out::flush);
      }

      @Override
      public void close() {
        run(out::close);
      }

      private SerializationStream run(Io step) {
        HostCopySerializer.run(step);
        return this;
      }
    };
  }

  @Override
  public DeserializationStream deserializeStream(InputStream source) {
    return new HostCopyReader(source, ReceiveMemory.of(allocator), this::chunkFor);
  }

  private interface Io {
    void run() throws IOException;
  }

  private static void run(Io step) {
    try {
      step.run();
    } catch (IOException e) {
      throw SparkShims.rethrow(e);
    }
  }

  @Override
  public <T> ByteBuffer serialize(T value, ClassTag<T> tag) {
    throw onlyForShuffles();
  }

  @Override
  public <T> T deserialize(ByteBuffer bytes, ClassTag<T> tag) {
    throw onlyForShuffles();
  }

  @Override
  public <T> T deserialize(ByteBuffer bytes, ClassLoader loader, ClassTag<T> tag) {
    throw onlyForShuffles();
  }

  private static UnsupportedOperationException onlyForShuffles() {
    return new UnsupportedOperationException(
        "DeviceBlockSerializer serves only as the serializer of a shuffle");
  }
}
