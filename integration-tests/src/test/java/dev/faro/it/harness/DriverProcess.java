package dev.faro.it.harness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** The test's end of a driver JVM, which hosts one application at a time. */
final class DriverProcess {
  static final int LONG_DEADLINE_MILLIS = 900_000;
  private static final int DEADLINE_MILLIS = Suite.size(180_000, LONG_DEADLINE_MILLIS);

  private final SparkHome home;
  private final Process process;
  private final SocketChannel socket;
  private Application current;

  DriverProcess(Spark spark, Jdk jdk, String role) {
    this(spark, jdk, role, SparkHome.usualSubmission(spark, role));
  }

  DriverProcess(Spark spark, Jdk jdk, String role, Submission submission) {
    // Not TCP, since the driver may be in another network namespace.
    Path address = Path.of(System.getProperty("java.io.tmpdir"), "faro-" + UUID.randomUUID());
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(address));
      home = new SparkHome(spark, jdk, role, submission);
      process = home.submit(DriverMain.class, address.toString());
      Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
      System.out.println(spark + " logs to " + home);
      // A JVM that cannot start must not cost the whole deadline.
      var unused = process.onExit().thenRun(() -> IOUtils.closeQuietly(server));
      socket = inTime(DEADLINE_MILLIS, server::accept);
      Files.delete(address);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T> T inTime(int deadlineMillis, Callable<T> wait) throws IOException {
    FutureTask<T> task = new FutureTask<>(wait);
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    try {
      return task.get(deadlineMillis, MILLISECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      throw new IOException(e);
    }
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
      current = null;
      call(Driver::stop);
      long logStart = home.driverLogSize();
      Setup complete = home.complete(setup);
      String id = call(driver -> driver.start(complete));
      current = new Application(setup, this, home.logs(setup, id, logStart));
    }
    return current;
  }

  <T> T call(Job<T> job) {
    return call(job, DEADLINE_MILLIS);
  }

  @SuppressWarnings("unchecked")
  <T> T call(Job<T> job, int deadlineMillis) {
    Object reply;
    try {
      new ObjectOutputStream(Channels.newOutputStream(socket)).writeObject(job);
      reply =
          inTime(
              deadlineMillis,
              () -> new ObjectInputStream(Channels.newInputStream(socket)).readObject());
    } catch (IOException e) {
      dumpThreads();
      kill();
      throw new AssertionError("No answer from the driver; see " + home, e);
    }
    if (reply instanceof DriverMain.Failure failure) {
      throw new JobFailure("See " + home + "\n" + failure.trace());
    }
    return (T) reply;
  }

  private void dumpThreads() {
    for (ProcessHandle jvm : family()) {
      try {
        home.jstack(jvm.pid()).waitFor(20, SECONDS);
      } catch (IOException | InterruptedException e) {
        System.out.println("No thread dump of process " + jvm.pid() + ": " + e);
      }
    }
  }

  void kill() {
    Shell.kill(process);
    home.deleteScratch();
  }

  private List<ProcessHandle> family() {
    return Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
  }
}
