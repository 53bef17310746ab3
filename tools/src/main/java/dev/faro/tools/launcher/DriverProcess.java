package dev.faro.tools.launcher;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;

/**
 * A driver JVM that runs one {@link DriverCall} at a time. After an {@link IOException} the driver
 * has ended or is out of step with its caller, and can only be closed or killed.
 */
public final class DriverProcess implements Closeable {
  public static final Duration NO_TIMEOUT = ChronoUnit.FOREVER.getDuration();

  private final Process process;
  private final ObjectChannel channel;

  private DriverProcess(Process process, ObjectChannel channel) {
    this.process = process;
    this.channel = channel;
  }

  /** Starts a driver and waits until it connects. If it does not, no process is left running. */
  public static DriverProcess start(SubmitCommand command, Duration timeout) throws IOException {
    // A Unix socket also reaches other network namespaces, and only this user can enter its folder.
    Path folder = Files.createTempDirectory("faro-driver-");
    Path address = folder.resolve("socket");
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(address));
      Process process = command.start(address);
      // Closing the server ends the wait at once if the JVM exits without connecting.
      var unused = process.onExit().thenRun(() -> IOUtils.closeQuietly(server));
      try {
        return new DriverProcess(process, new ObjectChannel(await(server::accept, timeout)));
      } catch (IOException e) {
        ProcessTrees.kill(process);
        throw new IOException("the driver did not start", e);
      }
    } finally {
      FileUtils.deleteQuietly(folder.toFile());
    }
  }

  /** Runs code in the driver and returns its result. */
  @SuppressWarnings("unchecked") // The driver replies with what this call returned.
  public <T> T call(DriverCall<T> call, Duration timeout) throws IOException, DriverCallException {
    submit(call);
    return (T) awaitResult(timeout);
  }

  /** Sends a call without waiting. {@link #awaitResult} must follow before the next one. */
  public void submit(DriverCall<?> call) throws IOException {
    try {
      channel.send(call);
    } catch (IOException e) {
      throw new IOException("the driver ended early", e);
    }
  }

  /** Returns the result of the call that was submitted last. */
  public Object awaitResult(Duration timeout) throws IOException, DriverCallException {
    Object reply = await(channel::receive, timeout);
    if (reply instanceof DriverCallException failure) {
      throw failure;
    }
    return ((CallResult) reply).value();
  }

  /** Blocking channels have no timeout, so the operation runs on a thread of its own. */
  private static <T> T await(Callable<T> operation, Duration timeout) throws IOException {
    FutureTask<T> task = new FutureTask<>(operation);
    Thread thread = new Thread(task, "driver-reply");
    thread.setDaemon(true);
    thread.start();
    try {
      return task.get(NANOSECONDS.convert(timeout), NANOSECONDS);
    } catch (ExecutionException e) {
      throw new IOException("the driver ended early", e.getCause());
    } catch (TimeoutException e) {
      throw new IOException("the driver did not answer in " + timeout.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the driver");
    }
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Returns the driver's process, followed by those of its local executors. */
  public List<ProcessHandle> processes() {
    return ProcessTrees.list(process);
  }

  /** Kills the driver and its local executors now. Later calls do nothing. */
  public void kill() {
    ProcessTrees.kill(process);
    IOUtils.closeQuietly(channel);
  }

  /** Lets the driver stop Spark and exit, and kills it if that takes more than a minute. */
  @Override
  public void close() throws IOException {
    try {
      channel.close();
      process.waitFor(1, MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      kill();
    }
  }
}
