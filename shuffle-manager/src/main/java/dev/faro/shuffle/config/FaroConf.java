package dev.faro.shuffle.config;

import dev.faro.shuffle.protocol.Codec;
import dev.faro.transport.library.LibraryChoice;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/**
 * The validated settings: Faro's own, and those of Spark's that it honours.
 *
 * @param enabled the value at the start, which a job can override
 * @param blockIdReaders parts of class names that need the sort shuffle; a job can override it too
 * @param securedBy the security setting that keeps UCX off the network, if any
 * @param sortFallback the setting under which only the sort shuffle is safe, if any
 * @param shuffleService whether Spark expects a map's files to be there when its executor is not
 * @param migrationRequested whether Spark moves the files of an executor that is decommissioned
 * @param diskCodec the codec that Spark's compression settings select
 * @param codecBlockBytes how much Spark's LZ4 or Snappy stream compresses at a time
 * @param maxOpenStreams how many serializer streams a map task may hold open at once
 */
public record FaroConf(
    MemoryLimits memory,
    boolean enabled,
    List<String> blockIdReaders,
    boolean required,
    LibraryChoice ucxLibrary,
    Optional<String> ucxPorts,
    Optional<List<String>> rdmaCards,
    Optional<String> securedBy,
    Optional<String> sortFallback,
    boolean shuffleService,
    boolean migrationRequested,
    Codec diskCodec,
    int zstdLevel,
    long codecBlockBytes,
    int maxOpenStreams,
    boolean oldFetchProtocol,
    boolean localMode,
    Timeouts timeouts) {
  private static final String OLD_PROTOCOL = "spark.shuffle.useOldFetchProtocol";
  private static final String RPC_TLS = "spark.ssl.rpc.enabled";
  private static final String STORAGE_PLUGIN = "spark.shuffle.sort.io.plugin.class";
  private static final String LOCAL_DISK_PLUGIN =
      "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO";

  /** Throws {@link IllegalArgumentException} for a setting that is unknown or has a bad value. */
  public static FaroConf of(SparkConf conf) {
    rejectUnknownKeys(conf);
    String master = conf.get("spark.master", "");
    boolean localMode = master.equals("local") || master.startsWith("local[");
    SparkSettings spark = new SparkSettings(conf);
    boolean service = !localMode && spark.isOn("spark.shuffle.service.enabled");
    boolean migration =
        spark.isOn("spark.storage.decommission.enabled")
            && spark.isOn("spark.storage.decommission.shuffleBlocks.enabled");
    Codec codec =
        spark.isOn("spark.shuffle.compress")
            ? Codec.forSparkCodec(spark.get("spark.io.compression.codec", String.class))
            : Codec.RAW;
    return new FaroConf(
        MemoryLimits.of(conf, MemoryLimits.Machine.current()),
        Setting.ENABLED.read(conf).orElse(true),
        Setting.BLOCK_ID_READERS.read(conf).orElse(List.of()),
        Setting.REQUIRED.read(conf).orElse(false),
        Setting.UCX_LIBRARY.read(conf).orElse(LibraryChoice.AUTO),
        Setting.UCX_PORTS.read(conf),
        Setting.RDMA_CARDS.read(conf),
        Setting.TRUSTED_NETWORK.read(conf).orElse(false) ? Optional.empty() : securedBy(spark),
        sortFallback(spark, service),
        service,
        migration,
        codec,
        codec == Codec.ZSTD ? spark.get("spark.io.compression.zstd.level", Integer.class) : 1,
        codecBlockBytes(spark, codec),
        spark.get("spark.shuffle.sort.bypassMergeThreshold", Integer.class),
        spark.isOn(OLD_PROTOCOL),
        localMode,
        Timeouts.of(conf));
  }

  /** How long a peer may stay silent. */
  public Duration networkTimeout() {
    return timeouts.network();
  }

  /** Whether output migrates. The old fetch protocol cannot request ranges of index entries. */
  public boolean migration() {
    return migrationRequested && !oldFetchProtocol;
  }

  private static void rejectUnknownKeys(SparkConf conf) {
    List<String> known = Setting.ALL.stream().map(Setting::key).toList();
    for (Tuple2<String, String> entry : conf.getAll()) {
      if (entry._1().startsWith(Setting.PREFIX) && !known.contains(entry._1())) {
        throw new IllegalArgumentException(
            "Faro does not know %s=%s: it accepts %s"
                .formatted(entry._1(), entry._2(), String.join(", ", known)));
      }
    }
  }

  private static Optional<String> securedBy(SparkSettings spark) {
    // Spark 3.5 ignores the setting for TLS, and Spark 4 reads it without a definition.
    boolean tls = Boolean.parseBoolean(spark.conf().get(RPC_TLS, "false").trim());
    return firstEnabled(
            spark,
            "spark.authenticate",
            "spark.network.crypto.enabled",
            "spark.authenticate.enableSaslEncryption")
        .or(() -> Optional.of(RPC_TLS).filter(key -> tls))
        .or(() -> firstEnabled(spark, "spark.io.encryption.enabled"));
  }

  private static Optional<String> sortFallback(SparkSettings spark, boolean service) {
    if (!spark.get(STORAGE_PLUGIN, String.class).equals(LOCAL_DISK_PLUGIN)) {
      return Optional.of(STORAGE_PLUGIN);
    }
    // The old fetch protocol cannot ask the shuffle service for a range of index entries.
    return firstEnabled(spark, "spark.shuffle.push.enabled")
        .or(() -> firstEnabled(spark, OLD_PROTOCOL).filter(key -> service));
  }

  private static long codecBlockBytes(SparkSettings spark, Codec codec) {
    return switch (codec) {
      case LZ4 -> spark.get("spark.io.compression.lz4.blockSize", Long.class);
      case SNAPPY -> spark.get("spark.io.compression.snappy.blockSize", Long.class);
      default -> 0;
    };
  }

  private static Optional<String> firstEnabled(SparkSettings spark, String... keys) {
    return Stream.of(keys).filter(spark::isOn).findFirst();
  }
}
