package dev.faro.shuffle;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Pool;
import dev.faro.shuffle.client.BlockSource;
import dev.faro.shuffle.client.ClientContext;
import dev.faro.shuffle.client.ExecutorLiveness;
import dev.faro.shuffle.client.FetchClock;
import dev.faro.shuffle.client.PeerLinks;
import dev.faro.shuffle.client.Route;
import dev.faro.shuffle.client.UcxPeers;
import dev.faro.shuffle.client.source.FileSource;
import dev.faro.shuffle.client.source.LocalSource;
import dev.faro.shuffle.client.source.NettyClient;
import dev.faro.shuffle.client.source.NettySource;
import dev.faro.shuffle.client.source.UcxSource;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.metrics.Monitor;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.records.FaroWriter;
import dev.faro.shuffle.server.UcxServer;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.DeviceHeap;
import dev.faro.shuffle.storage.ShuffleFiles;
import dev.faro.transport.PeerAddress;
import dev.faro.transport.Transport;
import java.io.File;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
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
 * Faro's components on one executor, created once under the manager's lock. UCX closes before the
 * store, and the store before the pools.
 */
final class ExecutorEnv implements AutoCloseable {
  private static final int COPY_THREADS = 8;

  private final ExecutorService copyThreads = threads("faro-staging", COPY_THREADS);
  private final ExecutorService connectThreads =
      Executors.newCachedThreadPool(daemons("faro-fetch"));
  private final @Nullable Transport ucx;
  private final Pools pools;
  private final BlockStore store;
  private final FaroWriter.Shared writerContext;
  private final ClientContext client;
  private final @Nullable DeviceHeap deviceHeap;

  ExecutorEnv(FaroConf conf, ShuffleFiles shuffleFiles, LogOnce log, Monitor monitor) {
    BlockManager blockManager = SparkEnv.get().blockManager();
    BlockManagerId self = blockManager.shuffleServerId();
    DiskBlockManager disk = blockManager.diskBlockManager();

    List<Path> localDirs = Stream.of(disk.localDirs()).map(File::toPath).toList();
    // Unpack native libraries beside the block manager's directories, so that the cluster manager
    // removes them if the executor is killed.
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
            // Compressing the last third of what fits about doubles the room.
            pools.tiers.stream().mapToLong(Pool::capBytes).sum() / 3 * 2,
            log);
    if (ucx != null) {
      ucx.serve(new UcxServer(store, pools.staging, copyThreads));
    }
    int port = blockManager.blockManagerId().port();
    writerContext =
        new FaroWriter.Shared(
            conf, store, ExecutorAddress.addTo(self, port, ucx == null ? null : ucx.address()));
    NettyClient netty = new NettyClient(blockManager, encryption, connectThreads);
    Map<Route, BlockSource> sources = new EnumMap<>(Route.class);
    sources.put(Route.LOCAL, new LocalSource(store, pools.receive));
    sources.put(Route.NETTY, new NettySource(netty, !conf.oldFetchProtocol(), log));
    sources.put(Route.FILES, new FileSource(netty, log));
    if (ucx != null) {
      sources.put(Route.UCX, new UcxSource(ucx, pools.landing, log));
    }
    client =
        new ClientContext(
            conf,
            self.executorId(),
            pools.receive,
            sources,
            new UcxPeers(this::reaches, log, conf.networkTimeout().dividedBy(2)),
            new PeerLinks(conf, self.host(), ucx != null && ucx.hasRdma(), log),
            new ExecutorLiveness(id -> Cluster.isRegistered(blockManager, id), System::nanoTime),
            FetchClock.SYSTEM);
    deviceHeap = gpu == null ? null : new DeviceHeap(gpu, pools.forDeviceInput, store);
    hardware.logStartup(gpu);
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

  FaroWriter.Shared writerContext() {
    return writerContext;
  }

  @Nullable DeviceHeap deviceHeap() {
    return deviceHeap;
  }

  ClientContext client() {
    return client;
  }

  /** Memory that a running task still uses is freed when that task releases it. */
  @Override
  public void close() {
    copyThreads.shutdown();
    connectThreads.shutdownNow();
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
