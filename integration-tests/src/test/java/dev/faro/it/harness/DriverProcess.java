package dev.faro.it.harness;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.stream.Stream;

/** The test's end of a driver JVM, which hosts one application at a time. */
final class DriverProcess {
  private static final int DEADLINE_MILLIS = Suite.size(180_000, 900_000);

  private final SparkHome home;
  private final Process process;
  private final Socket socket;
  private Application current;

  DriverProcess(Spark spark, String role) {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      home = new SparkHome(spark, role);
      process = home.submit(DriverMain.class, String.valueOf(server.getLocalPort()));
      Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
      System.out.println(spark + " logs to " + home);
      server.setSoTimeout(DEADLINE_MILLIS);
      socket = server.accept();
      socket.setSoTimeout(DEADLINE_MILLIS);
      socket.setTcpNoDelay(true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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

  @SuppressWarnings("unchecked")
  <T> T call(Job<T> job) {
    Object reply;
    try {
      new ObjectOutputStream(socket.getOutputStream()).writeObject(job);
      reply = new ObjectInputStream(socket.getInputStream()).readObject();
    } catch (IOException | ClassNotFoundException e) {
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

  private void kill() {
    family().forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
    home.deleteScratch();
  }

  /** The driver comes first, or it would replace the executors as they die. */
  private List<ProcessHandle> family() {
    return Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
  }
}
