package dev.faro.shuffle.client;

import dev.faro.memory.HostMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.client.source.UcxSource;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.server.UcxServer;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.transport.Options;
import dev.faro.transport.RdmaOptions;
import dev.faro.transport.Transport;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTracker$;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/**
 * Measures what grows with a shuffle's shape: {@code ScaleStudy MAPS PARTITIONS PEERS}. Each peer
 * is a real store and UCX worker, all in this JVM. Blocks have eight bytes, so that reading them is
 * all overhead. It needs Spark 3.5.
 */
public final class ScaleStudy {
  private static final SparkConf SPARK = new SparkConf(false);
  private static final FaroConf CONF = FaroConf.of(SPARK);
  private static final byte[] BLOCK = new byte[8];
  private static final int READS = 200;

  private final int partitions;
  private final MapStatus[] statuses;
  private final List<Executor> peers = new ArrayList<>();

  private record Executor(BlockManagerId location, Transport ucx, BlockStore store) {}

  private ScaleStudy(int maps, int partitions, int peerCount) throws Exception {
    this.partitions = partitions;
    this.statuses = new MapStatus[maps];
    for (int id = 0; id < peerCount; id++) {
      peers.add(start(String.valueOf(id)));
    }
  }

  private static ClientContext startReader(String id) throws Exception {
    Executor self = start(id);
    Pool receive = pool(self.ucx, CONF.memory().receiveBytes());
    UcxPeers seen = new UcxPeers(self.ucx::reaches, new LogOnce(), Duration.ofMinutes(1));
    return new ClientContext(
        CONF,
        id,
        receive,
        Map.of(Route.UCX, new UcxSource(self.ucx, null, new LogOnce())),
        seen,
        new PeerLinks(CONF, "host", true, new LogOnce()),
        null,
        FetchClock.SYSTEM);
  }

  public static void main(String[] arguments) throws Exception {
    int[] shape = Arrays.stream(arguments).mapToInt(Integer::parseInt).toArray();
    new ScaleStudy(shape[0], shape[1], shape[2]).run();
  }

  private static Executor start(String id) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    Transport ucx =
        Transport.start(
            UcxLibrary.load(LibraryChoice.AUTO, List.of(), false),
            new Options(
                "study",
                loopback,
                null,
                null,
                false,
                0,
                RdmaOptions.ANY_CARD,
                Duration.ofMinutes(1)));
    BlockStore store =
        new BlockStore(
            CONF,
            List.of(pool(ucx, 1L << 40)),
            List.of(),
            null,
            null,
            Long.MAX_VALUE,
            new LogOnce());
    ucx.serve(new UcxServer(store, pool(ucx, CONF.memory().stagingBytes()), Runnable::run));
    BlockManagerId plain = BlockManagerId.apply(id, "host-" + id, 7337, Option.empty());
    return new Executor(ExecutorAddress.addTo(plain, 7337, ucx.address()), ucx, store);
  }

  private static Pool pool(Transport ucx, long bytes) {
    return new Pool(new HostMemory(), bytes, 16 << 20, ucx::register, refusal -> {});
  }

  private void run() throws Exception {
    long blocks = (long) statuses.length * partitions;
    long heap = usedHeap();
    long[] sizes = null;
    for (int map = 0; map < statuses.length; map++) {
      sizes = write(map);
    }
    show("index, bytes a block", (double) (usedHeap() - heap) / blocks);

    for (boolean withAddresses : List.of(false, true)) {
      for (int map = 0; map < statuses.length; map++) {
        BlockManagerId at = peers.get(map % peers.size()).location;
        BlockManagerId plain =
            BlockManagerId.apply(at.executorId(), at.host(), at.port(), Option.empty());
        statuses[map] = SparkShims.mapStatus(withAddresses ? at : plain, sizes, map, 0);
      }
      show(
          "map statuses that the driver sends, KiB, " + (withAddresses ? "Faro" : "stock"),
          statusBytes() / 1024.0);
    }
    show("executor address, bytes", peers.get(0).location.topologyInfo().get().length());
    // So that what a worker pays only once is not counted as a connection's.
    read(startReader("first"), list(0));
    ClientContext reader = startReader("second");
    measureConnections(reader);
    measureReads(reader);
  }

  private long[] write(int map) throws IOException {
    try (MapOutputWriter output =
        peers.get(map % peers.size()).store.newOutput(0, map, partitions)) {
      output.startPass((long) partitions * BLOCK.length, partitions);
      for (int partition = 0; partition < partitions; partition++) {
        output.append(partition, (to, bytes) -> RawMemory.copy(BLOCK, 0, to, bytes), BLOCK.length);
      }
      return output.publish(0).sizes();
    }
  }

  private long statusBytes() {
    var chunks =
        MapOutputTracker$.MODULE$.serializeOutputStatuses(
            statuses, null, true, Integer.MAX_VALUE, SPARK);
    return chunks._1().length;
  }

  /** The first peer pays for the reader's own buffers, so only the others count. */
  private void measureConnections(ClientContext reader) throws IOException {
    List<RangeQueue> queues = list(0);
    read(reader, queues.subList(0, 1));
    long files = openFiles();
    long resident = residentKib();
    long start = System.nanoTime();
    for (int i = 1; i < queues.size(); i++) {
      read(reader, queues.subList(i, i + 1));
    }
    int count = queues.size() - 1;
    show("first read from a peer, ms", (System.nanoTime() - start) / 1e6 / count);
    show("descriptors a connection, both ends", (double) (openFiles() - files) / count);
    show("resident KiB a connection, both ends", (double) (residentKib() - resident) / count);
  }

  private void measureReads(ClientContext reader) {
    double[] locations = new double[READS];
    double[] reading = new double[READS];
    long gets = Counter.snapshot().get("read.gets");
    for (int i = 0; i < READS; i++) {
      long start = System.nanoTime();
      List<RangeQueue> queues = list((int) (i * 7919L % partitions));
      long listed = System.nanoTime();
      if (read(reader, queues) != statuses.length) {
        throw new AssertionError("A reducer missed blocks");
      }
      locations[i] = (listed - start) / 1e6;
      reading[i] = (System.nanoTime() - listed) / 1e6;
    }
    show("a reducer lists its blocks, ms", median(locations));
    show("a reducer locates, gets and checks them, ms", median(reading));
    show("gets a reducer", (double) (Counter.snapshot().get("read.gets") - gets) / READS);
    List<List<RangeQueue>> held =
        new ArrayList<>(IntStream.range(0, 16).mapToObj(this::list).toList());
    long heap = usedHeap();
    long maps = (long) held.size() * statuses.length;
    held.clear();
    show("a reducer's list, bytes a map", (double) (heap - usedHeap()) / maps);
  }

  private List<RangeQueue> list(int partition) {
    var listed =
        MapOutputTracker$.MODULE$
            .convertMapStatuses(
                0, partition, partition + 1, statuses, 0, statuses.length, Option.empty())
            .iter();
    List<RangeQueue> queues = new ArrayList<>();
    while (listed.hasNext()) {
      var blocks = listed.next();
      RangeQueue queue = new RangeQueue(RemoteExecutor.at(blocks._1()));
      queue.addBlocks(blocks._2().iterator(), true, Long.MAX_VALUE);
      queues.add(queue);
    }
    return queues;
  }

  /** Returns how many blocks came. */
  private long read(ClientContext reader, List<RangeQueue> queues) {
    TaskContext context = TaskContext$.MODULE$.empty();
    var metrics = context.taskMetrics().createTempShuffleReadMetrics();
    MapLocations locations = new MapLocations(0, partitions, 0, statuses.length, 0, 1);
    try (FetchScheduler scheduler =
        new FetchScheduler(new ReadTask(reader, locations, context, metrics), queues, null)) {
      while (scheduler.next() != null) {}
    }
    return metrics.remoteBlocksFetched();
  }

  /** Measures only the second half, when the code is warm. */
  private static double median(double[] times) {
    return Arrays.stream(times, READS / 2, READS).sorted().toArray()[READS / 4];
  }

  private static long usedHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  private static long openFiles() {
    return new File("/proc/self/fd").list().length;
  }

  private static long residentKib() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static void show(String what, double figure) {
    System.out.printf("%10.2f  %s%n", figure, what);
  }
}
