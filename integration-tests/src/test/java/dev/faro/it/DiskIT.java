package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.io.File;
import java.util.Arrays;
import java.util.List;

/** With no pool, output lies in Spark's local directories, compressed as Spark's settings say. */
class DiskIT {
  private static final int VALUE_BYTES = 4096;
  private static final Pairs PAIRS = new Pairs(4, 1024, 8, DiskIT::halfZerosHalfNibbles, true);

  @OnSpark(quick = {})
  void servesOtherExecutorsFromDisk(Spark spark) {
    Application application = spark.with(onDisk(Setup.cluster("no-pool")));

    for (Pairs pairs : List.of(PAIRS, PAIRS.withJavaSerialization(), Pairs.random(4, 50, 50, 10))) {
      Run<?> run = pairs.check(application);

      run.assertFetchedByGet();
      run.assertReadWhatWasWritten();
      run.assertCounter("write.bytes.host").isZero();
      assertThat(application.blockFiles()).as("a file per map").hasSize(pairs.maps());
      application.assertDropLeavesNothing();
    }
  }

  @OnSpark(quick = Spark.V4_3)
  void compressesWithLz4(Spark spark) {
    assertThat(sizeOnDisk(spark, "spark.io.compression.codec", "lz4")).isBetween(0.4, 0.6);
  }

  @OnSpark(quick = Spark.V4_3)
  void compressesWithSnappy(Spark spark) {
    assertThat(sizeOnDisk(spark, "spark.io.compression.codec", "snappy")).isBetween(0.4, 0.6);
  }

  @OnSpark(quick = Spark.V4_3)
  void compressesWithZstd(Spark spark) {
    assertThat(sizeOnDisk(spark, "spark.io.compression.codec", "zstd")).isBetween(0.25, 0.35);
  }

  @OnSpark(quick = Spark.V4_3)
  void leavesBytesAsTheyAreWithCompressionOff(Spark spark) {
    assertThat(sizeOnDisk(spark, "spark.shuffle.compress", "false")).isBetween(1.0, 1.05);
  }

  /** Returns the size of the files as a share of the values' size. */
  private static double sizeOnDisk(Spark spark, String setting, String value) {
    Application application = spark.with(onDisk(Setup.local("disk-" + value)).set(setting, value));

    Run<Digest> run = PAIRS.check(application);

    run.assertOnFaro();
    run.assertReadWhatWasWritten();
    run.assertCounter("write.bytes.host").isZero();
    double fileBytes = application.blockFiles().stream().mapToLong(File::length).sum();
    return fileBytes / (run.value().rows() * VALUE_BYTES);
  }

  private static Setup onDisk(Setup setup) {
    return setup.required().faro("host.size", "0");
  }

  /** Any codec removes the zeros; only zstd's entropy coder also halves the nibbles. */
  private static byte[] halfZerosHalfNibbles(int key) {
    byte[] value = Arrays.copyOf(Pairs.randomBytes(key, VALUE_BYTES / 2), VALUE_BYTES);
    for (int i = 0; i < value.length; i++) {
      value[i] &= 0x0f;
    }
    return value;
  }
}
