package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.client.source.LocalSource;
import dev.faro.shuffle.client.source.UcxSource;
import dev.faro.shuffle.compat.Sequences;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.server.UcxServer;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.transport.PeerAddress;
import dev.faro.transport.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.zip.CRC32C;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Option;
import scala.Tuple3;

/**
 * One shuffle in a real store, and one task that reads it, with no running Spark. Closing ends the
 * task, and fails unless all buffers and leases have come back.
 */
public final class TestShuffle implements AutoCloseable {
  public final TaskContextImpl context = TaskContext$.MODULE$.empty();
  public final BlockStore store;
  public final Pool receive;

  /** Whether the system refuses memory for receive buffers. */
  public volatile boolean outOfMemory;

  private final long leasesBefore = Counter.LEASES.value();
  private final Path folder = Files.createTempDirectory("faro-test-");
  private final List<List<byte[]>> maps = new ArrayList<>();
  private final List<Transport> transports;
  private final BlockManagerId location;
  private final Pool host;
  private final Pool staging;
  private final ClientContext client;

  /** The task reads its own executor's output. What exceeds {@code hostBytes} goes to disk. */
  public TestShuffle(long hostBytes, long receiveBytes) throws IOException {
    this(hostBytes, receiveBytes, null, null, "host");
  }

  /** Takes over two transports, by which the task reads the output as a peer's on "host". */
  TestShuffle(
      long hostBytes, long receiveBytes, Transport server, Transport reader, String readerHost)
      throws IOException {
    FaroConf conf = FaroConf.of(new SparkConf(false).setMaster("local[1]"));
    transports = server == null ? List.of() : List.of(reader, server);
    host = pool(new HostMemory(), hostBytes, server);
    staging = pool(new HostMemory(), 32 << 20, server);
    receive = pool(new Refusing(), receiveBytes, reader);
    store =
        new BlockStore(
            conf, List.of(host), List.of(folder), null, null, Long.MAX_VALUE, new LogOnce());
    BlockManagerId plain = BlockManagerId.apply("writer", "host", 1, Option.empty());
    PeerLinks links = new PeerLinks(conf, readerHost, false, new LogOnce());
    if (server == null) {
      location = ExecutorAddress.addTo(plain, 1, null);
      var sources = Map.<Route, BlockSource>of(Route.LOCAL, new LocalSource(store, receive));
      client =
          new ClientContext(conf, "writer", receive, sources, null, links, null, FetchClock.SYSTEM);
    } else {
      server.serve(new UcxServer(store, staging, Runnable::run));
      location = ExecutorAddress.addTo(plain, 1, server.address());
      UcxPeers peers = new UcxPeers(reader::reaches, new LogOnce(), Duration.ofMinutes(1));
      var sources =
          Map.<Route, BlockSource>of(Route.UCX, new UcxSource(reader, null, new LogOnce()));
      client =
          new ClientContext(
              conf, "reader", receive, sources, peers, links, null, FetchClock.SYSTEM);
    }
  }

  private static Pool pool(MemoryBackend memory, long capBytes, Transport ucx) {
    SlabRegistrar registrar = ucx == null ? SlabRegistrar.NONE : ucx::register;
    return new Pool(memory, capBytes, 16 << 20, registrar, refusal -> {});
  }

  /** Adds a map with a block for each partition. Each pass appends one more part of every block. */
  public void write(List<byte[]> blocks, int passes) throws IOException {
    write(0, blocks, passes);
    maps.add(blocks);
  }

  /** Writes a map of a later shuffle, for which the first has to make room. */
  public void writeLaterShuffle(int shuffleId, int bytes) throws IOException {
    write(shuffleId, List.of(new byte[bytes]), 1);
  }

  private void write(int shuffleId, List<byte[]> blocks, int passes) throws IOException {
    long bytes = blocks.stream().mapToLong(block -> block.length).sum();
    int[] written = new int[blocks.size()];
    try (MapOutputWriter output = store.newOutput(shuffleId, maps.size(), blocks.size())) {
      for (int left = passes; left > 0; left--) {
        output.startPass(bytes / passes + blocks.size(), blocks.size());
        for (int i = 0; i < blocks.size(); i++) {
          int partition = i;
          byte[] block = blocks.get(partition);
          output.append(
              partition,
              (address, length) -> {
                RawMemory.copy(block, written[partition], address, length);
                written[partition] += length;
              },
              (block.length - written[partition]) / left);
        }
        output.endPass();
      }
      output.publish(0);
    }
  }

  public ReadTask task() {
    return task(client);
  }

  ReadTask task(ClientContext reader) {
    int partitions = maps.isEmpty() ? 1 : maps.get(0).size();
    return new ReadTask(
        reader,
        new MapLocations(0, partitions, 0, maps.size(), 0, partitions),
        context,
        context.taskMetrics().createTempShuffleReadMetrics());
  }

  /** Returns a scheduler of a range of partitions. It delivers local blocks in order of map. */
  public FetchScheduler scheduler(ReadTask task, int startPartition, int endPartition) {
    return new FetchScheduler(
        task, List.of(queue(location, map -> true, startPartition, endPartition)), null);
  }

  /** Lists the blocks of some maps, as the driver would for the executor at that location. */
  RangeQueue queue(BlockManagerId at, IntPredicate holdsMap, int startPartition, int endPartition) {
    List<Tuple3<BlockId, Object, Object>> listed = new ArrayList<>();
    for (int map = 0; map < maps.size(); map++) {
      for (int partition = startPartition; partition < endPartition; partition++) {
        long bytes = maps.get(map).get(partition).length;
        if (bytes > 0 && holdsMap.test(map)) {
          // The conversion to Scala reverses the list.
          listed.add(0, new Tuple3<>(new ShuffleBlockId(0, map, partition), bytes, map));
        }
      }
    }
    RangeQueue queue = new RangeQueue(RemoteExecutor.at(at));
    queue.addBlocks(Sequences.toScala(listed).iterator(), true, Long.MAX_VALUE);
    return queue;
  }

  /** Returns a well-formed UCX address at which nothing listens. */
  static PeerAddress ucxAddress(int id) {
    byte[] fields = new byte[40];
    fields[7] = (byte) id;
    CRC32C checksum = new CRC32C();
    checksum.update(fields);
    return PeerAddress.fromBytes(
        ByteBuffer.allocate(44).put(fields).putInt((int) checksum.getValue()).array());
  }

  public long leases() {
    return Counter.LEASES.value() - leasesBefore;
  }

  public void endTask() {
    context.markTaskCompleted(Option.empty());
  }

  @Override
  public void close() throws IOException {
    endTask();
    transports.forEach(Transport::close);
    assertThat(leases()).as("leases").isZero();
    assertThat(receive.usedBytes()).as("receive buffers").isZero();
    store.close();
    receive.close();
    staging.close();
    host.close();
    Files.delete(folder);
  }

  private final class Refusing implements MemoryBackend {
    private final HostMemory memory = new HostMemory();

    @Override
    public MemoryKind kind() {
      return MemoryKind.HOST;
    }

    @Override
    public long allocate(long bytes) throws MemoryException {
      if (outOfMemory) {
        throw new MemoryException("the test refuses");
      }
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
      memory.read(address, hostAddress, bytes);
    }
  }
}
