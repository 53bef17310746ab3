package dev.faro.tools.cluster;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;
import scala.Option;

/** The driver of an {@link Application}: runs the jobs that it is sent until the link closes. */
public final class DriverMain {
  private DriverMain() {}

  public static void main(String[] args) {
    // A command that is killed in the middle of a job must leave no executors behind.
    ProcessHandle.current()
        .parent()
        .ifPresent(
            command -> {
              var unused = command.onExit().thenRun(() -> System.exit(1));
            });
    try (Link link = new Link(SocketChannel.open(UnixDomainSocketAddress.of(args[0])))) {
      while (true) {
        link.send(reply((Job<?>) link.receive()));
      }
    } catch (IOException closed) {
      // Left to the shutdown hooks, the master would replace each executor as it is stopped.
      Option<SparkSession> session = SparkSession.getDefaultSession();
      if (session.isDefined()) {
        session.get().stop();
      }
      System.exit(0);
    }
  }

  private static Object reply(Job<?> job) {
    try {
      return job.run(SparkSession.builder().getOrCreate());
    } catch (Exception
        | LinkageError e) { // Scala throws checked exceptions without declaring them.
      LoggerFactory.getLogger(DriverMain.class).error("The job failed", e);
      return new Link.Failure(cause(e));
    }
  }

  /** Returns the innermost cause, without the stack traces and plans that Spark appends. */
  private static String cause(Throwable failure) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
    Throwable root = chain.get(chain.size() - 1);
    boolean worded = root instanceof SparkThrowable || root instanceof CommandException;
    return String.valueOf(worded ? root.getMessage() : root.toString())
        .strip()
        .lines()
        .takeWhile(
            line -> !line.matches("\\s+at .*|== .*|'?[A-Z]\\w+ [\\[0-9].*#.*|'[A-Z].*|[+:]- .*"))
        .limit(4)
        .collect(Collectors.joining("\n"));
  }
}
