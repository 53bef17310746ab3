package dev.faro.shuffle.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.DeferredGpu;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaseBufferTest {
  private static final int BYTES = NettyRequest.MAX_BYTE_RANGE_BYTES;

  /** An encrypted channel takes only a few KiB at a time. */
  @Test
  void copiesBytesOffTheGpuOnceHoweverLittleTheChannelTakes(@TempDir Path folder)
      throws IOException {
    byte[] block = new byte[BYTES];
    new SplittableRandom(1).nextBytes(block);
    CountedReads gpu = new CountedReads();
    FaroConf conf = FaroConf.of(new SparkConf(false));
    ByteArrayOutputStream sent = new ByteArrayOutputStream();
    try (Pool pool = new Pool(gpu, 4 * BYTES, 4 * BYTES, SlabRegistrar.NONE, refusal -> {});
        BlockStore store =
            new BlockStore(
                conf, List.of(pool), List.of(folder), null, null, Long.MAX_VALUE, new LogOnce())) {
      NettyRequest request = new NettyRequest(0, store(store, block), BYTES, Codec.RAW);
      LeaseBuffer response = new LeaseBuffer(store.read(0), request);

      InputStream stream = response.createInputStream();
      while (stream.available() > 0) {
        sent.writeBytes(stream.readNBytes(8192));
      }
      response.release();
    }

    ByteBuffer received = ByteBuffer.wrap(sent.toByteArray());
    assertThat(received.getLong()).isEqualTo(Cursor.END);
    assertThat(received).isEqualTo(ByteBuffer.wrap(block));
    assertThat(gpu.bytesRead).isEqualTo(BYTES);
  }

  private static ByteRange store(BlockStore store, byte[] block) throws IOException {
    try (MapOutputWriter output = store.newOutput(0, 0, 1);
        Scratch source = new Scratch(BYTES)) {
      RawMemory.copy(block, 0, source.address(), BYTES);
      DeviceBuffer memory = DeviceBuffer.ofCaller(source.address(), null);
      long position =
          output.addDeviceBytes(0, memory, source.address(), BYTES, DeferredGpu.create());
      output.publish(0);
      return new ByteRange(0, position, BYTES);
    }
  }

  /** Host memory that claims to be a GPU's. */
  private static final class CountedReads implements MemoryBackend {
    private final HostMemory memory = new HostMemory();
    long bytesRead;

    @Override
    public MemoryKind kind() {
      return MemoryKind.DEVICE;
    }

    @Override
    public long allocate(long bytes) throws MemoryException {
      return memory.allocate(bytes);
    }

    @Override
    public void free(long address) {
      memory.free(address);
    }

    @Override
    public void write(long hostAddress, long address, long bytes) {
      memory.write(hostAddress, address, bytes);
    }

    @Override
    public void read(long address, long hostAddress, long bytes) {
      bytesRead += bytes;
      memory.read(address, hostAddress, bytes);
    }
  }
}
