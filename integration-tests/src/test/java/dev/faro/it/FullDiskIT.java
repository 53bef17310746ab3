package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Blocks.Source;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Jdk;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.SmallDisk;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.it.harness.TestGpu;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A local directory is full when an executor starts to shuffle, or fills up under it. */
class FullDiskIT {
  private static final String SMALL = "scratch/tiny";
  private static final String FILLER = SMALL + "/filler";

  /** More than one write, and less than one file. */
  private static final int ROOM_BYTES = 3 << 20;

  @OnSpark(quick = Spark.V3_5)
  void librariesAndSpillsGoToTheDirectoryThatHasRoom(Spark spark) {
    Machine.assumeUcx();
    String hub = spark.onHub(Setup.local("idle")).call(driver -> new File("").getAbsolutePath());
    Setup setup =
        TestGpu.in(Setup.cluster("first-disk-full"))
            .required()
            .faro("host.size", "16m")
            .faro("device.size", "16m")
            .set(
                "spark.executorEnv.FARO_TEST_DISK",
                "%1$s/%2$s:%1$s/scratch/large".formatted(hub, SMALL));
    Application application = spark.onHub(Hosts.WIRED.run(setup));
    // Spark itself needs the first directory until its executors have fetched their jars.
    application.call(driver -> driver.counters());
    try {
      leaveFree(application, 0);
      Pairs.mebibytes(8, 4).checkOnEachExecutor(application).assertFetchedByGet();
      assertThat(new File(hub, "scratch/large").list()).anyMatch(it -> it.startsWith("faro-ucx-"));

      leaveFree(application, ROOM_BYTES);
      assertSpilled(application, Pairs.mebibytes(160, 4).check(application), "write.bytes.disk");
      assertSpilled(application, evictRows(application), "evict.bytes");
      assertSpilled(
          application, Blocks.mebibytes(Source.OWN, 128).check(application), "write.bytes.disk");
      assertSpilled(application, evictDeviceBlocks(application), "evict.bytes");
      assertThat(application.logs().warnings("0"))
          .filteredOn(line -> line.matches("Faro cannot spill to .*/tiny/.*No space left.*"))
          .hasSize(1);
    } finally {
      application.call(driver -> Files.deleteIfExists(Path.of(FILLER)));
    }
  }

  /** The small disk holds the beginning of a file whose rest had to go elsewhere. */
  private static void assertSpilled(Application application, Run<?> run, String counter) {
    run.assertFetchedByGet();
    run.assertCounter(counter).isGreaterThan(2L * ROOM_BYTES);
    assertThat(application.blockFiles()).anyMatch(file -> file.getPath().contains(SMALL));
    application.assertDropLeavesNothing();
  }

  private static Run<?> evictRows(Application application) {
    Pairs older = Pairs.mebibytes(48, 4);
    Run<Digest> run =
        application.run(
            driver -> {
              var shuffled = older.shuffle(driver);
              driver.runMaps(shuffled);
              driver.runMaps(older.shuffle(driver));
              return Pairs.digest(shuffled);
            });
    assertThat(run.value()).isEqualTo(older.expected());
    return run;
  }

  private static Run<?> evictDeviceBlocks(Application application) {
    Blocks older = Blocks.mebibytes(Source.OWN, 48);
    return application.run(
        driver -> {
          var shuffled = older.written(driver);
          older.seeded(1).written(driver);
          return older.checkOnEachExecutor(driver, shuffled);
        });
  }

  private static void leaveFree(Application application, int bytes) {
    application.call(
        driver -> {
          Files.deleteIfExists(Path.of(FILLER));
          Files.write(Path.of(FILLER), new byte[(int) new File(SMALL).getUsableSpace() - bytes]);
          return null;
        });
  }

  @ParameterizedTest
  @CsvSource({
    "size=4k, JNA could not be unpacked, No space left",
    "size=1m, UCX could not be unpacked, No space left",
    "noexec, JNA could not be unpacked, mounted noexec"
  })
  void whenNoDirectoryWillDoTheTrueCauseIsNamed(
      String mountOptions, String what, String why, @TempDir Path temporary) throws IOException {
    Machine.assumeUcx();
    List<String> command = new ArrayList<>(SmallDisk.at(temporary, mountOptions));
    command.addAll(List.of(Jdk.current().home() + "/bin/java", "-Djava.io.tmpdir=" + temporary));
    command.addAll(List.of("-jar", Suite.path("faro.jar").toString(), "doctor"));

    Process doctor = new ProcessBuilder(command).redirectErrorStream(true).start();
    String report = new String(doctor.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

    assertThat(report)
        .containsPattern("PROBLEM +ucx +" + what + ".*" + why)
        .doesNotContain("glibc");
  }
}
