package dev.faro.tools.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ShuffleVariantTest {
  private static ClusterSpec cluster(Map<String, String> conf) {
    return new ClusterSpec(2, 3, 2048, conf);
  }

  @Test
  void stockHasFarosPoolAsExtraHeap() {
    ClusterSpec cluster = cluster(Map.of());
    assertThat(ShuffleVariant.FARO.settings(cluster))
        .containsEntry("spark.executor.memory", "2048m")
        .containsEntry(ClusterSpec.POOL, "1024m");
    assertThat(ShuffleVariant.STOCK.settings(cluster))
        .containsEntry("spark.executor.memory", "3072m");
    assertThat(ShuffleVariant.TUNED.settings(cluster))
        .containsEntry("spark.executor.memory", "3072m");
  }

  @Test
  void theUsersPoolSizeDecidesStocksHeap() {
    ClusterSpec cluster = cluster(Map.of(ClusterSpec.POOL, "4g"));
    assertThat(ShuffleVariant.FARO.settings(cluster)).containsEntry(ClusterSpec.POOL, "4g");
    assertThat(ShuffleVariant.STOCK.settings(cluster))
        .containsEntry("spark.executor.memory", "6144m");
  }

  @Test
  void onlyTunedStockIsTuned() {
    Map<String, String> tuning =
        Map.of(
            "spark.shuffle.sort.bypassMergeThreshold", "0",
            "spark.shuffle.compress", "false",
            "spark.local.dir", "/dev/shm");
    ClusterSpec cluster = cluster(Map.of());
    assertThat(ShuffleVariant.TUNED.settings(cluster)).containsAllEntriesOf(tuning);
    assertThat(ShuffleVariant.STOCK.settings(cluster).keySet())
        .doesNotContainAnyElementsOf(tuning.keySet());
    assertThat(ShuffleVariant.FARO.settings(cluster).keySet())
        .doesNotContainAnyElementsOf(tuning.keySet());
  }

  @Test
  void zstdDiffersFromStockOnlyInItsCodec() {
    ClusterSpec cluster = cluster(Map.of());
    Map<String, String> own = ShuffleVariant.ZSTD.settings(cluster);
    own.entrySet().removeAll(ShuffleVariant.STOCK.settings(cluster).entrySet());
    assertThat(own)
        .containsOnlyKeys("spark.app.name", "spark.io.compression.codec")
        .containsEntry("spark.io.compression.codec", "zstd");
  }

  @Test
  void aReportHidesSecrets() {
    assertThat(
            ShuffleVariant.FARO.redactedSettings(
                cluster(Map.of("spark.authenticate.secret", "open sesame"))))
        .containsEntry("spark.authenticate.secret", "(hidden)")
        .containsEntry("spark.executor.cores", "3");
  }
}
