package dev.faro.shuffle.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Decompressor;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faro takes every value of Spark's settings that Spark takes, and understands it alike. */
class SparkSettingsTest {
  private static final String NETWORK = "spark.network.timeout";
  private static final String CONNECTION = "spark.shuffle.io.connectionTimeout";
  private static final String RETRIES = "spark.shuffle.io.maxRetries";
  private static final String RETRY_WAIT = "spark.shuffle.io.retryWait";

  @ParameterizedTest
  @CsvSource({
    "spark.authenticate, true",
    "spark.network.crypto.enabled, true",
    "spark.authenticate.enableSaslEncryption, true",
    "spark.io.encryption.enabled, true",
    "spark.shuffle.service.enabled, true",
    "spark.shuffle.push.enabled, true",
    "spark.shuffle.useOldFetchProtocol, true",
    "spark.storage.decommission.enabled, false",
    "spark.storage.decommission.shuffleBlocks.enabled, false",
    "spark.shuffle.compress, false",
    "spark.io.compression.codec, snappy",
    "spark.io.compression.zstd.level, -7",
    "spark.shuffle.sort.bypassMergeThreshold, 2147483647",
    "spark.network.timeout, 10min"
  })
  void blanksAndReferencesMeanWhatTheyDoToSpark(String key, String value) {
    FaroConf plain = FaroConf.of(base().set(key, value));

    assertThat(plain).isNotEqualTo(FaroConf.of(base()));
    assertThat(FaroConf.of(base().set(key, " " + value + " "))).isEqualTo(plain);
    assertThat(FaroConf.of(base().set(key, "${spark.other}").set("spark.other", value)))
        .isEqualTo(plain);
  }

  /** Turns on what makes Spark read the zstd level and the setting for migrating shuffles. */
  private static SparkConf base() {
    return new SparkConf(false)
        .set("spark.io.compression.codec", "zstd")
        .set("spark.storage.decommission.enabled", "true")
        .set("spark.storage.decommission.shuffleBlocks.enabled", "true");
  }

  @Test
  void aReferenceToSparksOwnStoragePluginIsNoReasonToFallBack() {
    SparkConf conf =
        new SparkConf(false)
            .set("spark.shuffle.sort.io.plugin.class", "${spark.other}")
            .set("spark.other", "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO");

    assertThat(FaroConf.of(conf).sortFallback()).isEmpty();
  }

  @Test
  void aBadValueIsRefusedOnlyWhereSparkWouldReadIt() {
    SparkConf conf = new SparkConf(false);
    for (String key :
        List.of(
            "spark.io.compression.zstd.level",
            "spark.ssl.rpc.enabled",
            CONNECTION,
            RETRIES,
            RETRY_WAIT)) {
      conf.set(key, "junk");
    }

    assertThat(FaroConf.of(conf)).isEqualTo(FaroConf.of(new SparkConf(false)));
    assertThatThrownBy(() -> FaroConf.of(conf.set("spark.io.compression.codec", "zstd")))
        .hasMessageContainingAll("spark.io.compression.zstd.level", "junk");
  }

  @Property(seed = "41", tries = 20)
  void everyZstdLevelCompresses(@ForAll int level) throws IOException {
    FaroConf conf = FaroConf.of(base().set("spark.io.compression.zstd.level", "" + level));
    byte[] raw = "shuffle ".repeat(500).getBytes(UTF_8);
    try (Scratch frame = new Scratch(Frame.MAX_BYTES);
        Compressor compressor = new Compressor(conf.diskCodec(), conf.zstdLevel());
        Decompressor decompressor = new Decompressor()) {
      RawMemory.copy(raw, 0, Frame.payload(frame.address()), raw.length);
      compressor.finish(frame.address(), raw.length);

      // The fastest levels may leave the bytes as they are.
      if (Frame.codec(frame.address()).isCompressed() || level > 0) {
        assertThat(Arrays.copyOf(decompressor.decompress(frame.address()), raw.length))
            .isEqualTo(raw);
      }
    }
  }

  @Provide
  Arbitrary<String> times() {
    return Combinators.combine(
            Arbitraries.longs(), Arbitraries.of("", "us", "ms", "s", "m", "min", "h", "d"))
        .as((number, unit) -> number + unit);
  }

  @Property(seed = "42", tries = 1000)
  void everyTimeoutIsPositiveAndFitsInNanoseconds(
      @ForAll("times") String network,
      @ForAll("times") String connection,
      @ForAll boolean setsConnection,
      @ForAll("times") String wait,
      @ForAll int retries) {
    SparkConf conf =
        new SparkConf(false).set(NETWORK, network).set(RETRY_WAIT, wait).set(RETRIES, "" + retries);
    if (setsConnection) {
      conf.set(CONNECTION, connection);
    }

    Timeouts timeouts = Timeouts.of(conf);

    assertThat(timeouts.ucx()).isBetween(Duration.ofMillis(300), Duration.ofMinutes(5));
    assertThat(timeouts.sparkTransport(true)).isGreaterThan(timeouts.ucx());
    assertThat(timeouts.sparkTransport(true).plus(timeouts.ucx())).isLessThan(timeouts.network());
    assertThat(timeouts.files()).isGreaterThanOrEqualTo(timeouts.sparkTransport(false));
    assertThat(timeouts.network().plus(timeouts.files()).toNanos()).isLessThan(Long.MAX_VALUE / 4);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.other, 1, PT2M, PT15S",
    "spark.network.timeout, 600, PT10M, PT15S",
    "spark.shuffle.io.connectionTimeout, 1h, PT1H, PT15S",
    "spark.shuffle.io.connectionTimeout, 5s, PT2M, PT15S",
    "spark.shuffle.io.connectionTimeout, 0, P3650D, PT15S",
    "spark.shuffle.io.retryWait, 1min, PT2M, PT3M",
    "spark.shuffle.io.maxRetries, -1, PT2M, PT0S",
    "spark.shuffle.io.maxRetries, 2147483647, PT2M, P3650D"
  })
  void timeoutsFollowSparks(String key, String value, Duration network, Duration retries) {
    assertThat(Timeouts.of(new SparkConf(false).set(key, value)))
        .isEqualTo(new Timeouts(network, retries));
  }
}
