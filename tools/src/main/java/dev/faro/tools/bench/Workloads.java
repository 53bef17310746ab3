package dev.faro.tools.bench;

import dev.faro.tools.bench.BytePairs.Shape;
import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.ShuffleService;
import dev.faro.tools.tpch.TpchData;
import dev.faro.tools.tpch.TpchQueries;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The workloads, by name. Their sizes are for 2 M rows a core, and scale with {@code rowsPerCore}.
 *
 * @param cache where generated tables are kept
 */
record Workloads(ClusterSpec cluster, int rowsPerCore, Path cache) {
  private static final String DEFAULT = "repartition-64,repartition-200,repartition-1000";
  static final int USUAL_ROWS_PER_CORE = 2_000_000;

  /** Under RAPIDS the GPU does the work, so sizes do not follow the number of cores. */
  private static final long GPU_ROWS = 400_000_000;

  private static final int GPU_MAPS = 32;
  private static final int GPU_TPCH_SCALE = 30;

  String defaults() {
    return onGpu() ? "repartition-200,repartition-2000,tpch" : DEFAULT;
  }

  private boolean onGpu() {
    return cluster.rapids().isPresent();
  }

  /** Returns the workloads that a comma-separated list names. */
  List<Workload> select(String names) {
    Map<String, List<Workload>> known = known();
    Set<Workload> chosen = new LinkedHashSet<>();
    for (String name : Arrays.stream(names.split(",", -1)).map(String::strip).toList()) {
      if (known.containsKey(name)) {
        chosen.addAll(known.get(name));
      } else if (name.matches("repartition-[1-9][0-9]{0,4}")) {
        chosen.add(repartition(name, Integer.parseInt(name.substring(name.indexOf('-') + 1))));
      } else if (name.matches(TpchQuery.PREFIX + "([1-9]|1[0-9]|2[0-2])")) {
        chosen.add(tpch(Integer.parseInt(name.substring(TpchQuery.PREFIX.length()))));
      } else {
        throw Arguments.rejected(
            "--workloads",
            names,
            "some of " + defaults().replace(",tpch", "") + "," + String.join(",", known.keySet()));
      }
    }
    chosen.forEach(this::checkFitsCluster);
    return List.copyOf(chosen);
  }

  private void checkFitsCluster(Workload workload) {
    if (workload instanceof RemoteBlock && cluster.executors() < 2) {
      throw new CommandException(workload.name() + " needs --executors 2 or more");
    }
    Map<String, String> settings = cluster.withDefaults(workload.settings()).conf();
    if (cluster.link().isPresent() && Boolean.parseBoolean(settings.get(ShuffleService.ENABLED))) {
      throw new CommandException(
          workload.name()
              + " uses the shuffle service, which the hosts of --link and --delay lack");
    }
  }

  private Workload repartition(String name, int width) {
    return onGpu()
        ? new Repartition(name, GPU_MAPS, width, Math.round(GPU_ROWS * share()), Map.of())
        : new Repartition(width, scaled(USUAL_ROWS_PER_CORE));
  }

  private Map<String, List<Workload>> known() {
    Map<String, List<Workload>> known = onGpu() ? new LinkedHashMap<>() : withoutRapids();
    known.put("tpch", TpchQueries.ALL.stream().map(this::tpch).toList());
    return known;
  }

  private Map<String, List<Workload>> withoutRapids() {
    long rows = scaled(USUAL_ROWS_PER_CORE);
    long wideBytes = scaled(1 << 30);
    int cores = cluster.totalCores();
    Map<String, List<Workload>> known = new LinkedHashMap<>();
    Stream.<Workload>of(
            new BytePairs("values-256k", Shape.READ, 64, scaled(1024), 256 << 10, 256),
            new RandomBlocks("blocks-64k", Math.toIntExact(scaled(32)), 64, 1, 64 << 10),
            oneBlock(),
            new LineitemRepartition(tpchData()),
            new BytePairs("batches-4m", Shape.READ, 16, scaled(64), 4 << 20, 4),
            new BytePairs("group-by", Shape.GROUP, 64, scaled(100_000), 1000, 256),
            new BytePairs("terasort", Shape.SORT, 200, scaled(1_000_000), 92, 256),
            new SkewedJoin(rows),
            new Repartition("small-pool", 200, 200, rows, Map.of(ClusterSpec.POOL, "64m")),
            new Repartition(
                "tcp",
                200,
                200,
                rows,
                Map.of(
                    "spark.executorEnv.UCX_TLS",
                    "tcp",
                    "spark.shuffle.readHostLocalDisk",
                    "false")),
            new Repartition(
                "wide-maps",
                cores,
                10_000,
                wideBytes / Repartition.ROW_BYTES,
                Map.of(ClusterSpec.POOL, wideBytes / cluster.executors() / 10 + "b")),
            new Repartition("service", 200, 200, rows, Map.of(ShuffleService.ENABLED, "true")),
            new ShuffleServiceRead(
                new BytePairs("service-files", Shape.READ, 200, scaled(1_000_000), 92, 16)),
            new DeviceBlocks("device-64k", 64 << 10, cores),
            new DeviceBlocks("device-1m", 1 << 20, cores),
            new DeviceBlocks("device-16m", 16 << 20, cores))
        .forEach(workload -> known.put(workload.name(), List.of(workload)));
    return known;
  }

  /** Returns one block of 1 GiB. One task reads it, so its size does not follow the cores. */
  private Workload oneBlock() {
    int values = (int) Math.max(1, Math.round(4096 * share()));
    RandomBlocks block = new RandomBlocks("one-block", 1, 1, values, 256 << 10);
    // The usual pool would be just too small, and the workload would time the disk.
    long poolMib = Math.max(cluster.poolMib(), (block.bytes() >> 20) * 5 / 4);
    return new RemoteBlock(block, Map.of(ClusterSpec.POOL, poolMib + "m"));
  }

  private Workload tpch(int query) {
    return new TpchQuery(tpchData(), query);
  }

  /** Returns TPC-H at scale 0.125 for each core, or at a fixed scale under RAPIDS. */
  private TpchData tpchData() {
    long thousandths = onGpu() ? Math.round(1000 * GPU_TPCH_SCALE * share()) : scaled(125);
    return TpchData.under(cache, Math.max(10, thousandths) / 1000.0);
  }

  private double share() {
    return (double) rowsPerCore / USUAL_ROWS_PER_CORE;
  }

  private long scaled(long perCore) {
    return Math.max(
        1, Math.round((double) perCore * rowsPerCore / USUAL_ROWS_PER_CORE * cluster.totalCores()));
  }
}
