package dev.faro.shuffle;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.memory.CudaDriver;
import dev.faro.shuffle.client.ClientContext;
import dev.faro.shuffle.client.ExecutorLiveness;
import dev.faro.shuffle.client.NettyClient;
import dev.faro.shuffle.client.UcxPeers;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.device.DeviceHeap;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.metrics.Monitor;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.records.FaroWriter;
import dev.faro.shuffle.server.UcxServer;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.ShuffleFiles;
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
final class ExecutorEnv implements AutoCloseable {
  private static final int STAGING_THREADS = 8;

  private final ExecutorService stagers = threads("faro-staging", STAGING_THREADS);
  private final ExecutorService connectors = Executors.newCachedThreadPool(daemons("faro-fetch"));
  private final @Nullable Transport ucx;
  private final Pools pools;
  private final BlockStore store;
  private final FaroWriter.Shared writing;
  private final ClientContext routes;
  private final @Nullable DeviceHeap deviceHeap;

  ExecutorEnv(FaroConf conf, ShuffleFiles shuffleFiles, LogOnce log, Monitor monitor) {
    BlockManager blockManager = SparkEnv.get().blockManager();
    BlockManagerId self = blockManager.shuffleServerId();
    DiskBlockManager disk = blockManager.diskBlockManager();

    List<Path> localDirs = Stream.of(disk.localDirs()).map(File::toPath).toList();
    // Beside the block manager's directories, so the cluster manager removes what a kill leaves.
    Hardware hardware = new Hardware(conf, log, localDirs.stream().map(Path::getParent).toList());
    CudaDriver gpu = hardware.openGpu();
    ucx = hardware.startUcx(SparkEnv.get().conf().get("spark.app.id", ""), self.host(), gpu);
    pools = new Pools(conf.memory(), gpu, ucx, log);
    Encryption encryption = Encryption.ofApplication();
    store =
        new BlockStore(
            conf,
            pools.tiers,
            localDirs,
            shuffleFiles,
            encryption,
            new CompressionPolicy(blockManager, hardware.usesRdma(), log),
            log);
    if (ucx != null) {
      ucx.serve(new UcxServer(store, pools.staging, stagers));
    }
    int port = blockManager.blockManagerId().port();
    writing =
        new FaroWriter.Shared(
            conf, store, ExecutorAddress.stamp(self, port, ucx == null ? null : ucx.address()));
    routes =
        new ClientContext(
            conf,
            self.executorId(),
            store,
            pools.receive,
            pools.landing,
            ucx,
            new NettyClient(blockManager, encryption, connectors),
            new UcxPeers(this::reaches, log, conf.networkTimeout().dividedBy(2)),
            new ExecutorLiveness(id -> Cluster.isRegistered(blockManager, id), System::nanoTime));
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

  ClientContext routes() {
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
    if (ucx == null || ucx.hasReleasedMemory()) {
      pools.close();
    }
  }
}
