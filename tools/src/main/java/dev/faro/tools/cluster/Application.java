package dev.faro.tools.cluster;

import dev.faro.tools.cli.CommandException;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * One contender's driver JVM and executors. A shuffle manager is fixed for an application's life,
 * so contenders can only take turns on warm JVMs if each has its own.
 */
public final class Application implements Closeable {
  private final String label;
  private final Path logs;
  private final Process driver;
  private final Link link;

  Application(
      Installation installed, String label, Map<String, String> settings, Path logs, Path socket)
      throws IOException {
    this.label = label;
    this.logs = Files.createDirectories(logs);
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(socket));
      driver =
          SubmitCommand.build(installed, settings, logs, socket)
              .redirectOutput(logs.resolve("driver.log").toFile())
              .start();
      link = accept(server);
    }
  }

  private Link accept(ServerSocketChannel server) throws IOException {
    server.configureBlocking(false);
    try (Selector selector = Selector.open()) {
      server.register(selector, SelectionKey.OP_ACCEPT);
      while (selector.select(200) == 0) {
        if (!driver.isAlive()) {
          throw failure("the driver did not start");
        }
      }
      return new Link(server.accept());
    }
  }

  /** Runs a job in the driver and returns its result. */
  @SuppressWarnings("unchecked") // The driver replies with what this job returned.
  public <T> T call(Job<T> job) throws IOException {
    submit(job);
    return (T) reply();
  }

  /** Sends a job without waiting; {@link #reply} must follow. */
  void submit(Job<?> job) throws IOException {
    try {
      link.send(job);
    } catch (IOException e) {
      throw failure("the driver ended early: " + e);
    }
  }

  Object reply() throws IOException {
    Object reply;
    try {
      reply = link.receive();
    } catch (IOException e) {
      throw failure("the driver ended early");
    }
    if (reply instanceof Link.Failure failure) {
      throw failure(failure.message());
    }
    return reply;
  }

  /** Returns Faro's counters since the application began, summed over its JVMs. */
  public Map<String, Long> counters() throws IOException {
    return call(Meter::totals);
  }

  /** Returns what Faro has warned of, in the driver and in the executors. */
  public List<String> warnings() throws IOException {
    return RunLogs.faroWarnings(logs);
  }

  private CommandException failure(String cause) throws IOException {
    StringBuilder message = new StringBuilder(cause);
    warnings().forEach(warning -> message.append('\n').append(warning));
    return new CommandException(message + "\nLogs of the " + label + " run: " + logs);
  }

  @Override
  public void close() throws IOException {
    link.close();
    try {
      if (driver.waitFor(1, TimeUnit.MINUTES)) {
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    driver.descendants().forEach(ProcessHandle::destroyForcibly);
    driver.destroyForcibly();
  }
}
