package dev.faro.it;

import static dev.faro.it.harness.Application.EXECUTORS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;

/** UCX checks no peer and encrypts nothing, so where Spark does, blocks take Spark's transport. */
class AuthenticationIT {
  private static final String TRUSTED_NETWORK = "spark.shuffle.faro.trustedNetwork";

  @OnSpark(quick = Spark.V3_5)
  void servesMemoryAndDiskOverSparksTransportUnderAuthentication(Spark spark) {
    assertTakesSparksTransport(spark, authenticated("authenticated"));
  }

  @OnSpark(quick = Spark.V4_3)
  void servesMemoryAndDiskOverSparksTransportUnderNetworkEncryption(Spark spark) {
    assertTakesSparksTransport(
        spark, authenticated("network-crypto").set("spark.network.crypto.enabled", "true"));
  }

  @OnSpark(quick = {})
  void usesUcxOnANetworkThatTheUserTrusts(Spark spark) {
    Machine.assumeUcx();
    Application application =
        spark.with(
            authenticated("trusted")
                .required()
                .set(TRUSTED_NETWORK, "true")
                .set("spark.executorEnv.UCX_TLS", "tcp"));

    Run<?> run = Pairs.mebibytes(16, 4).check(application);

    run.assertFetchedByGet();
    run.assertCounter("read.bytes.ucx.tcp").isPositive();
    EXECUTORS.forEach(executor -> assertThat(application.logs().warnings(executor)).isEmpty());
  }

  private static Setup authenticated(String name) {
    return Setup.cluster(name)
        .set("spark.authenticate", "true")
        .set("spark.authenticate.secret", "only for this test");
  }

  private static void assertTakesSparksTransport(Spark spark, Setup setup) {
    Application application = spark.with(setup.faro("host.size", "16m"));
    Map<String, List<InetAddress>> sparksOwn = application.listeners();

    Run<?> inMemory = Pairs.random(4, 500, 40, 100).withJavaSerialization().check(application);
    Run<?> overflowing = Pairs.mebibytes(64, 4).check(application);

    for (Run<?> run : List.of(inMemory, overflowing)) {
      run.assertFetchedBySparkTransport();
      run.assertReadWhatWasWritten();
    }
    inMemory.assertCounter("write.bytes.disk").isZero();
    overflowing.assertCounter("disk.usedBytes").isPositive();
    assertThat(application.listeners()).as("ports after the shuffles").isEqualTo(sparksOwn);
    EXECUTORS.forEach(executor -> application.logs().assertWarnedOnce(executor, TRUSTED_NETWORK));
    application.assertDropLeavesNothing();
  }
}
