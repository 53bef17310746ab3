package dev.faro.it;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Suite;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.launcher.ProcessTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code bin/bench --link}, run as a user would. */
class BenchLinkIT {
  private static final long BLOCK_BYTES = 4 << 20;
  private static final long BITS_PER_SECOND = 8_000_000;

  /** More than the link lets through at once after it has been idle. */
  private static final long BURST_BYTES = 128 << 10;

  @TempDir Path folder;

  @Test
  void aBlockCrossesTheShapedLinkOnce() throws Exception {
    assumeTrue(Suite.isLong(), "it runs under -Plong");
    Hosts.assumeNamespaces();

    JsonNode results = benchOneBlock().get("results");

    assertThat(results).map(each -> each.get("shuffle").asText()).containsExactly("stock", "faro");
    for (JsonNode result : results) {
      assertThat(result.get("wireBytes").asLong()).isBetween(BLOCK_BYTES, BLOCK_BYTES * 5 / 4);
      assertThat(result.at("/wallSeconds/median").asDouble())
          .isGreaterThan(8.0 * (BLOCK_BYTES - BURST_BYTES) / BITS_PER_SECOND);
      assertThat(result.get("route").asText()).isIn("Spark's transport", "UCX tcp");
    }
    assertThat(results.at("/1/wireOverStock").asDouble()).isBetween(0.8, 1.25);
  }

  private JsonNode benchOneBlock() throws IOException, InterruptedException {
    Installation installed = Installation.fromProperties("spark.home.3.5");
    Path json = folder.resolve("bench.json");
    Path output = folder.resolve("output");
    ProcessBuilder command =
        new ProcessBuilder(
            installed.target().resolve("../../bin/bench").toString(),
            "--link=" + BITS_PER_SECOND / 1000 + "kbit",
            "--workloads=one-block",
            // The usual 2 M rows stand for a block of 1 GiB.
            "--rows-per-core=" + ((2_000_000 * BLOCK_BYTES) >> 30),
            "--no-tuned",
            "--executors=2",
            "--cores=1",
            "--memory=600m",
            "--warmups=0",
            "--repeats=1",
            "--json=" + json);
    command.environment().put("SPARK_HOME", installed.sparkHome().toString());
    // Runs this short are over before the optimising compiler pays.
    command.environment().put("_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    Process bench = command.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    try {
      assertThat(bench.waitFor(5, MINUTES)).as("the benchmark ends").isTrue();
      assertThat(bench.exitValue()).as(Files.readString(output)).isZero();
    } finally {
      ProcessTrees.kill(bench);
    }
    return new ObjectMapper().readTree(json.toFile());
  }
}
