package dev.faro.tools.launcher;

import java.io.EOFException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import scala.Option;

/**
 * The main class of a {@link DriverProcess}. It connects to the Unix socket that its argument
 * names, and runs the calls that arrive there until the socket closes.
 */
public final class DriverMain {
  private DriverMain() {}

  public static void main(String[] args) {
    exitWithParentProcess();
    try (ObjectChannel parent =
        new ObjectChannel(SocketChannel.open(UnixDomainSocketAddress.of(args[0])))) {
      while (true) {
        runAndReply((DriverCall<?>) parent.receive(), parent);
      }
    } catch (EOFException closedByParent) {
      stopSpark();
    } catch (IOException | RuntimeException | Error e) {
      System.err.println("The driver cannot take more calls: " + ExceptionUtils.getStackTrace(e));
    } finally {
      // Spark's non-daemon threads would keep the JVM alive.
      System.exit(0);
    }
  }

  /** Keeps a parent that is killed in the middle of a call from leaving executors running. */
  private static void exitWithParentProcess() {
    ProcessHandle.current()
        .parent()
        .ifPresent(
            parent -> {
              var unused = parent.onExit().thenRun(() -> System.exit(1));
            });
  }

  private static void runAndReply(DriverCall<?> call, ObjectChannel parent) throws IOException {
    try {
      parent.send(new CallResult(call.call()));
    } catch (Exception | LinkageError | AssertionError e) {
      DriverCallException failure = new DriverCallException(e);
      // This bypasses the logger, since errors logged under dev.faro are reported as Faro's own.
      System.err.println("The job failed: " + failure.driverStackTrace());
      parent.send(failure);
    }
  }

  /** Stops Spark before the shutdown hooks run, where the master would restart each executor. */
  private static void stopSpark() {
    Option<SparkContext> context = SparkContext$.MODULE$.getActive();
    if (context.isDefined()) {
      context.get().stop();
    }
  }
}
