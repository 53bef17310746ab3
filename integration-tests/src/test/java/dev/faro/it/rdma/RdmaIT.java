package dev.faro.it.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.lang3.SerializationUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Judges the {@link GuestJobs}, whose executors have a card each and no {@code UCX_} variable. */
class RdmaIT {
  private static final int MAX_PACKET_BYTES = 4096;

  private static Path out;

  @BeforeAll
  @Timeout(3000)
  static void runJobs() throws Exception {
    out = Guest.run(GuestJobs.class);
  }

  @Test
  void everyRemoteByteComesByRdmaRead() throws IOException {
    Outcome outcome = outcome("working");

    assertAllByRdma(outcome);
    outcome.run().assertCounter("serve.bytes.staged").isZero();
    assertThat(outcome.warnings().values()).allMatch(lines -> lines.isEmpty());
  }

  @Test
  void aKilledPeerCostsAStageRetryAndNoOtherExecutor() throws IOException {
    Outcome outcome = outcome("killed-peer");

    assertThat(outcome.packets()).isPositive();
    assertThat(outcome.run().tasks().fetchFailures()).isNotEmpty();
    assertThat(outcome.newest()).as("one executor was replaced").isEqualTo("2");
  }

  @Test
  void underLinuxsDefaultLockedMemoryLimitGetsTakeTcp() throws IOException {
    Outcome outcome = outcome("small-limit");

    outcome.run().assertFetchedByGet();
    outcome.run().assertCounter("read.bytes.ucx.tcp").isEqualTo(ucxBytes(outcome));
    outcome.run().assertCounter("write.bytes.disk").isZero();
    assertThat(outcome.warnings().get(outcome.newest()))
        .singleElement(STRING)
        .contains("uses TCP", "the limit is 8 MiB", "ulimit -l");
    assertThat(outcome.ucxErrors().get(outcome.newest())).isZero();
  }

  @Test
  void outputPastTheLockedMemoryLimitStaysInMemoryAndIsStaged() throws IOException {
    Outcome outcome = outcome("tight-limit");

    assertAllByRdma(outcome);
    outcome.run().assertCounter("write.bytes.disk").isZero();
    assertThat(outcome.run().counters().of(outcome.newest()).get("serve.bytes.staged"))
        .isPositive();
    assertThat(outcome.warnings().get(outcome.newest()))
        .singleElement(STRING)
        .contains("staging buffer", "ulimit -l");
    assertThat(outcome.ucxErrors().get(outcome.newest())).isZero();
  }

  @Test
  void aPortThatLeadsNowhereCostsOneProbeAndOneWarning() throws IOException {
    Outcome first = outcome("dead-port");
    Outcome again = outcome("dead-port-again");

    first.run().assertFetchedBySparkTransport();
    first.run().counters().of(first.newest()).assertCounter("fallback.peers").isOne();
    again.run().assertFetchedBySparkTransport();
    again.run().assertCounter("fallback.peers").isZero();
    assertThat(again.warnings().get(again.newest()))
        .singleElement(STRING)
        .contains("could not connect", "spark.shuffle.faro.rdma.cards");
  }

  @Test
  void theDoctorSendsBytesThroughEachCard() throws IOException {
    JsonNode checks =
        new ObjectMapper().readTree(out.resolve("doctor.json").toFile()).at("/checks");

    assertThat(checks)
        .filteredOn(check -> check.get("check").asText().equals("rdma-get"))
        .extracting(check -> check.get("card").asText() + " " + check.get("status").asText())
        .containsExactly("rxe0 ok", "rxe1 ok");
  }

  private static void assertAllByRdma(Outcome outcome) {
    outcome.run().assertFetchedByGet();
    outcome.run().assertCounter("read.bytes.ucx.rdma").isEqualTo(ucxBytes(outcome));
    assertThat(outcome.packets()).isGreaterThan(ucxBytes(outcome) / MAX_PACKET_BYTES);
  }

  private static long ucxBytes(Outcome outcome) {
    return outcome.run().counters().get("read.bytes.ucx");
  }

  /** Returns the outcome of a job, which must have had the right result. */
  private static Outcome outcome(String job) throws IOException {
    assertThat(out.resolve(job)).as("see %s", out.resolve("command.log")).exists();
    Outcome outcome = SerializationUtils.deserialize(Files.readAllBytes(out.resolve(job)));
    assertThat(outcome.run().value().values()).containsOnly(GuestJobs.PAIRS.expected());
    return outcome;
  }
}
