package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.HostMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.Decompressor;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.shuffle.storage.MapSummary;
import dev.faro.shuffle.storage.ReadLease;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.unsafe.Platform;

/** A store with one host pool and a folder. Closing fails unless everything came back. */
public final class TestStore implements AutoCloseable {
  static final String COMPRESS_IN_MEMORY = "test.compressInMemory";

  final Path folder = Files.createTempDirectory("faro-test-");
  final LogOnce log = new LogOnce();
  final Pool pool;
  final BlockStore store;

  /** What a map wrote to each partition, and what the driver would be told. */
  record Written(List<byte[]> blocks, MapSummary summary) {}

  TestStore(long poolBytes, SparkConf conf) throws IOException {
    this(poolBytes, conf, SlabRegistrar.NONE, null);
  }

  TestStore(long poolBytes, SparkConf conf, SlabRegistrar registrar, Encryption encryption)
      throws IOException {
    pool = new Pool(new HostMemory(), poolBytes, 1 << 20, registrar, refusal -> {});
    store =
        new BlockStore(
            FaroConf.of(conf),
            List.of(pool),
            List.of(folder),
            new FolderShuffleFiles(folder),
            encryption,
            conf.getBoolean(COMPRESS_IN_MEMORY, false) ? 0 : Long.MAX_VALUE,
            log);
  }

  /** Writes so many compressible bytes, in records of up to a length, to random partitions. */
  Written write(
      int shuffleId, int partitions, int writeBufferBytes, int bytes, int longestRecord, long seed)
      throws IOException {
    Random random = new Random(seed);
    List<ByteArrayOutputStream> blocks =
        Stream.generate(ByteArrayOutputStream::new).limit(partitions).toList();
    try (MapOutputWriter output = store.newOutput(shuffleId, 0, partitions);
        WriteBuffer writeBuffer = new WriteBuffer(writeBufferBytes, partitions, output)) {
      for (int left = bytes; left > 0; ) {
        byte[] record = new byte[Math.min(left, 1 + random.nextInt(longestRecord))];
        for (int i = 0; i < record.length; i += 7) {
          record[i] = (byte) random.nextInt();
        }
        int partition = random.nextInt(partitions);
        writeBuffer.append(partition, record, Platform.BYTE_ARRAY_OFFSET, record.length);
        blocks.get(partition).writeBytes(record);
        left -= record.length;
      }
      writeBuffer.drain();
      return new Written(
          blocks.stream().map(ByteArrayOutputStream::toByteArray).toList(), output.publish(seed));
    }
  }

  /** Reads a block with the smallest leases. */
  byte[] read(int shuffleId, int partition) throws IOException {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    for (long cursor = Cursor.of(partition, 0); cursor != Cursor.END; ) {
      try (ReadLease lease = new ReadLease(Frame.MAX_BYTES)) {
        cursor =
            store.read(shuffleId).lease(new FrameRange(0, cursor, partition + 1), false, lease);
        assertThat(cursor).isNotEqualTo(Cursor.MISSING);
        block.writeBytes(payloads(lease));
      }
    }
    return block.toByteArray();
  }

  static byte[] payloads(ReadLease lease) throws IOException {
    try (Scratch buffer = new Scratch((int) lease.bytes() + 1)) {
      lease.copyTo(buffer.address());
      return payloads(buffer.address(), (int) lease.bytes());
    }
  }

  public static byte[] payloads(long buffer, int bytes) throws IOException {
    ByteArrayOutputStream payloads = new ByteArrayOutputStream();
    try (Decompressor decompressor = new Decompressor()) {
      long end = buffer + bytes;
      for (long frame = buffer; frame < end; frame += Frame.length(frame)) {
        assertThat(Frame.isIntact(frame, end - frame)).isTrue();
        byte[] raw = new byte[Frame.rawBytes(frame)];
        if (Frame.codec(frame).isCompressed()) {
          System.arraycopy(decompressor.decompress(frame), 0, raw, 0, raw.length);
        } else {
          RawMemory.copy(Frame.payload(frame), raw, 0, raw.length);
        }
        payloads.writeBytes(raw);
      }
    }
    return payloads.toByteArray();
  }

  void assertHolds(int shuffleId, Written written) throws IOException {
    for (int partition = 0; partition < written.blocks.size(); partition++) {
      assertThat(read(shuffleId, partition)).isEqualTo(written.blocks.get(partition));
    }
  }

  @Override
  public void close() throws IOException {
    store.shuffleIds().forEach(store::remove);
    store.close();
    assertThat(pool.usedBytes()).isZero();
    assertThat(folder).isEmptyDirectory();
    pool.close();
    Files.delete(folder);
  }
}
