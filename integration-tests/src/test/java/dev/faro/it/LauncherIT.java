package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.faro.it.harness.Await;
import dev.faro.it.harness.Jars;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.tools.launcher.DriverCallException;
import dev.faro.tools.launcher.DriverProcess;
import dev.faro.tools.launcher.SubmitCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The cluster launcher reports each way in which a driver can fail, and leaves no process. */
@Timeout(120)
class LauncherIT {
  /** Longer than a test may take, so that a failure that only a timeout finds fails the test. */
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  @TempDir Path home;

  @Test
  void driverSurvivesFailedCalls() throws Exception {
    DriverProcess driver = DriverProcess.start(command(), TIMEOUT);
    try (driver) {
      assertThatExceptionOfType(DriverCallException.class)
          .isThrownBy(() -> driver.call(LauncherIT::fail, TIMEOUT))
          .withMessage("java.io.IOException: inner")
          .satisfies(e -> assertThat(e.driverStackTrace()).contains("outer", "LauncherIT.fail"));
      assertThatExceptionOfType(DriverCallException.class)
          .isThrownBy(() -> driver.call(Object::new, TIMEOUT))
          .withMessageContaining("NotSerializableException");

      assertThat(driver.<String>call(() -> null, TIMEOUT)).isNull();
      assertThat(driver.<Long>call(() -> ProcessHandle.current().pid(), TIMEOUT))
          .isEqualTo(driver.processes().get(0).pid());
    }
    assertThat(driver.isAlive()).isFalse();
    assertThat(home.resolve(SubmitCommand.DRIVER_LOG)).content().contains("outer");
  }

  @Test
  void callTimesOutAndKillEndsDescendants() throws Exception {
    try (DriverProcess driver = DriverProcess.start(command(), TIMEOUT)) {
      long pid = driver.call(() -> new ProcessBuilder("sleep", "600").start().pid(), TIMEOUT);
      ProcessHandle child = ProcessHandle.of(pid).orElseThrow();

      assertThatIOException()
          .isThrownBy(() -> driver.call(LauncherIT::hang, Duration.ofSeconds(1)))
          .withMessage("the driver did not answer in 1 s");
      driver.kill();

      assertThat(driver.isAlive()).isFalse();
      // A dead process has no command, even while no parent has reaped it.
      Await.until("the child has ended", () -> child.info().command(), name -> name.isEmpty());
    }
  }

  @Test
  void driverThatDiesFailsItsCall() throws Exception {
    try (DriverProcess driver = DriverProcess.start(command(), TIMEOUT)) {
      assertThatIOException()
          .isThrownBy(() -> driver.call(LauncherIT::halt, TIMEOUT))
          .withMessage("the driver ended early");
    }
  }

  @Test
  void jvmThatCannotStartFailsAtOnce() throws Exception {
    SubmitCommand command = command();
    command.addOptions(List.of("--driver-java-options", "--add-modules=no.such.module"));

    assertThatIOException()
        .isThrownBy(() -> DriverProcess.start(command, TIMEOUT))
        .withMessage("the driver did not start");
    assertThat(home.resolve(SubmitCommand.DRIVER_LOG)).content().contains("no.such.module");
  }

  private SubmitCommand command() throws IOException {
    SubmitCommand command = new SubmitCommand(Spark.V3_5.jars(), home, "rootLogger.level = warn");
    command.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    command.addConf(
        "spark.driver.extraClassPath",
        Jars.testClasses() + ":" + Jars.named("assertj-core") + ":" + Suite.path("faro.tools.jar"));
    return command;
  }

  private static Void fail() {
    throw new IllegalStateException("outer", new IOException("inner"));
  }

  private static Void hang() throws InterruptedException {
    Thread.sleep(TIMEOUT.toMillis());
    return null;
  }

  private static Void halt() {
    Runtime.getRuntime().halt(1);
    return null;
  }
}
