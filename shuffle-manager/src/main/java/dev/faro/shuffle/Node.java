package dev.faro.shuffle;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.memory.CudaDriver;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.device.DeviceHeap;
import dev.faro.shuffle.fetch.Departures;
import dev.faro.shuffle.fetch.Peers;
import dev.faro.shuffle.fetch.Routes;
import dev.faro.shuffle.fetch.SparkClient;
import dev.faro.shuffle.format.Encryption;
import dev.faro.shuffle.monitor.Monitor;
import dev.faro.shuffle.ops.Notices;
import dev.faro.shuffle.protocol.Card;
import dev.faro.shuffle.serve.UcxServer;
import dev.faro.shuffle.spark.Cluster;
import dev.faro.shuffle.store.BlockStore;
import dev.faro.shuffle.tier.Shelf;
import dev.faro.shuffle.write.FaroWriter;
import dev.faro.transport.PeerAddress;
import dev.faro.transport.Transport;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.DiskBlockManager;
import org.jspecify.annotations.Nullable;

/**
 * The parts of Faro on one executor, put together once, under the manager's lock. UCX closes before
 * the store, and the store before the pools.
 */
final class Node implements AutoCloseable {
  private static final int STAGING_THREADS = 8;

  private final ExecutorService stagers = threads("faro-staging", STAGING_THREADS);
  private final ExecutorService connectors = Executors.newCachedThreadPool(daemons("faro-fetch"));
  private final @Nullable Transport ucx;
  private final Pools pools;
  private final BlockStore store;
  private final FaroWriter.Shared writing;
  private final Routes routes;
  private final @Nullable DeviceHeap deviceHeap;

  Node(FaroConf conf, Shelf shelf, Notices notices, Monitor monitor) {
    BlockManager blockManager = SparkEnv.get().blockManager();
    BlockManagerId self = blockManager.shuffleServerId();
    DiskBlockManager disk = blockManager.diskBlockManager();

    List<Path> localDirs = Stream.of(disk.localDirs()).map(File::toPath).toList();
    // Beside the block manager's directories, so the cluster manager removes what a kill leaves.
    Hardware hardware =
        new Hardware(conf, notices, localDirs.stream().map(Path::getParent).toList());
    CudaDriver gpu = hardware.openGpu();
    ucx = hardware.startUcx(SparkEnv.get().conf().get("spark.app.id", ""), self.host(), gpu);
    pools = new Pools(conf.memory(), gpu, ucx, notices);
    Encryption encryption = Encryption.ofApplication();
    store =
        new BlockStore(
            conf,
            pools.tiers,
            localDirs,
            shelf,
            encryption,
            new SlowNetwork(blockManager, hardware.usesRdma(), notices),
            notices);
    if (ucx != null) {
      ucx.serve(new UcxServer(store, pools.staging, stagers));
    }
    int port = blockManager.blockManagerId().port();
    writing =
        new FaroWriter.Shared(
            conf, store, Card.stamp(self, port, ucx == null ? null : ucx.address()));
    routes =
        new Routes(
            conf,
            self.executorId(),
            store,
            pools.receive,
            pools.landing,
            ucx,
            new SparkClient(blockManager, encryption, connectors),
            new Peers(this::reaches, notices, conf.networkTimeout().dividedBy(2)),
            new Departures(id -> Cluster.isRegistered(blockManager, id), System::nanoTime));
    deviceHeap = gpu == null ? null : new DeviceHeap(gpu, pools.forDeviceInput, store);
    hardware.announce(gpu);
    monitor.startOnExecutor(hardware.ucxName(), pools.tiers, pools.receive, pools.staging);
  }

  private boolean reaches(PeerAddress peer) {
    return ucx != null && ucx.reaches(peer);
  }

  private static ExecutorService threads(String name, int most) {
    ThreadPoolExecutor threads =
        new ThreadPoolExecutor(most, most, 30, SECONDS, new LinkedBlockingQueue<>(), daemons(name));
    threads.allowCoreThreadTimeOut(true);
    return threads;
  }

  private static ThreadFactory daemons(String name) {
    return work -> {
      Thread thread = new Thread(work, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  BlockStore store() {
    return store;
  }

  FaroWriter.Shared writing() {
    return writing;
  }

  @Nullable DeviceHeap deviceHeap() {
    return deviceHeap;
  }

  Routes routes() {
    return routes;
  }

  /** Memory that a running task still uses is freed when that task lets go of it. */
  @Override
  public void close() {
    stagers.shutdown();
    connectors.shutdownNow();
    if (ucx != null) {
      ucx.close();
    }
    store.close();
    if (deviceHeap != null) {
      deviceHeap.close();
    }
    if (ucx == null || ucx.hasLetGo()) {
      pools.close();
    }
  }
}
