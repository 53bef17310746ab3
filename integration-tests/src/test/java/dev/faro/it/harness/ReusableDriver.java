package dev.faro.it.harness;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.tools.launcher.DriverCallException;
import dev.faro.tools.launcher.DriverProcess;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;

/**
 * A driver JVM that hosts one application after another, which saves each test the start of a JVM.
 * If a job misses its deadline, the JVMs' threads are dumped and the JVMs are killed.
 */
final class ReusableDriver {
  static final Duration LONG_DEADLINE = Duration.ofMinutes(15);
  private static final Duration DEADLINE = Suite.isLong() ? LONG_DEADLINE : Duration.ofMinutes(3);

  private final SparkHome home;
  private final DriverProcess process;
  private Application current;

  ReusableDriver(Spark spark, Jdk jdk, String role) {
    this(spark, jdk, role, SparkHome.usualSubmission(spark, role));
  }

  ReusableDriver(Spark spark, Jdk jdk, String role, Submission submission) {
    try {
      home = new SparkHome(spark, jdk, role, submission);
      System.out.println(spark + " logs to " + home);
      process = DriverProcess.start(home.submitCommand(), DEADLINE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
  }

  List<File> crashReports() {
    return home.crashReports();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Returns the running application if it has this setup, and else starts one in its place. */
  Application application(Setup setup) {
    if (current == null || !current.setup().equals(setup)) {
      stopApplication();
      long logStart = home.driverLogSize();
      Setup complete = home.complete(setup);
      String id = call(driver -> driver.start(complete));
      current = new Application(setup, this, home.logs(setup, id, logStart));
    }
    return current;
  }

  void stopApplication() {
    current = null;
    call(Driver::stop);
  }

  <T> T call(Job<T> job) {
    return call(job, DEADLINE);
  }

  <T> T call(Job<T> job, Duration deadline) {
    try {
      return process.call(() -> job.run(Driver.OF_THIS_JVM), deadline);
    } catch (DriverCallException e) {
      throw new JobFailure("See " + home + "\n" + e.driverStackTrace());
    } catch (IOException e) {
      dumpThreads();
      kill();
      throw new AssertionError("No answer from the driver; see " + home, e);
    }
  }

  private void dumpThreads() {
    for (ProcessHandle jvm : process.processes()) {
      try {
        home.jstack(jvm.pid()).waitFor(20, SECONDS);
      } catch (IOException | InterruptedException e) {
        System.out.println("No thread dump of process " + jvm.pid() + ": " + e);
      }
    }
  }

  void kill() {
    process.kill();
    home.deleteScratch();
  }
}
