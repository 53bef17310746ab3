package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Codec;
import org.apache.spark.SparkConf;
import org.apache.spark.storage.BlockManagerId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Option;

class PeerLinkTest {
  private static final int BYTES = 1 << 20;

  private final SparkConf conf = new SparkConf(false).set("spark.executor.cores", "1");
  private long nowNanos;

  @ParameterizedTest
  @CsvSource({"1,100,ZSTD", "1,1000,LZ4", "1,10000,RAW", "4,1000,ZSTD", "64,10000,RAW"})
  void choosesByTheSpeedForEachCore(int cores, int megabits, Codec codec) {
    conf.set("spark.executor.cores", "" + cores);
    PeerLink link = link("there", false);

    receive(link, megabits);

    assertThat(link.codec()).isEqualTo(codec);
  }

  @Test
  void followsALinkThatSlowsDownButNotOneHiccup() {
    PeerLink link = link("there", false);
    receive(link, 10_000);
    receive(link, 100);
    assertThat(link.codec()).isEqualTo(Codec.RAW);

    for (int i = 0; i < 3; i++) {
      receive(link, 100);
    }
    assertThat(link.codec()).isEqualTo(Codec.ZSTD);

    receive(link, 10_000);
    assertThat(link.codec()).isEqualTo(Codec.RAW);
  }

  @Test
  void countsNeitherQueueingNorThePeersCompression() {
    PeerLink link = link("there", false);
    long period = nanosAt(3000) + nanosAt(100);

    for (int i = 0; i < 100; i++) {
      nowNanos += period;
      link.recordTcp(BYTES, Math.max(0, nowNanos - 3 * period), nowNanos, nanosAt(100));
    }

    assertThat(link.codec()).isEqualTo(Codec.RAW);
  }

  @Test
  void twoFetchesThatShareTheLinkAndEndTogetherDoNotMakeItLookFast() {
    PeerLink link = link("there", false);

    for (int i = 0; i < 20; i++) {
      long start = nowNanos;
      nowNanos += 2 * nanosAt(100);
      link.recordTcp(BYTES, start, nowNanos - 1000, 0);
      link.recordTcp(BYTES, start, nowNanos, 0);
      assertThat(link.codec()).isEqualTo(Codec.ZSTD);
    }
  }

  @Test
  void neverCompressesWithinAHostOverRdmaOrAgainstTheSetting() {
    assertThat(link("there", false).codec()).isEqualTo(Codec.LZ4);
    assertThat(link("there", true).codec()).isEqualTo(Codec.RAW);
    PeerLink sameHost = link("here", false);
    conf.set("spark.shuffle.compress", "false");
    PeerLink switchedOff = link("there", false);

    receive(sameHost, 100);
    receive(switchedOff, 100);

    assertThat(sameHost.codec()).isEqualTo(Codec.RAW);
    assertThat(switchedOff.codec()).isEqualTo(Codec.RAW);
  }

  private PeerLink link(String host, boolean hasRdma) {
    return new PeerLinks(FaroConf.of(conf), "here", hasRdma, new LogOnce())
        .to(BlockManagerId.apply("1", host, 1, Option.empty()), Route.UCX, nowNanos);
  }

  private void receive(PeerLink link, int megabits) {
    long start = nowNanos;
    nowNanos += nanosAt(megabits);
    link.recordTcp(BYTES, start, nowNanos, 0);
  }

  private static long nanosAt(int megabits) {
    return 8000L * BYTES / megabits;
  }
}
