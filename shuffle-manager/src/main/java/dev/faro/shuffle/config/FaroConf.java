package dev.faro.shuffle.config;

import dev.faro.shuffle.format.Codec;
import dev.faro.transport.library.LibraryChoice;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/**
 * Faro's settings, and those of Spark's that it honours, checked.
 *
 * @param enabled the value at the start, which a job can override
 * @param blockIdReaders the same; parts of the names of classes that need the sort shuffle
 * @param securedBy the security setting that keeps UCX off the network, if any
 * @param sortFallback the setting under which only the sort shuffle is safe, if any
 * @param shuffleService whether Spark expects a map's files to be there when its executor is not
 * @param migrationAsked whether Spark moves the files of an executor that is decommissioned
 * @param diskCodec what Spark's settings say of compression
 * @param codecBlockBytes how much Spark's LZ4 or Snappy stream compresses at a time
 * @param maxOpenStreams how many serializer streams a map task may hold open at once
 * @param sparkRetryTime how long Spark's transport waits in all between its retries
 */
public record FaroConf(
    MemoryLimits memory,
    boolean enabled,
    List<String> blockIdReaders,
    boolean required,
    LibraryChoice ucxLibrary,
    Optional<String> ucxPorts,
    Optional<String> securedBy,
    Optional<String> sortFallback,
    boolean shuffleService,
    boolean migrationAsked,
    Codec diskCodec,
    int zstdLevel,
    long codecBlockBytes,
    int maxOpenStreams,
    boolean oldFetchProtocol,
    boolean localMode,
    Duration networkTimeout,
    Duration sparkRetryTime) {
  private static final String OLD_PROTOCOL = "spark.shuffle.useOldFetchProtocol";
  private static final String STORAGE_PLUGIN = "spark.shuffle.sort.io.plugin.class";
  private static final String LOCAL_DISK_PLUGIN =
      "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO";

  /** Throws {@link IllegalArgumentException} for a setting that is unknown or has a bad value. */
  public static FaroConf of(SparkConf conf) {
    rejectUnknownKeys(conf);
    String master = conf.get("spark.master", "");
    boolean localMode = master.equals("local") || master.startsWith("local[");
    boolean service = !localMode && conf.getBoolean("spark.shuffle.service.enabled", false);
    boolean migration =
        conf.getBoolean("spark.storage.decommission.enabled", false)
            && conf.getBoolean("spark.storage.decommission.shuffleBlocks.enabled", true);
    return new FaroConf(
        MemoryLimits.of(conf, MemoryLimits.Machine.current()),
        Setting.ENABLED.read(conf).orElse(true),
        Setting.BLOCK_ID_READERS.read(conf).orElse(List.of()),
        Setting.REQUIRED.read(conf).orElse(false),
        Setting.UCX_LIBRARY.read(conf).orElse(LibraryChoice.AUTO),
        Setting.UCX_PORTS.read(conf),
        Setting.TRUSTED_NETWORK.read(conf).orElse(false)
            ? Optional.empty()
            : firstEnabled(
                conf,
                "spark.authenticate",
                "spark.network.crypto.enabled",
                "spark.authenticate.enableSaslEncryption",
                "spark.ssl.rpc.enabled",
                "spark.io.encryption.enabled"),
        sortFallback(conf, service),
        service,
        migration,
        conf.getBoolean("spark.shuffle.compress", true)
            ? Codec.likeSparks(conf.get("spark.io.compression.codec", "lz4"))
            : Codec.RAW,
        conf.getInt("spark.io.compression.zstd.level", 1),
        codecBlockBytes(conf),
        conf.getInt("spark.shuffle.sort.bypassMergeThreshold", 200),
        conf.getBoolean(OLD_PROTOCOL, false),
        localMode,
        Duration.ofSeconds(conf.getTimeAsSeconds("spark.network.timeout", "120s")),
        Duration.ofSeconds(conf.getTimeAsSeconds("spark.shuffle.io.retryWait", "5s"))
            .multipliedBy(conf.getInt("spark.shuffle.io.maxRetries", 3)));
  }

  /** The old fetch protocol cannot ask for a range of index entries. */
  public boolean migration() {
    return migrationAsked && !oldFetchProtocol;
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

  private static Optional<String> sortFallback(SparkConf conf, boolean service) {
    if (!conf.get(STORAGE_PLUGIN, LOCAL_DISK_PLUGIN).equals(LOCAL_DISK_PLUGIN)) {
      return Optional.of(STORAGE_PLUGIN);
    }
    // That protocol cannot ask a service for a range of index entries.
    return firstEnabled(conf, "spark.shuffle.push.enabled")
        .or(() -> firstEnabled(conf, OLD_PROTOCOL).filter(key -> service));
  }

  private static long codecBlockBytes(SparkConf conf) {
    Codec codec = Codec.likeSparks(conf.get("spark.io.compression.codec", "lz4"));
    String name = codec == Codec.SNAPPY ? "snappy" : "lz4";
    return conf.getSizeAsBytes("spark.io.compression." + name + ".blockSize", "32k");
  }

  private static Optional<String> firstEnabled(SparkConf conf, String... keys) {
    return Stream.of(keys).filter(key -> conf.getBoolean(key, false)).findFirst();
  }
}
