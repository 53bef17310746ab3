package dev.faro.tools.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.zip.ZipFile;
import org.apache.spark.package$;
import scala.util.Properties;

/**
 * The RAPIDS Accelerator, for variants that share one GPU.
 *
 * @param gpuMib all the GPU memory of one executor, which Faro's pools share with RAPIDS' pool
 * @param ucxLibraries a folder with the UCX for RAPIDS' own UCX mode, unless the system has it
 */
public record RapidsSpec(Path jar, long gpuMib, Optional<String> ucxLibraries) {
  private static final String DEVICE_POOL = "spark.shuffle.faro.device.size";
  private static final String RAPIDS = "spark.rapids.";

  /**
   * The GPU memory that a process needs outside its pools: a CUDA context, kernels and UCX's
   * buffers.
   */
  private static final long CONTEXT_MIB = 1536;

  /** Returns the cluster with the RAPIDS options added, or unchanged without {@code --rapids}. */
  public static ClusterSpec addTo(ClusterSpec cluster, Arguments arguments, int variants) {
    Optional<String> jar = arguments.text("--rapids");
    if (jar.isEmpty()) {
      if (arguments.has("--gpu-memory") || arguments.has("--rapids-ucx")) {
        throw new CommandException("--gpu-memory and --rapids-ucx need --rapids");
      }
      return cluster;
    }
    RapidsSpec spec = parse(arguments, jar.get(), variants * cluster.executors());
    return new ClusterSpec(
        cluster.executors(),
        cluster.cores(),
        cluster.heapMib(),
        cluster.conf(),
        Optional.of(spec),
        cluster.link());
  }

  /** Reads the options. By default, {@code processes} executors share out the GPU's free memory. */
  private static RapidsSpec parse(Arguments arguments, String jar, int processes) {
    checkSupports(jar);
    return new RapidsSpec(
        Path.of(jar).toAbsolutePath(),
        arguments
            .text("--gpu-memory")
            .map(size -> ClusterSpec.mebibytes("--gpu-memory", size))
            .orElseGet(() -> freeGpuMib() / processes - CONTEXT_MIB),
        arguments.text("--rapids-ucx").map(folder -> Path.of(folder).toAbsolutePath().toString()));
  }

  /** Returns the name of RAPIDS' shim for this Spark release, such as {@code spark359}. */
  private static String shim() {
    return "spark" + package$.MODULE$.SPARK_VERSION().replace(".", "");
  }

  private static void checkSupports(String jar) {
    String scala = Properties.versionNumberString().replaceFirst("\\.\\d+$", "");
    try (ZipFile zip = new ZipFile(jar)) {
      if (zip.getEntry("rapids4spark-version-info.properties") == null) {
        throw Arguments.rejected("--rapids", jar, "the jar of the RAPIDS Accelerator");
      }
      String marker = shim() + "/META-INF/maven/com.nvidia/rapids-4-spark-sql_" + scala + "/";
      if (zip.stream().noneMatch(entry -> entry.getName().startsWith(marker))) {
        throw new CommandException(
            "%s does not support Spark %s with Scala %s; set SPARK_HOME to a Spark that it does"
                .formatted(jar, package$.MODULE$.SPARK_VERSION(), scala));
      }
    } catch (IOException e) {
      throw Arguments.rejected("--rapids", jar, "the jar of the RAPIDS Accelerator (" + e + ")");
    }
  }

  private static long freeGpuMib() {
    ProcessBuilder query =
        new ProcessBuilder(
            "nvidia-smi", "--id=0", "--query-gpu=memory.free", "--format=csv,noheader,nounits");
    try {
      return Long.parseLong(
          new String(query.start().getInputStream().readAllBytes(), UTF_8).strip());
    } catch (IOException | NumberFormatException e) {
      throw new CommandException(
          "--rapids needs a GPU, and nvidia-smi shows none; if there is one, give --gpu-memory", e);
    }
  }

  /** Returns the host memory of one executor off the heap: Faro's pool, and a third more. */
  static long offHeapMib(ClusterSpec cluster) {
    return cluster.poolMib() * 4 / 3;
  }

  /** Returns RAPIDS' settings for a variant. The user's own override them. */
  Map<String, String> settings(ShuffleVariant variant, ClusterSpec cluster) {
    long offHeap = offHeapMib(cluster);
    Map<String, String> settings = new TreeMap<>();
    settings.put("spark.plugins", "com.nvidia.spark.SQLPlugin");
    settings.put("spark.driver.extraClassPath", jar.toString());
    settings.put("spark.executor.extraClassPath", jar.toString());
    settings.put("spark.locality.wait", "0");
    settings.put("spark.sql.files.maxPartitionBytes", "256m");
    settings.put(RAPIDS + "sql.concurrentGpuTasks", "3");
    settings.put(RAPIDS + "memory.gpu.allocSize", gpuMib + "m");
    settings.put(RAPIDS + "memory.pinnedPool.size", offHeap / 4 + "m");
    settings.put(RAPIDS + "memory.host.spillStorageSize", offHeap + "m");
    switch (variant) {
      case FARO -> addFaro(settings, cluster);
      case MULTITHREADED -> addMultithreaded(settings, offHeap);
      case UCX -> addUcx(settings);
      default -> {}
    }
    return settings;
  }

  private void addFaro(Map<String, String> settings, ClusterSpec cluster) {
    String given = cluster.conf().get(DEVICE_POOL);
    long pool = given == null ? gpuMib * 3 / 5 : ClusterSpec.mebibytes(DEVICE_POOL, given);
    String inFlight = cluster.conf().getOrDefault("spark.reducer.maxSizeInFlight", "48m");
    long receive =
        cluster.cores() * ClusterSpec.mebibytes("spark.reducer.maxSizeInFlight", inFlight);
    if (pool + receive >= gpuMib) {
      throw new CommandException(
          "Faro's pools would take all %d MiB of an executor's GPU memory; lower %s or raise --gpu-memory"
              .formatted(gpuMib, DEVICE_POOL));
    }
    settings.put(DEVICE_POOL, pool + "m");
    settings.put(RAPIDS + "memory.gpu.allocSize", gpuMib - pool - receive + "m");
    settings.put(RAPIDS + "memory.host.spillStorageSize", offHeapMib(cluster) / 4 + "m");
  }

  /**
   * Has RAPIDS serialize map output on the GPU, and keep it uncompressed in pinned memory with no
   * files.
   */
  private static void addMultithreaded(Map<String, String> settings, long offHeap) {
    settings.put(RAPIDS + "shuffle.mode", "MULTITHREADED");
    settings.put(RAPIDS + "shuffle.multithreaded.skipMerge", "true");
    settings.put(RAPIDS + "shuffle.multiThreaded.reader.threads", "8");
    settings.put(RAPIDS + "shuffle.multiThreaded.writer.threads", "8");
    settings.put(RAPIDS + "shuffle.kudo.serializer.write.mode", "GPU");
    settings.put(RAPIDS + "memory.host.offHeapLimit.enabled", "true");
    settings.put(RAPIDS + "memory.host.offHeapLimit.size", offHeap + "m");
    settings.put(RAPIDS + "memory.pinnedPool.size", offHeap * 3 / 4 + "m");
    settings.remove(RAPIDS + "memory.host.spillStorageSize");
    settings.put("spark.shuffle.compress", "false");
    settings.put("spark.local.dir", ShuffleVariant.MEMORY_FOLDER);
  }

  /** Selects RAPIDS' UCX mode, with the variables that RAPIDS' manual gives for one host. */
  private void addUcx(Map<String, String> settings) {
    settings.put(RAPIDS + "shuffle.mode", "UCX");
    Map.of(
            "ERROR_SIGNALS", "",
            "MEMTYPE_CACHE", "n",
            "RCACHE_ENABLE", "n",
            "TLS", "cuda_copy,cuda_ipc,tcp",
            "RNDV_SCHEME", "put_zcopy",
            "MAX_RNDV_RAILS", "1")
        .forEach((name, value) -> settings.put("spark.executorEnv.UCX_" + name, value));
    ucxLibraries.ifPresent(folder -> settings.put("spark.executor.extraLibraryPath", folder));
  }

  static String ownShuffleManager() {
    return "com.nvidia.spark.rapids." + shim() + ".RapidsShuffleManager";
  }
}
