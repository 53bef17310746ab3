package dev.faro.it;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.tools.cluster.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code bin/demo} as a user does, on the built jars. */
class DemoIT {
  private record Exit(int status, String output) {}

  @TempDir Path folder;

  @Test
  @EnabledIfSystemProperty(
      named = "faro.long",
      matches = "true",
      disabledReason = "runs with -Plong")
  void aSpreadsheetsCsvGivesTheSameRightSumsOnBothShuffles() throws Exception {
    Path file = folder.resolve("sales [1] $HOME.csv");
    Files.writeString(
        file, "city;amount\r\nOslo;1,5\r\n;\r\n\"Lima; Peru\";4\r\nOslo;1.000,25\r\n", UTF_16);

    Exit exit = query(file, "SELECT city, sum(amount) FROM input GROUP BY city", 2);

    assertThat(exit.output())
        .containsPattern("Oslo +1001.75\n")
        .containsPattern("Lima; Peru +4.0\n")
        .contains("(2 of 2 rows)", "The results are equal.");
    assertThat(exit.status()).isZero();
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.long",
      matches = "true",
      disabledReason = "runs with -Plong")
  void aDifferenceIsShownAndExitsWithOne() throws Exception {
    Path file = Files.writeString(folder.resolve("in.csv"), "city\nOslo\n");

    Exit exit = query(file, "SELECT city, uuid() FROM input", 1);

    assertThat(exit.output()).contains("The results DIFFER", "has a row that", "no shuffle");
    assertThat(exit.status()).isEqualTo(1);
  }

  /** Ends each executor once it has registered, as RAPIDS does when it finds no GPU. */
  public static final class ExitingPlugin implements SparkPlugin {
    @Override
    public DriverPlugin driverPlugin() {
      return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
      Runtime.getRuntime().halt(1);
      return null;
    }
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.long",
      matches = "true",
      disabledReason = "runs with -Plong")
  void executorsThatKeepExitingEndTheRun() throws Exception {
    Path file = Files.writeString(folder.resolve("in.csv"), "city\nOslo\n");
    String tests = DemoIT.class.getProtectionDomain().getCodeSource().getLocation().getPath();

    Exit exit =
        demo(
            "--input=" + file,
            "--sql=SELECT * FROM input",
            "--executors=1",
            "--conf=spark.plugins=" + ExitingPlugin.class.getName(),
            "--conf=spark.driver.extraClassPath=" + tests,
            "--conf=spark.executor.extraClassPath=" + tests);

    assertThat(exit.output()).contains("executors have exited", "Logs of the");
    assertThat(exit.status()).isEqualTo(2);
  }

  @Test
  void aBadFileIsRefusedBeforeSparkStarts() throws Exception {
    Path file = Files.writeString(folder.resolve("in.csv"), "a,b\n1,2\n3,4,5\n");

    Exit exit = query(file, "SELECT * FROM input", 2);

    assertThat(exit.output()).contains("line 3 has 3 values").doesNotContain("Starting", "\tat ");
    assertThat(exit.status()).isEqualTo(2);
  }

  @Test
  void optionNamesAreCheckedAtOnce() throws Exception {
    assertThat(demo("--scal", "1"))
        .isEqualTo(new Exit(2, "demo: unknown option '--scal'; --help lists the options\n"));
    assertThat(demo("--scale")).isEqualTo(new Exit(2, "demo: --scale needs a value\n"));
    Exit help = demo("--scale=1", "--help");
    assertThat(help.output()).startsWith("Usage: bin/demo");
    assertThat(help.status()).isZero();
  }

  private Exit query(Path file, String sql, int executors) throws Exception {
    return demo(
        "--input=" + file,
        "--sql=" + sql,
        "--executors=" + executors,
        "--cores=1",
        "--memory=600m",
        "--repeats=1",
        "--conf=spark.sql.shuffle.partitions=4");
  }

  private Exit demo(String... options) throws IOException, InterruptedException {
    Installation installed = Installation.fromProperties("spark.home.3.5");
    List<String> command = new ArrayList<>(List.of(options));
    command.add(0, installed.target().resolve("../../bin/demo").toString());
    Path output = folder.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
    builder.environment().put("SPARK_HOME", installed.sparkHome().toString());
    // Runs this short are over before the optimising compiler pays.
    builder.environment().put("_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1");
    Process demo = builder.start();
    try {
      assertThat(demo.waitFor(5, TimeUnit.MINUTES)).as("the demo ends").isTrue();
      return new Exit(demo.exitValue(), Files.readString(output));
    } finally {
      demo.destroy();
    }
  }
}
