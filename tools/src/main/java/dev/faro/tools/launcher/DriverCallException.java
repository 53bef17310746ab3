package dev.faro.tools.launcher;

import dev.faro.tools.cli.CommandException;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;

/**
 * A {@link DriverCall} threw, and the driver is still running. The message is the root cause in a
 * few lines. The original exception is kept only as text, because the caller may run another Spark
 * release and lack its classes.
 */
public final class DriverCallException extends Exception {
  private static final long serialVersionUID = 1;

  /** Matches the first line of a stack trace or a query plan, which Spark appends to messages. */
  private static final String TRACE_OR_PLAN =
      "\\s+at .*|== .*|'?[A-Z]\\w+ [\\[0-9].*#.*|'[A-Z].*|[+:]- .*";

  private final String driverStackTrace;

  DriverCallException(Throwable thrown) {
    super(summarize(ExceptionUtils.getRootCause(thrown)));
    driverStackTrace = ExceptionUtils.getStackTrace(thrown);
  }

  /** Returns the original exception's stack trace, with all its causes. */
  public String driverStackTrace() {
    return driverStackTrace;
  }

  private static String summarize(Throwable root) {
    boolean writtenForUsers = root instanceof SparkThrowable || root instanceof CommandException;
    return String.valueOf(writtenForUsers ? root.getMessage() : root.toString())
        .strip()
        .lines()
        .takeWhile(line -> !line.matches(TRACE_OR_PLAN))
        .limit(4)
        .collect(Collectors.joining("\n"));
  }
}
